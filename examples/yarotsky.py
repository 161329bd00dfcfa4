"""Yarotsky's square and product. Run: foldproof check examples/yarotsky.py

D. Yarotsky, "Error bounds for approximations with deep ReLU networks" (2017).
The product here takes two squares where the original takes three.
"""

import sympy

import foldproof as fp

m = sympy.Symbol("m", integer=True, positive=True)


def square_network(m):
    """x − Σ g_s(x)/4^s for s = 1 to m, where g_s is the s-fold tent map."""
    # A stage takes t = g_s(x)/4^s and the sum so far. Both are never negative on [0, 1].
    stages = [
        fp.compose(
            fp.affine([[0.5, -1, 0], [-0.5, 1, 1]]),
            fp.relu([[1, 0], [1, 0], [0, 1]], [0, -0.5 / 4**s, 0]),
        )
        for s in range(m)
    ]
    return fp.compose(fp.affine([[0, 1]]), *reversed(stages), fp.affine([[1], [1]]))


def product_network(m):
    """xy = ((x + y)/2)² − ((x − y)/2)², with the square of an absolute value for each term."""
    absolute = fp.compose(fp.total(2), fp.relu([[1], [-1]]))
    squares = fp.parallel(fp.compose(square_network(m), absolute), copies=2)
    return fp.compose(fp.affine([[1, -1]]), squares, fp.affine([[0.5, 0.5], [0.5, -0.5]]))


square = fp.Claim(
    "yarotsky-square",
    "m stages give x² on [0, 1] with an error of exactly 2^(−2m−2)",
    parameters={m: range(1, 11)},
    build=square_network,
    target="x^2",
    domain=fp.Box((0, 1)),
    bounds={"error": fp.exactly(2 ** (-2 * m - 2)), "layers": m, "weights": 8 * m + 3},
)

# Each square errs upward only, so their difference errs by no more than one of them.
product = fp.Claim(
    "yarotsky-product",
    "Two squares give xy on [−1, 1]² with the error of one",
    parameters={m: range(1, 6)},
    build=product_network,
    target="x*y",
    domain=fp.Box((-1, 1), (-1, 1)),
    bounds={"error": 2 ** (-2 * m - 2), "layers": m + 1, "neurons": 6 * m + 4},
)
