"""Check a claim at one value of its parameters: build, measure, certify, compare."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from foldproof.claims.instances.quantities import QUANTITIES, Trial, own_measure
from foldproof.claims.instances.records import Instance, weakest
from foldproof.claims.stating.claim import Builder, Claim
from foldproof.claims.stating.parameters import described, exact, is_number, unassumed
from foldproof.claims.stating.values import Values
from foldproof.display.formulas import text
from foldproof.errors import InputError, TooLargeError
from foldproof.network import Network
from foldproof.numbers.symbolic import Point, expression, holds, value
from foldproof.verdict import Verdict


@dataclass(frozen=True)
class Examiner:
    """Calling it checks one instance. With `at`, the error is taken at that input alone."""

    claim: Claim
    time_limit: float
    at: tuple[Any, ...] | None = None

    def __call__(self, given: Point) -> Instance:
        values = Values(point := dict(given))
        with self.claim.origin.blamed(f" (at {described(given)})" if given else ""):
            if objection := self.complete(values):
                return Instance(point, Verdict.UNDECIDED, skipped=objection)
            attempts = []
            for design, build in self.claim.builders.items() or [(None, None)]:
                try:
                    attempts.append(replace(self._attempt(build, values), design=design))
                except TooLargeError as error:
                    attempts.append(
                        Instance(point, Verdict.UNDECIDED, (), design, skipped=str(error))
                    )
                if attempts[-1].verdict == "certified":
                    break
        exists = self.claim.about == "statement" and self.claim.builders
        return _existence(attempts) if exists else attempts[0]

    def completed(self, given: Point) -> Point | None:
        """The parameters with the derived values, if the claim covers them."""
        values = Values({axis.name: given[axis.name] for axis in self.claim.axes})
        return None if self.complete(values) else values.point

    def complete(self, values: Values) -> str | None:
        """Add the derived values, or say why the claim does not cover the parameters."""
        point = values.point
        for axis in self.claim.axes:
            if objection := axis.objection(point[axis.name]):
                return objection
        waiting = list(self.claim.hypotheses)
        for symbol, rule in ((None, None), *self.claim.derived.items()):
            if symbol is not None:
                point[symbol.name] = self._derive(symbol.name, rule, values)
                if objection := unassumed(symbol, point[symbol.name]):
                    return objection
            # Hypotheses come as early as they can: they may be what keeps a later formula finite.
            for ready in [h for h in waiting if {s.name for s in h.free_symbols} <= point.keys()]:
                waiting.remove(ready)
                if not (met := holds(ready, point)):
                    how = "cannot decide" if met is None else "outside"
                    return f"{how} the hypothesis {text(ready)}"
        return None

    def _derive(self, name: str, rule: Any, values: Values) -> Any:
        # A measure may be no more than a derived value, so then it matters how that was found.
        watch = bool(self.claim.measures) and not self.claim.origin.is_ours
        amount, values.bases[name] = values.apply(rule, watch=watch)
        if isinstance(amount, float):
            amount = expression(amount, name)  # which refuses a rounded one, such as 1 / n
        amount = exact(value(amount, values.point) if amount is rule else amount, name)
        if not is_number(amount):
            raise InputError(f"{name} is not a rational number; put its formula in its place")
        return amount

    def _attempt(self, build: Builder | None, values: Values) -> Instance:
        claim = self.claim
        network = values.resolve(build)
        if build is not None and not isinstance(network, Network):
            raise InputError(f"build returned {type(network).__name__}; it must return a Network")
        trial = Trial(claim, values, network, self.time_limit, self.at)
        found = {name: own_measure(trial, name) for name in claim.bounds if name in claim.measures}
        rest = [name for name in QUANTITIES if name in claim.bounds and name not in found]
        for name in rest:
            # A network that is too large shows nothing about existence, whatever its error.
            missed = any(c.verdict == "refuted" for c in found.values())
            # And where a proof has found a size to fail, the network may be very deep.
            enough = claim.about == "statement" or claim.needs_proof
            if not (missed and enough and "target" in QUANTITIES[name].needs):
                found[name] = QUANTITIES[name].compare(trial, name)
        comparisons = tuple(found[name] for name in claim.bounds if name in found)
        verdict = weakest(c.verdict for c in comparisons if c.relation != "O")
        # Where only another bound is broken, the worst input is no witness.
        point = trial.witness or (trial.worst if verdict != "refuted" else None)
        notes = tuple(trial.notes)
        return Instance(values.point, verdict, comparisons, None, point, notes, None, trial.subject)


def _existence(attempts: list[Instance]) -> Instance:
    """One network that meets every bound shows that one exists; those that fail show nothing."""
    built = [attempt for attempt in attempts if not attempt.skipped] or attempts
    last = built[-1]
    failures = [f for f in attempts if f.verdict != "certified" and (f.design or not f.skipped)]
    notes = (*map(_failure, failures), *last.notes)
    if last.verdict != "refuted":
        return replace(last, notes=notes)
    open_ended = [
        replace(c, verdict=Verdict.UNDECIDED) if c.verdict == "refuted" else c
        for c in last.comparisons
    ]
    return replace(last, verdict=Verdict.UNDECIDED, comparisons=tuple(open_ended), notes=notes)


def _failure(attempt: Instance) -> str:
    name = f"The {attempt.design} network" if attempt.design else "The network"
    if attempt.skipped:
        return f"{name} is skipped: {attempt.skipped}."
    broken = [c.quantity for c in attempt.comparisons if c.verdict == "refuted"]
    if broken:
        return f"{name} misses the bound on {' and '.join(broken)}, which refutes no existence."
    return f"{name} is not certified."
