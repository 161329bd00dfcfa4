"""State each bound of a claim for the checker, and have it proved."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy

from foldproof.claims.family.case import General, NoProofError
from foldproof.claims.instances.quantities import SIZES
from foldproof.claims.instances.records import Instance
from foldproof.claims.stating.parameters import described
from foldproof.claims.stating.values import is_function
from foldproof.network.outline import levels, symbolic
from foldproof.proofs.inequalities import settle
from foldproof.proofs.lemmas import Known, with_lemmas
from foldproof.proofs.orders import within_order
from foldproof.proofs.prover import Prover
from foldproof.proofs.trusted import facts
from foldproof.proofs.trusted.checker import RejectedError
from foldproof.proofs.trusted.statements import (
    Subject,
    defined,
    exists,
    gap,
    related,
    symbolic_weights,
)
from foldproof.proofs.trusted.steps import Statement, Step, Use
from foldproof.proofs.writing import calls, uses

EXTREMES = ("error", "relative_error", "max_output", "min_output")
"""The quantities that are the largest or least value of something over the domain."""


@dataclass(frozen=True)
class Bounds:
    """The bounds of one case of a claim."""

    case: General
    known: Sequence[Known]
    instances: Sequence[Instance]
    """They suggest the constant of an order."""

    @cached_property
    def _named(self) -> tuple[Subject, tuple[Any, ...]]:
        return with_lemmas(self.case.network, self.known)

    @property
    def subject(self) -> Subject | None:
        """The network as a function, if a bound is about that."""
        bounded = self.case.claim.bounds.keys() - self.case.claim.measures.keys()
        return self._named[0] if bounded & {*EXTREMES, "pieces"} else None

    def counted(self, name: str) -> Any:
        """A size or a measure as a formula, or None for any other quantity."""
        rule = self.case.claim.measures.get(name)
        if is_function(rule):
            raise NoProofError(f"the measure {name} is a Python function; give its formula")
        if rule is not None:
            return self.case.at(rule)
        return sympy.S(getattr(self.case.network.size, name)) if name in SIZES else None

    def may_be_fewer(self, name: str) -> list[Any]:
        """The weights that a size counts, and that might be zero."""
        return symbolic_weights(self.case.network) if name in SIZES and "weights" in name else []

    def needs(self) -> Iterator[Statement]:
        """That the claim means something at all its parameters, and not only at the first few.

        To the checker 1/0 is some number, and all is true on an empty domain.
        """
        case, claim, subject = self.case, self.case.claim, self.subject
        bounded = {n: x for n, x in claim.bounds.items() if n not in claim.measures}
        formulas = [
            *claim.derived.values(),
            *(bound.formula for bound in claim.bounds.values()),
            *(x for n, x in claim.measures.items() if n in claim.bounds and not is_function(x)),
        ]
        needed = [c for e in formulas for c in defined(case.at(e))]
        needed += exists(case.network) if case.build else []
        for low, high in case.sides(subject) if subject else ():
            needed += [*defined(low), *defined(high)]
            needed += [high - low >= 0] if not (low.is_infinite or high.is_infinite) else []
        if "relative_error" in bounded:  # it leaves out 0/0, which may be every input
            needed.append(case.at(bounded["relative_error"].formula) >= 0)
        if says := tuple(c for c in dict.fromkeys(needed) if c is not sympy.true):
            yield Statement(case.given, says)
        aimed = bounded.keys() & {"error", "relative_error"}
        if subject and aimed and (says := tuple(case.target_needs(subject))):
            yield Statement((*case.given, *case.region(subject)), says)

    def well_posed(self) -> list[Step]:
        """Steps that show what the claim `needs`."""
        prover = Prover(hints=self._hints)
        return [prover.prove(goal, "the claim's formulas have a value") for goal in self.needs()]

    @property
    def _hints(self) -> tuple[Use, ...]:
        return uses(x for x in self.case.claim.lemmas if not hasattr(x, "bounds"))

    def prove(self, name: str) -> Iterator[tuple[Step, bool]]:
        """Steps that make up the bound, and whether each is about every input."""
        case, bound = self.case, self.case.claim.bounds[name]
        fixed = described({n: x for n, x in case.chosen.items() if not symbolic(x)})
        title = f"the bound on {name}{f' for {fixed}' * bool(fixed)}"
        formula = case.at(bound.formula)
        if bound.relation != "O":
            yield from self._compared(name, bound.relation, formula, case.given, title)
            return

        def at_most(limit: Any, large: tuple[Any, ...]) -> Step:
            given = (*case.given, *large)
            if name in case.claim.measures:  # an order bounds the absolute value
                says = related(abs(self.counted(name)), "≤", limit)
                return settle(Statement(given, (says,)), self._hints, title)
            return next(self._compared(name, "≤", limit, given, title))[0]

        if name in ("min_output", "max_output") and name not in case.claim.measures:
            raise NoProofError(f"the order of {name} is not proved; state a bound")
        ratios = (c.ratio or 0 for x in self.instances for c in x.comparisons if c.quantity == name)
        # Under a hypothesis, "for all large values" might leave out all but a few.
        narrowed = case.claim.hypotheses or case.claim.derived
        growing = [] if narrowed and len(case.growing) > 1 else [*case.growing]
        yield within_order(at_most, formula, ratios, growing), False

    def _compared(
        self, name: str, relation: str, limit: Any, given: tuple[Any, ...], title: str
    ) -> Iterator[tuple[Step, bool]]:
        hints = self._hints
        if (amount := self.counted(name)) is not None:
            nonzero = self.may_be_fewer(name) if relation in ("=", "≥") else []
            says = (
                *(sympy.Ne(w, 0, evaluate=False) for w in nonzero),
                related(amount, relation, limit),
            )
            yield settle(Statement(given, says), hints, f"{title}, counted on the left"), False
            return
        if name not in (*EXTREMES, "pieces"):
            raise NoProofError(f"{name} is not proved for all parameters; state it for a range")
        subject, lemmas = self._named
        prover = Prover(lemmas, hints, self.case.claim.invariant, self._guess(name, limit))
        if name == "pieces":
            ends = self.case.sides(subject)[0]
            yield (
                prover.count_pieces(
                    Statement(given, (related(subject.pieces(*ends), relation, limit),)), title
                ),
                False,
            )
        else:
            yield from self._extreme(prover, name, relation, limit, given, title)

    def _extreme(
        self,
        prover: Prover,
        name: str,
        relation: str,
        limit: Any,
        given: tuple[Any, ...],
        title: str,
    ) -> Iterator[tuple[Step, bool]]:
        case, subject = self.case, self._named[0]
        region, sides, outputs = case.region(subject), case.sides(subject), case.outputs(subject)
        pairs = [(g, limit) for g in outputs]
        if name.endswith("error"):
            unit = abs if name == "relative_error" else lambda _: 1
            pairs = [
                (gap(g, f), limit * unit(f))
                for g, f in zip(outputs, case.targets(subject), strict=True)
            ]
        # A supremum is at most a bound if every value is, and at least if some value is.
        every, some = ("≥", "≤") if name == "min_output" else ("≤", "≥")
        compact = all(end.is_finite is not False for side in sides for end in side)
        if (name == "relative_error" and relation != "≤") or (relation == "<" and not compact):
            raise NoProofError(f"only an upper bound with ≤ is proved for {name} on this domain")
        if relation != some and (relation, name) != ("<", "min_output"):
            says = tuple(related(a, every if relation == "=" else relation, b) for a, b in pairs)
            yield prover.prove(Statement((*given, *region), says), title), True
        if relation != every and (relation != "<" or name == "min_output"):
            if not (compact and subject.point):
                raise NoProofError(
                    f"{name} is shown to be attained only in a fixed, bounded domain"
                )
            hint = case.resolve(case.claim.hint, "the hint") if case.claim.hint else None
            for k, (a, b) in enumerate(pairs, start=1):
                says = (*region, related(a, some if relation == "=" else relation, b))
                try:
                    yield (
                        prover.reach(
                            given, subject.point, sides, says, f"{title} is attained", hint
                        ),
                        False,
                    )
                    return
                except RejectedError:
                    if k == len(pairs):
                        raise

    def _guess(self, name: str, limit: Any) -> Any:
        """For a tree or a sum: the bound itself at each level, inside the box of the inputs."""
        subject = self._named[0]
        if name != "error" or subject.point:
            return None
        wholes = list(calls(self.case.targets(subject)))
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
