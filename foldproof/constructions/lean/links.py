"""The polyline with the fewest links that stays inside a corridor.

A link is one straight piece, and a gate is the corridor's opening at one sampled place. Keep the
steepest and the flattest line that pass every gate so far. When a gate is out of reach, the extreme
line is a link, and the next link must cross it between its last contact and the place where it
leaves the corridor.
"""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from foldproof.numbers.interval import Floats

Point = tuple[float, float]


class _Link(NamedTuple):
    x: float
    y: float
    slope: float
    gate: int
    """The gate at which it last touches the corridor, at (x, y)."""

    def __call__(self, x: float) -> float:
        return self.y + self.slope * (x - self.x)

    def __neg__(self) -> _Link:
        return _Link(self.x, -self.y, -self.slope, self.gate)


def fewest_links(places: Floats, low: Floats, high: Floats, level: float) -> tuple[Floats, Floats]:
    """The corners of a polyline that starts flat at `level`, and then its end at the last place.

    `places` rise, and low ≤ high. The corridor is straight between them.
    """
    xs = places.tolist()
    # Side 0 is the ceiling. Side 1 is the floor turned over, so that one rule serves both.
    walls = high.tolist(), (-low).tolist()
    blocked = np.flatnonzero((low > level) | (high < level))
    if not len(blocked):
        return places[[0, -1]], np.full(2, level)
    gate = max(int(blocked[0]), 1)
    side = int(high[gate] < level)
    link = _Link(xs[0], -level if side else level, 0.0, 0)  # as seen from `side`
    corners = []
    while True:
        leaves = _exit(link, xs, walls[1 - side], gate)
        following, turn, gate = _follow(link, leaves, xs, walls, side, gate)
        same = following if turn == side else -following
        rate = same.slope - link.slope
        x = leaves - (same(leaves) - link(leaves)) / rate if rate > 0 else leaves
        x = min(max(x, link.x), leaves)
        corners.append((x, -link(x) if side else link(x)))
        link, side = following, turn
        if gate == len(xs):
            corners.append((xs[-1], -link(xs[-1]) if side else link(xs[-1])))
            return tuple(np.array(corners).T)


def _exit(link: _Link, xs: list[float], floor: list[float], gate: int) -> float:
    """Where the link sinks through the floor, just before `gate`."""
    above, below = link(xs[gate - 1]) + floor[gate - 1], link(xs[gate]) + floor[gate]
    share = min(above / (above - below), 0.999) if above > 0 > below else 0.0
    x = xs[gate - 1] + share * (xs[gate] - xs[gate - 1])
    return x if x < xs[gate] else xs[gate - 1]


def _follow(
    link: _Link,
    leaves: float,
    xs: list[float],
    walls: tuple[list[float], ...],
    side: int,
    gate: int,
) -> tuple[_Link, int, int]:
    """The next link, the side from which it is seen, and the first gate that it cannot reach."""
    other = 1 - side
    hulls: list[deque[Point]] = [deque(), deque()]
    hulls[side].append((link.x, link.y))
    for i in range(link.gate + 1, gate):
        _push(hulls[side], xs[i], walls[side][i])
    hulls[other].append((leaves, -link(leaves)))
    # The steepest line that the gates allow, as seen from each side. These are the fields of a
    # _Link, kept in plain tuples because this loop takes most of a plan's time.
    steepest = [(leaves, link(leaves), math.inf, gate)] * 2
    steepest[other] = leaves, -link(leaves), -link.slope, gate - 1
    (x0, y0, slope0, gate0), (x1, y1, slope1, gate1) = steepest
    (ceiling, floor), (upper, lower) = walls, hulls
    for i in range(gate, len(xs)):
        x, top, bottom = xs[i], ceiling[i], floor[i]
        reach0, reach1 = y0 + slope0 * (x - x0), y1 + slope1 * (x - x1)
        if reach0 < -bottom and i > gate:
            return _Link(x0, y0, slope0, gate0), 0, i
        if reach1 < -top and i > gate:
            return _Link(x1, y1, slope1, gate1), 1, i
        if top < reach0:
            x0, y0, slope0, gate0 = x, top, _tangent(lower, x, top), i
        if bottom < reach1:
            x1, y1, slope1, gate1 = x, bottom, _tangent(upper, x, bottom), i
        # A point that the steepest line already clears can never be a contact.
        if top < reach0:
            _push(upper, x, top)
        if bottom < reach1:
            _push(lower, x, bottom)
    up, down, end = _Link(x0, y0, slope0, gate0), _Link(x1, y1, slope1, gate1), xs[-1]
    return _Link(end, (up(end) - down(end)) / 2, (up.slope - down.slope) / 2, gate), 0, len(xs)


def _tangent(floor: deque[Point], x: float, y: float) -> float:
    """The steepest slope to (x, y) that clears the floor. Points before its contact are spent."""
    slope = (y + floor[0][1]) / (x - floor[0][0])
    while len(floor) > 1 and (later := (y + floor[1][1]) / (x - floor[1][0])) <= slope:
        floor.popleft()
        slope = later
    return slope


def _push(hull: deque[Point], x: float, y: float) -> None:
    """Add a point to a lower convex hull."""
    while len(hull) > 1:
        (x0, y0), (x1, y1) = hull[-2], hull[-1]
        if (y1 - y0) / (x1 - x0) < (y - y0) / (x - x0):
            break
        hull.pop()
    hull.append((x, y))
