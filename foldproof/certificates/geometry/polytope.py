"""Convex polytopes of any dimension, cut in exact integer arithmetic."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from foldproof.certificates.geometry.cells import Vector, homogeneous, integer_layers, reduced
from foldproof.network import Network
from foldproof.numbers.budget import Budget


class Polytope(NamedTuple):
    """The cone of some corners (x, w), each the point x/w or, for w = 0, a direction.

    A corner may hold the values of affine functions too, between x and w.
    """

    corners: Sequence[Vector]
    on: Sequence[int]
    """For each corner, the bit set of the bounding planes that it lies on."""
    dimension: int

    @classmethod
    def box(cls, sides: Sequence[tuple[Fraction, Fraction]]) -> Polytope:
        points = [*product(*(sorted({lo, hi}) for lo, hi in sides))]
        walls = [(i, end) for i, (lo, hi) in enumerate(sides) if lo < hi for end in (lo, hi)]
        on = [sum(1 << k for k, (i, end) in enumerate(walls) if x[i] == end) for x in points]
        return cls([homogeneous(*x) for x in points], on, len(walls) // 2)

    @classmethod
    def space(cls, d: int) -> list[Polytope]:
        """d + 1 cones that fill space."""
        *axes, origin = (tuple(int(i == k) for i in range(d + 1)) for k in range(d + 1))
        rays, on = [*axes, (-1,) * d + (0,)], [(2 << d) - 1 - (1 << i) for i in range(d + 1)]
        return [cls([*rays[:k], *rays[k + 1 :], origin], on, d) for k in range(d + 1)]

    def cut(self, heights: Sequence[Any]) -> list[Polytope]:
        """The parts above and below the zeros of a linear function, or the whole if they miss it.

        `heights` are its rational values at the corners.
        """
        above = [i for i, height in enumerate(heights) if height > 0]
        below = [i for i, height in enumerate(heights) if height < 0]
        if not (above and below):
            return [self]
        corners, on, plane = self.corners, self.on, 1 << max(self.on).bit_length()
        middle = [(corners[i], on[i] | plane) for i, height in enumerate(heights) if not height]
        for a, b in self._edges(above, below):
            s, t = heights[a], heights[b]
            p, q = int(s.numerator * t.denominator), -int(t.numerator * s.denominator)
            crossing = [q * x + p * y for x, y in zip(corners[a], corners[b], strict=True)]
            middle.append((reduced(crossing), on[a] & on[b] | plane))
        halves = ([(corners[i], on[i]) for i in side] + middle for side in (above, below))
        return [Polytope([x for x, _ in h], [x for _, x in h], self.dimension) for h in halves]

    def _edges(self, starts: list[int], ends: list[int]) -> Iterator[tuple[int, int]]:
        """Two corners span an edge if no third lies on all the planes that they share.

        If one of them lies on no more planes than it must, it is enough to share all but one.
        """
        on = np.array(self.on, np.min_scalar_type(max(self.on)))
        near = np.bitwise_count(on.take(starts)[:, None] & on.take(ends)) >= self.dimension - 1
        for i, j in zip(*(x.tolist() for x in near.nonzero()), strict=True):
            mine = self.on[starts[i]]
            shared = mine & self.on[ends[j]]
            if (
                mine.bit_count() == self.dimension
                or [x & shared for x in self.on].count(shared) == 2
            ):
                yield starts[i], ends[j]


def linear_pieces(
    network: Network, sides: Sequence[tuple[Fraction, Fraction]], budget: Budget
) -> Iterator[Polytope]:
    """Polytopes that cover a box. Their functions are the network's outputs."""
    layers, d, box = integer_layers(network.layers), len(sides), Polytope.box(sides)
    stack = [(0, box._replace(corners=[(*corner[:d], *corner) for corner in box.corners]))]
    while stack:
        budget.check()
        depth, piece = stack.pop()
        rows = np.array(piece.corners, object)
        x, units, w = rows[:, :d], rows[:, d:-1], rows[:, -1:]
        if depth and layers[depth - 1].relu:
            creased = np.flatnonzero((units > 0).any(axis=0) & (units < 0).any(axis=0))
            if len(creased):
                stack += [(depth, part) for part in piece.cut(units[:, creased[0]].tolist())]
                continue
            units = np.maximum(units, 0)
        if depth < len(layers):
            layer = layers[depth]
            units = layer.times(units.T).T + w * layer.bias
            x, w = x * layer.unit, w * layer.unit
        piece = piece._replace(corners=[*map(tuple, np.hstack([x, units, w]).tolist())])
        if depth < len(layers):
            stack.append((depth + 1, piece))
        else:
            yield piece
