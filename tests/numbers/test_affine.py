"""Affine enclosures, against Arb at points of each box."""

import numpy as np
import pytest
from flint import arb, ctx

from foldproof.numbers.affine import Affine
from foldproof.numbers.interval import quietly
from foldproof.targets import parse
from foldproof.targets.formula import AFFINE

SMOOTH = [
    "x*y - x*(x - y)/3", "x^2 - y^5", "1/x", "(x + y)^-2", "sqrt(x)", "log(x)", "x^y", "exp(x)",
    "sin(x)", "cos(x)", "tan(x)", "atan(x)", "tanh(x)", "asin(x)", "acos(x)", "sinh(x) - cosh(y)",
    "exp(-(x^2 + y^2))*sin(pi*x*y)", "atan2(y, x)", "atan2(x, -y)", "erf(x)", "erf(4*x*y)",
]  # fmt: skip
KINKED = ["abs(x)", "relu(x - y)", "min(x, y^2) + max(x, 0.1)", "tri(x)", "tri(x*y)*abs(y)"]


@quietly
def enclose(text, centre, radius):
    formula = parse(text, ("x", "y"))
    values = {name: Affine.variable(i, centre[i], radius[i]) for i, name in enumerate("xy")}
    return formula, formula.evaluate(AFFINE, values)


@pytest.mark.parametrize("text", SMOOTH + KINKED)
def test_every_point_of_a_box_is_enclosed(text):
    rng, n = np.random.default_rng(0), 160
    scale = np.where(np.arange(n) < 110, 1, 10 ** rng.uniform(-320, 300, n))
    centre = rng.uniform(-1, 2, (2, n)) * scale * rng.choice([1, 1, 1, 9, 300], n)
    radius = scale * rng.choice([0, 1e-16, 1e-8, 0.01, 0.1, 0.3, 1], n) * rng.random((2, n))
    formula, f = enclose(text, centre, radius)
    finite = np.flatnonzero(np.isfinite(f.slack))
    assert len(finite) > 30
    with ctx.workprec(2200):
        for i in finite:
            for at in [(0, 0), (1, 1), (-1, -1), (1, -1), rng.uniform(-1, 1, 2)]:
                x, y = (arb(centre[k, i]) + arb(radius[k, i]) * at[k] for k in (0, 1))
                line = sum((arb(s[i]) * at[k] for k, s in f.slopes.items()), arb(f.centre[i]))
                true = formula.ball(x=x, y=y)
                assert true.is_finite() or "sqrt" in text or "tri" in text
                assert not abs(true - line) > f.slack[i], (centre[:, i], radius[:, i], at)


@pytest.mark.parametrize("text", SMOOTH)
def test_the_slack_is_of_second_order_and_is_blamed_on_the_sides(text):
    _, f = enclose(text, np.full((2, 2), [[0.6], [0.3]]), np.full((2, 2), [1e-3, 1e-4]))
    assert f.slack[0] / f.slack[1] == pytest.approx(100, rel=0.05)
    assert sum(f.blame.values()) == pytest.approx(f.slack, rel=1e-3)


@pytest.mark.parametrize("text", ["1/x", "log(x)", "tan(x + pi/2)", "asin(x + 1)", "exp(9000*x)"])
@quietly
def test_a_pole_or_an_overflow_leaves_no_bound(text):
    _, f = enclose(text, np.full((2, 1), 0.05), np.full((2, 1), 0.1))
    assert f.top[0] == (-f).top[0] == np.inf
