"""After Arora, Basu, Mianjy and Mukherjee: the largest of d numbers, exactly."""

from typing import Any

import sympy

import foldproof as fp
from foldproof.claims import Citation
from foldproof.numbers.symbolic import log2
from foldproof.sources._pieces import after, chain, comparator, entry

d = sympy.Symbol("d", integer=True, positive=True)


def maximum(d: Any) -> Any:
    """max(x₁, …, x_d), by a binary tree of pairwise maxima."""
    return fp.tree(chain(comparator(), fp.affine([[0, 1]])), d)


SOURCE = after(
    "arora",
    Citation(["Arora, Raman", "Basu, Amitabh", "Mianjy, Poorya", "Mukherjee, Anirbit"],
             "Understanding deep neural networks with rectified linear units", 2018,
             "International Conference on Learning Representations"),
    entry(
        "arora-2018-max", "The largest of d numbers, exactly, in ⌈log₂ d⌉ layers",
        parameters={d: fp.Integers(2)}, build=maximum, target="max", domain=fp.Space(),
        bounds={"error": 0, "layers": sympy.ceiling(log2(d))},
    ),
    tables={"max": fp.Design("arora-2018-max")},
)  # fmt: skip
