"""List the cells on which a network is linear, in exact integer arithmetic.

A cell is the cone spanned by its corners. Sectors of the plane have corners (x, y). An interval or
polygon has homogeneous corners (x, w) or (x, y, w) for the point x/w, and w = 0 is a direction, so
unbounded cells need no case of their own.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from operator import mul
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from foldproof.network import Layer, Network
from foldproof.network.precise import IntegerLayer, Objects
from foldproof.numbers.budget import Budget, GiveUpError

MAX_CELLS = 300_000

Vector = tuple[int, ...]
Corners = tuple[Vector, ...]
"""Two ends, or a polygon's corners in cyclic order."""


class Cone(NamedTuple):
    """On the cone of `corners`, the units hold matrix·point / unit."""

    corners: Corners
    matrix: Objects
    unit: int = 1

    @classmethod
    def start(cls, corners: Corners, inputs: int) -> Cone:
        """The cell whose units are the first `inputs` coordinates."""
        return cls(corners, np.eye(inputs, len(corners[0]), dtype=int).astype(object))


QUADRANTS: tuple[Corners, ...] = (
    ((1, 0), (0, 1)), ((0, 1), (-1, 0)), ((-1, 0), (0, -1)), ((0, -1), (1, 0)),
)  # fmt: skip
PLANE: tuple[Corners, ...] = tuple(((0, 0, 1), (*a, 0), (*b, 0)) for a, b in QUADRANTS)
LINE: tuple[Corners, ...] = (((-1, 0), (0, 1)), ((0, 1), (1, 0)))


def homogeneous(*point: Fraction) -> Vector:
    """The integer corner for a rational point."""
    w = math.lcm(*(x.denominator for x in point))
    return (*(int(x * w) for x in point), w)


def reduced(vector: Sequence[int]) -> Vector:
    """The same ray in the least integers."""
    divisor = math.gcd(*vector) or 1
    return tuple([x // divisor for x in vector])


def box_cells(
    network: Network, sides: Sequence[tuple[Fraction, Fraction]], budget: Budget
) -> Iterator[Cone]:
    """The linear cells of a network of one or two inputs, on an interval or a rectangle."""
    if len(sides) == 1:
        corners = tuple(map(homogeneous, sides[0]))
    else:
        (left, right), (bottom, top) = sides
        square = (left, bottom), (right, bottom), (right, top), (left, top)
        corners = tuple(homogeneous(*corner) for corner in square)
    return network_cells(network, [corners], budget)


def network_cells(network: Network, starts: Sequence[Corners], budget: Budget) -> Iterator[Cone]:
    """The linear cells within each of `starts`. It gives up past MAX_CELLS."""
    layers, d = integer_layers(network.layers), network.inputs
    cells = (c for start in starts for c in linear_cells(layers, Cone.start(start, d), budget))
    for count, cell in enumerate(cells):
        if count > MAX_CELLS:
            raise GiveUpError
        yield cell


def integer_layers(layers: Sequence[Layer]) -> list[IntegerLayer]:
    return [IntegerLayer.of(layer) for layer in layers]


def dot(a: Iterable[Any], b: Iterable[Any]) -> Any:
    return sum(map(mul, a, b))


def linear_cells(layers: Sequence[IntegerLayer], start: Cone, budget: Budget) -> Iterator[Cone]:
    """Cells that cover `start`, on each of which the layers are one linear map."""
    if layers and layers[-1].relu:
        same = Layer.of(sparse.eye_array(len(layers[-1].bias)), relu=False)
        layers = [*layers, IntegerLayer.of(same)]
    # The cells in stack[t] hold the units of layer t before their ReLU.
    stack = [iter([start])]
    while stack:
        depth, cell = len(stack) - 1, next(stack[-1], None)
        if cell is None:
            stack.pop()
        elif depth == len(layers):
            yield cell
        elif depth and layers[depth - 1].relu:
            stack.append(_after_relu(layers[depth], cell, budget))
        else:
            budget.check()
            layer = layers[depth]
            matrix = layer.times(cell.matrix)
            matrix[:, -1] += layer.bias * cell.unit  # the last coordinate is w
            stack.append(iter([Cone(cell.corners, matrix, cell.unit * layer.unit)]))


def _after_relu(layer: IntegerLayer, cell: Cone, budget: Budget) -> Iterator[Cone]:
    """The parts of a cell on which layer(relu(units)) is linear.

    A unit's terms are added as soon as it is known to be on, once for all the parts cut later.
    So n creases through one point take time n log n.
    """
    reads = layer.pattern.indices
    feeds = np.repeat(np.arange(len(layer.bias)), np.diff(layer.pattern.indptr))
    terms = cell.matrix[reads] * layer.data[:, None]
    total = np.zeros((len(layer.bias), cell.matrix.shape[1]), dtype=object)
    total[:, -1] = layer.bias * cell.unit
    above, below = np.zeros((2, len(cell.matrix)), bool)
    stack = [(cell.corners, np.arange(len(cell.matrix)), np.arange(len(reads)), total)]
    while stack:
        budget.check()
        corners, unsure, edges, total = stack.pop()
        values = cell.matrix[unsure] @ np.array(corners, dtype=object).T
        above[unsure], below[unsure] = (values > 0).any(axis=1), (values < 0).any(axis=1)
        unsure, edges = unsure[above[unsure] & below[unsure]], edges[above[reads[edges]]]
        waiting, total = below[reads[edges]], total.copy()
        np.add.at(total, feeds[edges[~waiting]], terms[edges[~waiting]])
        if len(unsure):
            # As in quicksort, any fixed choice is slow for some order. The hash is repeatable.
            crease = cell.matrix[unsure[hash(corners) % len(unsure)]]
            stack += [(half, unsure, edges[waiting], total) for half in cut(corners, crease)]
        else:
            yield Cone(corners, total, cell.unit * layer.unit)


def cut(corners: Corners, normal: Sequence[int] | Objects) -> tuple[Corners, ...]:
    """The parts of a cell on each side of normal·point = 0; the cell alone if that misses it."""
    sides = [dot(normal, corner) for corner in corners]
    if min(sides) >= 0 or max(sides) <= 0:
        return (corners,)
    above, below, n = [], [], len(corners)
    for i, (a, s) in enumerate(zip(corners, sides, strict=True)):
        if s >= 0:
            above.append(a)
        if s <= 0:
            below.append(a)
        b, t = corners[(i + 1) % n], sides[(i + 1) % n]
        if (s < 0 < t or t < 0 < s) and (n > 2 or i == 0):
            above.append(reduced([abs(t) * p + abs(s) * q for p, q in zip(a, b, strict=True)]))
            below.append(above[-1])
    return tuple(above), tuple(below)
