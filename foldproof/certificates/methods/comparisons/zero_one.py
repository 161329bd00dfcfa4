"""The 0–1 principle: networks that only compare their inputs are decided by inputs of 0 and 1.

The orderings of d numbers cut a cube into d! simplices, whose corners are corners of the cube. A
form that is linear on each simplex keeps its sign on each, unless it has opposite signs at two
corners of which one is below the other in every coordinate. If no crease of the error does that,
the error is linear on each simplex, so it peaks at a corner. With 0 as one more number to be
ordered, the same holds for cones that fill all of space.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple
from weakref import WeakKeyDictionary

from flint import fmpq

from foldproof.certificates.enclosure import Enclosure
from foldproof.certificates.geometry.creases import (
    CONSTANT,
    Creased,
    Creases,
    Key,
    error_form,
    is_piecewise_linear,
    normal_key,
    rational_layers,
    run_formula,
    run_layers,
)
from foldproof.certificates.geometry.snapping import is_designed, snapped
from foldproof.certificates.methods.comparisons.diagrams import MAX_BITS, Diagrams
from foldproof.certificates.problem import Problem
from foldproof.network import Network
from foldproof.numbers.budget import Budget, GiveUpError
from foldproof.numbers.exact import to_fmpq, to_fraction
from foldproof.numbers.spans import ONE, ZERO, Span

_MAX_WEIGHTS = 50_000
_MANY_INPUTS = 7


class _Corners(NamedTuple):
    """Input i is `low` or `high` as bit i is off or on, less `shift` if the last bit is on."""

    low: fmpq
    high: fmpq
    shift: fmpq = ZERO
    cones: bool = False
    """Whether the corners stand for the rays through them."""


_SPACE, _ORTHANT = _Corners(ZERO, ONE, ONE, cones=True), _Corners(ZERO, ONE, cones=True)


class _Both(NamedTuple):
    """One function in normal form, and at the corners."""

    function: Creased
    table: int


class _Reading:
    """The outputs of a network in both ways. Its outputs and their targets share it."""

    def __init__(
        self, network: Network, problem: Problem, corners: _Corners, budget: Budget
    ) -> None:
        sides = problem.domain.sides_in(problem.d)
        # Ranges must hold at the corners too, which may lie outside the domain.
        low, high = map(to_fraction, corners[:2])
        around = (-math.inf if corners.shift else low, math.inf if corners.cones else high)
        self.creases, self.tables = Creases([around] * problem.d), Diagrams()
        self.cones = corners.cones
        self.tables_of_creases: dict[int, int] = {}
        self.known: dict[Key, tuple[fmpq, int]] = {}
        constant, branch = self.tables.constant, self.tables.branch
        off, on = (branch(problem.d, constant(x), constant(x - corners.shift)) for x in corners[:2])
        self.inputs = [_Both(x, branch(i, off, on)) for i, x in enumerate(self.creases.inputs)]
        layers, self.slacks = rational_layers(network), [ZERO] * network.outputs
        if problem.domain.bounded:
            layers, self.slacks = snapped(layers, sides)
        self.outputs = run_layers(layers, self, self.inputs, budget)

    def sum(self, terms: Iterable[tuple[fmpq, _Both]], constant: fmpq = ZERO) -> _Both:
        terms = list(terms)
        function = self.creases.sum([(w, x.function) for w, x in terms], constant)
        lead = function.form[max(function.form)] if function.form else ONE
        key = normal_key(function.form)
        if key in self.known:
            scale, table = self.known[key]
            return _Both(function, self.tables.sum([(lead / scale, table)]))
        table = self.tables.sum([(w, x.table) for w, x in terms], constant)
        self.known[key] = lead, table
        return _Both(function, table)

    def relu(self, value: _Both) -> _Both:
        function = self.creases.relu(value.function)
        for number in function.form.keys() - value.function.form.keys() - {CONSTANT}:
            # A crease that breaks the principle may yet cancel, but hardly once it is bent again.
            if not all(map(self.keeps_sign, value.function.form)):
                raise GiveUpError
            self.tables_of_creases[number] = value.table
        return _Both(function, self.tables.relu(value.table))

    def keeps_sign(self, number: int) -> bool:
        """Whether a term of a form is linear on each simplex, if those that it reads are."""
        if number not in self.tables_of_creases:
            return True
        if self.cones and CONSTANT in self.creases.arguments[number]:
            return False
        return not self.tables.changes_sign(self.tables_of_creases[number])


_READINGS: WeakKeyDictionary[Network, dict[str, _Reading]] = WeakKeyDictionary()


def compares(problem: Problem) -> bool:
    """Whether the target is piecewise linear, and the network is not a trained one."""
    small = problem.d < MAX_BITS and problem.network.size.weights <= _MAX_WEIGHTS
    designed = small and is_designed(problem.network)
    return designed and is_piecewise_linear(problem.target.formula(problem.d), problem.d)


def by_zero_one(problem: Problem, budget: Budget) -> Enclosure | None:
    """Exact for maxima, sorting networks and sums of absolute values."""
    for corners in _choices(problem, budget):
        with suppress(GiveUpError):
            if found := _decided(problem, corners, budget):
                return found
    return None


def _choices(problem: Problem, budget: Budget) -> Iterator[_Corners]:
    sides = problem.domain.sides_in(problem.d)
    low, high = min(lo for lo, _ in sides), max(hi for _, hi in sides)
    if problem.domain.bounded and low < high:
        yield _Corners(to_fmpq(low), to_fmpq(high))
    yield _ORTHANT if low >= 0 else _SPACE
    if all(lo == -hi for lo, hi in sides) and _ignores_signs(problem, budget):
        yield _ORTHANT


def _ignores_signs(problem: Problem, budget: Budget) -> bool:
    """Whether the error reads each input only as |xᵢ|, so that one orthant stands for all."""
    formula, sides = problem.target.formula(problem.d), problem.domain.sides_in(problem.d)
    creases, error = error_form(problem.network, formula, sides, budget)
    arguments = (creases.arguments[number] for number in creases.needed(error))
    forms = [error, *(form for form in arguments if len(form) > 1)]
    return not any(0 <= k < problem.d for form in forms for k in form)


def _decided(problem: Problem, corners: _Corners, budget: Budget) -> Enclosure | None:
    shared = problem.whole is not None and problem.whole.is_rational and problem.pair is None
    network, output = (problem.whole, problem.output - 1) if shared else (problem.network, 0)
    formula = problem.target.formula(problem.d)
    assert network and formula
    readings = _READINGS.setdefault(network, {})
    if (key := repr((corners, problem.domain))) not in readings:
        readings.clear()
        readings[key] = _Reading(network, problem, corners, budget)
    reading = readings[key]
    target = run_formula(formula, reading, reading.inputs)
    error = reading.sum([(ONE, reading.outputs[output]), (-ONE, target)])

    needed = reading.creases.needed(error.function.form)
    if not all(map(reading.keeps_sign, needed)):
        return None

    lo, hi = reading.tables.range(error.table)
    points = []
    for value in (lo, hi):
        bits = reading.tables.where(error.table, value)
        shift = corners.shift * (problem.d in bits)
        points.append([to_fraction(corners[i in bits] - shift) for i in range(problem.d)])
    upper: Fraction | float = to_fraction(max(-lo, hi) + reading.slacks[output])
    if corners.cones and lo < hi:
        # The error less its value at the origin grows in proportion along each ray.
        if not problem.domain.bounded:
            return Enclosure(math.inf, points)
        origin = error.function.form.get(CONSTANT, ZERO)
        reach = Span.around([ZERO, *(to_fmpq(end) for side in problem.sides for end in side)])
        ends = (abs(origin + reach.width * (end - origin)) for end in (lo, hi))
        upper = to_fraction(max(ends) + reading.slacks[output])
    # Only rounding is left, which splitting boxes cannot see among so many inputs.
    good = math.inf if lo == hi and problem.d > _MANY_INPUTS else 1.0
    return Enclosure(upper, points, {"creases": len(needed)}, good)
