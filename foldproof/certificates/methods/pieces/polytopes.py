"""Certify a network of a few inputs and few linear pieces, piece by piece.

The pieces follow the creases, so a narrow wall costs no more than a wide one, where boxes would
have to pave it. On each piece the target is enclosed by an affine function, so that the error is
bounded at the vertices. Pieces are halved until that is tight.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

import numpy as np

from foldproof.certificates.enclosure import Enclosure
from foldproof.certificates.geometry.polytope import Polytope, linear_pieces
from foldproof.certificates.methods.boxes.best import Best
from foldproof.certificates.methods.boxes.target import coordinates, enclose_target, room_in_ball
from foldproof.certificates.problem import Problem
from foldproof.numbers.affine import Affine, radius_about
from foldproof.numbers.best_first import BestFirst
from foldproof.numbers.budget import Budget, GiveUpError
from foldproof.numbers.interval import Floats, Indices, Interval, quietly
from foldproof.targets import Formula

MAX_INPUTS, MAX_WEIGHTS = 7, 20_000
_MAX_VERTICES = 2**19
"""Held at once, in all pieces together."""
_BATCH = 16


@quietly
def has_few_pieces(problem: Problem) -> bool:
    """Whether random points often share a linear piece. One or two inputs have other methods."""
    small = problem.domain.bounded and problem.network.size.weights <= MAX_WEIGHTS
    if not (small and 2 < problem.d <= 64 and 0 < len(problem.free) <= MAX_INPUTS):
        return False
    points = problem.domain.uniform(problem.d, 1024, np.random.default_rng(0))
    signs = np.packbits(np.hstack([*problem.network.activations(points)]) > 0, axis=1)
    return len({row.tobytes() for row in signs}) <= 512


def by_polytopes(problem: Problem, budget: Budget) -> Enclosure | None:
    """A column of the search has a piece's key in `cuts`, its number of vertices, and its bound."""
    search, best = BestFirst(3), Best(problem, budget)
    formula = problem.target.formula(problem.d)
    cuts: dict[float, tuple[Polytope, int, float]] = {}

    def add(pieces: Iterator[Polytope]) -> None:
        while batch := [*islice(pieces, 2 * _BATCH)]:
            if search.open[1].sum() > 2 * _MAX_VERTICES:
                raise GiveUpError
            uppers, axes, middles, hints = _bounds(problem, formula, batch)
            best.consider(hints)
            keys = search.visited + np.arange(len(batch))
            still = (axes >= 0) & ~(uppers <= best.goal())
            cuts.update({keys[i]: (batch[i], axes[i], middles[i]) for i in np.flatnonzero(still)})
            search.add(np.array([keys, [len(piece.corners) for piece in batch], uppers]), still)

    try:
        add(linear_pieces(problem.network, problem.sides, budget))
        while not budget.spent and search.open[1].sum() <= _MAX_VERTICES:
            chosen = search.take(max(best.goal(), search.closed), lambda n: _BATCH)
            if not chosen.size:
                break
            halves = [_halves(*cuts.pop(key)) for key in chosen[0]]
            search.close(chosen[:, [len(parts) < 2 for parts in halves]])
            add(part for parts in halves if len(parts) == 2 for part in parts)
    except OverflowError:  # a vertex is beyond the floats
        return None
    return Enclosure(search.upper, [best.point], {"polytopes": search.visited})


def _halves(piece: Polytope, axis: int, middle: float) -> list[Polytope]:
    top, bottom = middle.as_integer_ratio()
    return piece.cut([bottom * corner[axis] - top * corner[-1] for corner in piece.corners])


@quietly
def _bounds(
    problem: Problem, formula: Formula | None, pieces: list[Polytope]
) -> tuple[Floats, Indices, Floats, Floats]:
    """For each piece: a bound, and the axis and place at which to halve it. Then points to try."""
    most, free = max(len(piece.corners) for piece in pieces), problem.free.tolist()
    tables = [np.array([[x / w for x in rest] for *rest, w in piece.corners]) for piece in pieces]
    # Its axes are the coordinates and then g; the vertices, repeated to fill up; and the pieces.
    table = np.array([np.resize(rows, (most, rows.shape[1])) for rows in tables]).T
    exact = Interval.outward(table, table)
    boxes = Interval(exact.lo[:-1].min(axis=1), exact.hi[:-1].max(axis=1))
    centre, radius = boxes.mid, radius_about(boxes, boxes.mid)
    widths = {i: radius[i] / float(problem.sides[i][1] - problem.sides[i][0]) for i in free}
    x = coordinates(centre, radius, widths)

    def at_vertices(f: Affine) -> Interval:
        rates = {i: Interval.point(slope) / radius[i] for i, slope in f.slopes.items()}
        terms = (rate * (exact[i] - centre[i]) for i, rate in rates.items())
        return sum(terms, Interval.outward(-f.slack, f.slack) + f.centre)

    f = enclose_target(problem.target, formula, x, boxes, widths)
    errors = exact[-1] - at_vertices(f)
    blame = np.array([f.blame.get(i, 0.0) + 0 * centre[i] for i in free])
    heights, points = errors.magnitude, table[:-1].T
    upper = heights.max(axis=0)
    if problem.domain.sphere is None:
        hints = points[np.arange(len(pieces)), heights.argmax(axis=0)]
    else:
        room = at_vertices(room_in_ball(x, *problem.domain.sphere))
        within = np.maximum(_highest(errors.hi, room.hi), _highest(-errors.lo, room.hi))
        # The room is taken along a tangent plane, which is off by the square of the widths.
        blame += (room.lo.min(axis=0) < 0) * upper * np.array([*widths.values()]) ** 2
        upper, hints = np.fmin(upper, within), _in_ball(problem, points, heights.T)
    blame = np.where(np.isfinite(blame.sum(axis=0)), blame, [*widths.values()])
    axes = np.array([-1, *free])[np.vstack([upper * 2.0**-50, blame]).argmax(axis=0)]
    return upper, axes, centre[axes, np.arange(len(pieces))], hints


def _highest(values: Floats, room: Floats) -> Floats:
    """Bound an affine function where another, `room`, is not negative, from their vertex values.

    That is at most the largest of values + μ·room for any μ ≥ 0, which is convex in μ.
    """
    pieces = np.arange(values.shape[1])
    low, high = np.full(len(pieces), -200.0), np.full(len(pieces), 200.0)
    for _ in range(30):
        middle = (low + high) / 2
        rising = room[(values + 2**middle * room).argmax(axis=0), pieces] >= 0
        low, high = np.where(rising, low, middle), np.where(rising, middle, high)
    return (Interval.point(room) * 2**high + values).hi.max(axis=0)


def _in_ball(problem: Problem, points: Floats, heights: Floats) -> Floats:
    """The highest vertices in the ball, and where the lines from them to those outside leave it.

    These stay in their piece. To move a vertex straight into the ball could lose a spike.
    """
    assert problem.domain.sphere is not None
    centre, radius = np.array(problem.domain.sphere[0] or 0, float), float(problem.domain.sphere[1])
    points, pieces = (points - centre) / radius, np.arange(len(points))[:, None]
    inside = (points**2).sum(axis=2) <= 1
    a = points[pieces, np.argsort(np.where(inside, -heights, np.inf))[:, :4]][:, :, None]
    b = points[pieces, np.argsort(np.where(inside, np.inf, -heights))[:, :8]][:, None]
    along, length, room = (a * (b - a)).sum(3), ((b - a) ** 2).sum(3), 1 - (a**2).sum(3)
    t = np.clip(np.nan_to_num((np.sqrt(along**2 + length * room) - along) / length), 0, 1)
    both = np.concatenate([a, a + t[..., None] * (b - a)], axis=2)
    return centre + radius * both.reshape(-1, problem.d)
