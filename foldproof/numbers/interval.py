"""Arrays of intervals with float64 ends, rounded outward.

IEEE 754 rounds +, −, ×, ÷ and √ to the nearest float, so one step outward encloses the exact
result. The C library promises nothing for exp or sin, so those come from `elementary`. An undefined
result is the whole line, never nan.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from flint import arb, ctx
from numpy.typing import NDArray

from foldproof.numbers import elementary
from foldproof.numbers.elementary import Floats as Floats
from foldproof.numbers.exact import round_down, round_up

Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]

quietly = np.errstate(all="ignore")
"""A decorator for code in which overflow and nan are expected and handled."""


@dataclass(frozen=True, eq=False, slots=True)
class Interval:
    """The intervals [lo, hi], element by element. A plain number in arithmetic is exact."""

    lo: Floats
    hi: Floats

    __array_ufunc__ = None  # so that `array * interval` comes to us

    @classmethod
    def point(cls, values: Any) -> Interval:
        """Floats as intervals of width zero. An Interval is returned as it is."""
        if isinstance(values, Interval):
            return values
        floats = np.asarray(values, dtype=float)
        return cls(floats, floats)

    @classmethod
    def around(cls, value: Any) -> Interval:
        """The narrowest interval around one exact number or ball."""
        return cls(np.array(round_down(value)), np.array(round_up(value)))

    @classmethod
    def between(cls, ends: Iterable[tuple[Any, Any]]) -> Interval:
        """The narrowest intervals around pairs of exact ends."""
        return cls(*np.array([(round_down(lo), round_up(hi)) for lo, hi in ends]).T)

    @classmethod
    @quietly
    def outward(cls, lo: Any, hi: Any) -> Interval:
        """Widen ends that were rounded to a neighbouring float."""
        return _outward(lo, hi)

    @classmethod
    def join(cls, parts: Iterable[Interval]) -> Interval:
        """Concatenate one-dimensional arrays of intervals."""
        los, his = zip(*((part.lo, part.hi) for part in parts), strict=True)
        return cls(np.concatenate(los), np.concatenate(his))

    @property
    def mid(self) -> Floats:
        """A float inside each bounded interval."""
        return np.minimum(np.maximum(self.lo / 2 + self.hi / 2, self.lo), self.hi)

    @property
    def magnitude(self) -> Floats:
        """The largest absolute value."""
        return np.maximum(-self.lo, self.hi)

    def __getitem__(self, index: Any) -> Interval:
        return Interval(self.lo[index], self.hi[index])

    def broadcast(self, shape: tuple[int, ...]) -> Interval:
        if np.shape(self.lo) == np.shape(self.hi) == shape:
            return self
        return Interval(np.broadcast_to(self.lo, shape), np.broadcast_to(self.hi, shape))

    def hull(self, other: Interval) -> Interval:
        return Interval(np.minimum(self.lo, other.lo), np.maximum(self.hi, other.hi))

    def meet(self, other: Interval) -> Interval:
        """The common part of two enclosures of one quantity."""
        return Interval(np.maximum(self.lo, other.lo), np.minimum(self.hi, other.hi))

    def where(self, condition: Any, other: Interval) -> Interval:
        """This interval where the condition holds, and the other one elsewhere."""
        return Interval(
            np.where(condition, self.lo, other.lo), np.where(condition, self.hi, other.hi)
        )

    def __neg__(self) -> Interval:
        return Interval(-self.hi, -self.lo)

    @quietly
    def __add__(self, other: Any) -> Interval:
        other = Interval.point(other)
        return _outward(self.lo + other.lo, self.hi + other.hi)

    __radd__ = __add__

    @quietly
    def __sub__(self, other: Any) -> Interval:
        other = Interval.point(other)
        return _outward(self.lo - other.hi, self.hi - other.lo)

    def __rsub__(self, other: Any) -> Interval:
        return -self + other

    def __mul__(self, other: Any) -> Interval:
        return self._corners(np.multiply, Interval.point(other))

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> Interval:
        other = Interval.point(other)
        return self._corners(np.divide, other).where((other.lo > 0) | (other.hi < 0), EVERYTHING)

    def __rtruediv__(self, other: Any) -> Interval:
        return Interval.point(other) / self

    def __pow__(self, power: int) -> Interval:
        if power < 0:
            return 1 / self**-power
        if power < 2:
            return self if power else Interval.point(np.ones_like(self.lo))
        half = abs(self ** (power // 2))
        even = (half * half).max(ZERO)
        return even * self if power % 2 else even

    def __abs__(self) -> Interval:
        return Interval(np.maximum(0.0, np.maximum(self.lo, -self.hi)), self.magnitude)

    def max(self, other: Interval) -> Interval:
        return Interval(np.maximum(self.lo, other.lo), np.maximum(self.hi, other.hi))

    def min(self, other: Interval) -> Interval:
        return Interval(np.minimum(self.lo, other.lo), np.minimum(self.hi, other.hi))

    @quietly
    def sum(self) -> Interval:
        """The sum along the last axis, added in pairs."""
        total = self
        while (n := total.lo.shape[-1]) != 1:
            pad = [(0, 0)] * (total.lo.ndim - 1) + [(0, n % 2 if n else 2)]
            total = Interval(np.pad(total.lo, pad), np.pad(total.hi, pad))
            total = total[..., ::2] + total[..., 1::2]
        return total[..., 0]

    @quietly
    def sqrt(self) -> Interval:
        """The root of the part that is not negative: rounding alone can cross zero."""
        root = Interval.outward(np.sqrt(np.maximum(self.lo, 0.0)), np.sqrt(self.hi)).max(ZERO)
        return root.where(self.hi >= 0, EVERYTHING)

    def real_power(self, power: Interval) -> Interval:
        """self ** power on the part that is not negative, as for `sqrt`."""
        floor = Interval(self.lo, np.maximum(self.hi, math.ulp(0.0)))  # Arb has no log of 0
        value = (power * floor.rising("log")).rising("exp").max(ZERO)
        return value.where(self.hi >= 0, EVERYTHING)

    def rising(self, name: str) -> Interval:
        """A function of `elementary` that never falls."""
        left, right = self._ends(name)
        return Interval(left.lo, right.hi)

    def wave(self, name: str, phase: Interval) -> Interval:
        """A function of `elementary` that is 1 at even phases, and −1 at odd ones."""
        return _peaks(Interval.hull(*self._ends(name)), phase, _UNIT)

    def atan2(self, x: Interval) -> Interval:
        """The angle of (x, self) in (−π, π], and 0 at the origin. It peaks at a corner."""
        corners = (_angle(a, b) for a in (self.lo, self.hi) for b in (x.lo, x.hi))
        circle = PI.hull(-PI)
        return circle.where(self.jumps(x), reduce(Interval.hull, corners).meet(circle))

    def jumps(self, x: Interval) -> Flags:
        """Whether the angle of (x, self) passes from −π to π."""
        return (x.lo < 0) & (self.lo < 0) & (self.hi >= 0)

    @quietly
    def tri(self) -> Interval:
        """The distance to the nearest integer. Floats hold it exactly."""
        lo, hi = np.abs(self.lo - np.rint(self.lo)), np.abs(self.hi - np.rint(self.hi))
        ends = Interval(np.fmin(lo, hi), np.fmax(lo, hi))
        return _peaks(ends, 2 * self - 1, Interval(np.array(0.0), np.array(0.5)))

    @quietly
    def _corners(self, operation: Any, other: Interval) -> Interval:
        # The corners 0·∞ and ∞/∞ are nan, and the other corners already cover their limits.
        ours, theirs = ((x.lo,) if x.lo is x.hi else (x.lo, x.hi) for x in (self, other))
        corners = [operation(a, b) for a in ours for b in theirs]
        return _outward(reduce(np.fmin, corners), reduce(np.fmax, corners))

    @quietly
    def _ends(self, name: str) -> tuple[Interval, Interval]:
        """Enclose a function at both ends. Arb takes those where floats give few digits or none."""
        x = np.stack([self.lo, self.hi])
        value, error = getattr(elementary, name)(x)
        both = Interval.outward(value - error, value + error)
        if (hard := ~(error < 2.0**-47 * np.abs(value))).any():
            floats, back = np.unique(x[hard], return_inverse=True)
            with ctx.workprec(80):
                balls = [getattr(arb(at), name)() for at in floats.tolist()]
                ends = np.array([(float(b.lower()), float(b.upper())) for b in balls])
            slow = Interval.outward(*ends[back].T)
            both.lo[hard], both.hi[hard] = slow.lo, slow.hi
        return both[0], both[1]


def _outward(lo: Any, hi: Any) -> Interval:
    """`Interval.outward` for callers that are quiet already. On short arrays, that is the cost."""
    return Interval(
        np.fmax(np.nextafter(lo, -np.inf), -np.inf), np.fmin(np.nextafter(hi, np.inf), np.inf)
    )


def _angle(y: Floats, x: Floats) -> Interval:
    flat = (Interval.point(y) / x).rising("atan") + PI * np.where(x > 0, 0, np.where(y < 0, -1, 1))
    steep = PI / 2 * np.sign(y) - (Interval.point(x) / y).rising("atan")
    return ZERO.where((x == 0) & (y == 0), flat.where(np.abs(y) < np.abs(x), steep))


@quietly
def _peaks(ends: Interval, phase: Interval, span: Interval) -> Interval:
    """The range of a wave with crests at even phases, troughs at odd ones, and monotone between."""
    crest = 2 * np.floor(phase.hi / 2) >= phase.lo
    shifted = phase - 1
    trough = 2 * np.floor(shifted.hi / 2) >= shifted.lo
    return Interval(np.where(trough, span.lo, ends.lo), np.where(crest, span.hi, ends.hi))


ZERO = Interval.point(0.0)
EVERYTHING = Interval(np.array(-np.inf), np.array(np.inf))
PI = Interval.outward(np.pi, np.pi)
_UNIT = Interval(np.array(-1.0), np.array(1.0))
