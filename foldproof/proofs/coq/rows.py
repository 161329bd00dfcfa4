"""What a Coq proof knows, as polynomials, and how a combination of them is written for `lra`.

Equations are used to eliminate unknowns. Each row remembers which multiples of them it took, so
that Coq has only to multiply out.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, reduce
from itertools import count

from foldproof.proofs.coq.terms import OPPOSITE, Term, call, eq, le, number, product, total
from foldproof.proofs.trusted.polynomials import ONE, ZERO, Monomial, Polynomial


@dataclass(frozen=True, eq=False)
class Known:
    """A formula, and the Coq term that proves it once `line` has run, after those of `needs`."""

    formula: Term
    proof: str
    needs: tuple[Known, ...] = ()
    line: str = ""
    serial: int = field(default_factory=count().__next__)


@dataclass(frozen=True)
class Script:
    """Tactics that close a goal, and what they use."""

    text: str
    needs: tuple[Known, ...]

    def rests_on(self) -> list[Known]:
        """All that it needs, in the order in which it became known."""
        found, waiting = set(), list(self.needs)
        while waiting:
            if (known := waiting.pop()) not in found:
                found.add(known)
                waiting += known.needs
        return sorted(found, key=lambda known: known.serial)


@dataclass(frozen=True, eq=False)
class Row:
    """0 < p, 0 <= p or 0 = p, where p is the gap of an inequality plus multiples of equations."""

    p: Polynomial
    sign: str
    inequality: Known | None
    multiples: Mapping[Known, Polynomial]

    @cached_property
    def unknowns(self) -> set[int]:
        return unknowns(self.p)

    def plus(self, factor: Polynomial, equation: Row) -> Row:
        multiples = dict(self.multiples)
        for known, q in equation.multiples.items():
            multiples[known] = multiples.get(known, ZERO) + factor * q
        kept = {known: q for known, q in multiples.items() if q.terms}
        return replace(self, p=self.p + factor * equation.p, multiples=kept)


NOTHING = Row(ZERO, "=", None, {})


@dataclass(frozen=True)
class Product:
    """Rows times a monomial, which is positive unless the one row is an equation."""

    factor: Polynomial
    rows: tuple[Row, ...]

    @property
    def p(self) -> Polynomial:
        return math.prod((row.p for row in self.rows), start=self.factor)

    @property
    def sign(self) -> str:
        return next((row.sign for row in self.rows if row.sign != "<"), "<")


def single(monomial: Iterable[tuple[int, int | Fraction]], c: int | Fraction = 1) -> Polynomial:
    return Polynomial.of([(monomial, c)])


def inverse(p: Polynomial) -> Polynomial:
    ((monomial, c),) = p.terms
    return single(((v, -k) for v, k in monomial), 1 / Fraction(c))


def denominator(polynomials: Iterable[Polynomial]) -> Polynomial:
    """The least monomial that clears them all of negative powers."""
    powers: dict[int, int | Fraction] = {}
    for v, k in (factor for p in polynomials for monomial, _ in p.terms for factor in monomial):
        powers[v] = max(powers.get(v, 0), -k)
    return single(powers.items())


def unknowns(p: Polynomial) -> set[int]:
    return {v for monomial, _ in p.terms for v, _ in monomial}


def degree(p: Polynomial) -> int:
    return max((sum(abs(int(k)) for _, k in monomial) for monomial, _ in p.terms), default=0)


def power_of(v: int, monomial: Monomial) -> int:
    return next((int(k) for u, k in monomial if u == v), 0)


@dataclass(frozen=True)
class _Rule:
    """An equation in which `lead`, the only term with the unknown v, may be divided by."""

    v: int
    power: int
    lead: Polynomial
    equation: Row

    def applied(self, row: Row) -> Row:
        while high := [t for t in row.p.terms if power_of(self.v, t[0]) >= self.power]:
            row = row.plus(-Polynomial(tuple(high)) * inverse(self.lead), self.equation)
        while low := [t for t in row.p.terms if power_of(self.v, t[0]) < 0]:
            rest = self.equation.p - self.lead
            row = row.plus(-Polynomial(tuple(low)) * inverse(rest), self.equation)
        return row


@dataclass
class Ring:
    """Polynomials in the terms that `lra` takes for unknowns, modulo some equations."""

    terms: list[Term] = field(default_factory=list)
    positive: dict[int, Known] = field(default_factory=dict)
    """These unknowns alone may have negative powers."""
    rules: tuple[_Rule, ...] = ()
    expanded: dict[Term, Polynomial] = field(default_factory=dict)

    @property
    def solved(self) -> set[int]:
        return {rule.v for rule in self.rules if rule.power == 1}

    def multiplied_out(self, term: Term) -> Polynomial:
        if term not in self.expanded:
            self.expanded[term] = self._multiplied_out(term)
        return self.expanded[term]

    def _multiplied_out(self, term: Term) -> Polynomial:
        if term.head.isdigit():
            return Polynomial.number(int(term.head))
        if term.head not in ("+", "-", "*", "/", "^", OPPOSITE):
            return Polynomial.unknown(self.unknown(term))
        a, b = self.multiplied_out(term.args[0]), term.args[-1]
        match term.head:
            case "+":
                return a + self.multiplied_out(b)
            case "-":
                return a - self.multiplied_out(b)
            case "*":
                return a * self.multiplied_out(b)
            case "^":
                return a ** int(b.head)
            case "/" if b.head.isdigit() and b.head != "0":
                return a * Polynomial.number(Fraction(1, int(b.head)))
            case "/":
                return a * self.multiplied_out(call("Rinv", b))
        return -a

    def unknown(self, term: Term) -> int:
        return self.terms.index(term)

    def written(self, p: Polynomial) -> Term:
        def term(monomial: Monomial, c: int | Fraction) -> Term:
            above = [self.terms[v] ** int(k) for v, k in monomial if k > 0]
            below = [call("Rinv", self.terms[v]) ** int(-k) for v, k in monomial if k < 0]
            size = product([*([number(max(c, -c))] if abs(c) != 1 else []), *above, *below])
            return size if c > 0 else -size

        return total(term(*t) for t in p.terms)

    def gap(self, comparison: Term) -> Polynomial:
        return self.multiplied_out(comparison.args[1] - comparison.args[0])

    def row(self, known: Known) -> Row:
        p, sign = self.gap(known.formula), known.formula.head
        row = Row(p, sign, None, {known: ONE}) if sign == "=" else Row(p, sign, known, {})
        return self.reduced(row)

    def square(self, p: Polynomial) -> Row:
        t = self.written(p * denominator([p]))
        return self.row(Known(le(0, t * t), f"(square {t.within(0)})"))

    def reduced(self, row: Row) -> Row:
        for rule in self.rules:
            row = rule.applied(row) if rule.v in row.unknowns else row
        return row

    def normal(self, p: Polynomial) -> Polynomial:
        return self.reduced(replace(NOTHING, p=p)).p

    def is_positive_term(self, p: Polynomial) -> bool:
        return len(p.terms) == 1 and p.terms[0][1] > 0 and unknowns(p) <= self.positive.keys()

    def lower(self, equation: Row) -> bool:
        """Solve a reduced equation for the square of an unknown, unless that could loop."""
        present = unknowns(equation.p)
        for v in sorted(present - self.positive.keys(), reverse=True):
            lead = Polynomial(tuple(t for t in equation.p.terms if power_of(v, t[0]) >= 2))
            factor = lead * Polynomial.unknown(v, -2)
            if any(map(self.is_positive_term, (factor, -factor))) and not any(
                rule.v in present for rule in self.rules
            ):
                self.rules += (_Rule(v, 2, lead, equation),)
                return True
        return False

    def eliminate(self, equation: Row, first: int | None = None) -> bool:
        """Solve a reduced equation for an unknown, `first` if possible, or for a root's power."""
        rules = []
        for v in unknowns(equation.p):
            lead = Polynomial(tuple(t for t in equation.p.terms if power_of(v, t[0])))
            rest, power = equation.p - lead, power_of(v, lead.terms[0][0])
            factor = lead * Polynomial.unknown(v, -power)
            if not any(map(self.is_positive_term, (factor, -factor))):
                continue
            if power < 0 and self.is_positive_term(-rest * inverse(lead)):
                scale = Polynomial.unknown(v, -power)
                rules.append(_Rule(v, -power, scale * rest, NOTHING.plus(scale, equation)))
            elif v not in self.positive or self.is_positive_term(-rest * inverse(lead)):
                rules.append(_Rule(v, power, lead, equation))
        rules = [r for r in rules if r.power == 1 or unknowns(r.equation.p) == {r.v}]
        if rules:
            best = min(rules, key=lambda r: (r.v != first, degree(r.lead), -r.v))
            self.rules = tuple(sorted((*self.rules, best), key=lambda r: r.power))
        return bool(rules)

    def vanishing(self, *parts: Product) -> tuple[Term, Script]:
        """0 = p and its proof, where p is the first of some rows that add up to nothing."""
        factor = denominator(
            part.factor * q
            for part in parts
            for q in (ONE, part.rows[0].p, *part.rows[0].multiples.values())
        )
        script = self.contradiction([Product(factor * x.factor, x.rows) for x in parts])
        return eq(0, self.written(parts[0].p * factor)), script

    def contradiction(self, products: Sequence[Product]) -> Script:
        """The tactic for products of which some linear combination is absurd."""
        clearing = {
            row: denominator(row.multiples.values()) for part in products for row in part.rows
        }
        factors = [
            math.prod((inverse(clearing[row]) for row in part.rows), start=part.factor)
            for part in products
        ]
        common = denominator(factors)
        needs: list[Known] = []

        def used(known: Known) -> str:
            needs.append(known)
            return known.proof

        def pieces(row: Row, factor: Polynomial, alone: bool = False) -> list[str]:
            found = [
                used(known)
                if alone and (q * factor).is_number
                else f"(times {self.written(q * factor).within(0)} {used(known)})"
                for known, q in row.multiples.items()
            ]
            if row.inequality and alone and factor == ONE:
                found.append(used(row.inequality))
            elif row.inequality:
                gap = f"({'gap_lt' if row.sign == '<' else 'gap_le'} {used(row.inequality)})"
                found.insert(0, times([*signs(factor), (gap, row.sign)]))
            return found

        def signs(monomial: Polynomial) -> list[tuple[str, str]]:
            powers = ((used(self.positive[v]), k) for v, k in monomial.terms[0][0])
            return [(h if k == 1 else f"(pow_lt _ {k} {h})", "<") for h, k in powers]

        def times(parts: Sequence[tuple[str, str]]) -> str:
            if all(sign == "<" for _, sign in parts):
                return _folded("mul_lt", [h for h, _ in parts] or ["Rlt_0_1"])
            return _folded("mul_le", [f"(weak {h})" if sign == "<" else h for h, sign in parts])

        facts: list[str] = []
        for part, factor in zip(products, factors, strict=True):
            factor *= common
            if len(part.rows) == 1:
                facts += pieces(part.rows[0], factor * clearing[part.rows[0]], alone=True)
            else:
                rows = [(_folded("plus_zero", pieces(r, clearing[r])), r.sign) for r in part.rows]
                facts.append(times([*signs(factor), *rows]))
        if common != ONE:
            facts.append(times(signs(common)))
        return Script(f"linear {' '.join(dict.fromkeys(facts))}.", tuple(dict.fromkeys(needs)))


def _folded(lemma: str, proofs: Sequence[str]) -> str:
    return reduce(lambda a, b: f"({lemma} {a} {b})", proofs)
