"""The exact worst error against a piecewise linear target, by cases, for a few inputs.

Cut the domain along creases until the error is linear on each part, and so peaks at a corner.
"""

from __future__ import annotations

import math
from fractions import Fraction
from functools import cache, reduce
from operator import or_
from typing import NamedTuple

from flint import fmpq

from foldproof.certificates.enclosure import Enclosure
from foldproof.certificates.geometry.cells import Vector
from foldproof.certificates.geometry.creases import (
    CONSTANT,
    Affine,
    error_form,
    is_piecewise_linear,
)
from foldproof.certificates.geometry.polytope import Polytope
from foldproof.certificates.geometry.snapping import is_designed
from foldproof.certificates.problem import Problem
from foldproof.numbers.budget import Budget
from foldproof.numbers.exact import to_fraction
from foldproof.numbers.spans import ZERO

_MAX_INPUTS, _MAX_CREASES = 10, 100
_FEW_INPUTS, _FEW_CREASES = 7, 12
"""One of the two must be few."""
_FEW_NEURONS = 20


class _Values(NamedTuple):
    """At a corner: each cut's value, bit sets of those above and below zero, and the error."""

    cuts: list[fmpq]
    above: int
    below: int
    error: fmpq


def has_cases(problem: Problem) -> bool:
    """Whether the target is piecewise linear, and the network small."""
    small = problem.d <= _MAX_INPUTS and problem.network.size.neurons <= 4 * _MAX_CREASES
    return small and is_piecewise_linear(problem.target.formula(problem.d), problem.d)


def has_few_cases(problem: Problem) -> bool:
    """The creases of a trained network all cross each other, so there the cases can wait."""
    return problem.network.size.neurons <= _FEW_NEURONS or is_designed(problem.network)


def by_cases(problem: Problem, budget: Budget) -> Enclosure | None:
    """Exact on a box or all of space. The cases grow exponentially with the inputs."""
    d, sides = problem.d, problem.domain.sides_in(problem.d)
    creases, error = error_form(problem.network, problem.target.formula(d), sides, budget)
    if len(needed := creases.needed(error)) > (_MAX_CREASES if d <= _FEW_INPUTS else _FEW_CREASES):
        return None
    free = [i for i, (lo, hi) in enumerate(sides) if lo < hi]

    @cache
    def at(corner: Vector) -> _Values:
        values = dict(zip([*free, CONSTANT], map(fmpq, corner), strict=True))

        def value(form: Affine) -> fmpq:
            return sum((c * values[k] for k, c in form.items()), ZERO)

        cuts = []
        for number in needed:
            cuts.append(value(creases.arguments[number]))
            values[number] = abs(cuts[-1])
        above, below = (sum(1 << i for i, v in enumerate(cuts) if s * v > 0) for s in (1, -1))
        return _Values(cuts, above, below, value(error))

    def size(corner: Vector) -> Fraction | float:
        top = to_fraction(abs(at(corner).error))
        return top / corner[-1] if corner[-1] else math.inf if top else -1

    bounded = problem.domain.bounded
    stack = [Polytope.box([sides[i] for i in free])] if bounded else Polytope.space(d)
    corners: set[Vector] = set()
    cells = 0
    while stack:
        budget.check()
        cell = stack.pop()
        values = [*map(at, cell.corners)]
        if mixed := reduce(or_, (x.above for x in values)) & reduce(or_, (x.below for x in values)):
            # Only the first cut that passes through the cell is sure to be linear on it.
            first = (mixed & -mixed).bit_length() - 1
            stack += cell.cut([x.cuts[first] for x in values])
        else:
            cells += 1
            corners.update(cell.corners)
    worst = max(sorted(corners), key=size)
    place = dict(zip(free, worst, strict=False))
    point = [Fraction(place[i], worst[-1] or 1) if i in place else sides[i][0] for i in range(d)]
    return Enclosure(size(worst), [point], {"creases": len(needed), "cells": cells})
