"""Refuse a file that reads well, but could mean something other than it seems to."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldproof.drkn.data import labels
from foldproof.drkn.data.columns import Columns, category, folded
from foldproof.errors import InputError
from foldproof.files import AnyPath
from foldproof.files.cells import is_missing, looks_numeric, number
from foldproof.files.delimited import FileTable
from foldproof.files.sniffing import COMMENT
from foldproof.network.core import Floats

_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|mean|average|summe|gesamt):?")


def refuse_lost_row(table: FileTable, columns: Columns, places: dict[int, int]) -> None:
    """With text alone, a first row can pass for a header."""
    if not table.names or columns.names or table.format.header is not None:
        return
    if any(text == category(table.names[places[column]]) for column, text in columns.sources):
        raise InputError(
            f"{table.path}: the first line could be a header or a row of data; "
            "give --header or --no-header"
        )


def refuse_shift(
    table: FileTable, columns: Columns, places: dict[int, int], classes: NDArray[Any]
) -> None:
    """A file with no label is as wide as one that lacks a column which training left out."""
    if columns.label is None or (table.names and columns.names):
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


def has_lone_decimals(
    path: AnyPath, lines: list[str], columns: Columns, classes: NDArray[Any] | None
) -> bool:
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


def refuse_totals(table: FileTable, above: Floats, numbers: Floats, known: Iterable[str]) -> None:
    """Refuse a last row that adds up the others, or whose first word says that it sums them up.

    `above` has the sums of the earlier chunks, and `known` the words that are categories.
    """
    last, given = numbers[-1], ~np.isnan(numbers[-1])
    sums = above + np.nansum(numbers[:-1], axis=0)
    # A few small whole numbers add up by chance.
    telling = table.lines[-1] > 4 and table.lines[-1] * np.sum(np.abs(last) > 1) >= 10
    word = next(filter(None, (folded(str(cell)) for cell in table.cells[-1])), "")
    named = _TOTAL.fullmatch(word) and word not in map(folded, known)
    if named or (telling and np.allclose(last[given], sums[given], rtol=1e-4)):
        cause = "this row looks like the totals of the rows above; remove it"
        raise InputError(f"{table.path}, line {table.lines[-1]}: {cause}")
