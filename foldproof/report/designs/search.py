"""Find the smallest network of a claim's family that is certified to meet an error.

Listed parameters are gone through. Along a range, a larger value is taken to give a larger network
and no larger error, so the search can leap. If that is false the result may not be the smallest,
but it is still certified.
"""

from __future__ import annotations

import inspect
import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, partial
from itertools import product
from typing import Any

import numpy as np

from foldproof.certificates import Certificate
from foldproof.claims import Claim, Reals
from foldproof.claims.family.case import Case
from foldproof.claims.family.family import Family
from foldproof.claims.family.members import NotAMemberError
from foldproof.claims.instances.quantities import Trial
from foldproof.claims.stating.claim import Builder
from foldproof.claims.stating.coverage import coverage, covered
from foldproof.claims.stating.parameters import Parameter, described, exact, identity
from foldproof.claims.stating.values import Values, is_function
from foldproof.errors import TooLargeError
from foldproof.network import Network
from foldproof.numbers.exact import decimal
from foldproof.report.designs.task import KINDS, Row, Task, measured
from foldproof.targets import Domain

MAX_LAYERS = 500
MAX_COUNTED = 2_000_000
"""The most neurons in a user's network that is built only to be counted."""
MAX_VALUES = 40
"""How many values are tried of each range but the longest."""
_GAP = 16
"""So many values in a row may break a hypothesis before a range counts as ended."""
_PATIENCE = 3
"""So many certificates may come back undecided before the search for one row ends."""
_TOLERANCES = ("delta", "δ", "epsilon", "eps", "ε", "error")

Point = Mapping[str, Any]


@dataclass
class Candidate:
    """One network of a family, and what is known of its error so far."""

    task: Task
    point: Point
    network: Network
    promised: Fraction | None
    """The claim's own bound on the error."""
    domain: Domain
    """The claim's."""
    _asked: dict[Fraction, Certificate] = field(default_factory=dict)

    @property
    def cost(self) -> tuple[int, int, int]:
        size = self.network.size
        return size.neurons, size.layers, size.weights

    @property
    def is_counted(self) -> bool:
        """Whether it is too large to certify, so that only the claim speaks for its error."""
        return self.cost[0] > self.task.max_neurons

    @cached_property
    def lower(self) -> float:
        return self.task.glance(self.network)

    def may_meet(self, error: Fraction) -> bool:
        if self.is_counted:
            return self.promised is not None and self.promised <= error
        return self.lower <= error

    def meets(self, error: Fraction) -> bool:
        return self.may_meet(error) and (self.is_counted or self.verdict(error) == "certified")

    def verdict(self, error: Fraction) -> str:
        return self.certificate(error).verdict(error)

    def certificate(self, error: Fraction) -> Certificate:
        if error not in self._asked:
            known = (c for c in self._asked.values() if c.verdict(error) != "undecided")
            self._asked[error] = next(known, None) or self.task.certify(self.network, error)
        return self._asked[error]


Line = Callable[[int], Candidate | None]
"""The network at each place of a range, or None past its end."""


class Search:
    """The networks of one builder of a claim, for one task.

    `given` holds values in the place of the claim's own. The claim of a built-in `source` may be
    for a wider domain than the task's.
    """

    def __init__(
        self, task: Task, claim: Claim, build: Builder | None, given: Mapping[str, Sequence[Any]],
        source: str | None = None,
    ) -> None:  # fmt: skip
        self.task, self.claim, self.source = task, claim, source
        self.objection = ""
        """Why some values of the parameters give no network for the task."""
        self.is_for_another_task = False
        cases = [Family(part, part.builders[None]) for part in claim.parts]
        self._families = cases or [Family(claim, build)]
        self._axes, self._inputs = claim.settable, 0
        self._built: dict[tuple[Any, ...], Candidate | None] = {}
        self._lists: dict[str, Sequence[Any]] = {}
        self._ranges: dict[str, Sequence[Any]] = {}
        placing = inspect.signature(claim.domain).parameters if is_function(claim.domain) else {}
        functions = {f.name for f in claim.functions}
        sizing = {s.name for x in claim.functions.values() for s in x.formulas[0].free_symbols}
        radius = exact(task.radius or 1, "radius")
        for axis, name in ((axis, axis.name) for axis in self._axes):
            if name in given:
                self._lists[name] = given[name]
            elif name in functions:
                self._lists[name] = [task.formula]
            elif name == "d" and "d" in KINDS[task.kind].options:
                self._lists[name] = [task.d]
            elif name in ("R", "radius") and task.radius:
                self._lists[name] = [radius]
            elif name in sizing and not isinstance(axis.values, tuple):
                # The class must hold the target, whose slope is at most 1 or 2.
                sizes = dict.fromkeys((1, 2, *axis.ladder(2)))
                self._lists[name] = [x for x in sizes if not axis.objection(x)]
            elif source and name not in placing:  # a source lists its values in rising order
                self._ranges[name] = _rising(axis)
            elif isinstance(axis.values, tuple):
                self._lists[name] = axis.values
            elif name in placing:  # the domain must be the task's, so only its ends are worth a try
                ends = dict.fromkeys((radius, 1, 0, -1, task.d))
                self._lists[name] = [x for x in ends if not axis.objection(x)] or axis.ladder(2)
            else:
                self._ranges[name] = _rising(axis)
        single = {name for name, values in self._lists.items() if len(values) == 1}
        self._unsaid = single | set(placing) if source else single & {"d", *functions}

    @property
    def fits(self) -> bool:
        """Whether any of its networks is for the task."""
        return any(line(0) for line in self._lines())

    @property
    def inputs(self) -> int:
        """Those of its networks, whether they fit or not. It is 0 if there is none."""
        return self.task.d if self.fits else self._inputs

    def row(self, error: Fraction, max_depth: int | None, most: float) -> Row:
        """The network with the fewest neurons, or the reason that there is none."""
        deepest = max_depth or (math.inf if self.source else MAX_LAYERS)
        most = most if self.source else min(most, MAX_COUNTED)
        best: Candidate | None = None
        open_ones: dict[int, Candidate] = {}

        def within(c: Candidate) -> bool:
            useless = (c.is_counted and c.promised is None) or (best and c.cost >= best.cost)
            return c.cost[0] <= most and c.cost[1] <= deepest and not useless

        def ends(floor: list[Candidate], c: Candidate) -> bool:
            return not within(c) or c.may_meet(error) or _stalls(floor, c)

        def settles(c: Candidate) -> bool:
            if len(open_ones) >= _PATIENCE or c.meets(error):
                return True
            if c.may_meet(error) and c.verdict(error) == "undecided":
                open_ones[id(c)] = c
            return False

        # A glance at each line shows where its certificates must start, and which line comes first.
        hopes: list[tuple[tuple[int, int, int], int, Line]] = []

        def is_hopeless(c: Candidate) -> bool:
            # Wide networks are slow to build, and no source's glance is off by so much.
            return bool(self.source) and any(c.cost[0] > 4 * cost[0] for cost, *_ in hopes)

        for line in self._lines(is_hopeless):
            start = _first(line, 0, partial(ends, []))
            if (hope := line(start)) and within(hope) and hope.may_meet(error):
                hopes.append((hope.cost, start, line))
        for _, start, line in sorted(hopes, key=lambda hope: hope[0]):
            found = line(_first(line, start, lambda c: not within(c) or settles(c)))
            if found and within(found) and len(open_ones) < _PATIENCE and found.meets(error):
                best = found

        doubted = min(open_ones.values(), key=lambda c: c.cost, default=None)
        row = self.task.row(error, source=self.source)
        if not (shown := best or doubted):
            return row | {"status": "skipped", "note": self._reason(deepest)}
        certificate = None if shown.is_counted else shown.certificate(error)
        row |= measured(shown.network, certificate, error)
        chosen = {name: x for name, x in shown.point.items() if name not in self._unsaid}
        row["parameters"] = described(chosen)
        if self.source and shown.domain != self.task.domain:
            row["built_for"] = str(shown.domain)
        if best and doubted and doubted.cost < best.cost:
            row["note"] = f"a smaller network, at {described(doubted.point)}, is undecided"
        return row

    def _reason(self, deepest: float) -> str:
        built = [c for c in self._built.values() if c]
        if not built:
            return self.objection
        if not (allowed := [c for c in built if c.cost[1] <= deepest]):
            return f"it needs more layers than {deepest}"
        largest = max(allowed, key=lambda c: c.cost)
        at = f" ({described(largest.point)})" if largest.point else ""
        tried = f"no network meets the error, up to {largest.cost[0]:,} neurons{at}"
        ends = (x for x in self.claim.axes if x.least is None and x.name not in ("d", "R"))
        if names := ", ".join(x.name for x in ends if not self.source):
            return f"{tried}; the claim may need more values of {names}"
        return tried

    def _lines(self, too_large: Callable[[Candidate], bool] = lambda _: False) -> Iterator[Line]:
        """The networks along the longest range, for each value of the other parameters."""
        names = sorted(self._ranges, key=lambda name: len(self._ranges[name]))
        along = names.pop() if names else None
        most = max(self.task.max_neurons, 10_000)

        def across(point: Point, names: Sequence[str]) -> Iterator[Line]:
            if not names:
                if self._covered(point, along, 0) is not None:
                    yield lambda place: self._at(self._covered(point, along, place))
                return
            for x in self._ranges[names[0]][:MAX_VALUES]:
                lines = list(across({**point, names[0]: x}, names[1:]))
                yield from lines
                first = lines[0](0) if lines else None
                if lines and (not first or first.cost[0] > most or too_large(first)):
                    return

        for values in product(*self._lists.values()):
            yield from across(dict(zip(self._lists, values, strict=True)), names)

    def _covered(self, point: Point, along: str | None, place: int) -> Values | None:
        """The first parameters from this place on that meet the hypotheses."""
        near = [{along: x} for x in self._ranges[along][place : place + _GAP]] if along else [{}]
        for more in near if along or not place else ():
            with self._blamed({**point, **more}):
                values, objection, _ = coverage(self.claim, {**point, **more})
            if not objection:
                return values
            self.objection = self.objection or objection
        return None

    def _at(self, values: Values | None) -> Candidate | None:
        if values is None:
            return None
        key = tuple(map(identity, self._given(values).values()))
        if key not in self._built:
            with self._blamed(values):
                made = self._make(values)
            self.objection = made if isinstance(made, str) else self.objection
            self._built[key] = None if isinstance(made, str) else made
        return self._built[key]

    def _given(self, values: Values) -> Point:
        return {axis.name: values[axis.name] for axis in self._axes}

    def _blamed(self, values: Values) -> AbstractContextManager[None]:
        at = described(self._given(values))
        return self.claim.origin.blamed(f" (at {at})" if at else "")

    def _make(self, values: Values) -> Candidate | str:
        point = self._given(values)
        for family in self._families:
            claim = family.claim
            if (own := covered(claim, point)) is not None:
                break
        else:
            return "none of the claim's cases covers these values"
        if claim.functions:
            self._inputs = len(Case(claim, None, own).class_sides)
            if self._inputs != self.task.d:
                return f"its class has functions of d = {self._inputs} inputs, not {self.task.d}"
        try:
            trial = Trial(claim, own, family.at(own))
        except (TooLargeError, NotAMemberError) as limit:
            return str(limit)
        network = trial.network
        self._inputs = network.inputs
        domain = trial.question["domain"]
        if self.source:
            self.is_for_another_task = self._inputs != self.task.d or not self.task.lies_in(domain)
            if self.is_for_another_task:
                return "it is for another domain"
        elif objection := self.task.objection(**trial.question):
            return objection
        # Of several builders, the claim says only that one meets its bound.
        bounded = "error" in claim.bounds and trial.is_capped("error") and len(claim.builders) == 1
        network = network.output(claim.output - 1) if claim.output else network
        promised = trial.limit("error") if bounded else None
        return Candidate(self.task, point, network, promised, domain)


def _rising(axis: Parameter) -> Sequence[Any]:
    """A range's values, from the smallest network up. A real number is tried at three digits."""
    if not isinstance(axis.values, Reals):
        return axis.values if axis.least is None else range(axis.least, 10**9)
    low, high = map(float, axis.values.tried)
    spread = np.geomspace if low > 0 else np.linspace
    short = (Fraction(decimal(x, 3)) for x in spread(low, high, 4000).tolist())
    values = sorted({*axis.values.tried, *(x for x in short if x in axis.values)})
    # A number that stays below 1 is an accuracy, which costs more as it falls.
    return values[::-1] if high <= 1 or axis.name in _TOLERANCES else values


def _stalls(floor: list[Candidate], candidate: Candidate) -> bool:
    """Whether the error has come down to the rounding of the weights, and falls no further.

    `floor` collects the networks of one line whose error is that small.
    """
    if candidate.is_counted or candidate.lower > 256 * np.finfo(candidate.network.dtype).eps:
        return False
    floor.append(candidate)
    smaller = (x for x in floor if 1.5 * x.cost[0] <= candidate.cost[0])
    return any(x.lower <= candidate.lower * 1.5 for x in smaller)


def _first(line: Line, start: int, stop: Callable[[Candidate], bool]) -> int:
    """The first place from `start` on at which the line stops or ends.

    The leaps grow by a quarter, since a network may grow exponentially along the line.
    """

    def stops(place: int) -> bool:
        return (candidate := line(place)) is None or stop(candidate)

    low = high = start
    while not stops(high):
        low, high = high + 1, high + 1 + (high - start) // 4
    return low + bisect_left(range(low, high), True, key=stops)
