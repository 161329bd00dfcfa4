"""The results of whole sources on one screen."""

from collections.abc import Iterator, Sequence
from itertools import compress

from foldproof.claims.results.result import Audit, Result
from foldproof.claims.results.text import span, table, wrapped
from foldproof.claims.stating.claim import ABOUT, SIZES
from foldproof.claims.stating.source import OWN_FUNCTION, Source
from foldproof.verdict import Verdict


def summary(audit: Audit, sources: Sequence[Source]) -> str:
    """For each source, a row for each main claim, then the ids of the findings, grouped."""
    lines = [line for source in sources for line in _source(source, audit)]
    notes = []
    if any(result.verdict == "refuted" for result in audit):
        notes.append("A refuted construction or proof step leaves its statement standing.")
    if any(result.reading for result in audit):
        notes.append('"Our reading" fills a gap in the text; the verdict is on what we filled in.')
    notes.append("For details, run: foldproof check ID")
    return "\n".join([*lines, *wrapped("", " ".join(notes))])


def _source(source: Source, audit: Audit) -> Iterator[str]:
    yield f"{'After ' * source.after}{source.citation}"
    findings = [audit[claim.id] for claim in source.claims if claim.id not in source.main]
    if source.main:
        head = ("statement", "verdict", "instances", "error / claimed", "size / claimed", "by")
        rows = [_row(audit[id]) for id in source.main]
        filled = [set(column) != {""} for column in zip(*rows, strict=True)]
        yield from table([[*compress(row, filled)] for row in (head, *rows)])
        yield from ["Findings on it"] * bool(findings)

    def kind(result: Result) -> str:
        return "our reading" if result.reading else result.about * (result.verdict == "refuted")

    for verdict in sorted(Verdict, key=lambda v: v != "refuted"):
        for about in (*ABOUT, "", "our reading"):
            ids = [x.id for x in findings if x.verdict == verdict and kind(x) == about]
            yield from wrapped(f"  {verdict:<11}{about:<14}", ", ".join(ids))
    caveats = []
    for result in (audit[claim.id] for claim in source.claims):
        # A finding's reading comes last among its caveats, and its group has said it.
        said = bool(result.reading) and result.id not in source.main
        if rest := [x for x in result.caveats[: -said or None] if x != OWN_FUNCTION]:
            caveats.append(f"{result.id}: {'; '.join(rest)}.")
    yield from wrapped("  ", " ".join(caveats))


def _row(result: Result) -> tuple[str, ...]:
    checked = [instance for instance in result.instances if not instance.skipped]
    if not result.instances:
        return result.id, result.verdict, "all", "", "", "proof"
    skipped = len(result.instances) - len(checked)
    # A constant bound, such as two layers, is always met exactly and says nothing of the slack.
    varying = [q for q in SIZES if not result.bounds.get(q, "≤ 0")[2:].isdigit()]
    sizes = [end for quantity in varying for end in result.slack.get(quantity, ())]
    designs = (x.design for x in checked if x.design and x.verdict == "certified")
    return (
        result.id,
        result.verdict,
        f"{len(checked)}, {skipped} skipped" if skipped else str(len(checked)),
        span(*result.slack["error"]) if "error" in result.slack else "",
        span(min(sizes), max(sizes)) if sizes else "",
        ", ".join(dict.fromkeys(designs)),
    )
