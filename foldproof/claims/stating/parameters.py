"""The values that a parameter may take, and which of them are worth trying first."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from numbers import Rational
from random import Random
from typing import Any

import numpy as np
import sympy

from foldproof.arguments import Real, rational, whole
from foldproof.display.escapes import joined
from foldproof.display.formulas import formula
from foldproof.errors import InputError
from foldproof.numbers.exact import decimal

FEW = 48
"""Ranges with no more combinations than this are checked in full at once."""
_RUNGS = 8
"""How many values a long range is first tried at."""
_FAR = 10
_SIGNS = {"positive", "nonnegative", "negative", "nonpositive"}


@dataclass(frozen=True, init=False)
class Reals:
    """The real numbers from `low` to `high`, both included. An end may be `sympy.oo` or `-oo`."""

    low: Fraction | float
    high: Fraction | float

    def __init__(self, low: Real, high: Real) -> None:
        object.__setattr__(self, "low", -math.inf if low == -math.inf else rational(low, "low"))
        object.__setattr__(self, "high", math.inf if high == math.inf else rational(high, "high"))
        if self.low >= self.high:
            raise InputError(f"Reals({low}, {high}) is empty or a point; give low < high")

    @property
    def tried(self) -> tuple[Fraction, Fraction]:
        """The ends of the part in which instances are sought."""
        finite = [Fraction(x) for x in (self.low, self.high) if math.isfinite(x)]
        size = _FAR * max([Fraction(1), *(abs(x) for x in finite)])
        return Fraction(max(self.low, -size)), Fraction(min(self.high, size))

    def __contains__(self, x: Fraction) -> bool:
        return self.low <= x <= self.high

    def __str__(self) -> str:
        return f"[{shown(self.low)}, {shown(self.high)}]"


@dataclass(frozen=True, init=False)
class Integers:
    """Every whole number from `low` up, as a parameter's range. Only a proof covers them all.

    The first `tried` of them are also checked as instances.
    """

    low: int
    tried: int

    def __init__(self, low: int, tried: int = 6) -> None:
        object.__setattr__(self, "low", whole(low, "low", least=0))
        object.__setattr__(self, "tried", whole(tried, "tried", most=FEW))


def shown(value: Any) -> str:
    """A parameter as text that reads back as the same value."""
    if isinstance(value, Fraction):
        short = decimal(value, 20)
        return short if Fraction(short) == value else str(value)
    return getattr(value, "__name__", None) or str(value)


def described(point: Mapping[str, Any]) -> str:
    """Parameters as in "d = 3, R = 1"."""
    return ", ".join(f"{name} = {shown(x)}" for name, x in point.items() if x is not None)


def exact(value: Any, name: str) -> Any:
    """A whole number as an int and any other number as a Fraction. The rest stays as it is."""
    if isinstance(value, bool) or not isinstance(value, Rational | float | np.number):
        return value
    number = rational(value, name)  # type: ignore[arg-type]
    return int(number) if number.denominator == 1 else number


def is_number(value: Any) -> bool:
    return isinstance(value, int | Fraction) and not isinstance(value, bool)


def identity(value: Any) -> Any:
    """What tells two values apart. Arrays or networks that differ may print alike."""
    return value if is_number(value) or isinstance(value, str) else (id(value),)


def unassumed(symbol: Any, value: Any) -> str | None:
    """What a number lacks of its symbol's assumptions, by which SymPy has simplified formulas."""
    return _lacks(symbol, value) if is_number(value) else None


@lru_cache(4096, typed=True)
def _lacks(symbol: Any, value: Any) -> str | None:
    assumed = symbol.assumptions0
    for name in sorted(
        sympy.failing_assumptions(sympy.S(value), **assumed), key=lambda n: (not assumed[n], len(n))
    ):
        return f"the symbol {symbol} is declared {'' if assumed[name] else 'not '}{name}"
    return None


@dataclass(frozen=True)
class Parameter:
    """A symbol and its values: a `range` or Reals to search, or a list to go through."""

    symbol: Any
    values: range | Reals | tuple[Any, ...]
    least: int | None = None
    """For Integers, the first of them. Then `values` holds only those that are tried."""

    @classmethod
    def of(cls, symbol: Any, values: Any) -> Parameter:
        if isinstance(values, Integers):
            return cls(symbol, range(values.low, values.low + values.tried), values.low)
        if isinstance(values, np.ndarray) and values.ndim == 1:
            values = values.tolist()
        if isinstance(values, list | tuple):
            values = tuple(exact(value, symbol.name) for value in values)
        elif not isinstance(values, range | Reals):
            raise InputError(f"{symbol} takes {values!r}; give a range, Reals, Integers or a list")
        if not values:
            raise InputError(f"{symbol} has no values in {values}; give it at least one")
        if isinstance(values, Reals) and symbol.is_integer:
            raise InputError(f"{symbol} is a whole number; give it a range, not Reals")
        return cls(
            symbol, values[::-1] if isinstance(values, range) and values.step < 0 else values
        )

    @property
    def name(self) -> str:
        return self.symbol.name

    @property
    def is_endless(self) -> bool:
        """Whether it can grow without end, or be positive and shrink, as an order needs."""
        if not isinstance(self.values, Reals):
            return self.least is not None
        vanishing = self.values.low <= 0 and bool(self.symbol.is_positive)
        return vanishing or math.inf in (-self.values.low, self.values.high)

    @property
    def statement(self) -> str:
        """The values that the claim covers, without those that the symbol's declaration bars."""
        name, values, declared = formula(self.symbol), self.values, self.symbol.assumptions0
        if isinstance(values, tuple):
            allowed = (shown(x) for x in values if not self.objection(x))
            return joined([name, " in {", ", ".join(allowed), "}"])
        if isinstance(values, Reals):
            low, high = values.low, values.high
        else:
            low, high = values[0], math.inf if self.least is not None else values[-1]
        if declared.get("nonnegative"):
            low = max(low, int(isinstance(values, range) and bool(declared.get("positive"))))
        if declared.get("nonpositive"):
            high = min(high, 0)
        above, below = ("<" if end == 0 and declared.get("nonzero") else "≤" for end in (low, high))
        if high < math.inf:
            parts = [f"{shown(low)} {above} " if low > -math.inf else "", name]
            parts.append(f" {below} {shown(high)}")
        elif low > -math.inf:
            parts = [name, f" {'>' if above == '<' else '≥'} {shown(low)}"]
        else:
            parts = ["real ", name]
        if isinstance(values, range) and values.step > 1:
            parts.append(f" in steps of {values.step} from {values[0]}")
        return joined([*parts, *(f" ({kind})" for kind in self._kinds())])

    @property
    def is_left_out(self) -> bool:
        """Whether it is an option whose only value is None."""
        return isinstance(self.values, tuple) and all(x is None for x in self.values)

    def _kinds(self) -> list[str]:
        """What the symbol is declared to be beyond its sign, such as even, in the fewest words."""
        declared = self.symbol.assumptions0
        said = {kind: True for kind in _SIGNS if declared.get(kind)}
        said |= (
            {"real": True, "integer": True} if isinstance(self.values, range) else {"real": True}
        )
        kinds = []
        for kind in sorted(declared, key=lambda kind: (not declared[kind], len(kind), kind)):
            if sympy.Dummy(**said).assumptions0.get(kind) != declared[kind]:
                said[kind] = declared[kind]
                kinds.append(kind if declared[kind] else f"not {kind}")
        return kinds

    def read(self, given: Any) -> Any:
        """A value from a caller or the command line, as this parameter's builder expects it."""
        listed = self.values if isinstance(self.values, tuple) else ()
        if isinstance(given, str):
            places = {f"@{i}": known for i, known in enumerate(listed, 1)}
            for text, known in (*places.items(), *((shown(known), known) for known in listed)):
                if given == text:
                    return known
        if not all(value is None or is_number(value) for value in listed):
            return given
        number = rational(given, self.name)
        return number if isinstance(self.values, Reals) else exact(number, self.name)

    def spelling(self, value: Any) -> str | None:
        """Text that `--set` reads back as this value: itself, or @k for the k-th that is listed."""
        text, listed = shown(value), self.values if isinstance(self.values, tuple) else ()
        places = [f"@{i}" for i, x in enumerate(listed, 1) if identity(x) == identity(value)]
        if identity(self.read(text)) != identity(value):
            return places[0] if places else None
        # The command line strips spaces, and splits at commas.
        return places[0] if places and not re.fullmatch(r"[\w.:/+-]+", text) else text

    def objection(self, value: Any) -> str | None:
        """Why the claim does not cover this value, if it does not."""
        if self.least is not None:
            if not (isinstance(value, int) and value >= self.least):
                return f"{self.name} is a whole number from {self.least} up"
        elif not isinstance(self.values, tuple) and value not in self.values:
            return f"outside the range of {self.name}, {self.values}"
        return unassumed(self.symbol, value)

    def ladder(self, rungs: int = _RUNGS) -> list[Any]:
        """Values that span the range, ends included. They are even in ratio if it is wide."""
        if isinstance(self.values, tuple):
            return list(self.values)
        if isinstance(self.values, range) and not self.values[rungs:]:
            return list(self.values)
        return sorted({self._at(i / (rungs - 1), digits=1) for i in range(rungs)})

    def random(self, random: Random) -> Any:
        if isinstance(self.values, tuple):
            return random.choice(self.values)
        return self._at(random.random(), digits=2)

    def between(self, a: Any, b: Any) -> Any:
        """A short value near the middle of two others; one of them if there is none between."""
        if isinstance(self.values, range):
            return self.values[(self.values.index(a) + self.values.index(b)) // 2]
        return _shortest(min(a, b) + abs(b - a) / 3, max(a, b) - abs(b - a) / 3)

    def complexity(self, value: Any) -> tuple[float, ...]:
        """Smaller is simpler: a small whole number, or a real with few digits near 1."""
        if isinstance(self.values, range):
            return abs(value), value < 0
        digits = decimal(abs(value)).partition("e")[0].replace(".", "").strip("0")
        return len(digits), abs(math.log(abs(value))) if value else 0

    def simpler(self, value: Any) -> list[Any]:
        """Values that are simpler than this one, simplest first."""
        near: Sequence[Any] = ()
        if isinstance(self.values, range):
            i = self.values.index(value)
            halves = [i + sign * 2**k for k in range(64) for sign in (-1, 1)]
            near = [x for j in halves if j >= 0 for x in self.values[j : j + 1]]
        elif isinstance(self.values, Reals):
            near = [Fraction(decimal(value, digits)) for digits in range(1, 8)]
            near = [x for x in (Fraction(0), Fraction(1), *near) if x in self.values]
        found = [
            x for x in (*self.ladder(24), *near) if self.complexity(x) < self.complexity(value)
        ]
        return sorted(found, key=self.complexity)

    def _at(self, share: float, digits: int) -> Any:
        """The value at a share of the way through the range."""
        if isinstance(self.values, range):
            last = self.values.index(self.values[-1])
            index = round((last + 1) ** share - 1 if last > 32 else last * share)
            return self.values[last if share == 1 else min(index, last)]
        assert isinstance(self.values, Reals)
        low, high = self.values.tried
        if share in (0, 1):
            return high if share else low
        if low > 0 and high > 20 * low:
            x = Fraction(decimal(float(low) ** (1 - share) * float(high) ** share, digits))
        else:
            middle, reach = low + (high - low) * Fraction(share), (high - low) / (2 * 10**digits)
            x = _shortest(middle - reach, middle + reach)
        return min(max(x, low), high)


def combinations(axes: Iterable[Parameter]) -> float:
    """In how many ways the ranges among some parameters can be given values."""
    ranges = [axis.values for axis in axes if not isinstance(axis.values, tuple)]
    return math.prod(x.index(x[-1]) + 1 if isinstance(x, range) else math.inf for x in ranges)


def _shortest(low: Fraction, high: Fraction) -> Fraction:
    """A decimal of few digits in an interval."""
    if low <= 0 <= high:
        return Fraction(0)
    rounded = (Fraction(decimal((low + high) / 2, digits)) for digits in range(1, 20))
    return next((x for x in rounded if low <= x <= high), low)
