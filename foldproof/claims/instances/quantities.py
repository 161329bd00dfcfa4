"""The quantities that a claim can bound, and how each is set beside its bound.

A new quantity is one row of QUANTITIES.
"""

from __future__ import annotations

import math
import numbers
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import sympy

from foldproof import certificates
from foldproof.certificates.measures import MEASURES
from foldproof.certificates.question import problems
from foldproof.claims.instances import float_doubt as rounding
from foldproof.claims.instances.records import Comparison
from foldproof.claims.stating.measures import is_sampled_max
from foldproof.claims.stating.over_inputs import Joined
from foldproof.claims.stating.values import Values
from foldproof.errors import InputError
from foldproof.network import Size
from foldproof.numbers.budget import WITHIN
from foldproof.numbers.symbolic import ends, expression, sign, value
from foldproof.targets import NAMED, Ball, Box, profile
from foldproof.verdict import Verdict

SIZES = tuple(size.name for size in fields(Size))

_SEARCH_FIRST = 100_000
"""With so many stored weights, a search that refutes saves a slow certificate."""


@dataclass
class Trial:
    """One network of a claim, and what measuring it has turned up beside the comparisons."""

    claim: Any
    values: Values
    network: Any
    time_limit: float
    at: tuple[Any, ...] | None
    notes: list[str] = field(default_factory=list)
    subject: str | None = None
    """The target and the domain, in words."""
    worst: tuple[Any, ...] | None = None
    """The input with the largest error found."""
    witness: tuple[Any, ...] | None = None
    """The same, if the error there breaks its bound."""

    @cached_property
    def question(self) -> dict[str, Any]:
        """The arguments of `certify`. Where text leaves a radius open, it is the parameter R."""
        point = self.values.point
        target, domain = map(self.values.resolve, (self.claim.target, self.claim.domain))
        radius: Any = point.get("R", point.get("radius"))

        def read(entry: Any) -> Any:
            text = entry.strip() if isinstance(entry, str) and radius else ""
            scaled = text.partition(":")[0] in NAMED or re.search(r"\bR\b(?!\.)", text)
            return profile(text, radius) if scaled else entry

        if not (isinstance(domain, str) or hasattr(domain, "contains")):
            raise InputError(f"the domain is {domain!r}; give a Ball, a Box or Space()")
        if isinstance(target, Joined):
            target = target.on(self.network.inputs)
        if self.claim.needs_proof and isinstance(domain, Box) and len(domain.sides) == 1:
            domain = Box(*domain.sides * self.network.inputs)  # their number may be a parameter
        if self.claim.target is None:
            target = ["0"] * (1 if self.claim.output else self.network.outputs)
        return {
            "network": self.network,
            "target": [*map(read, target)] if isinstance(target, list | tuple) else read(target),
            "domain": Ball(radius) if radius and domain == "ball" else domain,
            "output": self.claim.output,
        }

    @cached_property
    def problems(self) -> list[Any]:
        """One for each output. Reading them checks that target, domain and network fit."""
        asked, d = problems(**self.question), self.network.inputs
        functions = [x.name or x.target.describe(d) for x in asked]
        self.subject = f"{', '.join(functions)} on {asked[0].domain}"
        for f in filter(None, (x.target.radial for x in asked)):
            # A radial target fits any dimension, so nothing else would notice the wrong one.
            if self.values.point.get("d", d) != d:
                raise InputError(
                    f"the network has {d} inputs, not d; if d is no dimension, rename it"
                )
            cut = f.radius and f.radius < asked[0].domain.radii(d)[1]
            if cut and not self.claim.origin.is_ours:
                self.notes.append(f"The domain reaches past the profile: it is {f.describe(d)}.")
        return asked

    def certify(self, name: str) -> certificates.Certificate:
        """Enclose a quantity until its bound is settled, and tightly enough to give the slack."""
        return certificates.certify(
            **self.question,
            measure=name,
            max_error=self.limit(name) if self.is_capped(name) else None,
            within=WITHIN,
            time_limit=self.time_limit,
        )

    def limit(self, name: str) -> Fraction:
        """The value of a bound, or the float below it if that is not rational."""
        claimed = value(self.claim.bounds[name].formula, self.values.point)
        return claimed if isinstance(claimed, Fraction) else Fraction(ends(claimed)[0])

    def is_capped(self, name: str) -> bool:
        """Whether a large value can break the bound, and a limit tells `certify` when to stop."""
        return self.claim.bounds[name].relation in ("≤", "<", "=") and self.limit(name) >= 0

    def compare(self, name: str, lower: Any, upper: Any) -> Comparison:
        """A quantity that lies between two numbers or formulas, beside its bound."""
        bound, point = self.claim.bounds[name], self.values.point
        lower, upper = _sympy(lower), _sympy(upper)
        claimed, least = value(bound.formula, point), value(lower, point)
        known = lower == upper and isinstance(least, Fraction) and least.denominator < 2**200
        return Comparison(
            name,
            bound.relation,
            float(claimed) if max(map(abs, ends(claimed))) < math.inf else sum(ends(claimed)),
            ends(least)[0],
            math.inf if upper is None else ends(value(upper, point))[1],
            bound.verdict(lower, upper, point),
            least if known else None,
        )

    def doubt(self, comparison: Comparison, *why: str) -> Comparison:
        """Leave a comparison undecided, and note why."""
        self.notes += why
        return replace(comparison, verdict=Verdict.UNDECIDED)


def _sympy(x: Any) -> Any:
    return x if isinstance(x, sympy.Basic) else None if x == math.inf else sympy.S(Fraction(x))


_ROUNDED = "Rounding can explain the miss in {}; with exact numbers the bound may hold."
_OPEN = "The enclosure leaves the bound open."
_INEXACT = "The stored weights are only near the true ones, so {} is not known exactly."


def _size(trial: Trial, name: str) -> Comparison:
    amount = getattr(trial.network.size, name)
    found = trial.compare(name, amount, amount)
    if found.verdict == "refuted" and name.endswith("weights"):
        clear = amount - rounding.faint_weights(trial.network)
        if trial.compare(name, clear, amount).verdict != "refuted":
            return trial.doubt(found, _ROUNDED.format(name))
    return found


def _pieces(trial: Trial, name: str) -> Comparison:
    if not trial.network.is_exact:
        return trial.doubt(trial.compare(name, 1, math.inf), _INEXACT.format(name))
    domain = trial.problems[0].domain
    network = trial.problems[0].network if trial.claim.output else trial.network
    amount = certificates.count_pieces(network, domain, time_limit=trial.time_limit)
    found = trial.compare(name, amount, amount)
    if found.verdict == "refuted":
        clear = rounding.clear_pieces(network, domain)
        if trial.compare(name, clear, amount).verdict != "refuted":
            return trial.doubt(found, _ROUNDED.format(name))
    return found


def own_measure(trial: Trial, name: str) -> Comparison:
    """A quantity that the claim defines, by a formula or by a function of the network."""
    rule, bound = trial.claim.measures[name], trial.claim.bounds[name]
    given, basis = trial.values.apply(rule, network=trial.network)
    # A float is measured, not written: it is the binary number that it is.
    inexact = isinstance(given, numbers.Real | sympy.Float) and not isinstance(
        given, numbers.Rational
    )
    rounded = inexact and math.isfinite(given)
    amount = expression(Fraction(float(given)) if rounded else given, f"the measure {name}")
    if is_sampled_max(rule):
        found = replace(trial.compare(name, amount, math.inf), basis="sampled")
    else:
        found = replace(trial.compare(name, amount, amount), basis=basis)
    if found.basis == "sampled" and not (is_sampled_max(rule) and found.verdict == "refuted"):
        how = "" if is_sampled_max(rule) else " If it is a maximum, sampled_max lets it refute."
        return trial.doubt(
            replace(found, exact=None),
            f"The measure {name} evaluates the network at points, which certifies nothing.{how}",
        )
    if found.basis == "trusted" and trial.network is not None and not trial.network.is_exact:
        return trial.doubt(found, _INEXACT.format(name))
    missed = found.verdict == "refuted" and sign(amount, bound.formula, trial.values.point) != 0
    if missed and rounded and rounding.explains_measure(given, found.claimed, trial.network):
        return trial.doubt(found, _ROUNDED.format(name))
    return found


def _error(trial: Trial, name: str) -> Comparison:
    """The worst error. One that is too high refutes only by its value at the witness."""
    upper: float | Fraction = math.inf
    exact, why = None, ["Only the given input was evaluated."]
    for lower, point in _quick_looks(trial):
        trial.worst = point
        gap = Fraction(lower) - trial.limit(name)
        if trial.at is not None or (gap > 0 and not _explained(trial, name, gap, trial.worst)):
            break
    else:
        found = trial.certify(name)
        lower, upper, trial.worst, exact = found.lower, found.upper, found.witness, found.exact
        why = [_OPEN, *found.notes]

    known = all(x.network.is_exact for x in trial.problems)
    if known and math.isclose(lower, ends(trial.limit(name))[0], rel_tol=1e-12):
        # A float cannot show that the error at the witness is exactly the bound.
        lower = max(lower, *(x.exact_error_at(trial.worst) or 0 for x in trial.problems))
    # A method's exact value is an upper end. It is the lower end too if the witness reaches it.
    reached = exact is not None and math.isclose(lower, exact, rel_tol=1e-9)
    upper = upper if exact is None else exact
    comparison = trial.compare(name, exact if reached else lower, upper)
    too_high = trial.compare(name, lower, math.inf).verdict == "refuted"
    if comparison.verdict == "refuted" and not too_high and upper >= trial.limit(name):
        return trial.doubt(comparison, "No input was found whose error breaks the bound.")
    excess = Fraction(lower) - trial.limit(name) if too_high else None
    comparison = _weighed(trial, comparison, excess, trial.worst, why)
    trial.witness = trial.worst if too_high and comparison.verdict == "refuted" else None
    return comparison


def _enclosed(trial: Trial, name: str) -> Comparison:
    """Any other measure of `certify`."""
    reach = trial.problems[0].reach
    found = trial.certify(name)
    lowest = max(found.lower, -sys.float_info.max)
    bounds = (lowest, found.upper) if found.exact is None else (found.exact, found.exact)
    comparison = trial.compare(name, *bounds)
    gap = Fraction(bounds[0]) - trial.limit(name) if bounds[0] >= trial.limit(name) else None
    far = (reach, *[0.0] * (trial.network.inputs - 1))
    return _weighed(trial, comparison, gap, found.witness or far, [_OPEN, *found.notes])


def _weighed(
    trial: Trial, found: Comparison, excess: Fraction | None, at: Any, why: list[str]
) -> Comparison:
    """Take back a verdict that rounded weights explain, or that rests on an assumption.

    `excess` is how far the lower end lies above the bound, if that is what breaks it.
    """
    assumed = [x.target.assumption for x in trial.problems if x.target.assumption]
    found = replace(found, basis="trusted") if assumed else found
    if assumed and (found.verdict != "refuted" or excess is None):
        return trial.doubt(found, f"The enclosure assumes that {assumed[0]}; give a formula.")
    if found.verdict == "refuted":
        gap = trial.limit(found.quantity) - Fraction(found.upper) if excess is None else excess
        if (gap <= 0 and excess is None) or _explained(trial, found.quantity, gap, at):
            return trial.doubt(
                found,
                f"The stored weights miss the bound by {abs(float(gap)):.2g}, which rounding them "
                "can explain; with exact weights it may hold.",
            )
    return trial.doubt(found, *why) if found.label == "undecided" else found


def _explained(trial: Trial, name: str, gap: Fraction, at: Any) -> bool:
    networks = [x.network for x in trial.problems]
    return any(rounding.explains_error(gap, abs(trial.limit(name)), x, at) for x in networks)


def _quick_looks(trial: Trial) -> Iterator[tuple[float, tuple[Any, ...]]]:
    """Inputs, and a lower bound on the error at each, that may save a certificate."""
    network, domain = trial.network, trial.problems[0].domain

    def at(point: Sequence[Any]) -> tuple[float, tuple[Any, ...]]:
        return certificates.error_at(point=point, **trial.question)[0], tuple(point)

    if trial.at is not None:
        yield at(trial.at)
    if trial.is_capped("error") and trial.claim.hint:
        hint = [float(x) for x in trial.values.resolve(trial.claim.hint)]
        if len(hint) != network.inputs or domain.contains(hint):
            yield at(hint)
    if trial.is_capped("error") and network.size.shared_weights > _SEARCH_FIRST:
        yield certificates.search_error(**trial.question)


@dataclass(frozen=True)
class Quantity:
    """How a quantity is compared with its bound, and the parts of a claim that it needs."""

    compare: Callable[[Trial, str], Comparison]
    needs: tuple[str, ...] = ("build",)


QUANTITIES = {
    **dict.fromkeys(SIZES, Quantity(_size)),
    "pieces": Quantity(_pieces, ("build", "domain")),
    **{
        name: Quantity(_enclosed, ("build", *["target"] * how.needs_target, "domain"))
        for name, how in MEASURES.items()
        if name != "error"
    },
    "error": Quantity(_error, ("build", "target", "domain")),
}
"""The cheap ones come first."""
