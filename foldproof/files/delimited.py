"""Read delimited text, such as CSV, a chunk of rows at a time.

pandas cuts the rows into cells. This module decides what it cannot: the separator, the decimal
mark, and which lines are titles or the header. Those come from the file's first lines, and each
decision is told in a note. It also keeps each row's line, which every error names.
"""

import bz2
import csv
import gzip
import io
import lzma
import re
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from foldproof.errors import InputError, TooLargeError
from foldproof.files import AnyPath

MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null"})
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
"""In order of preference, so that 1,5;2,5 splits at the semicolon."""
MAX_LINE = 2**24
CHUNK_CELLS = 2**18
SAMPLE = 200
"""The layout is decided from this many lines."""

Lines = Iterator[tuple[int, str]]
"""Each line's number, counted from 1, and its text."""

_COMMENT = re.compile(r"\s*(#(?![A-Z][A-Z/0]+\b)|```|;;)")  # #DIV/0! is a spreadsheet's error
_ERROR = re.compile(r"#[A-Z/0]{3,}[!?]")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_NUMERIC = re.compile(r"[$€£]?\s*[+\-−]?[.,]?\d[\d.,'\s]*(e[+-]?\d+)?\s*[%$€£]?", re.IGNORECASE)
_NOT_TEXT = {
    b"PK\x03\x04": "a workbook or an archive; save its table as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook; save its table as CSV",
    b"\x93NUMPY": "a NumPy array; write it as text with numpy.savetxt",
    b"PAR1": "a Parquet file; save its table as CSV",
    b"%PDF": "a PDF file; give the table as CSV",
    b"\x1f\x8b": "compressed with gzip; end its name in .gz",
}


@dataclass(frozen=True, kw_only=True)
class Format:
    """How to read a file. The separator and the header are sniffed unless they are given.

    `decimal_comma` is needed only where every comma could also mark thousands, as in 1,695.
    """

    separator: str | None = None
    header: bool | None = None
    skip_rows: int = 0
    decimal_comma: bool = False
    encoding: str = "utf-8"


@dataclass(frozen=True, eq=False)
class Table:
    """Some of a file's rows, as written. Rows and columns count from 0.

    `format` is the one that was found, and None in `given` says that the caller offers the user no
    reading options. `notes` tells what was decided and skipped, up to these rows.
    """

    path: str
    cells: NDArray[Any]
    lines: NDArray[np.int64]
    names: tuple[str, ...] | None
    format: Format
    given: Format | None
    notes: tuple[str, ...]

    @property
    def width(self) -> int:
        return self.cells.shape[1]

    def title(self, column: int) -> str:
        name = self.names[column] if self.names else ""
        return f"column {column + 1} ({name!r})" if name else f"column {column + 1}"

    def fault(self, row: int, column: int, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}, {self.title(column)}: {cause}")

    def numbers(self, column: int) -> NDArray[np.float64]:
        """One column, with nan for its missing cells. True and False are 1 and 0."""
        cells, comma = self.cells[:, column], self.format.decimal_comma
        with suppress(ValueError):  # the quick way, for a column with nothing unusual in it
            values = cells.astype(float) if cells.dtype != object else _floats(cells, comma)
            if (np.abs(values) <= 1e100).all():
                return values
        values = np.empty(len(cells))
        for row, cell in enumerate(map(str, cells)):
            value = np.nan if is_missing(cell) else quantity(cell, comma)
            if value is None:
                cause = f"{cell.strip()[:40]!r} is not a number; {self._advice(row, column)}"
                raise self.fault(row, column, cause)
            if abs(value) > 1e100:
                raise self.fault(row, column, f"{cell} is too large; keep values within ±1e100")
            values[row] = value
        return values

    def _advice(self, row: int, column: int) -> str:
        cell = self.cells[row, column].strip()
        if not any(map(looks_numeric, self.cells[row])) and self.width > 1:
            advice = "if this line holds units, totals or a second header, remove it"
            if row == 0 and self.names:
                return f"if it is the header, remove the lines above it; {advice}"
            return advice
        if not looks_numeric(cell):
            return "correct it" + _or(self.given, f"--drop {column + 1} or --label {column + 1}")
        if self.format.decimal_comma and "." in cell:
            return "commas are the decimal marks here, so write it with no point"
        points = any("." in other and looks_numeric(other) for other in self.cells.flat)
        if _THOUSANDS.fullmatch(cell) and (points or self.format.separator == ","):
            return "write it with no thousands separator"
        if points or number(cell, decimal_comma=True) is None:
            return "write a plain number such as -1234.5"
        way = "write it with no thousands separator and with a decimal point"
        return way + _or(self.given, "--decimal-comma if its comma is a decimal mark")


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def number(cell: str, decimal_comma: bool = False) -> float | None:
    """The number in a cell, or None."""
    try:
        return float(_plain(cell, decimal_comma))
    except ValueError:
        return None


def quantity(cell: str, decimal_comma: bool = False) -> float | None:
    """As `number`, but True and False count as 1 and 0."""
    return {"true": 1.0, "false": 0.0}.get(cell.strip().lower(), number(cell, decimal_comma))


def looks_numeric(cell: str) -> bool:
    """Whether a cell was meant as a number, even in a form that is refused, as $1,200 is."""
    plain = unicodedata.normalize("NFKC", cell).strip()
    return not is_missing(cell) and (
        quantity(cell) is not None or bool(_NUMERIC.fullmatch(plain) or _ERROR.fullmatch(plain))
    )


def read_numbers(path: AnyPath, max_rows: int) -> NDArray[np.float64]:
    """A file that holds numbers alone, as an array (rows, columns). Empty columns are left out."""
    parts: list[Table] = []
    for table in read_tables(path, read_lines(path, None), None):
        parts.append(table)
        if sum(len(part.lines) for part in parts) > max_rows:
            raise TooLargeError(f"{path} has too many rows; give a sample of at most {max_rows:,}")
    cells, lines = np.vstack([p.cells for p in parts]), np.concatenate([p.lines for p in parts])
    table = replace(table, cells=cells, lines=lines)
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


def read_lines(path: AnyPath, format: Format | None, max_bytes: float = np.inf) -> Lines:
    """The lines after `skip_rows`. The file may be compressed as .gz, .bz2, .xz or .zip."""
    encoding, skip = (format or Format()).encoding, (format or Format()).skip_rows
    if skip < 0:
        raise InputError(f"--skip-rows {skip} is negative; give 0 or more")
    openers: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _unzip}
    way = "save it as CSV in UTF-8" + _or(format, "--encoding (cp1252 and utf-16 are common)")
    line = size = 0
    try:
        with openers.get(Path(path).suffix.lower(), open)(path, "rb") as file:
            for start, kind in _NOT_TEXT.items():
                if file.peek(8).startswith(start):
                    raise InputError(f"{path} is {kind}")
            reader, stored = io.TextIOWrapper(file, encoding), Path(path).stat().st_size
            for line, text in enumerate(iter(lambda: reader.readline(MAX_LINE), ""), start=1):
                size += len(text)
                if size > max_bytes or stored > max_bytes:
                    limit = f"{max_bytes / 2**20:,.0f} MiB"
                    raise TooLargeError(f"{path} holds over {limit}; take a sample of its rows")
                if len(text) == MAX_LINE:
                    raise TooLargeError(f"{path}, line {line}: over 16 MiB long; give a row a line")
                if "\0" in text:
                    raise InputError(f"{path}, line {line}: this is not {encoding} text; {way}")
                if line > skip:
                    yield line, text.removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}; try utf-8, cp1252 or utf-16") from None
    except UnicodeError as error:
        line += 1 + getattr(error, "object", b"").count(b"\n", 0, getattr(error, "start", 0))
        raise InputError(f"{path}, line {line}: this is not {encoding} text; {way}") from None
    except (OSError, EOFError, RuntimeError, lzma.LZMAError, zlib.error, zipfile.BadZipFile) as e:
        raise InputError(f"cannot read {path}: {getattr(e, 'strerror', None) or e}") from None


def read_tables(path: AnyPath, lines: Lines, given: Format | None) -> Iterator[Table]:
    """The rows in `read_lines(path, given)`, in one table or more, none of them empty."""
    format, top = given or Format(), list(islice(lines, SAMPLE))
    if top and (excel := re.fullmatch(r'"?sep=(.)"?\W*', top[0][1], re.IGNORECASE)):
        format, top = replace(format, separator=format.separator or excel[1]), top[1:]
    separator = _separator([text for _, text in top], format)
    skipped = Counter({"lines at the top": format.skip_rows})
    rows = _rows(str(path), chain(top, lines), separator, skipped)
    sample = list(islice(rows, SAMPLE))
    first, sample, width = _layout(str(path), sample, replace(format, separator=separator), given)
    skipped["title or comment lines"] += first.titles

    rows = _checked(str(path), chain(sample, rows), width, first.width, skipped)
    word = {mark: word for word, mark in SEPARATORS.items()}.get(separator, repr(separator))
    notes = [f"{word}-separated, {'with a' if first.names else 'no'} header", *first.notes]
    table = None
    while chunk := list(islice(rows, max(SAMPLE, CHUNK_CELLS // width))):
        cells = _cells(chunk, separator)
        for row in np.flatnonzero((cells[:, first.width :] != "").any(axis=1))[:1]:
            raise _ragged(str(path), chunk[row], first.width)
        if table is None:
            comma = format.decimal_comma or (first.width > 1 and _has_decimal_commas(cells))
            format = replace(format, separator=separator, decimal_comma=comma)
            notes += ["commas are decimal marks"] * comma
        told = [f"skipped {count:,} {what}" for what, count in skipped.items() if count]
        numbers = np.array([row.line for row in chunk])
        table = Table(
            str(path), cells[:, : first.width], numbers, first.names, format, given, (*notes, *told)
        )
        yield table
    if table is None:
        raise _no_rows(str(path))


class _Row(NamedTuple):
    line: int
    text: str
    fields: int
    marked: bool
    """Whether it starts like a comment."""


class _Head(NamedTuple):
    width: int
    names: tuple[str, ...] | None
    titles: int
    notes: list[str]


def _or(given: Format | None, option: str) -> str:
    return "" if given is None else f", or give {option}"


def _no_rows(path: str) -> InputError:
    return InputError(f"{path} has no rows of data; give one row a line")


def _ragged(path: str, row: _Row, width: int) -> InputError:
    return InputError(
        f"{path}, line {row.line}: {row.fields} fields where most lines have {width}; "
        "correct the line, or remove it"
    )


def _plain(text: str, decimal_comma: bool) -> str:
    if "_" in text or (decimal_comma and "." in text):  # float() reads 1_2 as 12
        raise ValueError(text)
    text = text.replace("\N{MINUS SIGN}", "-")
    return text.replace(",", ".") if decimal_comma else text


def _floats(cells: NDArray[Any], decimal_comma: bool) -> NDArray[np.float64]:
    return np.fromiter(map(float, _plain("\0".join(cells), decimal_comma).split("\0")), float)


def _unzip(path: AnyPath, mode: str) -> Any:
    with zipfile.ZipFile(path) as archive:
        files = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        if len(files) != 1:
            raise InputError(f"{path} holds {len(files)} files; unpack it and name one")
        return archive.open(files[0])


def _separator(lines: list[str], format: Format) -> str:
    """The given one, or a mark that most lines hold: at best, one that all hold equally often."""
    if format.separator is not None:
        separator = SEPARATORS.get(format.separator, format.separator.replace("\\t", "\t"))
        if len(separator) != 1 or separator in '"\r\n' or not separator.isascii():
            raise InputError(
                f"--separator {format.separator!r} is no separator; "
                f"give one ASCII character, or one of {', '.join(SEPARATORS)}"
            )
        return separator
    text = re.sub(r'"[^"]*"', "x", "".join(line for line in lines if not _COMMENT.match(line)))
    if format.decimal_comma:
        text = re.sub(r"(?<=\d),(?=\d)", ".", text)
    lines = [line.strip(" ") for line in text.split("\n") if line.strip()]
    last = lines[len(lines) // 3 :]  # below any titles
    common = [mark for mark in "\t;|," if 2 * sum(mark in line for line in last) >= len(last)]
    even = [mark for mark in common if len({line.count(mark) for line in lines}) == 1]
    return (even or common or [" "])[0]


def _rows(path: str, lines: Lines, separator: str, skipped: Counter[str]) -> Iterator[_Row]:
    """The rows that hold something. A quoted cell may run over several lines."""
    blank, empty = f' \t\n\xa0"{separator}', 0
    for line, text in lines:
        if not text.strip(blank) and text.strip() != '""':  # that is a lone column's empty cell
            empty += 1
            continue
        if empty:  # told only once a row follows
            skipped["empty lines"] += empty
            empty = 0
        if separator == " ":
            text = text.replace("\t", " ").strip() + "\n"
        marked = bool(_COMMENT.match(text)) and not text.lstrip().startswith(separator)
        if '"' in text and not (marked and text.count('"') % 2):
            # pandas pads a short row without a word, so the fields are counted here.
            taken = [text]
            source = chain([text], _noted(lines, taken))
            try:
                cells = next(csv.reader(source, delimiter=separator, skipinitialspace=True))
                if len(taken) > 1:
                    next(csv.reader(taken, delimiter=separator, skipinitialspace=True, strict=True))
            except csv.Error as error:
                raise InputError(f"{path}, line {line}: {error}; check the quotes there") from None
            yield _Row(line, "".join(taken), len(cells), marked)
        elif separator == " ":
            text = re.sub(" {2,}", " ", text.replace('"', ""))
            yield _Row(line, text, text.count(" ") + 1, marked)
        else:
            yield _Row(line, text.replace('"', ""), text.count(separator) + 1, marked)


def _noted(lines: Lines, taken: list[str]) -> Iterator[str]:
    for _, text in lines:
        taken.append(text)
        yield text
    raise csv.Error("a quote is never closed")


def _cells(rows: list[_Row], separator: str) -> NDArray[np.object_]:
    """The rows' cells, with "" to the right of a short row."""
    import pandas as pd

    width = max(row.fields for row in rows)
    text = separator.join("x" * width) + "\n" + "".join(row.text for row in rows)
    frame = pd.read_csv(
        io.StringIO(text), sep=separator, header=None, dtype=object, na_filter=False,
        skipinitialspace=True, skip_blank_lines=False, low_memory=False,
    )  # fmt: skip
    return frame.to_numpy()[1:]


def _checked(
    path: str, rows: Iterable[_Row], fields: int, width: int, skipped: Counter[str]
) -> Iterator[_Row]:
    """The rows without comments. Most have `fields` cells, of which `width` are in use."""
    for row in rows:
        if row.marked and (row.fields != fields or row.text.lstrip().startswith("# ")):
            skipped["title or comment lines"] += 1
        elif width <= row.fields <= fields + 100:
            yield row
        else:
            raise _ragged(path, row, fields)


def _layout(
    path: str, rows: list[_Row], format: Format, given: Format | None
) -> tuple[_Head, list[_Row], int]:
    """What stands above the data, the sample's rows below that, and their usual field count."""
    counts = Counter(row.fields for row in reversed(rows) if not row.marked)
    if not rows:
        raise _no_rows(path)
    fields = counts.most_common(1)[0][0] if counts else rows[-1].fields
    grid = [[cell.strip() for cell in _] for _ in _cells(rows, format.separator or ",")]
    body = [cells for cells, row in zip(grid, rows, strict=True) if row.fields == fields][-50:]
    numeric = [
        place
        for place, column in enumerate(zip(*body, strict=True))
        if 2 * sum(map(looks_numeric, column)) >= max(1, sum(not is_missing(c) for c in column[1:]))
    ]

    def filled(index: int) -> int:
        return sum(map(bool, grid[index]))

    def is_text(index: int) -> bool:
        cells = [grid[index][place] for place in numeric] or grid[index]
        return not any(map(looks_numeric, cells)) and not all(map(is_missing, cells))

    # A title is shorter than the header or the rows below it, or has an empty line under it.
    start = 0
    for index in range(1, min(len(rows), 30)):
        if format.header is not False and is_text(index) and rows[index].fields <= fields + 1:
            apart = rows[index].line > rows[index - 1].line + 1 and is_text(index - 1) and numeric
            short = all(
                row.marked
                or (filled(i) < filled(index) and (row.fields != fields or 2 * filled(i) <= fields))
                for i, row in enumerate(rows[:index])
            )
            start = index if (short or apart) and 2 * filled(index) > fields - 1 else start
    while start + 1 < len(rows):
        lone = filled(start) == 1 and grid[start][0] and is_text(start) and filled(start + 1) > 2
        misfit = rows[start].fields != fields and rows[start].marked
        sentence = rows[start].fields > fields + 1 and not looks_numeric(grid[start][0])
        if not (lone or misfit or (sentence and format.separator == " ")):
            break
        start += 1

    header = format.header
    if header is None:
        ragged = rows[start].fields != fields and any(map(looks_numeric, grid[start]))
        header = not ragged and _is_header(grid[start], grid[start + 1 :], numeric)
        if not ragged and _is_doubtful(grid[start], grid[start + 1 :], numeric):
            raise InputError(
                f"{path}, line {rows[start].line}: this could be a header, of names or column "
                "numbers, or a row of data; correct it" + _or(given, "--header or --no-header")
            )
    names = grid[start][: rows[start].fields] if header else []
    below = [i for i in range(start + header, len(rows)) if not rows[i].marked]
    width, notes = fields, []
    while width > 1 and not any(names[width - 1 :]) and not any(grid[i][width - 1] for i in below):
        notes.append(f"ignored column {width}, which has no name and no values")
        width -= 1
    while len(names) > width and not names[-1]:
        names.pop()
    if header and len(names) == width - 1:
        names = ["", *names]
        notes.append("the header is one name short, so column 1 was taken to have none")
    if header and len(names) != width and below:
        raise InputError(
            f"{path}, line {rows[start].line}: the header has {len(names)} names for {width} "
            "columns; correct it" + _or(given, f"--skip-rows {rows[start].line}")
        )
    return _Head(width, tuple(names) or None, start, notes), rows[start + header :], fields


def _is_header(first: list[str], below: list[list[str]], numeric: list[int]) -> bool:
    """A header has text above columns of numbers. With no such column, its cells never recur."""
    if any(looks_numeric(first[place]) for place in numeric):
        return False
    if any(not is_missing(first[place]) for place in numeric):
        return True
    recurs = any(cell and cell == row[place] for row in below for place, cell in enumerate(first))
    return not (numeric or recurs or any(map(looks_numeric, first)))


def _is_doubtful(first: list[str], below: list[list[str]], numeric: list[int]) -> bool:
    """Whether a first row is part text and part numbers, or just numbers the columns."""
    above = [first[place] for place in numeric if not is_missing(first[place])]
    fractions = any("." in row[place] for row in below for place in numeric)
    counting = above in ([str(i + origin) for i in range(len(above))] for origin in (0, 1))
    enough = len(above) > 3 or (fractions and len(above) > (1 if above[:1] == ["0"] else 2))
    return bool(below) and (len(set(map(looks_numeric, above))) == 2 or (counting and enough))


def _has_decimal_commas(cells: NDArray[Any]) -> bool:
    """Whether some number's comma cannot mark thousands, and no number has a point."""
    marked = {cell.strip() for cell in cells.flat if "," in cell or "." in cell}
    commas = (c for c in marked if "," in c and not _THOUSANDS.fullmatch(c))
    return any(number(c, decimal_comma=True) is not None for c in commas) and not any(
        number(cell) is not None for cell in marked
    )
