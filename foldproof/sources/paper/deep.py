"""The proof of Theorem 1 and Corollary 2, for the design `paper` of the kind `radial`."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import sympy
from sympy import Min, ceiling, floor, log, pi, sqrt

from foldproof.claims import Claim, Integers, Lipschitz, Theorem, Where, exactly
from foldproof.constructions import L, R, amplification, d, delta, folds, lemma_4_folds
from foldproof.constructions.formulas import choices
from foldproof.constructions.splines import interpolant
from foldproof.network.calculus import compose
from foldproof.numbers.symbolic import log2
from foldproof.proofs import Reason, Step, Subject, assuming, body, equal, facts, show, unfolded
from foldproof.sources.paper import radial, tree
from foldproof.sources.paper.algebra import LOG2_RISES, PRODUCT, SCALED
from foldproof.sources.paper.folding import POSITIVE, THETA, enough_folds, n, x
from foldproof.sources.paper.profiles import HEAD, RADIAL, c, f, h, r, t, v, w
from foldproof.sources.paper.radial import NORM
from foldproof.sources.paper.tree import FOLDING, LEVELS, SHRINKS, k
from foldproof.targets import Space

ERROR = L * sqrt(delta) + delta / 3
_REACH = sympy.Max(R / sqrt(delta), 1, evaluate=False)
SPAN = log2(_REACH)
"""The log₂(R/√δ) of the orders, or 0 where that is negative."""

_COUNTS, _COARSE = choices("radial", "paper")
_CELLS = {w: _COUNTS["m"], h: R / w}
_NARROW = *map(equal, _CELLS, _CELLS.values()), ~_COARSE
_PAPER = equal(n, _COUNTS["n"])
_FINE = R * k * THETA**2 / 2 <= sqrt(delta)


def network(f: Any, d: Any, n: Any, h: Any, w: Any) -> Any:
    """Lemma 4's tree with n folds in a block, and then the chords of f on w cells of width h."""
    return compose(interpolant(f, 0, h, w, mirrored=True), folds.tree(d, n))


def _on_one_input(f: Any, h: Any, w: Any) -> Any:
    """Two units for |x|, and then the chords of f on w cells of width h."""
    return network(f, 1, 0, h, w)


@cache
def _homogeneity() -> Step:
    """For a v that is between c·r and r."""
    shrunk = [c * r <= v, v <= r, v >= 0, c >= 0, R * (1 - c) <= t, t > 0]
    near = show(v >= Min(r, R) - t, shrunk, name="inside the ball, and outside")
    by = [near, radial.moved()]
    return show(abs(f(v) - f(r)) <= L * t, [RADIAL, *shrunk], by, "an estimate in proportion")


def _head(estimate: Any, given: Sequence[Any], miss: Any) -> list[Reason]:
    """The last layer is within `miss` of f at the estimate of the norm."""
    narrow = show([HEAD.fits, HEAD.miss <= miss], [RADIAL, *given], name="the cells are narrow")
    return [narrow, HEAD.error.at({x: estimate}), unfolded(HEAD.g.xreplace({x: estimate}))]


@cache
def _error(enough: Callable[[], Step], cells: tuple[Any, ...], miss: Any) -> list[Reason]:
    """`enough` says that the folds bring the norm within √δ on the ball."""
    with assuming({d: 2}):
        (whole,) = Subject.of(network(f, d, n, h, w)).outputs
    (g,) = tree.subject(FOLDING).outputs
    by: list[Reason] = [enough(), tree.small_loss(FOLDING), tree.ratio(FOLDING), unfolded(g)]
    by.append(SCALED.at(a=R, p=1 - SHRINKS, q=k * THETA**2 / 2))
    by.append(_homogeneity().at(c=SHRINKS, r=NORM, v=body(g), t=sqrt(delta)))
    says = [abs(f(body(g)) - f(NORM)) <= L * sqrt(delta), body(g) >= 0]
    given = dict.fromkeys([RADIAL, *LEVELS, *enough().given])
    moved = show(says, given, by, "f at the tree's output")
    return [moved, unfolded(whole), *_head(body(g), cells, miss)]


@cache
def _on_the_line() -> list[Reason]:
    """For d = 1, two units give ‖x‖ itself."""
    (whole,), (g,) = (Subject.of(e).outputs for e in (_on_one_input(f, h, w), folds.tree(1, 0)))
    exact = show(equal(body(g), abs(x)), name="two units give |x|")
    return [exact, unfolded(whole), *_head(body(g), _NARROW, delta / 3)]


@cache
def _enough() -> Step:
    least = R * pi * d / sqrt(delta)
    by: list[Reason] = [tree.large_bracket().at(k=d), enough_folds(8), enough_folds(least)]
    by.append(LOG2_RISES.at(s=least, t=R * pi * amplification(d) / sqrt(delta)))
    many = show([n >= 3, 2**n >= 8, 2**n >= least], _PAPER, by, "the paper's folds are many")
    fine = show(_FINE, [*many.says[1:], k <= d], name="so the wedge is narrow")
    return show([n >= 2, _FINE], [_PAPER, *LEVELS], [many, fine, tree.few_levels()], "enough folds")


@cache
def _few_folds() -> Step:
    count, bracket = lemma_4_folds(sqrt(delta)), amplification(d)
    halves = [facts.EXP_RISES.at(s=floor(e / 2) * log(2), t=d * log(2)) for e in (d, d + 1)]
    by: list[Reason] = [tree.large_bracket().at(k=d), *halves]
    size = show([bracket >= 1, bracket <= 3 * 2**d], by=by, name="the size of the bracket")
    by = [size, LOG2_RISES.at(s=R * pi * bracket / sqrt(delta), t=16 * R * 2**d / sqrt(delta))]
    block = show(count <= log2(R / sqrt(delta)) + d + 4, by=by, name="Lemma 4's count")
    by = [LOG2_RISES.at(s=low, t=_REACH) for low in (1, R / sqrt(delta))]
    span = show([SPAN >= 0, log2(R / sqrt(delta)) <= SPAN], by=by, name="the span")
    return show([n <= SPAN + d + 5, SPAN >= 0], _PAPER, [block, span], "the folds of a block")


@cache
def _units() -> Step:
    return show(w <= 3 * R * L / delta, [equal(w, _CELLS[w]), ~_COARSE], name="the head's units")


@cache
def _sizes() -> list[Reason]:
    """Each size is a multiple of the folds, and the head."""
    factors = (k, 2 * log2(d)), (d - 1, d), (k - 1, d)
    products = (PRODUCT.at(a=low, b=high, p=n, q=SPAN + 4 * d) for low, high in factors)
    return [_few_folds(), tree.few_levels(), _units(), *tree.carries(), *products]


def _shared() -> list[Reason]:
    """The weights of a fold are stored once, if any block has that fold."""
    occurs = (Min(1, (d - 1) * count, evaluate=False) for count in (n, n - 1))
    return [_few_folds(), _units(), *(SCALED.at(a=n, p=e, q=1) for e in occurs)]


@cache
def _no_sizes() -> list[Reason]:
    """The orders are not negative."""
    signs = [LOG2_RISES.at(s=1, t=e) for e in (d, _REACH)]
    factors = (log2(d), d), (log2(d), SPAN), (d, SPAN)
    products = (SCALED.at(a=left, p=0, q=right) for left, right in factors)
    return [*signs, *products, PRODUCT.at(a=1, b=d, p=1, q=d), _units()]


def _proof(error: Any, sizes: Any) -> dict[str, Any]:
    counted = "layers", "neurons", "weights", "shared_weights"
    return {"error": error} | dict.fromkeys(counted, sizes)


CASES = (
    Where(_COARSE, radial.last_value, proof=_proof(radial.spread, _no_sizes)),
    Where(
        [sympy.Eq(d, 1), ~_COARSE],
        _on_one_input,
        derived=_CELLS,
        proof=_proof(_on_the_line, _no_sizes),
    ),
    Where(
        [d >= 2, ~_COARSE],
        network,
        derived={k: LEVELS[1].rhs, n: _PAPER.rhs} | _CELLS,
        lemmas=[tree.SOME_LEVEL, tree.large_bracket().at(k=d)],
        proof=_proof(partial(_error, _enough, _NARROW, delta / 3), _sizes)
        | {"shared_weights": _shared},
    ),
)

_FEWER = equal(n, 3 + ceiling(log2(k * _REACH) / 2))
_FEWER_CELLS = {w: ceiling(R * L / delta), h: R / w}
_WIDER = tuple(map(equal, _FEWER_CELLS, _FEWER_CELLS.values()))


@cache
def _fewer_are_enough() -> Step:
    by: list[Reason] = [LOG2_RISES.at(s=e, t=k * _REACH) for e in (1, k * R / sqrt(delta))]
    many = show([n >= 2, n >= 3 + log2(k * R / sqrt(delta)) / 2], _FEWER, by)
    fine = show(_FINE, many.says[1], [enough_folds(8 * sqrt(k * R / sqrt(delta)))])
    return show([n >= 2, _FINE], _FEWER, [many, fine], "enough folds")


FINDINGS = (
    Claim(
        "theorem-1-general",
        "For d ≥ 2, Theorem 1 holds with d·log log d for d², and Corollary 2 with log log d for d",
        about="statement",
        source="Theorem 1 and Corollary 2",
        printed="O(d·log₂ d + log₂ d·log₂(R/√δ)) layers, O(d² + d·log₂(R/√δ) + 3RL/δ) neurons and "
        "weights, of which O(d + log₂(R/√δ) + 3RL/δ) if they are shared",
        parameters={d: Integers(2), R: POSITIVE, L: POSITIVE, delta: POSITIVE}
        | {f: Lipschitz(L, (0, R))},
        derived={k: LEVELS[1].rhs, n: _FEWER.rhs} | _FEWER_CELLS,
        build=network,
        target="f(r)",
        domain=Space(),
        bounds={
            "error": delta / 2 + L * sqrt(delta),
            "layers": exactly(k * n + 1),
            "neurons": tree.NEURONS + w,
            "weights": (16 * (d - 1) + 2 * (k - 1)) * n + 2 * w,
            "shared_weights": 16 * n + 2 * w + 9,
        },
        lemmas=[tree.SOME_LEVEL, LOG2_RISES.at(s=1, t=k * _REACH)],
        proof={
            "error": partial(_error, _fewer_are_enough, _WIDER, delta / 2),
            "neurons": tree.carries,
            "weights": tree.carries,
        },
    ),
    Theorem(
        "theorem-1-order",
        "A block of the paper has at most log₂(R/√δ) + d + 5 folds, which gives the printed orders",
        steps=lambda: [_few_folds()],
        about="proof step",
        source="Proof of Theorem 1",
        printed="N_n, N_w = O(d² + d·log₂(R/√δ) + 3RL/δ)",
    ),
    Theorem(
        "theorem-1-homogeneity",
        "An error that is relative, as that of lemma-4-sharp, carries Theorem 1 beyond the ball",
        steps=lambda: [_homogeneity()],
        about="proof step",
        source="Proof of Theorem 1",
        printed="Nothing on ‖x‖ > R",
    ),
)
