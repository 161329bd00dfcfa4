"""From a file to features and labels, with a note for every decision."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldproof.drkn.data import labels, libsvm, roles
from foldproof.drkn.data.columns import (
    Column,
    Columns,
    category,
    has_lone_decimals,
    match,
    place_of,
)
from foldproof.drkn.data.splits import is_leaking_id
from foldproof.errors import InputError, TooLargeError
from foldproof.files import AnyPath, delimited
from foldproof.files.cells import folded
from foldproof.files.delimited import FileTable
from foldproof.files.sniffing import Format
from foldproof.network.core import Floats

MAX_BYTES = 2**30
"""The limit on a training file. Prediction has none, since it holds one chunk at a time."""
MAX_CATEGORIES = 100
FOOTER = 5
"""A row of sums is looked for among so many last rows, since means and extremes may follow it."""
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|mean|average|summe|gesamt):?")


@dataclass(frozen=True, eq=False)
class Examples:
    """Features, with nan where a cell is missing, and labels as text, with "" where one is.

    In a regression the labels are numbers, with nan where one is missing.
    """

    X: Floats
    labels: NDArray[Any]
    lines: NDArray[np.int64]
    columns: Columns
    notes: tuple[str, ...]
    groups: NDArray[np.intp] | None = None
    """Each row's group, numbered from 0 in the order in which they first appear."""


def for_training(
    path: AnyPath,
    format: Format | None = None,
    label: Column | None = None,
    drop: Sequence[Column] = (),
    *,
    keep: Sequence[Column] = (),
    regression: bool = False,
    groups: Column | None = None,
) -> Examples:
    """Every row of a file, each with its label.

    The column `groups` is no feature. Those in `keep` are, even if they look like ids or remarks.
    """
    tables = _tables(path, format or Format())
    first = next(tables)
    grouping = None if groups is None else place_of(first, groups)
    wanted = {place_of(first, column) for column in keep}
    place, kept, notes = roles.choose(first, label, drop, wanted, grouping, regression)
    texts: dict[int, list[str]] = {c: [] for c in kept if roles.is_text(first, c)}
    numeric, tally = [column for column in kept if column not in texts], _Tally()
    group_names: list[str] = []

    def parts() -> Iterator[Examples]:
        for table in chain([first], tables):
            for column, cells in texts.items():
                cells += _texts(table, column)
                _categories(table, column, cells[-len(table.cells) :], MAX_CATEGORIES)
            if grouping is not None:
                group_names.extend(labels.read(table, grouping, required="group").tolist())
            found = labels.read(table, place, numbers=regression, required="label")
            words = chain(*(cells[:-1] for cells in texts.values()), map(str, found[:-1]))
            X = tally.numbers(table, numeric, words)
            yield Examples(X, found, table.lines, Columns(0, ()), table.notes)

    data = joined(parts())
    notes = [*labels.settle(first, place, data.labels, named=label is not None), *notes]
    numbered = None
    if grouping is not None:
        numbered, names = pd.factorize(np.array(group_names))
        notes.append(f"{len(names):,} groups in {first.title(grouping)}")
    values: dict[int, NDArray[Any]] = dict(zip(numeric, data.X.T, strict=True))
    for column in numeric:
        if np.isnan(values[column]).all():
            raise InputError(
                f"{path}: {first.title(column)} has no values; give --drop {column + 1}"
            )
        free = column not in wanted and len(kept) > 1
        if (leaks := free and is_leaking_id(values[column], data.labels)) is None:
            raise InputError(
                f"{path}: {first.title(column)} is sorted and so are the labels; give --drop "
                f"{column + 1} if it is an id or a time, and --keep {column + 1} if a measurement"
            )
        if leaks:
            kept.remove(column)
            notes.append(roles.left_out(first, column, "an id of rows that are sorted by label"))
    known, most = {}, min(MAX_CATEGORIES, max(10, len(data.X) // 2))
    for column, cells in texts.items():
        known[column] = _categories(first, column, cells, most)
        listed = ", ".join(map(repr, known[column][:10])) + (", ..." if known[column][10:] else "")
        each = f"each of its {len(known[column])} values gets a feature"
        notes.append(f"{first.title(column)} is text; {each}: {listed}")
        if len(set(map(folded, known[column]))) < len(known[column]):
            notes.append(f"{first.title(column)} has values that differ only in case; kept apart")

    features, categories = zip(*((c, t) for c in kept for t in known.get(c, [None])), strict=True)
    comma, X = bool(first.format.decimal_comma), data.X
    columns = Columns(first.width, features, place, first.names, decimal_comma=comma)
    if texts:
        if len(X) * len(features) > 2 * libsvm.MAX_CELLS:
            raise TooLargeError(f"{path} has too many rows for its text columns; --drop some")
        columns = replace(columns, categories=categories)
    if list(features) != numeric:
        X = _encoded(columns, values | {c: np.array(cells, object) for c, cells in texts.items()})
    told = _size(len(X), columns), *data.notes, *notes, *tally.notes
    return Examples(X, data.labels, data.lines, columns, told, numbered)


def for_model(
    path: AnyPath,
    columns: Columns,
    format: Format | None = None,
    label: Column | None = None,
    drop: Sequence[Column] = (),
    *,
    labelled: bool = False,
    classes: NDArray[Any] | None = None,
    regression: bool = False,
) -> Iterator[Examples]:
    """A model's features in another file, a chunk at a time. Notes cover all the rows so far.

    The model's `classes` serve to tell labels from features, and from missing values.
    """
    tally, rows, sources = _Tally(columns.decimal_comma), 0, columns.sources
    texts = {c: [t for other, t in sources if t and other == c] for c, text in sources if text}
    numeric = [column for column, text in sources if not text]
    words = [*chain(*texts.values()), *map(str, () if classes is None else classes)]
    for table in _tables(path, format or Format(), columns, classes):
        if not rows:
            places, place = match(table, columns, label, drop, classes)
            notes = ["no labels" if place is None else f"label in {table.title(place)}"]
            unused = sorted(set(range(table.width)) - {*places.values(), place})
            notes += [f"ignored {table.title(other)}" for other in unused]
        numbers = tally.numbers(table, [places[column] for column in numeric], words)
        if columns.fill is None and np.isnan(numbers).any():
            row, gap = np.argwhere(np.isnan(numbers))[0]
            cause = "the cell is missing, and this model stores no medians; fill it in"
            raise table.fault(row, places[numeric[gap]], cause)
        values = dict(zip(numeric, numbers.T, strict=True))
        values |= {c: tally.categories(table, places[c], known) for c, known in texts.items()}
        X, found = _encoded(columns, values), np.full(len(numbers), np.nan if regression else "")
        if place is not None:
            required = "label" if labelled else None
            found = labels.read(table, place, classes, numbers=regression, required=required)
            tally.check_labels(table, found, classes)
        elif labelled:
            raise InputError(f"{path} has no column of labels; a test file needs them")
        rows += len(X)
        told = _size(rows, columns), *table.notes, *notes, *tally.notes
        yield Examples(X, found, table.lines, columns, told)


def joined(parts: Iterable[Examples]) -> Examples:
    """The chunks end to end. The numbers grow in place, so they are never held twice."""
    numbers, found, lines = bytearray(), [], []
    for part in parts:
        numbers += part.X.tobytes()
        found.append(part.labels)
        lines.append(part.lines)
    X = np.frombuffer(numbers).reshape(sum(map(len, lines)), part.X.shape[1])
    return Examples(X, np.concatenate(found), np.concatenate(lines), part.columns, part.notes)


def fill(X: Floats, columns: Columns) -> Floats:
    """Put the training medians into X's missing cells, and return it."""
    if columns.fill is not None:
        np.copyto(X, columns.fill, where=np.isnan(X))
    return X


def with_medians(columns: Columns, X: Floats) -> Columns:
    """The columns, with the medians of these training rows."""
    present = (values[~np.isnan(values)] for values in X.T)
    return replace(columns, fill=tuple(float(np.median(v)) if len(v) else 0.0 for v in present))


class _Tally:
    """Reads columns, and keeps count over the chunks: of sums, and of cells that are of no use."""

    def __init__(self, commas_expected: bool = False) -> None:
        self.commas_expected, self.sums = commas_expected, np.zeros(1)
        self.counts: dict[str, tuple[int, str]] = {}

    def numbers(self, table: FileTable, places: list[int], words: Iterable[str]) -> Floats:
        """The `words` are classes or categories, so they do not mark a row of totals."""
        X = np.empty((len(table.cells), len(places)))
        for feature, place in enumerate(places):
            X[:, feature] = table.numbers(place, commas_expected=self.commas_expected)
            what = f"missing cells in {table.title(place)}, filled with the training median"
            self._count(table, what, np.isnan(X[:, feature]))
        if table.is_text:
            self._refuse_totals(table, X, words)
        return X

    def _refuse_totals(self, table: FileTable, X: Floats, words: Iterable[str]) -> None:
        sums = self.sums + np.nancumsum(X, axis=0)
        self.sums, last, lines = sums[-1], X[-FOOTER:], table.lines[-FOOTER:]
        doubles = np.isclose(2 * last, sums[-FOOTER:], 5e-5) | np.isnan(last)
        sizes = lines * np.sum(np.abs(last) > 1, axis=1)  # small ones add up by chance
        totals = doubles.all(axis=1) & (lines > 4) & (sizes >= 10)
        word = next(filter(None, (folded(cell) for cell in table.cells[-1])), "")
        totals[-1] |= bool(_TOTAL.fullmatch(word)) and word not in map(folded, words)
        if totals.any():
            cause = "this row looks like the totals of the rows above; remove it"
            raise InputError(f"{table.path}, line {lines[totals.argmax()]}: {cause}")

    def categories(self, table: FileTable, place: int, known: list[str]) -> NDArray[np.str_]:
        found = labels.among(_texts(table, place), np.array(known))
        what = f"cells in {table.title(place)} match none of its values in training"
        self._count(table, what, found < 0)
        return np.array([*known, ""])[found]

    def check_labels(
        self, table: FileTable, found: NDArray[Any], classes: NDArray[Any] | None
    ) -> None:
        self._count(table, "rows have no label", gaps := labels.missing(found))
        if classes is not None:
            unknown = (labels.among(found, classes) < 0) & ~gaps
            example = f", {str(found[unknown.argmax()])!r},"
            self._count(table, "labels are unknown and count as errors", unknown, example)

    def _count(self, table: FileTable, what: str, rows: NDArray[Any], example: str = "") -> None:
        if rows.any():
            here = f"the first{example} is on line {table.lines[rows.argmax()]}"
            count, first = self.counts.get(what, (0, here))
            self.counts[what] = count + int(rows.sum()), first

    @property
    def notes(self) -> list[str]:
        return [f"{count:,} {what}; {first}" for what, (count, first) in self.counts.items()]


def _tables(
    path: AnyPath, format: Format, columns: Columns | None = None, classes: Any = None
) -> Iterator[FileTable]:
    """The tables of a training file, or of a file for a model with these columns."""
    lines = delimited.read_lines(path, format, np.inf if columns else MAX_BYTES)
    top = dict(islice(lines, delimited.SAMPLE))
    lines, sample = chain(top.items(), lines), list(top.values())
    if format.separator is None:
        if libsvm.is_libsvm(sample):
            return libsvm.read_tables(str(path), lines, (columns.names or ()) if columns else None)
        undecided = format.decimal_comma is None
        if columns and undecided and has_lone_decimals(path, sample, columns, classes):
            format = replace(format, decimal_comma=True)
    return delimited.read_tables(path, lines, format)


def _size(rows: int, columns: Columns) -> str:
    return f"{rows:,} rows and {len(columns.features):,} features"


def _texts(table: FileTable, column: int) -> list[str]:
    cells = table.cells[:, column]
    plain = {cell: category(cell) for cell in set(cells)}
    return [plain[cell] for cell in cells]


def _categories(table: FileTable, column: int, cells: list[str], most: int) -> list[str]:
    found = sorted(set(cells) - {""})
    if len(found) > most:
        raise InputError(
            f"{table.path}: {table.title(column)} has {len(found):,} different texts, such as "
            f"{found[0][:40]!r}, which are neither plain numbers nor categories; "
            f"correct them, or give --drop {column + 1}"
        )
    return found


def _encoded(columns: Columns, values: dict[int, NDArray[Any]]) -> Floats:
    features = [values[c] == text if text else values[c] for c, text in columns.sources]
    return np.stack(features, axis=1, dtype=float)
