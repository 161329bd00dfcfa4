"""The sectors on which a network of two inputs and no bias is linear, in exact integers.

The creases are rays. A sweep meets them in order, and at each switches one unit on or off. The
matrices are so small that plain lists are many times faster than arrays.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, cmp_to_key
from typing import Any, NamedTuple

from flint import arb

from foldproof.certificates.geometry.cells import Corners, Vector
from foldproof.certificates.geometry.circuit import Part
from foldproof.numbers.budget import Budget

Rows = Sequence[Sequence[int]]


class SweepLayer(NamedTuple):
    """A layer without its bias. feeds[i] lists (unit, weight·2**shift) for input i."""

    feeds: list[list[tuple[int, int]]]
    outputs: int
    shift: int
    relu: bool


def steps_of(block: Part) -> list[SweepLayer]:
    """The layers of a block, ending in sum units."""
    steps = []
    for layer in block.layers():
        ratios = [weight.as_integer_ratio() for weight in layer.weights.tolist()]
        common = max((q for _, q in ratios), default=1)
        feeds: list[list[tuple[int, int]]] = [[] for _ in range(layer.inputs)]
        for target, source, (p, q) in zip(
            layer.targets.tolist(), layer.sources.tolist(), ratios, strict=True
        ):
            feeds[source].append((target, p * (common // q)))
        steps.append(SweepLayer(feeds, len(layer.bias), common.bit_length() - 1, layer.relu))
    if steps[-1].relu:
        n = steps[-1].outputs
        steps.append(SweepLayer([[(unit, 1)] for unit in range(n)], n, 0, False))
    return steps


def stages_of(block: Part) -> list[list[SweepLayer]]:
    """The steps of a block of one output, cut wherever it is two sum units wide."""
    stages: list[list[SweepLayer]] = [[]]
    for step in steps_of(block):
        stages[-1].append(step)
        if step.outputs == 2 and not step.relu:
            stages.append([])
    return stages


@dataclass(frozen=True, eq=False)
class Sector:
    """At each p between two rays of one quadrant, the units hold rows·p / 2**shift."""

    corners: Corners
    rows: Rows = ((1, 0), (0, 1))
    shift: int = 0

    def through(self, steps: Sequence[SweepLayer], budget: Budget) -> list[Sector]:
        """The parts of the sector on which these layers are linear. The last has no ReLU."""
        sectors, relu = [self], False
        for step in steps:
            sectors = [part for sector in sectors for part in sector._sweep(relu, step, budget)]
            relu = step.relu
        return sectors

    def extremes(self, a: int = 1, b: int = 1) -> list[tuple[arb, Vector | None]]:
        """Values of the unit, or of the length of two, on the ellipse (a·cos t, b·sin t).

        They include the least and the greatest, each with its ray if that is rational. Critical
        values of t are a right angle or more apart, so one lies strictly inside the sector exactly
        when the derivative changes sign between the corners.
        """
        aa, bb = a * a, b * b
        values: list[tuple[arb, Vector | None]] = []
        turns = []
        for ray, value, xx, yy, gain, loss in self._ends:
            values.append((value * (xx / aa + yy / bb).rsqrt(), ray))
            turns.append(bb * gain - aa * loss)
        if turns[0] < 0 < turns[1] or turns[1] < 0 < turns[0]:
            side = 1 if (turns[0] > 0) == (_cross(*self.corners) > 0) else -1  # a maximum, or not
            rows = [(a * x, b * y) for x, y in self.rows]
            if len(rows) == 1:
                ((x, y),) = rows
                length = arb(x * x + y * y).sqrt() * arb((1, -self.shift))
                values.append((side * length, (side * a * x, side * b * y)))
            else:
                values.append((stretches(rows, self.shift)[side > 0], None))
        return values

    @cached_property
    def _ends(self) -> list[tuple[Vector, arb, arb, arb, int, int]]:
        """For each corner (x, y): the value there, x², y², and x·∂/∂y and y·∂/∂x up to a factor."""
        ends, scale = [], arb((1, -self.shift))
        for ray in self.corners:
            x, y = ray
            if len(self.rows) == 1:
                ((dx, dy),) = self.rows
                value = arb(dx * x + dy * y)
            else:
                (p, q), (r, s) = self.rows
                u, v = p * x + q * y, r * x + s * y
                value, dx, dy = arb(u * u + v * v).sqrt(), p * u + r * v, q * u + s * v
            ends.append((ray, value * scale, arb(x * x), arb(y * y), x * dy, y * dx))
        return ends

    def _sweep(self, relu: bool, step: SweepLayer, budget: Budget) -> Iterator[Sector]:
        """The parts on which the step is linear, if a ReLU may come before it."""
        budget.check()
        first, last = self.corners
        (ax, ay), (bx, by) = first, last
        xs, ys, creases = [0] * step.outputs, [0] * step.outputs, []
        for (x, y), feeds in zip(self.rows, step.feeds, strict=True):
            if relu:
                before, after = x * ax + y * ay, x * bx + y * by
                if before < 0 < after:
                    creases.append((x, y, feeds))
                elif after < 0 < before:
                    creases.append((-x, -y, feeds))
                if before < 0 or (before == 0 and after <= 0):
                    continue
            for unit, weight in feeds:
                xs[unit] += weight * x
                ys[unit] += weight * y
        shift = self.shift + step.shift
        if creases:
            # Each of these rows grows through zero along the sweep, which orients its crease.
            turn = 1 if _cross(first, last) > 0 else -1
            creases.sort(key=cmp_to_key(lambda p, q: turn * _cross(q, p)))
            for x, y, feeds in creases:
                if _cross(first, ray := (turn * y, -turn * x)):
                    budget.check()
                    yield Sector((first, ray), list(zip(xs, ys, strict=True)), shift)
                    first = ray
                for unit, weight in feeds:
                    xs[unit] += weight * x
                    ys[unit] += weight * y
        yield Sector((first, last), list(zip(xs, ys, strict=True)), shift)


def stretches(rows: Rows, shift: int) -> tuple[arb, arb]:
    """The singular values of the first two columns of rows / 2**shift: the least, the greatest."""
    xx, xy, yy = (sum(row[i] * row[j] for row in rows) for i, j in ((0, 0), (0, 1), (1, 1)))
    if not xx + yy:
        return arb(0), arb(0)
    large, scale = (arb((xx - yy) ** 2 + 4 * xy**2).sqrt() + (xx + yy)) / 2, arb((1, -shift))
    return (arb(xx * yy - xy**2) / large).sqrt() * scale, large.sqrt() * scale


def _cross(a: Any, b: Any) -> int:
    return int(a[0] * b[1] - a[1] * b[0])
