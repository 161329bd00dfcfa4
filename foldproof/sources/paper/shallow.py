"""The proof of Lemma 1 and Corollary 1, for the design `tight` of the kind `shallow`.

The first layer has m pairs of units for each square, whose cells are 2η wide. The second has its
knots at (jh)², which repairs the paper's use of Lemma 5.
"""

from functools import cache
from typing import Any

import sympy
from sympy import Implies, Min, floor, sqrt

from foldproof.claims import Theorem, Where
from foldproof.constructions import L, R, d, delta
from foldproof.constructions.formulas import choices
from foldproof.constructions.splines import root_interpolant, squares
from foldproof.network.calculus import compose
from foldproof.proofs import INDEX as i
from foldproof.proofs import (
    Reason,
    Relu,
    Step,
    Subject,
    body,
    calls,
    equal,
    facts,
    induction,
    next_turn,
    show,
    unfolded,
)
from foldproof.sources.paper import radial
from foldproof.sources.paper.algebra import SCALED
from foldproof.sources.paper.folding import x
from foldproof.sources.paper.profiles import RADIAL, ROOT_HEAD, a, b, f, h, r, s, u, v, w
from foldproof.sources.paper.radial import NORM

m = sympy.Symbol("m", integer=True, positive=True)
eta = sympy.Symbol("eta", positive=True)

ERROR = L * sqrt(delta) + 999 * delta / 1000
_COUNTS, _COARSE = choices("shallow", "tight")
_DERIVED = {m: _COUNTS["w"] / 2, eta: R / (2 * m + 1), w: _COUNTS["m"], h: R / w}
_IS = {symbol: equal(symbol, formula) for symbol, formula in _DERIVED.items()}
_FINE = [~condition for condition in _COARSE.args]


def network(f: Any, d: Any, eta: Any, m: Any, h: Any, w: Any) -> Any:
    """The chords of each x² by m pairs of units, and then those of f(√s) on w cells."""
    return compose(root_interpolant(f, h, w), squares(d, eta, m))


@cache
def _sum() -> Any:
    """The output of the first layer."""
    return body(Subject.of(squares(d, eta, m)).outputs[0])


@cache
def _square() -> Step:
    """The units for one coordinate give at most x² + c², and at least x² or R²."""
    (units,) = calls(_sum().definition.first)

    def first(count: Any) -> Any:
        return units.func(count, x, eta)

    now, then, reach = eta**2 + first(2 * i), eta**2 + first(2 * i + 2), (2 * i + 1) * eta
    halves = [equal(floor(i + sympy.S.Half, evaluate=False), i)]
    by: list[Reason] = [next_turn(first(2 * i)), next_turn(first(2 * i + 1)), show(halves)]
    pair = show(equal(then, now + 4 * eta * Relu(abs(x) - reach)), by=by, name="a pair of units")

    def keeps(count: Any, value: Any, at: Any) -> list[Any]:
        middle = 2 * count * eta
        chord = equal(value, at**2 + eta**2 - (at - middle) ** 2)
        between = (value >= at**2) & (value <= at**2 + eta**2)
        return [Implies(at >= middle - eta, chord), Implies(at <= middle + eta, between)]

    given = [*keeps(i, u, r), equal(v, u + 4 * eta * Relu(r - reach))]
    bent = show(
        keeps(i + 1, v, r), given, name="the next chord: it meets the last one at the new knot"
    )
    first_cell = show(keeps(0, eta**2, r), r >= 0, name="the middle cell")
    every = induction(
        i,
        keeps(i, now, abs(x)),
        base=[unfolded(first(0)), first_cell.at(r=abs(x))],
        by=[pair, bent.at(u=now, v=then, r=abs(x))],
        name="the first i pairs",
    )
    value = eta**2 + first(2 * m)
    says = [v >= Min(x**2, R**2), v <= x**2 + eta**2]
    last = show(
        says, [*keeps(m, v, abs(x)), equal(R, (2 * m + 1) * eta)], name="up to R, and beyond"
    )
    by = [every.at({i: m}), last.at(v=value), show(last.given[-1], _IS[eta])]
    return show([e.xreplace({v: value}) for e in says], _IS[eta], by, "one square")


@cache
def _squares() -> Step:
    def keeps(count: Any, value: Any, exact: Any) -> list[Any]:
        return [exact >= 0, value >= Min(exact, R**2), value <= exact + count * eta**2]

    mine, exact = (e.func(i, *e.args[1:]) for e in (_sum(), NORM.base))
    given = [*keeps(i + 1, u, a), *keeps(1, v, b)]
    added = show(keeps(i + 2, u + v, a + b), given, name="one more square")
    term, square = (body(e.func(0, i + 1, *e.args[2:])) for e in (mine, exact))
    one = show(keeps(1, term.xreplace({facts.x(i + 1): x}), x**2), _IS[eta], [_square()])
    return induction(
        i,
        keeps(i + 1, mine, exact),
        _IS[eta],
        base=[unfolded(mine), unfolded(exact), one.at({x: facts.x(0)})],
        by=[
            next_turn(mine),
            next_turn(exact),
            one.at({x: facts.x(i + 1)}),
            added.at(u=mine, a=exact, v=term, b=square),
        ],
        name="the first i + 1 squares",
    )


@cache
def _pairs() -> Step:
    """2m + 1 is the first odd number from 3 on that is at least R√(d/δ)."""
    ratio = R * sqrt(d) / sqrt(delta)
    return show([2 * m + 1 >= ratio, 2 * m <= ratio + 2], _IS[m], name="the number of pairs")


@cache
def _error() -> list[Reason]:
    (g,) = Subject.of(network(f, d, eta, m, h, w)).outputs
    fine = show(
        d * eta**2 <= delta, [_pairs().says[0], _IS[eta]], name="the squares are fine enough"
    )
    given = [a >= 0, s >= Min(a, R**2), s <= a + delta]
    says = [sqrt(s) >= 0, sqrt(s) >= Min(sqrt(a), R), sqrt(s) <= sqrt(a) + sqrt(delta)]
    roots = show(says, given, name="the roots: a + δ ≤ (√a + √δ)²")
    (head,) = Subject.of(root_interpolant(f, h, w)).outputs
    fed = body(head).xreplace({x: s})
    square = show([equal(v**2, s), v >= 0], [s >= 0, equal(v, sqrt(s))])
    by: list[Reason] = [ROOT_HEAD.error.at({x: v}), unfolded(ROOT_HEAD.g.xreplace({x: v})), square]
    near = show(abs(fed - f(v)) <= ROOT_HEAD.miss, [ROOT_HEAD.fits, *square.given], by, "the head")
    says = [ROOT_HEAD.fits, ROOT_HEAD.miss <= 999 * delta / 1000]
    narrow = show(says, [RADIAL, _IS[w], _IS[h]], name="the cells are narrow")
    return [
        _pairs(),
        fine,
        _squares().at({i: d - 1}),
        roots.at(s=_sum(), a=NORM.base),
        radial.moved().at(v=sqrt(_sum()), r=NORM, t=sqrt(delta)),
        narrow,
        near.at(s=_sum(), v=sqrt(_sum())),
        unfolded(g),
    ]


@cache
def _sizes() -> Step:
    """The first layer's weights, with d for the sum, and the head's."""
    given = [2 * m <= a + 2, Implies(a <= 3, equal(m, 1)), a >= 1, a**2 >= d]
    first = show([4 * m + d + 1 <= 6 * a**2], given, name="the first layer is small")
    ratio = R * sqrt(d) / sqrt(delta)
    few = show(given[1].xreplace({a: ratio}), _IS[m], name="one pair does for a coarse δ")
    large = show([ratio >= 1, ratio**2 >= d], delta <= R**2, name="the ball is not small")
    head = show(
        2 * w <= 3 * R * L / delta + 1, [_IS[w], delta <= 3 * R * L], name="the head is small"
    )
    says = [4 * m + d + 2 * w <= (6 * d * R**2 + 3 * R * L) / delta, w <= 3 * R * L / delta]
    says.append(2 * m <= 6 * d * R**2 / delta)
    by: list[Reason] = [_pairs(), few, large, first.at(a=ratio), head]
    return show(says, [_IS[m], _IS[w], *_FINE], by, "the units are few")


def _width() -> list[Reason]:
    return [_sizes(), SCALED.at(a=d, p=2 * m, q=6 * d * R**2 / delta)]


CASES = (
    Where(_COARSE, radial.last_value, proof={"error": radial.spread}),
    Where(
        _FINE,
        network,
        derived=_DERIVED,
        proof={"error": _error, "width": _width, "shared_weights": lambda: [_sizes()]},
    ),
)

SQUARES = Theorem(
    "lemma-1-squares",
    "x² is smooth, so the 2md units of the first layer of lemma-1 are about d^1.5·R/√δ",
    steps=lambda: [_pairs()],
    source="Eq. 7 to 10",
    printed="6d²R²/δ units",
)
