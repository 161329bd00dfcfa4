"""What a check found for one claim, and for a whole run."""

from __future__ import annotations

import html
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from foldproof.arguments import one_of
from foldproof.claims.instances.records import Growth, Instance, weakest
from foldproof.claims.results import text
from foldproof.claims.stating.claim import About
from foldproof.display.escapes import joined, latex
from foldproof.display.formulas import prose
from foldproof.display.table import plain
from foldproof.errors import InputError
from foldproof.proofs.record import Proof
from foldproof.verdict import Verdict

_IN_COQ = ("error", "relative_error", "min_output", "max_output", "lipschitz")


@dataclass(frozen=True)
class Result:
    """The verdict on one claim, with its evidence. Printing it gives the detail."""

    id: str
    title: str
    about: About
    verdict: Verdict
    summary: str
    source: str = ""
    printed: str = ""
    truth: str = ""
    bounds: Mapping[str, str] = field(default_factory=dict)
    hypotheses: tuple[str, ...] = ()
    setting: Mapping[str, str] = field(default_factory=dict)
    """The claim's `parameters`, `network`, `target` and `measures`, in words."""
    instances: tuple[Instance, ...] = ()
    sampled: bool = False
    """Whether a search chose the instances, from ranges too large to check in full."""
    growth: tuple[Growth, ...] = ()
    witness: Mapping[str, Any] | None = None
    replay: str | None = None
    """For a refutation, the command that shows its witness again."""
    notes: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()
    """Whatever the verdict takes on trust or leaves out. `summary` and `label` repeat them."""
    measured: tuple[str, ...] = ()
    """The quantities whose order was only measured. The verdict is not about them."""
    trusted: tuple[str, ...] = ()
    """The quantities whose value rests on a Python function of the claim's own."""
    reading: str = ""
    warnings: tuple[str, ...] = ()
    """Remarks on the request, such as a value that was ignored. `notes` holds them too."""
    proof: Proof | None = None
    """The checked steps behind `proved`, or behind the refutation of an order."""

    @property
    def label(self) -> str:
        """The verdict with its caveats, for a cell of a table."""
        return f"{self.verdict} ({'; '.join(self.caveats)})" if self.caveats else str(self.verdict)

    @property
    def point(self) -> tuple[float, ...] | None:
        """The input at which the witness breaks the claim, if one does."""
        found = self.witness["point"] if self.witness and self.instances else None
        return tuple(found) if found else None

    @property
    def slack(self) -> dict[str, tuple[float, float]]:
        """For each bounded quantity, the least and the greatest ratio of found to claimed."""
        ratios: dict[str, list[float]] = {}
        for instance in self.instances:
            for comparison in instance.comparisons:
                if comparison.ratio is not None:
                    # Where a bound is proved, a loose enclosure is not the best that is known.
                    capped = self.verdict == "proved" and comparison.relation in ("≤", "<", "=")
                    ratio = min(comparison.ratio, 1) if capped else comparison.ratio
                    ratios.setdefault(comparison.quantity, []).append(ratio)
        return {quantity: (min(found), max(found)) for quantity, found in ratios.items()}

    def rows(self) -> list[dict[str, Any]]:
        """A row for each bound of each checked instance, ready for a table.

        The keys are claim, parameters, design, quantity, relation, claimed, lower, upper, found,
        exact, ratio, verdict, basis and label.
        """
        return [
            {"claim": self.id, "parameters": plain(instance.parameters), "design": instance.design}
            | comparison.as_dict()
            for instance in self.instances
            for comparison in instance.comparisons
        ]

    def as_dict(self) -> dict[str, Any]:
        parts = {
            "instances": [instance.as_dict() for instance in self.instances],
            "growth": [asdict(growth) for growth in self.growth],
            "slack": self.slack,
            "label": self.label,
            "proof": self.proof and self.proof.as_dict(),
        }
        return plain(vars(self) | parts)

    def __str__(self) -> str:
        """The conclusion comes last, where a terminal leaves it."""
        claimed = {
            "claim": [self.title],
            "source": [self.source],
            "printed": [self.printed],
            "reading": [self.reading],
            "true": [self.truth],
            "given": [", ".join(self.hypotheses)],
            "bounds": [f"{quantity} {bound}" for quantity, bound in self.bounds.items()],
        }
        slack = self.slack.items()
        found = {
            "notes": [*self.notes, *text.instance_notes(self.instances)],
            "slack": [f"{q} is {text.span(*ends)} of the claimed" for q, ends in slack],
            "growth": [text.trend(g) for g in self.growth if abs(g.found) >= 0.1 or g.claimed],
            "verdict": [f"{self.verdict}: {self.summary}"],
            "witness": [self._witness_text()],
        }
        lines = ["; ".join([f"{self.id}: {self.verdict} ({self.about})", *self.caveats])]
        lines += text.fields(claimed)
        lines += text.instance_table(self.instances, self.witness, 3 if self.sampled else 100)
        if self.proof:
            steps = textwrap.indent(self.proof.text(text.WIDTH - 4), "    ").splitlines()
            lines += ["  proof", *steps, ""]
        lines += text.fields(found)
        if self.replay:
            lines.append(f"  {'replay':<9}{self.replay}")  # unbroken, to be pasted
        return "\n".join(lines)

    def latex(self) -> str:
        """The claim, its verdict and its proof, as LaTeX that needs amsmath."""
        bounds = [joined([quantity, " ", bound]) for quantity, bound in self.bounds.items()]
        parts = {
            "": prose(self.title),
            **{name.capitalize(): prose(text) for name, text in self.setting.items()},
            "Given": "" if self.setting else joined(self.hypotheses, ", "),
            "Bounds": joined(bounds, "; "),
            "Verdict": joined([str(self.verdict), ": ", prose(self.summary)]),
            "Note": joined(self.notes, " "),
        }
        if self.proof and self.verdict == "proved":  # its theorem says the rest
            parts = {"Note": parts["Note"]}
        said = [f"{label}{': ' * bool(label)}{latex(x)}" for label, x in parts.items() if x]
        if self.proof:
            said.insert(0 if self.verdict == "proved" else len(said), self.proof.latex())
        return "\n\n".join([rf"\subsection*{{{latex(self.id)}}}", *said])

    def coq(self) -> str:
        """A Coq file that proves the bounds on the error and on outputs, or raise InputError."""
        from foldproof.proofs.coq.document import document
        from foldproof.proofs.coq.terms import NoReplayError

        refusal = f"no Coq file for {self.id}"
        if self.verdict != "proved":
            raise InputError(f"{refusal}: it is {self.verdict}, and only `proved` has a proof")
        if not (self.proof and self.proof.conclusions):
            raise InputError(f"{refusal}: its steps are not at hand; check it alone, with jobs=1")
        covered: dict[str, list[Any]] = {}
        for x in self.proof.conclusions:
            if not self.bounds or (x.quantity in _IN_COQ and x.counted is None):
                name = f"{x.quantity}_bound" if x.quantity else "claim"
                covered.setdefault(name, []).append(x.step)
        if not covered:
            raise InputError(f"{refusal}: it has no bound on the error or on outputs")
        theorems = {
            f"{name}_{k}" if steps[1:] else name: step
            for name, steps in covered.items()
            for k, step in enumerate(steps, start=1)
        }
        left = [f"{q} {x}" for q, x in self.bounds.items() if f"{q}_bound" not in covered]
        left.append("that each formula has a real value")
        if self.bounds and len(theorems) > len(covered):
            left.append("that the statements below together cover all parameters")
        remarks = [
            ": ".join(filter(None, [self.id, self.title])),
            f"foldproof's verdict: {self.summary.rstrip('.')}.",
            f"Left out of this file: {'; '.join(left)}.",
        ]
        try:
            return document(remarks, theorems)
        except NoReplayError as error:
            raise InputError(f"{refusal}: {error}") from None

    def _witness_text(self) -> str:
        if self.witness and not self.instances:
            return "; ".join(f"{name}: {x}" for name, x in self.witness.items())
        if not (self.witness and self.point):
            return ""
        coordinates = ", ".join(map(repr, self.point[:8])) + ", …" * (len(self.point) > 8)
        return f"the input ({coordinates})"

    def __repr__(self) -> str:
        return f"<Result {self.id}: {self.verdict}; {self.summary}>"

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"


@dataclass(frozen=True)
class Audit:
    """The results of one run. Iterate over it, or look one up by its id."""

    results: tuple[Result, ...]

    @property
    def verdict(self) -> Verdict:
        """The weakest verdict among the results."""
        return weakest(result.verdict for result in self.results)

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, id: str) -> Result:
        by_id = {result.id: result for result in self.results}
        return by_id[one_of("claim", id, by_id)]

    def as_dict(self) -> dict[str, Any]:
        return {"claims": [result.as_dict() for result in self.results]}

    def latex(self) -> str:
        """A LaTeX document with each claim, its verdict and its proof."""
        packages = r"\usepackage{amsmath}\usepackage[margin=2cm]{geometry}\parindent=0pt"
        body = "\n\n".join(result.latex() for result in self.results)
        lines = r"\documentclass{article}", packages, r"\begin{document}", body, r"\end{document}"
        return "\n".join(lines) + "\n"

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.results))

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"
