"""A network as a paper would write it: one matrix before each ReLU, and one at the end.

The calculus leaves sum units wherever two matrices meet, since their product would round. Here
they are multiplied out, with a bound on that rounding.
"""

from collections.abc import Iterator
from functools import cache, reduce
from operator import matmul

import numpy as np
from scipy import sparse

from foldproof.network.core import Network, fits
from foldproof.network.layers import Block, Layer
from foldproof.network.matrices import Matrix
from foldproof.network.runs import Piece, entries, pieces, runs
from foldproof.network.size import MAX_ENTRIES, at_most
from foldproof.numbers.interval import Floats

_AT_ONCE = 2**20
"""Entries of a product that `largest_weight` holds at a time."""
_MAX_HELD = MAX_ENTRIES // 8


def merged(network: Network) -> Network:
    """The same function with adjacent matrices multiplied out, as a paper would write it.

    Where a product rounds, the result is not `is_exact`, and its blocks say by how much.

    >>> paper = merged(Network([Layer.of([[1], [2]], relu=False), Layer.of([[3, 4]], [5])]))
    >>> paper.layers[0].weights.toarray(), paper.size.weights, paper.is_exact
    (array([[11.]]), 1, True)
    """

    @cache
    def multiplied(piece: Piece) -> Block:
        factors = _factors(piece)
        way_out = "merged_weights and largest_weight do without building it"
        at_most(int(_lengths(factors).sum()), _MAX_HELD, "weights in a product", way_out)
        return reduce(matmul, factors)[1:].as_block()

    layers = [
        Layer(tuple((multiplied(piece), n) for piece, n in pieces(run)), run[-1].relu)
        if len(run) > 1
        else run[0]
        for run in runs(network)
    ]
    narrow = all(fits(b.numbers, network.dtype) for layer in layers for b, _ in layer.blocks)
    return Network(layers, network.dtype if narrow else "float64")


def largest_weight(network: Network, *, biases: bool = True) -> tuple[float, float]:
    """Bounds from below and above on the largest |weight| of `merged(network)`, without rounding.

    Biases count as weights, as in most papers, unless `biases` is false. The two bounds are equal
    if the product that gives the largest weight is exact.

    >>> largest_weight(Network([Layer.of([[1], [2]], relu=False), Layer.of([[3, -4]], [1])]))
    (5.0, 5.0)
    """
    distinct: set[Piece] = set()
    for run in runs(network):
        if len(run) > 1:
            distinct.update(piece for piece, _ in pieces(run))
        else:
            distinct.update((((block, 1),),) for block, _ in run[0].blocks)
    ends = [_largest(part) for piece in distinct for part in _products(_factors(piece), biases)]
    return max((low for low, _ in ends), default=0.0), max((up for _, up in ends), default=0.0)


def _factors(piece: Piece) -> list[Matrix]:
    """The matrices of a piece, the last layer's first."""
    at_most(sum(map(entries, piece)), _MAX_HELD, "weights to multiply out")
    return [Matrix.of(Layer(uses).as_block()) for uses in reversed(piece)]


def _lengths(factors: list[Matrix]) -> Floats:
    """For each row of the product, a bound on its entries there and in every partial product."""
    lengths = np.ones(factors[-1].middle.shape[1])
    for factor in reversed(factors):
        lengths = np.maximum(factor.middle.astype(bool) @ lengths, 1)
        lengths = np.minimum(lengths, max(each.middle.shape[1] for each in factors))
    return lengths


def _products(factors: list[Matrix], biases: bool) -> Iterator[Matrix]:
    """Parts of the product, each of a bounded size, that together hold its largest entry."""
    if biases:
        yield reduce(lambda column, left: left @ column, factors[-2::-1], factors[-1][:, :1])[1:]
    last, *others = (factor[1:, 1:] for factor in factors)
    if last.radius is None:
        # Rows that read one and the same unit give multiples of one row. The largest will do.
        single = np.diff(last.middle.indptr) == 1
        largest = abs(last.middle[single]).max(axis=0).toarray() if single.any() else None
        if largest is not None:
            rows = sparse.diags_array(largest, format="csr")[largest > 0]
            last = Matrix(sparse.vstack([rows, last.middle[~single]], format="csr"))
    ends = _lengths([last, *others]).cumsum()
    at_most(int(ends.max(initial=0)), 4 * MAX_ENTRIES, "weights in a product")
    for chunk in np.split(np.arange(len(ends)), np.flatnonzero(np.diff(ends // _AT_ONCE)) + 1):
        yield reduce(matmul, others, last[chunk])


def _largest(matrix: Matrix) -> tuple[float, float]:
    size = abs(matrix.middle)
    if matrix.radius is None:
        return (float(size.data.max(initial=0)),) * 2
    exact = (size - size.multiply(matrix.radius.astype(bool))).data.max(initial=0)
    near = size.multiply(matrix.radius.astype(bool))
    lower = np.nextafter((near - matrix.radius).data.max(initial=0), 0)
    upper = np.nextafter((near + matrix.radius).data.max(initial=0), np.inf)
    return float(max(exact, lower)), float(max(exact, upper))
