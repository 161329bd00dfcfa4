import math
from itertools import product

import numpy as np
import pytest
import sympy

from foldproof.errors import InputError, TooLargeError
from foldproof.kernels import cover, expand, features, xor
from foldproof.kernels.lifting import is_feature_map
from foldproof.kernels.separation import hard_margin, is_separable, separable_labellings


def test_the_spectrum_of_min():
    found = expand("min(x, y)", terms=40)
    frequencies, x = (np.arange(1, 41) - 0.5) * np.pi, np.linspace(0, 1, 11)
    assert found.eigenvalues == pytest.approx(frequencies**-2, abs=1e-12)
    sines = np.sqrt(2) * np.sin(np.outer(x, frequencies)) * (-1) ** np.arange(40)
    assert found.eigenfunctions(x) == pytest.approx(sines, abs=1e-6)
    # ∫∫ min² = 1/6, and the error is largest at x = y = 1, where every φ² is 2.
    assert found.l2_errors[5] == pytest.approx(math.sqrt(1 / 6 - (frequencies[:5] ** -4).sum()))
    assert found.sampled_errors[5] == pytest.approx(1 - 2 * (frequencies[:5] ** -2).sum())


def test_the_spectrum_of_the_square():
    found, root = expand("(1+x*y)^2", terms=5), 2 * math.sqrt(61)
    expected = [(18 + root) / 15, 4 / 3, (18 - root) / 15, 0, 0]
    assert found.eigenvalues == pytest.approx(expected, abs=1e-12)
    assert found.sampled_errors[3] < 1e-9 and not found.notes


@pytest.mark.parametrize(("text", "law"), [("gaussian", (0, 1)), ("gaussian:3", (-7, 3))])
def test_the_spectrum_of_the_gaussian(text, law):
    found, golden = expand(text, gaussian=law, terms=25), (math.sqrt(5) - 1) / 2
    assert found.eigenvalues == pytest.approx(golden ** (2 * np.arange(25) + 1), abs=1e-12)
    z = np.linspace(-3, 3, 7)
    first = 5 ** (1 / 8) * np.exp(-golden * z**2 / 2)
    assert found.eigenfunctions(law[0] + law[1] * z)[:, 0] == pytest.approx(first)
    assert not found.notes


def test_a_negative_eigenvalue_is_kept_and_noted():
    # cos(x + y) = cos x·cos y − sin x·sin y
    found = expand("cos(x + y)", interval=(-1, 1), terms=2)
    assert found.eigenvalues == pytest.approx([1 + math.sin(2) / 2, math.sin(2) / 2 - 1])
    assert "negative eigenvalue" in found.notes[0]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("x - y", {}, "not symmetric"),
        ("exp(x*y)", {"gaussian": (0, 1)}, "grows too fast"),
        ("sqrt(x*y)", {}, "is nan"),
        ("min", {"interval": (1, 0)}, "low end first"),
        ("min", {"interval": "0,inf"}, "infinite"),
        ("min", {"interval": (0, 1), "gaussian": (0, 1)}, "one of them"),
        ("min", {"terms": 1000}, "past the limit"),
    ],
)
def test_what_has_no_expansion_is_refused(text, options, cause):
    with pytest.raises(InputError, match=cause):
        expand(text, **options)


@pytest.mark.parametrize(("d", "p"), [(1, 0), (1, 2), (2, 2), (3, 4), (8, 2)])
def test_features(d, p):
    lift, points = features(d, p), np.random.default_rng(0).normal(size=(4, d))
    x, y = lift.variables, sympy.symbols(f"y1:{d + 1}")
    inner = sum(f * f.xreplace(dict(zip(x, y, strict=True))) for f in lift.features)
    assert sympy.expand(inner - (1 + sympy.Matrix(x).dot(y)) ** p) == 0
    assert (lift.verdict, lift.count) == ("proved", math.comb(d + p, p))
    assert lift(points) @ lift(points).T == pytest.approx((1 + points @ points.T) ** p)


def test_a_wrong_feature_map_is_caught():
    x = sympy.Symbol("x")
    assert not is_feature_map([sympy.S.One, 2 * x, x**2], [x], 2)
    assert not is_feature_map([sympy.S.One, sympy.sqrt(2) * x], [x], 2)


def test_too_many_features_are_counted_and_refused():
    with pytest.raises(TooLargeError, match=f"{math.comb(59, 5):,}"):
        features(54, 5)


def test_xor():
    solved = xor(trials=5)
    x1, x2 = sympy.symbols("x1 x2", real=True)
    assert solved.alphas == (sympy.Rational(1, 8),) * 4
    assert (solved.bias, solved.decision, solved.margin) == (0, -x1 * x2, sympy.sqrt(2))
    assert not solved.linearly_separable and solved.sklearn_gap < 1e-9


def test_a_point_off_the_margin_gets_no_weight():
    line = sympy.Matrix([1, 3, 7])
    half = sympy.Rational(1, 2)
    assert hard_margin(line * line.T, (-1, 1, 1)) == ((half, half, 0), -2)


@pytest.mark.parametrize("m", [1, 3, 6])
def test_covers_count_is_met_by_every_labelling(m):
    points = np.random.default_rng(m).normal(size=(8, m))
    found = sum(is_separable(points, np.array(labels)) for labels in product((1, -1), repeat=8))
    assert found == separable_labellings(8, m)


def test_the_measured_share_follows_the_formula():
    curve = cover(2, trials=200)
    assert curve.formula[curve.points.index(12)] == 0.5
    assert curve.measured == pytest.approx(list(map(float, curve.formula)), abs=0.12)
