"""What a cell of a table says: a number, a missing value, or neither.

A number has a decimal point or a decimal comma, and the other mark may group its thousands. So
1,695 and 4.000 read both ways, and only other cells can tell which is meant.
"""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

import numpy as np
from numpy.typing import NDArray

MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "<na>", "nan", "none", "null"})
TWO_WAYS = re.compile(r"\s*[+\-−]?[1-9]\d{0,2}[.,]\d{3}\s*")
_GROUPED = re.compile(r"[+\-−]?[1-9]\d{0,2}([.,'’ \xa0\u202f])\d{3}(\1\d{3})*((?!\1)[.,]\d*)?")
_NUMERIC = re.compile(r"[$€£]?\s*[+\-−]?[.,]?\d[\d.,'\s]*(e[+-]?\d+)?\s*[%$€£]?", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]{3,}[!?]")


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def number(cell: str, decimal_comma: bool = False) -> float | None:
    """The number in a cell, or None. True and False are 1 and 0.

    >>> number("2,429.86"), number("2.429,86", True), number("4.000", True), number("0,5")
    (2429.86, 2429.86, 4000.0, None)
    """
    text = cell.strip()
    if (grouped := _GROUPED.fullmatch(text)) and grouped[1] != ("," if decimal_comma else "."):
        text = text.replace(grouped[1], "")
    try:
        return float(_plain(text, decimal_comma))
    except ValueError:
        return {"true": 1.0, "false": 0.0}.get(text.lower())


def numbers(cells: NDArray[np.object_], decimal_comma: bool) -> NDArray[np.float64]:
    """A column's numbers, with nan for a missing cell and infinity for one that is no number."""
    with suppress(ValueError):  # the quick way, for a column with nothing unusual in it
        return np.array(_plain("\0".join(cells), decimal_comma).split("\0"), float)
    read = {
        cell: np.nan if is_missing(cell) else number(cell, decimal_comma) for cell in set(cells)
    }
    return np.array([np.inf if read[cell] is None else read[cell] for cell in cells])


def looks_numeric(cell: str) -> bool:
    """Whether a cell was meant as a number, even in a form that is refused, as $1,200 is."""
    if number(cell) is not None:
        return not is_missing(cell)
    plain = unicodedata.normalize("NFKC", cell).strip()
    return bool(_NUMERIC.fullmatch(plain) or _SPREADSHEET_ERROR.fullmatch(plain))


def has_decimal_commas(cells: Iterable[str]) -> bool | None:
    """What most of the cells that read only one way say, or None if there are none."""
    marked = (cell for cell in cells if "," in cell or "." in cell)
    telling = (c for c in marked if (number(c) is None) != (number(c, True) is None))
    commas = [number(cell) is None for cell in set(islice(telling, 1000))]
    return 2 * sum(commas) > len(commas) if commas else None


def _plain(text: str, decimal_comma: bool) -> str:
    if "_" in text or (decimal_comma and "." in text):  # float() reads 1_2 as 12
        raise ValueError(text)
    text = text.replace("\N{MINUS SIGN}", "-")
    return text.replace(",", ".") if decimal_comma else text


def folded(text: str) -> str:
    """The same for texts that differ only in letter case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
