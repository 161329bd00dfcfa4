"""Prove inequalities with powers and logarithms, by choosing the facts that arithmetic needs."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import permutations, product
from typing import Any

import sympy

from foldproof.network.outline import Carries
from foldproof.proofs.samples import NoValueError, Sample, samples
from foldproof.proofs.trusted import facts
from foldproof.proofs.trusted.checker import RejectedError
from foldproof.proofs.trusted.steps import INDEX, Defined, Statement, Step, Use, equal
from foldproof.proofs.writing import Reasons, accepted, induction, show, stated, trimmed, uses

_STARTS = (0, 8, 64)
"""An induction may check the values up to one of these one by one."""


def settle(goal: Statement, by: Reasons = (), name: str = "") -> Step:
    """A checked step that says what the goal says. Raises RejectedError if none is found."""
    by = uses(by)
    plain = show(goal.says, goal.given, by, name)
    if accepted(plain):
        return plain
    if plainly_false(goal):
        raise RejectedError(plain, "it is false at a sample")
    formulas = [*stated(goal), *(e for use in by for e in stated(use))]
    for anchors in _anchors(goal):
        more = suggestions(formulas, anchors)
        step = show(goal.says, goal.given, [*by, *more], name)
        if more and accepted(step):
            return trimmed(step, more)
    if not any(c.has(Defined) for c in goal.says):
        for attempt in _inductions(goal, name):
            if accepted(attempt):
                return trimmed(attempt, attempt.by)
    raise RejectedError(plain, "arithmetic does not give it")


def plainly_false(goal: Statement) -> bool:
    """Whether a few samples, some of them far out, show that no search is worth its time."""
    deep = any(c.has(Defined) for c in goal.says)
    far = (0, 12) if deep else (0, 30, 10**3, 10**6, 10**12, 10**30, 10**100)
    for step in far:
        given = (
            *goal.given,
            *(sympy.Ge(m, low + step, evaluate=False) for m, low in counts(goal).items()),
        )
        for sample, c in product(samples(goal.symbols, given, 4 if step else 20), goal.says):
            with suppress(NoValueError, OverflowError):
                if c.is_Relational and not sample.nearly(c):
                    return True
    return False


def suggestions(formulas: Sequence[Any], anchors: Sequence[dict[Any, Any]] = ()) -> list[Use]:
    """Facts on the exponentials and logarithms, also against their values at the `anchors`."""
    nodes = dict.fromkeys(node for e in formulas for node in sympy.preorder_traversal(e))
    varying = [node for node in nodes if node.free_symbols]
    set_to = {
        c.lhs: c.rhs
        for c in formulas
        if isinstance(c, sympy.Eq) and c.lhs.is_Symbol and c.lhs.is_integer
    }
    exponents = [
        node.exp * sympy.log(node.base)
        for node in varying
        if isinstance(node, sympy.exp)
        or (node.is_Pow and node.base.is_positive and node.exp.free_symbols)
    ]
    logs = [node.args[0] for node in varying if isinstance(node, sympy.log)]
    roots = {node.exp.q for node in varying if node.is_Pow and node.exp.is_Rational} - {1}
    found = [facts.CARRIES.at(d=node.args[0]) for node in varying if isinstance(node, Carries)]
    logs += [node.args[0] for node in varying if isinstance(node, Carries)]
    for t in dict.fromkeys(exponents):
        for s in dict.fromkeys([sympy.S.Zero, *(t.xreplace(at) for at in anchors)]):
            found += [facts.EXP_CONVEX.at(s=s, t=t), facts.EXP_RISES.at(s=t, t=s)]
        for s in _unrounded(t.xreplace(set_to)):
            found += [facts.EXP_RISES.at(s=s, t=t), facts.EXP_RISES.at(s=t, t=s)]
    for t in dict.fromkeys(logs):
        for s in dict.fromkeys([sympy.S.One, *(t.xreplace(at) for at in anchors)]):
            found += [facts.LOG_CONCAVE.at(s=s, t=t), facts.LOG_RISES.at(s=s, t=t)]
            found += [facts.LOG_CONCAVE.at(s=sympy.root(s, q), t=sympy.root(t, q)) for q in roots]
    found += [
        facts.EXP_RISES.at(s=s, t=t)
        for s, t in permutations(list(dict.fromkeys(exponents))[:4], 2)
        if not (s / t).is_Rational
    ]
    for s, t in permutations(list(dict.fromkeys(logs))[:4], 2):
        found += [facts.LOG_RISES.at(s=s, t=t), facts.LOG_CONCAVE.at(s=s, t=t)]
    return list(uses(found))


def signs(formulas: Sequence[Any]) -> list[Use]:
    """That each power of −1 is 1 or −1."""
    powers = {p.exp for e in formulas for p in e.atoms(sympy.Pow) if p.base == -1}
    return [_alternating().at({INDEX: k}) for k in sorted(powers, key=str)]


@cache
def _alternating() -> Step:
    says = sympy.Or(equal((-1) ** INDEX, 1), equal((-1) ** INDEX, -1))
    return induction(INDEX, says, name="the powers of −1")


def _unrounded(e: Any) -> list[Any]:
    """The formula with each floor or ceiling moved to one end of its range, and to the other."""
    kinds = {sympy.ceiling: 1, sympy.floor: -1}
    rounded = sorted(e.atoms(*kinds), key=str)
    return [
        e.xreplace({r: r.args[0] + far * kinds[type(r)] for r in rounded})
        for far in (0, 1)
        if rounded
    ]


def counts(goal: Statement) -> dict[Any, int]:
    """The whole symbols of a statement that are free to grow, each with its least value."""
    found = {
        s: int(bool(s.is_positive))
        for s in sorted(goal.symbols, key=str)
        if s.is_integer and s.is_nonnegative
    }
    for c in goal.given:
        if c.is_Relational and c.lhs in found:
            if c.rel_op == "==":
                del found[c.lhs]
            elif c.rel_op == ">=" and c.rhs.is_Integer:
                found[c.lhs] = max(found[c.lhs], int(c.rhs))
    return found


def _anchors(goal: Statement) -> Iterator[list[dict[Any, Any]]]:
    """Where tangents may help: at the least values, then where the inequality is tightest."""
    least = counts(goal)
    ends = [c for c in goal.given if c.is_Relational and c.lhs.is_Symbol and c.rhs.is_positive]
    ends = [{c.lhs: c.rhs} for c in ends if not (c.lhs.is_integer or c.rhs.free_symbols)]
    yield [{s: sympy.S(low) for s, low in least.items()}, *ends[:2]]
    if len(goal.symbols) == len(least) == len(goal.says) == 1 and hasattr(goal.says[0], "gts"):
        ((m, low),) = least.items()
        if (best := tightest(goal.says[0].gts - goal.says[0].lts, m, low)) > low:
            yield [{m: sympy.S(value)} for value in (low, best - 1, best, best + 1)]


def tightest(gap: Any, m: Any, low: int) -> int:
    """A value of m at which a formula in m alone is locally least."""

    def room(value: int) -> float:
        with suppress(NoValueError, OverflowError):
            return float(Sample({m: Fraction(value)})(gap))
        return math.inf

    best = min((low + 2**k - 1 for k in range(40)), key=room)
    for stride in (2**k for k in reversed(range((best - low + 1).bit_length()))):
        best = min((best, max(best - stride, low), best + stride), key=room)
    return best


def _inductions(goal: Statement, name: str) -> Iterator[Any]:
    formulas = stated(goal)
    for start, (m, low) in product(_STARTS, counts(goal).items()):
        later = [side.xreplace({m: m + 1}) for side in stated(Use(show(goal.says)))]
        more = suggestions([*formulas, *later], [{m: sympy.S(low + start)}])
        if more and low <= _STARTS[-1]:
            yield induction(m, goal.says, goal.given, by=more, start=low + start, name=name)
