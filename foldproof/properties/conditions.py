"""A property as linear conditions with exact coefficients, in cases of which one must hold."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

Side = tuple[Fraction | float, Fraction | float]
"""The ends of an input's range. One that is not given is infinite."""


class Condition(NamedTuple):
    """Σ weight·variable + constant ≥ 0, or > 0 if it is strict. The largest |weight| is 1.

    The variables are numbered: the network's inputs, and then its outputs.
    """

    terms: tuple[tuple[int, Fraction], ...]
    constant: Fraction
    strict: bool

    def is_bound(self, inputs: int) -> bool:
        """Whether it is on a single input."""
        return len(self.terms) == 1 and self.terms[0][0] < inputs

    def holds(self, values: Sequence[Fraction], doubts: Sequence[Fraction]) -> bool:
        """Whether it holds for all variables in values ± doubts."""
        total = self.constant + sum(w * values[i] - abs(w) * doubts[i] for i, w in self.terms)
        return total > 0 if self.strict else total >= 0


Case = tuple[Condition, ...]
"""Conditions that hold together."""


class Tensor(NamedTuple):
    """A declaration. In VNN-LIB 1, each input and each output is a scalar of its own."""

    name: str
    dtype: str
    shape: tuple[int, ...]
    first: int
    """The variable of its first entry. The others follow in row-major order."""
    line: int

    @property
    def variables(self) -> range:
        return range(self.first, self.first + math.prod(self.shape))


class Region(NamedTuple):
    """The cases that share a closed box of inputs."""

    sides: list[Side]
    bounds: Case
    """The conditions that give the sides. Some may be strict."""
    cases: list[Case]
    """The other conditions of each case."""

    @property
    def on_inputs(self) -> Region:
        """The same without the conditions that an output is in."""
        d = len(self.sides)
        return self._replace(cases=[tuple(c for c in x if c.terms[-1][0] < d) for x in self.cases])

    @property
    def has_equation(self) -> bool:
        """Whether some case sets a sum of inputs equal to a constant."""
        return any(
            Condition(tuple((i, -w) for i, w in c.terms), -c.constant, strict=False) in case
            for case in map(set, self.on_inputs.cases)
            for c in case
        )

    @property
    def inner(self) -> list[Side]:
        """The sides, with each end that is left out moved a little inwards. They must be finite."""
        return _narrowed(self.sides, self.bounds, [(hi - lo) / 2**40 for lo, hi in self.sides])


@dataclass(frozen=True)
class Property:
    """The question whether some input meets `common` and one of the `cases`."""

    version: int
    inputs: int
    tensors: tuple[Tensor, ...]
    common: Case
    """Bounds on single inputs."""
    cases: tuple[Case, ...]

    def holds(self, values: Sequence[Fraction], doubts: Sequence[Fraction]) -> bool:
        """Whether one case holds for all variables in values ± doubts."""
        return all(c.holds(values, doubts) for c in self.common) and any(
            all(c.holds(values, doubts) for c in case) for case in self.cases
        )

    def regions(self) -> Iterator[Region]:
        """The boxes that are not empty, each with its cases."""
        groups: dict[Case, list[Case]] = defaultdict(list)
        for bounds, others in map(self._parted, self.cases):
            groups[bounds].append(others)
        for bounds, cases in groups.items():
            everywhere, mine = [(-math.inf, math.inf)] * self.inputs, self.common + bounds
            sides = _narrowed(everywhere, mine, [0] * self.inputs)
            # A strict bound leaves nothing of a side that is just its own end.
            left_out = (sides[i] == (-w * c, -w * c) for ((i, w),), c, strict in mine if strict)
            if all(lo <= hi for lo, hi in sides) and not any(left_out):
                yield Region(sides, mine, cases)

    def _parted(self, case: Case) -> tuple[Case, Case]:
        """The bounds on single inputs, and the rest."""
        bounds, others = list[Condition](), list[Condition]()
        for c in case:
            (bounds if c.is_bound(self.inputs) else others).append(c)
        return tuple(bounds), tuple(others)


def _narrowed(box: Sequence[Side], bounds: Case, steps: Sequence[Fraction | float]) -> list[Side]:
    """The part of the box that meets the bounds, and each strict one with its input's step left."""
    sides = [*box]
    for ((i, weight),), constant, strict in bounds:
        (lo, hi), end = sides[i], constant - steps[i] if strict else constant
        sides[i] = (max(lo, -end), hi) if weight > 0 else (lo, min(hi, end))
    return sides
