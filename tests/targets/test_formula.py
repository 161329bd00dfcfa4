"""The parser admits arithmetic and nothing else, and every arithmetic agrees on its meaning."""

import itertools
import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from flint import ctx
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from foldproof import InputError, parse
from foldproof.numbers.interval import Interval
from foldproof.numbers.jet import Jet
from foldproof.targets.parser import FUNCTIONS

many = settings(max_examples=max(200, settings().max_examples))

REFERENCE = {name: getattr(mpmath, name, None) for name in FUNCTIONS} | {
    "abs": abs, "min": min, "max": max, "pi": mpmath.pi, "relu": lambda t: max(t, 0),
    "tri": lambda t: abs(t - mpmath.nint(t)),
}  # fmt: skip

unary = st.sampled_from([name for name, arity in FUNCTIONS.items() if arity == 1])
texts = st.recursive(
    st.sampled_from(["r", "r", "2", "0.25", "3", "pi"]),
    lambda inner: st.one_of(
        st.builds("({} {} {})".format, inner, st.sampled_from("+-*/"), inner),
        st.builds("({})**{}".format, inner, st.sampled_from(["2", "3", "-1", "0", "1.5", "r"])),
        st.builds("{}({})".format, unary, inner),
        st.builds("{}({}, {})".format, st.sampled_from(["min", "max", "atan2"]), inner, inner),
        st.builds("-{}".format, inner),
    ),
    max_leaves=5,
)


def reference(text, r):
    """Python's own reading of a text that the test generated; None where it is undefined."""
    for number in ("0.25", "1.5", "2", "3"):
        text = text.replace(f"({number} ", f"(one*{number} ").replace(
            f"({number})", f"(one*{number})"
        )
    try:
        value = mpmath.mpf(1) * eval(text, REFERENCE | {"r": mpmath.mpf(r), "one": mpmath.mpf(1)})
    except (ArithmeticError, TypeError, ValueError):
        return None
    return value if isinstance(value, mpmath.mpf) and abs(value) < 1e30 else None


def parsed(text):
    try:
        return parse(text)
    except InputError:
        assume(False)


@many
@given(texts, st.floats(-3, 3), st.floats(1e-9, 2), st.floats(0, 1), st.floats(0, 1))
def test_jets_enclose_values_and_difference_quotients(text, lo, width, s, t):
    cell = Interval(np.array([lo]), np.array([lo + width]))
    jet = parsed(text).jet(r=Jet.variables([cell])[0])
    a, b = (min(lo + share * width, lo + width) for share in (s, t))
    assume(jet.value.magnitude[0] < 1e20 and np.isfinite(parsed(text)(r=[a, b])).all())
    with mpmath.workdps(400):
        fa, fb, dust = reference(text, a), reference(text, b), mpmath.mpf(10) ** -330
        assume(fa is not None and fb is not None)
        assert jet.value.lo[0] - dust <= fa <= jet.value.hi[0] + dust
        if abs(a - b) > 1e-30:
            quotient = (fb - fa) / (mpmath.mpf(b) - a)
            assert jet.slope().lo[0] - dust <= quotient <= jet.slope().hi[0] + dust


@many
@given(texts, st.integers(-24, 24))
def test_floats_balls_sympy_and_printing_agree(text, eighths):
    formula, r = parsed(text), (eighths + 0.3) / 8
    assume(abs(formula(r=r)) < 1e6 and formula.jet(r=Jet.constant(r)).value.magnitude < 1e6)
    with mpmath.workdps(60), ctx.workprec(200):
        expected, enclosure = reference(text, r), formula.ball(r=r)
        assume(expected is not None and enclosure.rad() < 1e-45)
        assert abs(mpmath.mpf(enclosure.mid().str(50, radius=False)) - expected) < 1e-40
    assert float(formula(r=r)) == pytest.approx(float(expected), rel=1e-6, abs=1e-6)
    assert complex(formula.sympy(r=r)) == pytest.approx(float(expected), rel=1e-6, abs=1e-6)
    assert parse(str(formula)) == formula


@many
@given(st.one_of(st.text(max_size=30), st.text("r0129.e+-*/^(), absin_[]'j", max_size=20)))
def test_any_text_parses_or_is_refused_in_one_line(text):
    try:
        assert parse(text)(r=0.5).shape == ()
    except InputError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("9^9^9^9", "exponent"),
        ("((r^100)^100)^100", "nested exponents"),
        ("(" * 990 + "r" + ")" * 990, "nested"),
        ("-" * 1500 + "r", "nested"),
        ("r+" * 5000 + "r", "longer"),
        ("1e999999999*r", "out of range"),
        ("exp(exp(exp(9)))", "finite"),
        ("r + 1/(0.1 + 0.2 - 0.3)", "finite"),
        ("__import__('os')", "not allowed"),
        ("open(r)", "unknown function"),
        ("r.real", "not allowed"),
        ("[r][0]", "not allowed"),
        ("r # + 1", "not allowed"),
        ("2r", r"2\*r"),
        ("x", "unknown name"),
        ("sin(r, r)", "argument"),
        ("", "syntax"),
    ],
)
def test_refusals_name_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse(text)


@pytest.mark.parametrize("count", [62, 390])
def test_a_flat_sum_or_product_may_be_long(count):
    signs = [(-1) ** (k * k // 3) for k in range(count)]
    total = parse("r" + "".join(f"{'+-'[sign < 0]}{k}*r" for k, sign in enumerate(signs[:300])))
    assert total(r=2) == 2 + 2 * sum(k * sign for k, sign in enumerate(signs[:300]))
    product = parse("r" + "".join("*/"[sign < 0] + "r" for sign in signs))
    assert product.rational(r=2) == Fraction(2) ** (1 + sum(signs))
    assert str(parse("+".join("r" * count))) == " + ".join("r" * count)


def test_an_angle_is_enclosed_on_every_side_of_its_jump():
    angle, ends = parse("atan2(y, x)", "xy"), [-2.0, -1e-9, -0.0, 0.0, 0.5, 3.0]
    sides = [(lo, hi) for lo in ends for hi in ends if lo <= hi]
    for ys, xs in itertools.product(sides, sides):
        y, x = Jet.variables([Interval(np.array(lo), np.array(hi)) for lo, hi in (ys, xs)])
        value = angle.jet(x=x, y=y).value
        points = itertools.product(*([t for t in ends if lo <= t <= hi] for lo, hi in (ys, xs)))
        angles = [mpmath.atan2(*point) for point in points]
        assert value.lo <= min(angles) and max(angles) <= value.hi
        if not xs[0] < 0 or not ys[0] < 0 <= ys[1]:
            assert value.hi - value.lo < max(angles) - min(angles) + 1e-12


def test_precedence_and_typeset_symbols():
    assert parse("-r^2 + 2^3^2 / 4")(r=3) == -9 + 128
    assert parse("1 − π·r²")(r=2) == 1 - 4 * math.pi
    assert parse("r²³ + r⁴ + r⁻¹")(r=2) == 2**23 + 16 + 0.5
    assert parse("0.1 + 0.2").leaf == Fraction(3, 10)
