"""A network whose outputs are given sums of another's outputs, with no unit computed twice."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from scipy import sparse

from foldproof.network import Layer, Network
from foldproof.network.matrices import Matrix
from foldproof.numbers.exact import round_up

Terms = tuple[tuple[int, Fraction], ...]


def matrix_of(rows: Sequence[Terms], columns: int) -> Matrix:
    """Exact rows as floats, with the distance to each weight."""
    entries = [
        (row, i, float(w), round_up(abs(w - Fraction(float(w)))))
        for row, terms in enumerate(rows)
        for i, w in terms
    ]
    down, across, *parts = np.reshape(entries, (-1, 4)).T
    places = down.astype(int), across.astype(int)
    return Matrix.around(*(sparse.csr_array((x, places), (len(rows), columns)) for x in parts))


def read_out(network: Network, sums: Sequence[Terms]) -> Network:
    """The sums are multiplied into a last layer of sum units, where their weights cancel."""
    *hidden, last = layers = network.layers
    weights = matrix_of([tuple((i + 1, w) for i, w in terms) for terms in sums], 1 + last.outputs)
    if last.neurons:
        hidden = [*layers]
    else:
        weights = weights @ Matrix.of(last.as_block())
    return _without_repeats([*hidden, Layer(((weights.as_block(), 1),), relu=False)])


def _without_repeats(layers: list[Layer]) -> Network:
    """Keep one of each set of equal units. Nests of min and max have many, and each copy would get
    a symbol of its own in an enclosure, which then could not cancel."""
    for number in range(len(layers) - 1):
        layer, after = layers[number : number + 2]
        probe = layer.weights @ np.random.default_rng(0).random(layer.inputs) + layer.bias
        if layer.radius or layer.activations or len(np.unique(probe)) == layer.outputs:
            continue
        block, kinds = layer.as_block(), dict[tuple[float, bytes, bytes], int]()
        columns, weights = (
            np.split(x, block.weights.indptr[1:-1])
            for x in (block.weights.indices, block.weights.data)
        )
        rows = zip(block.bias, columns, weights, strict=True)
        kind = [kinds.setdefault((b, i.tobytes(), w.tobytes()), len(kinds)) for b, i, w in rows]
        kept = block.part(np.unique(kind, return_index=True)[1], np.arange(layer.inputs))
        copies = sparse.eye_array(1 + len(kinds), format="csr")[np.array([-1, *kind]) + 1]
        joined = (Matrix.of(after.as_block())[1:] @ Matrix(copies)).as_block()
        layers[number : number + 2] = layer.like(((kept, 1),)), after.like(((joined, 1),))
    return Network(layers)
