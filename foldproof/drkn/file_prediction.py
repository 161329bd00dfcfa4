"""Predict for the rows of a user's file."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldproof.display.escapes import spreadsheet
from foldproof.drkn.data import examples, labels
from foldproof.drkn.data.columns import Column, Columns
from foldproof.drkn.model.kernel_sum import Model, probabilities
from foldproof.files import AnyPath, write_text
from foldproof.files.cells import number
from foldproof.files.sniffing import Format
from foldproof.network.core import Floats


@dataclass(frozen=True, eq=False)
class Predictions:
    """One label for each row of a file. `error` is over the rows that came with a label.

    It is the share of wrong labels. A regression has numbers for labels, no classes and no
    probabilities, and its `error` is the root mean square.
    """

    labels: NDArray[Any]
    classes: NDArray[Any] | None
    probabilities: Floats | None
    lines: list[int]
    error: float | None
    notes: tuple[str, ...]

    def as_dict(self) -> dict[str, Any]:
        head = {"rows": len(self.labels), "error": self.error, "notes": self.notes}
        rows = {"predictions": self.labels.tolist(), "lines": self.lines}
        if self.classes is None or self.probabilities is None:
            return head | rows
        rows["probabilities"] = self.probabilities.tolist()
        return head | {"classes": self.classes.tolist()} | rows

    @property
    def error_text(self) -> str:
        """`error`, as it is printed."""
        if self.error is None:
            return "unknown"
        return (
            f"{self.error:.6g} (root mean square)" if self.classes is None else f"{self.error:.2%}"
        )

    def as_csv(self, *, header: bool = True) -> str:
        """Each row's line in the data file, its label and its probabilities."""
        table = pd.DataFrame({"line": self.lines, "prediction": self.labels})
        if self.classes is None:
            return table.to_csv(header=header, index=False, lineterminator="\n")
        shown = {c: spreadsheet(str(c)) if number(str(c)) is None else str(c) for c in self.classes}
        table["prediction"] = table["prediction"].map(shown)
        table = table.join(pd.DataFrame(self.probabilities, columns=[f"p({c})" for c in shown]))
        return table.to_csv(header=header, index=False, lineterminator="\n", float_format="%.6g")

    def to_csv(self, path: AnyPath) -> None:
        """Write `as_csv` to a file."""
        write_text(path, self.as_csv())


def predict_chunks(
    model: Model,
    path: AnyPath,
    *,
    label: Column | None = None,
    drop: Sequence[Column] = (),
    format: Format | None = None,
    n_jobs: int | None = None,
) -> Iterator[Predictions]:
    """`predict_file` a chunk at a time, in flat memory. The last error and notes cover the file."""
    columns = model.columns or Columns.of_array(model.features)
    classes: NDArray[Any] | None = model.classes
    parts = examples.for_model(
        path, columns, format, label, drop, classes=classes, regression=classes is None
    )
    known, loss = 0, 0.0
    for data in parts:
        scores = model.scores(examples.fill(data.X, columns), n_jobs=n_jobs)
        given = ~labels.missing(data.labels)
        if classes is None:
            found, chances = scores[:, 0], None
            loss += float(np.sum((found - data.labels)[given] ** 2))
        else:
            best = scores.argmax(axis=1)
            found, chances = classes[best], probabilities(model, scores)
            loss += int(np.sum(best[given] != labels.among(data.labels[given], classes)))
        error = None
        if known := known + int(given.sum()):
            error = math.sqrt(loss / known) if classes is None else loss / known
        told = tuple(f"{Path(path).name}: {note}" for note in data.notes)
        yield Predictions(found, classes, chances, data.lines.tolist(), error, told)


def predict_file(
    model: Model,
    path: AnyPath,
    *,
    label: Column | None = None,
    drop: Sequence[Column] = (),
    format: Format | None = None,
    n_jobs: int | None = None,
) -> Predictions:
    """Check a file's columns against the model's, fill its gaps as in training, and predict."""
    parts = list(predict_chunks(model, path, label=label, drop=drop, format=format, n_jobs=n_jobs))
    chances = [part.probabilities for part in parts if part.probabilities is not None]
    return replace(
        parts[-1],
        labels=np.concatenate([part.labels for part in parts]),
        probabilities=np.concatenate(chances) if chances else None,
        lines=[line for part in parts for line in part.lines],
    )
