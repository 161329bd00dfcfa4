"""After Yarotsky: x² from sawtooth functions, xy from three squares, and smooth f from those."""

from functools import partial
from typing import Any

import sympy

import foldproof as fp
from foldproof.claims import Citation
from foldproof.numbers.symbolic import log2
from foldproof.sources._pieces import (
    EVERY,
    HALF,
    POSITIVE,
    UNIT,
    UNIT_SQUARE,
    N,
    absolute,
    after,
    beside,
    chain,
    entry,
    f,
    hat,
    m,
)

M, eps = sympy.symbols("M epsilon", positive=True)
axis = sympy.Symbol("axis", integer=True)


def square(m: Any) -> Any:
    """x² on [0, 1], as x − Σ gₛ(x)/4^s for s = 1 to m, where gₛ is the s-fold tent map."""

    def stage(i: Any) -> Any:
        units = fp.relu([[1, 0], [1, 0], [0, 1]], [0, -0.5, 0])
        return chain(units, fp.affine([[2, -4, 0], [-HALF / 4**i, 2 * HALF / 4**i, 1]]))

    return chain(fp.affine([[1], [1]]), fp.repeat(stage, m), fp.affine([[0, 1]]))


def product(m: Any, M: Any = 1) -> Any:
    """xy on [−M, M]², as ((x + y)² − x² − y²)/2. The squares cancel where x or y is 0."""
    inward, outward = HALF / M, 2 * M**2
    squares = fp.parallel(chain(absolute(), square(m)), copies=3)
    halves = fp.affine([[inward, inward], [inward, 0], [0, inward]])
    return chain(halves, squares, fp.affine([[outward, -outward, -outward]]))


def glued(N: Any, m: Any, f: Any, order: int) -> Any:
    """The Taylor polynomials of f about 0, 1/N, …, 1, with `order` ≤ 3 terms, each times its hat.

    A product is exactly 0 where the hat is, so only two of the polynomials err at any x.
    """

    def term(i: Any) -> Any:
        offset = fp.affine([[1]], [-i / N])
        powers = [offset, chain(offset, absolute(), square(m))][: order - 1]
        monomials = [hat(N, i), *(chain(fp.branch(hat(N, i), u), product(m)) for u in powers)]
        heights = (fp.derivative(f, n)(i / N) / sympy.factorial(n) for n in range(order))
        return fp.add(*map(fp.scale, monomials, heights))

    return fp.series(term, N + 1)


def glued_plane(N: Any, m: Any, f: Any) -> Any:
    """The values of f on a grid, each times the product of two hats.

    They count from f(0, 0), since a Lipschitz function may be large.
    """

    def term(i: Any, j: Any) -> Any:
        bump = chain(fp.parallel(hat(N, i), hat(N, j)), product(m))
        return fp.scale(bump, f(i / N, j / N) - f(0, 0))

    rows = fp.series(lambda i: fp.series(partial(term, i), N + 1), N + 1)
    return chain(rows, fp.affine([[1]], [f(0, 0)]))


_SMALL, _BITS = fp.Reals(0, HALF), log2(1 / eps)


def _theorem(order: int, layers: int, neurons: int) -> fp.Claim:
    cells = eps ** -sympy.Rational(1, order)
    return entry(
        f"yarotsky-2017-smooth-{order}",
        f"Every f on [0, 1] of smoothness n = {order}, with O(ε^(−1/n)·log(1/ε)) neurons",
        parameters={eps: _SMALL, f: fp.Smooth(order, 1)},
        derived={N: sympy.ceiling(cells), m: sympy.ceiling(log2(8 / eps) / 2)},
        build=partial(glued, order=order), target=f, domain=UNIT,
        bounds={"error": eps, "layers": layers * _BITS, "neurons": neurons * cells * _BITS},
    )  # fmt: skip


SOURCE = after(
    "yarotsky",
    Citation(["Yarotsky, Dmitry"], "Error bounds for approximations with deep ReLU networks", 2017,
             "Neural Networks 94"),
    entry(
        "yarotsky-2017-square", "x² on [0, 1] in m layers",
        parameters={m: EVERY}, build=square, target="x^2", domain=UNIT,
        **beside(fp.exactly(2 ** (-2 * m - 2)), quoted=2 ** (-2 * m - 2), layers=m, neurons=3 * m),
    ),
    entry(
        "yarotsky-2017-product", "xy on [−M, M]² in O(log(1/ε)) layers and weights",
        parameters={m: EVERY, M: POSITIVE}, build=product, target="x*y",
        domain=lambda M: fp.Box((-M, M), (-M, M)), hint=lambda m, M: [M / 2**m, -M / 2**m],
        bounds={"error": fp.exactly(M**2 / 4**m), "layers": m + 1, "weights": 24 * m + 28},
    ),
    entry(
        "yarotsky-2017-axes", "That product is exactly 0 where x or y is 0",
        parameters={m: EVERY, axis: [0, 1]},
        build=lambda m, axis: chain(fp.affine([[1 - axis], [axis]]), product(m)),
        target="0", domain=fp.Box((-1, 1)), bounds={"error": 0},
    ),
    _theorem(1, layers=1, neurons=6), _theorem(2, layers=5, neurons=120),
    _theorem(3, layers=8, neurons=300),
    entry(
        "yarotsky-2017-plane", "Every 1-Lipschitz f on [0, 1]² with O(ε⁻²·log(1/ε)) neurons",
        parameters={eps: _SMALL, f: fp.Lipschitz(1)}, build=glued_plane, target=f,
        derived={N: sympy.ceiling(2 / eps), m: sympy.ceiling(log2(16 / eps) / 2)},
        domain=UNIT_SQUARE,
        bounds={"error": eps, "layers": 6 * _BITS, "neurons": 400 * _BITS / eps**2},
    ),
    tables={"square": fp.Design("yarotsky-2017-square"),
            "product": fp.Design("yarotsky-2017-product", {M: [1]})},
)  # fmt: skip
