"""Findings on particular networks: where the paper's own fail, and what smaller ones achieve."""

import math
from fractions import Fraction
from typing import Any

from sympy import ceiling, cos, floor, pi, sqrt

from foldproof import Verdict
from foldproof.certificates import certify
from foldproof.claims import Argument, Claim, Evidence, below
from foldproof.constructions import PRINTED, L, R, build, d, delta, lemma_4_folds
from foldproof.network import Network
from foldproof.numbers.symbolic import log2, value
from foldproof.sources.paper.folding import n
from foldproof.sources.paper.statements import builder, on_ball, with_profile
from foldproof.targets import Ball

_TOTAL = PRINTED["lemma-1"].error


def _folded(R: Any, n: int, d: int = 2) -> Network:
    """The paper's own design for the norm, with n folds in a block."""
    return build("norm", d=d, radius=R, folds=n)


def _rounded(id: str, rounding: Any, way: str, grid: list[float]) -> Claim:
    return Claim(
        id,
        f"The paper's network with log₂(πR/δ) folds, rounded {way}, has an error of at most δ",
        source="Eq. 30",
        printed="f ≤ log₂(R·π/δ₁), for f folds and the error δ₁",
        reading=f"the number of folds is rounded {way}",
        truth="It fails for some coarse δ/R; see lemma-3-windows",
        derived={n: rounding(PRINTED["lemma-3"].layers)},
        hypotheses=[delta < R],
        build=_folded,
        bounds={"error": delta},
        **on_ball(R=[1], delta=grid),
    )


def _oversized(size: str, grid: list[int], tolerance: float, **rest: Any) -> Claim:
    # The folds are rounded down, so that the excess is not a matter of rounding.
    return Claim(
        f"lemma-4-{size}",
        f"The paper's network has no more {size} than Lemma 4 states",
        source="Lemma 4",
        parameters={d: grid, R: [1], delta: [tolerance]},
        derived={n: floor(lemma_4_folds(delta))},
        hypotheses=[d >= 2, delta < R],
        build=_folded,
        bounds={size: getattr(PRINTED["lemma-4"], size)},
        **rest,
    )


def _total_error(R: Any, delta: Any, d: int, profile: Any, lipschitz: Any) -> Network:
    """The lean design for f(‖x‖), with δ as its whole error."""
    options = {"profile": profile, "lipschitz": lipschitz}
    return build("radial", d=d, radius=R, error=delta, design="lean", **options)


def _first_cell(d: int, R: Any, L: Any, delta: Any) -> list[float]:
    """A chord of √s over [0, h] is worst at s = h/4, and there are 3RL/δ cells in [0, R²]."""
    return [math.sqrt(R * delta / (12 * L)), *[0.0] * (d - 1)]


def _deep_against_shallow() -> Evidence:
    given: dict[str, Any] = {"d": 54, "radius": 1, "delta": "0.01", "design": "tight"}
    point = {"d": 54, "R": 1, "L": 1, "delta": Fraction(1, 100)}
    bound = 4 * (d - 1) * lemma_4_folds(sqrt(delta))
    limit, counts, certified = value(_TOTAL, point), {}, True
    for kind in ("shallow", "radial"):
        network = build(kind, **given)
        found = certify(network, "tent", 1, domain="all", max_error=limit)
        certified &= found.upper < limit
        counts[kind] = network.size.neurons - network.layers[-2].outputs
    allowed = int(value(ceiling(bound), point))
    beaten = certified and counts["shallow"] < allowed - 1
    return Evidence(
        Verdict.CERTIFIED if beaten else Verdict.UNDECIDED,
        f"at d = 54, R = 1, δ = 0.01 the norm stage takes {allowed:,} neurons by the deep bound, "
        f"{counts['shallow']:,} in a tight shallow network "
        f"and {counts['radial']:,} in a tight deep one",
        notes=[f"Both networks are certified for the tent, with an error below {float(limit)}."]
        * certified,
    )


LEMMA_1 = (
    Claim(
        "lemma-1-literal",
        "The proof's network, with knots evenly spaced in ‖x‖², has an error below δ + L√δ",
        source="Eq. 14 and 15",
        printed="sup |g(x) − f(√ℓ(x))| ≤ δ, by Lemma 5, with w₃ ≤ 3RL/δ units",
        reading="the paper names no knots, and we space them evenly",
        truth="The first cell is too wide once R/(48L) > (1 + √δ/L)², as also at "
        "--radius 100 --delta 0.01, with 6 million neurons. Knots at (jR/m)² repair it, "
        "as in the proof of lemma-1",
        build=builder("shallow", "paper", math.inf, knots="literal"),
        hint=_first_cell,
        bounds={"error": below(_TOTAL)},
        **with_profile({d: [1], R: [200], delta: [1]}, ["tent"]),
    ),
)

LEMMA_3 = (
    Claim(
        "eq-24",
        "n folds leave an error of R·(1 − cos(π/2^n))",
        about="proof step",
        source="Eq. 24 to 26",
        printed="After n folds, δ₁ = ‖x‖ − ‖x‖·cos(π/2^n) ≤ R·(1 − cos(π/2^n))",
        truth="It is off by one fold: the wedge is π/2^(n−1); see lemma-3-sharp",
        build=_folded,
        bounds={"error": R * (1 - cos(pi / 2**n))},
        **on_ball(R=[1], n=[3, 4, 5]),
    ),
    _rounded("lemma-3-floor", floor, "down", [0.1, 0.25, 0.5]),
    _rounded("lemma-3-ceiling", ceiling, "up", [0.1, 0.5, 0.8]),
)

LEMMA_4 = (
    _oversized(
        "weights",
        [2, 4],
        0.01,
        printed="N_w ≤ 8(d − 1)·log₂(πR·c_d/δ), from two weights a neuron",
        reading="every non-zero connection counts as a weight",
        truth="A fold of 4 neurons has 16 connections, about twice that. The order is the same",
    ),
    _oversized(
        "layers",
        [2, 3, 4],
        0.1,
        printed="N_l ≤ log₂ d·log₂(πR·c_d/δ)",
        reading="the paper pairs a power of two of inputs, and we carry an odd one up a level",
        truth="That tree has ⌈log₂ d⌉ levels. For a power of two the count holds",
    ),
)

THEOREM_1 = (
    Claim(
        "theorem-1-outside",
        "Lemma 4's network is within √δ of ‖x‖ outside the ball too",
        about="proof step",
        source="Proof of Theorem 1",
        printed="From Lemma 4 we can approximate ‖x‖ to within √δ",
        reading="the step is meant for every x, as the theorem is",
        truth="Only on the ball. The proof skips ‖x‖ > R; theorem-1-homogeneity repairs that",
        parameters={d: [2], R: [1], delta: [0.01]},
        derived={n: ceiling(lemma_4_folds(sqrt(delta)))},
        hypotheses=[delta < R**2],
        build=_folded,
        target="norm",
        domain=lambda n, delta: Ball(4**n * math.sqrt(delta)),  # there, about 2π²·√δ is lost
        bounds={"error": sqrt(delta)},
    ),
    Claim(
        "theorem-1-linear",
        "For a total error δ, O(d·log(RL/δ) + RL/δ) neurons do",
        about="statement",
        source="Theorem 1",
        printed="O(d² + d·log₂(R/√δ) + 3RL/δ) neurons",
        truth="Instances are held to 4d·log₂(4RL/δ) + RL/δ, which certifies no order",
        hypotheses=[delta < R * L],
        build=_total_error,
        bounds={"error": delta, "neurons": 4 * d * log2(4 * R * L / delta) + R * L / delta},
        **with_profile({d: [2, 16, 128], R: [1], delta: [1e-3]}, ["tent"]),
    ),
    Argument(
        "deep-vs-shallow",
        "The two bounds show no separation: a shallow network can beat Theorem 1's count",
        run=_deep_against_shallow,
        about="proof step",
        source="After Corollary 2",
        printed="The two upper bounds are compared, and the deep network is called more efficient",
        truth="The paper claims only to beat the best construction then known, and it does. Both "
        "bounds are loose, and the tight deep network is still the smallest here",
    ),
)
