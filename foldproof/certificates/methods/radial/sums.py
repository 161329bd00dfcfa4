"""Certify h(Σ q_i(x_i)) against f(‖x‖): the shape of Lemma 1's network."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from flint import ctx, fmpq

from foldproof.certificates.enclosure import Enclosure
from foldproof.certificates.geometry.polyline import Polyline
from foldproof.certificates.methods.radial.band import Band, Edge, Spot, band_error, point_between
from foldproof.certificates.methods.radial.envelope import Summand, bounding_line
from foldproof.certificates.methods.radial.structure import Sum, find_sum
from foldproof.certificates.problem import Problem
from foldproof.numbers.budget import Budget
from foldproof.numbers.exact import BITS, round_down
from foldproof.numbers.interval import Floats, Interval, quietly
from foldproof.targets import Profile

_GAP = 1.005
"""A window of radii is cut finer while its bound is above the best point by this factor, or
leaves a given limit unsettled."""
_MAX_CUT = 40


@quietly
def by_sum(problem: Problem, budget: Budget) -> Enclosure | None:
    """Tight for Lemma 1's networks, in any dimension."""
    f = problem.target.radial
    if (shape := find_sum(problem.circuit)) is None:
        return None
    net = _Additive(problem, f, _terms(shape, budget), Polyline.of(shape.head, budget))

    edges = np.append(0.0, np.geomspace(1e-9 * problem.reach, problem.reach, 31))
    windows = Interval(edges[:-1], edges[1:])
    settled, reached, witness = 0.0, -1.0, np.zeros(shape.dimension)
    before = np.full(len(windows.lo), np.inf)
    for rounds_left in reversed(range(5)):
        band = net.band(windows, budget)
        if not np.isfinite([*band.low, *band.high]).all():
            return None
        upper, spots = band_error(band, net.head, f, replace(budget, lower=reached), spots=24)
        upper = np.minimum(upper, before)
        points = net.points_near(band, spots)
        if (errors := net.errors(points)).max() > reached:
            witness = net.polished(points[errors.argmax()])
            reached = float(net.errors(witness[None])[0])
        loose = upper > _GAP * reached + 1e-13 * problem.reach
        if budget.limit is not None and reached <= budget.limit:
            unsettled = loose | (upper > round_down(budget.limit))
            loose = unsettled if unsettled.sum() <= _MAX_CUT else loose
        if not rounds_left or budget.spent or loose.sum() > _MAX_CUT:
            loose[:] = False
        settled = max(settled, upper[~loose].max(initial=0))
        if not loose.any():
            break
        cuts = np.clip(np.linspace(windows.lo, windows.hi, 5), windows.lo, windows.hi).T[loose]
        windows = Interval(cuts[:, :-1].ravel(), cuts[:, 1:].ravel())
        before = upper[loose].repeat(4)

    if problem.domain.bounded:
        return Enclosure(float(settled), [witness], good_within=1.05)
    axis = np.eye(1, shape.dimension)[0] * problem.reach
    leads = [witness] if (outside := net.outside()) <= settled else [witness, axis, -axis]
    return Enclosure(float(max(settled, outside)), leads, good_within=1.05)


def _terms(shape: Sum, budget: Budget) -> list[Summand]:
    parts, kind = shape.terms
    kinds = np.array([kind.get(i, -1) for i in range(shape.dimension)])
    nothing = Polyline.through([], [fmpq(0)], [fmpq(0)])
    qs = {
        k: Polyline.of(parts[k].network(), budget) if k >= 0 else nothing for k in np.unique(kinds)
    }
    return [Summand.of(q, np.flatnonzero(kinds == k)) for k, q in qs.items()]


@dataclass(frozen=True, eq=False)
class _Additive:
    problem: Problem
    f: Profile
    terms: Sequence[Summand]
    head: Polyline

    def band(self, windows: Interval, budget: Budget) -> Band:
        """Work inward: when time runs out, the last lines hold for all smaller radii too."""
        lines = np.zeros((2, 2, len(windows.lo)))
        for i in reversed(range(len(windows.lo))):
            both = [bounding_line(self.terms, windows[i], side) for side in (-1, 1)]
            lines[:, :, : i + 1] = np.array(both)[:, :, None]
            if budget.spent:
                break
        return Band(windows, 2, Edge(*lines[0]), Edge(*lines[1]))

    def outside(self) -> float:
        """A bound on the error for ‖x‖ ≥ R, where f is constant."""
        if self.f.radius is None:
            return math.inf
        radius = self.f.radius
        rim = Interval.around(radius)
        copies = np.array([len(term.inputs) for term in self.terms], dtype=float)
        whole = _joined([term.q.range(-math.inf, math.inf) for term in self.terms])
        everywhere = (whole * copies).sum()
        # Either every |x_i| ≤ R, and then the lower line holds and rises with ‖x‖ ...
        gain, offset = bounding_line(self.terms, rim, -1)
        inside_cube = float((rim**2 * gain + offset).lo) if gain >= 0 else -math.inf
        # ... or some |x_i| ≥ R, which lifts that term above its least value.
        low = round_down(radius)
        far = _joined(
            [t.q.range(-math.inf, -low).hull(t.q.range(low, math.inf)) for t in self.terms]
        )
        beyond_cube = (Interval.point(far.lo) - whole.lo + everywhere.lo).lo.min()
        least = max(min(inside_cube, float(beyond_cube)), float(everywhere.lo))
        values = self.head.range(least, float(everywhere.hi))
        with ctx.workprec(BITS):
            return float((values - Interval.around(self.f.ball(radius))).magnitude)

    def body(self, points: Floats) -> Floats:
        return np.sum([term.q(points[:, term.inputs]).sum(axis=1) for term in self.terms], axis=0)

    def errors(self, points: Floats) -> Floats:
        return self._errors(self.body(points), np.linalg.norm(points, axis=1))

    def _errors(self, s: Floats, r: Floats) -> Floats:
        errors = np.abs(self.head(s) - self.f(r))
        return np.where(np.isfinite(errors) & (r <= self.problem.reach * (1 + 1e-15)), errors, 0.0)

    def points_near(self, band: Band, spots: list[Spot]) -> Floats:
        """Points whose radius and sum come close to the spots'."""
        points: list[Floats] = []
        for spot in spots[: max(2, 2048 // self.problem.network.inputs)]:
            tries = {
                side: self._on_edge(band, spot, side) for side in (-1, 1) if side != -spot.side
            }
            points += tries.values()
            if not spot.side:
                low, high = (x[(side * self.body(x)).argmax()] for side, x in tries.items())
                points.append(point_between(self.body, low, high, spot)[None])
        return np.concatenate(points)

    def _on_edge(self, band: Band, spot: Spot, side: int) -> Floats:
        """Share out r² so that most coordinates sit where their term touches the edge's line."""
        d, rng = self.problem.network.inputs, np.random.default_rng(0)
        rate = (band.high if side > 0 else band.low).gain[spot.window]
        greed = np.append([1.0, 0.0], rng.random(30))  # 1: equal shares; 0: all that is left
        x, left, waiting = np.zeros((len(greed), d)), np.full(len(greed), spot.r**2), d
        for term in self.terms:
            places = term.within(float(band.windows.hi[spot.window])).touching(rate, side)
            sizes = np.abs(places)
            for i in term.inputs:
                share = np.sqrt(np.maximum(left, 0) / waiting**greed)
                wobble = np.where(greed % 1 > 0, rng.uniform(0.7, 1.3, len(greed)), 1 + 1e-9)
                nearest = places[np.maximum(sizes.searchsorted(share * wobble) - 1, 0)]
                x[:, i] = np.copysign(share, nearest) if waiting == 1 else nearest
                left, waiting = left - x[:, i] ** 2, waiting - 1
        x = np.concatenate([x, self._diagonals, -self._diagonals])
        return np.nan_to_num(x * spot.r / np.linalg.norm(x, axis=1, keepdims=True))

    @cached_property
    def _diagonals(self) -> Floats:
        """Directions along which the first few coordinates are equal, and the others zero."""
        d = self.problem.network.inputs
        counts = np.unique(np.geomspace(1, d, 12).astype(int))
        return (counts[:, None] > np.arange(d)).astype(float)

    def polished(self, x: Floats) -> Floats:
        """Improve a point by scaling it, and by moving one coordinate at a time."""
        steps = np.append(0.0, np.outer([1, -1], np.geomspace(1e-7, 1, 120)))
        owners = [(term, i) for term in self.terms for i in term.inputs[-8:]][-32:]
        for _ in range(4):
            scaled = x * (1 + steps[:, None])
            x = scaled[self.errors(scaled).argmax()]
            for term, i in owners:
                s, t = self.body(x[None])[0] - term.q(x[i : i + 1]), x @ x - x[i] ** 2
                trials = x[i] + steps * np.linalg.norm(x)
                radii = np.sqrt(np.maximum(t, 0) + trials**2)
                x[i] = trials[self._errors(s + term.q(trials), radii).argmax()]
        return x


def _joined(intervals: list[Interval]) -> Interval:
    return Interval.join(interval[None] for interval in intervals)
