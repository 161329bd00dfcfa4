"""Proofs for every Lipschitz function f: Lemma 5, the knots of Lemma 1, and Theorem 1."""

from functools import cache
from typing import Any

import sympy
from sympy import Implies, ceiling, floor, log, pi, sqrt

from foldproof.claims import Theorem
from foldproof.constructions import L, R, amplification, d, delta, lemma_4_folds
from foldproof.network.calculus import affine, compose, relu, rounded, series
from foldproof.numbers.symbolic import log2
from foldproof.proofs import INDEX as i
from foldproof.proofs import (
    Reason,
    Step,
    Subject,
    body,
    equal,
    facts,
    induction,
    next_turn,
    show,
    unfolded,
)
from foldproof.sources.paper import tree
from foldproof.sources.paper.folding import BLOCK, THETA, counted, enough_folds, n
from foldproof.sources.paper.tree import LEVELS, NORM, SHRINKS, TREE, k

f = facts.f
w = sympy.Symbol("w", integer=True, positive=True)
h = sympy.Symbol("h", positive=True)
a, c, p, q, r, t, u, v, y = sympy.symbols("a c p q r t u v y", real=True)


def _bend(f: Any, knot: Any, width: Any) -> Any:
    return (f(knot + width) - 2 * f(knot) + f(knot - width)) / width


def interpolant(f: Any, start: Any, width: Any, cells: Any) -> Any:
    """Lemma 5's network: the broken line through f at the ends of equal cells."""

    def term(i: Any) -> Any:
        knot = start + i * width
        return compose(affine(rounded([[_bend(f, knot, width)]])), relu([[1]], rounded([-knot])))

    return compose(affine([[1]], rounded([f(start)])), series(term, cells + 1))


LINE = Subject.of(interpolant(f, a, h, w))
(x,), (g,) = LINE.point, LINE.outputs
_FITS = facts.Lipschitz(L, a, a + w * h)
_RADIAL = facts.Lipschitz(L, 0, R)


def _slope(s: Any, t: Any, on: Any = _FITS) -> Any:
    return facts.SLOPE.at(s=s, t=t, **dict(zip("Lab", on.args, strict=True)))


def _flat(t: Any, on: Any = _FITS) -> Any:
    return facts.FLAT.at(t=t, **dict(zip("Lab", on.args, strict=True)))


def _sum(terms: Any, at: Any) -> Any:
    """The sum of the first terms at a point, without the constant f(a)."""
    whole = body(g) - f(a)
    return whole.func(terms, at, *whole.args[2:])


_KNOT = a + (i - 1) * h
"""The last knot among the first i terms."""


@cache
def _partial_sums() -> Step:
    """Up to its last knot a partial sum is near f, and then it follows the next chord."""
    chord = equal(h * v, h * p + t * (q - p))
    given = [chord, t >= 0, t <= h, abs(u - p) <= L * t, abs(u - q) <= L * (h - t)]
    near = show(abs(v - u) <= L * h / 2, given, name="a chord")
    total, left, right = f(a) + _sum(i, x), f(_KNOT), f(_KNOT + h)
    ahead = Implies(x >= _KNOT, equal(total, left + (x - _KNOT) * (right - left) / h))
    ahead = induction(
        i, ahead, _FITS, base=[unfolded(_sum(i, x)), _flat(a - h)], by=[next_turn(_sum(i, x))]
    )
    behind = Implies(x <= _KNOT, abs(total - f(x)) <= L * h / 2)
    by: list[Reason] = [ahead, _slope(x, _KNOT), _slope(x, _KNOT + h)]
    by.append(near.at(v=total, u=f(x), p=left, q=right, t=x - _KNOT))
    cell = show(abs(total - f(x)) <= L * h / 2, [_FITS, x >= _KNOT, x <= _KNOT + h], by)
    by = [next_turn(_sum(i, x)), cell]
    behind = induction(i, behind, _FITS, base=[unfolded(_sum(i, x)), _flat(x)], by=by)
    return show([*ahead.says, *behind.says], _FITS, [ahead, behind])


@cache
def _error() -> Step:
    by: list[Reason] = [
        _partial_sums().at({i: w + 1}),
        unfolded(g),
        _flat(x),
        _flat(a + (w + 1) * h),
    ]
    return show(abs(g - f(x)) <= L * h / 2, _FITS, by)


@cache
def _steepness() -> Step:
    """The network is L-Lipschitz."""
    chord = [equal(h * (v - u), t * (q - p)), t >= 0, abs(q - p) <= L * h]
    gentle = show(abs(v - u) <= L * t, chord, name="a chord")
    knot, ahead = _KNOT + h, _partial_sums().at({i: i + 1})
    rise = abs(_sum(i + 1, y) - _sum(i + 1, x))
    at = {"t": y - x, "p": f(knot), "q": f(knot + h), "u": _sum(i + 1, x), "v": _sum(i + 1, y)}
    past, by = [_FITS, knot <= x, x <= y], [ahead, _partial_sums().at({i: i + 1, x: y})]
    line = show(equal(h * (at["v"] - at["u"]), at["t"] * (at["q"] - at["p"])), past, by)
    beyond = show(rise <= L * (y - x), past, [line, _slope(knot + h, knot), gentle.at(**at)])
    every = induction(
        i,
        abs(_sum(i, y) - _sum(i, x)) <= L * (y - x),
        [_FITS, x <= y],
        base=[unfolded(_sum(i, z)) for z in (x, y)],
        by=[beyond, beyond.at({x: knot}), *(next_turn(_sum(i, z)) for z in (x, y, knot))],
        hypothesis=[{}, {y: knot}],
    )
    other = g.xreplace({x: y})
    ends: list[Reason] = [every.at({i: w + 1}), unfolded(g), unfolded(other)]
    return show(abs(other - g) <= L * (y - x), [_FITS, x <= y], ends)


def _lemma_5() -> list[Step]:
    signed, cells = facts.Lipschitz(L, -R, R), equal(w, ceiling(R * L / delta))
    given = [signed, cells, equal(a, -R), equal(h, 2 * R / w)]
    fits = show([_FITS, L * h / 2 <= delta], given)
    by: list[Reason] = [_slope(t + h, t, signed), _slope(t, t - h, signed)]
    bend = show(abs(_bend(f, t, h)) <= 2 * L, signed, by)
    by = [_flat(x, signed), *(_slope(z, 0, signed) for z in (x, R, -R))]
    return [
        show(abs(g - f(x)) <= delta, given, [fits, _error()]),
        show(_steepness().says, [*given, x <= y], [fits, _steepness()]),
        bend,
        counted(LINE.network, "neurons", "≤", 3 * R * L / delta, [cells, delta <= R * L]),
        show(abs(f(0) - f(x)) <= delta, [signed, delta >= R * L], by),
    ]


def _knots() -> list[Step]:
    given = [p >= 0, p <= 1, abs(u - y) <= c, abs(v - y) <= c]
    mean = show(abs((1 - p) * u + p * v - y) <= c, given, name="a mean")
    m, j = sympy.Symbol("m", integer=True, positive=True), sympy.Symbol("j", integer=True)
    units = equal(m, floor(3 * R * L / delta))
    narrow = show(L * R / m < 2 * delta / 3, units)
    left, right = j * R / m, (j + 1) * R / m
    cell = [_RADIAL, units, left <= r, r <= right, p >= 0, p <= 1]
    ends = [abs(f(end) - f(r)) <= L * R / m for end in (left, right)]
    near = show(ends, cell, [_slope(end, r, _RADIAL) for end in (left, right)])
    by: list[Reason] = [narrow, near, mean.at(u=f(left), v=f(right), y=f(r), c=L * R / m)]
    return [show(abs((1 - p) * f(left) + p * f(right) - f(r)) < 2 * delta / 3, cell, by)]


@cache
def _homogeneity() -> Step:
    moved = abs(f(v) - f(r)) <= L * sqrt(delta)
    shrunk = [c * r <= v, v <= r, v >= 0, c >= 0, R * (1 - c) <= t]
    says = [Implies(r <= R, r - v <= t), Implies(r >= R, R - v <= t)]
    near = show(says, [*shrunk, t > 0], name="inside the ball, and outside")
    by: list[Reason] = [
        near.at(t=sqrt(delta)),
        _slope(v, r, _RADIAL),
        _slope(v, R, _RADIAL),
        _flat(r, _RADIAL),
        _flat(v, _RADIAL),
    ]
    anywhere = show(moved, [_RADIAL, *shrunk[:-1], R * (1 - c) <= sqrt(delta)], by)
    (norm,) = TREE.outputs
    given = [_RADIAL, n >= 2, *LEVELS, sqrt(delta) >= R * (1 - SHRINKS)]
    by = [tree.ratio(), anywhere.at(c=SHRINKS, r=NORM, v=norm)]
    return show(abs(f(norm) - f(NORM)) <= L * sqrt(delta), given, by)


def _theorem_1() -> list[Step]:
    parts = LINE.network, TREE.network
    deep = Subject.of(compose(*parts), named={*parts, BLOCK.network})
    (whole,), (norm,), span = deep.outputs, TREE.outputs, log2(R / sqrt(delta))
    cells = equal(w, ceiling(R * L / delta))
    reach = sympy.Max(R / sqrt(delta), 1, evaluate=False)
    folds = equal(n, 3 + ceiling(log2(k * reach) / 2))
    head = [_RADIAL, cells, equal(a, 0), equal(h, R / w)]
    fits = show([_FITS, L * h <= delta], head)

    by: list[Reason] = [facts.LOG_RISES.at(s=z, t=k * reach) for z in (1, k * R / sqrt(delta))]
    many = show([n >= 2, n >= 3 + log2(k * R / sqrt(delta)) / 2], folds, by)
    least = 8 * sqrt(k * R / sqrt(delta))
    fine = show(R * k * THETA**2 / 2 <= sqrt(delta), many.says[1], [enough_folds(least)])
    small = show([n >= 2, sqrt(delta) >= R * (1 - SHRINKS)], folds, [many, fine, tree.small_loss()])
    by = [unfolded(whole), fits, small, _error().at({x: norm}), _homogeneity()]
    error = show(abs(whole - f(NORM)) <= delta / 2 + L * sqrt(delta), [*head, *LEVELS, folds], by)

    given = [*LEVELS, cells, folds, sqrt(delta) <= R]
    by = [
        facts.LOG_RISES.at(s=k * reach, t=k * R / sqrt(delta)),
        facts.LOG_RISES.at(s=1, t=R / sqrt(delta)),
    ]
    by += [
        facts.LOG_CONCAVE.at(s=1, t=k),
        tree.few_levels(),
        facts.LOG_RISES.at(s=2, t=d),
        facts.CARRIES.at(d=d),
    ]
    says = [n <= 4 + (log2(k) + span) / 2, n <= 3 * (d + span), k <= 2 * log2(d), k <= d - 1]
    few = show(says, given, by)
    by, units = [few, facts.CARRIES.at(d=d)], R * L / delta + 2
    return [
        error,
        show(says[:2], given, [few]),
        counted(deep.network, "layers", "≤", 2 * log2(d) * n + 1, given, by),
        counted(deep.network, "neurons", "≤", 6 * d * n + units, given, by),
        counted(deep.network, "weights", "≤", 22 * d * n + 4 * units, given, [*by, many]),
    ]


def _order() -> list[Step]:
    folds, span, bracket = lemma_4_folds(sqrt(delta)), log2(R / sqrt(delta)), amplification(d)
    halves = [facts.EXP_RISES.at(s=floor(x / 2) * log(2), t=d * log(2)) for x in (d, d + 1)]
    size = show([bracket >= 1, bracket <= 3 * 2**d], by=[tree.large_bracket().at(k=d), *halves])
    by: list[Reason] = [
        size,
        facts.LOG_RISES.at(s=R * pi * bracket / sqrt(delta), t=16 * R * 2**d / sqrt(delta)),
    ]
    given = [d >= 2, sqrt(delta) <= R]
    block = show(
        [folds <= span + 3 * d, span >= 0], given, [*by, facts.LOG_RISES.at(s=1, t=R / sqrt(delta))]
    )
    says = [c * p <= q * r]
    scaled = show(says, [c >= 0, c <= q, p <= r, r >= 0], name="a product")
    totals = (log2(d), log2(d)), (8 * (d - 1), 8 * d)
    by = [
        block,
        facts.LOG_RISES.at(s=1, t=d),
        *(scaled.at(c=x, q=top, p=folds, r=span + 3 * d) for x, top in totals),
    ]
    return [
        show(
            [folds <= span + 3 * d, *(x * folds <= top * (span + 3 * d) for x, top in totals)],
            given,
            by,
        )
    ]


KNOTS = Theorem(
    "lemma-1-knots",
    "Knots at (jR/m)² repair the proof: with m = ⌊3RL/δ⌋, every chord is within 2δ/3 of f",
    steps=_knots,
    about="construction",
    source="Lemma 1",
    printed="Lemma 5 applied to f(√s)",
)

LEMMA_5 = Theorem(
    "lemma-5-general",
    "Lemma 5 holds for every L-Lipschitz f, with ⌈RL/δ⌉ + 1 units, or with none if δ ≥ RL",
    steps=_lemma_5,
    source="Lemma 5",
    printed="h = a + Σ α·σ(x − β) with at most 3RL/δ terms and |α| ≤ 2L is L-Lipschitz, within δ",
)

THEOREM_1 = (
    Theorem(
        "theorem-1-general",
        "Theorem 1 holds for every L-Lipschitz profile and every d ≥ 2, with smaller orders",
        steps=_theorem_1,
        source="Theorem 1",
        printed="O(d·log₂ d + log₂ d·log₂(R/√δ)) layers, O(d² + d·log₂(R/√δ) + 3RL/δ) neurons and "
        "weights, error below δ + L√δ",
    ),
    Theorem(
        "theorem-1-homogeneity",
        "The norm network's error is relative, which carries Theorem 1 beyond the ball",
        steps=lambda: [_homogeneity()],
        about="proof step",
        source="Proof of Theorem 1",
        printed="Nothing on ‖x‖ > R",
    ),
    Theorem(
        "theorem-1-order",
        "The explicit counts, to which theorem-1 and corollary-2 are held, have the orders stated",
        steps=_order,
        about="proof step",
        source="Theorem 1 and Corollary 2",
        printed="O(d² + d·log₂(R/√δ) + 3RL/δ) neurons and weights",
    ),
)
