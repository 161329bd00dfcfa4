"""A weight that is given as the float 1/6 stands for a sixth. Can that explain a missed bound?

These rules only ever turn a verdict into `undecided`, so they need not be rigorous. A network whose
weights were all given exactly gets no benefit of this doubt.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse

from foldproof.certificates.geometry.polyline import Polyline
from foldproof.certificates.problem import Problem
from foldproof.network import Block, Network
from foldproof.network.core import fits
from foldproof.network.weights import looks_rounded
from foldproof.numbers.budget import Budget
from foldproof.numbers.exact import to_fmpq
from foldproof.numbers.interval import Floats, quietly
from foldproof.targets import Domain

_NUDGES = 4


def grain(dtype: Any = "float64") -> float:
    """The relative effect of many roundings: the last quarter of the digits."""
    return float(np.finfo(dtype).eps) ** 0.75


def doubt(block: Block, dtype: str) -> Floats:
    """For each of a block's numbers, how far the one that was meant may be from it."""
    numbers, count = block.numbers, block.weights.nnz
    given = numbers != 0
    if block.exact:
        given &= [place not in block.exact for place in block.places]
    if dtype == "float64" and fits(numbers[given], "float32"):
        dtype = "float32"
    if not looks_rounded(numbers[given], dtype).any():
        return np.zeros(len(numbers))
    # What is left of a difference is as unsure as the numbers that cancelled.
    weights, biases = (abs(part).max(initial=0) for part in np.split(numbers, [count]))
    return grain(dtype) * given * np.repeat([weights, biases], [count, block.outputs])


def is_rounded(network: Network) -> bool:
    return any(doubt(block, network.dtype).any() for block in network.blocks)


def nudged(network: Network) -> Iterator[Network]:
    """A few networks that may have been meant. An exact weight that is no float moves too."""
    random = np.random.default_rng(0)

    def nudge(block: Block) -> Block:
        room = doubt(block, network.dtype) + grain() * abs(block.numbers) * bool(block.radius)
        moved = block.numbers + room * random.uniform(-1, 1, len(room))
        return _with_numbers(block, moved) if room.any() else block

    return (_changed(network, nudge) for _ in range(_NUDGES))


def blurred(network: Network) -> Network:
    """One network that stands for all that may have been meant."""

    def blur(block: Block) -> Block:
        radius = _with_numbers(block, doubt(block, network.dtype))
        if not radius.numbers.any():
            return block
        if block.radius:
            radius = Block(radius.weights + block.radius.weights, radius.bias + block.radius.bias)
        return Block(block.weights, block.bias, radius)

    return _changed(network, blur)


@quietly
def sway(problem: Problem, witness: Any) -> float:
    """How far rounded floats can move the problem's measure: at the witness, or else anywhere."""
    points = np.array([witness or ()], dtype=float)
    if not witness:
        points = problem.region.uniform(problem.d, 16, np.random.default_rng(0))
    values, targets = problem.network(points), problem.target.at_points(points)
    moves = np.zeros(len(points))
    if is_rounded(problem.network):
        moves = np.max([abs(other(points) - values) for other in nudged(problem.network)], axis=0)
    if has_rounded_text(problem):
        moves += grain() * np.fmax(abs(values), abs(targets))
    if problem.is_relative:
        moves = np.where(moves > 0, moves / abs(targets), 0)
    if problem.measure == "l2_error":
        moves *= math.sqrt(math.prod(float(hi - lo) or 1 for lo, hi in problem.sides))
    return float(np.nan_to_num(moves, nan=math.inf, posinf=math.inf).max())


def has_rounded_text(problem: Problem) -> bool:
    """Whether the target or the domain holds a number such as 0.3333333333333333."""
    formula = problem.target.formula(problem.d)
    numbers = [part.leaf for part in formula.parts() if part.op == "number"] if formula else []
    numbers += [end for side in problem.sides[:64] for end in side]
    return any(map(_is_long_decimal, numbers))


def _is_long_decimal(number: Fraction) -> bool:
    return abs(number.numerator) > 10**13 and number.denominator % 10**6 == 0


def faint_weights(network: Network) -> int:
    """The connections that may be zeros in exact numbers, as cos(π/2) = 6e-17 is."""

    @cache
    def faint(block: Block) -> int:
        return int((abs(block.numbers) <= doubt(block, network.dtype))[: block.weights.nnz].sum())

    return sum(faint(block) * n for layer in network.layers for block, n in layer.blocks)


def clear_pieces(network: Network, domain: Domain) -> int:
    """The linear pieces, without the slivers and faint bends that rounded weights leave."""
    line, least = Polyline.of(network, Budget()), grain(network.dtype)
    knots, slopes = line.knots, line.slopes
    if domain.bounded:
        (side,) = domain.sides_in(1)
        low, high = map(to_fmpq, side)
        start, stop = np.searchsorted(knots, low, "right"), np.searchsorted(knots, high)
        edges = np.array([low, *knots[start:stop], high], dtype=float)
        slopes = slopes[start : stop + 1]
    else:
        edges = np.array([-math.inf, *knots, math.inf], dtype=float)
    reach = np.abs(edges[np.isfinite(edges)]).max(initial=0)
    kept = slopes[np.diff(edges) > least * reach].astype(float)
    return 1 + int((np.abs(np.diff(kept)) > least * np.abs(kept).max(initial=0)).sum())


def _changed(network: Network, change: Callable[[Block], Block]) -> Network:
    once = cache(change)
    return Network([layer.with_blocks(once) for layer in network.layers])


def _with_numbers(block: Block, numbers: Floats) -> Block:
    old, (weights, bias) = block.weights, np.split(numbers, [block.weights.nnz])
    return Block(sparse.csr_array((weights, old.indices, old.indptr), shape=old.shape), bias)
