"""The range of a block with two inputs and no bias, which is linear on sectors of the plane.

There are 2ⁿ sectors after n folds. So the block is cut into stages wherever it is two units wide,
and one pass encloses, for each stage, what the rest can make of a unit vector. A depth-first search
then opens only the sectors that can still beat the best one.
"""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from operator import itemgetter
from typing import Any

from flint import arb

from foldproof.certificates.geometry.cells import Corners, Vector, cut, dot, homogeneous
from foldproof.certificates.geometry.circuit import Part
from foldproof.certificates.geometry.sweep import Sector, SweepLayer, stages_of
from foldproof.numbers.budget import Budget, GiveUpError
from foldproof.numbers.exact import BITS
from foldproof.numbers.spans import Span

Direction = tuple[float, float]
Axes = tuple[Fraction, Fraction]

_GRID = 2**128
"""Wedges are widened to this grid of directions, which keeps their integers short."""
_REMEMBERED = 2**13
"""Sectors of a block whose parts are kept, since its searches open much the same ones."""


@dataclass(frozen=True, eq=False)
class Fan:
    """A block on one quadrant of its inputs. Use it inside `ctx.workprec`."""

    stages: list[list[SweepLayer]]
    quadrant: Sector
    rest: list[Span]
    """rest[j] encloses output / ‖v‖ over every v that can enter stage j."""
    opened: dict[Sector, list[Sector]]

    @classmethod
    def of(cls, block: Part, signs: tuple[int, int], budget: Budget) -> Fan:
        stages = stages_of(block)
        quadrant: Corners = (signs[0], 0), (0, signs[1])
        wedges, rest = [quadrant], []
        for stage in stages:
            parts = [part for wedge in wedges for part in Sector(wedge).through(stage, budget)]
            rest.append(Span.of_balls(*(value for part in parts for value, _ in part.extremes())))
            wedges = _images(parts) if stage is not stages[-1] else []
        for j in reversed(range(len(rest) - 1)):
            rest[j] = (rest[j] * rest[j + 1]).shortened(BITS)
        return cls(stages, Sector(quadrant), rest, {})

    def keeps_sign(self) -> int:
        """1 if the block is never negative here, −1 if it is never positive, and otherwise 0."""
        return 1 if self.rest[0].lo >= 0 else -1 if self.rest[0].hi <= 0 else 0

    def extreme(self, axes: Axes, sign: int, budget: Budget) -> tuple[arb, Direction]:
        """Bound sign·block(±a·cos t, ±b·sin t) from above, with a (cos t, sin t) near the bound.

        If one axis is 0, only the far end of the other is looked at.
        """
        (a, b, denominator), start = homogeneous(*axes), self.quadrant
        if not (a and b):
            start, a, b = Sector((start.corners[not a],) * 2), a + b, a + b
        scale = arb(sign) / denominator
        rests = [(arb(x.lo) * scale, arb(x.hi) * scale)[::sign] for x in self.rest] + [(scale,) * 2]

        def node(stage: int, sector: Sector) -> tuple[arb, arb, Any, int, Sector]:
            """No value in the sector is above the first bound, and a ray reaches the second."""
            (lo, hi), values = rests[stage], sector.extremes(a, b)
            # Lengths are not negative, so only a last value can turn the ends of `rest` around.
            ends = (lo, hi) if len(sector.rows) == 1 else (hi,)
            upper = max([(value * end).upper() for value, _ in values for end in ends])
            sure, ray = max(
                [((v * lo).lower(), ray) for v, ray in values if ray], key=itemgetter(0)
            )
            return upper, sure, ray, stage, sector

        stack = [node(0, start)]
        _, best, (x, y), _, _ = stack[0]
        bound = best
        # Sectors that differ only by the rounding of the weights are not worth telling apart.
        whole = Span.of_balls(*(v * end for v, _ in start.extremes(a, b) for end in rests[0]))
        noise = arb(whole.magnitude) * 2.0**-51 * (len(self.stages) + 1)
        tolerance = arb(whole.width) * 1e-7 + noise
        while stack:
            upper, sure, ray, stage, sector = stack.pop()
            if sure > best:
                best, (x, y) = sure, ray
            if upper > best + tolerance and stage < len(self.stages):
                with suppress(GiveUpError):  # out of time, the sector keeps the bound that it has
                    parts = self._open(stage, sector, budget)
                    stack += sorted([node(stage + 1, part) for part in parts], key=itemgetter(0))
                    continue
            bound = max(bound, upper)
        return bound, _unit((abs(x) * b, abs(y) * a))

    def _open(self, stage: int, sector: Sector, budget: Budget) -> list[Sector]:
        parts = self.opened.get(sector) or sector.through(self.stages[stage], budget)
        if len(self.opened) < _REMEMBERED:
            self.opened[sector] = parts
        return parts


def _images(sectors: list[Sector]) -> list[Corners]:
    """At most one wedge in each quadrant, together covering the images of the sectors."""
    spans: dict[tuple[int, int], list[int]] = {}
    for sector in sectors:
        x, y = sector.rows
        for corners in (part for half in cut(sector.corners, x) for part in cut(half, y)):
            ends = [end for p in corners if (end := (dot(x, p), dot(y, p))) != (0, 0)]
            signs = (
                1 if sum(v[0] for v in ends) >= 0 else -1,
                1 if sum(v[1] for v in ends) >= 0 else -1,
            )
            for u, v in ends:
                place, remainder = divmod(abs(v) * _GRID, abs(u) + abs(v))
                spans.setdefault(signs, []).extend([place, place + (remainder > 0)])
    wedges: list[Corners] = [
        tuple((sx * (_GRID - t), sy * t) for t in (min(places), max(places)))
        for (sx, sy), places in spans.items()
    ]
    return wedges or [((1, 0), (1, 0))]  # everything went to the origin


def _unit(p: Vector) -> Direction:
    largest = max(map(abs, p))
    x, y = p[0] / largest, p[1] / largest
    return x / math.hypot(x, y), y / math.hypot(x, y)
