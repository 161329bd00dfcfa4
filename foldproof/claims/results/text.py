"""Instances and their comparisons as plain text."""

from __future__ import annotations

import math
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

from foldproof.claims.instances.records import Comparison, Growth, Instance
from foldproof.claims.stating.parameters import described, shown
from foldproof.display import Column, Table
from foldproof.numbers.exact import decimal, decimal_down, decimal_up

WIDTH = 100


def failure(instance: Instance) -> str:
    """One line on the bounds that an instance breaks."""
    broken = "; ".join(_beside(c) for c in instance.comparisons if c.verdict == "refuted")
    return f"{broken}{_at(instance)}"


def unfinished(count: float, seconds: float) -> str:
    left = f"{count:,}" if count < 10**9 else f"about {decimal(Fraction(count), 2)}"
    more = f", which --time-limit {math.ceil(2 * seconds)} would allow" if seconds < 10**5 else ""
    return f"{left} instances are not checked{more}"


def outcome(instances: Sequence[Instance]) -> str:
    """One line on what the instances of a claim showed, if none breaks it."""
    checked = [instance for instance in instances if not instance.skipped]
    if not checked:
        return f"every instance was skipped: {min(instances, key=lambda x: x.outside).skipped}"
    skipped = f"; {len(instances) - len(checked)} skipped" if len(checked) < len(instances) else ""
    doubtful = [instance for instance in checked if instance.verdict == "undecided"]
    if not doubtful:
        count = "1 instance" if len(checked) == 1 else f"{len(checked)} instances"
        for missed in (x for x in instances if x.skipped and not x.outside):
            return f"holds on {count}, but cannot be checked{_at(missed)}: {missed.skipped}"
        return f"holds on {count}{skipped}"
    worst = max(doubtful, key=_nearness)
    left = [c for c in worst.comparisons if c.verdict == "undecided"]
    left = [c for c in left if c.relation != "O"] or left
    why = "; ".join(map(_beside, left))
    return f"{len(doubtful)} of {len(checked)} instances are open{skipped}: {why}{_at(worst)}"


def trend(growth: Growth) -> str:
    x = growth.parameter
    return (
        f"{growth.quantity} like {x}^{growth.found:g} against the claimed {x}^{growth.claimed:g}, "
        f"from {x} = {growth.start:g} to {growth.stop:g}"
    )


def fields(labelled: dict[str, list[str]]) -> Iterator[str]:
    for label, entries in labelled.items():
        for i, entry in enumerate(filter(None, entries)):
            yield from wrapped(f"  {'' if i else label:<9}", entry)


def instance_table(instances: Sequence[Instance], witness: Any, most: int) -> list[str]:
    """A long table keeps the witness, then what is not certified, then what is nearest a bound."""
    checked = [instance for instance in instances if not instance.skipped]
    if not checked:
        return []

    def calm(x: Instance) -> tuple[Any, ...]:
        return x.as_dict() != witness, x.verdict == "certified", -_nearness(x)

    urgent = set(map(id, sorted(checked, key=calm)[:most]))
    kept = [instance for instance in checked if id(instance) in urgent]
    # Each of a claim's cases may derive symbols of its own.
    names = dict.fromkeys(n for x in kept for n, v in x.parameters.items() if v is not None)
    designs = any(instance.design for instance in kept)
    rows = [[*names, *["design"] * designs, "quantity", "found", "claimed", "ratio", "verdict"]]
    for instance in kept:
        lead = [shown(instance.parameters.get(n, "")) for n in names]
        lead += [str(instance.design)] * designs
        for i, c in enumerate(instance.comparisons):
            ratio = "" if c.ratio is None else _ratio(c.ratio)
            found, claimed = numbers(c)
            claimed = f"O({claimed})" if c.relation == "O" else f"{c.relation} {claimed}"
            rows.append(
                [*("" if i else x for x in lead), c.quantity, found, claimed, ratio, c.label]
            )
    more = len(checked) - len(kept)
    return [
        "",
        *table(rows),
        *[f"  and {more} more instances, which --json lists"] * (more > 0),
        "",
    ]


def instance_notes(instances: Sequence[Instance]) -> Iterator[str]:
    """Each distinct note once, with where it applies."""
    said = [
        (note, instance)
        for instance in instances
        for note in ((f"Skipped: {instance.skipped}.",) if instance.skipped else instance.notes)
    ]
    counts, first = Counter(note for note, _ in said), dict(reversed(said))
    for note, count in list(counts.items())[:8]:
        where = described(first[note].parameters)
        yield f"{note} ({where}{f', and {count - 1} more' * (count > 1)})" if where else note
    if len(counts) > 8:
        yield f"--json lists {len(counts) - 8} more notes."


def _at(instance: Instance) -> str:
    where = described(instance.parameters)
    return f", at {where}" if where else ""


def _beside(comparison: Comparison) -> str:
    found, claimed = numbers(comparison)
    return f"{comparison.quantity} {found} against the claimed {comparison.relation} {claimed}"


def numbers(c: Comparison) -> tuple[str, str]:
    """What was found, rounded outward, and what is claimed: with digits enough to differ."""
    for digits in (6, 9, 12, 17):
        low, high = decimal_down(c.lower, digits), decimal_up(c.upper, digits)
        claimed = decimal(c.claimed, digits)
        if c.verdict == "certified" or claimed not in (low, high) or c.found == c.claimed:
            break
    if c.exact is not None and len(shown(c.exact)) <= 24:
        return shown(c.exact), shown(c.exact) if c.claimed == float(c.exact) else claimed
    if low == high:
        return low, claimed
    if c.verdict == "undecided" and c.relation != "O" and math.isfinite(c.upper):
        return f"{low} to {high}", claimed
    from_below = c.lower >= c.claimed or math.isinf(c.upper)
    return f"≥ {low}" if from_below else f"≤ {high}", claimed


def _nearness(instance: Instance) -> float:
    return sum(c.ratio or 0 for c in instance.comparisons if c.relation != "O")


def _ratio(ratio: float) -> str:
    return f"{ratio:.3g}"


def span(least: float, most: float) -> str:
    return " to ".join(dict.fromkeys(map(_ratio, (least, most))))


def wrapped(label: str, entry: str) -> list[str]:
    lines = textwrap.wrap(entry, WIDTH - len(label), break_on_hyphens=False, break_long_words=False)
    return [(" " * len(label) if i else label) + line for i, line in enumerate(lines)]


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Indented lines, of which the first is the heading."""
    head, *body = rows
    return [f"  {line}".rstrip() for line in Table(body, columns=[*map(Column, head)]).lines()]
