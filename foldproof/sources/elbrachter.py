"""After Elbrächter, Perekrestenko, Grohs and Bölcskei: narrow networks with small weights."""

from typing import Any

import sympy

import foldproof as fp
from foldproof.claims import Citation
from foldproof.sources._pieces import EVERY, HALF, UNIT, after, chain, entry, m, teeth


def square(m: Any) -> Any:
    """x² = x − (x − x²) on [0, 1], in width 3."""
    return chain(fp.affine([[1], [1]]), teeth(m, -1))


def product(m: Any) -> Any:
    """xy = |(x + y)/2|² − |(x − y)/2|² on [−1, 1]², in width 5.

    The two squares share one running sum, which is raised by 1 so that it passes a ReLU.
    """

    def stage(i: Any) -> Any:
        reads = [[1, 0, 0], [1, 0, 0], [0, 1, 0], [0, 1, 0], [0, 0, 1]]
        sums = [[0.5, -1, 0, 0, 0], [0, 0, 0.5, -1, 0], [-0.5, 1, 0.5, -1, 1]]
        return chain(fp.relu(reads, [0, -HALF / 4**i] * 2 + [0]), fp.affine(sums))

    halves = fp.relu([[0.5, 0.5], [-0.5, -0.5], [0.5, -0.5], [-0.5, 0.5]])
    start = fp.affine([[1, 1, 0, 0], [0, 0, 1, 1], [1, 1, -1, -1]], [0, 0, 1])
    return chain(halves, start, fp.repeat(stage, m), fp.affine([[0, 0, 1]], [-1]))


design = sympy.Symbol("design")
_ERROR = 2 ** (-2 * m - 2)

SOURCE = after(
    "elbrachter",
    Citation(["Elbrächter, Dennis", "Perekrestenko, Dmytro", "Grohs, Philipp", "Bölcskei, Helmut"],
             "Deep neural network approximation theory", 2021,
             "IEEE Transactions on Information Theory 67"),
    entry(
        "elbrachter-2021-square", "x² on [0, 1] in width 3",
        parameters={m: EVERY}, build=square, target="x^2", domain=UNIT,
        bounds={"error": fp.exactly(_ERROR), "layers": m, "width": 3},
    ),
    entry(
        "elbrachter-2021-product", "xy on [−1, 1]² in width 5",
        parameters={m: EVERY}, build=product, target="x*y", domain=fp.Box((-1, 1), (-1, 1)),
        bounds={"error": _ERROR, "layers": m + 1, "width": 5},
    ),
    entry(
        "elbrachter-2021-weights", "No weight of either is above 1",
        parameters={m: [1, 2, 8], design: [square, product]}, build=lambda m, design: design(m),
        domain=fp.Space(), bounds={"max_weight": 1},
    ),
    tables={"square": fp.Design("elbrachter-2021-square"),
            "product": fp.Design("elbrachter-2021-product")},
)  # fmt: skip
