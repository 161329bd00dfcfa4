"""The hypotheses of one Coq proof, and what the library says of each unknown in them.

As in the checker, exponentials and logarithms are split into their simplest factors. Here each such
move is an equation with its proof.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count

import sympy

from foldproof.proofs.coq.conflicts import combined
from foldproof.proofs.coq.rows import Known, Product, Ring, Script, single, unknowns
from foldproof.proofs.coq.terms import (
    AND,
    FALSE,
    IMPLIES,
    NOT,
    OPPOSITE,
    OR,
    RELATIONS,
    TRUE,
    Operand,
    Term,
    call,
    chained,
    eq,
    in_cases,
    le,
    lt,
    number,
    total,
)
from foldproof.proofs.trusted.polynomials import ONE, Polynomial

_WHOLE = {"+": "add", "-": "sub", "*": "mul", OPPOSITE: "opp"}
_EXTREMES = {"relu": "relu", "Rabs": "abs", "Rmax": "max", "Rmin": "min"}
_REWRITTEN = ("exp", "ln", "floor", "power", "Rpower")
_AT_ZERO = {"sin": 0, "cos": 1, "tan": 0, "asin": 0, "atan": 0, "sinh": 0, "cosh": 1}
BY_CASES = {*_EXTREMES, "if_less", "if_equal"}
"""The functions whose value is settled by their cases."""


def applied(lemma: str, *args: Operand) -> str:
    return call(lemma, *args).within(0)


def conjuncts(known: Known) -> Iterator[Known]:
    if known.formula.head != AND:
        yield known
        return
    for k, part in enumerate(known.formula.args, start=1):
        yield from conjuncts(Known(part, f"(proj{k} {known.proof})", (known,)))


@dataclass
class Context(Ring):
    """`facts` holds what is known, each as a comparison, a condition, or cases to distinguish."""

    facts: list[Known] = field(default_factory=lambda: [Known(TRUE, "I")])
    numbers: dict[Term, int] = field(default_factory=dict)
    signs: dict[int, Known] = field(default_factory=dict)
    """A lower bound on an unknown, which shows that it is not negative."""
    wholes: dict[Term, Known | None] = field(default_factory=dict)
    conditions: list[Term] = field(default_factory=list)
    """The formulas that are no comparisons, such as that f is Lipschitz."""
    named: dict[Term, Term] = field(default_factory=dict)
    names: Iterator[str] = field(default_factory=lambda: (f"H{n}" for n in count(1)))

    def short(self, formula: Term, is_term: bool = False) -> Term:
        """The formula with a name for each long call, but for those that the library rewrites."""
        head, inner = formula.head, formula.head not in (AND, OR, NOT, IMPLIES)
        term = Term(head, tuple(self.short(arg, inner) for arg in formula.args))
        if not (is_term and term.level == 10 and len(term.text) > 12) or head in _REWRITTEN:
            return term
        return self.named.setdefault(term, Term(head, term.args, f"V{len(self.named) + 1}"))

    def asserted(self, formula: Term, script: Script) -> Known:
        name = next(self.names)
        return Known(
            formula, name, script.needs, f"assert ({name} : {formula}). {{ {script.text} }}"
        )

    def opened(self, known: Known) -> Known:
        """A hypothesis that has a name, in the form of cases."""
        form = in_cases(known.formula)
        if form == known.formula:
            return known
        return Known(form, known.proof, known.needs, f"{known.line} cases {known.proof}.".strip())

    def know(self, formula: Term, proof: str, *needs: Known) -> list[Known]:
        return self.add(self.asserted(formula, Script(f"exact {proof}.", needs)))

    def add(self, known: Known) -> list[Known]:
        found = list(conjuncts(self.opened(known)))
        self.facts += found
        for part in found:
            self.read(part.formula)
        return found

    def assume(self, known: Known) -> None:
        """Add a hypothesis of the goal, which may declare a name whole or give its sign."""
        head, args = known.formula.head, known.formula.args
        if head == "whole" and args[0].is_name:
            self.wholes[args[0]] = known
        if head in ("<", "<=") and args[0].head.isdigit() and args[1].is_name:
            v = self.unknown(args[1])
            self.signs[v] = known
            self.positive |= {v: known} if known.formula == lt(0, args[1]) else {}
        self.add(known)

    def read(self, formula: Term) -> None:
        if formula.head in (AND, OR, NOT):
            for part in formula.args:
                self.read(part)
        elif formula in self.conditions:
            return
        elif formula.head == "whole":
            self.conditions.append(formula)
            if known := self.whole(t := formula.args[0]):
                self.facts.append(known)
            else:
                self.know(
                    call(IMPLIES, eq(call("floor", t), t), formula), applied("whole_floor", t)
                )
        elif formula not in (TRUE, FALSE):
            self.conditions += [] if formula.head in RELATIONS else [formula]
            for part in formula.args:
                self.multiplied_out(part)

    def value(self, term: Term) -> Polynomial:
        return self.normal(self.multiplied_out(term))

    def whole(self, t: Term) -> Known | None:
        """That a term is a whole number, if its form shows it."""
        if t not in self.wholes:
            self.wholes[t] = self._whole(t)
        return self.wholes[t]

    def _whole(self, t: Term) -> Known | None:
        def by(lemma: str, *parts: Known | None) -> Known | None:
            needs = tuple(filter(None, parts))
            proof = " ".join([lemma, *(known.proof for known in needs)])
            formula = call("whole", t)
            return (
                self.asserted(formula, Script(f"exact ({proof}).", needs)) if all(parts) else None
            )

        if t.head.isdigit() or t.head == "floor":
            return Known(call("whole", t), f"(whole_number _ : {call('whole', t)})")
        if t.head == "ceiling":
            return by("whole_opp (whole_number _)")
        if t.head in _WHOLE:
            return by(f"whole_{_WHOLE[t.head]}", *map(self.whole, t.args))
        if t.head == "^":
            return by(f"whole_pow {t.args[1]}", self.whole(t.args[0]))
        if t.head in ("Rmax", "Rmin"):
            either = f"(proj2 (proj2 {applied(_EXTREMES[t.head] + '_cases', *t.args)}))"
            return by(f"whole_either {either}", *map(self.whole, t.args))
        if t.head == "Rpower" and all(wholes := [*map(self.whole, t.args)]):
            signs = self.plain(lt(0, t.args[0])), self.plain(le(0, t.args[1]))
            return by("whole_Rpower", wholes[0], signs[0], wholes[1], signs[1])
        return None

    def plain(self, comparison: Term) -> Known | None:
        """The comparison, if it follows from the equations so far and the signs of the unknowns."""
        if comparison.head == "whole":
            return self.whole(comparison.args[0])
        name, (a, b) = next(self.names), comparison.args
        if comparison == eq(a, a):
            return Known(comparison, applied("eq_refl", a))
        opposite = Known(le(b, a) if comparison.head == "<" else lt(b, a), name)
        row, start = self.row(opposite), "Rnot_le_lt" if comparison.head == "<" else "Rnot_lt_le"
        if comparison.head == "=":
            found = None if row.p.terms else [Product(ONE, (row,))]
            start = f"Rle_antisym; apply {start}"
        elif all(self.is_positive_term(single(m, -c)) for m, c in row.p.terms) and row.p.terms:
            found = [Product(ONE, (row,)), *(Product(single(m), ()) for m, _ in row.p.terms)]
        else:
            signs = [self.row(self.signs[v]) for v in sorted(unknowns(row.p) & self.signs.keys())]
            found = combined(self, [row, *signs], [], 2, 1)
        if not found:
            return None
        script = self.contradiction(found)
        text = f"apply {start}; intro {name}; {script.text}"
        return self.asserted(comparison, Script(text, script.needs))

    def define(self, equation: Term, proof: str, *conditions: Term) -> bool:
        """If the conditions are plain, use an equation to eliminate the unknown that opens it."""
        needs = [known for known in map(self.plain, conditions) if known]
        if len(needs) < len(conditions):
            return False
        text = " ".join(["exact", f"({proof}", *(known.proof for known in needs)])
        self._equate(self.asserted(equation, Script(f"{text}).", tuple(needs))))
        return True

    def _equate(self, known: Known) -> None:
        first, row = next(t for t in known.formula.parts() if t in self.numbers), self.row(known)
        if len(row.multiples) > 1 and row.p.terms:  # say it once in the simplest unknowns
            known = self.asserted(*self.vanishing(Product(ONE, (row,))))
            row = self.row(known)
        if not self.eliminate(row, self.numbers[first]) and row.p.terms:
            self.facts.append(known)

    def unknown(self, term: Term) -> int:
        if term not in self.numbers:
            for arg in term.args:
                self.multiplied_out(arg)
        if term not in self.numbers:  # its operands may have brought it up
            self.numbers[term] = len(self.terms)
            self.terms.append(term)
            if term.head in ("exp", "PI"):
                proof = applied("exp_pos", *term.args) if term.args else "PI_RGT_0"
                self._is_positive(term, proof)
            if not self._is_known(term):
                self._explain(term)
        return self.numbers[term]

    def _is_positive(self, term: Term, proof: str, *needs: Known) -> None:
        (self.positive[self.numbers[term]],) = self.know(lt(0, term), proof, *needs)

    def _is_known(self, term: Term) -> bool:
        """Identify it with an earlier call of the same function, at equal arguments."""
        for other in self.terms[: self.numbers[term]]:
            if other.head == term.head and not any(gap.terms for gap in self.gaps(term, other)):
                conditions, proof = congruence(term, other)
                return self.define(eq(term, other), proof, *conditions)
        return False

    def gaps(self, a: Term, b: Term) -> Iterator[Polynomial]:
        return (self.value(s - t) for s, t in zip(a.args, b.args, strict=True))

    def _explain(self, me: Term) -> None:
        head, t, s = me.head, (me.args or [me])[0], (me.args or [me])[-1]
        if head in _EXTREMES:
            self._extreme(me)
        elif head in BY_CASES:
            test = call("<" if head == "if_less" else "=", *me.args[:2])
            yes, no = call(AND, test, eq(me, me.args[2])), call(AND, call(NOT, test), eq(me, s))
            self.know(call(OR, yes, no), applied(f"{head}_cases", *me.args))
        elif head == "ceiling":
            self.define(eq(me, -call("floor", -t)), "eq_refl")
        elif head == "floor":
            self._floor(me, t)
        elif head == "Rinv":
            if not self.define(eq(me * t, 1), applied("inverse_positive", t), lt(0, t)):
                self.know(call(IMPLIES, call(NOT, eq(t, 0)), eq(me * t, 1)), applied("Rinv_l", t))
        elif head == "sqrt":
            if self.is_positive_term(self.value(t)):
                root = call("exp", number(Fraction(1, 2)) * call("ln", t))
                self.define(eq(me, root), applied("sqrt_exp", t), lt(0, t))
            else:
                squared = call(IMPLIES, le(0, t), eq(me * me, t))
                self.know(call(AND, le(0, me), squared), applied("sqrt_square", t))
        elif head == "Rpower":
            self.define(eq(me, call("exp", s * call("ln", t))), "eq_refl")
        elif head == "power":
            self._power(me, t, s)
        elif head == "exp":
            self._exp(me, t)
        elif head == "ln":
            self._ln(me, t)
        elif head in _AT_ZERO and not self.value(t).terms:
            self.define(eq(me, _AT_ZERO[head]), f"at_zero {head} {t.within(0)} {head}_0", eq(t, 0))
        elif head == "PI":
            self.know(call(AND, lt(3, me), le(me, 4)), "PI_range")

    def _extreme(self, me: Term) -> None:
        """Two maxima or minima whose cases go together, as for σ(t) and |t|, are one unknown."""
        (a, b), known = _sides(me), self.asserted(*_cases(me))
        gap = self.value(a - b)
        for other in self.terms[: self.numbers[me]]:
            if other.head not in _EXTREMES or (self.whole(me) and not self.whole(other)):
                continue
            c, d = _sides(other)
            if (k := _ratio(gap, self.value(c - d))) and (
                same := self.plain(eq(a - b, number(k) * (c - d)))
            ):
                sign = 1 if (me.head == "Rmin") == (other.head == "Rmin") else -1
                spread = number(sign * abs(k)) * (number(2) * other - c - d)
                needs = (known, self.asserted(*_cases(other)), same)
                script = Script(f"linear {' '.join(x.proof for x in needs)}.", needs)
                self._equate(self.asserted(eq(me + me, a + b + spread), script))
                return
        self.add(known)

    def _floor(self, me: Term, t: Term) -> None:
        p = self.value(t)
        if self.whole(t):
            self.define(eq(me, t), applied("floor_whole", t), call("whole", t))
        elif p.is_number:
            k = math.floor(p.constant)
            self.define(
                eq(me, k), f"{applied('floor_is', t)} ({k})", le(k, t), lt(t, number(k) + 1)
            )
        elif k := math.floor(p.constant):
            rest = self.written(p - Polynomial.number(k))
            shifted = eq(me, call("floor", rest) + k)
            self.define(shifted, f"{applied('floor_shift', t, rest)} ({k})", eq(t, rest + k))
        else:
            self.know(call(AND, le(me, t), lt(t, me + 1)), applied("floor_range", t))

    def _power(self, me: Term, b: Term, t: Term) -> None:
        if self.is_positive_term(self.value(b)):
            self.define(
                eq(me, call("exp", t * call("ln", b))), applied("power_exp", b, t), lt(0, b)
            )
            return
        signs = (eq(t, 0), eq(me, 1)), (lt(0, b), lt(0, me)), (eq(b, 0), lt(0, t), eq(me, 0))
        self.know(
            chained(AND, *(chained(IMPLIES, *x) for x in signs)), applied("power_signs", b, t)
        )
        p = self.value(t)
        if p.constant >= 1:
            s = self.written(p - ONE)
            either = call(OR, lt(0, b), call(AND, call("whole", s), le(0, s)))
            grown = chained(IMPLIES, eq(t, s + 1), either, eq(me, b * call("power", b, s)))
            self.know(grown, applied("power_next", b, t, s))
        elif p.is_number and p.constant.numerator == 1:
            n = p.constant.denominator
            root = chained(IMPLIES, eq(number(n) * t, 1), lt(0, b), eq(me**n, b))
            self.know(root, applied("power_root", b, t, n))

    def _exp(self, me: Term, t: Term) -> None:
        p = self.value(t)
        if not p.terms:
            self.define(eq(me, 1), applied("exp_zero", t), eq(t, 0))
            return
        (monomial, c), *others = p.terms
        if others:
            a, b = self.written(single(monomial, c)), self.written(Polynomial(tuple(others)))
            split = eq(me, call("exp", a) * call("exp", b))
            self.define(split, applied("exp_sum", t, a, b), eq(t, a + b))
        elif c < 0:
            a = self.written(-p)
            self.define(eq(me * call("exp", a), 1), applied("exp_opposite", t, a), eq(t, -a))
        elif c != 1:
            n = c.numerator if c.numerator > 1 else c.denominator
            other = self.written(single(monomial, Fraction(c, n) if c.numerator > 1 else 1))
            big, small = (t, other) if c.numerator > 1 else (other, t)
            powers = eq(call("exp", big), call("exp", small) ** n)
            self.define(powers, applied("exp_multiple", big, small, n), eq(big, number(n) * small))
        elif (log := self.written(p)).head == "ln":
            (a,) = log.args
            if not self.define(eq(me, a), applied("exp_of_ln", t, a), eq(t, log), lt(0, a)):
                undone = chained(IMPLIES, eq(t, log), lt(0, a), eq(me, a))
                self.know(undone, applied("exp_of_ln", t, a))
        else:
            self._counted(me, t, p)

    def _counted(self, me: Term, t: Term, p: Polynomial) -> None:
        """exp(k·ln b) is whole, and so at least 1, for a whole b and a count k."""
        for v in (v for v in unknowns(p) if self.terms[v].head == "ln"):
            b, k = self.terms[v].args[0], self.written(p * Polynomial.unknown(v, -1))
            whole = self.whole(call("Rpower", b, k))
            if whole and (same := self.plain(eq(t, k * self.terms[v]))):
                proof = f"(whole_exp {same.proof} {whole.proof})"
                known = self.asserted(call("whole", me), Script(f"exact {proof}.", (same, whole)))
                self.wholes[me] = known
                self.know(le(1, me), f"(exp_at_least_one {known.proof})", known)

    def _ln(self, me: Term, t: Term) -> None:
        if not self.is_positive_term(p := self.value(t)):
            return
        ((monomial, c),) = p.terms
        primes = sympy.factorrat(sympy.Rational(c), limit=100)
        factors = [(self.terms[v], k) for v, k in monomial]
        factors += [(number(int(q)), int(k)) for q, k in primes.items()]
        if factors != [(t, 1)] or t.head == "exp":
            logs = (
                number(k) * (x.args[0] if x.head == "exp" else call("ln", x)) for x, k in factors
            )
            a = total(logs)
            self.define(eq(me, a), applied("ln_of_exp", t, a), eq(t, call("exp", a)))
        elif p.is_number and (above := self.plain(lt(1, t))):
            self._is_positive(me, f"({applied('ln_positive', t)} {above.proof})", above)
            if c == 2:
                self.know(call(AND, lt(Fraction(1, 2), me), lt(me, 1)), "ln_2_range")


def _sides(extreme: Term) -> tuple[Term, Term]:
    """The two terms of which it is the larger, or for Rmin the smaller."""
    t, s = extreme.args[0], extreme.args[-1]
    return t, {"relu": number(0), "Rabs": -t}.get(extreme.head, s)


def _cases(me: Term) -> tuple[Term, Script]:
    bounds = (le(me, x) if me.head == "Rmin" else le(x, me) for x in _sides(me))
    cases = chained(AND, *bounds, call(OR, *(eq(me, x) for x in _sides(me))))
    return cases, Script(f"exact {applied(f'{_EXTREMES[me.head]}_cases', *me.args)}.", ())


def _ratio(p: Polynomial, q: Polynomial) -> Fraction | None:
    """The number k with p = k·q, if there is one but 0."""
    k = Fraction(p.terms[0][1], q.terms[0][1]) if p.terms and q.terms else None
    return k if k and p == q * single((), k) else None


def congruence(a: Term, b: Term, same: Callable[[Term, Term], Term] = eq) -> tuple[list[Term], str]:
    """The equations that make two calls the same, and the proof that they do."""
    conditions = [eq(s, t) for s, t in zip(a.args, b.args, strict=True) if s != t]
    claim = chained(IMPLIES, *conditions, same(a.spelled, b.spelled))
    return conditions, f"(ltac:(clear; intuition congruence) : {claim})"
