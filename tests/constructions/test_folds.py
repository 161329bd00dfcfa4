"""Lemmas 2 to 4."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldproof.constructions import build, build_and_count, plan
from foldproof.constructions.folds import line, turning_error
from foldproof.errors import InputError

coordinates = st.floats(-100, 100)


@given(st.integers(-360, 360), coordinates, coordinates)
def test_fold_keeps_one_side_and_reflects_the_other(degrees, x, y):
    line, point = np.exp(1j * math.radians(degrees)), complex(x, y)
    expected = point if (point / line).imag < 0 else line**2 * point.conjugate()
    network = build("fold", angle=degrees)
    assert complex(*network([x, y])) == pytest.approx(expected, abs=1e-12)
    assert [layer.outputs for layer in network.layers] == [4, 2]
    assert network.size == plan("fold", angle=degrees).size


def test_a_line_need_not_be_a_unit_vector():
    assert build("fold", line=(30, 40))([0, 25]) == pytest.approx([24, 7])


def test_weights_are_correctly_rounded():
    with mpmath.workdps(60):
        turns = [mpmath.mpf(2) ** -i for i in range(1000)]
        assert [*map(line, range(1000))] == [
            [float(mpmath.cospi(t)), float(mpmath.sinpi(t))] for t in turns
        ]


@pytest.mark.parametrize(
    ("folds", "error"), list(enumerate([2, 1, 0.292893, 0.07612, 0.019215], 1))
)
def test_planar_error_is_that_of_the_last_wedge(folds, error):
    angles = np.linspace(0, 2 * np.pi, 1025)
    values = build("norm", d=2, folds=folds)(np.column_stack([np.cos(angles), np.sin(angles)]))
    assert np.abs(values - 1).max() == pytest.approx(error, abs=1e-6)
    assert plan("norm", d=2, folds=folds).error == pytest.approx(error, rel=2e-5)


@pytest.mark.parametrize(("d", "folds", "error"), [(4, 4, 0.146446609), (8, 5, 0.056543637)])
def test_sharp_bound_is_reached(d, folds, error, probe):
    found = 1 - build("norm", d=d, folds=folds)(probe.worst_direction(d, folds))
    assert found == pytest.approx(error, abs=1e-9)


def test_worst_error_with_a_carried_coordinate():
    a, b = np.pi / 8, np.arctan(np.cos(np.pi / 8) * np.tan(np.pi / 8))  # both blocks on a far edge
    points = [np.cos(a) * np.cos(b), np.sin(a) * np.cos(b), -np.sin(b)]
    assert 1 - build("norm", d=3, folds=4)(points) == pytest.approx(0.137143791, abs=1e-9)


@given(st.integers(1, 70), st.integers(2, 12), st.integers(0, 99))
def test_ratio_is_between_the_sharp_bounds(d, folds, seed):
    x = np.random.default_rng(seed).standard_cauchy((200, d))
    ratio = build("norm", d=d, folds=folds)(x) / np.linalg.norm(x, axis=1)
    lowest = math.cos(math.pi / 2 ** (folds - 1)) ** math.ceil(math.log2(d))
    assert lowest - 1e-13 <= ratio.min() <= ratio.max() <= 1 + 1e-13


@given(st.data(), st.integers(1, 20), st.sampled_from(["paper", "tight"]), st.integers(-4, 40))
def test_stored_weights_meet_delta_exactly(probe, data, d, design, halvings):
    radius = data.draw(probe.radii)
    delta = radius / Fraction(2) ** halvings
    chosen = plan("norm", d=d, radius=radius, delta=delta, design=design)
    point = probe.worst_direction(d, max(chosen.shape["folds"], 3))
    (value,) = chosen.build().evaluate_exact(point)
    square, share = sum(Fraction(x) ** 2 for x in point), delta / radius
    assert max(1 - share, 0) ** 2 * square <= value**2 <= (1 + share) ** 2 * square


@given(st.integers(1, 6), st.floats(1e-9, 0.2))
def test_tight_has_no_fold_to_spare(probe, levels, delta):
    d = 2**levels
    fewer = plan("norm", d=d, delta=delta, design="tight").shape["folds"] - 1
    assert 1 - build("norm", d=d, folds=fewer)(probe.worst_direction(d, fewer)) > delta


@pytest.mark.parametrize(
    ("d", "delta", "folds"), [(2, 2, 1), (2, 1, 2), (4, 0.5, 3), (16, 0.75, 3)]
)
def test_ties_are_decided_exactly(d, delta, folds):
    assert plan("norm", d=d, delta=delta, design="tight").shape["folds"] == folds
    below = Fraction(delta) - Fraction(1, 10**12)
    assert plan("norm", d=d, delta=below, design="tight").shape["folds"] == folds + 1


@pytest.mark.parametrize("folds", [4, 5, 9, 20])
def test_stored_weights_meet_a_near_tie(probe, folds):
    with mpmath.workdps(60):
        delta = Fraction(str(1 - mpmath.cospi(mpmath.mpf(2) ** (1 - folds)))) + Fraction(1, 10**40)
    network = build("norm", d=2, delta=delta, design="tight")
    x, y = map(Fraction, probe.worst_direction(2, folds))
    assert network.size.layers == folds
    assert network.evaluate_exact([x, y])[0] ** 2 >= (1 - delta) ** 2 * (x * x + y * y)


def test_blocks_are_shared_across_copies_and_levels():
    small, large = build("norm", d=2, folds=6), build("norm", d=256, folds=6)
    assert len(large.blocks) == len(small.blocks) == 12
    x = np.random.default_rng(0).normal(size=(5, 256))
    assert np.array_equal(large(x), large.unshared()(x))
    assert large.unshared().size.shared_weights == large.size.weights


TURNING = {"design": "tight", "block": "turning"}


@pytest.mark.parametrize("delta", ["0.5", "0.49", "1e-3"])
@pytest.mark.parametrize("d", [1, 2, 3, 5, 6, 7, 22])
def test_turning_blocks_have_the_sizes_that_are_counted(d, delta):
    _, counted = build_and_count("norm", d=d, delta=delta, **TURNING)
    assert counted.built.items() <= counted.sizes.items()


@pytest.mark.parametrize(("delta", "turns"), [(0.49, 1), (0.3, 2), (0.01, 4)])
def test_turns_leave_the_error_of_their_wedge(delta, turns):
    angles = np.linspace(0, 2 * np.pi, 1025)
    network = build("norm", d=2, delta=delta, **TURNING)
    error = 1 - network(np.column_stack([np.cos(angles), np.sin(angles)])).min()
    assert error == pytest.approx(1 - math.cos(math.pi / 2 ** (turns + 1)))
    assert turning_error(4, turns) == pytest.approx(1 - (1 - error) ** 2)


def test_turns_are_not_set_as_folds():
    with pytest.raises(InputError, match="give delta or error"):
        build("norm", d=2, folds=3, **TURNING)
