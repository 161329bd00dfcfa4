"""What `check` found, as a table of each bound of each instance."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from html import escape
from typing import Any

from foldproof.claims import Result
from foldproof.claims.instances.records import Comparison, Instance
from foldproof.claims.results.setting import readable
from foldproof.claims.results.text import instance_notes, numbers
from foldproof.claims.stating.parameters import described
from foldproof.display import Column, Table
from foldproof.display.escapes import joined, typeset
from foldproof.display.formulas import prose
from foldproof.display.table import plain
from foldproof.errors import InputError


def claim_table(results: Result | Iterable[Result]) -> Table:
    """Each bound of each instance beside what was found. It takes what `check` returns.

    >>> from foldproof import check
    >>> audit = check("lemma-3", grid={"radius": 1, "delta": 0.01})
    >>> {row["quantity"]: row["verdict"] for row in claim_table(audit).rows}["error"]
    'certified'
    """
    checked = listed(results)
    columns = [Column("claim", key=True), Column("instance", key=True), Column("quantity")]
    columns += [Column(name, numeric=True) for name in ("found", "claimed", "ratio")]
    columns.append(Column("verdict"))
    notes = [joined([f"{r.id} is {r.verdict} ({r.about}): ", r.summary, "."]) for r in checked]
    alone = len(checked) == 1
    return Table(
        (row | standing(r, "claim_verdict") for r in checked for row in _rows(r)),
        f"{checked[0].id}: {checked[0].title or 'claimed against found'}"
        if alone
        else "Claimed against found",
        columns=columns[alone:],
        cells=(line[alone:] for result in checked for line in _lines(result)),
        notes=[
            *notes,
            *_hypotheses(checked),
            *(f"{r.id}: {note}" for r in checked for note in (*remarks(r), *_skipped(r))),
            "Found is rounded outward. Ratio is found over claimed.",
        ],
    )


def listed(results: Result | Iterable[Result]) -> list[Result]:
    """One result or several. A claim that has not been checked is refused."""
    found: list[Any] = list(results) if isinstance(results, Iterable) else [results]
    if not all(isinstance(result, Result) for result in found):
        raise InputError("these are no results; pass what check(claim) returns")
    return found


def standing(result: Result, key: str) -> dict[str, Any]:
    """The verdict, with whatever it takes on trust."""
    return {key: str(result.verdict), "caveats": "; ".join(result.caveats) or None}


def _rows(result: Result) -> list[dict[str, Any]]:
    """`Result.rows`, and a row for whatever has no numbers: a proof, or a skipped instance."""
    # An order is never certified or refuted by one instance.
    rows = [x | {"verdict": "measured"} if x["relation"] == "O" else x for x in result.rows()]
    rows += [
        {"claim": result.id, "parameters": plain(x.parameters)}
        | {"verdict": "skipped", "note": x.skipped}
        for x in result.instances
        if x.skipped
    ]
    return rows or [{"claim": result.id, "verdict": str(result.verdict), "note": result.summary}]


def _lines(result: Result) -> Iterator[tuple[str, ...]]:
    if all(instance.skipped for instance in result.instances):
        yield result.id, "", "", "", "", "", badge(result.label)
    for instance in result.instances:
        where = joined(filter(None, (at(instance), instance.design)), ", ")
        for c in instance.comparisons:
            ratio = "" if c.ratio is None else f"{c.ratio:.3g}"
            yield result.id, where, c.quantity, *beside(c), ratio, badge(c.label)


def _skipped(result: Result) -> Iterator[str]:
    return instance_notes([instance for instance in result.instances if instance.skipped])


def at(instance: Instance) -> str:
    """Its parameters, of which one may be a function."""
    return prose(readable(described(instance.parameters)))


def beside(comparison: Comparison) -> tuple[str, str]:
    """What was found, and what is claimed with its relation."""
    found, claimed = numbers(comparison)
    return (
        found,
        f"O({claimed})" if comparison.relation == "O" else f"{comparison.relation} {claimed}",
    )


def badge(label: str) -> str:
    _, verdict, rest = re.split(r"(\w+)", label, maxsplit=1)
    html = f'<span class="verdict {escape(verdict)}">{escape(verdict)}</span>'
    markdown = "**refuted**" if verdict == "refuted" else ""
    return joined([typeset(verdict, html=html, markdown=markdown), rest])


def remarks(result: Result) -> list[str]:
    """Warnings are about the request, and belong in no document."""
    return [note for note in result.notes if note not in result.warnings]


def _hypotheses(results: Iterable[Result]) -> list[str]:
    return [
        joined([f"{r.id} is checked where ", joined(r.hypotheses, ", "), "."])
        for r in results
        if r.hypotheses
    ]
