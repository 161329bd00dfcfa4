"""The one table of elementary functions. A row gives a function its meaning in each arithmetic.

The parser, SymPy, jets, derivatives and the test of where a formula is defined all read it. A row's
name is also the function's name in SymPy and in Arb.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import scipy
from flint import arb

from foldproof.numbers import elementary
from foldproof.numbers.affine import Affine
from foldproof.numbers.elementary import TINY
from foldproof.numbers.interval import EVERYTHING, PI, Floats, Interval
from foldproof.numbers.jet import Jet

Arithmetic = Mapping[str, Callable[..., Any]]
"""What each function means. Operators are Python's own unless the table overrides them."""

Apply = Callable[..., Any]
"""f("sin", x) is the sine of x, and f("pi") is π, in whatever arithmetic x belongs to."""


@dataclass(frozen=True, kw_only=True)
class Elementary:
    """A real function of one variable."""

    derivative: Callable[[Apply, Any, Any], Any]
    """From the argument x and the value y."""
    range: tuple[float, float] | None = None
    """Bounds on its values, if it is defined everywhere and has any."""
    needs: Callable[[Apply, Any], list[tuple[Any, str]]] | None = None
    """It is defined where each of these operands is "≥ 0", "> 0" or "≠ 0". None is everywhere."""
    meromorphic: bool = False
    """Whether it extends to the complex plane with no cut."""
    floats: Callable[[Floats], Floats]
    balls: Callable[[arb], arb]
    intervals: Callable[[Interval], Interval] | None = None
    affine: Callable[[Affine], Affine] | None = None
    definition: Callable[[Apply, Any], Any] | None = None
    """In terms of other rows. It serves in each arithmetic that the row leaves out."""

    def on_intervals(self, x: Interval) -> Interval:
        assert self.intervals
        y = self.intervals(x)
        return y.meet(Interval(*np.array(self.range, float))) if self.range else y

    @property
    def jets(self) -> Callable[[Jet], Jet] | None:
        return self._on_jets if self.intervals else None

    def _on_jets(self, x: Jet) -> Jet:
        y = self.on_intervals(x.value)
        return x.chain(y, self.derivative(_on_intervals, x.value, y)) if x.slopes else Jet(y, {})


def ball_power(x: arb, power: arb) -> arb:
    """Of the part that is not negative: rounding alone can cross zero."""
    if x.is_finite() and x.contains(0) and power > 0:
        return arb(0).union(x.upper() ** power)
    return x**power if x > 0 else arb("nan")


def _asin_of_ball(x: arb) -> arb:
    # As for a root, rounding alone can take a ball past ±1.
    if not x.is_finite() or abs(x) > 1:
        return arb("nan")
    return max(x.lower(), arb(-1)).asin().union(min(x.upper(), arb(1)).asin())


def _asin_of_interval(x: Interval) -> Interval:
    inside = Interval(np.clip(x.lo, -1, 1), np.clip(x.hi, -1, 1))
    return inside.rising("asin").where((x.lo <= 1) & (x.hi >= -1), EVERYTHING)


def _asin(x: Affine) -> Affine:
    # asin″ x = x/(1 − x²)^(3/2)
    m, far = x.centre, x.size * (1 + 2.0**-51)
    value, error = elementary.asin(m)
    room = (1 - far) * (1 + far)
    return x.odd(value, 1 / np.sqrt((1 - m) * (1 + m)), far / room / np.sqrt(room), error)


def _tanh(x: Affine) -> Affine:
    # |tanh″ x| = 2|tanh x|/cosh² x
    value, error = elementary.tanh(x.centre)
    tail = 8 * np.add(*elementary.exp(-1.99 * x.clearance))
    curvature = np.minimum(np.minimum(0.77, 2 * x.size), tail)
    return x.odd(value, 1 - value**2, -curvature, error * (1 + 3 * x.spread))


def _erf(x: Affine) -> Affine:
    # |erf″ x| = 4|x|·exp(−x²)/√π, and 2|x|·exp(−x²/10) < 2.72
    value, error = elementary.erf(x.centre)
    bell, doubt = elementary.exp(-(x.centre**2))  # the square's rounding moves it by less than u
    tail = 3.1 * np.add(*elementary.exp(-0.899 * x.clearance**2)) + TINY
    curvature = np.minimum(np.minimum(0.97, 2.26 * x.size), tail)
    slope = 2 / math.sqrt(math.pi) * bell
    return x.odd(value, slope, -curvature, error + 2 * (doubt + 2.0**-53) * x.spread)


def _within_one(f: Apply, x: Any) -> list[tuple[Any, str]]:
    return [(1 + x, "≥ 0"), (1 - x, "≥ 0")]


ELEMENTARY = {
    "sqrt": Elementary(
        derivative=lambda f, x, y: 0.5 / y,
        needs=lambda f, x: [(x, "≥ 0")],
        floats=np.sqrt, balls=lambda x: x.sqrt() if x > 0 else ball_power(x, arb(0.5)),
        intervals=Interval.sqrt, affine=Affine.sqrt,
    ),
    "exp": Elementary(
        derivative=lambda f, x, y: y,
        range=(0, math.inf), meromorphic=True,
        floats=np.exp, balls=arb.exp, intervals=lambda x: x.rising("exp"), affine=Affine.exp,
    ),
    "log": Elementary(
        derivative=lambda f, x, y: 1 / x,
        needs=lambda f, x: [(x, "> 0")],
        floats=np.log, balls=arb.log, intervals=lambda x: x.rising("log"), affine=Affine.log,
    ),
    "sin": Elementary(
        derivative=lambda f, x, y: f("cos", x),
        range=(-1, 1), meromorphic=True,
        floats=np.sin, balls=arb.sin,
        intervals=lambda x: x.wave("sin", x / PI - 0.5), affine=Affine.sin,
    ),
    "cos": Elementary(
        derivative=lambda f, x, y: -f("sin", x),
        range=(-1, 1), meromorphic=True,
        floats=np.cos, balls=arb.cos, intervals=lambda x: x.wave("cos", x / PI), affine=Affine.cos,
    ),
    "tan": Elementary(
        derivative=lambda f, x, y: 1 / f("cos", x) ** 2,
        needs=lambda f, x: [(f("cos", x), "≠ 0")], meromorphic=True,
        floats=np.tan, balls=arb.tan, definition=lambda f, x: f("sin", x) / f("cos", x),
    ),
    "asin": Elementary(
        derivative=lambda f, x, y: 1 / f("sqrt", 1 - x**2),
        needs=_within_one,
        floats=np.arcsin, balls=_asin_of_ball, intervals=_asin_of_interval, affine=_asin,
    ),
    "acos": Elementary(
        derivative=lambda f, x, y: -1 / f("sqrt", 1 - x**2),
        needs=_within_one,
        floats=np.arccos, balls=lambda x: arb.pi() / 2 - _asin_of_ball(x),
        definition=lambda f, x: -f("asin", x) + PI / 2,
    ),
    "atan": Elementary(
        derivative=lambda f, x, y: 1 / (1 + x**2),
        floats=np.arctan, balls=arb.atan, intervals=lambda x: x.rising("atan"), affine=Affine.atan,
    ),
    "sinh": Elementary(
        derivative=lambda f, x, y: f("cosh", x),
        meromorphic=True,
        floats=np.sinh, balls=arb.sinh, definition=lambda f, x: (f("exp", x) - f("exp", -x)) * 0.5,
    ),
    "cosh": Elementary(
        derivative=lambda f, x, y: f("sinh", x),
        meromorphic=True,
        floats=np.cosh, balls=arb.cosh, definition=lambda f, x: (f("exp", x) + f("exp", -x)) * 0.5,
    ),
    "tanh": Elementary(
        derivative=lambda f, x, y: 1 - y**2,
        range=(-1, 1), meromorphic=True,
        floats=np.tanh, balls=arb.tanh, intervals=lambda x: x.rising("tanh"), affine=_tanh,
    ),
    "erf": Elementary(
        derivative=lambda f, x, y: 2 / f("sqrt", f("pi")) * f("exp", -(x**2)),
        range=(-1, 1), meromorphic=True,
        floats=lambda x: scipy.special.erf(x), balls=arb.erf,  # SciPy loads `special` on first use
        intervals=lambda x: x.rising("erf"), affine=_erf,
    ),
}  # fmt: skip


def column(name: str) -> dict[str, Callable[[Any], Any]]:
    """Every function in one arithmetic: "floats", "balls", "jets" or "affine"."""
    meanings: dict[str, Callable[[Any], Any]] = {}
    for function, row in ELEMENTARY.items():
        if row.definition:
            meanings[function] = partial(row.definition, lambda other, x: meanings[other](x))
        meanings[function] = getattr(row, name) or meanings[function]
    return meanings


def _on_intervals(function: str, *x: Interval) -> Interval:
    return PI if function == "pi" else ELEMENTARY[function].on_intervals(*x)
