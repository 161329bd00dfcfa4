from functools import partial

import numpy as np
import onnx
import onnxruntime
import pytest
from sklearn.datasets import make_friedman1
from sklearn.metrics import root_mean_squared_error
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC, SVR, LinearSVR, NuSVR
from sklearn.utils.estimator_checks import parametrize_with_checks

from foldproof.drkn import DRKNClassifier, DRKNRegressor, export_onnx, load, save
from foldproof.drkn.svm import tuning
from foldproof.errors import InputError

X, y = make_friedman1(600, 7, noise=0.5, random_state=1)
X, X_new, y, y_new = X[:150], X[150:], y[:150], y[150:]
QUICK = {"trials": 4, "epochs": 2, "random_state": 0}
REPEATS = {"check_sample_weight_equivalence_on_dense_data": "as for SVR; and rows are held out"}


def error(model):
    return root_mean_squared_error(y_new, model.predict(X_new))


@pytest.fixture(scope="module")
def tuned():
    return DRKNRegressor(**QUICK).fit(X, y)


@parametrize_with_checks(
    [DRKNRegressor(epochs=1, trials=1, folds=6)], expected_failed_checks=lambda estimator: REPEATS
)
def test_scikit_learns_own_checks(estimator, check, few_steps):
    check(estimator)


@pytest.mark.parametrize(
    "svm",
    [
        SVR(C=30),
        NuSVR(C=5, gamma="auto"),
        SVR(C=10, kernel=partial(laplacian_kernel, gamma=0.3)),
        SVR(epsilon=100),  # it has no support vector
        GridSearchCV(make_pipeline(MinMaxScaler((0, 3)), SVR()), {"svr__C": [1, 9]}, cv=2),
    ],
)
@pytest.mark.parametrize("fitted", [False, True])
def test_a_users_svr_is_a_certified_start(svm, fitted):
    drkn = DRKNRegressor(svm.fit(X, y) if fitted else svm, epochs=0).fit(X, y)
    points = np.vstack([X_new, 3 * X_new])
    expected, guarantee = svm.fit(X, y).predict(points), drkn.start_guarantee()
    assert drkn.svm_model_.predict(points) == pytest.approx(expected, abs=1e-9)
    (bound,) = guarantee.score_bounds
    assert np.abs(drkn.predict(points) - expected).max() <= bound <= 0.005 * y.std()
    assert "every prediction" in str(guarantee)


def test_it_is_ahead_of_a_grid_search_where_some_features_are_noise(tuned):
    grid = {"svr__C": [10, 100, 1000], "svr__gamma": [0.01, 0.03, 0.1]}
    rival = GridSearchCV(make_pipeline(StandardScaler(), SVR()), grid, cv=3).fit(X, y)
    assert error(tuned) < 0.8 * error(rival)
    assert tuned.svm_model_.predict(X_new) == pytest.approx(tuned.svm_.predict(X_new))
    assert tuned.holdout_errors_[1] == pytest.approx(error(tuned), rel=0.6)


def test_the_epochs_improve_a_poor_svr():
    drkn = DRKNRegressor(SVR(C=0.3), folds=6, random_state=0).fit(X, y)
    assert drkn.status_ == "trained"
    assert error(drkn) < 0.9 * error(drkn.svm_)


@pytest.mark.parametrize(("factor", "offset"), [(1e9, 0), (1e-9, 0), (1, 1e6)])
def test_the_targets_unit_changes_nothing(factor, offset, tuned):
    drkn = DRKNRegressor(**QUICK).fit(X, factor * y + offset)
    assert drkn.status_ == tuned.status_
    assert (drkn.predict(X_new) - offset) / factor == pytest.approx(tuned.predict(X_new), abs=0.1)


def test_a_constant_target_is_predicted(few_steps):
    drkn = DRKNRegressor(**QUICK).fit(X, np.full(150, 0.1))
    assert drkn.predict(X_new) == pytest.approx(0.1)


def test_weights_set_bad_rows_aside_and_one_heavy_row_does_not_take_over(tuned):
    weights = np.where(np.arange(150) % 5, 1, 1e-6)
    weights[1] = 1e5
    drkn = DRKNRegressor(**QUICK).fit(X, np.where(weights < 1, 50, y), weights)
    assert error(drkn) < 1.5 * error(tuned)


def test_a_large_set_starts_from_least_squares(monkeypatch, tuned):
    monkeypatch.setattr(tuning, "SVM_ROWS", 100)
    monkeypatch.setattr(SVR, "fit", None)
    drkn = DRKNRegressor(max_centres=90, **QUICK).fit(X, y)
    assert len(drkn.model_.centres) == 90
    assert error(drkn) < 1.3 * error(tuned)


def test_it_is_saved_and_exported(tuned, tmp_path):
    expected = tuned.predict(X_new)
    save(tuned, tmp_path / "model.npz")
    assert np.array_equal(load(tmp_path / "model.npz").predict(X_new), expected)
    export_onnx(tuned, tmp_path / "model.onnx")
    onnx.checker.check_model(tmp_path / "model.onnx", full_check=True)
    runtime = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    assert runtime.run(["prediction"], {"input": X_new})[0] == pytest.approx(expected, abs=1e-7)


def test_what_is_for_the_other_task_is_refused(tuned):
    for attempt, cause in [
        (lambda: DRKNRegressor(SVC()).fit(X, y.round()), "starts from an SVR"),
        (lambda: DRKNClassifier(SVR()).fit(X, y > 14), "starts from an SVC"),
        (lambda: DRKNRegressor(LinearSVR()).fit(X, y), "no kernel SVM"),
        (lambda: tuned.model_.predict_proba(X), "no probabilities"),
        (lambda: tuned.start_guarantee().same_label(X), "no labels"),
    ]:
        with pytest.raises(InputError, match=cause):
            attempt()
