"""The rules of proof. A step is accepted when the steps that it cites are, and its rule applies.

A new rule is a subclass of Step that holds its data, a check, and a row of `RULES`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any
from weakref import WeakSet

import sympy

from foldproof.proofs.trusted import taylor
from foldproof.proofs.trusted.arithmetic import EFFORT, Instance, UnreadableError, follows
from foldproof.proofs.trusted.facts import FACTS
from foldproof.proofs.trusted.steps import (
    INDEX,
    Arithmetic,
    Defined,
    Equation,
    Fact,
    Induction,
    Statement,
    Step,
    Use,
    equal,
    pieces,
)

_ACCEPTED: WeakSet[Step] = WeakSet()


class RejectedError(Exception):
    """A step does not check. That does not make it false."""

    def __init__(self, step: Step, reason: str) -> None:
        super().__init__(reason)
        self.step, self.reason = step, reason


@dataclass(frozen=True)
class Rule:
    """`fault(step, effort)` says why a step does not follow from those it cites, or gives None."""

    fault: Callable[[Any, int], str | None]
    why: str
    """The reason that a printed proof gives, where the step has no name."""
    assumed: bool = False
    """Whether it rests on a theorem that the checker takes on trust."""


def check(step: Step, effort: int = EFFORT) -> None:
    """Return if the step and all that it rests on are right, and raise RejectedError if not."""
    if step in _ACCEPTED:
        return
    for use in step.cited:
        check(use.step)
    try:
        fault = RULES[type(step)].fault(step, effort) if type(step) in RULES else "it has no rule"
    except UnreadableError as error:
        fault = str(error)
    if fault:
        raise RejectedError(step, fault)
    _ACCEPTED.add(step)


def concluding(step: Step, goal: Statement) -> Step:
    """The step, if it is right, says all that the goal says, and assumes no more than it does."""
    if set(goal.says) - {*step.says, sympy.true} or set(step.given) - {*goal.given, sympy.true}:
        raise RejectedError(Step(goal.given, goal.says), "the proof ends in another statement")
    check(step)
    return step


def _arithmetic(step: Arithmetic, effort: int) -> str | None:
    shown = follows((step, ()), _instances(step.by), effort, step.linear)
    return None if shown else "arithmetic does not give it"


def _fact(step: Fact, _: int) -> str | None:
    return None if step in FACTS else "it is not among the facts that may be cited"


def _equation(step: Equation, _: int) -> str | None:
    heads = (type(part.lhs) for part in step.says if isinstance(part, sympy.Eq))
    made = [head.definition for head in heads if issubclass(head, Defined)]
    return None if made and step in (made[0].start, made[0].step) else "it defines nothing"


def _instances(uses: Iterable[Use]) -> list[Instance]:
    return [(use.step, use.values) for use in uses]


def _induction(step: Induction, effort: int) -> str | None:
    i, declared = step.index, step.index.assumptions0
    if not (declared.get("integer") and declared.get("nonnegative")):
        return f"{i} is not declared a whole number from 0 or 1 up"
    if any(symbol == i for values in step.hypothesis for symbol, _ in values):
        return f"the hypothesis holds for {i} itself alone"
    least = 1 if declared.get("positive") else 0
    start = max(least, step.start)
    for value in range(least, start + 1):
        if not follows((step, ((i, sympy.Integer(value)),)), _instances(step.base), effort):
            return f"arithmetic does not give it for {i.name} = {value}"
    hypotheses: list[Instance] = [(step, values) for values in step.hypothesis]
    hypotheses.append((Statement((), (i >= start,)), ()))
    if not follows((step, ((i, i + 1),)), [*hypotheses, *_instances(step.by)], effort):
        return f"arithmetic does not carry it from {i.name} to {i.name} + 1"
    return None


@dataclass(frozen=True, eq=False)
class Sweeps(Step):
    """A map that runs linearly from end to end of an interval p times has p^i pieces after i turns.

    `function` is the map after i turns, and the map turns round at `corners`.
    """

    function: type[Defined]
    corners: tuple[sympy.Expr, ...]

    @property
    def cited(self) -> tuple[Use, ...]:
        return Use(self.function.definition.start), Use(self.function.definition.step)


def sweeps(function: type[Defined], corners: tuple[sympy.Expr, ...]) -> Sweeps:
    """The step that counts the pieces of a map with these corners."""
    count = pieces(function)(INDEX, corners[0], corners[-1], *function.definition.parameters)  # type: ignore[arg-type]
    return Sweeps((), (equal(count, (len(corners) - 1) ** INDEX),), function, corners)


def _sweeps(step: Sweeps, effort: int) -> str | None:
    made, corners = step.function.definition, step.corners
    if (
        len(corners) < 2
        or not all(t.is_Rational for t in corners)
        or sorted(set(corners)) != [*corners]
    ):
        return "the corners are not rational numbers in order"
    if step.says != sweeps(step.function, corners).says:
        return "it does not count the pieces"
    state = [(k, at) for _, k, at in made.earlier]
    if len(made.first) != 1 or made.first != made.variables or state != [(0, made.variables)]:
        return "the function is not a map of one variable, repeated"
    s, stage = made.earlier[0][0], made.following[0]
    for ends in ((corners[0], corners[-1]), (corners[-1], corners[0])):
        for k, (left, right) in enumerate(pairwise(corners)):
            start, end = ends[k % 2], ends[1 - k % 2]
            line = start + (end - start) * (s - left) / (right - left)
            if not follows(
                (Statement((s >= left, s <= right), (equal(stage, line),)), ()), [], effort
            ):
                break
        else:
            return None
    return "the map does not run from end to end between each two corners"


RULES: dict[type[Step], Rule] = {
    Arithmetic: Rule(_arithmetic, "arithmetic"),
    Induction: Rule(_induction, "induction"),
    Equation: Rule(_equation, "definition"),
    Fact: Rule(_fact, "a textbook fact", assumed=True),
    taylor.Taylor: Rule(taylor.fault, "Taylor's theorem", assumed=True),
    Sweeps: Rule(
        _sweeps, "a map that sweeps an interval p times multiplies the pieces by p", assumed=True
    ),
}
