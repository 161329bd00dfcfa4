"""The rules of proof. A step is accepted when the steps that it cites are, and its rule applies."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from weakref import WeakSet

import sympy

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
    Sweeps,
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


def cited(step: Step) -> tuple[Use, ...]:
    """The steps on which this one rests."""
    if isinstance(step, Sweeps):
        return Use(step.function.definition.start), Use(step.function.definition.step)
    if isinstance(step, Induction):
        return (*step.base, *step.by)
    return step.by if isinstance(step, Arithmetic) else ()


def check(step: Step, effort: int = EFFORT) -> None:
    """Return if the step and all that it rests on are right, and raise RejectedError if not."""
    if step in _ACCEPTED:
        return
    for use in cited(step):
        check(use.step)
    try:
        fault = _fault(step, effort)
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


def _fault(step: Step, effort: int) -> str | None:
    match step:
        case Arithmetic():
            shown = follows((step, ()), _instances(step.by), effort)
            return None if shown else "arithmetic does not give it"
        case Induction():
            return _induction(step, effort)
        case Fact():
            return None if step in FACTS else "it is not among the facts that may be cited"
        case Equation():
            heads = (type(part.lhs) for part in step.says if isinstance(part, sympy.Eq))
            made = [head.definition for head in heads if issubclass(head, Defined)]
            return None if made and step in (made[0].start, made[0].step) else "it defines nothing"
        case Sweeps():
            return _sweeps(step, effort)
    return "it has no rule"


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
