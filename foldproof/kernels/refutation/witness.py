"""Evidence about one Gram matrix, decided in ball arithmetic, with an allowance for rounding."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy
from flint import arb, arb_mat, ctx

from foldproof.kernels.evaluation import CallableKernel, Kernel
from foldproof.numbers.exact import BITS, round_down, round_up
from foldproof.numbers.interval import Floats, quietly


@dataclass(frozen=True)
class Noise:
    """Each entry of a Gram matrix may be off by `relative` times the largest one, plus `floor`.

    For a formula or a network this only steers the search, and balls decide. A Python function has
    no exact value to fall back on, so there it is an assumption, which the verdict states.
    """

    kernel: Kernel
    clip: Callable[[Floats], Floats]
    """Moves points into the domain."""
    relative: float
    floor: float
    largest: float

    @classmethod
    @quietly
    def of(cls, kernel: Kernel, clip: Callable[[Floats], Floats], sample: Floats) -> Noise:
        """From the kernel's values at ordinary points."""
        finite = np.abs(sample[np.isfinite(sample)])
        typical = float(np.median(finite)) if finite.size else 0.0
        # The floor is for differences such as cosh(x·y) − 1, whose error is not relative.
        if not isinstance(kernel, CallableKernel):
            relative, floor = 1e-14, 1e-15 * typical
        elif np.array_equal(finite, finite.astype(np.float32)):
            relative, floor = 1e-4, 1e-4 * typical + 1e-6
        else:
            relative, floor = 1e-7, 1e-7 * typical + 1e-12
        return cls(kernel, clip, relative, floor, float(finite.max(initial=0)))

    def slack(self, gram: Floats) -> float:
        return self.relative * float(np.abs(gram).max()) + self.floor

    @quietly
    def allowance(self, points: Floats) -> float:
        """What to add to the radius of each ball: nothing, unless it is a Python function's."""
        if not isinstance(self.kernel, CallableKernel):
            return 0.0
        gram = self.kernel.values(points, points)
        total = self.slack(gram) + 4 * self._roughness(points, gram)
        return total if np.isfinite(total) else np.inf

    def _roughness(self, points: Floats, gram: Floats) -> float:
        """The noise in the values here, for a function that is noisier than assumed.

        A tiny move redraws the rounding errors, and a second difference removes the true change.
        Values that do not move at all may be rounded coarsely, so the step grows until they do, and
        then the whole jump counts. Few points get many moves, lest their errors cancel by luck.
        """
        count = max(3, 96 // len(points))
        ways = np.random.default_rng(0).normal(size=(count, *points.shape)) * np.abs(points).max()
        for step in 1e-6 * 4.0 ** np.arange(10):
            moved = (self.clip(points + step * way) for way in (*ways, *-ways))
            changes = np.array([self.kernel.values(x, x) - gram for x in moved])
            if changes.any():
                noise = changes[:count] + changes[count:] if step == 1e-6 else changes
                # nan is the edge of the function's domain, and no noise.
                rough = float(np.nan_to_num(np.abs(noise)).max())
                # A jump as large as the kernel itself is no rounding, but part of it.
                return rough if step == 1e-6 or rough < self.largest / 100 else 0.0
        return 0.0


@dataclass(frozen=True, eq=False)
class Witness:
    """cᵀKc lies in [lower, upper] with upper < 0, for the coefficients c on the points.

    Without coefficients, k(x, y) − k(y, x) lies there for the two points. For a Python function,
    `slack` is the error that was allowed for in each value.
    """

    points: Floats
    coefficients: Floats | None
    lower: float
    upper: float
    slack: float = 0.0


def negative_form(kernel: Kernel, points: Floats, c: Floats, rounding: Noise) -> Witness | None:
    """A witness, if cᵀKc is rigorously negative."""
    slack = rounding.allowance(points)
    with ctx.workprec(BITS):
        value = _form(kernel, points, c)
        value += arb(0, slack) * sum(abs(arb(x)) for x in c.tolist()) ** 2
        return _witness(points, c, value, slack)


@quietly
def asymmetry(kernel: Kernel, points: Floats, gram: Floats, rounding: Noise) -> Witness | None:
    """Two of the points with k(x, y) ≠ k(y, x), by more than rounded weights explain."""
    gaps = np.nan_to_num(gram - gram.T, posinf=0, neginf=0)
    i, j = np.unravel_index(gaps.argmin(), gaps.shape)
    if not -gaps[i, j] > 1e-6 * np.abs(gram[np.isfinite(gram)]).max(initial=0) + rounding.floor:
        return None
    pair = points[[i, j]]
    slack = rounding.allowance(pair)
    with ctx.workprec(BITS):
        (_, one), (other, _) = kernel.enclose(pair)
        return _witness(pair, None, one - other + arb(0, 2 * slack), slack)


def _form(kernel: Kernel, points: Floats, c: Floats) -> arb:
    column = arb_mat([[x] for x in c.tolist()])
    return (column.transpose() * arb_mat(kernel.enclose(points)) * column)[0, 0]


def _witness(points: Floats, c: Floats | None, value: arb, slack: float) -> Witness | None:
    if not (value.is_finite() and round_up(value) < 0):
        return None
    return Witness(points, c, round_down(value), round_up(value), slack)


def eigenvalue_ceiling(kernel: Kernel, points: Floats) -> float:
    """An upper bound on the Gram matrix's lowest eigenvalue, for a formula or a network."""
    c = scipy.linalg.eigh(kernel(points))[1][:, 0]
    with ctx.workprec(BITS):
        return round_up(_form(kernel, points, c) / sum(arb(x) * x for x in c.tolist()))


def eigenvalue_floor(kernel: Kernel, points: Floats, rounding: Noise) -> float | None:
    """A positive lower bound on cᵀKc/‖c‖² for all c, if one can be shown.

    For any matrix L, K = s·I + L·Lᵀ + E has cᵀKc ≥ (s − ‖E‖)·‖c‖². Floats choose s and L.
    """
    gram = kernel.values(points, points)
    gram, n = gram / 2 + gram.T / 2, len(points)
    shift = 0.99 * float(scipy.linalg.eigvalsh(gram, subset_by_index=(0, 0))[0])
    try:
        factor = scipy.linalg.cholesky(gram - shift * np.eye(n), lower=True)
    except scipy.linalg.LinAlgError:
        return None
    if shift <= 0:
        return None
    with ctx.workprec(BITS):
        lower = arb_mat(factor.tolist())
        rest = arb_mat(kernel.enclose(points)) - lower * lower.transpose()
        for i in range(n):
            rest[i, i] -= shift
        frobenius = sum((abs(entry).upper() ** 2 for entry in rest.entries()), arb(0)).sqrt()
        floor = round_down(shift - frobenius - n * arb(rounding.allowance(points)))
    return floor if floor > 0 else None
