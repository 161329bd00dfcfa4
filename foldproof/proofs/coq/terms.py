"""Coq's terms and formulas. Two are equal when their texts are, as they are to `lra`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import reduce

AND, OR, IMPLIES, NOT, OPPOSITE = "/\\", "\\/", "->", "~", "-."
RELATIONS = ("<=", "<", "=")

_NOTATIONS = {
    "^": ("{} ^ {}", 30, [29, 0]),
    OPPOSITE: ("- {}", 35, [10]),
    "*": ("{} * {}", 40, [40, 34]),
    "/": ("{} / {}", 40, [40, 34]),
    "+": ("{} + {}", 50, [50, 40]),
    "-": ("{} - {}", 50, [50, 40]),
    **{sign: (f"{{}} {sign} {{}}", 70, [69, 69]) for sign in RELATIONS},
    NOT: ("~ {}", 75, [10]),
    AND: ("{} /\\ {}", 80, [79, 80]),
    OR: ("{} \\/ {}", 85, [84, 85]),
    IMPLIES: ("{} -> {}", 99, [98, 99]),
}
"""How each is written, its level, and for each operand the highest that needs no brackets."""


class NoReplayError(Exception):
    """Why a step cannot be written for Coq."""


@dataclass(frozen=True)
class Term:
    """A notation or a function with its operands. A name or a natural number has none.

    The `head` of a function may mark with {} where an operand goes.
    """

    head: str = field(compare=False)
    args: tuple[Term, ...] = field(default=(), compare=False)
    text: str = ""
    """If it is given, it is a name that stands for the term."""
    level: int = field(init=False, compare=False)

    def __post_init__(self) -> None:
        count = len(self.args)
        call = (self.head + " {}" * (count - self.head.count("{}")), 0, [0] * count)
        form, level, limits = _NOTATIONS.get(self.head, call)
        operands = (arg.within(limit) for arg, limit in zip(self.args, limits, strict=True))
        object.__setattr__(self, "text", self.text or form.format(*operands))
        object.__setattr__(self, "level", (level or 10) if " " in self.text else 0)

    def __str__(self) -> str:
        return self.text

    def within(self, level: int) -> str:
        return self.text if self.level <= level else f"({self.text})"

    def at(self, values: Mapping[Term, Term]) -> Term:
        """The term with these values in the place of names."""
        if not self.args:
            return values.get(self, self)
        return Term(self.head, tuple(arg.at(values) for arg in self.args))

    @property
    def is_name(self) -> bool:
        return not self.args and not self.head.isdigit()

    @property
    def spelled(self) -> Term:
        """Without the name that stands for it."""
        return Term(self.head, self.args)

    def parts(self) -> Iterator[Term]:
        yield self
        for arg in self.args:
            yield from arg.parts()

    def __add__(self, other: Operand) -> Term:
        return call("+", self, other)

    def __sub__(self, other: Operand) -> Term:
        return call("-", self, other)

    def __mul__(self, other: Operand) -> Term:
        return call("*", self, other)

    def __pow__(self, power: int) -> Term:
        return self if power == 1 else call("^", self, power)

    def __neg__(self) -> Term:
        return call(OPPOSITE, self)


Operand = Term | int | Fraction
TRUE, FALSE = Term("True"), Term("False")


def number(q: int | Fraction) -> Term:
    top = Term(str(abs(q.numerator)))
    top = -top if q < 0 else top
    return top if q.denominator == 1 else call("/", top, q.denominator)


def call(head: str, *args: Operand) -> Term:
    return Term(head, tuple(x if isinstance(x, Term) else number(x) for x in args))


def le(a: Operand, b: Operand) -> Term:
    return call("<=", a, b)


def lt(a: Operand, b: Operand) -> Term:
    return call("<", a, b)


def eq(a: Operand, b: Operand) -> Term:
    return call("=", a, b)


def chained(head: str, *parts: Term) -> Term:
    """The parts joined by AND, OR or IMPLIES, which group to the right."""
    return reduce(lambda rest, part: call(head, part, rest), reversed(parts))


def unchained(head: str, formula: Term) -> list[Term]:
    if formula.head != head:
        return [formula]
    return [formula.args[0], *unchained(head, formula.args[1])]


def product(factors: Iterable[Term]) -> Term:
    return reduce(Term.__mul__, list(factors) or [number(1)])


def total(terms: Iterable[Term]) -> Term:
    def add(before: Term, term: Term) -> Term:
        return before - term.args[0] if term.head == OPPOSITE else before + term

    first, *rest = list(terms) or [number(0)]
    if first.head == OPPOSITE and first.args[0].head in ("*", "/"):
        first = _negated(first.args[0])
    return reduce(add, rest, first)


def _negated(term: Term) -> Term:
    """−a·b in the place of −(a·b)."""
    if term.head in ("*", "/"):
        return call(term.head, _negated(term.args[0]), term.args[1])
    return -term


def in_cases(formula: Term, holds: bool = True) -> Term:
    """The formula or its negation, in the form that the library's tactic `cases` gives it."""
    head, args = formula.head, formula.args
    if head == NOT:
        return in_cases(args[0], not holds)
    if head == IMPLIES:
        return in_cases(call(OR, call(NOT, args[0]), args[1]), holds)
    if head in (AND, OR):
        return call(AND if (head == AND) == holds else OR, *(in_cases(x, holds) for x in args))
    if holds:
        return formula
    if head == "=":
        return call(OR, lt(*args), lt(*args[::-1]))
    if head in RELATIONS:
        return call("<" if head == "<=" else "<=", *args[::-1])
    return call(NOT, formula)
