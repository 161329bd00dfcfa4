"""How fast each ridge can change with each input, by the chain rule."""

from __future__ import annotations

from collections.abc import Iterable

from flint import fmpq

from foldproof.certificates.methods.telescope.ridges import Form, Ridge
from foldproof.certificates.methods.telescope.unfolding import Unfolding
from foldproof.numbers.spans import ONE, ZERO, shortened

Steepness = dict[int, fmpq]
"""For each input that a function depends on, a bound on the size of its slope along that input."""


class Slopes:
    """Bounds that hold almost everywhere. Without `slips` they are estimates, for a search."""

    def __init__(self, unfolding: Unfolding, *, slips: bool = True) -> None:
        self._bits = unfolding.variables.bits
        self.of_ridge: dict[Ridge, Steepness] = {}
        for ridge in unfolding.ridges:
            if ridge.number < unfolding.variables.inputs:
                self.of_ridge[ridge] = {ridge.number: ONE}
            else:
                forms = [ridge.definition] if ridge.definition else ridge.slip * slips
                self.of_ridge[ridge] = self.sum((ONE, self.of_form(form)) for form in forms)

    def of_form(self, form: Form) -> Steepness:
        return self.sum(
            (ridge.function(part).derivative().range().magnitude, self.of_ridge[ridge])
            for ridge, part in form.parts.items()
        )

    def sum(self, terms: Iterable[tuple[fmpq, Steepness]]) -> Steepness:
        """Σ factor·steepness, for factors that are not negative."""
        total: Steepness = {}
        for factor, steepness in terms:
            for axis, bound in steepness.items():
                total[axis] = total.get(axis, ZERO) + factor * bound
        return {axis: -shortened(-bound, self._bits) for axis, bound in total.items() if bound}


def tooth_widths(unfolding: Unfolding) -> list[fmpq]:
    """Along each input, about the width of the network's narrowest linear pieces."""
    widths = [span.width for span in unfolding.variables.spans[: unfolding.variables.inputs]]
    for ridge, steepness in Slopes(unfolding, slips=False).of_ridge.items():
        gap = ridge.widest_gap()
        for axis, slope in steepness.items() if ridge.knots else ():
            widths[axis] = min(widths[axis], gap / slope)
    return widths
