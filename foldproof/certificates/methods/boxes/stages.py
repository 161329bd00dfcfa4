"""A network laid out for bounding on boxes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from foldproof.network import Layer, Network
from foldproof.network.layers import relu_only
from foldproof.numbers.affine import EPSILON
from foldproof.numbers.interval import Floats, Indices, quietly
from foldproof.numbers.relaxation import Tables

MAX_FLOATS = 2**23
"""The limit on the weights, and on the numbers that describe one layer on one box."""
_MAX_SYMBOLS = 512
_MAX_MATCHED = 2048
_CLOSE = 0.1
"""Twins differ by less than this share of how much they vary."""


class Stage(NamedTuple):
    """A layer, whose matrices are dense if that is quicker."""

    weights: Any
    sizes: Any
    """The weights' absolute values."""
    bias: Floats
    relu: bool
    twins: Indices
    """Rows (first, second, sign), where the later unit tends to hold about ±1 times the earlier.
    No unit is in two rows."""
    smooth: Tables | None = None
    """For a smooth layer, which has no ReLU and no twins."""


@dataclass(frozen=True, eq=False)
class Stages:
    """The layers of a network. The last has no activation."""

    layers: tuple[Stage, ...]
    free: Indices
    """The inputs that have a slope. The others are fixed, up to rounding."""
    width: int
    rows: int
    """The most coefficients in one unit's form: its centre, and one for each symbol."""

    @classmethod
    def of(
        cls,
        layers: Sequence[Layer],
        free: Indices,
        twins: Sequence[Indices] = (),
        *,
        smooth: bool = False,
    ) -> Stages:
        """Smooth layers are refused, unless the caller says that it knows them."""
        if not smooth and (found := [f for layer in layers for f in layer.activations]):
            raise relu_only("this operation", found)
        if layers[-1].neurons:
            layers = [*layers, Layer.of(sparse.eye_array(layers[-1].outputs), relu=False)]
        matrices = [layer.weights for layer in layers]
        entries = sum(math.prod(matrix.shape) for matrix in matrices)
        if entries <= min(max(2**20, 8 * sum(matrix.nnz for matrix in matrices)), MAX_FLOATS):
            matrices = [matrix.toarray() for matrix in matrices]
        twins = twins or [*map(_mirrored, layers)]
        twins = [*twins, *[np.zeros((0, 3), np.intp)] * len(layers)]
        stages = tuple(
            Stage(matrix, abs(matrix), layer.bias, False, pairs, Tables.of(layer.activations))
            if layer.activations
            else Stage(matrix, abs(matrix), layer.bias, layer.relu, pairs)
            for matrix, layer, pairs in zip(matrices, layers, twins, strict=False)
        )
        width = _width(layers)
        kinks = sum(layer.outputs for layer in layers if layer.neurons)
        return cls(stages, free, width, 1 + len(free) + min(kinks, _MAX_SYMBOLS, 2**20 // width))

    @classmethod
    def of_difference(cls, g: Network, h: Network, free: Indices, points: Floats) -> Stages:
        """g − h, for networks that are `alike`. Twins are the units that agree at the points."""
        layers = [
            Layer(a.blocks + b.blocks, a.relu) for a, b in zip(g.layers, h.layers, strict=True)
        ]
        twins = [*map(_matched, _sums(g, points), _sums(h, points))]
        both = sparse.vstack([g.layers[0].weights, h.layers[0].weights])
        layers[0] = Layer.of(both, layers[0].bias, relu=layers[0].relu)
        return cls.of([*layers, Layer.of([[1, -1]], relu=False)], free, twins)

    @property
    def dense(self) -> bool:
        return isinstance(self.layers[0].weights, np.ndarray)

    @property
    def cost(self) -> int:
        """The work on one box, roughly, in multiplications. It allows for a target too."""
        entries = sum(layer.weights.size + 32 * len(layer.bias) for layer in self.layers)
        # Few ReLUs change sign on a box, but every smooth unit bends.
        symbols = self.rows // (2 if any(layer.smooth for layer in self.layers) else 4)
        return entries * (len(self.free) + symbols + 8) + 2**16

    @property
    def rounding(self) -> float:
        """κ: twice the relative error of any one sum on the way through a layer, and more."""
        return (self.width + self.rows + 16) * EPSILON


def fits(network: Network, free: int) -> bool:
    """Whether a network with so many free inputs is within the limits."""
    return max(network.size.weights, (1 + free) * _width(network.layers)) <= MAX_FLOATS


def alike(g: Network, h: Network) -> bool:
    """Whether the layers correspond one to one, as after pruning or rounding."""
    if g.smooth or h.smooth:
        return False
    same = [layer.relu for layer in g.layers] == [layer.relu for layer in h.layers]
    return same and _width(g.layers + h.layers) <= _MAX_MATCHED


def _width(layers: Sequence[Layer]) -> int:
    return max(layers[0].inputs, *(layer.outputs for layer in layers))


@quietly
def _sums(network: Network, points: Floats) -> list[Floats]:
    """What each layer holds before its ReLU, with a row for each unit."""
    inputs = [points, *network.activations(points)]
    return [Layer(a.blocks, False).apply(x.T) for a, x in zip(network.layers, inputs, strict=False)]


@quietly
def _matched(a: Floats, b: Floats) -> Indices:
    """Pair rows of a with close rows of b, which are numbered after them. Any pairing is sound."""
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    distances = np.fmin(cdist(a, b, "cityblock"), 1e300)
    # The root favours a few exact matches over many rough ones.
    rows, columns = linear_sum_assignment(np.sqrt(distances))
    close = (
        distances[rows, columns] < _CLOSE * np.abs(a - a.mean(axis=1, keepdims=True)).sum(1)[rows]
    )
    return np.stack([rows, len(a) + columns, np.ones_like(rows)], axis=1)[close]


@quietly
def _mirrored(layer: Layer) -> Indices:
    """The pairs z and −z, of which abs, a leaky ReLU and a value passed on unchanged are made."""
    waiting: dict[float, int] = {}
    pairs = []
    # Any pairing is sound, so it is enough that the two are opposite at one random point.
    values = layer.weights @ np.random.default_rng(0).random(layer.inputs) + layer.bias
    for unit, value in enumerate(values.tolist() if not layer.activations and layer.relu else []):
        if (first := waiting.pop(value, None)) is None:
            waiting[-value] = unit
        else:
            pairs.append((first, unit, -1))
    return np.array(pairs, np.intp).reshape(-1, 3)
