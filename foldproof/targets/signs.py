"""Show the sign of a formula on a box of rationals, also where it touches zero.

Float intervals cannot show x − 0.1 ≥ 0 on [0.1, 1], so the ends here are exact.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Any

from flint import ctx

from foldproof.numbers.exact import BITS
from foldproof.numbers.interval import Interval
from foldproof.numbers.jet import Jet
from foldproof.numbers.spans import Span
from foldproof.targets.domain import Side
from foldproof.targets.formula import JETS, Arithmetic, Formula

Sides = Mapping[str, Side]
"""A box: the range of each variable."""

_MAX_TERMS = 500


def span(formula: Formula, box: Sides) -> Side:
    """Enclose the values that a formula takes where it is defined."""
    return formula.evaluate(_SPANS, {name: Span.of(*side) for name, side in box.items()}).ends


def least_sign(formula: Formula, box: Sides) -> int:
    """1 if the formula is shown to be positive on the box, 0 if never negative, or else −1.

    The formula must be defined all over the box.
    """
    least = span(formula, box)[0]
    if least > 0:
        return 1
    free = [name for name in sorted(formula.variables) if box[name][0] < box[name][1]]
    if not free:
        found = sign_at(formula, {name: side[0] for name, side in box.items()})
        return max(-1 if found is None else found, -(least < 0))
    # Along a variable in which the formula rises or falls, its least value is at one end.
    sides = Jet.variables([_floats(side) for side in box.values()])
    jet = formula.jet(**dict(zip(box, sides, strict=True)))
    slopes = {name: jet.slope(axis) for axis, name in enumerate(box) if name in free}
    ends = {n: box[n][int(s.hi <= 0)] for n, s in slopes.items() if s.lo >= 0 or s.hi <= 0}
    face = {name: (end, end) for name, end in ends.items() if abs(end) < math.inf}
    return max(least_sign(formula, {**box, **face}) if face else -1, -(least < 0))


def sign_at(formula: Formula, point: Mapping[str, Fraction]) -> int | None:
    """The sign at one point, or None if it cannot be told."""
    value: Any = formula.rational(**point)
    if value is None:
        with ctx.workprec(BITS):
            value = formula.ball(**point)
        if value.is_finite() and value.contains(0) and vanishes(formula, point):
            return 0
    return 1 if value > 0 else -1 if value < 0 else 0 if value == 0 else None


def vanishes(formula: Formula, point: Mapping[str, Fraction]) -> bool:
    """Whether SymPy reduces the formula to 0 there, for all values of its other variables."""
    with suppress(KeyError, ValueError, TypeError):
        exact = formula.substitute(**{name: Formula.number(x) for name, x in point.items()})
        return bool(expanded(exact.sympy()) == 0)
    return False


def expanded(e: Any) -> Any:
    """A SymPy expression, multiplied out unless that could take long."""
    return e.expand() if _terms(e) <= _MAX_TERMS else e


def _terms(e: Any) -> int:
    """About the most terms that multiplying out an expression makes, in it or in a part of it."""
    counts = [min(_terms(arg), _MAX_TERMS + 1) for arg in e.args]
    if e.is_Pow and e.exp.is_Rational:
        return math.comb(counts[0] + math.ceil(abs(e.exp)) - 1, counts[0] - 1)
    return sum(counts) if e.is_Add else math.prod(counts) if e.is_Mul else max(counts, default=1)


def _floats(side: Side) -> Interval:
    return Interval.between([side])[0]


def _by_floats(function: Callable[..., Jet], *spans: Span) -> Span:
    value = function(*(Jet.constant(_floats(x.ends)) for x in spans)).value
    return Span.of(float(value.lo), float(value.hi))


_SPANS: Arithmetic = {name: partial(_by_floats, function) for name, function in JETS.items()} | {
    "number": lambda value: Span.of(value, value),
    "abs": abs,
    "min": lambda a, b: Span(min(a.lo, b.lo), min(a.hi, b.hi)),
    "max": lambda a, b: Span(max(a.lo, b.lo), max(a.hi, b.hi)),
    "relu": Span.relu,
}
