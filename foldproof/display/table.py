"""A table: its data for programs, and its layout for people."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Number, Real
from pathlib import Path
from typing import Any

from foldproof.arguments import one_of
from foldproof.display import formats
from foldproof.display.latex import as_latex
from foldproof.display.layout import Column, Layout
from foldproof.errors import InputError
from foldproof.files import AnyPath, replacing

SUFFIXES = {
    ".txt": "text", ".md": "md", ".csv": "csv", ".tex": "latex", ".json": "json", ".html": "html",
}  # fmt: skip
_WRITERS: dict[str, Callable[[Table], str]] = {
    "text": lambda table: formats.as_text(table._layout),
    "md": lambda table: formats.as_markdown(table._layout),
    "csv": lambda table: formats.as_csv(table.rows),
    "latex": lambda table: as_latex(table._layout),
    "json": lambda table: json.dumps(table.as_dict(), indent=2) + "\n",
    "html": lambda table: formats.as_html(table._layout),
}


@dataclass(frozen=True, init=False, repr=False)
class Table:
    """Results for people and for programs. Print it, show it in Jupyter, `render` or `save` it.

    Each row is a dict, or a list with a value for each of `columns`. A column is a name or a
    `Column`; by default there is one for each key of the rows. People see the rows' values, with
    SymPy formulas typeset, or else `cells`: lists of texts to show in their place.
    LaTeX refers to the table by its `label`.

    >>> Table([{"design": "mine", "neurons": 12}, {"design": "theirs", "neurons": 540}])
    design  neurons
    ───────────────
    mine         12
    theirs      540
    ───────────────
    """

    rows: tuple[Mapping[str, Any], ...]
    """The data, as in JSON and CSV. `pandas.DataFrame(table.rows)` takes it."""
    _layout: Layout

    def __init__(
        self,
        rows: Iterable[Mapping[str, Any] | Sequence[Any]],
        title: str = "",
        *,
        columns: Iterable[str | Column] | None = None,
        cells: Iterable[Sequence[Any]] | None = None,
        notes: str | Iterable[str] = (),
        label: str = "",
    ) -> None:
        given = list(rows)
        if columns is None:
            columns = dict.fromkeys(k for row in given if isinstance(row, Mapping) for k in row)
        heads = list(columns)
        names = [head.label if isinstance(head, Column) else head for head in heads]
        shown = [_values(row, names) for row in (given if cells is None else cells)]
        data = tuple(
            row if isinstance(row, Mapping) else dict(zip(names, _values(row, names), strict=True))
            for row in given
        )
        layout = Layout(
            title,
            tuple(_column(head, [row[i] for row in shown]) for i, head in enumerate(heads)),
            tuple(tuple(map(_text, row)) for row in shown),
            (notes,) if isinstance(notes, str) else tuple(notes),
            label,
        )
        object.__setattr__(self, "rows", data)
        object.__setattr__(self, "_layout", layout)

    @property
    def title(self) -> str:
        return self._layout.title

    @property
    def notes(self) -> tuple[str, ...]:
        """What the columns and marks mean, and under which hypotheses."""
        return self._layout.notes

    @property
    def columns(self) -> tuple[Column, ...]:
        return self._layout.columns

    @property
    def cells(self) -> tuple[tuple[str, ...], ...]:
        """The texts that people see, a tuple for each line."""
        return self._layout.cells

    def render(self, format: str = "text") -> str:
        """The table as `text`, `md`, `csv`, `latex`, `json` or `html`."""
        return _WRITERS[one_of("format", format, _WRITERS)](self)

    def lines(self) -> list[str]:
        """The headings and rows as aligned text, with no title, rules or notes."""
        return [line for part in formats.aligned(self._layout) for line in part]

    def encode(self, format: str) -> bytes:
        """The contents of a file. Excel reads CSV as UTF-8 only after a byte order mark."""
        text = self.render(format)
        return text.encode("utf-8-sig" if format == "csv" and not text.isascii() else "utf-8")

    def save(self, path: AnyPath, format: str | None = None) -> None:
        """Write a file. Its suffix gives the format, unless one is named."""
        contents = self.encode(format or format_of(path))
        with replacing(path) as file:
            file.write(contents)

    def as_dict(self) -> dict[str, Any]:
        return plain({"version": 1, "title": self.title, "rows": self.rows, "notes": self.notes})

    def __repr__(self) -> str:
        return self.render().rstrip()

    def _repr_html_(self) -> str:
        return self.render("html")


def format_of(path: AnyPath) -> str:
    return SUFFIXES[one_of("file suffix", Path(path).suffix.lower(), SUFFIXES)]


def plain(value: Any) -> Any:
    """The value as strict JSON can hold it. An unbounded number becomes None."""
    if hasattr(value, "tolist"):  # NumPy's arrays and scalars
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Integral) or getattr(value, "denominator", None) == 1:
        return int(value)
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else None
    return str(value)


def _values(row: Any, names: Sequence[str]) -> list[Any]:
    if isinstance(row, Mapping):
        return [row.get(name) for name in names]
    if isinstance(row, str) or not isinstance(row, Iterable):
        raise InputError(
            f"{row!r} is no row; give a list of dicts, such as a DataFrame's to_dict('records')"
        )
    if len(values := list(row)) != len(names):
        raise InputError(f"a row has {len(values)} values, but columns= names {len(names)}")
    return values


def _column(head: str | Column, values: Sequence[Any]) -> Column:
    if isinstance(head, Column):
        return head
    return Column(str(head), all(isinstance(x, Number | None) for x in values))


def _text(value: Any) -> str:
    if hasattr(value, "free_symbols"):
        from foldproof.display.formulas import formula

        return formula(value)
    return value if isinstance(value, str) else "" if value is None else str(value)
