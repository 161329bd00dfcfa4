import os
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_moons
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    QuantileTransformer,
    RobustScaler,
    StandardScaler,
)
from sklearn.svm import SVC, LinearSVC, NuSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from foldproof.certificates import certify
from foldproof.drkn import DRKNClassifier, RBFNetworkClassifier
from foldproof.drkn.training import descent
from foldproof.errors import InputError

SMALL = {"folds": 6, "knots": 32, "holdout": 0, "random_state": 0}


REPEATS = {"check_sample_weight_equivalence_on_dense_data": "as for SVC; and rows are held out"}


@parametrize_with_checks(
    [DRKNClassifier(epochs=1, trials=1, folds=6), RBFNetworkClassifier(SVC(), epochs=2, holdout=0)],
    expected_failed_checks=lambda estimator: REPEATS,
)
def test_scikit_learns_own_checks(estimator, check, few_steps):
    check(estimator)


def one_vs_rest(**options):
    return OneVsRestClassifier(SVC(**options))


@pytest.mark.parametrize(
    "svm",
    [
        one_vs_rest(C=5),
        OneVsRestClassifier(NuSVC(nu=0.3, gamma="auto")),
        make_pipeline(StandardScaler(), one_vs_rest(gamma=0.4)),
        make_pipeline(
            StandardScaler(with_mean=False), StandardScaler(with_std=False), one_vs_rest()
        ),
        GridSearchCV(make_pipeline(StandardScaler(), one_vs_rest()), {}, cv=2),
        OneVsRestClassifier(make_pipeline(RobustScaler(), SVC(gamma=0.4))),
        make_pipeline(MaxAbsScaler(), OneVsRestClassifier(make_pipeline(MaxAbsScaler(), SVC()))),
        make_pipeline(MinMaxScaler((-1, 3)), MaxAbsScaler(), one_vs_rest()),
        make_pipeline(make_pipeline(MinMaxScaler(), FunctionTransformer()), one_vs_rest()),
        make_pipeline(RobustScaler(with_centering=False), "passthrough", one_vs_rest()),
    ],
)
def test_a_fitted_svm_keeps_its_scores(svm, three_classes):
    X, y, X_test, _ = three_classes
    expected = svm.fit(X, y).decision_function(X_test)
    drkn = DRKNClassifier(svm, epochs=0).fit(X, y)
    assert drkn.svm_model_.scores(X_test) == pytest.approx(expected, abs=1e-10)
    assert drkn.decision_function(X_test) == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_two_classes_keep_the_svms_sign(storage):
    X, y = make_moons(80, noise=0.3, random_state=0)
    svm = SVC().fit(storage(X), np.where(y, -7, 3))
    drkn = DRKNClassifier(svm, epochs=0).fit(X, np.where(y, -7, 3))
    assert drkn.decision_function(X) == pytest.approx(svm.decision_function(X), abs=0.01)
    assert (drkn.predict(X) == svm.predict(X)).all()


@pytest.mark.parametrize(
    ("svm", "cause"),
    [
        (SVC(), "SVC with 3 classes is one-vs-one"),
        (OneVsOneClassifier(SVC()), "OneVsOneClassifier is no kernel SVM"),
        (one_vs_rest(kernel="poly"), "kernel='poly'"),
        (LinearSVC(), "LinearSVC is no kernel SVM"),
        (make_pipeline(PCA(), one_vs_rest()), "has a PCA"),
        (make_pipeline(MinMaxScaler(clip=True), one_vs_rest()), "has a MinMaxScaler"),
        (make_pipeline(QuantileTransformer(n_quantiles=9), one_vs_rest()), "has a Quantile"),
        # Each of these is the identity on all but a few values.
        (make_pipeline(SimpleImputer(missing_values=-999), one_vs_rest()), "has a SimpleImputer"),
        (make_pipeline(FunctionTransformer(np.nan_to_num), one_vs_rest()), "Transformer with func"),
    ],
)
def test_other_fitted_models_are_refused_by_name(svm, cause, three_classes):
    X, y, *_ = three_classes
    with pytest.raises(InputError, match=cause):
        DRKNClassifier(svm.fit(X, y)).fit(X, y)


def test_a_fitted_svm_must_match_the_rows(three_classes):
    X, y, *_ = three_classes
    frame = pd.DataFrame(X, columns=list("abcde"))
    drkn = DRKNClassifier(one_vs_rest().fit(frame, y))
    for rows, labels, cause in [
        (X[:, :4], y, "takes 5 features"),
        (X, y == "ash", "knows the classes"),
        (frame[list("bacde")], y, "in that order"),
    ]:
        with pytest.raises(InputError, match=cause):
            drkn.fit(rows, labels)


@pytest.mark.parametrize("fitted", [False, True])
def test_a_search_over_svcs_gives_its_settings_to_three_classes(fitted, three_classes):
    X, y, *_ = three_classes
    search = GridSearchCV(make_pipeline(MinMaxScaler(), SVC()), {"svc__gamma": [900, 4]}, cv=2)
    drkn = DRKNClassifier(search.fit(X, y) if fitted else search, epochs=0).fit(X, y)
    expected = make_pipeline(MinMaxScaler(), one_vs_rest(gamma=4)).fit(X, y).decision_function(X)
    assert drkn.svm_model_.scores(X) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    "options",
    [{"folds": 1}, {"folds": 40}, {"knots": 0}, {"epochs": -1}, {"batch_size": 2.5}, {"trials": 0},
     {"recipe": "best"}, {"learning_rate": 0}, {"max_centres": 0}, {"fallback": "no"},
     {"learn_scales": "no"}, {"holdout": 1}, {"kernel": "cubic"}, {"class_weight": {"fir": 2}}],
)  # fmt: skip
def test_bad_options_are_named(options, three_classes):
    with pytest.raises(InputError, match=next(iter(options))):
        DRKNClassifier(**options).fit(*three_classes[:2])


def test_an_id_of_sorted_rows_is_refused_until_it_is_kept():
    y = np.arange(40) // 20
    X = np.column_stack([np.sin(np.arange(40)), 100 + np.arange(40)])
    with pytest.raises(InputError, match=r"column 1 of X.*keep_ids=True"):
        DRKNClassifier().fit(X, y)
    assert DRKNClassifier(SVC(), keep_ids=True, epochs=0).fit(X, y).score(X, y) > 0.9


def test_balancing_undoes_a_weight_that_a_whole_class_shares(three_classes):
    X, y = three_classes[:2]
    drkn = DRKNClassifier(class_weight="balanced", trials=2, epochs=0, random_state=0)
    plain = drkn.fit(X, y).decision_function(X)
    weighted = drkn.fit(X, y, np.where(y == y[0], 50, 1)).decision_function(X)
    assert weighted == pytest.approx(plain, abs=1e-2)


def test_a_subclass_of_an_svm_is_refused(three_classes):
    class Contrary(SVC):
        def decision_function(self, X):
            return -super().decision_function(X)

    with pytest.raises(InputError, match="a Contrary is no"):
        DRKNClassifier(Contrary()).fit(*three_classes[:2])


@pytest.mark.parametrize("n_jobs", [0, 1.5])
def test_a_bad_number_of_jobs_is_refused(n_jobs, three_classes):
    with pytest.raises(InputError, match="-1 for every core"):
        DRKNClassifier(n_jobs=n_jobs).fit(*three_classes[:2])


def test_it_works_in_a_pipeline_inside_a_search(three_classes):
    X, y, X_test, y_test = three_classes
    pipeline = make_pipeline(StandardScaler(), DRKNClassifier(SVC(), epochs=2, **SMALL))
    search = GridSearchCV(pipeline, {"drknclassifier__svm__gamma": [100, 0.3]}, cv=2).fit(X, y)
    assert search.best_params_ == {"drknclassifier__svm__gamma": 0.3}
    assert search.score(X_test, y_test) > 0.6


def test_a_frozen_svm_survives_cloning(three_classes):
    X, y, *_ = three_classes
    svm = one_vs_rest().fit(X[:50], y[:50])
    search = GridSearchCV(DRKNClassifier(FrozenEstimator(svm), **SMALL), {"epochs": [0]}, cv=2)
    assert search.fit(X, y).best_estimator_.svm_model_.scores(X) == pytest.approx(
        svm.decision_function(X)
    )


def test_the_search_finds_a_narrow_kernel_where_one_is_needed():
    X = np.random.default_rng(0).uniform(0, 3, size=(400, 2))
    y = np.floor(X).sum(axis=1) % 2
    drkn = DRKNClassifier(epochs=0, trials=8, random_state=0).fit(X[:250], y[:250])
    wide = SVC(gamma=0.05).fit(X[:250], y[:250])
    assert drkn.score(X[250:], y[250:]) > 0.85 > 0.7 > wide.score(X[250:], y[250:])


def test_the_seed_alone_fixes_the_run(three_classes, few_steps):
    X, y, X_test, _ = three_classes
    first, again, other = (
        DRKNClassifier(epochs=2, trials=3, folds=6, random_state=seed, n_jobs=jobs)
        .fit(X, y)
        .decision_function(X_test)
        for seed, jobs in [(1, None), (1, 2), (2, None)]
    )
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


def test_training_moves_every_part_and_lowers_the_loss(trained):
    before, after = trained.start_, trained.model_
    for name in ("centres", "coefficients", "intercept"):
        assert not np.array_equal(getattr(before, name), getattr(after, name))
    for name in ("up", "down", "profile"):
        assert not np.array_equal(getattr(before.kernel, name), getattr(after.kernel, name))
    assert after.kernel.profile[-1] == 0
    assert trained.loss_curve_[-1] < 0.95 * trained.loss_curve_[0]
    assert (trained.status_, trained.n_iter_, len(trained.loss_curve_)) == ("trained", 5, 6)


def test_the_rbf_network_starts_as_the_svm_and_trains_its_width(three_classes):
    X, y, *_ = three_classes
    rbf = RBFNetworkClassifier(SVC(), holdout=0, random_state=0).fit(X, y)
    assert rbf.start_.scores(X) == pytest.approx(rbf.svm_.decision_function(X))
    assert rbf.model_.kernel.log_gamma != 0
    assert rbf.loss_curve_[-1] < rbf.loss_curve_[0]
    with pytest.raises(InputError, match="only a DRKN"):
        rbf.model_.kernel_network()


def test_the_papers_recipe_is_equation_4(three_classes):
    X, y, *_ = three_classes
    svm = one_vs_rest(gamma=0.2).fit(X, y)
    drkn = DRKNClassifier(svm, recipe="paper", folds=10, knots=512, epochs=3, holdout=0)
    drkn.fit(X, y)
    support = 3.762089 * np.sqrt(1 / (2 * 0.2))
    sums = []
    for machine in svm.estimators_:
        r = np.minimum(cdist(X, machine.support_vectors_) / support, 1)
        sums.append((1 - r) ** 4 * (4 * r + 1) @ machine.dual_coef_[0])
    outputs = np.exp(0.5 + 0.5 * np.tanh(sums)).T
    expected = outputs / outputs.sum(axis=1, keepdims=True)
    assert drkn.start_.predict_proba(X) == pytest.approx(expected, abs=1e-3)
    assert not drkn.model_.intercept.any()
    assert (np.count_nonzero(drkn.model_.coefficients, axis=1) == 1).all()
    assert np.log(1 + 2 / np.e) < drkn.loss_curve_[-1] < drkn.loss_curve_[0]


@pytest.mark.parametrize("options", [{}, {"folds": 5, "knots": 16}, {"recipe": "paper"}])
def test_the_guarantee_holds(options, three_classes):
    X, y, *_ = three_classes
    drkn = DRKNClassifier(SVC(C=2), epochs=0, **options).fit(X, y)
    guarantee = drkn.start_guarantee()
    points = np.random.default_rng(0).normal(X.mean(axis=0), X.std(axis=0), size=(2000, 5))
    shift = np.abs(drkn.start_.scores(points) - drkn.svm_.decision_function(points)).max(axis=0)
    sizes = [np.abs(machine.dual_coef_).sum() for machine in drkn.svm_.estimators_]
    lost = [abs(m.intercept_[0]) * ("recipe" in options) for m in drkn.svm_.estimators_]
    assert (shift <= guarantee.score_bounds).all()
    assert guarantee.score_bounds == pytest.approx(guarantee.kernel_error * np.array(sizes) + lost)

    sure, same = guarantee.same_label(points), drkn.predict(points) == drkn.svm_.predict(points)
    assert same[sure].all()
    if options:
        assert not same.all()
    else:
        assert max(guarantee.score_bounds) <= 0.05
        assert sure.mean() > 0.95
        assert same.mean() >= 0.995


def test_a_label_is_guaranteed_exactly_when_its_lead_is_over_both_bounds():
    X, y = make_moons(80, noise=0.3, random_state=0)
    drkn = DRKNClassifier(SVC(), epochs=0, folds=6, knots=32).fit(X, y)
    guarantee = drkn.start_guarantee()
    expected = np.abs(drkn.svm_.decision_function(X)) > guarantee.score_bounds[0]
    assert 0 < expected.sum() < len(X)
    assert (guarantee.same_label(X) == expected).all()


def test_a_huge_c_still_starts_at_the_svm(three_classes):
    X, y, X_test, _ = three_classes
    drkn = DRKNClassifier(SVC(C=4096, gamma=0.02), epochs=0).fit(X, y)
    assert np.mean(drkn.predict(X_test) == drkn.svm_.predict(X_test)) >= 0.995


def test_the_trained_kernel_is_a_network_that_certify_accepts(trained, three_classes):
    model, X = trained.model_, three_classes[2][:20]
    network = model.kernel_network()
    differences = model.centres - ((X - model.offset) * model.scale)[:, None]
    expected = network(differences) @ model.coefficients + model.intercept
    assert model.scores(X) == pytest.approx(expected, abs=1e-10)

    certificate = certify(network, "exp(-r^2)", 8, domain="all")
    seen = np.abs(network(differences) - np.exp(-(differences**2).sum(axis=2))).max()
    assert seen <= certificate.upper <= 1.01 * certificate.lower
    assert sum(map(Fraction, network.layers[-1].weights.data)) == 0  # h ends exactly flat


def test_a_cap_on_centres_stays_near_the_svm_but_gives_no_guarantee(three_classes):
    X, y, X_test, _ = three_classes
    drkn = DRKNClassifier(SVC(), max_centres=60, epochs=0, **SMALL).fit(X, y)
    assert len(drkn.model_.centres) == 60 < len(drkn.svm_model_.centres) / 2
    assert np.mean(drkn.predict(X_test) == drkn.svm_.predict(X_test)) > 0.93
    with pytest.raises(InputError, match="max_centres"):
        drkn.start_guarantee()


def test_an_interrupt_keeps_the_last_finished_epoch(three_classes):
    X, y, *_ = three_classes
    models = []

    def interrupt(done, total):
        if done > 0.6 * total:
            raise KeyboardInterrupt

    drkn = DRKNClassifier(SVC(), epochs=4, **SMALL)
    with pytest.warns(ConvergenceWarning, match="interrupted.*epoch 2 of 4"):
        drkn.fit(X, y, progress=interrupt, on_epoch=lambda _, model: models.append(model))
    assert (drkn.status_, len(models)) == ("interrupted", 3)
    assert drkn.model_.kernel is models[2].kernel


@pytest.mark.parametrize("rate", [1e4, 1e200])
def test_a_rate_that_diverges_keeps_the_start(rate, three_classes):
    X, y, *_ = three_classes
    with pytest.warns(ConvergenceWarning, match="diverged.*untrained"):
        drkn = DRKNClassifier(SVC(), epochs=3, learning_rate=rate, **SMALL).fit(X, y)
    assert drkn.status_ == "diverged"
    assert drkn.model_ is drkn.start_


def test_a_collapse_to_one_class_counts_as_diverged_though_the_loss_hardly_rises(monkeypatch):
    X, y = make_moons(100, noise=0.3, random_state=0)
    monkeypatch.setattr(descent, "_moved", lambda m, _: replace(m, coefficients=0 * m.coefficients))
    with pytest.warns(ConvergenceWarning, match="diverged"):
        drkn = DRKNClassifier(SVC(C=0.01), recipe="paper", epochs=1, **SMALL).fit(X, y)
    assert drkn.loss_curve_[1] == pytest.approx(np.log(2))
    assert drkn.loss_curve_[1] < 1.1 * drkn.loss_curve_[0]


def test_a_late_overflow_keeps_the_epochs_before_it(three_classes, monkeypatch):
    real, steps = descent.gradients, iter(range(100))

    def failing(*arguments):
        factor = np.nan if next(steps) == 9 else 1  # an epoch has 4 steps
        return {name: factor * gradient for name, gradient in real(*arguments).items()}

    monkeypatch.setattr(descent, "gradients", failing)
    with pytest.warns(ConvergenceWarning, match="diverged.*epoch 2 of 5"):
        drkn = DRKNClassifier(SVC(), epochs=5, **SMALL).fit(*three_classes[:2])
    assert np.isfinite(drkn.predict_proba(three_classes[2])).all()


def test_progress_only_rises(three_classes, few_steps, capsys):
    seen = []
    drkn = DRKNClassifier(trials=5, epochs=2, verbose=True, random_state=0)
    drkn.fit(*three_classes[:2], progress=lambda done, total: seen.append(done / total))
    assert seen == sorted(seen)
    assert seen[-1] == 1
    assert "epoch 2 of 2: loss" in capsys.readouterr().err


def test_without_the_extra_the_data_imports_and_the_classifier_says_what_to_install():
    program = """
import sys
sys.modules.update(sklearn=None, numba=None)
import foldproof.drkn
print(foldproof.drkn.PAPER_SETS["sat"].counted.features)
from foldproof.drkn import DRKNClassifier
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "36\n"
    assert "pip install '.[drkn]'" in done.stderr


def test_it_runs_where_numba_can_keep_nothing(tmp_path):
    # Numba may use only NUMBA_CACHE_DIR, which cannot be made below a file.
    (tmp_path / "file").touch()
    settings = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache"),
    }
    program = "from foldproof.drkn.model import sector_tables; print(sector_tables._direction(1.0))"
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, env=os.environ | settings
    )
    assert done.stdout == "(1.0, 0.0)\n"


@pytest.mark.parametrize("options", [{}, {"recipe": "paper"}, {"max_centres": 20}])
def test_a_column_that_was_constant_has_no_say(options, three_classes, few_steps):
    X, y, X_test, _ = three_classes
    batch = np.where(np.arange(200) % 2, 0.3, 0.1 + 0.2)  # constant but for rounding
    drkn = DRKNClassifier(trials=2, epochs=1, random_state=0, **options).fit(np.c_[X, batch], y)
    for model in drkn, drkn.svm_:
        old, new = (model.decision_function(np.c_[X_test, k * batch]) for k in (1, 1000))
        assert np.array_equal(old, new)


def test_log_probabilities_stay_finite(trained, three_classes):
    X = three_classes[2]
    assert np.exp(trained.predict_log_proba(X)) == pytest.approx(trained.predict_proba(X))
    sharp = replace(trained.model_, sharpness=1e4)
    assert sharp.predict_proba(X).min() == 0
    assert np.isfinite(sharp.predict_log_proba(X)).all()
