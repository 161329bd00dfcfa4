"""After Ben-Tal and Nemirovski: the length of a plane vector, by turning and reflecting it."""

from typing import Any

import sympy

import foldproof as fp
from foldproof.claims import Citation
from foldproof.numbers.symbolic import log2
from foldproof.sources._pieces import absolute, after, beside, chain, entry

nu, d = sympy.symbols("nu d", integer=True, positive=True)


def length(nu: Any) -> Any:
    """Between cos(π/2^(ν+1)) and 1 times the length of (x, y).

    The vector starts in the first quadrant. Each layer halves the range of its angle.
    """

    def stage(i: Any) -> Any:
        angle = sympy.pi / 2 ** (i + 2)
        c, s = fp.rounded([sympy.cos(angle), sympy.sin(angle)])
        return chain(fp.relu([[c, s], [-s, c], [s, -c]]), fp.affine([[1, 0, 0], [0, 1, 1]]))

    return chain(fp.parallel(absolute(), copies=2), fp.repeat(stage, nu), fp.affine([[1, 0]]))


def norm(nu: Any, d: Any) -> Any:
    """‖x‖ in d dimensions, by a binary tree of those lengths."""
    return fp.tree(length(nu), d)


R = sympy.Symbol("R", positive=True)
_ANGLE = sympy.pi / 2 ** (nu + 1)
_COSINE, _LEVELS = sympy.cos(_ANGLE), sympy.ceiling(log2(d))

SOURCE = after(
    "ben-tal",
    Citation(["Ben-Tal, Aharon", "Nemirovski, Arkadi"],
             "On polyhedral approximations of the second-order cone", 2001,
             "Mathematics of Operations Research 26"),
    entry(
        "ben-tal-2001-length", "The length of a plane vector, to a relative error",
        parameters={nu: range(1, 7)}, build=length, target="norm", domain=fp.Ball(1),
        # The last term is room for the rounding of the sines and cosines.
        **beside(1 - _COSINE + 2 ** (nu - 42), quoted=1 / _COSINE - 1,
                 quantity="relative_error", layers=nu + 1, neurons=3 * nu + 4),
    ),
    entry(
        "ben-tal-2001-norm", "‖x‖ on the ball of radius R, by a tree of those lengths",
        parameters={nu: [2, 5], d: [2, 3, 16], R: [1]}, hypotheses=[d >= 2], build=norm,
        target="norm", domain="ball",
        bounds={"error": R * _LEVELS * _ANGLE**2 / 2, "layers": (nu + 1) * _LEVELS},
    ),
    tables={"norm": fp.Design("ben-tal-2001-norm", {nu: range(1, 400)})},
)  # fmt: skip
