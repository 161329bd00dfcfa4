"""Prove that a quantity is O(g), by naming the constant, or that it is not."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import product
from typing import Any

import sympy

from foldproof.proofs.trusted.checker import RejectedError, concluding
from foldproof.proofs.trusted.statements import related
from foldproof.proofs.trusted.steps import Statement, Step, letter

LARGE = 16
"""An order may leave out the whole numbers below this."""
_FACTORS = (1, 4, 1024)


def within_order(
    prove: Callable[[Any, tuple[Any, ...]], Step],
    order: Any,
    ratios: Iterable[float],
    growing: Sequence[Any],
) -> Step:
    """`prove` the bound C·order for some C, from some value of the `growing` symbols on."""
    least = math.ceil(max((r for r in ratios if 0 < r < 1e300), default=1))
    failures = []
    for factor, start in product(_FACTORS, (0, LARGE) if growing else (0,)):
        try:
            large = tuple(related(m, "≥", start) for m in growing if start)
            return prove(least * factor * order, large)
        except RejectedError as failure:
            failures.append(failure)
    raise failures[0]


def beyond_order(
    search: Callable[..., Step],
    size: Any,
    order: Any,
    given: Sequence[Any],
    growing: Mapping[Any, int],
) -> tuple[Step, dict[Any, Any]] | None:
    """A step which shows that size/order is unbounded along some curve, and that curve.

    On the curve every growing symbol tends to infinity, and the conditions in `given` hold.
    """
    first = next(iter(growing))
    t = first if len(growing) == 1 else letter("t", integer=True, positive=True)
    curves = [{m: t**2 if m == fast else t for m in growing} for fast in (None, *growing)]
    rates = (t, sympy.sqrt(t), sympy.log(t), sympy.log(sympy.log(t)))
    for curve, rate in product(curves[: 1 if len(growing) == 1 else None], rates):
        found, claimed = size.xreplace(curve), order.xreplace(curve)
        if (found / claimed).free_symbols != {t}:
            continue
        with suppress(RejectedError, TypeError, ValueError, OverflowError):
            ratios = [float((found / claimed / rate).evalf(subs={t: x})) for x in (16, 100, 999)]
            if 0 < ratios[0] / 2 < ratios[-1]:
                share = sympy.S(2) ** (math.floor(math.log2(min(*ratios, 1))) - 1)
                says = [c.xreplace(curve) for c in given]
                says += [related(0, "<", claimed), related(found, "≥", share * rate * claimed)]
                start = related(t, "≥", max(16, *growing.values()))
                goal = Statement((start,), tuple(says))
                return concluding(search(goal, name="the ratio is unbounded"), goal), curve
    return None
