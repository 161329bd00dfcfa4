"""Inputs at the edges: odd number types, extreme sizes, partial targets, time running out."""

import itertools
import math
import warnings
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from flint import fmpq
from scipy.linalg import block_diag

from foldproof import Ball, Box, InputError, Layer, Network, build, certify, error_at, profile
from foldproof.certificates.methods.radial import sums
from foldproof.numbers import budget

ABS = Network([Layer.of([[1], [-1]]), Layer.of([[1, 1]], relu=False)])


@pytest.fixture
def ticking(monkeypatch):
    """A clock that moves one second whenever it is read."""
    monkeypatch.setattr(budget, "time", SimpleNamespace(monotonic=itertools.count().__next__))


@pytest.mark.parametrize("number", [np.int64, np.uint64, np.float32, Fraction, str])
def test_a_point_is_read_exactly_whatever_its_type(number):
    network = Network([Layer.of([[2**40 + 1, 1]], relu=False)])
    point = [number(2**40), number(0)]
    assert network.evaluate_exact(point) == (2**80 + 2**40,)
    assert error_at(network, "norm", point) == (2**80, 2**80)
    assert error_at(network, "x", point) == (2**80, 2**80)
    assert error_at(ABS, "norm", point[:1]) == (0, 0)
    assert not Ball(1).contains(point)


@pytest.mark.parametrize("radius", ["1e-100", 1e-100, "1e100", 1e100])
def test_the_ends_of_the_range_of_radii_are_allowed(radius):
    certificate = certify(ABS, profile("tent", radius))  # |r − (R − r)| peaks at R
    assert certificate.lower == pytest.approx(float(radius), rel=1e-12, abs=0)
    assert certificate.upper == pytest.approx(float(radius), rel=1e-12, abs=0)


def test_rationals_beyond_floats_are_refused():
    with pytest.raises(InputError, match="out of range"):
        certify(ABS, radius=10**5000)
    with pytest.raises(InputError, match="out of range"):
        Box((0, 10**400))


def test_an_exact_error_of_thousands_of_digits_is_printed():
    network = Network([Layer.of([[1.0001]], relu=False)] * 300)
    certificate = certify(network, "x^2")
    worst = Fraction(1.0001) ** 300 + 1  # at x = −1
    assert fmpq(certificate.as_dict()["exact"]) == fmpq(worst.numerator, worst.denominator)
    assert "2.03045" in str(certificate)
    assert "2.03045" in repr(certificate)


@pytest.mark.parametrize("formula", ["sqrt(x)", "log(x + 0.9)", "min(1, x^1.5)"])
def test_a_target_that_is_undefined_on_part_of_the_domain_is_refused(formula):
    with pytest.raises(InputError, match=r"undefined near x = -"):
        certify(ABS, formula, max_error=10)


@pytest.mark.parametrize(
    ("formula", "domain", "pole"),
    [("1/x", "ball", "0"), ("log(x)", Box((0, 3)), "0"), ("1/(1 - x)", Box((0.1, 1)), "1")],
)
def test_a_pole_is_refused(formula, domain, pole):
    with pytest.raises(InputError, match=f"infinite or undefined near x = {pole};.*pole"):
        certify(ABS, formula, domain=domain)


def test_a_pole_outside_the_domain_is_harmless():
    certificate = certify(ABS, "1/x", domain=Box((0.5, 1)))
    assert 1.499 < certificate.lower <= 1.5 <= certificate.upper < 1.501


def test_a_signed_network_held_against_an_even_target_gets_a_hint():
    network = build("profile", profile="(1-r)^2", delta=0.1)
    assert "--signed" in certify(network, "(1-r)^2").notes[0]
    assert not certify(network, profile("(1-r)^2", signed=True)).notes
    assert not certify(ABS, "(1-r)^2").notes


def test_a_target_that_is_undefined_only_outside_the_domain_is_enclosed():
    certificate = certify(ABS, "sqrt(x)", domain=Box((0, 1)))
    assert 0.249999 < certificate.lower <= 0.25 <= certificate.upper < 0.250001


def test_a_small_bias_does_not_loosen_a_network_of_two_inputs():
    # The tree's band widens both ways, but the biases only lower |x + y| + |x − y|, 2 on an axis.
    hidden = Layer.of([[1, 1], [-1, -1], [1, -1], [-1, 1]], [-0.004] * 4)
    network = Network([hidden, Layer.of([[1] * 4], relu=False)])
    certificate, worst = certify(network), 2 - 0.008 - 1
    assert worst / 1.001 <= certificate.lower <= certificate.upper <= worst * 1.001


def test_leads_far_outside_overflow_quietly():
    network = Network([Layer.of([[1e-150], [1]], [-1, 0]), Layer.of([[1, 1]], relu=False)])
    with warnings.catch_warnings(action="error"):
        certificate = certify(network, "tent", domain="all", max_error=1e300)
    assert certificate.verdict(1e300) == "refuted"


def test_creases_in_any_order_give_the_same_enclosure():
    # Σ |x·u| over n evenly spread directions has ratios from cot(π/2n) to 1/sin(π/2n).
    n = 200
    angles = np.pi * np.arange(n) / n
    rows = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    rows, half = np.concatenate([rows, -rows]), math.pi / (2 * n)
    for order in (np.arange(2 * n), np.random.default_rng(0).permutation(2 * n)):
        out = Layer.of(np.full((1, 2 * n), math.sin(half)), relu=False)
        certificate = certify(Network([Layer.of(rows[order]), out]))
        assert certificate.lower == pytest.approx(1 - math.cos(half), rel=1e-6)
        assert certificate.upper == pytest.approx(1 - math.cos(half), rel=1e-6)


def test_a_sum_is_cut_finer_until_a_limit_is_settled():
    network = build("shallow", d=3, error=0.1, profile="zigzag:3", design="lean")
    plain = certify(network, "zigzag:3")
    limit = 0.3 * plain.lower + 0.7 * plain.upper
    asked = certify(network, "zigzag:3", max_error=limit)
    assert (plain.verdict(limit), asked.verdict(limit)) == ("undecided", "certified")
    assert asked.method == "sum"


def unequal_terms(d):
    rng = np.random.default_rng(0)
    hidden = Layer.of(block_diag(*rng.normal(size=(d, 3, 1))), rng.normal(size=3 * d))
    return Network([hidden, Layer.of(rng.normal(size=(1, 3 * d)), relu=False)])


def unequal_blocks(d, bias):
    rng = np.random.default_rng(0)
    layers = []
    for layer in build("norm", d=d, folds=3).layers:
        weights = layer.weights.toarray() * rng.uniform(0.9, 1.1, (layer.outputs, layer.inputs))
        layers.append(Layer.of(weights, bias * rng.normal(size=layer.outputs), relu=layer.relu))
    return Network(layers)


@pytest.mark.parametrize(
    "network", [unequal_terms(4), unequal_blocks(3, 0), unequal_blocks(3, 1e-3)]
)
def test_stopping_at_any_moment_is_sound(network, ticking):
    reached = certify(network, "cosine", time_limit=3000).lower
    for ticks in np.geomspace(1, 1000, 12):
        assert reached <= certify(network, "cosine", time_limit=ticks).upper < math.inf


def test_a_sum_draws_no_more_lines_once_time_is_up(ticking, monkeypatch):
    drawn, draw = [], sums.bounding_line
    monkeypatch.setattr(sums, "bounding_line", lambda *a: drawn.append(a) or draw(*a))
    certify(unequal_terms(4), "tent", time_limit=25)
    assert 0 < len(drawn) <= 50  # two for each tick, of the 62 that a first round has


@pytest.mark.parametrize(("centre", "worst"), [(0, 3), (5, 4)])
def test_the_pieces_of_the_whole_plane_are_listed(centre, worst):
    """A pyramid of height 4 stands on the tent, or far outside it."""
    sides = Layer.of([[1, 0], [-1, 0], [0, 1], [0, -1]], [-centre, centre, 0, 0])
    pyramid = Network([sides, Layer.of([[-4] * 4], [4])])
    certificate = certify(pyramid, "tent", domain="all", method="pieces")
    assert worst / 1.001 <= certificate.lower <= worst <= certificate.upper <= worst * 1.001


def test_a_slope_is_bounded_on_all_of_space():
    hinge = Network([Layer.of([[1, 2, 2]], [-100])])  # flat near the origin, and then of slope 3
    assert 3 <= certify(hinge, domain="all", measure="lipschitz").upper < 3.001


def test_a_witness_stays_in_a_side_that_holds_one_float_or_none():
    near = Fraction(1, 10**30)
    box = Box(("1/3", "1/3"), (1 - near, 1 + near), ("0.1", "0.3"))
    assert box.inside(np.array([9.0, 9.0, 9.0])) == (Fraction(1, 3), 1.0, 0.3)
    assert box.inside(np.zeros(3)) == (Fraction(1, 3), 1.0, 0.1)
