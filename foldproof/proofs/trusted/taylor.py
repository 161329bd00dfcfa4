"""Taylor's bound for a function that is given by a formula."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import sympy
from flint import arb, ctx

from foldproof.numbers.exact import ball
from foldproof.proofs.trusted.arithmetic import UnreadableError, follows
from foldproof.proofs.trusted.facts import between, s, t, taylor_bound
from foldproof.proofs.trusted.steps import Statement, Step, Use, letter

VARIABLE = letter("ξ")
_ENTIRE = ("exp", "sin", "cos", "sinh", "cosh", "tanh", "atan", "erf")
"""These have every derivative at every real number."""
_SMOOTH = {getattr(sympy, name): getattr(arb, name) for name in (*_ENTIRE, "log", "tan")}
_MAX_CELLS = 20_000


@dataclass(frozen=True, eq=False)
class Taylor(Step):
    """Where the derivative of this `order` is at most `size`, so is the remainder's coefficient.

    That it is so on the `interval` follows from the steps in `by`, or by interval arithmetic.
    """

    formula: Any
    """In `VARIABLE`."""
    order: int
    size: Any
    interval: tuple[Any, Any]
    conditions: tuple[Any, ...]
    """On the other symbols."""
    by: tuple[Use, ...] = ()

    @property
    def needs(self) -> Statement:
        """That the formula is smooth enough, and its derivative small enough."""
        top = self.formula.diff(VARIABLE, self.order) if self.order else self.formula
        small = between(-self.size, self.size, top)
        given = (*self.conditions, *between(*self.interval, VARIABLE))
        return Statement(given, (*_smoothness(self.formula, self.order), *small))


def taylor(
    formula: Any,
    order: int,
    size: Any,
    interval: tuple[Any, Any],
    conditions: Sequence[Any] = (),
    by: Sequence[Use] = (),
) -> Taylor:
    """The step that bounds the remainder at t of the series about s."""

    def derivatives(n: int, at: Any) -> Any:
        return (formula.diff(VARIABLE, n) if n else formula).xreplace({VARIABLE: at})

    given = (*conditions, *between(*interval, *((s, t) if order else (t,))))
    says = (taylor_bound(derivatives, order, size),)
    return Taylor(given, says, formula, order, size, interval, tuple(conditions), tuple(by))


def fault(step: Taylor, effort: int) -> str | None:
    fixed = (step.size, *step.interval, *step.conditions)
    if step.order < 0 or step.formula.has(s, t) or any(e.has(VARIABLE) for e in fixed):
        return "its letters are not kept apart"
    meant = taylor(step.formula, step.order, step.size, step.interval, step.conditions)
    if (step.given, step.says) != (meant.given, meant.says):
        return "it does not state Taylor's bound"
    if follows((step.needs, ()), [(use.step, use.values) for use in step.by], effort):
        return None
    if all(_by_balls(c.gts - c.lts, *step.interval) for c in step.needs.says):
        return None
    return f"the derivative of order {step.order} is not shown to be so small"


def _smoothness(e: Any, order: int) -> Iterator[Any]:
    """Conditions under which a formula has so many continuous derivatives."""
    if e == VARIABLE or not e.has(VARIABLE):
        return
    if not (e.is_Add or e.is_Mul or e.is_Pow or e.func in _SMOOTH):
        raise UnreadableError(f"{e} is not known to have derivatives")
    for arg in e.args:
        yield from _smoothness(arg, order)
    if e.func is sympy.tan:
        yield sympy.Gt(sympy.cos(e.args[0]) ** 2, 0, evaluate=False)
    elif e.is_Pow and e.exp.is_Integer:
        yield from [sympy.Gt(e.base**2, 0, evaluate=False)] if e.exp < 0 else []
    elif e.is_Pow and e.exp.is_Rational and e.exp > order:
        yield sympy.Ge(e.base, 0, evaluate=False)
    elif e.is_Pow or e.func is sympy.log:
        yield sympy.Gt(e.args[0], 0, evaluate=False)


def _by_balls(e: Any, low: Any, high: Any) -> bool:
    """Whether a formula is shown to be positive on an interval, by halving that."""
    if e.free_symbols - {VARIABLE} or low.free_symbols or high.free_symbols:
        return False
    with ctx.workprec(96):
        cells = [(_enclosed(low, arb(0)).lower(), _enclosed(high, arb(0)).upper())]
        for _ in range(_MAX_CELLS):
            if not cells:
                return True
            a, b = cells.pop()
            if not _enclosed(e, a.union(b)) > 0:
                middle = ((a + b) / 2).mid()
                if not _enclosed(e, middle) > 0:
                    return False
                cells += [(a, middle), (middle, b)]
    return False


def _enclosed(e: Any, at: arb) -> arb:
    if e.is_Rational:
        return ball(e.p) / ball(e.q)
    if e in (VARIABLE, sympy.pi, sympy.E):
        return at if e == VARIABLE else arb.pi() if e is sympy.pi else arb(1).exp()
    args = [_enclosed(arg, at) for arg in e.args]
    if e.is_Add or e.is_Mul:
        return sum(args, arb(0)) if e.is_Add else math.prod(args, start=arb(1))
    if e.is_Pow and e.exp.is_Integer and abs(e.exp) <= 64:
        power = math.prod([args[0]] * abs(int(e.exp)), start=arb(1))  # Arb's own is nan around 0
        return power if e.exp > 0 else 1 / power
    if e.is_Pow:
        return args[0] ** args[1]
    return _SMOOTH[e.func](*args) if e.func in _SMOOTH else arb("nan")
