"""Refuse a file that reads well alone, but could mean something else beside the training file."""

import re
from typing import Any

from numpy.typing import NDArray

from foldproof.drkn.data import labels
from foldproof.drkn.data.columns import Columns, category
from foldproof.errors import InputError
from foldproof.files.delimited import Table

_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+")


def refuse_lost_row(table: Table, columns: Columns, places: dict[int, int]) -> None:
    """With text alone, a first row can pass for a header."""
    if not table.names or columns.names or table.format.header is not None:
        return
    if any(text == category(table.names[places[column]]) for column, text in columns.sources):
        raise InputError(
            f"{table.path}: the first line could be a header or a row of data; "
            "give --header or --no-header"
        )


def refuse_shift(
    table: Table, columns: Columns, places: dict[int, int], classes: NDArray[Any]
) -> None:
    """A file with no label is as wide as one that lacks a column which training left out."""
    if columns.label is None or (table.names and columns.names):
        return
    rival = sorted({*columns.features, columns.label})
    if len(rival) != table.width or all(rival[here] == there for there, here in places.items()):
        return
    label = rival.index(columns.label)
    if labels.among(labels.read(table, label, required=False), classes).min() >= 0:
        (spare,) = set(range(table.width)) - {*places.values()}
        raise InputError(
            f"{table.path}: {table.title(label)} looks like the labels; give --label {label + 1} "
            f"if it is, and --drop {spare + 1} if it is a feature"
        )


def refuse_thousands(table: Table, columns: Columns, places: dict[int, int]) -> None:
    """Where commas are decimal marks, 1.750 is a whole number. Its own file may not show that."""
    if not columns.decimal_comma or table.format.decimal_comma or table.format.separator == ",":
        return
    numeric = [places[column] for column, text in columns.sources if not text]
    dotted = [(r, c) for c in numeric for r, cell in enumerate(table.cells[:, c]) if "." in cell]
    if dotted and all(_GROUPED.fullmatch(table.cells[at].strip()) for at in dotted):
        cause = "the training file had decimal commas, so this point could mark thousands"
        raise table.fault(*dotted[0], f"{cause}; write numbers as they were written there")
