"""exp, log, sin and their kin on arrays of floats, each with a proved bound on its error.

The C library promises nothing for these, and Arb takes microseconds for each element. Here they are
Taylor polynomials in +, −, ×, ÷ and √, which IEEE 754 rounds correctly.

In the comments u = 2⁻⁵³. Horner's rule rounds the term of degree i at most 2i + 2 times, its
coefficient included, and 3i + 2 times if the variable is a rounded square. Each series is cut where
the rest is below u/10 of its sum. Every function returns a value and an error of at least
32u·|value| + TINY, and the comments count less than 28u, so the error may itself be rounded.
Outside the range that a function covers, the error is infinite or nan.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np
from flint import arb, ctx
from numpy.typing import NDArray

from foldproof.numbers.exact import BITS, nearest, to_fraction

Floats = NDArray[np.float64]

TINY = 2.0**-1000
"""Covers underflow: a product is off by at most 2⁻¹⁰⁷⁵ beyond its relative error."""


class Value(NamedTuple):
    """The true value lies within `error` of `value`."""

    value: Floats
    error: Floats


def _in_parts(number: arb, count: int) -> list[float]:
    """Floats that add up to a number. All but the last have 33 bits, so k·part is exact for a
    whole k below 2²⁰."""
    rest, parts = to_fraction(number.mid()), []
    for _ in range(count - 1):
        mantissa, exponent = math.frexp(rest)
        parts.append(math.ldexp(round(mantissa * 2**33), exponent - 33))
        rest -= Fraction(parts[-1])
    return [*parts, float(rest)]


with ctx.workprec(BITS):
    _LOG_TWO = _in_parts(arb(2).log(), 2)
    _RIGHT_ANGLE = _in_parts(arb.pi() / 2, 3)

_EXP = [1 / math.factorial(i) for i in range(15)]
_SIN = [(-1) ** i / math.factorial(2 * i + 1) for i in range(9)]
_COS = [(-1) ** i / math.factorial(2 * i) for i in range(9)]
_ATANH = [1 / (2 * i + 1) for i in range(12)]


@np.errstate(all="ignore")
def exp(x: Floats) -> Value:
    """e^x = 2^k·e^r with |r| < 0.35, for x ≤ 700. Below −700 it is less than TINY."""
    clipped = np.fmin(np.fmax(x, -700.0), 700.0)
    k = np.rint(clipped * (1 / math.log(2)))
    r = clipped - k * _LOG_TWO[0] - k * _LOG_TWO[1]  # off by less than u
    # Horner's rule adds (2 + 2|r|)·e^|r|·u, which is less than 6u·e^r: 7u in all.
    return _rounded(np.ldexp(_horner(_EXP, r), k.astype(np.int32)), x <= 700)


@np.errstate(all="ignore")
def log(x: Floats) -> Value:
    """log x = k·log 2 + 2·atanh s, where x = 2^k·m and s = (m − 1)/(m + 1), so |s| < 0.18."""
    m, k = np.frexp(x)
    small = m < math.sqrt(0.5)
    m = np.where(small, 2 * m, m)
    s = (m - 1) / (m + 1)
    # The terms are off by 2u and 6u. The second is at most half the first, if k ≠ 0: 12u in all.
    value = (k - small) * sum(_LOG_TWO) + 2 * s * _horner(_ATANH, s * s)
    return _rounded(value, (x > 0) & (x < np.inf))


@np.errstate(all="ignore")
def sin_and_cos(x: Floats) -> tuple[Value, Value]:
    """Both, from x = k·π/2 + r with |r| < 0.79, for |x| ≤ 10⁶."""
    covered = np.abs(x) <= 1e6
    x = np.where(covered, x, 0.0)
    k = np.rint(x * (2 / math.pi))
    # Three subtractions, each of a result below |r| + |k|·2⁻³², are off by 3u·|r| + |k|·2⁻⁸³.
    r = x - k * _RIGHT_ANGLE[0] - k * _RIGHT_ANGLE[1] - k * _RIGHT_ANGLE[2]
    # The first part is 4u of either result, and Horner's rule adds 6u.
    square, quadrant = r * r, k.astype(np.int32)
    s, c = r * _horner(_SIN, square), _horner(_COS, square)
    odd, sign, shift = (quadrant & 1) == 1, 1 - (quadrant & 2), np.abs(k) * 2.0**-80
    sine, cosine = sign * np.where(odd, c, s), sign * np.where(odd, -s, c)
    return _rounded(sine, covered, shift), _rounded(cosine, covered, shift)


def sin(x: Floats) -> Value:
    return sin_and_cos(x)[0]


def cos(x: Floats) -> Value:
    return sin_and_cos(x)[1]


@np.errstate(all="ignore")
def tanh(x: Floats) -> Value:
    """tanh |x| = −t/(2 + t) with t = e^(−2|x|) − 1."""
    r = -2 * np.abs(x)
    # The series is off by 5u of t, and the difference by (7·0.71/0.29 + 1)u < 19u. The quotient
    # magnifies that by 2/(2 + t), which is 1.17 where the difference is worst, and adds 2u.
    t = np.where(r > -0.35, r * _horner(_EXP[1:], r), exp(r).value - 1)
    return _rounded(np.copysign(t / (2 + t), x), ~np.isnan(x))


@np.errstate(all="ignore")
def atan(x: Floats) -> Value:
    """Halve the angle three times, which leaves a tangent below 0.2."""
    t = np.clip(x, -(2.0**100), 2.0**100)
    for _ in range(3):
        t = t / (1 + np.sqrt(1 + t * t))  # off by 4u, and atan magnifies no relative error
    return _rounded(8 * t * _horner(_ATANH, -t * t), ~np.isnan(x))  # 16u in all


@np.errstate(all="ignore")
def asin(x: Floats) -> Value:
    return atan(x / np.sqrt((1 - x) * (1 + x)))  # the tangent adds 4u


@np.errstate(all="ignore")
def erf(x: Floats) -> Value:
    """Taylor's polynomial at the nearest multiple of 1/8. Past 6, erf is within u/5 of 1."""
    size = np.fmin(np.abs(x), 6.0)
    knot = np.rint(8 * size)
    # The step is exact. The terms are at most 2.01, 1.01 and together 0.1 times erf x: 10u in all.
    value = _horner(_erf_series()[:, knot.astype(np.intp)], size - knot / 8)
    return _rounded(np.copysign(value, x), ~np.isnan(x))


@cache
def _erf_series() -> Floats:
    """A column for each knot t. The slope g of erf has g′ = −2x·g, which gives its coefficients.

    By Cramér's bound on the Hermite functions, coefficient 13 is below 3·10⁻⁴ everywhere.
    """
    columns = []
    with ctx.workprec(BITS):
        for t in (arb(k) / 8 for k in range(49)):
            g = [arb(0), 2 / arb.pi().sqrt() * (-t * t).exp()]
            for n in range(1, 12):
                g.append(-2 * (t * g[-1] + g[-2]) / n)
            columns.append([nearest(t.erf()), *(nearest(g[n] / n) for n in range(1, 13))])
    return np.array(columns).T


def _horner(coefficients: Sequence[float] | Floats, x: Floats) -> Floats:
    total = coefficients[-1] * x
    for coefficient in coefficients[-2:0:-1]:
        total += coefficient
        total *= x
    return total + coefficients[0]


def _rounded(value: Floats, covered: NDArray[np.bool_], more: Floats | float = 0.0) -> Value:
    return Value(value, np.where(covered, 2.0**-48 * np.abs(value) + (TINY + more), np.inf))
