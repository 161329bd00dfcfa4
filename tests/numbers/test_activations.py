"""Smooth activations and the lines that enclose them, against mpmath."""

import mpmath
import numpy as np
import pytest
from flint import arb, ctx

from foldproof.numbers.activations import ACTIVATIONS, REACH, TAIL, Activation
from foldproof.numbers.interval import Interval
from foldproof.numbers.relaxation import Tables

ALL = [
    *map(Activation, ACTIVATIONS), Activation("elu", (0.25,)), Activation("elu", (-16,)),
    Activation("softplus", (20,)), Activation("softplus", (1,)), Activation("gelu", (0.7, 1.42)),
    Activation("gelu", (1, 1)), Activation("gelu_tanh", (0.79, 0.044)),
]  # fmt: skip


def erf(z):
    """With few digits, since mpmath is slow with many. It is within 2⁻²⁰⁰ of ±1 past 12."""
    with mpmath.workprec(200):
        return mpmath.erf(z) if abs(z) < 12 else mpmath.sign(z)


def reference(f, z):
    """The definitions in the ONNX specification and PyTorch's manual."""
    z, c = mpmath.mpf(z), f.constants
    match f.name:
        case "identity":
            return z
        case "sigmoid" | "silu":
            return (z if f.name == "silu" else 1) * (1 + mpmath.tanh(z / 2)) / 2
        case "softplus":
            return z if z > (c[0] if c else 1e4) else mpmath.log1p(mpmath.exp(max(z, -1e4)))
        case "elu":
            return z if z > 0 else (c[0] if c else 1) * mpmath.expm1(max(z, -1e4))
        case "gelu":
            return z * (1 + erf(z * c[0] / c[1] if c else z / mpmath.sqrt(2))) / 2
        case "erf":
            return erf(z)
        case "gelu_tanh":
            scale, cubic = c or (mpmath.sqrt(2 / mpmath.pi), mpmath.mpf("0.044715"))
            return z * (1 + mpmath.tanh(scale * (z + cubic * z**3))) / 2
    return getattr(mpmath, f.name)(z)


def intervals(rng, n):
    """Of every size, many with an end at the kink, a threshold or the edge of a cell or a table."""
    seams = [0, 0, 1, 20, -40, 40, 64, 1 / 32, -4, np.pi, 1e9 * np.pi]
    kinds = (
        rng.normal(0, 3, n),
        rng.choice(seams, n),
        10 ** rng.choice([-20, 2, 15, 17, 300], n).astype(float),
    )
    start = np.choose(rng.integers(3, size=n), kinds)
    start *= rng.choice([-1, 1], n)
    end = start + rng.normal(size=n) * rng.choice([0, 1e-15, 1e-6, 0.02, 0.5, 3, 50, 1e12], n)
    return Interval(np.minimum(start, end)[None], np.maximum(start, end)[None])


@pytest.mark.parametrize("f", ALL, ids=str)
def test_the_line_the_range_and_the_slopes_enclose_it(f, n=100, seed=0):
    rng, tables = np.random.default_rng(seed), Tables.of([f])
    z = intervals(rng, n)
    found = np.vstack([z.lo, z.hi, *tables.relax(z), tables.slopes(z).lo, tables.slopes(z).hi])
    assert np.isfinite(found).all()
    with mpmath.workprec(1200):
        for lo, hi, rate, offset, half, doubt, least, most, flattest, steepest in found.T.tolist():
            points = np.clip([lo, hi, 0, *rng.uniform(lo, hi, 2)], lo, hi).tolist()
            values = [reference(f, x) for x in points]
            for x, y in zip(points, values, strict=True):
                assert abs(y - mpmath.mpf(rate) * x - offset) <= mpmath.mpf(half) + doubt, (lo, hi)
                assert least <= y <= most, (lo, hi)
                run, rise = mpmath.mpf(x) - lo, y - values[0]
                assert flattest * run - f.jump <= rise <= steepest * run + f.jump, (lo, hi)
                assert abs(rise) <= f.steepest * run + f.jump


@pytest.mark.parametrize("f", ALL, ids=str)
def test_the_band_is_of_second_order_and_the_doubt_is_rounding(f):
    radius = np.array([[1e-3, 1e-4]])
    _, _, half, doubt, *_ = Tables.of([f]).relax(Interval(-0.7 - radius, -0.7 + radius))
    assert half[0, 1] <= half[0, 0] / 99 <= 1e-7
    assert doubt.max() < 1e-10


@pytest.mark.parametrize("f", ALL, ids=str)
def test_floats_and_balls_agree_with_it(f):
    for z in (-1e300, -800, -30.5, -1, -1e-9, 0, 0.3, 1, 20, 20.5, 800, 1e300):
        with mpmath.workprec(1300), ctx.workprec(1200):
            true, ball = reference(f, z), f.ball(arb(z))
            assert abs(ball - arb(true)) < 1e-50
            assert f(np.float64(z)) == pytest.approx(float(true), rel=1e-14, abs=1e-15)


@pytest.mark.parametrize("f", [f for f in ALL if not ACTIVATIONS[f.name].period], ids=str)
def test_past_the_table_it_keeps_to_its_asymptote(f):
    with mpmath.workdps(60):
        for sign, slope in zip((-1, 1), ACTIVATIONS[f.name].slopes, strict=True):
            limit = reference(f, sign * 500) - slope * sign * 500
            for z in (sign * REACH, sign * 45):
                value, rate, bend = mpmath.diffs(lambda x: reference(f, x), z, 2)
                assert max(abs(value - slope * z - limit), abs(rate - slope), abs(bend)) < TAIL
