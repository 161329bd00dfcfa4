"""The refit: a profile that mixes widths, with least-squares coefficients."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_ridge import KernelRidge

from foldproof.drkn import DRKNClassifier, load, save
from foldproof.drkn.data.target_rows import ClassRows
from foldproof.drkn.svm import leave_one_out
from foldproof.drkn.training import descent
from foldproof.drkn.training.refit import Refit
from foldproof.errors import TooLargeError


@pytest.mark.parametrize(
    ("kernel", "power", "metric"), [("laplacian", 1, "cityblock"), ("gaussian", 2, "sqeuclidean")]
)
def test_it_is_weighted_kernel_ridge_regression(kernel, power, metric):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 3))
    X[50:] = X[:10]  # copies, some with another label
    y, weights, points = rng.integers(3, size=60), rng.uniform(0.5, 2, 60), rng.normal(size=(40, 3))
    start = (
        DRKNClassifier(kernel=kernel, trials=1, epochs=0, folds=12, random_state=0).fit(X, y).start_
    )
    model = Refit(power, (0.5, 3.0), 0.4).of(start, ClassRows.of(X, y, weights))

    def gram(a):
        apart = cdist(a * start.scale, X * start.scale, metric)
        return 1 + (np.exp(-apart / 2) + np.exp(-3 * apart)) / 2

    expected = KernelRidge(alpha=0.4, kernel="precomputed")
    expected.fit(gram(X), np.eye(3)[y], weights)
    assert len(model.centres) == 50
    assert model.scores(points) == pytest.approx(2 * expected.predict(gram(points)) - 1, abs=2e-3)


def two_scales(rows):
    """The class leans on the sign of x, and tight clusters each have a class of their own."""
    rng = np.random.default_rng(0)
    middles = rng.uniform(-1, 1, size=(150, 3))
    classes = (middles[:, 0] + 0.6 * rng.normal(size=150) > 0).astype(int)
    which = rng.integers(150, size=rows)
    return middles[which] + 0.01 * rng.normal(size=(rows, 3)), classes[which]


def test_data_with_two_scales_get_a_mixture():
    X, y = two_scales(240)
    drkn = DRKNClassifier(kernel="gaussian", trials=4, epochs=0, random_state=0).fit(X, y)
    assert len(Refit.best(drkn.start_, 2, ClassRows.of(X, y, np.ones(240)), 0.1).rates) > 1


def test_the_refit_is_kept_when_the_epochs_spoil_it(monkeypatch, tmp_path):
    def spoiled(trainer, *_):
        return descent.TrainingRun(
            replace(trainer.start, intercept=np.array([9, -9])), 1, (), "trained"
        )

    monkeypatch.setattr(descent.Trainer, "run", spoiled)
    X, y = two_scales(1000)
    drkn = DRKNClassifier(kernel="gaussian", trials=2, epochs=1, random_state=0)
    drkn.fit(X[:300], y[:300])
    assert (drkn.status_, drkn.n_iter_, len(drkn.model_.centres)) == ("kept the refit", 0, 300)
    assert drkn.score(X[300:], y[300:]) > drkn.start_.score(X[300:], y[300:])
    save(drkn, tmp_path / "model.npz")
    assert np.array_equal(load(tmp_path / "model.npz").predict_proba(X), drkn.predict_proba(X))


@pytest.mark.parametrize("option", [{"knots": 16}, {"max_centres": 10}, {"epochs": 0}])
def test_it_overrules_no_option(option):
    X, y = two_scales(60)
    drkn = DRKNClassifier(trials=1, epochs=1, holdout=0, random_state=0).set_params(**option)
    model, start = drkn.fit(X, y).model_, drkn.start_
    assert (model.centres.shape, model.kernel.support) == (
        start.centres.shape,
        start.kernel.support,
    )


def test_rows_of_next_to_no_weight_leave_the_loss_as_it_is_without_them():
    X, y = two_scales(40)
    rows, kernel = ClassRows.of(X, y, np.where(np.arange(40) < 30, 1, 1e-200)), np.exp(-cdist(X, X))
    without = leave_one_out.left_out_loss(kernel[:30, :30], rows[:30], 0.4)
    assert leave_one_out.left_out_loss(kernel, rows, 0.4) == pytest.approx(without)


def test_ctrl_c_during_the_refit_keeps_the_start(monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Refit, "of", interrupted)
    with pytest.warns(ConvergenceWarning, match="the untrained one"):
        drkn = DRKNClassifier(trials=1, holdout=0, random_state=0).fit(*two_scales(60))
    assert (drkn.status_, drkn.model_) == ("interrupted", drkn.start_)


@pytest.mark.parametrize("holdout", [0, 0.25])
@pytest.mark.parametrize("status", ["interrupted", "diverged"])
def test_a_mishap_in_the_first_epoch_keeps_a_better_refit(status, holdout, monkeypatch):
    def step(*_):
        raise KeyboardInterrupt if status == "interrupted" else TooLargeError("")

    monkeypatch.setattr(descent, "gradients", step)
    X, y = two_scales(1000)
    drkn = DRKNClassifier(kernel="gaussian", trials=2, holdout=holdout, random_state=0)
    with pytest.warns(ConvergenceWarning, match=f"{status}.*the refit"):
        drkn.fit(X[:300], y[:300])
    assert (drkn.status_, len(drkn.model_.centres)) == (status, 300)
    assert drkn.score(X[300:], y[300:]) > drkn.start_.score(X[300:], y[300:])


def test_a_mishap_keeps_the_start_if_the_refit_is_worse(monkeypatch):
    real = Refit.of
    monkeypatch.setattr(Refit, "of", lambda *a: replace(real(*a), intercept=np.array([9, -9])))
    with pytest.warns(ConvergenceWarning, match="the untrained one"):
        drkn = DRKNClassifier(trials=2, learning_rate=1e200, random_state=0).fit(*two_scales(200))
    assert drkn.model_ is drkn.start_
