"""The record of a checked proof: its steps as data, and the lines that they are printed as."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from foldproof.display import escapes

if TYPE_CHECKING:
    from collections.abc import Iterable

    from foldproof.proofs.trusted.steps import Step


@dataclass(frozen=True)
class Conclusion:
    """A last step of a proof, and the part of the claim that it settles."""

    step: Step
    quantity: str | None = None
    """The quantity that it bounds. None is for a side condition, and for a claim with no bounds."""


def in_order(last: Iterable[Step]) -> list[Step]:
    """These steps and all that they rest on, each once and after those that it cites."""
    seen: dict[Step, None] = {}

    def visit(step: Step) -> None:
        if step not in seen:
            for use in step.cited:
                visit(use.step)
            seen[step] = None

    for step in last:
        visit(step)
    return list(seen)


@dataclass(frozen=True)
class Line:
    """One step. Its texts may carry typeset formulas: see `foldproof.display.escapes.joined`."""

    says: str
    rule: str
    """Why it holds, such as "arithmetic", or the name of the theorem that it cites."""
    uses: tuple[int, ...] = ()
    """The earlier lines on which it rests, counted from 1."""
    assumed: bool = False
    """Whether it is a cited theorem, which the program takes on trust."""

    @property
    def reason(self) -> str:
        rule = escapes.joined(["cited: ", self.rule]) if self.assumed else self.rule
        sources = f", from {', '.join(map(str, self.uses))}" if self.uses else ""
        return escapes.joined([rule, sources])


@dataclass(frozen=True)
class Proof:
    """The lines of a proof that a checker has verified. Each rests on earlier ones."""

    lines: tuple[Line, ...]
    setting: str = ""
    """What the letters stand for."""
    conclusions: tuple[Conclusion, ...] = field(default=(), compare=False, repr=False)
    """The proof as data, of which the lines are one form. A kernel's proof has none."""

    def __reduce__(self) -> tuple[Any, ...]:
        # The functions that a proof defines are classes, which cannot go to another process.
        return Proof, (self.lines, self.setting)

    @property
    def assumptions(self) -> tuple[str, ...]:
        """The names of the cited theorems."""
        return tuple(dict.fromkeys(str(line.rule) for line in self.lines if line.assumed))

    def text(self, width: int = 100) -> str:
        digits = len(str(len(self.lines)))
        steps = (
            textwrap.fill(
                f"{line.says}  [{line.reason}]",
                width,
                initial_indent=f"{number:>{digits}}. ",
                subsequent_indent=" " * (digits + 2),
                break_long_words=False,
                break_on_hyphens=False,
            )
            for number, line in enumerate(self.lines, start=1)
        )
        return "\n".join([*textwrap.wrap(self.setting, width), *steps])

    def latex(self) -> str:
        """An `enumerate` list, which needs amsmath."""
        items = (
            rf"\item {escapes.latex(line.says)}\quad\emph{{{escapes.latex(line.reason)}.}}"
            for line in self.lines
        )
        setting = [escapes.latex(self.setting)] * bool(self.setting)
        return "\n".join(
            [*setting, r"\begin{enumerate}\raggedright", *items, r"\end{enumerate}", ""]
        )

    def as_dict(self) -> dict[str, Any]:
        steps = [
            {"says": str(x.says), "rule": str(x.rule), "uses": list(x.uses), "assumed": x.assumed}
            for x in self.lines
        ]
        return {"setting": str(self.setting), "steps": steps, "assumptions": list(self.assumptions)}

    def __str__(self) -> str:
        return self.text()
