"""The proofs of Lemmas 3 and 4 with their printed sizes.

The paper's own folds exceed those sizes. The kind `norm` meets them with the block `turning`, which
is Ben-Tal and Nemirovski's.
"""

from functools import cache
from typing import Any

from sympy import Implies, cos, floor, pi

from foldproof.claims import Where
from foldproof.constructions import R, amplification, d, delta, folds, lemma_4_folds
from foldproof.constructions.formulas import choices
from foldproof.network.calculus import constant
from foldproof.numbers.symbolic import log2
from foldproof.proofs import INDEX as i
from foldproof.proofs import (
    Carries,
    Reason,
    Step,
    Subject,
    equal,
    facts,
    induction,
    next_turn,
    related,
    show,
    unfolded,
)
from foldproof.sources.paper import folding, tree
from foldproof.sources.paper.algebra import (
    ABSOLUTE,
    INSIDE,
    LOG2_RISES,
    POWER,
    PRODUCT,
    SCALED,
)
from foldproof.sources.paper.folding import LENGTH, PHI, nu
from foldproof.sources.paper.radial import NORM
from foldproof.sources.paper.tree import LEVELS, Tree, b, c, k


def network(d: Any, nu: Any) -> Any:
    """A binary tree on d inputs of Ben-Tal and Nemirovski's blocks, with ν turns each."""
    return folds.tree(d, nu, folds.turning_block)


def block(nu: Any) -> Any:
    """Ben-Tal and Nemirovski's block with ν turns, for the length of (x, y)."""
    return folds.turning_block(nu)


def _middle(R: Any, d: Any = 2) -> Any:
    """The constant R/2."""
    return constant(d, R / 2)


TURNING = Tree(lambda: network(d, nu), folding.turning_ratio, PHI)
_COUNTS, _COARSE = choices("norm", "tight", block="turning")
_TURNS, _FINE = _COUNTS["nu"], ~_COARSE


@cache
def _enough() -> Step:
    by = [POWER.at(s=pi**2 * k * R / (8 * delta), t=2 * nu)]
    return show(R * k * PHI**2 / 2 <= delta, equal(nu, _TURNS), by, "the turns are enough")


@cache
def _logarithms() -> Step:
    by = [LOG2_RISES.at(s=s, t=t) for s, t in ((2, R / delta), (256, pi**5), (pi, 4))]
    says = [log2(R / delta) >= 1, related(5 * log2(pi), "≥", 8), related(log2(pi), "≤", 2)]
    return show(says, _FINE, by, "the logarithms in the turns: 2⁸ ≤ π⁵ and π ≤ 4")


def _half_the_radius() -> list[Reason]:
    (g,), first = Subject.of(_middle(R, d)).outputs, NORM.base.func(i, 0)
    base, by = [unfolded(first)], [next_turn(first)]
    every = induction(i, first >= 0, base=base, by=by, name="a sum of squares")
    return [unfolded(g), INSIDE.at(p=NORM.base), every.at({i: d - 1})]


def _on_the_disc() -> list[Reason]:
    return [
        _enough().at(k=1),
        folding.turning_ratio(),
        tree.wedge(TURNING),
        INSIDE.at(p=LENGTH.base),
        ABSOLUTE.at(a=PHI**2 / 2, c=cos(PHI), r=LENGTH, v=folding.turning_block()),
    ]


LEMMA_3 = (
    Where(~_FINE, _middle, lemmas=[LOG2_RISES.at(s=1, t=pi * R / delta)]),
    Where(
        _FINE,
        block,
        derived={nu: _TURNS.subs(k, 1)},
        lemmas=[_logarithms()],
        proof={"error": _on_the_disc},
    ),
)

_PRINTED = lemma_4_folds(delta)


@cache
def _three_quarters() -> Step:
    """A block takes at most ¾ of the layers that Lemma 4 counts for it."""
    large = LOG2_RISES.at(s=R * pi * d / delta, t=R * pi * amplification(d) / delta)
    by: list[Reason] = [tree.large_bracket().at(k=d), large]
    count = show(log2(R * pi * d / delta) <= _PRINTED, by=by, name="the bracket is at least d")
    slow = induction(
        k, log2(k) <= k - 1, by=[LOG2_RISES.at(s=k + 1, t=2 * k)], name="log₂ k is below k"
    )
    two = show(log2(k) >= 1, k >= 2, [LOG2_RISES.at(s=2, t=k)])
    by = [count, slow, two, _logarithms(), tree.few_levels()]
    says = [4 * (nu + 1) <= 3 * _PRINTED, Implies(k >= 2, nu >= 2)]
    return show(says, [equal(nu, _TURNS), _FINE, *LEVELS], by, "the layers of a block")


@cache
def _sizes() -> list[Reason]:
    count, odd = Carries(d), d - 2 * floor(d / 2)
    given = [d >= 2, c >= 0, c <= k - 1, 2 * (k - 1) <= d - 1, Implies(k >= 2, nu >= 2)]
    given += [b <= 1, b <= d - 2, Implies(d >= 3, k >= 2)]
    says = 3 * ((2 * nu + 3) * c + 2 * b) <= 5 * (d - 1) * (nu + 1)
    carried = show(says, given, name="the weights of the carried values")
    return [
        _three_quarters(),
        tree.few_levels(),
        facts.CARRIES.at(d=d),
        tree.ODD,
        show([odd <= d - 2, Implies(d >= 3, k >= 2)], LEVELS, [LOG2_RISES.at(s=3, t=d)]),
        carried.at(c=count, b=odd),
        PRODUCT.at(a=3 * k, b=4 * log2(d), p=4 * (nu + 1), q=3 * _PRINTED),
        SCALED.at(a=d - 1, p=4 * (nu + 1), q=3 * _PRINTED),
    ]


@cache
def _no_sizes() -> list[Reason]:
    """The printed sizes are not negative."""
    signs = [LOG2_RISES.at(s=1, t=e) for e in (d, R * pi * amplification(d) / delta)]
    products = (SCALED.at(a=e, p=0, q=_PRINTED) for e in (log2(d), d - 1))
    return [tree.large_bracket().at(k=d), *signs, *products]


_SIZES = "layers", "neurons", "weights"
LEMMA_4 = (
    Where(~_FINE, _middle, proof={"error": _half_the_radius} | dict.fromkeys(_SIZES, _no_sizes)),
    Where(
        _FINE,
        network,
        derived={k: LEVELS[1].rhs, nu: _TURNS},
        lemmas=[tree.SOME_LEVEL, _logarithms(), LOG2_RISES.at(s=1, t=k)],
        proof={"error": lambda: [_enough(), tree.on_the_ball(TURNING)]}
        | dict.fromkeys(_SIZES, _sizes),
    ),
)
