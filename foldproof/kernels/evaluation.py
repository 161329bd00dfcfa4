"""A kernel k(x, y), in float64 for searching and in balls for deciding."""

from __future__ import annotations

import inspect
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
import scipy
from flint import arb, fmpq
from numpy.typing import ArrayLike

from foldproof.errors import InputError
from foldproof.kernels import vectors
from foldproof.kernels.domains import LINE, as_points
from foldproof.kernels.special_functions import in_balls, in_floats
from foldproof.network import Network
from foldproof.network.precise import integers
from foldproof.numbers.exact import ball
from foldproof.numbers.interval import Floats, quietly
from foldproof.targets import Box, Formula

Balls = list[list[arb]]


@dataclass(frozen=True, eq=False, repr=False)
class Kernel(ABC):
    """A function of two points of ℝ^d. Make one with `kernel`; call it for a Gram matrix.

    `d` is set when only one dimension makes sense. `domain` has the range of each coordinate in
    which a check looks by default. `source` is the text or path that gives this kernel on the
    command line, if there is one.
    """

    name: str
    d: int | None = field(default=None, kw_only=True)
    domain: Box = field(default=Box(LINE), kw_only=True)
    source: str | None = field(default=None, kw_only=True)

    @property
    def least_dimension(self) -> int:
        return 1

    def notes(self, d: int) -> list[str]:
        """How the kernel was read, where a user could have meant something else."""
        return []

    def __call__(self, X: ArrayLike, Y: ArrayLike | None = None) -> Floats:
        """The matrix of k(X[i], Y[j]), as scikit-learn's `SVC(kernel=...)` wants it."""
        left = as_points(X)
        right = left if Y is None else as_points(Y)
        if left.shape[1] != right.shape[1]:
            raise InputError(f"X has {left.shape[1]} columns and Y {right.shape[1]}; match them")
        self.require_dimension(left.shape[1])
        gram = self.values(left, right)
        if not np.isfinite(gram).all():
            i, j = np.argwhere(~np.isfinite(gram))[0]
            raise InputError(
                f"the kernel {self.name} is {gram[i, j]} at x = {show(left[i])}, "
                f"y = {show(right[j])}; correct it, or keep to a domain where it is finite"
            )
        return gram

    def require_dimension(self, d: int) -> None:
        if self.d not in (None, d):
            raise InputError(f"the kernel {self.name} is made for d={self.d}, not d={d}; use that")

    @abstractmethod
    def values(self, X: Floats, Y: Floats) -> Floats:
        """The Gram matrix in float64, with nan where the kernel is undefined."""

    @abstractmethod
    def enclose(self, points: Floats) -> Balls:
        """The Gram matrix in balls at the current precision. Floats are exact binary numbers."""

    def scalar(self, d: int) -> Formula | None:
        """The kernel as a formula in numbers, if it has one."""
        return None

    def radial(self, d: int) -> Formula | None:
        """The formula f with k(x, y) = f(‖x − y‖), if it has one."""
        formula = self.scalar(d)
        return formula if formula is not None and formula.variables <= {vectors.R} else None

    def cost(self, d: int) -> int:
        """Roughly how many operations one float value takes."""
        return d

    def __repr__(self) -> str:
        return f"<Kernel {self.name}>"


@dataclass(frozen=True, eq=False, repr=False)
class FormulaKernel(Kernel):
    formula: Formula
    _scalars: dict[int, tuple[Formula, list[str]]] = field(default_factory=dict, init=False)

    @property
    def least_dimension(self) -> int:
        return vectors.least_dimension(self.formula)

    def notes(self, d: int) -> list[str]:
        if any(part.op == "sinc" for part in self.scalar(d).parts()):
            return ["sinc(t) is sin(t)/t, with its limit 1 at t = 0"]
        if self.name.startswith("periodic") and d > 1:
            return ["the form with a sine for each coordinate is exp(-2*sum(sin(pi*(x - y))^2))"]
        return []

    def scalar(self, d: int) -> Formula:
        return self._in_dimension(d)[0]

    def _in_dimension(self, d: int) -> tuple[Formula, list[str]]:
        """The formula in numbers, and its variables. A search asks for them thousands of times."""
        if d not in self._scalars:
            formula = vectors.scalar(self.formula, d)
            self._scalars[d] = formula, sorted(formula.variables)
        return self._scalars[d]

    def cost(self, d: int) -> int:
        return d + 20 * len(self._in_dimension(d)[1])

    @quietly
    def values(self, X: Floats, Y: Floats) -> Floats:
        def variable(name: str) -> Floats:
            if (i := vectors.coordinate(name)) is not None:
                return X[:, i, None] if name[0] == "x" else Y[None, :, i]
            if name in (vectors.XX, vectors.YY):
                return (X * X).sum(1)[:, None] if name == vectors.XX else (Y * Y).sum(1)[None]
            return scipy.spatial.distance.cdist(X, Y) if name == vectors.R else X @ Y.T

        formula, names = self._in_dimension(X.shape[1])
        gram = in_floats(formula, **{name: variable(name) for name in names})
        return gram + np.zeros((len(X), len(Y)))

    def enclose(self, points: Floats) -> Balls:
        formula, names = self._in_dimension(points.shape[1])
        whole, shift = integers(points)
        inner = whole @ whole.T

        def numerator(name: str, i: int, j: int) -> int:
            """The variable over 4^shift, with r squared."""
            if (k := vectors.coordinate(name)) is not None:
                return whole[i if name[0] == "x" else j, k] << shift
            if name == vectors.R:
                return inner[i, i] + inner[j, j] - 2 * inner[i, j]
            return inner[j if name == vectors.YY else i, i if name == vectors.XX else j]

        @cache
        def value(*numerators: int) -> arb:
            balls = {k: arb(fmpq(n, 4**shift)) for k, n in zip(names, numerators, strict=True)}
            if vectors.R in balls:
                balls[vectors.R] = balls[vectors.R].sqrt()
            return in_balls(formula, **balls)

        rows = range(len(points))
        return [[value(*(numerator(name, i, j) for name in names)) for j in rows] for i in rows]


@dataclass(frozen=True, eq=False, repr=False)
class NetworkKernel(Kernel):
    """k(x, y) = profile(network(x − y)), on the stored weights read as exact numbers."""

    network: Network
    profile: Formula = field(default=Formula.variable(vectors.R))

    def cost(self, d: int) -> int:
        return 3 * self.network.size.weights

    def values(self, X: Floats, Y: Floats) -> Floats:
        gram = np.empty((len(X), len(Y)))
        step = max(1, 2**20 // max(1, Y.size))
        for start in range(0, len(X), step):
            gram[start : start + step] = self.network(X[start : start + step, None] - Y)
        return self.profile(r=gram)

    def enclose(self, points: Floats) -> Balls:
        # A network from an ONNX file may have weights that floats hold only roughly.
        reach = np.nextafter(np.ptp(points, axis=0), np.inf)
        slack = arb(0, float(self.network.deviation(reach)[0]))
        return [[self.profile.ball(r=ball(g) + slack) for g in row] for row in self._exact(points)]

    def is_even_on(self, points: Floats) -> bool:
        """Whether the network gives exactly the same for x − y as for y − x."""
        outputs = self._exact(points)
        return self.network.is_exact and bool((outputs == outputs.T).all())

    def _exact(self, points: Floats) -> Any:
        whole, shift = integers(points)

        @cache
        def value(*difference: int) -> Fraction:
            return self.network.evaluate_exact([Fraction(n, 2**shift) for n in difference])[0]

        return np.array([[value(*(x - y)) for y in whole] for x in whole], dtype=object)


@dataclass(frozen=True, eq=False, repr=False)
class CallableKernel(Kernel):
    """A Python function. Only the floats that it returns are known; see `Noise`."""

    function: Callable[..., Any]
    _styles: dict[int, str] = field(default_factory=dict, init=False)

    def cost(self, d: int) -> int:
        return 20 + d if self._styles.get(d) == "matrices" else 20_000

    @quietly
    def values(self, X: Floats, Y: Floats) -> Floats:
        with warnings.catch_warnings(action="ignore"):
            d = X.shape[1]
            if d not in self._styles:
                self._styles[d] = self._find_style(X[0] if len(X) else np.ones(d))
            try:
                return self._gram(self._styles[d], X, Y)
            except Exception as error:
                raise InputError(
                    f"the kernel {self.name} failed: {error!r}; correct it, or narrow its domain"
                ) from error

    def enclose(self, points: Floats) -> Balls:
        return [[arb(value) for value in row] for row in self.values(points, points).tolist()]

    def _find_style(self, point: Floats) -> str:
        """Two rows against three: only a function of matrices can answer with shape (2, 3)."""
        X, Y, errors = np.tile(point, (2, 1)), np.tile(point, (3, 1)), {}
        pairs = ("matrices", "vectors", "numbers") if _takes_pair(self.function) else ()
        for style in (*pairs, "distance"):
            try:
                if style != "numbers" or len(point) == 1:
                    self._gram(style, X, Y)
                    return style
            except Exception as error:
                errors[style] = error
        cause = errors.get("vectors", errors["distance"])
        raise InputError(
            f"the kernel {self.name} failed: {cause!r}; it must map a distance or two vectors of "
            f"length {len(point)} to one real number, or two matrices to their Gram matrix"
        ) from cause

    def _gram(self, style: str, X: Floats, Y: Floats) -> Floats:
        X, Y = X.copy(), Y.copy()  # the function may write into its arguments
        if style == "matrices":
            gram = np.asarray(self.function(X, Y))
        elif style == "distance":
            distances = scipy.spatial.distance.cdist(X, Y).tolist()
            gram = np.array([[self._one(r) for r in row] for row in distances])
        elif style == "numbers":
            gram = np.array([[self._one(x, y) for y in Y[:, 0].tolist()] for x in X[:, 0].tolist()])
        else:
            gram = np.array([[self._one(x.copy(), y.copy()) for y in Y] for x in X])
        if gram.shape != (len(X), len(Y)):
            raise TypeError(f"it returned shape {gram.shape} for {len(X)} by {len(Y)} points")
        if gram.dtype.kind not in "biufc":
            raise TypeError(f"it returned {gram.flat[0]!r}")
        if np.iscomplexobj(gram):
            gram = np.where(gram.imag == 0, gram.real, np.nan)
        return gram.astype(float)

    def _one(self, *arguments: Any) -> Any:
        try:
            value = np.asarray(self.function(*arguments))
        except (ArithmeticError, ValueError) as error:
            # The math module raises where NumPy answers nan.
            if isinstance(error, ValueError) and "math domain" not in str(error):
                raise
            return np.nan
        return value.item()


def _takes_pair(function: Callable[..., Any]) -> bool:
    """Whether a second argument would be a point, and not the scale in f(r, scale=1.0)."""
    if isinstance(function, np.ufunc):
        return function.nin > 1  # the next argument is where it writes
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:  # compiled functions may have no signature
        return True
    placed = [p for p in parameters if p.kind is not p.KEYWORD_ONLY]
    return len(placed) < 2 or placed[1].default is placed[1].empty or placed[1].default is None


def exact(x: float) -> str:
    """The shortest text that is read back as this very float."""
    return repr(float(x) + 0.0).removesuffix(".0")


def show(point: Floats) -> str:
    """A point, exactly and without its trailing zeros.

    >>> show(np.array([0.5])), show(np.array([1, -0.25] + [0] * 50))
    ('0.5', '(1, -0.25, 0, …, 0)')
    """
    words = list(map(exact, point))
    used = len(np.trim_zeros(point, "b"))
    if len(words) - used > 3:
        words = [*words[:used], "0", "…", "0"]
    return words[0] if len(words) == 1 else f"({', '.join(words)})"
