"""The parts of a page, and how they are written as HTML and as Markdown."""

import base64
import mimetypes
import textwrap
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from foldproof import __version__
from foldproof.display import Table, escapes
from foldproof.proofs import Proof

REFERENCES = "tables/references.bib"


@dataclass(frozen=True)
class Picture:
    """The place of a figure."""

    name: str
    caption: str
    data: tuple[str, ...] = ()
    """The tables from which it is drawn, if not the one of its own name."""

    @property
    def files(self) -> list[str]:
        data = [f"tables/{name}.csv" for name in self.data or [self.name]]
        return [f"figures/{self.name}.{suffix}" for suffix in ("pdf", "svg", "tex")] + data

    def latex(self) -> str:
        return (
            f"% Needs \\usepackage{{graphicx}}, and {self.name}.pdf beside the paper.\n"
            f"\\begin{{figure}}[!htbp]\n\\centering\n"
            f"\\includegraphics[width=\\linewidth,height=.8\\textheight,keepaspectratio]"
            f"{{{self.name}.pdf}}\n\\caption{{{escapes.latex(self.caption)}}}\n"
            f"\\label{{fig:{self.name}}}\n\\end{{figure}}\n"
        )


@dataclass(frozen=True)
class Exhibit:
    """A table, and the name of its files."""

    name: str
    table: Table

    @property
    def files(self) -> list[str]:
        cited = [REFERENCES] if r"\cite{" in self.table.render("latex") else []
        return [f"tables/{self.name}.csv", f"tables/{self.name}.tex", *cited]


@dataclass(frozen=True)
class Card:
    """All that a reader needs to check one verdict."""

    anchor: str
    name: str
    verdict: str
    title: str
    fields: Mapping[str, str]
    command: str
    proof: Proof | None
    instances: Table | None
    files: Mapping[str, str]
    """The text of each file that it offers, by its path."""
    is_open: bool
    """Whether a screen shows more than its title before it is asked to."""


@dataclass(frozen=True)
class Command:
    """A line for the reader to type."""

    command: str


Part = str | Picture | Exhibit | Card | Command


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    parts: Sequence[Part]


def as_html(title: str, sections: Sequence[Section], files: Mapping[str, bytes]) -> str:
    """One page with no script, which holds the files that it shows or offers."""
    from jinja2 import Environment, PackageLoader, StrictUndefined
    from markupsafe import Markup

    def address(path: str) -> str:
        kind = mimetypes.types_map.get(PurePosixPath(path).suffix, "text/plain")
        return f"data:{kind};base64,{base64.b64encode(files[path]).decode()}"

    loader = PackageLoader(__package__, "templates")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.filters |= {"address": address, "typeset": lambda x: Markup(escapes.html(x))}
    template = environment.get_template("report.html")
    return template.render(title=title, sections=sections, version=__version__)


def as_markdown(sections: Sequence[Section], files: Collection[str] = ()) -> str:
    """The sections, with PNG files under figures/ and links to those of `files` that they offer.

    Without files it is a digest, whose cards leave out their proofs and instances.
    """
    blocks = []
    for section in sections:
        blocks.append(f"## {section.title}")
        for part in section.parts:
            blocks += _markdown(part)
            if files and isinstance(part, Card):
                blocks += ["Proof:", _indented(part.proof.text())] if part.proof else []
                blocks += [part.instances.render("md").rstrip()] if part.instances else []
            offered = [path for path in getattr(part, "files", ()) if path in files]
            if offered:
                blocks.append(f"Files: {', '.join(f'[{x}]({x})' for x in offered)}")
    return "\n\n".join(blocks) + "\n"


def _markdown(part: Part) -> list[str]:
    if isinstance(part, Picture):
        caption = escapes.markdown(part.caption)
        return [f"![Figure: {part.name}](figures/{part.name}.png)", f"*{caption}*"]
    if isinstance(part, Exhibit):
        return [part.table.render("md").rstrip()]
    if isinstance(part, Card):
        labelled = {"It says": part.title, **part.fields}.items()
        fields = (f"- **{label}:** {escapes.markdown(x)}" for label, x in labelled if x)
        replay = ["To replay it:", *_markdown(Command(part.command))] if part.command else []
        return [f"### {escapes.markdown(part.name)}", "\n".join(fields), *replay]
    if isinstance(part, Command):
        return [_indented(escapes.one_line(part.command))]
    return [escapes.markdown(part)]


def _indented(code: str) -> str:
    """Indented code needs no escapes, whatever it holds."""
    return textwrap.indent(code, "    ")
