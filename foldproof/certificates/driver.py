"""Let the methods of a measure take turns, keep their best bounds, and check each witness."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import numpy as np

from foldproof.arguments import one_of
from foldproof.certificates.certificate import Certificate
from foldproof.certificates.enclosure import Enclosure, Method
from foldproof.certificates.problem import Problem
from foldproof.certificates.turns import Runner
from foldproof.errors import InputError, TooLargeError
from foldproof.network.layers import relu_only
from foldproof.numbers.budget import WITHIN, Budget
from foldproof.numbers.exact import decimal, round_down, round_up, to_fraction
from foldproof.numbers.interval import Floats, Interval, quietly
from foldproof.targets.domain import Point

Progress = Callable[[Certificate], None] | None

_SMALL, _NEGLIGIBLE = 1e-9, 1e-11
"""Shares of the radius. For an error below the first, a gap below the second is rounding, which no
other method would close."""
_TURN, _FAVOURED, _LATE = 0.1, 8, 0.5
"""The seconds of a turn, and the factors on them for a method that is favoured or not early."""


@dataclass(frozen=True)
class Measure:
    """A quantity that is never negative, and the methods that bound it, the likeliest first."""

    methods: Sequence[Method]
    at: Callable[[Problem, Sequence[Any]], tuple[float, float]] | None = None
    """For a supremum: enclose the value at one point, whose lower end can refute a limit."""
    needs_target: bool = True

    def enclose(
        self, problem: Problem, budget: Budget, method: str | None = None, progress: Progress = None
    ) -> Certificate:
        """`method` forces one method, and `progress` is given each narrower certificate."""
        if problem.measure != "max_weight":  # which writes no shared block out
            problem.check_size()
        state = _Narrowing(self, problem, budget.share(0.95), progress)
        runs = [Runner(m, problem, _FAVOURED * state.turn) for m in self._chosen(problem, method)]
        try:
            state.take_turns(runs)
        except KeyboardInterrupt:
            state.collect(runs)
            if progress:
                progress(state.certificate(finished=False))
            raise
        finally:
            for run in sorted(runs, key=lambda run: not run.running):
                run.close()
        if math.isinf(state.best.upper) and not problem.domain.bounded:
            state.look_far()
        return state.certificate()

    def _chosen(self, problem: Problem, name: str | None) -> list[Method]:
        methods, smooth = self.methods, problem.network.smooth
        if smooth:
            methods = [m for m in methods if m.smooth]
            if not methods:
                raise relu_only(f"the measure {problem.measure}", smooth)
            if name in {m.name for m in self.methods} - {m.name for m in methods}:
                raise relu_only(f"the method {name!r}", smooth)
        fitting = [m for m in methods if m.applies(problem)]
        if name is None:
            return fitting
        one_of("method", name, dict.fromkeys(m.name for m in self.methods))
        chosen = [replace(m, early=lambda problem: True) for m in fitting if m.name == name]
        if not chosen:
            names = ", ".join(dict.fromkeys(m.name for m in fitting))
            raise InputError(f"the method {name!r} does not apply here; choose from {names}")
        search = [m for m in fitting if m.name == "search" != name]
        return chosen + [replace(m, early=lambda problem: False) for m in search]


@dataclass
class _Narrowing:
    """The best bounds so far."""

    measure: Measure
    problem: Problem
    budget: Budget
    progress: Progress
    method: str = "none"
    best: Enclosure = field(default_factory=lambda: Enclosure(math.inf))
    lower: float = 0.0
    witness: Point = ()
    exact: Fraction | None = None
    leads: tuple[Floats, ...] = ()
    checking: float = 0.0
    """The most seconds that the check of one witness has taken."""

    @property
    def turn(self) -> float:
        return min(_TURN, self.budget.seconds / (4 * _FAVOURED))

    def take_turns(self, runs: list[Runner]) -> None:
        """The next turn goes to the method that has had least of its share of the time."""
        turn, had = self.turn, dict.fromkeys(runs, 0.0)
        while not self.done and (shares := self._shares(runs)):
            if self.budget.spent:
                self.collect(runs)
                turn = 0
                if self.best.upper < math.inf and (self.witness or not self.measure.at):
                    break
            waits = {run: run.method.delay * turn for run in shares if shares[run] == _LATE}
            run = min(shares, key=lambda run: had[run] + waits.get(run, 0))
            before, lower = run.seconds, max(self.lower, self.budget.lower)
            self.take(run, run.turn(turn * shares[run], replace(self.budget, lower=lower)))
            had[run] += (run.seconds - before) / shares[run]

    def _shares(self, runs: list[Runner]) -> dict[Runner, float]:
        """The methods that can still help, in the order of their turns."""
        close = self.within(WITHIN) and self.undecided
        tie = close and self.within(1 + 1e-12)  # which no enclosure can break
        live = [run for run in runs if not run.finished and (run.method.exact or not tie)]
        shares: dict[Runner, float] = {
            run: 1 for run in live if (run.method.exact if close else run.early)
        }
        first = next(iter(shares), None)
        if first and first.method.favoured(self.problem):
            shares[first] = _FAVOURED
        return shares | {run: _LATE for run in live if run not in shares}

    def collect(self, runs: list[Runner]) -> None:
        """Have the methods that are under way hand in what they have."""
        for run in sorted(runs, key=lambda run: not run.running):
            if run.thread:
                self.take(run, run.turn(0, self.budget))

    def take(self, run: Runner, found: Enclosure | None) -> None:
        if found is None:
            return
        problem = self.problem
        # A method for the error leaves the gap between the weights that it read and the true ones.
        read_true = run.method.rational and problem.network.is_rational
        if problem.measure == "error" and not read_true and problem.deviation:
            total = Interval.point(round_up(found.upper)) + problem.deviation
            found = replace(found, upper=float(total.hi))
        if round_up(found.upper) == math.inf:
            found = replace(found, upper=math.inf)  # a Fraction may be past the floats
        if found.upper < self.best.upper or (found.upper == self.best.upper < math.inf):
            self.method, self.best = run.method.name, found
        if found.lower is None:
            for hint in found.points:
                self.try_hint(hint)
        elif round_down(found.lower) >= self.lower:
            self.lower, self.witness = round_down(found.lower), _short(*found.points)
        if found.lower == self.best.upper < math.inf:
            self.exact = Fraction(self.best.upper)
        if self.progress and (self.witness or not self.measure.at):
            self.progress(self.certificate(finished=False))

    def try_hint(self, hint: Any) -> None:
        floats = np.array([round_up(x) for x in hint]) if _is_rational(hint) else hint
        self.leads += (np.asarray(floats, dtype=float),)
        point = self.problem.domain.inside(self.leads[-1])
        self.try_point(point)
        if _is_rational(hint) and self.problem.domain.contains(hint):
            # Floats are easier to pass on, so they stay unless they miss the peak.
            point = tuple(map(to_fraction, hint))
            self.try_point(point, margin=1 if self.undecided else 1 + 1e-9)
        rational = isinstance(self.best.upper, Fraction) and self.problem.measure == "error"
        if rational and self.problem.exact_error_at(point) == self.best.upper:
            self.exact = Fraction(self.best.upper)

    def try_point(self, point: Point, margin: float = 1) -> None:
        if self.measure.at and point != self.witness:
            began = time.monotonic()
            lower = self.measure.at(self.problem, point)[0]
            # Keep back the time that the check of a last witness will take.
            if (more := time.monotonic() - began - self.checking) > 0:
                self.checking += more
                self.budget = replace(self.budget, deadline=self.budget.deadline - more)
            if lower > self.lower * margin or not self.witness:
                self.lower, self.witness = max(lower, self.lower), point

    @quietly
    def look_far(self) -> None:
        """Follow each lead outward. If the error grows without end, it passes any limit."""
        for scale in (1e6, 1e12, 1e24, 1e48, 1e96, 1e192):
            for lead in self.leads:
                self.try_point(self.problem.domain.inside(scale * lead))
            if self.budget.limit is None or self.lower > self.budget.limit:
                break

    def within(self, factor: float) -> bool:
        upper, reach = self.best.upper, self.problem.reach
        small = self.problem.measure == "error" and upper <= _SMALL * reach
        rounding = _NEGLIGIBLE * reach if small else 0.0
        return factor == math.inf or upper <= max(self.lower, self.budget.lower) * factor + rounding

    @property
    def undecided(self) -> bool:
        return self.budget.limit is not None and self.lower <= self.budget.limit < self.best.upper

    @property
    def done(self) -> bool:
        if self.measure.at and not self.witness:
            return False
        if self.exact is not None:
            return True
        if self.best.upper == math.inf and self.problem.domain.bounded:
            return False  # some finite bound is cheap, even once a limit is refuted
        good = self.best.good_within if self.budget.within >= WITHIN else 1
        return self.within(max(self.budget.within, good)) and not self.undecided

    def certificate(self, finished: bool = True) -> Certificate:
        if not self.witness:
            with suppress(TooLargeError):
                self.try_point(self.problem.domain.inside(np.zeros(self.problem.d)))
        if self.lower > self.best.upper:
            if assumption := self.problem.target.assumption:
                raise InputError(f"it is false that {assumption}; correct the target")
            raise AssertionError("the witness is above the upper bound; please report this network")
        return Certificate(
            self.lower,
            round_up(self.best.upper),
            self.witness,
            self.method,
            tuple(self._notes()) if finished else (),
            self.exact,
            replace(self.problem),  # a copy leaves the cached graphs behind
            measure=self.problem.measure,
            evidence=self.best.evidence,
            _upper=self.best.upper,
        )

    def _notes(self) -> Iterator[str]:
        problem = self.problem
        f = problem.target.radial if problem.measure == "error" else None
        if problem.target.assumption:
            yield f"The upper bound assumes that {problem.target.assumption}, which was not shown."
        if f and not f.signed and f.name != "norm" and problem.d == 1 and self.witness[0] < 0:
            mirrored = problem.errors(-np.array([self.witness], dtype=float))[0]
            if 10 * mirrored < self.lower:
                yield "The target is f(|x|). For f(x), as in Lemma 5, make it signed (--signed)."
        if f and f.radius is None and f.name != "norm" and problem.reach > 1 and self.lower:
            yield "The formula holds for every r. To keep it at f(R) beyond R, give R (--radius)."
        if self.budget.within == math.inf and not self.undecided:
            if not self.within(WITHIN):
                yield "The work stopped once the limit was settled; --within would go on."
            return
        if math.isinf(self.best.upper):
            grows = problem.measure == "error" and not problem.domain.bounded
            far = " The error may grow without end far from the origin." if grows else ""
            yield f"No finite upper bound is known.{far}"
        elif not self.within(1.1):
            yield "The enclosure is sound but loose."
        elif not self.within(self.budget.within):
            yield f"The enclosure is sound, but not within {decimal(self.budget.within)}."
        if self.budget.spent and (self.undecided or not self.within(self.budget.within)):
            yield "The time limit was reached; more time may tighten the enclosure."


def _short(point: Sequence[Any] = ()) -> Point:
    """The point in floats, if they hold it."""
    fits = all(-1e308 < x < 1e308 and float(x) == x for x in point)
    return tuple(map(float, point)) if fits else tuple(point)


def _is_rational(point: Any) -> bool:
    return not all(isinstance(x, float) for x in point)
