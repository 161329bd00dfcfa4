"""How far floating-point evaluation can stray from the stored weights read as exact numbers.

The model: every operation rounds to nearest, and a unit may add its k terms in
any order, fused or not. Then it errs by at most γ(k + 1) times the sum of their absolute values,
with γ(k) = k·u / (1 − k·u) (Higham, Accuracy and Stability of Numerical Algorithms, section 3.1),
plus underflow.

Norms of single layers would double the bound at every fold. So the network is cut after each layer
of sum units, and a stage passes errors on by its true Lipschitz constant, which is 1 for a fold.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from flint import ctx
from scipy import sparse

from foldproof.certificates.geometry.cells import (
    PLANE,
    QUADRANTS,
    network_cells,
)
from foldproof.certificates.geometry.circuit import MAX_ENTRIES, Circuit, Edges, Part, written_out
from foldproof.certificates.geometry.polyline import Polyline
from foldproof.certificates.geometry.sweep import Sector, steps_of, stretches
from foldproof.network import Network
from foldproof.numbers.budget import Budget, GiveUpError
from foldproof.numbers.exact import BITS, round_up
from foldproof.numbers.interval import Floats, quietly

_UP = 1 + 1e-7
"""Covers the rounding of our own sums, which have fewer than 10⁸ terms, all of one sign."""
_TINY = 1e-300


class _Gain(NamedTuple):
    """Bounds for a part P on inputs of length t; each pair stands for pair[0]·t + pair[1]."""

    lipschitz: float
    at_zero: float
    error: Floats
    """‖computed P − P‖"""
    largest: Floats
    """Any number that the computation meets."""


class _Bounds(NamedTuple):
    size: float
    error: float


def rounding_error(
    network: Network, radius: float, budget: Budget | None = None, *, real_inputs: bool = False
) -> float:
    """A bound on |computed − exact| for ‖x‖ ≤ radius, in the network's dtype, or infinity.

    It is about the network's own layers, so nothing is claimed of weights that are no floats, or
    of smooth activations. Inputs are floats, or with `real_inputs` are rounded first.
    """
    if network.smooth or not network.is_exact or written_out(network) > MAX_ENTRIES:
        return math.inf
    error = 0.0
    if real_inputs:
        floats = np.finfo(network.dtype)
        error = float(floats.eps) / 2 * radius + network.inputs * float(floats.smallest_normal)
    return _propagate(network, _Bounds(radius, error * _UP), budget or Budget()).error


def output_bound(network: Network, radius: float, budget: Budget) -> float:
    """A bound on the exact output for ‖x‖ ≤ radius."""
    return _propagate(network, _Bounds(radius, 0.0), budget).size


def _propagate(network: Network, start: _Bounds, budget: Budget) -> _Bounds:
    """Stage by stage, or with the whole network as one part if time runs out."""
    with suppress(GiveUpError):
        budget.check()
        return _through(*_stages(network), start, np.finfo(network.dtype), budget)
    return _through([network], [{0: 1}], start, np.finfo(network.dtype), budget)


@quietly
def _through(
    parts: Sequence[Part | Network],
    stages: list[dict[int, int]],
    start: _Bounds,
    floats: np.finfo,
    budget: Budget,
) -> _Bounds:
    gains: dict[int, _Gain] = {}
    size, error = start
    for stage in stages:
        for part in stage.keys() - gains.keys():
            if gains:
                budget.check()
            gains[part] = _gain(parts[part], floats, budget)
        # Parts read disjoint inputs: factors combine by the maximum, and constants as a length.
        mine, copies = [gains[part] for part in stage], np.sqrt([*stage.values()])
        lipschitz, reach = max(g.lipschitz for g in mine), size + error
        local = max(g.error[0] for g in mine) * reach + _length(copies * [g.error[1] for g in mine])
        if not all(g.largest @ (reach, 1) < float(floats.max) for g in mine):
            local = math.inf
        error = (lipschitz * error + local) * _UP + _TINY
        size = (lipschitz * size + _length(copies * [g.at_zero for g in mine])) * _UP + _TINY
    return _Bounds(*(float(x) if x < math.inf else math.inf for x in (size, error)))


def _stages(network: Network) -> tuple[Sequence[Part | Network], list[dict[int, int]]]:
    """The distinct connected parts of all stages; for each stage, how often each occurs in it."""
    circuit = Circuit.of(network)
    n, layer = len(circuit.layer), circuit.layer
    if not np.diff(circuit.weights.indptr)[circuit.first[1] :].all():
        return [network], [{0: 1}]  # a constant unit belongs to no part
    stage = np.cumsum(~circuit.relu)[layer]  # of the edges that leave each unit
    sources, targets = circuit.weights.indices, circuit.edge_targets
    # A sum unit ends one stage and starts the next, so it gets a node in each.
    ends = np.where(circuit.relu[layer[targets]], targets, targets + n)
    graph = sparse.coo_array((np.ones(len(ends), bool), (sources, ends)), shape=(2 * n, 2 * n))
    owner = sparse.csgraph.connected_components(graph, directed=False)[1][sources]
    parts, kind = circuit.cut(owner)
    stages: list[dict[int, int]] = [{} for _ in range(stage[sources].max())]
    owners, first = np.unique(owner, return_index=True)
    for part, number in zip(owners.tolist(), stage[sources[first]].tolist(), strict=True):
        counts, key = stages[number - 1], kind[part]
        counts[key] = counts.get(key, 0) + 1
    return parts, stages


def _gain(part: Part | Network, floats: np.finfo, budget: Budget) -> _Gain:
    unit, underflow = float(floats.eps) / 2, float(floats.smallest_normal)
    layers = [*(part.layers() if isinstance(part, Part) else map(Edges.of, part.layers))]
    size = np.tile([1.0, 0.0], (layers[0].inputs, 1))
    error, largest, biased = np.zeros_like(size), np.array([1.0, 0.0]), False
    for layer in layers:
        bias, biased = np.outer(np.abs(layer.bias), [0, 1]), biased or bool(layer.bias.any())
        terms = np.bincount(layer.targets, minlength=len(bias))[:, None] + 1
        gamma = np.where(terms * unit < 0.5, terms * unit / (1 - terms * unit), np.inf)
        total = (_through_sizes(layer, size + error) + bias) * _UP
        largest = np.maximum(largest, (total * (1 + gamma)).max(axis=0, initial=0))
        error = _through_sizes(layer, error) + gamma * total + 2 * terms * [0, underflow]
        error = error * _UP + [_TINY, 0]
        size = (_through_sizes(layer, size) + bias) * _UP + _TINY
    at_zero = _length(size[:, 1]) if biased else 0.0
    if biased and not budget.spent:
        part = part.network() if isinstance(part, Part) else part
        at_zero = _length([round_up(abs(x)) for x in part.evaluate_exact([0] * part.inputs)])
    errors = np.array([_length(column) for column in error.T])
    return _Gain(_lipschitz(part, layers, budget), at_zero, errors, largest)


def _through_sizes(layer: Edges, columns: Floats) -> Floats:
    """|weights|·columns."""
    terms = np.abs(layer.weights) * columns[layer.sources].T
    return np.array([np.bincount(layer.targets, row, len(layer.bias)) for row in terms], float).T


def _lipschitz(part: Part | Network, layers: list[Edges], budget: Budget) -> float:
    """The largest stretch of any linear piece if they are few, or else a product of norms."""
    with suppress(GiveUpError), ctx.workprec(BITS):
        if isinstance(part, Part):  # it has no bias, so its pieces are sectors
            steps = steps_of(part) if np.count_nonzero(part.depth == 0) <= 2 else []
            if sum(step.relu for step in steps) == 1 and steps[-1].outputs <= 64:
                rows = [(1, 0), (0, 1)][: len(steps[0].feeds)]
                sectors = (x for q in QUADRANTS for x in Sector(q, rows).through(steps, budget))
                return round_up(max(stretches(x.rows, x.shift)[1].upper() for x in sectors))
        elif part.size.layers == 1 and part.inputs == part.outputs == 1:
            return round_up(max(map(abs, Polyline.of(part, budget).slopes)))
        elif part.size.layers == 1 and part.inputs == 2 and part.size.neurons <= 64:
            cells = network_cells(part, PLANE, budget)
            return max(
                round_up(stretches(c.matrix.tolist(), c.unit.bit_length() - 1)[1]) for c in cells
            )
    bound = 1.0
    for layer in layers:
        bound = bound * _norm(layer) * _UP + _TINY
    return bound


def _norm(layer: Edges) -> float:
    """A bound on the spectral norm: Frobenius's or Schur's, whichever is less."""
    sums = (np.bincount(ends, np.abs(layer.weights)) for ends in (layer.targets, layer.sources))
    return min(math.prod(math.sqrt(x.max(initial=0)) for x in sums), _length(layer.weights))


def _length(values: Floats | list[float]) -> float:
    return float(np.hypot.reduce(np.abs(values), initial=0.0)) * _UP
