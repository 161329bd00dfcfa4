"""Write a table as LaTeX that needs no package but booktabs.

A long table continues over several floats with one number. Unlike longtable, that also works in
a paper with two columns.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import ceil

from foldproof.display import escapes
from foldproof.display.layout import Cells, Layout

_PAGE = 42
"""The lines that fit on a page of the class `article`, at up to 12 points."""
_CAPTION, _NOTE = 70, 90
"""The letters in a line of each."""


@dataclass
class _Page:
    used: float
    blocks: list[list[Cells]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def as_latex(layout: Layout) -> str:
    # A word cannot be broken, so its column widens for it. Symbols are wider than letters.
    widths = [
        max(width, 1, *(len(word) * 8 // 7 for row in layout.cells for word in row[i].split()))
        for i, width in enumerate(layout.widths())
    ]
    pages = _pages(layout, widths)
    floats: list[str] = []
    for number, page in enumerate(pages, 1):
        title = escapes.latex(layout.title) + f" (part {number} of {len(pages)})" * (len(pages) > 1)
        caption = r"\addtocounter{table}{-1}\caption[]" if floats else r"\caption"
        lines = [
            r"\begin{table}[!htbp]",
            *[f"{caption}{{{title}}}"] * bool(title),
            *[rf"\label{{{layout.label}}}"] * bool(layout.label and not floats),
            *(_tabular(layout, widths, page.blocks) if page.blocks else ()),
            r"\medskip\scriptsize\raggedright",
            *(escapes.latex(note) + r"\par" for note in page.notes),
            r"\end{table}",
        ]
        floats.append("\n".join(lines) + "\n")
    needs = "% Needs \\usepackage{booktabs}. With graphicx too, a wide table shrinks to fit.\n"
    return needs + "\\clearpage\n".join(floats)


def _tabular(layout: Layout, widths: Sequence[int], blocks: list[list[Cells]]) -> list[str]:
    def cell(text: str, width: int) -> str:
        if len(text) <= width:
            return escapes.latex(text)
        return rf"\parbox[t]{{{width / 2:g}em}}{{\raggedright {escapes.latex(text)}\strut}}"

    def line(cells: Iterable[str]) -> str:
        return " & ".join(map(cell, cells, widths)) + r" \\"

    headings, rules, end = [], "", 0
    for name, span in layout.groups():
        end += span
        headings.append(rf"\multicolumn{{{span}}}{{c}}{{{escapes.latex(name)}}}")
        rules += rf"\cmidrule(lr){{{end - span + 1}-{end}}}" * bool(name)
    kinds = "".join("r" if column.numeric else "l" for column in layout.columns) or "l"
    return [
        r"\medskip\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\sbox0{{\begin{{tabular}}{{@{{}}{kinds}@{{}}}}",
        r"\toprule",
        *[" & ".join(headings) + r" \\", rules] * bool(headings),
        line(column.name for column in layout.columns),
        *(text for block in blocks for text in (r"\midrule", *map(line, layout.thinned(block)))),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\ifdefined\resizebox\ifdim\wd0>\linewidth",
        r"\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
        r"\makebox[\linewidth]{\usebox0}\par",
    ]


def _pages(layout: Layout, widths: Sequence[int]) -> list[_Page]:
    """The rows and notes of each page. A block is cut only if it is longer than a page."""
    head = 4 + len(layout.title) / _CAPTION * 1.5
    pages = [_Page(head)]

    def turn(needed: float) -> bool:
        full = pages[-1].used > head and pages[-1].used + needed > _PAGE
        if full:
            pages.append(_Page(head))
        return full

    def height(row: Cells) -> int:
        # Wrapping at words leaves about a fifth of each line empty.
        pairs = zip(map(len, row), widths, strict=True)
        return max((ceil(1.2 * n / width) for n, width in pairs if n > width), default=1)

    for block in layout.blocks():
        if head + (whole := sum(map(height, block))) <= _PAGE:
            turn(whole)
        pages[-1].blocks.append([])
        for row in block:
            if turn(height(row)):
                pages[-2].blocks = list(filter(None, pages[-2].blocks))
                pages[-1].blocks.append([])
            pages[-1].blocks[-1].append(row)
            pages[-1].used += height(row)
        pages[-1].used += 0.5  # the rule
    for note in layout.notes:
        lines = 0.8 * ceil(len(note) / _NOTE)
        turn(lines)
        pages[-1].notes.append(note)
        pages[-1].used += lines
    return pages
