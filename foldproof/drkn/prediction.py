"""Predict for the rows of a user's file."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldproof.display.escapes import spreadsheet
from foldproof.drkn.data import examples, labels
from foldproof.drkn.data.columns import Column, Columns
from foldproof.drkn.model import Model, probabilities
from foldproof.files import AnyPath, replacing
from foldproof.files.delimited import Format, number
from foldproof.network.core import Floats


@dataclass(frozen=True, eq=False)
class Predictions:
    """One label for each row of a file. `error` is over the rows that came with a label."""

    labels: NDArray[Any]
    classes: NDArray[Any]
    probabilities: Floats
    lines: list[int]
    error: float | None
    notes: tuple[str, ...]

    def as_dict(self) -> dict[str, Any]:
        return {
            "rows": len(self.labels),
            "error": self.error,
            "notes": self.notes,
            "classes": self.classes.tolist(),
            "predictions": self.labels.tolist(),
            "probabilities": self.probabilities.tolist(),
            "lines": self.lines,
        }

    def as_csv(self, *, header: bool = True) -> str:
        """Each row's line in the data file, its label and its probabilities."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        if header:
            writer.writerow(["line", "prediction", *(f"p({name})" for name in self.classes)])
        shown = {
            name: spreadsheet(str(name)) if number(str(name)) is None else name
            for name in self.classes.tolist()
        }
        rows = zip(self.lines, self.labels.tolist(), self.probabilities.tolist(), strict=True)
        writer.writerows(
            [line, shown[label], *(f"{p:.6g}" for p in ps)] for line, label, ps in rows
        )
        return text.getvalue()

    def to_csv(self, path: AnyPath) -> None:
        """Write `as_csv` to a file."""
        with replacing(path) as file:
            file.write(self.as_csv().encode())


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
    rows = known = wrong = unknown = 0
    stranger = ""
    for data in examples.for_model(path, columns, format, label, drop, classes=model.classes):
        scores = model.scores(examples.fill(data.X, columns), n_jobs=n_jobs)
        found, given = scores.argmax(axis=1), data.labels != ""
        truth = labels.among(data.labels[given], model.classes)
        rows, known = rows + len(found), known + len(truth)
        wrong, unknown = (
            wrong + int(np.sum(found[given] != truth)),
            unknown + int(np.sum(truth < 0)),
        )
        stranger = stranger or "".join(data.labels[given][truth < 0][:1])
        notes = [*data.notes, *unknown_labels(unknown, stranger)]
        notes += [f"{rows - known:,} rows have no label"] * (0 < known < rows)
        yield Predictions(
            model.classes[found],
            model.classes,
            probabilities(model, scores),
            data.lines.tolist(),
            wrong / known if known else None,
            tuple(f"{Path(path).name}: {note}" for note in notes),
        )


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
    return replace(
        parts[-1],
        labels=np.concatenate([part.labels for part in parts]),
        probabilities=np.concatenate([part.probabilities for part in parts]),
        lines=[line for part in parts for line in part.lines],
    )


def unknown_labels(count: int, example: str) -> list[str]:
    """A note on labels that are none of the model's classes, if there are any."""
    note = f"{count:,} labels, such as {example!r}, are unknown and count as errors"
    return [note] if count else []
