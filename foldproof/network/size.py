"""What is counted in a network, defined once, and how large a network file may be."""

from dataclasses import dataclass
from functools import cache
from typing import Generic, TypeVar

import numpy as np
from scipy import sparse

from foldproof.errors import TooLargeError
from foldproof.network.layers import Layer, Layered
from foldproof.network.runs import Piece, pieces, runs

N = TypeVar("N")

# Writers obey the same limits as readers, so every saved file loads.
MAX_BYTES = 2**29
"""Bytes of arrays in one file, once unpacked."""
MAX_ENTRIES = 2**28
"""Weights and units, with every copy of a shared block written out."""
MAX_UNITS = 2**22
"""Units in one layer of an ONNX file."""
MAX_TENSOR = 2**24
"""Entries of a tensor that an ONNX graph computes, for its whole batch."""
MAX_PARTS = 100_000
"""Blocks, uses of blocks, or ONNX nodes: each costs a Python object."""


@dataclass(frozen=True)
class Size(Generic[N]):
    """Whole numbers when measured, SymPy expressions when predicted. Biases are not counted."""

    layers: N
    """Layers of ReLU units, or of smooth ones. Inputs and sum units make no layer."""
    width: N
    """Neurons in the widest layer."""
    neurons: N
    """Smooth units, and ReLU units, even those that only carry a value."""
    weights: N
    """Non-zero connections, those into and out of sum units included."""
    shared_weights: N
    """Non-zero weights in storage: a block that is used many times counts once."""


def measure(network: Layered) -> Size[int]:
    """Count the matrices of a network."""
    widths = [neurons for layer in network.layers if (neurons := layer.neurons)]
    return Size(
        layers=len(widths),
        width=max(widths, default=0),
        neurons=sum(widths),
        weights=sum(b.weights.nnz * n for layer in network.layers for b, n in layer.blocks),
        shared_weights=sum(block.weights.nnz for block in network.blocks),
    )


def merged_weights(network: Layered) -> int:
    """The weights of `merged(network)`, counted without building it. Those that cancel count too.

    They are the pairs of units that are joined directly or through sum units.
    """
    paths = cache(_paths)
    return sum(paths(piece) * n for run in runs(network) for piece, n in pieces(run))


def _paths(piece: Piece) -> int:
    run = [Layer(blocks) for blocks in piece]
    if len(run) == 1:
        return sum(block.weights.nnz * copies for block, copies in piece[0])
    # Units fed by one and the same unit are counted together: the product can be huge and dense.
    last = run[-1].weights.astype(bool)
    single = np.diff(last.indptr) == 1
    sources, repeats = np.unique(last[single].indices, return_counts=True)
    shape = len(sources), last.shape[1]
    once = sparse.csr_array((np.ones(len(sources), bool), (range(shape[0]), sources)), shape)
    pattern = sparse.vstack([once, last[~single]], format="csr")
    for layer in reversed(run[:-1]):
        pattern = pattern @ layer.weights.astype(bool)
    lengths = np.diff(pattern.indptr).astype(np.int64)
    return int(lengths[: len(sources)] @ repeats + lengths[len(sources) :].sum())


def at_most(count: int, limit: int, what: str, way_out: str = "use a smaller network") -> None:
    """Refuse a count that is past its limit."""
    if count > limit:
        raise TooLargeError(f"{count:,} {what} are past the limit of {limit:,}; {way_out}")
