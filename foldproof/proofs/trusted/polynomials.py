"""Exact polynomials in numbered unknowns. A positive unknown may have any rational exponent."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

Rational = Fraction | int
"""A whole number is kept as an int, whose arithmetic is many times as fast."""
Monomial = tuple[tuple[int, Rational], ...]
"""Pairs (unknown, exponent) in order. The unknown −p is the whole number p, under a root."""


@dataclass(frozen=True)
class Polynomial:
    """Equal polynomials have equal `terms`, so an identity is checked by multiplying out."""

    terms: tuple[tuple[Monomial, Rational], ...]

    @classmethod
    def of(cls, terms: Iterable[tuple[Iterable[tuple[int, Rational]], Rational]]) -> Polynomial:
        total: dict[Monomial, Rational] = {}
        for factors, coefficient in terms:
            monomial, whole = _collected(tuple(factors))
            total[monomial] = total.get(monomial, 0) + coefficient * whole
        return cls(tuple(sorted((monomial, _plain(c)) for monomial, c in total.items() if c)))

    @classmethod
    def number(cls, value: Rational) -> Polynomial:
        return cls((((), _plain(value)),) if value else ())

    @classmethod
    def unknown(cls, number: int, exponent: Rational = 1) -> Polynomial:
        return cls.of([([(number, exponent)], 1)])

    @property
    def constant(self) -> Rational:
        """The term with no unknown."""
        return dict(self.terms).get((), 0)

    @property
    def is_number(self) -> bool:
        return not any(monomial for monomial, _ in self.terms)

    def __add__(self, other: Polynomial) -> Polynomial:
        return Polynomial.of(self.terms + other.terms)

    def __neg__(self) -> Polynomial:
        return Polynomial(tuple((monomial, -c) for monomial, c in self.terms))

    def __sub__(self, other: Polynomial) -> Polynomial:
        return self + -other

    def __mul__(self, other: Polynomial) -> Polynomial:
        return Polynomial.of((a + b, c * d) for a, c in self.terms for b, d in other.terms)

    def __pow__(self, power: int) -> Polynomial:
        return math.prod([self] * power, start=ONE)


@lru_cache(2**14)
def _collected(factors: Monomial) -> tuple[Monomial, Rational]:
    """The factors as a monomial, and the number that comes out from under its roots."""
    exponents: dict[int, Rational] = {}
    whole: Rational = 1
    for unknown, exponent in factors:
        exponents[unknown] = exponents.get(unknown, 0) + exponent
    for root in [unknown for unknown in exponents if unknown < 0]:
        whole *= Fraction(-root) ** math.floor(exponents[root])
        exponents[root] %= 1
    return tuple(sorted((n, _plain(k)) for n, k in exponents.items() if k)), _plain(whole)


def _plain(q: Rational) -> Rational:
    return q.numerator if q.denominator == 1 else q


ZERO, ONE = Polynomial.number(0), Polynomial.number(1)
