"""Mercer's expansion k(x, y) = Σ λ_j·φ_j(x)·φ_j(y) of a kernel on the line, in floating point.

The operator is projected on Legendre polynomials. Its entries are integrated over the triangle
y < x, so a kink on the diagonal, as in min(x, y) or exp(−r), costs no accuracy. A Gaussian measure
w enters as the kernel √w(x)·k(x, y)·√w(y), on twelve standard deviations either side.
"""

from __future__ import annotations

from collections.abc import Sequence, Sized
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy
from numpy.polynomial import legendre
from numpy.typing import ArrayLike

from foldproof.arguments import Real, positive, rational, whole
from foldproof.display import Column, Table
from foldproof.errors import InputError
from foldproof.kernels import descriptions
from foldproof.kernels.descriptions import KernelLike
from foldproof.kernels.domains import DomainLike, inner_ends, read_domain
from foldproof.kernels.evaluation import Kernel
from foldproof.numbers.exact import decimal
from foldproof.numbers.interval import Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_TERMS = 200
_SIZES = (48, 96, 144, 216, 324, 400, 480)
_DEVIATIONS = 12
_NOISE = 1e-13
"""An eigenvalue this small beside the first is rounding, and is reported as zero."""


@dataclass(frozen=True)
class _Measure:
    """Lebesgue's on centre ± half, or the normal law with that many `_DEVIATIONS`."""

    centre: float
    half: float
    normal: bool
    name: str

    def root(self, t: Floats) -> Floats:
        """The root of the density, in the variable t ∈ [−1, 1]."""
        if not self.normal:
            return np.full_like(t, np.sqrt(self.half))
        return np.exp(-((_DEVIATIONS * t) ** 2) / 4) * np.sqrt(_DEVIATIONS / np.sqrt(2 * np.pi))

    def points(self, t: Floats) -> Floats:
        return (self.centre + self.half * t).reshape(-1, 1)

    def basis(self, t: Floats, size: int) -> Floats:
        """Functions that are orthonormal under the measure, one a column."""
        return _legendre(t, size) / self.root(t)[..., None]

    @property
    def shown(self) -> Floats:
        """Where errors are sampled and curves are drawn."""
        return np.linspace(-1, 1, 241) * (3 / _DEVIATIONS if self.normal else 1)


@dataclass(frozen=True, eq=False)
class Expansion:
    """The leading terms, by falling |λ|. These are numerical values, not enclosures.

    Entry m of `l2_errors` and `sampled_errors` is the error of the first m terms: its L² norm
    under the measure, and the largest on a grid over `span`. `accuracy` is how far the
    eigenvalues moved when the basis last grew.
    """

    kernel: str
    measure: str
    eigenvalues: Floats
    l2_errors: Floats = field(repr=False)
    sampled_errors: Floats = field(repr=False)
    accuracy: float
    notes: tuple[str, ...]
    _measure: _Measure = field(repr=False)
    _vectors: Floats = field(repr=False)

    @property
    def span(self) -> tuple[float, float]:
        """The interval, or three standard deviations either side of the mean."""
        ends = self._measure.points(self._measure.shown)
        return float(ends[0, 0]), float(ends[-1, 0])

    def eigenfunctions(self, x: ArrayLike) -> Floats:
        """φ_j(x), with j along the last axis. They are orthonormal; a zero λ gets zeros."""
        measure = self._measure
        t = (np.asarray(x, dtype=float) - measure.centre) / measure.half
        if not (np.abs(t) <= (0.5 if measure.normal else 1) + 1e-9).all():
            where = "six standard deviations of the mean" if measure.normal else measure.name
            raise InputError(f"x is outside the expansion's range; keep it within {where}")
        values = measure.basis(t.ravel(), len(self._vectors)) @ self._vectors
        return values.reshape(*t.shape, -1)

    def figure(self) -> Figure:
        """The eigenvalues, the first eigenfunctions, and the error against the number of terms."""
        from foldproof.kernels.drawings import expansion_figure

        return expansion_figure(self)

    def as_dict(self) -> dict[str, Any]:
        x = np.linspace(*self.span, 41)
        return {
            "kernel": self.kernel,
            "measure": self.measure,
            "eigenvalues": self.eigenvalues.tolist(),
            "accuracy": self.accuracy,
            "l2_errors": self.l2_errors.tolist(),
            "sampled_errors": self.sampled_errors.tolist(),
            "x": x.tolist(),
            "eigenfunctions": self.eigenfunctions(x).T.tolist(),
            "notes": list(self.notes),
        }

    def table(self) -> Table:
        """Each number of terms with its errors, to print or save."""
        names = "terms", "last eigenvalue", "L² error", "sampled error"
        numbers = zip(self.eigenvalues, self.l2_errors[1:], self.sampled_errors[1:], strict=True)
        rows = [
            (str(m), f"{value:.12g}", f"{l2:.3g}", f"{worst:.3g}")
            for m, (value, l2, worst) in enumerate(numbers, start=1)
        ]
        moved = f"in floats; the eigenvalues moved by {self.accuracy:.1e} when the basis last grew"
        return Table(
            rows,
            f"{self.kernel}, {self.measure}",
            columns=[Column(name, numeric=True) for name in names],
            notes=[moved, *self.notes],
        )

    def _repr_html_(self) -> str:
        return self.table().render("html")


def expand(
    kernel: KernelLike,
    *,
    interval: DomainLike | None = None,
    gaussian: Sequence[Real] | None = None,
    terms: Real = 10,
) -> Expansion:
    """Eigenvalues and eigenfunctions on an `interval`, or under a `gaussian` (mean, deviation).

    The default is the interval [−1, 1], or [0, 1] for a formula with min(x, y) in it.

    >>> expand("(1 + x*y)^2", terms=4).eigenvalues.round(9)
    array([2.24136662, 1.33333333, 0.15863338, 0.        ])
    """
    k, count = descriptions.kernel(kernel, d=1), whole(terms, "terms", most=MAX_TERMS)
    if k.d not in (None, 1):
        raise InputError(f"the kernel {k.name} has d={k.d}; an expansion needs one with d=1")
    measure = _measure(k, interval, gaussian)
    scale = _inspect(k, measure)

    values = np.full(count, np.inf)
    for size in (size for size in _SIZES if size >= max(count, 96 * measure.normal)):
        matrix, mass = _project(k, measure, size, scale)
        previous, (values, vectors) = values, np.linalg.eigh(matrix)
        order = np.argsort(-np.abs(values), kind="stable")
        values, vectors = values[order], vectors[:, order[:count]]
        accuracy = float(np.abs(np.abs(values[:count]) - np.abs(previous[:count])).max())
        # A crease off the diagonal converges slowly, so the dearer bases get an easier goal.
        if accuracy <= (1e-12 if size < 200 else 1e-6) * abs(values[0]):
            break

    values[np.abs(values) <= _NOISE * abs(values[0])] = 0
    unseen = mass - (values**2).sum()  # the part of the kernel outside the basis
    tails = np.append(np.cumsum(values[::-1] ** 2)[::-1], 0) + (unseen > 1e-12 * mass) * unseen
    basis = measure.basis(measure.shown, size)
    vectors *= np.where(basis[-1] @ vectors < 0, -1, 1) * (values[:count] != 0)
    rest, worst = k(measure.points(measure.shown)), []
    for value, curve in zip(scale * values, (basis @ vectors).T, strict=False):
        worst.append(np.abs(rest).max())
        rest -= value * np.outer(curve, curve)

    notes = []
    # The unresolved end of the spectrum is noise of either sign, and does not stay put.
    if values.min() < -100 * max(abs(values.min() - previous.min()), 1e-12 * abs(values[0])):
        lowest = f"{scale * values.min():.3g}"
        notes.append(f"it has the negative eigenvalue {lowest}; `mercer check` looks for a witness")
    if accuracy > 1e-6 * abs(values[0]):
        notes.append("the eigenvalues have not settled: the kernel is narrow, or has creases")
    return Expansion(
        k.name, measure.name, scale * values[:count], scale * np.sqrt(tails[: count + 1]),
        np.array([*worst, np.abs(rest).max()]), scale * accuracy, tuple(notes), measure, vectors,
    )  # fmt: skip


def _measure(k: Kernel, interval: DomainLike | None, gaussian: Sequence[Real] | None) -> _Measure:
    if gaussian is not None:
        if interval is not None:
            raise InputError("an interval and a Gaussian are two measures; give one of them")
        if not isinstance(gaussian, Sized) or isinstance(gaussian, str) or len(gaussian) != 2:
            raise InputError("a Gaussian takes its mean and its standard deviation, as in 0,1")
        mean, sigma = rational(gaussian[0], "the mean"), positive(gaussian[1], "the deviation")
        name = f"N({decimal(mean)}, {decimal(sigma**2)})"
        return _Measure(float(mean), float(_DEVIATIONS * sigma), True, name)
    if interval is None:
        interval = (0 if k.domain.sides[0][0] >= 0 else -1, 1)
    box = read_domain(interval, 1, "interval")
    if not box.bounded:
        raise InputError("the interval is infinite; give finite ends, or use a Gaussian measure")
    low, high = (end.item() for end in inner_ends(box))
    return _Measure(low / 2 + high / 2, high / 2 - low / 2, False, str(box))


def _inspect(k: Kernel, measure: _Measure) -> float:
    """Refuse what has no expansion. Return the size of the weighted kernel, to divide it out."""
    t = np.linspace(-1, 1, 97)
    gram = k(measure.points(t)) * np.outer(measure.root(t), measure.root(t))
    top = float(np.abs(gram).max())
    if np.abs(gram - gram.T).max() > 1e-6 * top:
        raise InputError(f"{k.name} is not symmetric, so it has no Mercer expansion; correct it")
    if measure.normal and np.abs(gram[[0, -1]]).max() > 1e-7 * top:
        raise InputError(f"{k.name} grows too fast for this Gaussian; use a smaller deviation")
    return top or 1.0


def _project(k: Kernel, measure: _Measure, size: int, scale: float) -> tuple[Floats, float]:
    """The operator's matrix in the first `size` basis functions, and ∫∫ k², both over `scale`."""
    nodes, weights = scipy.special.roots_legendre(size + size // 4 + 48)
    below = np.outer(nodes + 1, nodes + 1) / 2 - 1  # row i: the nodes of [−1, nodes[i]]
    rows = zip(measure.points(nodes), below, strict=True)
    values = np.array([k(x[None], measure.points(t))[0] for x, t in rows])
    values *= measure.root(nodes)[:, None] * measure.root(below) / scale
    area = np.outer(weights * (nodes + 1) / 2, weights)
    parts = np.array_split(np.stack([values * area, below]), size // 16, axis=1)
    inner = np.vstack([np.einsum("ij,ijk->ik", v, _legendre(t, size)) for v, t in parts])
    half = _legendre(nodes, size).T @ inner
    return half + half.T, 2 * float((area * values**2).sum())


def _legendre(t: Floats, size: int) -> Floats:
    return legendre.legvander(t, size - 1) * np.sqrt(np.arange(size) + 0.5)
