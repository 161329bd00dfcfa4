"""The two functions that only kernels use, in floats and in balls.

sinc(t) is sin(t)/t, and matern(ν, t) is 2^(1−ν)·t^ν·K_ν(t)/Γ(ν) for t ≥ 0. Both are 1 at t = 0.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import scipy
from flint import arb

from foldproof.numbers.interval import Floats, quietly
from foldproof.targets.formula import BALLS, FLOATS, Arithmetic, Formula

ARITIES = {"sinc": 1, "matern": 2}
MAX_ORDER = 1000
"""The limit on ν."""


@quietly
def in_floats(formula: Formula, **values: Any) -> Floats:
    """The value in float64, with nan where the formula is undefined."""
    return formula.evaluate(_FLOATS, values)


def in_balls(formula: Formula, **values: arb) -> arb:
    """A ball around the value, at the current precision."""
    return formula.evaluate(_BALLS, values)


def is_elementary(formula: Formula) -> bool:
    """Whether it uses neither function, so that the formula's own methods can evaluate it."""
    return not any(part.op in ARITIES for part in formula.parts())


def _matern(nu: float, t: Floats) -> Floats:
    def direct(order: float) -> Floats:
        value = 2 * (t / 2) ** order * scipy.special.kv(order, t) / scipy.special.gamma(order)
        return np.where((t >= 0) & ~np.isfinite(value), t < 1, value)  # 0·∞, at either end

    # K_ν overflows for a large ν. Its recurrence has positive terms only, and does not.
    steps = math.ceil(nu) - 1
    if steps < 2:
        return direct(nu)
    below, value = direct(nu - steps), direct(nu - steps + 1)
    for order in nu - np.arange(steps - 1, 0, -1):
        below, value = value, value + t * t * below / (4 * order * (order - 1))
    return value


def _ball_matern(nu: arb, t: arb) -> arb:
    if t > 0:
        return 2 * (t / 2) ** nu * t.bessel_k(nu) / nu.gamma()
    if not (t.is_finite() and t.contains(0)):
        return arb("nan")
    return arb(1) if t.upper() == 0 else arb(1).union(_ball_matern(nu, t.upper()))  # it falls


def _cosine(t: Floats) -> Floats:
    # The cosine of the angle between x and itself can come out a little above 1.
    return np.where(np.abs(t) < 1 + 1e-14, np.clip(t, -1, 1), t)


_FLOATS: Arithmetic = {
    **FLOATS,
    "sinc": lambda t: np.where(t == 0, 1.0, np.sin(t) / t),
    "matern": _matern,
    "asin": lambda t: np.arcsin(_cosine(t)),
    "acos": lambda t: np.arccos(_cosine(t)),
}
_BALLS: Arithmetic = {
    **BALLS,
    "sinc": arb.sinc,
    "matern": _ball_matern,
    "^": lambda x, power: arb(1) if x == power == 0 else BALLS["^"](x, power),  # white noise, 0^r
}
