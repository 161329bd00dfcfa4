"""Which columns a model was trained on, and where another file has them."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from foldproof.drkn.data import labels
from foldproof.errors import InputError
from foldproof.files import AnyPath
from foldproof.files.cells import folded, is_missing, looks_numeric, number
from foldproof.files.delimited import FileTable
from foldproof.files.sniffing import COMMENT

Column = int | str
"""A column's name, or its number counted from 1."""


@dataclass(frozen=True)
class Columns:
    """The training file's layout. Places count from 0."""

    width: int
    features: tuple[int, ...]
    """For each feature, its column. A column of text gives one feature for each of its values."""
    label: int | None = None
    names: tuple[str, ...] | None = None
    """One for each of the `width` columns."""
    fill: tuple[float, ...] | None = None
    """For each feature, what stands in for a missing cell: its median in training."""
    categories: tuple[str | None, ...] | None = None
    """For each feature, the text at which it is 1 and not 0, or None if it is a number."""
    decimal_comma: bool = False

    @classmethod
    def of_array(cls, width: int, names: Iterable[str] | None = None) -> "Columns":
        """The layout of an array or a data frame, in which every column is a feature."""
        return cls(width, tuple(range(width)), names=None if names is None else tuple(names))

    @property
    def feature_names(self) -> list[str] | None:
        if not self.names:
            return None
        return [self.names[place] + (f"={text}" if text else "") for place, text in self.sources]

    @property
    def sources(self) -> list[tuple[int, str | None]]:
        """Each feature's column and category."""
        return list(zip(self.features, self.categories or [None] * len(self.features), strict=True))


def category(cell: str) -> str:
    """Letter case counts, as in the genotypes AA, Aa and aa."""
    return "" if cell.strip() == "?" else " ".join(unicodedata.normalize("NFC", cell).split())


def place_of(table: FileTable, column: Column) -> int:
    """The place of a column that the user names or numbers."""
    text, names = str(column).strip(), table.names or ()
    if text.isdecimal() and 1 <= int(text) <= table.width:
        return int(text) - 1
    if len(found := _named(table, text, range(len(names)))) == 1:
        return found[0]
    known = f", or one of the names {', '.join(map(repr, names[:30]))}" if names else ""
    raise InputError(
        f"{table.path} has no single column {text!r}; give a number from 1 to {table.width}{known}"
    )


def match(
    table: FileTable, columns: Columns, label: Column | None, drop: Sequence[Column], classes: Any
) -> tuple[dict[int, int], int | None]:
    """Where the table has each of the model's columns, and the label.

    They are found by name if both files have names, and else by place.
    """
    given = None if label is None else place_of(table, label)
    dropped = {place_of(table, column) for column in drop}
    kept = [place for place in range(table.width) if place not in dropped and place != given]
    if table.names is None or columns.names is None:
        places = _by_place(table, columns, kept, dropped)
    elif table.names == columns.names:
        places = {place: place for place in range(table.width)}
    else:
        places = _by_name(table, columns.names, columns, kept)
    found = None if columns.label is None else places.get(columns.label)
    found = found if given is None else given
    places = {place: places[place] for place in columns.features}
    if table.names and not columns.names and table.format.header is None:
        firsts = {(place, category(table.names[here])) for place, here in places.items()}
        if firsts.intersection(columns.sources):  # with text alone, a row can pass for a header
            cause = "the first line could be a header or a row; give --header or --no-header"
            raise InputError(f"{table.path}: {cause}")
    if found is None and not drop and classes is not None and not (table.names and columns.names):
        _refuse_shift(table, columns, places, classes)
    return places, found


def _refuse_shift(table: FileTable, columns: Columns, places: dict[int, int], classes: Any) -> None:
    """A file with no label is as wide as one that lacks a column which training left out."""
    if columns.label is None:
        return
    rival = sorted({*columns.features, columns.label})
    if len(rival) != table.width or all(rival[here] == there for there, here in places.items()):
        return
    label = rival.index(columns.label)
    if labels.among(labels.read(table, label), classes).min() >= 0:
        (spare,) = set(range(table.width)) - {*places.values()}
        raise InputError(
            f"{table.path}: {table.title(label)} looks like the labels; give --label {label + 1} "
            f"if it is, and --drop {spare + 1} if it is a feature"
        )


def _named(table: FileTable, name: str, places: Sequence[int]) -> list[int]:
    names = table.names or ()
    exact = [place for place in places if names[place] == name]
    return exact or [place for place in places if folded(names[place]) == folded(name)]


def _by_name(
    table: FileTable, names: Sequence[str], columns: Columns, kept: list[int]
) -> dict[int, int]:
    places: dict[int, int] = {}
    for place in dict.fromkeys(columns.features):
        found = _named(table, names[place], kept)
        if len(found) != 1 or found[0] in places.values():
            how = "more than one column" if len(found) > 1 else "no column"
            raise InputError(
                f"{table.path} has {how} named {names[place]!r}, which the model needs; "
                "use the names that it was trained with"
            )
        places[place] = found[0]
    if columns.label is not None:
        found = _named(table, names[columns.label], [p for p in kept if p not in places.values()])
        places |= {columns.label: found[0]} if len(found) == 1 else {}
    return places


def _by_place(
    table: FileTable, columns: Columns, kept: list[int], dropped: set[int]
) -> dict[int, int]:
    """A file may have all the training file's columns, all but the label, or the features alone."""
    repeated = dropped - {*columns.features, columns.label}  # training's --drop, given again
    everything = [place for place in range(columns.width) if place not in repeated]
    unlabelled = [place for place in everything if place != columns.label]
    layouts = everything, unlabelled, list(dict.fromkeys(columns.features))
    for layout in layouts:
        if len(layout) == len(kept):
            return dict(zip(layout, kept, strict=True))
    widths = " or ".join(map(str, sorted({len(layout) for layout in layouts})))
    raise InputError(
        f"{table.path} has {len(kept)} columns, but the model takes {widths}; "
        "give the columns that it was trained with, or set others aside with --label and --drop"
    )


def has_lone_decimals(path: AnyPath, lines: list[str], columns: Columns, classes: Any) -> bool:
    """For a model of one column, whether a line like 0,9 is one number, and not two cells."""
    rows = [line.strip() for line in lines if line.strip() and not COMMENT.match(line)]
    headed = bool(rows) and "," not in rows[0] and not looks_numeric(rows[0])
    cells = [cell for cell in rows[headed:] if not is_missing(cell)]
    after = [cell.partition(",")[2] for cell in cells if "," in cell]
    if len(set(columns.features)) > 1 or not after or None in (number(c, True) for c in cells):
        return False
    if len(after) < len(cells):
        return True
    # The training file's decimal mark decides, unless the header or the classes speak against it.
    two_cells = not columns.decimal_comma
    if classes is not None:
        two_cells = bool(labels.among(after, classes).min() >= 0)
    if (two_cells and not headed) == columns.decimal_comma:
        raise InputError(
            f"{path}: {cells[0]!r} could be one number or two cells; "
            "give --decimal-comma or --separator comma"
        )
    return columns.decimal_comma
