"""Where a step of a proof holds, and the algebra that is valid there. Part of the checker.

Every test here answers True only if it has shown the fact. False says nothing.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import sympy
from sympy import Abs, Max, Min, Pow, S, Symbol, asin, cos, log, pi, sin, sinc, tan

from foldproof.kernels import vectors
from foldproof.kernels.domains import LINE
from foldproof.kernels.proof.bochner import UNREAL, r
from foldproof.numbers.functions import ELEMENTARY
from foldproof.targets.domain import Side
from foldproof.targets.formula import Formula, symbolic

MAX_TERMS = 300
"""A formula is multiplied out only if that gives no more terms than this."""


class InvalidError(Exception):
    """A step does not follow, or a formula could not be shown to have a value."""


class matern(sympy.Function):
    """matern(ν, t): see `foldproof.kernels.special_functions`."""

    is_real = True


_PARTIAL = (Pow, log, tan, asin, matern)
_TOTAL = (
    sympy.Add, sympy.Mul, Abs, Min, Max, sympy.floor, sinc,
    *(getattr(sympy, name) for name, row in ELEMENTARY.items() if not row.needs),
)  # fmt: skip


@dataclass(frozen=True)
class Setting:
    """x and y range over the box with these `sides`; if it is `punctured`, without the origin.

    A formula is written in r, x·x, x·y, y·y and the coordinates. Their symbols carry the signs
    that the box gives them, so each setting has its own.
    """

    sides: tuple[Side, ...]
    punctured: bool = False
    _real: set[Any] = field(default_factory=set, compare=False, repr=False)

    @classmethod
    def space(cls, d: int) -> Setting:
        return cls((LINE,) * d)

    @property
    def d(self) -> int:
        return len(self.sides)

    def symbol(self, name: str) -> Any:
        if (i := vectors.coordinate(name)) is None:
            return self._lengths[name]
        low, facts = self.sides[i][0], {"real": True}
        if low >= 0:
            facts["positive" if low else "nonnegative"] = True
        if self.punctured and self.d == 1:
            facts["nonzero"] = True
        return Symbol(name, **facts)

    @cached_property
    def _lengths(self) -> dict[str, Any]:
        away = self.punctured or any(low > 0 or high < 0 for low, high in self.sides)
        square = {"positive" if away else "nonnegative": True}
        inner = {"nonnegative" if all(low >= 0 for low, _ in self.sides) else "real": True}
        facts = {vectors.XX: square, vectors.YY: square, vectors.XY: inner}
        return {vectors.R: r} | {name: Symbol(name, **fact) for name, fact in facts.items()}

    def put(self, e: Any, values: dict[str, Any]) -> Any:
        """A formula of any setting in this one's symbols, with values for some names."""
        new = {
            s: S(values[s.name]) if s.name in values else self.symbol(s.name)
            for s in e.free_symbols
        }
        extremes = (m for m in e.atoms(Min, Max) if len(m.args) == 2 and new.keys() >= set(m.args))
        return e.xreplace(new | {m: _extreme(m.func, *map(new.get, m.args)) for m in extremes})

    def swap(self, e: Any) -> Any:
        """The formula with x and y exchanged."""
        return self.put(e, {s.name: self.symbol(_partner(s.name)) for s in e.free_symbols})

    def is_symmetric(self, formula: Formula) -> bool:
        """Whether a user's formula is symmetric, wherever it has a value."""
        try:
            e = self.meaning(formula, anywhere=False)
            return bool(e == self.swap(e))
        except UNREAL:
            return False

    def meaning(self, formula: Formula, *, anywhere: bool = True) -> Any:
        """A user's formula in SymPy. Each operation must be shown to have a value `anywhere`.

        That is asked before SymPy sees the operation, since it would cancel (r − 1)/(r − 1).
        """

        def checked(function: Any) -> Any:
            def apply(*args: Any) -> Any:
                if anywhere and not self._exists(function, *map(S, args)):
                    raise InvalidError("the formula could not be shown to have a value everywhere")
                return function(*args)

            return apply

        power, arcsine = checked(Pow), checked(asin)
        arithmetic = {f.__name__: checked(f) for f in _PARTIAL} | {
            "^": power,
            "whole_power": power,
            "/": lambda a, b: a * power(b, -1),
            "sqrt": lambda a: power(a, S.Half),
            "acos": lambda a: pi / 2 - arcsine(a),
            "sinc": sinc,
            "min": partial(_extreme, Min),
            "max": partial(_extreme, Max),
        }
        symbols = {name: self.symbol(name) for name in formula.variables}
        return formula.evaluate({**symbolic(), **arithmetic}, symbols)

    def is_real(self, e: Any) -> bool:
        """Whether e is a formula of this setting that has a real value everywhere."""
        if e.is_Symbol:
            index = vectors.coordinate(e.name)
            known = e.name in self._lengths if index is None else index < self.d
            return known and e == self.symbol(e.name)
        if e in self._real or e.is_Rational or e in (pi, sympy.E):
            return True
        if not (e.func in _TOTAL + _PARTIAL and all(map(self.is_real, e.args))):
            return False
        if e.func in _TOTAL or self._exists(e.func, *e.args):
            self._real.add(e)
        return e in self._real

    def _exists(self, function: Any, a: Any, b: Any = None) -> bool:
        if function is Pow and b.is_Integer:
            return bool(b >= 0) or self.is_positive(a) or self.is_positive(a**2)
        if function is Pow:
            return self.is_positive(a) or (self.is_nonnegative(a) and self.is_nonnegative(b))
        if function is matern:
            return bool(a.is_number and a.is_positive) and self.is_nonnegative(b)
        if function is asin:
            return self.is_nonnegative(1 - a**2)
        return self.is_positive(a if function is log else cos(a) ** 2)

    def is_positive(self, e: Any) -> bool:
        return self._has_sign(e, "is_positive")

    def is_nonnegative(self, e: Any) -> bool:
        return self._has_sign(e, "is_nonnegative")

    def _has_sign(self, e: Any, sign: str) -> bool:
        """Factor by factor, for an e that has a value."""
        if getattr(e, sign):
            return True
        if terms(e) > MAX_TERMS:
            return False
        flips = 0
        for factor in sympy.Mul.make_args(sympy.factor(e)):
            base, power = factor.args if factor.is_Pow else (factor, S.One)
            if getattr(factor, sign) or any(getattr(f, sign) for f in self._shifted(base)):
                continue
            if not (power.is_Integer and any(getattr(f, sign) for f in self._shifted(-base))):
                return False
            flips += int(power)
        return flips % 2 == 0

    def _shifted(self, e: Any) -> Iterator[Any]:
        """e with bounded quantities written as a bound plus or minus a new symbol ≥ 0."""
        yield e
        xx, xy, yy = map(self.symbol, (vectors.XX, vectors.XY, vectors.YY))
        # Cauchy–Schwarz, and ‖x ∓ y‖² ≥ 0.
        flat = e.expand().xreplace({xy**2: xx * yy - _gap()})
        yield from (flat.xreplace({xy: s * (xx + yy - _gap()) / 2}).expand() for s in (1, -1))
        e = self._in_coordinates(e)
        ranges: dict[Any, Side] = dict.fromkeys(e.atoms(sin, cos, sympy.tanh), (-1, 1))
        for s in e.free_symbols:
            if (i := vectors.coordinate(s.name)) is not None:
                ranges[s] = self.sides[i]
        for end, way in ((0, 1), (1, -1)):
            finite = (q for q, side in ranges.items() if math.isfinite(side[end]))
            yield e.xreplace({q: S(ranges[q][end]) + way * _gap() for q in finite}).expand()

    def same(self, a: Any, b: Any) -> bool:
        """Whether two formulas, each with a value everywhere, are equal."""
        if a == b or (gap := a - b) == 0:
            return True
        if terms(gap) > 2 * MAX_TERMS:
            return False
        gap = self._in_coordinates(gap)
        if self.d > 1 or not gap.has(Min, Max, Abs):
            return _vanishes(gap)
        return _vanishes(gap) or all(_vanishes(self.ordered(e)) for e in (gap, self.swap(gap)))

    def ordered(self, e: Any) -> Any:
        """On the line, e where x ≤ y."""
        x, y = self.symbol("x1"), self.symbol("y1")
        return self._in_coordinates(e).xreplace({Min(x, y): x, Max(x, y): y, Abs(x - y): y - x})

    def _in_coordinates(self, e: Any) -> Any:
        """On the line, e in x1 and y1 alone. Elsewhere it is left as it is."""
        if self.d > 1:
            return e
        x, y = self.symbol("x1"), self.symbol("y1")
        products = {vectors.XX: x * x, vectors.XY: x * y, vectors.YY: y * y}
        return self.put(e, products | {vectors.R: Abs(x - y)})


def side_of(e: Any) -> str:
    """The points on which a formula depends: "", "x", "y" or "xy"."""
    names = {s.name for s in e.free_symbols}
    return "".join(p for p in "xy" if any(p in name or name == vectors.R for name in names))


def terms(e: Any) -> int:
    """A bound on the number of terms that multiplying out gives, capped."""
    cap, sizes = 2 * MAX_TERMS + 1, [terms(arg) for arg in e.args]
    if e.is_Pow and e.exp.is_Rational:
        size = math.comb(min(math.ceil(abs(e.exp)), cap) + sizes[0] - 1, sizes[0] - 1)
        size = size if e.exp.is_Integer or abs(e.exp) > 1 else math.isqrt(size)
    elif e.is_Add or e.is_Mul:
        size = sum(sizes) if e.is_Add else math.prod(sizes)
    else:
        size = math.isqrt(max(sizes, default=1))  # a function is one term, but its inside costs
    return cap if cap in sizes else min(size, cap)


def without_squared_waves(e: Any) -> Any:
    """e with each even power of a sine or cosine written in the cosine of twice the angle."""
    return e.replace(
        lambda p: p.is_Pow and p.base.func in (sin, cos) and p.exp.is_even and p.exp > 0,
        lambda p: ((1 + (-1) ** (p.base.func is sin) * cos(2 * p.base.args[0])) / 2) ** (p.exp / 2),
    )


def _vanishes(e: Any) -> bool:
    if e.expand() == 0:
        return True
    e = without_squared_waves(e.replace(Abs, lambda t: Abs(sympy.factor(t))))
    # cos and sinc are even.
    e = e.replace(lambda f: f.func in (cos, sinc), lambda f: f.func(_up_to_sign(f.args[0])))
    e = e.replace(
        lambda p: p.is_Pow and not p.exp.is_Integer,
        lambda p: (
            sympy.exp(p.exp * log(p.base))
            if p.base.is_number and p.base.is_positive and not p.exp.is_number
            else sympy.factor(p.base) ** p.exp
        ),
    )
    return bool(e.as_numer_denom()[0].expand() == 0)


def _extreme(function: Any, a: Any, b: Any) -> Any:
    # SymPy takes milliseconds to find that it cannot order two coordinates.
    return function(a, b, evaluate=not (a.is_Symbol and b.is_Symbol and a != b))


def _up_to_sign(t: Any) -> Any:
    return sympy.Mul(*(f.args[0] if f.func is Abs else f for f in sympy.Mul.make_args(t))).expand()


def _partner(name: str) -> str:
    return name if name == vectors.XY else name.translate(str.maketrans("xy", "yx"))


def _gap() -> Any:
    return sympy.Dummy(nonnegative=True)
