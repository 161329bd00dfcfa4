"""Bound Σ q_i(x_i) on a sphere by a line in ‖x‖², for piecewise linear q_i.

For any λ and any x with ‖x‖ ≤ ρ:  Σ q_i(x_i) = λ‖x‖² + Σ (q_i(x_i) − λx_i²), and each bracket is
between its least and greatest value on [−ρ, ρ]. Floats choose a good λ; intervals do the rest.
`side` is 1 for the upper line and −1 for the lower.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldproof.certificates.geometry.polyline import Polyline
from foldproof.numbers.interval import Floats, Indices, Interval, quietly


@dataclass(frozen=True, eq=False)
class Summand:
    """One q and the inputs that use it. On each extent, q(sign·t) = slope·t + intercept."""

    q: Polyline
    inputs: Indices
    sign: Floats
    extent: Interval
    slope: Interval
    intercept: Interval

    @classmethod
    def of(cls, q: Polyline, inputs: Indices) -> Summand:
        extent, slope, intercept = q.pieces
        extent = Interval.join([extent, -extent]).meet(Interval(np.array(0.0), np.array(np.inf)))
        (order,) = np.nonzero(extent.lo <= extent.hi)
        order = order[np.argsort(extent.lo[order], kind="stable")]
        sign = np.repeat([1.0, -1.0], len(q.slopes))
        slope, intercept = Interval.join([slope, -slope]), Interval.join([intercept, intercept])
        return cls(q, inputs, sign[order], extent[order], slope[order], intercept[order])

    def within(self, reach: float) -> Summand:
        """The same term on [−reach, reach]."""
        n = slice(np.searchsorted(self.extent.lo, reach, side="right"))
        extent = Interval(self.extent.lo[n], np.minimum(self.extent.hi[n], reach))
        return Summand(self.q, self.inputs, self.sign[n], extent, self.slope[n], self.intercept[n])

    @quietly
    def peaks(self, rate: float, side: int) -> tuple[Floats, Floats]:
        """Where side·(q − rate·x²) can peak on each piece, and q there, approximately."""
        lo, hi, slope = self.extent.lo, self.extent.hi, self.slope.lo
        if side * rate > 0:
            t = np.clip(slope / (2 * rate), lo, hi)
        else:
            t = np.where(side * (slope - rate * (lo + hi)) > 0, hi, lo)
        return self.sign * t, slope * t + self.intercept.lo

    def touching(self, rate: float, side: int) -> Floats:
        """The places where side·(q − rate·x²) is near its greatest, from the origin outward."""
        places, q = self.peaks(rate, side)
        places, q = np.append(places, 0.0), np.append(q, self.q(np.zeros(1)))
        merit = side * (q - rate * places**2)
        beside = side * (self.q(places * 0.99) - rate * (places * 0.99) ** 2)
        places = places[
            merit >= merit.max() - 0.02 * (merit.max() - min(merit.min(), beside.min()))
        ]
        return places[np.argsort(np.abs(places))]

    def remainder(self, rate: float, side: int) -> Interval:
        """Enclose the greatest value of side·(q − rate·x²) from above."""
        places = [Interval.point(self.extent.lo), Interval.point(self.extent.hi)]
        if side * rate > 0:
            places = [(self.slope / rate * 0.5).max(places[0]).min(places[1])]
        values = Interval.join((self.slope - t * rate) * t + self.intercept for t in places)
        return Interval.point((values if side > 0 else -values).hi.max())


@quietly
def bounding_line(terms: Sequence[Summand], window: Interval, side: int) -> tuple[float, float]:
    """The gain and offset of a line that holds for ‖x‖ ≤ window.hi and is best in the window."""
    terms = [term.within(float(window.hi)) for term in terms]
    rate = _tangent(terms, window, side)
    total = sum(
        (term.remainder(rate, side) * len(term.inputs) for term in terms), Interval.point(0.0)
    )
    return rate, side * float(total.hi)


def _tangent(terms: Sequence[Summand], window: Interval, side: int) -> float:
    """The slope of the hull of all points (‖x‖², Σ q) over the window, by shortening a chord."""

    def total(choices: Sequence[tuple[float, float]]) -> Floats:
        return np.array([len(term.inputs) for term in terms]) @ [(x * x, q) for x, q in choices]

    def support(rate: float) -> Floats:
        choices = []
        for term in terms:
            x, q = term.peaks(rate, side)
            j = (side * (q - rate * x * x)).argmax()
            choices.append((x[j], q[j]))
        return total(choices)

    left, right = (
        total([(r, side * (side * term.q(np.array([r, -r]))).max()) for term in terms])
        for r in (0.0, float(window.hi))
    )
    rate = first = 0.0
    for _ in range(40):
        chord = (right[1] - left[1]) / (right[0] - left[0])
        if not np.isfinite(chord):
            break
        rate, point = chord, support(chord)
        height = side * float((point - left) @ (-rate, 1))
        first = first or height
        if not height > 1e-5 * first or not left[0] < point[0] < right[0]:
            break
        left, right = (point, right) if point[0] <= window.mid**2 else (left, point)
    return float(rate)
