"""Refute a context by distinguishing cases, until each is a matter of linear arithmetic.

Z3 takes each monomial for an unknown. Where it finds a solution, that is ruled out by a fact on
whole numbers or on functions, or by a conflict among products. Then the cases are written out.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations
from typing import Any

import z3
from flint import arb, ctx

from foldproof.numbers.exact import to_fraction
from foldproof.proofs.coq.conflicts import conflict
from foldproof.proofs.coq.context import BY_CASES, Context, applied, congruence, conjuncts
from foldproof.proofs.coq.rows import Known, Product, Script, single, unknowns
from foldproof.proofs.coq.terms import (
    AND,
    FALSE,
    IMPLIES,
    NOT,
    OR,
    RELATIONS,
    NoReplayError,
    Term,
    call,
    chained,
    eq,
    le,
    lt,
    number,
    unchained,
)
from foldproof.proofs.trusted.polynomials import ONE, Monomial, Polynomial

_ROUNDS = 600
"""The most solutions that are ruled out for one step."""
_CASES = 4000
_NEAR = 3
"""A whole amount is cut only so near to what it is compared with, or cuts might never end."""
_ENCLOSED = {"ln": arb.log, "PI": arb.pi} | {
    name: getattr(arb, name) for name in ("exp", "sqrt", "sin", "cos", "tan", "atan")
}
_BY_INTERVALS = (
    "ltac:(repeat match goal with V := _ |- _ => subst V end; split; interval with (i_prec 90))"
)

Lemma = tuple[Term, str, tuple[Known, ...]]
"""A formula, its proof, and what that needs."""


class Refutation:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.solver = z3.SimpleSolver(z3.Context())
        self.solver.set("core.minimize", True)
        self.monomials: dict[Monomial, Any] = {}
        self.switches: dict[Term, Any] = {}
        self.learnt: list[Known] = []
        self.tried: set[Term] = set()
        self.cases = 0

    def proved(self, goal: Term) -> Known:
        """Assume that the goal fails, and refute that."""
        context = self.context
        fails = context.opened(Known(call(NOT, goal), next(context.names)))
        context.read(fails.formula)
        assumed = list(conjuncts(replace(fails, line="")))
        for _ in range(_ROUNDS):
            facts = [*context.facts, *assumed]
            if core := self._core(facts):
                script = self._split(core)
                text = f"apply NNPP; intro {fails.proof}. {fails.line}\n{script.text}"
                return context.asserted(goal, Script(text, script.needs))
            self._rule_out(self.solver.model(), facts)
        raise NoReplayError(f"it has more than {_ROUNDS} cases that are not linear")

    def _linear(self, p: Polynomial) -> Any:
        where = self.solver.ctx
        terms = [z3.RealVal(p.constant, where)]
        for monomial, c in p.terms:
            if monomial and monomial not in self.monomials:
                self.monomials[monomial] = z3.FreshReal(ctx=where)
            terms += [z3.RealVal(c, where) * self.monomials[monomial]] if monomial else []
        return z3.Sum(terms)

    def _switch(self, formula: Term) -> Any:
        """A truth value that implies the formula. It is true where the formula is at hand."""
        if formula not in self.switches:
            head, where = formula.head, self.solver.ctx
            if head in (AND, OR):
                meaning = (z3.And if head == AND else z3.Or)(*map(self._switch, formula.args))
            elif head in RELATIONS:
                p = self._linear(self.context.normal(self.context.gap(formula)))
                meaning = p > 0 if head == "<" else p >= 0 if head == "<=" else p == 0
            elif head == NOT:
                meaning = z3.Not(self._switch(formula.args[0]))
            else:
                meaning = z3.BoolVal(formula != FALSE, where)
            self.switches[formula] = z3.FreshBool(ctx=where)
            self.solver.add(z3.Implies(self.switches[formula], meaning))
        return self.switches[formula]

    def _conflict(self, facts: Sequence[Known]) -> bool:
        return bool(self.solver.check([self._switch(x.formula) for x in facts]) == z3.unsat)

    def _core(self, facts: Sequence[Known]) -> list[Known]:
        """Some of the facts that conflict, or none."""
        if not self._conflict(facts):
            return []
        owners = {self.switches[known.formula].get_id(): known for known in reversed(facts)}
        return sorted(
            (owners[x.get_id()] for x in self.solver.unsat_core()), key=lambda k: k.serial
        )

    def _rule_out(self, model: Any, facts: Sequence[Known]) -> None:
        context = self.context

        def value(t: Term) -> Fraction:
            return model.eval(self._linear(context.value(t)), True).as_fraction()

        def holds(formula: Term) -> bool:
            return z3.is_true(model.eval(self._switch(formula), True))

        def chosen(formula: Term) -> list[Term]:
            if formula.head == OR:
                return chosen(next(filter(holds, formula.args)))
            if formula.head == AND:
                return [x for part in formula.args for x in chosen(part)]
            return [formula] if formula.head in RELATIONS else []

        case = list(dict.fromkeys(x for known in facts for x in chosen(known.formula)))
        amounts = list(self._whole_amounts(case))
        cuts = [
            self._cut(t, math.floor(x))
            for t, shift in amounts
            if (x := value(t)).denominator > 1 and abs(x + shift) < _NEAR
        ]
        pairs = list(self._pairs())
        clashes = [
            self._congruence(a, b)
            for a, b in pairs
            if all(value(s) == value(t) for s, t in zip(a.args, b.args, strict=True))
            and (holds(a) != holds(b) if a in context.conditions else value(a) != value(b))
        ]
        if self._add(clashes) or self._add(cuts[:1]) or self._learn(case):
            return
        # Products may force what the linear solution does not show.
        last_resorts = (
            (self._congruence(a, b) for a, b in pairs),
            (self._cut(t, math.floor(k - shift)) for t, shift in amounts for k in (-1, 0)),
            self._enclosures(),
            (
                _trichotomy(*x.args)
                for x in case
                if x.head == "<=" and value(x.args[0] - x.args[1]) == 0
            ),
        )
        if not any(map(self._add, last_resorts)):
            raise NoReplayError("no certificate was found for one of its cases")

    def _add(self, lemmas: Any) -> bool:
        new = [lemma for lemma in lemmas if lemma[0] not in self.tried]
        for formula, proof, needs in new:
            self.tried.add(formula)
            self.context.know(formula, proof, *needs)
        return bool(new)

    def _learn(self, case: Sequence[Term]) -> bool:
        """Rule out some of these comparisons, by their products."""
        context = self.context
        always = {known.formula: known for known in context.facts}
        given = [always.get(x) or Known(x, next(context.names)) for x in case]
        named = (
            x.args[0] for c in case for x in c.parts() if x.head == "^" and x.args[1].head == "2"
        )
        found = conflict(context, [*map(context.row, given)], map(context.multiplied_out, named))
        if found:
            script = context.contradiction(found)
            used = [x for x in script.rests_on() if x in given]
            mine = [x for x in used if x.formula not in always]
            text = "".join(f"intro {x.proof}. " for x in mine) + script.text
            formula = chained(IMPLIES, *(x.formula for x in mine), FALSE)
            self.learnt.append(context.asserted(formula, Script(text, script.needs)))
            self.solver.add(z3.Not(z3.And(*(self._switch(x.formula) for x in used))))
        return bool(found)

    def _whole_amounts(self, case: Sequence[Term]) -> Iterator[tuple[Term, Fraction]]:
        """Whole terms t, each with a number c such that the sign of t + c may matter."""
        context = self.context
        whole = [v for v, t in enumerate(context.terms) if context.whole(t)]
        gaps = [q for x in case for q in (context.gap(x), context.normal(context.gap(x)))]
        gaps += [Polynomial.unknown(v) for v in whole]
        gaps += [Polynomial.unknown(v) - Polynomial.unknown(w) for v, w in combinations(whole, 2)]
        for p in dict.fromkeys(gaps):
            terms = [(m, c) for m, c in p.terms if m]
            if terms and unknowns(p) <= {*whole} and all(k > 0 for m, _ in terms for _, k in m):
                scale = Fraction(
                    math.lcm(*(c.denominator for _, c in terms)),
                    math.gcd(*(c.numerator for _, c in terms)),
                )
                yield (
                    context.written(Polynomial(tuple(terms)) * single((), scale)),
                    p.constant * scale,
                )

    def _cut(self, t: Term, k: int) -> Lemma:
        whole = self.context.whole(t)
        assert whole
        either = call(OR, le(t, k), le(number(k) + 1, t))
        return either, f"({applied('whole_cut', t)} ({k}) {whole.proof})", (whole,)

    def _pairs(self) -> Iterator[tuple[Term, Term]]:
        """Calls of one function whose arguments might be equal."""
        context = self.context
        solved = context.solved
        calls = [
            t for v, t in enumerate(context.terms) if v not in solved and t.head not in BY_CASES
        ]
        for a, b in combinations([*calls, *context.conditions], 2):
            if a.head == b.head != "whole" and not any(
                gap.is_number and gap.terms for gap in context.gaps(a, b)
            ):
                yield a, b

    def _congruence(self, a: Term, b: Term) -> Lemma:
        same = _equivalent if a in self.context.conditions else eq
        conditions, proof = congruence(a, b, same)
        return chained(IMPLIES, *conditions, same(a, b)), proof, ()

    def _enclosures(self) -> Iterator[Lemma]:
        """Bounds on the constants, which the tactic `interval` checks."""
        balls: dict[int, arb] = {}

        def ball(p: Polynomial) -> arb:
            terms = (
                math.prod(
                    (balls.get(v, arb("nan")) ** int(k) for v, k in m), start=arb(c.numerator)
                )
                / c.denominator
                for m, c in p.terms
            )
            return sum(terms, arb(0))

        for v, t in enumerate(self.context.terms):
            with ctx.workprec(128):
                if t.head in _ENCLOSED:
                    args = (ball(self.context.multiplied_out(x)) for x in t.args)
                    balls[v] = _ENCLOSED[t.head](*args)
            if v in balls and balls[v].is_finite() and v not in self.context.solved:
                for scale in (10**3, 10**13):
                    k = math.floor(to_fraction(balls[v].mid()) * scale)
                    ends = le(Fraction(k - 1, scale), t), le(t, Fraction(k + 2, scale))
                    if call(AND, *ends) not in self.tried:
                        yield (
                            call(AND, *ends),
                            _BY_INTERVALS,
                            (),
                        )
                        break

    def _split(self, facts: Sequence[Known]) -> Script:
        """The proof from facts that conflict."""
        plain = [known for known in facts if known.formula.head != OR]
        if plain == facts:
            return self._closed(plain)
        chosen = self._narrowest([known for known in facts if known not in plain], plain)
        name, scripts = next(self.context.names), []
        for case in (Known(x, name) for x in unchained(OR, chosen.formula)):
            parts = [*plain, *conjuncts(case)]
            others = [x for x in facts if x is not chosen and x not in plain]
            scripts.append(self._split(self._core(parts) or self._core([*parts, *others])))
            if case not in scripts[-1].rests_on():
                return scripts[-1]
        pattern = f"[{name} | " * (len(scripts) - 1) + name + "]" * (len(scripts) - 1)
        *first, last = (script.text for script in scripts)
        lines = [f"pose proof {chosen.proof} as {pattern}.", *(f"{{ {x} }}" for x in first), last]
        return Script("\n".join(lines), (chosen, *(x for s in scripts for x in s.needs)))

    def _narrowest(self, choices: Sequence[Known], plain: Sequence[Known]) -> Known:
        """The distinction that leaves the fewest cases open."""
        counts: dict[Known, int] = {}
        for known in choices:
            cases = unchained(OR, known.formula)
            counts[known] = sum(not self._conflict([*plain, Known(x, "")]) for x in cases)
            if counts[known] <= 1:
                break
        return min(counts, key=counts.__getitem__)

    def _closed(self, core: list[Known]) -> Script:
        self.cases += 1
        if self.cases > _CASES:
            raise NoReplayError(f"it has more than {_CASES} cases")
        at_hand = {known.formula: known for known in core}
        for learnt in self.learnt:
            given = unchained(IMPLIES, learnt.formula)[:-1]
            if all(x in at_hand for x in given):
                needs = (learnt, *(at_hand[x] for x in given))
                return Script(f"exact ({' '.join(x.proof for x in needs)}).", needs)
        if core[0].formula.head not in RELATIONS:  # False, or a condition and its negation
            proofs = (x.proof for x in sorted(core, key=lambda x: x.formula.head != NOT))
            return Script(f"exact ({' '.join(proofs)}).", tuple(core))
        return self.context.contradiction([Product(ONE, (self.context.row(x),)) for x in core])


def _equivalent(a: Term, b: Term) -> Term:
    return call(AND, call(IMPLIES, a, b), call(IMPLIES, b, a))


def _trichotomy(a: Term, b: Term) -> Lemma:
    return chained(OR, eq(a, b), lt(a, b), lt(b, a)), applied("trichotomy", a, b), ()
