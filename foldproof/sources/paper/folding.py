"""Proofs about folds: Lemma 2, and the exact error of Lemma 3's network."""

from functools import cache
from typing import Any

import sympy
from sympy import And, Implies, acos, cos, pi, sin, sqrt

from foldproof.claims import Claim, Integers, Reals, Theorem, exactly
from foldproof.constructions import R, delta, folds
from foldproof.network.calculus import identity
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
from foldproof.sources.paper.algebra import ABSOLUTE, INSIDE, POWER, ROOTS, SCALED, TIMES
from foldproof.targets import Ball, Space

n = sympy.Symbol("n", integer=True, positive=True)
"""The folds in a block. The paper calls it f."""
THETA = pi / 2 ** (n - 1)
"""The angle of the n-th fold's line, and of the wedge that n folds leave."""
nu = sympy.Symbol("nu", integer=True, positive=True)
"""The turns in Ben-Tal and Nemirovski's block."""
PHI = pi / 2 ** (nu + 1)
"""The angle of the wedge that they leave."""
POSITIVE = Reals(0, sympy.oo)

c, s, p, q, r, t, u, v, U, V, lx, ly = sympy.symbols("c s p q r t u v U V lx ly", real=True)
x, y = Subject.of(identity(2)).point
LENGTH = sqrt(x**2 + y**2)
_ALONG, _ACROSS = c * u + s * v, abs(s * u - c * v)
"""The coordinates of (u, v) along the line through (c, s), and its distance from that line."""


@cache
def block() -> Any:
    """The output g(x, y, n) of Lemma 3's network."""
    return Subject.of(folds.block(n)).outputs[0]


@cache
def turning_block() -> Any:
    """The output g(x, y, ν) of Ben-Tal and Nemirovski's block."""
    return Subject.of(folds.turning_block(nu)).outputs[0]


def _reflection(lx: Any, ly: Any) -> list[str]:
    """A point stays where l·x^⊥ ≥ 0. Any other moves across the line by twice its distance."""
    beyond = f"min(({ly})*x - ({lx})*y, 0)"
    return [f"x - 2*({ly})*{beyond}", f"y + 2*({lx})*{beyond}"]


def _lemma_2() -> list[Reason]:
    outputs, side = Subject.of(folds.fold(lx, ly)).outputs, ly * x - lx * y
    mirror = x - 2 * ly * side, y + 2 * lx * side
    unit, by = equal(lx**2 + ly**2, 1), [unfolded(outputs[0])]
    by.append(_folded().at(c=lx, s=ly, u=x, v=y, U=outputs[0], V=outputs[1]))
    by += [TIMES.at(a=e, p=unit.lhs, q=1) for e in (x, y)]
    return [
        show(map(equal, outputs, (x, y)), [unit, side >= 0], by, "on one side, a point stays"),
        show(map(equal, outputs, mirror), [unit, side <= 0], by, "on the other, it is reflected"),
    ]


def _state(turns: Any, *point: Any) -> list[Any]:
    """The two coordinates after so many folds."""
    return [z(turns, *point) for z in body(block()).definition.functions]


@cache
def _folded() -> Step:
    """What one fold about the line through (c, s) makes of (u, v)."""
    outputs = map(body, Subject.of(folds.fold(c, s)).outputs)
    given = [equal(W, e.xreplace({x: u, y: v})) for W, e in zip((U, V), outputs, strict=True)]
    says = [equal(U, c * _ALONG + s * _ACROSS), equal(V, s * _ALONG - c * _ACROSS)]
    return show(says, given, name="one fold: σ(t) − σ(−t) = t and σ(t) + σ(−t) = |t|")


@cache
def acute() -> Step:
    """The cosine and sine of an angle up to a right angle, and the cosine of twice that angle."""
    says = [cos(t) >= 0, sin(t) >= 0, equal(cos(t) ** 2 + sin(t) ** 2, 1)]
    says.append(equal(cos(2 * t), cos(t) ** 2 - sin(t) ** 2))
    by: list[Reason] = [facts.PYTHAGORAS.at(t=t), facts.SINE.at(t=t), facts.ANGLE_SUM.at(s=t, t=t)]
    by += [facts.COSINE_FALLS.at(s=t, t=pi / 2), facts.RIGHT_ANGLE.at(t=pi / 2)]
    return show(says, [t >= 0, t <= pi / 2], by, "an acute angle")


@cache
def cosine_gap() -> Step:
    by: list[Reason] = [acute().at(t=t / 2), facts.SINE.at(t=t / 2)]
    return show(
        1 - cos(t) <= t**2 / 2, [t >= 0, t <= pi], by, "the gap of the cosine: it is 2·sin²(t/2)"
    )


def _wedge(u: Any, v: Any, cosine: Any) -> list[Any]:
    """(u, v) has the length r, and an angle between 0 and the one with this cosine."""
    return [equal(u**2 + v**2, r**2), v >= 0, u >= r * cosine]


_LINE = equal(c**2 + s**2, 1), c >= 0, s >= 0, r >= 0


@cache
def _turned() -> Step:
    """Along and across the middle line (c, s) of a wedge, a point has coordinates in its half."""
    wedge = [*_LINE, equal(t, c**2 - s**2), *_wedge(u, v, t)]
    by: list[Reason] = [ROOTS.at(a=u, b=r), SCALED.at(a=r - u, p=0, q=u - r * t)]
    why = "its height: the two sides differ by (r − u)·(u − r·t)"
    high = show((c * (r - u)) ** 2 <= (s * v) ** 2, wedge, by, why)
    by = [high, ROOTS.at(a=c * (r - u), b=s * v), SCALED.at(a=s, p=0, q=v)]
    given = [*wedge, equal(p, _ALONG), equal(q, _ACROSS)]
    name = "near the line: with (c, s) at the angle α, an angle in [0, 2α] is within α of it"
    return show(_wedge(p, q, c), given, by, name)


@cache
def turning_ratio() -> Step:
    """cos φ·‖x‖ ≤ g(x) ≤ ‖x‖ for the turning block, on the whole plane."""
    g, half = turning_block(), pi / 2 ** (i + 2)
    start, states = body(g).args[1:], body(g).definition.functions
    now = [z(i, *start) for z in states]
    names = dict(zip((u, v, c, s), (*now, cos(half), sin(half)), strict=True))
    turned = {p: _ALONG.xreplace(names), q: _ACROSS.xreplace(names), t: cos(2 * half)}
    every = induction(
        i,
        _wedge(now[0], now[1], cos(2 * half)),
        [r >= 0, equal(r**2, x**2 + y**2)],
        base=[unfolded(now[0]), facts.RIGHT_ANGLE.at(t=pi / 2)],
        by=[next_turn(now[0]), _turned().at(names | turned), acute().at(t=half)],
        name="after i turns",
    )
    return _read_out(g, PHI, every.at({i: nu, r: LENGTH}))


def _read_out(g: Any, angle: Any, in_wedge: Reason) -> Step:
    by = [in_wedge, unfolded(g), ROOTS.at(a=g, b=LENGTH)]
    name = "the ratio of a block: its output is the first coordinate of a point in the wedge"
    return show([cos(angle) * LENGTH <= g, g <= LENGTH], by=by, name=name)


@cache
def ratio() -> Step:
    """cos θ·‖x‖ ≤ g(x) ≤ ‖x‖, on the whole plane."""
    before = [*_LINE, equal(t, c**2 - s**2), *_wedge(u, v, t)]
    back = [equal(U, c * p + s * q), equal(V, s * p - c * q)]
    below = show(
        _wedge(U, V, c),
        [*_LINE, *_wedge(p, q, c), *back],
        name="below the line: (U, V) is (p, q) reflected",
    )
    by: list[Reason] = [_folded(), *(e.at(p=_ALONG, q=_ACROSS) for e in (_turned(), below))]
    halved = show(_wedge(U, V, c), [*before, *_folded().given], by, "a fold halves a wedge")

    now, then, half = _state(i + 1, x, y), _state(i + 2, x, y), pi / 2 ** (i + 1)
    first, radius = _state(0, x, y)[0], [r >= 0, equal(r**2, x**2 + y**2)]
    names = dict(zip((u, v, U, V, c, s), (*now, *then, cos(half), sin(half)), strict=True))
    every = induction(
        i,
        _wedge(now[0], now[1], cos(pi / 2**i)),
        radius,
        base=[unfolded(first), next_turn(first), facts.HALF_TURN.at(t=pi)],
        by=[next_turn(now[0]), halved.at(names, t=cos(2 * half)), acute().at(t=half)],
        name="after i + 1 folds",
    )
    return _read_out(block(), THETA, every.at({i: n - 1, r: LENGTH}))


@cache
def _attained() -> Step:
    """A point on the last line lies below every line, so no fold moves it."""
    angle, point = pi / 2**i, (R * cos(t), R * sin(t))
    by: list[Reason] = [
        facts.ANGLE_SUM.at(s=p - t, t=t),
        facts.SINE.at(t=p - t),
        facts.PYTHAGORAS.at(t=t),
    ]
    side = show(
        sin(p) * cos(t) >= cos(p) * sin(t), [t >= 0, t <= p, p <= pi], by, ": sin(p − t) ≥ 0"
    )
    given = [*_folded().given, equal(c**2 + s**2, 1), s * u >= c * v]
    stays = show([equal(U, u), equal(V, v)], given, [_folded()], "a point below the line stays")
    now, then = _state(i, x, y), _state(i + 1, x, y)
    on_ray = list(map(equal, (x, y), point))
    below = show(sin(p) * u >= cos(p) * v, [*side.given, *map(equal, (u, v), point)], [side])
    names = dict(zip((u, v, U, V, c, s), (*now, *then, cos(angle), sin(angle)), strict=True))
    every = induction(
        i,
        map(equal, now, (x, y)),
        [*on_ray, t >= 0, t <= 2 * angle],
        base=[unfolded(now[0])],
        by=[
            next_turn(now[0]),
            stays.at(names),
            below.at(p=angle, u=now[0], v=now[1]),
            facts.PYTHAGORAS.at(t=angle),
        ],
        name="after i folds",
    )
    g, edge = block(), [equal(x, R * cos(THETA)), equal(y, R * sin(THETA))]
    by = [every.at({i: n, t: THETA}), unfolded(g), facts.PYTHAGORAS.at(t=THETA)]
    return show([equal(LENGTH, R), equal(g, R * cos(THETA))], edge, by, "the worst point")


@cache
def _on_the_disc() -> Step:
    """The error is at most R·(1 − cos θ)."""
    at_most_one, loss = show(cos(t) <= 1, by=[facts.PYTHAGORAS.at(t=t)]), 1 - cos(THETA)
    by: list[Reason] = [ratio(), at_most_one.at(t=THETA), INSIDE.at(p=LENGTH.base)]
    by.append(ABSOLUTE.at(a=loss, c=cos(THETA), r=LENGTH, v=block()))
    return show(abs(block() - LENGTH) <= R * loss, x**2 + y**2 <= R**2, by, "on the disc")


@cache
def _sharp() -> list[Reason]:
    inside = [x >= -R, x <= R, y >= -R, y <= R, x**2 + y**2 <= R**2]
    return [_on_the_disc(), _attained(), show(inside, equal(LENGTH, R), name="on the rim")]


def _errors() -> str:
    values = ", ".join(f"{float(1 - cos(THETA.subs(n, k))):.6g}" for k in range(1, 6))
    return f"For n = 1 to 5 the error is R times {values}."


@cache
def angle_range() -> Step:
    """θ is at most π, and from two folds on at most π/2."""
    rises = [enough_folds(2), enough_folds(4)]
    return show([pi >= THETA, Implies(n >= 2, pi / 2 >= THETA)], by=rises, name="the range of θ")


def enough_folds(least: Any) -> Any:
    """The step that turns n ≥ log₂(least) into 2^n ≥ least."""
    return POWER.at(s=least, t=n)


def _within(*given: Any, by: Any) -> list[Reason]:
    """The error is at most δ on the disc, where the conditions give R·(1 − cos θ) ≤ δ."""
    return [show(R * (1 - cos(THETA)) <= delta, given, by, "the folds are enough"), _on_the_disc()]


_ANGLE = acos(1 - delta / R)
_CORRECTED = delta <= 2 * R, n >= 1 + log2(pi / _ANGLE)


def _corrected() -> list[Reason]:
    alpha = sympy.Symbol("alpha", positive=True)
    given = [equal(cos(alpha), 1 - delta / R), alpha <= pi, n >= 1 + log2(pi / alpha)]
    by: list[Reason] = [facts.COSINE_FALLS.at(s=THETA, t=alpha), enough_folds(2 * pi / alpha)]
    small = show(R * (1 - cos(THETA)) <= delta, given, by)
    inverse = facts.ARCCOSINE.at(s=_ANGLE, t=1 - delta / R)
    positive = show(_ANGLE > 0, _CORRECTED[0], [inverse, cosine_gap().at(t=_ANGLE)])
    return _within(*_CORRECTED, by=[inverse, positive, small.at(alpha=_ANGLE)])


_HALF_AS_MANY = n >= log2(pi * R / delta) / 2 + log2(2 * pi) / 2


def _eq_27() -> list[Reason]:
    by = [enough_folds(pi * sqrt(2 * R / delta)), cosine_gap().at(t=THETA), angle_range()]
    return _within(_HALF_AS_MANY, by=by)


def _dropped_square() -> list[Reason]:
    return [facts.SINE.at(t=THETA / 4), facts.PYTHAGORAS.at(t=THETA / 4), angle_range()]


_SHARE = delta / R
_ROUNDED = {
    And(_SHARE > THETA / 4, _SHARE <= THETA / 2): (
        And(pi / 16 < _SHARE, 1 - sqrt(2) / 2 > _SHARE) | (pi / 8 < _SHARE)
    ),
    And(_SHARE >= THETA / 2, _SHARE < THETA): (
        And(pi / 4 <= _SHARE, _SHARE < 1) | And(pi / 2 <= _SHARE, _SHARE < 2)
    ),
}
"""That n is log₂(πR/δ) rounded down, or up, and the values of δ/R at which that is too few."""


@cache
def _windows() -> list[Step]:
    known = [facts.HALF_TURN.at(t=pi), facts.RIGHT_ANGLE.at(t=pi / 2), acute().at(t=pi / 4)]
    later = [cosine_gap().at(t=THETA / 2), enough_folds(8)]
    misses = 1 - cos(THETA) > _SHARE
    steps: list[Step] = []
    for rounding, coarse in _ROUNDED.items():
        both = [Implies(misses, coarse), Implies(coarse, misses)]
        steps.append(
            induction(n, both, rounding.args, base=known, by=later, hypothesis=[], start=3)
        )
    return steps


_FINE = sympy.Or(*(rounding & ~coarse for rounding, coarse in _ROUNDED.items()))


def _block(n: Any) -> Any:
    """Lemma 3's n folds of the plane, after which the first coordinate is read out."""
    return folds.block(n)


def _on_disc(id: str, title: str, **parts: Any) -> Claim:
    """A claim on Lemma 3's network, for every number of folds and every radius."""
    tolerance = {delta: POSITIVE} if parts["bounds"]["error"] is delta else {}
    return Claim(
        id,
        title,
        parameters={n: Integers(1), R: POSITIVE} | tolerance,
        build=_block,
        target="norm",
        domain=lambda R: Ball(R),
        **parts,
    )


LEMMA_2 = Claim(
    "lemma-2",
    "4 ReLU and 2 sum units fold the plane about any line through the origin",
    about="statement",
    source="Lemma 2",
    printed="g(x) = x where l·x^⊥ > 0, and otherwise the reflection of x about the line l",
    parameters={lx: Reals(-1, 1), ly: Reals(-1, 1)},
    hypotheses=[sympy.Eq(lx**2 + ly**2, 1)],
    build=folds.fold,
    target=_reflection,
    domain=Space(),
    bounds={"error": 0, "neurons": exactly(4)},
    proof={"error": _lemma_2},
)

FINDINGS = (
    _on_disc(
        "lemma-3-sharp",
        "With n folds the error is exactly R·(1 − cos θ), where θ = π/2^(n−1)",
        source="Eq. 24 to 26",
        printed="R·(1 − cos(π/2^n))",
        bounds={"error": exactly(R * (1 - cos(THETA))), "layers": exactly(n), "width": exactly(4)},
        hint=lambda n, R: [R * f(pi / 2 ** (n - 1)) for f in (cos, sin)],
        proof={"error": _sharp},
        figures=_errors,
    ),
    _on_disc(
        "lemma-3-corrected",
        "Lemma 3 holds with 1 + log₂(π/arccos(1 − δ/R)) folds, rounded up",
        about="statement",
        source="Lemma 3",
        printed="log₂(πR/δ) folds",
        hypotheses=_CORRECTED,
        bounds={"error": delta},
        proof={"error": _corrected},
    ),
    _on_disc(
        "lemma-3-windows",
        "With log₂(πR/δ) folds, rounded down or up, the construction fails only for coarse δ/R",
        source="Eq. 30",
        printed="log₂(πR/δ) folds give the error δ",
        hypotheses=[_FINE],
        bounds={"error": delta},
        proof={"error": lambda: _within(_FINE, by=_windows())},
    ),
    Theorem(
        "eq-30",
        "The error of lemma-3-sharp is above δ for exactly the δ/R that lemma-3-windows leaves out",
        steps=_windows,
        about="construction",
        source="Eq. 30",
        printed="log₂(πR/δ) folds give the error δ",
    ),
    _on_disc(
        "eq-27",
        "Eq. 27 drops a square, which doubles the depth",
        about="proof step",
        source="Eq. 27",
        printed="2·sin²(π/2^(n+1)) ≤ 2·sin(π/2^(n+1))",
        truth="It is valid but loose: half as many folds, and a constant, are enough",
        hypotheses=[_HALF_AS_MANY],
        measures={"left side": 2 * sin(THETA / 4) ** 2},
        bounds={"error": delta, "left side": 2 * sin(THETA / 4)},
        proof={"error": _eq_27, "left side": _dropped_square},
    ),
)
