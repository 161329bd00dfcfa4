"""Rebuild the Markdown and the images in reports/. Run: python scripts/rebuild_reports.py

tests/report/test_whole_report.py fails when a number in the Markdown is out of date.
"""

from collections.abc import Mapping
from pathlib import Path

from foldproof.claims import Audit
from foldproof.cli.common import progress
from foldproof.display.style import save_figure
from foldproof.files import make_folder, replacing
from foldproof.report import Table
from foldproof.report.page import atlas, contents, figures, studies
from foldproof.report.page.document import measure
from foldproof.report.page.parts import as_markdown

REPORTS = Path(__file__).resolve().parents[1] / "reports"
SOURCE = (
    "`python scripts/rebuild_reports.py` writes this page. `foldproof report` gives the same "
    "results as one HTML page, with LaTeX tables and vector figures."
)
LINKS = (
    "Further pages: [every claim's verdict](audit.md); "
    "[the field's constructions at equal error](atlas.md); "
    "[deep radial kernel networks on the paper's data](drkn/README.md)."
)


def pages(tables: Mapping[str, Table], audit: Audit) -> dict[str, str]:
    """Each page's text. No table of `studies.PLOTTED` is read."""
    summary = as_markdown([contents.summary(tables, audit)]).replace("](#", "](audit.md#")
    entries = as_markdown([atlas.section(tables, audit)]).replace("](#", "](audit.md#")
    verdicts = as_markdown([contents.guide(), *contents.audited(audit)])
    parts = {
        "README.md": ["# Results", SOURCE, summary, LINKS, as_markdown(contents.measured(tables))],
        "audit.md": ["# What is true in the sources", SOURCE, verdicts],
        "atlas.md": ["# Known constructions", SOURCE, entries],
    }
    return {name: "\n\n".join(map(str.strip, blocks)) + "\n" for name, blocks in parts.items()}


def main() -> None:
    with progress("measuring") as update:
        tables, audit = measure(atlas.STUDIES | studies.QUOTED | studies.PLOTTED, progress=update)
    for name, draw in figures.FROM_TABLES.items():
        save_figure(draw(tables), make_folder(REPORTS / "figures") / f"{name}.png", dpi=110)
    for name, text in pages(tables, audit).items():
        with replacing(REPORTS / name) as file:
            file.write(text.encode())


if __name__ == "__main__":
    main()
