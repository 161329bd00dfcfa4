"""Branch and bound for the largest absolute value of a function over many boxes."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from foldproof.numbers.best_first import BestFirst, Regions, boxes_of, halved
from foldproof.numbers.budget import WITHIN, Budget
from foldproof.numbers.interval import Flags, Floats, Indices, Interval, quietly
from foldproof.numbers.jet import Jet

FINE, _FEW = 1 + 1e-7, 256
"""While so few boxes stay open, more digits cost next to nothing."""
_CHEAP = 2**13
"""Boxes to spend on a tight answer where only a limit was asked about."""
_MAX_OPEN = 2**23


class BoxEstimate(NamedTuple):
    """For each box: a bound on it, a point in it, and the absolute value at that point."""

    upper: Floats
    points: Floats
    values: Interval


Estimator = Callable[[Interval, Indices], BoxEstimate]
"""Takes boxes of shape (n, k), and for each the number of the first box that it came from."""


class Maximum(NamedTuple):
    """For each of the first boxes: a bound on it, its best point, and the value there."""

    upper: Floats
    points: Floats
    values: Floats

    def best(self, count: int) -> Indices:
        """The boxes with the largest values found."""
        return np.argsort(-self.values, kind="stable")[:count]


class _Boxes(BestFirst):
    """A column has the ends of a box, the first box that it came from, and its bound."""

    def __init__(self, first: Interval) -> None:
        n, k = first.lo.shape
        super().__init__(2 * k + 2)
        self.found = Maximum(np.zeros(n), first.mid, np.full(n, -np.inf))

    def close(self, regions: Regions) -> None:
        np.maximum.at(self.found.upper, regions[-2].astype(np.intp), regions[-1])

    def visit(self, estimate: Estimator, regions: Regions) -> Flags:
        """Lower the bounds in place, record the best points, and say which boxes a split helps."""
        boxes, origin = boxes_of(regions[:-2]), regions[-2].astype(np.intp)
        upper, points, values = estimate(boxes, origin)
        np.maximum.at(self.found.values, origin, values.lo)
        leads = values.lo >= self.found.values[origin]
        self.found.points[origin[leads]] = points[leads]
        regions[-1] = np.fmin(upper, regions[-1])
        noise = np.nan_to_num(3 * values.hi - 2 * values.lo, nan=0, posinf=0)
        return (regions[-1] > noise) & ((boxes.lo < boxes.mid) & (boxes.mid < boxes.hi)).any(axis=1)


@quietly
def maximise(
    estimate: Estimator,
    boxes: Interval,
    budget: Budget,
    *,
    enough: Callable[[float], float] | None = None,
    batch: int = 2**14,
    max_boxes: float = math.inf,
) -> Maximum:
    """Split the boxes with the highest bounds until none can beat the best point by much.

    A box is left alone once its bound is at most `enough(best value)`, which by default is a little
    tighter than the budget asks. Stopping at any time leaves the bounds valid.
    """
    search, (n, k) = _Boxes(boxes), boxes.lo.shape
    regions = np.vstack([boxes.lo.T, boxes.hi.T, np.arange(n), np.full(n, np.inf)])
    while regions.size:
        batches = (regions[:, i : i + batch] for i in range(0, regions.shape[1], batch))
        search.add(regions, np.concatenate([search.visit(estimate, x) for x in batches]))
        best, uppers = max(budget.lower, float(search.found.values.max())), search.open[-1]
        goal = enough(best) if enough else _enough(budget, best, uppers)
        if budget.within == math.inf and search.visited > _CHEAP:
            goal = budget.enough(best)
        if budget.spent or search.visited > max_boxes or len(uppers) > _MAX_OPEN:
            goal = math.inf
        regions = search.take(goal, lambda n: max(batch // 4, n // 16, 1))
        for _ in range(4 if regions.shape[1] * 16 <= min(batch, 1024) else 2):
            regions = halved(regions, k, (regions[k : 2 * k] - regions[:k]).argmax(axis=0))
    return search.found


def _enough(budget: Budget, best: float, upper: Floats) -> float:
    # Half of the gap is left for the rounding of the witness.
    ratio = (1 + (budget.within if budget.within < math.inf else WITHIN)) / 2
    if (upper > best * FINE).sum() <= _FEW:
        ratio = min(ratio, FINE)
    return replace(budget, within=ratio).enough(best)


def mean_value(function: Callable[[Sequence[Jet], Indices], Jet]) -> Estimator:
    """Bound |function| on a box by its value at the centre plus its slopes times the offsets."""

    @quietly
    def estimate(boxes: Interval, origin: Indices) -> BoxEstimate:
        n, k = boxes.lo.shape
        centre = boxes.mid
        jet = function(Jet.variables([boxes[:, i] for i in range(k)]), origin)
        # The best point is often a corner: try the two that the slopes point to.
        rising = np.stack([jet.slope(i).mid > 0 for i in range(k)], axis=1)
        corners = np.where(rising, boxes.hi, boxes.lo), np.where(rising, boxes.lo, boxes.hi)
        points = np.concatenate([centre, *corners])
        values = function([Jet.constant(x) for x in points.T], np.tile(origin, 3)).value
        spread = sum((jet.slope(i) * (boxes[:, i] - centre[:, i]) for i in range(k)), values[:n])
        values = abs(values)
        pick = values.lo.reshape(3, n).argmax(axis=0) * n + np.arange(n)
        return BoxEstimate(spread.meet(jet.value).magnitude, points[pick], values[pick])

    return estimate
