"""Decide from a table's first lines which are titles, comments and the header."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from foldproof.errors import InputError
from foldproof.files import AnyPath
from foldproof.files.cells import is_missing, looks_numeric

COMMENT = re.compile(r"\s*(#(?![A-Z][A-Z/0]+\b)|```|;;)")  # #DIV/0! is a spreadsheet's error


@dataclass(frozen=True, kw_only=True)
class Format:
    """How to read a file. Separator, header and decimal mark are sniffed unless they are given."""

    separator: str | None = None
    header: bool | None = None
    skip_rows: int = 0
    decimal_comma: bool | None = None
    encoding: str = "utf-8"
    skip_comments: bool = False
    """Skip a line that starts with "# ", even where it could be a row."""
    keep_na: bool = False
    """Read NA as a class or a group, such as North America, and not as a missing one."""


class NoOptions(Format):
    """The format of a caller that offers the user no reading options."""


class Record(NamedTuple):
    line: int
    cells: list[str]
    mark: str
    """Its first two characters if it starts like a comment, and else nothing."""


def or_give(format: Format, option: str) -> str:
    return "" if isinstance(format, NoOptions) else f", or give {option}"


class TableLayout:
    """What a sample of rows shows: so many `titles`, perhaps a header of `names`, then the `body`.

    Most rows have `fields` cells, of which `width` are in use.
    """

    def __init__(self, path: AnyPath, rows: list[Record], format: Format):
        counts = Counter(len(row.cells) for row in reversed(rows) if not row.mark)
        self.path, self.format = path, format
        self.fields = counts.most_common(1)[0][0] if counts else len(rows[-1].cells)
        usual = [row.cells for row in rows if len(row.cells) == self.fields][-50:]
        self.numeric = [
            place
            for place, column in enumerate(zip(*usual, strict=True))
            if 2 * sum(map(looks_numeric, column)) >= max(1, sum(map(_has_value, column[1:])))
        ]
        rows = [row._replace(cells=[cell.strip() for cell in row.cells]) for row in rows]
        self.titles = self._count_titles(rows)
        first, *below = rows[self.titles :]
        header = self._is_header(first, below) if format.header is None else format.header
        self.body = below if header else [first, *below]
        self.width, self.notes = self.fields, list[str]()
        self.names = self._fit_names(first.cells if header else [])
        if self.names and len(self.names) != self.width and below:
            cause = f"the header has {len(self.names)} names for {self.width} columns; correct it"
            raise self._fault(first, cause, f"--skip-rows {first.line}")

    def _fault(self, row: Record, cause: str, option: str = "") -> InputError:
        way = or_give(self.format, option) if option else ""
        return InputError(f"{self.path}, line {row.line}: {cause}{way}")

    def fitted(
        self, rows: Iterable[Record], skipped: Counter[str]
    ) -> Iterator[tuple[int, tuple[str, ...]]]:
        """The line of each row that is no comment, and its `width` cells."""
        width, least = self.width, min(self.width, self.fields)
        for row in rows:
            line, cells, mark = row
            if mark and self._is_comment(row):
                skipped["title or comment lines"] += 1
            elif len(cells) == width:
                yield line, tuple(cells)  # the garbage collector would keep scanning a list
            elif least <= len(cells) and (len(cells) == self.fields or not any(cells[width:])):
                yield line, (*cells, *[""] * width)[:width]
            else:
                cause = f"{len(cells)} fields where most lines have {self.fields}"
                raise self._fault(row, f"{cause}; correct the line, or remove it")

    def _is_comment(self, row: Record) -> bool:
        """A line may start like one and be data: among names, "#red" and "# 1" are names too."""
        if not row.mark or len(row.cells) != self.fields:
            return bool(row.mark)
        first = row.cells[0].strip()[1:].strip()
        if row.mark != "# " or (0 not in self.numeric and re.fullmatch(r"\d+(\s.*)?", first)):
            return False
        values = self._measured([first, *row.cells[1:]])
        if first and values and all(map(looks_numeric, values)) and not self.format.skip_comments:
            cause = "this could be a comment or a row; remove its '#' or the whole line"
            raise self._fault(row, cause, "--skip-comments")
        return True

    def _measured(self, cells: list[str]) -> list[str]:
        """A row's values in the columns of numbers."""
        return [cells[p] for p in self.numeric if p < len(cells) and _has_value(cells[p])]

    def _is_text(self, cells: list[str]) -> bool:
        values = self._measured(cells) if self.numeric else list(filter(_has_value, cells))
        return bool(values) and not any(map(looks_numeric, values))

    def _count_titles(self, rows: list[Record]) -> int:
        """A title is shorter than the rows below it, or has an empty line under it."""
        fields, filled, start = self.fields, [sum(map(bool, row.cells)) for row in rows], 0
        for i in range(1, 0 if self.format.header is False else min(len(rows), 30)):
            cells, above = rows[i].cells, rows[i - 1]
            if self._is_text(cells) and len(cells) <= fields + 1 and 2 * filled[i] >= fields:
                apart = (
                    rows[i].line > above.line + 1 and self.numeric and self._is_text(above.cells)
                )
                short = all(
                    row.mark or (n < filled[i] and (len(row.cells) != fields or 2 * n <= fields))
                    for row, n in zip(rows[:i], filled, strict=False)
                )
                start = i if short or apart else start
        while start + 1 < len(rows):
            _, cells, mark = rows[start]
            lone = (
                cells[0] and filled[start] == 1 and self._is_text(cells) and filled[start + 1] > 2
            )
            sentence = self.format.separator == " " and len(cells) > fields + 1
            comment = mark and len(cells) != fields
            if not (lone or comment or (sentence and not looks_numeric(cells[0]))):
                break
            start += 1
        return start

    def _is_header(self, first: Record, below: list[Record]) -> bool:
        """A header has text above columns of numbers, or with none such, cells that never recur."""
        if len(first.cells) != self.fields and any(map(looks_numeric, first.cells)):
            return False
        if not self.numeric:
            pairs = (zip(first.cells, row.cells, strict=False) for row in below)
            recurs = any(cell and cell == other for pair in pairs for cell, other in pair)
            return not (recurs or any(map(looks_numeric, first.cells)))
        # Part text and part numbers, or 0, 1, 2, ... as pandas names columns, is open to doubt.
        above = self._measured(first.cells)
        counting = above in ([str(i + origin) for i in range(len(above))] for origin in (0, 1))
        fractions = any("." in cell for row in below for cell in self._measured(row.cells))
        enough = len(above) > 3 or (fractions and len(above) > (1 if above[:1] == ["0"] else 2))
        if below and (len(set(map(looks_numeric, above))) == 2 or (counting and enough)):
            cause = "this could be a header, of names or column numbers, or a row; correct it"
            raise self._fault(first, cause, "--header or --no-header")
        return self._is_text(first.cells)

    def _fit_names(self, header: list[str]) -> tuple[str, ...] | None:
        """Settle the `width`, and give a name for each column."""
        rows, names = [row.cells for row in self.body if not self._is_comment(row)], list(header)
        while names and not names[-1]:
            names.pop()

        def values(width: int) -> int:
            return sum(any(cells[width - 1 : width]) for cells in rows)

        if len(names) > self.width and values(len(names)):  # only some rows reach the last column
            self.width = len(names)
        while self.width > max(1, len(names)) and not values(self.width):
            self.notes.append(f"ignored column {self.width}, which has no name and no values")
            self.width -= 1
        if len(header) == self.width - 1 > 0 and 2 * values(self.width) > len(rows):
            self.notes.append("the header is one name short, so column 1 was taken to have none")
            return ("", *header)
        if header and len(header) >= self.width - 1:
            names += [""] * (self.width - len(names))
        return tuple(names) or None


def _has_value(cell: str) -> bool:
    return not is_missing(cell)
