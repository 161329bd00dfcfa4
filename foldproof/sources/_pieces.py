"""What the entries of the atlas share: small networks, and the way an entry is stated.

No entry quotes its paper. Each is our own construction after the paper's idea, so its verdict is
about our network alone. The figures that the paper is known for stand beside ours as "quoted".
"""

from functools import partial
from typing import Any

import sympy

import foldproof as fp
from foldproof.claims import Citation, Source

m, N = sympy.symbols("m N", integer=True, positive=True)
f = sympy.Function("f")
HALF = sympy.S.Half
EVERY, POSITIVE = fp.Integers(1, tried=3), fp.Reals(0, sympy.oo)

entry = partial(fp.Claim, source="our own construction, after the idea of the cited paper")

UNIT = fp.Box((0, 1))
UNIT_SQUARE = fp.Box((0, 1), (0, 1))


def chain(*parts: Any) -> Any:
    """The networks one after another, in the order in which they act."""
    return fp.compose(*reversed(parts))


def absolute() -> Any:
    """|x|, in two neurons."""
    return chain(fp.relu([[1], [-1]]), fp.total(2))


def hat(N: Any, i: Any) -> Any:
    """1 at i/N, and 0 from the knots beside it on."""
    return chain(fp.relu([[N], [N], [N]], [1 - i, -i, -1 - i]), fp.affine([[1, -2, 1]]))


def comparator() -> Any:
    """(a, b) ↦ (min, max), as (a + b)/2 ∓ |a − b|/2, in four neurons."""
    units = fp.relu([[1, 1], [-1, -1], [1, -1], [-1, 1]])
    return chain(units, fp.affine([[0.5, -0.5, -0.5, -0.5], [0.5, -0.5, 0.5, 0.5]]))


def teeth(stages: Any, sign: int) -> Any:
    """(t, s) ↦ s ± (t − t²) for t in [0, 1], with t − t² interpolated on 2^stages cells.

    Stage i adds a sawtooth of 2^i teeth and height 4^(−i−1). It is made from the one before at a
    quarter of its height, so no weight is above 1. The sum passes a ReLU, and must stay ≥ 0.
    """

    def stage(i: Any) -> Any:
        units = fp.relu([[1, 0], [1, 0], [0, 1]], [0, -HALF / 4**i, 0])
        return chain(units, fp.affine([[0.5, -1, 0], [sign / 2, -sign, 1]]))

    return chain(fp.repeat(stage, stages), fp.affine([[0, 1]]))


def beside(ours: Any, *, quoted: Any, quantity: str = "error", **sizes: Any) -> dict[str, Any]:
    """The bounds of a Claim: a quantity is at most `ours`, which is at most the `quoted` bound.

    Where `ours` is sharp, the instances reach it, and their slack is 1.
    """
    name = f"our_{quantity}_bound"
    formula = getattr(ours, "formula", ours)  # it may be exactly(...)
    return {"bounds": {quantity: ours, name: quoted, **sizes}, "measures": {name: formula}}


def after(name: str, citation: Citation, *claims: fp.Claim, **rest: Any) -> Source:
    """A source whose claims are about our own constructions, after those of the cited paper."""
    return Source(name, citation, claims, main=[claim.id for claim in claims], after=True, **rest)
