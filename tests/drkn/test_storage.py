import json
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.inspection import permutation_importance
from sklearn.metrics import get_scorer
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC, SVR

from foldproof.drkn import (
    DRKNClassifier,
    DRKNRegressor,
    RBFNetworkClassifier,
    export_onnx,
    load,
    predict_file,
    save,
)
from foldproof.errors import InputError

VERSION_1 = Path(__file__).with_name("model-v1.npz")


def fitted(kind, d, labels):
    X = np.random.default_rng(d).normal(size=(60, d))
    y = np.array(labels)[np.argsort(np.argsort(X[:, 0])) * len(labels) // 60]
    options = {"svm": SVC(), "epochs": 3, "random_state": 0}
    if "laplacian" in kind:
        options["svm"] = SVC(kernel=partial(laplacian_kernel, gamma=0.5))
        options |= {"epochs": 0, "fallback": kind == "laplacian SVM"}
        return DRKNClassifier(**options).fit(X, y), X
    options["holdout"] = 0 if kind == "paper" else 0.25
    if kind == "rbf":
        return RBFNetworkClassifier(**options).fit(X, y), X
    return DRKNClassifier(recipe=kind, folds=5, knots=20, **options).fit(X, y), X


CASES = [
    ("ours", 1, [True, False]),
    ("ours", 7, ["=1+1", "größe", "<b>"]),
    ("paper", 2, [-1, 5, 7]),
    ("laplacian", 3, ["a", "b"]),
    ("laplacian SVM", 2, [0, 1, 2]),
    ("rbf", 3, [2.0, 4.0]),
]


@pytest.mark.parametrize(("kind", "d", "labels"), CASES)
def test_a_saved_model_is_the_same_model(kind, d, labels, tmp_path):
    classifier, X = fitted(kind, d, labels)
    save(classifier, tmp_path / "model")
    model = load(tmp_path / "model")
    assert np.array_equal(model.predict_proba(X), classifier.predict_proba(X))
    assert repr(model.predict(X).tolist()) == repr(classifier.predict(X).tolist())


@pytest.mark.parametrize(("kind", "d", "labels"), CASES)
def test_onnxruntime_gives_the_same_predictions(kind, d, labels, tmp_path):
    classifier, X = fitted(kind, d, labels)
    X = np.vstack([X, 50 * X])
    export_onnx(classifier, tmp_path / "model.onnx")
    onnx.checker.check_model(tmp_path / "model.onnx", full_check=True)
    runtime = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    label, scores, probabilities = runtime.run(None, {"input": X})
    assert label.tolist() == classifier.predict(X).tolist()
    assert scores == pytest.approx(classifier.model_.scores(X), abs=1e-11)
    assert probabilities == pytest.approx(classifier.predict_proba(X), abs=1e-11)


def test_onnx_stores_the_kernel_once(trained, tmp_path):
    export_onnx(trained, tmp_path / "model.onnx")
    model = trained.model_
    own = 8 * (model.centres.size + model.coefficients.size)
    assert (tmp_path / "model.onnx").stat().st_size < own + 15_000


def test_a_version_1_file_opens():
    # Two centres, at 0 and (1, 0). With two folds the tree gives |x|, and h falls from 1 to 0 on
    # [0, 2]. The input (4, 9) is scaled to (1.5, 9), so the kernels are 0.25 and 0.75.
    model = load(VERSION_1)
    assert model.scores([[4, 9]]).ravel() == pytest.approx([0.25 + 0.125, 2 * 0.75])
    assert model.predict([[4, 9], [0, 0]]).tolist() == ["elm", "ash"]
    assert (model.columns.feature_names, model.columns.fill) == (["u", "v"], (3.0, 4.0))
    odds = np.exp([0.375, 1.5])
    assert model.predict_proba([[4, 9]])[0] == pytest.approx(odds / odds.sum())
    assert model.classes_.tolist() == ["ash", "elm"]
    assert model.score([[4, 9], [0, 0]], ["elm", "elm"], sample_weight=[3, 1]) == 0.75


def test_a_version_2_file_opens(tmp_path):
    # A Laplacian kernel on u and on whether hue is red, with a centre for each class, at (0, 0)
    # and (1, 1), and a sharpness of 2. The row (3, 1) is at distances 4 and 2.
    (tmp_path / "new.csv").write_text("hue,u\nRed,3\n")
    found = predict_file(load(VERSION_1.with_name("model-v2.npz")), tmp_path / "new.csv")
    odds = np.exp(2 * np.exp([-4, -2]))
    assert found.probabilities[0] == pytest.approx(odds / odds.sum())
    assert found.labels.tolist() == ["elm"]


def test_scalers_and_a_search_around_the_classifier_are_saved_with_it(three_classes, tmp_path):
    X, y, X_test, _ = three_classes
    pipeline = make_pipeline(MinMaxScaler(), DRKNClassifier(SVC(), epochs=0, folds=5))
    search = GridSearchCV(pipeline, {}, cv=2).fit(1e6 + X, y)
    save(search, tmp_path / "model.npz")
    found = load(tmp_path / "model.npz").predict_proba(1e6 + X_test)
    assert found == pytest.approx(search.predict_proba(1e6 + X_test), abs=1e-7)


def header(**changes):
    with np.load(VERSION_1) as arrays:
        stored = json.loads(arrays["header"].item())
    columns = stored["columns"] | changes.pop("columns", {})
    return {"header": np.array(json.dumps(stored | changes | {"columns": columns}).encode())}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"foldproof_drkn": np.array(4)}, "version 4.*upgrade"),
        ({"foldproof_drkn": None}, "not a DRKN model"),
        ({"centres": None}, "damaged"),
        ({"centres": np.array([{}], dtype=object)}, "damaged"),
        ({"centres": np.zeros((2, 3))}, "do not fit"),
        ({"up": np.zeros((2, 2, 4, 2))}, "do not fit"),
        ({"profile": np.zeros(1)}, "do not fit"),
        ({"support": np.array(0.0)}, "do not fit"),
        ({"scale": np.array([1, np.nan])}, "not finite"),
        (header(classes=["ash"]), "do not fit"),
        (header(sharpness=-1), "sharpness"),
        (header(columns={"categories": ["red"]}), "damaged"),
        (header(kernel="cubic"), "damaged"),
        (header(columns={"features": [0, 9]}), "columns do not fit"),
    ],
)
def test_a_changed_file_is_refused(change, cause, tmp_path):
    with np.load(VERSION_1) as stored:
        arrays = {name: a for name, a in (dict(stored) | change).items() if a is not None}
    np.savez(tmp_path / "model.npz", **arrays)
    with pytest.raises(InputError, match=cause):
        load(tmp_path / "model.npz")


def test_a_cut_or_absent_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="check the path"):
        load(tmp_path / "model.npz")
    for length in (0, 10, 900):
        (tmp_path / "model.npz").write_bytes(VERSION_1.read_bytes()[:length])
        with pytest.raises(InputError, match="damaged"):
            load(tmp_path / "model.npz")


def test_a_stored_model_checks_a_frames_columns(three_classes, tmp_path):
    frame = pd.DataFrame(three_classes[0], columns=list("abcde"))
    classifier = DRKNClassifier(SVC(), epochs=0).fit(frame, three_classes[1])
    save(classifier, tmp_path / "model.npz")
    model = load(tmp_path / "model.npz")
    assert (model.predict(frame) == classifier.predict(frame)).all()
    with pytest.raises(InputError, match="in that order"):
        model.predict(frame[list("bacde")])


def test_an_unfitted_classifier_cannot_be_saved(tmp_path):
    with pytest.raises(InputError, match="fitted"):
        save(DRKNClassifier(), tmp_path / "model.npz")


def test_a_version_3_file_opens():
    # A regression: 10 + 2·exp(−(x/2)²) − 3·exp(−(x/2 − 1)²).
    model = load(VERSION_1.with_name("model-v3.npz"))
    assert model.predict([[0], [2]]) == pytest.approx([12 - 3 / np.e, 7 + 2 / np.e])


def test_a_pipeline_with_an_imputer_is_not_saved_without_it(three_classes, tmp_path):
    pipeline = make_pipeline(SimpleImputer(missing_values=-999), DRKNClassifier(SVC(), epochs=0))
    pipeline.fit(*three_classes[:2])
    for write in save, export_onnx:
        with pytest.raises(InputError, match="has a SimpleImputer"):
            write(pipeline, tmp_path / "model")


@pytest.mark.parametrize(
    ("estimator", "scorers"),
    [
        (DRKNClassifier(SVC()), ["accuracy", "f1", "roc_auc", "neg_log_loss", "neg_brier_score"]),
        (DRKNRegressor(SVR()), ["r2", "neg_mean_absolute_error"]),
    ],
)
def test_scikit_learn_scores_and_inspects_a_loaded_model(estimator, scorers, tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)), columns=list("abc"))
    y = (X.b > 0).astype(int)
    save(estimator.set_params(epochs=0).fit(X, y), tmp_path / "model.npz")
    model = load(tmp_path / "model.npz")
    for scorer in map(get_scorer, scorers):
        assert scorer(model, X, y) == scorer(estimator, X, y)
    for scoring in None, scorers[-1]:
        found = permutation_importance(model, X, y, scoring=scoring, random_state=0)
        assert found.importances_mean.argmax() == 1
    with pytest.raises(InputError, match="trained already"):
        model.fit(X, y)
