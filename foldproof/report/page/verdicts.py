"""What `check` found, as tables and as cards, for the built-in claims and for users' own."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from html import escape
from typing import Any
from urllib.parse import quote

from foldproof.claims import Result
from foldproof.claims.results.text import numbers
from foldproof.claims.stating.parameters import described
from foldproof.display import Column, Table, escapes
from foldproof.display.escapes import joined, typeset
from foldproof.display.formulas import prose
from foldproof.display.table import plain
from foldproof.errors import InputError
from foldproof.report.page.parts import Card

_CAVEAT = "‡ The verdict has a caveat, which stands at the end of its row."
_COORDINATES = 8
"""How many of a witness's coordinates a card shows."""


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
        (row | _standing(r, "claim_verdict") for r in checked for row in _rows(r)),
        f"{checked[0].id}: {checked[0].title}" if alone else "Claimed against found",
        columns=columns[alone:],
        cells=(line[alone:] for result in checked for line in _lines(result)),
        notes=[
            *notes,
            *_hypotheses(checked),
            *(f"{r.id}: {note}" for r in checked for note in _notes(r)),
            "Found is rounded outward. Ratio is found over claimed.",
        ],
    )


def listed(results: Result | Iterable[Result]) -> list[Result]:
    """One result or several. A claim that has not been checked is refused."""
    found: list[Any] = list(results) if isinstance(results, Iterable) else [results]
    if not all(isinstance(result, Result) for result in found):
        raise InputError("these are no results; pass what check(claim) returns")
    return found


def _standing(result: Result, key: str) -> dict[str, Any]:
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
    if not result.instances:
        yield result.id, "", "", "", "", "", _badge(result.label)
    for instance in result.instances:
        where = ", ".join(filter(None, (described(instance.parameters), instance.design)))
        if instance.skipped:
            yield result.id, where, "", "", "", "", _badge("skipped")
        for c in instance.comparisons:
            found, claimed = numbers(c)
            claimed = f"O({claimed})" if c.relation == "O" else f"{c.relation} {claimed}"
            ratio = "" if c.ratio is None else f"{c.ratio:.3g}"
            yield result.id, where, c.quantity, found, claimed, ratio, _badge(c.label)


def verdict_table(title: str, results: Sequence[Result], *, own: bool = False) -> Table:
    """A line for each claim, with a link to its card. `own` marks the user's claims."""
    say, keys = _voice(own), ("about", "title", "summary", "source", "replay")
    return Table(
        (
            {"id": r.id} | _standing(r, "verdict") | {k: getattr(r, k) for k in keys}
            for r in results
        ),
        title,
        columns=("claim", "verdict", "about", "it says", "found"),
        cells=(
            (
                link(r, own),
                _badge(r.verdict + "‡" * bool(r.caveats)),
                r.about,
                say(r.title),
                say(r.summary),
            )
            for r in results
        ),
        notes=[*[_CAVEAT] * any(r.caveats for r in results), *_hypotheses(results)],
    )


def card(result: Result, *, own: bool = False) -> Card:
    """What the source says, what was found, and how to see it again."""
    say = _voice(own)
    bounds = (joined([name.replace("_", " "), x], " ") for name, x in result.bounds.items())
    caveat = ", with a caveat: see what was found" * bool(result.caveats)
    fields = {
        "Verdict": joined([_badge(result.verdict), f", about a {result.about}", caveat]),
        "It says": say(result.title),
        "Source": say(result.source),
        "Printed": say(result.printed),
        "Given": joined(result.hypotheses, ", "),
        "Bounds": joined(bounds, typeset("; ", html="<br>")),
        "Found": say(result.summary),
        "Witness": _witness(result),
        "What holds": say(result.truth),
        "Notes": joined(map(say, _notes(result) if own or result.replay else ()), " "),
    }
    shown = {label: text for label, text in fields.items() if text}
    return Card(_anchor(result, own), result.id, result.verdict, shown, result.replay or "")


def link(result: Result, own: bool = False) -> str:
    """The claim's id, which leads to its card."""
    return typeset(
        result.id,
        html=f'<a href="#{quote(_anchor(result, own))}">{escape(result.id)}</a>',
        markdown=f"[{escapes.markdown(result.id)}](#{quote(result.id.lower())})",
    )


def _anchor(result: Result, own: bool) -> str:
    return "your-" * own + result.id


def _voice(own: bool) -> Callable[[str], str]:
    """A user's words stay exactly as they are. In ours, the powers are raised."""
    return (lambda text: text) if own else prose


def _badge(label: str) -> str:
    _, verdict, rest = re.split(r"(\w+)", label, maxsplit=1)
    html = f'<span class="verdict {escape(verdict)}">{escape(verdict)}</span>'
    markdown = "**refuted**" if verdict == "refuted" else ""
    return joined([typeset(verdict, html=html, markdown=markdown), rest])


def _notes(result: Result) -> list[str]:
    """Warnings are about the request, and belong in no document."""
    return [note for note in result.notes if note not in result.warnings]


def _witness(result: Result) -> str:
    if result.point:
        rest = f", … ({len(result.point):,} in all)" * (len(result.point) > _COORDINATES)
        return f"the input ({', '.join(map(str, result.point[:_COORDINATES]))}{rest})"
    if result.instances or not result.witness:
        return ""
    entries = (f"{name.replace('_', ' ')} = {x}" for name, x in result.witness.items())
    # Entries in Python's notation are for programs. The summary has those formulas typeset.
    return prose("; ".join(x.replace("'", "") for x in entries if "*" not in x))


def _hypotheses(results: Iterable[Result]) -> list[str]:
    return [
        joined([f"{r.id} is checked where ", joined(r.hypotheses, ", "), "."])
        for r in results
        if r.hypotheses
    ]
