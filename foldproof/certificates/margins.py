"""The margin of a measure: how far a runtime's rounding can move it from its exact value."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from foldproof.certificates.problem import Problem
from foldproof.certificates.rounding import rounding_error
from foldproof.certificates.sensitivity import Sensitivity
from foldproof.errors import InputError
from foldproof.network import Block, Network
from foldproof.numbers.budget import Budget, GiveUpError
from foldproof.numbers.exact import round_up, to_fraction
from foldproof.numbers.interval import Floats, Indices, Interval, quietly
from foldproof.numbers.jet import Jet
from foldproof.numbers.maximise import BoxEstimate, maximise, mean_value
from foldproof.targets import Box, Domain

SLOPES = ("slope_error", "lipschitz")
"""In floats a network is a step function, so these measures have no margin."""


class Aim(NamedTuple):
    """When a bound on rounding is good enough."""

    goal: float = 0.0
    work: float = 1.5e8
    """The most to spend, as `Sensitivity.cost` counts; this is about a tenth of a second.

    It is infinite where a verdict hangs on the goal.
    """

    def enough(self, least: float) -> float:
        """The bound at which to stop, once that of some single point is `least`."""
        if self.work < math.inf:
            return max(self.goal, 2 * least)
        return math.inf if least >= self.goal else max(0.9 * self.goal, (least + self.goal) / 2)

    def over(self, factor: float) -> Aim:
        return self._replace(goal=self.goal / factor) if factor else self


_QUICK = Aim()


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
    def of(cls, problem: Problem, budget: Budget, aim: Aim = _QUICK) -> Margin:
        gain = _gain(problem, problem.region, budget)
        rounding, dtypes = _rounding(problem, problem.region, budget, aim.over(gain))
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
        return float(Interval.around(problem.volume).sqrt().hi)
    if measure == "relative_error":
        inverse = mean_value(lambda x, _: Jet.constant(1.0) / problem.target.on_boxes(x))
        whole = Interval.between(region.sides_in(problem.d))[None]
        found = maximise(
            inverse,
            whole,
            Budget(budget.deadline),
            enough=lambda best: 1.25 * best,
            max_boxes=2**12 / problem.d,
        )
        return float(found.upper[0])
    return math.inf if measure in SLOPES else float(measure != "max_weight")


def _times(rounding: float, gain: float) -> float:
    if math.inf in (rounding, gain):
        return math.inf if gain else 0.0
    return round_up(Fraction(rounding) * Fraction(gain))


def _rounding(
    problem: Problem, region: Domain, budget: Budget, aim: Aim = _QUICK
) -> tuple[float, tuple[str, ...]]:
    """For network − target. A target that is no ONNX file is an exact function."""
    network, target = problem.pair or (problem.network, None)
    whole = problem.whole or network
    if target is None or not _has_program(target):
        return _straying(network, whole, region, budget, aim)
    if target.source == network.source:  # a run agrees with itself, unless it overflows
        bound, dtypes = _straying(network, whole, region, budget, _QUICK)
        return 0.0 if bound < math.inf else bound, dtypes
    ours, dtypes = _straying(network, whole, region, budget.share(0.5), aim.over(2))
    theirs, more = _straying(target, target, region, budget, aim.over(2))
    return round_up(moved(ours, theirs)), tuple(sorted({*dtypes, *more}))


def _straying(
    network: Network, whole: Network, region: Domain, budget: Budget, aim: Aim
) -> tuple[float, tuple[str, ...]]:
    """A bound on |computed − exact| for a network that is one output of `whole`."""
    if (source := network.source) is None or source.program is None:
        return _by_stages(network, region, budget), (network.dtype,)
    try:
        program = source.program(budget)
    except (GiveUpError, InputError):
        return math.inf, (network.dtype,)
    known = math.inf
    has_stages = not all(layer.neurons for layer in whole.layers[:-1])
    if program.layered and has_stages and whole.source and whole.source.output is None:
        # Folds pass an error on unchanged, which the norms of stages show and boxes do not.
        known = _by_stages(whole, region, budget.share(0.5))
    sides = Interval.between(region.sides_in(network.inputs))
    free = np.flatnonzero(np.nextafter(sides.lo, np.inf) < sides.hi)
    sensitivity = Sensitivity(program, source.output or 0, free)
    pull = _pull(network)

    def estimate(scaled: Interval, _: Indices) -> BoxEstimate:
        boxes = (scaled / pull).meet(sides)
        upper = np.where(region.meets(boxes), sensitivity.on(boxes), 0)
        at_points, top = upper.copy(), upper.argmax()
        if len(free):
            at_points[:] = 0
            at_points[top] = sensitivity.on(Interval.point(region.clamp(boxes.mid[[top]])))[0]
        return BoxEstimate(np.minimum(upper, known), scaled.mid, Interval.point(at_points))

    found = maximise(
        estimate,
        (sides * pull)[None],
        Budget(budget.deadline),
        enough=aim.enough,
        batch=sensitivity.batch,
        max_boxes=aim.work / sensitivity.cost,
    )
    return float(found.upper[0]), program.dtypes


def _by_stages(network: Network, region: Domain, budget: Budget) -> float:
    """For the network's own layers, in which the nearest floats stand for weights such as 1/3."""
    if network.is_exact:
        radius = round_up(region.radii(network.inputs)[1])
        return rounding_error(network, radius, budget, real_inputs=True)
    floats = cache(lambda block: Block(block.weights, block.bias))
    stored = Network([layer.with_blocks(floats) for layer in network.layers], network.dtype)
    gap = network.deviation(Interval.between(region.sides_in(network.inputs)).magnitude)[0]
    return round_up(moved(_by_stages(stored, region, budget), float(gap)))


@quietly
def _pull(network: Network) -> Floats:
    """How much each input moves the first neurons. It only decides which side is halved."""
    first = next((n for n, layer in enumerate(network.layers) if layer.neurons), 0)
    pull = np.ones(network.layers[first].outputs)
    for layer in network.layers[first::-1]:
        pull = pull @ abs(layer.weights)
    return np.fmax(pull / pull.max(), 2.0**-100)
