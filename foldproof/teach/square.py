"""Step 8's data: the tent map squares a number, and an invariant proves by how much it errs.

The network is from D. Yarotsky, "Error bounds for approximations with deep ReLU networks" (2017).
"""

from __future__ import annotations

from fractions import Fraction
from typing import Any

import sympy

from foldproof.certificates import Certificate, certify
from foldproof.claims import Claim, Integers, check, exactly
from foldproof.display import escapes, formulas
from foldproof.network.calculus import affine, compose, relu, repeat
from foldproof.targets import Box
from foldproof.teach.anatomy import matrices
from foldproof.teach.steps import Data, nearest

MOST_LAYERS, ASKED_LAYERS = 6, 3
UNIT = Box((0, 1))

_m = sympy.Symbol("m", integer=True, positive=True)
_WORST = 4 ** (-_m - 1)


def network(m: Any) -> Any:
    """x − Σ tentᵢ(x)/4^i for i = 1 to m, where tentᵢ is the tent map applied i times.

    Each layer takes (t, s) to (tent(t), 4s − tent(t)), from (x, x). The output is s/4^m.
    `m` is a whole number, or a symbol for a proof.
    """
    layer = compose(affine([[2, -4, 0], [-2, 4, 4]]), relu([[1, 0], [1, 0], [0, 1]], [0, -0.5, 0]))
    return compose(affine([[0, 4**-m]]), repeat(layer, m), affine([[1], [1]]))


def certificate(m: int) -> Certificate:
    """The worst error of m layers against x² on [0, 1]."""
    return certify(network(m), "x^2", domain=UNIT)


def _invariant(i: Any, start: Any, state: Any) -> list[Any]:
    """What holds after every layer. The bounds on t say on which pieces of the tent it can lie."""
    (x, _), (t, s) = start, state
    return [sympy.Eq(s, 4**i * x**2 + t - t**2), t >= 0, t <= 1]


CLAIM = Claim(
    "tent-square",
    "With m layers, the network gives x² on [0, 1] with a worst error of exactly 1/4^(m + 1)",
    parameters={_m: Integers(1, tried=2)},
    build=network,
    target="x^2",
    domain=UNIT,
    bounds={"error": exactly(_WORST)},
    invariant=_invariant,
)


def square() -> Data:
    """Each number of layers with its exact worst error, and the checked proof for all of them."""
    worst = [Fraction(certificate(m).exact_upper) for m in range(MOST_LAYERS + 1)]
    layers = [
        {
            "network": matrices(network(m)),
            "neurons": network(m).size.neurons,
            "upper": float(error),
            "worst": str(error),
            "gain": str(worst[m - 1] / error) if m else None,
        }
        for m, error in enumerate(worst)
    ]
    result = check(CLAIM)[CLAIM.id]
    return {
        "layers": layers,
        "bound": escapes.html(formulas.formula(_WORST)),
        "verdict": result.verdict,
        "proof": result.proof and result.proof.html(),
        "evidence": {"layers": ASKED_LAYERS},
        "right": nearest(float(worst[ASKED_LAYERS - 1] / worst[ASKED_LAYERS]), (2, 4, 8)),
    }
