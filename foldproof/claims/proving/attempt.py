"""Settle a claim that has a parameter with no largest value: prove it, or find where it fails."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import sympy

from foldproof.claims.family.case import General, NoProofError
from foldproof.claims.instances.examiner import Examiner
from foldproof.claims.instances.records import Instance
from foldproof.claims.proving import counterexamples as far
from foldproof.claims.proving.goals import Bounds
from foldproof.claims.stating.claim import Builder, Claim
from foldproof.claims.stating.parameters import Parameter, Reals, described
from foldproof.display.escapes import joined
from foldproof.display.formulas import formula
from foldproof.errors import InputError
from foldproof.network.outline import symbolic
from foldproof.numbers.symbolic import Point
from foldproof.proofs import Proof, RejectedError, written
from foldproof.proofs.lemmas import Known
from foldproof.proofs.orders import beyond_order
from foldproof.proofs.printing import failed
from foldproof.proofs.trusted.arithmetic import UnreadableError
from foldproof.proofs.trusted.statements import related
from foldproof.proofs.writing import searching
from foldproof.verdict import Verdict

_FAILURES = (NoProofError, RejectedError, UnreadableError)
_SECONDS = 180
"""The least time that the search for a proof is given."""
_COMPARED = 12
"""The most instances of a case at which the builder is compared with its symbolic network."""
_PROBES = (33, 100)
"""Values at which it is compared in any case."""


@dataclass(frozen=True)
class Attempt:
    """What came of trying to prove a claim."""

    verdict: Verdict
    summary: str
    proof: Proof | None = None
    failure: Instance | None = None
    """An instance that breaks the claim."""
    notes: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()


def attempt(examine: Examiner, instances: Sequence[Instance]) -> Attempt:
    """For a claim whose `instances` so far refute nothing."""
    attempts = []
    for build in examine.claim.builders.values() or [None]:
        with searching(max(examine.time_limit, _SECONDS)):
            attempts.append(_with_builder(examine, build, instances))
        if attempts[-1].verdict != "undecided":
            return attempts[-1]
    failure = far.larger_instance(examine, instances)
    return Attempt(Verdict.REFUTED, "", failure=failure) if failure else attempts[0]


def _with_builder(
    examine: Examiner, build: Builder | None, instances: Sequence[Instance]
) -> Attempt:
    claim, steps, exact, open_ends = examine.claim, [], True, []
    points: list[Point] = []
    try:
        known = _lemmas(claim)
        for case in General.cases(claim, build):
            bounds = Bounds(case, known, [x for x in instances if case.covers(x.parameters)])
            if sympy.false in case.given:
                continue
            compared = _compared(examine, bounds)
            exact &= False not in [case.compare(x, bounds.subject) for x in compared if build]
            points += compared
            for name in claim.bounds:
                try:
                    steps += [step for step, _ in bounds.prove(name)]
                except _FAILURES as failure:
                    if refutation := _refutation(examine, bounds, name):
                        return refutation
                    open_ends.append(_why(failure, name))
            try:
                steps[:0] = [] if open_ends else bounds.well_posed()
            except _FAILURES as failure:
                open_ends.append(joined(["for the claim to be well posed, ", _why(failure)]))
    except _FAILURES as failure:
        open_ends.append(_why(failure))
    if open_ends or not points:
        first, *rest = open_ends or ["no instance meets the hypotheses"]
        others = tuple(joined(["Also no proof: ", why]) for why in rest[:4])
        return Attempt(Verdict.UNDECIDED, joined(["no proof: ", first]), notes=others)
    notes = (
        "The proof is about the network that the builder returns for symbols, with exact weights. "
        f"At {len(points)} small instances it returns the same for numbers"
        f"{'' if exact else ', but for rounding to float64'}.",
    )
    caveats = ("about the exact weights, which float64 rounds",) * (not exact)
    return Attempt(
        Verdict.PROVED,
        _scope(claim),
        written(*steps),
        None,
        notes * bool(build),
        caveats,
    )


def _scope(claim: Claim) -> str:
    """The values that a proof covers: an instance that is skipped lies outside it too."""
    endless = [axis for axis in claim.axes if axis.least is not None]
    ranges = [f"{x.name} ≥ {x.least or int(bool(x.objection(0)))}" for x in endless]
    others = [axis.name for axis in claim.axes if axis.least is None]
    special = [x.name for x in endless if not _is_plain(x.symbol)]
    special += [x.name for x in claim.axes if x.least is None and _skips(x)]
    special += [s.name for s in claim.derived if s.assumptions0.keys() - {"commutative"}]
    where = [*map(formula, claim.hypotheses), *(f"{name} is as declared" for name in special)]
    also = f", and every stated {', '.join(others)}" * bool(others)
    limits = [", where ", joined(where, " and ")] if where else []
    return joined([f"holds for all {', '.join(ranges)}{also}", *limits])


def _is_plain(symbol: sympy.Symbol) -> bool:
    """Whether it takes every count. One that is declared even, say, does not."""
    count = sympy.Dummy(integer=True, positive=True).assumptions0
    return symbol.assumptions0.items() <= count.items()


def _skips(axis: Parameter) -> bool:
    """Whether the declaration of its symbol may rule out some of the stated values."""
    values = axis.values
    if isinstance(values, tuple):
        return any(map(axis.objection, values))
    low, high = (values.low, values.high) if isinstance(values, Reals) else (values[0], values[-1])
    kinds = {"real": True, "integer": isinstance(values, range)}
    kinds |= {"positive": low > 0, "nonnegative": low >= 0}
    kinds |= {"negative": high < 0, "nonpositive": high <= 0}
    widest = sympy.Dummy(**{kind: True for kind, holds in kinds.items() if holds})
    return not axis.symbol.assumptions0.items() <= widest.assumptions0.items()


def _compared(examine: Examiner, bounds: Bounds) -> list[Point]:
    """The first instances of a case, and those at the numbers that stand in the claim's code."""
    case = bounds.case
    if case.build:
        _ = case.network
    if bounds.subject:
        _ = case.domain, case.resolve(case.claim.target, "the target")
    own = [x.parameters for x in bounds.instances if not x.skipped]
    stride = len(own) // _COMPARED + 1
    listed = (examine.completed(point) for point in far.spread(case, range(130)))
    points = own[::stride] or list(islice(filter(None, listed), 2))
    if not points:
        raise NoProofError("no small instance meets the hypotheses, so none can be compared")
    marked = sorted(n + k for n in case.numbers for k in (0, 1) if n + k > 6)[: 2 * _COMPARED]
    # At 1 alone, the text "x/m*n" cannot be told from "x/(m*n)".
    moved = (
        {**points[0], m.name: n}
        for m, low in case.growing.items()
        for n in (low + 1, low + 2, *marked, *_PROBES)
        if all(point[m.name] != n for point in points)
    )
    for point in filter(None, map(examine.completed, moved if case.build else ())):
        with suppress(InputError, OverflowError):  # float64 cannot hold every weight
            if far.is_small(case, point, 20):
                case.compare(point, bounds.subject)
            elif far.is_small(case, point) and not far.has_its_size(case, point):
                raise NoProofError(f"at {described(point)} the builder returns another size")
    return points


def _lemmas(claim: Claim) -> list[Known]:
    """What the claims among its lemmas say of every input."""
    known = []
    for lemma in (x for x in claim.lemmas if isinstance(x, Claim)):
        try:
            inner = _lemmas(lemma)
            for case in (
                c for build in lemma.builders.values() for c in General.cases(lemma, build)
            ):
                bounds = Bounds(case, inner, ())
                names = (
                    n
                    for n, b in lemma.bounds.items()
                    if n.endswith(("error", "output")) and b.relation != "O"
                )
                firsts = [next(bounds.prove(name)) for name in names]
                if bounds.subject:
                    known.append(
                        Known(bounds.subject, tuple(step for step, every in firsts if every))
                    )
        except _FAILURES as failure:
            raise NoProofError(joined([f"its lemma {lemma.id} is open: ", _why(failure)])) from None
    return known


def _why(failure: Exception, name: str = "") -> str:
    cause = failed(failure) if isinstance(failure, RejectedError) else failure.args[0]
    return joined([f"for {name}, ", cause]) if name else cause


def _refutation(examine: Examiner, bounds: Bounds, name: str) -> Attempt | None:
    """Look for a fault of a size or a measure, whose formula can be followed far out."""
    claim, case = examine.claim, bounds.case
    with suppress(*_FAILURES):
        amount = bounds.counted(name)
        if amount is None or (claim.about == "statement" and case.build):
            return None
        if claim.bounds[name].relation != "O":
            failure = far.broken_formula(examine, case, name, amount, not bounds.may_be_fewer(name))
            return Attempt(Verdict.REFUTED, "", failure=failure) if failure else None
        order = case.at(claim.bounds[name].formula)
        zeros = (sympy.Ne(w, 0) for w in bounds.may_be_fewer(name))
        given = [*case.given[len(case.growing) :], *zeros]
        for symbol, rule in reversed([*claim.derived.items()]):
            put = {symbol: case.at(rule)}
            if not (_is_plain(symbol) and put[symbol].is_integer):
                return None
            given = [c.xreplace(put) for c in (*given, related(symbol, "≥", 1))]
            amount, order = amount.xreplace(put), order.xreplace(put)
        plain = all(_is_plain(axis.symbol) for axis in claim.axes if axis.least is not None)
        # An order speaks of large values, so a case with a count of zero cannot refute it.
        large = len(case.growing) == sum(axis.least is not None for axis in claim.axes)
        if large and plain and (found := beyond_order(amount, order, given, case.growing)):
            step, curve = found
            fixed = {n: x for n, x in case.chosen.items() if not symbolic(x)}
            along = described(fixed | {m.name: x for m, x in curve.items() if x != m})
            summary = [
                f"{name} = ",
                formula(amount),
                " is not O(",
                formula(order),
                ")",
                f", along {along}" * bool(along),
            ]
            return Attempt(Verdict.REFUTED, joined(summary), written(step))
    return None
