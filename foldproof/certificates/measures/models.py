"""The network and the target in the forms that several measures need."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from flint import fmpq

from foldproof.certificates.geometry.cells import box_cells
from foldproof.certificates.methods.telescope.polynomials import TaylorModel, Variables
from foldproof.certificates.methods.telescope.taylor import taylor
from foldproof.certificates.problem import Problem
from foldproof.numbers.budget import Budget, GiveUpError
from foldproof.numbers.exact import BITS
from foldproof.numbers.spans import Span

_MAX_PIECES = 30_000
"""With more, splitting boxes is quicker than listing pieces."""


class Piece(NamedTuple):
    """An interval or a polygon, on which the network is gradient·x + constant."""

    corners: list[list[fmpq]]
    gradient: list[fmpq]
    constant: fmpq


def exact_pieces(problem: Problem, budget: Budget) -> Iterator[Piece]:
    """Gives up unless the domain is an interval or a rectangle."""
    if not (problem.is_box and len(problem.free) == problem.d <= 2):
        raise GiveUpError
    for count, cell in enumerate(box_cells(problem.network, problem.sides, budget)):
        if count > _MAX_PIECES:
            raise GiveUpError
        *gradient, constant = (fmpq(x, cell.unit) for x in cell.matrix[0])
        yield Piece([[fmpq(x, w) for x in point] for *point, w in cell.corners], gradient, constant)


def target_polynomial(problem: Problem, tolerance: fmpq, budget: Budget) -> TaylorModel:
    """Gives up unless the target is a polynomial or has a good series."""
    if (formula := problem.target.formula(problem.d)) is None:
        raise GiveUpError
    sides = [Span.of(*side) for side in problem.sides]
    return taylor(formula, Variables(sides, BITS), tolerance, budget)


def deviation(problem: Problem) -> float:
    """How far the true network can be from the one that exact arithmetic reads."""
    gap = 0.0 if problem.network.is_rational else problem.deviation
    if math.isinf(gap):
        raise GiveUpError
    return gap
