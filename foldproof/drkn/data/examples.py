"""From a file to features and labels, with a note for every decision."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldproof.drkn.data import doubts, labels, libsvm
from foldproof.drkn.data.columns import Column, Columns, category, folded, match, place_of
from foldproof.errors import InputError, TooLargeError
from foldproof.files import AnyPath, delimited
from foldproof.files.delimited import Format, Table, is_missing, looks_numeric
from foldproof.network.core import Floats

MAX_BYTES = 2**30
"""The limit on a training file. Prediction has none, since it holds one chunk at a time."""
MAX_CATEGORIES = 100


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
    regression: bool = False,
    groups: Column | None = None,
) -> Examples:
    """Every row of a file, each with its label. The column `groups` is no feature."""
    tables = _tables(path, format or Format(), whole=True)
    first = next(tables)
    grouping = None if groups is None else place_of(first, groups)
    place, kept, notes = _choose(first, label, drop, grouping, regression)
    group_of: dict[str, int] = {}
    row_groups: list[int] = []
    # A column of text is held as the number of each value, until all of its values are known.
    codes: dict[int, dict[str, int]] = {c: {} for c in kept if _is_text(first.cells[:, c])}
    tally = _Tally()

    def parts() -> Iterator[Examples]:
        for table in chain([first], tables):
            X = np.column_stack(
                [_coded(table, c, codes[c]) if c in codes else tally.read(table, c) for c in kept]
            )
            found = labels.read(table, place, required=True, regression=regression)
            if grouping is not None:
                names = labels.read(table, grouping, required=True, what="group").tolist()
                row_groups.extend(group_of.setdefault(name, len(group_of)) for name in names)
            yield Examples(X, found, table.lines, Columns(0, ()), table.notes)

    data = joined(parts())
    if regression:
        notes.insert(0, labels.checked_numbers(first, place, data.labels))
    else:
        notes = [*labels.checked(first, place, data.labels, named=label is not None), *notes]
    if grouping is not None:
        notes.append(f"{len(group_of):,} groups in {first.title(grouping)}")
    for column, values in zip(kept, data.X.T, strict=True):
        notes += _remarks(first, column, values, codes.get(column))
    sources = [(c, text) for c in kept for text in sorted(codes.get(c, ())) or [""]]
    features, categories = tuple(c for c, _ in sources), tuple(text or None for _, text in sources)
    comma, X = first.format.decimal_comma, data.X
    columns = Columns(first.width, features, place, first.names, decimal_comma=comma)
    if codes:
        if len(X) * len(sources) > 2 * libsvm.MAX_CELLS:
            raise TooLargeError(f"{path} has too many rows for its text columns; --drop some")
        columns, X = replace(columns, categories=categories), np.empty((len(X), len(sources)))
        for feature, (column, text) in enumerate(sources):
            values = data.X[:, kept.index(column)]
            X[:, feature] = values == codes[column][text] if text else values
    told = _size(len(X), columns), *data.notes, *notes, *tally.notes
    numbered = None if grouping is None else np.array(row_groups)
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

    The model's `classes` serve to notice labels where a feature was expected.
    """
    tally, rows, sources = _Tally(), 0, columns.sources
    for table in _tables(path, format or Format(), whole=False):
        if table.cells.dtype != object:
            table = libsvm.widened(table, columns.names or ())
        if not rows:
            places, place = match(table, columns, label, drop)
            doubts.refuse_lost_row(table, columns, places)
            if place is None and not drop and classes is not None:
                doubts.refuse_shift(table, columns, places, classes)
            notes = ["no labels" if place is None else f"label in {table.title(place)}"]
            unused = sorted(set(range(table.width)) - {*places.values(), place})
            notes += [f"ignored {table.title(other)}" for other in unused]
        if labelled and place is None:
            raise InputError(f"{path} has no column of labels; a test file needs them")
        doubts.refuse_thousands(table, columns, places)
        cells = {}
        for column, here in places.items():
            known = [text for other, text in sources if text and other == column]
            cells[column] = tally.texts(table, here, known) if known else tally.read(table, here)
            if columns.fill is None and not known and (gaps := np.isnan(cells[column])).any():
                cause = "the cell is missing, and this model stores no medians; fill it in"
                raise table.fault(int(gaps.argmax()), here, cause)
        X = np.column_stack([cells[c] == text if text else cells[c] for c, text in sources])
        if place is None:
            found = np.full(len(X), np.nan if regression else "")
        else:
            found = labels.read(table, place, required=labelled, regression=regression)
        rows += len(X)
        told = _size(rows, columns), *table.notes, *notes, *tally.notes
        yield Examples(X.astype(float, copy=False), found, table.lines, columns, told)


def joined(parts: Iterable[Examples]) -> Examples:
    """The chunks end to end. The numbers grow in place, so they are never held twice."""
    numbers, found, lines = bytearray(), [], []
    for part in parts:
        numbers += part.X.tobytes()
        found.append(part.labels)
        lines.append(part.lines)
    X = np.frombuffer(numbers).reshape(-1, part.X.shape[1])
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


@dataclass
class _Tally:
    """Reads columns, and counts over the chunks their cells that hold nothing usable."""

    counts: Counter[str] = field(default_factory=Counter)
    firsts: dict[str, int] = field(default_factory=dict)

    def read(self, table: Table, column: int) -> Floats:
        values = table.numbers(column)
        what = f"missing cells in {table.title(column)}, filled with the training median"
        self._count(table, what, np.isnan(values))
        return values

    def texts(self, table: Table, column: int, known: list[str]) -> NDArray[np.str_]:
        # Letter case is ignored where that leaves no doubt.
        alike = Counter(map(folded, known))
        loose = {folded(text): text for text in known if alike[folded(text)] == 1}
        texts = _texts(table, column)
        meant = {text: loose.get(folded(text), text) for text in set(texts)}
        values = np.array([meant[text] for text in texts])
        what = f"cells in {table.title(column)} match none of its values in training"
        self._count(table, what, ~np.isin(values, known))
        return values

    def _count(self, table: Table, what: str, rows: NDArray[np.bool_]) -> None:
        if rows.any():
            self.counts[what] += int(rows.sum())
            self.firsts.setdefault(what, table.lines[rows.argmax()])

    @property
    def notes(self) -> list[str]:
        return [f"{n:,} {k}; the first is on line {self.firsts[k]}" for k, n in self.counts.items()]


def _tables(path: AnyPath, format: Format, *, whole: bool) -> Iterator[Table]:
    lines = delimited.read_lines(path, format, MAX_BYTES if whole else np.inf)
    top = list(islice(lines, 50))
    if format.separator is None and any(libsvm.LINE.match(text) for _, text in top):
        return libsvm.read_tables(str(path), chain(top, lines), None if whole else 2000)
    return delimited.read_tables(path, chain(top, lines), format)


def _size(rows: int, columns: Columns) -> str:
    return f"{rows:,} rows and {len(columns.features):,} features"


def _choose(
    table: Table,
    label: Column | None,
    drop: Sequence[Column],
    grouping: int | None,
    regression: bool,
) -> tuple[int, list[int], list[str]]:
    """The label's column, those of the features, and notes on the others."""
    dropped = sorted({place_of(table, column) for column in drop})
    kept = [place for place in range(table.width) if place not in dropped and place != grouping]
    notes = [f"dropped {table.title(place)}" for place in dropped]
    if label is not None:
        place = place_of(table, label)
    elif table.cells.dtype == object and kept:
        place = kept[-1] if regression else labels.default_place(table, kept)
    else:
        place = 0
    if place == grouping:
        raise InputError(f"{table.title(place)} is the label; give another column as --groups")
    if place in dropped and kept:
        raise InputError(f"{table.title(place)} is the label; take it out of --drop")
    kept = [other for other in kept if other != place]
    # pandas and R write their row index with no name, and pandas reads that back as "Unnamed: 0".
    while len(kept) > 1 and table.names and re.fullmatch(r"|Unnamed: 0.*", table.names[kept[0]]):
        index = table.title(kept.pop(0))
        notes.append(f"dropped {index}, which has no name, as a row index; name it to keep it")
    if not kept:
        raise InputError(f"{table.path} leaves no column of features; check --separator and --drop")
    return place, kept, notes


def _is_text(cells: NDArray[np.object_]) -> bool:
    """Whether most of a column is words. A few among numbers are mistakes, and get refused."""
    if cells.dtype != object:
        return False
    present = [cell for cell in cells[:: 1 + len(cells) // 500] if not is_missing(cell)]
    numbers = list(filter(looks_numeric, present))
    # Many numbers beside a frequent word, such as "none", are a measurement with gaps.
    few = len(set(numbers)) <= max(5, len(set(present)) / 2)
    return few and 2 * len(numbers) < len(present)


def _texts(table: Table, column: int) -> list[str]:
    cells = table.cells[:, column]
    plain = {cell: category(cell) for cell in set(cells)}
    return [plain[cell] for cell in cells]


def _coded(table: Table, column: int, codes: dict[str, int]) -> Floats:
    values = [codes.setdefault(t, len(codes)) if t else np.nan for t in _texts(table, column)]
    if len(codes) > MAX_CATEGORIES:
        raise _not_categories(table, column, codes)
    return np.array(values, float)


def _not_categories(table: Table, column: int, codes: dict[str, int]) -> InputError:
    return InputError(
        f"{table.path}: {table.title(column)} has {len(codes):,} different texts, such as "
        f"{next(iter(codes))[:40]!r}, which are neither plain numbers nor categories; "
        f"correct them, or give --drop {column + 1}"
    )


def _remarks(table: Table, column: int, values: Floats, codes: dict[str, int] | None) -> list[str]:
    title = table.title(column)
    if np.isnan(values).all():
        raise InputError(f"{table.path}: {title} has no values; give --drop {column + 1}")
    if codes:
        if len(codes) > max(10, len(values) / 2):
            raise _not_categories(table, column, codes)
        listed = ", ".join(map(repr, sorted(codes)[:10])) + ", ..." * (len(codes) > 10)
        empty = f", and its {n:,} missing cells none" if (n := np.isnan(values).sum()) else ""
        alike = len(set(map(folded, codes))) < len(codes)
        return [
            f"{title} is text; each of its {len(codes)} values gets a feature{empty}: {listed}",
            *[f"{title} has values that differ only in case; kept apart"] * alike,
        ]
    if np.nanmin(values) == np.nanmax(values):
        return [f"{title} is constant; kept"]
    counting = len(values) > 2 and (np.diff(values) == 1).all()
    return [f"{title} counts the rows; kept, but see --drop {column + 1}"] * bool(counting)
