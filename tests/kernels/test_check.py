"""Verdicts on whole domains. Every witness is replayed in mpmath, from a formula written here."""

import math

import mpmath as mp
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from foldproof.constructions import build
from foldproof.errors import InputError
from foldproof.kernels import check, deciding, kernel
from foldproof.network import Block, Layer, Network
from foldproof.targets import Ball, Box, Space

PATIENT = 3600  # no verdict here may depend on the machine's speed


def wendland(r):
    return max(1 - r, 0) ** 4 * (4 * r + 1)


def radial(f):
    return lambda x, y: f(mp.norm([a - b for a, b in zip(x, y, strict=True)]))


def replay(found, k):
    with mp.workdps(40):
        points = [[mp.mpf(a) for a in point] for point in found.points.tolist()]
        pairs = list(zip(found.coefficients.tolist(), points, strict=True))
        return sum(mp.mpf(a) * b * k(x, y) for a, x in pairs for b, y in pairs)


@pytest.mark.parametrize(
    ("text", "d", "k", "most"),
    [
        ("tanh(x*y+1)", 1, lambda x, y: mp.tanh(mp.fdot(x, y) + 1), 2),
        ("tanh", 7, lambda x, y: mp.tanh(mp.fdot(x, y) + 1), 2),
        ("(1+x*y)^0.5", 1, lambda x, y: mp.sqrt(1 + mp.fdot(x, y)), 3),
        ("polynomial:2.5", 2, lambda x, y: (1 + mp.fdot(x, y)) ** 2.5, 6),
        ("abs(x-y)", 3, radial(lambda r: r), 2),
        ("max(1-r,0)", 2, radial(lambda r: max(1 - r, 0)), 16),
        ("exp(-r^3)", 1, radial(lambda r: mp.exp(-(r**3))), 3),
        ("exp(-(r/1e6)^3)", 1, radial(lambda r: mp.exp(-((r / 10**6) ** 3))), 3),
        ("exp(-r^2.01)", 300, radial(lambda r: mp.exp(-(r ** mp.mpf("2.01")))), 3),
        ("cos(r)", 2, radial(mp.cos), 3),
        ("min(x,y) - x*y", 1, lambda x, y: min(x[0], y[0]) - x[0] * y[0], 1),
        ("x1*y1 - x5*y5", 5, lambda x, y: x[0] * y[0] - x[4] * y[4], 1),
    ],
)
def test_refuted_by_few_points(text, d, k, most):
    found = check(text, d, time_limit=PATIENT)
    assert found.verdict == "refuted"
    assert len(found.points) <= most and found.points.shape[1] == d
    assert found.value[0] <= replay(found, k) <= found.value[1] < 0


def test_wendland_falls_to_points_at_54():
    found = check("wendland", 54, time_limit=PATIENT)
    r = np.linalg.norm(found.points[:, None] - found.points, axis=2)
    form = found.coefficients @ np.vectorize(wendland, otypes=[float])(r) @ found.coefficients
    assert found.verdict == "refuted" and len(found.points) < 217
    assert form == pytest.approx(found.value[1], rel=1e-6) and form < 0
    assert check("wendland", at=found.points, coefficients=found.coefficients).value == found.value
    assert str(found).endswith("wendland --d 54 --seed=0 --time-limit=inf")


def test_wendland_falls_to_a_frequency_at_4():
    found = check("wendland", 4, time_limit=PATIENT)
    assert found.verdict == "refuted" and found.points is None
    with mp.workdps(30):
        w = mp.mpf(found.frequency)
        hankel = mp.quad(lambda r: wendland(r) * mp.besselj(1, w * r) * r**2, mp.linspace(0, 1, 9))
        assert found.value[0] <= (2 * mp.pi) ** 2 * hankel / w <= found.value[1] < 0


def test_a_dip_too_faint_for_floats_is_found():
    found = check("max(1-r,0)^6*(35*r^2+18*r+3)", 4, time_limit=PATIENT)
    r = sympy.Symbol("r")
    terms = sympy.Poly((1 - r) ** 6 * (35 * r**2 + 18 * r + 3) * r**3).terms()
    with mp.workdps(60):
        z = -(mp.mpf(found.frequency) ** 2) / 4
        parts = (int(c) * mp.hyp1f2((n + 1) / 2, 2, (n + 3) / 2, z) / (n + 1) for (n,), c in terms)
        assert found.value[0] <= 2 * mp.pi**2 * sum(parts) <= found.value[1] < 0
    assert check(found.kernel, 4, frequency=found.frequency).value == found.value


def test_a_decaying_kernel_falls_to_a_frequency():
    found = check("exp(-r)*cos(1.01*r)", 2, time_limit=PATIENT)
    assert found.verdict == "refuted" and found.frequency == 0
    assert found.value[1] == pytest.approx(2 * math.pi * (1 / (1 - 1.01j) ** 2).real, rel=1e-6)


def test_the_fold_kernel_is_refuted():
    found = check("fold", 2, time_limit=PATIENT)
    # Three folds measure the larger coordinate.
    form = replay(found, lambda x, y: wendland(max(abs(x[0] - y[0]), abs(x[1] - y[1]))))
    assert found.verdict == "refuted" and len(found.points) == 4
    assert float(form) == pytest.approx(found.value[1]) and form < 0


def test_a_radial_network_is_a_kernel_of_its_own():
    network = build("radial", d=3, radius=1, delta=0.05, profile="wendland")
    found = check(network, time_limit=PATIENT)
    gram = network(found.points[:, None] - found.points)
    assert (found.verdict, found.d) == ("refuted", 3)
    assert found.coefficients @ gram @ found.coefficients == pytest.approx(found.value[1])


def test_a_valid_network_is_not_refuted():
    tent = Network([Layer.of([[1], [1], [1]], [1, 0, -1]), Layer.of([[1, -2, 1]], relu=False)])
    assert check(tent).verdict == "undecided"


def test_rough_weights_refute_nothing():
    # The stored kernel is −1e-12 at x = y, but its last weight is known only to 1e-9.
    layers = [Layer.of([[0.0]], [1.0]), Layer.of([[-1e-12]], relu=False)]
    assert check(Network(layers), at=[0], coefficients=[1]).verdict == "refuted"
    layers[1] = Layer(((Block([[-1e-12]], radius=Block([[1e-9]])), 1),), relu=False)
    assert check(Network(layers), at=[0], coefficients=[1]).verdict == "undecided"


def test_asymmetry_is_shown_by_two_points():
    found = check("exp(-(x - 2*y)^2)", 2)
    x, y = found.points
    gap = math.exp(-((x - 2 * y) ** 2).sum()) - math.exp(-((y - 2 * x) ** 2).sum())
    assert found.verdict == "refuted" and found.coefficients is None
    assert gap == pytest.approx(found.value[1]) and gap < 0


@pytest.mark.parametrize(
    ("text", "d"),
    [
        ("gaussian:0.3", 54), ("laplacian", 4096), ("polynomial:7", 9), ("linear", 2), ("min", 3),
        ("wendland:2.5", 3), ("max(1-r,0)", 1), ("cos(x-y)", 1), ("exp(-2*sin(r)^2)", 1),
        ("1/(1+r^2)", 4), ("exp(-r^1.5)", 3), ("(1+sqrt(3)*r)*exp(-sqrt(3)*r)", 8),
        ("exp(-sum(abs(x-y)))", 5), ("sum(min(x,y))", 3), ("(x*y-1)^2 + 2*x*y", 3),
        ("exp(x*y - x*x - y*y)", 2), ("exp(-r^2)*max(1-r,0)^4*(4*r+1)", 2),
    ],
)  # fmt: skip
def test_proved(text, d):
    found = check(text, d)
    assert found.verdict == "proved" and found.proof.lines


def test_a_verdict_is_about_its_domain():
    assert (check("min(x,y)").domain, check("min(x,y)").verdict) == ("[0, ∞)", "proved")
    assert check("min(x,y)", domain="all").points.min() < 0
    bridge = check("min(x,y) - x*y", domain=(0, 1))
    assert (bridge.domain, bridge.verdict) == ("[0, 1]", "proved")
    inside = check("exp(-r^3)", 2, domain="5,6")
    assert inside.verdict == "refuted" and 5 <= inside.points.min() <= inside.points.max() <= 6


def test_a_domain_may_be_a_box():
    sheet = "min(x1, y1)*(min(x2, y2) - x2*y2)"
    assert check(sheet, domain=Box((0, "inf"), (0, 1))).verdict == "proved"
    found = check(sheet, domain=Box((0, 1), (0, 3)))
    assert found.verdict == "refuted" and (found.points <= [1, 3]).all()
    assert check("min", domain=Space()).verdict == "refuted"
    with pytest.raises(InputError, match="no range or box"):
        check("min", domain=Ball())


def test_a_default_is_named():
    assert "for d = 1" in str(check("wendland")) and "for d = 1" not in str(check("wendland", 1))
    assert "read on [0, ∞)" in str(check("min(x,y) - x*y"))


def test_a_frequency_says_nothing_of_a_bounded_domain():
    assert check("exp(-r)*cos(1.01*r)", 2, domain=(0, 0.1)).verdict == "undecided"


CIRCULAR = "2/pi*(acos(min(r,1))-min(r,1)*sqrt(1-min(r,1)^2))"


def circular(r):
    return 2 / mp.pi * (mp.acos(r) - r * mp.sqrt(1 - r * r)) if r < 1 else 0


def test_the_circular_kernel_fails_in_three_dimensions():
    found = check(CIRCULAR, 3, time_limit=PATIENT)
    transform = mp.quad(
        lambda r: 4 * mp.pi * r**2 * circular(r) * mp.sinc(found.frequency * r), [0, 1]
    )
    assert transform < 0 and found.value == pytest.approx((transform, transform), rel=1e-5)
    assert check(CIRCULAR, 2, time_limit=PATIENT).verdict == "undecided"  # it is valid there


def test_a_large_grid_refutes_where_no_frequency_can():
    assert replay(check(CIRCULAR, 3, domain=(0, 3), time_limit=PATIENT), radial(circular)) < 0


def test_the_time_limit_ends_the_search_for_a_frequency_but_not_its_replay():
    assert check(CIRCULAR, 3, time_limit=1e-9).verdict == "undecided"
    assert check(CIRCULAR, 3, time_limit=1e-9, frequency=8.13).verdict == "refuted"


def test_the_time_limit_ends_the_search_for_a_proof():
    late = check("exp(-r^2)*(1 + x*y)", 2, time_limit=1e-9)
    assert late.verdict == "undecided" and "half of the time limit" in late.reason
    assert check("exp(-r^2)*(1 + x*y)", 2).verdict == "proved"


def test_a_function_is_called_only_inside_its_domain():
    from sklearn.metrics.pairwise import chi2_kernel

    seen = []

    def watched(X, Y):
        seen.extend([X.min(), X.max(), Y.min(), Y.max()])
        return chi2_kernel(X, Y)

    assert check(watched, 1, domain=(0, 1), time_limit=PATIENT).verdict == "undecided"
    assert (min(seen), max(seen)) == (0, 1)


def test_the_literature_is_cited_and_decides_nothing(proof_alone):
    found = check("max(1-r,0)^1.5", 2)
    assert found.verdict == "undecided" and "Askey" in found.citation


def test_optimisation_alone_refutes(monkeypatch):
    monkeypatch.setattr(deciding.PointSearch, "structured", lambda *_: None)
    found = check("exp(-abs(x1-y1)^2.5)", 2, time_limit=PATIENT)
    assert replay(found, lambda x, y: mp.exp(-(abs(x[0] - y[0]) ** 2.5))) < 0


VALID = st.recursive(
    st.sampled_from(
        ["x*y", "(1+x*y)^3", "exp(-r^2/8)", "exp(-30*r)", "1/(1+r^2)", "2.5", "max(1-r,0)^2"]
    ),
    lambda parts: st.builds("({}) {} ({})".format, parts, st.sampled_from("+*"), parts),
    max_leaves=5,
)


@given(VALID, st.integers(1, 3))
def test_sums_and_products_are_proved(text, d):
    assert check(text, d).verdict == "proved"


@settings(max_examples=settings().max_examples // 5)
@given(VALID, st.integers(1, 2), st.booleans())
@pytest.mark.slow
def test_the_search_never_refutes_sums_and_products(text, d, as_function):
    k = kernel(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(deciding, "prove", lambda *_: None)
        found = check((lambda X, Y: k(X, Y)) if as_function else k, d, time_limit=2)
    assert found.verdict == "undecided"


def test_a_formula_that_sympy_cannot_rewrite_is_still_searched():
    assert check("max(sqrt(r + 2 - exp(-r)), 0)").verdict == "refuted"


def test_cancellation_in_a_formula_refutes_nothing():
    assert check("1e9*(cosh(x*y/1e4) - 1)").verdict == "undecided"


@pytest.mark.parametrize(
    ("text", "d", "cause"),
    [
        ("sqrt(x*y)", 1, "is nan at x = "), ("1/r", 2, "is inf at"), ("r/r", 1, "is nan at"),
        ("min(x,y)", 2, "prod(min(x, y))"), ("x + 1", 2, "ambiguous"), ("x3*y3", 2, "coordinate 3"),
        ("gausian", 1, "choose from"), ("gaussian:-1", 1, "positive"), ("tanh:2", 1, "takes no"),
        ("__import__('os')", 1, "cannot read the formula"), ("linear", 0, "whole number"),
        ("linear", 10**6, "past the limit"), ("sum(norm(x))", 2, "inside sum"), (3, 1, "no kernel"),
    ],
)  # fmt: skip
def test_bad_input_names_its_cause(text, d, cause):
    with pytest.raises(InputError) as caught:
        check(text, d)
    assert cause in str(caught.value)


def test_text_stays_text_in_a_notebook():
    def k(x, y):
        return -1.0

    k.__name__ = "<b>k</b>"
    assert "&lt;b&gt;k" in check(k)._repr_html_()
