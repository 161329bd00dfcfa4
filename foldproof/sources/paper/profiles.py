"""Proofs about the one layer that interpolates a Lipschitz function f: Lemma 5, and the heads."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import sympy
from sympy import Implies

from foldproof.claims import Where
from foldproof.constructions import L, R, delta
from foldproof.constructions.formulas import choices
from foldproof.constructions.splines import interpolant, root_interpolant
from foldproof.network.calculus import constant
from foldproof.proofs import INDEX as i
from foldproof.proofs import (
    Reason,
    Relu,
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
from foldproof.sources.paper.algebra import ROOTS, SCALED, SQUARE
from foldproof.sources.paper.folding import x, y

f = facts.f
w = sympy.Symbol("w", integer=True, positive=True)
h = sympy.Symbol("h", positive=True)
"""A line has w cells of width h."""
a, b, c, j, p, q, r, s, t, u, v = sympy.symbols("a b c j p q r s t u v", real=True)

SIGNED, RADIAL = facts.Lipschitz(L, -R, R), facts.Lipschitz(L, 0, R)
ROOT_SHARE = sympy.Rational(529, 1000)
"""Just above (10 + 7√7)/54, and just below the 0.53 by which `build` counts its cells."""


def slope(s: Any, t: Any, on: Any) -> Reason:
    return facts.SLOPE.at(s=s, t=t, **dict(zip("Lab", on.args, strict=True)))


def flat(t: Any, on: Any) -> Reason:
    return facts.FLAT.at(t=t, **dict(zip("Lab", on.args, strict=True)))


@cache
def _rising() -> Step:
    on = facts.Lipschitz(L, a, b)
    return show(abs(f(t) - f(s)) <= L * (t - s), [on, s <= t], [slope(t, s, on)], "from s up to t")


def rising(s: Any, t: Any, on: Any) -> Reason:
    """The slope of f, where s ≤ t."""
    return _rising().at(s=s, t=t, a=on.args[1], b=on.args[2])


@cache
def _mean() -> Step:
    """v lies at the share t of the way from p to q, whose distances from u are known."""
    given = [equal(v, p + t * (q - p)), t >= 0, t <= 1, abs(u - p) <= a, abs(u - q) <= b]
    return show(abs(v - u) <= (1 - t) * a + t * b, given, name="a weighted mean")


@cache
def _bend() -> Step:
    """A line from the knot p with the slope a gains a unit at the knot q, and so the slope b."""
    given = [equal(v, u + (s - p) * a), equal(c, u + (q - p) * a), equal(t, s - q)]
    return show(equal(v + (b - a) * t, c + t * b), given, name="a unit bends the line")


@cache
def _root_chord() -> Step:
    """At the share u of cell j in x, the share of it in x² is t."""
    given = [j >= 0, u >= 0, u <= 1, equal((2 * j + 1) * t, u * (2 * j + u))]
    between = show([t >= u**2, t <= u], given, name=": (2·j + 1)·(u − t) = u·(1 − u)")
    top = sympy.Rational(76, 125)  # next to the worst u, (1 + √7)/6
    early = [SCALED.at(a=u - t, p=0, q=1 - 2 * u), SQUARE.at(a=2 * u - 1, b=1)]
    late = [
        SCALED.at(a=t - u**2, p=0, q=2 * u - 1),
        SQUARE.at(a=u - top, b=2 * u + 4 * top - 1),
    ]
    says = [t >= 0, t <= 1, (1 - t) * u + t * (1 - u) <= ROOT_SHARE]
    name = "a chord in the square: the worst t is u for u ≤ 1/2, and u² from there on"
    return show(says, given, [between, SQUARE.at(a=u, b=1), *early, *late], name)


@dataclass(frozen=True)
class Line:
    """The interpolant of f on w cells of width h. Its units start at one end, in the `way` ±1."""

    low: Any
    way: int
    squared: bool = False
    """Whether it is linear in x², which is then its input."""

    @cached_property
    def g(self) -> Any:
        if self.squared:
            return Subject.of(root_interpolant(f, h, w)).outputs[0].xreplace({x: x**2})
        return Subject.of(interpolant(f, self.low, h, w, mirrored=self.way < 0)).outputs[0]

    @property
    def fits(self) -> Any:
        return facts.Lipschitz(L, self.low, self.low + w * h)

    @property
    def miss(self) -> Any:
        return (ROOT_SHARE if self.squared else sympy.S.Half) * L * h

    def knot(self, unit: Any) -> Any:
        return self.low + h * (unit if self.way > 0 else w - unit)

    def place(self, at: Any) -> Any:
        """How far the input is along the way."""
        return self.way * (at**2 if self.squared else at)

    def gap(self, unit: Any) -> Any:
        """From the place of the knot before this unit's to that of its own."""
        return (2 * (w - unit) + 1) * h**2 if self.squared else h

    def sum(self, units: Any, at: Any) -> Any:
        """The sum of the first units at a point, without the constant."""
        whole = body(self.g) - f(self.knot(0))
        return whole.func(units, at**2 if self.squared else at, *whole.args[2:])

    @property
    def _given(self) -> list[Any]:
        return [self.fits, *[i <= w, x >= 0] * self.squared]

    def _rise(self, unit: Any) -> Any:
        return (f(self.knot(unit)) - f(self.knot(unit - 1))) / self.gap(unit)

    @cached_property
    def ahead(self) -> Step:
        """The first i units follow the next chord from their last knot on."""
        so_far, last, following = self.sum(i, x), self.knot(i - 1), self.knot(i)
        total, past = f(self.knot(0)) + so_far, self.place(x) - self.place(last)
        says = Implies(past >= 0, equal(total, f(last) + past * self._rise(i)))
        base = [unfolded(so_far), flat(self.knot(-1), self.fits)]
        by: list[Reason] = [next_turn(so_far)]
        if self.squared:
            ends = {p: self.place(last), q: self.place(following), u: f(last), c: f(following)}
            beyond = Relu(self.place(x) - ends[q])
            rises = {a: self._rise(i), b: self._rise(i + 1)}
            chord = equal(ends[c], ends[u] + (ends[q] - ends[p]) * rises[a])
            by.append(show([chord, ends[q] >= ends[p]], i <= w, name="the slope of a chord"))
            by.append(_bend().at(ends | rises, v=total, s=self.place(x), t=beyond))
        return induction(i, says, self._given, base=base, by=by, name="the first i units")

    @cached_property
    def _cell(self) -> Step:
        """So they are near f until that chord ends."""
        last, following = self.knot(i - 1), self.knot(i)
        total, past = f(self.knot(0)) + self.sum(i, x), self.place(x) - self.place(last)
        share, near, far = past / self.gap(i), self.way * (x - last), self.way * (following - x)
        within = [past >= 0, past <= self.gap(i)]
        lies = [near >= 0, far >= 0, share >= 0, share <= 1]
        says = [*lies, (1 - share) * L * near + share * L * far <= self.miss]
        given = [*self._given[1:], *within]
        cell = show(says, given, self._shares(given), "the chord of a cell", linear=self.squared)
        sides = ((last, x), (x, following)) if self.way > 0 else ((x, last), (following, x))
        by: list[Reason] = [self.ahead, cell, *(rising(*ends, self.fits) for ends in sides)]
        ends = {p: f(last), q: f(following), a: L * near, b: L * far}
        by.append(_mean().at(ends, v=total, u=f(x), t=share))
        close = abs(total - f(x)) <= self.miss
        return show(close, [*self._given, *within], by, "on one cell", linear=True)

    def _shares(self, given: list[Any]) -> list[Reason]:
        if not self.squared:
            return [SQUARE.at(a=2 * self.way * (x - self.knot(i)) + h, b=L / h)]
        cell, low, high = w - i, self.knot(i), self.knot(i - 1)
        shares = {u: x / h - cell, t: 1 - (high**2 - x**2) / self.gap(i)}
        by = [ROOTS.at(a=low, b=x), ROOTS.at(a=x, b=high)]
        inside = show([x >= low, x <= high, shares[u] >= 0, shares[u] <= 1], given, by)
        related = _root_chord().given[-1].xreplace(shares | {j: cell})
        mean = _root_chord().says[-1].lhs.xreplace(shares)
        scaled = SCALED.at(a=L * h, p=mean, q=ROOT_SHARE)
        return [inside, show(related, i <= w), _root_chord().at(shares, j=cell), scaled]

    @cached_property
    def error(self) -> Step:
        """The mirrored line has no unit at its low end, and is for x from there on."""
        so_far, past = self.sum(i, x), self.place(x) - self.place(self.knot(i - 1))
        close = abs(f(self.knot(0)) + so_far - f(x)) <= self.miss
        base = [unfolded(so_far), flat(x, self.fits)]
        by: list[Reason] = [next_turn(so_far), self._cell]
        name = "behind the last knot: a new unit is 0 there"
        behind = induction(i, Implies(past <= 0, close), self._given, base=base, by=by, name=name)
        units = {i: w + 1 if self.way > 0 else w}
        by = [behind.at(units), self._cell.at(units), unfolded(self.g)]
        if self.way > 0:
            by += [self.ahead.at(units), flat(x, self.fits), flat(self.knot(w + 1), self.fits)]
        given = [self.fits] if self.way > 0 else [self.fits, x >= self.low]
        return show(abs(self.g - f(x)) <= self.miss, given, by, "the error of the chords")


_LINE = Line(-R, 1)
HEAD, ROOT_HEAD = (Line(sympy.S.Zero, -1, squared) for squared in (False, True))
_COUNTS, _COARSE = choices("profile", "tight")
CELLS = {w: _COUNTS["m"] - 1, h: 2 * R / w}


def unit(index: Any) -> tuple[Any, Any, Any]:
    """The factor of x, the bias and the α of one of the units of Lemma 5's network."""
    units = _chords(f, R, h, w).call[1]
    return tuple(sympy.S(e).xreplace({units.index: index}) for e in units.member)


@cache
def _fitted() -> Step:
    given = [SIGNED, *map(equal, CELLS, CELLS.values())]
    return show([_LINE.fits, _LINE.miss <= delta], given, name="the cells are narrow")


@cache
def _steepness() -> list[Reason]:
    """The network is L-Lipschitz."""
    chord = [equal(h * (v - u), t * (q - p)), t >= 0, abs(q - p) <= L * h]
    gentle = show(abs(v - u) <= L * t, chord, name="a chord")
    fits, knot, total, sums = _LINE.fits, _LINE.knot(i), _LINE.sum, _LINE.ahead
    at = {"t": y - x, "p": f(knot), "q": f(knot + h), "u": total(i + 1, x), "v": total(i + 1, y)}
    past, by = [fits, knot <= x, x <= y], [sums.at({i: i + 1}), sums.at({i: i + 1, x: y})]
    line = show(equal(h * (at["v"] - at["u"]), at["t"] * (at["q"] - at["p"])), past, by)
    reasons = [line, slope(knot + h, knot, fits), gentle.at(**at)]
    beyond = show(abs(at["v"] - at["u"]) <= L * (y - x), past, reasons)
    every = induction(
        i,
        abs(total(i, y) - total(i, x)) <= L * (y - x),
        [fits, x <= y],
        base=[unfolded(total(i, e)) for e in (x, y)],
        by=[beyond, beyond.at({x: knot}), *(next_turn(total(i, e)) for e in (x, y, knot))],
        hypothesis=[{}, {y: knot}],
        name="the slope of the first i units: split the way from x to y at the new knot",
    )
    return [_fitted(), every.at({i: w + 1}), *(unfolded(_LINE.g.xreplace({x: e})) for e in (x, y))]


def _bends() -> list[Reason]:
    return [slope(_LINE.knot(t + e), _LINE.knot(t), SIGNED) for e in (1, -1)]


@cache
def _spread() -> list[Reason]:
    """f(0) is within RL of f."""
    (g,) = Subject.of(_middle_value(f)).outputs
    return [unfolded(g), flat(x, SIGNED), *(slope(e, 0, SIGNED) for e in (x, R, -R))]


def _middle_value(f: Any) -> Any:
    """The constant f(0)."""
    return constant(1, f(0))


def _chords(f: Any, R: Any, h: Any, w: Any) -> Any:
    """The chords of f on w cells of width h from −R on, in one layer."""
    return interpolant(f, -R, h, w)


LEMMA_5 = (
    Where(
        _COARSE,
        _middle_value,
        proof={"error": _spread, "|α| of unit t": _bends},
    ),
    Where(
        ~_COARSE,
        _chords,
        proof={
            "error": lambda: [_fitted(), _LINE.error],
            "lipschitz": _steepness,
            "|α| of unit t": _bends,
        },
    ),
)
