"""Judge an ONNX file as it runs: its exact enclosure, widened by the margin of its rounding."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction

from foldproof.certificates.certificate import SIGNED, Certificate
from foldproof.certificates.driver import Progress
from foldproof.certificates.margins import SLOPES, Aim, Margin, is_run, margin_at, moved
from foldproof.certificates.measures import MEASURES
from foldproof.certificates.problem import Problem
from foldproof.numbers.budget import WITHIN, Budget
from foldproof.numbers.exact import round_down
from foldproof.verdict import Verdict

_QUOTABLE, _MORE_WORK = 0.1, (5e8, 1e10)
"""A margin above this share of the measure gets a trial, and some seconds more if that helps."""


def enclose(
    problem: Problem, budget: Budget, method: str | None, progress: Progress, exact_arithmetic: bool
) -> Certificate:
    """Enclose a measure. For a file, work on until the limit is settled with the rounding in it."""
    if not is_run(problem):
        return MEASURES[problem.measure].enclose(problem, budget, method, progress)
    margin = Margin.of(problem, budget.share(0.5))
    work = _Work(problem, budget, method, progress, not exact_arithmetic, margin)
    if exact_arithmetic:
        return work.narrow(budget)
    limit = budget.limit
    found = work.narrow(budget) if limit is None else work.settle(limit)
    undecided = limit is not None and found.verdict(limit) == Verdict.UNDECIDED
    if undecided or budget.within < math.inf:
        goal = _QUOTABLE * max(abs(found.lower), abs(found.upper))
        for amount in _MORE_WORK:
            before, found = work.margin.measure, work.sharpen(found, Aim(goal, amount))
            if work.margin.measure > 0.75 * before:
                break
    if limit is not None and (why := _obstacle(found, limit)):
        return found.noting(f"{why} --exact-arithmetic judges the weights alone.")
    return found


@dataclass
class _Work:
    """The best enclosure and the best margin so far."""

    problem: Problem
    budget: Budget
    method: str | None
    progress: Progress
    as_deployed: bool
    margin: Margin
    best: Certificate | None = None

    def settle(self, limit: float | Fraction) -> Certificate:
        """The exact value must be a margin below the limit to certify, or above it to refute."""

        def is_open(found: Certificate) -> bool:
            return found.verdict(limit) == Verdict.UNDECIDED and not self.budget.spent

        def aiming(margin: float) -> Budget:
            aim = limit if math.isinf(margin) else moved(limit, margin)
            signed = self.problem.measure in SIGNED
            return replace(self.budget, limit=aim if signed else max(aim, 0))

        found = self.narrow(aiming(-self.margin.measure))
        # The next witness may have a wider margin than this one.
        above = min(2 * self._margin_below(found), self.margin.measure)
        if is_open(found) and above < math.inf and found.exact_upper > moved(limit, above / 2):
            found = self.narrow(aiming(above))
        if is_open(found) and self.problem.domain.bounded and self.problem.measure not in SLOPES:
            within = min(self.budget.within, WITHIN)
            found = self.narrow(replace(self.budget.share(0.5), limit=None, within=within))
            if is_open(found) and found.lower < limit:
                room = round_down(moved(limit, -found.lower))
                found = self.sharpen(found, Aim(room, math.inf))
                if is_open(found) and self.margin.measure < room:
                    found = self.narrow(replace(aiming(-self.margin.measure), within=within))
        return found

    def narrow(self, budget: Budget) -> Certificate:
        """Enclose the exact value once more."""

        def report(found: Certificate) -> None:
            assert self.progress
            self.progress(self._with_margins(self._met(found), at_witness=False))

        if self.best is None or self.best.exact is None:
            how = MEASURES[self.problem.measure]
            self.best = self._met(
                how.enclose(self.problem, budget, self.method, self.progress and report)
            )
        return self._with_margins(self.best)

    def sharpen(self, found: Certificate, aim: Aim) -> Certificate:
        """Bound the rounding once more, unless the margin meets the aim or has no bound to find."""
        exists = self.problem.domain.bounded and self.problem.measure not in SLOPES
        if self.margin.measure <= aim.goal or self.budget.spent or not exists:
            return found
        sharper = Margin.of(self.problem, self.budget.share(0.5), aim)
        self.margin = min(self.margin, sharper, key=lambda margin: margin.measure)
        return self._with_margins(found)

    def _met(self, found: Certificate) -> Certificate:
        """The better of each end, with the newer notes."""
        if self.best is None:
            return found
        low = max(found, self.best, key=lambda c: c.lower)
        high = min(found, self.best, key=lambda c: c.exact_upper)
        witness = (high if self.problem.measure == "min_output" else low).witness
        return replace(high, lower=low.lower, witness=witness, notes=found.notes)

    def _with_margins(self, found: Certificate, at_witness: bool = True) -> Certificate:
        below = self._margin_below(found) if at_witness else self.margin.measure
        return replace(found, as_deployed=self.as_deployed, _margin=self.margin, _below=below)

    def _margin_below(self, found: Certificate) -> float:
        """The margin of the lower bound. Where one point gives that, only its rounding counts."""
        needless = self.budget.spent and self.budget.limit is None
        if needless or not (found.witness and MEASURES[self.problem.measure].at):
            return self.margin.measure
        there = margin_at(self.problem, found.witness, self.budget)
        return min(there, self.margin.measure)


def _obstacle(found: Certificate, limit: float | Fraction) -> str | None:
    """Why rounding leaves a limit open, if it does."""
    if found.verdict(limit) != Verdict.UNDECIDED:
        return None
    if found.measure in SLOPES:
        return "In floats the file is a step function, which has no slope to bound."
    if not found.domain.bounded:
        return "Rounding has no bound on all of space; give a ball or a box."
    if found.rounding == math.inf:
        return "The file may overflow here, or its rounding could not be bounded in time."
    if found.deployed_upper == math.inf and found.upper < math.inf:
        return "The target comes too near 0 to bound the relative effect of rounding."
    if found.exact_upper <= limit or found.lower > limit:
        return "The bound on rounding reaches past the limit, so a runtime may or may not meet it."
    return None
