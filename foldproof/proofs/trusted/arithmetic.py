"""Decide whether one formula follows from others, as a question about real polynomials.

A formula is multiplied out, and each part that is no polynomial becomes an unknown, together with
the properties that define it. Z3 then shows that the premises and the negated conclusion have no
common solution. SymPy serves only to hold the formulas: none of its algebra is used.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from itertools import combinations
from typing import Any

import sympy
from flint import arb, ctx

from foldproof.numbers.exact import ball, to_fraction
from foldproof.proofs.trusted.polynomials import ONE, ZERO, Monomial, Polynomial, Rational
from foldproof.proofs.trusted.solver import solve
from foldproof.proofs.trusted.steps import Condition, Relu, Statement, Substitution

Values = Mapping[Any, Polynomial]
Instance = tuple[Statement, Substitution]

EFFORT = 1_200_000
"""Z3's limit for one attempt."""

_ATTEMPTS = (
    ("real", 0, 12), ("linear", 1, 20), ("whole", 1, 20),
    ("real", 0, 2), ("whole", 1, 2), ("real", 1, 1),
)  # fmt: skip
"""A solver, whether it is told of congruences, and by how much its effort is divided."""
_MAX_POWER = 64
_SIGNS = {"positive": ">", "nonnegative": ">=", "negative": "<", "nonpositive": "<="}
_ENCLOSED = ("exp", "log", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh")
_BALLS = {getattr(sympy, name): getattr(arb, name) for name in _ENCLOSED} | {sympy.pi: arb.pi}


class UnreadableError(Exception):
    """A formula is outside what the checker reads."""


def follows(
    conclusion: Instance, premises: Sequence[Instance], effort: int = EFFORT, linear: bool = False
) -> bool:
    """Whether the conclusion is shown to follow. False says nothing.

    With `linear`, the first attempt forgets that a monomial is a product.
    """

    @cache
    def script(complete: bool, congruence: int, flat: bool = False) -> str:
        problem = _Problem(complete, flat)
        formulas = [problem.statement(*premise) for premise in premises]
        formulas.append(f"(not {problem.statement(*conclusion)})")
        return problem.script(formulas + (problem.congruences() if congruence else []))

    if linear and solve(script(False, 1, flat=True), "linear", effort) == "unsat":
        return True
    for solver, congruence, share in _ATTEMPTS:
        try:
            answer = solve(script(solver == "real", congruence), solver, effort // share)
        except UnreadableError:
            if (solver, congruence, share) != _ATTEMPTS[0]:
                raise
            continue  # clearing denominators raises degrees, so the next solver may still read it
        if answer == "unsat":
            return True
        if answer == "sat" and congruence:
            break
    return False


def _all(parts: Iterable[str]) -> str:
    return f"(and true {' '.join(parts)})"


class _Problem:
    """Formulas in SMT-LIB, and the unknowns that they need."""

    def __init__(self, complete: bool, flat: bool = False) -> None:
        self.complete, self.flat = complete, flat
        self.numbers: dict[tuple[Any, ...], int] = {}
        self.keys: list[tuple[Any, ...]] = []
        self.positive: set[int] = set()
        self.whole: set[int] = set()
        self.counts: set[int] = set()
        """The whole unknowns that are not negative."""
        self.balls: dict[int, arb] = {}
        self.axioms: list[str] = []
        self.read: dict[Any, Polynomial] = {}

    def script(self, formulas: Sequence[str]) -> str:
        sorts = ("Real" if self.complete else "Int", "Real")
        lines = [
            f"(declare-const v{n} {sorts[n not in self.whole]})" for n in range(len(self.keys))
        ]
        return "\n".join(
            [*lines, *(f"(assert {f})" for f in dict.fromkeys([*self.axioms, *formulas]))]
        )

    def statement(self, statement: Statement, substitution: Substitution) -> str:
        self.read = {}
        values = {symbol: self.term(value, {}) for symbol, value in substitution}
        # A statement speaks only of values that its symbols can have.
        given = [fit for symbol, p in values.items() for fit in self.fits(symbol, p)]
        self.read = {}
        given += [self.condition(part, values) for part in statement.given]
        return f"(=> {_all(given)} {_all(self.condition(c, values) for c in statement.says)})"

    def fits(self, symbol: Any, p: Polynomial) -> list[str]:
        if not isinstance(symbol, sympy.Symbol):
            raise UnreadableError(f"{symbol} is no symbol")
        declared = symbol.assumptions0
        signs = [self.compare(p, sign) for name, sign in _SIGNS.items() if declared.get(name)]
        return signs + ([self.compare(self.floor(p), "=", p)] if declared.get("integer") else [])

    def congruences(self) -> list[str]:
        """A function has equal values at equal arguments."""
        calls = [(n, key) for n, key in enumerate(self.keys) if not isinstance(key[0], str)]
        found = []
        for (m, (f, *a)), (n, (g, *b)) in combinations(calls, 2):
            if f == g and len(a) == len(b):
                gaps = [x - y for x, y in zip(a, b, strict=True) if x != y]
                if not any(gap.is_number for gap in gaps):
                    found.append(f"(=> {_all(self.compare(x, '=') for x in gaps)} (= v{m} v{n}))")
        return found

    def condition(self, e: Any, values: Values) -> str:
        if e is sympy.true or e is sympy.false:
            return str(e).lower()
        if isinstance(e, sympy.Rel):
            relation = {"==": "=", "!=": "distinct"}.get(e.rel_op, e.rel_op)
            return self.compare(self.term(e.lhs, values), relation, self.term(e.rhs, values))
        if isinstance(e, Condition):
            return self.compare(self.call(type(e), *(self.term(x, values) for x in e.args)), ">")
        joins = {sympy.And: "and", sympy.Or: "or", sympy.Not: "not", sympy.Implies: "=>"}
        if type(e) not in joins:
            raise UnreadableError(f"{e} is no comparison")
        return f"({joins[type(e)]} {' '.join(self.condition(x, values) for x in e.args)})"

    def compare(self, left: Polynomial, relation: str, right: Polynomial = ZERO) -> str:
        p = left - right
        if p.is_number:
            return f"({relation} {self.text(p)} 0)"
        if self.complete and self.is_whole(p):
            self.axioms.append("(or (>= {0} 1) (= {0} 0) (<= {0} (- 1)))".format(self.text(p)))
        if self.complete:  # multiply by the denominators, which are positive
            lowest: dict[int, Rational] = {}
            for n, exponent in (factor for monomial, _ in p.terms for factor in monomial):
                lowest[n] = max(lowest.get(n, 0), -exponent)
            p *= Polynomial.of([(lowest.items(), 1)])
        return f"({relation} {self.text(p)} 0)"

    def text(self, p: Polynomial) -> str:
        terms = []
        for monomial, c in p.terms:
            factors = [f"(/ {abs(c.numerator)} {c.denominator})", *["(- 1)"] * (c < 0)]
            for n, exponent in self.forgotten(monomial) if self.flat else monomial:
                whole, part = divmod(exponent, 1)
                if max(abs(whole), part.denominator) > _MAX_POWER:
                    raise UnreadableError(f"a power or a root is of a degree above {_MAX_POWER}")
                factors += (
                    [f"v{n if whole > 0 else self.helper(n, -1)}"] * abs(whole) if whole else []
                )
                factors += [f"v{self.helper(n, part.denominator)}"] * part.numerator if part else []
            terms.append(f"(* 1 {' '.join(factors)})")
        return f"(+ 0 0 {' '.join(terms)})"

    def forgotten(self, monomial: Monomial) -> Monomial:
        """A product as an unknown of its own."""
        if [(n >= 0, exponent) for n, exponent in monomial] in ([], [(True, 1)]):
            return monomial
        p = Polynomial(((monomial, 1),))
        positive, whole = self.is_positive_term(p), self.is_whole(p)
        return self.unknown(("product", monomial), positive=positive, whole=whole).terms[0][0]

    def helper(self, n: int, degree: int) -> int:
        """The root of a positive unknown, or for degree −1 its reciprocal."""
        key, base = ("helper", n, degree), f"v{n}" if n >= 0 else -n
        if key not in self.numbers:
            self.unknown(key, positive=True)
            me = f" v{self.numbers[key]}"
            self.axioms.append(
                f"(= (*{me * degree}) {base})" if degree > 0 else f"(= (*{me} {base}) 1)"
            )
        return self.numbers[key]

    def unknown(
        self,
        key: tuple[Any, ...],
        known: Callable[[Polynomial], Iterable[str]] = lambda _: (),
        *,
        positive: bool = False,
        whole: bool = False,
        enclosure: arb | None = None,
    ) -> Polynomial:
        """The unknown with this key. `known` gives its properties."""
        if key not in self.numbers:
            n = self.numbers[key] = len(self.keys)
            self.keys.append(key)
            me = Polynomial.unknown(n)
            self.whole |= {n} if whole else set()
            if enclosure is not None and enclosure.is_finite() and abs(enclosure) < 1e300:
                self.balls[n] = enclosure
                positive = positive or enclosure > 0
                low, high = (to_fraction(x) * 2**40 for x in (enclosure.lower(), enclosure.upper()))
                for relation, end in ((">=", math.floor(low)), ("<=", math.ceil(high))):
                    self.axioms.append(
                        self.compare(me, relation, Polynomial.number(Fraction(end, 2**40)))
                    )
            if positive:
                self.positive.add(n)
                self.axioms.append(self.compare(me, ">"))
            self.axioms += list(known(me))
        return Polynomial.unknown(self.numbers[key])

    def is_whole(self, p: Polynomial) -> bool:
        return all(
            c.denominator == 1
            and all(n in self.whole and k > 0 and k.denominator == 1 for n, k in monomial)
            for monomial, c in p.terms
        )

    def is_positive_term(self, p: Polynomial) -> bool:
        return len(p.terms) == 1 and all(
            c > 0 and all(n < 0 or n in self.positive for n, _ in monomial)
            for monomial, c in p.terms
        )

    def enclose(self, f: Any, *args: Polynomial) -> arb | None:
        """A ball around f(args), if they are constants."""
        factors = [n for p in args for monomial, _ in p.terms for n, _ in monomial]
        if f not in _BALLS or any(n >= 0 and n not in self.balls for n in factors):
            return None

        def term(monomial: Monomial, c: Rational) -> arb:
            return math.prod(
                (self.balls.get(n, arb(-n)) ** ball(k) for n, k in monomial), start=ball(c)
            )

        with ctx.workprec(128):
            return _BALLS[f](*(sum((term(*t) for t in p.terms), arb(0)) for p in args))

    def term(self, e: Any, values: Values) -> Polynomial:
        if e not in self.read:
            self.read[e] = self._term(e, values)
        return self.read[e]

    def _term(self, e: Any, values: Values) -> Polynomial:
        if isinstance(e, sympy.Rational):
            return Polynomial.number(Fraction(int(e.p), int(e.q)))
        if isinstance(e, sympy.Symbol):
            return values[e] if e in values else self.symbol(e)
        if e is sympy.pi or e is sympy.E:
            return self.call(sympy.pi) if e is sympy.pi else self.exp(ONE)
        if isinstance(e, sympy.Piecewise):
            cases = [(self.condition(c, values), self.term(x, values)) for x, c in e.args]
            return self.choice(cases)
        if not isinstance(
            e, sympy.Add | sympy.Mul | sympy.Pow | sympy.Function | sympy.Max | sympy.Min
        ):
            raise UnreadableError(f"{e} is outside the formulas that the checker reads")
        args = [self.term(arg, values) for arg in e.args]
        x, *rest = args or [ZERO]
        match type(e):
            case sympy.Add:
                return Polynomial.of(term for p in args for term in p.terms)
            case sympy.Mul:
                return math.prod(rest, start=x)
            case sympy.Pow:
                return self.power(x, *rest)
            case sympy.Abs:
                return self.largest(x, -x)
            case sympy.Max:
                return self.largest(*args)
            case sympy.Min:
                return -self.largest(*(-p for p in args))
            case sympy.floor:
                return self.floor(x)
            case sympy.ceiling:
                return -self.floor(-x)
            case sympy.Mod:
                return x - rest[0] * self.floor(x * self.power(rest[0], -ONE))
            case sympy.exp:
                return self.exp(x)
            case sympy.log:
                return self.log(x) * self.power(self.log(*rest), -ONE) if rest else self.log(x)
        return self.largest(x, ZERO) if type(e) is Relu else self.call(type(e), *args)

    def symbol(self, e: Any) -> Polynomial:
        declared = e.assumptions0
        key, whole = ("symbol", e), bool(declared.get("integer"))
        p = self.unknown(
            key, lambda me: self.fits(e, me), positive=bool(declared.get("positive")), whole=whole
        )
        self.counts |= {self.numbers[key]} if whole and declared.get("nonnegative") else set()
        return p

    def call(self, f: Any, *args: Polynomial) -> Polynomial:
        return self.unknown((f, *args), enclosure=self.enclose(f, *args))

    def choice(self, cases: Sequence[tuple[str, Polynomial]]) -> Polynomial:
        """The value of the first case that holds."""

        def known(me: Polynomial) -> list[str]:
            tests = "".join(f"(ite {when} {self.compare(me, '=', p)} " for when, p in cases)
            return [f"{tests}true{')' * len(cases)}"]

        whole = cases[-1][0] == "true" and all(self.is_whole(p) for _, p in cases)
        return self.unknown(("choice", *cases), known, whole=whole)

    def largest(self, *args: Polynomial) -> Polynomial:
        if all((p - args[0]).is_number for p in args):
            return max(args, key=lambda p: p.constant)

        def known(me: Polynomial) -> list[str]:
            attained = " ".join(self.compare(me, "=", p) for p in args)
            return [*(self.compare(me, ">=", p) for p in args), f"(or {attained})"]

        return self.unknown(
            ("largest", frozenset(args)), known, whole=all(map(self.is_whole, args))
        )

    def floor(self, p: Polynomial) -> Polynomial:
        if self.is_whole(p):
            return p
        if (whole := Polynomial.number(math.floor(p.constant))) != ZERO or p.is_number:
            return whole if p.is_number else whole + self.floor(p - whole)
        return self.unknown(
            ("floor", p),
            lambda me: [self.compare(me, "<=", p), self.compare(me + ONE, ">", p)],
            whole=True,
        )

    def exp(self, p: Polynomial) -> Polynomial:
        """exp(a + b) = exp(a)·exp(b), and exp(c·a) = exp(a)^c."""
        result = ONE
        for monomial, c in p.terms:
            if not -(10**4) <= c <= 10**4 or c.denominator > 10**4:
                raise UnreadableError(f"the factor {c} in an exponent is too large")
            result *= Polynomial.unknown(self._exp(monomial), c)
        return result

    def _exp(self, monomial: Monomial) -> int:
        """The positive unknown exp(monomial). That of a logarithm is its argument."""
        p = Polynomial(((monomial, 1),))
        logs = [n for n, k in monomial if n >= 0 and k == 1 and self.keys[n][0] is sympy.log]
        inner = self.keys[logs[0]][1] if logs else ZERO
        rest = [factor for factor in monomial if factor[0] not in logs[:1]]
        if logs and not rest and self.is_positive_term(inner):
            ((factors, c),) = inner.terms  # `log` has split it into single factors
            return factors[0][0] if factors else -int(c)
        # b^k is whole for a whole b and a count k.
        counted = all(n in self.counts and k == 1 for n, k in rest)
        whole = bool(rest) and counted and inner.is_number and inner.constant > 1

        def known(me: Polynomial) -> list[str]:
            inverse = f"(=> {self.compare(inner, '>')} {self.compare(me, '=', inner)})"
            return [inverse] if logs and not rest else []

        key = (sympy.exp, p)
        self.unknown(key, known, positive=True, whole=whole, enclosure=self.enclose(*key))
        return self.numbers[key]

    def log(self, p: Polynomial) -> Polynomial:
        """log(a·b) = log a + log b for positive factors."""
        if not self.is_positive_term(p):
            return self.call(sympy.log, p)
        ((monomial, c),) = p.terms
        primes = sympy.factorrat(sympy.Rational(c), limit=100)
        result = ZERO
        for n, k in (*monomial, *((-int(q), int(k)) for q, k in primes.items())):
            if n >= 0 and self.keys[n][0] is sympy.exp:
                result += Polynomial.number(k) * self.keys[n][1]
            else:
                result += Polynomial.number(k) * self.call(sympy.log, Polynomial.unknown(n))
        return result

    def power(self, base: Polynomial, exponent: Polynomial) -> Polynomial:
        k = exponent.constant
        if exponent.is_number and k.denominator == 1 and 0 <= k <= _MAX_POWER:
            return base ** int(k)
        if self.is_positive_term(base) and exponent.is_number:
            ((monomial, c),) = base.terms
            factors = Polynomial.of([([(n, e * k) for n, e in monomial], 1)])
            return factors * self.exp(exponent * self.log(Polynomial.number(c)))
        if self.is_positive_term(base):
            return self.exp(exponent * self.log(base))
        if not exponent.is_number:
            return self.unknown(
                (sympy.Pow, base, exponent), lambda me: self._power(me, base, exponent)
            )
        if max(abs(k.numerator), k.denominator) > _MAX_POWER:
            raise UnreadableError(f"a power or a root is of a degree above {_MAX_POWER}")
        if k < 0:
            p = self.power(base, -exponent)
            return self.unknown(
                ("reciprocal", p),
                lambda me: [f"(or {self.compare(p, '=')} {self.compare(me * p, '=', ONE)})"],
            )

        def root(me: Polynomial) -> list[str]:
            defined = [self.compare(me, ">="), self.compare(me**k.denominator, "=", base)]
            return [f"(=> {self.compare(base, '>=')} {_all(defined)})"]

        return self.unknown(("root", base, k.denominator), root) ** k.numerator

    def _power(self, me: Polynomial, base: Polynomial, exponent: Polynomial) -> list[str]:
        """b^0 = 1, b^t has the sign of b ≥ 0, and b^(t + 1) = b·b^t for a count t or b > 0."""
        above, zero, before = self.compare(base, ">"), self.compare(base, "="), exponent - ONE
        known = [
            f"(=> {self.compare(exponent, '=')} {self.compare(me, '=', ONE)})",
            f"(=> {above} {self.compare(me, '>')})",
            f"(=> (and {zero} {self.compare(exponent, '>')}) {self.compare(me, '=')})",
        ]
        if 1 <= exponent.constant <= _MAX_POWER:
            count = self.compare(before, ">=") if self.is_whole(before) else "false"
            grown = self.compare(me, "=", base * self.power(base, before))
            known.append(f"(=> (or {above} {count}) {grown})")
        return known
