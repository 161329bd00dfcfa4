"""The exact worst error against a piecewise linear target, by cases, for a few inputs.

A polyhedron is held as the cone of its corners (x, w), each the point x/w or, for w = 0, a
direction. Cut it along creases until the error is linear on each part, and so peaks at a corner.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache, reduce
from itertools import product
from operator import or_
from typing import Any, NamedTuple

from flint import fmpq

from foldproof.certificates.enclosure import Enclosure
from foldproof.certificates.geometry.cells import homogeneous
from foldproof.certificates.geometry.creases import (
    CONSTANT,
    Affine,
    error_form,
    is_piecewise_linear,
)
from foldproof.certificates.geometry.snapping import is_designed
from foldproof.certificates.problem import Problem
from foldproof.numbers.budget import Budget
from foldproof.numbers.exact import to_fmpq, to_fraction
from foldproof.numbers.spans import ONE, ZERO

_MAX_INPUTS, _MAX_CREASES = 10, 100
_FEW_INPUTS, _FEW_CREASES = 7, 12
"""One of the two must be few."""
_FEW_NEURONS = 20

Corner = tuple[int, ...]
Cone = dict[Corner, int]
"""For each corner, the bit set of the bounding planes that it lies on."""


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
    """Exact on a box, bounded or not. The number of cases grows exponentially with the inputs."""
    d, sides = problem.d, problem.domain.sides_in(problem.d)
    creases, error = error_form(problem.network, problem.target.formula(d), sides, budget)
    if len(needed := creases.needed(error)) > (_MAX_CREASES if d <= _FEW_INPUTS else _FEW_CREASES):
        return None
    free = [i for i, (lo, hi) in enumerate(sides) if lo < hi]
    walls = [
        {i: sign * ONE, CONSTANT: -sign * to_fmpq(end)}
        for i in free
        for end, sign in zip(sides[i], (1, -1), strict=True)
        if abs(end) < math.inf
    ]

    @cache
    def at(corner: Corner) -> _Values:
        values = dict(zip([*free, CONSTANT], map(fmpq, corner), strict=True))

        def value(form: Affine) -> fmpq:
            return sum((c * values[k] for k, c in form.items()), ZERO)

        cuts = [*map(value, walls)]
        for number in needed:
            cuts.append(value(creases.arguments[number]))
            values[number] = abs(cuts[-1])
        above, below = (sum(1 << i for i, v in enumerate(cuts) if s * v > 0) for s in (1, -1))
        return _Values(cuts, above, below, value(error))

    def size(corner: Corner) -> Fraction | float:
        top = to_fraction(abs(at(corner).error))
        return top / corner[-1] if corner[-1] else math.inf if top else -1

    corners: set[Corner] = set()
    cells = 0
    for cone in _linear_cones(_cover([sides[i] for i in free]), len(free), len(walls), at, budget):
        cells += 1
        corners.update(cone)
    worst = max(sorted(corners), key=size)
    place = dict(zip(free, worst, strict=False))
    point = [Fraction(place[i], worst[-1] or 1) if i in place else sides[i][0] for i in range(d)]
    return Enclosure(size(worst), [point], {"creases": len(needed), "cells": cells})


def _cover(sides: list[tuple[Any, Any]]) -> list[Cone]:
    """The box itself if it is bounded, and otherwise d + 1 cones that fill space."""
    d = len(sides)
    if all(hi - lo < math.inf for lo, hi in sides):
        return [
            {
                homogeneous(*(side[end] for side, end in zip(sides, ends, strict=True))): sum(
                    1 << (d + 1 + 2 * i + end) for i, end in enumerate(ends)
                )
                for ends in product((0, 1), repeat=d)
            }
        ]
    rays = [tuple(int(i == k) for i in range(d + 1)) for k in range(d)] + [(-1,) * d + (0,)]
    origin, planes = (0,) * d + (1,), (1 << d + 1) - 1
    return [
        {c: planes ^ (1 << i) for i, c in enumerate([*rays[:k], *rays[k + 1 :], origin])}
        for k in range(d + 1)
    ]


def _linear_cones(
    stack: list[Cone], d: int, walls: int, at: Callable[[Corner], _Values], budget: Budget
) -> Iterator[Cone]:
    """The parts of the cones above the first `walls` cuts, cut until no later one crosses them."""
    inside = (1 << walls) - 1
    while stack:
        budget.check()
        cone = stack.pop()
        above = reduce(or_, (at(corner).above for corner in cone))
        below = reduce(or_, (at(corner).below for corner in cone))
        if below & inside & ~above:
            continue
        if not (mixed := above & below):
            yield cone
            continue
        # Only the first cut that passes through the cone is sure to be linear on it.
        cut = (mixed & -mixed).bit_length() - 1
        heights = {corner: at(corner).cuts[cut] for corner in cone}
        stack += _halves(cone, heights, 1 << (d + 1 + cut))[: 1 if cut < walls else 2]


def _halves(cone: Cone, heights: dict[Corner, fmpq], plane: int) -> list[Cone]:
    """The parts above and below a plane. Two corners share an edge if no third lies on all the
    planes that both lie on."""
    above = {corner: on for corner, on in cone.items() if heights[corner] > ZERO}
    below = {corner: on for corner, on in cone.items() if heights[corner] < ZERO}
    middle = {corner: on | plane for corner, on in cone.items() if not heights[corner]}
    for a, on_a in above.items():
        for b, on_b in below.items():
            common = on_a & on_b
            if (
                common.bit_count() >= len(a) - 2
                and sum(on & common == common for on in cone.values()) == 2
            ):
                ratio = -heights[a] / heights[b]
                crossing = [int(ratio.q) * x + int(ratio.p) * y for x, y in zip(a, b, strict=True)]
                divisor = math.gcd(*crossing)
                middle[tuple(x // divisor for x in crossing)] = common | plane
    return [above | middle, below | middle]
