"""One split of one data set: the methods of Section 4's comparison, on the same rows."""

import time
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.exceptions import ConvergenceWarning

from foldproof.drkn.data.splits import grouped
from foldproof.drkn.data.target_rows import ClassRows
from foldproof.drkn.estimators import DRKNClassifier, RBFNetworkClassifier
from foldproof.drkn.model.distances import POWERS
from foldproof.drkn.model.kernel_sum import Model
from foldproof.drkn.reproduction.datasets import Dataset
from foldproof.drkn.reproduction.downloads import Data
from foldproof.drkn.svm import extraction, tuning
from foldproof.drkn.training.descent import REFIT
from foldproof.network.core import Floats

CURVE_ROWS = 1000
"""The error after each epoch is measured on at most this many rows of each part."""
TREES = 300

Result = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Split:
    """Training and test rows, both in random order. Nothing is learned from the test rows."""

    X: Floats
    y: NDArray[Any]
    X_test: Floats
    y_test: NDArray[Any]
    seed: int
    trials: int
    epochs: int
    n_jobs: int | None
    curves: bool
    """Whether to measure the error after each epoch, which takes a good part of the time."""

    def run(self, method: str, known: dict[str, Result]) -> Result:
        """One method's result. The paper's networks start from the SVM that is in `known`."""
        began = time.process_time()
        if method in ("svm", "laplacian"):
            result = self._svm(POWERS["gaussian" if method == "svm" else method])
        elif method == "trees":
            forest = ExtraTreesClassifier(TREES, random_state=self.seed, n_jobs=self.n_jobs)
            result = self._errors(forest.fit(self.X, self.y).predict(self.X_test))
        elif method == "ours":
            result = self._network(DRKNClassifier(trials=self.trials), certified=True)
        else:
            fitted = self._fitted(tuning.SVMCandidate(known["svm"]["C"], known["svm"]["gamma"], 2))
            paper, rbf = DRKNClassifier(fitted, recipe="paper"), RBFNetworkClassifier(fitted)
            network = (rbf if method == "rbf" else paper).set_params(holdout=0)
            network._mutes = False  # it starts from the very SVM that it is compared with
            result = self._network(network)
        return result | {"train": len(self.X), "seconds": round(time.process_time() - began, 1)}

    def _fitted(self, candidate: tuning.SVMCandidate) -> Any:
        return candidate.plan.fit(self.X, self.y, np.ones(len(self.X)))

    def _svm(self, power: int) -> Result:
        rows = ClassRows.of(self.X, np.unique_inverse(self.y)[1])
        best = tuning.plain(rows, power, self.trials, np.random.RandomState(self.seed), self.n_jobs)
        model = extraction.as_model(self._fitted(best))
        sizes = {"test": len(self.X_test), "centres": len(model.centres)}
        return {
            "C": best.C,
            "gamma": best.gamma,
            **sizes,
            **self._errors(model.predict(self.X_test)),
        }

    def _network(self, estimator: Any, *, certified: bool = False) -> Result:
        estimator.set_params(epochs=self.epochs, random_state=self.seed, n_jobs=self.n_jobs)
        curves: dict[str, list[float]] = {"train_curve": [], "test_curve": []}

        def watch(epoch: int, model: Model) -> None:
            parts = (self.X, self.y), (self.X_test, self.y_test)
            for curve, (X, y) in zip(curves.values(), parts, strict=True):
                labels = model.predict(X[:CURVE_ROWS], n_jobs=self.n_jobs)
                curve.append(_share(labels != y[:CURVE_ROWS]))

        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # the status is recorded instead
            estimator.fit(self.X, self.y, on_epoch=watch if self.curves else None)
        if estimator.status_ == "interrupted":
            raise KeyboardInterrupt
        if self.curves and estimator.status_ == REFIT:
            watch(1, estimator.model_)
        models = estimator.svm_model_, estimator.start_, estimator.model_
        found = {model: model.predict(self.X_test, n_jobs=self.n_jobs) for model in set(models)}
        exact, first, last = map(found.__getitem__, models)
        result = self._errors(last) | {"status": estimator.status_}
        result["agreement"] = _share(first == exact)
        if certified:
            guarantee = estimator.start_guarantee()
            result |= guarantee.as_dict() | {
                "guaranteed": _share(guarantee.same_label(self.X_test)),
                "kernel": estimator.svm_model_.kernel.name,
                "centres": len(estimator.model_.centres),
                "start_error": _share(first != self.y_test),
            }
        return result | (curves if self.curves else {})

    def _errors(self, labels: NDArray[Any]) -> Result:
        return {"error": _share(labels != self.y_test)}


def divide(
    dataset: Dataset, data: Data, seed: int, max_rows: float
) -> tuple[Floats, NDArray[Any], Floats, NDArray[Any]]:
    """Split by the paper's rule, cap a large training part, and fill gaps with its medians.

    A random split keeps copies together, which may move its cut by a few rows.
    """
    _, train, test = dataset.shape(data.X.shape[1], data.rows)
    order = np.random.RandomState(seed).permutation(len(data.X))
    if dataset.published_split:
        order = order[np.argsort(order >= train, kind="stable")]
    else:
        _, first_rows, groups, _ = np.unique_all(grouped(data.X))
        turns = np.argsort(order)[first_rows[groups]]  # a row goes when its first copy does
        order = np.argsort(turns, kind="stable")
        train = int(np.searchsorted(turns[order], turns[order[train]]))
    seen = order[: int(min(train, max_rows)) if dataset.large else train]
    held = order[train : train + test]
    X = np.where(np.isnan(data.X), np.nanmedian(data.X[seen], axis=0), data.X)
    return X[seen], data.y[seen], X[held], data.y[held]


def _share(flags: NDArray[np.bool_]) -> float:
    return round(float(flags.sum() / max(len(flags), 1)), 6)
