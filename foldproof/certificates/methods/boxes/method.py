"""Set the boxes going, follow the best point, and decide when to stop."""

from __future__ import annotations

import math

import numpy as np

from foldproof.certificates.enclosure import Enclosure
from foldproof.certificates.methods.boxes.best import Best
from foldproof.certificates.methods.boxes.error import Error
from foldproof.certificates.methods.boxes.splitting import Frontier
from foldproof.certificates.methods.boxes.stages import Stages, alike, fits
from foldproof.certificates.problem import Problem
from foldproof.numbers.budget import Budget
from foldproof.numbers.interval import Interval

_MANY_INPUTS, _TRIAL_WORK = 16, 1e9
"""With more free inputs, and after so much work, the splitting goes on only while it helps."""
_QUIET = 2e10
"""The work before a first report. Reports can end the search, so no clock decides on them."""
_HOPELESS = 2**22
"""Boxes after which a relative error with no bound is put down to a zero of the target."""


def by_boxes(problem: Problem, budget: Budget) -> Enclosure | None:
    """Tight for a few inputs, and sound for any number."""
    free = problem.free
    if not fits(problem.network, len(free)):
        return None
    stages, whole = _stages(problem), Interval.between(problem.sides)
    error = Error.of(problem, stages)
    best = Best(problem, budget)
    frontier = Frontier(error.on, whole, error.kernel.batch, best)

    reported, trial, gap = _QUIET, _TRIAL_WORK, math.inf
    while not budget.spent and frontier.narrow():
        if problem.is_relative and frontier.visited > _HOPELESS and frontier.upper == math.inf:
            break
        error.kernel.speed_up(frontier.visited, budget)
        work = frontier.visited * stages.cost
        if len(free) > _MANY_INPUTS and work > trial:
            if not frontier.upper - best.value < 0.8 * gap:
                break
            trial, gap = 4 * work, frontier.upper - best.value
        if work > 1.1 * reported:
            budget.report(Enclosure(frontier.upper, [best.point]))
            reported = work
    return Enclosure(frontier.upper, [best.point], {"boxes": frontier.visited})


def _stages(problem: Problem) -> Stages:
    if problem.pair and alike(*problem.pair):
        points = problem.domain.uniform(problem.d, 32, np.random.default_rng(0))
        return Stages.of_difference(*problem.pair, problem.free, points)
    return Stages.of(problem.network.layers, problem.free, smooth=True)
