"""A card for each verdict, with all that a reader needs to check it, and tables that lead there."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from urllib.parse import quote

from foldproof.claims import Audit, Result, all_sources
from foldproof.claims.results.setting import readable
from foldproof.claims.results.text import instance_notes
from foldproof.display import Column, Table, escapes
from foldproof.display.escapes import joined, typeset
from foldproof.display.formulas import prose
from foldproof.report.claims import at, badge, beside, remarks, standing
from foldproof.report.page.parts import Card

CoqFiles = Sequence[str | None]

_CAVEAT = "‡ The verdict has a caveat, which stands at the end of what was found."
_COORDINATES = 8
"""How many of a witness's coordinates a card shows."""


class Cards:
    """The cards of some results. If they are the user's `own`, their words stay as they are.

    `coq` has the text of a Coq file, or None, for each result.
    """

    def __init__(self, results: Iterable[Result], coq: CoqFiles = (), *, own: bool = False) -> None:
        self.results, self.coq, self.own = list(results), coq, own
        ids = "|".join(re.escape(result.id) for result in self.results)
        self._ids = re.compile(rf"(?<![\w-])({ids})(?![\w-])")

    def link(self, id: str) -> str:
        """A claim's id, which leads to its card."""
        return typeset(
            id,
            html=f'<a href="#{quote(self._anchor(id))}">{escape(id)}</a>',
            markdown=f"[{escapes.markdown(id)}](#{quote(id.lower())})",
        )

    def table(self, title: str, results: Sequence[Result]) -> Table:
        """A line for each claim, with its hypotheses."""
        keys = ("about", "title", "summary", "source", "replay")
        rows = (
            {"id": r.id}
            | standing(r, "verdict")
            | {key: getattr(r, key) for key in keys}
            | {"hypotheses": ", ".join(r.hypotheses) or None}
            for r in results
        )
        cells = (
            (
                self.link(r.id),
                _marked(r),
                r.about,
                self._statement(r),
                self._say(r.summary),
            )
            for r in results
        )
        columns = ("claim", "verdict", "about", "it says", "found")
        notes = [_CAVEAT] if any(r.caveats for r in results) else []
        return Table(rows, title, columns=columns, cells=cells, notes=notes)

    def card(self, result: Result) -> Card:
        """What the source says, what was found, and how to see it again."""
        say, setting = self._say, result.setting
        caveat = ", with a caveat: see what was found" if result.caveats else ""
        fields = {
            "Verdict": joined([badge(result.verdict), f", about a {result.about}", caveat]),
            "Reference": "" if self.own else prose(_citation(result.id)),
            "Source": say(result.source),
            "Printed": say(result.printed),
            "Parameters": setting.get("parameters", ""),
            "Network": say(setting.get("network", "")),
            "Target": prose(setting.get("target", "")),
            "Measures": say(setting.get("measures", "")),
            "Bounds": joined(_bounds(result), typeset("; ", html="<br>")),
            "Found": say(result.summary),
            "Met by": _met_by(result),
            "Witness": _witness(result),
            "What holds": say(result.truth),
            "Notes": joined(map(say, remarks(result)), " "),
            "See also": joined(map(self.link, self._related(result)), ", "),
        }
        # A user's id may be no name for a file.
        place = self.results.index(result)
        stem = f"claim_{place + 1}" if self.own else result.id.replace("-", "_")
        files = {f"claims/{stem}.tex": Audit((result,)).latex()}
        if self.coq and (coq := self.coq[place]):
            files[f"claims/{stem}.v"] = coq
        return Card(
            self._anchor(result.id),
            result.id,
            _marked(result),
            say(result.title, links=False),
            {label: text for label, text in fields.items() if text},
            result.replay or ("" if self.own else f"foldproof check {result.id}"),
            result.proof,
            None if self.own else _instances(result),
            files,
            is_open=self.own or result.verdict == "refuted",
        )

    def _statement(self, result: Result) -> str:
        says = self._say(result.title) or joined(_bounds(result), ", ")
        # What was found for a proof lists the hypotheses already.
        given = "" if result.verdict == "proved" else joined(result.hypotheses, ", ")
        return joined(filter(None, [says, given]), "; given ")

    def _anchor(self, id: str) -> str:
        return f"your-{id}" if self.own else id

    def _say(self, text: str, links: bool = True) -> str:
        """In our words the powers are raised, and an id leads to its card."""
        if self.own:
            return text
        if isinstance(text, escapes.Typeset) or not links:
            return prose(text)
        parts = self._ids.split(text)
        return joined(self.link(x) if i % 2 else prose(x) for i, x in enumerate(parts))

    def _related(self, result: Result) -> Iterator[str]:
        """The claims that name this one, or whose id extends its id, or the other way round."""
        for other in self.results:
            short, long = sorted((result.id, other.id), key=len)
            names_it = result.id in self._ids.findall(f"{other.title} {other.truth}")
            if other is not result and (names_it or long.startswith(f"{short}-")):
                yield other.id


def _marked(result: Result) -> str:
    return badge(f"{result.verdict} ‡" if result.caveats else result.verdict)


def _bounds(result: Result) -> list[str]:
    return [joined([name.replace("_", " "), x], " ") for name, x in result.bounds.items()]


def _citation(id: str) -> str:
    """The work that a claim is about, unless it is the paper that the whole report is about."""
    others = (source for source in all_sources().values() if source.id != "paper")
    return next((str(x.citation) for x in others if any(c.id == id for c in x.claims)), "")


def _met_by(result: Result) -> str:
    """Which of its networks met the bounds, where a statement has several."""
    counts = Counter(x.design for x in result.instances if x.design and x.verdict == "certified")
    if not counts:
        return ""
    total = counts.total()
    networks = ", and ".join(
        f"{name} in {n} of {total} instances" for name, n in counts.most_common()
    )
    return (
        f"{networks}. The statement asks only that some network exists, so it stands even where "
        "another misses a bound."
    )


def _witness(result: Result) -> str:
    if not result.witness:
        return ""
    if not result.instances:
        entries = (f"{name.replace('_', ' ')}: {x}" for name, x in result.witness.items())
        # Entries in Python's notation are for programs. The summary has those formulas typeset.
        return prose("; ".join(x.replace("'", "") for x in entries if "*" not in x))
    failure = next(x for x in result.instances if x.as_dict() == result.witness)
    parts = [at(failure)]
    if point := result.point:
        rest = f", … ({len(point):,} in all)" if len(point) > _COORDINATES else ""
        parts.append(prose(f"the input ({', '.join(map(str, point[:_COORDINATES]))}{rest})"))
    return joined(filter(None, parts), ", and ") or "the claim's one instance"


def _instances(result: Result) -> Table | None:
    """A line for each instance that was checked, with what was found beside each bound."""
    # With many bounds, a cell takes two lines so that the table fits the page.
    against = typeset(" against ", html="<br>" if len(result.bounds) > 2 else "")
    lines = []
    for instance in (x for x in result.instances if not x.skipped):
        line = {"instance": at(instance), "network": instance.design}
        line |= {c.quantity: joined(beside(c), against) for c in instance.comparisons}
        lines.append(line | {"verdict": badge(instance.verdict)})
    if not lines:
        return None
    names = dict.fromkeys(["instance", "network", *result.bounds, "verdict"])
    shown = [name for name in names if any(line.get(name) for line in lines)]
    return Table(
        lines,
        columns=[Column(name.replace("_", " ")) for name in shown],
        cells=([line.get(name) for name in shown] for line in lines),
        notes=[
            "Each bound has what was found, and then what is claimed.",
            *(prose(readable(note)) for note in instance_notes(result.instances)),
        ],
    )
