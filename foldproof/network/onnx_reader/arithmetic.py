"""The ONNX operators that compute, in affine maps and activations. Defaults are float32."""

import math
import operator
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
from flint import arb, fmpq
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple
from scipy import sparse

from foldproof.errors import InputError
from foldproof.network.matrices import Matrix
from foldproof.network.onnx_reader.constants import (
    Array,
    check_size,
    compute,
    converted,
    integers,
    split,
    widened,
)
from foldproof.network.onnx_reader.shapes import reshaped, transpose, unsqueeze
from foldproof.network.onnx_reader.signals import (
    Signal,
    Value,
    add,
    constant,
    exact,
    joined,
    linear,
    moved,
    multiply,
    relu,
    rounded,
    smooth,
)  # fmt: skip
from foldproof.numbers.activations import Activation

FLOATS = (np.float16, np.float32, np.float64)
_SINGLE = np.dtype(np.float32)
_FAR = np.float64(2**60)
"""A bound past this stands for none, and would swamp any value that is subtracted from it."""


def negate(x: Value, /) -> Value:
    return (
        multiply(x, np.array(-1)) if isinstance(x, Signal) or x.dtype == object else np.asarray(-x)
    )


def subtract(a: Value, b: Value, /) -> Value:
    return add(a, negate(b))


def divide(a: Value, b: Value, /) -> Value:
    b = constant(b)
    if isinstance(a, Signal):
        return multiply(a, compute(operator.truediv, np.array(1.0), b))
    if a.dtype.kind != "i":
        return compute(operator.truediv, a, b)
    if not b.all():
        raise ValueError("it divides by 0")
    return compute(lambda p, q: np.sign(p) * np.sign(q) * (abs(p) // abs(q)), a, b)


def square_root(x: Value, /) -> Value:
    return compute(lambda value: value.sqrt(), constant(x))


def total(*terms: Value) -> Value:
    return reduce(add, terms)


def matmul(a: Value, b: Value, /) -> Value:
    if not (a.ndim and b.ndim) or a.shape[-1] != b.shape[max(b.ndim - 2, 0)]:
        raise ValueError(f"a factor of shape {a.shape} does not fit one of shape {b.shape}")
    if b.ndim == 1:
        return moved(matmul(a, unsqueeze(b, axes=1)), lambda array: array[..., 0])
    if a.ndim == 1:
        return moved(matmul(unsqueeze(a, axes=0), b), lambda array: array[..., 0, :])
    if isinstance(a, Signal) and b.ndim == 2:
        return linear(a, Matrix.around(*split(constant(b).T)), new_layer=True)
    if isinstance(b, Signal) and not isinstance(a, Signal):
        return _swapped(matmul(_swapped(b), _swapped(a)))
    return summed(multiply(unsqueeze(a, axes=-2), unsqueeze(_swapped(b), axes=-3)))


def gemm(
    a: Value, b: Value, c: Value | None = None, /, *,
    alpha: float = 1.0, beta: float = 1.0, transA: int = 0, transB: int = 0,
) -> Value:  # fmt: skip
    if (transA and a.ndim != 2) or b.ndim != 2:
        raise ValueError("both factors must be matrices")
    result = _scaled(matmul(transpose(a) if transA else a, transpose(b) if transB else b), alpha)
    if c is None or not beta:
        return result
    if np.broadcast_shapes(c.shape, result.shape) != result.shape:
        raise ValueError(f"a bias of shape {c.shape} does not fit")
    if not isinstance(result, Signal):
        c = rounded(c, 2 + b.shape[transB])  # the terms of the product may join it one by one
    if beta != 1 and isinstance(result, Signal) and not isinstance(c, Signal):
        # The product might round, so the bias gets units of its own.
        c = result.beside(c)
        c = replace(c, values=c.graph.settled(c.values))
    return add(result, _scaled(c, beta))


def normalise(
    x: Value, scale: Value, bias: Value, mean: Value, variance: Value, /, *,
    epsilon: float = float(np.float32(1e-5)), momentum: float = 0, spatial: int = 1,
    training_mode: int = 0,
) -> Value:  # fmt: skip
    """BatchNormalization. `momentum` concerns training, and `spatial` shows in the shapes."""
    check_not_training(training_mode)
    scale, bias, mean, variance = (per_channel(c, x) for c in (scale, bias, mean, variance))
    factor = divide(np.array(1.0), square_root(add(variance, np.array(epsilon))))
    # Every term and factor stands apart, since runtimes group them in different ways.
    mean = x.beside(mean) if isinstance(x, Signal) else mean
    return add(multiply(subtract(multiply(x, factor), multiply(mean, factor)), scale), bias)


def per_channel(numbers: Value, x: Value) -> Value:
    """Line numbers up with the second axis of a tensor."""
    return reshaped(numbers, numbers.shape + (1,) * (x.ndim - 1 - numbers.ndim))


def dropout(x: Value, given: Any = None, training: Any = None, /, **ratio_and_seed: Any) -> Value:
    check_not_training(training is not None and constant(training).any())
    return x


def check_not_training(training: Any) -> None:
    if training:
        raise InputError("it is in training mode; call model.eval() before exporting")


def scaler(x: Value, /, *, offset: Any = 0.0, scale: Any = 1.0) -> Value:
    """scikit-learn's Scaler. Its result is float32, whatever it takes."""
    return cast(multiply(subtract(x, np.array(offset)), np.array(scale)), _SINGLE)


def regress(
    x: Value, /, *, coefficients: Any, intercepts: Any = 0.0, targets: int = 1,
    post_transform: str = "NONE",
) -> Value:  # fmt: skip
    """scikit-learn's LinearRegressor, which computes in float32."""
    if post_transform != "NONE":
        raise InputError(f"it ends in {post_transform}, which is smooth; export it without that")
    weights = np.reshape(coefficients, (targets, -1)).T
    return gemm(cast(x, _SINGLE), weights, np.array(intercepts))


def leaky(x: Value, slope: Value, /) -> Value:
    """x₊ − slope·(−x)₊. The two units share their crease, and x itself need not be carried."""
    if not any(part.any() for part in split(constant(slope))):
        return relu(x)
    return add(relu(x), multiply(relu(negate(x)), negate(slope)))


@exact
def absolute(x: Value, /) -> Value:
    return leaky(x, np.array(-1.0)) if isinstance(x, Signal) else compute(abs, x)


@exact
def clip(
    x: Value, low: Value | None = None, high: Value | None = None, /, *,
    min: float = -math.inf, max: float = math.inf,
) -> Value:  # fmt: skip
    """min(max(x, low), high), in one layer. The bounds are attributes before opset 11."""
    low, high = np.array(min) if low is None else low, np.array(max) if high is None else high
    if isinstance(x, Signal) and not isinstance(low, Signal) and not isinstance(high, Signal):
        (a,), (b,) = low.ravel().tolist(), high.ravel().tolist()
        # For no bound, exporters write the largest number of a type, which may not be this one.
        end = float(np.finfo(x.dtype).max)
        if a <= -end:
            return x if b >= end else minimum(x, high)
        if b >= end:
            return maximum(x, low)
        if a <= b:
            return subtract(maximum(x, low), relu(subtract(x, high)))
    return minimum(maximum(x, low), high)


def hard_sigmoid(x: Value, /, *, alpha: float = float(np.float32(0.2)), beta: float = 0.5) -> Value:
    return clip(add(_scaled(x, alpha), np.array(beta)), min=0.0, max=1.0)


def elu(x: Value, /, *, alpha: float = 1.0) -> Value:
    return smooth(x, Activation("elu", () if alpha == 1 else (alpha,)))


def selu(
    x: Value, /, *, alpha: float = 1.6732631921768188, gamma: float = 1.0507010221481323
) -> Value:  # fmt: skip
    return _scaled(elu(x, alpha=alpha), gamma)


def gelu(x: Value, /, *, approximate: str = "none") -> Value:
    return smooth(x, Activation({"none": "gelu", "tanh": "gelu_tanh"}[approximate]))


def rescaled(x: Value, /, *, f: Activation, inner: fmpq, outer: fmpq) -> Value:
    """outer·f(inner·x)."""

    def times(y: Value, factor: fmpq) -> Value:
        return y if factor == 1 else multiply(y, widened(np.array(arb(factor), object), 2))

    return times(smooth(times(x, inner), f), outer)


def dequantise(
    x: Value, scale: Value, zero: Value | None = None, /, *,
    axis: int = 1, block_size: int = 0, output_dtype: int = 0,
) -> Value:  # fmt: skip
    """(x − zero)·scale, for stored integers. The scales may run along an axis, block by block."""
    x, scale = constant(x), constant(scale)

    def spread(numbers: Array) -> Array:
        if block_size:
            return numbers.take(np.arange(x.shape[axis]) // block_size, axis)
        later = x.ndim - 1 - normalize_axis_index(axis, x.ndim) if numbers.size > 1 else 0
        return numbers.reshape(-1, *[1] * later) if numbers.size > 1 else numbers.reshape(())

    if output_dtype or x.dtype.kind not in "iu":
        raise InputError("it does not turn integers into the type of its scale; export it so")
    whole = x.astype(np.int64) - (0 if zero is None else spread(constant(zero)).astype(np.int64))
    if scale.dtype not in (np.float16, _SINGLE) or np.abs(whole).max(initial=0) > 2**24:
        return multiply(whole, spread(scale))
    return widened(np.asarray(whole * spread(scale).astype(float)), 2)  # float64 holds it exactly


@exact
def maximum(*values: Value) -> Value:
    """max(a, b) = b + (a − b)₊, in a balanced tree for more than two."""
    if len(values) == 1:
        return values[0]
    a, b = maximum(*values[: len(values) // 2]), maximum(*values[len(values) // 2 :])
    if not isinstance(a, Signal):
        if not isinstance(b, Signal) and object not in (a.dtype, b.dtype):
            check_size(np.broadcast_shapes(a.shape, b.shape))
            return np.asarray(np.maximum(a, b))
        a, b = b, a
    if not isinstance(b, Signal) and np.any(b < -_FAR):
        a, b = b, a
    return add(relu(subtract(a, b)), b)


def minimum(*values: Value) -> Value:
    return negate(maximum(*map(negate, values)))


def summed(x: Value) -> Value:
    """The sum along the last axis."""
    if isinstance(x, Signal):
        x = linear(x, Matrix(sparse.csr_array(np.ones((1, x.shape[-1])))))
        return reshaped(x, x.shape[:-1])
    total, mass = (np.asarray(compute(f, x).sum(axis=-1)) for f in (operator.pos, abs))
    return widened(total, x.shape[-1], mass=mass)


def averaged(x: Value) -> Value:
    """The mean along the last axis."""
    return divide(summed(x), np.array(x.shape[-1]))


def largest(x: Value) -> Value:
    """The maximum along the last axis."""
    while half := x.shape[-1] // 2:
        a, b, rest = (_along(x, k * half, (k + 1) * half if k < 2 else None) for k in range(3))
        x = joined([maximum(a, b), rest], -1) if rest.shape[-1] else maximum(a, b)
    return reshaped(x, x.shape[:-1])


def product(x: Value) -> Value:
    """The product along the last axis, as exporters take of a shape."""
    # With no factor below 1, it bounds each partial product, and all that magnifies an underflow.
    peak = np.asarray(constant(maximum(absolute(constant(x)), np.array(1))).prod(axis=-1))
    total = np.asarray(compute(operator.pos, constant(x)).prod(axis=-1))
    return widened(total, x.shape[-1], mass=peak)


def reduction(along_last: Callable[[Value], Value]) -> Callable[..., Value]:
    """The Reduce operator that applies this function. Its axes were an attribute at first."""

    def reduced(
        x: Value, given: Value | None = None, /, *,
        axes: Any = (), keepdims: int = 1, noop_with_empty_axes: int = 0,
    ) -> Value:  # fmt: skip
        axes = normalize_axis_tuple(integers(axes if given is None else given), x.ndim)
        axes = axes if axes or noop_with_empty_axes else tuple(range(x.ndim))
        kept = [axis for axis in range(x.ndim) if axis not in axes]
        flat = reshaped(transpose(x, perm=[*kept, *axes]), [*(x.shape[i] for i in kept), -1])
        return unsqueeze(along_last(flat), axes=axes if keepdims else ())

    return reduced


def running_sum(x: Value, given: Value, /, *, exclusive: int = 0, reverse: int = 0) -> Value:
    """CumSum."""
    (axis,) = integers(given)
    ones = np.tri(check_size([x.shape[axis]] * 2)[0], k=-exclusive, dtype=int)
    sums = matmul(_swapped(x, axis), ones if reverse else ones.T)
    return _swapped(sums, axis)


def cast(x: Value, dtype: np.dtype[Any]) -> Value:
    """A stored constant is rounded. For anything computed, this is rounding like any other."""
    if dtype not in FLOATS and (isinstance(x, Signal) or dtype.kind not in "ib"):
        raise InputError(f"it rounds to {dtype}, which no ReLU network does; export it in floats")
    if isinstance(x, Signal):
        narrows = dtype.itemsize < x.dtype.itemsize
        return x if dtype == x.dtype else rounded(replace(x, dtype=dtype), int(narrows))
    if dtype.kind == "f":
        return converted(x, dtype)
    middle, radius = split(x)
    if x.dtype.kind != "i" and (radius.any() or (middle % 1).any() or (abs(middle) >= 2**31).any()):
        raise InputError(f"it rounds a constant to {dtype}; export with constant folding on")
    return (x if x.dtype.kind == "i" else middle).astype(dtype)


def _scaled(x: Value, factor: float) -> Value:
    return x if factor == 1 else multiply(x, np.array(factor))


def _swapped(x: Value, axis: int = -2) -> Value:
    return moved(x, lambda array: array.swapaxes(axis, -1))


def _along(x: Value, start: int, end: int | None) -> Value:
    return moved(x, lambda array: array[..., start:end])
