"""After Kohler and Langer: a product of numbers of either sign, with no layer spent on |x|."""

from typing import Any

import sympy

import foldproof as fp
from foldproof.claims import Citation
from foldproof.sources._pieces import EVERY, HALF, after, beside, chain, entry, teeth

R = sympy.Symbol("R", integer=True, positive=True)
a = sympy.Symbol("a", positive=True)


def product(R: Any, a: Any = 1) -> Any:
    """xy on [−a, a]², as 4a²(g(t₋) − g(t₊)), for g(t) = t − t² and t± = 1/2 + (x ± y)/4a."""
    inward, outward = HALF**2 / a, 4 * a**2
    start = fp.affine([[inward, -inward], [0, 0], [inward, inward], [0, 0]], [0.5, 0, 0.5, 0])
    return chain(start, fp.parallel(teeth(R, +1), copies=2), fp.affine([[outward, -outward]]))


SOURCE = after(
    "kohler",
    Citation(["Kohler, Michael", "Langer, Sophie"],
             "On the rate of convergence of fully connected deep neural network regression "
             "estimates", 2021, "Annals of Statistics 49"),
    entry(
        "kohler-2021-product", "xy on [−a, a]² in R layers",
        parameters={R: EVERY, a: [1, 4]}, build=product, target="x*y",
        domain=lambda a: fp.Box((-a, a), (-a, a)),
        **beside(a**2 / 4**R, quoted=2 * a**2 / 4**R, layers=R, width=6),
    ),
    tables={"product": fp.Design("kohler-2021-product", {a: [1]})},
)  # fmt: skip
