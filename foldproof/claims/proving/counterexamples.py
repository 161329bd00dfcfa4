"""Look beyond the first instances of a claim, for one that breaks it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

import sympy

from foldproof.claims.family.case import General
from foldproof.claims.instances.examiner import Examiner
from foldproof.claims.instances.quantities import Trial
from foldproof.claims.instances.records import Instance
from foldproof.claims.stating.values import Values
from foldproof.errors import InputError
from foldproof.network.outline import Carries, symbolic
from foldproof.numbers.symbolic import Point, ends, value
from foldproof.proofs.inequalities import tightest
from foldproof.verdict import Verdict

_STEPS = sorted({*range(40), *(3**k // 2**k for k in range(110)), *(2**2**k for k in range(7, 12))})
"""How far from its least value a parameter is moved."""
UNBUILT = "The network is too large to build here, so its size is that of the symbolic network."


def spread(case: General, steps: Iterable[int]) -> Iterator[dict[str, Any]]:
    """Move each growing parameter alone, and all together. Other symbols go to their ends."""
    lows = {m.name: low for m, low in case.growing.items()}
    ranges = {
        a.name: a.ladder(2)
        for a in case.claim.axes
        if symbolic(case.chosen[a.name]) and a.name not in lows
    }
    directions = dict.fromkeys([tuple(lows), *((name,) for name in lows)])
    for step, moved, corner in product(steps, directions, product(*ranges.values())):
        grown = {name: low + step * (name in moved) for name, low in lows.items()}
        yield {**case.chosen, **grown, **dict(zip(ranges, corner, strict=True))}


def _amount(formula: Any, point: Point) -> Any:
    """The formula, with what only the calculus can evaluate written out."""
    return formula.replace(Carries, lambda leaves: Carries(sympy.S(value(leaves, point))))


def _size(case: General, name: str, point: Point) -> float:
    return ends(value(_amount(sympy.S(getattr(case.network.size, name)), point), point))[1]


def is_small(case: General, point: Point, layers: int = 5000) -> bool:
    """Whether the network at these values is quick to build: few layers, and none of them wide."""
    few = all(point[m.name] <= layers for m in case.growing)
    return few and _size(case, "layers", point) <= layers >= _size(case, "neurons", point) / 20


def has_its_size(case: General, point: Point) -> bool:
    """Whether the builder's network has the layers and neurons of the symbolic one."""
    built = Values(dict(point)).resolve(case.build).size
    return all(getattr(built, x) == _size(case, x, point) for x in ("layers", "neurons"))


def broken_formula(
    examine: Examiner, case: General, name: str, amount: Any, exact: bool
) -> Instance | None:
    """An instance at which a quantity with a formula breaks its bound. It is built if it can be.

    The formula is `exact`, or else only an upper bound.
    """
    bound = case.claim.bounds[name]

    def breaks(given: Point) -> bool:
        with suppress(InputError):
            if point := examine.completed(given):
                found = _amount(amount, point)
                return bound.verdict(found, found, point) == "refuted"
        return False

    steps = set(_STEPS)
    if len(case.growing) == 1:
        ((m, low),), room = case.growing.items(), case.at(bound.formula) - amount
        steps.add(tightest(-room if bound.relation == "≥" else room, m, low) - low)
    given = next(filter(breaks, spread(case, sorted(steps))), None)
    if given is None:
        return None
    for m, low in case.growing.items():
        while low < given[m.name]:
            middle = {**given, m.name: (low + given[m.name]) // 2}
            given, low = (middle, low) if breaks(middle) else (given, middle[m.name] + 1)
    point = examine.completed(given) or given
    if not case.build or is_small(case, point):
        with suppress(InputError):  # 2.0**m overflows, say
            built = examine(given)
            if not built.skipped:
                return built if built.verdict == "refuted" else None
    found = _amount(amount, point)
    comparison = Trial(case.claim, Values(dict(point)), None, 0, None).compare(name, found, found)
    return Instance(point, Verdict.REFUTED, (comparison,), notes=(UNBUILT,)) if exact else None


def larger_instance(examine: Examiner, instances: Sequence[Instance]) -> Instance | None:
    """Try a few larger values, for as long as each is certified."""
    checked = [x.parameters for x in instances if not x.skipped]
    axes, brief = examine.claim.axes, replace(examine, time_limit=min(examine.time_limit, 5))
    for axis in (axis for axis in axes if axis.least is not None and checked):
        for step in (8, 10, 12, 16, 24, 40):
            try:
                found = brief(
                    {a.name: checked[0][a.name] for a in axes}
                    | {axis.name: (axis.least or 0) + step}
                )
            except InputError:
                break
            if found.verdict == "refuted":
                return found
            if found.verdict != "certified" or any(
                c.quantity != "error" and c.upper > 1000 for c in found.comparisons
            ):
                break
    return None
