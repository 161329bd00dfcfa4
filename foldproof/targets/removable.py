"""Rewrite a product that is 0/0, or 0·log 0, so that it takes its limit there.

Let a factor f and its first k − 1 derivatives vanish at u = 0. By Taylor's theorem, f(u) is u^k
times an average of f⁽ᵏ⁾(θ·u)/k! over θ in [0, 1]. So the powers of u can be cancelled. What is
left is written with the symbol "share" for θ, which every enclosure reads as all of [0, 1].
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import reduce
from itertools import islice

from foldproof.numbers.budget import GiveUpError
from foldproof.numbers.functions import ELEMENTARY
from foldproof.targets.formula import ONE, Formula, power
from foldproof.targets.signs import Sides, least_sign, vanishes

MAX_ORDER = 5
_MAX_PARTS = 5000
"""Of a derivative. Each order can be many times longer than the last, and so slow to enclose."""
_T, _ZERO = Formula.variable("t"), Formula.number(Fraction(0))

_RATES: dict[str, Callable[..., list[Formula]]] = {
    "+": lambda a, b: [ONE, ONE],
    "-": lambda a, b: [ONE, Formula.number(Fraction(-1))],
    "neg": lambda a: [Formula.number(Fraction(-1))],
    "*": lambda a, b: [b, a],
    "/": lambda a, b: [1 / b, -a / b**2],
    "^": lambda a, b: [b * a**b / a, a**b * Formula.of("log", a)],
    "abs": lambda a: [a / Formula.of("abs", a)],
    "relu": lambda a: [_step(a)],
    "max": lambda a, b: [_step(a - b), _step(b - a)],
    "min": lambda a, b: [_step(b - a), _step(a - b)],
}
"""The slope of each operation along each of its arguments. At a kink it is undefined."""


def cancelled(product: Formula, part: Formula, value: Fraction, whole: Sides) -> Formula | None:
    """A formula that equals the product all over `whole`, with no pole at `part` = `value`."""
    if Formula("share") in part.parts():
        return None  # two averages over θ are not one function of one θ
    u = part - value if value else part
    shifted = value + _T if value else _T
    between = times(Formula("share"), u)
    order, factors = Fraction(0), []
    logs: list[tuple[Formula, Fraction, Formula]] = []

    def quotient(f: Formula) -> tuple[int, Formula]:
        k, slope = 0, f
        while k < MAX_ORDER and "t" in slope.variables and vanishes(slope, {"t": Fraction(0)}):
            k, slope = k + 1, derivative(slope, "t")
            if next(islice(slope.parts(), _MAX_PARTS, None), None):
                raise GiveUpError
        if not k:
            return 0, f.substitute(t=u)
        slope = times(Formula.number(Fraction(1, math.factorial(k))), slope)
        return k, _product([_defined(f), slope]).substitute(t=between)

    for f, p in _factors(_replaced(product, part, shifted), Fraction(1)):
        if (
            f.op == "log"
            and p > 0
            and p.denominator == 1
            and (inner := quotient(f.args[0]))[0] == 1
        ):
            logs.append((f.args[0].substitute(t=u), p, inner[1]))
            continue
        k, rest = quotient(f)
        order += k * p
        factors.append(power(rest, p))
        # √(u²) is u on one side only, and the result is used on all of the domain.
        if k and p.denominator > 1 and least_sign(u, whole) < 0:
            return None
    if order < 0 or len(logs) > (order > 0):
        return None
    for g, n, q in logs:
        # With g = u·q and a = order/n:  u^order·log(g)^n = (g^a·log(g^a)/a)^n / q^order.
        a = order / n
        w = g if a == 1 else power(Formula("sqrt", (g,)), 2 * a)
        factors += [
            power(times(Formula.number(1 / a), Formula("xlogx", (w,))), n),
            power(q, -order),
        ]
    limit = _product([_defined(u), ONE if logs else power(u, order), *factors])
    return Formula("either", (product, limit, u))


def times(a: Formula, b: Formula) -> Formula:
    """a·b, simplified if one of them is 0 or 1."""
    return _ZERO if _ZERO in (a, b) else a if b == ONE else b if a == ONE else a * b


def derivative(formula: Formula, x: str) -> Formula:
    """Along x, where both are defined. Only zeros and ones are simplified, so no pole is hidden."""
    op, args = formula.op, formula.args
    if x not in formula.variables:
        return _ZERO
    if op == "variable":
        return ONE
    if (n := formula.whole_exponent) is not None:
        rates = [times(Formula.number(Fraction(n)), power(args[0], n - 1)), _ZERO]
    elif op in ELEMENTARY:
        rates = [ELEMENTARY[op].derivative(Formula.of, args[0], formula)]
    elif op in _RATES:
        rates = _RATES[op](*args)
    else:
        return ONE / _ZERO
    terms = [times(rate, derivative(arg, x)) for rate, arg in zip(rates, args, strict=True)]
    terms = [term for term in terms if term != _ZERO] or [_ZERO]
    return terms[0] if len(terms) == 1 else Formula("+", tuple(terms))


def _step(a: Formula) -> Formula:
    return Formula.of("relu", a) / a


def _factors(formula: Formula, p: Fraction) -> Iterator[tuple[Formula, Fraction]]:
    """The factors of formula^p, each with its exponent, for a whole number p."""
    op, args = formula.op, formula.args
    if op in ("*", "/"):
        yield from _factors(args[0], p)
        yield from _factors(args[1], p if op == "*" else -p)
        if op == "/" and p < 0:
            yield from [*_factors(args[1], p), *_factors(args[1], -p)]  # it still must not be 0
    elif op == "neg":
        yield Formula.number(Fraction(-1)), p
        yield from _factors(args[0], p)
    elif (n := formula.whole_exponent) and (n > 0 or p > 0):
        yield from _factors(args[0], p * n)
    elif op == "sqrt" and (p / 2).denominator > 1:
        yield args[0], p / 2
    elif op == "^" and args[1].op == "number" and (p * args[1].leaf).denominator > 1:
        yield args[0], p * args[1].leaf
    else:
        yield formula, p


def _replaced(formula: Formula, old: Formula, new: Formula) -> Formula:
    if formula == old:
        return new
    if formula.op == "either":
        return _replaced(formula.args[0], old, new)
    return Formula(formula.op, tuple(_replaced(a, old, new) for a in formula.args), formula.leaf)


def _product(factors: list[Formula]) -> Formula:
    """Unlike `times`, it keeps the factors beside a zero, since they may be undefined."""
    return reduce(operator.mul, factors)


def _defined(formula: Formula) -> Formula:
    """1 wherever the formula is defined, so that a rewriting does not widen the domain."""
    return formula**0
