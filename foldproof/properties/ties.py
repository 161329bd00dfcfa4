"""Decide a property on a box with no rounding at all, if few ReLUs change sign there.

Floats cannot tell whether an excess of 0 is reached or passed, nor hit an equation. Here the other
units are multiplied out in whole numbers, and Z3 decides the linear arithmetic that is left.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import numpy as np
import z3

from foldproof.network import Network
from foldproof.network.precise import IntegerLayer
from foldproof.numbers.budget import Budget, GiveUpError
from foldproof.numbers.exact import to_fmpq
from foldproof.numbers.interval import Floats, Interval
from foldproof.properties.conditions import Case, Region

_MAX_WORK = 10**7
"""Products of whole numbers in one pass through the network."""


class TooManyKinksError(Exception):
    """A smaller box may do."""


def can_decide(network: Network, kinks: int) -> bool:
    work = network.size.weights * (network.inputs + kinks)
    return network.is_rational and not network.smooth and work <= _MAX_WORK


def decide(
    network: Network, region: Region, box: Interval, kinks: int, budget: Budget
) -> list[Fraction] | None:
    """A witness in the region and in the box, or None if there is none."""
    solver = _Solver(network.inputs, budget)
    solver.values += _outputs(network, box, kinks, solver)
    return solver.point(region)


def snapped(region: Region, point: Floats, reach: float, budget: Budget) -> list[Fraction] | None:
    """A point within reach of this one that meets the conditions between the inputs exactly."""
    solver, region = _Solver(len(point), budget), region.on_inputs
    linked = {i for case in region.cases for c in case for i, _ in c.terms}
    for i in linked:
        gap = solver.sum([(1, solver.values[i])], -Fraction(point[i]))
        solver.add(gap <= Fraction(reach), -gap <= Fraction(reach))
    bounds = tuple(c for c in region.bounds if c.terms[0][0] in linked)
    found = solver.point(region._replace(bounds=bounds))
    return found and [x if i in linked else Fraction(point[i]) for i, x in enumerate(found)]


def implied_end(region: Region, i: int, way: int, budget: Budget) -> Fraction | None:
    """A bound on way·(input i) that follows from the conditions between the inputs, if any does."""
    region = region.on_inputs
    for power in (*range(8), 8, 12, 16, 24, 32, 64, 128, 512) if all(region.cases) else ():
        solver = _Solver(len(region.sides), budget)
        solver.add(way * solver.values[i] > 2**power)
        if solver.point(region) is None:
            return Fraction(2**power)
    return None


class _Solver:
    def __init__(self, inputs: int, budget: Budget) -> None:
        self.inputs, self.budget, self.context = inputs, budget, z3.Context()
        self.values = [z3.Real(f"x{i}", self.context) for i in range(inputs)]
        """The term of each variable of the property."""
        self._solver = z3.SimpleSolver(self.context)
        self.add = self._solver.add

    def sum(self, terms: Iterable[tuple[Any, Any]], constant: Any) -> Any:
        """Σ weight·term + constant."""
        parts = [self._number(weight) * term for weight, term in terms if weight]
        return z3.Sum([*parts, self._number(constant)])

    def point(self, region: Region) -> list[Fraction] | None:
        self.add(self._all(region.bounds), z3.Or(*map(self._all, region.cases), self.context))
        self.budget.check()
        self._solver.set(timeout=math.ceil(1000 * min(self.budget.seconds, 1e6)))
        answer = self._solver.check()
        if answer == z3.unknown:
            if "keyboard" in self._solver.reason_unknown():
                raise KeyboardInterrupt
            raise GiveUpError
        if answer == z3.unsat:
            return None
        model = self._solver.model()
        return [model.eval(x, True).as_fraction() for x in self.values[: self.inputs]]

    def _all(self, case: Case) -> Any:
        sums = (self.sum(((w, self.values[i]) for i, w in c.terms), c.constant) for c in case)
        signed = (x > 0 if c.strict else x >= 0 for x, c in zip(sums, case, strict=True))
        return z3.And(*signed, self.context)

    def _number(self, value: Fraction | int) -> Any:
        return z3.RealVal(str(to_fmpq(value)), self.context)


def _outputs(network: Network, box: Interval, kinks: int, solver: _Solver) -> list[Any]:
    """Each unit is a row of whole numbers over `unit`: a constant, and the weights of `terms`.

    The terms are the inputs, and then the ReLUs that may change sign, each scaled to [0, 1].
    """
    ends = [(Fraction(lo), Fraction(hi)) for lo, hi in zip(box.lo, box.hi, strict=True)]
    unit = math.lcm(*(end.denominator for side in ends for end in side))
    rows = np.zeros((len(ends), 1 + len(ends)), dtype=object)
    for i, (lo, hi) in enumerate(ends):
        rows[i, 0], rows[i, 1 + i] = int(lo * unit), int((hi - lo) * unit)

    bends: list[tuple[Any, int]] = []
    for layer in map(IntegerLayer.of, network.layers):
        solver.budget.check()
        rows = layer.times(rows)
        rows[:, 0] += layer.bias * unit
        unit *= layer.unit
        if layer.relu:
            lo, hi = (rows[:, 0] + f(rows[:, 1:], 0).sum(axis=1) for f in (np.minimum, np.maximum))
            bent = np.flatnonzero((lo < 0) & (hi > 0))
            bends += [(rows[j].copy(), hi[j]) for j in bent]
            if len(bends) > kinks:
                raise TooManyKinksError
            new = np.zeros((len(rows), len(bent)), dtype=object)
            new[bent, np.arange(len(bent))] = hi[bent]
            rows = np.hstack([np.where((lo < 0)[:, None], 0, rows), new])

    terms = [z3.FreshReal("t", solver.context) for _ in range(rows.shape[1] - 1)]
    solver.add([z3.And(t >= 0, t <= 1) for t in terms])

    def term_of(row: Any, over: int) -> Any:
        constant, *weights = (Fraction(x, over) for x in row)
        return solver.sum(zip(weights, terms, strict=False), constant)

    for x, t, (lo, hi) in zip(solver.values, terms, ends, strict=False):
        solver.add(x == solver.sum([(hi - lo, t)], lo))
    for t, (row, top) in zip(terms[len(ends) :], bends, strict=True):
        z = term_of(row, top)
        solver.add(t >= z, z3.Or(t <= 0, t <= z))
    return [term_of(row, unit) for row in rows]
