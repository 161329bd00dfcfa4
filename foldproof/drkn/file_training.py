"""Train on a user's file, and test the result."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone, is_regressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import root_mean_squared_error

from foldproof.drkn.data import examples, labels
from foldproof.drkn.data.columns import Column
from foldproof.drkn.data.splits import Places, grouped, held_out
from foldproof.drkn.estimators import DRKNClassifier
from foldproof.drkn.fitting import DRKN, check_options, outcome
from foldproof.drkn.model.kernel_sum import Model
from foldproof.drkn.svm.tuning import Progress
from foldproof.drkn.training.guarantee import Guarantee
from foldproof.errors import InputError
from foldproof.files import AnyPath
from foldproof.files.sniffing import Format
from foldproof.network.core import Floats


@dataclass(frozen=True, eq=False, repr=False)
class Training:
    """A trained model, and how it did. Figures on test rows are None when there are none.

    An error is a share of the rows, or for a regression a root mean square.
    """

    model: Model
    classifier: DRKN
    guarantee: Guarantee | None
    rows: int
    train_rows: int
    test_rows: int
    notes: tuple[str, ...]
    svm_test_error: float | None = None
    initial_test_error: float | None = None
    drkn_test_error: float | None = None
    initial_agreement: float | None = None
    guaranteed_equal: float | None = None

    def as_dict(self) -> dict[str, Any]:
        objects = "model", "classifier", "guarantee"
        bounds = {"kernel_error": None, "score_bound": None}
        return {
            "features": self.model.features,
            "classes": None if self.model.classes is None else self.model.classes.tolist(),
            "centres": len(self.model.centres),
            "kernel": self.classifier.svm_model_.kernel.name,
            "status": self.classifier.status_,
            "epochs": self.classifier.n_iter_,
            "holdout_errors": self.classifier.holdout_errors_,
            **(self.guarantee.as_dict() if self.guarantee else bounds),
            **{name: value for name, value in vars(self).items() if name not in objects},
        }

    @property
    def outcome(self) -> str:
        """How training ended."""
        fitted = self.classifier
        ending = outcome(fitted)
        if fitted.holdout_errors_ and fitted.epochs and fitted.status_ != "interrupted":
            before, after = map(self._shown, fitted.holdout_errors_)
            ending += f": on held-out rows the error was {before} before training and {after} after"
        return f"{ending[0].upper()}{ending[1:]}."

    def _shown(self, error: float | None) -> str:
        return f"{error:.4g}" if self.model.classes is None else f"{error:.2%}"

    def __repr__(self) -> str:
        kernel = self.classifier.svm_model_.kernel.name.capitalize()
        sizes = f"{self.train_rows:,} rows, {len(self.model.centres):,} centres"
        lines = [f"{sizes}, from a {kernel} SVM.", self.outcome]
        if self.test_rows:
            measure = "Root mean square error" if self.model.classes is None else "Error"
            lines += [
                f"{measure} on {self.test_rows:,} test rows:",
                f"  SVM                {self._shown(self.svm_test_error):>7}",
                f"  DRKN at the start  {self._shown(self.initial_test_error):>7}",
                f"  saved model        {self._shown(self.drkn_test_error):>7}",
            ]
        if self.initial_agreement is not None:
            share = self.initial_agreement
            lines.append(f"The start gives the SVM's label on {share:.2%} of them.")
        if self.guarantee:
            lines.append(f"Certified at the start: {self.guarantee}.")
        if self.guaranteed_equal is not None:
            sure = round(self.guaranteed_equal * self.test_rows)
            lines.append(f"That guarantees the same label on {sure:,} of the test rows.")
        return "\n".join(lines)


def train_file(
    path: AnyPath,
    classifier: DRKN | None = None,
    *,
    test: AnyPath | None = None,
    test_share: float = 0.3,
    label: Column | None = None,
    drop: Sequence[Column] = (),
    keep: Sequence[Column] = (),
    groups: Column | None = None,
    format: Format | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    on_note: Callable[[str], None] | None = None,
) -> Training:
    """Fit a copy of `classifier`, or of a DRKNRegressor in its place, to a file.

    It is tested on the rows of `test` that are no copies of training rows, or else on a share of
    the rows. Copies stay on one side of every split, and so do rows with one value in the column
    `groups`. `seed` fixes the split, and the classifier too unless it has a `random_state`.
    `on_note` hears what was read, before training starts.
    """
    if not 0 <= test_share < 1:
        raise InputError(f"test_share={test_share} is no share; give 0 or more, and below 1")
    fitted = DRKNClassifier() if classifier is None else clone(classifier)
    check_options(fitted.get_params(deep=False))
    regression = is_regressor(fitted)
    data = examples.for_training(
        path, format, label, drop, regression=regression, groups=groups, keep=keep
    )
    y = data.labels if regression else labels.typed(data.labels)
    related = grouped(data.X, data.groups)
    count = 0 if test else math.ceil(round(test_share * len(y), 6))
    strata = np.zeros(len(y)) if regression else data.labels
    held = held_out(strata, related, count, np.random.RandomState(seed))
    told = [*data.notes, *_split_notes(related, held, count)]
    notes = [f"{Path(path).name}: {note}" for note in told]
    X, X_test, given = data.X[~held] if count else data.X, data.X[held], data.labels[held]
    columns = examples.with_medians(data.columns, X)
    del data
    if test:
        classes = None if regression else np.unique(y)
        parts = examples.for_model(
            test, columns, format, labelled=True, classes=classes, regression=regression
        )
        other = examples.joined(parts)
        # A copy of a training row would test only memory.
        both = grouped(examples.fill(np.vstack([X, other.X]), columns))
        fresh = ~np.isin(both[len(X) :], both[: len(X)])
        X_test, given, told = other.X[fresh], other.labels[fresh], list(other.notes)
        if len(copies := other.lines[~fresh]):
            what = f"{len(copies):,} rows are copies of training rows, and are left out of the test"
            told.append(f"{what}; the first is on line {copies[0]}")
        notes += [f"{Path(test).name}: {note}" for note in told]
    if on_note:
        for note in notes:
            on_note(note)

    fitted.set_params(keep_ids=True)  # the reader has settled which columns are features
    if fitted.random_state is None:
        fitted.set_params(random_state=seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the result has the status
        # Two groups, of which one is for testing, leave the fit no groups to keep apart.
        named = related[~held] if groups is not None and np.ptp(related[~held]) else None
        fitted.fit(examples.fill(X, columns), y[~held], groups=named, progress=progress)
    # After an interrupt the user is waiting, and a second one would lose the model.
    guarantee = (
        None if fitted.capped_ or fitted.status_ == "interrupted" else fitted.start_guarantee()
    )
    model = replace(fitted.model_, columns=columns)
    figures = _tested(fitted, guarantee, examples.fill(X_test, columns), given)
    return Training(model, fitted, guarantee, len(y), len(X), len(X_test), tuple(notes), **figures)


def _split_notes(groups: Places, held: NDArray[np.bool_], wanted: int) -> list[str]:
    notes = []
    if (count := len(np.unique(groups))) < len(groups):
        notes.append(f"{count:,} groups of copies or related rows; no split divides a group")
    if wanted and not held.any():
        notes.append("no test rows, since none can be spared; give --test with another file")
    return notes


def _tested(
    fitted: DRKN, guarantee: Guarantee | None, X: Floats, given: NDArray[Any]
) -> dict[str, float]:
    """The fields of a Training that these test rows settle."""
    if not len(X):
        return {}
    models = {"svm": fitted.svm_model_, "initial": fitted.start_, "drkn": fitted.model_}
    scores = {model: model.scores(X, n_jobs=fitted.n_jobs) for model in set(models.values())}
    if (classes := fitted.model_.classes) is None:
        error = partial(root_mean_squared_error, given)
        return {f"{name}_test_error": error(scores[model]) for name, model in models.items()}
    found = {name: scores[model].argmax(axis=1) for name, model in models.items()}
    truth = labels.among(given, classes)
    flags = {f"{name}_test_error": found[name] != truth for name in models}
    flags["initial_agreement"] = found["initial"] == found["svm"]
    if guarantee:
        flags["guaranteed_equal"] = guarantee.same_label(X)
    return {name: float(each.mean()) for name, each in flags.items()}
