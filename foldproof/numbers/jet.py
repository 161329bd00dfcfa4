"""Enclosures of a function and of its slopes over boxes, by the chain rule on intervals.

For a function that is Lipschitz on a box, f(x) − f(c) lies in Σ slopes[i]·(x[i] − c[i]) for all x
and c in the box. At a kink the slope is the hull of both sides; at a pole it is the whole line.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from foldproof.numbers.interval import EVERYTHING, ZERO, Interval, quietly


@dataclass(frozen=True, eq=False, slots=True)
class Jet:
    """Values, and the slope along each variable that they depend on."""

    value: Interval
    slopes: dict[int, Interval]

    @classmethod
    def variables(cls, sides: Sequence[Interval]) -> list[Jet]:
        """The coordinates of a box, as functions on it."""
        return [cls(side, {axis: Interval.point(1.0)}) for axis, side in enumerate(sides)]

    @classmethod
    def constant(cls, value: Any) -> Jet:
        return value if isinstance(value, Jet) else cls(Interval.point(value), {})

    @classmethod
    def norm(cls, parts: Sequence[Jet]) -> Jet:
        """The Euclidean length. Its slope along a part is at most 1, at the origin too."""
        length = sum((part.value**2 for part in parts), ZERO).sqrt()
        rates = [(part.value / length).meet(Interval.outward(-1.0, 1.0)) for part in parts]
        return cls(length, reduce(_added, map(Jet._scaled, parts, rates)))

    def slope(self, axis: int = 0) -> Interval:
        return self.slopes.get(axis, ZERO).broadcast(self.value.lo.shape)

    def meet(self, other: Jet) -> Jet:
        """The common part of two enclosures of one function."""
        axes = self.slopes | other.slopes
        slopes = {axis: self.slope(axis).meet(other.slope(axis)) for axis in axes}
        return Jet(self.value.meet(other.value), slopes)

    def __neg__(self) -> Jet:
        return Jet(-self.value, {axis: -slope for axis, slope in self.slopes.items()})

    def __add__(self, other: Any) -> Jet:
        other = Jet.constant(other)
        return Jet(self.value + other.value, _added(self.slopes, other.slopes))

    def __sub__(self, other: Any) -> Jet:
        return self + -Jet.constant(other)

    def __mul__(self, other: Any) -> Jet:
        other = Jet.constant(other)
        slopes = _added(self._scaled(other.value), other._scaled(self.value))
        return Jet(self.value * other.value, slopes)

    def __truediv__(self, other: Any) -> Jet:
        return self * Jet.constant(other) ** -1

    def __pow__(self, power: int) -> Jet:
        rate = power * self.value ** (power - 1) if power and self.slopes else ZERO
        return self.chain(self.value**power, rate)

    def __abs__(self) -> Jet:
        return Jet(abs(self.value), self.max(-self).slopes)

    def max(self, other: Jet) -> Jet:
        mine, theirs = self.value.lo >= other.value.hi, other.value.lo >= self.value.hi
        slopes = {}
        for axis in self.slopes | other.slopes:
            a, b = self.slope(axis), other.slope(axis)
            slopes[axis] = a.where(mine, b.where(theirs, a.hull(b)))
        return Jet(self.value.max(other.value), slopes)

    def min(self, other: Jet) -> Jet:
        return -(-self).max(-other)

    def sqrt(self) -> Jet:
        root = self.value.sqrt()
        return self.chain(root, 0.5 / root)

    def real_power(self, power: Jet) -> Jet:
        x, value = self.value, self.value.real_power(power.value)
        if power.slopes:
            log = self.chain(x.rising("log"), (1 / x).where(x.lo > 0, EVERYTHING))
            return (power * log).chain(value, value.where(x.lo > 0, EVERYTHING))
        return self.chain(value, power.value * x.real_power(power.value - 1))

    def atan2(self, x: Jet) -> Jet:
        square = self.value**2 + x.value**2
        square = EVERYTHING.where(self.value.jumps(x.value), square)
        slopes = _added(self._scaled(x.value / square), x._scaled(-self.value / square))
        return Jet(self.value.atan2(x.value), slopes)

    @quietly
    def tri(self) -> Jet:
        half = np.floor(2 * self.value.lo)
        straight = (2 * self.value.hi <= half + 1) & (np.abs(half) < 2**52)
        rate = Interval.point(1 - 2 * (half % 2)).where(straight, Interval.outward(-1.0, 1.0))
        return self.chain(self.value.tri(), rate)

    def chain(self, value: Interval, rate: Interval) -> Jet:
        """A function of this one, from enclosures of its value and of its derivative."""
        return Jet(value, self._scaled(rate))

    def _scaled(self, factor: Interval) -> dict[int, Interval]:
        return {axis: slope * factor for axis, slope in self.slopes.items()}


def _added(a: dict[int, Interval], b: dict[int, Interval]) -> dict[int, Interval]:
    return a | b | {axis: a[axis] + b[axis] for axis in a.keys() & b.keys()}
