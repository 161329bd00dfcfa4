"""The range of s(x)/‖x‖ for a tree of blocks without biases, from the leaves up.

Let two children on disjoint inputs have ratios in [a₁, a₂] and [b₁, b₂], each of one sign. On the
unit sphere their outputs are (a·cos t, b·sin t) for any such a, b and any t in [0, π/2]. That set
lies between two ellipses, and the parent is homogeneous, so its extremes lie on those ellipses.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from flint import arb, ctx

from foldproof.certificates.geometry.circuit import Part
from foldproof.certificates.geometry.sweep import Sector, steps_of
from foldproof.certificates.methods.radial.sectors import Axes, Direction, Fan
from foldproof.certificates.methods.radial.structure import BlockTree
from foldproof.numbers.budget import Budget, GiveUpError
from foldproof.numbers.exact import BITS, ball, round_down, round_up
from foldproof.numbers.interval import Floats


@dataclass(frozen=True, eq=False)
class Ratio:
    """lower ≤ g(x)/‖x‖ ≤ upper for every x ≠ 0, and unit vectors that come closest to each end."""

    lower: float
    upper: float
    lowest: Floats
    highest: Floats


class _Extreme(NamedTuple):
    """A bound on a node's ratio, and a recipe for a direction that nearly reaches it."""

    value: float
    direction: Direction
    """For an input, its sign comes first."""
    children: tuple[_Extreme, ...] = ()


_Ranges = tuple[tuple[_Extreme, _Extreme], ...]
"""Intervals that cover a node's ratios. An input has two, the values at +1 and −1."""


def tree_ratio(tree: BlockTree, budget: Budget) -> Ratio:
    """Enclose the ratio of the tree's body without its biases. Equal subtrees are analysed once."""
    blocks, kind = tree.blocks

    @lru_cache(64)
    def sectors(block: int, signs: tuple[int, int]) -> Fan:
        return Fan.of(blocks[block], signs, budget)

    @cache
    def extreme(block: int, signs: tuple[int, int], axes: Axes, sign: int) -> tuple[arb, Direction]:
        return sectors(block, signs).extreme(axes, sign, budget)

    def candidates(block: int, left: _Ranges, right: _Ranges, sign: int) -> Iterator[_Extreme]:
        for (sx, *xs), (sy, *ys) in product(_by_sign(left), _by_sign(right)):
            ellipses = [*zip(xs, ys, strict=True)]
            # Along a ray, a block of one sign grows or falls throughout. So one ellipse will do.
            if growth := sign * sectors(block, (sx, sy)).keeps_sign():
                ellipses = [ellipses[growth > 0]]
            for a, b in ellipses:
                if math.isinf(a.value) or math.isinf(b.value):
                    raise GiveUpError
                if not (a.value and b.value):
                    # A flat ellipse passes through the origin.
                    yield _Extreme(0.0, (0.0, 1.0) if a.value else (1.0, 0.0), (a, b))
                if a.value or b.value:
                    x, y = abs(Fraction(a.value)), abs(Fraction(b.value))
                    bound, at = extreme(block, (sx, sy), (x / max(x, y), y / max(x, y)), sign)
                    yield _Extreme(sign * round_up(bound * ball(max(x, y))), at, (a, b))

    shapes: dict[tuple[int, ...], int] = {}
    ranges: list[_Ranges] = []
    shape: dict[int, int] = {}
    with ctx.workprec(BITS):
        for node in [*range(tree.dimension), *tree.children]:
            block, children = kind.get(node, -1), tree.children.get(node, ())
            key = (block, *(shape[child] for child in children))
            if key not in shapes:
                shapes[key] = len(ranges)
                if children:
                    left, right = (ranges[shape[child]] for child in children)
                    low = min(candidates(block, left, right, -1), key=lambda end: end.value)
                    high = max(candidates(block, left, right, 1), key=lambda end: end.value)
                    ranges.append(((low, high),))
                else:
                    ranges.append(_leaf(blocks[block] if block >= 0 else None, budget))
            shape[node] = shapes[key]

    ends = [(end.value, _direction(tree, end)) for pair in ranges[shape[tree.root]] for end in pair]
    if len(tree.unused):
        ends.append((0.0, np.eye(1, tree.dimension, tree.unused[0])[0]))
    (lower, lowest), (upper, highest) = (f(ends, key=lambda end: end[0]) for f in (min, max))
    return Ratio(lower, upper, lowest, highest)


def _leaf(block: Part | None, budget: Budget) -> _Ranges:
    values: dict[float, Any] = {1.0: 1, -1.0: -1}
    if block:
        steps = steps_of(block)
        for x in (1, -1):
            (ray,) = Sector(((x, 0), (x, 0)), ((1, 0),)).through(steps, budget)
            values[x] = Fraction(x * ray.rows[0][0], 2**ray.shift)
    return tuple(
        (_Extreme(round_down(v), (x, 0.0)), _Extreme(round_up(v), (x, 0.0)))
        for x, v in values.items()
    )


def _by_sign(ranges: _Ranges) -> Iterator[tuple[int, _Extreme, _Extreme]]:
    """Each sign that the ratio takes, with its end nearest to zero and its farthest."""
    ends: dict[int, list[_Extreme]] = {1: [], -1: []}
    for low, high in ranges:
        if low.value >= 0 or high.value <= 0:
            ends[1 if low.value >= 0 else -1] += [low, high]
        else:
            zero = min(low, high, key=_size)._replace(value=0.0)
            ends[1] += [zero, high]
            ends[-1] += [zero, low]
    return ((sign, min(x, key=_size), max(x, key=_size)) for sign, x in ends.items() if x)


def _size(end: _Extreme) -> float:
    return abs(end.value)


def _direction(tree: BlockTree, end: _Extreme) -> Floats:
    x = np.zeros(tree.dimension)
    stack = [(tree.root, end, 1.0)]
    while stack:
        node, end, length = stack.pop()
        if node in tree.children:
            lengths = (length * part for part in end.direction)
            stack += zip(tree.children[node], end.children, lengths, strict=True)
        else:
            x[node] = length * end.direction[0]
    return x
