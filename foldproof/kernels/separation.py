"""Separation by a hyperplane: Cover's count of labellings, and the widest margin on XOR."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from importlib.util import find_spec
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy
import sympy

from foldproof.arguments import Real, whole
from foldproof.display.formulas import latex, text
from foldproof.errors import TooLargeError
from foldproof.kernels.descriptions import kernel
from foldproof.kernels.lifting import features
from foldproof.numbers.interval import Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_TRIALS = 100_000
POINTS = ((-1, -1), (-1, 1), (1, -1), (1, 1))
LABELS = (-1, 1, 1, -1)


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


def hard_margin(gram: Any, labels: Sequence[int], *, bias: bool = True) -> tuple[Any, Any] | None:
    """The multipliers α and the bias b of the widest margin, exactly; None if there is no margin.

    The problem is convex, so a solution of its Karush–Kuhn–Tucker conditions is the optimum: α ≥ 0,
    Σ α·d = 0, and d·f ≥ 1 at every point, with equality wherever α > 0. Some optimum has support
    vectors that make these equations regular, so trying every set of them is complete.
    """
    n, signs = len(labels), sympy.diag(*labels)
    q, d = signs * sympy.Matrix(gram) * signs, sympy.Matrix(labels)
    system = sympy.Matrix([[q, d], [d.T, sympy.zeros(1)]])
    for support in (list(s) for size in range(n, 0, -1) for s in combinations(range(n), size)):
        kept = support + [n] * bias
        if system[kept, kept].det() == 0:
            continue
        solution = system[kept, kept].solve(sympy.Matrix([int(i < n) for i in kept]))
        found = dict(zip(kept, solution, strict=True))
        alphas, b = sympy.Matrix([found.get(i, 0) for i in range(n)]), found.get(n, sympy.S.Zero)
        if min(alphas) >= 0 and min(q * alphas + d * b) >= 1:
            return tuple(alphas), b
    return None


@dataclass(frozen=True)
class Xor:
    """XOR under (1 + x·y)². Numbers and formulas are SymPy's, and exact.

    `sklearn_gap` is the most by which scikit-learn's α, b and decision values differ from these,
    or None without scikit-learn. `cover` has a curve for the plane and one for the lifted points.
    """

    points: tuple[tuple[int, int], ...]
    labels: tuple[int, ...]
    linearly_separable: bool
    features: tuple[Any, ...]
    gram: Any
    alphas: tuple[Any, ...]
    bias: Any
    weights: tuple[Any, ...]
    margin: Any
    decision: Any
    sklearn_gap: float | None = None
    cover: tuple[CoverCurve, ...] = ()

    def steps(self) -> list[tuple[str, str]]:
        """The road, as (step, result)."""
        pairs = zip(self.points, self.labels, strict=True)
        gap, w = self.sklearn_gap, text(sympy.Tuple(*self.weights))
        return [
            ("the patterns", ", ".join(f"{point} → {label:+}" for point, label in pairs)),
            ("in the plane", f"{'a' if self.linearly_separable else 'no'} line separates them"),
            ("lift them", f"φ(x) = {text(sympy.Tuple(*self.features))}"),
            ("inner products", f"K = (1 + x·y)² = {self.gram.tolist()}"),
            ("solve the dual", f"α = {self.alphas}, b = {self.bias}"),
            ("the hyperplane", f"w = Σ α·d·φ(x) = {w}, margin 1/‖w‖ = {text(self.margin)}"),
            ("back in the plane", f"f(x) = Σ α·d·k(x, xᵢ) + b = {text(self.decision)}"),
            ("scikit-learn", "not installed" if gap is None else f"differs by at most {gap:.1e}"),
        ]

    def figure(self) -> Figure:
        """The plane, the lifted points with their hyperplane, and Cover's curves."""
        from foldproof.kernels.drawings import xor_figure

        return xor_figure(self)

    def as_dict(self) -> dict[str, Any]:
        return {
            "points": [list(point) for point in self.points],
            "labels": list(self.labels),
            "linearly_separable": self.linearly_separable,
            "features": list(map(str, self.features)),
            "gram": np.array(self.gram, dtype=int).tolist(),
            "alphas": list(map(float, self.alphas)),
            "bias": float(self.bias),
            "weights": list(map(float, self.weights)),
            "margin": float(self.margin),
            "decision": str(self.decision),
            "exact": {
                "alphas": list(map(str, self.alphas)),
                "bias": str(self.bias),
                "weights": list(map(str, self.weights)),
                "margin": str(self.margin),
            },
            "sklearn_gap": self.sklearn_gap,
            "cover": [curve.as_dict() for curve in self.cover],
        }

    def _repr_latex_(self) -> str:
        parts = sympy.Tuple(*self.features), sympy.Tuple(*self.alphas), self.bias, self.decision
        names = r"\varphi(x)", r"\alpha", "b", "f(x)"
        lines = (f"{name} &= {latex(part)}" for name, part in zip(names, parts, strict=True))
        return r"$\begin{aligned}" + r" \\ ".join(lines) + r"\end{aligned}$"


def xor(*, trials: Real = 400, seed: int = 0) -> Xor:
    """Solve XOR with a support vector machine. `trials` and `seed` are for Cover's curves.

    >>> solved = xor(trials=10)
    >>> solved.alphas, solved.bias, solved.decision
    ((1/8, 1/8, 1/8, 1/8), 0, -x1*x2)
    """
    solved = solve_xor()
    return replace(
        solved,
        sklearn_gap=_sklearn_gap(solved) if find_spec("sklearn") else None,
        cover=tuple(cover(power, trials=trials, seed=seed) for power in (1, 2)),
    )


def solve_xor() -> Xor:
    """XOR solved exactly, without Cover's curves and the comparison with scikit-learn."""
    lift = features(2, 2)
    phi = sympy.Matrix([lift.features])
    lifted = sympy.Matrix([phi.subs(dict(zip(lift.variables, p, strict=True))) for p in POINTS])
    gram, plane = lifted * lifted.T, sympy.Matrix(POINTS)
    solution = hard_margin(gram, LABELS)
    assert solution is not None  # the Gram matrix is regular
    alphas, b = solution
    w = sympy.Matrix([[a * d for a, d in zip(alphas, LABELS, strict=True)]]) * lifted
    decision = sympy.expand(w.dot(phi) + b)
    return Xor(
        points=POINTS,
        labels=LABELS,
        linearly_separable=hard_margin(plane * plane.T, LABELS) is not None,
        features=lift.features,
        gram=sympy.ImmutableMatrix(gram),
        alphas=alphas,
        bias=b,
        weights=tuple(w),
        margin=1 / w.norm(),
        decision=decision,
    )


def _sklearn_gap(solved: Xor) -> float:
    from sklearn.svm import SVC

    svm = SVC(kernel=kernel("polynomial:2"), C=1e6, tol=1e-12).fit(np.array(POINTS, float), LABELS)
    alphas = np.zeros(len(POINTS))
    alphas[svm.support_] = np.abs(svm.dual_coef_[0])
    grid, bias = np.mgrid[-2:2:9j, -2:2:9j].reshape(2, -1).T, float(solved.bias)
    scores = features(2, 2)(grid) @ np.array(solved.weights, float) + bias
    theirs = np.concatenate([alphas, svm.intercept_, svm.decision_function(grid)])
    return float(np.abs(theirs - np.array([*solved.alphas, bias, *scores], float)).max())
