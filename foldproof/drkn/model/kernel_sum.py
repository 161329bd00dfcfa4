"""A sum of radial kernels. The SVM, the RBF network and the DRKN are all of this one form."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import log_softmax, softmax
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import ClassifierTags, RegressorTags, Tags, TargetTags

from foldproof.arguments import read_jobs
from foldproof.drkn.data.columns import Columns
from foldproof.drkn.data.target_rows import TargetRows
from foldproof.drkn.model.radial_kernels import (
    FoldKernel,
    GaussianKernel,
    Gradients,
    Kernel,
    Mapper,
)
from foldproof.errors import InputError
from foldproof.network import Network
from foldproof.network.core import Floats

_PAIRS = 2**20
"""How many (centre, row) pairs are held at once: 8 MB an array."""


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """scores(x) = Σ_i coefficients[i]·kernel(centres[i] − (x − offset)·scale) + intercept.

    There is one score a class, also with two classes. `scale` includes the SVM's γ, so the SVM's
    kernel is exp(−‖u‖²) or exp(−‖u‖₁). The probabilities are the softmax of sharpness·scores. With
    no `sharpness` they are not calibrated, and are those that training fits: the softmax of the
    scores s, or with `squash` that of ½ + ½·tanh(s), as in the paper's Eq. 4.

    A regression has None for `classes`, and its one score is the prediction.
    """

    classes: NDArray[Any] | None
    offset: Floats
    scale: Floats
    kernel: Kernel
    centres: Floats
    coefficients: Floats
    intercept: Floats
    squash: bool = False
    columns: Columns | None = None
    sharpness: float | None = None

    def __post_init__(self) -> None:
        # The compiled loops check no index, so a model that does not fit must never reach them.
        d, count, outputs = self.offset.size, len(self.centres), self.outputs
        arrays = self.offset, self.scale, self.centres, self.coefficients, self.intercept
        expected = [(d,), (d,), (count, d), (count, outputs), (outputs,)]
        named = self.classes is None or (self.classes.shape == (outputs,) and outputs > 1)
        sized = [array.shape for array in arrays] == expected and d and count
        if not (named and sized and self.kernel.fits(d)):
            raise InputError("the model's arrays do not fit together; train it again")

    @property
    def features(self) -> int:
        return len(self.offset)

    @property
    def outputs(self) -> int:
        """How many scores a row gets."""
        return 1 if self.classes is None else self.classes.size

    def scores(self, X: ArrayLike, *, n_jobs: int | None = None) -> Floats:
        """An array (rows, outputs), before any squash: tanh keeps the order but rounds to ties."""
        x = scaled(self, X)
        result = np.empty((len(x), self.outputs))
        with threads(n_jobs) as mapper:
            for rows in _chunks(self, len(x)):
                kernel = self.kernel.values(x[rows], self.centres, mapper)
                result[rows] = kernel.T @ self.coefficients + self.intercept
        return result

    def decision_function(self, X: ArrayLike, *, n_jobs: int | None = None) -> Floats:
        """The scores, or for two classes one number a row that is positive for the second."""
        scores = self.scores(X, n_jobs=n_jobs)
        return (scores[:, 1] - scores[:, 0]) / 2 if self.outputs == 2 else scores

    def predict(self, X: ArrayLike, *, n_jobs: int | None = None) -> NDArray[Any]:
        """The class with the highest score, or a regression's number."""
        scores = self.scores(X, n_jobs=n_jobs)
        return scores[:, 0] if self.classes is None else self.classes[scores.argmax(axis=1)]

    def predict_proba(self, X: ArrayLike, *, n_jobs: int | None = None) -> Floats:
        """Each class's probability, for each row."""
        return probabilities(self, self.scores(X, n_jobs=n_jobs))

    def predict_log_proba(self, X: ArrayLike, *, n_jobs: int | None = None) -> Floats:
        """Their logarithms, which stay finite where a probability rounds to 0."""
        return log_softmax(_calibrated(self, self.scores(X, n_jobs=n_jobs)), axis=1)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of the rows that get their label in `y`, or a regression's R²."""
        metric = r2_score if self.classes is None else accuracy_score
        return float(metric(y, self.predict(X), sample_weight=sample_weight))

    def kernel_network(self) -> Network:
        """The kernel as an ordinary network of the scaled difference, centre minus input."""
        if not isinstance(self.kernel, FoldKernel):
            kind = self.kernel.name.capitalize()
            raise InputError(f"this model's kernel is the exact {kind}; only a DRKN has a network")
        return self.kernel.network(self.features)

    # What scikit-learn's scorers and its tools for inspection ask of a fitted estimator.

    @property
    def classes_(self) -> NDArray[Any] | None:
        return self.classes

    def fit(self, X: ArrayLike, y: ArrayLike) -> NoReturn:
        raise InputError("a Model is trained already; fit a DRKNClassifier or a DRKNRegressor")

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Tags:
        if self.classes is None:
            return Tags("regressor", TargetTags(required=True), regressor_tags=RegressorTags())
        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())

    def __repr__(self) -> str:
        task = "for regression" if self.classes is None else f"{self.outputs:,} classes"
        kind = "fold" if isinstance(self.kernel, FoldKernel) else self.kernel.name.capitalize()
        return (
            f"<Model with a {kind} kernel: {self.features:,} features, "
            f"{len(self.centres):,} centres, {task}>"
        )


def scaled(model: Model, X: ArrayLike) -> Floats:
    """The rows of X, checked, in the space of the centres."""
    names, given = model.columns and model.columns.feature_names, list(getattr(X, "columns", ()))
    if names and any(isinstance(name, str) for name in given) and given != names:
        raise InputError(f"X has the columns {given}; give {names}, in that order")
    try:
        x = np.asarray(X, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"X must be an array of real numbers: {error}") from None
    if x.shape[1:] != (model.features,):
        raise InputError(f"X has shape {x.shape}; give shape (rows, {model.features})")
    if not np.isfinite(x).all():
        raise InputError("X holds nan or infinity; fill the missing values first")
    return (x - model.offset) * model.scale


def merged(centres: Floats, coefficients: Floats) -> dict[str, Any]:
    """The fields of a Model in which equal centres are one, with the sum of their coefficients."""
    distinct, places = np.unique(centres, axis=0, return_inverse=True)
    sums = np.zeros((len(distinct), coefficients.shape[1]))
    np.add.at(sums, places.ravel(), coefficients)
    return {"centres": distinct, "coefficients": sums}


def _chunks(model: Model, rows: int) -> list[slice]:
    step = max(1, _PAIRS // len(model.centres))
    return [slice(start, start + step) for start in range(0, rows, step)]


def logits(model: Model, scores: Floats) -> Floats:
    """What training takes the loss of."""
    return (1 + np.tanh(scores)) / 2 if model.squash else (model.sharpness or 1) * scores


def probabilities(model: Model, scores: Floats) -> Floats:
    return softmax(_calibrated(model, scores), axis=1)


def _calibrated(model: Model, scores: Floats) -> Floats:
    if model.classes is None:
        raise InputError("a regression has no probabilities; use predict")
    return model.sharpness * scores if model.sharpness else logits(model, scores)


def gradients(model: Model, rows: TargetRows, mapper: Mapper = map) -> Gradients:
    """The gradient of the loss, under the names of the model's and its kernel's fields."""
    assert isinstance(model.kernel, FoldKernel | GaussianKernel)
    x, forward, total_weight = scaled(model, rows.X), model.kernel.forward, rows.weights.sum()

    def part(some: slice) -> Gradients:
        kernel, backward = forward(x[some], model.centres, mapper, training=True)
        scores = kernel.T @ model.coefficients + model.intercept
        d_scores = rows[some].slopes(logits(model, scores))
        slopes = (1 - np.tanh(scores) ** 2) / 2 if model.squash else model.sharpness or 1
        d_scores *= slopes * rows.weights[some, None] / total_weight
        last_layer = {"coefficients": kernel @ d_scores, "intercept": d_scores.sum(axis=0)}
        return backward(model.coefficients @ d_scores.T) | last_layer

    def added(total: Gradients, more: Gradients) -> Gradients:
        return {name: total[name] + more[name] for name in total}

    return reduce(added, map(part, _chunks(model, len(x))))


@contextmanager
def threads(n_jobs: int | None) -> Iterator[Mapper]:
    """A `map` on `n_jobs` threads. The compiled loops release the interpreter's lock."""
    count = read_jobs(n_jobs)
    with ThreadPoolExecutor(count) as pool:
        yield pool.map if count > 1 else map
