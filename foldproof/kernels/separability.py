"""Cover's theorem: how many labellings of N points a hyperplane in m features can separate."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import scipy

from foldproof.arguments import Real, whole
from foldproof.errors import TooLargeError
from foldproof.kernels.lifting import features
from foldproof.numbers.interval import Floats

MAX_TRIALS = 100_000


@dataclass(frozen=True)
class CoverCurve:
    """Points of the plane, lifted by (1 + x·y)^power to `features` coordinates.

    For each count in `points`: the share of labellings that the formula calls separable, and the
    share that was, in `trials` draws of points and labels.
    """

    power: int
    features: int
    points: tuple[int, ...]
    formula: tuple[Fraction, ...]
    measured: tuple[float, ...]
    trials: int

    def as_dict(self) -> dict[str, Any]:
        return vars(self) | {"formula": [float(share) for share in self.formula]}


def separable_labellings(points: int, m: int) -> int:
    """2·Σ_(k<m) C(N − 1, k), for N points in general position and planes through the origin.

    The constant feature is one of the m, and plays the bias. On 4 points a line misses two:

    >>> separable_labellings(4, 3)
    14
    """
    return 2 * sum(math.comb(points - 1, k) for k in range(m))


def is_separable(lifted: Floats, labels: Floats) -> bool:
    """In floats, by Gordan's theorem: a plane exists unless 0 is a mean of the signed points."""
    signed = np.linalg.qr(lifted)[0] * labels[:, None]  # the same planes, better conditioned
    signed /= np.linalg.norm(signed, axis=1, keepdims=True)
    system = np.vstack([signed.T, np.ones(len(labels))])
    return bool(scipy.optimize.nnls(system, np.eye(len(system))[-1], maxiter=1000)[1] > 1e-9)


def cover(power: Real = 1, *, trials: Real = 400, seed: int = 0) -> CoverCurve:
    """Cover's count beside a measurement, on 2, 4, ..., 24 normally distributed points.

    >>> curve = cover(1)
    >>> curve.features, curve.points[2], curve.formula[2]
    (3, 6, Fraction(1, 2))
    """
    draws = whole(trials, "trials", most=MAX_TRIALS)
    if whole(power, "power") > 4:
        raise TooLargeError(f"power={power} separates nearly every labelling here; use 4 or less")
    lift, random = features(2, power), np.random.default_rng(whole(seed, "seed", least=0))
    counts, measured = tuple(range(2, 25, 2)), []
    for n in counts:
        lifted = lift(random.normal(size=(draws * n, 2))).reshape(draws, n, -1)
        labels = random.choice([-1.0, 1.0], size=(draws, n))
        measured.append(sum(map(is_separable, lifted, labels)) / draws)
    formula = tuple(Fraction(separable_labellings(n, lift.count), 2**n) for n in counts)
    return CoverCurve(lift.power, lift.count, counts, formula, tuple(measured), draws)
