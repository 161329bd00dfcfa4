"""The paper's own statements: each says that some network exists.

An instance is certified when one of our designs meets the error and every size. `weights` are
non-zero connections, of which there are never fewer than the paper counts.
"""

import math
from fractions import Fraction
from functools import partial
from itertools import accumulate, compress
from typing import Any

import numpy as np
import sympy
from flint import fmpq
from sympy import Max, floor, sqrt

from foldproof import TooLargeError, targets
from foldproof.claims import Claim, below, exact_measure, exactly
from foldproof.constructions import PRINTED, L, R, build, d, delta, lemma_4_folds, plan
from foldproof.network import Network
from foldproof.network.calculus import affine, compose, parallel, relu, total
from foldproof.numbers.symbolic import log2, value
from foldproof.sources.paper.folding import n
from foldproof.targets import Ball, Profile, Space

profile, lipschitz = sympy.symbols("profile lipschitz")

_QUICK, _LARGEST = 10_000, 2_000_000
"""Past so many stored weights the paper's design gives way to the next, and any is skipped."""


def target(profile: Any, R: Any, lipschitz: Any = None, signed: bool = False) -> Profile:
    return targets.profile(profile, R, lipschitz=lipschitz, signed=signed)


def on_ball(**grid: Any) -> dict[str, Any]:
    """The parts of a claim on the norm."""
    symbols = {s.name: s for s in (d, R, delta, n)}
    parameters = {symbols[name]: values for name, values in grid.items()}
    return {"parameters": parameters, "target": "norm", "domain": lambda R: Ball(R)}


def with_profile(grid: dict[Any, Any], profiles: list[str], signed: bool = False) -> dict[str, Any]:
    """The parts of a claim on f(‖x‖), or on Lemma 5's f(x), everywhere."""
    f = partial(target, signed=signed)
    return {
        "parameters": grid | {profile: profiles, lipschitz: [None]},
        # The paper takes L > 0, and a constant has every such L.
        "derived": {L: lambda profile, R, lipschitz: f(profile, R, lipschitz).lipschitz or 1},
        "target": f,
        "domain": Space(),
    }


def builder(kind: str, design: str, limit: float = _LARGEST, **options: Any) -> partial[Network]:
    """Builds that design from whichever of the usual parameters a claim has."""
    made = partial(_network, kind=kind, design=design, options=options, limit=limit)
    flags = "".join(f" --{name} {x}" for name, x in ({"design": design} | options).items())
    made.__doc__ = f"That of foldproof build {kind}{flags}"
    return made


def _network(
    R: Any, delta: Any, d: Any = None, profile: Any = None, lipschitz: Any = None,
    *, kind: str, design: str, options: dict[str, Any], limit: float,
) -> Network:  # fmt: skip
    d = d or (2 if kind == "norm" else None)
    given = {"d": d, "radius": R, "delta": delta, "profile": profile, "lipschitz": lipschitz}
    planned = plan(kind, design=design, **given, **options)
    if planned.size.shared_weights > limit and not planned.obstacle:
        raise TooLargeError(f"it stores over {limit:,} weights, too many to certify quickly")
    return planned.build()


def _designs(kind: str, *, paper: bool = False) -> dict[str, Any]:
    """With `paper`, the source's own design comes first. Elsewhere it exceeds a size it states."""
    own = {"paper": builder(kind, "paper", _QUICK)} if paper else {}
    return own | {design: builder(kind, design) for design in ("tight", "lean")}


def _quadrant_network(R: Any, delta: Any) -> Network:
    """Lemma 3 with ⌊log₂(πR/δ)⌋ layers after all.

    |x| and |y| make the paper's first two folds in one layer, so n layers leave a wedge of π/2^n.
    Reading out along its bisector halves the angle again.
    """
    layers = int(value(floor(PRINTED["lemma-3"].layers), {"R": R, "delta": delta}))
    if layers > 45:
        raise TooLargeError("δ/R is finer than float64 weights can deliver")
    folds = [build("fold", angle=Fraction(180, 2**i)) for i in range(layers, 1, -1)]
    half = math.pi / 2 ** (layers + 1)
    quadrant = parallel(compose(total(2), relu([[1], [-1]])), copies=2)
    return compose(affine([[math.cos(half), math.sin(half)]]), *folds, quadrant)


def _printed(id: str, *sizes: str) -> dict[str, Any]:
    return {size: getattr(PRINTED[id], size) for size in sizes}


def _terms(network: Network) -> tuple[Any, Any, Any]:
    """α, w and b of the terms α·σ(w·x + b) of a network with one hidden layer."""
    if not network.size.neurons:
        return np.zeros(1), np.ones(1), np.zeros(1)
    hidden, output = network.layers
    return output.weights.toarray().ravel(), hidden.weights.toarray().ravel(), hidden.bias


def _slope(network: Network) -> Fraction:
    """The Lipschitz constant, exactly, of a network in the form of Eq. 1, where every w is 1."""
    alphas, _, biases = _terms(network)
    knots = np.argsort(-biases)
    slopes = accumulate(fmpq(*alpha.as_integer_ratio()) for alpha in alphas[knots].tolist())
    # Where terms share a knot, only the slope after the last of them occurs.
    steepest = max(map(abs, compress(slopes, np.diff(biases[knots], append=math.inf))))
    return Fraction(int(steepest.p), int(steepest.q))


# The default grids are small, so that the whole audit takes seconds.
_RADIAL = with_profile({d: [2, 3, 8], R: [1], delta: [0.1, 0.01]}, ["tent", "wendland"])
_SHARED = with_profile({d: [2, 16, 64], R: [2], delta: [0.01]}, ["cosine"])
_TOTAL = below(PRINTED["lemma-1"].error)
_LEMMA_5_UNITS = PRINTED["lemma-5"].neurons

# An O(·) bounds no single instance, so these are held to the counts that the proof derives it from.
# Those say nothing for d = 1 or R < √δ, where the counts at d = 2 and at R = √δ are used.
_INPUTS = Max(d, 2, evaluate=False)
_FOLDS = lemma_4_folds(R / Max(R / sqrt(delta), 1)).subs(d, _INPUTS)
_ORDER = "Instances cannot certify an O(·). They are held to {}, whose order theorem-1-order proves"

LEMMA_1 = Claim(
    "lemma-1",
    "A network with two hidden layers approximates f(‖x‖) on all of ℝ^d",
    about="statement",
    source="Lemma 1",
    printed="Width at most (6d²R² + 3RL)/δ, error below δ + L√δ",
    build=_designs("shallow", paper=True),
    bounds={"error": _TOTAL} | _printed("lemma-1", "layers", "width"),
    **_RADIAL,
)

COROLLARY_1 = Claim(
    "corollary-1",
    "The network of Lemma 1 can share its weights between coordinates",
    about="statement",
    source="Corollary 1",
    printed="At most (6dR² + 3RL)/δ weights, error below δ + L√δ",
    build=_designs("shallow"),
    bounds={"error": _TOTAL} | _printed("corollary-1", "layers", "shared_weights"),
    **_SHARED,
)

LEMMA_3 = Claim(
    "lemma-3",
    "A narrow network approximates the length of a plane vector",
    about="statement",
    source="Lemma 3",
    printed="At most log₂(πR/δ) layers of 4 neurons, error at most δ on the disc",
    truth="For all R and δ, see lemma-3-corrected",
    hypotheses=[delta < R],
    build={"tight": builder("norm", "tight"), "quadrant": _quadrant_network},
    bounds={"error": delta} | _printed("lemma-3", "layers", "width"),
    **on_ball(R=[1, 10], delta=[0.25, 0.01, 1e-6]),
)

LEMMA_4 = Claim(
    "lemma-4",
    "A tree of those networks approximates the norm in d dimensions",
    about="statement",
    source="Lemma 4",
    printed="At most log₂ d, 4(d − 1) and 8(d − 1) times log₂(πR·c_d/δ) layers, neurons and "
    "weights, where c_d is the bracket of Eq. 32; error at most δ on the ball",
    truth="It needs d ≥ 2; see lemma-4-d1. For all parameters, see lemma-4-corrected",
    hypotheses=[d >= 2, delta < R],
    build=_designs("norm"),
    bounds={"error": delta} | _printed("lemma-4", "layers", "neurons", "weights"),
    **on_ball(d=[2, 3, 8, 64], R=[1], delta=[0.1, 0.01, 1e-3]),
)

LEMMA_5 = Claim(
    "lemma-5",
    "One layer approximates an L-Lipschitz f that is constant outside [−R, R]",
    about="statement",
    source="Lemma 5, with f L-Lipschitz by Section 3.1",
    printed="h = a + Σ α·σ(x − β) with at most 3RL/δ terms and |α| ≤ 2L is L-Lipschitz, within δ",
    truth="For every f, see lemma-5-general",
    build=_designs("profile", paper=True),
    measures={
        "slope of h": exact_measure(_slope),
        "largest |α|": exact_measure(lambda network: Fraction(abs(_terms(network)[0]).max())),
        "other terms": exact_measure(lambda network: np.count_nonzero(_terms(network)[1] != 1)),
    },
    bounds={"error": delta}
    | _printed("lemma-5", "layers", "neurons")
    | {"slope of h": L, "largest |α|": 2 * L, "other terms": exactly(0)},
    **with_profile({R: [1, 4], delta: [0.1, 0.01]}, ["wendland", "zigzag"], signed=True),
)

THEOREM_1 = Claim(
    "theorem-1",
    "A deep network approximates f(‖x‖) on all of ℝ^d",
    about="statement",
    source="Theorem 1",
    printed="O(d·log₂ d + log₂ d·log₂(R/√δ)) layers, O(d² + d·log₂(R/√δ) + 3RL/δ) neurons and "
    "weights, error below δ + L√δ",
    truth=_ORDER.format("the proof's own counts, Lemma 4 at √δ plus Lemma 5")
    + ". For every f and d ≥ 2, see theorem-1-general",
    build=_designs("radial"),
    bounds={
        "error": _TOTAL,
        "layers": log2(_INPUTS) * _FOLDS + 1,
        "neurons": 4 * (_INPUTS - 1) * _FOLDS + _LEMMA_5_UNITS,
        "weights": 8 * (_INPUTS - 1) * _FOLDS + _LEMMA_5_UNITS,
    },
    **_RADIAL,
)

COROLLARY_2 = Claim(
    "corollary-2",
    "The network of Theorem 1 can share its weights between blocks",
    about="statement",
    source="Corollary 2",
    printed="O(d + log₂(R/√δ) + 3RL/δ) weights, error below δ + L√δ",
    truth=_ORDER.format("the paper's count for one block plus Lemma 5"),
    build=_designs("radial"),
    bounds={"error": _TOTAL, "shared_weights": 8 * _FOLDS + _LEMMA_5_UNITS},
    **_SHARED,
)
