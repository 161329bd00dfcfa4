"""Write a table as LaTeX: a float if it fits on a page, and otherwise a longtable.

A float needs only booktabs, and can shrink to its column. Sentences make poor columns, so they
stand under their row, as does a note that starts with the row's key.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil

from foldproof.display.escapes import latex
from foldproof.display.layout import Cells, Layout

_PAGE = 39
"""The lines that fit on a page of the class `article`, at up to 12 points."""
_SENTENCE = 64
"""A column with a longer text stands under its rows, in lines of about so many letters."""
_TOGETHER = 10
"""The most rows that leave out a repeated key. No page ends among them."""
_WITHOUT_AMSMATH = {"operatorname": r"\mathrm", "text": r"\mbox", "lvert": "|", "rvert": "|"}


def as_latex(layout: Layout) -> str:
    layout, remarks = _with_remarks(layout)
    texts = [layout.title, *(text for some in remarks for text in some)]
    widths = _widths(layout, layout.widths(least=34))
    height = sum(ceil(len(text) / _SENTENCE) for text in texts) + len(layout.blocks()) / 2
    height += sum(0.8 * ceil(len(note) / 90) for note in layout.notes)  # in smaller type
    for row in layout.cells:
        height += max((ceil(len(x) / n) for x, n in zip(row, widths, strict=True)), default=1)
    notes = [r"\scriptsize\raggedright", *(latex(note) + r"\par" for note in layout.notes)]
    write = _as_longtable if height > _PAGE else _as_float
    source = "\n".join(write(layout, remarks, notes)) + "\n"
    return re.sub(r"\\([A-Za-z]+)", lambda x: _WITHOUT_AMSMATH.get(x[1], x[0]), source)


def _as_float(layout: Layout, remarks: list[list[str]], notes: list[str]) -> Iterator[str]:
    widths = _widths(layout, layout.widths(least=34))
    yield r"% Needs \usepackage{booktabs}. With graphicx too, a wide table shrinks to fit."
    yield r"\begin{table}[!htbp]"
    yield _caption(layout) + r"\medskip\footnotesize\setlength{\tabcolsep}{4pt}"
    yield rf"\sbox0{{\begin{{tabular}}{_alignment(layout)}"
    yield from _head(layout, widths)
    yield from _body(layout, widths, remarks, len(layout.cells) + 1)
    yield r"\bottomrule\end{tabular}}"
    yield r"\ifdefined\resizebox\ifdim\wd0>\linewidth"
    yield r"\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi"
    yield r"\makebox[\linewidth]{\usebox0}\par\medskip"
    yield from (*notes, r"\end{table}")


def _as_longtable(layout: Layout, remarks: list[list[str]], notes: list[str]) -> Iterator[str]:
    # It cannot be scaled, so its columns wrap sooner and its type may be smaller.
    widths = _widths(layout, layout.widths(line=84, least=10))
    letters = sum(widths) + 2 * len(widths)
    size = "footnotesize" if letters <= 80 else "scriptsize" if letters <= 100 else "tiny"
    head = list(_head(layout, widths))
    yield r"% Needs \usepackage{booktabs,longtable}. In two columns, it takes pages of its own."
    yield r"\csname if@twocolumn\endcsname\onecolumn\let\aftertable\twocolumn"
    yield r"\else\let\aftertable\relax\fi"
    yield rf"\par\begingroup\{size}\setlength{{\tabcolsep}}{{3pt}}\LTcapwidth=\linewidth"
    yield r"\LTleft=0pt plus 1fill minus 1fill \LTright=\LTleft"
    yield rf"\begin{{longtable}}{_alignment(layout)}"
    if layout.title:
        yield _caption(layout, r"\small ") + r"\\"
    yield from (*head, r"\endfirsthead", *head, r"\endhead", r"\bottomrule\endlastfoot")
    has_keys = any(column.key for column in layout.columns)
    yield from _body(layout, widths, remarks, _TOGETHER if has_keys else 1)
    yield from (r"\end{longtable}\nopagebreak", *notes, r"\endgroup\aftertable")


def _with_remarks(layout: Layout) -> tuple[Layout, list[list[str]]]:
    """The table without what stands under its rows, and for each row the texts that do."""
    long = [i for i, length in enumerate(layout.lengths()) if i and length > _SENTENCE]
    names = [column.label.capitalize() for column in layout.columns]
    remarks = [
        [rf"\emph{{{latex(names[i])}:}} {latex(row[i])}" for i in long if row[i]]
        for row in layout.cells
    ]
    keys = {row[0]: n for n, row in enumerate(layout.cells) if row and layout.columns[0].key}
    notes = []
    for note in layout.notes:
        if (key := note.partition(" ")[0].removesuffix(":")) and key in keys:
            remarks[keys[key]].append(latex(note))
        else:
            notes.append(note)
    kept = [i for i in range(len(names)) if i not in long]
    cells = tuple(tuple(row[i] for i in kept) for row in layout.cells)
    columns = tuple(layout.columns[i] for i in kept)
    return replace(layout, columns=columns, cells=cells, notes=tuple(notes)), remarks


def _widths(layout: Layout, wanted: Sequence[int]) -> list[int]:
    """A word or a number cannot be broken, so its column widens for it."""
    widths = []
    for i, column in enumerate(layout.columns):
        words = [
            x for row in layout.cells for x in ([row[i]] if column.numeric else row[i].split())
        ]
        widths.append(max(1, wanted[i], *map(len, [*words, *column.name.split()])))
    return widths


def _caption(layout: Layout, size: str = "") -> str:
    label = rf"\label{{{layout.label}}}" if layout.label else ""
    return rf"\caption{{{size}{latex(layout.title)}}}{label}" if layout.title else ""


def _alignment(layout: Layout) -> str:
    kinds = "".join("r" if column.numeric else "l" for column in layout.columns) or "l"
    return f"{{@{{}}{kinds}@{{}}}}"


def _line(cells: Cells, widths: Sequence[int]) -> str:
    # Symbols and capitals are wider than half an em.
    return " & ".join(
        latex(text) if len(text) <= width else _paragraph(latex(text), f"{width * 0.56:.1f}em")
        for text, width in zip(cells, widths, strict=True)
    )


def _paragraph(markup: str, width: str) -> str:
    return rf"\parbox[t]{{{width}}}{{\raggedright {markup}\strut}}"


def _head(layout: Layout, widths: Sequence[int]) -> Iterator[str]:
    yield r"\toprule"
    headings, rules, end = [], [], 0
    for name, span in layout.groups():
        end += span
        headings.append(rf"\multicolumn{{{span}}}{{c}}{{{latex(name)}}}")
        if name:
            rules.append(rf"\cmidrule(lr){{{end - span + 1}-{end}}}")
    if headings:
        yield from (" & ".join(headings) + r" \\", *rules)
    yield _line(tuple(column.name for column in layout.columns), widths) + r" \\ \midrule"


def _body(
    layout: Layout, widths: Sequence[int], remarks: list[list[str]], together: int
) -> Iterator[str]:
    under = iter(remarks)
    across, width = rf"\multicolumn{{{len(widths)}}}{{@{{}}r@{{}}}}", r".97\linewidth"
    for number, block in enumerate(layout.blocks()):
        if number:
            yield r"\midrule"
        for start in range(0, len(block), together):
            lines, texts = [], []
            for row in layout.thinned(block[start : start + together]):
                lines.append(_line(row, widths))
                texts = next(under)
                lines += [f"{across}{{{_paragraph(x, width)}}}" for x in texts]
            yield " \\\\*\n".join(lines) + (r" \\ \addlinespace" if texts else r" \\")
