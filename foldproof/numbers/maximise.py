"""Branch and bound for the largest absolute value of a function over many boxes."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from foldproof.numbers.budget import WITHIN, Budget
from foldproof.numbers.interval import Floats, Indices, Interval, quietly
from foldproof.numbers.jet import Jet

FINE, _FEW = 1 + 1e-7, 256
"""While so few boxes stay open, more digits cost next to nothing."""
_CHEAP = 2**13
"""Boxes to spend on a tight answer where only a limit was asked about."""
_MAX_OPEN = 2**23


class Estimate(NamedTuple):
    """For each box: a bound on it, a point in it, and the absolute value at that point."""

    upper: Floats
    points: Floats
    values: Interval


Estimator = Callable[[Interval, Indices], Estimate]
"""Takes boxes of shape (n, k), and for each the number of the first box that it came from."""


class Maximum(NamedTuple):
    """For each of the first boxes: a bound on it, its best point, and the value there."""

    upper: Floats
    points: Floats
    values: Floats

    def best(self, count: int) -> Indices:
        """The boxes with the largest values found."""
        return np.argsort(-self.values, kind="stable")[:count]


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
    n = len(boxes.lo)
    result = Maximum(np.zeros(n), boxes.mid, np.full(n, -np.inf))

    def visit(boxes: Interval, origin: Indices) -> tuple[Floats, Floats]:
        """Record the best points. Return the bounds, and the level of rounding noise in each."""
        uppers, floors = [np.zeros(0)], [np.zeros(0)]
        for start in range(0, len(origin), batch):
            mine = origin[start : start + batch]
            upper, points, values = estimate(boxes[start : start + batch], mine)
            np.maximum.at(result.values, mine, values.lo)
            leads = values.lo >= result.values[mine]
            result.points[mine[leads]] = points[leads]
            uppers.append(np.where(np.isnan(upper), np.inf, upper))
            floors.append(np.nan_to_num(3 * values.hi - 2 * values.lo, nan=0, posinf=0))
        return np.concatenate(uppers), np.concatenate(floors)

    origin = np.arange(n)
    upper, floor = visit(boxes, origin)
    visited = n
    while len(origin):
        best = max(budget.lower, float(result.values.max()))
        goal = enough(best) if enough else _enough(budget, best, upper)
        if budget.within == math.inf and visited > _CHEAP:
            goal = budget.enough(best)
        stop = budget.spent or visited > max_boxes or len(origin) > _MAX_OPEN
        wide = ((boxes.lo < boxes.mid) & (boxes.mid < boxes.hi)).any(axis=1)
        still = (upper > np.maximum(goal, floor)) & wide & (not stop)
        np.maximum.at(result.upper, origin[~still], upper[~still])

        order = np.flatnonzero(still)
        if len(order) > (most := max(batch // 4, len(order) // 16, 1)):
            order = order[np.argpartition(-upper[order], most)]
        chosen, waiting = order[:most], order[most:]
        parts, source = _split(boxes[chosen], 4 if len(chosen) * 16 <= min(batch, 1024) else 2)
        part_upper, part_floor = visit(parts, origin[chosen][source])
        visited += len(source)
        boxes = Interval.join([boxes[waiting], parts])
        origin = np.concatenate([origin[waiting], origin[chosen][source]])
        upper = np.concatenate([upper[waiting], np.minimum(part_upper, upper[chosen][source])])
        floor = np.concatenate([floor[waiting], part_floor])
    return result


def _enough(budget: Budget, best: float, upper: Floats) -> float:
    # Half of the gap is left for the rounding of the witness.
    ratio = (1 + (budget.within if budget.within < math.inf else WITHIN)) / 2
    if (upper > best * FINE).sum() <= _FEW:
        ratio = min(ratio, FINE)
    return replace(budget, within=ratio).enough(best)


def _split(boxes: Interval, times: int) -> tuple[Interval, Indices]:
    """Halve every box across its longest side, several times, and say where each part came from."""
    source = np.arange(len(boxes.lo))
    for _ in range(times):
        longest = (boxes.hi - boxes.lo).argmax(axis=1)[:, None] == np.arange(boxes.lo.shape[1])
        left = Interval(boxes.lo, np.where(longest, boxes.mid, boxes.hi))
        right = Interval(np.where(longest, boxes.mid, boxes.lo), boxes.hi)
        boxes, source = Interval.join([left, right]), np.tile(source, 2)
    return boxes, source


def mean_value(function: Callable[[Sequence[Jet], Indices], Jet]) -> Estimator:
    """Bound |function| on a box by its value at the centre plus its slopes times the offsets."""

    @quietly
    def estimate(boxes: Interval, origin: Indices) -> Estimate:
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
        return Estimate(spread.meet(jet.value).magnitude, points[pick], values[pick])

    return estimate
