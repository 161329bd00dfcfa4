"""Proofs for every Lipschitz function f: Lemma 5, the knots of Lemma 1, and Theorem 1."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy
from sympy import Implies, ceiling, floor, log, pi, sqrt

from foldproof.claims import Claim, Integers, Lipschitz, Reals, Theorem, exactly
from foldproof.constructions import L, R, amplification, d, delta, folds, lemma_4_folds
from foldproof.constructions.splines import interpolant
from foldproof.network.calculus import compose
from foldproof.numbers.symbolic import log2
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
    next_turn,
    show,
    unfolded,
)
from foldproof.sources.paper import tree
from foldproof.sources.paper.folding import POSITIVE, THETA, enough_folds, n, x, y
from foldproof.sources.paper.tree import LEVELS, SHRINKS, k
from foldproof.targets import Space

f = facts.f
m, w = sympy.symbols("m w", integer=True, positive=True)
j = sympy.Symbol("j", integer=True)
h = sympy.Symbol("h", positive=True)
c, p, q, r, t, u, v, z = sympy.symbols("c p q r t u v z", real=True)

_SIGNED, _RADIAL = facts.Lipschitz(L, -R, R), facts.Lipschitz(L, 0, R)


def _slope(s: Any, t: Any, on: Any) -> Reason:
    return facts.SLOPE.at(s=s, t=t, **dict(zip("Lab", on.args, strict=True)))


def _flat(t: Any, on: Any) -> Reason:
    return facts.FLAT.at(t=t, **dict(zip("Lab", on.args, strict=True)))


@dataclass(frozen=True)
class _Line:
    """The interpolant of f on w cells of width h. Its units start at one end, in the `way` ±1."""

    low: Any
    way: int

    @cached_property
    def g(self) -> Any:
        return Subject.of(interpolant(f, self.low, h, w, mirrored=self.way < 0)).outputs[0]

    @property
    def fits(self) -> Any:
        return facts.Lipschitz(L, self.low, self.low + w * h)

    def knot(self, unit: Any) -> Any:
        return self.low + h * (unit if self.way > 0 else w - unit)

    def sum(self, units: Any, at: Any) -> Any:
        """The sum of the first units at a point, without the constant."""
        whole = body(self.g) - f(self.knot(0))
        return whole.func(units, at, *whole.args[2:])

    @cached_property
    def partial_sums(self) -> Step:
        """The first i units follow the next chord from their last knot on, and are near f until
        that chord ends."""
        chord = equal(h * v, h * p + t * (q - p))
        given = [chord, t >= 0, t <= h, abs(u - p) <= L * t, abs(u - q) <= L * (h - t)]
        near = show(abs(v - u) <= L * h / 2, given, name="a chord")
        fits, last, following, so_far = self.fits, self.knot(i - 1), self.knot(i), self.sum(i, x)
        total, past = f(self.knot(0)) + so_far, self.way * (x - last)
        ahead = Implies(past >= 0, equal(total, f(last) + past * (f(following) - f(last)) / h))
        base = [unfolded(so_far), _flat(self.knot(-1), fits)]
        ahead = induction(i, ahead, fits, base=base, by=[next_turn(so_far)])
        close = abs(total - f(x)) <= L * h / 2
        by: list[Reason] = [ahead, _slope(x, last, fits), _slope(x, following, fits)]
        by.append(near.at(v=total, u=f(x), p=f(last), q=f(following), t=past))
        cell = show(close, [fits, past >= 0, past <= h], by)
        base, by = [unfolded(so_far), _flat(x, fits)], [next_turn(so_far), cell]
        behind = induction(i, Implies(past <= 0, close), fits, base=base, by=by)
        return show([*ahead.says, Implies(past <= h, close)], fits, [ahead, behind, cell])

    @cached_property
    def error(self) -> Step:
        """The mirrored line has no unit at its low end, and is for x from there on."""
        given = [self.fits]
        by: list[Reason] = [self.partial_sums.at({i: w}), unfolded(self.g)]
        if self.way > 0:
            by[0] = self.partial_sums.at({i: w + 1})
            by += [_flat(x, self.fits), _flat(self.knot(w + 1), self.fits)]
        else:
            given.append(x >= self.low)
        return show(abs(self.g - f(x)) <= L * h / 2, given, by)


_LINE, _HEAD = _Line(-R, 1), _Line(sympy.S.Zero, -1)
_CELLS = ceiling(R * L / delta)
_BEND = (f(t + h) - 2 * f(t) + f(t - h)) / h
"""The α of a unit whose knot is t."""


def _fitted() -> Step:
    given = [_SIGNED, equal(w, _CELLS), equal(h, 2 * R / w)]
    return show([_LINE.fits, L * h / 2 <= delta], given)


def _steepness() -> list[Reason]:
    """The network is L-Lipschitz."""
    chord = [equal(h * (v - u), t * (q - p)), t >= 0, abs(q - p) <= L * h]
    gentle = show(abs(v - u) <= L * t, chord, name="a chord")
    fits, knot, total, sums = _LINE.fits, _LINE.knot(i), _LINE.sum, _LINE.partial_sums
    at = {"t": y - x, "p": f(knot), "q": f(knot + h), "u": total(i + 1, x), "v": total(i + 1, y)}
    past, by = [fits, knot <= x, x <= y], [sums.at({i: i + 1}), sums.at({i: i + 1, x: y})]
    line = show(equal(h * (at["v"] - at["u"]), at["t"] * (at["q"] - at["p"])), past, by)
    reasons = [line, _slope(knot + h, knot, fits), gentle.at(**at)]
    beyond = show(abs(at["v"] - at["u"]) <= L * (y - x), past, reasons)
    every = induction(
        i,
        abs(total(i, y) - total(i, x)) <= L * (y - x),
        [fits, x <= y],
        base=[unfolded(total(i, e)) for e in (x, y)],
        by=[beyond, beyond.at({x: knot}), *(next_turn(total(i, e)) for e in (x, y, knot))],
        hypothesis=[{}, {y: knot}],
    )
    return [_fitted(), every.at({i: w + 1}), *(unfolded(_LINE.g.xreplace({x: e})) for e in (x, y))]


def _spread() -> list[Reason]:
    """f(0) is within RL of f, so for δ ≥ RL no unit is needed."""
    return [_flat(t, _SIGNED), *(_slope(e, 0, _SIGNED) for e in (t, R, -R))]


def _knots() -> list[Step]:
    given = [p >= 0, p <= 1, abs(u - z) <= c, abs(v - z) <= c]
    mean = show(abs((1 - p) * u + p * v - z) <= c, given, name="a mean")
    units = equal(m, floor(3 * R * L / delta))
    narrow = show(L * R / m < 2 * delta / 3, units)
    left, right = j * R / m, (j + 1) * R / m
    cell = [_RADIAL, units, left <= r, r <= right, p >= 0, p <= 1]
    ends = [abs(f(end) - f(r)) <= L * R / m for end in (left, right)]
    near = show(ends, cell, [_slope(end, r, _RADIAL) for end in (left, right)])
    by: list[Reason] = [narrow, near, mean.at(u=f(left), v=f(right), z=f(r), c=L * R / m)]
    return [show(abs((1 - p) * f(left) + p * f(right) - f(r)) < 2 * delta / 3, cell, by)]


def _homogeneity() -> Step:
    """For a v that is between c·r and r."""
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
    return show(moved, [_RADIAL, *shrunk[:-1], R * (1 - c) <= sqrt(delta)], by)


def _chords(f: Any, R: Any, h: Any, w: Any) -> Any:
    """The chords of f on w cells of width h from −R on, in one layer."""
    return interpolant(f, -R, h, w)


def _radial(f: Any, d: Any, n: Any, h: Any, w: Any) -> Any:
    """Lemma 4's tree with n folds in a block, and then the chords of f on w cells of width h."""
    return compose(interpolant(f, 0, h, w, mirrored=True), folds.tree(d, n))


_REACH = sympy.Max(R / sqrt(delta), 1, evaluate=False)
_FOLDS = 3 + ceiling(log2(k * _REACH) / 2)


def _theorem_1() -> list[Reason]:
    with assuming({d: 2}):
        (whole,) = Subject.of(_radial(f, d, n, h, w)).outputs
    (g,), norm, chosen = tree.subject().outputs, tree.subject().norm, equal(n, _FOLDS)
    head = [_RADIAL, equal(w, _CELLS), equal(h, R / w)]
    fits = show([_HEAD.fits, L * h <= delta], head)

    by: list[Reason] = [facts.LOG_RISES.at(s=e, t=k * _REACH) for e in (1, k * R / sqrt(delta))]
    many = show([n >= 2, n >= 3 + log2(k * R / sqrt(delta)) / 2], chosen, by)
    least = 8 * sqrt(k * R / sqrt(delta))
    fine = show(R * k * THETA**2 / 2 <= sqrt(delta), many.says[1], [enough_folds(least)])
    says = [n >= 2, sqrt(delta) >= R * (1 - SHRINKS)]
    small = show(says, chosen, [many, fine, tree.small_loss()])
    by = [small, tree.ratio(), unfolded(g), _homogeneity().at(c=SHRINKS, r=norm, v=body(g))]
    says = [abs(f(body(g)) - f(norm)) <= L * sqrt(delta), body(g) >= 0]
    moved = show(says, [_RADIAL, *LEVELS, chosen], by)
    fed = {x: body(g)}
    return [moved, fits, unfolded(whole), _HEAD.error.at(fed), unfolded(_HEAD.g.xreplace(fed))]


def _order() -> list[Step]:
    count, span, bracket = lemma_4_folds(sqrt(delta)), log2(R / sqrt(delta)), amplification(d)
    halves = [facts.EXP_RISES.at(s=floor(e / 2) * log(2), t=d * log(2)) for e in (d, d + 1)]
    size = show([bracket >= 1, bracket <= 3 * 2**d], by=[tree.large_bracket().at(k=d), *halves])
    by: list[Reason] = [
        size,
        facts.LOG_RISES.at(s=R * pi * bracket / sqrt(delta), t=16 * R * 2**d / sqrt(delta)),
    ]
    given = [d >= 2, sqrt(delta) <= R]
    block = show(
        [count <= span + 3 * d, span >= 0], given, [*by, facts.LOG_RISES.at(s=1, t=R / sqrt(delta))]
    )
    says = [c * p <= q * r]
    scaled = show(says, [c >= 0, c <= q, p <= r, r >= 0], name="a product")
    totals = (log2(d), log2(d)), (8 * (d - 1), 8 * d)
    by = [
        block,
        facts.LOG_RISES.at(s=1, t=d),
        *(scaled.at(c=e, q=top, p=count, r=span + 3 * d) for e, top in totals),
    ]
    return [
        show(
            [count <= span + 3 * d, *(e * count <= top * (span + 3 * d) for e, top in totals)],
            given,
            by,
        )
    ]


KNOTS = Theorem(
    "lemma-1-knots",
    "Knots at (jR/m)² repair the proof: with m = ⌊3RL/δ⌋, every chord is within 2δ/3 of f",
    steps=_knots,
    example={R: 1, L: 1, delta: 1, j: 0, r: 0},
    about="construction",
    source="Lemma 1",
    printed="Lemma 5 applied to f(√s)",
)

_SCALES = {R: POSITIVE, L: POSITIVE, delta: POSITIVE}

LEMMA_5 = Claim(
    "lemma-5-general",
    "Lemma 5 holds for every L-Lipschitz f, with ⌈RL/δ⌉ + 1 units, or with none if δ ≥ RL",
    about="statement",
    source="Lemma 5",
    printed="h = a + Σ α·σ(x − β) with at most 3RL/δ terms and |α| ≤ 2L is L-Lipschitz, within δ",
    parameters=_SCALES | {t: Reals(-sympy.oo, sympy.oo), f: Lipschitz(L, (-R, R))},
    derived={w: _CELLS, h: 2 * R / w},
    hypotheses=[delta <= R * L],
    build=_chords,
    target=f,
    domain=Space(),
    measures={"w + 1": w + 1, "|α| at a knot t": abs(_BEND), "|f(t) − f(0)|": abs(f(t) - f(0))},
    bounds={
        "error": delta,
        "lipschitz": L,
        "layers": 1,
        "neurons": exactly(w + 1),
        "w + 1": 3 * R * L / delta,
        "|α| at a knot t": 2 * L,
        "|f(t) − f(0)|": R * L,
    },
    proof={
        "error": lambda: [_fitted(), _LINE.error],
        "lipschitz": _steepness,
        "|α| at a knot t": lambda: [_slope(t + h, t, _SIGNED), _slope(t, t - h, _SIGNED)],
        "|f(t) − f(0)|": _spread,
    },
)

THEOREM_1 = (
    Claim(
        "theorem-1-general",
        "Theorem 1 holds for every L-Lipschitz profile and every d ≥ 2, with smaller orders",
        about="statement",
        source="Theorem 1",
        printed="O(d·log₂ d + log₂ d·log₂(R/√δ)) layers, O(d² + d·log₂(R/√δ) + 3RL/δ) neurons and "
        "weights, error below δ + L√δ",
        parameters={d: Integers(2)} | _SCALES | {f: Lipschitz(L, (0, R))},
        derived={k: LEVELS[1].rhs, n: _FOLDS, w: _CELLS, h: R / w},
        build=_radial,
        target="f(r)",
        domain=Space(),
        bounds={
            "error": delta / 2 + L * sqrt(delta),
            "layers": exactly(k * n + 1),
            "neurons": tree.NEURONS + w,
            "weights": (16 * (d - 1) + 2 * (k - 1)) * n + 2 * w,
        },
        lemmas=[tree.SOME_LEVEL, facts.LOG_RISES.at(s=1, t=k * _REACH)],
        proof={"error": _theorem_1, "neurons": tree.carries, "weights": tree.carries},
    ),
    Theorem(
        "theorem-1-homogeneity",
        "An error that is relative, as that of lemma-4-sharp, carries Theorem 1 beyond the ball",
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
