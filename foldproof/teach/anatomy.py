"""Take networks apart for drawing: their matrices, their folds and their trees."""

from __future__ import annotations

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from foldproof.constructions import folds
from foldproof.network import Network
from foldproof.network.core import Floats
from foldproof.network.weights import direction


def matrices(network: Network) -> list[dict[str, Any]]:
    """The layers as plain data, which assets/network.js evaluates. Copies are not written out."""
    return [
        {
            "relu": layer.relu,
            "blocks": [
                {"weights": b.weights.toarray().tolist(), "bias": b.bias.tolist(), "copies": copies}
                for b, copies in layer.blocks
            ],
        }
        for layer in network.layers
    ]


def fold(degrees: int | Fraction) -> Network:
    """The fold about the line at this angle. It is quicker than `build`, which also counts."""
    return folds.fold(*direction(Fraction(degrees) / 180))


def fold_sequence(count: int) -> list[Network]:
    """Lemma 3's folds, about the lines at 180°, 90°, 45° and so on."""
    return [fold(Fraction(180, 2**i)) for i in range(count)]


def along(one_fold: Network) -> Floats:
    """The unit vector ℓ of a fold's line: the weights of its third neuron."""
    return one_fold.layers[0].weights.toarray()[2]


def mirror(one_fold: Network) -> Floats:
    """The matrix by which a fold acts on the side that it reflects."""
    lx, ly = along(one_fold)
    basis = np.array([[lx, ly], [-ly, lx]])
    return one_fold(basis).T @ basis


class Level(NamedTuple):
    """One level of a tree of blocks."""

    layer: int
    """The place of the layer that gives this level's values."""
    children: list[list[int]]
    """What each value is made of: two values of the level below, or one that only waits."""


def levels(network: Network) -> list[Level]:
    """Read the tree from the weights: a level ends at each layer of sums that has fewer
    outputs than the level had inputs.

    >>> from foldproof.constructions import build
    >>> [level.children for level in levels(build("norm", d=3, folds=4))]
    [[[0, 1], [2]], [[0, 1]]]
    """
    found, reach = [], sparse.eye_array(network.inputs, dtype=bool, format="csr")
    for place, layer in enumerate(network.layers):
        reach = layer.weights.astype(bool) @ reach
        if not layer.relu and layer.outputs < reach.shape[1]:
            found.append(Level(place, [sorted(row) for row in reach.tolil().rows]))
            reach = sparse.eye_array(layer.outputs, dtype=bool, format="csr")
    return found


def signed(text: str) -> str:
    """With minus signs for hyphens."""
    return text.replace("-", "−")
