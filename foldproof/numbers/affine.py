"""Enclosures of a function over boxes, as an affine function plus a remainder of second order.

A box is centre + radius·ε with ε in [−1, 1]^d. An `Affine` says that at every ε the function lies
within `slack` of centre + Σ slopes[i]·ε[i]. Halving a box quarters the slack of a smooth function.

Rounding: with u = 2⁻⁵³, an operation on k slopes rounds each term of its results at most k + 8
times, and the terms add up to at most a `size` that it names. It adds (k + 8)·2u·size + TINY to the
slack. After an overflow, or at a pole, the slack is infinite or nan. As in `Interval`, a root is
that of the part that is not negative. Call everything under `quietly`.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from foldproof.numbers import elementary
from foldproof.numbers.elementary import TINY, Value
from foldproof.numbers.interval import PI, Floats, Interval

EPSILON = 2.0**-52
"""2u. A sum of k products, in any order, is off by less than k·u·1.01 times the sum of their
absolute values. The spare factor in k·EPSILON pays for the rounding of that bound itself."""

_ByAxis = dict[int, Floats]


class Affine:
    """One enclosure for each box. A plain number in arithmetic is exact."""

    def __init__(self, centre: Floats, slopes: _ByAxis, slack: Floats, blame: _ByAxis) -> None:
        self.centre, self.slopes, self.slack = centre, slopes, slack
        self.blame = blame
        """Roughly how much of the slack is owed to each side of the box. It proves nothing."""
        self.spread = sum(map(np.abs, slopes.values()), slack) * (1 + (len(slopes) + 1) * EPSILON)
        """A bound on the distance of the function from `centre`."""
        self.size = np.abs(centre) + self.spread
        """A bound on its absolute value, but for the rounding of this last sum."""

    @classmethod
    def variable(cls, axis: int, centre: Floats, radius: Floats) -> Affine:
        return cls(centre, {axis: radius}, np.zeros(()), {})

    @classmethod
    def constant(cls, value: Any) -> Affine:
        """A float or an Interval. An Affine is returned as it is."""
        if isinstance(value, Affine):
            return value
        if isinstance(value, Interval):
            return cls(value.mid, {}, radius_about(value, value.mid), {})
        return cls(np.asarray(value, dtype=float), {}, np.zeros(()), {})

    @property
    def top(self) -> Floats:
        """An upper bound on the function, which is never nan."""
        return np.fmin(self.centre + self.spread + 2 * EPSILON * self.size, np.inf)

    def __getitem__(self, index: Any) -> Affine:
        slopes, blame = ({i: x[index] for i, x in d.items()} for d in (self.slopes, self.blame))
        return Affine(self.centre[index], slopes, self.slack[index], blame)

    def __neg__(self) -> Affine:
        return Affine(-self.centre, _times(-1.0, self.slopes), self.slack, self.blame)

    def __add__(self, other: Any) -> Affine:
        other = Affine.constant(other)
        return _rounded(
            self.centre + other.centre,
            _added(self.slopes, other.slopes),
            self.slack + other.slack,
            _added(self.blame, other.blame),
            size=self.size + other.size,
        )

    def __sub__(self, other: Any) -> Affine:
        return self + -Affine.constant(other)

    def __mul__(self, other: Any) -> Affine:
        a, b = self, Affine.constant(other)
        # The product of the two deviations holds terms in ε[i]², which lie in [0, 1].
        halves = [a.slopes[i] * b.slopes[i] / 2 for i in a.slopes.keys() & b.slopes.keys()]
        bend = a.spread * b.spread - sum(map(np.abs, halves))
        size_a, size_b = np.abs(a.centre), np.abs(b.centre)
        blame = _added(_times(size_b, a.blame), _times(size_a, b.blame))
        if (a.slopes or a.blame) and (b.slopes or b.blame):
            blame = _added(blame, _added(a._shares(bend / 2), b._shares(bend / 2)))
        return _rounded(
            sum(halves, a.centre * b.centre),
            _added(_times(b.centre, a.slopes), _times(a.centre, b.slopes)),
            size_b * a.slack + size_a * b.slack + bend,
            blame,
            size=2 * a.size * b.size,
        )

    def __truediv__(self, other: Any) -> Affine:
        return self * Affine.constant(other) ** -1

    def __pow__(self, power: int) -> Affine:
        if power < 0:
            return self._reciprocal() ** -power
        if power < 2:
            return self if power else Affine.constant(1.0)
        half = self ** (power // 2)
        even = half._line(half.centre**2, 2 * half.centre, 0.0, half.spread**2)
        return even * self if power % 2 else even

    def __abs__(self) -> Affine:
        # |m + t| − s·t is at least s·m for any s in [−1, 1], and by convexity greatest at an end.
        m, reach = self.centre, self.spread
        s = np.clip(m / (reach + TINY), -1.0, 1.0)
        top = np.maximum(np.abs(m + reach) - s * reach, np.abs(m - reach) + s * reach)
        return self._line(s * m, s, 0.0, np.abs(top - s * m), error=4 * EPSILON * self.size)

    def max(self, other: Affine) -> Affine:
        mixed = (self + other + abs(self - other)) * 0.5
        # Where one is plainly the greater, the other's slack must not count.
        lead = (self.centre - other.centre) / (1 + 4 * EPSILON)
        reach = self.spread + other.spread + TINY
        return self.where(lead > reach, other.where(-lead > reach, mixed))

    def min(self, other: Affine) -> Affine:
        return -(-self).max(-other)

    def where(self, condition: Any, other: Affine) -> Affine:
        """This enclosure where the condition holds, and the other one elsewhere."""

        def pick(a: _ByAxis, b: _ByAxis) -> _ByAxis:
            return {i: np.where(condition, a.get(i, 0.0), b.get(i, 0.0)) for i in a | b}

        return Affine(
            np.where(condition, self.centre, other.centre),
            pick(self.slopes, other.slopes),
            np.where(condition, self.slack, other.slack),
            pick(self.blame, other.blame),
        )

    def tri(self) -> Affine:
        """The distance to the nearest integer, which has one kink within ½ of a multiple of ½."""
        kink = np.rint(2 * self.centre) / 2
        crest = np.abs(kink - np.rint(kink))
        near = abs(self - kink) * (1 - 4 * crest) + crest
        anywhere = Affine(np.array(0.25), {}, np.array(0.25), self._shares(0.25))
        return near.where((self.spread < 0.25) & np.isfinite(kink), anywhere)

    # Below, m is the centre and t the distance from it, so |t| ≤ spread.

    def _reciprocal(self) -> Affine:
        # 1/(m + t) = 1/m − t/m² + (t/m)²/(m + t)
        m = self.centre
        rest = np.copysign((self.spread / m) ** 2 / self.clearance, m)
        return self._line(1 / m, -1 / m / m, np.minimum(rest, 0), np.maximum(rest, 0))

    def sqrt(self) -> Affine:
        # √(m + t) = √m + t/2√m − √m·(t/m)²/2(1 + √(1 + t/m))²
        m, root = self.centre, np.sqrt(self.centre)
        rest = root * (self.spread / m / (1 + np.sqrt(self.clearance / m))) ** 2 / 2
        return self._line(root, 0.5 / root, -rest, 0.0)

    def log(self) -> Affine:
        # 0 ≤ s − log(1 + s) ≤ s²/2(1 − |s|), for s = t/m
        m = self.centre
        value, error = elementary.log(m)
        rest = (self.spread / m) ** 2 * (m / self.clearance) / 2
        return self._line(value, 1 / m, -rest, 0.0, error)

    def exp(self) -> Affine:
        # The remainder is t²/2 times a mean of exp, and exp lies below its chord.
        value, error = elementary.exp(self.centre)
        top = np.add(*elementary.exp(self.top))
        rest = (2 * (value + error) + top) * self.spread * self.spread / 6
        return self._line(value, value, 0.0, rest, error * (1 + self.spread))

    def real_power(self, power: Affine) -> Affine:
        return (power * self.log()).exp()

    def sin(self) -> Affine:
        return self._wave(*elementary.sin_and_cos(self.centre))

    def cos(self) -> Affine:
        sine, cosine = elementary.sin_and_cos(self.centre)
        return self._wave(cosine, Value(-sine.value, sine.error))

    def _wave(self, height: Value, rate: Value) -> Affine:
        # height·cos t + rate·sin t, where 0 ≤ 1 − cos t ≤ t²/2 and |sin t − t| ≤ |t|³/6
        t = self.spread
        even, odd = -height.value * t * t / 2, np.abs(rate.value) * t * t * t / 6
        low, high = np.minimum(even, 0) - odd, np.maximum(even, 0) + odd
        return self._line(height.value, rate.value, low, high, height.error + rate.error * t)

    def atan(self) -> Affine:
        # |atan″ x| = 2|x|/(1 + x²)²
        value, error = elementary.atan(self.centre)
        near = self.clearance
        curvature = np.minimum(np.minimum(0.65, 2 * self.size), 2 / near / near / near + TINY)
        return self.odd(value, 1 / (1 + self.centre**2), -curvature, error)

    def atan2(self, x: Affine) -> Affine:
        # The divisor is clear of 0, or the slack is infinite. So no finite one holds the jump.
        steep = -(x / self).atan() + PI / 2 * np.sign(self.centre)
        return (self / x).atan().where(x.centre > np.abs(self.centre), steep)

    def odd(self, value: Floats, slope: Floats, curvature: Floats, error: Floats) -> Affine:
        """An odd function whose second derivative, right of zero, is between 0 and `curvature`."""
        rest = curvature * self.spread * self.spread / 2
        right = rest * (self.centre > -self.spread)
        left = -rest * (self.centre < self.spread)
        return self._line(value, slope, np.minimum(left, right), np.maximum(left, right), error)

    @property
    def clearance(self) -> Floats:
        """The distance from zero."""
        return np.maximum(np.abs(self.centre) - self.spread, 0.0)

    def _line(self, value: Any, slope: Any, low: Any, high: Any, error: Any = 0.0) -> Affine:
        """A function of this one that lies within `error` of value + slope·t + [low, high].

        Here low ≤ 0 ≤ high, and each of the four may be off by 16u of itself, and by underflow.
        """
        steepness, half = np.abs(slope), (high - low) / 2
        return _rounded(
            value + (low + high) / 2,
            _times(slope, self.slopes),
            steepness * self.slack + half + error + TINY * np.maximum(self.spread, 1.0),
            _added(_times(steepness, self.blame), self._shares(half)),
            size=2 * (np.abs(value) + steepness * self.spread + 2 * half + error),
        )

    def _shares(self, remainder: Any) -> _ByAxis:
        """A remainder, divided among the sides of the box as the spread is."""
        parts = _added({i: np.abs(slope) for i, slope in self.slopes.items()}, self.blame)
        return _times(remainder / (self.spread + TINY), parts)


def radius_about(sides: Interval, centre: Floats) -> Floats:
    """A radius that reaches both ends, and is zero for a point."""
    return np.maximum(sides.hi - centre, centre - sides.lo) * (1 + 2 * EPSILON)


def _rounded(
    centre: Floats, slopes: _ByAxis, slack: Floats, blame: _ByAxis, *, size: Floats
) -> Affine:
    return Affine(centre, slopes, slack + ((len(slopes) + 8) * EPSILON * size + TINY), blame)


def _times(factor: Any, parts: _ByAxis) -> _ByAxis:
    return {axis: factor * part for axis, part in parts.items()}


def _added(a: _ByAxis, b: _ByAxis) -> _ByAxis:
    return a | b | {axis: a[axis] + b[axis] for axis in a.keys() & b.keys()}
