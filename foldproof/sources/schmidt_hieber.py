"""After Schmidt-Hieber: products on the unit cube, with no weight above 1."""

from typing import Any

import sympy

import foldproof as fp
from foldproof.claims import Citation
from foldproof.numbers.symbolic import log2
from foldproof.sources._pieces import (
    EVERY,
    UNIT,
    UNIT_SQUARE,
    after,
    beside,
    chain,
    entry,
    m,
    teeth,
)

r = sympy.Symbol("r", integer=True, positive=True)


def product(m: Any) -> Any:
    """xy on [0, 1]², clipped to [0, 1], so that one product can feed the next.

    With g(t) = t − t², xy = g((x − y + 1)/2) + (x + y)/2 − g((x + y)/2) − 1/4.
    """
    start = fp.affine([[0.5, -0.5], [0.5, 0.5], [0.5, 0.5], [0, 0]], [0.5, 0, 0, 0.25])
    arches = fp.parallel(teeth(m + 1, +1), copies=2)
    return chain(start, arches, fp.relu([[-1, 1]], [1]), fp.relu([[-1]], [1]))


def monomial(m: Any, r: Any) -> Any:
    """x₁⋯x_r on [0, 1]^r, by a binary tree of products."""
    return fp.tree(product(m), r)


_PRODUCT = entry(
    "schmidt-hieber-2020-product", "xy on [0, 1]² in width 6, with values in [0, 1]",
    parameters={m: EVERY}, build=product, target="x*y", domain=UNIT_SQUARE,
    **beside(2 ** (-2 * m - 4), quoted=2**-m, layers=m + 3, width=6,
            min_output=fp.at_least(0), max_output=1),
)  # fmt: skip

SOURCE = after(
    "schmidt-hieber",
    Citation(["Schmidt-Hieber, Johannes"],
             "Nonparametric regression using deep neural networks with ReLU activation function",
             2020, "Annals of Statistics 48"),
    _PRODUCT,
    entry(
        "schmidt-hieber-2020-weights", "No weight of that product is above 1",
        parameters={m: [1, 2, 8]}, build=product, domain=UNIT_SQUARE, bounds={"max_weight": 1},
    ),
    entry(
        "schmidt-hieber-2020-monomial", "x₁⋯x_r on [0, 1]^r by a tree of those products",
        parameters={m: fp.Integers(1, tried=1), r: fp.Integers(2, tried=2)}, build=monomial,
        target=fp.over_inputs("product"), domain=UNIT, lemmas=[_PRODUCT],
        **beside((r - 1) * 2 ** (-2 * m - 4), quoted=r**2 * 2**-m,
                 layers=(m + 3) * sympy.ceiling(log2(r)), width=3 * r),
    ),
    tables={"product": fp.Design(_PRODUCT.id)},
)  # fmt: skip
