"""Convert between kinds of exact number, and round or print them in a chosen direction."""

import math
import sys
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from numbers import Integral, Rational
from typing import Any

import numpy as np
from flint import arb, fmpq

BITS = 192
"""Default precision of balls. Set it locally: `with flint.ctx.workprec(BITS): ...`."""


def to_fmpq(value: Any) -> fmpq:
    """The same number as a FLINT rational. A float is read as the binary number that it is."""
    if isinstance(value, fmpq | Integral):
        return value if isinstance(value, fmpq) else fmpq(int(value))
    return fmpq(*value.as_integer_ratio())


def to_fraction(value: Any) -> Fraction:
    """An exact number, or a ball of radius zero, as a Fraction of Python's own integers."""
    if isinstance(value, arb):
        mantissa, exponent = value.man_exp()
        return Fraction(int(mantissa) << max(int(exponent), 0), 1 << max(-int(exponent), 0))
    # A Fraction would keep NumPy's integers, which wrap around.
    if isinstance(value, fmpq | Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    return (
        Fraction(*value.as_integer_ratio()) if isinstance(value, np.floating) else Fraction(value)
    )


def ball(value: Any) -> arb:
    """A ball around an exact number, at the current precision."""
    return value if isinstance(value, arb) else arb(to_fmpq(value))


def nearest(value: arb) -> float:
    """The float nearest to a narrow ball."""
    return float(to_fraction(value.mid()))


def round_up(value: Any) -> float:
    """The least float that is not below an exact number, or any point of a ball."""
    if isinstance(value, float):
        return float(value)
    if isinstance(value, arb):
        if not value.is_finite():
            return math.inf
        value = value.upper()
        # Keep extreme exponents away from exact arithmetic.
        if abs(value) > sys.float_info.max:
            return math.inf if value > 0 else -sys.float_info.max
        if abs(value) < math.ulp(0.0):
            return math.ulp(0.0) if value > 0 else 0.0
    top, bottom = to_fraction(value).as_integer_ratio()
    try:
        near = top / bottom
    except OverflowError:
        return math.inf if top > 0 else -sys.float_info.max
    p, q = near.as_integer_ratio()
    return near if p * bottom >= top * q else math.nextafter(near, math.inf)


def round_down(value: Any) -> float:
    """The greatest float that is not above an exact number, or any point of a ball."""
    return 0.0 - round_up(-value)


def json_up(bound: float) -> float | None:
    """An upper bound whose shortest decimal form is one too, or None if it is infinite."""
    if math.isfinite(bound) and Fraction(str(bound)) < bound:
        bound = math.nextafter(bound, math.inf)
    return bound if math.isfinite(bound) else None


def json_down(bound: float) -> float | None:
    """A lower bound whose shortest decimal form is one too, or None if it is infinite."""
    negated = json_up(-bound)
    return None if negated is None else 0.0 - negated


def decimal_up(value: float | Fraction, digits: int = 6) -> str:
    """Print an upper bound, so that the printed number is one too.

    >>> decimal_up(Fraction(1, 3)), decimal_down(Fraction(2, 3)), decimal_up(2.5e-9)
    ('0.333334', '0.666666', '2.50001e-9')
    """
    return _decimal(value, Context(prec=digits, rounding=ROUND_CEILING))


def decimal_down(value: float | Fraction, digits: int = 6) -> str:
    """Print a lower bound, so that the printed number is one too."""
    return _decimal(value, Context(prec=digits, rounding=ROUND_FLOOR))


def decimal(value: float | Fraction, digits: int = 15) -> str:
    """Print a parameter, to the nearest of `digits` digits."""
    return _decimal(value, Context(prec=digits))


def _decimal(value: float | Fraction, context: Context) -> str:
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    number = context.divide(*map(Decimal, value.as_integer_ratio())).normalize(context)
    return format(number, "f" if -5 < number.adjusted() < 9 else "e")
