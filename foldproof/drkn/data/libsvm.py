"""Read LIBSVM's sparse text as tables of numbers, with the label first."""

import io
import re
from collections.abc import Iterator, Sequence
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


def read_tables(path: str, lines: Lines, known: Sequence[str] | None) -> Iterator[FileTable]:
    """One table of all the rows, or for a model, several with the columns that are `known`."""
    if known is not None and not any(name.startswith("index ") for name in known):
        raise InputError(f"{path} is a LIBSVM file, but the model was not trained on one")
    filled = ((line, text) for line, text in lines if text.partition("#")[0].strip())
    while chunk := dict(islice(filled, 2000 if known else None)):
        (matrix, labels), at = _parsed(path, chunk), np.array(list(chunk))
        # Names are the file's own indices, so files that start at 0 and at 1 cannot be confused.
        first = int("index 0" not in known if known else matrix.indices.all())
        end = first + len(known) - 1 if known else matrix.shape[1]
        if len(at) * end > MAX_CELLS and not known:
            raise TooLargeError(
                f"{path} has {len(at):,} rows of {end - 1:,} features, over {MAX_CELLS:,} cells "
                "when dense; select features first"
            )
        rows, indices = matrix.nonzero()
        for cell in np.flatnonzero((indices < first) | (indices >= end))[:1]:
            raise InputError(
                f"{path}, line {at[rows[cell]]}, 'index {indices[cell]}': the training file has no "
                "such feature; add it there as a 0, or remove it here"
            )
        matrix.resize(len(at), end)
        cells = np.column_stack([labels, matrix[:, first:].toarray()])
        names = ("label", *(f"index {i}" for i in range(first, end)))
        notes = ("LIBSVM format, where an absent index means 0",)
        yield FileTable(path, cells, at, names, Format(), Format(), notes)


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
