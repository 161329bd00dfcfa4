"""Convex polytopes of any dimension, cut in exact integer arithmetic."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from typing import NamedTuple

import numpy as np

from foldproof.certificates.geometry.cells import homogeneous, integer_layers
from foldproof.network import Network, precise
from foldproof.network.precise import Objects
from foldproof.numbers.budget import Budget
from foldproof.numbers.interval import Flags


class Polytope(NamedTuple):
    """The hull of some vertices, with functions on it that are affine."""

    rows: Objects
    """For each vertex, integers (w, w·x1, ..., w·xd, w·f1, w·f2, ...) with w > 0."""
    on_facet: Flags
    """Which vertex lies on which facet."""
    dimension: int

    @classmethod
    def box(cls, sides: Sequence[tuple[Fraction, Fraction]]) -> Polytope:
        corners = [*product(*(sorted({lo, hi}) for lo, hi in sides))]
        rows = np.roll(np.array([homogeneous(*corner) for corner in corners], object), 1, axis=1)
        ends = [(i, end) for i, (lo, hi) in enumerate(sides) if lo < hi for end in (lo, hi)]
        on_facet = np.array([[corner[i] == end for i, end in ends] for corner in corners], bool)
        return cls(rows, on_facet, len(ends) // 2)

    def cut(self, heights: Objects) -> list[Polytope]:
        """The parts on each side of the zeros of an affine function, or the whole if they miss it.

        `heights` are integers, in proportion to w times the function's values at the vertices.
        """
        above, below = np.flatnonzero(heights > 0), np.flatnonzero(heights < 0)
        if not (len(above) and len(below)):
            return [self]
        # Two vertices span an edge if no third lies on all the facets that they share.
        on = self.on_facet.astype(np.float32)
        a, b = np.nonzero(on[above] @ on[below].T >= self.dimension - 1)
        a, b = above[a], below[b]
        edges = ((on[a] * on[b]) @ (1 - on).T == 0).sum(axis=1) == 2
        a, b = a[edges], b[edges]

        crossings = heights[a, None] * self.rows[b] - heights[b, None] * self.rows[a]
        crossings //= np.array([math.gcd(*row) for row in crossings], object)[:, None]
        rows = np.vstack([self.rows, crossings])
        signs = np.append((heights > 0) * 1 - (heights < 0), np.zeros(len(a), int))
        on_facet = np.vstack([self.on_facet, self.on_facet[a] & self.on_facet[b]])
        parts = []
        for side in (signs >= 0, signs <= 0):
            # A facet stays if it has a vertex that is strictly on this side.
            kept = on_facet[side & (signs != 0)].any(axis=0)
            facets = np.column_stack([on_facet[side][:, kept], signs[side] == 0])
            parts.append(Polytope(rows[side], facets, self.dimension))
        return parts


def linear_pieces(
    network: Network, sides: Sequence[tuple[Fraction, Fraction]], budget: Budget
) -> Iterator[Polytope]:
    """Polytopes that cover a box. Their functions are the network's outputs."""
    layers, first = integer_layers(network.layers), 1 + len(sides)
    box = Polytope.box(sides)
    stack = [(0, box._replace(rows=np.hstack([box.rows, box.rows[:, 1:]])))]
    while stack:
        budget.check()
        depth, piece = stack.pop()
        place, units = piece.rows[:, :first], piece.rows[:, first:]
        if depth and layers[depth - 1].relu:
            creased = np.flatnonzero((units > 0).any(axis=0) & (units < 0).any(axis=0))
            if len(creased):
                stack += [(depth, part) for part in piece.cut(units[:, creased[0]])]
                continue
            units = np.maximum(units, 0)
        if depth == len(layers):
            yield piece._replace(rows=np.hstack([place, units]))
        else:
            layer = layers[depth]
            units = (
                precise.product(layer.pattern, layer.data, units.T).T + place[:, :1] * layer.bias
            )
            stack.append((depth + 1, piece._replace(rows=np.hstack([place * layer.unit, units]))))
