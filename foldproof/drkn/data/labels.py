"""Read a column of labels, and tell when two cells name the same class."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldproof.errors import InputError
from foldproof.files.cells import folded, is_missing, looks_numeric, number
from foldproof.files.delimited import FileTable

MANY_CLASSES = 20
_NO_WORDS = {"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL"}
"""What programs write for a missing text. "None" and "null" may well be classes."""


def spelling(cell: str, decimal_comma: bool = False) -> str:
    """One spelling for each label. Codes that only look like numbers stay as they are.

    >>> [spelling(label) for label in ("+1", "1.0", "1.2e+01", "007", "1e3")]
    ['1', '1', '12', '007', '1e3']
    """
    text, mark = unicodedata.normalize("NFC", cell.strip()), "," if decimal_comma else "."
    if re.fullmatch(rf"[+\-−]?(0|[1-9]\d*)([{mark}]\d*([eE][+-]?\d+)?)?", text):
        value = number(text, decimal_comma) or 0.0
        if value.is_integer() and abs(value) < 2**53:
            return str(int(value))
    return text


def read(
    table: FileTable,
    place: int,
    classes: NDArray[Any] | None = None,
    *,
    numbers: bool = False,
    required: str | None = None,
) -> NDArray[Any]:
    """The labels in their one spelling, with "" where one is missing; or as numbers, with nan.

    With `required`, which says what the column holds, a missing one is refused.
    """
    labels = table.numbers(place) if numbers else _spelled(table, place, classes)
    if required and (gaps := missing(labels)).any():
        row, way = int(gaps.argmax()), "fill it in, remove the line, or name another column"
        if (cell := str(table.cells[row, place]).strip()) == "NA" and not numbers:
            way = "fill it in or remove the line, or give --keep-na if NA is a name"
        raise table.fault(row, place, f"the {required} is missing ({cell!r}); {way}")
    return labels


def missing(labels: NDArray[Any]) -> NDArray[np.bool_]:
    return np.isnan(labels) if labels.dtype == float else labels == ""


def _spelled(table: FileTable, place: int, classes: NDArray[Any] | None) -> NDArray[np.str_]:
    cells, comma = list(map(str, table.cells[:, place])), bool(table.format.decimal_comma)
    spelled = {cell: spelling(cell, comma) for cell in set(cells)}
    gaps = set(filter(is_missing, spelled.values()))
    others = set(spelled.values()) - gaps
    if classes is not None:
        gaps = {gap for gap in gaps if among([gap], classes)[0] < 0}
    elif not others or not all(map(looks_numeric, others)):
        gaps &= _NO_WORDS
    if table.format.keep_na:
        gaps.discard("NA")
    return np.array(["" if spelled[cell] in gaps else spelled[cell] for cell in cells])


def typed(labels: NDArray[np.str_]) -> NDArray[Any]:
    """The labels as whole numbers, if they all are."""
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in np.unique(labels))
    return labels.astype(np.int64) if whole else labels


def among(texts: Sequence[str] | NDArray[np.str_], known: NDArray[Any]) -> NDArray[np.intp]:
    """Each text's place among a model's classes or categories, or −1.

    Another letter case, or another way to write the same number, counts where it fits just one.
    """
    keys: list[Callable[[str], object]] = [str, folded, lambda t: number(t.replace(",", "."))]
    places = dict.fromkeys(texts, -1)
    for key in keys:
        own = [key(str(name)) for name in known.tolist()]
        single = {k: own.index(k) for k, n in Counter(own).items() if n == 1 and k is not None}
        places |= {text: single.get(key(text), -1) for text, p in places.items() if p < 0}
    return np.array([places[text] for text in texts], np.intp)


def settle(table: FileTable, place: int, labels: NDArray[Any], *, named: bool) -> list[str]:
    """Check and describe a training file's labels. True, TRUE and true become one, in place."""
    for word in ("true", "false") if labels.dtype != float else ():
        if spellings := [name for name in np.unique(labels).tolist() if name.lower() == word]:
            labels[np.isin(labels, spellings)] = spellings[0]
    title = table.title(place)
    if (labels == labels[0]).all():
        what = "value" if labels.dtype == float else "class"
        raise InputError(f"{table.path}: {title} holds one {what} only; give another as --label")
    if labels.dtype == float:
        return [f"label in {title}, with numbers from {labels.min():g} to {labels.max():g}"]
    counts = Counter(dict(zip(*(part.tolist() for part in np.unique_counts(labels)), strict=True)))
    many, fractions = len(counts) > MANY_CLASSES, has_fractions(list(counts), table)
    if (many and len(counts) > len(labels) / 4) or (fractions and (many or not named)):
        raise InputError(
            f"{table.path}: {title} has {len(counts):,} different values, which do not look like "
            "classes; give --label with the column of classes, or --regression to predict numbers"
        )
    # A header of numbers, such as years or wavelengths, shows only in its name for the label.
    lone_word = counts[labels[0]] == 1 and number(labels[0]) is None
    if table.names is None and table.format.header is None and lone_word:
        cause = f"{str(labels[0])!r} occurs only here, so this line may be a header"
        raise table.fault(0, place, f"{cause}; give --header or --no-header")

    listed = ", ".join(f"{name!r} ({n:,})" for name, n in counts.most_common(MANY_CLASSES))
    notes = [f"label in {title}, with {len(counts)} classes: {listed}{', ...' if many else ''}"]
    for first, second in pairwise(sorted((folded(name).lstrip("0"), name) for name in counts)):
        if first[0] == second[0]:
            notes.append(f"the classes {first[1]!r} and {second[1]!r} are alike, but kept apart")
    return notes


def has_fractions(cells: Sequence[str] | NDArray[Any], table: FileTable) -> bool:
    values = [number(c, bool(table.format.decimal_comma)) for c in set(cells) if not is_missing(c)]
    return None not in values and any(value % 1 for value in values if value)
