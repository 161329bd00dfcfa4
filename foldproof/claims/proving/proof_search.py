"""Look for the steps that the goals of a claim ask for. Nothing here is trusted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from foldproof.claims.family.case import Case
from foldproof.claims.instances.records import Instance
from foldproof.claims.proving.goals import EXTREMES
from foldproof.claims.stating.claim import Claim
from foldproof.network.calculus import Net
from foldproof.network.outline import levels
from foldproof.numbers.symbolic import as_sympy, expression
from foldproof.proofs.inequalities import settle
from foldproof.proofs.lemmas import Known, Lemma, with_lemmas
from foldproof.proofs.prover import Prover
from foldproof.proofs.trusted import facts
from foldproof.proofs.trusted.statements import Subject, attained, gap, related
from foldproof.proofs.trusted.steps import Statement, Step, Use
from foldproof.proofs.writing import calls, show, uses


@dataclass(frozen=True)
class ProofSearch:
    """The search for one case of a claim."""

    case: Case
    known: Sequence[Known] = ()
    """What the claim's lemmas say."""
    instances: Sequence[Instance] = ()

    @property
    def named(self) -> frozenset[Net]:
        return self._lemmas[0]

    def step(self, goal: Statement, quantity: str | None, title: str) -> Step:
        claim = self.case.claim
        if quantity is None:
            return Prover(hints=self._hints).prove(goal, title)
        if quantity in claim.proof:
            return show(goal.says, goal.given, claim.proof[quantity](), title)
        if quantity == "pieces":
            return self._prover(goal, quantity).count_pieces(goal, title)
        if quantity in (*EXTREMES, "lipschitz") and quantity not in claim.measures:
            return self._prover(goal, quantity).prove(goal, title)
        return settle(goal, self._hints, title)

    def attaining(
        self, goal: Statement, subject: Subject, quantity: str, title: str
    ) -> tuple[Sequence[Any], Step]:
        case = self.case
        hint = case.traced(case.claim.hint, "the hint")
        hint = hint and [expression(as_sympy(x), "the hint") for x in hint]
        if hint and quantity in case.claim.proof:
            at = attained(goal.given, subject.point, hint, goal.says)
            return hint, self.step(at, quantity, title)
        prover = self._prover(goal, quantity)
        return prover.reach(goal.given, subject.point, case.sides(subject), goal.says, title, hint)

    def ratios(self, quantity: str) -> Sequence[float]:
        found = (c for x in self.instances for c in x.comparisons if c.quantity == quantity)
        return [c.ratio or 0 for c in found]

    @cached_property
    def _lemmas(self) -> tuple[frozenset[Net], tuple[Lemma, ...]]:
        if self.case.claim.proof:  # its steps speak of the network as a whole
            return frozenset(), ()
        return with_lemmas(self.case.network, self.known)

    @property
    def _hints(self) -> tuple[Use, ...]:
        return uses(x for x in self.case.claim.lemmas if not isinstance(x, Claim))

    def _prover(self, goal: Statement, quantity: str) -> Prover:
        guess = self._guess(goal.says[0].rhs) if quantity == "error" else None
        return Prover(self._lemmas[1], self._hints, self.case.claim.invariant, guess)

    def _guess(self, limit: Any) -> Any:
        """For a tree or a sum: the bound itself at each level, inside the box of the inputs."""
        subject = Subject.of(self.case.network, self.named)
        wholes = [] if subject.point else list(calls(self.case.targets(subject)))
        if not wholes:
            return None
        count, boxes = wholes[0].args[0] + 1, self.case.region(subject)
        kept = wholes[0].func.__name__ == "product"
        sides = [c.args for c in boxes if isinstance(c, facts.Within) and kept]

        def invariant(level: Any, leaves: Any, exact: Any, value: Any) -> list[Any]:
            bound = limit.xreplace({levels(count): level}).subs(count, leaves)
            inside = [c for x in (exact, value) for a, b in sides for c in (x >= a, x <= b)]
            return [related(gap(value, exact), "≤", bound), *inside]

        return invariant
