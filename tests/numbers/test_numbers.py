import math
import operator
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from flint import arb
from hypothesis import given, settings
from hypothesis import strategies as st

from foldproof import InputError
from foldproof.arguments import positive, rational, whole
from foldproof.numbers.exact import (
    decimal_down,
    decimal_up,
    json_down,
    json_up,
    round_down,
    round_up,
)  # fmt: skip
from foldproof.numbers.functions import ELEMENTARY
from foldproof.numbers.interval import Interval

many = settings(max_examples=max(200, settings().max_examples))
floats = st.floats(allow_nan=False, allow_infinity=False)
spans = st.lists(floats, min_size=3, max_size=3).map(sorted)


def interval(span):
    return Interval(np.array([span[0]]), np.array([span[2]]))


@many
@given(spans, spans, st.sampled_from([operator.add, operator.sub, operator.mul, operator.truediv]))
def test_arithmetic_encloses_the_exact_result(a, b, operation):
    result = operation(interval(a), interval(b))
    for x in a:
        for y in b:
            if y or operation is not operator.truediv:
                exact = operation(Fraction(x), Fraction(y))
                assert float(result.lo[0]) <= exact <= float(result.hi[0])


@many
@given(spans, st.sampled_from(["exp", "sin", "cos", "tanh", "atan", "erf"]))
def test_functions_enclose_the_true_value(span, name):
    result = ELEMENTARY[name].on_intervals(interval(span))
    with mpmath.workdps(60):
        assert all(result.lo[0] <= getattr(mpmath, name)(x) <= result.hi[0] for x in span)


def test_waves_reach_their_crests_and_no_further():
    wave = ELEMENTARY["sin"].on_intervals(Interval(np.array([1.0, 0.1]), np.array([2.0, 0.2])))
    assert wave.hi.tolist() == pytest.approx([1, math.sin(0.2)])
    assert wave.lo.tolist() == pytest.approx([math.sin(1), math.sin(0.1)])


@many
@given(st.fractions(), st.integers(-1100, 1100))
def test_directed_rounding_gives_the_neighbouring_floats(fraction, exponent):
    value = fraction * Fraction(2) ** exponent
    below, above = round_down(value), round_up(value)
    assert below <= value <= above <= math.nextafter(below, math.inf)


def test_directed_rounding_just_past_the_largest_float():
    largest = math.nextafter(math.inf, 0)
    assert (round_down(int(largest) + 1), round_up(int(largest) + 1)) == (largest, math.inf)
    assert (round_down(-int(largest) - 1), round_up(-int(largest) - 1)) == (-math.inf, -largest)


def test_balls_are_rounded_from_their_far_ends():
    assert round_down(arb(1, 0.5)) <= 0.5 and round_up(arb(1, 0.5)) >= 1.5
    assert (round_down(arb("nan")), round_up(arb(-(10**9)).exp())) == (-math.inf, 5e-324)


@many
@given(st.floats(-1e300, 1e300), st.integers(1, 17))
def test_printed_bounds_are_bounds(x, digits):
    assert Fraction(decimal_down(x, digits)) <= x <= Fraction(decimal_up(x, digits))
    assert Fraction(repr(json_down(x))) <= x <= Fraction(repr(json_up(x)))


def test_parameters_mean_their_digits():
    assert rational(np.float64(0.1)) == rational(" 1e-1 ") == rational("1/10") == Fraction(1, 10)
    assert whole("1e6", "d") == 10**6


@pytest.mark.parametrize(
    "bad", [math.nan, math.inf, -1, 0, "x", "", "1/0", "1e999999999", None, True]
)
def test_bad_parameters_are_named(bad):
    with pytest.raises(InputError, match="delta="):
        positive(bad, "delta")
