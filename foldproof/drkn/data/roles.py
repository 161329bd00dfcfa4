"""Which column of a training file is the label, and which others are no features."""

import re
from collections.abc import Sequence

from foldproof.drkn.data.columns import Column, place_of
from foldproof.drkn.data.labels import MANY_CLASSES, has_fractions
from foldproof.errors import InputError
from foldproof.files.cells import folded, is_missing, looks_numeric
from foldproof.files.delimited import FileTable

_REMARKS = re.compile(r"(remark|comment|note|description|memo)s?")


def choose(
    table: FileTable,
    label: Column | None,
    drop: Sequence[Column],
    keep: set[int],
    groups: int | None,
    regression: bool,
) -> tuple[int, list[int], list[str]]:
    """The label's column, those of the features, and notes on the others."""
    dropped = sorted({place_of(table, column) for column in drop})
    notes = [f"dropped {table.title(place)}" for place in dropped]
    kept = [place for place in range(table.width) if place not in (*dropped, groups)]
    place = None if label is None else place_of(table, label)
    if len(kept) > 2 and kept[-1] not in (*keep, place) and _is_remarks(table, kept[-1]):
        notes.append(left_out(table, kept.pop(), "remarks"))
    if place is None and kept:
        place = _default_label(table, kept, regression)
    if kept and place not in kept:
        raise InputError(
            f"{table.title(place or 0)} is the label; take it out of --drop or --groups"
        )
    kept = [other for other in kept if other != place]
    while len(kept) > 1 and kept[0] not in keep and _is_row_index(table, kept[0]):
        notes.append(left_out(table, kept.pop(0), "a row index"))
    if place is None or not kept:
        raise InputError(f"{table.path} leaves no column of features; check --separator and --drop")
    return place, kept, notes


def left_out(table: FileTable, place: int, what: str) -> str:
    return f"left out {table.title(place)} as {what}; --keep {place + 1} makes it a feature"


def _default_label(table: FileTable, places: Sequence[int], regression: bool) -> int:
    """The column that is named as the label. Else the last, or a first one of text."""
    if not table.is_text:
        return 0
    first, last = places[0], places[-1]
    names = {place: folded(table.names[place]) for place in places} if table.names else {}
    words = ("label", "target") if regression else ("label", "target", "class")
    named = [place for word in words for place in names if names[place] == word]
    if names.get(first) in ("y", "labels") and "x" not in names.values():
        named += [] if is_text(table, last) else [first]
    measured = not regression and has_fractions(table.cells[:, last], table)
    if last in named or (named and names[last] == "y" and not measured):
        return last
    if named and (measured or names[named[0]] == "label"):
        return named[0]
    if names and _REMARKS.fullmatch(names[last]) and is_text(table, last - 1):
        named.append(last - 1)
    if named:  # a passenger's class can be a feature, and a teacher's remarks the label
        raise InputError(
            f"{table.path}: the label could be {table.title(named[0])} or {table.title(last)}; "
            f"give --label {named[0] + 1} or --label {last + 1}"
        )
    return first if measured and not any(map(looks_numeric, table.cells[:, first])) else last


def _is_row_index(table: FileTable, place: int) -> bool:
    """pandas and R write their row index with no name, and pandas reads it as "Unnamed: 0"."""
    return bool(table.names and re.fullmatch(r"|Unnamed: 0.*", table.names[place]))


def _is_remarks(table: FileTable, place: int) -> bool:
    """Whether a last column is free text, and could not be the classes."""
    if not table.is_text:
        return False
    name = folded(table.names[place]) if table.names else None
    texts = [cell.strip() for cell in table.cells[:, place] if cell.strip()]
    if 2 * sum(map(looks_numeric, texts)) > len(texts):
        return False
    kinds, sparse = len(set(texts)), 2 * len(texts) < len(table.cells)
    if name and _REMARKS.fullmatch(name):
        return len(texts) < len(table.cells) or not 1 < kinds <= MANY_CLASSES
    if 2 * kinds <= len(texts):  # texts that recur may be classes, of which many are missing
        return sparse and name == ""
    return sparse or (kinds > MANY_CLASSES and any(" " in text for text in texts))


def is_text(table: FileTable, place: int) -> bool:
    """Whether most of a column is words. A few among numbers are mistakes, and get refused."""
    sample = table.cells[:: 1 + len(table.cells) // 500, place] if table.is_text else ()
    present = [cell for cell in sample if not is_missing(cell) or folded(cell) == "none"]
    numbers = list(filter(looks_numeric, present))
    # Many numbers beside a frequent word, such as "none", are a measurement with gaps.
    few = len(set(numbers)) <= max(5, len(set(present)) / 2)
    return few and 2 * len(numbers) < len(present)
