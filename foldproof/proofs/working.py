"""Working that a reader needs and the checker does not. It is printed only if it checks too."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import sympy

from foldproof.proofs.notation import paired
from foldproof.proofs.trusted.statements import related
from foldproof.proofs.trusted.steps import (
    INDEX,
    Defined,
    Equation,
    Induction,
    Relu,
    Statement,
    Step,
    Use,
    equal,
)
from foldproof.proofs.writing import QUICK, accepted, calls, show, substituted

_MAX_CASES = 6
_MAX_UNITS = 12
_MAX_OPERATIONS = 16


def difference(step: Step) -> Any:
    """What the bounded difference is equal to, by the equations that a step cites. Or None."""
    sides = (side for c in step.says if c.is_Relational for side in c.args if side.has(Defined))
    gap = next((x.args[0] if isinstance(x, sympy.Abs) else x for x in sides), sympy.S.Zero)
    value, solved = gap, False
    for use in step.cited if gap.is_Add else ():
        for c in (substituted(c, dict(use.values)) for c in use.step.says if c.is_Equality):
            zero = sympy.expand_mul(c.lhs - c.rhs)
            for call in (x for x in calls([zero]) if value.has(x)):
                rest, term = zero.as_independent(call, as_Add=True)
                if not (term / call).has(Defined) and (call == c.lhs or not solved):
                    value = value.xreplace({call: -rest * call / term})
                    solved = solved or not isinstance(use.step, Equation)
                    break
    value = value.replace(sympy.Pow, _in_primes).replace(lambda e: e.is_Add, paired)
    value = sympy.expand(value, log=False)
    found = equal(gap, sympy.factor_terms(sympy.together(value)))
    if (
        not solved
        or sympy.count_ops(found.rhs.xreplace({x: sympy.Dummy() for x in calls([value])}))
        > _MAX_OPERATIONS
    ):
        return None
    return found if holds([found], step.given, *step.cited) else None


def _in_primes(base: Any, exponent: Any) -> Any:
    """4^m as 2^(2m), so that equal powers cancel."""
    root, times = (base.is_Integer and base > 1 and sympy.perfect_power(base)) or (base, 1)
    return root ** (times * exponent)


def cases(step: Induction) -> list[Statement]:
    """For an induction by one recursion alone: the next state in each case, with no unit in it.

    The checker has accepted each case, and that they leave none out. The list is empty otherwise.
    """
    if len(step.by) != 1 or not isinstance((turn := step.by[0]).step, Equation):
        return []
    if step.hypothesis != ((),) or dict(turn.values).get(INDEX, INDEX) != step.index:
        return []
    stage = [substituted(c, dict(turn.values)) for c in turn.step.says]
    if not 0 < len({unit for c in stage for unit in c.atoms(Relu)}) <= _MAX_UNITS:
        return []
    later = [substituted(c, {step.index: step.index + 1}) for c in step.given]
    if not holds(step.given, later):
        return []
    known = [*later, *step.says]
    found = _split(stage, known, ())
    covering = sympy.Or(*(sympy.And(*case.given) for case in found))
    right = all(holds(case.says, [*known, *case.given], turn) for case in found)
    return found if right and holds([covering], known) else []


def holds(says: Sequence[Any], given: Sequence[Any], *by: Use) -> bool:
    """Whether the checker sees it with little effort."""
    return not says or accepted(show(says, given, by), QUICK // 8)


def _split(stage: Sequence[Any], known: Sequence[Any], case: tuple[Any, ...]) -> list[Statement]:
    nodes = (node for c in stage for node in sympy.postorder_traversal(c))
    unit = next((node for node in nodes if isinstance(node, Relu)), None)
    if unit is None:
        shortest = (min(sympy.expand_mul(c.rhs), c.rhs, key=sympy.count_ops) for c in stage)
        return [Statement(case, tuple(map(equal, (c.lhs for c in stage), shortest)))]
    ways = [(_sign(unit.args[0], "≤"), sympy.S.Zero), (_sign(unit.args[0], "≥"), unit.args[0])]
    forced = next((way for way in ways if holds([way[0]], [*known, *case])), None)
    found = []
    for condition, value in [forced] if forced else ways:
        plainer = [substituted(c, {unit: value}) for c in stage]
        found += _split(plainer, known, case if forced else (*case, condition))
        if not 0 < len(found) <= _MAX_CASES:
            return []
    return found


def _sign(e: Any, relation: str) -> Any:
    constant, rest = e.as_independent(Defined, as_Add=True) if e.has(Defined) else e.as_coeff_Add()
    if rest.could_extract_minus_sign():
        return related(-rest, "≤" if relation == "≥" else "≥", constant)
    return related(rest, relation, -constant)
