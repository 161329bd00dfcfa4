"""The point with the largest error found so far, and the bound that it lets a search stop at."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from foldproof.certificates.problem import HUGE, Problem
from foldproof.numbers.budget import Budget
from foldproof.numbers.interval import Floats
from foldproof.numbers.maximise import FINE


class Best:
    def __init__(self, problem: Problem, budget: Budget) -> None:
        self.problem, self.budget = problem, budget
        self.point, self.value, self._seen = np.zeros(problem.d), 0.0, -1.0

    def consider(self, hints: Floats) -> None:
        points = self.problem.domain.clamp(hints)
        errors = self.problem.errors(points)
        if errors.max(initial=-1.0) > self._seen:
            self.point = points[errors.argmax()]
            self.value = self._seen = float(errors.max())
            if self.budget.limit is not None and self.value > self.budget.limit:
                # Rounding alone must not end the work on a limit.
                exact = self.problem.error_at(self.problem.domain.inside(self.point))[0]
                self.value = min(self.value, exact)

    def goal(self, *, fine: bool = False) -> float:
        """The bound at which a region is closed."""
        return self._enough(self.value, min(self.budget.within, FINE if fine else math.inf))

    def goal_given(self, hints: Floats) -> float:
        """The goal that these points alone would justify. Any thread may ask."""
        errors = self.problem.errors(self.problem.domain.clamp(hints))
        return self._enough(float(errors.max(initial=0.0)), self.budget.within)

    def _enough(self, value: float, within: float) -> float:
        if self.problem.is_relative and value >= max(HUGE, 2 * (self.budget.limit or 0)):
            return math.inf
        # The ratio leaves room for the rounding of the value. If none is asked for, none is sought.
        within = 1 + (within - 1) * 0.999 if self.budget.within < math.inf else math.inf
        return replace(self.budget, within=within).enough(value)
