"""Lines of the paper that are inequalities between formulas, and fail. No network is needed."""

from typing import Any

import sympy
from sympy import Max, floor, sqrt

from foldproof.claims import Claim, Reals, at_least, exactly
from foldproof.constructions import PRINTED, R, amplification, d, delta

a, b, r, s = sympy.symbols("a b r s", nonnegative=True)


def _tent(x: Any) -> Any:
    """The profile (R − r)₊, which meets every hypothesis with L = 1."""
    return Max(R - x, 0)


LEMMA_1 = (
    Claim(
        "lemma-1-lipschitz",
        "Lemma 5 applies to s ↦ f(√s) with the same L",
        about="proof step",
        source="Eq. 14 and 15",
        printed="sup |g(x) − f(√ℓ(x))| ≤ δ with w₃ ≤ 3RL/δ, by Lemma 5",
        truth="f(√s) need not be Lipschitz at all: for f = (R − r)₊ its slope at 0 is infinite",
        parameters={R: [1], s: [0.01, 1e-4, 1e-6]},
        measures={"slope": (_tent(0) - _tent(sqrt(s))) / s},
        bounds={"slope": 1},
    ),
    Claim(
        "lemma-1-interval",
        "s ↦ f(√s) varies only on an interval of length 2R, as Lemma 5 needs for 3RL/δ units",
        about="proof step",
        source="Eq. 14 and 15",
        printed="w₃ ≤ 3RL/δ, by Lemma 5 on [−R, R]",
        truth="For f = (R − r)₊ it varies on all of [0, R²], which is longer than 2R once R > 2",
        parameters={R: range(1, 5), s: range(3, 15)},
        hypotheses=[s > 2 * R],  # it varies from s = 0 on, so it must have reached 0 by here
        measures={"f(√s)": _tent(sqrt(s))},
        bounds={"f(√s)": exactly(0)},
    ),
)

LEMMA_4 = (
    Claim(
        "eq-32-square",
        "Lower bounds a − δ and b − δ on two children may be squared",
        about="proof step",
        source="The lower chain under Eq. 32",
        printed="√(g₁² + g₂²) ≥ √((a − δ₁)² + (b − δ₁)²), for pairs of lengths a and b",
        truth="Not where a − δ₁ is negative, even if the children are exact. Eq. 32 still holds",
        parameters={a: Reals(0, 1), b: Reals(0, 1), delta: [0.1]},
        measures={"left side": sqrt(a**2 + b**2)},
        bounds={"left side": at_least(sqrt((a - delta) ** 2 + (b - delta) ** 2))},
    ),
    Claim(
        "eq-33-roots",
        "(√a + δ)² + (√b + δ)² ≤ a + b + 2δ·(a + b) + 2δ²",
        about="proof step",
        source="The chain under Eq. 33",
        printed="√((√a + δ_i)² + (√b + δ_i)²) ≤ √(a + b + 2δ_i·(a + b) + 2δ_i²)",
        truth="A misprint for 2δ_i·(√a + √b). Eq. 33 still holds",
        parameters={a: [1, 0.25], b: [1, 0.25], delta: [0.1]},
        measures={"left side": (sqrt(a) + delta) ** 2 + (sqrt(b) + delta) ** 2},
        bounds={"left side": a + b + 2 * delta * (a + b) + 2 * delta**2},
    ),
)

LEMMA_3_COARSE = Claim(
    "lemma-3-coarse",
    "Lemma 3 holds for δ > πR",
    about="statement",
    source="Lemma 3",
    printed="No more than log₂(πR/δ) layers",
    truth="An edge case: that count is then negative, as are those of Lemma 4 for δ > πR·c_d. The "
    "function 0 meets the error with no layer",
    parameters={R: [1], delta: [4]},
    hypotheses=[delta > sympy.pi * R],
    measures={"fewest layers": 0},
    bounds={"fewest layers": PRINTED["lemma-3"].layers},
)

# With no ReLU unit g is affine, so g(R) + g(−R) − 2g(0) = 0, where |x| gives 2R. The errors at
# those points enter with weights 1, 1 and 2, so one of them is at least a quarter of that.
LEMMA_4_AT_ONE = Claim(
    "lemma-4-d1",
    "Lemma 4 holds at d = 1",
    about="statement",
    source="Lemma 4",
    printed="N_n ≤ 4(d − 1)·log₂(…), which is no neuron at d = 1",
    truth="An edge case: the lemma does not ask for d ≥ 2, though its proof pairs coordinates. A "
    "network without neurons is affine, and misses |x| by R/2 at −R, 0 or R; two neurons give |x|",
    parameters={d: [1], R: [1], delta: [0.1, 0.01]},
    hypotheses=[sympy.Eq(d, 1)],
    measures={"least error": (abs(R) + abs(-R) - 2 * abs(0)) / 4},
    bounds={"least error": delta},
)

THEOREM_1 = (
    Claim(
        "theorem-1-shift",
        "f(r + √δ) may be replaced by f(r) + L·√δ in a lower bound",
        about="proof step",
        source="Proof of Theorem 1",
        printed="f(‖x‖) + L√δ − δ ≤ g(‖x‖ + √δ)",
        truth="Only |f(r + √δ) − f(r)| ≤ L√δ holds, which is all that the conclusion needs",
        parameters={R: [1], r: Reals(0, 1), delta: [0.01]},
        # Even the most that Lemma 5 allows for g falls short.
        measures={"g(r + √δ)": _tent(r + sqrt(delta)) + delta},
        bounds={"g(r + √δ)": at_least(_tent(r) + sqrt(delta) - delta)},
    ),
    Claim(
        "theorem-1-floor",
        "The count in the proof follows from Lemma 4's",
        about="proof step",
        source="Proof of Theorem 1",
        printed="N_n ≤ 4(d − 1)·log₂(πR/√δ·[2^⌊(d−1)/2⌋ − 1 + √2·(2^⌊d/2⌋ − 1)]) + 3RL/δ",
        truth="A misprint: Lemma 4 has 2^⌊(d+1)/2⌋. The order is the same",
        parameters={d: range(2, 10)},
        measures={"Lemma 4's bracket": amplification(d)},
        bounds={
            "Lemma 4's bracket": 2 ** floor((d - 1) / 2) - 1 + sqrt(2) * (2 ** floor(d / 2) - 1)
        },
    ),
)
