"""Recognise, from the sparsity pattern alone, two shapes that yield in any dimension.

Both are h(s(x)): a body s that squeezes all inputs through one unit, and a head h of one input.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from foldproof.certificates.geometry.circuit import Circuit, Subnetworks
from foldproof.network import Layer, Network
from foldproof.numbers.interval import Indices


@dataclass(frozen=True, eq=False)
class BlockTree:
    """A body in which blocks of two inputs and one output join disjoint subtrees.

    Nodes 0 to d − 1 are the inputs. A node with no block in `blocks` passes its value on.
    """

    dimension: int
    children: dict[int, tuple[int, int]]
    """Children come before their parents."""
    root: int
    blocks: Subnetworks
    unused: Indices
    """Inputs on which the output does not depend."""
    biased: bool
    head: Network


@dataclass(frozen=True, eq=False)
class Sum:
    """The body Σ q_i(x_i). An input with no term in `terms` adds nothing."""

    dimension: int
    terms: Subnetworks
    head: Network


def find_tree(circuit: Circuit) -> BlockTree | None:
    """Label each unit with the subtree that it depends on, and cut where a subtree is one unit."""
    first, d = circuit.first, int(circuit.first[1])
    used = np.isin(np.arange(d), circuit.weights.indices[: circuit.weights.indptr[first[2]]])
    label = np.arange(len(circuit.layer))
    parent, sibling = np.arange(2 * d), np.arange(2 * d)
    nodes, groups, waist = d, int(used.sum()), 0
    while groups > 1 or (waist and first[waist + 1] - first[waist] > 1):
        waist += 1
        if (read := _labels_read(circuit, label, waist)) is None:
            return None
        low, high, ends_only = read
        if (low != high).any():
            pairs = np.unique(np.stack([low, high])[:, low != high], axis=1)
            if not ends_only or len(np.unique(pairs)) < pairs.size:
                return None  # three subtrees meet at once
            parent[pairs] = nodes + np.arange(pairs.shape[1])
            sibling[pairs] = pairs[::-1]
            nodes, groups = nodes + pairs.shape[1], groups - pairs.shape[1]
        label[first[waist] : first[waist + 1]] = parent[low]
    body = slice(first[waist + 1])
    root = nodes - 1 if nodes > d else int(used.argmax())
    label, layer = label[body], circuit.layer[body]

    # Two siblings are cut at the last layer at which each was a single unit.
    places, units, counts = np.unique(
        label * (waist + 1) + layer, return_index=True, return_counts=True
    )
    single = dict(zip(places[counts == 1].tolist(), units[counts == 1].tolist(), strict=True))
    last = np.full(2 * d, -1)
    np.maximum.at(last, *np.divmod(places[counts == 1], waist + 1))
    cut = np.minimum(last, last[sibling])
    children = {}
    for node in np.flatnonzero(np.arange(2 * d) < sibling).tolist():
        pair = node, int(sibling[node])
        at = [single.get(child * (waist + 1) + cut[node], -1) for child in pair]
        if min(*at, cut[node]) < 0:
            return None
        children[int(parent[node])] = pair if at[0] < at[1] else (pair[1], pair[0])

    owner = np.full(len(circuit.layer), -1)
    owner[body] = np.where(layer <= cut[label], label, parent[label])
    blocks = circuit.cut(owner[circuit.edge_targets])
    head = _head(circuit, waist, Layer.of([[1.0]], relu=False))
    unused, biased = np.flatnonzero(~used), bool(circuit.bias[body].any())
    return BlockTree(d, dict(sorted(children.items())), root, blocks, unused, biased, head)


def find_sum(circuit: Circuit) -> Sum | None:
    """Follow each input's own units up to the first layer that mixes them; it must be one unit."""
    first = circuit.first
    label = np.arange(len(circuit.layer))
    for waist in range(1, len(circuit.relu)):
        if (read := _labels_read(circuit, label, waist)) is None:
            return None
        low, high, _ = read
        if len(low) == 1:
            break
        if (low != high).any():
            return None
        label[first[waist] : first[waist + 1]] = low
    unit = first[waist]
    owner = np.where(circuit.edge_targets <= unit, label[circuit.weights.indices], -1)
    # The bias and the ReLU of the unit that sums belong to the head.
    bias, relu = circuit.bias.copy(), circuit.relu.copy()
    bias[unit], relu[waist] = 0.0, False
    entry = Layer.of([[1.0]], [circuit.bias[unit]], relu=bool(circuit.relu[waist]))
    terms = replace(circuit, bias=bias, relu=relu).cut(owner)
    return Sum(int(first[1]), terms, _head(circuit, waist, entry))


def _labels_read(circuit: Circuit, label: Indices, t: int) -> tuple[Indices, Indices, bool] | None:
    """The least and greatest label that each unit of layer t reads, and whether it reads no third.

    None if the layer is empty or holds a constant.
    """
    rows = circuit.weights.indptr[circuit.first[t] : circuit.first[t + 1] + 1]
    lengths = np.diff(rows)
    if not (len(lengths) and lengths.all()):
        return None
    read = label[circuit.weights.indices[rows[0] : rows[-1]]]
    low, high = (f.reduceat(read, rows[:-1] - rows[0]) for f in (np.minimum, np.maximum))
    return low, high, bool(((read == low.repeat(lengths)) | (read == high.repeat(lengths))).all())


def _head(circuit: Circuit, waist: int, entry: Layer) -> Network:
    rest = circuit.between(waist, len(circuit.relu) - 1)
    if rest and rest[0].inputs > 1:
        # The waist is the layer of inputs, and at most one of them is read.
        rest[0] = Layer.of(rest[0].weights.sum(axis=1)[:, None], rest[0].bias, relu=rest[0].relu)
    return Network([entry, *rest])
