"""How few neurons any network without biases can have, if it approximates the norm.

Let g have N neurons and no biases. It is homogeneous, so |g(x) − ‖x‖| ≤ e·‖x‖ everywhere, where
e = ε/R < 1. Let cos α = (1 − e)/(1 + e) and n = d − 1. A cap of angle θ is the set of unit vectors
within θ of its centre. Each term of the bound has its own proof.

Width. With d or fewer units in the first layer, all are off at some x ≠ 0, and there g(x) = 0.

Cells. Choose on or off for each neuron. The cell of that choice is the set of x at which the input
of every "on" neuron is ≥ 0 and that of every "off" neuron is ≤ 0. The 2^N cells cover space. Layer
by layer, each neuron's input is linear on a cell. So a cell is a closed convex cone, cut out by one
linear inequality a neuron, and g is linear on it. It may be flat, or {0}. If it is not {0}, the
part of it where g = 1 is convex and has a point p nearest the origin. Every x in that part has
x·p ≥ ‖p‖², so the angle between x and p has a cosine of at least ‖p‖/‖x‖ ≥ cos α. So every cell
lies within α of a centre p, which we now scale to length 1.

Caps. For θ < π/2, a cap's share of the sphere is Γ(d/2)/(√π·Γ(n/2))·∫ sin^(n − 1) φ dφ over [0, θ].
Put cos φ/cos θ ≥ 1 under the integral: the share is at most sinⁿθ/(K cos θ), where
K = 2√π·Γ((d + 1)/2)/Γ(d/2). As 2^N caps of angle α cover the sphere, 2^N ≥ K cos α/sinⁿα.

Edges. Cells cannot fill their caps, because very many of them meet along each edge. Let e ≤ 1/4,
sin δ = (3/5)·sin α, cos β = cos α/cos δ and γ = α + δ, which is then below π/2.

1. A cell holds no line, so any unit vector x in it is Σ λᵢvᵢ, where λᵢ ≥ 0 and the vᵢ are the unit
   vectors along its edges. Then x·p ≥ cos α·Σ λᵢ and 1 = x·x ≤ max(x·vᵢ)·Σ λᵢ. So either x is
   within β of p, or some edge v has x·v ≥ cos α/cos β = cos δ.
2. On an edge of a cone in ℝ^d, at least n of its inequalities are equalities. So n neurons have
   the input 0 at v. Each may be called on or off, so v lies in the cells of 2ⁿ choices. In the
   second case of step 1, x is within γ of the centres of all of them.
3. About each centre, give the cap of angle β the weight 1 and that of angle γ the weight 2⁻ⁿ. Every
   x gets a total of at least 1. Averaged over the sphere, 1 ≤ 2^N·(share(β) + 2⁻ⁿ·share(γ)).
4. Let s = 4 sin α/(5 cos δ). Then sin β = s, sin γ ≤ sin α + sin δ ≤ 2s and β ≤ γ. So each of the
   two terms is at most sⁿ/(K cos γ), and 2^N ≥ K cos γ/(2sⁿ).

Where these proofs do not apply, their terms are below d + 1 and add nothing. For d = 1, K = 2. For
e > 1/4, s > 1/√2, while K ≤ √(2πd) ≤ 2^(1 + d/2).
"""

from __future__ import annotations

import math

import sympy
from flint import ctx

from foldproof.arguments import Real, positive, whole
from foldproof.constructions import symbols
from foldproof.numbers.exact import BITS, ball, to_fraction
from foldproof.numbers.symbolic import log2, value

LOWER_BOUND_HYPOTHESES = (
    "a ReLU network of any depth, with no biases, that is within ε < R of ‖x‖ on the ball of "
    "radius R in ℝ^d"
)


def _formula() -> sympy.Expr:
    d, e = symbols.d, symbols.epsilon / symbols.R
    sine, cosine = 2 * sympy.sqrt(e) / (1 + e), (1 - e) / (1 + e)
    ratio = 2 * sympy.sqrt(sympy.pi) * sympy.gamma((d + 1) / 2) / sympy.gamma(d / 2)
    caps = (d - 1) * log2(1 / sine) + log2(ratio * cosine)
    sin_delta = 3 * sine / 5
    cos_delta = sympy.sqrt(1 - sin_delta**2)
    cos_gamma = abs(cosine * cos_delta - sine * sin_delta)  # negative only where e > 1/4
    edges = (d - 1) * log2(5 * cos_delta / (4 * sine)) + log2(ratio * cos_gamma / 2)
    return sympy.Max(d + 1, caps, edges, evaluate=False)  # SymPy is slow to compare them


LOWER_BOUND = _formula()
"""A network that meets LOWER_BOUND_HYPOTHESES has at least so many neurons."""


def lower_bound(d: Real, error: Real, radius: Real = 1) -> int:
    """LOWER_BOUND, in ball arithmetic and rounded up to a whole number. It is 0 for error ≥ radius.

    N neurons cut space into at most 2^N convex cones, on each of which the network is linear. With
    e = error/radius, each cone lies in a cap of angle arccos((1 − e)/(1 + e)), and the caps must
    cover the sphere. They overlap so much at the cones' edges that almost a third of a neuron more
    is needed for each input. The bound does not apply to networks with biases, such as `radial`
    and `shallow`.

    >>> lower_bound(1024, 1e-3)
    4410
    """
    inputs, e = whole(d, "d"), positive(error, "error") / positive(radius, "radius")
    if e >= 1:
        return 0
    bound = value(LOWER_BOUND, {"d": inputs, "epsilon": e, "R": 1})
    with ctx.workprec(BITS + inputs.bit_length()):
        return max(inputs + 1, math.ceil(to_fraction(ball(bound).lower())))
