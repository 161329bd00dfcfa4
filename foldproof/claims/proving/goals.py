"""What must be shown for one case of a claim. Every step that a search offers is held to it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, Protocol

import sympy

from foldproof.claims.family.case import Case, NoProofError
from foldproof.claims.stating.claim import SIZES
from foldproof.claims.stating.parameters import described, unassumed
from foldproof.claims.stating.values import is_function
from foldproof.display.escapes import joined
from foldproof.display.formulas import formula as shown
from foldproof.network.calculus import Net
from foldproof.network.outline import inside
from foldproof.network.weights import exactly, symbolic
from foldproof.numbers.symbolic import as_sympy
from foldproof.proofs.trusted import facts
from foldproof.proofs.trusted.checker import RejectedError, concluding
from foldproof.proofs.trusted.orders import within_order
from foldproof.proofs.trusted.statements import (
    Subject,
    attained,
    counted_weights,
    declaration,
    defined,
    exists,
    gap,
    related,
    values_of_f,
)
from foldproof.proofs.trusted.steps import Statement, Step, letter

EXTREMES = ("error", "relative_error", "max_output", "min_output")
"""The quantities that are the largest or least value of something over the domain."""
_OF_INPUTS = {*EXTREMES, "pieces", "lipschitz"}


class Search(Protocol):
    """Finds steps, or raises RejectedError. Nothing that it returns is believed."""

    @property
    def named(self) -> frozenset[Net]:
        """The parts of the network that are to be functions of their own."""

    def step(self, goal: Statement, quantity: str | None, title: str) -> Step:
        """A step for a goal that belongs to a bound, or for None to the claim as a whole."""

    def attaining(
        self, goal: Statement, subject: Subject, quantity: str, title: str
    ) -> tuple[Sequence[Any], Step]:
        """An input at which the goal holds, and the step that shows it."""

    def ratios(self, quantity: str) -> Sequence[float]:
        """What the constant of an order may be."""


@dataclass(frozen=True)
class Goals:
    """The bounds of one case of a claim."""

    case: Case
    search: Search

    @cached_property
    def subject(self) -> Subject:
        """The network as a function."""
        return Subject.of(self.case.network, self.search.named)

    @property
    def of_inputs(self) -> set[str]:
        """The bounded quantities that are about that function."""
        return (self.case.claim.bounds.keys() - self.case.claim.measures.keys()) & _OF_INPUTS

    def counted(self, name: str) -> Any:
        """A size or a measure as a formula, or None for any other quantity."""
        rule = self.case.claim.measures.get(name)
        if is_function(rule):
            raise NoProofError(f"the measure {name} is a Python function; give its formula")
        if rule is not None:
            return self.case.at(rule)
        return as_sympy(getattr(self.case.network.size, name)) if name in SIZES else None

    def may_be_fewer(self, name: str) -> list[Any]:
        """The weights that a size counts, and that might be zero."""
        if name not in ("weights", "shared_weights"):
            return []
        calls = (getattr(part, "call", ("",))[0] for part in inside(self.case.network))
        # The last stage of a repeat is counted as stored even where `pick` has cut it down.
        spare = [sympy.S.Zero] if name == "shared_weights" and "pick" in calls else []
        return counted_weights(self.case.network) + spare

    def admissible(self) -> list[Step]:
        """What the builder has relied on: that each count is one, and that f has those values."""
        case, steps = self.case, []
        _ = case.build and case.network
        relied = (related(count, "≥", low) for count, low in case.least.items())
        for c in (c for c in relied if c not in case.given):
            steps.append(
                self._shown(Statement(case.given, (c,)), None, "the count is large enough")
            )
        for kind in (kind for kind in case.claim.functions.values() if not kind.flat_outside):
            read = list(values_of_f(case.network)) if case.build else []
            if self.of_inputs & {"error", "relative_error"}:
                region = case.region(self.subject)
                read += [(x, region) for x, _ in values_of_f(tuple(case.targets(self.subject)))]
            for value, where in dict.fromkeys(read):
                steps.append(self._has_value(value, where, kind.order))
        return steps

    def _has_value(self, value: Any, where: tuple[Any, ...], order: int) -> Step:
        indices = {s: sympy.Symbol(s.name) for s in value.free_symbols}
        sides, told = self.case.class_sides, shown(value.xreplace(indices))
        if (facts.order_of(value) or 0) > order:
            raise NoProofError(
                joined(["it uses ", told, ", a derivative beyond those of the class"])
            )
        if len(value.args) != len(sides):
            raise NoProofError(joined(["it uses ", told, f", but the box has {len(sides)} sides"]))
        point = map(exactly, value.args)
        inside = (facts.between(*side, t) for side, t in zip(sides, point, strict=True))
        goal = Statement((*self.case.given, *where), tuple(chain(*inside)))
        try:
            return self._shown(goal, None, "f is read inside its domain")
        except RejectedError:
            raise NoProofError(
                joined(["it uses ", told, ", which may lie outside the domain"])
            ) from None

    def well_posed(self) -> list[Step]:
        """That the claim means something at all its parameters, and not only at the first few.

        To the checker 1/0 is some number, and all is true on an empty domain.
        """
        values = (
            self._shown(goal, None, "the claim's formulas have a value") for goal in self._needs()
        )
        return [*values, *self.as_declared()]

    def as_declared(self) -> list[Step]:
        """That the declaration of a derived symbol leaves out no values of the parameters."""
        title = "a derived parameter is of its declared kind"
        return [self._shown(goal, None, title) for goal in self._declarations()]

    def prove(self, name: str) -> Iterator[tuple[Step, bool]]:
        """Steps that make up the bound, and whether each is about every input."""
        case, bound = self.case, self.case.claim.bounds[name]
        fixed = described({n: x for n, x in case.chosen.items() if not symbolic(x)})
        title = f"the {'' if name == 'width' else 'number of '}{name}" if name in SIZES else name
        title = title.replace("_", " ") + (f" for {fixed}" if fixed else "")
        formula = case.at(bound.formula)
        if bound.relation != "O":
            yield from self._compared(name, bound.relation, formula, case.given, title)
            is_ratio = name in self.of_inputs & {"relative_error", "lipschitz"}
            if is_ratio and not formula.is_nonnegative:  # it leaves out 0/0, which may be all
                signed = Statement(case.given, (related(formula, "≥", 0),))
                yield self._shown(signed, name, f"{title}, the sign of its bound"), False
            return

        def at_most(limit: Any, large: tuple[Any, ...]) -> Step:
            given = (*case.given, *large)
            if name in case.claim.measures:  # an order bounds the absolute value
                says = related(abs(self.counted(name)), "≤", limit)
                return self._shown(Statement(given, (says,)), name, title)
            return next(self._compared(name, "≤", limit, given, title))[0]

        if name in ("min_output", "max_output") and name not in case.claim.measures:
            raise NoProofError(f"the order of {name} is not proved; state a bound")
        if not any(axis.is_endless for axis in case.claim.axes):
            raise NoProofError(
                "an order says nothing of a finite range; use Integers, or a constant"
            )
        # Under a hypothesis, "for all large values" might leave out all but a few.
        narrowed = case.claim.hypotheses or case.claim.derived
        endless = sum(axis.is_endless for axis in case.claim.axes)
        growing = [] if narrowed and endless > 1 else [*case.growing]
        yield within_order(at_most, formula, self.search.ratios(name), growing), False

    def _shown(self, goal: Statement, quantity: str | None, title: str) -> Step:
        return concluding(self.search.step(goal, quantity, title), goal)

    def _needs(self) -> Iterator[Statement]:
        case, claim = self.case, self.case.claim
        formulas = [
            *claim.derived.values(),
            *(bound.formula for bound in claim.bounds.values()),
            *(x for n, x in claim.measures.items() if n in claim.bounds and not is_function(x)),
            *(x for kind in claim.functions.values() for x in kind.formulas),
        ]
        needed = [c for e in formulas for c in defined(case.at(e))]
        needed += exists(case.network) if case.build else []
        for kind in claim.functions.values():
            needed += [case.at(kind.formulas[0]) >= 0, *(b >= a for a, b in case.class_sides)]
        for low, high in case.sides(self.subject) if self.of_inputs else ():
            needed += [*defined(low), *defined(high)]
            needed += [high - low >= 0] if not (low.is_infinite or high.is_infinite) else []
        if says := tuple(c for c in dict.fromkeys(needed) if c is not sympy.true):
            yield Statement(case.given, says)
        aimed = self.of_inputs & {"error", "relative_error"}
        if aimed and (says := tuple(case.target_needs(self.subject))):
            yield Statement((*case.given, *case.region(self.subject)), says)

    def _declarations(self) -> Iterator[Statement]:
        """That each derived symbol is what it is declared to be, which the checker takes it for."""
        case, derived = self.case, list(self.case.claim.derived)
        for k, symbol in enumerate(derived):
            amount = case.at(case.claim.derived[symbol])
            if not symbolic(case.values[symbol.name]):
                if lack := unassumed(symbol, int(amount)):
                    raise NoProofError(f"{lack}, but is {amount}; rule that out by a hypothesis")
                continue
            twin, declared = letter(symbol.name), symbol.assumptions0
            read = {kind: True for kind in _READ if declared.get(kind)}
            beyond = declared.items() - sympy.Dummy(real=True, **read).assumptions0.items()
            for kind in (kind for kind, so in beyond if getattr(amount, f"is_{kind}") != so):
                raise NoProofError(f"it is not known whether {symbol} is {kind}; declare it less")
            unknown = {kind: True for kind in read if not getattr(amount, f"is_{kind}")}
            earlier = [c for c in case.given if not c.has(*derived[k + 1 :])]
            given = tuple(c.xreplace({symbol: twin}) for c in earlier)
            if says := declaration(sympy.Dummy(**unknown), amount):
                yield Statement(given, tuple(says))

    def _compared(
        self, name: str, relation: str, limit: Any, given: tuple[Any, ...], title: str
    ) -> Iterator[tuple[Step, bool]]:
        if (amount := self.counted(name)) is not None:
            nonzero = self.may_be_fewer(name) if relation in ("=", "≥") else []
            says = [sympy.Ne(w, 0, evaluate=False) for w in nonzero]
            goal = Statement(given, (*says, related(amount, relation, limit)))
            yield self._shown(goal, name, title), False
        elif name in EXTREMES:
            yield from self._extreme(name, relation, limit, given, title)
        elif name == "pieces":
            count = self.subject.pieces(*self.case.sides(self.subject)[0])
            goal = Statement(given, (related(count, relation, limit),))
            about = f"{title}, of the repeated map that the network only scales and shifts"
            yield self._shown(goal, name, about), False
        elif (name, relation, len(self.subject.point)) == ("lipschitz", "≤", 1):
            (x,), y, region = self.subject.point, letter("y"), self.case.region(self.subject)
            both = (*region, *(c.xreplace({x: y}) for c in region), related(x, "≤", y))
            rises = (gap(g.xreplace({x: y}), g) for g in self.case.outputs(self.subject))
            steep = related(sum(rises), "≤", limit * (y - x))
            yield self._shown(Statement((*given, *both), (steep,)), name, title), False
        else:
            raise NoProofError("no rule covers this quantity; state it for a finite range")

    def _extreme(
        self, name: str, relation: str, limit: Any, given: tuple[Any, ...], title: str
    ) -> Iterator[tuple[Step, bool]]:
        case, subject = self.case, self.subject
        region, sides, outputs = case.region(subject), case.sides(subject), case.outputs(subject)
        pairs = [(g, limit) for g in outputs]
        if name.endswith("error"):
            unit = abs if name == "relative_error" else lambda _: 1
            targets = zip(outputs, case.targets(subject), strict=True)
            pairs = [(gap(g, f), limit * unit(f)) for g, f in targets]
        # A supremum is at most a bound if every value is, and at least if some value is.
        every, some = ("≥", "≤") if name == "min_output" else ("≤", "≥")
        compact = all(end.is_finite is not False for side in sides for end in side)
        if (name == "relative_error" and relation != "≤") or (relation == "<" and not compact):
            raise NoProofError(f"only an upper bound with ≤ is proved for {name} on this domain")
        if relation != some and (relation, name) != ("<", "min_output"):
            says = tuple(related(a, every if relation == "=" else relation, b) for a, b in pairs)
            yield self._shown(Statement((*given, *region), says), name, title), True
        if relation != every and (relation != "<" or name == "min_output"):
            if not (compact and subject.point):
                raise NoProofError(
                    f"{name} is shown to be attained only in a fixed, bounded domain"
                )
            reached = [related(a, some if relation == "=" else relation, b) for a, b in pairs]
            goals = [Statement(given, (*region, c)) for c in reached]
            yield self._attained(goals, name, f"{title}, attained"), False

    def _attained(self, goals: Sequence[Statement], name: str, title: str) -> Step:
        """That some input meets one of the goals."""
        goal, *others = goals
        try:
            witness, step = self.search.attaining(goal, self.subject, name, title)
            return concluding(step, attained(goal.given, self.subject.point, witness, goal.says))
        except RejectedError:
            if not others:
                raise
        return self._attained(others, name, title)


_READ = ("integer", "positive", "nonnegative", "negative", "nonpositive")
"""The assumptions that the checker reads."""
