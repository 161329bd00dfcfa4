"""What the report says. Every number in a sentence is taken from a table or from the audit."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import ceil
from typing import Any

from foldproof.claims import Audit, Result, all_sources
from foldproof.display import Table
from foldproof.display.escapes import joined
from foldproof.display.formulas import prose
from foldproof.numbers.exact import decimal
from foldproof.report.claims import claim_table
from foldproof.report.designs.layout import times
from foldproof.report.page import studies
from foldproof.report.page.cards import Cards, CoqFiles
from foldproof.report.page.parts import Command, Exhibit, Part, Picture, Section

_VERDICTS = (
    "Proved: holds for all parameters, by an exact argument that was run. Certified: holds at "
    "every input of each instance checked, by a rigorous bound on the weights. Refuted: a "
    "witness violates it. Undecided: anything else. A refuted construction or proof step leaves "
    "its statement standing. ‡ marks a verdict with a caveat, which its card states."
)
_TERMS = (
    "Each claim has a card. Its error is the largest distance between its network and its target "
    "on the domain. Layers and neurons count hidden ReLU layers and units, width is the most units "
    "in a layer, and weights are non-zero connections. σ(t) is max(t, 0). An instance is one "
    "choice of the parameters. Of the designs, paper is the audited paper's own, tight is its "
    "architecture as small as a sharp analysis allows, and lean is ours."
)


def guide() -> Section:
    coq = (
        "A card's .v file, if it has one, is its proof for the proof assistant Coq. The command "
        "coqc checks it without foldproof, and its first lines say what it leaves out."
    )
    install = (
        "To replay a verdict, install foldproof. It needs Python 3.11 or later. In a copy of its "
        "repository, run:"
    )
    return Section("guide", "Terms", (_VERDICTS, _TERMS, coq, install, Command("pip install .")))


def own_claims(results: Sequence[Result], coq: CoqFiles, *, is_drawn: bool) -> Section:
    slack = "Each mark is one instance: what was found, as a share of what is claimed."
    cards = Cards(results, coq, own=True)
    parts: list[Part] = [Exhibit("claims", cards.table("Verdicts on your claims", results))]
    if is_drawn:
        parts.append(Picture("claims-slack", slack))
    for number, result in enumerate(results, 1):
        parts.append(cards.card(result))
        if result.instances:
            parts.append(Exhibit(f"claim-{number}", claim_table(result)))
    return Section("claims", "Your claims", parts)


def summary(tables: Mapping[str, Table], audit: Audit) -> Section:
    main, others = _main_results(audit), _findings("paper", audit)
    verdicts = (
        f"Of the {len(main)} main statements in {all_sources()['paper'].citation}, {_tally(main)}, "
        f"each under the hypotheses that it needs. Of {len(others)} further checks on the paper, "
        f"{_tally(others)}."
    )
    sizes = gain(tables["norm"]), _deep_against_shallow(tables["deep-shallow"])
    return Section("summary", "Summary", (verdicts, *_faults([*main, *others], audit), *sizes))


def _faults(paper: Sequence[Result], audit: Audit) -> Iterator[str]:
    """A paragraph for each kind of thing that is refuted, and the verdicts that have caveats."""
    kinds = {r.id: f"{r.about}s" for r in paper}
    link = Cards(audit).link
    for kind in ("statements", "constructions", "proof steps", None):
        if refuted := [
            link(r.id) for r in audit if r.verdict == "refuted" and kinds.get(r.id) == kind
        ]:
            yield joined([f"Refuted {kind or 'in other sources'}: ", _listed(refuted), "."])
    if readings := [link(r.id) for r in audit if r.verdict == "refuted" and r.reading]:
        opening = "These refute our own reading of a gap in the text, which their evidence states: "
        yield joined([opening, _listed(readings), "."])
    if others := [link(r.id) for r in audit if r.caveats and link(r.id) not in readings]:
        yield joined(["Other verdicts with a caveat: ", _listed(others), "."])


def gain(norm: Table) -> str:
    """Our gain over the paper's formula, which flatters us, and over its best architecture."""
    d, error = max((row["d"], row["error"]) for row in norm.rows)
    at = {row["design"]: row for row in norm.rows if (row["d"], row["error"]) == (d, error)}
    lean, tight, formula = (at[design]["neurons"] for design in ("lean", "tight", "formula"))
    return (
        f"For ‖x‖ at d = {d} and error {decimal(error)}, the lean design takes {lean:,} neurons "
        f"({_evidence(at['lean'])}). That is {times(formula, lean)}× fewer than the paper's "
        f"formula ({ceil(formula):,}), and {times(tight, lean)}× fewer than the paper's own "
        f"architecture at its best ({tight:,}, {_evidence(at['tight'])}). No network without "
        f"biases can do with fewer than {at['lower-bound']['neurons']:,}."
    )


def _deep_against_shallow(table: Table) -> str:
    last = table.rows[-1]
    at = {(row["kind"], row["design"]): row for row in table.rows if row["d"] == last["d"]}

    def ratio(design: str) -> str:
        return f"{times(at['shallow', design]['neurons'], at['radial', design]['neurons'])}×"

    def both(design: str) -> str:
        shallow, deep = (_evidence(at[kind, design]) for kind in studies.RIVALS)
        known = f"both {deep}" if shallow == deep else f"shallow {shallow}; deep {deep}"
        return f"{ratio(design)} in the {design} design ({known})"

    return (
        f"For f(‖x‖) with the {last['profile']} profile at d = {last['d']} and error "
        f"{decimal(last['error'])}, the shallow network takes {ratio('formula')} the neurons of "
        f"the deep one by the paper's formulas, {both('tight')} and {both('lean')}. The lean deep "
        f"one has {at['radial', 'lean']['layers']} layers against "
        f"{at['shallow', 'lean']['layers']}. These are sizes that suffice, so they prove no "
        "separation. Every ratio of sizes is rounded towards 1."
    )


def _evidence(row: Mapping[str, Any]) -> str:
    return "counted, not built" if row["status"] == "not built" else row["status"]


def audited(audit: Audit, coq: CoqFiles = ()) -> list[Section]:
    """The tables of verdicts, the cards of what does not hold, and the other cards by source."""
    cards = Cards(audit, coq)
    tables = [
        Exhibit(f"findings-{id}", cards.table(f"Findings on {source.citation}", results))
        for id, source in all_sources().items()
        if not source.after and (results := _findings(id, audit))
    ]
    overview: tuple[Part, ...] = (
        "Each id leads to its card.",
        Exhibit("statements", cards.table("The paper's statements", _main_results(audit))),
        Picture(
            "slack",
            "How near our stored networks come to the bounds of the paper's statements. "
            "Each mark is one instance.",
        ),
        *tables,
    )
    others: list[Part] = []
    for source in all_sources().values():
        ids = {claim.id for claim in source.claims}
        if held := [cards.card(r) for r in audit if r.id in ids and r.verdict != "refuted"]:
            opening = "Our constructions after" if source.after else "On"
            others += [prose(f"{opening} {source.citation}:"), *held]
    return [
        Section("audit", "Audit", overview),
        Section("refuted", "Refuted", [cards.card(r) for r in audit if r.verdict == "refuted"]),
        Section("evidence", "Evidence", others),
    ]


def measured(tables: Mapping[str, Table]) -> list[Section]:
    sizes = (
        Exhibit("norm", tables["norm"]),
        Picture(
            "sizes",
            f"Neurons, counted without building. The profile is {studies.PROFILE}, scaled with R "
            "so that L stays fixed. The lower bound is for the norm and networks without biases.",
            ("against-d", "against-radius", "against-error"),
        ),
    )
    rivals = (
        Picture(
            "plane",
            "The shallow network's size divided by the deep one's at equal guaranteed error, for "
            f"the {studies.PROFILE} profile and R = 1. The sizes are counted without building, "
            "and each ratio is rounded towards 1. Above 1 the deep network is "
            "the smaller, and in a boxed cell the shallow one. These are sizes that suffice, not "
            "least sizes. Lean aims at few neurons, and Corollary 2's formula is only an order.",
        ),
        Exhibit("deep-shallow", tables["deep-shallow"]),
    )
    errors = (
        Picture(
            "errors",
            f"The norm network on the unit ball, at d = {studies.ERRORS_D}. The gap from claimed "
            "to certified is accuracy that was paid for and not asked for. The gap from certified "
            "to sampled is what sampling misses.",
        ),
        Picture(
            "circle",
            f"The error around the unit circle, for {studies.CIRCLE_FOLDS} folds and for the lean "
            "network that is asked for the same error.",
        ),
        Picture(
            "sampling",
            "The worst error among uniform random points of the unit ball, as a share of the "
            f"certified one, with {studies.FOLDS} folds in a block. Sampling can refute a bound, "
            "but cannot show that it holds.",
        ),
    )
    return [
        Section("sizes", "Sizes", sizes),
        Section("deep-shallow", "Deep against shallow", rivals),
        Section("errors", "Errors", errors),
    ]


def _main_results(audit: Audit) -> list[Result]:
    return [audit[id] for id in all_sources()["paper"].main]


def _findings(id: str, audit: Audit) -> list[Result]:
    """The results on one source, but for the paper's main statements."""
    ids = {claim.id for claim in all_sources()[id].claims} - set(all_sources()["paper"].main)
    return [result for result in audit if result.id in ids]


def _tally(results: Iterable[Result]) -> str:
    counts = Counter(result.verdict for result in results).most_common()
    return _listed(f"{n} {'is' if n == 1 else 'are'} {verdict}" for verdict, n in counts)


def _listed(items: Iterable[str]) -> str:
    *first, last = items
    return joined([joined(first, ", "), " and ", last]) if first else last
