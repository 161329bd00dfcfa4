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
from foldproof.certificates.rounding import rounding_error
from foldproof.errors import TooLargeError
from foldproof.network import Block, Network, precise
from foldproof.numbers.exact import BITS, ball, round_down, round_up, to_fraction
from foldproof.numbers.interval import Floats, Indices, Interval, quietly
from foldproof.targets import Ball, Box, Domain, Target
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
    """Its true weights are all rational, or else it keeps none of them beside the floats."""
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
    def volume(self) -> Fraction:
        """Of the box, along its free inputs."""
        return math.prod((hi - lo for lo, hi in self.sides if lo < hi), start=Fraction(1))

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

    def check_size(self) -> None:
        """Refuse a network that is too large to write out, before the memory is taken."""
        if (entries := written_out(self.network)) > MAX_ENTRIES:
            raise TooLargeError(
                f"{entries:,} weights and units are past the limit of {MAX_ENTRIES:,} for a "
                "certificate; certify a smaller network, or take the error at one point (--at)"
            )

    @cached_property
    def stored(self) -> Network:
        """The network whose true weights are the stored floats."""
        return self.network if self.network.is_exact else self.network.astype("float64")

    @cached_property
    def deviation(self) -> float:
        """How far the network can be from the stored one in the domain, if a weight is no float."""
        if self.network.is_exact:
            return 0.0
        sides = Interval.between(self.domain.sides_in(self.d))
        return self._deviation(sides.magnitude, round_up(self.domain.radii(self.d)[1]))

    def _deviation(self, magnitudes: Floats, length: float) -> float:
        if self.pair and self.pair[0] is self.pair[1]:
            return 0.0
        gap = float(self.network.deviation(magnitudes)[0])
        # That doubles at each fold. To be off by one rounding is to err less than float64 may.
        if gap > 2.0**-44 * length and all(map(_is_rounded_once, self.network.blocks)):
            return min(gap, rounding_error(self.stored, length))
        return gap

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
        """The output at one point and how far it can be off, in integers or in balls."""
        if self._is_quick:
            (value,), slack = precise.exact(self.network, list(point)), Fraction(0)
        else:
            (value,), slack = precise.enclose(self.network, list(point))
        if self.network.is_rational:
            return value, slack
        at = Box.at([*map(to_fraction, point)])
        magnitudes = Interval.between(at.sides).magnitude
        if (gap := self._deviation(magnitudes, round_up(at.radii(self.d)[1]))) < math.inf:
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
        if self.is_relative or formula is None or not (self._is_quick and self.network.is_rational):
            return None
        value = formula.rational(**dict(zip(input_names(self.d), point, strict=True)))
        return None if value is None else abs(self.network.evaluate_exact(point)[0] - value)

    @property
    def _is_quick(self) -> bool:
        work = self.network.size.weights * len(self.network.layers)
        return work <= _EXACT_WORK and not self.network.smooth


@quietly
def _is_rounded_once(block: Block) -> bool:
    if block.radius is None:
        return True
    excess = block.radius.weights * 2.0**52 - abs(block.weights)
    return bool((excess.data <= 0).all() and (block.radius.bias * 2.0**52 <= abs(block.bias)).all())
