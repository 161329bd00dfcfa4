"""The exact sizes of the `paper` and `tight` designs, in SymPy. Networks are built from these.

docs/paper.md proves that each choice of n, m and w meets its error. The `head` is the last
layer, which turns an estimate of ‖x‖ into f(‖x‖).
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, NamedTuple

import sympy
from sympy import (
    Eq,
    Expr,
    Integer,
    Mod,
    Piecewise,
    Rational,
    Sum,
    Symbol,
    acos,
    ceiling,
    cos,
    false,
    floor,
    pi,
    sqrt,
)

from foldproof.constructions.printed import lemma_4_folds
from foldproof.constructions.request import Request, read
from foldproof.constructions.symbols import L, R, d, delta, epsilon
from foldproof.numbers.symbolic import log2

__all__ = ["choices"]

# For those that cannot be simplified, which SymPy is slow to find out.
Max, Min = partial(sympy.Max, evaluate=False), partial(sympy.Min, evaluate=False)

SIZES = (
    "layers", "width", "neurons", "weights", "shared_weights", "merged_weights",
    "paper_convention_weights",
)  # fmt: skip

MEANINGS = {delta: "the paper's δ for this total error"}


def letter(name: str, meaning: str, *, whole: bool = True) -> Symbol:
    """A new letter for the formulas, with its entry in MEANINGS."""
    symbol = Symbol(name, integer=True, nonnegative=True) if whole else Symbol(name, positive=True)
    MEANINGS[symbol] = meaning
    return symbol


eta = letter("eta", "the error allowed in the norm", whole=False)
k = letter("k", "levels of the tree")
n = letter("n", "folds in a block")
nu = letter("nu", "turns in a block")
c = letter("c", "levels at which a value waits")
r = letter("r", "unbroken runs of such levels")
o = letter("o", "further neurons for |x| of a lone coordinate")
W = letter("W", "weights in a block")
w = letter("w", "units for each coordinate's square")
m = letter("m", "units for the profile")
z = letter("z", "knots at which the profile does not bend")

ROOT_CELL = Rational(53, 100)
"""A chord in s = r² misses f by at most (10 + 7√7)/54 < 0.53 times L and the cell's width in r."""

FROM_ERROR = ((sqrt(L**2 + 4 * epsilon) - L) / 2) ** 2
"""The δ for which δ + L√δ = ε."""


@dataclass(frozen=True)
class SizeModel:
    """A construction's sizes, in letters that `where` defines from d, R, L and δ or ε."""

    sizes: dict[str, Expr]
    where: dict[Symbol, Expr] = field(default_factory=dict)
    growth: dict[str, Expr] = field(default_factory=dict)
    """Leading terms, for large d and small δ."""
    constant: Any = false
    """Where this holds, a constant meets the error, and every size is 0."""
    notes: tuple[str, ...] = ()

    def size(self, name: str) -> Expr:
        return Piecewise((0, self.constant), (self.sizes[name], True))


def model(request: Request) -> SizeModel:
    """The formulas of a request. Its values are not put in."""
    if request.kind == "fold":
        along_axis = 0 in request.line if request.line else request.angle % 90 == 0
        weights = 8 if along_axis else 16
        return SizeModel(named(*map(Integer, (1, 4, 4, weights, weights, weights, 8))))
    if request.turning:
        return _turning()
    given = map(bool, (request.delta, request.error, request.folds, request.units))
    return _model(request.kind, request.design == "paper", _Given(*given))


def choices(kind: str, design: str, block: str | None = None) -> tuple[dict[str, Expr], Any]:
    """The formulas by which `build` chooses its counts for d ≥ 2, and when it takes a constant.

    The paper's proofs take theirs from here.
    """
    chosen = model(read(kind, design=design, block=block, delta=1))
    known = {eta: sqrt(delta), Eq(d, 1): false, k: Symbol("k", integer=True, positive=True)}
    return {str(s): e.xreplace(known) for s, e in chosen.where.items()}, chosen.constant


class _Given(NamedTuple):
    """Which options are given. The formulas depend on nothing else."""

    delta: bool
    error: bool
    folds: bool
    units: bool


@cache
def _model(kind: str, paper: bool, given: _Given) -> SizeModel:
    kinds = {"norm": _norm, "profile": _profile, "radial": _radial, "shallow": _shallow}
    return kinds[kind](paper, given)


def named(*sizes: Any) -> dict[str, Expr]:
    """Sizes in the order of SIZES."""
    return {name: Integer(0) + size for name, size in zip(SIZES, sizes, strict=True)}


def _growth(layers: Any, neurons: Expr, weights: Expr, shared: Expr) -> dict[str, Expr]:
    layers = Integer(0) + layers
    return {"layers": layers, "neurons": neurons, "weights": weights, "shared_weights": shared}


def _folds(paper: bool, tolerance: Expr, least: int) -> tuple[Expr, Expr]:
    """The folds that bring the norm within `tolerance`, and their leading terms."""
    if paper:
        folds, leading = Max(least, ceiling(lemma_4_folds(tolerance))), d / 2 + log2(R / tolerance)
        return Piecewise((0, Eq(d, 1)), (folds, True)), leading
    # The least n with R(1 − cosᵏθ) ≤ tolerance. One fold is off by 2R, and two by R.
    sharp = 1 + ceiling(log2(pi / acos((1 - tolerance / R) ** (1 / k))))
    coarse = (least, tolerance >= 2 * R), (max(least, 2), tolerance >= R)
    return Piecewise((0, Eq(d, 1)), *coarse, (sharp, True)), log2(R * log2(d) / tolerance) / 2


def _levels(count: dict[Symbol, Expr]) -> dict[Symbol, Expr]:
    """The letters of a tree whose blocks have this count of stages."""
    j = Symbol("j", integer=True)
    odd = Mod(ceiling(d / 2**j), 2)
    return {
        k: ceiling(log2(d)),
        **count,
        c: Sum(odd, (j, 0, k - 1)),
        r: Sum(odd * (1 - odd.subs(j, j + 1)), (j, 0, k - 1)),
        o: Piecewise((2, Eq(d, 1)), (Mod(d, 2), True)),
    }


def _tree(folds: Expr, readers: Any) -> tuple[dict[str, Expr], dict[Symbol, Expr]]:
    """The sizes of the tree, whose output feeds so many `readers`."""
    # A fold has 16 weights, but 8 about an axis; the last has one sum unit.
    where = _levels({n: folds}) | {W: Max(0, 8 * n - 2, 16 * n - 20)}
    neurons = 4 * (d - 1) * n + c * n + o
    last = Piecewise((2, n <= 2), (4, True))  # the units behind a block's output
    inside = (d - 1) * Max(0, 16 * n - 24)
    waiting = c * n + r + o + Piecewise((1, Eq(n, 1) & Eq(Mod(d, 4), 3)), (0, True))
    merged = 2 * d + inside + waiting + last * (2 * (d - 2) - r + o + readers)
    sizes = named(
        Max(1, k * n),
        4 * floor(d / 2) + 2 * Mod(d, 2),
        neurons,
        (d - 1) * W + 2 * c * n + 2 * o,
        W + 4 * Mod(d, 2) + Min(1, Max(0, c * n - o)),
        Piecewise((2 + 2 * readers, Eq(d, 1)), (merged, True)),
        2 * neurons,
    )
    return sizes, where


def _norm(paper: bool, given: _Given) -> SizeModel:
    folds, leading = _folds(paper, delta, 1)
    leading = n if given.folds else leading
    growth = _growth(log2(d) * leading, 4 * d * leading, 16 * d * leading, 16 * leading)
    return SizeModel(*_tree(folds, 1), growth)


@cache
def _turning() -> SizeModel:
    """The least ν with R·k·φ²/2 ≤ δ, for the wedge φ = π/2^(ν+1). From δ = R/2 on, R/2 will do."""
    turns = Piecewise((0, Eq(d, 1)), (ceiling(log2(pi**2 * k * R / (8 * delta)) / 2), True))
    neurons = (d - 1) * (3 * nu + 4) + c * (nu + 1) + o
    sizes = named(
        Max(1, k * (nu + 1)),
        2 * d,
        neurons,
        9 * (d - 1) * (nu + 1) + c * (2 * nu + 3) + 2 * o,
        Piecewise((4, Eq(d, 1)), (9 * nu + 5 + 4 * o + Min(1, c), True)),
        Piecewise((4, Eq(d, 1)), ((d - 1) * (9 * nu + 7) + c * (nu + 1) + 2 * o + 1, True)),
        2 * neurons,
    )
    leading = log2(R * log2(d) / delta) / 2
    growth = _growth(log2(d) * leading, 3 * d * leading, 9 * d * leading, 9 * leading)
    return SizeModel(sizes, _levels({nu: turns}), growth, 2 * delta >= R)


def _profile(paper: bool, given: _Given) -> SizeModel:
    leading = (3 if paper else 1) * R * L / delta
    where = {m: floor(leading) if paper else ceiling(leading) + 1}
    sizes = named(1, m, m, 2 * m - z, 2 * m - z, 2 * m - z, m)
    if given.units:
        return SizeModel(sizes)
    return SizeModel(sizes, where, _growth(1, leading, 2 * leading, 2 * leading), delta > R * L)


def _radial(paper: bool, given: _Given) -> SizeModel:
    missed = Piecewise((0, Eq(d, 1)), (1 - cos(pi / 2 ** (n - 1)) ** k, True))
    budget, constant = {eta: sqrt(delta)}, delta > 3 * R * L
    if given.folds and not (given.delta or given.error):
        # The head is made as accurate as the tree.
        head, units, constant = (
            m,
            Piecewise((1, Eq(d, 1)), (ceiling(1 / (2 * missed)), True)),
            false,
        )
    elif paper:
        head = 3 * R * L / delta
        units = floor(head)
    elif given.error:
        # A further fold costs 4(d − 1) neurons and hands ¾ of the norm's error to the head.
        # It stops paying at about this η.
        budget = {eta: 10 * (d - 1) * epsilon**2 / (L * (R * L + 10 * (d - 1) * epsilon))}
        head, constant = R * L / (2 * epsilon), epsilon > R * L
        rest = epsilon / 2 if given.folds else epsilon - R * L * missed
        units = floor(R * L / (2 * rest)) + 1
    else:
        head = R * L / (2 * delta)
        units = ceiling(head)
    # Three folds make g grow in every direction, so that the network is constant far out.
    folds, leading = _folds(paper, eta, 3)
    leading = n if given.folds else leading.subs(eta, epsilon / L if given.error else eta)
    leading = leading.subs(eta, sqrt(delta))
    tree, where = _tree(folds, m)
    return SizeModel(
        named(
            tree["layers"] + 1,
            Max(tree["width"], m),
            tree["neurons"] + m,
            tree["weights"] + 2 * m - z,
            tree["shared_weights"] + 2 * m - z,
            tree["merged_weights"] + m - z,
            tree["paper_convention_weights"] + m,
        ),
        _conversion(paper, given) | budget | where | {m: sympy.Max(1, units)},
        _growth(
            log2(d) * leading,
            4 * d * leading + head,
            16 * d * leading + 2 * head,
            16 * leading + 2 * head,
        ),
        false if given.folds or given.units else constant,
    )


def _shallow(paper: bool, given: _Given) -> SizeModel:
    constant = (delta > 3 * R * L) | ((2 * d if paper else 1) * R**2 < delta)
    # On w + 1 equal cells the root of the sum of squares is within R√d/(w + 1) of the norm.
    cells = 2 * Max(1, ceiling((R * sqrt(d) / eta - 1) / 2))
    if paper:
        square, head = 6 * d * R**2 / delta, 3 * R * L / delta
        where = {w: Max(3, floor(square)), m: Max(1, floor(head))}
    elif given.error:
        # This η makes d·w + m least, before both are rounded to whole numbers.
        square, head = R * L * sqrt(d) / epsilon, ROOT_CELL * R * L / epsilon
        where = {
            eta: epsilon / (L * (1 + Rational(3, 4) / d ** Rational(3, 4))),
            w: cells,
            m: ceiling(ROOT_CELL * R * L / (epsilon - R * L * sqrt(d) / (w + 1))),
        }
        constant = epsilon > R * L
    else:
        square, head = R * sqrt(d / delta), ROOT_CELL * R * L / delta
        where = {eta: sqrt(delta), w: cells, m: ceiling(head)}
    return SizeModel(
        shallow_sizes(),
        _conversion(paper, given) | where,
        _growth(2, d * square + head, 2 * d * square + 2 * head, 2 * square + d + 2 * head),
        false if given.units else constant,
    )


def shallow_sizes() -> dict[str, Expr]:
    """w units and a sum unit for each coordinate, one sum unit for them all, then m units."""
    return named(
        2,
        Max(d * w, m),
        d * w + m,
        2 * d * w + d + 2 * m - z,
        2 * w + d + 2 * m - z,
        d * w * (m + 1) + m - z,
        d * w + m,
    )


def _conversion(paper: bool, given: _Given) -> dict[Symbol, Expr]:
    return {delta: FROM_ERROR} if paper and given.error else {}
