"""Record a graph as the steps that a runtime takes, with no constant folded into another.

A runtime may regroup sums and scalings. onnxruntime moves an Add, a Sum, a Mul or a
BatchNormalization into the product before it, and a scaling into the product on either side. So a
sum stays open until a matrix product, a crease, a Cast or an output reads it. With k terms, each of
at most m inexact factors, a term meets n = k − 1 + m roundings at most. So in any grouping the sum
errs by at most (1 + u)ⁿ − 1 times its mass, for unit roundoff u (Higham, Accuracy and Stability of
Numerical Algorithms, section 3.1).
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from foldproof.network.matrices import Matrix
from foldproof.network.onnx_reader.constants import accuracy, precision
from foldproof.network.onnx_reader.units import Sums
from foldproof.network.source import Rounding, RuntimeStep
from foldproof.numbers.activations import Activation
from foldproof.numbers.budget import Budget

COARSENESS = 1 / 250
"""Half a step is 1/254 of the largest value. The rest is for the rounding of the scales."""


class _OpenSum(NamedTuple):
    """The most terms, and the most inexact factors in a term, among the wires of a step."""

    terms: int = 1
    factors: int = 0
    dtype: np.dtype[Any] | None = None
    """The type in which they are yet to be rounded, if they are open."""
    scaled: bool = False
    """Whether the last operation only scaled them."""


class Trace:
    """The steps of a graph, made as its nodes are read. Signals use it as they use `Units`."""

    def __init__(self, inputs: int, budget: Budget) -> None:
        self.inputs = Sums.of(np.arange(1, inputs + 1))
        self.steps: list[RuntimeStep] = []
        self.dtypes: set[np.dtype[Any]] = set()
        self._sums, self._firsts = [_OpenSum()], [0, inputs + 1]
        self._budget, self._exact = budget, False

    def spend(self, weights: int) -> None:
        """The first reading has checked the sizes, so only the time is left to check."""
        self._budget.check()

    @contextmanager
    def exactly(self) -> Iterator[None]:
        """Sums in this block only spell out an operation that never rounds, such as a maximum."""
        before, self._exact = self._exact, True
        yield
        self._exact = before

    def combine(self, matrix: Matrix, parts: Sequence[Sums], dtype: np.dtype[Any]) -> Sums:
        """The matrix times the stacked parts, as an open sum."""
        values = Sums.stack(parts)
        if self._exact:
            return self._record(self._step(values, matrix), _OpenSum())
        self.dtypes.add(dtype)
        owners, sums = self._sums_of(values)
        pattern = _sizes(matrix).astype(bool).astype(float)
        terms = pattern @ (
            _sizes(values.matrix).astype(bool) @ np.array([x.terms for x in sums])[owners]
        )
        multiplies = matrix.radius is not None or not np.isin(matrix.middle.data, (-1, 0, 1)).all()
        factors = max(x.factors for x in sums) + multiplies
        scaled = np.diff(pattern.indptr).max() <= 1
        step = replace(
            self._step(values, matrix),
            largest=_largest(terms.max() + factors, dtype),
            rounding=None,
        )
        return self._record(step, _OpenSum(max(1, int(terms.max())), factors, dtype, scaled))

    def settled(self, values: Sums) -> Sums:
        """The values with their sums closed."""
        is_open = any(x.dtype is not None for x in self._sums_of(values)[1])
        return self.closed(values) if is_open else values

    def relu(self, values: Sums) -> Sums:
        """max(values, 0)."""
        step = replace(self._closing(values), activation="relu")
        return self._record(step, _OpenSum())

    def smooth(self, values: Sums, f: Activation, dtype: np.dtype[Any]) -> Sums:
        """f(values). On the way a runtime may double them, or for a GELU cube them."""
        self.dtypes.add(dtype)
        most = float(np.finfo(dtype).max)
        largest = most ** (1 / 3) if f.name == "gelu_tanh" else most / 2
        step = replace(
            self._step(self.settled(values)),
            activation=f,
            accuracy=accuracy(f, dtype),
            largest=0.99 * largest,
        )
        return self._record(step, _OpenSum())

    def quantised(self, values: Sums) -> Sums:
        """The values, rounded to 255 even steps between ± the largest of them.

        By default, onnxruntime does that to what it multiplies by quantised weights.
        """
        step = replace(self._step(self.settled(values)), coarseness=COARSENESS)
        return self._record(step, _OpenSum())

    def rounded(self, values: Sums, dtype: np.dtype[Any], times: int) -> Sums:
        """The values with their sums closed, then rounded so many times more."""
        values = self.settled(values)
        if not times:
            return values
        self.dtypes.add(dtype)
        step = replace(
            self._step(values), largest=_largest(times, dtype), rounding=_rounding(times, dtype)
        )
        return self._record(step, _OpenSum())

    def closed(self, values: Sums) -> Sums:
        """A new wire for each value, with its sum closed."""
        scaled = any(x.scaled for x in self._sums_of(values)[1])
        step = replace(self._closing(values), keeps_peak=scaled)
        return self._record(step, _OpenSum(factors=int(scaled)))

    def _closing(self, values: Sums) -> RuntimeStep:
        sums = [x for x in self._sums_of(values)[1] if x.dtype is not None]
        each = [_rounding(x.terms - 1 + x.factors, x.dtype) for x in sums]
        return replace(self._step(values), rounding=Rounding(*np.max([Rounding(), *each], axis=0)))

    def _step(self, values: Sums, matrix: Matrix | None = None) -> RuntimeStep:
        """A step that neither rounds nor overflows."""
        weights = values.matrix
        if matrix is not None and (columns := values.picks()) is not None:
            weights, matrix = matrix.with_columns(columns, len(values.units)), None
        sizes = _sizes(weights)
        lifts = _lifted(sizes)
        if matrix is not None:  # terms may cancel in the product, but each is rounded
            weights, outer = matrix @ weights, _sizes(matrix)
            sizes, lifts = outer @ sizes, _lifted(outer) @ lifts
        wires = slice(self._firsts[-1], self._firsts[-1] + sizes.shape[0])
        return RuntimeStep(
            values.units, wires, weights.middle, weights.radius, sizes, lifts, math.inf, Rounding()
        )

    def _record(self, step: RuntimeStep, sums: _OpenSum) -> Sums:
        self.steps.append(step)
        self._sums.append(sums)
        self._firsts.append(step.wires.stop)
        return Sums.of(np.arange(step.wires.start, step.wires.stop))

    def _sums_of(self, values: Sums) -> tuple[Any, list[_OpenSum]]:
        """For each wire that the values use, its place in a list of the steps' sums."""
        owners = np.searchsorted(self._firsts, values.units, side="right") - 1
        distinct, places = np.unique(owners, return_inverse=True)
        return places, [self._sums[owner] for owner in distinct]


def _rounding(times: float, dtype: Any) -> Rounding:
    unit, underflow = precision(dtype)
    gamma = math.expm1(min(times * math.log1p(unit), 700))
    return Rounding(gamma, times * underflow * (1 + gamma))


def _largest(times: float, dtype: Any) -> float:
    return float(np.finfo(dtype).max) / (1 + sum(_rounding(times, dtype)))


def _sizes(matrix: Matrix) -> sparse.csr_array:
    sizes = abs(matrix.middle)
    return sizes if matrix.radius is None else sizes + matrix.radius


def _lifted(sizes: sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array((np.maximum(sizes.data, 1), sizes.indices, sizes.indptr), sizes.shape)
