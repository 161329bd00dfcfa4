"""The networks that one builder stands for.

Where a claim has too many instances to list, the builder is called once, with symbols, and each
instance is that outline with numbers in it. So no instance can contradict a proof. A builder that
takes no symbols, or that answers differently for numbers, is called anew for each instance, and
gets no proof.
"""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from foldproof.claims.family.agreement import check_agreement
from foldproof.claims.family.case import Case, NoProofError
from foldproof.claims.family.members import Member, handed
from foldproof.claims.stating.claim import SIZES, Builder, Claim
from foldproof.claims.stating.values import Values, is_function, resolved, resolved_exactly
from foldproof.errors import InputError
from foldproof.network import Network
from foldproof.network.instances import instance
from foldproof.proofs.trusted.arithmetic import UnreadableError
from foldproof.proofs.trusted.statements import Subject


class Example(NamedTuple):
    """One network of a family, with its target and its domain as the claim gives them."""

    network: Network | None
    target: Any
    domain: Any


@dataclass(eq=False)
class Family:
    claim: Claim
    build: Builder | None
    faults: dict[Case, NoProofError | UnreadableError | None] = field(default_factory=dict)

    @cached_property
    def cases(self) -> list[Case]:
        return Case.all(self.claim, self.build)

    def check(self, case: Case, at: Values | None = None) -> None:
        """Raise NoProofError unless the outline of this case is the builder's at every value."""
        if case not in self.faults or (at and not self.faults[case]):
            of_inputs = self.claim.bounds.keys() - {*SIZES, *self.claim.measures, "max_weight"}
            try:
                check_agreement(case, Subject.of(case.network) if of_inputs else None, at)
                self.faults[case] = None
            except (NoProofError, UnreadableError) as fault:
                self.faults[case] = fault
        if found := self.faults[case]:
            raise found

    def at(self, values: Values) -> Example:
        domain, given = resolved_exactly(self.claim.domain, values), values
        functions: dict[Any, Any] = {}
        member = None
        for f in self.claim.functions:
            member = Member(str(values[f.name]), Case(self.claim, None, values)).checked()
            functions = member.derivatives
            given = {**values, f.name: handed(functions)}
        if case := self._case_of(values):
            network = instance(case.network, case.numbers(values) | functions)
            target = self._target(case, values)
        else:
            network, target = (
                resolved_exactly(self.build, given),
                resolved(self.claim.target, values),
            )
        if self.build is not None and not isinstance(network, Network):
            raise InputError(f"build returned {type(network).__name__}; it must return a Network")
        return Example(network, member.put_into(target) if member else target, domain)

    def _case_of(self, values: Values) -> Case | None:
        if self.build and not self.claim.is_listable:
            with suppress(NoProofError, UnreadableError, StopIteration):
                self.check(case := next(case for case in self.cases if case.covers(values)))
                if any(code.has_tests or code.has_equations for code in case.leaky):
                    self.check(case, values)
                return case if case.has_its_counts(values) else None
        return None

    def _target(self, case: Case, values: Values) -> Any:
        """Put numbers into the text for symbols. In brackets they keep its meaning, as in x/a."""
        if not (is_function(self.claim.target) and "target" in vars(case)):
            return resolved(self.claim.target, values)
        names = {symbol.name: f"({x})" for symbol, x in case.numbers(values).items()}

        def filled(entry: Any) -> Any:
            if not isinstance(entry, str):
                return entry
            return re.sub(r"\b[^\W\d]\w*", lambda word: names.get(word[0], word[0]), entry)

        several = isinstance(case.target, list | tuple)
        return [*map(filled, case.target)] if several else filled(case.target)
