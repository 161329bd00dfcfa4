"""Settle a claim whose instances cannot all be checked: prove it, or find where it fails."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product

import sympy

from foldproof.claims.family.agreement import examples
from foldproof.claims.family.case import Case, NoProofError
from foldproof.claims.family.family import Family
from foldproof.claims.instances.examiner import Examiner
from foldproof.claims.instances.records import Instance
from foldproof.claims.proving import counterexamples
from foldproof.claims.proving.goals import EXTREMES, Goals
from foldproof.claims.proving.proof_search import ProofSearch
from foldproof.claims.stating.claim import Claim
from foldproof.claims.stating.coverage import covered, scope
from foldproof.display.escapes import joined
from foldproof.proofs import RejectedError
from foldproof.proofs.inequalities import settle
from foldproof.proofs.lemmas import Known
from foldproof.proofs.printing import failed
from foldproof.proofs.record import Conclusion
from foldproof.proofs.trusted.arithmetic import UnreadableError
from foldproof.proofs.trusted.checker import concluding
from foldproof.proofs.trusted.orders import LARGE
from foldproof.proofs.trusted.steps import Statement
from foldproof.proofs.writing import searching
from foldproof.verdict import Verdict

_FAILURES = (NoProofError, RejectedError, UnreadableError)
_SECONDS = 180
"""The least time that the search for a proof is given."""
_EXACT = (
    "The proof is about the network with exact weights, of which a file holds the nearest floats."
)


@dataclass(frozen=True)
class Attempt:
    """What came of trying to prove a claim."""

    verdict: Verdict
    summary: str
    steps: tuple[Conclusion, ...] = ()
    """The last steps of the proof, or of the refutation of an order."""
    failure: Instance | None = None
    """An instance that breaks the claim."""
    notes: tuple[str, ...] = ()


def attempt(examine: Examiner, instances: Sequence[Instance]) -> Attempt:
    """For a claim whose `instances` so far refute nothing."""
    if _lacks_large_values(examine.claim):
        return _open(["an order is about large values, and none were found to meet the hypotheses"])
    return _attempt(examine, instances)


def _lacks_large_values(claim: Claim) -> bool:
    """Then any order would hold. One of a claim's cases may lack them, but not the whole."""
    counts = [axis.name for axis in claim.axes if axis.least is not None]
    if not (claim.orders and claim.hypotheses and counts):
        return False
    with suppress(NoProofError):  # which the attempt reports
        found = (values for case in Case.all(claim, None) for values in examples(case))
        return not any(values[name] >= LARGE for values in found for name in counts)
    return False


def _attempt(examine: Examiner, instances: Sequence[Instance]) -> Attempt:
    if examine.parts:
        return _by_cases(examine, instances)
    logging.getLogger("foldproof").info("looking for a proof of %s", examine.claim.id)
    attempts = []
    # A lemma hides the inside of its part, so it may lose a proof that is found without it.
    helps = (True, False) if any(isinstance(x, Claim) for x in examine.claim.lemmas) else (True,)
    for family, helped in product(examine.families.values(), helps):
        with searching(max(examine.time_limit, _SECONDS)):
            attempts.append(_with_family(examine, family, instances, helped))
        if attempts[-1].verdict != "undecided":
            return attempts[-1]
    return attempts[0]


def _by_cases(examine: Examiner, instances: Sequence[Instance]) -> Attempt:
    """Show that the claim's cases cover its parameters, and prove each."""
    claim, own = examine.claim, len(examine.claim.hypotheses)
    conditions = [sympy.And(*part.hypotheses[own:]) for part in claim.parts]
    steps: list[Conclusion] = []
    try:
        for case in Case.all(claim, None):
            steps += map(Conclusion, Goals(case, ProofSearch(case)).as_declared())
            goal = Statement(case.given, (sympy.Or(*map(case.at, conditions)),))
            covering = settle(goal, name="the cases cover all parameters")
            steps.append(Conclusion(concluding(covering, goal)))
    except _FAILURES as failure:
        return _open([joined(["for the cases to cover all parameters, ", _why(failure)])])
    for k, part in enumerate(examine.parts):
        found = _attempt(part, [x for x in instances if covered(part.claim, x.parameters)])
        if k and found.verdict == "refuted":  # perhaps only where an earlier case is taken
            left = (*part.claim.hypotheses, *(~earlier for earlier in conditions[:k]))
            narrowed = replace(part.claim, hypotheses=left)
            found = _attempt(Examiner.of(narrowed, part.time_limit, part.at), ())
        if found.verdict != "proved":
            return found
        steps += found.steps
    return replace(found, summary=joined(["holds for all ", scope(claim)]), steps=tuple(steps))


def _with_family(
    examine: Examiner, family: Family, instances: Sequence[Instance], helped: bool
) -> Attempt:
    claim = examine.claim
    try:
        known = _lemmas(claim) if helped else []
        cases = [case for case in family.cases if sympy.false not in case.given]
    except _FAILURES as failure:
        return _open([_why(failure)])
    steps: list[Conclusion] = []
    for case in cases:
        own = [x for x in instances if not x.skipped and case.covers(x.parameters)]
        found = _with_case(examine, family, Goals(case, ProofSearch(case, known, own)))
        if found.verdict != "proved":
            return found
        steps += found.steps
    if not cases:
        return _open(["no values meet the hypotheses"])
    proved = Attempt(Verdict.PROVED, joined(["holds for all ", scope(claim)]), tuple(steps))
    return replace(proved, notes=(_EXACT,)) if family.build else proved


def _with_case(examine: Examiner, family: Family, goals: Goals) -> Attempt:
    steps, open_ends = [], []
    try:
        relied = goals.admissible()
        family.check(goals.case)
    except _FAILURES as failure:
        return _open([_why(failure)])
    for name in examine.claim.bounds:
        try:
            steps += [Conclusion(step, name, goals.counted(name)) for step, _ in goals.prove(name)]
        except _FAILURES as failure:
            if refutation := _refutation(examine, goals, name):
                return refutation
            open_ends.append(joined([f"for {name}, ", _why(failure)]))
    if open_ends:
        return _open(open_ends)
    try:
        return Attempt(Verdict.PROVED, "", (*map(Conclusion, relied + goals.well_posed()), *steps))
    except _FAILURES as failure:
        return _open([joined(["for the claim to be well posed, ", _why(failure)])])


def _open(reasons: Sequence[str]) -> Attempt:
    first, *rest = reasons
    others = tuple(joined(["Also no proof: ", why]) for why in rest[:4])
    return Attempt(Verdict.UNDECIDED, joined(["no proof: ", first]), notes=others)


def _why(failure: Exception) -> str:
    return failed(failure) if isinstance(failure, RejectedError) else failure.args[0]


def _lemmas(claim: Claim) -> list[Known]:
    """What the claims among its lemmas say of every input."""
    known = []
    for lemma in (x for x in claim.lemmas if isinstance(x, Claim)):
        try:
            inner = _lemmas(lemma)
            for case in (c for build in lemma.builders.values() for c in Case.all(lemma, build)):
                goals = Goals(case, ProofSearch(case, inner))
                names = [n for n in EXTREMES if n in goals.of_inputs]
                firsts = [next(goals.prove(n)) for n in names if lemma.bounds[n].relation != "O"]
                if names:
                    known.append(Known(goals.subject, tuple(s for s, every in firsts if every)))
        except _FAILURES as failure:
            raise NoProofError(joined([f"its lemma {lemma.id} is open: ", _why(failure)])) from None
    return known


def _refutation(examine: Examiner, goals: Goals, name: str) -> Attempt | None:
    """Look for a fault of a size or a measure, whose formula can be followed far out."""
    claim = examine.claim
    try:
        if goals.counted(name) is None or claim.functions:
            return None
        if claim.about == "statement" and goals.case.build:
            return None
        if claim.bounds[name].relation != "O":
            failure = counterexamples.broken_formula(examine, goals, name)
            return Attempt(Verdict.REFUTED, "", failure=failure) if failure else None
        found = counterexamples.broken_order(goals, name)
    except _FAILURES:
        return None
    return Attempt(Verdict.REFUTED, found[0], (Conclusion(found[1], name),)) if found else None
