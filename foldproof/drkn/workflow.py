"""Train on a user's file, and test the result."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from foldproof.drkn.classifier import DRKNClassifier
from foldproof.drkn.data import examples, labels
from foldproof.drkn.data.columns import Column
from foldproof.drkn.guarantee import Guarantee
from foldproof.drkn.model import Model
from foldproof.drkn.options import check_options
from foldproof.drkn.prediction import Predictions as Predictions  # its released home
from foldproof.drkn.prediction import predict_file as predict_file  # its released home
from foldproof.drkn.prediction import unknown_labels
from foldproof.drkn.rows import held_out
from foldproof.drkn.search import Progress
from foldproof.drkn.training import outcome
from foldproof.errors import InputError
from foldproof.files import AnyPath
from foldproof.files.sniffing import Format


@dataclass(frozen=True, eq=False, repr=False)
class Training:
    """A trained model, and how it did. Shares of test rows are None when there are none."""

    model: Model
    classifier: DRKNClassifier
    guarantee: Guarantee | None
    rows: int
    train_rows: int
    test_rows: int
    svm_test_error: float | None
    initial_test_error: float | None
    drkn_test_error: float | None
    initial_agreement: float | None
    guaranteed_equal: float | None
    notes: tuple[str, ...]

    def as_dict(self) -> dict[str, Any]:
        objects = "model", "classifier", "guarantee"
        bounds = {"kernel_error": None, "score_bound": None}
        return {
            "features": self.model.features,
            "classes": self.model.classes.tolist(),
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
        ending = outcome(fitted.status_, fitted.n_iter_, fitted.epochs)
        if fitted.holdout_errors_ and fitted.epochs and fitted.status_ != "interrupted":
            ending += ": on held-out rows the error was {:.2%} before training and {:.2%} after"
            ending = ending.format(*fitted.holdout_errors_)
        return f"{ending[0].upper()}{ending[1:]}."

    def __repr__(self) -> str:
        kernel = self.classifier.svm_model_.kernel.name.capitalize()
        sizes = f"{self.train_rows:,} rows, {len(self.model.centres):,} centres"
        lines = [f"{sizes}, from a {kernel} SVM.", self.outcome]
        if self.test_rows:
            lines += [
                f"Error on {self.test_rows:,} test rows:",
                f"  SVM                {self.svm_test_error:7.2%}",
                f"  DRKN at the start  {self.initial_test_error:7.2%}",
                f"  saved model        {self.drkn_test_error:7.2%}",
                f"The start gives the SVM's label on {self.initial_agreement:.2%} of them.",
            ]
        if self.guarantee:
            lines.append(f"Certified at the start: {self.guarantee}.")
        if self.guaranteed_equal is not None:
            sure = round(self.guaranteed_equal * self.test_rows)
            lines.append(f"That guarantees the same label on {sure:,} of the test rows.")
        return "\n".join(lines)


def train_file(
    path: AnyPath,
    classifier: DRKNClassifier | None = None,
    *,
    test: AnyPath | None = None,
    test_share: float = 0.3,
    label: Column | None = None,
    drop: Sequence[Column] = (),
    keep: Sequence[Column] = (),
    format: Format | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    on_note: Callable[[str], None] | None = None,
) -> Training:
    """Fit a copy of `classifier` to a file. It is tested on `test`, or on a share of the rows.

    `seed` fixes the split, and the classifier too unless it has a `random_state`. `on_note` hears
    what was read, before training starts.
    """
    if not 0 <= test_share < 1:
        raise InputError(f"test_share={test_share} is no share; give 0 or more, and below 1")
    fitted = DRKNClassifier() if classifier is None else clone(classifier)
    check_options(fitted.get_params(deep=False))
    data = examples.for_training(path, format, label, drop, keep=keep)
    notes, y = [f"{Path(path).name}: {note}" for note in data.notes], labels.typed(data.labels)
    count = 0 if test else math.ceil(round(test_share * len(y), 6))
    held = held_out(data.labels, count, np.random.RandomState(seed))
    X, X_test, given = data.X[~held] if count else data.X, data.X[held], data.labels[held]
    columns = examples.with_medians(data.columns, X)
    del data
    if test:
        other = examples.joined(examples.for_model(test, columns, format, labelled=True))
        X_test, given = other.X, other.labels
        strangers = given[labels.among(given, np.unique(y)) < 0].tolist()
        told = *other.notes, *unknown_labels(len(strangers), "".join(strangers[:1]))
        notes += [f"{Path(test).name}: {note}" for note in told]
    if on_note:
        for note in notes:
            on_note(note)

    if fitted.random_state is None:
        fitted.set_params(random_state=seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the result has the status
        fitted.fit(examples.fill(X, columns), y[~held], progress=progress)
    X_test, truth = examples.fill(X_test, columns), labels.among(given, fitted.classes_)
    models = fitted.svm_model_, fitted.start_, fitted.model_
    found = {m: m.scores(X_test, n_jobs=fitted.n_jobs).argmax(axis=1) for m in set(models)}
    svm, start, end = map(found.__getitem__, models)
    # After an interrupt the user is waiting, and a second one would lose the model.
    guarantee = (
        None if fitted.capped_ or fitted.status_ == "interrupted" else fitted.start_guarantee()
    )
    return Training(
        model=replace(fitted.model_, columns=columns),
        classifier=fitted,
        guarantee=guarantee,
        rows=len(y),
        train_rows=len(X),
        test_rows=len(X_test),
        svm_test_error=_share(svm != truth),
        initial_test_error=_share(start != truth),
        drkn_test_error=_share(end != truth),
        initial_agreement=_share(start == svm),
        guaranteed_equal=_share(guarantee.same_label(X_test)) if guarantee else None,
        notes=tuple(notes),
    )


def _share(flags: NDArray[np.bool_]) -> float | None:
    return float(flags.mean()) if len(flags) else None
