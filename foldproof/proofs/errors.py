"""Prove bounds on a formula from the errors of its parts and the remainders of its target."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import sympy

from foldproof.proofs import functions
from foldproof.proofs.inequalities import settle
from foldproof.proofs.letters import Letters, is_variable, kernels, tidy
from foldproof.proofs.parts import Estimate, Parts
from foldproof.proofs.samples import NoValueError
from foldproof.proofs.series import Cell
from foldproof.proofs.trusted.checker import RejectedError
from foldproof.proofs.trusted.facts import between
from foldproof.proofs.trusted.statements import gap, related
from foldproof.proofs.trusted.steps import Condition, Defined, Relu, Statement, Step, Use, letter
from foldproof.proofs.trusted.taylor import VARIABLE
from foldproof.proofs.writing import Reason, accepted, collected, show, substituted

_NO_LEMMA = (
    "no formula e and bound b were found for this part; give its invariant, or a Claim on it "
    "among the lemmas"
)


def by_parts(
    goal: Statement, name: str, parts: Parts, cells: Sequence[Cell] = (), target: Any = 0
) -> Step:
    """A checked step that says what the goal says. `target` is the formula that is approximated."""
    estimate = Estimate.under(parts, goal.given)
    for value in (v for c in goal.says for v in functions.values_in(c)):
        if not any(map(is_variable, value.free_symbols)):
            estimate.read(value)  # the others are measured against it
    for c in goal.says:
        if cut := _bound(c, estimate, cells, sympy.S(target)):
            halves = (Statement((*goal.given, related(cut[0], r, cut[1])), goal.says) for r in "≤≥")
            estimate.reasons = [Use(by_parts(x, "", parts, cells, target)) for x in halves]
            break
    return collected(goal.says, goal.given, estimate.reasons, name)


def _bound(
    c: Any, estimate: Estimate, cells: Sequence[Cell], target: Any
) -> tuple[Any, Any] | None:
    """Add the reasons for one condition, or give an input and a kink at which to cut its range."""
    if not c.is_Relational or c.rel_op == "!=":
        return None
    relation = "<" if c.rel_op in "<>" else "≤"
    signs: tuple[int, ...]
    if isinstance(c.lhs, sympy.Abs) and c.rel_op in ("<", "<="):
        e, limit, signs = c.lhs.args[0], c.rhs, (1, -1)
    elif c.is_Equality:
        e, limit, signs = c.lhs - c.rhs, sympy.S.Zero, (1, -1)
    else:
        e, limit, signs = c.lts - c.gts, sympy.S.Zero, (1,)
    e, limit = estimate.read(e), estimate.read(limit)
    if signs == (1,) and (used := estimate.letters.shown(related(e, relation, limit))) is not None:
        estimate.reasons += used
        return None
    exact, (low, high) = estimate.idealised(e)
    exact, letters = tidy(estimate.letters.written(exact)), Letters(estimate.given)
    if exact.has(Defined):
        wanted = related(gap(min(exact.atoms(Defined), key=str), letter("e")), "≤", letter("b"))
        raise RejectedError(show(wanted, letters.about([exact])), _NO_LEMMA)
    failures = []
    for rest, terms in _expansions(exact, estimate.given, cells, target):
        try:
            spread, reasons = _spread(terms, estimate.given)
            for amount in dict.fromkeys(
                s * rest + spread + (high if s > 0 else -low) for s in signs
            ):
                reasons += _at_most(
                    tidy(amount), relation, estimate.letters.written(limit), letters
                )
        except RejectedError as failure:
            failures.append(failure)
            continue
        estimate.reasons += reasons
        return None
    if (cut := _kink(exact, letters)) and list(kernels(target)):
        return cut
    raise failures[0]


def _expansions(
    e: Any, given: tuple[Any, ...], cells: Sequence[Cell], target: Any
) -> Iterator[tuple[Any, functions.Terms]]:
    if functions.values_in(e):
        if not e.has(Relu):
            yield from functions.in_class(e, target.xreplace({x.x: x.point for x in cells}), given)
    elif len(cells) == 1 and (
        list(kernels(e)) or e.has(*cells[0].j.free_symbols & Letters(given).ranges.keys())
    ):
        (cell,) = cells
        formula = target.xreplace({cell.x: VARIABLE})
        yield from functions.of_formula(
            e, formula, cell.interval, cell.point, cell.hats, Letters(given)
        )
    yield e, []


def _spread(terms: functions.Terms, given: tuple[Any, ...]) -> tuple[Any, list[Use]]:
    """A bound on the sum of the terms, and the reasons for it."""
    letters, total, reasons = Letters(given), sympy.S.Zero, []
    kinds = [c for c in given if isinstance(c, Condition)]
    for weight, remainder in terms:
        if functions.values_in(weight):
            raise RejectedError(show(related(abs(weight), "≤", 0)), "it is not linear in f")
        size = letters.simplified(remainder.size)
        factor = letters.simplified(sympy.Abs(weight, evaluate=False))
        values = dict(remainder.reason.values)
        needs = [substituted(c, values) for c in remainder.reason.step.given if c.is_Relational]
        needs += [related(remainder.size, "≤", size)] if size != remainder.size else []
        inside = letters.step(needs, "the points lie in the domain")
        if not accepted(inside):
            raise RejectedError(inside, "it needs the function outside its domain")
        value = tidy(remainder.value)
        says, used = between(-size, size, value), (*inside.given, *kinds)
        by: list[Reason] = [remainder.reason, inside, *functions.symmetries([remainder.value])]
        small = collected(says, used, by, "a remainder")
        signed = letters.step(between(-factor, factor, weight), "the size of a weight")
        reasons += [
            Use(small),
            Use(signed),
            _product().at(a=weight, b=value, c=factor, d=size),
        ]
        total += factor * size
    return total, reasons


@cache
def _product() -> Step:
    a, b, c, d = map(letter, "abcd")
    return show(
        between(-c * d, c * d, a * b),
        [*between(-c, c, a), *between(-d, d, b)],
        name="the size of a product",
    )


def _at_most(amount: Any, relation: str, limit: Any, letters: Letters) -> list[Use]:
    """By the largest value on the box, which leaves an inequality in the parameters alone."""
    plain = tuple(c for c in letters.given if not isinstance(c, Condition) and not c.has(Defined))
    failure = None
    with suppress(NoValueError):
        top = letters.span(amount)[1]
        if (
            not limit.has(*letters.ranges)
            and (used := letters.shown(related(amount, "≤", top), "the worst error")) is not None
        ):
            fixed = tuple(c for c in plain if not c.has(*letters.ranges))
            goal = Statement(fixed, (related(top, relation, limit),))
            try:
                return used + (
                    [Use(settle(goal))] if tidy(top - limit) != 0 or relation == "<" else []
                )
            except RejectedError as error:
                failure = RejectedError(
                    error.step, "the errors of the parts add up to more, as far as is known"
                )
                if not used:
                    raise failure from None
    try:
        return [Use(settle(Statement(plain, (related(amount, relation, limit),))))]
    except RejectedError as error:
        raise failure or error from None


def _kink(e: Any, letters: Letters) -> tuple[Any, Any] | None:
    for unit in sorted(e.atoms(Relu, sympy.Abs), key=str):
        u, inputs = unit.args[0], unit.free_symbols & letters.ranges.keys()
        for x in inputs if len(inputs) == 1 and not list(kernels(u)) else ():
            place, (low, high) = tidy(x - u / u.diff(x)), letters.ranges[x]
            if not place.has(x) and letters.seems(place > low, place < high):
                return x, place
    return None
