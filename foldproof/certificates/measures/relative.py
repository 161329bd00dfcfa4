"""The relative error: the supremum of |network − target| / |target|, where that is not 0/0."""

from __future__ import annotations

import math
from dataclasses import replace
from fractions import Fraction

from foldproof.certificates.driver import Measure
from foldproof.certificates.enclosure import Enclosure, Method
from foldproof.certificates.measures.models import deviation
from foldproof.certificates.methods import ERROR, METHODS
from foldproof.certificates.methods.telescope.climbing import climb
from foldproof.certificates.methods.telescope.method import deep, first_telescoped, has_many_pieces
from foldproof.certificates.methods.telescope.slopes import tooth_widths
from foldproof.certificates.problem import HUGE, Problem
from foldproof.numbers.budget import Budget
from foldproof.numbers.exact import to_fraction
from foldproof.targets import NORM, Ball


def _by_homogeneity(problem: Problem, budget: Budget) -> Enclosure | None:
    """Against the norm, a network without biases has its error on the unit ball everywhere."""
    blocks = [part for block in problem.network.blocks for part in (block, block.radius) if part]
    if problem.target != NORM or any(block.bias.any() for block in blocks):
        return None
    found = ERROR.enclose(replace(problem, domain=Ball(1), measure="error"), budget)
    scales = (Fraction(2) ** (sign * k) for k in range(340) for sign in (-1, 1))
    ray = ([scale * Fraction(x) for x in found.witness] for scale in scales)
    point = next(filter(problem.domain.contains, ray), None)
    return Enclosure(found.exact_upper, [point] if point else [])


def _by_telescoping(problem: Problem, budget: Budget) -> Enclosure | None:
    """The largest error over the least target: sharp if every piece errs alike."""
    if not has_many_pieces(problem):
        return None
    found = first_telescoped(problem, budget)
    span = found.target.range
    upper: float | Fraction = math.inf
    if (least := to_fraction(max(span.lo, -span.hi))) > 0:
        upper = (to_fraction(found.error.magnitude) + Fraction(deviation(problem))) / least
    goal = min(HUGE, upper) / min(budget.within, 1.0001)
    teeth = tooth_widths(found.unfolding)
    return Enclosure(upper, [climb(problem, teeth, goal, budget)])


RELATIVE_ERROR = Measure(
    [
        Method("homogeneous", _by_homogeneity, favoured=lambda problem: True),
        Method("telescope", _by_telescoping, favoured=deep),
        *(method for method in METHODS if method.name in ("search", "boxes")),
    ],
    Problem.error_at,
)
