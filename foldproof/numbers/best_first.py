"""Branch and bound: keep regions with their bounds, and hand out the highest to be split."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from foldproof.numbers.interval import Flags, Floats, Indices, Interval

Regions = Floats
"""One region in each column. The last row has the bounds, and the others are the caller's."""


class BestFirst:
    """Open regions that cover a domain, but for parts whose bound is at most `closed`."""

    def __init__(self, rows: int) -> None:
        self.open: Regions = np.zeros((rows, 0))
        self.closed, self.visited = 0.0, 0

    @property
    def upper(self) -> float:
        return float(self.open[-1].max(initial=self.closed))

    def add(self, regions: Regions, splittable: Flags) -> None:
        """Take in new regions. Those that no split would help are closed at once."""
        self.visited += len(splittable)
        regions[-1] = np.fmin(regions[-1], np.inf)  # nan says nothing
        self.close(regions.compress(~splittable, axis=1))
        self.open = np.hstack([self.open, regions.compress(splittable, axis=1)])

    def take(self, goal: float, count: Callable[[int], int]) -> Regions:
        """Close the regions within the goal. Of the n others, give away the highest count(n).

        The caller must add parts that cover them. Once there are none, the search is over.
        """
        above = self.open[-1] > goal
        self.close(self.open.compress(~above, axis=1))
        order = np.flatnonzero(above)
        if (most := count(len(order))) < len(order):
            order = order[np.argpartition(-self.open[-1, order], most)]
        chosen, self.open = (self.open.take(x, axis=1) for x in (order[:most], order[most:]))
        return chosen

    def close(self, regions: Regions) -> None:
        self.closed = float(regions[-1].max(initial=self.closed))


def boxes_of(ends: Floats) -> Interval:
    """Boxes as rows, from columns that hold their low ends and then their high ends."""
    return Interval(*(half.T for half in np.split(ends, 2)))


def halved(boxes: Floats, d: int, axes: Indices) -> Floats:
    """Cut each box across its axis. Its column starts with d low ends and d high ends."""
    halves, left = np.hstack([boxes, boxes]), np.arange(len(axes))
    middle = Interval(boxes[axes, left], boxes[d + axes, left]).mid
    halves[d + axes, left] = halves[axes, len(axes) + left] = middle
    return halves
