"""Write a table for the terminal, or as Markdown, HTML or CSV."""

import csv
import io
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from html import escape
from typing import Any

from rich.cells import cell_len

from foldproof.display.escapes import html, markdown, one_line, spreadsheet
from foldproof.display.layout import Cells, Layout

_RULE = "1px solid #8888"


def aligned(layout: Layout) -> list[list[str]]:
    """The lines of the headings, and then those of each block of rows."""
    widths, headings, end = layout.lengths(), [], 0
    for name, span in layout.groups():
        start, end = end, end + span
        room = sum(widths[start:end]) + 2 * (span - 1)
        widths[start] += max(0, len(name) - room)
        headings.append(f"{name} ".ljust(room, "─") if 0 < len(name) < room else name.ljust(room))

    def line(cells: Iterable[str]) -> str:
        padded = []
        for text, width, column in zip(map(one_line, cells), widths, layout.columns, strict=True):
            gap = " " * (width - cell_len(text))
            padded.append(gap + text if column.numeric else text + gap)
        return "  ".join(padded).rstrip()

    head = ["  ".join(headings).rstrip()] if headings else []
    head.append(line(column.name for column in layout.columns))
    return [head, *(list(map(line, layout.thinned(block))) for block in layout.blocks())]


def as_text(layout: Layout) -> str:
    parts = aligned(layout)
    rule = "─" * max(cell_len(line) for part in parts for line in part)

    def wrapped(text: str) -> list[str]:
        # A long word may be part of a command that is to be pasted.
        width = max(80, len(rule))
        return textwrap.wrap(one_line(text), width, break_on_hyphens=False, break_long_words=False)

    lines = [*wrapped(layout.title), ""] if layout.title else []
    lines += [line for part in parts for line in (*part, rule)]
    lines += [line for note in layout.notes for line in wrapped(note)]
    return "\n".join(lines) + "\n"


def as_markdown(layout: Layout) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(map(markdown, cells))} |"

    lines = [
        line(column.label for column in layout.columns),
        f"|{'|'.join('--:' if column.numeric else ':--' for column in layout.columns)}|",
        *(line(row) for block in layout.blocks() for row in layout.thinned(block)),
    ]
    title = f"**{markdown(layout.title)}**" if layout.title else ""
    notes = "\n".join(f"- {markdown(note)}" for note in layout.notes)
    return "\n\n".join(filter(None, [title, "\n".join(lines), notes])) + "\n"


def as_html(layout: Layout) -> str:
    # The styles are inline because Jupyter aligns every cell to the right.
    widths = layout.widths()
    styles = [
        f"text-align:{'right' if column.numeric else 'left'}"
        + (";white-space:nowrap" if length == width else ";min-width:12em;overflow-wrap:anywhere")
        for column, length, width in zip(layout.columns, layout.lengths(), widths, strict=True)
    ]

    def line(row: Cells, thin: Cells) -> str:
        # With its label and the key that it leaves out, a cell can stand alone on a narrow screen.
        cells = (
            f'<td style="{style}" data-label="{escape(column.label)}"'
            + (f' data-same="{escape(whole)}"' if whole != text else "")
            + f">{html(text)}</td>"
            for whole, text, column, style in zip(row, thin, layout.columns, styles, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    under = f"text-align:center;border-bottom:{_RULE}"
    groups = "".join(
        f'<th colspan="{span}" style="{under if name else ""}">{html(name)}</th>'
        for name, span in layout.groups()
    )
    names = (
        f'<th style="{style}">{html(column.name)}</th>'
        for column, style in zip(layout.columns, styles, strict=True)
    )
    together = "break-inside:avoid" if len(layout.cells) <= 12 else ""
    lines = [
        # These classes keep MathJax away from a user's dollar signs.
        f'<div class="foldproof-table tex2jax_ignore mathjax_ignore" style="{together}">',
        f"<p><b>{html(layout.title)}</b></p>" if layout.title else "",
        '<div style="overflow-x:auto" tabindex="0">',
        # From the width in letters, a style sheet can choose type that fits the page.
        f'<table style="border-collapse:collapse;--letters:{sum(widths) + 2 * len(widths)}">',
        f"<thead><tr>{groups}</tr>" if groups else "<thead>",
        f"<tr>{''.join(names)}</tr></thead>",
    ]
    for block in layout.blocks():
        rows = map(line, block, layout.thinned(block))
        lines += [f'<tbody style="border-top:{_RULE}">', *rows, "</tbody>"]
    notes = (f'<p style="font-size:85%;margin:.3em 0">{html(note)}</p>' for note in layout.notes)
    return "\n".join([*lines, "</table></div>", *notes, "</div>"]) + "\n"


def as_csv(data: Iterable[Mapping[str, Any]]) -> str:
    def flat(row: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
        for name, value in row.items():
            if isinstance(value, Mapping):
                yield from ((f"{name}.{inner}", x) for inner, x in value.items())
            else:
                yield name, value

    rows = [dict(flat(row)) for row in data]
    names = list(dict.fromkeys(name for row in rows for name in row))
    file = io.StringIO()
    lines: list[list[Any]] = [names, *([row.get(name) for name in names] for row in rows)]
    csv.writer(file, lineterminator="\n").writerows(map(spreadsheet, x) for x in lines)
    return file.getvalue()
