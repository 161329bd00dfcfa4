"""The lecture's road from lifting to the optimal hyperplane, in exact arithmetic, on XOR."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy

from foldproof.arguments import Real
from foldproof.display.formulas import latex, text
from foldproof.kernels.descriptions import kernel
from foldproof.kernels.lifting import features
from foldproof.kernels.separability import CoverCurve, cover

if TYPE_CHECKING:
    from matplotlib.figure import Figure

POINTS = ((-1, -1), (-1, 1), (1, -1), (1, 1))
LABELS = (-1, 1, 1, -1)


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
