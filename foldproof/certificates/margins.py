"""The margin of a measure: how far a runtime's rounding can move it from its exact value."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from foldproof.certificates.problem import Problem
from foldproof.certificates.rounding import rounding_error
from foldproof.certificates.sensitivity import Sensitivity
from foldproof.errors import InputError
from foldproof.network import Network
from foldproof.numbers.budget import Budget, GiveUpError
from foldproof.numbers.exact import round_up, to_fraction
from foldproof.numbers.interval import Indices, Interval, quietly
from foldproof.numbers.jet import Jet
from foldproof.numbers.maximise import Estimate, maximise, mean_value
from foldproof.targets import Box, Domain

SLOPES = ("slope_error", "lipschitz")
"""In floats a network is a step function, so these measures have no margin."""
_WORK = 1.5e8
"""What to spend, as `Sensitivity.cost` counts, unless a limit hangs on it: a tenth of a second."""


@dataclass(frozen=True)
class Margin:
    """Both bounds are infinite if none is known."""

    rounding: float
    """On |computed − exact| for network − target, in the problem's region."""
    measure: float
    """On the change in the measure, over the whole domain."""
    dtypes: tuple[str, ...]
    """The types in which it is rounded."""

    @classmethod
    def of(cls, problem: Problem, budget: Budget, room: float | None = None) -> Margin:
        """A quick margin. Given `room`, the work goes on until the margin is below that."""
        gain = _gain(problem, problem.region, budget)
        goal = None if room is None or not gain else room / gain
        rounding, dtypes = _rounding(problem, problem.region, budget, goal)
        known = problem.domain.bounded or not gain
        return cls(rounding, _times(rounding, gain) if known else math.inf, dtypes)


def margin_at(problem: Problem, point: Sequence[Any], budget: Budget) -> float:
    """The margin of a measure's value at one point."""
    there = Box.at([*map(to_fraction, point)])
    return _times(_rounding(problem, there, budget)[0], _gain(problem, there, budget))


def is_run(problem: Problem) -> bool:
    """Whether the network or the target is an ONNX file, which a runtime evaluates."""
    return any(map(_has_program, problem.pair or [problem.network]))


def moved(bound: float | Fraction, by: float) -> float | Fraction:
    """bound + by, with no rounding. An infinite margin leaves nothing known."""
    if math.isinf(by):
        return by
    return bound if abs(bound) == math.inf else Fraction(bound) + Fraction(by)


def _has_program(network: Network) -> bool:
    return network.source is not None and network.source.program is not None


def _gain(problem: Problem, region: Domain, budget: Budget) -> float:
    """The most that the measure changes for each unit by which the outputs change."""
    measure = problem.measure
    if measure == "l2_error":
        volume = math.prod(hi - lo for lo, hi in problem.sides if lo < hi)
        return float(Interval.around(volume).sqrt().hi)
    if measure == "relative_error":
        inverse = mean_value(lambda x, _: Jet.constant(1.0) / problem.target.on_boxes(x))
        whole = Interval.between(region.sides_in(problem.d))[None]
        found = maximise(
            inverse, whole, budget, enough=lambda best: 1.25 * best, max_boxes=2**12 / problem.d
        )
        return float(found.upper[0])
    return math.inf if measure in SLOPES else float(measure != "max_weight")


def _times(rounding: float, gain: float) -> float:
    if math.inf in (rounding, gain):
        return math.inf if gain else 0.0
    return round_up(Fraction(rounding) * Fraction(gain))


def _rounding(
    problem: Problem, region: Domain, budget: Budget, goal: float | None = None
) -> tuple[float, tuple[str, ...]]:
    """For network − target. A target that is no ONNX file is an exact function."""
    network, target = problem.pair or (problem.network, None)
    whole = problem.whole or network
    if target is None or not _has_program(target):
        return _straying(network, whole, region, budget, goal)
    if target.source == network.source:  # a run agrees with itself, unless it overflows
        bound, dtypes = _straying(network, whole, region, budget, None)
        return 0.0 if bound < math.inf else bound, dtypes
    half = goal and goal / 2
    ours, dtypes = _straying(network, whole, region, budget.share(0.5), half)
    theirs, more = _straying(target, target, region, budget, half)
    return round_up(moved(ours, theirs)), tuple(sorted({*dtypes, *more}))


def _straying(
    network: Network, whole: Network, region: Domain, budget: Budget, goal: float | None
) -> tuple[float, tuple[str, ...]]:
    """A bound on |computed − exact| for a network that is one output of `whole`."""
    radius, source = round_up(region.radii(network.inputs)[1]), network.source
    if source is None or source.program is None:
        return rounding_error(network, radius, budget, real_inputs=True), (network.dtype,)
    try:
        program = source.program(budget)
    except (GiveUpError, InputError):
        return math.inf, (network.dtype,)
    bound = math.inf
    has_stages = not all(layer.relu for layer in whole.layers[:-1])
    if program.layered and has_stages and whole.source and whole.source.output is None:
        # Folds pass an error on unchanged, which the norms of stages show and boxes do not.
        bound = rounding_error(whole, radius, budget.share(0.5), real_inputs=True)
    sides = Interval.between(region.sides_in(network.inputs))
    free = np.flatnonzero([lo < hi for lo, hi in region.sides_in(network.inputs)])
    sensitivity = Sensitivity(program, source.output or 0, free)
    return _on_boxes(sensitivity, region, sides, free, budget, goal, bound), program.dtypes


@quietly
def _on_boxes(
    sensitivity: Sensitivity, region: Domain, sides: Interval, free: Indices, budget: Budget,
    goal: float | None, known: float,
) -> float:  # fmt: skip
    """Halve the boxes with the highest bounds, until those are near the bound at a single point."""
    if not len(free):
        return min(known, float(sensitivity.on(sides[None])[0]))
    start, width = sides.lo[free], Interval.point(sides.hi[free]) - sides.lo[free]

    def estimate(shares: Interval, _: Indices) -> Estimate:
        # The search sees a unit cube, so that it halves all inputs alike, whatever their units.
        moving = (shares * width + start).meet(sides[free])
        boxes = Interval(*(np.tile(end, (len(shares.lo), 1)) for end in (sides.lo, sides.hi)))
        boxes.lo[:, free], boxes.hi[:, free] = moving.lo, moving.hi
        upper = np.where(region.meets(boxes), sensitivity.on(boxes), 0)
        at_points, top = np.zeros(len(upper)), upper.argmax()
        at_points[top] = sensitivity.on(Interval.point(region.clamp(boxes.mid[[top]])))[0]
        return Estimate(np.minimum(upper, known), shares.mid, Interval.point(at_points))

    def enough(least: float) -> float:
        if goal is None:
            return 3 * least
        return math.inf if least >= goal else max(0.9 * goal, (least + goal) / 2)

    cube = Interval(np.zeros(len(free)), np.ones(len(free)))
    most = _WORK // sensitivity.cost if goal is None else math.inf
    found = maximise(
        estimate, cube[None], budget, enough=enough, batch=sensitivity.batch, max_boxes=most
    )
    return float(found.upper[0])
