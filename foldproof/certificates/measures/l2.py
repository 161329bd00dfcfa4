"""The L2 error: the root of the integral of (network − target)² over the domain.

Each way integrates a function near the error exactly, and adds the norm of the difference.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from flint import ctx, fmpq, fmpq_mpoly_ctx, fmpq_poly

from foldproof.certificates.driver import Measure
from foldproof.certificates.enclosure import Enclosure, Method
from foldproof.certificates.geometry.cells import dot
from foldproof.certificates.measures.models import deviation, exact_pieces, target_polynomial
from foldproof.certificates.methods.boxes.error import Error
from foldproof.certificates.methods.boxes.stages import Stages, fits
from foldproof.certificates.methods.telescope.method import deep, first_telescoped
from foldproof.certificates.methods.telescope.polynomials import univariate
from foldproof.certificates.methods.telescope.ridges import Form, Piecewise, Ridge
from foldproof.certificates.problem import Problem
from foldproof.numbers.best_first import BestFirst, boxes_of, halved
from foldproof.numbers.budget import Budget, GiveUpError
from foldproof.numbers.exact import BITS, ball, round_down, round_up, to_fmpq
from foldproof.numbers.interval import Flags, Floats, Interval, quietly
from foldproof.numbers.spans import ONE, ZERO, Span

_MAX_FLOATS = 2**23
_MAX_STRETCHES = 2000
_MAX_DEGREE = 64
"""Of a target of two inputs. Past it, one triangle takes too long between looks at the clock."""
_TRIANGLE = fmpq_mpoly_ctx.get(("u", "v"))


def _root(problem: Problem, integral: fmpq, rest: fmpq) -> Enclosure:
    """The norm of a function that is within `rest` of one whose square has this integral."""
    with ctx.workprec(BITS):
        main = ball(integral).sqrt()
        spare = ball(rest + to_fmpq(deviation(problem))) * ball(problem.volume).sqrt()
        # Beside an irrational end, the integral takes in a sliver that is outside the domain.
        lower = 0.0 if problem.domain.inner else max(0.0, round_down(main - spare))
        return Enclosure(round_up(main + spare), lower=lower)


def _by_telescoping(problem: Problem, budget: Budget) -> Enclosure:
    """For one input, follow the chain of ridges that leads to the largest residual."""
    found = first_telescoped(problem, budget)
    at_most = _root(problem, ZERO, found.error.magnitude)
    expansion = found.unfolding.telescope.expand(found.unfolding.output)
    first = found.unfolding.ridges[0]
    widest = max(expansion.residuals, key=lambda r: r.span.width, default=None)
    chain = [widest.ridge] if widest else []
    while chain and chain[-1].parent:
        chain.append(chain[-1].parent)
    if problem.d > 1 or chain[-1:] != [first]:
        return at_most

    smooth = found.target.variables.constant(expansion.constant) - found.target
    for ridge, q in expansion.heads:
        assert ridge.model
        smooth += ridge.model.put_into(q.coeffs())
    terms = {r: r.function({}) for r in chain}
    terms |= {r.ridge: r.function for r in expansion.residuals if r.ridge in terms}
    terms[first] = terms[first].minus(-univariate(smooth.ideal.terms))
    spans = [r.span for r in expansion.residuals if r.ridge not in terms]
    rest = sum([*spans, *(drift.span for drift in expansion.drifts)], smooth.error).magnitude
    integral, strayed = _along_chain(chain[::-1], terms, budget)
    sharp = _root(problem, integral, rest + strayed)
    return Enclosure(min(sharp.upper, at_most.upper), lower=sharp.lower)


def _along_chain(
    chain: list[Ridge], terms: dict[Ridge, Piecewise], budget: Budget
) -> tuple[fmpq, fmpq]:
    """∫ (Σ terms[t](t))² dx, with each ridge t a function of the last alone; and the cost of that.

    The pieces on which t runs over one and the same stretch are kept together: their total length,
    and the sum of the terms so far, weighted by length, as a polynomial on [0, 1].
    """
    start = chain[0].span
    stretches = {(start.lo, start.hi): (start.width, fmpq_poly([]))}
    integral = strayed = gap = ZERO
    for ridge, after in zip(chain, [*chain[1:], None], strict=True):
        budget.check()
        parts, constant = after.definition if after and after.definition else ({ridge: {}}, ZERO)
        cuts = [ridge.span.lo - gap, *terms[ridge].cuts[1:-1], ridge.span.hi + gap]
        term = Piecewise(cuts, terms[ridge].pieces)
        step = Piecewise(cuts, ridge.function(parts[ridge]).pieces)
        strayed += gap * term.derivative().range().magnitude
        others = Form({r: part for r, part in parts.items() if r is not ridge})
        gap = Span.within(gap * step.derivative().range().magnitude + others.range().magnitude)
        gap = gap.shortened(64).hi
        before, stretches = stretches, {}
        for (lo, hi), (length, total) in before.items():
            for i, a, b in _parts(cuts, lo, hi):
                share = (b - a) / (hi - lo) if lo < hi else ONE
                offset = (a - lo) / (hi - lo) if lo < hi else ZERO
                weight, so_far = length * share, total(fmpq_poly([offset, share])) * share
                added = term.pieces[i](fmpq_poly([a, b - a]))
                integral += (added * (2 * so_far + added * weight)).integral()(ONE)
                so_far += added * weight
                left, right = (step.pieces[i](x) + constant for x in (a, b))
                if left > right:
                    left, right, so_far = right, left, so_far(fmpq_poly([1, -1]))
                known = stretches.get((left, right), (ZERO, ZERO))
                stretches[left, right] = known[0] + weight, known[1] + so_far
        if len(stretches) > _MAX_STRETCHES:
            raise GiveUpError
    return integral, strayed


def _parts(cuts: list[fmpq], lo: fmpq, hi: fmpq) -> Iterator[tuple[int, fmpq, fmpq]]:
    """The parts of a stretch between cuts, with the numbers of their pieces."""
    for i, (left, right) in enumerate(pairwise(cuts)):
        a, b = max(lo, left), min(hi, right)
        if a < b or lo == a == b == hi:
            yield i, a, b
            if lo == hi:
                return


def _by_pieces(problem: Problem, budget: Budget) -> Enclosure:
    """Over the triangle 0 ≤ u, v, u + v ≤ 1, the integral of uⁱvʲ is i!·j!/(i + j + 2)!."""
    target, d, integral = target_polynomial(problem, fmpq(1, 2**60), budget), problem.d, ZERO
    if d > 1 and max(map(len, target.terms), default=0) > _MAX_DEGREE:
        raise GiveUpError
    for corners, gradient, constant in exact_pieces(problem, budget):
        first, *others = np.array(corners, object)
        for k in range(len(others) - d + 1):
            budget.check()
            edges = np.array(others[k : k + d]) - first
            x = [
                start + dot(column, _TRIANGLE.gens())
                for start, column in zip(first, edges.T, strict=True)
            ]
            error = dot(gradient, x) + constant
            error -= sum(c * math.prod(x[i] for i in m) for m, c in target.terms.items())
            size = edges[0][0] if d == 1 else edges[0][0] * edges[1][1] - edges[0][1] * edges[1][0]
            integral += abs(size) * sum(
                c * math.factorial(i) * math.factorial(j) / math.factorial(i + j + d)
                for (i, j), c in (error * error).terms()
            )
    return _root(problem, integral, target.rest.magnitude)


@quietly
def _by_boxes(problem: Problem, budget: Budget) -> Enclosure:
    """Halve the boxes whose integrals are least certain.

    A column of the search has a box, the two bounds on its integral, and the gap between them.
    """
    free, d = problem.free, problem.d
    if not fits(problem.network, len(free)):
        raise GiveUpError
    stages = Stages.of(problem.network.layers, free)
    error, batch = Error.of(problem, stages), int(np.clip(2**29 // stages.cost, 4, 2**13))
    whole, search = Interval.between(problem.sides), BestFirst(2 * d + 3)
    ends, widths = np.append(whole.lo, whole.hi)[:, None], (whole.hi - whole.lo)[free, None]
    while True:
        ends = ends[:, problem.domain.meets(boxes_of(ends))]
        parts = (boxes_of(ends[:, i : i + batch]) for i in range(0, ends.shape[1], batch))
        low, high = np.hstack([np.zeros((2, 0)), *(_integrals(error, boxes) for boxes in parts)])
        search.add(np.vstack([ends, low, high, high - low]), np.ones(len(low), bool))
        low, high = (Interval.point(row).sum().sqrt() for row in search.open[-3:-1])
        lower = 0.0 if problem.target.assumption else max(0.0, float(low.lo))
        found = Enclosure(float(high.hi), lower=lower)
        stop = budget.spent or d * search.open.shape[1] > _MAX_FLOATS or not len(free)
        if stop or float(high.hi) <= min(budget.enough(lower), 1e308):
            return found
        budget.report(found)
        ends = search.take(-math.inf, lambda n: min(max(64, n // 3), 16 * batch))[: 2 * d]
        ends = halved(ends, d, free[((ends[d + free] - ends[free]) / widths).argmax(axis=0)])


def _integrals(error: Error, boxes: Interval) -> tuple[Floats, Floats]:
    """Bounds on each box. The mean square of c + Σ sᵢ·εᵢ over a cube is c² + Σ sᵢ²/3."""
    problem, model = error.problem, error.model(Interval(boxes.lo.T, boxes.hi.T))
    free, point = problem.free, Interval.point
    square = sum((point(s) ** 2 / 3 for s in model.slopes.values()), point(model.centre) ** 2)
    # The model's cube may be a few roundings larger than the box.
    ulps = 2.0**-50 * (boxes.magnitude + 2.0**-1000)[:, free] / (boxes.hi - boxes.lo)[:, free]
    slack = point(model.slack) + point(model.size) * 4 * ulps.max(axis=1, initial=0)
    norm = square.sqrt() + Interval(-slack.hi, slack.hi)
    volume = kept = point(np.ones(len(boxes.lo)))
    for axis in free:
        side, (lo, hi) = boxes[:, axis], (problem.domain.inner or problem.sides)[axis]
        cut = point(np.minimum(side.hi, round_down(hi))) - np.maximum(side.lo, round_up(lo))
        volume, kept = volume * (point(side.hi) - side.lo), kept * cut.max(point(0.0))
    # A part of the box may lie outside the domain: a rim where an end is no float, or more.
    rim = (volume - kept) * point(model.size) ** 2
    lower = np.fmax((norm**2 * volume - rim).lo, 0.0) * _inside(problem, boxes)
    return lower, np.fmin((norm**2 * volume).hi, np.inf)


def _inside(problem: Problem, boxes: Interval) -> Flags | bool:
    """Whether each box lies in the ball, if the domain is one."""
    if problem.is_box or not (sphere := problem.domain.sphere):
        return True
    centre = Interval.between([(c, c) for c in sphere[0] or (0,)])
    return ((boxes - centre) ** 2).sum().sqrt().hi <= round_down(sphere[1])


L2_ERROR = Measure(
    [
        Method("telescope", _by_telescoping, favoured=deep),
        Method("pieces", _by_pieces),
        Method("boxes", _by_boxes),
    ]
)
