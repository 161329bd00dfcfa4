"""A formula as a tree, with one meaning in each arithmetic: floats, balls, intervals, SymPy."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from flint import arb
from numpy.typing import ArrayLike

from foldproof.numbers.affine import Affine
from foldproof.numbers.exact import BITS, ball, decimal, round_up, to_fraction
from foldproof.numbers.functions import ELEMENTARY, Arithmetic, ball_power, column
from foldproof.numbers.interval import EVERYTHING, PI, ZERO, Floats, Interval, quietly
from foldproof.numbers.jet import Jet

_OPERATORS: Arithmetic = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
    "neg": operator.neg, "abs": abs, "whole_power": operator.pow,
}  # fmt: skip
_LONG = 16
"""A longer sum or product is printed flat, however it is grouped."""


def _operators(op: str) -> tuple[Any, Any]:
    return lambda a, b: a.of(op, a, b), lambda a, b: a.of(op, b, a)


@dataclass(frozen=True)
class Formula:
    """`op` applied to `args`. A "number" holds a Fraction in `leaf`, and a "variable" its name."""

    op: str
    args: tuple[Formula, ...] = ()
    leaf: Any = None

    @classmethod
    def number(cls, value: Fraction) -> Formula:
        return cls("number", leaf=value)

    @classmethod
    def variable(cls, name: str) -> Formula:
        return cls("variable", leaf=name)

    @classmethod
    def of(cls, op: str, *args: Formula | float) -> Formula:
        """`op` applied to formulas or numbers. Python's operators build formulas this way too."""
        return cls(
            op, tuple(x if isinstance(x, Formula) else cls.number(Fraction(x)) for x in args)
        )

    __add__, __radd__ = _operators("+")
    __sub__, __rsub__ = _operators("-")
    __mul__, __rmul__ = _operators("*")
    __truediv__, __rtruediv__ = _operators("/")
    __pow__, __rpow__ = _operators("^")

    def __neg__(self) -> Formula:
        return Formula.of("neg", self)

    @cached_property
    def variables(self) -> frozenset[str]:
        mine = [self.leaf] if self.op == "variable" else []
        return frozenset(mine).union(*(arg.variables for arg in self.args))

    @property
    def is_constant(self) -> bool:
        known = self.op in (*FLOATS, *_OPERATORS, "largest")
        return known and all(arg.is_constant for arg in self.args)

    def parts(self) -> Iterator[Formula]:
        """The formula and all that it is made of, each part before whatever uses it."""
        for arg in self.args:
            yield from arg.parts()
        yield self

    @property
    def whole_exponent(self) -> int | None:
        """An exponent that is a whole number as written. No other admits a negative base."""
        power = self.args[1] if self.op == "^" else None
        whole = power is not None and power.op == "number" and power.leaf.denominator == 1
        return int(self.args[1].leaf) if whole else None

    def substitute(self, **values: Formula) -> Formula:
        if self.op == "variable":
            return values.get(self.leaf, self)
        return Formula(self.op, tuple(arg.substitute(**values) for arg in self.args), self.leaf)

    def evaluate(self, arithmetic: Arithmetic, values: Mapping[str, Any]) -> Any:
        """The value in any arithmetic. `Formula.__call__`, `ball`, `jet` and `sympy` are four."""
        op, args = self.op, self.args
        if op == "variable":
            return values[self.leaf]
        if op == "number":
            return arithmetic[op](self.leaf)
        if op == "largest":
            operands = [arg.evaluate(arithmetic, values) for arg in args[1:]]
            return _largest(int(args[0].leaf), operands, arithmetic)
        if (n := self.whole_exponent) is not None:
            op, operands = "whole_power", [args[0].evaluate(arithmetic, values), n]
        else:
            operands = [arg.evaluate(arithmetic, values) for arg in args]
        return (arithmetic[op] if op in arithmetic else _OPERATORS[op])(*operands)

    @quietly
    def __call__(self, **values: ArrayLike) -> Floats:
        """Evaluate in float64, with nan where the formula is undefined."""
        arrays = {name: np.asarray(value, dtype=float) for name, value in values.items()}
        zero = np.zeros(np.broadcast_shapes(*(array.shape for array in arrays.values())))
        return self.evaluate(FLOATS, arrays) + zero

    def ball(self, **values: Any) -> arb:
        """Enclose the value at exact numbers or balls, at the current precision."""
        return self.evaluate(BALLS, {name: ball(value) for name, value in values.items()})

    def rational(self, **values: Any) -> Fraction | None:
        """The exact value at exact numbers, or None if rational arithmetic does not give it."""
        try:
            return self.evaluate(_RATIONALS, {name: to_fraction(x) for name, x in values.items()})
        except (KeyError, ZeroDivisionError):
            return None

    def jet(self, **values: Jet) -> Jet:
        """Enclose the values and the slopes over arrays of boxes."""
        result = self.evaluate(JETS, values)
        shape = np.broadcast_shapes(*(jet.value.lo.shape for jet in values.values()))
        return Jet(result.value.broadcast(shape), result.slopes)

    def sympy(self, **values: Any) -> Any:
        """The same formula in SymPy. Variables that are not given become real symbols."""
        import sympy

        symbols = {name: sympy.Symbol(name, real=True) for name in self.variables}
        return self.evaluate(symbolic(), symbols | values)

    def __str__(self) -> str:
        return self._text()[0]

    def _text(self) -> tuple[str, int]:
        """The text, and how tightly its outermost operator binds."""

        def part(index: int, least: int) -> str:
            return self.args[index]._bracketed(least)

        match self.op:
            case "number":
                short = decimal(self.leaf, 20)
                text = short if Fraction(short) == self.leaf else str(self.leaf)
                return text, 1 if self.leaf < 0 or "/" in text else 4
            case "variable" | "pi":
                return self.leaf or "pi", 4
            case "either":
                return self.args[0]._text()
            case "neg":
                return f"-{part(0, 3)}", 1
            case "+" | "*" if len(terms := list(self._operands())) > _LONG:
                least = 1 if self.op == "+" else 2
                sign = " + " if self.op == "+" else "*"
                return sign.join(term._bracketed(least) for term in terms), least
            case "+" | "-":
                return f"{part(0, 1)} {self.op} {part(1, 2)}", 1
            case "*" | "/":
                return f"{part(0, 2)}{self.op}{part(1, 3)}", 2
            case "^":
                return f"{part(0, 4)}^{part(1, 4)}", 3
        return f"{self.op}({', '.join(map(str, self._operands()))})", 4

    def _bracketed(self, least: int) -> str:
        text, binding = self._text()
        return text if binding >= least else f"({text})"

    def _operands(self) -> Iterator[Formula]:
        for arg in self.args:
            yield from arg._operands() if arg.op == self.op in ("min", "max", "+", "*") else [arg]


ONE = Formula.number(Fraction(1))


def power(base: Formula, exponent: int | Fraction) -> Formula:
    """base^exponent, simplified if that is 0 or 1."""
    if exponent in (0, 1):
        return base if exponent else ONE
    return base**exponent


def _largest(k: int, values: list[Any], arithmetic: Arithmetic) -> Any:
    """The k-th largest value, by an insertion sort that needs only max and min."""
    top: list[Any] = []
    for value in values:
        for i, other in enumerate(top):
            top[i], value = arithmetic["max"](other, value), arithmetic["min"](other, value)
        top = [*top, value][:k]
    return top[-1]


def _float(value: Fraction) -> np.float64:
    return np.float64(value if abs(value) < 2**1023 else round_up(value))


FLOATS: Arithmetic = column("floats") | {
    "number": _float,
    "pi": lambda: np.float64(np.pi),
    "^": lambda x, power: np.where(x < 0, np.nan, np.power(x, power)),
    "min": np.minimum,
    "max": np.maximum,
    "atan2": lambda y, x: np.arctan2(y + 0.0, x + 0.0),  # −0.0 is 0, on the upper side of the jump
    "relu": lambda x: np.maximum(x, 0.0),
    "tri": lambda x: np.abs(x - np.rint(x)),
    # The last three are written only by removable.py. either(f, g, u) holds two equal formulas, of
    # which g is the one to use near u = 0. xlogx(w) is w·log w, and is enclosed only for small w.
    "either": lambda f, g, u: np.where((np.abs(u) < 1e-5) & np.isfinite(g), g, f),
    "share": lambda: np.float64(0.5),
    "xlogx": lambda w: np.where(w == 0, 0.0, w * np.log(w)),
}


_RATIONALS: Arithmetic = {
    "number": Fraction,
    "min": min,
    "max": max,
    "relu": lambda x: max(x, Fraction(0)),
    "tri": lambda x: abs(x - round(x)),
}


def _ball_whole_power(x: arb, power: int) -> arb:
    # Arb's own power is nan on a ball around zero.
    if power < 0:
        return 1 / _ball_whole_power(x, -power)
    if power < 2:
        return x if power else arb(1)
    half = _ball_whole_power(x, power // 2)
    return half * half * x if power % 2 else half * half


def _ball_xlogx(w: arb) -> arb:
    # It falls from 0 until w = 1/e.
    top = w.upper()
    return arb("nan") if not top < 0.36 else arb(0).union(top * top.log()) if top > 0 else arb(0)


def _jet_xlogx(w: Jet) -> Jet:
    top = Interval.point(np.maximum(w.value.hi, 1e-300))
    value = (top * top.rising("log")).hull(ZERO).where(top.hi < 0.36, EVERYTHING)
    return Jet(value, dict.fromkeys(w.slopes, EVERYTHING))


def _jet_either(f: Jet, g: Jet, u: Jet) -> Jet:
    # Where u is 0, f may be 0·∞, which intervals take for 0 whatever the limit is.
    near = (u.value.lo <= 0) & (u.value.hi >= 0) & np.isfinite(g.value.magnitude)
    slopes = {axis: EVERYTHING.where(near, slope) for axis, slope in f.slopes.items()}
    return Jet(EVERYTHING.where(near, f.value), slopes).meet(g)


def _ball_tri(x: arb) -> arb:
    if not abs(x) < 2**BITS:
        return arb(0.25, 0.25) if x.is_finite() else x
    centre = to_fraction(x.mid()) if abs(x.mid()) > 2.0**-1000 else Fraction(0)
    # tri is 1-Lipschitz, so the distance to the centre becomes the radius.
    return ball(abs(centre - round(centre))) + arb(0, abs(x - ball(centre)).upper())


BALLS: Arithmetic = column("balls") | {
    "number": ball,
    "pi": arb.pi,
    "whole_power": _ball_whole_power,
    "^": ball_power,
    "min": arb.min,
    "max": arb.max,
    "atan2": arb.atan2,
    "relu": lambda x: x.max(arb(0)),
    "tri": _ball_tri,
    "either": lambda f, g, u: g if not f.is_finite() or g.rad() < f.rad() else f,
    "share": lambda: arb(0.5, 0.5),
    "xlogx": _ball_xlogx,
}


def _enclosures(kind: Any) -> dict[str, Any]:
    """What jets and affine forms have in common."""
    return {name: getattr(kind, name) for name in ("min", "max", "tri", "atan2")} | {
        "number": lru_cache(maxsize=1024)(lambda value: kind.constant(Interval.around(value))),
        "pi": lambda: kind.constant(PI),
        "^": kind.real_power,
        "relu": lambda x: x.max(kind.constant(0.0)),
    }


AFFINE: Arithmetic = column("affine") | _enclosures(Affine)
JETS: Arithmetic = {
    **column("jets"),
    **_enclosures(Jet),
    "either": _jet_either,
    "share": lambda: Jet.constant(Interval(np.array(0.0), np.array(1.0))),
    "xlogx": _jet_xlogx,
}


def symbolic() -> Arithmetic:
    """SymPy's arithmetic. It is made on request, because SymPy is slow to import."""
    import sympy

    return {name: getattr(sympy, name) for name in ELEMENTARY} | {
        "number": lambda value: sympy.Rational(value.numerator, value.denominator),
        "pi": lambda: sympy.pi,
        "^": sympy.Pow,
        "atan2": sympy.atan2,
        "min": sympy.Min,
        "max": sympy.Max,
        "relu": lambda x: sympy.Max(x, 0),
        "tri": lambda x: abs(x - sympy.floor(x + sympy.S.Half)),
    }
