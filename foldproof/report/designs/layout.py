"""Lay out the rows of a table of designs: a line for each network, or designs side by side."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import groupby
from typing import Any

from foldproof.claims import all_sources
from foldproof.display import Column
from foldproof.display.escapes import latex, typeset
from foldproof.display.formulas import prose
from foldproof.display.layout import Cells
from foldproof.errors import InputError
from foldproof.numbers.exact import decimal, decimal_down, decimal_up
from foldproof.report.designs.notes import notes
from foldproof.report.designs.task import KINDS, LOWER, QUANTITIES, subject

Row = Mapping[str, Any]
Body = tuple[list[Column], list[Cells]]

NETWORKS = {"shallow": "shallow (Lemma 1)", "radial": "deep (Theorem 1)", "norm": "norm (Lemma 4)"}
_MARKS = {"not built": "†", "undecided": " (undecided)", "refuted": " (refuted)"}


def laid_out(rows: Sequence[Row], quantity: str | None = None) -> dict[str, Any]:
    """The arguments of `Table`. What is the same in all rows goes into the title."""
    places = [place(row) for row in rows]
    values = {name: {x[name] for x in places} - {""} for name in places[0]}
    if not all(row["max_depth"] for row in rows) and values["max depth"]:
        values["max depth"].add("none")
    keys = [name for name, texts in values.items() if len(texts) > 1]
    fixed = [f"{name} = {min(texts)}" for name, texts in values.items() if len(texts) == 1]
    # The norm has no profile, and a blank would read as a repeat of the one above.
    lines = [
        (tuple(at[name] or "none" for name in keys), row)
        for at, row in zip(places, rows, strict=True)
    ]
    kinds = list(dict.fromkeys(row["kind"] for row in rows))
    unlisted = {name for kind in kinds for name in KINDS[kind].unlisted}
    quantities = [quantity] if quantity else [q for q in QUANTITIES if q not in unlisted]
    named = kinds[1:] != [] or not KINDS[kinds[0]].target
    columns, cells = (_side_by_side if quantity else _listed)(lines, quantities, named)

    what = quantity.replace("_", " ").capitalize() if quantity else "Designs"
    subjects = " and ".join(dict.fromkeys(subject(row["kind"], row["domain"]) for row in rows))
    at = ", ".join(["equal error", *fixed] if "error" in keys else fixed)
    return {
        "title": prose(f"{what} for {subjects}, at {at}"),
        "label": "-".join(["tab:designs", *kinds, *filter(None, [quantity])]).replace("_", "-"),
        "columns": [*(Column(name, name != "profile", key=True) for name in keys), *columns],
        "cells": cells,
        "notes": map(prose, notes(rows, quantities, [text for line in cells for text in line])),
    }


def place(row: Row) -> dict[str, str]:
    """Where a row lies in the grid. δ + L√δ is rounded up."""
    derived = row["delta"] and row["profile"]
    return {
        "d": str(row["d"]) if "d" in KINDS[row["kind"]].options else "",
        "R": decimal(row["radius"]) if row["radius"] else "",
        "δ": decimal(row["delta"]) if row["delta"] else "",
        "profile": row["profile"] or "",
        "L": decimal(row["lipschitz"]) if row["profile"] else "",
        "error": _up(row["error"], 4) if derived else decimal(row["error"]),
        "max depth": str(row["max_depth"] or ""),
    }


def network(row: Row) -> str:
    return NETWORKS.get(row["kind"]) or row["kind"]


def is_own(row: Row) -> bool:
    """Whether the row is from a user's claim."""
    return not row["source"] and row["design"] not in ("lean", LOWER)


def label(row: Row) -> str:
    """What a table and a legend call a design. In LaTeX it cites its source."""
    if not row["source"]:
        return "lower bound" if row["design"] == LOWER else row["design"]
    source, text = all_sources()[row["source"]], row["design"]
    if source.tables:
        first, *others = source.citation.names
        rest = " et al." if others[1:] else "".join(f" and {name}" for name in others)
        text = f"{'after ' if source.after else ''}{first}{rest} {source.citation.year}"
    return typeset(text, latex=rf"{latex(text)}~\cite{{{source.citation.key}}}")


def times(size: float, other: float) -> str:
    """The ratio of two sizes, rounded towards 1 so that it overstates neither's advantage.

    >>> times(115_010, 2187), times(1294, 464), times(103, 100), times(132, 141)
    ('52', '2.7', '1.03', '0.94')
    """
    ratio = Fraction(size) / Fraction(other)
    places = 0 if ratio >= 10 else 1 if ratio >= Fraction(11, 10) else 2
    rounded = (math.floor if ratio > 1 else math.ceil)(ratio * 10**places)
    return f"{rounded / 10**places:,.{places}f}"


def _listed(lines: Sequence[tuple[Cells, Row]], quantities: Sequence[str], named: bool) -> Body:
    """A line for each network."""
    shown = [
        {"network": network(row) if named else "", "design": label(row)}
        | {"parameters": prose(row["parameters"] or "")}
        | {q.removesuffix("_weights").replace("_", " "): _size(row, q) for q in quantities}
        | {"certified error": _error(row)}
        for _, row in lines
    ]
    names = [name for name in shown[0] if any(line[name] for line in shown)]
    words = ("network", "design", "parameters")
    columns = [Column(name, name not in words, key=name == "network") for name in names]
    pairs = zip(lines, shown, strict=True)
    return columns, [(*where, *(line[name] for name in names)) for (where, _), line in pairs]


def _side_by_side(
    lines: Sequence[tuple[Cells, Row]], quantities: Sequence[str], named: bool
) -> Body:
    """A line for each point of the grid, and a column for each network and design."""
    (quantity,) = quantities

    def head(row: Row) -> Column:
        return Column(label(row), True, network(row) if named else "")

    shown = [x for x in lines if x[1]["design"] != LOWER or quantity == "neurons"]
    if not shown:
        raise InputError("the lower bound is on neurons alone; ask for those, or for more designs")
    groups = list(dict.fromkeys(head(row).group for _, row in shown))
    heads = sorted(
        dict.fromkeys(head(row) for _, row in shown), key=lambda x: groups.index(x.group)
    )
    cells = []
    # The norm has no profile, and with δ another error, so then it takes a line of its own.
    for where, run in groupby(shown, lambda line: line[0]):
        line = {head(row): _size(row, quantity) + _MARKS.get(row["status"], "") for _, row in run}
        cells.append((*where, *(line.get(head, "") for head in heads)))
    return heads, cells


def _size(row: Row, quantity: str) -> str:
    if (number := row[quantity]) is None:
        return "–" if row["status"] == "skipped" else ""
    is_short = isinstance(number, int) and number < 10**12
    text = f"{number:,}" if is_short else decimal_up(Fraction(number), 4)
    if quantity in (row["order_only"] or "").split():
        return f"O({text})"
    return f"≤ {text}" if row["exact"] is False and "weights" in quantity else text


def _error(row: Row) -> str:
    """The certificate's bound, rounded outward, with digits enough to show the verdict."""
    if row["status"] == "certified":
        # An exact bound may equal the error, and then its float lies above.
        texts = [_up(row["upper"], digits) for digits in (3, 6, 9, 17)]
        return next((x for x in texts if float(x) <= row["error"]), _up(row["error"], 17))
    if row["status"] == "refuted":
        return f"≥ {decimal_down(row['lower'])} (refuted)"
    if row["status"] == "undecided":
        return f"{'∞' if row['upper'] is None else _up(row['upper'], 6)} (undecided)"
    if row["status"] == "not built":
        return "not built†" if row["max_weight"] is None else "counted†"
    return "–" if row["status"] == "skipped" else ""


def _up(number: float, digits: int) -> str:
    """Round up the decimal that a row holds, not the float that is nearest to it."""
    return decimal_up(Fraction(str(number)), digits)
