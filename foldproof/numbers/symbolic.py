"""Evaluate and compare SymPy formulas rigorously: exactly where possible, else in balls.

>>> x = sympy.Symbol("x")
>>> value(sympy.ceiling(log2(x)), {"x": 8}), holds(sympy.sqrt(x) < sympy.pi, {"x": 8})
(Fraction(3, 1), True)
"""

from __future__ import annotations

import math
import numbers
import operator
from collections.abc import Iterable, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from typing import Any, TypeAlias

import sympy
from flint import arb, ctx
from sympy import Expr, Symbol

from foldproof.arguments import rational
from foldproof.errors import InputError, TooLargeError
from foldproof.numbers.exact import BITS, ball, round_down, round_up, to_fraction
from foldproof.numbers.functions import ELEMENTARY

__all__ = ["Scope", "ends", "expression", "holds", "log2", "sign", "value"]

Number: TypeAlias = Fraction | arb
"""An exact value, or a ball that holds it."""
Point: TypeAlias = Mapping[Any, Any]
"""A value for each letter. A key is a SymPy symbol or its name."""

MAX_TERMS = 100_000
"""The most terms of a sum or a product over an index."""
_PRECISIONS = (256, 1024, 4096, 16384)
_MAX_BITS = 10**6
"""A power with more bits than this is enclosed, not written out."""
_UNDEFINED = arb("nan")
_SIGNS = {"<": (-1,), "<=": (-1, 0), "==": (0,), "!=": (-1, 1), ">=": (0, 1), ">": (1,)}
"""The signs of left − right at which each comparison holds."""


def log2(x: Any) -> Expr:
    return sympy.log(x) / sympy.log(2)


def expression(given: Any, what: str = "the formula") -> Any:
    """A number or SymPy expression, with each float replaced by the number that it stands for.

    Text is refused: SymPy would run it as Python.
    """
    if isinstance(given, numbers.Real) and not isinstance(given, bool | sympy.Basic):
        given = _exact(given, what) if isinstance(given, float) else sympy.S(rational(str(given)))
    if not isinstance(given, sympy.Basic):
        raise InputError(f"{what} is {given!r}; give a number or a SymPy expression")
    if given.has(sympy.nan, sympy.oo, -sympy.oo, sympy.zoo, sympy.I):
        raise InputError(f"{what} is {given}; it must be real and finite")
    check_remainders(given, what)
    return given.xreplace({x: _exact(float(x), what) for x in given.atoms(sympy.Float)})


def check_remainders(formula: Any, what: str) -> None:
    """Refuse the shapes into which SymPy 1.14 wrongly turns a remainder of a remainder.

    As they are typed, 2*(m%3)%5 becomes 2*(m%3)**2%5, and 2*(m%5)%5 becomes 2*(m%5). Nothing is
    left to tell those from formulas that were meant so. The second slip needs a modulus above 2.
    """
    nested = [x for x in formula.atoms(sympy.Mod) if x.args[0].has(sympy.Mod)]
    multiples = [x for x in formula.atoms(sympy.Mul) if _is_multiple_of_remainder(x)]
    for shape in sorted([*nested, *multiples], key=str):
        raise InputError(
            f"{what} holds {shape}, which SymPy may have made wrongly from what was typed; "
            "write each a % b as a - b*sympy.floor(a/b)"
        )


def _is_multiple_of_remainder(product: Any) -> bool:
    moduli = [x.args[1] for x in product.args if isinstance(x, sympy.Mod)]
    multiple = len(moduli) > 1 or abs(product.as_coeff_Mul(rational=True)[0].p) > 1
    return multiple and any(modulus != 2 for modulus in moduli)


def as_sympy(given: Any) -> Any:
    """A number or a truth value as SymPy's. Even a strict `sympify` runs text inside a tuple."""
    if isinstance(given, sympy.Basic):
        return given
    if hasattr(given, "_sympy_"):
        return given._sympy_()
    if not isinstance(given, Iterable):
        with suppress(sympy.SympifyError):
            return sympy.sympify(given, strict=True)
    raise InputError(f"{given!r} is no formula; give a number or a SymPy expression")


def _exact(x: float, what: str) -> Any:
    if not math.isfinite(x):
        raise InputError(f"{what} is {x}; it must be real and finite")
    if float(f"{x:.12g}") == x:
        return sympy.S(rational(float(x), what))
    if abs(x.as_integer_ratio()[0]) < 2**32 or x.is_integer():
        return sympy.S(Fraction(x))
    # Read as it stands, 1/3 would be a little less than a third, and a sharp bound would fail.
    raise InputError(
        f"{what} holds the rounded float {x}; write it exactly, as sympy.Rational(1, 3) or sympy.pi"
    )


def value(formula: Any, point: Point) -> Number:
    """The value at the given parameters. One that is not a finite real number is refused."""
    return Scope(point).value(formula)


def sign(left: Any, right: Any, point: Point) -> int | None:
    """The sign of left − right, or None if neither balls nor algebra can tell."""
    return Scope(point).sign(left, right)


def holds(condition: Any, point: Point) -> bool | None:
    """Whether a SymPy condition is true at the given parameters; None if that is not known."""
    return Scope(point).holds(condition)


def ends(number: Number) -> tuple[float, float]:
    """Two floats that enclose the number."""
    with ctx.workprec(BITS):
        return round_down(number), round_up(number)


class Scope:
    """Exact values for some letters, and definitions (`where`) of others in terms of them.

    A defined letter that turns out to be rational is remembered in `values`.
    """

    def __init__(self, values: Point, where: Mapping[Symbol, Expr] | None = None) -> None:
        self.values = dict(values)
        self.where = {s: e for s, e in (where or {}).items() if not self._knows(s)}
        self._expanded: dict[Expr, Expr] = {}

    def unknowns(self, formula: Any) -> set[Symbol]:
        """The letters on which a formula depends that have no value."""
        free = (s for s in as_sympy(formula).free_symbols if not self._knows(s))
        return set().union(
            *(self.unknowns(self.where[s]) if s in self.where else {s} for s in free)
        )

    def value(self, formula: Any) -> Number:
        """A Fraction, or a ball. The precision rises until the ball is narrow, or to its limit."""
        for bits in _PRECISIONS:
            with ctx.workprec(bits):
                result = self._value(as_sympy(formula))
            if not isinstance(result, arb) or result.rel_accuracy_bits() > 100:
                break
        if isinstance(result, arb) and not result.is_finite():
            raise InputError(
                f"{formula} is not a finite real number; add a hypothesis that keeps it so"
            )
        return result

    def whole(self, formula: Any) -> int:
        """The value of a formula that counts something."""
        result = self.value(formula)
        if isinstance(result, arb) or result.denominator != 1:
            raise InputError(f"{formula} is not plainly a whole number here; change a parameter")
        return int(result)

    def sign(self, left: Any, right: Any) -> int | None:
        """The sign of left − right, or None if neither balls nor algebra can tell."""
        a, b = self.value(left), self.value(right)  # which refuse a side that is undefined
        if isinstance(a, Fraction) and isinstance(b, Fraction):
            return (a > b) - (a < b)
        for bits in _PRECISIONS:
            with ctx.workprec(bits):
                if (side := self._sign(as_sympy(left), as_sympy(right))) is not None:
                    break
        return side

    def holds(self, condition: Any) -> bool | None:
        """Whether a condition is true; None if that is not known."""
        if condition in (sympy.true, sympy.false):
            return bool(condition)
        if condition.is_Relational:
            side = self.sign(condition.lhs, condition.rhs)
            return None if side is None else side in _SIGNS[condition.rel_op]
        if condition.func in (sympy.Not, sympy.Implies):
            return self.holds(condition.to_nnf(simplify=False))
        if condition.func not in (sympy.And, sympy.Or):
            raise InputError(f"cannot decide {condition}; use comparisons, joined by & and |")
        decisive = condition.func is sympy.Or
        parts = [self.holds(part) for part in condition.args]
        return decisive if decisive in parts else None if None in parts else not decisive

    def expand(self, formula: Any) -> Expr:
        """The formula in the letters that have neither a value nor a definition."""
        if formula not in self._expanded:
            self._expanded[formula] = self._expand(formula)
        return self._expanded[formula]

    def _expand(self, e: Any) -> Expr:
        if e.is_Symbol and self._knows(e):
            return sympy.S(self._value(e))
        if e.is_Atom:
            return self.expand(self.where[e]) if e in self.where else e
        if (e.is_integer or isinstance(e, sympy.Sum)) and not self.unknowns(e):
            result = self.value(e)
            if not isinstance(result, arb):
                return sympy.S(result)
        if isinstance(e, sympy.Piecewise):
            # A case that the values rule out may be undefined, so it is never expanded.
            cases = []
            for case, condition in e.args:
                met = None if self.unknowns(condition) else self.holds(condition)
                if met is None:
                    met = self.expand(condition)
                if met not in (False, sympy.false):
                    cases.append((self.expand(case), met))
                if met in (True, sympy.true):
                    break
            return sympy.Piecewise(*cases)
        if isinstance(e, sympy.Sum | sympy.Product):
            # An index keeps its meaning, even if a parameter has the same name.
            e = e.xreplace({i: sympy.Dummy(integer=True) for i in e.variables if self._knows(i)})
        parts = [self.expand(arg) for arg in e.args]
        if e.is_Pow and parts[1].is_Integer and parts[1] > 64:
            return e  # 2^⌊d/2⌋ stays as it is written
        if isinstance(e, sympy.Max | sympy.Min) and any(x.free_symbols for x in parts):
            return e.func(*parts, evaluate=False)  # SymPy takes seconds to compare these
        return e.func(*parts)

    def _knows(self, letter: Symbol) -> bool:
        return letter in self.values or letter.name in self.values

    def _letter(self, letter: Symbol) -> Number:
        if self._knows(letter):
            given = self.values[letter if letter in self.values else letter.name]
            if not isinstance(given, int | Fraction):
                raise InputError(f"{letter} = {given!r} is no number; keep it out of formulas")
            return Fraction(given)
        if letter not in self.where:
            raise InputError(f"the formula needs a value for {letter}; give one")
        result = self._value(self.where[letter])
        if isinstance(result, Fraction):
            self.values[letter] = result
        return result

    def _value(self, e: Any) -> Number:
        """The value at the current precision. It is nan where undefined, or too unsure to say."""
        if e.is_Rational:
            return Fraction(int(e.p), int(e.q))
        if e.is_Symbol:
            return self._letter(e)
        if e is sympy.pi or e is sympy.E:
            return arb.pi() if e is sympy.pi else arb(1).exp()
        if e.func is sympy.Piecewise:
            for case, condition in e.args:
                if (met := self.holds(condition)) is not False:
                    return self._value(case) if met else _UNDEFINED
            return _UNDEFINED
        if e.func in (sympy.Sum, sympy.Product):
            return self._over_index(e)
        args = [self._value(arg) for arg in e.args]
        if undefined := [part for part, x in zip(e.args, args, strict=True) if not _is_finite(x)]:
            # By the usual convention 0·log 0 is 0, as in (d − 1)·log(d − 1) at d = 1.
            logs = all(
                part.func is sympy.log and self._value(*part.args) == 0 for part in undefined
            )
            return Fraction(0) if e.is_Mul and logs and 0 in args else _UNDEFINED
        if e.func in (sympy.floor, sympy.ceiling):
            return self._integer_part(e, args[0])
        return _plain(_apply(e, args))

    def _over_index(self, e: Any) -> Number:
        *inner, (index, first, last) = e.limits
        term = e.func(e.function, *inner) if inner else e.function
        start, stop = self.whole(first), self.whole(last) + 1
        if stop < start:  # SymPy reads this as minus a sum, and most people as an empty one
            return _UNDEFINED
        if stop - start > MAX_TERMS:
            raise TooLargeError(f"{e} has more than {MAX_TERMS:,} terms; give its closed form")
        terms = [
            Scope(self.values | {index: i}, self.where)._value(term) for i in range(start, stop)
        ]
        adds = e.func is sympy.Sum
        return _fold(operator.add if adds else operator.mul, [Fraction(not adds), *terms])

    def _integer_part(self, e: Any, inner: Number) -> Number:
        up = e.func is sympy.ceiling
        if isinstance(inner, arb):
            enclosure = _plain(inner.ceil() if up else inner.floor())
            if not isinstance(enclosure, arb):
                return enclosure
            if (tie := self._tie(e.args[0], inner)) is None:
                # A ball around a long whole number looks narrow, so ask for more precision.
                return enclosure if ctx.prec >= _PRECISIONS[-1] else _UNDEFINED
            inner = tie
        return Fraction(math.ceil(inner) if up else math.floor(inner))

    def _sign(self, left: Expr, right: Expr) -> int | None:
        gap = _fold(operator.sub, [self._value(left), self._value(right)])
        if isinstance(gap, arb) and not (gap > 0 or gap < 0):
            if (tie := self._tie(left - right, gap)) is None:
                return None
            gap = tie
        return (gap > 0) - (gap < 0)

    def _tie(self, e: Expr, enclosure: arb) -> Fraction | None:
        """The value, if algebra shows it rational. No precision settles log 8 / log 2 − 3."""
        if not enclosure.rad() < 2.0**-64:
            return None
        plain = self.expand(e)
        # Factoring a long number takes for ever, and more precision shows that it is no tie.
        if any(2 * max(abs(x.p), x.q).bit_length() > ctx.prec for x in plain.atoms(sympy.Rational)):
            return None
        simple = sympy.expand_log(plain, factor=True).expand()
        if not simple.is_Rational and ctx.prec == _PRECISIONS[1]:  # slow, so tried only once
            simple = sympy.simplify(simple)
        if simple.is_Rational and enclosure.overlaps(ball(tie := Fraction(simple.p, simple.q))):
            return tie
        return None


def _is_finite(x: Number) -> bool:
    return not isinstance(x, arb) or x.is_finite()


def _plain(x: Number) -> Number:
    """A ball of radius zero as a Fraction, unless that would be too long to write."""
    short = isinstance(x, arb) and x.is_exact() and x.is_finite()
    return to_fraction(x) if short and abs(ball(x).man_exp()[1]) < _MAX_BITS else x


def _fold(operation: Any, args: list[Number]) -> Any:
    exact = not any(isinstance(arg, arb) for arg in args)
    return reduce(operation, args if exact else map(ball, args))


def _apply(e: Any, args: list[Any]) -> Number:
    exact, name = not any(isinstance(arg, arb) for arg in args), e.func.__name__
    match e.func:
        case sympy.Add | sympy.Mul:
            return _fold(operator.add if e.is_Add else operator.mul, args)
        case sympy.Min | sympy.Max:
            return _fold(
                (min if name == "Min" else max) if exact else getattr(arb, name.lower()), args
            )
        case sympy.Abs:
            return abs(args[0])
        case sympy.Pow:
            return _power(*args)
        case sympy.Mod if exact:
            return args[0] % args[1] if args[1] else _UNDEFINED
        case sympy.factorial | sympy.binomial if exact and max(map(abs, args)) < MAX_TERMS:
            result = e.func(*map(sympy.S, args))
            return Fraction(result.p, result.q) if result.is_Rational else _UNDEFINED
    if name not in (*ELEMENTARY, "gamma") or e.func is not getattr(sympy, name):
        raise InputError(f"cannot evaluate {e} rigorously; write it with elementary functions")
    return getattr(ball(args[0]), name)()


def _power(base: Number, power: Number) -> Number:
    if isinstance(base, Fraction) and isinstance(power, Fraction):
        parts = base.as_integer_ratio()
        if (base == 0 and power < 0) or (base < 0 and power.denominator > 1):
            return _UNDEFINED
        if base in (0, 1) or abs(power) * max(n.bit_length() for n in parts) < _MAX_BITS:
            roots = [sympy.integer_nthroot(abs(n), power.denominator) for n in parts]
            if all(exact for _, exact in roots):
                root = Fraction(*(int(n) for n, _ in roots))
                return (root if base >= 0 else -root) ** power.numerator
    if isinstance(power, Fraction) and power.denominator == 1 and 0 < power <= 8:
        return math.prod([ball(base)] * int(power))  # Arb's own power is nan around zero
    return ball(base) ** ball(power)
