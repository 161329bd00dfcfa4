"""After Ben-Tal and Nemirovski: the length of a plane vector, by turning and reflecting it."""

from sympy import cos, log

import foldproof as fp
from foldproof.claims import Citation
from foldproof.constructions import R, d
from foldproof.proofs import Reason, facts, show
from foldproof.sources._pieces import after, beside, entry
from foldproof.sources.paper import folding, norms, tree
from foldproof.sources.paper.algebra import RELATIVE
from foldproof.sources.paper.folding import PHI, nu
from foldproof.sources.paper.norms import TURNING

length, norm = norms.block, norms.network


def _relative() -> list[Reason]:
    at = RELATIVE.at(c=cos(PHI), r=folding.LENGTH, v=folding.turning_block())
    return [folding.turning_ratio(), tree.wedge(TURNING), at]


def _positive() -> list[Reason]:
    narrow = facts.EXP_RISES.at(s=log(2), t=nu * log(2))
    return [show(cos(PHI) > 0, by=[tree.wedge(TURNING), narrow], name="the wedge is acute")]


SOURCE = after(
    "ben-tal",
    Citation(["Ben-Tal, Aharon", "Nemirovski, Arkadi"],
             "On polyhedral approximations of the second-order cone", 2001,
             "Mathematics of Operations Research 26"),
    entry(
        "ben-tal-2001-length", "The length of a plane vector, to a relative error",
        parameters={nu: fp.Integers(1)}, build=length, target="norm", domain=fp.Ball(1),
        **beside(1 - cos(PHI), quoted=1 / cos(PHI) - 1, quantity="relative_error",
                 layers=nu + 1, neurons=3 * nu + 4),
        lemmas=[*_positive(), tree.wedge(TURNING)], proof={"relative_error": _relative},
    ),
    entry(
        "ben-tal-2001-norm", "‖x‖ on the ball of radius R, by a tree of those lengths",
        parameters={nu: fp.Integers(1), d: fp.Integers(2), R: folding.POSITIVE},
        derived={tree.k: tree.LEVELS[1].rhs}, build=norm, target="norm",
        domain=lambda R: fp.Ball(R),
        bounds={"error": R * tree.k * PHI**2 / 2, "layers": (nu + 1) * tree.k},
        lemmas=[tree.SOME_LEVEL], proof={"error": lambda: [tree.on_the_ball(TURNING)]},
    ),
    tables={"norm": fp.Design("ben-tal-2001-norm", {nu: range(1, 400)})},
)  # fmt: skip
