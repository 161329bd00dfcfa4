"""Short ways to write steps. Nothing here is trusted: the checker sees only the steps."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, TypeVar

import sympy

from foldproof.numbers.symbolic import as_sympy
from foldproof.proofs.trusted.arithmetic import EFFORT
from foldproof.proofs.trusted.checker import RejectedError, check
from foldproof.proofs.trusted.steps import (
    INDEX,
    Arithmetic,
    Defined,
    Induction,
    Statement,
    Step,
    Use,
    substitution,
)

Reason = Step | Use
Reasons = Iterable[Reason]
Prove = Callable[[Statement, str], Step]
"""Gives a checked step with this name that says what the goal says, or raises RejectedError."""
Derived = TypeVar("Derived", Arithmetic, Induction)

QUICK = EFFORT // 3
"""The effort for a guess, of which most fail."""
_DEADLINE = ContextVar("deadline", default=math.inf)


class Spare(Use):
    """A reason that is seldom needed, and that would then only hinder a reader."""


def uses(reasons: Reasons) -> tuple[Use, ...]:
    return tuple(dict.fromkeys(r if isinstance(r, Use) else Use(r) for r in reasons))


def conditions(given: Any) -> tuple[Any, ...]:
    """One condition or several, as a tuple."""
    parts = given if isinstance(given, Iterable) else [given]
    return tuple(as_sympy(part) for part in parts)


def show(
    says: Any, given: Any = (), by: Reasons = (), name: str = "", *, linear: bool = False
) -> Arithmetic:
    """A step that follows from earlier ones by arithmetic. If `linear`, it only adds them up."""
    return Arithmetic(conditions(given), conditions(says), uses(by), name, linear)


def collected(says: Any, given: Any, by: Reasons, name: str = "") -> Arithmetic:
    """A checked step that only adds up what earlier ones say."""
    return checked(show(says, given, by, name, linear=True))


def induction(
    index: Any,
    says: Any,
    given: Any = (),
    *,
    base: Reasons = (),
    by: Reasons = (),
    hypothesis: Iterable[Mapping[Any, Any]] = ({},),
    start: int = 0,
    name: str = "",
) -> Induction:
    """A step by induction on `index`. `base` gives its start, and `by` the step to index + 1."""
    at = tuple(map(substitution, hypothesis))
    return Induction(
        conditions(given), conditions(says), index, uses(base), uses(by), at, start, name
    )


def unfolded(call: Any) -> Use:
    """The definition of a function at these arguments; for a recursion, at i = 0."""
    values = call.definition.at(call)
    return call.definition.start.at({s: x for s, x in values.items() if s != INDEX})


def next_turn(call: Any) -> Use:
    """The equations that lead from this call of a recursion, at i, to i + 1."""
    return call.definition.step.at(call.definition.at(call))


def body(call: Any) -> Any:
    """What a call of a function without recursion stands for."""
    return call.definition.first[call.part].xreplace(call.definition.at(call))


def calls(formulas: Iterable[Any]) -> Iterator[Any]:
    """The calls of defined functions, inner ones first."""
    nodes = (node for e in formulas for node in sympy.postorder_traversal(e))
    yield from dict.fromkeys(node for node in nodes if isinstance(node, Defined))


def inner_calls(call: Any, in_recursions: bool = True) -> Iterator[Any]:
    """The calls that the definition of a function makes, at any depth."""
    made = call.definition
    for inner in (
        calls([*made.first, *made.following]) if in_recursions or not made.following else ()
    ):
        yield inner
        yield from inner_calls(inner, in_recursions)


def substituted(e: Any, values: Mapping[Any, Any]) -> Any:
    """A formula or a condition at other values. A comparison and an |…| in it keep their form."""
    if e.is_Relational or isinstance(e, sympy.Abs):
        return e.func(*(substituted(arg, values) for arg in e.args), evaluate=False)
    return e.xreplace(values)


def stated(reason: Statement | Use) -> list[Any]:
    """The conditions in a statement, or in a step at its values."""
    if isinstance(reason, Use):
        sides = (side for c in stated(reason.step) for side in _sides(c))
        return [side.xreplace(dict(reason.values)) for side in sides]
    return [*reason.given, *reason.says]


def _sides(e: Any) -> list[Any]:
    return [e] if isinstance(e, sympy.Expr) else [side for arg in e.args for side in _sides(arg)]


@contextmanager
def searching(seconds: float) -> Iterator[None]:
    """Give up on guesses after so long."""
    token = _DEADLINE.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _DEADLINE.reset(token)


def accepted(step: Step, effort: int = QUICK) -> bool:
    """Whether a guess checks."""
    if time.monotonic() > _DEADLINE.get():
        raise RejectedError(step, "the time ran out")
    if name := getattr(step, "name", ""):
        logging.getLogger("foldproof").info("trying %s", name)
    try:
        check(step, effort)
    except RejectedError:
        return False
    return True


def checked(step: Derived) -> Derived:
    """The step, without its spare reasons if it needs none, or RejectedError."""
    kinds = ("by", "base") if isinstance(step, Induction) else ("by",)
    needed: Any = {k: uses(x for x in getattr(step, k) if type(x) is not Spare) for k in kinds}
    if (lean := replace(step, **needed)).cited != step.cited and accepted(lean, QUICK // 4):
        return lean
    if not accepted(step):
        raise RejectedError(step, "arithmetic does not give it")
    return step


def trimmed(step: Derived, optional: Reasons) -> Derived:
    """The accepted step, without those of the optional reasons that it plainly does not need."""
    # A referee reads a step once, however often it is used.
    groups: dict[Step, list[Use]] = {}
    for use in uses(optional):
        groups.setdefault(use.step, []).append(use)
    for group in groups.values():
        shorter = replace(step, by=tuple(use for use in step.by if use not in group))
        step = shorter if accepted(shorter, QUICK // 8) else step
    return step
