"""The slope error and the Lipschitz constant: two norms of the gradient of network − target.

The first is the largest entry, and the second the Euclidean length, with 0 for the target. Both
leave out creases, where there is no gradient, and inputs that the domain holds fixed.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from flint import ctx, fmpq

from foldproof.certificates.driver import Measure
from foldproof.certificates.enclosure import Enclosure, Method
from foldproof.certificates.geometry.cells import LINE, PLANE, network_cells
from foldproof.certificates.measures.gradients import Gradients, gradients_beside
from foldproof.certificates.measures.models import exact_pieces, target_polynomial
from foldproof.certificates.methods.boxes.stages import fits
from foldproof.certificates.methods.telescope.method import (
    deep,
    first_telescoped,
    has_ridges,
    shallow,
)
from foldproof.certificates.methods.telescope.polynomials import TaylorModel
from foldproof.certificates.methods.telescope.slopes import Slopes, Steepness, tooth_widths
from foldproof.certificates.problem import Problem
from foldproof.errors import TooLargeError
from foldproof.numbers.budget import Budget, GiveUpError
from foldproof.numbers.exact import BITS, ball, round_down, round_up, to_fmpq, to_fraction
from foldproof.numbers.interval import Indices, Interval, quietly
from foldproof.numbers.jet import Jet
from foldproof.numbers.maximise import BoxEstimate, maximise
from foldproof.numbers.spans import ONE, ZERO, Span
from foldproof.targets import Formula
from foldproof.targets.domain import Point
from foldproof.targets.removable import derivative
from foldproof.targets.target import input_names

_MAX_WORK = 1e11
_MAX_BOXES = 2**21
_EXACT_WORK = 2**22
_MAX_PARTS = 2**16


def _at(problem: Problem, point: Sequence[Any]) -> tuple[float, float]:
    """A lower bound on the supremum from the gradient next to one point."""
    if not fits(problem.network, len(problem.free)):
        raise TooLargeError("the network has too many inputs and units for its gradient")
    return round_down(_best_of(problem, [point], math.inf).lower), math.inf


def _norm(problem: Problem, entries: Sequence[fmpq]) -> tuple[Any, Any]:
    """Bounds on the norm of a rational vector, which are equal if it is rational."""
    if problem.measure != "lipschitz":
        return (to_fraction(max(map(abs, entries), default=ZERO)),) * 2
    square = sum((x * x for x in entries), ZERO)
    root = Fraction(math.isqrt(int(square.p)), math.isqrt(int(square.q)))
    if root**2 == to_fraction(square):
        return root, root
    with ctx.workprec(BITS):
        return round_down(ball(square).sqrt()), round_up(ball(square).sqrt())


def _norms(problem: Problem, entries: Interval) -> Interval:
    sizes = abs(entries)
    if problem.measure == "lipschitz":
        return (sizes**2).sum().sqrt()
    return Interval(sizes.lo.max(axis=-1, initial=0), sizes.hi.max(axis=-1, initial=0))


@quietly
def _best_of(
    problem: Problem, points: Sequence[Sequence[Any]], upper: float | Fraction
) -> Enclosure:
    """`upper`, with the largest lower bound that the gradient beside one of the points gives."""
    network, free = problem.network, problem.free
    around = Interval.join(Interval.between([(x, x) for x in point])[None] for point in points)
    around = Interval.outward(around.lo, around.hi)
    target = _target_slopes(problem, around)
    work = network.size.weights * (network.size.layers + len(free))
    if not network.is_rational or work > _EXACT_WORK:
        norms = _norms(problem, Gradients(network, free).on(around) - target)
        lowers = norms.lo.min(axis=0).tolist()
    else:
        middle = [(lo + hi) / 2 for lo, hi in problem.sides]
        names, rates, lowers = input_names(problem.d), _derivatives(problem), []
        for k, slopes in enumerate(gradients_beside(network, points, middle, free)):
            gaps, at = [], dict(zip(names, points[k], strict=True))
            for i, (slope, rate) in enumerate(zip(map(to_fmpq, slopes), rates, strict=True)):
                exact = rate.rational(**{x: at[x] for x in rate.variables}) if rate else None
                ends = (target.lo[k, i], target.hi[k, i]) if exact is None else (exact, exact)
                gaps.append(abs(Span.of(*ends) - slope).lo)
            lowers.append(_norm(problem, gaps)[0])
    lower, point = max(zip(lowers, points, strict=True), key=lambda pair: pair[0])
    return Enclosure(upper, [point], lower=0.0 if problem.target.assumption else lower)


def _by_telescoping(problem: Problem, budget: Budget) -> Enclosure | None:
    """Differentiate the expansion term by term, or the network itself by the chain rule."""
    if not (problem.network.is_rational and has_ridges(problem) and _exact_slopes(problem, budget)):
        return None
    unfolding, target, _ = first_telescoped(problem, budget)
    if target.rest.magnitude:
        return None
    slopes, expansion = Slopes(unfolding), unfolding.telescope.expand(unfolding.output)
    terms = [
        (r.function.derivative().range().magnitude, slopes.of_ridge[r.ridge])
        for r in expansion.residuals
    ]
    for ridge, q, stray, _ in expansion.drifts:
        # ∇(q(t) − q(t − s)) = q′(t − s)·∇s + q″·s·∇t
        moved = stray.range()
        rate = ((ridge.span - moved) * (2 * q[2]) + q[1]).magnitude
        terms += [(rate, slopes.of_form(stray))]
        terms += [(abs(2 * q[2]) * moved.magnitude, slopes.of_ridge[ridge])]
    smooth = -target
    for ridge, q in expansion.heads:
        if _is_affine(ridge) and ridge.model:
            smooth += ridge.model.times(q[1]) + (ridge.model * ridge.model).times(q[2])
        else:
            terms += [((ridge.span * (2 * q[2]) + q[1]).magnitude, slopes.of_ridge[ridge])]

    def bound(p: TaylorModel, rough: Steepness) -> Any:
        sizes = [
            p.derivative(i).range.magnitude + rough.get(i, ZERO) for i in problem.free.tolist()
        ]
        return _norm(problem, sizes)[1]

    upper = min(bound(smooth, slopes.sum(terms)), bound(target, slopes.of_form(unfolding.output)))
    teeth = tooth_widths(unfolding)
    points = _lattice(problem, teeth)
    if problem.measure == "lipschitz":  # a witness inside its piece is the better one
        points = [_nudged(problem, point, teeth) for point in points] + points
    return _best_of(problem, points, upper)


def _by_pieces(problem: Problem, budget: Budget) -> Enclosure | None:
    """The gradient of a quadratic is affine, so on each piece the norm peaks at a corner."""
    slopes = _exact_slopes(problem, budget)
    if not (problem.network.is_rational and slopes):
        return None
    degree = max((len(monomial) for p in slopes for monomial in p.terms), default=0)
    if not problem.domain.bounded:
        return _everywhere(problem, budget) if not any(p.terms for p in slopes) else None
    if degree > 1 and problem.d > 1:
        return None
    lower, upper, witness = -1.0, Fraction(0), []
    for corners, gradient, _ in exact_pieces(problem, budget):
        centre = [sum(xs) / len(corners) for xs in zip(*corners, strict=True)]
        for corner in corners:
            gaps = [g - _value(p, corner) for g, p in zip(gradient, slopes, strict=True)]
            low, high = _norm(problem, gaps)
            upper = max(upper, high)
            if low > lower:
                share = ONE / 2**30 if degree else ONE
                near = (x + (c - x) * share for x, c in zip(corner, centre, strict=True))
                lower, witness = low, [*map(to_fraction, near)]
        if degree > 1:
            between = slopes[0].range_on(Span.around(x for (x,) in corners))
            upper = max(upper, to_fraction((between - gradient[0]).magnitude))
    # Beside an irrational end, the steepest corner may be outside the domain.
    return Enclosure(upper, [witness], lower=None if problem.domain.inner else lower)


def _everywhere(problem: Problem, budget: Budget) -> Enclosure | None:
    """The steepest piece of the whole line or plane."""
    if (d := problem.d) > 2:
        return None
    cells = network_cells(problem.network, (LINE, PLANE)[d - 1], budget)
    found = ((_norm(problem, [fmpq(x, c.unit) for x in c.matrix[0, :d]]), c) for c in cells)
    (lower, upper), cell = max(found, key=lambda pair: pair[0][::-1])
    *inside, w = map(sum, zip(*cell.corners, strict=True))
    return Enclosure(upper, [[Fraction(x, w) for x in inside]], lower=lower)


@quietly
def _by_boxes(problem: Problem, budget: Budget) -> Enclosure:
    free = problem.free
    if not fits(problem.network, len(free)):
        raise GiveUpError
    gradients = Gradients(problem.network, free)
    cost, offsets = gradients.stages.cost, np.random.default_rng(0).uniform(-0.5, 0.5, problem.d)

    def norms(boxes: Interval) -> Interval:
        return _norms(problem, gradients.on(boxes) - _target_slopes(problem, boxes))

    def estimate(boxes: Interval, _: Indices) -> BoxEstimate:
        upper = np.where(problem.region.meets(boxes), norms(boxes).hi.max(axis=0), 0.0)
        # A point off the centre is unlikely to lie on a crease.
        points = problem.region.clamp(boxes.mid + (boxes.hi - boxes.mid) * offsets)
        values = norms(Interval.point(points)).lo.min(axis=0)
        return BoxEstimate(upper, points, Interval(values, values * (1 + 2.0**-40) + 2.0**-48))

    patient = problem.domain.bounded and len(free) <= 8
    found = maximise(
        estimate,
        Interval.between(problem.sides)[None],
        budget,
        enough=replace(budget, within=(1 + budget.within) / 2).enough,
        batch=int(np.clip(2**28 // cost, 4, 2**12)),
        max_boxes=min(_MAX_BOXES, _MAX_WORK / cost * (1 if patient else 0.01)),
    )
    upper = float(found.upper[0])
    if not problem.domain.bounded:
        infinite = np.full((1, problem.d), np.inf)
        upper = float(np.fmin(norms(Interval(-infinite, infinite)).hi.max(), np.inf))
    return _best_of(problem, [problem.domain.inside(found.points[0])], upper)


def _target_slopes(problem: Problem, boxes: Interval) -> Interval:
    jet = problem.target.on_boxes(Jet.variables([boxes[:, i] for i in range(problem.d)]))
    slopes = [jet.slope(i) for i in problem.free.tolist()]
    ends = ([getattr(slope, end) for slope in slopes] for end in ("lo", "hi"))
    return Interval(*(np.reshape(rows, (len(slopes), len(boxes.lo))).T for rows in ends))


def _derivatives(problem: Problem) -> list[Formula | None]:
    """The target's along each free input, unless they would be slow to evaluate."""
    formula, names = problem.target.formula(problem.d), input_names(problem.d)
    if formula is None or len([*formula.parts()]) * problem.d > _MAX_PARTS:
        return [None] * len(problem.free)
    return [derivative(formula, names[i]) for i in problem.free]


def _exact_slopes(problem: Problem, budget: Budget) -> list[TaylorModel]:
    """The slopes along the free inputs if the target is a polynomial, and otherwise none."""
    formula = problem.target.formula(problem.d)
    if formula is None or (formula.variables and not problem.domain.bounded):
        return []
    try:
        target = target_polynomial(problem, ZERO, budget)
    except GiveUpError:
        return []
    axes = problem.free.tolist()
    return [] if target.rest.magnitude else [target.derivative(i) for i in axes]


def _value(p: TaylorModel, point: Sequence[Any]) -> fmpq:
    return sum((c * math.prod(to_fmpq(point[i]) for i in m) for m, c in p.terms.items()), ZERO)


def _is_affine(ridge: Any) -> bool:
    """Whether a ridge is an affine function of the inputs, and its model says exactly that."""
    parts = ridge.definition.parts if ridge.definition else {}
    plain = all(not (r.definition or r.slip or any(part)) for r, part in parts.items())
    return plain and not ridge.model.error.magnitude


def _nudged(problem: Problem, point: Point, teeth: list[fmpq]) -> Point:
    """The point, moved off the creases by a small part of a piece, and toward the middle."""
    moved = []
    for i, (x, (lo, hi)) in enumerate(zip(map(to_fraction, point), problem.sides, strict=True)):
        step = min(to_fraction(teeth[i]), hi - lo) * (i + 1) / 2**16
        moved.append(x + step if 2 * x < lo + hi else x - step)
    return tuple(moved) if problem.domain.contains(moved) else point


def _lattice(problem: Problem, teeth: list[fmpq]) -> list[Point]:
    """Points a few quarters of a piece from the corners of the box, where the slopes peak."""
    rng, points = np.random.default_rng(0), []
    for k in range(int(np.clip(2e5 / (problem.network.size.weights * problem.d + 1), 8, 96))):
        high = rng.random(problem.d) < (0, 1, 0.5, 0.5)[k % 4]
        steps = rng.integers(0, 5, problem.d) * (k > 3)
        moves = (to_fraction(tooth * int(n) / 4) for tooth, n in zip(teeth, steps, strict=True))
        point = tuple(
            max(lo, hi - move) if top else min(hi, lo + move)
            for (lo, hi), top, move in zip(problem.sides, high, moves, strict=True)
        )
        inside = problem.domain.contains(point)
        points.append(point if inside else problem.domain.inside(np.array(point, dtype=float)))
    return points


SLOPE_ERROR = Measure(
    [
        Method("telescope", _by_telescoping, exact=True, favoured=deep),
        Method("pieces", _by_pieces, exact=True, favoured=shallow),
        Method("boxes", _by_boxes),
    ],
    _at,
)
LIPSCHITZ = replace(SLOPE_ERROR, needs_target=False)
