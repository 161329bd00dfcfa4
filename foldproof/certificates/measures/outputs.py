"""The least and the greatest output, and the largest weight."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from foldproof.certificates.certificate import Certificate
from foldproof.certificates.driver import Measure, Progress
from foldproof.certificates.enclosure import Enclosure, Method
from foldproof.certificates.margins import moved
from foldproof.certificates.methods import ERROR
from foldproof.certificates.problem import Problem
from foldproof.network import Layer, Network, largest_weight
from foldproof.network.precise import IntegerLayer
from foldproof.network.runs import runs
from foldproof.numbers.budget import Budget
from foldproof.numbers.exact import round_down, round_up
from foldproof.numbers.interval import quietly

_EXACT_WORK = 2**22


def output_at(problem: Problem, point: Sequence[Any]) -> tuple[float, float]:
    """Enclose the output at one point."""
    value, slack = problem.output_at(point)
    return round_down(value - slack), round_up(value + slack)


class _ExtremeOutput(Measure):
    """The greatest output or the least.

    For a level c below it, max g = c + sup |relu(g − c) − 0|, so every method for the error serves.
    """

    def enclose(
        self, problem: Problem, budget: Budget, method: str | None = None, progress: Progress = None
    ) -> Certificate:
        sign = 1 if problem.measure == "max_output" else -1
        level = _level(problem, sign)
        excess = Network([*problem.network.layers, Layer.of([[sign]], [-level])])
        limit = budget.limit
        if limit is not None:
            limit = max(sign * Fraction(limit) - Fraction(level), Fraction(0))

        def shifted(found: Certificate) -> Certificate:
            far = moved(found.exact_upper, level)
            value, slack = problem.output_at(found.witness)
            lower, upper = (value - slack, far) if sign > 0 else (-far, value + slack)
            return replace(
                found,
                lower=round_down(lower),
                upper=round_up(upper),
                notes=tuple(note.replace("error", "output") for note in found.notes),
                exact=Fraction(upper) if lower == upper else None,
                measure=problem.measure,
                _problem=replace(problem),
                _upper=upper,
            )

        asked = replace(problem, network=excess, whole=None, measure="error")
        report = progress and (lambda found: progress(shifted(found)))
        return shifted(ERROR.enclose(asked, replace(budget, limit=limit), method, report))


@quietly
def _level(problem: Problem, sign: int) -> float:
    """0 for a maximum well above 0, so that ratios mean what they say, or else about twice it."""
    count = int(np.clip(2e7 / (problem.network.size.weights + problem.d), 4, 1024))
    points = problem.region.uniform(problem.d, count, np.random.default_rng(0))
    values = np.clip(np.nan_to_num(sign * problem.network(points)), -1e300, 1e300)
    least = np.ptp(values) / 1024
    if values.max() > least:
        return 0.0
    return -math.ldexp(2, math.frexp(max(-values.max(), least))[1])


def _largest_weight(problem: Problem, budget: Budget) -> Enclosure:
    """The largest weight or bias in size, once adjacent matrices are multiplied out."""
    network = problem.whole or problem.network
    lower, upper = largest_weight(network)
    work = network.size.weights * max(layer.inputs for layer in network.layers)
    if lower == upper or not network.is_rational or work > _EXACT_WORK:
        return Enclosure(upper, lower=lower)
    exact = max(map(_largest_exactly, runs(network)))
    return Enclosure(exact, lower=exact)


def _largest_exactly(run: list[Layer]) -> Fraction:
    """The product is matrix/unit, with the biases in its last column."""
    matrix, unit = np.eye(run[0].inputs, run[0].inputs + 1, dtype=int).astype(object), 1
    for layer in map(IntegerLayer.of, run):
        matrix = layer.times(matrix)
        matrix[:, -1] += layer.bias * unit
        unit *= layer.unit
    return Fraction(np.abs(matrix).max(initial=0), unit)


MIN_OUTPUT = _ExtremeOutput(ERROR.methods, needs_target=False)
MAX_OUTPUT = _ExtremeOutput(ERROR.methods, output_at, needs_target=False)
MAX_WEIGHT = Measure([Method("weights", _largest_weight)], needs_target=False)
