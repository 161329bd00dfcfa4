"""Induction over the levels of a tree, and over the terms of a sum."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import sympy

from foldproof.proofs.inequalities import settle
from foldproof.proofs.trusted import facts
from foldproof.proofs.trusted.checker import check
from foldproof.proofs.trusted.meaning import WHOLES
from foldproof.proofs.trusted.steps import INDEX, Statement, Step, Use, equal, letter
from foldproof.proofs.writing import Prove, body, conditions, induction, next_turn, unfolded

i = INDEX
_a, _p = (letter(name, integer=True, nonnegative=True) for name in "ap")
_n1, _n2 = (letter(name, integer=True, positive=True) for name in ("n1", "n2"))
_e1, _e2, _v1, _v2 = map(letter, ("e1", "e2", "v1", "v2"))


def _at(call: Any, turn: Any, start: Any) -> Any:
    return call.func(turn, start, *call.args[2:])


def _split(whole: Any) -> Step:
    """The p + 1 terms from a, joined with the next i + 1."""
    left, right, both = _at(whole, _p, _a), _at(whole, i, _a + _p + 1), _at(whole, _p + i + 1, _a)
    says = equal(both, WHOLES[whole.func.__name__](left, right))
    base, by = [next_turn(left), unfolded(right)], [next_turn(right), next_turn(both)]
    return induction(i, says, base=base, by=by, name="splitting a range of terms")


def over_levels(
    root: Any, whole: Any, invariant: Callable[..., Any], given: Sequence[Any], prove: Prove
) -> Step:
    """That the invariant holds at the root of a tree, which approximates `whole`.

    `invariant(level, leaves, exact, value)` ties the value of a node to the sum, product or maximum
    of the leaves beneath it.
    """
    made, leaves = root.definition, whole.args[0] + 1

    def holds(*args: Any) -> tuple[Any, ...]:
        return conditions(invariant(*map(sympy.S, args)))

    def node(level: Any, start: Any) -> tuple[Any, Any, Any]:
        count = sympy.Min(2**level, leaves - start, evaluate=False)
        return count, _at(whole, count - 1, start), _at(root, level, start)

    states = {s: v for (s, _, _), v in zip(made.earlier, (_v1, _v2), strict=True)}
    at = made.at(root) | {i: i} | states
    block = made.following[0].args[0].expr.xreplace(at)
    lone = sympy.Piecewise(*made.following[0].args[1:]).xreplace(at)
    first, second = holds(i, _n1, _e1, _v1), holds(i, _n2, _e2, _v2)
    joined = holds(i + 1, _n1 + _n2, WHOLES[whole.func.__name__](_e1, _e2), block)
    join = prove(Statement((*given, *first, *second), joined), "a block keeps the invariant")
    carried = holds(i + 1, _n1, _e1, lone)
    carry = prove(Statement((*given, *first), carried), "a carried value keeps the invariant")
    leaf, term = body(_at(root, 0, _a)), body(_at(whole, 0, _a))
    start = prove(Statement(tuple(given), holds(0, 1, term, leaf)), "it holds at a leaf")

    left, right = node(i, _a), node(i, _a + 2**i)
    at_left = dict(zip((_n1, _e1, _v1), left, strict=True))
    at_right = dict(zip((_n2, _e2, _v2), right, strict=True))
    every = induction(
        i,
        holds(i, *left),
        (*given, _a < leaves),
        base=[start, unfolded(_at(root, 0, _a)), unfolded(_at(whole, 0, _a))],
        by=[
            join.at(at_left | at_right),
            carry.at(at_left),
            next_turn(left[2]),
            _split(whole).at({_p: left[0] - 1, i: right[0] - 1}),
        ],
        hypothesis=[{}, {_a: _a + 2**i}],
        name="the invariant at every node: a node joins its children by a block if the second has "
        "a leaf, and otherwise it carries the value of the first",
    )
    check(every)
    top = root.args[0]
    above = 2**top >= leaves, sympy.Ge(top, 0, evaluate=False)  # or SymPy would say just True
    grows = facts.EXP_RISES.at(s=sympy.log(leaves), t=top * sympy.log(2))
    name = "the root is above every leaf: rounding an exponent up does not lower the power"
    reach = settle(Statement(tuple(given), above), [grows, facts.LOG_RISES.at(s=1, t=leaves)], name)
    goal = Statement(tuple(given), holds(top, leaves, whole, root))
    return settle(goal, [every.at({i: top, _a: 0}), reach], "the root")


def over_terms(
    total: Any, whole: Any, invariant: Callable[..., Any], given: Sequence[Any], prove: Prove
) -> Use:
    """That the invariant holds for a sum of side-by-side copies, which approximates `whole`."""

    def holds(count: Any, exact: Any, value: Any) -> tuple[Any, ...]:
        return conditions(invariant(sympy.S.Zero, sympy.S(count), exact, value))

    mine, exact = _at(total, 0, _a), _at(whole, 0, _a)
    one = prove(Statement(tuple(given), holds(1, body(exact), body(mine))), "one term")
    mine, exact = _at(total, i, 0), _at(whole, i, 0)
    every = induction(
        i,
        holds(i + 1, exact, mine),
        given,
        base=[one.at({_a: 0}), unfolded(mine), unfolded(exact)],
        by=[one.at({_a: i + 1}), next_turn(mine), next_turn(exact)],
        name="the first i + 1 terms",
    )
    return every.at({i: total.args[0]})
