"""How far the biases in a tree's blocks can move its value, at any input.

Let a block be within δ of the same block without biases, which is L-Lipschitz. If its children are
moved by the vector c, it is moved by at most δ + L·‖c‖.

L is that of many stages together. A fold whose weights were changed has slope 2 on a thin sliver,
but the slivers of different folds seldom meet, so a product over single stages is far too large.
"""

from __future__ import annotations

from functools import cache
from itertools import chain, pairwise

import numpy as np
from flint import arb, ctx

from foldproof.certificates.geometry.cells import QUADRANTS
from foldproof.certificates.geometry.circuit import Edges, Part
from foldproof.certificates.geometry.sweep import Sector, SweepLayer, stages_of, stretches
from foldproof.certificates.methods.radial.structure import BlockTree
from foldproof.numbers.budget import Budget
from foldproof.numbers.exact import BITS, round_up

_MAX_SECTORS = 128
"""Stages are swept together until they have more sectors than this."""


def bias_effect(tree: BlockTree, budget: Budget) -> float:
    """A bound on |s − s₀|, for the tree's body s, and the same without its biases."""
    (blocks, kind), moved = tree.blocks, dict[int, arb]()
    with ctx.workprec(BITS):
        effects = [_effect(block, budget) for block in blocks]
        for node in [*range(tree.dimension), *tree.children]:
            delta, lipschitz = effects[kind[node]] if node in kind else (arb(0), arb(1))
            children = [moved[child] for child in tree.children.get(node, ())]
            moved[node] = delta + lipschitz * _length(children)
        return round_up(moved[tree.root])


def _effect(block: Part, budget: Budget) -> tuple[arb, arb]:
    """δ and L. What a stage's biases add is stretched by the later stages, without theirs."""
    stages, layers = stages_of(block), [*block.layers()]

    @cache
    def lipschitz(start: int) -> arb:
        if start == len(stages):
            return arb(1)
        count, stretch = _stretch(stages[start:], budget)
        return stretch * lipschitz(start + count)

    firsts = np.cumsum([0, *map(len, stages)]).tolist()
    added = (_added(layers[a:b]) for a, b in pairwise(firsts))
    delta = sum((x * lipschitz(j) for j, x in enumerate(added, 1) if not x.is_zero()), arb(0))
    return delta, lipschitz(0)


def _stretch(stages: list[list[SweepLayer]], budget: Budget) -> tuple[int, arb]:
    """How many of the first stages were swept together, and their Lipschitz constant."""
    rows = [(1, 0), (0, 1)][: len(stages[0][0].feeds)]
    sectors, count = [Sector(quadrant, rows) for quadrant in QUADRANTS], 0
    while count < len(stages) and len(sectors) <= _MAX_SECTORS:
        sectors = [*chain.from_iterable(x.through(stages[count], budget) for x in sectors)]
        count += 1
    return count, max(stretches(x.rows, x.shift)[1].upper() for x in sectors)


def _added(layers: list[Edges]) -> arb:
    """A bound on how far their biases move the output of some layers, whatever the input."""
    sizes = [arb(0)] * layers[0].inputs
    for layer in layers:
        before, sizes = sizes, [arb(abs(bias)) for bias in layer.bias.tolist()]
        for target, source, weight in zip(*(x.tolist() for x in layer[:3]), strict=True):
            sizes[target] += abs(weight) * before[source]
    return _length(sizes)


def _length(sizes: list[arb]) -> arb:
    return sum((size.upper() ** 2 for size in sizes), arb(0)).sqrt()
