"""The exact worst error, where the target is piecewise quadratic with rational coefficients.

An enclosure can never settle a bound that is attained, such as Yarotsky's 2^(−2m−2). A quadratic
on an interval or polygon peaks at a corner, on an edge or at its stationary point, all rational.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx

from foldproof.certificates.enclosure import Enclosure
from foldproof.certificates.geometry.cells import Corners, box_cells, cut, homogeneous
from foldproof.certificates.problem import Problem
from foldproof.numbers.budget import Budget, give_up
from foldproof.numbers.exact import to_fmpq, to_fraction
from foldproof.targets.formula import FLOATS, Arithmetic

_RING = fmpq_mpoly_ctx.get(("x", "y"))
_X, _Y = _RING.gens()

Polynomial = Any
Point = tuple[fmpq, fmpq]


class _KinkError(Exception):
    """The target bends inside the cell, along the zeros of args[0]."""


def by_quadratics(problem: Problem, budget: Budget) -> Enclosure | None:
    """Exact on an interval or a rectangle."""
    d = problem.d
    if (formula := problem.target.formula(d)) is None:
        return None
    worst, where = fmpq(-1), (fmpq(0), fmpq(0))
    for cell in box_cells(problem.network, problem.sides, budget):
        *slopes, constant = cell.matrix[0]
        g = sum(map(lambda m, x: m * x, slopes, (_X, _Y)), constant) / cell.unit
        stack = [cell.corners]
        while stack:
            budget.check()
            corners = stack.pop()
            points = _points(corners)
            try:
                error = g - formula.evaluate(_polynomials(points), {"x1": _X, "x2": _Y})
            except _KinkError as kink:
                line = [to_fraction(kink.args[0][m]) for m in (*[(1, 0), (0, 1)][:d], (0, 0))]
                stack += cut(corners, homogeneous(*line)[:-1])
                continue
            for point in _critical(error, points):
                if abs(error(*point)) > worst:
                    worst, where = abs(error(*point)), point
    return Enclosure(to_fraction(worst), [tuple(map(to_fraction, where[:d]))])


def _points(corners: Corners) -> list[Point]:
    return [(fmpq(p[0], p[-1]), fmpq(p[1], p[2]) if len(p) == 3 else fmpq(0)) for p in corners]


def _polynomials(points: list[Point]) -> Arithmetic:
    """The arithmetic of quadratics on one cell. It gives up on anything else."""

    def at_most(degree: int, p: Polynomial) -> Polynomial:
        return p if p.total_degree() <= degree else give_up()

    def absolute(p: Polynomial) -> Polynomial:
        values = [at_most(1, p)(*point) for point in points]
        if min(values) < 0 < max(values):
            raise _KinkError(p)
        return p if min(values) >= 0 else -p

    def tri(p: Polynomial) -> Polynomial:
        middle = sum(p(*point) for point in points) / len(points)
        nearest = (middle + fmpq(1, 2)).floor()
        for half in (fmpq(-1, 2), fmpq(1, 2)):
            absolute(p - nearest + half)  # cuts the cell at the crests on either side
        return absolute(p - nearest)

    return dict.fromkeys(FLOATS, give_up) | {
        "number": lambda value: _RING.constant(to_fmpq(value)),
        "*": lambda p, q: at_most(2, p * q),
        "/": lambda p, q: p / (at_most(0, q)[0, 0] or give_up()),
        "whole_power": lambda p, n: at_most(2 // n if n else 2, p) ** n if n >= 0 else give_up(),
        "abs": absolute,
        "relu": lambda p: (p + absolute(p)) / 2,
        "max": lambda p, q: (p + q + absolute(p - q)) / 2,
        "min": lambda p, q: (p + q - absolute(p - q)) / 2,
        "tri": tri,
    }


def _critical(p: Polynomial, corners: list[Point]) -> Iterator[Point]:
    yield from corners
    edges = list(zip(corners, corners[1:] + corners[:1], strict=True))
    for (x0, y0), (x1, y1) in edges:
        start, middle, end = p(x0, y0), p((x0 + x1) / 2, (y0 + y1) / 2), p(x1, y1)
        bend = 4 * (start - 2 * middle + end)
        if bend and 0 < (t := (3 * start - 4 * middle + end) / bend) < 1:
            yield x0 + t * (x1 - x0), y0 + t * (y1 - y0)
    xx, xy, yy, bx, by = 2 * p[2, 0], p[1, 1], 2 * p[0, 2], p[1, 0], p[0, 1]
    # A singular quadratic is constant along its stationary line, which reaches an edge.
    if len(corners) > 2 and (det := xx * yy - xy * xy):
        x, y = (xy * by - yy * bx) / det, (xy * bx - xx * by) / det
        # Strictly inside: the edges are done, and a box with a fixed side has no inside.
        if all((x1 - x0) * (y - y0) > (y1 - y0) * (x - x0) for (x0, y0), (x1, y1) in edges):
            yield x, y
