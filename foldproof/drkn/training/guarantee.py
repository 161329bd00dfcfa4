"""What the certifier says about the start: how far its scores can be from the SVM's.

If F is within ε of the SVM's kernel everywhere, then putting F in the kernel's place moves the
score of class c by at most ε·Σ_i |α_ci|, plus any change in its intercept.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foldproof.certificates import certify
from foldproof.drkn.model import fold_tree
from foldproof.drkn.model.kernel_sum import Model
from foldproof.drkn.model.radial_kernels import FoldKernel, LaplacianKernel
from foldproof.errors import InputError
from foldproof.network import Layer, Network
from foldproof.numbers.exact import decimal_up, round_up

_REACH = 8
_TAIL = Fraction(1, 2**92)
"""The certifier's target keeps its value beyond its radius. exp(−8²) is below this."""
_ROUNDING = 1e-9
"""An allowance for float64, as a share of Σ|α| + |intercept|. Measured errors are near 1e-15."""


@dataclass(frozen=True, eq=False)
class Guarantee:
    """Bounds on the untrained network against the SVM, at every input."""

    kernel_error: float
    """ε, certified from the stored weights on all of ℝ^d."""
    score_bounds: tuple[float, ...]
    """How far each class's score, or a regression's prediction, can be from the SVM's."""
    svm: Model
    held: tuple[int, ...] = ()
    """The features, from 0, that were constant in training. The user's own SVM heeds them and the
    network does not, so the bounds hold only at inputs where they have that value."""

    def same_label(self, X: ArrayLike) -> NDArray[np.bool_]:
        """Which rows must get the SVM's label: there its lead is more than the bounds can undo."""
        if self.svm.classes is None:
            raise InputError("a regression has no labels; score_bounds[0] bounds every prediction")
        size = np.abs(self.svm.coefficients).sum(axis=0) + np.abs(self.svm.intercept)
        bounds = np.array(self.score_bounds) + _ROUNDING * size
        scores = self.svm.scores(X)
        leader = np.arange(len(scores)), scores.argmax(axis=1)
        lowest, highest = (scores - bounds)[leader], scores + bounds
        highest[leader] = -np.inf
        usual = np.asarray(X, float) == self.svm.offset
        return (lowest > highest.max(axis=1)) & usual[:, list(self.held)].all(axis=1)

    def as_dict(self) -> dict[str, Any]:
        bounds = {"kernel_error": self.kernel_error, "score_bound": max(self.score_bounds)}
        return {name: bound if math.isfinite(bound) else None for name, bound in bounds.items()}

    def __str__(self) -> str:
        what = "prediction" if self.svm.classes is None else "score"
        where = ", where the constant features have their training values" if self.held else ""
        return (
            f"the kernel is within {decimal_up(self.kernel_error, 3)} of the "
            f"{self.svm.kernel.name.capitalize()}, "
            f"and every {what} within {decimal_up(max(self.score_bounds), 3)} of the SVM's{where}"
        )

    def __repr__(self) -> str:
        return f"<Guarantee: {self}>"


def guarantee(svm: Model, start: Model) -> Guarantee:
    """Certify a start that has the SVM's centres and coefficients."""
    assert isinstance(start.kernel, FoldKernel)
    if isinstance(svm.kernel, LaplacianKernel):
        upper = laplacian_error(start.kernel)
    else:
        upper = certify(start.kernel_network(), "exp(-r^2)", _REACH, domain="all").upper
    if not math.isfinite(upper):
        return Guarantee(math.inf, (math.inf,) * svm.outputs, svm)
    error = Fraction(upper) + _TAIL
    bounds = [
        round_up(error * sum(map(Fraction, np.abs(alphas))) + abs(Fraction(old) - Fraction(new)))
        for alphas, old, new in zip(svm.coefficients.T, svm.intercept, start.intercept, strict=True)
    ]
    return Guarantee(round_up(error), tuple(bounds), svm)


def laplacian_error(kernel: FoldKernel) -> float:
    """A bound on |h(g(u)) − exp(−‖u‖₁)| from the stored weights, wherever ‖u‖₁ is in reach.

    Let each level's block be within δ of 1 on the diamond |x| + |y| = 1. It has no biases, so it is
    within a share δ of |x| + |y| everywhere, and g is within a share s = Π(1 + δ) − 1 of r = ‖u‖₁.
    For s ≤ ½, |exp(−g) − exp(−r)| ≤ s·r·exp(−r/2) < s. The rest is h's own error, in one variable.
    """
    halves, stretch, known = Layer.of([[1], [-1]]), Fraction(1), {}
    # t ↦ (±(1 − |t|), t) runs along the diamond's right or left half.
    sides = [Layer.of([[-sign, -sign], [1, -1]], [sign, 0], relu=False) for sign in (1, -1)]
    for up, down in zip(kernel.up, kernel.down, strict=True):
        if (key := up.tobytes() + down.tobytes()) not in known:
            paths = (
                Network([halves, s, *fold_tree.layers(up[None], down[None], 2)]) for s in sides
            )
            known[key] = max(certify(path, "1", 1, max_error=1e-10).upper for path in paths)
        stretch *= 1 + Fraction(min(known[key], 1))
    profile = Network([halves, Layer.of([[1, 1]], relu=False), *kernel.profile_layers()])
    upper = certify(profile, "exp(-r)", _REACH**2, domain="all").upper
    if stretch > 1.5 or not math.isfinite(upper):
        return math.inf
    return round_up(Fraction(upper) + stretch - 1)
