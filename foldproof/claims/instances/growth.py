"""Compare the measured growth of a quantity with that of its bound."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy

from foldproof.claims.instances.records import Growth, Instance
from foldproof.claims.stating.claim import Claim
from foldproof.claims.stating.parameters import identity, is_number
from foldproof.numbers.symbolic import ends, value

TOLERANCE = 0.25
"""How far a measured exponent may exceed the claimed one and still be said to fit."""


def growth(claim: Claim, instances: Sequence[Instance]) -> tuple[Growth, ...]:
    """For each bound and numerical parameter, exponents on the far half of the longest line.

    A line is a set of instances that differ in that parameter alone. Its far end is the one that
    is furthest from 1 in ratio: large for a count, small for a tolerance.
    """
    found = []
    for quantity, bound in claim.bounds.items():
        for axis in claim.axes:
            line = _far_half(_longest_line(claim, instances, quantity, axis.name), axis.name)
            if not line:
                continue
            xs = [float(instance.parameters[axis.name]) for instance in line]
            outward = 1 if xs[-1] > xs[0] else -1
            measured = _exponent(xs, [_found(instance, quantity) for instance in line])
            # O(a + b) allows whichever term grows faster, though the other may be larger here.
            terms = sympy.Add.make_args(bound.formula) if bound.relation == "O" else [bound.formula]
            series = [[ends(value(term, x.parameters))[1] for x in line] for term in terms]
            allowed = [_exponent(xs, ys) for ys in series if 0 < min(ys) <= max(ys) < math.inf]
            if allowed:
                claimed = max(allowed, key=lambda exponent: outward * exponent)
                fits = outward * (measured - claimed) <= TOLERANCE
                found.append(Growth(quantity, axis.name, xs[0], xs[-1], measured, claimed, fits))
    return tuple(found)


def _found(instance: Instance, quantity: str) -> float:
    return next((c.found for c in instance.comparisons if c.quantity == quantity), 0.0)


def _longest_line(
    claim: Claim, instances: Sequence[Instance], quantity: str, name: str
) -> list[Instance]:
    lines: dict[Any, list[Instance]] = defaultdict(list)
    for instance in instances:
        x = instance.parameters[name]
        if is_number(x) and 1e-300 <= x <= 1e300 and 0 < _found(instance, quantity) < math.inf:
            others = [identity(instance.parameters[a.name]) for a in claim.axes if a.name != name]
            lines[instance.design, *others].append(instance)

    def reach(line: list[Instance]) -> tuple[Any, ...]:
        xs = [instance.parameters[name] for instance in line]
        return len(xs) >= 3, math.log(max(xs)) - math.log(min(xs)), len(xs)

    return max(lines.values(), key=reach, default=[])


def _far_half(line: list[Instance], name: str) -> list[Instance]:
    """From the geometric middle of the line to its far end: three instances at least, or none."""
    if len(line) < 3:
        return []
    line = sorted(line, key=lambda instance: instance.parameters[name])
    middle = line[0].parameters[name] * line[-1].parameters[name]
    if middle < 1:
        line.reverse()
    far = [x for x in line if (x.parameters[name] ** 2 >= middle) == (middle >= 1)]
    return line[-max(len(far), 3) :]


def _exponent(xs: Sequence[float], ys: Sequence[float]) -> float:
    logs = np.log(xs) - np.log(xs).mean()
    return round(float(logs @ np.log(ys) / (logs @ logs or math.inf)), 2) + 0.0
