"""Read delimited text, such as CSV, a chunk of rows at a time.

The standard library decompresses, decodes and splits. Each row keeps its line, which every error
names.
"""

import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from foldproof.arguments import whole
from foldproof.errors import InputError, TooLargeError
from foldproof.files import AnyPath
from foldproof.files.cells import TWO_WAYS, has_decimal_commas, looks_numeric, numbers
from foldproof.files.sniffing import COMMENT, Format, NoOptions, Record, TableLayout, or_give

SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
MAX_LINE = 2**24
CHUNK_CELLS = 2**18
SAMPLE = 200
"""The layout is decided from this many lines."""

Lines = Iterator[tuple[int, str]]
"""Each line's number, counted from 1, and its text."""


@dataclass(frozen=True, eq=False)
class FileTable:
    """Some of a file's rows, as written. Rows and columns count from 0.

    `format` is the one that was found. `notes` tells what was decided and skipped, up to here.
    """

    path: str
    cells: NDArray[Any]
    lines: NDArray[np.int64]
    names: tuple[str, ...] | None
    format: Format
    given: Format
    notes: tuple[str, ...]

    @property
    def width(self) -> int:
        return self.cells.shape[1]

    @property
    def is_text(self) -> bool:
        """False for a LIBSVM file, whose cells are numbers already."""
        return self.cells.dtype == object

    def title(self, column: int) -> str:
        name = self.names[column] if self.names else ""
        return f"column {column + 1} ({name!r})" if name else f"column {column + 1}"

    def fault(self, row: int, column: int, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}, {self.title(column)}: {cause}")

    def numbers(self, column: int, *, commas_expected: bool = False) -> NDArray[np.float64]:
        """One column, with nan for its missing cells."""
        cells, comma = self.cells[:, column], bool(self.format.decimal_comma)
        values = numbers(cells, comma) if self.is_text else cells
        for row in np.flatnonzero(np.abs(values) > 1e100)[:1]:
            cell, options = str(cells[row]).strip(), f"--drop {column + 1} or --label {column + 1}"
            way = f"correct it{or_give(self.given, options)}"
            if self.is_text and not any(map(looks_numeric, self.cells[row])) and self.width > 1:
                way = "if it is the header, remove the lines above it; if it holds units, remove it"
            elif looks_numeric(cell):
                way = f"write a plain number within ±1e100, like {'-12,5' if comma else '-12.5'}"
            raise self.fault(row, column, f"{cell[:40]!r} is not a number; {way}")
        if self.is_text and self.given.decimal_comma is None:
            for cell in self._unsettled(cells.tolist(), commas_expected)[:1]:
                cause = "could have a decimal mark or a thousands separator; write it otherwise"
                cause += or_give(self.given, "--decimal-comma or --decimal-point")
                raise self.fault(cells.tolist().index(cell), column, f"{cell.strip()!r} {cause}")
        return values

    def _unsettled(self, cells: list[str], commas_expected: bool) -> list[str]:
        """The cells like 1,695 and 4.000 whose reading the file leaves open."""
        decimal, thousands = ",." if self.format.decimal_comma else ".,"
        text, known = "".join(cells), self.format.decimal_comma is not None
        if thousands in text:
            # Among fractions with no grouping, it may be one that was typed with the other mark.
            grouped = [cell for cell in cells if thousands in cell]
            stray = decimal in text and all(map(TWO_WAYS.fullmatch, grouped))
            return grouped if stray or not known else []
        if known or "." not in text:
            return []
        dotted, separator = [cell for cell in cells if "." in cell], self.format.separator
        if separator == ";" or (commas_expected and separator != ","):
            return dotted
        # What writes 800 with no decimals does not pad 4.5 to 4.500.
        bare = any(cell.strip().isdecimal() for cell in cells)
        return [cell for cell in dotted if bare and cell.strip().endswith("0")]


def read_numbers(path: AnyPath, max_rows: int) -> NDArray[np.float64]:
    """A file that holds numbers alone, as an array (rows, columns). Empty columns are left out."""
    format = NoOptions(skip_comments=True)
    table = next(read_tables(path, read_lines(path, format), format, max_rows + 1))
    if len(cells := table.cells) > max_rows:
        raise TooLargeError(f"{path} has too many rows; give a sample of at most {max_rows:,}")
    names = table.names or ("",) * table.width
    used = [c for c in range(table.width) if names[c] or any(map(str.strip, cells[:, c]))]
    if table.names and not names[used[0]]:
        raise InputError(
            f"{path}: its first column has no heading, like row numbers; remove or name it "
            "(and if its commas are decimal marks, write 0.5 for 0,5)"
        )
    values = np.column_stack([table.numbers(column) for column in used])
    for row, place in np.argwhere(np.isnan(values))[:1]:
        cell = cells[row, used[place]].strip()
        what = f"{cell!r} is not a number" if cell else "the cell is empty"
        raise table.fault(row, used[place], f"{what}; every row needs a number in each column")
    return values


def read_lines(path: AnyPath, format: Format, max_bytes: float = np.inf) -> Lines:
    """The lines after `skip_rows`. The file may be compressed as .gz, .bz2, .xz or .zip."""
    encoding, skip, line, size = format.encoding, whole(format.skip_rows, "--skip-rows", 0), 0, 0
    try:
        opener, stored = _OPENERS.get(Path(path).suffix.lower(), open), Path(path).stat().st_size
        with opener(path, "rb") as binary, io.TextIOWrapper(binary, encoding) as file:
            while text := file.readline(MAX_LINE):
                if "\0" in text:
                    raise UnicodeError
                line, size = line + 1, size + len(text)
                if size > max_bytes or stored > max_bytes:
                    limit = f"{max_bytes / 2**20:,.0f} MiB"
                    raise TooLargeError(f"{path} holds over {limit}; take a sample of its rows")
                if len(text) == MAX_LINE:
                    raise TooLargeError(f"{path}, line {line}: over 16 MiB long; give a row a line")
                if line > skip:
                    yield line, text.removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}; try utf-8, cp1252 or utf-16") from None
    except UnicodeError as error:
        line += 1 + getattr(error, "object", b"").count(b"\n", 0, getattr(error, "start", 0))
        way = "save the table as CSV in UTF-8" + or_give(format, "--encoding, such as cp1252")
        raise InputError(f"{path}, line {line}: this is not {encoding} text; {way}") from None
    except (OSError, EOFError, RuntimeError, lzma.LZMAError, zlib.error, zipfile.BadZipFile) as e:
        raise InputError(f"cannot read {path}: {getattr(e, 'strerror', None) or e}") from None


def _unzip(path: AnyPath, mode: str) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        files = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        if len(files) != 1:
            raise InputError(f"{path} holds {len(files)} files; unpack it and name one")
        return archive.open(files[0])


_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _unzip}


def read_tables(path: AnyPath, lines: Lines, given: Format, size: int = 0) -> Iterator[FileTable]:
    """The rows in `read_lines(path, given)`, in one table or more, of `size` rows if given."""
    format, top = given, list(islice(lines, SAMPLE))
    if top and (excel := re.fullmatch(r'"?sep=(.)"?\W*', top[0][1], re.IGNORECASE)):
        format, top = replace(format, separator=format.separator or excel[1]), top[1:]
    separator = _separator([text for _, text in top], format)
    format = replace(format, separator=separator)
    skipped = Counter({"lines at the top": format.skip_rows})
    rows = _split(path, chain(top, lines), separator, skipped)
    empty = InputError(f"{path} has no rows of data; give one row a line")
    if not (sample := list(islice(rows, SAMPLE))):
        raise empty
    layout = TableLayout(path, sample, format)
    skipped["title or comment lines"] += layout.titles
    word = {mark: word for word, mark in SEPARATORS.items()}.get(separator, repr(separator))
    notes = [f"{word}-separated, {'with a' if layout.names else 'no'} header", *layout.notes]

    body, cells = layout.fitted(chain(layout.body, rows), skipped), None
    while chunk := dict(islice(body, size or max(SAMPLE, CHUNK_CELLS // layout.width))):
        cells, at = np.array(list(chunk.values()), object), np.array(list(chunk))
        if format.decimal_comma is None:
            format = replace(format, decimal_comma=has_decimal_commas(cells.flat))
        told = [f"skipped {count:,} {what}" for what, count in skipped.items() if count]
        if format.decimal_comma:
            told.insert(0, "commas are decimal marks")
        yield FileTable(str(path), cells, at, layout.names, format, given, (*notes, *told))
    if cells is None:
        raise empty


def _split(path: AnyPath, lines: Lines, separator: str, skipped: Counter[str]) -> Iterator[Record]:
    """The rows that hold something. A quoted cell may run over several lines."""
    taken: dict[int, str] = {}
    reader = partial(csv.reader, delimiter=separator, skipinitialspace=True)

    def texts() -> Iterator[str]:
        for line, text in lines:
            if not taken and text.count('"') % 2 and COMMENT.match(text):
                text = text.replace('"', "")
            taken[line] = text.replace("\t", " ").strip() + "\n" if separator == " " else text
            yield taken[line]

    try:
        for cells in reader(texts()):
            line, text = next(iter(taken.items()))
            if len(taken) > 1:  # a quote that is never closed would swallow the rows below it
                next(reader(taken.values(), strict=True))
            taken.clear()
            if any(map(str.strip, cells)) or text.strip() == '""':  # a lone column's empty cell
                marked = COMMENT.match(text) and cells[0].strip()
                yield Record(line, cells, text.lstrip()[:2] if marked else "")
            else:
                skipped["empty lines"] += 1
    except csv.Error as error:
        raise InputError(f"{path}, line {min(taken)}: {error}; check the quotes there") from None


def _separator(lines: list[str], format: Format) -> str:
    """The given one, or a mark that most lines hold: at best, one that all hold equally often."""
    if format.separator is not None:
        separator = SEPARATORS.get(format.separator, format.separator.replace("\\t", "\t"))
        if len(separator) != 1 or separator in '"\r\n':
            raise InputError(
                f"--separator {format.separator!r} is no separator; "
                f"give one character, or one of {', '.join(SEPARATORS)}"
            )
        return separator
    lines = [line for line in lines if not COMMENT.match(line)] or lines
    text = re.sub(r'"[^"]*"', "x", "".join(lines))
    if format.decimal_comma:
        text = re.sub(r"(?<=\d),(?=\d)", ".", text)
    lines = [line.strip(" ") for line in text.split("\n") if line.strip()]
    last = lines[len(lines) // 3 :]  # below any titles
    # The comma comes last, so that 1,5;2,5 splits at the semicolon.
    common = [mark for mark in "\t;|," if 2 * sum(mark in line for line in last) >= len(last)]
    even = [mark for mark in common if len({line.count(mark) for line in lines}) == 1]
    return (even or common or [" "])[0]
