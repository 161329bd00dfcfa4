"""Choose a lean tree by dynamic programming over (loss, cost, depth).

A block that cuts the circle into P sectors has the loss −log cos(π/P). Losses add along a path,
and a tree whose worst path has the loss ℓ has the relative error tanh(ℓ/2).
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np

from foldproof.constructions.lean.stages import Form, TreeStage
from foldproof.constructions.lean.trees import WAIT, Tree
from foldproof.numbers.interval import Floats

_KEPT = 1500
"""A longer front is thinned, which can cost about a thousandth of the size."""
_TRIED = 400_000

Recipe = tuple[tuple[Form, int, int], ...]
"""A block, as runs of equal stages: (form, parts, layers)."""


@dataclass(frozen=True)
class Front:
    """Choices of which none is better than another in every way."""

    loss: Floats
    cost: Floats
    depth: Floats
    tree: Callable[[int], Tree]


@dataclass(frozen=True)
class Fronts:
    """The trees on d coordinates with a loss within `budget`."""

    d: int
    budget: float
    by_weights: bool = False
    max_depth: int | None = None
    least_share: float = 1 / 8
    """Trees that use less of the budget than this are not told apart."""

    def front(self) -> Front:
        """Without a cap on the depth, its losses rise as its costs fall."""
        blocks = cache(self._blocks)

        @cache
        def subtree(size: int) -> Front:
            if size == 1:
                lone = TreeStage("absolute")
                cost = np.array([self._cost(lone.neurons, lone.weights)])
                return Front(np.zeros(1), cost, np.ones(1), lambda _: Tree((lone,)))
            if size == 2:
                return blocks(leaf=True)
            pairs = [
                pair for n in _splits(size) for pair in self._pairs(subtree(n), subtree(size - n))
            ]
            return self._stack(self._best(_union(pairs)), blocks(leaf=False))

        return self._best(subtree(self.d), any_depth=True)

    def _cost(self, neurons: Any, weights: Any) -> Any:
        first, second = (weights, neurons) if self.by_weights else (neurons, weights)
        return first + second / (1000 * self.d)  # the second only breaks ties

    def _blocks(self, leaf: bool) -> Front:
        # Upper levels have few blocks, so they take ever smaller shares of the budget.
        smallest = self.least_share / (4 * self.d)
        shares = [0.95**j for j in range(60)]
        shares += [shares[-1] * 0.7**j for j in range(1, 2 + int(math.log(smallest, 0.7)))]
        # cos(π/4p) = exp(−loss), in a form that keeps its digits for a tiny loss.
        angles = [2 * math.asin(math.sqrt(-math.expm1(-self.budget * s) / 2)) for s in shares]
        deepest = self.max_depth and self.max_depth - (self.d - 1).bit_length() + 1
        found: dict[Recipe, tuple[float, int, int, int]] = {}
        for angle in angles:
            found |= _measured(math.ceil(math.pi / (2 * angle) * (1 + 1e-12)), leaf, deepest)
        recipes = list(found)
        loss, neurons, weights, depth = np.array(list(found.values()), dtype=float).T
        cost = self._cost(neurons, weights)
        return self._best(Front(loss, cost, depth, lambda i: Tree(_stages(recipes[i]))), thin=False)

    def _pairs(self, left: Front, right: Front) -> Iterator[Front]:
        """Two subtrees side by side, as a Tree with no stages yet."""
        if left is right:
            yield Front(
                left.loss, 2 * left.cost, left.depth, lambda i: Tree((), (left.tree(i),) * 2)
            )
            return
        for worse, other in ((left, right), (right, left)):
            for depth in np.unique(other.depth):
                yield self._partnered(worse, other, np.flatnonzero(other.depth == depth))

    def _partnered(self, worse: Front, other: Front, among: np.ndarray) -> Front:
        """Each choice of `worse`, with the cheapest partner whose loss is no greater."""
        place = np.searchsorted(other.loss[among], worse.loss, side="right") - 1
        mine = np.flatnonzero(place >= 0)
        theirs = among[place[mine]]
        waits = np.abs(worse.depth[mine] - other.depth[theirs])
        waiting = waits * self._cost(WAIT.neurons, WAIT.weights)
        return Front(
            worse.loss[mine],
            worse.cost[mine] + other.cost[theirs] + waiting,
            np.maximum(worse.depth[mine], other.depth[theirs]),
            lambda i: Tree((), (worse.tree(mine[i]), other.tree(theirs[i]))),
        )

    def _stack(self, pairs: Front, blocks: Front) -> Front:
        # Under a cap there can be too many blocks to try on every pair. Take an even sample.
        stride = 1 + len(pairs.loss) * len(blocks.loss) // _TRIED
        first = np.diff(blocks.depth, prepend=0) != 0
        tried = np.flatnonzero(first | (np.arange(len(first)) % stride == 0))

        def tree(index: int) -> Tree:
            pair, block = divmod(index, len(tried))
            return Tree(blocks.tree(tried[block]).stages, pairs.tree(pair).children)

        sums = [
            np.add.outer(getattr(pairs, name), getattr(blocks, name)[tried]).ravel()
            for name in ("loss", "cost", "depth")
        ]
        return self._best(Front(sums[0], sums[1], sums[2], tree))

    def _best(self, front: Front, *, any_depth: bool = False, thin: bool = True) -> Front:
        """Drop what is out of bounds or beaten, and sort by loss. Depth counts only under a cap."""
        loss, cost, depth = front.loss, front.cost, front.depth
        kept = np.flatnonzero((loss <= self.budget) & (depth <= (self.max_depth or math.inf)))
        group = (depth if self.max_depth and not any_depth else 0 * depth).astype(int)

        def bins(count: int) -> np.ndarray:
            share = np.maximum(loss[kept] / self.budget, self.least_share)
            return (count * (1 - np.log(share) / math.log(self.least_share))).astype(int)

        # A sieve spares most of the sorting: whatever a lower bin or a lesser depth beats can go.
        least, place = np.full((group.max() + 2, 258), np.inf), bins(256)
        np.minimum.at(least, (group[kept] + 1, place + 1), cost[kept])
        least = np.minimum.accumulate(np.minimum.accumulate(least), axis=1)
        kept = kept[cost[kept] < least[group[kept] + 1, place]]
        kept = kept[np.lexsort((depth[kept], cost[kept], loss[kept], group[kept]))]
        runs = np.split(kept, np.flatnonzero(np.diff(group[kept])) + 1)
        kept = np.concatenate([run[_records(cost[run])] for run in runs])
        if thin and len(kept) > _KEPT:
            # Keep each bin's cheapest, and each depth's most accurate so that one always fits.
            last = np.diff(bins(max(_KEPT // len(runs), 16)), append=-1) != 0
            first = np.diff(group[kept], prepend=-1) != 0
            kept = kept[last | first | np.roll(first, -1)]
        trees = front.tree  # so that the long arrays are not kept alive
        return Front(loss[kept], cost[kept], depth[kept], lambda i: trees(int(kept[i])))


def _splits(size: int) -> list[int]:
    """The sizes to try for the larger subtree. Inside a power of two, nothing waits."""
    half, power = (size + 1) // 2, 1 << (size - 1).bit_length() - 1
    if size <= 12:
        return list(range(half, size))
    return sorted({power, half + half % 2}) if size <= 128 else [power]


def _records(costs: Floats) -> np.ndarray:
    """Which costs are below all those before them."""
    return costs < np.minimum.accumulate(np.concatenate([[np.inf], costs]))[:-1]


def _union(fronts: list[Front]) -> Front:
    starts = np.cumsum([0] + [len(front.loss) for front in fronts])

    def tree(index: int) -> Tree:
        which = int(np.searchsorted(starts, index, side="right")) - 1
        return fronts[which].tree(index - starts[which])

    loss, cost, depth = np.concatenate([(f.loss, f.cost, f.depth) for f in fronts], axis=1)
    return Front(loss, cost, depth, tree)


@lru_cache(maxsize=1024)
def _measured(
    halves: int, leaf: bool, deepest: int | None
) -> dict[Recipe, tuple[float, int, int, int]]:
    """Blocks that cut a half-plane into so many parts or more: loss, neurons, weights and depth."""
    recipes = dict.fromkeys(_recipes(halves / 2, leaf, deepest))
    return {recipe: _measure(recipe) for recipe in recipes}


def _measure(recipe: Recipe) -> tuple[float, int, int, int]:
    neurons, weights, depth, sectors = 0, 0, 0, 2 if recipe[0][0] == "polygon" else 4
    for form, parts, layers in recipe:
        each = _counts(form, parts)
        neurons, weights = neurons + layers * each[0], weights + layers * each[1]
        depth, sectors = depth + layers, sectors * parts**layers
    return -math.log1p(-2 * math.sin(math.pi / (2 * sectors)) ** 2), neurons, weights, depth


@lru_cache(maxsize=1024)
def _counts(form: Form, parts: int) -> tuple[int, int]:
    stage = TreeStage(form, parts)
    return stage.neurons, stage.weights


def _recipes(parts: float, leaf: bool, deepest: int | None) -> Iterator[Recipe]:
    """Cheap blocks that cut a quadrant into at least so many parts. Factors are near equal."""
    if leaf:
        yield (("polygon", max(3, math.ceil(2 * parts) | 1), 1),)
    # Three or four parts a layer is cheapest, so only a cap calls for more than five.
    most = int(math.log(max(parts, 1), 3)) + 2
    fewest = 1 if deepest else max(1, int(math.log(max(parts, 1), 5)) - 1)
    for layers in range(fewest, min(most, deepest or most) + 1):
        if not leaf:
            yield from _endings(parts, layers - 1)
        if layers == 1:
            continue
        if leaf:
            star = int((2 * parts) ** (1 / layers) / 2) | 1
            openings = {1, 3, max(star - 2, 1), star, star + 2}
        else:
            openings = {6, max(6, 3 * round(parts ** (1 / layers) / 3))}
        for n in openings:
            form: Form = "corner" if not leaf else "stars" if n > 1 else "quadrant"
            for ending in _endings(parts / n, layers - 2):
                yield ((form, n, 1), *ending)


def _endings(parts: float, wedges: int) -> Iterator[Recipe]:
    """So many wedges and then a readout, with at least `parts` parts together."""
    if not wedges:
        yield (("readout", math.ceil(parts), 1),)
        return
    root = max(2, int(parts ** (1 / (wedges + 1))))
    # Odd wedges have fewer weights, so steps of two are tried as well.
    for low, high in ((root, root + 1), (root, root + 2), (max(2, root - 1), root + 1)):
        even = (math.log(parts) - (wedges + 1) * math.log(low)) / math.log1p((high - low) / low)
        for more in {min(max(int(even) + step, 0), wedges) for step in (-2, -1, 0, 1)}:
            last = math.ceil(parts / (low ** (wedges - more) * high**more))
            runs: Recipe = (
                ("wedge", low, wedges - more),
                ("wedge", high, more),
                ("readout", last, 1),
            )
            yield tuple(run for run in runs if run[2])


def _stages(recipe: Recipe) -> tuple[TreeStage, ...]:
    stages, before = [], 1
    for form, parts, layers in recipe:
        for _ in range(layers):
            stages.append(TreeStage(form, parts, before))
            before *= parts
    return tuple(stages)
