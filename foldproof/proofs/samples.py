"""Values of formulas at sample points, from which the provers guess. They prove nothing."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from random import Random
from typing import Any

import sympy

from foldproof.numbers.symbolic import as_sympy
from foldproof.proofs.trusted import facts
from foldproof.proofs.trusted.steps import INDEX, Condition, Defined, Relu

Number = Fraction | float

_FUNCTIONS: dict[Any, Any] = {
    sympy.Add: lambda *xs: sum(xs),
    sympy.Mul: lambda *xs: math.prod(xs),
    sympy.Pow: lambda x, k: x ** int(k) if k == int(k) and abs(k) < 5000 else math.pow(x, k),
    sympy.Max: max,
    sympy.Min: min,
    sympy.Abs: abs,
    Relu: lambda x: max(x, Fraction(0)),
    sympy.floor: lambda x: Fraction(math.floor(x + 1e-9 if isinstance(x, float) else x)),
    sympy.ceiling: lambda x: Fraction(math.ceil(x - 1e-9 if isinstance(x, float) else x)),
    sympy.Mod: lambda x, y: x % y,
    sympy.And: lambda *xs: all(xs),
    sympy.Not: lambda x: not x,
    sympy.Or: lambda *xs: any(xs),
    sympy.Implies: lambda a, b: b or not a,
    sympy.Le: lambda a, b: a <= b,
    sympy.Lt: lambda a, b: a < b,
    sympy.Ge: lambda a, b: a >= b,
    sympy.Gt: lambda a, b: a > b,
    sympy.Eq: lambda a, b: a == b,
    sympy.Ne: lambda a, b: a != b,
} | {
    getattr(sympy, name): getattr(math, name)
    for name in ("exp", "log", "sin", "cos", "tan", "acos", "atan", "sinh", "cosh", "tanh", "erf")
}


class NoValueError(Exception):
    """A formula cannot be evaluated at a sample."""


class Sample:
    """A number for each symbol. Values are exact where the formula is rational."""

    def __init__(self, values: dict[Any, Any], coordinates: Sequence[Number] = ()) -> None:
        self.values, self.coordinates = dict(values), coordinates

    def __call__(self, e: Any) -> Any:
        if e not in self.values:
            try:
                self.values[e] = self._value(sympy.S(e))
            except (ArithmeticError, ValueError, TypeError, IndexError) as error:
                raise NoValueError(e) from error
        return self.values[e]

    def moved(self, to: Mapping[Any, Any]) -> Sample:
        """The sample with some symbols at the values that formulas have here."""
        kept = {s: x for s, x in self.values.items() if getattr(s, "is_Symbol", False)}
        return Sample(kept | {s: self(e) for s, e in to.items()}, self.coordinates)

    def nearly(self, c: Any) -> bool:
        """Whether a condition holds, or misses by what the rounding of floats may explain."""
        if self(c) or not c.is_Relational:
            return bool(self(c))
        left, right = map(self, c.args)
        return isinstance(left - right, float) and math.isclose(
            left, right, rel_tol=1e-6, abs_tol=1e-12
        )

    def _value(self, e: Any) -> Any:
        if e.is_Rational:
            return Fraction(int(e.p), int(e.q))
        if isinstance(e, Condition) or e in (sympy.true, sympy.false):
            return e is not sympy.false
        if isinstance(e, Defined):
            args = [self(arg) for arg in e.args]
            turns = int(args.pop(0)) if e.definition.following else 0
            return trajectory(e.definition, args, turns, self.coordinates)[-1][e.part]
        if type(e) is facts.x:
            return self.coordinates[int(self(e.args[0]))]
        if isinstance(e, sympy.Piecewise):
            return next(self(x) for x, when in e.args if self(when))
        if type(e) in _FUNCTIONS:
            return _FUNCTIONS[type(e)](*map(self, e.args))
        if e.free_symbols:
            raise NoValueError(e)
        return float(e)


def trajectory(
    made: Any, arguments: Sequence[Number], turns: int, x: Sequence[Number] = ()
) -> list[list[Number]]:
    """The values of a definition's functions for i = 0 to `turns`."""
    from_symbols = dict(zip((*made.variables, *made.parameters), arguments, strict=True))
    if turns > 2000 or any(at != made.variables for _, _, at in made.earlier):
        raise NoValueError(made)
    states = [list(map(Sample(from_symbols, x), made.first))]
    for i in range(turns):
        before = {s: states[-1][k] for s, k, _ in made.earlier} | {INDEX: Fraction(i)}
        states.append(list(map(Sample(from_symbols | before, x), made.following)))
    return states


def samples(symbols: Iterable[Any], given: Sequence[Any], count: int = 40) -> list[Sample]:
    """Points that meet the conditions. The first ones are ends and middles of the ranges."""
    random, found = Random(0), []
    order = sorted(set(symbols), key=lambda s: (s.is_Dummy, _is_set(s, given), str(s)))
    for attempt in range(10 * count):
        sample = Sample({})
        try:
            for symbol in order:
                sample.values[symbol] = _draw(symbol, given, sample, random, attempt, count)
            found += [sample] if all(map(sample, given)) else []
        except NoValueError:
            continue
        if len(found) == count:
            break
    return found


def candidates(given: Sequence[Any], example: Mapping[Any, Any]) -> Iterator[dict[Any, Any]]:
    """Exact values for the symbols of some conditions, which may or may not meet them."""
    fixed = {symbol: as_sympy(x) for symbol, x in example.items()}
    for c in given:
        if isinstance(c, sympy.Eq) and c.lhs.is_Symbol and not c.rhs.has(c.lhs):
            fixed.setdefault(c.lhs, c.rhs)
    marks = sorted({x for c in given for x in c.atoms(sympy.Rational)})
    plain = [sympy.Rational(x) for x in ("1", "2", "0", "1/2", "-1", "3", "1/10", "10", "100")]
    pool = [*plain, *(x + k for x in marks for k in (0, 1, -1))]
    pool += [(a + b) / 2 for a, b in pairwise(marks)]
    free = sorted(set().union(*(c.free_symbols for c in given)) - fixed.keys(), key=str)
    free += [facts.x] if any(c.has(facts.x, facts.Within) for c in given) else []
    random = Random(0)
    for attempt in range(1000 if free else 1):
        yield fixed | {s: random.choice(pool[: 1 + attempt]) for s in free}


def _is_set(symbol: Any, given: Sequence[Any]) -> bool:
    return any(isinstance(c, sympy.Eq) and c.lhs == symbol for c in given)


def _draw(
    symbol: Any, given: Sequence[Any], sample: Sample, random: Random, attempt: int, count: int
) -> Number:
    known = sample.values.keys()
    mine = [c for c in given if c.is_Relational and c.lhs == symbol and c.rhs.free_symbols <= known]
    lows = [sample(c.rhs) for c in mine if c.rel_op in (">=", ">", "==")]
    highs = [sample(c.rhs) for c in mine if c.rel_op in ("<=", "<", "==")]
    if symbol.is_nonnegative:
        lows.append(
            Fraction(1, 1 if symbol.is_integer else 4) * bool(symbol.is_positive) * (not lows)
        )
    low = max(lows, default=min(highs, default=Fraction(1)) - 2)
    high = min(highs, default=low + (5 if symbol.is_integer else 2))
    if attempt < min(16, count // 2):
        share = Fraction(attempt if attempt < 2 else random.choice((0, 0, 0.5, 1, 1)))
    else:
        share = Fraction(random.randrange(1, 997), 997)
    value = low + (high - low) * share
    return Fraction(round(value)) if symbol.is_integer else value
