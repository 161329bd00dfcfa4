"""Which column holds the classes, and when two cells name the same one."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldproof.errors import InputError
from foldproof.files.delimited import Table, is_missing, looks_numeric, number, quantity

MANY_CLASSES = 20
_WHOLE = re.compile(r"[+\-−]?(0|[1-9]\d*)([.,]\d*([eE][+-]?\d+)?)?")


def spelling(label: Any, decimal_comma: bool = False) -> str:
    """One spelling for each label. Codes that only look like numbers stay as they are.

    >>> [spelling(label) for label in ("+1", "1.0", "1.2e+01", "007", "1e3")]
    ['1', '1', '12', '007', '1e3']
    """
    text = unicodedata.normalize("NFC", str(label).strip())
    value = number(text, decimal_comma) if _WHOLE.fullmatch(text) else None
    whole = value is not None and value.is_integer() and abs(value) < 2**53
    return str(int(value or 0)) if whole else text


def read(
    table: Table, place: int, *, required: bool, regression: bool = False, what: str = "label"
) -> NDArray[Any]:
    """The labels in their one spelling, with "" where one is missing; or as numbers, with nan."""
    labels = table.numbers(place) if regression else _classes(table, place)
    missing = np.isnan(labels) if regression else labels == ""
    if required and missing.any():
        cause = f"the {what} is missing; fill it in or remove the line"
        raise table.fault(int(missing.argmax()), place, cause)
    return labels


def _classes(table: Table, place: int) -> NDArray[np.str_]:
    cells, comma = list(map(str, table.cells[:, place])), table.format.decimal_comma
    spelled = {cell: spelling(cell, comma) for cell in set(cells)}
    # Among words, "NA" or "null" may well be a class.
    kinds = {looks_numeric(cell) for cell in spelled if not is_missing(cell)}
    spelled |= {
        c: "" for c in spelled if c.strip() in ("", "?") or (kinds == {True} and is_missing(c))
    }
    return np.array([spelled[cell] for cell in cells])


def typed(labels: NDArray[np.str_]) -> NDArray[Any]:
    """The labels as whole numbers, if they all are."""
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in np.unique(labels))
    return labels.astype(np.int64) if whole else labels


def among(labels: NDArray[np.str_], classes: NDArray[Any]) -> NDArray[np.intp]:
    """Each label's place among a model's classes, or −1."""
    key: Any = quantity if classes.dtype.kind in "biuf" else spelling
    places = {key(str(name)): place for place, name in enumerate(classes)}
    names, inverse = np.unique_inverse(labels)
    return np.array([places.get(key(name), -1) for name in names.tolist()], np.intp)[inverse]


def default_place(table: Table, kept: list[int]) -> int:
    """The last column, unless that has fractions and the first has text."""
    first, last = table.cells[:, kept[0]], table.cells[:, kept[-1]]
    leads = _has_fractions(last, table) and not any(map(looks_numeric, first))
    return kept[0] if leads else kept[-1]


def checked(table: Table, place: int, labels: NDArray[np.str_], *, named: bool) -> list[str]:
    """Notes on a training file's labels, which are refused unless they look like classes."""
    counts = Counter(dict(zip(*(part.tolist() for part in np.unique_counts(labels)), strict=True)))
    where, many = f"{table.path}: {table.title(place)}", len(counts) > MANY_CLASSES
    if len(counts) < 2:
        raise InputError(f"{where} holds one class only; give --label with the column of classes")
    fractions = _has_fractions(counts, table)
    if (many and len(counts) > len(labels) / 4) or (fractions and (many or not named)):
        raise InputError(
            f"{where} has {len(counts):,} different values, which do not look like classes; "
            "give --label with the column of classes, or --regression to predict numbers"
        )
    # A header of numbers, such as years or wavelengths, shows only in its name for the label.
    lone_word = counts[labels[0]] == 1 and number(labels[0]) is None
    if table.names is None and table.format.header is None and lone_word:
        cause = f"{str(labels[0])!r} occurs only here, so this line may be a header"
        raise table.fault(0, place, f"{cause}; give --header or --no-header")

    listed = ", ".join(f"{name!r} ({n:,})" for name, n in counts.most_common(MANY_CLASSES))
    notes = [f"label in {table.title(place)}, with {len(counts)} classes: {listed}{', ...' * many}"]
    for first, second in pairwise(sorted(counts, key=lambda name: name.casefold().lstrip("0"))):
        if first.casefold().lstrip("0") == second.casefold().lstrip("0"):
            how = "case" if first.casefold() == second.casefold() else "leading zeros"
            notes.append(f"the classes {first!r} and {second!r} differ only in {how}; kept apart")
    return notes


def checked_numbers(table: Table, place: int, labels: NDArray[np.float64]) -> str:
    """A note on the labels of a regression, which must vary."""
    if labels.min() == labels.max():
        cause = "holds one value only; give --label with the column to predict"
        raise InputError(f"{table.path}: {table.title(place)} {cause}")
    return f"label in {table.title(place)}, with numbers from {labels.min():g} to {labels.max():g}"


def _has_fractions(cells: Iterable[str], table: Table) -> bool:
    values = [number(c, table.format.decimal_comma) for c in set(cells) if not is_missing(c)]
    return None not in values and any(value % 1 for value in values if value)
