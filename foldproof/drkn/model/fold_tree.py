"""The trainable fold tree: its shape, its first weights, and its layers in an ordinary network.

A fold is p ↦ down·relu(up·p), with `up` 4×2 and `down` 2×4. A block chains its folds and reads the
first coordinate. The blocks of one tree level share their weights, so a tree is two arrays of
shapes (levels, folds, 4, 2) and (levels, folds, 2, 4).
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from foldproof.constructions import folds as paper
from foldproof.network import Block, Layer
from foldproof.network.core import Floats


@cache
def tree(d: int) -> NDArray[np.int64]:
    """The blocks in order, as rows (level, left, right). Block b writes to place max(d, 2) + b.

    Values pair left to right and an odd one waits for the next level. A lone input pairs with 0.

    >>> tree(3).tolist()
    [[0, 0, 1], [1, 3, 2]]
    """
    leaves = max(d, 2)
    blocks: list[tuple[int, int, int]] = []
    places, level = list(range(leaves)), 0
    while len(places) > 1:
        first = leaves + len(blocks)
        blocks += [(level, *pair) for pair in zip(places[::2], places[1::2], strict=False)]
        places = [*range(first, leaves + len(blocks)), *places[len(places) // 2 * 2 :]]
        level += 1
    return np.array(blocks)


def depth(d: int) -> int:
    """The number of levels."""
    return max(d - 1, 1).bit_length()


def norm_weights(d: int, folds: int) -> tuple[Floats, Floats]:
    """Lemma 4's tree: Lemma 2's fold about the lines at angles π, π/2, π/4 and so on."""
    layers = zip(*(paper.fold(*paper.line(i)).layers for i in range(folds)), strict=True)
    up, down = (np.array([layer.weights.toarray() for layer in part]) for part in layers)
    down[-1, 1] = 0.0  # nothing reads the last fold's second coordinate
    return np.tile(up, (depth(d), 1, 1, 1)), np.tile(down, (depth(d), 1, 1, 1))


def sum_weights(d: int, folds: int) -> tuple[Floats, Floats]:
    """A tree that gives ‖·‖₁ exactly, with whole numbers for weights.

    The first fold is about both axes, and gives (|x|, |y|). The second is about the diagonal, and
    gives (s, t) with s = |x| + |y| and 0 ≤ t ≤ s. Each later one halves that wedge, by
    t ↦ |2t − s|. None changes s, but their creases give training something to bend.
    """
    lines = [[[1, 0], [0, 1]], [[1, 1], [1, -1]], *[[[1, 0], [-1, 2]]] * (folds - 2)]
    up = np.array([[a, np.negative(a), b, np.negative(b)] for a, b in lines], float)
    down = np.tile([[1.0, 1, 0, 0], [0, 0, 1, 1]], (folds, 1, 1))
    down[-1, 1] = 0.0
    return np.tile(up, (depth(d), 1, 1, 1)), np.tile(down, (depth(d), 1, 1, 1))


def padded(points: Floats) -> Floats:
    """The points with at least two coordinates."""
    return points if points.shape[1] > 1 else np.pad(points, ((0, 0), (0, 1)))


def layers(up: Floats, down: Floats, d: int) -> list[Layer]:
    """The tree as layers of an ordinary network. Each block ends in one sum unit."""
    split, join = Block([[1], [-1]]), Block([[1, -1]])  # these carry a value of either sign
    result = [] if d > 1 else [Layer.of([[1], [0]], relu=False)]
    width = max(d, 2)
    for ups, downs in zip(up, down, strict=True):
        pairs, odd = divmod(width, 2)
        for units, sums in zip(ups, [*downs[:-1], downs[-1, :1]], strict=True):
            result.append(Layer(((Block(units), pairs), (split, odd))))
            result.append(Layer(((Block(sums), pairs), (join, odd)), relu=False))
        width = pairs + odd
    return result
