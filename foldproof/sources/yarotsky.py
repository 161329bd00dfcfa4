"""After Yarotsky: x² from sawtooth functions, and xy from three squares."""

from typing import Any

import sympy

import foldproof as fp
from foldproof.claims import Citation
from foldproof.sources._pieces import EVERY, HALF, UNIT, absolute, after, beside, chain, entry, m

M = sympy.Symbol("M", positive=True)
axis = sympy.Symbol("axis", integer=True)


def square(m: Any) -> Any:
    """x² on [0, 1], as x − Σ gₛ(x)/4^s for s = 1 to m, where gₛ is the s-fold tent map."""

    def stage(i: Any) -> Any:
        units = fp.relu([[1, 0], [1, 0], [0, 1]], [0, -0.5, 0])
        return chain(units, fp.affine([[2, -4, 0], [-HALF / 4**i, 2 * HALF / 4**i, 1]]))

    return chain(fp.affine([[1], [1]]), fp.repeat(stage, m), fp.affine([[0, 1]]))


def product(m: Any, M: Any = 1) -> Any:
    """xy on [−M, M]², as ((x + y)² − x² − y²)/2. The squares cancel where x or y is 0."""
    inward, outward = fp.rounded([HALF / M, 2 * M**2])
    squares = fp.parallel(chain(absolute(), square(m)), copies=3)
    halves = fp.affine([[inward, inward], [inward, 0], [0, inward]])
    return chain(halves, squares, fp.affine([[outward, -outward, -outward]]))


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
        parameters={m: range(1, 5), M: [1, 4]}, build=product, target="x*y",
        domain=lambda M: fp.Box((-M, M), (-M, M)),
        bounds={"error": fp.exactly(M**2 / 4**m), "layers": m + 1, "weights": 24 * m + 28},
    ),
    entry(
        "yarotsky-2017-axes", "That product is exactly 0 where x or y is 0",
        parameters={m: range(1, 5), axis: [0, 1]},
        build=lambda m, axis: chain(fp.affine([[1 - axis], [axis]]), product(m)),
        target="0", domain=fp.Box((-1, 1)), bounds={"error": 0},
    ),
    tables={"square": fp.Design("yarotsky-2017-square"),
            "product": fp.Design("yarotsky-2017-product", {m: EVERY, M: [1]})},
)  # fmt: skip
