"""The scikit-learn estimators: two classifiers and a regressor."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets

from foldproof.drkn.data.target_rows import ClassRows, NumberRows, TargetRows
from foldproof.drkn.fitting import DRKN, FromSVM, positive
from foldproof.drkn.model.kernel_sum import Model
from foldproof.drkn.model.radial_kernels import GaussianKernel
from foldproof.drkn.svm import extraction
from foldproof.drkn.training import conversion
from foldproof.drkn.training.descent import PROBE_ROWS
from foldproof.errors import InputError
from foldproof.network.core import Floats

PACE = 30
"""A step moves a prediction by up to the rate times Σ|α|, and a close fit has large α that cancel.
So the rates are cut once Σ|α| is over so many times the error that is left."""


@dataclass(eq=False, repr=False, kw_only=True)
class _Classifier(ClassifierMixin, FromSVM):
    class_weight: Any = None

    def decision_function(self, X: ArrayLike) -> Floats:
        """One score a class; for two classes, one number that is positive for the second."""
        x = self._checked(X)
        return self.model_.decision_function(x, n_jobs=self.n_jobs)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each class's probability, calibrated on the held-out rows."""
        x = self._checked(X)
        return self.model_.predict_proba(x, n_jobs=self.n_jobs)

    def predict_log_proba(self, X: ArrayLike) -> Floats:
        """Their logarithms, which stay finite where a probability rounds to 0."""
        x = self._checked(X)
        return self.model_.predict_log_proba(x, n_jobs=self.n_jobs)

    def _rows(
        self, x: Floats, y: NDArray[Any], weights: Floats, groups: NDArray[Any] | None
    ) -> TargetRows:
        check_classification_targets(y)
        factors = extraction.row_weights(self.class_weight, y, weights)
        kept = positive(factors)
        self.classes_, targets = np.unique_inverse(y[kept])
        if len(self.classes_) < 2:
            raise InputError("the rows hold one class; a classifier needs two or more")
        rows = ClassRows.of(
            x[kept], targets, weights[kept], None if groups is None else groups[kept]
        )
        if self.svm is None:
            # Our own search sets C, so sample weights are only relative. Class weights multiply it.
            rows = rows.normalised()
        if self.class_weight == "balanced":  # of the weights as they are now
            unit = rows.weights.mean() if self.svm is None else 1
            return rows.times(extraction.row_weights("balanced", targets, rows.weights) / unit)
        return rows.times(factors[kept])

    def _y(self, rows: TargetRows) -> NDArray[Any]:
        return self.classes_[rows.targets]

    def _read_svm(self) -> Model:
        model = super()._read_svm()
        if (its := np.asarray(model.classes).tolist()) != self.classes_.tolist():
            raise InputError(
                f"the SVM knows the classes {its} and y has {self.classes_.tolist()}; "
                "give rows of the same classes"
            )
        return replace(model, classes=self.classes_)


@dataclass(eq=False, repr=False, kw_only=True)
class DRKNClassifier(_Classifier, DRKN):
    """A deep radial kernel network (McCane and Szymanski, Section 4).

    A one-vs-rest SVM has its Gaussian or Laplacian kernel replaced by a fold network. After our
    own tuning, its profile and coefficients are refitted by least squares. Fold weights, profile,
    centres and coefficients are then trained on the cross-entropy.

    Parameters
    ----------
    svm : None tunes one. Or an SVC, NuSVC or OneVsRestClassifier, perhaps inside a search or after
        scalers: a fitted one is used as it is, unless `fit` has weights to fit it with, and an
        unfitted one is fitted. `clone` forgets a fit unless the SVM is in a FrozenEstimator.
    kernel : "auto", "gaussian" or "laplacian": which kernels the tuning tries.
    learn_scales : whether the tuning learns a scale for each feature.
    recipe : "ours" starts from the SVM's kernel with the intercept, and uses Adam. "paper" starts
        from Wendland's kernel with no intercept, squashes with tanh, and uses SGD.
    folds, knots : folds in a block and pieces of the profile. None chooses them from Σ|α|.
    epochs, batch_size : the length of training. With epochs=0 the SVM is only converted.
    epoch_rows : the rows in an epoch. None is all, but fewer on large sets with a tuned SVM.
    learning_rate : a factor on every one of the recipe's own rates.
    max_centres : keep at most this many support vectors, refitted to the SVM's scores.
    holdout : the share of rows that a first trial leaves out. They calibrate the probabilities,
        and the start is kept if they show that training does harm. 0 skips the trial.
    fallback : keep the SVM itself, unless the trained network makes fewer errors on those rows.
    class_weight : None, "balanced", or a dict of a weight for each class.
    keep_ids : accept a column that looks like an id of rows that are sorted by label.
    trials : how many SVMs the tuning tries.
    n_jobs : threads. They change the time, never the result.

    Attributes
    ----------
    svm_ : the SVM, as a scikit-learn estimator.
    svm_model_, start_, model_ : the SVM, the untrained network and the result, each as a Model.
    status_ : "trained", "kept the refit", "kept the start", "kept the SVM", "interrupted" or
        "diverged".
    n_iter_ : the epochs behind `model_`.
    loss_curve_ : the loss on up to 512 training rows, before the epochs and after each.
    holdout_errors_ : the trial's errors of (start, or SVM with `fallback`; best trained network).
    capped_ : whether `max_centres` removed any centre.

    >>> from sklearn.datasets import make_moons
    >>> X, y = make_moons(200, noise=0.2, random_state=0)
    >>> drkn = DRKNClassifier(trials=5, random_state=0).fit(X, y)
    >>> drkn.score(X, y) > 0.9, drkn.model_.kernel_network().inputs
    (True, 2)
    """

    recipe: str = "ours"

    @property
    def _paper(self) -> bool:
        return self.recipe == "paper"


class RBFNetworkClassifier(_Classifier):
    """The paper's baseline: the SVM with its Gaussian kept, and γ, centres and weights trained.

    Its parameters and attributes mean what DRKNClassifier's do.
    """

    def _convert(self, model: Model, rows: TargetRows) -> Model:
        if not isinstance(model.kernel, GaussianKernel):
            raise InputError("an RBF network starts from a Gaussian SVM; use kernel='rbf'")
        return model


@dataclass(eq=False, repr=False)
class DRKNRegressor(RegressorMixin, DRKN):
    """A deep radial kernel network that starts from a support vector regression.

    It is trained on the squared error. `svm` is None, which tunes one, or an SVR or NuSVR, perhaps
    inside a search or after scalers. The other parameters and the attributes mean what
    DRKNClassifier's do, and each error is a root mean square.

    >>> from sklearn.datasets import make_friedman1
    >>> X, y = make_friedman1(200, noise=0.5, random_state=0)
    >>> drkn = DRKNRegressor(trials=5, epochs=2, random_state=0).fit(X[:120], y[:120])
    >>> drkn.score(X[120:], y[120:]) > 0.9
    True
    """

    def _rows(
        self, x: Floats, y: NDArray[Any], weights: Floats, groups: NDArray[Any] | None
    ) -> TargetRows:
        numbers = check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")
        rows = NumberRows.of(x, numbers, weights, groups).centred()
        return rows.normalised() if self.svm is None else rows

    def _pace(self, first: Model, rows: TargetRows) -> tuple[int, float]:
        count, rate = super()._pace(first, rows)
        probe = rows[:: math.ceil(len(rows) / PROBE_ROWS)]
        miss = probe.error(first.scores(probe.X, n_jobs=self.n_jobs))
        size = float(conversion.weight(first)[0])
        return count, rate * (PACE * miss / size if PACE * miss < size else 1)
