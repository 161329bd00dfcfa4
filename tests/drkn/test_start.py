"""The Laplacian start, the learned scales, and the start for large sets."""

import os
import signal
import threading
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.svm import SVC

from foldproof.drkn import DRKNClassifier, RBFNetworkClassifier
from foldproof.drkn.data.target_rows import ClassRows
from foldproof.drkn.model import fold_tree
from foldproof.drkn.model.distances import distances
from foldproof.drkn.svm import leave_one_out, tuning
from foldproof.drkn.svm.least_squares import LeastSquaresSVM
from foldproof.drkn.training.guarantee import laplacian_error
from foldproof.errors import InputError

LAPLACIAN = SVC(C=3, kernel=partial(laplacian_kernel, gamma=0.3))


@pytest.mark.parametrize(("d", "count"), [(1, 2), (2, 3), (7, 5)])
def test_the_sum_tree_is_the_l1_norm_to_the_last_bit(d, count, fold_by_fold):
    points = np.random.default_rng(d).integers(-9, 10, size=(80, d)) / 4
    values, _ = fold_by_fold(*fold_tree.sum_weights(d, count), points)
    assert np.array_equal(values, np.abs(points).sum(axis=1))


def test_l1_distances_are_scipys():
    a, b = np.split(np.random.default_rng(0).normal(size=(310, 5)), [10])
    assert distances(a, b, 1) == pytest.approx(cdist(a, b, "cityblock"), rel=1e-14)


def test_a_laplacian_svm_is_a_certified_start_and_a_network(three_classes):
    X, y, X_test, _ = three_classes
    drkn = DRKNClassifier(LAPLACIAN, epochs=0).fit(X, y)
    model, expected = drkn.model_, drkn.svm_.decision_function(X_test)
    assert drkn.svm_model_.scores(X_test) == pytest.approx(expected, abs=1e-10)
    guarantee = drkn.start_guarantee()
    assert (np.abs(model.scores(X_test) - expected) <= guarantee.score_bounds).all()
    assert max(guarantee.score_bounds) <= 0.05
    assert "of the Laplacian" in str(guarantee)

    u = np.random.default_rng(0).normal(size=(300, 5)) * np.logspace(-3, 1, 300)[:, None]
    network = model.kernel_network()(u)
    seen = np.abs(network - np.exp(-np.abs(u).sum(axis=1))).max()
    assert seen <= guarantee.kernel_error <= 1.1 * seen
    origin = np.zeros((1, 5))
    for quick in model.kernel.values(u, origin), model.kernel.forward(u, origin)[0]:
        assert quick[0] == pytest.approx(network, abs=1e-12)

    # The bound comes from the weights: a block that stretches by 1% moves exp(−r) by 0.01/e.
    down = model.kernel.down.copy()
    down[1, -1] *= 1.01
    assert 0.0036 < laplacian_error(replace(model.kernel, down=down)) < 0.011


@pytest.mark.parametrize(
    "estimator", [DRKNClassifier(LAPLACIAN, recipe="paper"), RBFNetworkClassifier(LAPLACIAN)]
)
def test_the_papers_networks_need_a_gaussian(estimator, three_classes):
    with pytest.raises(InputError, match="from a Gaussian SVM"):
        estimator.fit(*three_classes[:2])


@pytest.mark.parametrize("power", [1, 2])
@pytest.mark.parametrize("groups", [np.arange(12), np.array([0, 1, 2, 0, 3, 4, 1, 0, 5, 6, 6, 7])])
def test_the_leave_one_out_loss_and_its_gradient(power, groups):
    rng = np.random.default_rng(power)
    rows = ClassRows.of(
        rng.normal(size=(12, 3)), np.arange(12) % 3, rng.uniform(0.5, 2, 12), groups
    )

    def by_refitting(logs):
        *gammas, size = np.exp(logs)
        kernel = 1 + np.exp(-(np.abs(rows.X[:, None] - rows.X) ** power) @ gammas)
        system, total = kernel + np.diag(size / rows.weights + 1e-6), 0
        for i in range(12):
            rest = groups != groups[i]
            alphas = np.linalg.solve(system[np.ix_(rest, rest)], np.eye(3)[rows.targets[rest]])
            miss = kernel[i, rest] @ alphas - np.eye(3)[rows.targets[i]]
            total += rows.weights[i] * miss @ miss
        return total / rows.weights.sum()

    logs = rng.normal(size=4) - 1
    loss, *slopes = leave_one_out.loss_and_gradient(rows, power, np.exp(logs[:3]), np.exp(logs[3]))
    expected = [(by_refitting(logs + h) - by_refitting(logs - h)) / 2e-5 for h in 1e-5 * np.eye(4)]
    assert loss == pytest.approx(by_refitting(logs))
    kernel = np.exp(-(np.abs(rows.X[:, None] - rows.X) ** power) @ np.exp(logs[:3]))
    assert leave_one_out.left_out_loss(kernel, rows, np.exp(logs[3])) == pytest.approx(loss)
    assert np.hstack(slopes) == pytest.approx(expected, abs=1e-7)


def chessboard(rows, noise):
    X = np.random.default_rng(0).uniform(-1, 1, size=(rows, 2 + noise))
    return X, X[:, 0] * X[:, 1] > 0


@pytest.mark.parametrize("kernel", ["gaussian", "laplacian"])
def test_learned_scales_set_noise_aside(kernel):
    X, y = chessboard(600, 6)
    learned, equal = (
        DRKNClassifier(kernel=kernel, learn_scales=apart, epochs=0, trials=3, random_state=0)
        for apart in (True, False)
    )
    learned.fit(X[:200], y[:200]), equal.fit(X[:200], y[:200])
    assert learned.svm_model_.kernel.name == kernel
    assert learned.model_.scale[:2].mean() > 1.5 * learned.model_.scale[2:].mean()
    assert np.ptp(equal.model_.scale * X[:200].std(axis=0)) < 1e-12
    assert learned.score(X[200:], y[200:]) > equal.score(X[200:], y[200:]) + 0.05
    assert learned.svm_model_.decision_function(X) == pytest.approx(
        learned.svm_.decision_function(X)
    )


def test_least_squares_on_every_row_is_kernel_ridge_regression():
    X, y = chessboard(30, 1)
    weights = np.tile([0.5, 1.5], 15)
    kernel, signs = laplacian_kernel(X, gamma=1), 2.0 * y - 1
    mean = weights @ signs / 30
    expected = kernel @ np.linalg.solve(kernel + np.diag(0.2 / weights), signs - mean) + mean
    found = LeastSquaresSVM(ridge=0.2).fit(X, y, weights).decision_function(X)
    assert found == pytest.approx(expected, abs=1e-6)


def test_a_large_set_solves_no_svm_and_keeps_its_guarantee(monkeypatch):
    monkeypatch.setattr(tuning, "SVM_ROWS", 200)
    monkeypatch.setattr(leave_one_out, "BATCH", 100)
    monkeypatch.setattr(SVC, "fit", None)
    X, y = chessboard(1200, 1)
    drkn = DRKNClassifier(max_centres=90, epochs=1, random_state=0).fit(X[:900], y[:900])
    assert len(drkn.model_.centres) == 90
    assert drkn.score(X[900:], y[900:]) > 0.95
    assert drkn.start_guarantee().same_label(X).mean() > 0.95
    # Later centres go to the hard rows, near the axes. A random row is ⅓ away on average.
    centres = drkn.start_.centres / drkn.start_.scale + drkn.start_.offset
    assert np.abs(centres[:, :2]).min(axis=1).mean() < 0.25


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
@pytest.mark.parametrize("svm", [None, SVC()])
def test_ctrl_c_does_not_wait_for_a_running_svm(svm, three_classes, few_steps, monkeypatch):
    release, ended = threading.Event(), []

    def deaf(*arguments, **options):
        assert threading.current_thread() is not threading.main_thread()
        if not release.is_set():
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            ended.append(release.wait(60))
        raise RuntimeError

    monkeypatch.setattr(SVC, "_dense_fit", deaf)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            DRKNClassifier(svm, trials=1).fit(*three_classes[:2])
        assert not ended
    finally:
        release.set()
        signal.signal(signal.SIGINT, handler)
