"""The notes under a table of designs: what a reader needs to know of this table, and no more."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from foldproof.claims import all_sources
from foldproof.report.designs.task import LOWER

_DESIGNS = {
    "formula": "formula is McCane and Szymanski's bound as printed, rounded up",
    "paper": "paper is McCane and Szymanski's construction",
    "tight": "tight is that paper's architecture, as small as a sharp analysis allows",
    "lean": "lean is the fewest neurons that foldproof's own search finds",
}
_QUANTITIES = {
    "neurons": "Neurons include those that only carry a value.",
    "weights": "Weights are non-zero connections.",
    "shared_weights": "Shared weights count a repeated block once.",
    "max_weight": "Max weight is the largest weight or bias in absolute value, with linear layers "
    "multiplied out.",
}
_STATUSES = {
    "not built": "† Counted, not certified: past the limit on neurons, or too fine for float64.",
    "skipped": "– The design has no such network here. CSV and JSON give the reason.",
    "undecided": "Undecided: the certificate neither meets the error nor refutes it.",
    "refuted": "Refuted: this network misses the error.",
}


def notes(
    rows: Sequence[Mapping[str, Any]], quantities: Sequence[str], texts: Sequence[str]
) -> Iterator[str]:
    """`quantities` are those shown, and `texts` are all the cells."""
    designs, statuses = ({row[key] for row in rows} for key in ("design", "status"))
    formulas = [row for row in rows if row["status"] == "formula"]
    if any(row["parameters"] for row in rows):
        yield "Each design has the parameters that were found to need the fewest neurons."
    if any(all_sources()[row["source"]].after for row in rows if row["source"]):
        yield (
            "A design after a paper is our own construction after that source, and the paper's "
            "sizes may differ."
        )
    wider = {row["source"]: row["built_for"] for row in rows if row["built_for"]}
    for domain in dict.fromkeys(wider.values()):
        names = (all_sources()[id].citation.names[0] for id in wider if wider[id] == domain)
        yield f"Built for a larger domain, {domain.replace('-', '−')}: after {', '.join(names)}."
    if meanings := [text for name, text in _DESIGNS.items() if name in designs]:
        yield f"Designs: {'; '.join(meanings)}."
    if "lean" in designs and designs - {"lean", LOWER}:
        yield (
            "Lean centres its error on 0. The other known designs are not centred, which would "
            "halve the error of one that errs on one side only."
        )
    if meanings := [_QUANTITIES[name] for name in quantities if name in _QUANTITIES]:
        yield " ".join(meanings)
    if formulas and "weights" in quantities:
        yield "The formulas count only 1 or 2 weights for each neuron."
    if any(row["profile"] for row in formulas) and "shared_weights" in quantities:
        yield "The formulas for shared weights are Corollaries 1 and 2."
    if any(row["d"] == 1 and row["kind"] != "shallow" for row in formulas):
        yield "At d = 1 the paper's formulas leave out the two neurons that |x| needs."
    if any((row[name] or 0) < 0 for row in formulas for name in quantities):
        yield "A formula below zero shows that the paper means it for small errors only."
    if any(row["delta"] and row["profile"] for row in rows):
        yield "For shallow and deep the error is δ + L√δ, and tight keeps the paper's split of it."
    if any(text.startswith("O(") for text in texts):
        yield "O(·): the paper gives only an order. This value takes its constant as 1."
    if any(text.startswith("≤") for text in texts):
        yield "≤: the count takes the profile to bend at every knot."
    if "certified" in statuses and quantities[1:]:
        yield "Certified error is a rigorous bound from the stored weights alone, rounded up."
    elif "certified" in statuses:
        yield "Each unmarked network was built, and its error certified from its weights."
    yield from (text for status, text in _STATUSES.items() if status in statuses)
    floors = {row["kind"]: row["note"] for row in rows if row["design"] == LOWER}
    for kind, hypotheses in floors.items() if "neurons" in quantities else ():
        yield f"The lower bound for the {kind} holds {hypotheses}."
    if "norm" in floors and any(row["profile"] for row in rows) and "neurons" in quantities:
        yield "The lower bound says nothing of networks with biases, such as shallow and deep."
