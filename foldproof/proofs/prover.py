"""Prove a statement about a network: unfold it, and use lemmas and invariants for its parts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise, product
from typing import Any

import sympy

from foldproof.proofs import invariants, joins
from foldproof.proofs.chains import chain
from foldproof.proofs.inequalities import plainly_false, settle
from foldproof.proofs.invariants import Invariant, Runs
from foldproof.proofs.lemmas import Lemma
from foldproof.proofs.samples import NoValueError, Sample, samples
from foldproof.proofs.trusted import facts
from foldproof.proofs.trusted.checker import RejectedError, sweeps
from foldproof.proofs.trusted.meaning import WHOLES
from foldproof.proofs.trusted.statements import attained
from foldproof.proofs.trusted.steps import INDEX, Relu, Statement, Step, Use
from foldproof.proofs.writing import body, calls, show, stated, unfolded


@dataclass(frozen=True)
class Prover:
    """Each method returns a checked step that says what its goal says, or raises RejectedError."""

    lemmas: tuple[Lemma, ...] = ()
    hints: tuple[Use, ...] = ()
    invariant: Invariant | None = None
    """The user's, for a repeat or a tree."""
    guess: Invariant | None = None
    """For a tree or a sum, in the place of the user's."""

    def prove(self, goal: Statement, name: str = "", *, near: bool = False) -> Step:
        known, open_calls = self._unfold(stated(goal))
        recursions = [call for call in open_calls if call.definition.following]
        if parts := [call for call in open_calls if not call.definition.following]:
            known += chain(goal, parts, self.lemmas)
        known += _coordinates(goal, known)
        by_name: dict[str, list[Any]] = {}
        for call in recursions:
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
        raise failures[0]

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
        bases = _bases(says)
        turns = {call.args[0] for call in self._unfold(says)[1] if call.definition.following}
        shares = [sympy.S.Zero, sympy.S.One, sympy.S.Half]
        shares += [
            sympy.S(b) ** -m * k / 2 for b in bases for m in sorted(turns, key=str) for k in (1, 2)
        ]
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
                    return witness, self.prove(goal, name, near=True)
        raise failure

    def count_pieces(self, goal: Statement, name: str) -> Step:
        """A statement on the pieces of a repeated map."""
        count = goal.says[0].lhs
        turns, low, high, *parameters = count.args
        made = count.counted.definition
        corners = _corners(made.following[0], made.earlier[0][0], low, high)
        at = dict(zip((INDEX, *made.parameters), (turns, *parameters), strict=True))
        return settle(goal, [sweeps(count.counted, corners).at(at)], name)

    def _unfold(self, formulas: Sequence[Any]) -> tuple[list[Use], list[Any]]:
        """Lemmas and definitions for the functions that occur, and the calls left closed."""
        known = list(self.hints)
        closed: dict[Any, Any] = {}
        for call in calls(formulas):
            if lemmas := [x for x in self.lemmas if x.call.definition is call.definition]:
                known += [lemma.at(call) for lemma in lemmas]
                closed[call] = None
            elif call.definition.following:
                closed[call.definition.functions[0](*call.args)] = None
            else:
                inner, more = self._unfold([body(f(*call.args)) for f in call.definition.functions])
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
        parts = (
            e
            for call in (*calls(goal.says), *repeats)
            for e in (*call.definition.first, *call.definition.following)
        )
        bases = _bases([*goal.says, *parts])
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
                step = invariants.near_the_start(runs, bases) if near and not compared else None
                if self.invariant:
                    step = step or invariants.supplied(runs, self.invariant, self.hints)
                step = step or invariants.found(runs, bases, compared)
            if step is None:
                reason = "no invariant of its repeat was found; supply one"
                raise RejectedError(show(goal.says, goal.given), reason)
            yield step.at(values | {INDEX: call.args[0]})


def _coordinates(goal: Statement, known: Sequence[Use]) -> list[Use]:
    """That the coordinates which occur lie in the box."""
    formulas = [*stated(goal), *(e for use in known for e in stated(use))]
    places = sorted({call.args[0] for e in formulas for call in e.atoms(facts.x)}, key=str)
    boxes = [c.args for c in goal.given if isinstance(c, facts.Within)]
    return [facts.COORDINATE.at(t=t, a=a, b=b) for t in places for a, b in boxes]


def _bases(formulas: Sequence[Any]) -> tuple[int, ...]:
    """The numbers whose powers may be coefficients of an invariant."""
    powers = [
        p.base
        for e in formulas
        for p in e.atoms(sympy.Pow)
        if p.base.is_Rational and p.exp.free_symbols
    ]
    sizes = {int(max(abs(b.p), b.q)) for b in powers} - {0, 1}
    return tuple(sorted({int((sympy.perfect_power(n) or (n,))[0]) for n in sizes} | {2}))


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
