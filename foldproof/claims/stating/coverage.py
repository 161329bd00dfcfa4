"""Which values of its parameters a claim is about, in numbers and in words."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

import sympy

from foldproof.claims.stating.claim import Claim
from foldproof.claims.stating.parameters import exact, is_number, shown, unassumed
from foldproof.claims.stating.values import Values, is_function, resolved_exactly
from foldproof.display.escapes import joined
from foldproof.display.formulas import formula, text
from foldproof.errors import InputError
from foldproof.numbers.symbolic import expression, holds, value

_text = lru_cache(256)(text)
"""A search for values meets the same hypothesis thousands of times, and SymPy prints slowly."""


class Coverage(NamedTuple):
    """The parameters with their derived values, and why there is no instance at them, if so."""

    values: dict[str, Any]
    objection: str | None = None
    outside: bool = False
    """Whether the claim says nothing of these values. If it does, it cannot be checked there."""


def coverage(claim: Claim, given: Values) -> Coverage:
    values = {axis.name: given[axis.name] for axis in claim.settable if axis.name in given}
    for axis in claim.axes:
        if objection := axis.objection(values[axis.name]):
            return Coverage(values, objection, outside=True)
    waiting = list(claim.hypotheses)
    for symbol, rule in ((None, None), *claim.derived.items()):
        if symbol is not None:
            values[symbol.name] = _derived(symbol.name, rule, values)
        # Hypotheses come as early as they can: they may be what keeps a later formula finite.
        for ready in [h for h in waiting if {s.name for s in h.free_symbols} <= values.keys()]:
            waiting.remove(ready)
            if not (met := holds(ready, values)):
                how = "cannot decide" if met is None else "outside"
                return Coverage(values, f"{how} the hypothesis {_text(ready)}", met is False)
        if symbol is not None and (lack := unassumed(symbol, values[symbol.name])):
            found = shown(values[symbol.name])
            return Coverage(values, f"{lack}, but is {found}; add a hypothesis that rules this out")
    return Coverage(values)


def covered(claim: Claim, given: Values) -> Values | None:
    """The parameters with their derived values, if the claim has an instance at them."""
    found = coverage(claim, given)
    return None if found.objection else found.values


def scope(claim: Claim) -> str:
    """All that restricts the parameters, such as "m ≥ 1, 0 < a ≤ 2, where m ≥ a"."""
    ranges = [axis.statement for axis in claim.axes if not axis.is_left_out]
    ranges += [kind.statement(f.name) for f, kind in claim.functions.items()]
    derived = [(s, rule) for s, rule in claim.derived.items() if not is_function(rule)]
    where: list[str] = [joined([formula(s), " = ", formula(rule)]) for s, rule in derived]
    for hypothesis in claim.hypotheses:
        loose = isinstance(hypothesis, sympy.Or | sympy.Implies)
        where.append(joined(["(", formula(hypothesis), ")"]) if loose else formula(hypothesis))
    limits = [", where ", joined(where, " and ")] if where else []
    return joined([joined(ranges, ", "), *limits])


def _derived(name: str, rule: Any, values: Values) -> Any:
    amount = resolved_exactly(rule, values) if is_function(rule) else value(rule, values)
    if isinstance(amount, float):
        amount = expression(amount, name)  # which refuses a rounded one
    amount = exact(amount, name)
    if not is_number(amount):
        raise InputError(f"{name} is not a rational number; put its formula in its place")
    return amount
