"""Write checked steps as the numbered lines of a Proof."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from copy import copy
from functools import lru_cache
from typing import Any

import sympy

from foldproof.display import escapes, formulas
from foldproof.proofs.record import Conclusion, Line, Proof
from foldproof.proofs.trusted.checker import RULES, RejectedError, check
from foldproof.proofs.trusted.steps import Condition, Defined, Induction, Statement, Step, Use

_typeset = lru_cache(4096)(formulas.formula)  # the conditions of a proof recur on many lines


@lru_cache(4096)
def _in_math(e: Any) -> str:
    """A list has room for what a table has not: long formulas, and those that need amsmath."""
    line: Any = _typeset(e)
    if line.markup.get("latex", "").startswith("$"):
        return line
    return escapes.typeset(line, **line.markup | {"latex": f"${formulas.latex(e)}$"})


def written(*last: Step | Conclusion, writer: Writer | None = None) -> Proof:
    """Check steps, and list each after all that it rests on."""
    conclusions = tuple(x if isinstance(x, Conclusion) else Conclusion(x) for x in last)
    steps = [x.step for x in conclusions]
    numbers: dict[Step, int] = {}
    lines: list[Line] = []
    names = copy(writer or Writer())  # it shares the names
    names.typeset = _in_math

    def visit(step: Step) -> int:
        if step not in numbers:
            uses = tuple(sorted(set(map(visit, _telling(step.cited)))))
            rule = _rule(step, numbers)
            says = names.sentence(step)
            lines.append(Line(says, rule, uses, RULES[type(step)].assumed))
            numbers[step] = len(lines)
        return numbers[step]

    for step in steps:
        check(step)
        names.sentence(step)  # what the conclusion speaks of gets the plainest names
    for step in steps:
        visit(step)
    setting = names.setting(set().union(*(step.symbols for step in numbers)))
    return Proof(tuple(lines), setting, conclusions)


def failed(error: RejectedError) -> str:
    """The step that did not check, and why."""
    return escapes.joined([f"this step failed, as {error.reason}: ", Writer().sentence(error.step)])


def _telling(uses: Iterable[Use]) -> list[Step]:
    """The steps that say something. SymPy reduces a claim such as |x| ≤ |x| to True."""
    return [use.step for use in uses if any(c is not sympy.true for c in use.step.says)]


def _rule(step: Step, numbers: dict[Step, int]) -> str:
    def listed(uses: Iterable[Use]) -> str:
        return ", ".join(map(str, sorted({numbers[step] for step in _telling(uses)})))

    if not isinstance(step, Induction):
        return getattr(step, "name", "") or RULES[type(step)].why
    start = f" (its start by {listed(step.base)})" if _telling(step.base) else ""
    start += f" from {step.start}" * (step.start > 1)
    return f"{step.name}{': ' * bool(step.name)}induction on {step.index.name}{start}"


@lru_cache(4096)
def _kind(symbol: Any) -> str:
    """What the checker reads from a symbol's assumptions."""
    signs = {"positive": "> 0", "negative": "< 0", "nonnegative": "≥ 0", "nonpositive": "≤ 0"}
    sign = next((text for name, text in signs.items() if symbol.assumptions0.get(name)), "")
    return f"{sign}{' and ' * bool(sign)}whole" if symbol.assumptions0.get("integer") else sign


def _is_squares(e: Any) -> bool:
    """Whether it is the sum of the squares of all the inputs, and not of a part of them."""
    ours = isinstance(e, Defined) and e.func.__name__ == "squares" and e.args[1:] == (0,)
    return ours and not e.atoms(sympy.Min) and not e.atoms(sympy.Dummy)


class Writer:
    """Writes statements, and gives different functions different names."""

    def __init__(self) -> None:
        self.definitions: dict[str, list[Any]] = {}
        self.typeset: Callable[[Any], str] = _typeset
        self.kinds: dict[str, list[str]] = {}
        self.renamed: dict[Any, Any] = {}

    def setting(self, symbols: Iterable[Any]) -> str:
        """What is taken for granted of these symbols."""
        groups: dict[str, set[Any]] = {}
        for symbol in filter(_kind, symbols):
            groups.setdefault(_kind(symbol), set()).add(self._named(symbol))
        parts = [
            escapes.joined(
                [escapes.joined(map(_typeset, sorted(group, key=str)), ", "), f" {kind}"]
            )
            for kind, group in sorted(groups.items())
        ]
        return escapes.joined(["Here ", escapes.joined(parts, "; "), "."]) if parts else ""

    def sentence(self, statement: Statement) -> str:
        given, says = (
            [c for c in part if c is not sympy.true] for part in (statement.given, statement.says)
        )
        text = self._list(says or [sympy.true])
        return escapes.joined(
            ["If ", self._list(given), ", then ", text, "."] if given else [text, "."]
        )

    def _list(self, conditions: Iterable[Any]) -> str:
        *first, last = map(self.condition, conditions)
        return escapes.joined([escapes.joined(first, ", "), last], " and ") if first else last

    def condition(self, e: Any) -> str:
        if isinstance(e, Condition):
            words = re.split(r"\{(\d)\}", e.words)
            return escapes.joined(
                self.formula(e.args[int(w)]) if k % 2 else w for k, w in enumerate(words)
            )
        if isinstance(e, sympy.Implies):
            premise, conclusion = map(self.condition, e.args)
            return escapes.joined(["(", conclusion, " where ", premise, ")"])
        if isinstance(e, sympy.And | sympy.Or):
            word = " and " if isinstance(e, sympy.And) else " or "
            return escapes.joined(["(", escapes.joined(map(self.condition, e.args), word), ")"])
        return self.formula(e)

    def formula(self, e: Any) -> str:
        return self.typeset(self._named(e))

    def _named(self, e: Any) -> Any:
        """The same formula with plain functions and symbols. Nothing is simplified."""
        if e not in self.renamed:
            self.renamed[e] = self._rename(e)
        return self.renamed[e]

    def _rename(self, e: Any) -> Any:
        if e.is_Symbol:
            kinds = self.kinds.setdefault(e.name, [])
            kinds += [_kind(e)] * (_kind(e) not in kinds)
            return sympy.Symbol(e.name + "′" * kinds.index(_kind(e)), **e.assumptions0)
        if e.is_Pow and e.exp == sympy.S.Half and _is_squares(e.base):
            return sympy.Symbol("‖x‖", real=True)
        args = [self._named(arg) for arg in e.args]
        if isinstance(e, Defined):
            return (
                sympy.Function(self._name(type(e)))(*args)
                if args
                else sympy.Symbol(self._name(type(e)))
            )
        if hasattr(e, "counted"):
            return sympy.Function("pieces")(sympy.Symbol(self._name(e.counted)), *args)
        if isinstance(e, sympy.Rel | sympy.Abs | sympy.Max | sympy.Min | sympy.Piecewise):
            return e.func(*args, evaluate=False)
        return e.func(*args) if args else e

    def _name(self, function: type[Defined]) -> str:
        stem, made = function.__name__, function.definition
        same = self.definitions.setdefault(stem, [])
        if made not in same:
            same.append(made)
        several = len(made.functions) > 1
        number = same.index(made)
        letter = chr(ord("a") + number - 1) if 0 < number <= 26 else str(number or "")
        return f"{stem}{'_' * bool(letter)}{letter}{function.part + 1 if several else ''}"
