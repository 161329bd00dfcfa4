"""Tensors that depend on the input, and the few operations from which every operator is made."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any

import numpy as np
from scipy import sparse

from foldproof.errors import InputError
from foldproof.network.matrices import Matrix
from foldproof.network.onnx_reader.constants import (
    Array,
    Shape,
    activated,
    check_size,
    compute,
    split,
    widened,
)
from foldproof.network.onnx_reader.runtime import Trace
from foldproof.network.onnx_reader.units import Sums, Units
from foldproof.numbers.activations import Activation
from foldproof.numbers.interval import Indices


class BatchError(InputError):
    """The graph does not treat the points of a batch alike and apart."""

    def __init__(self, message: str = "") -> None:
        super().__init__(
            message
            or "it mixes the points of a batch, or treats them differently; "
            "export it with a fixed shape, or keep the batch on the first axis"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Signal:
    """A tensor of which each entry is one of `values`, taken at one point of the batch.

    So the units are made for a single point, however large the batch is.
    """

    graph: Units | Trace
    dtype: np.dtype[Any]
    values: Sums
    rows: Indices
    """For each entry, which of the values it is."""
    points: Indices
    """For each entry, its point of the batch, or −1 if it is a constant."""

    @property
    def shape(self) -> Shape:
        return self.rows.shape

    @property
    def ndim(self) -> int:
        return self.rows.ndim

    def at_each(self, batch: int) -> Sums:
        """The values that make up one point's share of the tensor, in row-major order."""
        if self.rows.size % batch:
            raise BatchError
        rows, points = self.rows.reshape(batch, -1), self.points.reshape(batch, -1)
        if (rows != rows[0]).any() or ((points >= 0) & (points != np.c_[:batch])).any():
            raise BatchError
        return self.values.take(rows[0])

    def beside(self, other: Value) -> Signal:
        """Another tensor as a signal of this graph, even if it is a constant."""
        if isinstance(other, Signal):
            return other
        middle, radius = split(widened(other, 1, self.dtype))
        numbers, rows = np.unique(middle + 1j * radius, return_inverse=True)
        matrix = Matrix.around(numbers.real[:, None], numbers.imag[:, None])
        values = Sums(np.zeros(1, int), matrix, plain=not numbers.any())
        points = np.full(other.shape, -1)
        return replace(self, values=values, rows=rows.reshape(other.shape), points=points)


Value = Array | Signal


def moved(x: Value, move: Callable[[Array], Any]) -> Value:
    """Apply a NumPy function that only moves, drops or copies entries."""
    if isinstance(x, Signal):
        return replace(x, rows=np.asarray(move(x.rows)), points=np.asarray(move(x.points)))
    return np.asarray(move(x))


def joined(parts: Sequence[Value], axis: int) -> Value:
    """Concatenate."""
    check_size([sum(np.prod(part.shape, dtype=int) for part in parts)])
    first = next((part for part in parts if isinstance(part, Signal)), None)
    if first is None:
        return np.concatenate(parts, axis)  # type: ignore[arg-type]
    signals = [first.beside(part) for part in parts]
    distinct = [*dict.fromkeys(x.values for x in signals)]
    starts = dict(zip(distinct, np.cumsum([0, *map(len, distinct)]), strict=False))
    first.graph.spend(sum(values.matrix.middle.nnz for values in distinct))
    return replace(
        first,
        values=Sums.stack(distinct),
        rows=np.concatenate([x.rows + starts[x.values] for x in signals], axis),
        points=np.concatenate([x.points for x in signals], axis),
    )


def rounded(x: Value, times: int) -> Value:
    """The same tensor, which a runtime holds as floats and rounds so many times more."""
    if isinstance(x, Signal):
        return replace(x, values=x.graph.rounded(x.values, x.dtype, times))
    return widened(x, times)


def exact(function: Callable[..., Value]) -> Callable[..., Value]:
    """Mark an operation that never rounds or overflows, though it is spelled with sums here."""

    @wraps(function)
    def exactly(*operands: Any, **attributes: Any) -> Value:
        graph = next((x.graph for x in operands if isinstance(x, Signal)), None)
        if not isinstance(graph, Trace):
            return function(*operands, **attributes)
        held = [rounded(x, 0) if isinstance(x, Signal) else x for x in operands]
        with graph.exactly():
            return function(*held, **attributes)

    return exactly


def relu(x: Value) -> Value:
    """max(x, 0)."""
    if not isinstance(x, Signal):
        return compute(lambda value: (value + abs(value)) / 2, x)
    return _each(x, x.graph.relu)


def smooth(x: Value, f: Activation) -> Value:
    """f(x)."""
    if not isinstance(x, Signal):
        return activated(f, x)
    return _each(x, lambda values: x.graph.smooth(values, f, x.dtype))


def _each(x: Signal, activation: Callable[[Sums], Sums]) -> Signal:
    used, rows = np.unique(x.rows, return_inverse=True)
    return replace(x, values=activation(x.values.take(used)), rows=rows.reshape(x.shape))


def add(a: Value, b: Value) -> Value:
    """a + b, with NumPy's broadcasting, which ONNX shares."""
    if not isinstance(a, Signal):
        return add(b, a) if isinstance(b, Signal) else compute(operator.add, a, b)
    other = a.beside(b)
    if not isinstance(b, Signal) and other.values.plain:
        return _broadcast(a, other)[0]
    (left, right), rows, points = _pairs(a, other)
    n = len(left)
    columns = np.arange(2 * n).reshape(2, n).T.ravel()
    both = sparse.csr_array((np.ones(2 * n), columns, np.arange(0, 2 * n + 1, 2)))
    return Signal(
        a.graph, a.dtype, a.graph.combine(Matrix(both), [left, right], a.dtype), rows, points
    )


def multiply(a: Value, b: Value) -> Value:
    """a·b, where one of them is a constant."""
    if not isinstance(a, Signal):
        return multiply(b, a) if isinstance(b, Signal) else compute(operator.mul, a, b)
    (values, factors), rows, points = _pairs(a, a.beside(constant(b)))
    diagonal = factors.matrix.each(lambda column: sparse.diags_array(column.toarray()[:, 0]))
    return Signal(a.graph, a.dtype, a.graph.combine(diagonal, [values], a.dtype), rows, points)


def linear(x: Signal, matrix: Matrix, *, new_layer: bool = False) -> Signal:
    """The matrix times each vector along the last axis.

    With `new_layer`, the matrix is not multiplied into an earlier one even where that is exact.
    """
    outputs, inputs = matrix.middle.shape
    if x.shape[-1:] != (inputs,):
        raise ValueError(f"a matrix of shape {inputs, outputs} does not fit a tensor {x.shape}")
    check_size((*x.shape[:-1], outputs))
    vectors, which, points = _distinct(x, x.rows, x.points)
    x.graph.spend(len(vectors) * (matrix.middle.nnz + outputs))
    values = _taken(x, vectors.ravel())
    if new_layer:
        values = x.graph.settled(values)
    if len(vectors) > 1:
        matrix = matrix.each(lambda m: sparse.kron(sparse.eye_array(len(vectors)), m, format="csr"))
    rows = which[..., None] * outputs + np.arange(outputs)
    values = x.graph.combine(matrix, [values], x.dtype)
    return Signal(x.graph, x.dtype, values, rows, np.broadcast_to(points[..., None], rows.shape))


def constant(value: Value) -> Array:
    """An operand that must not depend on the input."""
    if isinstance(value, Signal):
        raise InputError(
            "it is not piecewise linear in the input, nor part of a GELU or a SiLU; "
            "export the model without it"
        )
    return value


def _broadcast(*signals: Signal) -> list[Any]:
    shape = check_size(np.broadcast_shapes(*(x.shape for x in signals)))
    return [moved(x, lambda array: np.broadcast_to(array, shape)) for x in signals]


def _pairs(a: Signal, b: Signal) -> tuple[list[Sums], Indices, Indices]:
    """The distinct pairs of values that meet entry by entry; then each entry's pair and point."""
    a, b = _broadcast(a, b)
    rows, points = np.stack([a.rows, b.rows], -1), np.stack([a.points, b.points], -1)
    pairs, which, points = _distinct(a, rows, points)
    return [_taken(a, pairs[:, 0]), _taken(b, pairs[:, 1])], which, points


def _distinct(x: Signal, rows: Indices, points: Indices) -> tuple[Indices, Indices, Indices]:
    """The distinct vectors along the last axis in order; then which each one is, and its point."""
    if not rows.size:
        raise InputError("it computes with an empty tensor; export the model without it")
    x.graph.spend(rows.size)
    point = points.max(axis=-1, keepdims=True)
    if ((points >= 0) & (points != point)).any():
        raise BatchError
    vectors = np.ascontiguousarray(rows.reshape(-1, rows.shape[-1]))
    as_bytes = vectors.view(f"V{vectors[0].nbytes}")[:, 0]
    _, first, which = np.unique(as_bytes, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return vectors[first[order]], np.argsort(order)[which].reshape(rows.shape[:-1]), point[..., 0]


def _taken(x: Signal, rows: Indices) -> Sums:
    x.graph.spend(int(np.diff(x.values.matrix.middle.indptr)[rows].sum()) // 4)
    return x.values.take(rows)
