"""Proofs about the tree of blocks, for every d and every number of folds: Lemma 4 and Eq. 32."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import sympy
from sympy import Implies, ceiling, cos, log, pi, sqrt

from foldproof.certificates import certify
from foldproof.claims import Claim, Integers, Theorem, exactly
from foldproof.constructions import R, amplification, build, d, delta, folds, lemma_4_folds
from foldproof.numbers import decimal_up
from foldproof.numbers.symbolic import log2, value
from foldproof.proofs import INDEX as i
from foldproof.proofs import (
    Carries,
    Reason,
    Step,
    Subject,
    assuming,
    body,
    calls,
    equal,
    facts,
    induction,
    over_levels,
    show,
    unfolded,
)
from foldproof.sources.paper import folding
from foldproof.sources.paper.algebra import (
    ABSOLUTE,
    INSIDE,
    LOG2_RISES,
    RELATIVE,
    ROOTS,
    SCALED,
    SQUARE,
)
from foldproof.sources.paper.folding import POSITIVE, THETA, enough_folds, n, x, y
from foldproof.targets import Ball, Space

k = sympy.Symbol("k", integer=True, positive=True)
a, b, c, p, r, s, u, v = sympy.symbols("a b c p r s u v", real=True)
_LENGTHS = r >= 0, equal(r**2, a**2 + b**2), s >= 0, equal(s**2, u**2 + v**2)

LEVELS = d >= 2, equal(k, ceiling(log2(d)))
"""The tree has k levels."""
SOME_LEVEL = LOG2_RISES.at(s=2, t=d)
"""It gives k ≥ 1."""
SHRINKS = cos(THETA) ** k
NEURONS = (4 * (d - 1) + k - 1) * n + 1
"""A value is carried on all levels but the last, at worst."""
ODD = show(d - 2 * sympy.floor(d / 2) <= 1, name="at most one input has no partner")


@dataclass(frozen=True)
class Tree:
    """A tree of blocks, each of which gives between cos(angle) and 1 times a length."""

    network: Callable[[], Any]
    block_ratio: Callable[[], Step]
    angle: Any
    acute: tuple[Any, ...] = ()
    """The conditions under which that is at most a right angle."""


FOLDING = Tree(lambda: folds.tree(d, n), folding.ratio, THETA, (n >= 2,))
"""Lemma 4's network."""


@cache
def subject(tree: Tree) -> Subject:
    with assuming({d: 2}):
        return Subject.of(tree.network())


def _invariant(level: Any, leaves: Any, squares: Any, value: Any) -> list[Any]:
    length = sqrt(squares)
    bounds = [c**level * length <= abs(value), abs(value) <= length]
    return [squares >= 0, *bounds, Implies(level >= 1, value >= 0)]


@cache
def _two_children() -> Step:
    children = [p >= 0, a >= 0, b >= 0, p * a <= u, u <= a, p * b <= v, v <= b]
    squared = show([p**2 * a**2 <= u**2, u**2 <= a**2], children[:2] + children[3:5])
    given = [*children, *_LENGTHS]
    added = show([p**2 * r**2 <= s**2, s**2 <= r**2], given, [squared, squared.at(a=b, u=v)])
    by: list[Reason] = [added, ROOTS.at(a=p * r, b=s), ROOTS.at(a=s, b=r)]
    return show(
        [p * r <= s, s <= r],
        given,
        by,
        "two children: add the squares, and take roots",
        linear=True,
    )


def _keeps(tree: Tree, goal: Any, name: str) -> Step:
    """The steps of the induction over the levels."""
    at = {symbol.name: symbol for symbol in goal.symbols}
    if "v2" not in at:
        return show(goal.says, goal.given, name=name)
    given = [c >= 0, p * r <= s, s >= 0, c * s <= u]
    both = show([c * p * r <= u, u >= 0], given, name="two factors")
    e1, e2, v1, v2 = (at[name] for name in ("e1", "e2", "v1", "v2"))
    shared = {p: c**i, r: sqrt(e1 + e2), s: sqrt(v1**2 + v2**2)}
    block, (output,) = {x: v1, y: v2}, calls(tree.block_ratio().says)
    by: list[Reason] = [
        _two_children().at(shared, a=sqrt(e1), b=sqrt(e2), u=abs(v1), v=abs(v2)),
        both.at(shared, u=output.xreplace(block)),
        tree.block_ratio().at(block),
    ]
    return show(goal.says, goal.given, by, name)


@cache
def wedge(tree: Tree) -> Step:
    """What is needed of the angle's cosine."""
    angle = tree.angle
    says = [cos(angle) >= 0, cos(angle) <= 1, 1 - cos(angle) <= angle**2 / 2]
    by: list[Reason] = [folding.acute().at(t=angle), folding.cosine_gap().at(t=angle)]
    by.append(facts.EXP_RISES.at(s=log(2), t=sympy.expand_log(log(pi / angle))))
    return show(says, tree.acute, by, "the cosine of the wedge")


@cache
def ratio(tree: Tree) -> Step:
    """cosᵏ(angle)·‖x‖ ≤ g(x) ≤ ‖x‖, on all of ℝ^d."""
    (g,), norm, cosine = subject(tree).outputs, subject(tree).norm, cos(tree.angle)
    given = [d >= 2, equal(c, cosine), c >= 0, c <= 1]
    root = over_levels(body(g), norm.base, _invariant, given, partial(_keeps, tree))
    by: list[Reason] = [root.at(c=cosine), wedge(tree), unfolded(g)]
    says = [g >= cosine**k * norm, g <= norm, g >= 0, norm**2 >= 0, cosine**k >= 0]
    return show(says, [*tree.acute, *LEVELS], by, "the ratio of the tree")


@cache
def _bernoulli() -> Step:
    name = "Bernoulli's inequality: 1 − c^(i + 1) = c·(1 − c^i) + (1 − c), and c ≤ 1"
    return induction(i, 1 - c**i <= i * (1 - c), [c >= 0, c <= 1], name=name)


@cache
def small_loss(tree: Tree) -> Step:
    """1 − cosᵏ(angle) ≤ k·angle²/2."""
    by: list[Reason] = [_bernoulli().at({i: k, c: cos(tree.angle)}), wedge(tree)]
    return show(
        k * tree.angle**2 / 2 >= 1 - cos(tree.angle) ** k, tree.acute, by, "the loss of k levels"
    )


@cache
def on_the_ball(tree: Tree) -> Step:
    """The error is at most R·k·angle²/2."""
    (g,), norm, loss = subject(tree).outputs, subject(tree).norm, k * tree.angle**2 / 2
    by: list[Reason] = [INSIDE.at(p=norm**2), ratio(tree), small_loss(tree)]
    by.append(ABSOLUTE.at(a=loss, c=cos(tree.angle) ** k, r=norm, v=g))
    return show(
        abs(g - norm) <= R * loss,
        [*tree.acute, *LEVELS, norm**2 <= R**2],
        by,
        "the error of the tree",
    )


def _within(*given: Any, by: Any) -> list[Reason]:
    """The error is at most δ on the ball, where the conditions give n ≥ 2 and R·k·θ²/2 ≤ δ."""
    enough = show([n >= 2, R * k * THETA**2 / 2 <= delta], given, by, "the folds are enough")
    return [enough, on_the_ball(FOLDING)]


def _relative() -> list[Reason]:
    (g,), norm = subject(FOLDING).outputs, subject(FOLDING).norm
    powers = induction(i, [c**i >= 0, c**i <= 1], [c >= 0, c <= 1]).at({i: k, c: cos(THETA)})
    return [ratio(FOLDING), RELATIVE.at(c=SHRINKS, r=norm, v=g), powers, wedge(FOLDING)]


@cache
def carries() -> list[Reason]:
    """Each level but the last may carry a value through its n layers."""
    count = Carries(d)
    return [facts.CARRIES.at(d=d), ODD, SCALED.at(a=n, p=count, q=k - 1)]


_CORRECTED = n >= log2(pi) + log2(2 * k * R / delta) / 2


def _corrected() -> list[Reason]:
    return _within(n >= 2, _CORRECTED, by=[enough_folds(pi * sqrt(2 * k * R / delta))])


def _errors() -> str:
    bounds = (
        f"{float(1 - SHRINKS.subs({k: levels, n: count})):.9f} at d = {2**levels}, n = {count}"
        for levels, count in ((2, 4), (3, 5))
    )
    return f"On the unit ball, that bounds the error by {' and '.join(bounds)}."


@cache
def _recurrence() -> Step:
    says = [
        equal(amplification(sympy.S.One), 1),
        equal(amplification(k + 1), sqrt(2) * amplification(k) + 1),
    ]
    return show(says, name="the bracket of Eq. 32")


def _eq_32() -> list[Step]:
    by: list[Reason] = [SQUARE.at(a=a * v - b * u, b=1), ROOTS.at(a=a * u + b * v, b=r * s)]
    name = "the Cauchy–Schwarz inequality: the squares of its sides differ by (a·v − b·u)²"
    schwarz = show(a * u + b * v <= r * s, _LENGTHS, by, name)
    apart = show((r - s) ** 2 <= (a - u) ** 2 + (b - v) ** 2, _LENGTHS, [schwarz], linear=True)
    square = show(p**2 <= c**2, abs(p) <= c)
    root = show(abs(p) <= sqrt(2) * c, [c >= 0, p**2 <= 2 * c**2])
    given = [*_LENGTHS, abs(a - u) <= c, abs(b - v) <= c]
    by = [apart, square.at(p=a - u), square.at(p=b - v), root.at(p=r - s)]
    moved = show(abs(r - s) <= sqrt(2) * c, given, by, "the length moves little", linear=True)
    error, exact, fed = amplification(k) * delta, sqrt(a**2 + b**2), sqrt(u**2 + v**2)
    given = [abs(a - u) <= error, abs(b - v) <= error, abs(p - fed) <= delta]
    by = [moved.at(r=exact, s=fed, c=error), _recurrence()]
    return [show(abs(p - exact) <= amplification(k + 1) * delta, given, by, "one more level")]


@cache
def large_bracket() -> Step:
    by: list[Reason] = [_recurrence(), SCALED.at(a=amplification(k), p=1, q=sqrt(2))]
    return induction(k, amplification(k) >= k, by=by, name="the bracket is large")


@cache
def few_levels() -> Step:
    """The number of levels, beside log₂ d and beside d."""
    pairs = (2, d), (3, d), (5, d), (d, 2), (d, 4), (8, 9), (512, 625)
    by = [LOG2_RISES.at(s=low, t=high) for low, high in pairs]
    small = [Implies(d <= high, log2(d) <= top) for high, top in ((2, 1), (4, 2))]
    large = [Implies(d >= low, 4 * log2(d) >= e) for low, e in ((2, 4), (3, 6), (5, 9))]
    values = show([*small, *large], by=by, name="small logarithms: 2³ ≤ 3² and 2⁹ ≤ 5⁴")
    slow = show(2 * log2(d) <= d, d >= 4, [facts.LOG_CONCAVE.at(s=4, t=d)], "log₂ d is small")
    says = [3 * k <= 4 * log2(d), 2 * (k - 1) <= d - 1]
    return show(says, LEVELS, [values, slow], "the levels are few", linear=True)


_BY_DEPTH = 2 * delta <= R, n >= lemma_4_folds(delta).subs(d, k)
"""Lemma 4's own count, with the depth k in the place of d."""


def _depth() -> list[Reason]:
    least = R * pi * k / delta
    by: list[Reason] = [
        LOG2_RISES.at(s=least, t=R * pi * amplification(k) / delta),
        large_bracket(),
        enough_folds(least),
    ]
    two = facts.EXP_RISES.at(s=n * log(2), t=log(2))
    return _within(*_BY_DEPTH, by=[show(2**n >= least, _BY_DEPTH[1], by), two])


def _fold_counts() -> str:
    inputs, count = 54, ceiling(lemma_4_folds(sympy.Rational(1, 10)))
    levels = (inputs - 1).bit_length()
    printed, by_depth = (value(count, {d.name: x, R.name: 1}) for x in (inputs, levels))
    tight = build("norm", d=inputs, radius=1, delta="0.1", design="tight")
    return (
        f"At d = {inputs}, R = 1, δ = 0.1 the paper takes {printed} folds, its own induction "
        f"{by_depth}, and {tight.size.layers // levels} do, with a certified error of at most "
        f"{decimal_up(certify(tight, 'norm', 1).upper)}."
    )


def _tree(d: Any, n: Any) -> Any:
    """Lemma 4's binary tree on d inputs, whose blocks have n folds each."""
    return folds.tree(d, n)


def _on_tree(id: str, title: str, parameters: dict[Any, Any], **parts: Any) -> Claim:
    """A claim on Lemma 4's network, for every d ≥ 2."""
    return Claim(
        id,
        title,
        parameters={d: Integers(2)} | parameters,
        derived={k: LEVELS[1].rhs},
        build=_tree,
        lemmas=[SOME_LEVEL],
        target="norm",
        domain=(lambda R: Ball(R)) if R in parameters else Space(),
        **parts,
    )


_SIZES = {"layers": exactly(k * n), "neurons": NEURONS}

LEMMA_4 = (
    _on_tree(
        "lemma-4-corrected",
        "Lemma 4 holds with log₂ π + ½·log₂(2kR/δ) folds a block, where k = ⌈log₂ d⌉",
        {n: Integers(2), R: POSITIVE, delta: POSITIVE},
        about="statement",
        source="Lemma 4",
        printed="log₂(πR·c_d/δ) folds a block, where c_d grows like 2^(d/2)",
        hypotheses=[_CORRECTED],
        bounds={"error": delta} | _SIZES,
        proof={"error": _corrected, "neurons": carries},
    ),
    _on_tree(
        "lemma-4-depth",
        "The bound uses d where the induction gives the tree's depth k; that is Theorem 1's d²",
        {n: Integers(1), R: POSITIVE, delta: POSITIVE},
        about="proof step",
        source="Lemma 4, after Eq. 34",
        printed="The bracket of Eq. 32 at i = d",
        truth="It is valid but loose: i = ⌈log₂ d⌉ is enough",
        hypotheses=_BY_DEPTH,
        bounds={"error": delta},
        proof={"error": _depth},
        figures=_fold_counts,
    ),
    _on_tree(
        "lemma-4-sharp",
        "For n ≥ 2, the error is at most (1 − cosᵏθ)·‖x‖ on all of ℝ^d",
        {n: Integers(2)},
        source="Lemma 4",
        printed="An additive error that grows by √2 a level",
        bounds={"relative_error": 1 - SHRINKS} | _SIZES,
        proof={"relative_error": _relative, "neurons": carries},
        figures=_errors,
    ),
    Theorem(
        "eq-32",
        "If each block errs by at most δ, each level takes the error from one bracket to the next",
        steps=_eq_32,
        about="proof step",
        source="Eq. 32 and 33",
        printed="c_i = (2^⌊(i+1)/2⌋ − 1) + √2·(2^⌊i/2⌋ − 1)",
    ),
)
