"""Find the outline of a proof: which steps are worth printing, and which of them are lemmas."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

import sympy

from foldproof.proofs.record import in_order
from foldproof.proofs.trusted.steps import Arithmetic, Equation, Fact, Induction, Step, Use

_REAL = sympy.Dummy(real=True).assumptions0
_LEAST_NAMED, _LEAST_UNNAMED = 2, 5
"""A step with so many lines of its own beneath it is a lemma."""


@lru_cache(4096)
def news(step: Step) -> list[Any]:
    """What a step says, without what it assumes and without such as m ≤ m."""
    return [c for c in dict.fromkeys(step.says) if c not in step.given and not _is_idle(c)]


def _is_idle(c: Any) -> bool:
    if c.is_Relational and c.rel_op in ("==", "<=", ">="):
        same = c.lhs == c.rhs or (c.has(sympy.sin, sympy.cos) and c.lhs.doit() == c.rhs.doit())
        return same or (not c.free_symbols and c.doit() is sympy.true)
    return c is sympy.true


def _is_linear(c: Any) -> bool:
    if not c.is_Relational:
        return False
    terms = sympy.Add.make_args(c.lhs - c.rhs)
    return all(term.as_coeff_Mul()[1].is_Atom for term in terms)


@lru_cache(4096)
def _is_plain(step: Step) -> bool:
    """Whether it says nothing, or only what a reader sees at once."""
    if not news(step):
        return True
    own = {s for c in news(step) for s in c.free_symbols}
    used = [*news(step), *(c for c in step.given if c.is_Relational and c.free_symbols & own)]
    return isinstance(step, Arithmetic) and not step.by and all(map(_is_linear, used))


def _first_to_say(steps: Sequence[Step]) -> dict[Step, Step]:
    """For each step, the earliest that it only repeats."""
    by_statement: dict[Any, Step] = {}
    first: dict[Step, Step] = {}
    for step in steps:
        same = by_statement.setdefault((step.given, step.says), step)
        stronger = (
            use.step
            for use in step.cited
            if {*step.says} <= {*use.step.says} and {*use.step.given} <= {*step.given}
        )
        source = next(stronger, step) if same is step else same
        first[step] = first.get(source, step)
    return first


class Sections:
    """The steps beneath the `claims`, and beneath the side conditions in `asides`, in sections.

    A section is the proof of a claim or of a lemma. What several need and rests on none is a tool.
    """

    def __init__(self, claims: Sequence[Step], asides: Sequence[Step]) -> None:
        self.aside = Arithmetic((), (sympy.false,), tuple(map(Use, asides)))
        """It stands for the side conditions together, and is never stated."""
        self._first = _first_to_say(in_order([*claims, *asides]))
        self.steps = in_order([*claims, self.aside], self.cited)
        self.tools: list[Step] = [step for step in self.steps if isinstance(step, Fact)]
        heads = {*claims, self.aside}
        beneath: dict[Step, set[Step]] = {}
        lines = [step for step in self.steps if not isinstance(step, Fact | Equation)]
        for step in lines:
            inner = {use.step for use in self.cited(step)} & beneath.keys()
            beneath[step] = (inner - heads).union(*(beneath[x] for x in inner - heads))
            least = _LEAST_NAMED if getattr(step, "name", "") else _LEAST_UNNAMED
            if isinstance(step, Induction) or len(beneath[step]) >= least:
                heads.add(step)

        self.home: dict[Step, Step] = {}
        """The head of the section in which a step stands."""
        users: dict[Step, set[Step]] = {step: set() for step in self.steps}
        for step in reversed(lines):
            alone = step not in heads and len(users[step]) == 1
            self.home[step] = users[step].pop() if alone else step
            for use in self.cited(step):
                users[use.step].add(self.home[step])
        for step in lines:
            rests_on_tools = all(x.step in self.tools for x in self.cited(step))
            if step not in heads and self.home[step] is step and rests_on_tools:
                self.tools.append(step)
        self.heads = [x for x in lines if self.home[x] is x and x not in self.tools]

        self.moved = self._moved(lambda step: step not in claims)
        """The symbols at other values of which a step is needed."""
        self.moved_inside = self._moved(lambda step: self.home.get(step, step) is not step)
        """Those that take other values while the head of its section stays as it is."""

    def telling(self, uses: Iterable[Use]) -> list[Use]:
        """The uses that are worth printing, each of the first step that says as much."""
        firsts = (Use(self._first[use.step], use.values) for use in uses)
        return list(dict.fromkeys(use for use in firsts if not _is_plain(use.step)))

    def cited(self, step: Step) -> list[Use]:
        return self.telling(step.cited) if news(step) else []

    def lines(self, head: Step) -> list[Step]:
        return [x for x in self.steps if self.home.get(x) is head and x is not head]

    def abbreviations(self, head: Step) -> dict[Any, Any]:
        """The letters that all the lines of a section use for one value of a function."""
        lines = self.lines(head)
        values: dict[Any, set[Any]] = {}
        for use in (use for step in (*lines, head) for use in self.cited(step)):
            for symbol, value in use.values if use.step in lines else ():
                values.setdefault(symbol, set()).add(value)
        moved = {symbol.name for step in lines for symbol in self.moved_inside[step]}
        fixed = {symbol for symbol in head.symbols if symbol.name not in moved}
        names = [symbol.name for symbol in (*values, *head.symbols)]
        return {
            symbol: value
            for symbol, (value, *others) in values.items()
            if not others and value.has(sympy.Function) and value.free_symbols <= fixed
            if names.count(symbol.name) == 1 and symbol.is_Dummy and symbol.assumptions0 == _REAL
        }

    def _moved(self, passes: Callable[[Step], bool]) -> dict[Step, set[Any]]:
        moved: dict[Step, set[Any]] = {step: set() for step in self.steps}
        for step in reversed(self.steps):
            index = {step.index} if isinstance(step, Induction) else set()
            for use in (use for use in self.cited(step) if passes(use.step)):
                changed = {symbol for symbol, value in use.values if symbol != value}
                moved[use.step] |= (moved[step] | index | changed) & use.step.symbols
        return moved
