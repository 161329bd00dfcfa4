"""The report: run its studies, and write it as a page with its tables and figures."""

from __future__ import annotations

import html
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from foldproof.arguments import Real
from foldproof.claims import Audit, Result, all_sources, check
from foldproof.display import Table
from foldproof.errors import InputError
from foldproof.files import AnyPath, make_folder, replacing
from foldproof.report.claims import claim_table, listed
from foldproof.report.designs.table import bibtex
from foldproof.report.jobs import Progress, run_all
from foldproof.report.page import atlas, contents, parts, studies
from foldproof.report.page.parts import Card, Exhibit, Picture, Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TITLE = "foldproof report"
PAGE = "report.html"


@dataclass(frozen=True, repr=False)
class Report:
    """Tables and Matplotlib figures by name, and the page that holds them. Jupyter shows it."""

    tables: Mapping[str, Table]
    figures: Mapping[str, Figure]
    _sections: tuple[Section, ...]

    def html(self) -> str:
        """One page, which needs no other file and no script, and offers each table and figure."""
        return parts.as_html(TITLE, self._sections, self._files(("svg", "pdf")))

    def save(self, directory: AnyPath, *, progress: Progress = None) -> list[Path]:
        """Write report.html, report.md, claims/, tables/ and figures/, and return their paths."""
        root = make_folder(directory)
        files = self._files(("svg", "pdf", "png"), progress)
        pages = {
            PAGE: parts.as_html(TITLE, self._sections, files),
            "report.md": f"# {TITLE}\n\n{parts.as_markdown(self._sections, files)}",
        }
        files = {name: text.encode() for name, text in pages.items()} | files
        for name, data in files.items():
            make_folder((root / name).parent)
            with replacing(root / name) as file:
                file.write(data)
        return [root / name for name in files]

    def _files(self, formats: Sequence[str], progress: Progress = None) -> dict[str, bytes]:
        from foldproof.display.style import render

        files = {f"tables/{name}.csv": table.encode("csv") for name, table in self.tables.items()}
        for part in (part for section in self._sections for part in section.parts):
            if isinstance(part, Exhibit):
                files[f"tables/{part.name}.md"] = part.table.encode("md")
                files[f"tables/{part.name}.tex"] = part.table.encode("latex")
                if parts.REFERENCES in part.files:
                    files[parts.REFERENCES] = bibtex(all_sources()).encode()
            elif isinstance(part, Picture):
                files[f"figures/{part.name}.tex"] = part.latex().encode()
            elif isinstance(part, Card):
                files |= {path: text.encode() for path, text in part.files.items()}
        for done, (name, figure) in enumerate(self.figures.items(), 1):
            files |= {f"figures/{name}.{format}": render(figure, format) for format in formats}
            if progress:
                progress(done, len(self.figures))
        return files

    def as_dict(self) -> dict[str, Any]:
        tables = {name: table.as_dict() for name, table in self.tables.items()}
        return {"version": 1, "tables": tables, "figures": list(self.figures)}

    def __repr__(self) -> str:
        return f"<Report: tables {', '.join(self.tables)}; figures {', '.join(self.figures)}>"

    def _repr_html_(self) -> str:
        # A frame keeps the style sheet out of the notebook, and the base keeps links in the frame.
        source = html.escape(self.html().replace("<head>", '<head><base href="about:srcdoc">', 1))
        look = "width:100%;height:40em;border:0"
        return f'<iframe title="{TITLE}" style="{look}" srcdoc="{source}"></iframe>'


def make_report(
    results: Result | Iterable[Result] = (),
    *,
    paper: bool = True,
    coq: bool = True,
    jobs: Real = 1,
    progress: Progress = None,
) -> Report:
    """Audit the paper, measure its networks and ours, and draw the figures.

    `results`, from `check`, are your own claims, and come first. With `paper=False` they are all.
    Most of the time goes into writing the proofs for Coq, which `coq=False` leaves out.
    """
    from foldproof.report.page import figures

    own = listed(results)
    if not (own or paper):
        raise InputError("without the paper the report is empty; give it a claim (--claim FILE.py)")
    sections: list[Section] = []
    tables: dict[str, Table] = {}
    drawn: dict[str, Figure] = {}
    if own:
        if figures.ratios(claims := claim_table(own)):
            tables["claims-slack"] = claims
            drawn["claims-slack"] = figures.slack(tables, "claims-slack")
        proofs = [*map(_coq, own)] if coq else []
        sections.append(contents.own_claims(own, proofs, is_drawn=bool(drawn)))
    if paper:
        found, audit = measure(atlas.STUDIES | studies.QUOTED | studies.PLOTTED, jobs, progress)
        proofs = coq_files(audit, jobs, progress) if coq else []
        overview, refuted, others = contents.audited(audit, proofs)
        sections += [contents.summary(found, audit), contents.guide(), overview, refuted]
        sections += [*contents.measured(found), atlas.section(found, audit), others]
        tables |= found
        drawn |= {name: draw(found) for name, draw in figures.FROM_TABLES.items()}
    else:
        sections.append(contents.guide())
    shown = {x.name: x.table for s in sections for x in s.parts if isinstance(x, Exhibit)}
    return Report(shown | tables, drawn, tuple(sections))


def measure(
    wanted: Mapping[str, Callable[[], Table]], jobs: Real = 1, progress: Progress = None
) -> tuple[dict[str, Table], Audit]:
    """Check each source, and run some studies. The paper is the longest job, so it starts first."""
    checks: list[Callable[[], Any]] = [partial(check, id) for id in all_sources()]
    found: list[Any] = run_all([*checks, *wanted.values()], jobs, progress)
    audit = Audit(tuple(result for results in found[: len(checks)] for result in results))
    return dict(zip(wanted, found[len(checks) :], strict=True)), audit


def coq_files(audit: Audit, jobs: Real, progress: Progress) -> list[str | None]:
    """For each built-in claim, the text of its Coq file if it has one."""
    return run_all([partial(_coq, result, built_in=True) for result in audit], jobs, progress)


def _coq(result: Result, built_in: bool = False) -> str | None:
    # A proof's steps cannot pass between processes, so a worker finds them again.
    if built_in and result.verdict == "proved" and result.proof and not result.proof.conclusions:
        result = check(result.id)[result.id]
    try:
        return result.coq()
    except InputError:
        return None
