"""Find the matrices of a network that multiply out to one, with no ReLU between them."""

from collections import deque
from collections.abc import Iterator, Sequence

from foldproof.network.layers import Block, Layer, Layered, Uses

Piece = tuple[Uses, ...]
"""Some neighbouring blocks from each layer of a run, which are joined to no others."""

_SMALL = 2**12
"""Weights and units for each use of a block, up to which cutting costs more than it saves."""


def runs(network: Layered) -> Iterator[list[Layer]]:
    """Each ReLU layer with the layers of sum units before it, then any sum units at the end."""
    run = []
    for number, layer in enumerate(network.layers, start=1):
        run.append(layer)
        if layer.relu or number == len(network.layers):
            yield run
            run = []


def entries(uses: Uses) -> int:
    """The weights and units of these blocks, with every copy written out."""
    return sum((block.weights.nnz + block.outputs) * copies for block, copies in uses)


def pieces(run: Sequence[Layer]) -> Iterator[tuple[Piece, int]]:
    """Cut a run into pieces that stand side by side, each with how often it repeats there."""
    whole = tuple(layer.blocks for layer in run)
    hollow = any(0 in block.weights.shape for uses in whole for block, _ in uses)
    if hollow or sum(map(entries, whole)) <= _SMALL * sum(map(len, whole)):
        yield whole, 1
        return
    queues = [deque(uses) for uses in whole]
    while queues[-1]:
        piece = _first_piece(queues)
        repeats = min(
            queue[0][1] // uses[0][1]
            if queue and len(uses) == 1 and queue[0][0] is uses[0][0]
            else 0
            for queue, uses in zip(queues, piece, strict=True)
        )
        if repeats:
            for queue, uses in zip(queues, piece, strict=True):
                _take(queue, repeats * uses[0][1])
        yield piece, 1 + repeats


def _first_piece(queues: list[deque[tuple[Block, int]]]) -> Piece:
    """Take blocks from the front of each layer until neighbouring layers fit together."""
    taken: list[list[tuple[Block, int]]] = [[] for _ in queues]
    inputs, outputs = [0] * len(queues), [0] * len(queues)
    layer, copies = 0, 1
    while True:
        block, copies = _take(queues[layer], copies)
        before = taken[layer].pop()[1] if taken[layer] and taken[layer][-1][0] is block else 0
        taken[layer].append((block, before + copies))
        inputs[layer] += block.inputs * copies
        outputs[layer] += block.outputs * copies
        k = next((k for k in range(1, len(queues)) if outputs[k - 1] != inputs[k]), None)
        if k is None:
            return tuple(map(tuple, taken))
        if (gap := inputs[k] - outputs[k - 1]) > 0:
            layer, copies = k - 1, -(-gap // queues[k - 1][0][0].outputs)
        else:
            layer, copies = k, -(gap // queues[k][0][0].inputs)


def _take(queue: deque[tuple[Block, int]], copies: int) -> tuple[Block, int]:
    block, there = queue.popleft()
    if there > copies:
        queue.appendleft((block, there - copies))
    return block, min(copies, there)
