"""Proofs about the tree of blocks, for every d and every number of folds: Lemma 4 and Eq. 32."""

from functools import cache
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
    Reason,
    Step,
    Subject,
    assuming,
    body,
    equal,
    facts,
    induction,
    over_levels,
    show,
    unfolded,
)
from foldproof.sources.paper import folding
from foldproof.sources.paper.folding import POSITIVE, THETA, enough_folds, n, x, y
from foldproof.targets import Ball, Space

k = sympy.Symbol("k", integer=True, positive=True)
a, b, c, p, r, u, v, w = sympy.symbols("a b c p r u v w", real=True)

LEVELS = d >= 2, equal(k, ceiling(log2(d)))
"""The tree has k levels."""
SOME_LEVEL = facts.LOG_RISES.at(s=2, t=d)
"""It gives k ≥ 1."""
SHRINKS = cos(THETA) ** k
NEURONS = (4 * (d - 1) + k - 1) * n + 1
"""A value is carried on all levels but the last, at worst."""


@cache
def subject() -> Subject:
    """Lemma 4's network."""
    with assuming({d: 2}):
        return Subject.of(folds.tree(d, n))


def _invariant(level: Any, leaves: Any, squares: Any, value: Any) -> list[Any]:
    length = sqrt(squares)
    bounds = [c**level * length <= abs(value), abs(value) <= length]
    return [squares >= 0, *bounds, Implies(level >= 1, value >= 0)]


def _keeps(goal: Any, name: str) -> Step:
    """The steps of the induction over the levels."""
    at = {symbol.name: symbol for symbol in goal.symbols}
    if "v2" not in at:
        return show(goal.says, goal.given, name=name)
    children = [p >= 0, a >= 0, b >= 0, p * a <= u, u <= a, p * b <= v, v <= b]
    lengths = [r >= 0, equal(r**2, a**2 + b**2), w >= 0, equal(w**2, u**2 + v**2)]
    squared = show([p**2 * a**2 <= u**2, u**2 <= a**2], children[:2] + children[3:5])
    pair = show(
        [p * r <= w, w <= r], [*children, *lengths], [squared, squared.at(a=b, u=v)], "two children"
    )
    both = show(c * p * r <= u, [c >= 0, p * r <= w, c * w <= u], name="two factors")
    e1, e2, v1, v2 = (at[name] for name in ("e1", "e2", "v1", "v2"))
    shared = {p: c**i, r: sqrt(e1 + e2), w: sqrt(v1**2 + v2**2)}
    block = {x: v1, y: v2}
    by: list[Reason] = [
        pair.at(shared, a=sqrt(e1), b=sqrt(e2), u=abs(v1), v=abs(v2)),
        both.at(shared, u=folding.block().xreplace(block)),
        folding.ratio().at(block),
    ]
    return show(goal.says, goal.given, by, name)


@cache
def _cosine() -> Step:
    by: list[Reason] = [folding.angle_range(), folding.acute().at(t=THETA)]
    return show([cos(THETA) >= 0, cos(THETA) <= 1], n >= 2, by)


@cache
def ratio() -> Step:
    """cosᵏθ·‖x‖ ≤ g(x) ≤ ‖x‖, on all of ℝ^d."""
    (g,), norm = subject().outputs, subject().norm
    given = [d >= 2, equal(c, cos(THETA)), c >= 0, c <= 1]
    root = over_levels(body(g), norm.base, _invariant, given, _keeps)
    by: list[Reason] = [root.at(c=cos(THETA)), _cosine(), unfolded(g)]
    return show(
        [g >= SHRINKS * norm, g <= norm, g >= 0, norm**2 >= 0, SHRINKS >= 0], [n >= 2, *LEVELS], by
    )


@cache
def small_loss() -> Step:
    """1 − cosᵏθ ≤ k·θ²/2."""
    bernoulli = induction(
        i, 1 - c**i <= i * (1 - c), [c >= 0, c <= 1], name="Bernoulli's inequality"
    )
    by: list[Reason] = [bernoulli.at({i: k, c: cos(THETA)}), _cosine(), folding.angle_range()]
    return show(k * THETA**2 / 2 >= 1 - SHRINKS, n >= 2, [*by, folding.cosine_gap().at(t=THETA)])


def _within(*given: Any, by: Any) -> list[Reason]:
    """The error is at most δ on the ball, where the conditions give n ≥ 2 and R·k·θ²/2 ≤ δ."""
    (g,), norm = subject().outputs, subject().norm
    small = show([n >= 2, R * k * THETA**2 / 2 <= delta], given, by)
    known = [R * w <= delta, 1 - c <= w, c * r <= v, v <= r, v >= 0, r <= R]
    scaled = show(abs(v - r) <= delta, known, name="on the ball")
    inside = show(sqrt(p) <= R, [p <= R**2, p >= 0]).at(p=norm**2)
    at = scaled.at(c=SHRINKS, r=norm, v=g, w=k * THETA**2 / 2)
    return [small, inside, ratio(), small_loss(), at]


def _relative() -> list[Reason]:
    (g,), norm = subject().outputs, subject().norm
    scaled = show(abs(v - r) <= (1 - c) * abs(r), [c * r <= v, v <= r, v >= 0])
    powers = induction(i, [c**i >= 0, c**i <= 1], [c >= 0, c <= 1])
    return [ratio(), scaled.at(c=SHRINKS, r=norm, v=g), powers.at({i: k, c: cos(THETA)}), _cosine()]


@cache
def carries() -> list[Reason]:
    """Each level but the last may carry a value through its n layers."""
    count = facts.CARRIES.says[0].lhs.func(d)
    few = show(count <= k - 1, LEVELS, [facts.CARRIES.at(d=d)])
    odd = show(d - 2 * sympy.floor(d / 2) <= 1)
    return [few, odd, show(n * c <= n * p, c <= p).at(c=count, p=k - 1)]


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
    lengths = [r >= 0, equal(r**2, a**2 + b**2), w >= 0, equal(w**2, u**2 + v**2)]
    schwarz = show(a * u + b * v <= r * w, lengths, name="the Cauchy–Schwarz inequality")
    apart = show((r - w) ** 2 <= (a - u) ** 2 + (b - v) ** 2, lengths, [schwarz])
    square = show(p**2 <= c**2, abs(p) <= c)
    root = show(abs(p) <= sqrt(2) * c, [c >= 0, p**2 <= 2 * c**2])
    by: list[Reason] = [apart, square.at(p=a - u), square.at(p=b - v), root.at(p=r - w)]
    moved = show(abs(r - w) <= sqrt(2) * c, [*lengths, abs(a - u) <= c, abs(b - v) <= c], by)
    error, exact, fed = amplification(k) * delta, sqrt(a**2 + b**2), sqrt(u**2 + v**2)
    given = [abs(a - u) <= error, abs(b - v) <= error, abs(p - fed) <= delta]
    by = [moved.at(r=exact, w=fed, c=error), _recurrence()]
    return [show(abs(p - exact) <= amplification(k + 1) * delta, given, by)]


@cache
def large_bracket() -> Step:
    return induction(k, amplification(k) >= k, by=[_recurrence()])


_BY_DEPTH = 2 * delta <= R, n >= lemma_4_folds(delta).subs(d, k)
"""Lemma 4's own count, with the depth k in the place of d."""


def _depth() -> list[Reason]:
    least = R * pi * k / delta
    by: list[Reason] = [
        facts.LOG_RISES.at(s=least, t=R * pi * amplification(k) / delta),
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
