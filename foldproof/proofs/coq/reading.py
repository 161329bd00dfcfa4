"""The checker's statements and definitions, in Coq's words."""

from __future__ import annotations

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import reduce
from itertools import chain, count
from typing import Any

import sympy
from sympy.core.alphabets import greeks
from sympy.core.function import AppliedUndef

from foldproof.proofs.coq.terms import (
    AND,
    FALSE,
    IMPLIES,
    NOT,
    OR,
    TRUE,
    NoReplayError,
    Term,
    call,
    chained,
    eq,
    le,
    lt,
    number,
    product,
    total,
    unchained,
)
from foldproof.proofs.trusted import facts
from foldproof.proofs.trusted.steps import (
    INDEX,
    Condition,
    Defined,
    Definition,
    Equation,
    Relu,
    Statement,
)

_SAME = (
    "exp",
    "sin",
    "cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "sinh",
    "cosh",
    "tanh",
    "floor",
    "ceiling",
)
_FUNCTIONS = {getattr(sympy, name): name for name in _SAME} | {
    sympy.log: "ln",
    sympy.Abs: "Rabs",
    sympy.Max: "Rmax",
    sympy.Min: "Rmin",
    Relu: "relu",
}
_CONNECTIVES = {sympy.And: AND, sympy.Or: OR, sympy.Implies: IMPLIES}
_FREE = re.compile(r"(?![RSOI]$|[HV]\d)[A-Za-z]_?\d*")
"""Names that mean nothing to Coq or to our proofs. Nor do Greek letters, or any with a prime."""


@dataclass(frozen=True)
class Sentence:
    """For all values of the `names`, the conditions in `given` imply `says`."""

    names: Mapping[Any, Term]
    given: tuple[Term, ...]
    says: Term

    @property
    def formula(self) -> Term:
        return chained(IMPLIES, *self.given, self.says)

    @property
    def lines(self) -> str:
        """The formula, laid out for a reader."""
        given = [f"{c.within(98)} ->" for c in self.given]
        *first, last = unchained(AND, self.says)
        parts = (given, [*(f"{c.within(79)} /\\" for c in first), last.within(80)])
        # Lines break between conditions alone, for textwrap does not break at this space.
        joined = (" ".join(x.replace(" ", "\N{NBSP}") for x in part) for part in parts)
        lines = (x for text in joined for x in textwrap.wrap(text, 98, break_long_words=False))
        return "\n".join(f"  {line}" for line in lines).replace("\N{NBSP}", " ")

    def at(self, values: Mapping[Term, Term]) -> Sentence:
        names = {symbol: name for symbol, name in self.names.items() if name not in values}
        return Sentence(names, tuple(c.at(values) for c in self.given), self.says.at(values))


@dataclass
class Reader:
    """Gives each symbol and function of one file a name of its own."""

    names: dict[Any, Term] = field(default_factory=dict)
    definitions: dict[Definition | Statement, str] = field(default_factory=dict)
    """The text of each, after those that it uses."""

    def name(self, thing: Any, wish: str) -> Term:
        if thing not in self.names:
            letters = (re.match("GREEK .* LETTER (.*)", unicodedata.name(c, "")) for c in wish)
            spelled = (x[1].lower() if x else c for x, c in zip(letters, wish, strict=True))
            name = re.sub("[^A-Za-z0-9]+", "_", "".join(spelled)).strip("_")
            name = name.replace("lamda", "lambda")  # as Unicode spells it
            name = name if name[:1].isalpha() else f"v{name}"
            name += "" if _FREE.fullmatch(name) or name in greeks else "'"
            names = map(Term, chain([name], (f"{name}_{k}" for k in count(2))))
            self.names[thing] = next(x for x in names if x not in self.names.values())
        return self.names[thing]

    def arbitrary(self, formulas: Iterable[Any]) -> dict[str, str]:
        """The arbitrary functions on which the formulas depend, each with its type."""
        found: dict[str, str] = {}
        for node in {x for e in formulas for x in e.atoms(AppliedUndef, Condition, Defined)}:
            if isinstance(node, Defined):
                found |= self.arbitrary((*node.definition.first, *node.definition.following))
            else:
                found |= self._about(node)
        return dict(sorted(found.items()))

    def _about(self, e: Any) -> dict[str, str]:
        """The arbitrary functions of which a call or a condition speaks."""
        if isinstance(e, facts.Smooth):
            return self._about(facts.derivative(1)(INDEX)) | self._about(facts.f(INDEX))
        if isinstance(e, facts.Lipschitz | facts.LipschitzOn):
            return self._about(facts.f(*[INDEX] * (len(e.args) // 2)))
        if isinstance(e, facts.Within):
            return self._about(facts.x(INDEX))
        if not isinstance(e, AppliedUndef):
            raise NoReplayError(f"Coq is not told what {e} means")
        if facts.order_of(e):
            return {self.name(facts.derivative, "D").text: "nat -> R -> R"}
        return {self.name((e.func, len(e.args)), e.name).text: "R -> " * len(e.args) + "R"}

    def sentence(self, statement: Statement) -> Sentence:
        symbols = sorted(statement.symbols, key=lambda s: (not s.is_integer, s.name, s.sort_key()))
        names = {symbol: self.name(symbol, symbol.name) for symbol in symbols}
        given = [c for symbol, name in names.items() for c in _declared(symbol, name)]
        given += [self.condition(c) for c in statement.given if c is not sympy.true]
        if isinstance(statement, Equation):
            says = self._equations(statement)
        else:
            says = [self.condition(c) for c in statement.says if c is not sympy.true]
        return Sentence(names, tuple(dict.fromkeys(given)), chained(AND, *says or [TRUE]))

    def condition(self, e: Any) -> Term:
        if e is sympy.true or e is sympy.false:
            return TRUE if e else FALSE
        if isinstance(e, sympy.Ne):
            return call(NOT, eq(*map(self.term, e.args)))
        if isinstance(e, sympy.Eq):
            return eq(*map(self.term, e.args))
        if isinstance(e, sympy.Rel):
            return (le if "=" in e.rel_op else lt)(self.term(e.lts), self.term(e.gts))
        if isinstance(e, sympy.Not):
            return call(NOT, self.condition(e.args[0]))
        if type(e) in _CONNECTIVES:
            return chained(_CONNECTIVES[type(e)], *map(self.condition, e.args))
        if isinstance(e, Condition):
            head = self._lipschitz_on(e) if isinstance(e, facts.LipschitzOn) else type(e).__name__
            return call(" ".join([head, *self._about(e)]), *map(self.term, e.args))
        raise NoReplayError(f"Coq is not told what {e} means")

    def _lipschitz_on(self, e: facts.LipschitzOn) -> str:
        """Define the class in this dimension by the fact that says what it means."""
        fact, name = facts.lipschitz(len(e.args) // 2), f"Lipschitz_on_{len(e.args) // 2}d"
        (condition, *given), says = fact.given, fact.says
        if fact not in self.definitions:
            box = binding(map(self.term, condition.args), "R")
            meaning = self.sentence(Statement(tuple(given), says))
            points = (x for s, x in meaning.names.items() if s not in condition.args)
            head = f"Definition {name}{typed(self._about(e))}{box} := forall{binding(points, 'R')},"
            self.definitions[fact] = f"{head}\n{meaning.lines}."
        return name

    def term(self, e: Any) -> Term:
        if e.is_Symbol:
            return self.name(e, e.name)
        if e.is_Rational:
            return number(Fraction(e.p, e.q))
        if e is sympy.pi or e is sympy.E:
            return Term("PI") if e is sympy.pi else call("exp", 1)
        if e.is_Add:
            terms = sorted(e.as_ordered_terms(), key=lambda x: x.as_coeff_Mul()[0].is_negative)
            return total(map(self._signed, terms))
        if e.is_Mul or e.is_Pow:
            return total([self._signed(e)])
        if isinstance(e, sympy.Piecewise) and e.args[-1].cond is sympy.true:
            *cases, last = e.args
            value = self.term(last.expr)
            for case in reversed(cases):
                value = _choice(self.condition(case.cond), self.term(case.expr), value)
            return value
        args = [self.term(arg) for arg in e.args]
        if isinstance(e, Defined):
            return self._call(type(e), args)
        if isinstance(e, AppliedUndef):
            (name,), order = self._about(e), facts.order_of(e)
            return call(f"{name} {order}%nat" if order else name, *args)
        if isinstance(e, sympy.Mod):
            return args[0] - args[1] * call("floor", call("/", *args))
        if isinstance(e, sympy.Max | sympy.Min):
            return reduce(lambda a, b: call(_FUNCTIONS[type(e)], a, b), args)
        if type(e) in _FUNCTIONS:
            first, *base = (call(_FUNCTIONS[type(e)], arg) for arg in args)
            return call("/", first, *base) if base else first
        raise NoReplayError(f"Coq is not told what {e} means")

    def _signed(self, e: Any) -> Term:
        """A product as a fraction, with its sign in front."""
        c, rest = e.as_coeff_Mul(rational=True)
        above = [number(abs(c.p))] if abs(c.p) != 1 else []
        below = [number(c.q)] if c.q != 1 else []
        for factor in rest.as_ordered_factors() if rest != 1 else ():
            base, power = factor.args if factor.is_Pow else (factor, sympy.S.One)
            if not power.is_Rational:
                name = "Rpower" if base.is_positive else "power"
                above.append(call(name, self.term(base), self.term(power)))
                continue
            root = self.term(base)
            if power.q > 1:
                root = (
                    call("sqrt", root)
                    if power.q == 2
                    else call("power", root, number(Fraction(1, power.q)))
                )
            (above if power > 0 else below).append(root ** abs(power.p))
        size = call("/", product(above), product(below)) if below else product(above)
        return -size if c < 0 else size

    def _call(self, function: type[Defined], args: list[Term]) -> Term:
        made = function.definition
        self._define(made)
        head = " ".join(
            [self.names[function].text, *self.arbitrary((*made.first, *made.following))]
        )
        return call(f"{head} (count {{}})" if made.following else head, *args)

    def _define(self, made: Definition) -> None:
        if made.functions[0] in self.names:
            return
        for f in made.functions:
            self.name(f, f"{f.__name__}{f.part + 1}" if made.functions[1:] else f.__name__)
        arbitrary = self.arbitrary((*made.first, *made.following))
        names = [self.term(s) for s in (*made.variables, *made.parameters)]
        binders = typed(arbitrary) + (" (turn : nat)" if made.following else "")
        binders += binding(names, "R")
        first = [self.term(e) for e in made.first]
        if not made.following:
            lines = [
                f"Definition {self.names[f]}{binders} : R :=\n  {value}."
                for f, value in zip(made.functions, first, strict=True)
            ]
            self.definitions[made] = "\n".join(lines)
            return
        parts = []
        for f, start, step in zip(made.functions, first, made.following, strict=True):
            earlier = {self.term(INDEX): Term("INR turn")} if step.has(INDEX) else {}
            for s, k, at in (entry for entry in made.earlier if step.has(entry[0])):
                head = " ".join([self.names[made.functions[k]].text, *arbitrary, "turn"])
                earlier[self.term(s)] = call(head, *map(self.term, (*at, *made.parameters)))
            lets = "".join(f" let {name} := {value} in" for name, value in earlier.items())
            parts.append(
                f"{self.names[f]}{binders} : R :=\n  match turn with\n  | O => {start}\n"
                f"  | S turn =>{lets}\n      {self.term(step)}\n  end"
            )
        self.definitions[made] = "Fixpoint " + "\nwith ".join(parts) + "."

    def _equations(self, equation: Equation) -> list[Term]:
        """Written just as the definition is, so that Coq has only to unfold it."""
        made = equation.says[0].lhs.definition
        values = made.first if equation is made.start else made.following
        earlier = {
            self.term(s): self.term(made.functions[k](INDEX, *at, *made.parameters))
            for s, k, at in made.earlier
        }
        pairs = zip(equation.says, values, strict=True)
        return [eq(self.term(c.lhs), self.term(e).at(earlier)) for c, e in pairs]


def binding(names: Iterable[Term | str], kind: str) -> str:
    listed = " ".join(map(str, names))
    return f" ({listed} : {kind})" if listed else ""


def typed(functions: Mapping[str, str]) -> str:
    return "".join(binding([name], kind) for name, kind in functions.items())


def _declared(symbol: Any, name: Term) -> list[Term]:
    """What the checker reads from a symbol's assumptions."""
    signs = {"positive": lt(0, name), "nonnegative": le(0, name)}
    signs |= {"negative": lt(name, 0), "nonpositive": le(name, 0)}
    found = [call("whole", name)] if symbol.assumptions0.get("integer") else []
    return found + [c for kind, c in signs.items() if symbol.assumptions0.get(kind)][:1]


def _choice(test: Term, yes: Term, no: Term) -> Term:
    a, b = test.args[0], test.args[-1]
    if test.head == AND:
        return _choice(a, _choice(b, yes, no), no)
    if test.head == OR:
        return _choice(a, yes, _choice(b, yes, no))
    if test.head in (NOT, "<="):
        return _choice(a if test.head == NOT else lt(b, a), no, yes)
    if test.head not in ("<", "="):
        raise NoReplayError(f"Coq is not told how to decide {test}")
    return call("if_less" if test.head == "<" else "if_equal", a, b, yes, no)
