"""Search the parameters for an instance that breaks a claim, and shrink it to the simplest."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from random import Random
from typing import Any

from foldproof.claims.instances.records import Instance
from foldproof.claims.stating.parameters import FEW, Parameter, combinations, identity
from foldproof.errors import InputError
from foldproof.numbers.symbolic import Point

MAX_CELLS = 10_000
"""The most combinations of listed values that one claim may have."""

_CLIMBS = 12
_PATIENCE = 3
"""Closing in on a bound ends after _CLIMBS rounds, or after _PATIENCE that gain nothing."""


class Exploration:
    """The instances of one claim that have been checked so far. `grid` replaces some ranges."""

    def __init__(
        self,
        axes: Sequence[Parameter],
        grid: Mapping[str, Sequence[Any]],
        examine: Callable[[Point], Instance],
        seed: int,
    ) -> None:
        self.axes, self._examine, self._random = axes, examine, Random(seed)
        self._listed = {
            axis.name: list(grid.get(axis.name) or axis.ladder())
            for axis in axes
            if axis.name in grid or isinstance(axis.values, tuple)
        }
        self._places = {
            name: {identity(x): i for i, x in enumerate(values)}
            for name, values in self._listed.items()
        }
        self._open = [axis for axis in axes if axis.name not in self._listed]
        self._seen: dict[tuple[Any, ...], Instance] = {}
        self._seconds = 0.0
        cells = math.prod(map(len, self._listed.values()))
        if cells > MAX_CELLS:
            raise InputError(f"the grid has {cells:,} cells; keep it to {MAX_CELLS:,} or fewer")

    @property
    def instances(self) -> tuple[Instance, ...]:
        """In order of the parameters."""
        return tuple(sorted(self._seen.values(), key=lambda found: self._place(found.parameters)))

    @property
    def sampled(self) -> bool:
        """Whether the ranges hold too many values to check them all from the start."""
        return combinations(self._open) > FEW

    @property
    def unseen(self) -> float:
        """How many instances are left to check."""
        cells = math.prod(len({*map(identity, values)}) for values in self._listed.values())
        return cells * combinations(self._open) - len(self._seen)

    @property
    def time_to_finish(self) -> float:
        """The seconds that they would take, at the pace so far."""
        return min(self.unseen, 1e300) * self._seconds / len(self._seen)

    def finish(self, seconds: float) -> None:
        """Check every instance that is left, if that can be done in time, until one is refuted."""
        if self.unseen == math.inf or self.time_to_finish > seconds:
            return
        deadline = time.monotonic() + seconds
        axes: dict[str, Any] = self._listed | {axis.name: axis.values for axis in self._open}
        for cell in product(*axes.values()):
            found = self.visit(dict(zip(axes, cell, strict=True)))
            if found.verdict == "refuted" or time.monotonic() > deadline:
                return

    def start(self) -> list[Point]:
        """Every listed value, with the corners, edges and a random sample of the ranges.

        The simplest come first.
        """
        cells = product(*self._listed.values())
        spread = self._spread()
        ranks = {a.name: sorted({x[a.name] for x in spread}, key=a.complexity) for a in self._open}
        spread.sort(key=lambda x: sum(ranks[name].index(value) for name, value in x.items()))
        return [
            dict(zip(self._listed, cell, strict=True)) | x for x, cell in product(spread, cells)
        ]

    def visit(self, point: Point) -> Instance:
        given = {axis.name: point[axis.name] for axis in self.axes}
        key = tuple(map(identity, given.values()))
        if key not in self._seen:
            started = time.process_time()
            self._seen[key] = self._examine(given)
            self._seconds += time.process_time() - started
        return self._seen[key]

    def look_further(self, seconds: float = math.inf) -> None:
        """In ranges that were only sampled, seek a refuted instance."""
        if self.sampled and not self._refuted():
            self._widen()
            self._climb(self._seconds + seconds)

    def counterexample(self) -> Instance | None:
        """A refuted instance, with its parameters simplified one at a time."""
        if not self._refuted():
            return None
        best = min(self._refuted(), key=self._complexity)
        while simpler := next((x for x in self._shrunk(best) if x.verdict == "refuted"), None):
            best = simpler
        return best

    def _spread(self) -> list[dict[str, Any]]:
        names = [axis.name for axis in self._open]
        if not self.sampled:
            cells = product(*(axis.ladder(FEW) for axis in self._open))
            return [dict(zip(names, cell, strict=True)) for cell in cells]
        ladders = [axis.ladder() for axis in self._open]
        middle = {name: rungs[len(rungs) // 2] for name, rungs in zip(names, ladders, strict=True)}
        corners = product(*((rungs[0], rungs[-1]) for rungs in ladders[:5]))
        points = [middle | dict(zip(names, corner, strict=False)) for corner in corners]
        points += [middle | {n: x} for n, rungs in zip(names, ladders, strict=True) for x in rungs]
        return points + [self._sample() for _ in range(min(8 * len(names), FEW // 2))]

    def _sample(self) -> dict[str, Any]:
        return {axis.name: axis.random(self._random) for axis in self._open}

    def _widen(self) -> None:
        """Narrow hypotheses leave few instances, so draw more. A skipped one costs little."""
        for _ in range(10 * FEW):
            if sum(not found.skipped for found in self._seen.values()) >= FEW // 4:
                return
            listed = {name: self._random.choice(values) for name, values in self._listed.items()}
            self.visit(listed | self._sample())

    def _climb(self, until: float) -> None:
        """Close in on the instance that comes nearest to each bound, while that gains anything."""
        for quantity in dict.fromkeys(c.quantity for x in self.instances for c in x.comparisons):
            nearness = partial(_nearness, quantity=quantity)
            heights: list[float] = []
            while len(heights) < _CLIMBS and not self._refuted() and self._seconds < until:
                best = max(self.instances, key=nearness)
                heights.append(nearness(best))
                stalled = heights[-_PATIENCE - 1 :] == [heights[-1]] * (_PATIENCE + 1)
                if stalled or heights[-1] == -math.inf:
                    break
                for axis in self._open:
                    # Where a hypothesis bars the way, a step on another axis may slide along it.
                    for barred in [x for x in self._bisect(best.parameters, axis) if x.skipped]:
                        for other in self._open:
                            if other is not axis:
                                self._bisect(barred.parameters, other)

    def _bisect(self, point: Point, axis: Parameter) -> list[Instance]:
        here = point[axis.name]
        line = {x.parameters[axis.name] for x in self._line(point, axis)} | set(axis.ladder())
        left = max((x for x in line if x < here), default=here)
        right = min((x for x in line if x > here), default=here)
        sides = sorted({left, right} - {here})
        return [self.visit({**point, axis.name: axis.between(here, side)}) for side in sides]

    def _line(self, point: Point, along: Parameter) -> list[Instance]:
        fixed = [axis.name for axis in self.axes if axis is not along]
        return [
            x
            for x in self._seen.values()
            if all(identity(x.parameters[n]) == identity(point[n]) for n in fixed)
        ]

    def _shrunk(self, failure: Instance) -> Iterator[Instance]:
        for axis in self._open:
            for simpler in axis.simpler(failure.parameters[axis.name]):
                if not axis.objection(simpler):
                    yield self.visit({**failure.parameters, axis.name: simpler})

    def _refuted(self) -> list[Instance]:
        return [found for found in self._seen.values() if found.verdict == "refuted"]

    def _place(self, point: Point) -> list[Any]:
        return [
            self._places[axis.name][identity(x)] if axis.name in self._listed else x
            for axis in self.axes
            for x in [point[axis.name]]
        ]

    def _complexity(self, found: Instance) -> list[Any]:
        places = zip(self.axes, self._place(found.parameters), strict=True)
        return [place if a.name in self._listed else a.complexity(place) for a, place in places]


def _nearness(instance: Instance, quantity: str) -> float:
    """0 where a bound is just met, and less the more room it has. An order has no edge to near."""
    for c in instance.comparisons:
        if c.quantity == quantity and c.relation != "O" and math.isfinite(c.found - c.claimed):
            excess = (c.found - c.claimed) / (abs(c.claimed) or 1)
            return -excess if c.relation == "≥" else excess
    return -math.inf
