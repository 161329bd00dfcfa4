"""Certify any network of one or two inputs, interval by interval or polygon by polygon."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

import numpy as np
from flint import ctx, fmpq

from foldproof.certificates.enclosure import Enclosure
from foldproof.certificates.geometry.cells import PLANE, box_cells, dot, network_cells
from foldproof.certificates.geometry.polyline import Polyline, enclosed
from foldproof.certificates.problem import Problem
from foldproof.numbers.budget import Budget
from foldproof.numbers.exact import BITS, ball, round_up
from foldproof.numbers.interval import Flags, Floats, Indices, Interval
from foldproof.numbers.jet import Jet
from foldproof.numbers.maximise import BoxEstimate, maximise, mean_value
from foldproof.targets import NORM


def by_line(problem: Problem, budget: Budget) -> Enclosure | None:
    """Tight for Lemma 5's networks and for every other network of one input."""
    g = Polyline.of(problem.network, budget)
    extent, slopes, intercepts = g.pieces
    span = Interval.between(problem.sides)[0]
    bounded = True
    if not problem.domain.bounded:
        # Past the last knots the error is constant, if the tails are parallel to the target's.
        f = problem.target.radial
        is_norm = f and f.rule == NORM.rule and not f.signed
        tails = (0, 0) if f and f.radius else (-1, 1) if is_norm else None
        bounded = (g.slopes[0], g.slopes[-1]) == tails
        span = span.hull(Interval(extent.lo[1:].min(initial=0), extent.hi[:-1].max(initial=0)))
    if not np.isfinite(span.hi - span.lo):
        return None
    extent = extent.meet(span)
    (met,) = np.nonzero(extent.lo <= extent.hi)

    def error(x: Sequence[Jet], i: Indices) -> Jet:
        return x[0] * slopes[met[i]] + intercepts[met[i]] - problem.target.on_boxes(x)

    found = maximise(mean_value(error), extent[met, None], budget)
    points = list(found.points[found.best(1)])
    if not bounded:
        return Enclosure(math.inf, [*points, span.lo[None], span.hi[None]])
    return Enclosure(float(found.upper.max()), points, {"pieces": len(met)})


def by_plane(problem: Problem, budget: Budget) -> Enclosure | None:
    """Tight for every network of two inputs whose pieces can be listed in time."""
    table = []
    for cell in box_cells(problem.network, problem.sides, budget):
        # Each corner has its height too, since a spike's slope and offset would cancel in floats.
        a, *rest = (
            np.array([fmpq(x, w), fmpq(y, w), fmpq(dot(cell.matrix[0], (x, y, w)), w * cell.unit)])
            for x, y, w in cell.corners
        )
        table += [[*a, *(b - a), *(c - b)] for b, c in pairwise(rest)]
    columns = [enclosed(column) for column in zip(*table, strict=True)]
    start, side, across = columns[:3], columns[3:6], columns[6:]

    def place(uv: Sequence[Jet], i: Indices, count: int = 2) -> list[Jet]:
        """x, y and g. The unit square covers triangle abc as a + u·(b − a) + u·v·(c − b)."""
        u, v = uv
        return [u * (v * across[k][i] + side[k][i]) + start[k][i] for k in range(count)]

    def error(uv: Sequence[Jet], i: Indices) -> Jet:
        x, y, g = place(uv, i, 3)
        return g - problem.target.on_boxes([x, y])

    def meets(boxes: Interval, i: Indices) -> Flags:
        x, y = (z.value for z in place([Jet.constant(boxes[:, k]) for k in (0, 1)], i))
        return problem.region.meets(Interval(np.stack([x.lo, y.lo], 1), np.stack([x.hi, y.hi], 1)))

    def estimate(boxes: Interval, i: Indices) -> BoxEstimate:
        upper, points, values = mean_value(error)(boxes, i)
        if problem.is_box:
            return BoxEstimate(upper, points, values)
        values = values.where(meets(Interval.point(points), i), Interval.point(0.0))
        return BoxEstimate(np.where(meets(boxes, i), upper, 0.0), points, values)

    squares = Interval(np.zeros((len(table), 2)), np.ones((len(table), 2)))
    found = maximise(estimate, squares, budget)
    best = found.best(1)
    at = place([Jet.constant(x) for x in found.points[best].T], best)
    upper, points = float(found.upper.max()), [np.concatenate([x.value.mid for x in at])]
    if not problem.domain.bounded:
        outside, point = _outside(problem, budget)
        upper, points = max(upper, outside), [*points, point]
    return Enclosure(upper, points, {"triangles": len(table)})


def _outside(problem: Problem, budget: Budget) -> tuple[float, Floats]:
    """The worst error beyond the rim, where f is constant, that the rim itself does not show.

    It is at a corner outside the ball, or at any corner of an unbounded cell, moved out along it.
    """
    f = problem.target.radial
    worst, where = 0.0, np.array([problem.reach, 0.0])
    if f is None or (radius := f.radius) is None:
        return math.inf, where
    with ctx.workprec(BITS):
        level = f.ball(radius)
        for cell in network_cells(problem.network, PLANE, budget):
            rays = [p for p in cell.corners if not p[2]]
            steps = [np.array([x / max(map(abs, p)) for x in p[:2]]) for p in rays]
            for ray, step in zip(rays, steps, strict=True):
                if dot(cell.matrix[0], ray):
                    return math.inf, step * problem.reach
            for x, y, w in cell.corners:
                if w and (rays or x * x + y * y >= (radius * w) ** 2):
                    value = Fraction(dot(cell.matrix[0], (x, y, w)), w * cell.unit)
                    if (error := round_up(abs(ball(value) - level))) > worst:
                        worst, where = error, enclosed([fmpq(x, w), fmpq(y, w)]).mid
                        where = where + 4 * problem.reach * steps[0] if rays else where
    return worst, where
