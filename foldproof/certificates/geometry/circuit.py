"""A network as one graph of units, so that its parts can be found from the sparsity pattern."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from foldproof.network import Layer, Network
from foldproof.numbers.interval import Flags, Floats, Indices

MAX_ENTRIES = 12_000_000
"""The limit on `written_out`. The methods take 175 bytes for each entry."""


def written_out(network: Network) -> int:
    """The number of weights and units, with every copy of a shared block counted."""
    return network.size.weights + sum(layer.outputs for layer in network.layers)


class Edges(NamedTuple):
    """A layer as a list of its edges, which for a small layer is far quicker than a matrix."""

    targets: Indices
    sources: Indices
    weights: Floats
    bias: Floats
    inputs: int
    relu: bool

    @classmethod
    def of(cls, layer: Layer) -> Edges:
        weights = layer.weights.tocoo()
        return cls(weights.row, weights.col, weights.data, layer.bias, layer.inputs, layer.relu)

    def layer(self) -> Layer:
        entries, shape = (self.weights, (self.targets, self.sources)), (len(self.bias), self.inputs)
        return Layer.of(sparse.csr_array(entries, shape), self.bias, relu=self.relu)


class Part(NamedTuple):
    """Some edges of a circuit. Their units are numbered from 0, layer by layer."""

    ends: Indices
    """For each edge, the unit that it feeds and the unit that it reads."""
    weights: Floats
    depth: Indices
    """For each unit, its layer within the part."""
    bias: Floats
    relu: Flags

    def layers(self) -> Iterator[Edges]:
        firsts = np.searchsorted(self.depth, np.arange(self.depth[-1] + 2)).tolist()
        starts = np.searchsorted(self.ends[:, 0], firsts).tolist()
        for t in range(1, len(firsts) - 1):
            (before, first, stop), edges = firsts[t - 1 : t + 2], slice(starts[t], starts[t + 1])
            targets, sources = (self.ends[edges] - (first, before)).T
            bias, relu = self.bias[first:stop], bool(self.relu[first])
            yield Edges(targets, sources, self.weights[edges], bias, first - before, relu)

    def network(self) -> Network:
        return Network([edges.layer() for edges in self.layers()])


class Subnetworks(NamedTuple):
    """Sub-networks, with equal ones stored once."""

    distinct: list[Part]
    kind: dict[int, int]
    """For each owner, its place in `distinct`."""


@dataclass(frozen=True, eq=False)
class Circuit:
    """Units are numbered layer by layer, with the inputs as layer 0. Row u holds u's weights."""

    weights: sparse.csr_array
    bias: Floats
    layer: Indices
    relu: Flags
    """One entry a layer."""

    @classmethod
    def of(cls, network: Network) -> Circuit:
        """The units that matter: every input, and all that can be non-zero and reach an output."""
        widths = [network.inputs, *(layer.outputs for layer in network.layers)]
        first = np.cumsum([0, *widths])
        matrices = [layer.weights for layer in network.layers]
        lengths = [np.zeros(network.inputs + 1, int), *(np.diff(m.indptr) for m in matrices)]
        columns = [m.indices + start for m, start in zip(matrices, first, strict=False)]
        data = np.concatenate([m.data for m in matrices])
        parts = data, np.concatenate(columns), np.concatenate(lengths).cumsum()
        return cls(
            sparse.csr_array(parts, shape=(first[-1], first[-1])),
            np.concatenate([np.zeros(network.inputs), *(layer.bias for layer in network.layers)]),
            np.repeat(np.arange(len(widths)), widths),
            np.array([False, *(layer.relu for layer in network.layers)]),
        )._pruned()

    @cached_property
    def first(self) -> Indices:
        """Layer t holds the units from first[t] up to first[t + 1]."""
        return np.searchsorted(self.layer, np.arange(len(self.relu) + 1))

    @cached_property
    def edge_targets(self) -> Indices:
        """The unit that each stored weight feeds. `weights.indices` has the unit that it reads."""
        return np.repeat(np.arange(len(self.layer)), np.diff(self.weights.indptr))

    def between(self, start: int, stop: int) -> list[Layer]:
        """The layers that lead from layer `start` to layer `stop`."""
        units = [slice(*ends) for ends in pairwise(self.first[start : stop + 2])]
        return [
            Layer.of(self.weights[new, old], self.bias[new], relu=bool(relu))
            for (old, new), relu in zip(pairwise(units), self.relu[start + 1 :], strict=False)
        ]

    def cut(self, owner: Indices) -> Subnetworks:
        """The part that each owner has. A negative owner leaves its edge out.

        A part's inputs are the units of its lowest layer, in order.
        """
        edges = np.flatnonzero(owner >= 0)
        edges = edges[np.argsort(owner[edges], kind="stable")]
        owners, starts, counts = np.unique(owner[edges], return_index=True, return_counts=True)
        data = self.weights.data[edges]

        # Number the units of each part from zero, so that equal parts have equal bytes.
        n, part = len(self.layer), np.arange(len(owners)).repeat(counts)
        ends = np.stack([self.edge_targets[edges], self.weights.indices[edges]], axis=1)
        members, local = np.unique(part[:, None] * n + ends, return_inverse=True)
        member_of, unit = np.divmod(members, n)
        firsts = np.searchsorted(member_of, np.arange(len(owners) + 1))
        local = local.reshape(-1, 2) - firsts[part, None]
        depth = self.layer[unit] - self.layer[unit[firsts[member_of]]]
        bias, relu = self.bias[unit] * (depth > 0), self.relu[self.layer[unit]] & (depth > 0)

        known: dict[tuple[bytes, ...], int] = {}
        parts: list[Part] = []
        kind = {}
        spans = zip(
            pairwise([*starts.tolist(), len(edges)]), pairwise(firsts.tolist()), strict=True
        )
        for name, ((a, b), (u, v)) in zip(owners.tolist(), spans, strict=True):
            arrays = local[a:b], data[a:b], depth[u:v], bias[u:v], relu[u:v]
            key = tuple(map(np.ndarray.tobytes, arrays))
            if key not in known:
                known[key] = len(parts)
                parts.append(Part(*arrays))
            kind[name] = known[key]
        return Subnetworks(parts, kind)

    def _pruned(self) -> Circuit:
        first = self.first
        lit = np.ones(len(self.layer), bool)
        if not np.diff(self.weights.indptr)[first[1] :].all():
            for t in range(1, len(self.relu)):
                units = slice(first[t], first[t + 1])
                constant = self.bias[units] > 0 if self.relu[t] else self.bias[units] != 0
                lit[units] = constant | (self.weights[units].astype(bool) @ lit)
        keep = (self.layer == 0) | (self.layer == len(self.relu) - 1)
        ends = self.weights.indptr[first[1:]].tolist()
        for start, stop in reversed([*pairwise(ends)]):
            read = self.weights.indices[start:stop][keep[self.edge_targets[start:stop]]]
            keep[read] = lit[read]
        if keep.all():
            return self
        return Circuit(self.weights[keep][:, keep], self.bias[keep], self.layer[keep], self.relu)


def with_sum_units(network: Network) -> Network:
    """The same function, with the sum units put back that an exporter merged away.

    Rows of a layer that are equal up to sign read one and the same sum. Nothing is rounded.
    """
    layers = [network.layers[0]]
    for before, layer in pairwise(network.layers):
        layers += _factored(layer) if before.relu and layer.inputs > 1 else [layer]
    return Network(layers)


def _factored(layer: Layer) -> list[Layer]:
    if not layer.relu:
        return [layer]
    weights = layer.weights
    signs = np.sign(np.append(weights.data, 1.0)[weights.indptr[:-1]])
    rows = (weights * signs[:, None]).tocsr()
    sums: dict[tuple[bytes, bytes], int] = {}
    reads = [
        sums.setdefault((rows.indices[a:b].tobytes(), rows.data[a:b].tobytes()), len(sums))
        for a, b in pairwise(rows.indptr.tolist())
    ]
    if len(sums) == layer.outputs:
        return [layer]
    distinct = np.unique(reads, return_index=True)[1]
    spread = sparse.csr_array((signs, (np.arange(layer.outputs), reads)))
    return [Layer.of(rows[distinct], relu=False), Layer.of(spread, layer.bias)]
