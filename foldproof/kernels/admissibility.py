"""What a check of Mercer's condition found."""

from __future__ import annotations

from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import sympy

from foldproof.display import formulas
from foldproof.kernels.evaluation import exact, show
from foldproof.kernels.proof import rules
from foldproof.numbers.exact import decimal_down, decimal_up
from foldproof.numbers.interval import Floats
from foldproof.proofs.record import Line, Proof
from foldproof.targets import Box
from foldproof.verdict import Verdict

_SHOWN = 24
"""The most points, and half the most steps, that text lists. `as_dict` has them all."""


@dataclass(frozen=True, eq=False, repr=False)
class Admissibility:
    """The verdict on "this kernel is symmetric and positive semidefinite on this domain".

    A refutation's `value` encloses a negative number: cᵀKc for `coefficients` c on `points`,
    k(x, y) − k(y, x) for two `points` alone, or the Fourier transform at `frequency`.
    """

    kernel: str
    formula: str | None
    d: int
    domain: str
    verdict: Verdict
    reason: str
    points: Floats | None = None
    coefficients: Floats | None = None
    rows: tuple[int, ...] | None = None
    """Which of the user's points the witness is made of, counted from 1."""
    frequency: float | None = None
    value: tuple[float, float] | None = None
    assumption: str | None = None
    """What the verdict takes on trust: a proof's cited theorems, or a function's rounding."""
    citation: str | None = None
    notes: tuple[str, ...] = ()
    proof: Proof | None = None
    replay: str | None = None
    """A command that checks the witness again, for a kernel that was given as text or a file."""
    repeat: str | None = None
    """A short command that repeats the search. Text shows it where `replay` would fill pages."""

    @property
    def theorems(self) -> tuple[str, ...]:
        """The names of the theorems that the proof cites."""
        return self.proof.assumptions if self.proof else ()

    def as_dict(self) -> dict[str, Any]:
        """Plain data for JSON. Evidence that does not apply is left out."""
        lists = {"points": self.points, "coefficients": self.coefficients}
        fields = vars(self) | {k: v.tolist() for k, v in lists.items() if v is not None}
        fields |= {"verdict": str(self.verdict), "proof": self.proof and self.proof.as_dict()}
        return {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in fields.items()
            if value is not None
        }

    def witness_options(self) -> list[str]:
        """The witness as options of `foldproof mercer check`, with every digit that it needs."""
        points = () if self.points is None else (np.trim_zeros(x, "b") for x in self.points)
        options = [f"--at={','.join(map(exact, point)) or 0}" for point in points]
        if self.coefficients is not None:
            options.append(f"--coefficients={','.join(map(exact, self.coefficients))}")
        return options if self.frequency is None else [f"--frequency={exact(self.frequency)}"]

    def details(self) -> list[str]:
        """The evidence, line by line."""
        lines = [] if self.formula is None else [f"k(x, y) = {self.formula}"]
        steps = [
            f"  {n}. {line.says}  [{shortened(line.reason, 150)}]"
            for n, line in enumerate(self.proof.lines if self.proof else (), start=1)
        ]
        if len(steps) > 2 * _SHOWN:
            steps[_SHOWN:-_SHOWN] = ["  … --json lists the steps in between"]
        lines += [self.reason, *steps]
        if self.points is not None:
            for i, point in enumerate(self.points[:_SHOWN]):
                weight = "" if self.coefficients is None else exact(self.coefficients[i])
                label = f"c = {weight:<8} at" if weight else f"{'xy'[i]} ="
                row = "" if self.rows is None else f"point {self.rows[i]}: "
                lines.append(f"  {label} {row}{shortened(show(point), 90)}")
            if len(self.points) > _SHOWN:
                lines.append(f"  … and {len(self.points) - _SHOWN} more")
        labelled = {"assuming": self.assumption, "from the literature, unchecked": self.citation}
        lines += [f"{label}: {text}" for label, text in labelled.items() if text]
        lines += [f"note: {note}" for note in self.notes]
        if self.repeat:
            lines.append("note: this repeats the search; --json has the witness, and its command")
        return lines + ([f"replay: {self.repeat or self.replay}"] if self.replay else [])

    def __repr__(self) -> str:
        return "\n".join([f"{self.kernel} on {self.domain}: {self.verdict}", *self.details()])

    def _repr_html_(self) -> str:
        head = f"<code>{escape(self.kernel)}</code> on {escape(self.domain)}: <b>{self.verdict}</b>"
        return f"<p>{head}</p><pre>{escape(chr(10).join(self.details()))}</pre>"


def written_out(last: rules.Inference) -> Proof:
    """A verified chain of steps, as numbered lines."""
    numbers = {step: n for n, step in enumerate(rules.chain(last), start=1)}

    def line(step: rules.Inference) -> Line:
        rule, elsewhere = rules.RULES[step.rule], step.setting != last.setting
        place = f" on {Box(*step.setting.sides)}" if elsewhere else ""
        why = rule.why.format(*map(_text, step.data)) if "{" in rule.why else rule.why
        says = f"{_text(step.formula)} is {step.kind}{place}: {why}"
        uses = tuple(dict.fromkeys(numbers[premise] for premise in step.premises))
        return Line(says, rule.theorem or step.rule, uses, assumed=rule.theorem is not None)

    return Proof(tuple(map(line, numbers)))


def _text(e: Any) -> str:
    if isinstance(e, str):
        return e
    if len(e.free_symbols) > 24:  # too slow to print, and too long to read
        e = e.replace(lambda p: len(p.args) > 8, lambda p: p.func(*p.args[:3], sympy.Symbol("…")))
    return shortened(formulas.text(e), 200)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."


def enclosure(lower: float, upper: float) -> str:
    return f"[{decimal_down(lower)}, {decimal_up(upper)}]"
