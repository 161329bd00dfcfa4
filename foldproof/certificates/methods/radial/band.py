"""The error of h(s) against f(r) when all that is known of s is a band that depends on r.

For a fixed r, the piecewise linear h takes its extremes on the band's two edges or at one of its
own turning points. So the problem in (r, s) falls into problems in r alone.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from foldproof.certificates.geometry.polyline import Polyline, enclosed
from foldproof.numbers.budget import Budget
from foldproof.numbers.interval import Floats, Indices, Interval, quietly
from foldproof.numbers.jet import Jet
from foldproof.numbers.maximise import maximise, mean_value
from foldproof.targets import Profile


class Edge(NamedTuple):
    """s = gain·r^power + offset, with one gain and offset for each window of radii."""

    gain: Floats
    offset: Floats


class Band(NamedTuple):
    """For r in windows[i], s lies between the two edges."""

    windows: Interval
    power: int
    low: Edge
    high: Edge


class Spot(NamedTuple):
    """A place in the band where the error is large."""

    window: int
    r: float
    s: float
    side: int
    """−1 on the low edge, 1 on the high edge, 0 between them."""


class _Curves(NamedTuple):
    """On `radii`, h(s) is gain·r^power + offset, and s is `level` unless on an edge."""

    window: Indices
    side: Indices
    level: Floats
    radii: Interval
    gain: Interval
    offset: Interval


@quietly
def band_error(
    band: Band, head: Polyline, f: Profile, budget: Budget, *, spots: int
) -> tuple[Floats, list[Spot]]:
    """A bound on |h(s) − f(r)| for each window, and the worst spots."""
    families = [_along(band, head, -1), _along(band, head, 1), _turning(band, head)]
    curves = _Curves._make(
        Interval.join(field) if isinstance(field[0], Interval) else np.concatenate(field)
        for field in zip(*families, strict=True)
    )
    curves = _Curves._make(field[curves.radii.lo <= curves.radii.hi] for field in curves)

    def error(point: Sequence[Jet], i: Indices) -> Jet:
        (r,) = point
        return r**band.power * curves.gain[i] + curves.offset[i] - f.jet(r)

    found = maximise(mean_value(error), curves.radii[:, None], budget)
    upper = np.zeros(len(band.windows.lo))
    np.maximum.at(upper, curves.window, found.upper)
    best = found.best(spots)
    columns = curves.window[best], found.points[best, 0], curves.level[best], curves.side[best]
    return upper, [Spot(*row) for row in zip(*(c.tolist() for c in columns), strict=True)]


def _along(band: Band, head: Polyline, side: int) -> _Curves:
    """One curve for each window and each piece of h that an edge runs through."""
    edge = band.high if side > 0 else band.low
    extent, slopes, intercepts = head.pieces
    window, piece = _overlaps(_values(band, edge), extent)
    radii = _radii(band, edge, window, extent[piece])
    gain, offset = slopes[piece] * edge.gain[window], slopes[piece] * edge.offset[window]
    n = len(window)
    return _Curves(window, np.full(n, side), np.zeros(n), radii, gain, offset + intercepts[piece])


def _turning(band: Band, head: Polyline) -> _Curves:
    """One constant curve for each window and each turning point of h that the band covers."""
    rising = head.slopes > 0
    turns = np.flatnonzero(rising[1:] != rising[:-1])
    knots = enclosed(head.knots[turns])
    values = enclosed(head.slopes[turns] * head.knots[turns] + head.intercepts[turns])
    window, turn = _overlaps(_values(band, band.low).hull(_values(band, band.high)), knots)
    n, far = len(window), np.full(len(window), np.inf)
    above_low = _radii(band, band.low, window, Interval(-far, knots.hi[turn]))
    below_high = _radii(band, band.high, window, Interval(knots.lo[turn], far))
    radii, flat = above_low.meet(below_high), Interval.point(np.zeros(n))
    return _Curves(window, np.zeros(n, int), knots.mid[turn], radii, flat, values[turn])


def _values(band: Band, edge: Edge) -> Interval:
    return band.windows**band.power * edge.gain + edge.offset


def _radii(band: Band, edge: Edge, window: Indices, levels: Interval) -> Interval:
    """The radii of a window at which an edge can lie within `levels`. Empty has lo > hi."""
    t = (levels - edge.offset[window]) / edge.gain[window]
    if band.power == 2:
        t = t.sqrt().where(t.hi >= 0, t)
    return t.meet(band.windows[window])


def _overlaps(ranges: Interval, ordered: Interval) -> tuple[Indices, Indices]:
    """All pairs (i, j) such that ranges[i] meets ordered[j]."""
    start = np.searchsorted(ordered.hi, ranges.lo)
    counts = np.maximum(np.searchsorted(ordered.lo, ranges.hi, side="right") - start, 0)
    i = np.repeat(np.arange(len(counts)), counts)
    return i, start[i] + np.arange(len(i)) - (counts.cumsum() - counts)[i]


@quietly
def point_between(
    body: Callable[[Floats], Floats], low: Floats, high: Floats, spot: Spot
) -> Floats:
    """A point of length r with body ≈ s, on a path from one edge's direction to the other's."""
    low, high = (x / (np.linalg.norm(x) or 1) for x in (low, high))
    detour = np.cos(np.arange(len(low)) + 1.0) / np.sqrt(len(low))  # steers clear of the origin
    start, stop = 0.0, 1.0
    for _ in range(10):
        t = np.linspace(start, stop, 9)[:, None]
        path = (1 - t) * low + t * high + t * (1 - t) * detour
        path *= spot.r / np.linalg.norm(path, axis=1, keepdims=True)
        miss = body(path) - spot.s
        i = int(np.argmax((miss[:-1] <= 0) != (miss[1:] <= 0)))
        start, stop = t[i, 0], t[i + 1, 0]
    return path[np.abs(miss).argmin()]
