"""Intervals with rational ends, for bounds that must stay exact to settle a tie."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import total_ordering
from typing import Any

from flint import arb, ctx, fmpq, fmpq_poly

from foldproof.numbers.exact import BITS, to_fmpq, to_fraction

ZERO, ONE, _TWO = fmpq(0), fmpq(1), fmpq(2)


@total_ordering
@dataclass(frozen=True)
class _Infinity:
    """A missing end. FLINT's rationals do not mix with Python's infinity, and here 0·∞ is 0."""

    sign: int

    def __neg__(self) -> _Infinity:
        return _Infinity(-self.sign)

    def __add__(self, other: Any) -> _Infinity:
        return self

    def __mul__(self, other: Any) -> Any:
        return self if other > ZERO else -self if other < ZERO else ZERO

    __radd__, __rmul__ = __add__, __mul__

    def __rtruediv__(self, other: Any) -> fmpq:
        return ZERO

    def __pow__(self, power: int) -> Any:
        return _Infinity(self.sign**power) if power else ONE

    def __lt__(self, other: Any) -> bool:
        return self.sign < 0 and self != other


@dataclass(frozen=True, slots=True)
class Span:
    """The numbers from `lo` to `hi`. Where an end is infinite, there is no `width` or `mid`."""

    lo: fmpq = ZERO
    hi: fmpq = ZERO

    @classmethod
    def of(cls, *ends: Any) -> Span:
        """From two exact numbers of any type, or infinities."""
        return cls(
            *(_Infinity(1 if x > 0 else -1) if abs(x) == math.inf else to_fmpq(x) for x in ends)
        )

    @classmethod
    def around(cls, values: Iterable[fmpq]) -> Span:
        listed = list(values)
        return cls(min(listed), max(listed))

    @classmethod
    def of_ball(cls, value: arb) -> Span:
        middle, radius = (to_fmpq(to_fraction(x)) for x in (value.mid(), value.rad()))
        return cls(middle - radius, middle + radius)

    @classmethod
    def of_balls(cls, *balls: arb) -> Span:
        """Their hull. A ball would not do: its radius has only 30 bits."""
        # `min` and `max` are sound here, since the ends are exact.
        return cls(min(x.lower() for x in balls).fmpq(), max(x.upper() for x in balls).fmpq())

    @classmethod
    def within(cls, radius: fmpq) -> Span:
        return cls(-radius, radius)

    @property
    def ends(self) -> tuple[Any, Any]:
        """As Fractions, or Python's infinities."""
        lo, hi = (
            x.sign * math.inf if isinstance(x, _Infinity) else to_fraction(x)
            for x in (self.lo, self.hi)
        )
        return lo, hi

    @property
    def width(self) -> fmpq:
        return self.hi - self.lo

    @property
    def mid(self) -> fmpq:
        return (self.lo + self.hi) / 2

    @property
    def magnitude(self) -> fmpq:
        return max(-self.lo, self.hi)

    def __add__(self, other: Span | fmpq) -> Span:
        if isinstance(other, Span):
            return Span(self.lo + other.lo, self.hi + other.hi)
        return Span(self.lo + other, self.hi + other)

    def __neg__(self) -> Span:
        return Span(-self.hi, -self.lo)

    def __sub__(self, other: Span | fmpq) -> Span:
        return self + -other

    def __mul__(self, other: Span | fmpq) -> Span:
        if isinstance(other, Span):
            return Span.around(a * b for a in (self.lo, self.hi) for b in (other.lo, other.hi))
        lo, hi = self.lo * other, self.hi * other
        return Span(lo, hi) if other >= ZERO else Span(hi, lo)

    def __truediv__(self, other: Span) -> Span:
        if other.lo <= ZERO <= other.hi:
            return Span.of(-math.inf, math.inf)
        return self * Span(1 / other.hi, 1 / other.lo)

    def __pow__(self, power: int) -> Span:
        if power < 0:
            return Span(ONE, ONE) / self**-power
        base = self if power % 2 else abs(self)
        return Span(base.lo**power, base.hi**power)

    def __abs__(self) -> Span:
        return Span(max(self.lo, -self.hi, ZERO), self.magnitude)

    def relu(self) -> Span:
        return Span(max(self.lo, ZERO), max(self.hi, ZERO))

    def hull(self, other: Span) -> Span:
        return Span(min(self.lo, other.lo), max(self.hi, other.hi))

    def meet(self, other: Span) -> Span:
        """The common part of two enclosures of one quantity."""
        return Span(max(self.lo, other.lo), min(self.hi, other.hi))

    def shortened(self, bits: int) -> Span:
        """The same span, with ends that have grown long rounded outward."""
        return Span(shortened(self.lo, bits), -shortened(-self.hi, bits))


def shortened(value: fmpq, bits: int) -> fmpq:
    """A short number as it is, and any other rounded down to `bits` binary digits.

    Sums of numbers with unrelated denominators would otherwise grow with every term.
    """
    if value.height_bits() <= bits:
        return value
    scale = _TWO ** (bits + value.q.bit_length() - value.p.bit_length())
    return (value * scale).floor() / scale


def polynomial_range(p: fmpq_poly, lo: fmpq, hi: fmpq) -> Span:
    """The values of a polynomial on an interval: exactly up to degree two, else very nearly."""
    a, b = p(lo), p(hi)
    if p.degree() == 2 and lo < (vertex := -p[1] / (2 * p[2])) < hi:
        return Span.around([a, b, p(vertex)])
    span = Span(a, b) if a <= b else Span(b, a)
    if p.degree() > 2:
        with ctx.workprec(BITS):
            for root, _ in p.derivative().complex_roots():
                place = Span.of_ball(root.real).meet(Span(lo, hi))
                if root.imag.contains(0) and place.lo <= place.hi:
                    value = Span()
                    for coefficient in reversed(p.coeffs()):
                        value = value * place + coefficient
                    span = span.hull(value.shortened(BITS))
    return span
