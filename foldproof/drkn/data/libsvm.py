"""Read LIBSVM's sparse text as tables of numbers, with the label first."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from sklearn.datasets import load_svmlight_file

from foldproof.errors import InputError, TooLargeError
from foldproof.files.delimited import FileTable, Lines
from foldproof.files.sniffing import Format

MAX_CELLS = 10**8
_LINE = re.compile(r"([\w.+-]+\s+|\d+(,\d+)+\s+)?(qid:\d+\s+)?(\d+:[^\s,;:]+(\s+|$))+")


def is_libsvm(lines: Sequence[str]) -> bool:
    """Whether most lines are like '1 1:0.5 3:2'. A label alone says nothing either way."""
    bare = (line.partition("#")[0].strip() for line in lines)
    fits = [bool(_LINE.fullmatch(line)) for line in bare if re.search(r"[\s:,;|]", line)]
    return any(fits) and 2 * sum(fits) >= len(fits)


def read_tables(path: str, lines: Lines, rows: int | None) -> Iterator[FileTable]:
    """Tables of so many rows, or one of all. Each is as wide as its own highest index."""
    filled = ((line, text) for line, text in lines if text.partition("#")[0].strip())
    while chunk := dict(islice(filled, rows)):
        matrix, labels = _parsed(path, chunk)
        if matrix.shape[0] * matrix.shape[1] > MAX_CELLS:
            raise TooLargeError(
                f"{path} has {matrix.shape[0]:,} rows of {matrix.shape[1] - 1:,} features, over "
                f"{MAX_CELLS:,} cells when dense; select features first"
            )
        # Names are the file's own indices, so files that start at 0 and at 1 cannot be confused.
        first = 0 if (matrix.indices == 0).any() else 1
        cells = np.column_stack([labels, matrix[:, first:].toarray()])
        names = ("label", *(f"index {i}" for i in range(first, matrix.shape[1])))
        notes = ("LIBSVM format, where an absent index means 0",)
        yield FileTable(path, cells, np.array(list(chunk)), names, Format(), Format(), notes)


def widened(table: FileTable, names: Sequence[str]) -> FileTable:
    """The table with the training file's columns, whether it mentions them or not."""
    if not any(name.startswith("index ") for name in names):
        raise InputError(f"{table.path} is a LIBSVM file, but the model was not trained on one")
    cells, places = np.zeros((len(table.cells), len(names))), {n: p for p, n in enumerate(names)}
    for place, name in enumerate(table.names or ()):
        if name in places:
            cells[:, places[name]] = table.cells[:, place]
        elif len(rows := np.flatnonzero(table.cells[:, place])):
            cause = "the training file has no such feature; add it there as a 0, or remove it here"
            raise table.fault(rows[0], place, cause)
    return replace(table, cells=cells, names=tuple(names))


def _parsed(path: str, lines: dict[int, str]) -> Any:
    labelled = (f"nan {text}" if ":" in text.split()[0] else text for text in lines.values())
    try:
        return load_svmlight_file(io.BytesIO("".join(labelled).encode()), zero_based=True)
    except (ValueError, OverflowError) as error:
        if len(lines) > 1:  # the library does not say where
            for line, text in lines.items():
                _parsed(path, {line: text})
        raise InputError(
            f"{path}, line {min(lines)}: {error}; a LIBSVM line is like '1 1:0.5 3:2'"
        ) from None
