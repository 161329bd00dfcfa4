"""Get rid of the values of a function in an inequality, by Taylor's bound or by its slope.

Each value near the input is a polynomial plus a remainder. Where a network interpolates the
function, the polynomials cancel, and the remainders make up its error.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any

import sympy
from sympy import cos, pi, sin

from foldproof.proofs.inequalities import suggestions
from foldproof.proofs.letters import KINKS, SIGNED, Letters, Range, is_variable, kernels, tidy
from foldproof.proofs.samples import NoValueError, Sample
from foldproof.proofs.trusted import facts
from foldproof.proofs.trusted.arithmetic import UnreadableError
from foldproof.proofs.trusted.facts import between, coordinates, order_of, remainder
from foldproof.proofs.trusted.statements import gap, related
from foldproof.proofs.trusted.steps import Defined, Step, Use, equal, letter
from foldproof.proofs.trusted.taylor import VARIABLE, Taylor, taylor
from foldproof.proofs.writing import Reason, Spare, accepted, show

_ORDERS = (2, 1, 3, 4)
_GRID = 200


@dataclass(frozen=True)
class Remainder:
    """|value| ≤ size."""

    value: Any
    size: Any
    reason: Use


Terms = list[tuple[Any, Remainder]]
"""Remainders, each with its coefficient."""


def is_value(e: Any) -> bool:
    """Whether it is a value of the arbitrary f, or of a function that is no polynomial."""
    smooth = e in kernels(e) and not e.has(Defined, *KINKS, sympy.Piecewise)
    return (smooth and any(map(is_variable, e.free_symbols))) or order_of(e) is not None


def values_in(e: Any) -> list[Any]:
    """The values of the arbitrary f and of its derivatives."""
    return sorted((x for x in e.atoms(sympy.Function) if order_of(x) is not None), key=str)


def size(e: Any, given: Sequence[Any], anchor: Any) -> tuple[Range | None, list[Use]]:
    """The range of a value. That of a Lipschitz f is known only against its value `anchor`."""
    if isinstance(e, sin | cos):
        return SIGNED, [_waves().at(t=e.args[0])]
    if order_of(e) is None:
        return None, []
    letters = Letters(tuple(given))
    for kind in (c for c in given if isinstance(c, facts.Smooth | facts.LipschitzOn)):
        if isinstance(kind, facts.Smooth):
            middle, reach = 0, kind.args[1]
            fact = _smooth(kind, order_of(e), 0, e.args[0], e.args[0]).reason
        elif anchor is not None:
            middle, reach = anchor, kind.args[0] * (sum(kind.args[2::2]) - sum(kind.args[1::2]))
            fact = _steep(kind, anchor.args, e.args).reason
        else:
            break
        span = middle - reach, middle + reach
        step = show(between(*span, e), (*letters.about([e, kind]), kind), [fact], "the size of f")
        if accepted(step):
            return span, [Use(step)]
    return None, []


def symmetries(formulas: Sequence[Any]) -> list[Use]:
    """What SymPy knows when it writes sin(−t) as −sin(t), or sin(π) as 0."""
    angles = {tidy(node.args[0]) for e in formulas for node in e.atoms(sin, cos)}
    turned = {a + k * pi for a in angles for k in (-1, 0, 1) if any(e.has(pi) for e in formulas)}
    found = [_parity().at(t=angle) for angle in sorted(angles | turned, key=str)]
    found += [_half_turn().at(t=angle) for angle in sorted(turned, key=str)]
    odd = sorted({x for e in formulas for x in e.atoms(*facts.ODD)}, key=str)
    found += [facts.ODD[x.func].at(t=tidy(x.args[0])) for x in odd]
    found += [facts.RIGHT_ANGLE.at(t=pi / 2), facts.HALF_TURN.at(t=pi)] if turned else []
    return [Spare(use.step, use.values) for use in found]


def in_class(e: Any, target: Any, given: Sequence[Any]) -> Iterator[tuple[Any, Terms]]:
    """Ways to write a formula in the values of f as a polynomial plus multiples of remainders."""
    for kind in (c for c in given if isinstance(c, facts.Smooth | facts.LipschitzOn)):
        if centres := values_in(target) or values_in(e):
            yield from _about(tidy(e), tuple(map(tidy, centres[0].args)), kind)


def _about(e: Any, x: tuple[Any, ...], kind: Any) -> Iterator[tuple[Any, Terms]]:
    others = [value for value in values_in(e) if value.args != x]
    if isinstance(kind, facts.LipschitzOn):
        yield _eliminated(e, [(value, _steep(kind, x, value.args)) for value in others], kind)
        return
    orders = range(int(kind.args[0]), 0, -1)
    for order in orders if any(map(order_of, others)) else ():
        heights = (value for value in others if not order_of(value))
        yield _eliminated(e, [(v, _smooth(kind, 0, order, *v.args, *x)) for v in heights], kind)
    for order in orders:
        starts = ((v, n) for v in others if (n := order_of(v) or 0) < order)
        yield _eliminated(
            e, [(v, _smooth(kind, n, order - n, *x, *v.args)) for v, n in starts], kind
        )


def _eliminated(e: Any, pivots: Sequence[tuple[Any, Remainder]], kind: Any) -> tuple[Any, Terms]:
    """Take out each value by the remainder that holds it, and then what is left by its size."""
    terms: Terms = []

    def take(e: Any, value: Any, by: Remainder) -> Any:
        if (weight := tidy(e.coeff(value) / tidy(by.value).coeff(value))) != 0:
            terms.append((weight, by))
        return tidy(e - weight * by.value)

    for value, by in pivots:
        e = take(e, value, by)
    for value in values_in(e) if isinstance(kind, facts.Smooth) else ():
        e = take(e, value, _smooth(kind, order_of(value) or 0, 0, *value.args, *value.args))
    return e, terms


def _smooth(kind: Any, start: Any, order: int, centre: Any, point: Any) -> Remainder:
    at = dict(zip("kMab", kind.args, strict=True)) | {"t": point} | ({"s": centre} if order else {})
    value = remainder(lambda n, t: facts.derivative(start + n)(t), order, centre, point)
    limit = kind.args[1] * _distance(point, centre) ** order / math.factorial(order)
    return Remainder(value, limit, facts.taylor(start, order).at(**at))


def _steep(kind: Any, centre: Sequence[Any], point: Sequence[Any]) -> Remainder:
    d, (slope, *ends) = len(point), kind.args
    stems = {"a": ends[::2], "b": ends[1::2], "s": centre, "t": point}
    at = {v: e for stem, es in stems.items() for v, e in zip(coordinates(stem, d), es, strict=True)}
    limit = slope * sum(map(_distance, point, centre))
    return Remainder(facts.f(*point) - facts.f(*centre), limit, _taxicab(d).at(at, L=slope))


def _distance(a: Any, b: Any) -> Any:
    return sympy.Abs(tidy(a - b), evaluate=False)


@cache
def _taxicab(d: int) -> Step:
    """The Lipschitz bound with the sum of the distances along the axes, which has no root."""
    fact, legs, root = facts.lipschitz(d), coordinates("u", d), letter("r")
    distances = [gap(s, t) for s, t in zip(coordinates("s", d), coordinates("t", d), strict=True)]
    lengths = [
        facts.L >= 0,
        *(u >= 0 for u in legs),
        root >= 0,
        equal(root**2, sum(u**2 for u in legs)),
    ]
    shorter = show(facts.L * root <= facts.L * sum(legs), lengths, name="the triangle inequality")
    at = dict(zip(legs, distances, strict=True)) | {root: fact.says[0].rhs / facts.L}
    says = related(fact.says[0].lhs, "≤", facts.L * sum(distances))
    return show(says, (*fact.given, facts.L >= 0), [fact, shorter.at(at)], "the slope of f")


def of_formula(
    e: Any, formula: Any, interval: Range, x: Any, hats: Sequence[tuple[Any, Any]], letters: Letters
) -> Iterator[tuple[Any, Terms]]:
    """Likewise for a target that is a formula in `VARIABLE`. Each knot comes with its hat."""

    def derivatives(n: int, at: Any) -> Any:
        return (formula.diff(VARIABLE, n) if n else formula).xreplace({VARIABLE: at})

    for order, sign, at_knots in product(_ORDERS, (1, -1), (False, True)):
        pairs = [(knot, x) if at_knots else (x, knot) for knot, _ in hats]
        values = [remainder(derivatives, order, *pair) for pair in pairs]
        weights = [sign * hat for _, hat in hats]
        rest = tidy(e - sum(map(sympy.Mul, weights, values)))
        varying = [v for v in rest.free_symbols if is_variable(v)]
        if any(k.has(*varying) for k in kernels(rest)) or any(v.is_integer for v in varying):
            continue
        for bound in derivative_bounds(
            formula, order, interval, letters.about([formula, *interval])
        ):
            sizes = (
                bound.size * _distance(*pair) ** order / math.factorial(order) for pair in pairs
            )
            reasons = (bound.at(s=centre, t=point) for centre, point in pairs)
            yield rest, list(zip(weights, map(Remainder, values, sizes, reasons), strict=True))
            break


def steepness(e: Any, order: int, x: Any, letters: Letters) -> list[Any]:
    """What may bound a derivative of a formula in one letter, or of f itself."""
    if values_in(e):
        smooth = (c.args[1] for c in letters.given if isinstance(c, facts.Smooth))
        return [*smooth, *(c.args[0] for c in letters.given if isinstance(c, facts.LipschitzOn))]
    return [bound.size for bound in _bounds_along(e, order, x, letters)]


def slope_bound(e: Any, x: Any, letters: Letters) -> Taylor | None:
    """The mean value theorem, for a formula in one letter that is smooth and no polynomial."""
    alone = {v for v in e.free_symbols if is_variable(v)} == {x}
    smooth = alone and any(map(is_value, kernels(e))) and not values_in(e)
    return next(iter(_bounds_along(e, 1, x, letters)), None) if smooth else None


def _bounds_along(e: Any, order: int, x: Any, letters: Letters) -> list[Taylor]:
    formula, interval = e.xreplace({x: VARIABLE}), letters.ranges[x]
    return derivative_bounds(formula, order, interval, letters.about([formula, *interval]))


@cache
def derivative_bounds(
    formula: Any, order: int, interval: Range, given: tuple[Any, ...]
) -> list[Taylor]:
    """Taylor's bound, with the least size of the derivative that can be shown."""
    top, (low, high) = formula.diff(VARIABLE, order), interval
    with suppress(NoValueError, UnreadableError):
        points = Letters(given).points(*formula.free_symbols - {VARIABLE}, low, high)[:8]
        grid = [low + (high - low) * sympy.Rational(k, _GRID) for k in range(_GRID + 1)]
        heights = [max(abs(Sample(p.values | {VARIABLE: p(x)})(top)) for x in grid) for p in points]
        guesses = [abs(top.xreplace({VARIABLE: x})) for x in grid[:: _GRID // 2]]
        guesses.append(
            sum(abs(x.as_independent(VARIABLE)[0]) for x in sympy.Add.make_args(tidy(top)))
        )
        if not top.free_symbols - {VARIABLE}:
            guesses.append(sympy.Rational(f"{float(heights[0]) * 1.001:.4g}"))
        fitting = (
            x
            for x in guesses
            if not any(k.is_Pow and k.exp < -1 for k in kernels(x))  # these do not multiply out
            and all(p(x) >= h * (1 - 1e-9) for p, h in zip(points, heights, strict=True))
        )
        for guess in sorted(fitting, key=points[0]):
            if step := _bounded(formula, order, guess, interval, given):
                return [step]
    return []


@cache
def _waves() -> Step:
    t = facts.t
    return show(
        between(*SIGNED, sin(t), cos(t)), by=[facts.PYTHAGORAS], name="sin and cos are at most 1"
    )


@cache
def _parity() -> Step:
    t = facts.t
    says = equal(sin(-t, evaluate=False), -sin(t)), equal(cos(-t, evaluate=False), cos(t))
    by: list[Reason] = [facts.ANGLE_SUM.at(s=-t), facts.PYTHAGORAS, facts.PYTHAGORAS.at(t=-t)]
    return show(says, by=by, name="sin is odd, and cos is even")


@cache
def _half_turn() -> Step:
    t = facts.t
    says = [equal(wave(t + pi, evaluate=False), -wave(t)) for wave in (sin, cos)]
    return show(says, by=[facts.ANGLE_SUM.at(s=pi), facts.HALF_TURN.at(t=pi)], name="a half turn")


def is_member(formula: Any, kind: Any) -> bool:
    """Whether a formula in the coordinates ξ is shown to meet the condition of a class."""
    if isinstance(kind, facts.Smooth):
        order, size, *interval = kind.args
        return all(_bounded(formula, n, size, tuple(interval), ()) for n in range(order + 1))
    slope, *ends = kind.args
    sides = list(zip(ends[::2], ends[1::2], strict=True))
    point, other = (coordinates(stem, len(sides)) for stem in "ξη")
    if len(sides) == 1 and _bounded(formula, 1, slope, sides[0], ()):
        return True
    given = [
        c for side, *pair in zip(sides, point, other, strict=True) for c in between(*side, *pair)
    ]
    moved = formula.xreplace(dict(zip(point, other, strict=True)))
    apart = sympy.Max(*map(gap, point, other), evaluate=False)
    return accepted(show(related(gap(formula, moved), "≤", slope * apart), given))


def _bounded(
    formula: Any, order: int, size: Any, interval: Range, given: tuple[Any, ...]
) -> Taylor | None:
    """Taylor's bound, if the derivative is shown to be at most this size."""
    top = formula.diff(VARIABLE, order) if order else formula
    by = [_waves().at(t=wave.args[0]) for wave in sorted(top.atoms(sin, cos), key=str)]
    by += suggestions([top], [{VARIABLE: end} for end in interval])
    return step if accepted(step := taylor(formula, order, size, interval, given, by)) else None
