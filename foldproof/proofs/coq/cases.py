"""Refute a context by distinguishing cases, until each is a matter of linear arithmetic.

Z3 takes each monomial for an unknown. Where it finds a solution, that is ruled out by a fact on
whole numbers or on functions, or by a conflict among products. Then the cases are written out.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import combinations
from typing import Any

import z3
from flint import arb, ctx

from foldproof.numbers.exact import to_fraction
from foldproof.proofs.coq.conflicts import conflict
from foldproof.proofs.coq.context import Context, applied, congruence, conjuncts
from foldproof.proofs.coq.rows import Known, Product, Script, single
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

_SECONDS = 120
"""The most processor time for one step."""
_CASES = 4000
_EFFORT = 500_000
"""Z3's limit for a question on whole numbers."""
_ENCLOSED = {"ln": arb.log, "PI": arb.pi} | {
    name: getattr(arb, name) for name in ("exp", "sqrt", "sin", "cos", "tan", "atan")
}
_BY_INTERVALS = (
    "ltac:(repeat match goal with V := _ |- _ => subst V end; split; interval with (i_prec 90))"
)

Values = Callable[[Polynomial], Fraction]
Lemma = tuple[Term, str, tuple[Known, ...]]
"""A formula, its proof, and what that needs."""


class Refutation:
    """Proves goals in one context, and keeps what it learns for the next."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.solver = z3.SimpleSolver(z3.Context())
        self.integral = z3.FreshBool(ctx=self.solver.ctx)
        """Whether Z3 is told which monomials are whole. Coq learns of that by cuts alone."""
        self.monomials: dict[Monomial, Any] = {}
        self.switches: dict[Term, Any] = {}
        self.learnt: list[Known] = []
        self.tried: set[Term] = set()
        self.cases, self.deadline = 0, time.process_time() + _SECONDS

    def proved(self, goal: Term) -> Known:
        """Assume that the goal fails, and refute that."""
        context = self.context
        fails = context.opened(Known(call(NOT, goal), next(context.names)))
        context.read(fails.formula)
        assumed = list(conjuncts(replace(fails, line="")))
        while True:
            facts = [*context.facts, *assumed]
            if (core := self._core(facts, integral=True)) and (core := self._with_cuts(core)):
                script = self._split(core)
                text = f"apply NNPP; intro {fails.proof}. {fails.line}\n{script.text}"
                return context.asserted(goal, Script(text, script.needs))
            self._rule_out(facts)

    def _linear(self, p: Polynomial) -> Any:
        where = self.solver.ctx
        terms = (z3.RealVal(c, where) * self._unknown(m) for m, c in p.terms if m)
        return z3.Sum(z3.RealVal(p.constant, where), *terms)

    def _unknown(self, monomial: Monomial) -> Any:
        if monomial not in self.monomials:
            me = self.monomials[monomial] = z3.FreshReal(ctx=self.solver.ctx)
            if self._is_whole(monomial):
                self.solver.add(z3.Implies(self.integral, me == z3.FreshInt(ctx=me.ctx)))
        return self.monomials[monomial]

    def _is_whole(self, monomial: Monomial) -> bool:
        return all(k > 0 and self.context.whole(self.context.terms[v]) for v, k in monomial)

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

    def _answer(self, formulas: Iterable[Term], integral: bool = False) -> Any:
        if time.process_time() > self.deadline:
            raise NoReplayError(f"its cases were not done after {_SECONDS} seconds")
        switches = [*map(self._switch, formulas), self.integral if integral else ~self.integral]
        self.solver.set("core.minimize", not integral, "rlimit", _EFFORT if integral else 0)
        return self.solver.check(switches)

    def _conflict(self, formulas: Iterable[Term]) -> bool:
        return bool(self._answer(formulas) == z3.unsat)

    def _core(self, facts: Sequence[Known], integral: bool = False) -> list[Known]:
        """Some of the facts that conflict, or none. Where Z3 cannot tell, it is all of them."""
        if (answer := self._answer((known.formula for known in facts), integral)) != z3.unsat:
            return [] if answer == z3.sat else [*facts]
        used = {x.get_id() for x in self.solver.unsat_core()}
        first = {known.formula: known for known in reversed(facts)}
        core = (known for x, known in first.items() if self.switches[x].get_id() in used)
        return sorted(core, key=lambda known: known.serial)

    def _solution(
        self, facts: Sequence[Known]
    ) -> tuple[list[Term], Values, Callable[[Term], bool]]:
        """The comparisons that Z3's last solution chose, its values, and what holds in it."""
        model = self.solver.model()

        @cache
        def unknown(monomial: Monomial) -> Fraction:
            return Fraction(model.eval(self._linear(single(monomial)), True).as_fraction())

        def value(p: Polynomial) -> Fraction:
            return Fraction(sum(c * unknown(monomial) for monomial, c in p.terms))

        def holds(formula: Term) -> bool:
            return bool(z3.is_true(model.eval(self._switch(formula), True)))

        def chosen(formula: Term) -> list[Term]:
            if formula.head == OR:
                return chosen(next(filter(holds, formula.args)))
            if formula.head == AND:
                return [x for part in formula.args for x in chosen(part)]
            return [formula] if formula.head in RELATIONS else []

        return [*dict.fromkeys(x for known in facts for x in chosen(known.formula))], value, holds

    def _with_cuts(self, facts: list[Known]) -> list[Known]:
        """If the facts conflict for whole numbers, some facts and cuts that conflict for all."""
        context = self.context
        while not (core := self._core(facts)):
            case, value, _ = self._solution(facts)
            gaps = [context.normal(context.gap(x)) for x in case]
            monomials = {m: single(m) for p in gaps for m, _ in p.terms if m and self._is_whole(m)}
            gaps += [*monomials.values(), *(p - q for p, q in combinations(monomials.values(), 2))]
            broken = [x for x in self._whole_amounts(gaps) if value(x[0]).denominator > 1]
            if not broken:
                return []
            broken.sort(key=lambda x: abs(value(x[0]) + x[1]))
            left: dict[Lemma, int] = {}
            for cut in (self._cut(p, math.floor(value(p))) for p, _ in broken):
                left[cut] = sum(not self._conflict([*case, side]) for side in cut[0].args)
                if not left[cut]:
                    break
            formula, proof, needs = min(left, key=left.__getitem__)
            facts = [*facts, context.asserted(formula, Script(f"exact {proof}.", needs))]
        return core

    def _rule_out(self, facts: Sequence[Known]) -> None:
        context = self.context
        case, value, holds = self._solution(facts)
        pairs = list(self._pairs())
        clashes = [
            self._congruence(a, b)
            for a, b in pairs
            if not any(map(value, context.gaps(a, b)))
            and (holds(a) != holds(b) if a in context.conditions else value(context.value(a - b)))
        ]
        splits: list[Polynomial] = []
        if self._add(clashes) or self._learn(case, splits):
            return
        if any(self._add([_trichotomy(context.written(p), number(0))]) for p in splits):
            return

        def cuts(gaps: Iterable[Polynomial]) -> Iterator[Lemma]:
            for p, shift in self._whole_amounts(gaps):
                yield from (self._cut(p, math.floor(k - shift)) for k in (-1, 0))

        # Products may force what the linear solution does not show.
        gaps = {x: context.gap(x) for x in case}
        whole = [Polynomial.unknown(v) for v, t in enumerate(context.terms) if context.whole(t)]
        last_resorts = (
            cuts(context.normal(p) for x, p in gaps.items() if x.head == "<"),
            (self._congruence(a, b) for a, b in pairs),
            cuts([*gaps.values(), *map(context.normal, gaps.values()), *whole]),
            self._enclosures(),
            cuts(p - q for p, q in combinations(whole, 2)),
        )
        if not any(map(self._add, last_resorts)):
            raise NoReplayError("no certificate was found for one of its cases")

    def _add(self, lemmas: Iterable[Lemma]) -> bool:
        new = [lemma for lemma in lemmas if lemma[0] not in self.tried]
        for formula, proof, needs in new:
            self.tried.add(formula)
            self.context.know(formula, proof, *needs)
        return bool(new)

    def _learn(self, case: Sequence[Term], splits: list[Polynomial]) -> bool:
        """Rule out some of these comparisons, by their products."""
        context = self.context
        always = {known.formula: known for known in context.facts}
        given = [always.get(x) or Known(x, next(context.names)) for x in case]
        named = (
            x.args[0] for c in case for x in c.parts() if x.head == "^" and x.args[1].head == "2"
        )
        found = conflict(
            context, [*map(context.row, given)], [*map(context.multiplied_out, named)], splits
        )
        if found:
            script = context.contradiction(found)
            used = [x for x in script.rests_on() if x in given]
            mine = [x for x in used if x.formula not in always]
            text = "".join(f"intro {x.proof}. " for x in mine) + script.text
            formula = chained(IMPLIES, *(x.formula for x in mine), FALSE)
            self.learnt.append(context.asserted(formula, Script(text, script.needs)))
            self.solver.add(z3.Not(z3.And(*(self._switch(x.formula) for x in used))))
        return bool(found)

    def _whole_amounts(self, gaps: Iterable[Polynomial]) -> Iterator[tuple[Polynomial, Fraction]]:
        """Those that are multiples of p + c, for a whole p and a number c, as such pairs."""
        for p in dict.fromkeys(gaps):
            terms = tuple((m, c) for m, c in p.terms if m)
            if terms and all(self._is_whole(m) for m, _ in terms):
                scale = Fraction(
                    math.lcm(*(c.denominator for _, c in terms)),
                    math.gcd(*(c.numerator for _, c in terms)),
                )
                scale *= 1 if terms[0][1] > 0 else -1
                yield Polynomial(terms) * single((), scale), p.constant * scale

    def _cut(self, p: Polynomial, k: int) -> Lemma:
        whole = self.context.whole(t := self.context.written(p))
        assert whole
        either = call(OR, le(t, k), le(number(k) + 1, t))
        return either, f"({applied('whole_cut', t)} ({k}) {whole.proof})", (whole,)

    def _pairs(self) -> Iterator[tuple[Term, Term]]:
        """Calls of one function whose arguments might be equal."""
        context = self.context
        solved = context.solved
        calls = [t for v, t in enumerate(context.terms) if v not in solved or t.head == "Rabs"]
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
            found = arb(0)
            for monomial, c in p.terms:
                factors = (balls.get(v, arb("nan")) ** int(k) for v, k in monomial)
                found += math.prod(factors, start=arb(c.numerator) / c.denominator)
            return found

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
                        yield call(AND, *ends), _BY_INTERVALS, ()
                        break

    def _split(self, facts: Sequence[Known]) -> Script:
        """The proof from facts that conflict."""
        plain = [known for known in facts if known.formula.head != OR]
        if plain == facts:
            return self._closed(plain)
        choices, name = [known for known in facts if known not in plain], next(self.context.names)

        @cache
        def branches(chosen: Known) -> list[tuple[Known, list[Known]]]:
            """Each of its cases, with what then conflicts."""
            found, others = [], [known for known in choices if known is not chosen]
            for case in (Known(x, name) for x in unchained(OR, chosen.formula)):
                parts = [*plain, *conjuncts(case)]
                found.append((case, self._core(parts) or self._core([*parts, *others])))
            return found

        def is_forced(known: Known) -> bool:
            cases = unchained(OR, known.formula)
            return sum(not self._conflict([*(k.formula for k in plain), x]) for x in cases) <= 1

        def work(known: Known) -> int:
            return sum(sum(x.formula.head == OR for x in core) ** 2 for _, core in branches(known))

        chosen, scripts = next(filter(is_forced, choices), None) or min(choices, key=work), []
        for case, core in branches(chosen):
            scripts.append(self._split(core))
            if case not in scripts[-1].rests_on():
                return scripts[-1]
        pattern = f"[{name} | " * (len(scripts) - 1) + name + "]" * (len(scripts) - 1)
        *first, last = (script.text for script in scripts)
        lines = [f"pose proof {chosen.proof} as {pattern}.", *(f"{{ {x} }}" for x in first), last]
        needs = dict.fromkeys((chosen, *(x for s in scripts for x in s.needs)))
        return Script("\n".join(lines), tuple(needs))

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
