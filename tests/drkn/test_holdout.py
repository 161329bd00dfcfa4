"""What held-out rows decide, and what weights do."""

import numpy as np
import pytest
from sklearn import config_context
from sklearn.datasets import load_digits, load_iris, make_classification, make_moons
from sklearn.exceptions import NotFittedError
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.validation import check_is_fitted

from foldproof.drkn import DRKNClassifier
from foldproof.drkn.training import descent
from foldproof.errors import InputError

SMALL = {"folds": 6, "knots": 32, "random_state": 0}


def test_training_on_many_classes_does_not_stretch_the_kernel_to_a_spike(fold_by_fold):
    X, y = make_classification(
        700, 20, n_informative=10, n_classes=30, n_clusters_per_class=1, random_state=0
    )
    svm = make_pipeline(StandardScaler(), SVC(C=10, gamma=0.1))
    drkn = DRKNClassifier(svm, folds=10, holdout=0, epochs=8, batch_size=32, random_state=0)
    kernel = drkn.fit(X[:300], y[:300]).model_.kernel
    stretch = fold_by_fold(kernel.up, kernel.down, X)[0] / np.linalg.norm(X, axis=1)
    assert stretch.mean() < 1.3
    assert drkn.score(X[300:], y[300:]) > drkn.svm_.score(X[300:], y[300:]) - 0.06


@pytest.mark.parametrize("fitted", [False, True])
def test_a_model_that_only_memorises_is_not_handed_back(fitted, monkeypatch):
    def spiked(model, moves):
        profile = 1.0 * (np.arange(len(model.kernel.profile)) == 0)
        return descent.replace(model, kernel=descent.replace(model.kernel, profile=profile))

    monkeypatch.setattr(descent, "_moved", spiked)
    X, y = np.random.default_rng(0).normal(size=(200, 6)), np.arange(200) % 2
    X += y[:, None]
    svm = SVC(gamma=1.0)
    drkn = DRKNClassifier(svm.fit(X, y) if fitted else svm, epochs=2, **SMALL).fit(X, y)
    assert (drkn.status_, drkn.n_iter_) == ("kept the start", 0)
    assert drkn.model_ is drkn.start_
    assert drkn.holdout_errors_[0] < 0.3 < drkn.holdout_errors_[1]


def test_fallback_keeps_the_svm_when_nothing_is_gained(three_classes):
    X, y, X_test, _ = three_classes
    drkn = DRKNClassifier(SVC(C=1000, gamma=1), fallback=True, epochs=0, random_state=0).fit(X, y)
    assert drkn.status_ == "kept the SVM"
    assert drkn.decision_function(X_test) == pytest.approx(drkn.svm_.decision_function(X_test))
    # This SVM has every training row right, so only a clean hold-out can show it errors.
    assert drkn.svm_.score(X, y) == 1
    assert drkn.holdout_errors_[0] > 0.1


def test_a_network_that_gains_is_kept_and_trained_on_every_row():
    X, y = make_moons(200, noise=0.1, random_state=0)
    drkn = DRKNClassifier(SVC(gamma=0.2), learning_rate=10, fallback=True, **SMALL).fit(X, y)
    assert drkn.status_ == "trained"
    assert drkn.holdout_errors_[1] < drkn.holdout_errors_[0]
    assert drkn.score(X, y) > drkn.svm_.score(X, y)


@pytest.mark.parametrize("recipe", ["ours", "paper"])
def test_probabilities_are_calibrated(recipe):
    X, y = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(X))
    X, y = X[order, 18:46], y[order]
    drkn = DRKNClassifier(SVC(C=3), recipe=recipe, epochs=0, folds=8, random_state=0)
    shares = drkn.fit(X[:400], y[:400]).predict_proba(X[400:900])
    assert shares.max(axis=1).mean() == pytest.approx(
        np.mean(shares.argmax(1) == y[400:900]), abs=0.07
    )


@pytest.mark.parametrize("names", [[1, 2], [0, 1, 2], ["ash", "elm", "oak"]])
def test_class_weights_go_to_the_classes_that_they_name(names):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(90, 2)), np.array(names)[np.arange(90) % len(names)]
    weights = np.where(y == names[0], 20.0, 1.0)
    expected = [SVC().fit(X, y == name, weights).decision_function(X) for name in names]
    for drkn, given in [
        (DRKNClassifier(SVC(class_weight={names[0]: 20})), None),
        (DRKNClassifier(SVC(), class_weight={names[0]: 20}), None),
        (DRKNClassifier(OneVsRestClassifier(make_pipeline(SVC()))), weights),
    ]:
        drkn.set_params(epochs=0, holdout=0, **SMALL).fit(X, y, given)
        assert pytest.approx(np.array(expected), abs=0.01) == drkn.svm_model_.scores(X).T


@pytest.mark.parametrize(
    "options",
    [
        {"svm": SVC(class_weight="balanced", gamma=0.05), "holdout": 0},
        {"class_weight": "balanced", "trials": 3},
    ],
)
def test_training_keeps_the_recall_of_a_rare_class(options):
    y = np.arange(2400) % 25 == 0
    X = np.random.default_rng(0).normal(size=(2400, 2)) + 1.5 * y[:, None]
    drkn = DRKNClassifier(epochs=8, **options, **SMALL).fit(X[:400], y[:400])
    assert drkn.predict(X[400:])[y[400:]].mean() > 0.7


def test_weights_count_also_for_an_svm_that_was_fitted_without_them():
    y = np.arange(300) % 12 == 0
    X = np.random.default_rng(0).normal(size=(300, 2)) + 1.5 * y[:, None]
    drkn = DRKNClassifier(SVC().fit(X, y), class_weight="balanced", epochs=0, **SMALL).fit(X, y)
    expected = SVC(class_weight="balanced").fit(X, y).decision_function(X)
    assert drkn.svm_model_.decision_function(X) == pytest.approx(expected, abs=0.01)


def test_weights_that_only_the_fitted_svm_had_are_asked_for(recwarn):
    X, y = make_moons(100, noise=0.4, random_state=0)
    DRKNClassifier(SVC(class_weight={1: 9}).fit(X, y), epochs=0, **SMALL).fit(X, y)
    assert not recwarn
    with pytest.warns(UserWarning, match="give them to fit too"):
        DRKNClassifier(SVC().fit(X, y, 1 + 8 * y), epochs=0, **SMALL).fit(X, y)


def test_a_heavy_class_leaves_the_others_told_apart():
    y = np.arange(450) % 3
    X = np.random.default_rng(0).normal(size=(450, 3)) + 6 * np.eye(3)[y]
    drkn = DRKNClassifier(class_weight={0: 1000}, trials=4, epochs=2, random_state=0)
    assert drkn.fit(X[:90], y[:90]).score(X[90:], y[90:]) > 0.9


@pytest.mark.parametrize("recipe", ["ours", "paper"])
def test_scalers_that_give_data_frames_change_nothing(recipe, three_classes):
    X, y, *_ = three_classes
    drkn = DRKNClassifier(recipe=recipe, trials=2, epochs=1, **SMALL)
    expected = drkn.fit(X, y).predict_proba(X)
    with config_context(transform_output="pandas"):
        assert drkn.fit(X, y).predict_proba(X) == pytest.approx(expected)


def test_a_row_of_no_weight_is_as_good_as_absent(three_classes):
    X, y, *_ = three_classes
    drkn = DRKNClassifier(SVC(), epochs=1, **SMALL)
    expected = drkn.fit(X[50:], y[50:]).predict_proba(X)
    assert np.array_equal(drkn.fit(X, y, np.arange(200) >= 50).predict_proba(X), expected)
    with pytest.raises(InputError, match="not negative"):
        drkn.fit(X, y, np.arange(200) - 1)


def test_a_failed_fit_changes_nothing(three_classes):
    X, y, *_ = three_classes
    drkn = DRKNClassifier(SVC(kernel="poly"), epochs=0, **SMALL)
    with pytest.raises(InputError):
        drkn.fit(X, y)
    with pytest.raises(NotFittedError):
        check_is_fitted(drkn)
    before = drkn.set_params(svm=SVC()).fit(X, y).predict(X)
    with pytest.raises(InputError):
        drkn.set_params(svm=SVC(kernel="poly")).fit(X[:, :2], y == "ash")
    assert drkn.classes_.tolist() == ["ash", "elm", "oak"]
    assert np.array_equal(drkn.predict(X), before)


@pytest.mark.parametrize("scale", [1, 1e-5])
def test_one_heavy_row_does_not_take_over(scale):
    X, y = load_iris(return_X_y=True)
    weights = scale * np.where(np.arange(75) == 30, 1e5, 1)
    drkn = DRKNClassifier(trials=4, epochs=2, random_state=0).fit(X[::2], y[::2], weights)
    assert drkn.score(X[1::2], y[1::2]) > 0.9
    assert drkn.predict_proba(X[1::2]).max(axis=1).mean() < 0.99


def test_a_class_of_no_weight_is_as_good_as_absent(three_classes):
    X, y, *_ = three_classes
    drkn = DRKNClassifier(SVC(), class_weight={"ash": 0}, epochs=0, **SMALL).fit(X, y)
    assert drkn.classes_.tolist() == ["elm", "oak"]


def test_balanced_counts_sample_weights():
    X, y = make_moons(90, noise=0.4, random_state=0)
    weights = np.random.default_rng(0).uniform(0.5, 2, 90) * (1 + 7 * y)
    totals = np.array([weights[y == 0].sum(), weights[y == 1].sum()])
    expected = SVC().fit(X, y, weights * totals.mean() / totals[y]).decision_function(X)
    drkn = DRKNClassifier(SVC(), class_weight="balanced", epochs=0, **SMALL).fit(X, y, weights)
    assert drkn.svm_model_.decision_function(X) == pytest.approx(expected, abs=0.01)


@pytest.mark.filterwarnings("ignore:The number of unique classes")
@pytest.mark.parametrize("sizes", [[1] * 40, [2] * 40, [1] * 38 + [50] * 2])
def test_tiny_classes_are_calibrated(sizes):
    rng = np.random.default_rng(0)
    middles, y, y_new = rng.normal(size=(40, 10)), np.repeat(range(40), sizes), np.arange(400) % 40
    X, X_new = (middles[each] + 0.35 * rng.normal(size=(len(each), 10)) for each in (y, y_new))
    drkn = DRKNClassifier(trials=4, epochs=2, random_state=0).fit(X, y)
    accuracy = drkn.score(X_new, y_new)
    assert accuracy > 0.85
    assert drkn.predict_proba(X_new).max(axis=1).mean() == pytest.approx(accuracy, abs=0.12)


@pytest.mark.parametrize("by_class", [False, True])
def test_a_very_heavy_class_costs_about_what_it_costs_an_svc(by_class):
    X, y = load_iris(return_X_y=True)
    weights = np.where(y[::2] == 2, 1e5, 1)
    drkn = DRKNClassifier(class_weight={2: 1e5} if by_class else None, epochs=2, random_state=0)
    drkn.fit(X[::2], y[::2], None if by_class else weights)
    assert drkn.score(X[1::2], y[1::2]) >= SVC().fit(X[::2], y[::2], weights).score(
        X[1::2], y[1::2]
    )
    assert drkn.score(X[100::2], y[100::2]) == 1  # the heavy rows are fitted


@pytest.mark.parametrize("fitted", [False, True])
def test_a_users_svm_gives_a_constant_column_no_say(fitted):
    X, y = make_moons(80, noise=0.2, random_state=0)
    usual, later = (np.c_[X, np.full(80, batch)] for batch in (100, 1000))
    svm = SVC(gamma=1).fit(usual, y)
    drkn = DRKNClassifier(svm if fitted else SVC(gamma=1), epochs=1, **SMALL).fit(usual, y)
    assert drkn.svm_model_.decision_function(later) == pytest.approx(svm.decision_function(usual))
    assert np.array_equal(drkn.predict_proba(later), drkn.predict_proba(usual))
    guarantee = drkn.start_guarantee()
    assert guarantee.same_label(usual).any()
    assert not guarantee.same_label(later).any()  # there the SVM itself names one class


def test_a_column_keeps_its_say_if_the_svm_saw_it_vary():
    X, y = make_moons(80, noise=0.2, random_state=0)
    svm = SVC().fit(X, y)
    drkn = DRKNClassifier(svm, epochs=0, holdout=0, **SMALL).fit(X * [1, 0], y)
    assert drkn.svm_model_.decision_function(X) == pytest.approx(svm.decision_function(X))
