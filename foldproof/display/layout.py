"""A table as people see it, whatever the format: texts in columns, and where the rules go."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from rich.cells import cell_len

from foldproof.display.escapes import one_line

Cells = tuple[str, ...]


@dataclass(frozen=True)
class Column:
    """The heading of one column of a `Table`, and how its cells are set."""

    name: str
    numeric: bool = False
    """Its cells are aligned to the right."""
    group: str = ""
    """A heading that neighbouring columns share."""
    key: bool = False
    """It comes first and says what a row is about, so a repeat of the row above is left out."""

    @property
    def label(self) -> str:
        return f"{self.group}: {self.name}" if self.group else self.name


@dataclass(frozen=True)
class Layout:
    """What the writers read. They escape every text."""

    title: str
    columns: tuple[Column, ...]
    cells: tuple[Cells, ...]
    notes: tuple[str, ...]
    label: str

    def blocks(self) -> list[list[Cells]]:
        """The rows, cut where a rule belongs: between long runs that share their keys."""
        for keys in range(sum(column.key for column in self.columns), 0, -1):
            runs = [list(run) for _, run in groupby(self.cells, itemgetter(slice(keys)))]
            if 2 * len(runs) <= len(self.cells):
                return runs
        return [list(self.cells)]

    def thinned(self, rows: Sequence[Cells]) -> Iterator[Cells]:
        """The rows without the leading keys that repeat the row above."""
        for above, row in zip([(), *rows], rows, strict=False):
            same = 0
            while same < len(above) and self.columns[same].key and row[same] == above[same]:
                same += 1
            yield ("",) * same + row[same:]

    def groups(self) -> list[tuple[str, int]]:
        """Each heading over the columns with how many it spans, or nothing if there is none."""
        spans = [(name, len(list(run))) for name, run in groupby(c.group for c in self.columns)]
        return spans if any(name for name, _ in spans) else []

    def lengths(self) -> list[int]:
        """The width of each column's longest text."""
        rows = [[column.name for column in self.columns], *self.cells]
        return [max(cell_len(one_line(x)) for x in texts) for texts in zip(*rows, strict=True)]

    def widths(self, line: int = 96, least: int = 26) -> list[int]:
        """The letters that each column gets of a printed `line`. None is wrapped below `least`."""
        lengths = self.lengths()
        fitting = (n for n in range(least, line) if sum(min(x, n) + 2 for x in lengths) <= line)
        share = max(fitting, default=least)
        return [min(length, share) for length in lengths]
