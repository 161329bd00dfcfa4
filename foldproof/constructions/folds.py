"""The paper's fold (Lemma 2), its block of folds (Lemma 3) and its tree of blocks (Lemma 4).

These definitions serve `build` with numbers, and the paper's proofs with symbols.
"""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from flint import arb, ctx

from foldproof.network import calculus
from foldproof.network.calculus import (
    Count,
    Result,
    affine,
    compose,
    parallel,
    pick,
    relu,
    repeat,
    total,
)
from foldproof.network.weights import direction
from foldproof.numbers.exact import BITS, round_up

__all__ = ["block", "fold", "tree", "turning_block"]


def line(i: Count) -> list[Any]:
    """Lemma 3's lines lie at π, π/2, π/4, …"""
    return direction(2**-i)


def fold(lx: Any, ly: Any) -> Result:
    """Lemma 2: the four ReLU units x₊, x₋, y₊, y₋ of Figure 2, and its two sum units.

    With u = l·x along the line and v = l·x^⊥ across it, the result is u·l − |v|·l^⊥: a point
    clockwise of l stays, and any other is reflected.
    """
    units = relu([[ly, -lx], [-ly, lx], [lx, ly], [-lx, -ly]])
    return compose(affine([[ly, ly, lx, -lx], [-lx, -lx, ly, -ly]]), units)


def block(folds: Count) -> Result:
    """Lemma 3: fold about each line in turn, and read out the first coordinate."""
    return pick(repeat(lambda i: fold(*line(i)), folds), 0)


def turning_block(turns: Count) -> Result:
    """Ben-Tal and Nemirovski's block, with turns + 1 layers. It reaches the wedge of one fold more.

    |x| and |y| make the first two folds at once. Each later layer turns the wedge's middle onto
    the first axis and reflects about that, in three neurons.
    """

    def stage(i: Count) -> Result:
        c, s = line(i + 2)
        return compose(affine([[1, 0, 0], [0, 1, 1]]), relu([[c, s], [-s, c], [s, -c]]))

    return compose(affine([[1, 0]]), repeat(stage, turns), parallel(_magnitude(), copies=2))


def _magnitude() -> Result:
    return compose(total(2), relu([[1], [-1]]))


def tree(d: Count, stages: Count, block: Callable[[Count], Result] = block) -> Result:
    """Lemma 4: pair values left to right, level by level, and carry an odd one up.

    With n ≥ 2 folds a block, θ = π/2^(n − 1) and k levels: cosᵏθ·‖x‖ ≤ g(x) ≤ ‖x‖ on all of ℝ^d.
    A block ignores the signs of its inputs, so a coordinate can wait as |x|.
    """
    if d == 1:
        return _magnitude()
    return calculus.tree(block(stages), d, magnitudes=True)


def tree_error(d: int, folds: int) -> Fraction:
    """A bound on |g(x)/‖x‖ − 1| for the tree's stored weights.

    A fold with rounded weights is exactly lx² + ly² times the fold about the rounded line. So it
    is enough to follow that scale, and the angles that the points can have.
    """
    if d == 1 or folds <= 2:  # every weight is 0 or ±1
        return Fraction(0 if d == 1 else 3 - folds)
    with ctx.workprec(BITS):
        scale, low, high = arb(1), arb(0), arb.pi() / 2
        for lx, ly in map(line, range(2, folds)):
            crease = arb.atan2(arb(ly), arb(lx))
            scale *= arb(lx) * lx + arb(ly) * ly
            low, high = low.min(2 * crease - high), crease
        return _over_levels(d, scale, high.max(-low))


def turning_error(d: int, turns: int) -> Fraction:
    """Likewise for a tree of turning blocks. A rounded turn is a true one times √(c² + s²)."""
    with ctx.workprec(BITS):
        scale, high = arb(1), arb.pi() / 2
        for c, s in map(line, range(2, turns + 2)):
            turn = arb.atan2(arb(s), arb(c))
            scale *= (arb(c) * c + arb(s) * s).sqrt()
            high = turn.max(high - turn)
        return _over_levels(d, scale, high)


def _over_levels(d: int, scale: arb, angle: arb) -> Fraction:
    """For blocks that scale a point, and leave it within this angle of the first axis."""
    levels = (d - 1).bit_length()
    under = 1 - (scale * angle.cos()).min(arb(1)) ** levels
    return Fraction(round_up(under.max(scale**levels - 1)))
