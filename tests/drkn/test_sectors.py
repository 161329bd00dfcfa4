"""The compiled tables against plain NumPy, the explicit network and finite differences."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldproof.constructions import build
from foldproof.drkn.data.target_rows import ClassRows
from foldproof.drkn.model import fold_tree, kernel_sum, radial_kernels, sector_tables
from foldproof.drkn.model.radial_kernels import FoldKernel, GaussianKernel
from foldproof.errors import InputError, TooLargeError


def kernel_near_the_norm(d, count, noise, rng):
    up, down = (w + noise * rng.normal(size=w.shape) for w in fold_tree.norm_weights(d, count))
    return FoldKernel(up, down, rng.normal(size=17), 3.0)


@pytest.mark.parametrize("d", [1, 2, 3, 7, 12])
def test_the_start_is_lemma_4s_network(d, fold_by_fold):
    points = np.random.default_rng(d).normal(size=(50, d))
    values, _ = fold_by_fold(*fold_tree.norm_weights(d, 5), points)
    assert values == pytest.approx(build("norm", d=d, radius=1, folds=5)(points), abs=1e-14)


@pytest.mark.parametrize("count", [2, 5, 10])
def test_an_untrained_block_is_the_regular_polygon(count):
    # Lemma 3's block reads the coordinate along the nearest of 2^(n-1) evenly spaced directions.
    up, down = fold_tree.norm_weights(2, count)
    table = sector_tables.split(up[0], down[0]).table[:-1]
    steps = np.arctan2(table[:, 2], table[:, 1]) / (2 * np.pi) * 2 ** (count - 1)
    assert len(table) == 2**count
    assert np.hypot(table[:, 1], table[:, 2]) == pytest.approx(1)
    assert steps == pytest.approx(steps.round(), abs=1e-9)


@given(st.integers(1, 9), st.integers(2, 7), st.sampled_from([1e-3, 0.05, 0.5]), st.integers(0, 99))
def test_tables_give_the_values_and_gradients_of_plain_numpy(fold_by_fold, d, count, noise, seed):
    rng = np.random.default_rng(seed)
    kernel = kernel_near_the_norm(d, count, noise, rng)
    x, centres = rng.normal(size=(70, d)), rng.normal(size=(3, d))  # more pairs than one tile
    values, backward = kernel.forward(x, centres, training=bool(seed % 2))
    weights = rng.normal(size=values.shape)
    found = backward(weights)

    knots = np.linspace(0, 3, 17)
    norms, back = fold_by_fold(kernel.up, kernel.down, (centres[:, None] - x).reshape(-1, d))
    slopes = np.diff(kernel.profile, prepend=kernel.profile[0], append=kernel.profile[-1]) * 16 / 3
    d_up, d_down, d_points = back(weights.ravel() * slopes[np.searchsorted(knots, norms)])
    d_profile = [weights.ravel() @ np.interp(norms, knots, hat) for hat in np.eye(17)]
    close = {"rel": 1e-9, "abs": 1e-9}
    assert values.ravel() == pytest.approx(np.interp(norms, knots, kernel.profile), **close)
    assert found["up"] == pytest.approx(d_up, **close)
    assert found["down"] == pytest.approx(d_down, **close)
    assert found["centres"] == pytest.approx(d_points.reshape(3, 70, d).sum(axis=1), **close)
    assert found["profile"] == pytest.approx(d_profile, **close)


@pytest.mark.parametrize("noise", [0, 0.2])
@pytest.mark.parametrize("d", [1, 2, 5, 6])
def test_tables_match_the_network_on_creases_and_at_the_origin(d, noise):
    rng = np.random.default_rng(d)
    kernel = kernel_near_the_norm(d, 6, noise, rng)
    x = rng.integers(-1, 2, size=(60, d)).astype(float)
    values, _ = kernel.forward(x, x[:10])
    assert values == pytest.approx(kernel.network(d)(x[:10, None] - x), abs=1e-12)


def test_overflowing_inputs_count_as_far_away():
    kernel = kernel_near_the_norm(4, 4, 0, np.random.default_rng(0))
    values, _ = kernel.forward(np.array([[1.7e308] * 4, [np.inf, 0, 0, 0]]), np.zeros((1, 4)))
    assert values.ravel() == pytest.approx([kernel.profile[-1]] * 2)


def test_a_block_may_outgrow_its_first_room_but_not_the_limit(monkeypatch):
    up, down = (w[0] for w in fold_tree.norm_weights(2, 2))
    rng = np.random.default_rng(3)
    up, down = up + 0.2 * rng.normal(size=up.shape), down + 0.2 * rng.normal(size=down.shape)
    assert sector_tables.split(up, down).first[-1] > 16
    monkeypatch.setattr(sector_tables, "MAX_NODES", 16)
    with pytest.raises(TooLargeError, match="fewer folds"):
        sector_tables.split(up, down)


def small_model(kind, rng, squash=False):
    kernel = GaussianKernel(np.array(-0.3))
    if kind == "fold":
        kernel = kernel_near_the_norm(3, 4, 0.05, rng)
    offset, scale, intercept = rng.normal(size=(3, 3))
    centres, coefficients = rng.normal(size=(2, 6, 3))
    return kernel_sum.Model(
        np.arange(3), offset, scale / 2, kernel, centres, coefficients, intercept, squash
    )


@pytest.mark.parametrize(("kind", "squash"), [("fold", False), ("fold", True), ("gauss", False)])
def test_gradients_match_finite_differences(kind, squash, monkeypatch):
    monkeypatch.setattr(kernel_sum, "_PAIRS", 42)  # three chunks of rows
    rng = np.random.default_rng(1)
    start = replace(small_model(kind, rng, squash), sharpness=1.7)
    rows = ClassRows.of(
        rng.normal(size=(20, 3)), rng.integers(3, size=20), rng.uniform(1, 5, size=20)
    )

    def loss(name, move):
        if hasattr(start, name):
            moved = replace(start, **{name: getattr(start, name) + move})
        else:
            kernel = replace(start.kernel, **{name: getattr(start.kernel, name) + move})
            moved = replace(start, kernel=kernel)
        return rows.loss(kernel_sum.logits(moved, moved.scores(rows.X)))

    found = kernel_sum.gradients(start, rows)
    assert len(found) == (6 if kind == "fold" else 4)
    for name, gradient in found.items():
        way = rng.normal(size=np.shape(gradient))
        slope = (loss(name, 1e-7 * way) - loss(name, -1e-7 * way)) / 2e-7
        assert abs(slope) > 1e-4
        assert np.sum(gradient * way) == pytest.approx(slope, rel=1e-4), name


def test_neither_threads_nor_the_memo_change_a_single_bit(monkeypatch):
    monkeypatch.setattr(radial_kernels, "MEMO_BYTES", 2**17)  # room for some of the pairs
    rng = np.random.default_rng(2)
    kernel = kernel_near_the_norm(8, 5, 0.02, rng)
    x, centres = rng.normal(size=(9, 8)) / 2, rng.normal(size=(1500, 8)) / 2
    weights = rng.normal(size=(1500, 9))
    alone = kernel.forward(x, centres)[1](weights)
    with kernel_sum.threads(3) as mapper:
        together = kernel.forward(x, centres, mapper, training=True)[1](weights)
    assert all(np.array_equal(alone[name], together[name]) for name in alone)
    # The shares add up: the values are linear in the profile, whichever share holds their pairs.
    assert alone["profile"] @ kernel.profile == pytest.approx(
        np.sum(weights * kernel.values(x, centres))
    )


def test_a_kernel_for_another_dimension_never_reaches_the_loops():
    rng = np.random.default_rng(0)
    with pytest.raises(InputError, match="do not fit"):
        replace(small_model("fold", rng), kernel=kernel_near_the_norm(2, 4, 0, rng))


@given(st.integers(2, 7), st.sampled_from([0, 0.02, 0.3]), st.integers(0, 99))
def test_the_least_stretch_is_that_of_the_worst_direction(fold_by_fold, count, noise, seed):
    kernel = kernel_near_the_norm(2, count, noise, np.random.default_rng(seed))
    angles = np.linspace(0, 2 * np.pi, 20_000)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    seen = fold_by_fold(kernel.up, kernel.down, circle)[0].min()
    found = sector_tables.split(kernel.up[0], kernel.down[0]).least_stretch
    assert max(found, 0) == pytest.approx(max(seen, 0), abs=0.02)
    assert max(found, 0) <= max(seen, 0) + 1e-12


def test_a_norm_that_training_has_shrunk_reaches_farther():
    up, down = fold_tree.norm_weights(4, 6)
    down[:, -1] *= 0.5  # each of two levels halves the length
    kernel = FoldKernel(up, down, np.array([1.0, 0]), 3.0)
    x = np.outer([1, 6, 11, 13], [0.5, 0.5, 0.5, 0.5])
    expected = [11 / 12, 1 / 2, 1 / 12, 0]
    assert kernel.values(x, np.zeros((1, 4)))[0] == pytest.approx(expected, abs=0.01)
