"""What is to be certified: a measure of one output of a network, for a target and a domain."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from flint import ctx

from foldproof.certificates.geometry.circuit import (
    MAX_ENTRIES,
    Circuit,
    with_sum_units,
    written_out,
)
from foldproof.certificates.geometry.structure import Tree, find_tree
from foldproof.errors import TooLargeError
from foldproof.network import Network, precise
from foldproof.numbers.exact import BITS, ball, round_down, round_up, to_fraction
from foldproof.numbers.interval import Floats, Indices, quietly
from foldproof.targets import Ball, Domain, Target
from foldproof.targets.target import input_names

_EXACT_WORK = 2**24
"""Weights times layers, up to which evaluation with no rounding at all is quick."""
HUGE = 1e9
"""A relative error past this is taken for one that has no bound, and the search ends."""


@dataclass(frozen=True, eq=False)
class Problem:
    """A measure, by default sup |network − target| over the domain, of a network of one output.

    To compare g with another network h, `network` is g − h, `target` is 0, and `pair` is (g, h).
    """

    network: Network
    target: Target
    domain: Domain
    pair: tuple[Network, Network] | None = None
    whole: Network | None = None
    """The network with all its outputs."""
    output: int = 1
    """Which of those this is, counted from 1."""
    name: str = ""
    """What to call the other network of a pair."""
    measure: str = "error"
    """A name in MEASURES. For "relative_error", each error below is divided by |target|."""

    @property
    def is_relative(self) -> bool:
        return self.measure == "relative_error"

    @property
    def d(self) -> int:
        return self.network.inputs

    @cached_property
    def region(self) -> Domain:
        """The domain if it is bounded, and otherwise the ball in which the target varies."""
        radial = self.target.radial
        return self.domain if self.domain.bounded else Ball((radial and radial.radius) or 1)

    @cached_property
    def sides(self) -> tuple[tuple[Fraction, Fraction], ...]:
        """The least box around the region."""
        return self.region.sides_in(self.d)

    @cached_property
    def free(self) -> Indices:
        """The inputs that the domain does not hold fixed."""
        return np.flatnonzero([lo < hi for lo, hi in self.sides])

    @property
    def is_box(self) -> bool:
        """Whether that box is the domain."""
        return self.domain.bounded and (self.d == 1 or self.domain.sphere is None)

    @cached_property
    def reach(self) -> float:
        """A bound on ‖x‖ in the region."""
        return round_up(self.region.radii(self.d)[1])

    @cached_property
    def circuit(self) -> Circuit:
        return Circuit.of(with_sum_units(self.network))

    @cached_property
    def tree(self) -> Tree | None:
        return find_tree(self.circuit)

    def check_size(self) -> None:
        """Refuse a network that is too large to write out, before the memory is taken."""
        if (entries := written_out(self.network)) > MAX_ENTRIES:
            raise TooLargeError(
                f"{entries:,} weights and units are past the limit of {MAX_ENTRIES:,} for a "
                "certificate; certify a smaller network, or take the error at one point (--at)"
            )

    def deviation(self, magnitudes: Sequence[float] | Floats) -> float:
        """How far the stored weights can be from a file's constants, such as 1/3, in effect."""
        if self.network.is_exact or (self.pair and self.pair[0] is self.pair[1]):
            return 0.0
        return float(self.network.deviation(np.asarray(magnitudes, dtype=float))[0])

    @quietly
    def errors(self, points: Floats) -> Floats:
        """The errors at many points in float64. They guide a search and prove nothing."""
        target = self.target.at_points(points)
        return self.size_of(self.network(points) - target, target)

    @quietly
    def size_of(self, difference: Floats, target: Floats) -> Floats:
        """The error, from the values of network − target and of the target."""
        if self.is_relative:
            return np.nan_to_num(np.abs(difference / target), posinf=HUGE)
        return np.nan_to_num(np.abs(difference), posinf=0.0)

    def output_at(self, point: Sequence[Any]) -> tuple[Fraction, Fraction]:
        """The output at one point and how far it can be off, from every layer in integers."""
        if self._is_quick:
            (value,), slack = precise.exact(self.network, list(point)), Fraction(0)
        else:
            (value,), slack = precise.enclose(self.network, list(point))
        if self.network.is_exact:
            return value, slack
        if (gap := self.deviation([round_up(abs(x)) for x in point])) < math.inf:
            return value, slack + Fraction(gap)
        # Past the floats, it is still true that no layer of floats stretches by 2¹¹⁰⁰.
        size = max(1, *(abs(to_fraction(x)) for x in point))
        return value, slack + size * 2 ** (1100 * len(self.network.layers))

    def error_at(self, point: Sequence[Any]) -> tuple[float, float]:
        """Enclose the error at one point."""
        value, slack = self.output_at(point)
        # The target needs as many bits as the network has, where the two nearly cancel.
        with ctx.workprec(4 * BITS + min(value.denominator.bit_length(), 2048)):
            f = self.target.at_exact(point)
            error = abs(ball(value) - f)
            low, high = error - ball(slack), error + ball(slack)
            if self.is_relative and f.is_zero():
                return sys.float_info.max if low > 0 else 0.0, math.inf
            if self.is_relative:
                low, high = low / f.abs_upper(), high / abs(f)
            return max(0.0, round_down(low)), round_up(high)

    def exact_error_at(self, point: Sequence[Any]) -> Fraction | None:
        """The error at one point as a rational number, if that is quick to have."""
        formula = self.target.formula(self.d)
        if self.is_relative or not self._is_quick or formula is None:
            return None
        value = formula.rational(**dict(zip(input_names(self.d), point, strict=True)))
        return None if value is None else abs(self.network.evaluate_exact(point)[0] - value)

    @property
    def _is_quick(self) -> bool:
        return self.network.size.weights * len(self.network.layers) <= _EXACT_WORK
