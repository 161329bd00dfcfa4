"""Show that a formula is defined at every point of a box or a ball, or find where it is not.

Each root, logarithm, quotient and power asks for the sign of an operand. The box is halved until
every such sign is shown on every part.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial
from typing import NamedTuple

from foldproof.errors import InputError
from foldproof.numbers.budget import Budget, GiveUpError
from foldproof.numbers.exact import decimal
from foldproof.numbers.functions import ELEMENTARY
from foldproof.targets.domain import Side
from foldproof.targets.formula import Formula
from foldproof.targets.removable import cancelled, times
from foldproof.targets.signs import Sides, expanded, least_sign, sign_at, span

MAX_BOXES = 2000


@dataclass(frozen=True)
class Examined:
    """A formula, rewritten to take its limits, and what could not be shown of it."""

    formula: Formula
    assumption: str | None = None

    @property
    def remark(self) -> str:
        limits = any(part.op == "either" for part in self.formula.parts())
        return ", taking its limit where it has no value" * limits


class _Need(NamedTuple):
    """The operand must be "≥ 0", "> 0" or "≠ 0"."""

    operand: Formula
    sign: str


def examine(
    formula: Formula,
    whole: Sides,
    name: str,
    budget: Budget | None = None,
    is_ball: bool = False,
    inner: Sides | None = None,
) -> Examined:
    """Refuse a formula that is undefined somewhere in the box, or in the ball that it holds.

    Only a point of the `inner` box counts against it. What is not shown in time is assumed.
    """
    is_ball, budget = is_ball and len(whole) > 1, budget or Budget()
    centre = {name: ((lo + hi) / 2,) * 2 for name, (lo, hi) in whole.items() if is_ball}
    # No corner of a box lies on a sphere, so its poles are tried by themselves.
    stack = [whole, *({**centre, x: (end, end)} for x in centre for end in whole[x])]

    @cache
    def on_ball(need: _Need) -> bool:
        return is_ball and need.sign == "≥ 0" and _inside_sphere(need.operand, whole)

    def unshown(part: Formula, box: Sides) -> _Need | None:
        return _first(part, lambda need: not (_holds(need, box) or on_ball(need)))

    with suppress(GiveUpError):
        for _ in range(MAX_BOXES):
            if not stack:
                return Examined(formula)
            box = stack.pop()
            if (is_ball and not _meets(box, whole)) or (need := unshown(formula, box)) is None:
                continue
            points = [p for p in _probes(box, inner or whole) if not is_ball or _meets(p, whole)]
            broken = [(p, n) for p in points if (n := _first(formula, partial(_fails, p)))]
            # No limit can mend a negative operand, so that is named first.
            place, fault = min(broken, key=lambda pair: pair[1].sign != "≥ 0", default=(box, None))
            if fault is None:
                budget.check()
                if halves := _halves(box, need.operand.variables, whole):
                    stack += halves
                    continue
                if need.sign == "≥ 0":
                    break
            need = fault or need
            mended = _with_limits(formula, need.operand, place, whole, unshown, budget)
            if mended == formula:
                raise InputError(_refusal(name, need, place, certain=fault is not None))
            formula = mended
            stack.append(box)
    return Examined(formula, f"{name} is defined everywhere on the domain")


def _needs(formula: Formula) -> Iterator[_Need]:
    """What the outermost operation asks of its operands."""
    op, args, n = formula.op, formula.args, formula.whole_exponent
    if op == "/" or (n is not None and n < 0):
        yield from _nonzero(args[op == "/"])
    elif op in ELEMENTARY and (needs := ELEMENTARY[op].needs):
        yield from map(_Need._make, needs(Formula.of, args[0]))
    elif op == "xlogx":
        yield _Need(args[0], "≥ 0")
    elif op == "^" and n is None:
        yield _Need(args[0], "≥ 0")
        # 0 has only positive powers.
        yield _Need(Formula("max", args), "> 0")


def _nonzero(formula: Formula) -> Iterator[_Need]:
    if formula.op == "*":
        yield from (need for arg in formula.args for need in _nonzero(arg))
    elif formula.op in ("neg", "abs", "sqrt") or formula.whole_exponent:
        yield from _nonzero(formula.args[0])
    else:
        yield _Need(formula, "≠ 0")


def _first(formula: Formula, unmet: Callable[[_Need], bool]) -> _Need | None:
    """The innermost need that is unmet. Of two equal formulas, one that has none is enough."""
    if formula.op == "either":
        need = _first(formula.args[0], unmet)
        return need and _first(formula.args[1], unmet) and need
    inner = (need for arg in formula.args if (need := _first(arg, unmet)))
    return next(inner, None) or next(filter(unmet, _needs(formula)), None)


def _holds(need: _Need, box: Sides) -> bool:
    if least_sign(need.operand, box) >= (need.sign != "≥ 0"):
        return True
    return need.sign == "≠ 0" and least_sign(Formula("neg", (need.operand,)), box) > 0


def _fails(point: Sides, need: _Need) -> bool:
    sign = sign_at(need.operand, {name: side[0] for name, side in point.items()})
    return sign in {"≥ 0": (-1,), "> 0": (-1, 0), "≠ 0": (0,)}[need.sign]


def _with_limits(
    formula: Formula,
    operand: Formula,
    place: Sides,
    whole: Sides,
    unshown: Callable[[Formula, Sides], _Need | None],
    budget: Budget,
    again: bool = True,
) -> Formula:
    """Rewrite each smallest product that can be shown to have a limit where `operand` is 0."""
    if not unshown(formula, place):
        return formula
    mend = partial(_with_limits, place=place, whole=whole, unshown=unshown, budget=budget)
    if formula.op != "either":
        args = tuple(mend(arg, operand, again=again) for arg in formula.args)
        formula = Formula(formula.op, args, formula.leaf)
    if formula.op == "^" and formula.args[1].variables and unshown(formula, place):
        base, exponent = formula.args
        inner = mend(times(exponent, Formula("log", (base,))), base)
        mended = Formula("either", (formula, Formula("exp", (inner,)), base))
        return formula if unshown(mended, place) else mended
    if formula.op not in ("*", "/", "either") or not unshown(formula, place):
        return formula
    around = [part for part in formula.parts() if operand in part.parts() and part != formula]
    for part in dict.fromkeys(p for p in [*around, *[*operand.parts()][::-1]] if p.variables):
        budget.check()
        if (found := cancelled(formula, part, _simplest(span(part, place)), whole)) is None:
            continue
        # Two zeros can meet, as in sin(x)·sin(y)/(x·y).
        limit = found.args[1]
        if (need := unshown(limit, place)) and again and need.operand != operand:
            limit = mend(limit, need.operand, again=False)
        if not unshown(limit, place):
            return Formula("either", (formula, limit, found.args[2]))
    return formula


def _halves(box: Sides, names: frozenset[str], whole: Sides) -> list[Sides]:
    """Cut the side that has been cut least. A box as small as floats can tell has no halves."""

    def size(name: str) -> float:
        (lo, hi), (start, stop) = box[name], whole[name]
        if hi - lo == math.inf:
            return float(max(lo, -hi) < 1e100)
        wide = hi - lo > max(-lo, hi, min(stop - start, 1) / 2**20) / 2**40
        return float((hi - lo) / min(stop - start, 2**100)) if wide else 0.0

    if not names or not size(name := max(sorted(names), key=size)):
        return []
    lo, hi = box[name]
    if hi - lo < math.inf:
        middle = _simplest(((3 * lo + hi) / 4, (lo + 3 * hi) / 4))
    else:
        middle = Fraction(0 if lo < 0 < hi else 2 * lo + 1 if lo >= 0 else 2 * hi - 1)
    return [{**box, name: side} for side in ((middle, hi), (lo, middle))]


def _probes(box: Sides, inner: Sides) -> Iterator[Sides]:
    """Two corners, and the point with the shortest coordinates, where people put their poles."""
    for pick in (_simplest, min, max):
        point = {x: min(max(pick(side), inner[x][0]), inner[x][1]) for x, side in box.items()}
        if all(abs(x) < math.inf for x in point.values()):
            yield {name: (x, x) for name, x in point.items()}


def _simplest(side: Side) -> Fraction:
    """The fraction with the least denominator in an interval, by continued fractions."""
    lo, hi = side
    if lo <= 0:
        return Fraction(0) if hi >= 0 else -_simplest((-hi, -lo))
    if lo == hi or math.ceil(lo) <= hi:
        return lo if lo == hi else Fraction(math.ceil(lo))
    n = math.floor(lo)
    return n + 1 / _simplest((1 / (hi - n), 1 / (lo - n)))


def _meets(box: Sides, whole: Sides) -> bool:
    """Whether a box meets the ball that fills `whole`."""
    centre = {name: (lo + hi) / 2 for name, (lo, hi) in whole.items()}
    gaps = [max(lo - centre[name], centre[name] - hi, 0) for name, (lo, hi) in box.items()]
    lo, hi = next(iter(whole.values()))
    return bool(sum(gap**2 for gap in gaps) <= (hi - lo) ** 2 / 4)


def _inside_sphere(operand: Formula, whole: Sides) -> bool:
    """Whether the operand is λ·(R² − ‖x − centre‖²) + c with λ, c ≥ 0, which no box can show."""
    import sympy

    x = {name: sympy.Symbol(name, real=True) for name in whole}
    lo, hi = next(iter(whole.values()))
    room = (hi - lo) ** 2 / 4 - sum((x[name] - (a + b) / 2) ** 2 for name, (a, b) in whole.items())
    with suppress(KeyError):
        terms = expanded(operand.sympy())
        rate = -terms.coeff(next(iter(x.values())), 2)
        return all(c.is_Rational and c >= 0 for c in (rate, expanded(terms - rate * room)))
    return False


def _refusal(name: str, need: _Need, place: Sides, certain: bool) -> str:
    where = ", ".join(f"{x} = {decimal(_simplest(side), 6)}" for x, side in place.items())
    if need.sign == "≥ 0" or (need.sign == "> 0" and span(need.operand, place)[1] < 0):
        return (
            f"{name} is undefined near {where}; {need.operand} is negative there, "
            "so change it or the domain"
        )
    cause = f"it needs {need.operand} {need.sign}" + (
        ", which fails there" if certain else ", and that is 0 to 12 digits there"
    )
    return (
        f"{name} is infinite or undefined near {where}; {cause}: a pole, or a point whose limit "
        "was not found. Change it or the domain"
    )
