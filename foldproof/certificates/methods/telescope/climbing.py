"""Find the worst point of a deep network, whose error has a peak on each of its tiny pieces.

Gradients are of no use across pieces, and float64 may not resolve the error at all. So step by
fractions of a piece and of the whole box, along the axes and their diagonals, in long integers.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations

import numpy as np
from flint import arb, ctx, fmpq

from foldproof.certificates.problem import Problem
from foldproof.network.precise import IntegerLayer, Objects
from foldproof.numbers.budget import WITHIN, Budget
from foldproof.numbers.exact import to_fraction
from foldproof.numbers.interval import Floats, quietly

_FLOAT_WORK, _EXACT_WORK = 3e8, 1.2e7
"""Weights times points, for the search in float64 and for that in integers."""
_LATTICE = (0.125, 0.25, 0.5, 1.0)


def climb(
    problem: Problem, teeth: Sequence[fmpq], goal: float, budget: Budget
) -> tuple[Fraction, ...]:
    """A point of large error. `teeth` are the widths of the pieces, and `goal` is large enough."""
    search = _Search(problem, teeth, goal, budget)
    lows, highs = search.box
    landmarks = search.fixed(problem.domain.clamp(np.array([0 * lows, lows, highs])))
    for start in landmarks:
        search.ascend(start, [_LATTICE] * 3)
    if not search.done:
        for start in search.fixed(search.explore()):
            search.consider(start[None])
    for size in (1, 1 / 16, 1 / 256, 1 / 4096):
        search.ascend(search.best, [[size * step for step in _LATTICE]] * 2)
    if search.value * WITHIN < goal:
        search.wander()
    return search.shortest()


class _Search:
    """Points are rows of integers, in units of 2^−bits."""

    def __init__(
        self, problem: Problem, teeth: Sequence[fmpq], goal: float, budget: Budget
    ) -> None:
        self.problem, self.goal, self.budget = problem, goal, budget
        self.rng = np.random.default_rng(0)
        self.box = np.array(problem.sides, dtype=float).T
        self.widths = self.box[1] - self.box[0]
        self.teeth = np.array([float(tooth) for tooth in teeth])
        self.bits = 160 + 3 * max(
            0, *(tooth.q.bit_length() - tooth.p.bit_length() for tooth in teeth)
        )
        self.lows = np.array([math.ceil(lo * 2**self.bits) for lo, _ in problem.sides], object)
        self.highs = np.array([math.floor(hi * 2**self.bits) for _, hi in problem.sides], object)
        self.layers = [IntegerLayer.of(layer) for layer in problem.network.layers]
        self.ways = np.array(list(_ways(problem)))
        self.cost = problem.network.size.weights + 1000
        self.work = 0.0
        self.best, self.value = self.lows, -math.inf

    @property
    def done(self) -> bool:
        return self.value >= self.goal or self.work > _EXACT_WORK or self.budget.spent

    def fixed(self, values: Floats) -> Objects:
        return np.frompyfunc(lambda x: int(Fraction(x) * (1 << self.bits)), 1, 1)(values)

    def consider(self, points: Objects) -> tuple[Objects, Floats]:
        """The points, moved into the box, and their scores. The best so far is kept."""
        points = np.minimum(np.maximum(points, self.lows), self.highs)
        values = points.T
        for layer in self.layers:
            values = layer.times(values) + (layer.bias << self.bits)[:, None]
            values = (np.maximum(values, 0) if layer.relu else values) >> layer.shift
            if layer.odd > 1:
                values //= layer.odd
        scores = np.full(len(points), -np.inf)
        with ctx.workprec(self.bits):
            for i, point in enumerate(map(self._rational, points)):
                if self.problem.is_box or self.problem.domain.contains(point):
                    f = self.problem.target.at_exact(point)
                    error = arb((values[0, i], -self.bits)) - f
                    scores[i] = self.problem.size_of(np.array(float(error)), np.array(float(f)))
        self.work += self.cost * len(points)
        if scores.max() > self.value:
            self.best, self.value = points[scores.argmax()], scores.max()
        return points, scores

    @quietly
    def ascend(self, point: Objects, rounds: Sequence[Sequence[float]]) -> None:
        """Take the best steps of the given sizes, several at once where they share no input."""
        value = self.consider(point[None])[1][0]
        for sizes in rounds:
            if self.done:
                return
            moves = self.fixed(np.concatenate([self.ways * self.teeth * size for size in sizes]))
            inward = ((point + moves >= self.lows) & (point + moves <= self.highs)).all(axis=1)
            if not inward.any():
                return
            moves = moves[inward]
            gains = self.consider(point + moves)[1] - value
            points, scores = self.consider(point + _combined(moves, gains))
            if not scores.max() > value:
                return
            point, value = points[scores.argmax()], scores.max()

    @quietly
    def explore(self) -> Floats:
        """In float64: draw points at all distances from the best ones, again and again."""
        problem, rng, d = self.problem, self.rng, self.problem.d
        count = int(np.clip(_FLOAT_WORK / self.cost / 40, 64, 2048))
        corners = np.where(rng.random((count, d)) < 0.5, *self.box)
        elite = np.concatenate([corners, self.box, problem.domain.uniform(d, count, rng)])
        for generation in range(40):
            parents = elite[rng.integers(len(elite), size=count)]
            # Half of the steps span a few pieces, and the others any distance up to the whole box.
            near = self.teeth * 2 ** rng.uniform(-6 - generation / 4, 8, (count, 1))
            share = rng.random((count, 1))
            far = self.teeth**share * self.widths ** (1 - share)
            ways = self.ways[rng.integers(len(self.ways), size=count)]
            ways = np.where(rng.random((count, 1)) < 0.5, ways, rng.normal(size=(count, d)))
            steps = ways * np.where(rng.random((count, 1)) < 0.5, near, far)
            points = problem.domain.clamp(np.concatenate([elite, parents + steps]))
            points = np.unique(points, axis=0)
            order = np.argsort(-problem.errors(points))
            elite = points[order[: max(2, count >> (2 + generation // 3))]]
            if self.budget.spent:
                break
        return elite[:2]

    @quietly
    def wander(self) -> None:
        """Spend what work is left on long jumps, and on steps that float64 could not judge."""
        rng, count = self.rng, 128
        levels = max(1, int(np.log2(np.nanmax(self.widths / (self.teeth + 1e-300)) + 1)))
        idle = 0
        while not self.done and idle < 8:
            before = self.value
            ways = self.ways[rng.integers(len(self.ways), size=count)]
            # A jump by a dyadic share of the box lands on the same spot of another piece.
            jumps = self.widths * 2.0 ** -np.ceil(levels * rng.random((count, 1)) ** 2)
            steps = self.teeth * 2 ** rng.uniform(-8, 8, (count, 1))
            moves = self.fixed(ways * np.where(rng.random((count, 1)) < 0.5, jumps, steps))
            start = self.best
            points, scores = self.consider(start + moves)
            self.consider(start + _combined(points - start, scores - before))
            idle = 0 if self.value > before + 1e-4 * abs(before) else idle + 1

    def shortest(self) -> tuple[Fraction, ...]:
        """The best point, rounded if that does no harm: a peak is often at a short fraction."""
        point, value = self.best, self.value
        finest = min((tooth for tooth in self.fixed(self.teeth) if tooth), default=1)
        shifts = [max(1, finest.bit_length() - extra) for extra in (2, 4, 8, 16)]
        rounded = np.array([((point >> (s - 1)) + 1) >> 1 << s for s in shifts])
        for candidate, score in zip(*self.consider(rounded), strict=True):
            if score >= value:
                return self._rational(candidate)
        return self._rational(point)

    def _rational(self, point: Objects) -> tuple[Fraction, ...]:
        return tuple(
            lo if lo == hi else to_fraction(fmpq(x, 1 << self.bits))
            for x, (lo, hi) in zip(point, self.problem.sides, strict=True)
        )


def _ways(problem: Problem) -> Iterator[Floats]:
    """The axes, and the diagonals of the first few inputs and of any two that one unit reads."""
    axes, pairs = np.eye(problem.d), set(combinations(range(min(problem.d, 4)), 2))
    weights = problem.network.layers[0].weights
    rows = np.split(weights.indices, weights.indptr[1:-1])
    pairs |= {(min(row), max(row)) for row in rows if len(row) == 2}
    for way in [*axes, *(axes[i] + sign * axes[j] for i, j in sorted(pairs) for sign in (1, -1))]:
        yield from (way, -way)


def _combined(moves: Objects, gains: Floats) -> Objects:
    """The best move, then that with the next best on other inputs, and so on."""
    totals: list[Objects] = []
    used = np.zeros(moves.shape[1], bool)
    for i in np.argsort(-gains):
        if totals and not gains[i] > 0:
            break
        if not (used & (moves[i] != 0)).any():
            used |= moves[i] != 0
            totals.append(totals[-1] + moves[i] if totals else moves[i])
    return np.array(totals)
