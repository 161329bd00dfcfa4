"""Check a claim at one value of its parameters: build, measure, certify, compare."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from foldproof.claims.family.family import Family
from foldproof.claims.family.members import NotAMemberError
from foldproof.claims.instances.quantities import Trial, compared
from foldproof.claims.instances.records import Instance, weakest
from foldproof.claims.stating.claim import SIZES, Claim
from foldproof.claims.stating.coverage import coverage
from foldproof.claims.stating.parameters import described
from foldproof.claims.stating.values import Values
from foldproof.errors import TooLargeError
from foldproof.verdict import Verdict


@dataclass(frozen=True)
class Examiner:
    """Calling it checks one instance. With `at`, a quantity is taken at that input alone."""

    claim: Claim
    families: Mapping[str | None, Family]
    """One for each builder, by its name."""
    time_limit: float
    at: tuple[Any, ...] | None = None

    @classmethod
    def of(cls, claim: Claim, time_limit: float, at: tuple[Any, ...] | None = None) -> Examiner:
        builders = claim.builders or dict.fromkeys([None])
        return cls(claim, {name: Family(claim, x) for name, x in builders.items()}, time_limit, at)

    @cached_property
    def parts(self) -> list[Examiner]:
        """One for each of the claim's cases."""
        return [Examiner.of(part, self.time_limit, self.at) for part in self.claim.parts]

    @property
    def has_met_a_stranger(self) -> bool:
        """Whether a builder has returned a network that is not its outline."""
        own = any(any(family.faults.values()) for family in self.families.values())
        return own or any(part.has_met_a_stranger for part in self.parts)

    def __call__(self, given: Values) -> Instance:
        where = described({axis.name: given[axis.name] for axis in self.claim.settable})
        with self.claim.origin.blamed(f" (at {where})" if where else ""):
            values, objection, outside = coverage(self.claim, given)
            for part in self.parts:
                if not coverage(part.claim, given).outside:
                    return part(given)
            if self.parts and not objection:
                objection = "none of the claim's cases covers these values"
            if objection:
                return Instance(values, Verdict.UNDECIDED, skipped=objection, outside=outside)
            attempts = []
            for design, family in self.families.items():
                try:
                    found = self._attempt(family, values)
                except (TooLargeError, NotAMemberError) as error:
                    found = Instance(values, Verdict.UNDECIDED, skipped=str(error))
                attempts.append(replace(found, design=design))
                if found.verdict == "certified":
                    break
        exists = self.claim.about == "statement" and self.claim.builders
        return _existence(attempts) if exists else attempts[0]

    def _attempt(self, family: Family, values: Values) -> Instance:
        claim = self.claim
        trial = Trial(claim, values, family.at(values), self.time_limit, self.at)
        cheap = [name for name in claim.bounds if name in SIZES or name in claim.measures]
        found = {name: compared(trial, name) for name in cheap}
        # A network that is too large shows nothing about existence, whatever its error.
        # And where a proof has found a size to fail, the network may be very deep.
        missed = any(c.verdict == "refuted" for c in found.values())
        if not (missed and (claim.about == "statement" or claim.needs_proof)):
            found |= {name: compared(trial, name) for name in claim.bounds if name not in found}
        comparisons = tuple(found[name] for name in claim.bounds if name in found)
        verdict = weakest(c.verdict for c in comparisons if c.relation != "O")
        # Where only another bound is broken, the worst input is no witness.
        point = trial.witness or (trial.worst if verdict != "refuted" else None)
        notes = tuple(trial.notes)
        return Instance(values, verdict, comparisons, None, point, notes, None, trial.subject)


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
