"""Intervals with rational ends, for bounds that must stay exact to settle a tie."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from flint import arb, ctx, fmpq, fmpq_poly

from foldproof.numbers.exact import BITS, to_fmpq, to_fraction

ZERO, ONE, _TWO = fmpq(0), fmpq(1), fmpq(2)


@dataclass(frozen=True, slots=True)
class Span:
    """The numbers from `lo` to `hi`."""

    lo: fmpq = ZERO
    hi: fmpq = ZERO

    @classmethod
    def around(cls, values: Iterable[fmpq]) -> Span:
        listed = list(values)
        return cls(min(listed), max(listed))

    @classmethod
    def of_ball(cls, value: arb) -> Span:
        middle, radius = (to_fmpq(to_fraction(x)) for x in (value.mid(), value.rad()))
        return cls(middle - radius, middle + radius)

    @classmethod
    def within(cls, radius: fmpq) -> Span:
        return cls(-radius, radius)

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

    def __mul__(self, other: Span | fmpq) -> Span:
        if isinstance(other, Span):
            return Span.around(a * b for a in (self.lo, self.hi) for b in (other.lo, other.hi))
        lo, hi = self.lo * other, self.hi * other
        return Span(lo, hi) if other >= ZERO else Span(hi, lo)

    def __pow__(self, power: int) -> Span:
        through_zero = [ZERO**power] * (self.lo < ZERO < self.hi)
        return Span.around([self.lo**power, self.hi**power, *through_zero])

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
