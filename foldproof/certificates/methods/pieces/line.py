"""Certify any network of one input, piece by piece."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from foldproof.certificates.enclosure import Enclosure
from foldproof.certificates.geometry.polyline import Polyline
from foldproof.certificates.problem import Problem
from foldproof.numbers.budget import Budget
from foldproof.numbers.interval import Indices, Interval
from foldproof.numbers.jet import Jet
from foldproof.numbers.maximise import maximise, mean_value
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
