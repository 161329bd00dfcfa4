"""Prove a statement about a network: unfold it, and use lemmas and invariants for its parts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import pairwise, product
from typing import Any

import sympy

from foldproof.proofs import functions, invariants, joins, series
from foldproof.proofs.errors import by_parts
from foldproof.proofs.inequalities import plainly_false, settle, signs
from foldproof.proofs.invariants import Invariant, Runs
from foldproof.proofs.lemmas import Lemma, contract_of
from foldproof.proofs.letters import Letters
from foldproof.proofs.parts import Parts
from foldproof.proofs.samples import NoValueError, Sample, samples
from foldproof.proofs.trusted import facts
from foldproof.proofs.trusted.checker import RejectedError, check, sweeps
from foldproof.proofs.trusted.meaning import WHOLES
from foldproof.proofs.trusted.statements import attained, gap, related
from foldproof.proofs.trusted.steps import INDEX, Defined, Relu, Statement, Step, Use
from foldproof.proofs.writing import (
    QUICK,
    Prove,
    accepted,
    body,
    calls,
    show,
    stated,
    substituted,
    unfolded,
)

_ON_A_CELL = "the error on a cell: bound each source of error by itself, and add the bounds"
_TOO_WEAK = "the invariant that was found does not give it; a stronger `invariant` or a lemma may"
_UNBOUNDED = "the inputs of one of its parts have no known range; give the domain as a Box"


@dataclass(frozen=True)
class Prover:
    """Each method returns a checked step that says what its goal says, or raises RejectedError."""

    lemmas: tuple[Lemma, ...] = ()
    hints: tuple[Use, ...] = ()
    invariant: Invariant | None = None
    """The user's, for a repeat or a tree."""
    guess: Invariant | None = None
    """For a tree or a sum, in the place of the user's."""

    def prove(self, goal: Statement, name: str = "") -> Step:
        """Try the ways that suit the network. The failure of the first one says the most."""
        if on_letters := _without_coordinates(goal):
            general, values, reasons = on_letters
            return settle(goal, [self.prove(general, name).at(values), *reasons], name)
        failures: list[RejectedError] = []
        for way in self._ways(goal):
            try:
                check(step := way(goal, name))
                return step
            except RejectedError as failure:
                failures.append(failure)
            except NoValueError:
                failures.append(RejectedError(show(goal.says, goal.given), _UNBOUNDED))
            except (TypeError, sympy.PolynomialError) as error:  # it is no fault of the claim's
                reason = f"the search cannot work with its formulas ({error})"
                failures.append(RejectedError(show(goal.says, goal.given), reason))
            if len(failures) == 1 and plainly_false(goal):
                raise RejectedError(show(goal.says, goal.given), "it is false at a sample")
        raise failures[0]

    def _ways(self, goal: Statement) -> list[Prove]:
        closed = self._unfold(goal.says, ())[1]
        if any(map(series.is_series, closed)):
            return [self._by_cells, self._by_parts, self.directly]
        if any(call.func.__name__ != "z" for call in closed):
            return [self.directly]
        starts = {x for call in closed for e in call.args[1:] for x in e.free_symbols if x.is_Dummy}
        if (
            len(closed) > 1
            or len(starts) > 1
            or self.lemmas
            or any(map(functions.values_in, goal.says))
        ):
            return [self._by_parts, self.directly]
        return [self.directly, self._by_parts] if closed else [self.directly]

    @cached_property
    def _parts(self) -> Parts:
        stated = [
            contract
            for x in dict.fromkeys(x.call for x in self.lemmas)
            if (contract := contract_of(x, self.lemmas))
        ]
        return Parts(replace(self, lemmas=()).directly, self._invariant, self._near, stated)

    def _invariant(self, runs: Runs, compared: bool) -> Step | None:
        if self.invariant:
            with suppress(RejectedError, TypeError, ValueError):
                return invariants.supplied(runs, self.invariant, self.hints)
        return invariants.found(runs, compared, _plainly)

    def _near(self, call: Any, letters: Letters) -> Step | None:
        for exact, bound in series.interpolated(call, letters):
            with suppress(RejectedError, NoValueError):
                goal = Statement(letters.given, (related(gap(call, exact), "≤", bound),))
                return self._by_cells(goal, "the error of the series")
        return None

    def _by_parts(self, goal: Statement, name: str) -> Step:
        return by_parts(goal, name, self._parts, (), _target(goal))

    def _by_cells(self, goal: Statement, name: str) -> Step:
        def on_cells(flat: Statement, cells: Sequence[series.Cell]) -> Step:
            if not any(c.has(Defined) or functions.values_in(c) for c in flat.says):
                plain = show(flat.says, flat.given, signs(flat.says))
                if accepted(plain, QUICK // 2):
                    return plain
            return by_parts(flat, _ON_A_CELL, self._parts, cells, _target(goal))

        return series.by_cells(goal, name, self._parts, on_cells)

    def directly(self, goal: Statement, name: str = "", *, near: bool = False) -> Step:
        """In one step of arithmetic, from the definitions, the lemmas and the invariants."""
        known, open_calls = self._unfold(stated(goal), self.lemmas)
        by_name: dict[str, list[Any]] = {}
        for call in (call for call in open_calls if call.definition.following):
            by_name.setdefault(call.func.__name__, []).append(call)
        known += self._joins(goal, by_name)
        repeats = [*by_name.get("z", ()), *by_name.get("S", ())]
        if not repeats:
            return settle(goal, known, name)
        if plainly_false(goal):
            raise RejectedError(show(goal.says, goal.given), "it is false at a sample")
        failures, tried = [], []
        for general, compared in product((True, False), (False, True)):
            try:
                more = list(self._invariants(goal, repeats, general, compared, near))
                if more not in tried:
                    tried.append(more)
                    return settle(goal, [*known, *more], name)
            except RejectedError as failure:
                failures.append(failure)
        raise RejectedError(failures[0].step, _TOO_WEAK) if tried else failures[0]

    def reach(
        self,
        given: Sequence[Any],
        point: Sequence[Any],
        sides: Any,
        says: Sequence[Any],
        name: str,
        hint: Sequence[Any] | None = None,
    ) -> tuple[Sequence[Any], Step]:
        """An input that meets the conditions: the hint, a corner, or a point just inside one."""
        repeats = [call for call in self._unfold(says, self.lemmas)[1] if call.definition.following]
        turns = sorted({call.args[0] for call in repeats}, key=str)
        bases = dict.fromkeys(b for call in repeats for b in invariants.bases(call.definition))
        shares = [sympy.S.Zero, sympy.S.One, sympy.S.Half]
        shares += [b**-m * k / 2 for b in bases for m in turns for k in (1, 2)]
        points = samples(Statement(tuple(given), tuple(says)).symbols - set(point), given, 20)
        failure = RejectedError(show(says, given, name=name), "no input was found that attains it")
        witnesses = [
            [a + (b - a) * choice[min(j, 2)] for j, (a, b) in enumerate(sides)]
            for choice in product(shares, repeat=min(len(point), 3))
        ]
        if hint is not None:
            witnesses.insert(0, list(hint))
        for witness in witnesses:
            with suppress(NoValueError):
                at = (
                    Sample(p.values | dict(zip(point, map(p, witness), strict=True)))
                    for p in points
                )
                if all(all(map(sample, says)) for sample in at):
                    goal = attained(given, point, witness, says)
                    return witness, self.directly(goal, name, near=True)
        raise failure

    def count_pieces(self, goal: Statement, name: str) -> Step:
        """A statement on the pieces of a repeated map."""
        count = goal.says[0].lhs
        turns, low, high, *parameters = count.args
        made = count.counted.definition
        corners = _corners(made.following[0], made.earlier[0][0], low, high)
        at = dict(zip((INDEX, *made.parameters), (turns, *parameters), strict=True))
        return settle(goal, [sweeps(count.counted, corners).at(at)], name)

    def _unfold(
        self, formulas: Sequence[Any], usable: Sequence[Lemma]
    ) -> tuple[list[Use], list[Any]]:
        """Lemmas and definitions for the functions that occur, and the calls left closed."""
        known = list(self.hints)
        closed: dict[Any, Any] = {}
        for call in calls(formulas):
            if lemmas := [x for x in usable if x.call.definition is call.definition]:
                known += [lemma.at(call) for lemma in lemmas]
                closed[call] = None
            elif call.definition.following:
                closed[call.definition.functions[0](*call.args)] = None
            else:
                inner, more = self._unfold(
                    [body(f(*call.args)) for f in call.definition.functions], usable
                )
                known += [unfolded(call), *inner]
                closed |= dict.fromkeys(more)
        return known, list(closed)

    def _joins(self, goal: Statement, by_name: dict[str, list[Any]]) -> list[Use]:
        invariant = self.invariant or self.guess
        wholes = [
            call
            for call in calls(goal.says)
            if call.definition.following and call.func.__name__ in WHOLES
        ]
        if not (invariant and wholes):
            return []
        inner = replace(self, invariant=None, guess=None).prove
        given = [c for c in goal.given if not list(calls([c]))]
        found = [
            Use(joins.over_levels(root, wholes[0], invariant, given, inner))
            for root in by_name.get("T", ())
        ]
        totals = [call for call in by_name.get("sum", ()) if call != wholes[0]]
        return found + [
            joins.over_terms(call, wholes[0], invariant, given, inner) for call in totals
        ]

    def _invariants(
        self, goal: Statement, repeats: Sequence[Any], general: bool, compared: bool, near: bool
    ) -> Iterator[Use]:
        # The ranges come from the whole domain, also where the goal is about one point of it.
        region = [c for c in goal.given if not (near and c.is_Equality and c.lhs.is_Dummy)]
        region += [c for c in goal.says[:-1] if near]
        points = samples(goal.symbols, region, 60)
        for call in repeats:
            step = None
            values: dict[Any, Any] = {}
            with suppress(NoValueError):
                runs = Runs(call.definition, call.args[1:], tuple(region))
                if general and points:
                    runs, values = invariants.generalised(call, points)
                step = invariants.near_the_start(runs) if near and not compared else None
                if self.invariant:
                    step = step or invariants.supplied(runs, self.invariant, self.hints)
                more = [] if general else _at_each_turn(goal, call.args[0])
                step = step or invariants.found(runs, compared, _plainly, more)
            if step is None:
                part = "series" if series.is_series(call) else "repeat"
                reason = f"no invariant of its {part} was found; give one as `invariant`"
                raise RejectedError(show(goal.says, goal.given), reason)
            yield step.at(values | {INDEX: call.args[0]})


def _plainly(goal: Statement, name: str) -> Step:
    return Prover().prove(goal, name)


def _without_coordinates(goal: Statement) -> tuple[Statement, dict[Any, Any], list[Use]] | None:
    """A goal on a few coordinates as one on letters, their values, and why they lie in the box."""
    places = sorted({x for c in goal.says for x in c.atoms(facts.x)}, key=str)
    if not places:
        return None
    point = facts.coordinates("x", len(places))
    boxes = [c.args for c in goal.given if isinstance(c, facts.Within)]
    given = [c for c in goal.given if not isinstance(c, facts.Within)]
    given += [c for box in boxes for c in facts.between(*box, *point)]
    says = tuple(substituted(c, dict(zip(places, point, strict=True))) for c in goal.says)
    reasons = [facts.COORDINATE.at(t=x.args[0], a=a, b=b) for x in places for a, b in boxes]
    return Statement(tuple(given), says), dict(zip(point, places, strict=True)), reasons


def _at_each_turn(goal: Statement, count: Any) -> list[Any]:
    """The goal itself with i for the number of stages, and that its target stays in [0, 1]."""
    says = [substituted(c, {g: body(g) for g in calls([c])}) for c in goal.says]
    guesses = [*says, *facts.between(0, 1, _target(goal))]
    return [substituted(c, {count: INDEX}) for c in guesses] if count.is_Symbol else []


def _target(goal: Statement) -> Any:
    """What the network is compared with."""
    gaps = (c.lhs.args[0] for c in goal.says if c.is_Relational and isinstance(c.lhs, sympy.Abs))
    return -next(gaps, sympy.S.Zero).as_independent(Defined, as_Add=True)[0]


def _corners(stage: Any, s: Any, low: Any, high: Any) -> tuple[Any, ...]:
    """Where a piecewise linear map of one variable changes its slope, and the ends."""

    def at(e: Any, x: Fraction) -> Fraction:
        return Fraction(Sample({s: x, INDEX: Fraction(0)})(e))

    with suppress(NoValueError):
        cuts = {at(low, Fraction(0)), at(high, Fraction(0))}
        for unit in (node for node in sympy.postorder_traversal(stage) if isinstance(node, Relu)):
            for a, b in pairwise(sorted(cuts)):
                left, right = at(unit.args[0], a), at(unit.args[0], b)
                cuts |= {a + (b - a) * left / (left - right)} if left * right < 0 else set()
        xs = sorted(cuts)
        slopes = [(at(stage, b) - at(stage, a)) / (b - a) for a, b in pairwise(xs)]
        bends = [x for x, pair in zip(xs[1:], pairwise(slopes), strict=False) if pair[0] != pair[1]]
        return (low, *map(sympy.S, bends), high)
    return low, high
