"""The record of a checked proof: its steps as data, and the lines that they are printed as."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass, field
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from foldproof.display.escapes import html, joined, latex

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from foldproof.proofs.trusted.steps import Step, Use

_OPENING = r"\begingroup\raggedright\parindent=0pt\parskip=3pt\lineskiplimit=2pt\lineskip=2pt"
_LATEX = {
    "head": r"\medbreak\textbf{%s} %s\par\nobreak",
    "proof": r"\emph{%s} %s\par\nobreak",
    "text": r"\emph{%s} %s\par",
    **dict.fromkeys(("step", "item"), r"\hangindent=3em\makebox[3em][r]{%s\enspace}%s\par"),
}
_HANGING = '<span style="float:left;margin-left:-2.6em">%s</span>'
_HTML = {
    "head": '<p class="head"><b>%s</b> %s</p>',
    **dict.fromkeys(("proof", "text"), '<p class="text"><i>%s</i> %s</p>'),
    **{x: f'<p class="{x}" style="padding-left:2.6em">{_HANGING} %s</p>' for x in ("step", "item")},
}


@dataclass(frozen=True)
class Conclusion:
    """A last step of a proof, and the part of the claim that it settles."""

    step: Step
    quantity: str | None = None
    """The quantity that it bounds. None is for a side condition, and for a claim with no bounds."""
    counted: Any = None
    """For a size or a measure, its formula."""


def in_order(
    last: Iterable[Step], cited: Callable[[Step], Iterable[Use]] = attrgetter("cited")
) -> list[Step]:
    """These steps and all that they rest on, each once and after those that it cites."""
    seen: dict[Step, None] = {}

    def visit(step: Step) -> None:
        if step not in seen:
            for use in cited(step):
                visit(use.step)
            seen[step] = None

    for step in last:
        visit(step)
    return list(seen)


@dataclass(frozen=True)
class Line:
    """A paragraph of a proof. Its texts may carry formulas: see `display.escapes.joined`."""

    says: str
    rule: str = ""
    """The kind of its step, such as "arithmetic", or the name of the theorem that it cites."""
    uses: tuple[int, ...] = ()
    """The numbered steps on which it rests."""
    assumed: bool = False
    """Whether it is a cited theorem, which the program takes on trust."""
    label: str = ""
    """What it opens with, such as "(3)" or "Proof.". Steps with none are counted from 1."""
    kind: str = "step"
    """A numbered "step", a "head" such as a lemma, the start of a "proof", an "item", or "text"."""
    why: str | None = None
    """Its reason in whole sentences, where the rule and the numbers are not to serve."""

    @property
    def reason(self) -> str:
        if self.why is not None:
            return self.why
        rule = joined(["cited: ", self.rule]) if self.assumed else self.rule
        sources = f", from {', '.join(map(str, self.uses))}" if self.uses else ""
        return joined([rule, sources])


@dataclass(frozen=True)
class Proof:
    """A proof that a checker has verified, as the paragraphs in which it is printed."""

    lines: tuple[Line, ...]
    conclusions: tuple[Conclusion, ...] = field(default=(), compare=False, repr=False)
    """The proof as data, of which the lines are one form. A kernel's proof has none."""

    def __reduce__(self) -> tuple[Any, ...]:
        # The functions that a proof defines are classes, which cannot go to another process.
        return Proof, (self.lines,)

    @property
    def assumptions(self) -> tuple[str, ...]:
        """The names of the cited theorems."""
        return tuple(dict.fromkeys(str(line.rule) for line in self.lines if line.assumed))

    def _paragraphs(self) -> Iterator[tuple[str, str, str]]:
        """The kind, the label and the text of each line."""
        for number, line in enumerate(self.lines, start=1):
            label = line.label or (f"({number})" if line.kind == "step" else "")
            is_note = line.why is None and line.rule
            reason = joined(["[", line.reason, "]"]) if is_note else line.reason
            yield line.kind, label, joined(filter(None, [line.says, reason]), " ")

    def text(self, width: int = 100) -> str:
        blocks: list[str] = []
        for kind, label, text in self._paragraphs():
            is_listed = kind in ("step", "item")
            opening = f"{label:>5} " if is_listed else f"{label} ".lstrip()
            indent = " " * 6 if is_listed else ""
            lines = textwrap.wrap(
                opening + text,
                width,
                subsequent_indent=indent,
                break_long_words=False,
                break_on_hyphens=False,
            )
            blocks += ["", *lines] if kind == "head" and blocks else lines
        return "\n".join(blocks)

    def latex(self) -> str:
        """Paragraphs for a document that loads amsmath."""
        blocks = (
            _LATEX[kind] % (latex(label), latex(text)) for kind, label, text in self._paragraphs()
        )
        return "\n".join([_OPENING, *blocks, r"\endgroup", ""]).replace(r"\emph{} ", "")

    def html(self) -> str:
        """An element for a page, which needs no style sheet."""
        blocks = (
            _HTML[kind] % (html(label), html(text)) for kind, label, text in self._paragraphs()
        )
        return "\n".join(['<div class="written">', *blocks, "</div>"])

    def as_dict(self) -> dict[str, Any]:
        steps = [
            {"says": str(x.says), "rule": str(x.rule), "uses": list(x.uses), "assumed": x.assumed}
            | {"label": str(label), "kind": kind, "reason": str(x.reason)}
            for x, (kind, label, _) in zip(self.lines, self._paragraphs(), strict=True)
        ]
        return {"steps": steps, "assumptions": list(self.assumptions)}

    def __str__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        return self.html()
