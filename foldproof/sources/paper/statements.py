"""The paper's own statements: each says that some network exists, and each is proved.

Where a caller sets values, the statement is certified there instead, if one of our designs as it is
stored meets the error and every size. `weights` are non-zero connections, of which there are never
fewer than the paper counts.
"""

import math
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import accumulate, compress
from typing import Any

import numpy as np
import sympy
from flint import fmpq
from sympy import pi

from foldproof import TooLargeError, targets
from foldproof.claims import Claim, Integers, Lipschitz, Reals, below, exact_measure, exactly
from foldproof.constructions import PRINTED, L, R, amplification, d, delta, plan
from foldproof.network import Network
from foldproof.numbers.symbolic import log2
from foldproof.sources.paper import deep, norms, profiles, shallow
from foldproof.sources.paper.deep import SPAN
from foldproof.sources.paper.folding import POSITIVE, n
from foldproof.sources.paper.profiles import f, t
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


def _stated(
    id: str,
    title: str,
    bounds: dict[str, Any],
    proved: dict[str, Any],
    stored: dict[str, Any],
    **told: Any,
) -> Claim:
    """A statement with its twin. `proved` and `stored` hold what each has of its own."""

    def claim(parts: dict[str, Any]) -> Claim:
        every = parts | {"bounds": parts.get("bounds", {}) | bounds}
        return Claim(id, title, about="statement", **told, **every)

    return replace(claim(proved), stored=claim(stored))


_SCALES = {R: POSITIVE, L: POSITIVE, delta: POSITIVE}
_TOTAL = below(PRINTED["lemma-1"].error)
_HEAD = PRINTED["lemma-5"].neurons


def _for_every_profile(cases: Any, error: Any) -> dict[str, Any]:
    """On all of ℝ^d, a supremum is shown to be below a bound by a smaller bound."""
    return {
        "parameters": {d: Integers(1)} | _SCALES | {f: Lipschitz(L, (0, R))},
        "cases": cases,
        "target": "f(r)",
        "domain": Space(),
        "measures": {"our_error_bound": error},
        "bounds": {"error": error, "our_error_bound": _TOTAL},
    }


def _at_profiles(kind: str, grid: dict[str, Any], *, paper: bool = False) -> dict[str, Any]:
    return grid | {"build": _designs(kind, paper=paper), "bounds": {"error": _TOTAL}}


# A caller who sets only some parameters gets these values of the others.
_RADIAL = with_profile({d: [2, 3, 8], R: [1], delta: [0.1, 0.01]}, ["tent", "wendland"])
_SHARED = with_profile({d: [2, 16, 64], R: [2], delta: [0.01]}, ["cosine"])
_ORDER = (
    "The bounds give each O(·) its constant, for the paper's own network. They read log₂(R/√δ) as "
    "0 where it is negative. For smaller orders, see theorem-1-general"
)

LEMMA_1 = _stated(
    "lemma-1",
    "A network with two hidden layers approximates f(‖x‖) on all of ℝ^d",
    _printed("lemma-1", "layers", "width"),
    _for_every_profile(shallow.CASES, shallow.ERROR),
    _at_profiles("shallow", _RADIAL, paper=True),
    source="Lemma 1",
    printed="Width at most (6d²R² + 3RL)/δ, error below δ + L√δ",
)

COROLLARY_1 = _stated(
    "corollary-1",
    "The network of Lemma 1 can share its weights between coordinates",
    _printed("corollary-1", "layers", "shared_weights"),
    _for_every_profile(shallow.CASES, shallow.ERROR),
    _at_profiles("shallow", _SHARED),
    source="Corollary 1",
    printed="At most (6dR² + 3RL)/δ weights, error below δ + L√δ",
)

_TURNING = {"turning": builder("norm", "tight", block="turning")}

LEMMA_3 = _stated(
    "lemma-3",
    "A narrow network approximates the length of a plane vector",
    {"error": delta} | _printed("lemma-3", "layers", "width"),
    on_ball(R=POSITIVE, delta=POSITIVE) | {"cases": norms.LEMMA_3},
    on_ball(R=[1], delta=[0.1, 0.01, 1e-3]) | {"build": _designs("norm") | _TURNING},
    source="Lemma 3, as the appendix states it; the main text has no π",
    printed="At most log₂(πR/δ) layers of 4 neurons, error at most δ on the disc",
    truth="It needs δ ≤ πR; see lemma-3-coarse. For the paper's own folds, see lemma-3-corrected",
    hypotheses=[delta <= pi * R],
)

_SOME_FOLDS = delta <= pi * R * amplification(d)

LEMMA_4 = _stated(
    "lemma-4",
    "A tree of those networks approximates the norm in d dimensions",
    {"error": delta} | _printed("lemma-4", "layers", "neurons", "weights"),
    on_ball(d=Integers(2), R=POSITIVE, delta=POSITIVE)
    | {"cases": norms.LEMMA_4, "hypotheses": [_SOME_FOLDS]},
    on_ball(d=[2, 3, 8, 64], R=[1], delta=[0.1, 0.01, 1e-3])
    | {"build": _designs("norm") | _TURNING, "hypotheses": [d >= 2, _SOME_FOLDS]},
    source="Lemma 4",
    printed="At most log₂ d, 4(d − 1) and 8(d − 1) times log₂(πR·c_d/δ) layers, neurons and "
    "weights, where c_d is the bracket of Eq. 32; error at most δ on the ball",
    truth="It needs d ≥ 2 and δ ≤ πR·c_d; see lemma-4-d1 and lemma-3-coarse. For the paper's own "
    "folds, see lemma-4-corrected",
)

_FACTOR, _, _ALPHA = profiles.unit(t)

LEMMA_5 = _stated(
    "lemma-5",
    "One layer approximates an L-Lipschitz f that is constant outside [−R, R]",
    _printed("lemma-5", "layers", "neurons"),
    {
        "parameters": _SCALES | {t: Reals(-sympy.oo, sympy.oo), f: Lipschitz(L, (-R, R))},
        "derived": profiles.CELLS,
        "cases": profiles.LEMMA_5,
        "target": f,
        "domain": Space(),
        "measures": {"|α| of unit t": abs(_ALPHA), "its factor of x": _FACTOR},
        "bounds": {"error": delta, "lipschitz": L}
        | {"|α| of unit t": 2 * L, "its factor of x": exactly(1)},
    },
    with_profile({R: [1, 4], delta: [0.1, 0.01]}, ["wendland", "zigzag"], signed=True)
    | {
        "build": _designs("profile", paper=True),
        "measures": {
            "slope of h": exact_measure(_slope),
            "largest |α|": exact_measure(lambda network: Fraction(abs(_terms(network)[0]).max())),
            "other terms": exact_measure(lambda network: np.count_nonzero(_terms(network)[1] != 1)),
        },
        "bounds": {
            "error": delta,
            "slope of h": L,
            "largest |α|": 2 * L,
            "other terms": exactly(0),
        },
    },
    source="Lemma 5, with f L-Lipschitz by Section 3.1",
    printed="h = a + Σ α·σ(x − β) with at most 3RL/δ terms and |α| ≤ 2L is L-Lipschitz, within δ",
)

FEWER_UNITS = replace(
    LEMMA_5,
    id="lemma-5-general",
    title="Lemma 5 holds with ⌈RL/δ⌉ + 1 units, about a third of those it states",
    bounds={**LEMMA_5.bounds, "neurons": sympy.ceiling(R * L / delta) + 1},
    stored=None,
)

THEOREM_1 = _stated(
    "theorem-1",
    "A deep network approximates f(‖x‖) on all of ℝ^d",
    {
        "layers": 8 * (d * log2(d) + log2(d) * SPAN) + 2,
        "neurons": 20 * (d**2 + d * SPAN + _HEAD),
        "weights": 72 * (d**2 + d * SPAN + _HEAD),
    },
    _for_every_profile(deep.CASES, deep.ERROR),
    _at_profiles("radial", _RADIAL),
    source="Theorem 1",
    printed="O(d·log₂ d + log₂ d·log₂(R/√δ)) layers, O(d² + d·log₂(R/√δ) + 3RL/δ) neurons and "
    "weights, error below δ + L√δ",
    truth=_ORDER,
)

COROLLARY_2 = _stated(
    "corollary-2",
    "The network of Theorem 1 can share its weights between blocks",
    {"shared_weights": 64 * (d + SPAN + _HEAD)},
    _for_every_profile(deep.CASES, deep.ERROR),
    _at_profiles("radial", _SHARED),
    source="Corollary 2",
    printed="O(d + log₂(R/√δ) + 3RL/δ) weights, error below δ + L√δ",
    truth=_ORDER,
)
