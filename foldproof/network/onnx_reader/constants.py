"""Arithmetic on the constants of a graph, in the real numbers.

A constant is a NumPy array. One that is computed from floats holds Arb balls, so that nothing is
lost before it becomes a weight. Under `computing_in`, each ball also holds what a runtime gets.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
from flint import arb
from numpy.typing import NDArray

from foldproof.errors import InputError
from foldproof.network.core import fits
from foldproof.network.size import MAX_TENSOR, at_most
from foldproof.numbers.activations import Activation
from foldproof.numbers.exact import decimal_up, round_up
from foldproof.numbers.interval import Floats

Array = NDArray[Any]
Shape = tuple[int, ...]

_MAX_BALLS = 2**20
_RUNTIME: ContextVar[np.dtype[Any] | None] = ContextVar("runtime", default=None)


@contextmanager
def computing_in(dtype: np.dtype[Any] | None) -> Iterator[None]:
    """Let the constants of this block cover a runtime that computes in `dtype`, if one is given."""
    token = _RUNTIME.set(dtype)
    try:
        yield
    finally:
        _RUNTIME.reset(token)


def precision(dtype: Any) -> tuple[float, float]:
    """The relative error of one rounding, and its error in underflow.

    Processors can flush float32 and float64 to zero. They reach float16 by way of float32, with
    gradual underflow; the small surplus covers that second rounding.
    """
    floats, surplus = np.finfo(dtype), 1 + 2.0**-12
    underflow = floats.smallest_subnormal if dtype == np.float16 else floats.smallest_normal
    return float(floats.eps) / 2 * surplus, float(underflow) * surplus


def may_flush(x: Array) -> bool:
    """Whether a processor may read one of these floats as zero."""
    return bool(((x != 0) & (np.abs(x) < precision(x.dtype)[1])).any() and x.dtype != np.float16)


def accuracy(f: Activation, dtype: Any) -> float:
    """A runtime is taken to compute f(z) within this times 1 + |z|. ONNX promises nothing.

    It is 8 times the machine epsilon, and onnxruntime was seen to need 2. But a runtime may put its
    own GELU, which has float32 constants, in the place of one that is spelled with others.
    """
    epsilon, apart = float(np.finfo(dtype).eps), 0.0
    if f.name.startswith("gelu"):
        z = np.linspace(-8, 8, 257)
        epsilon, apart = max(epsilon, 2.0**-23), np.abs(f(z) - Activation(f.name)(z)).max()
    return float(decimal_up(8 * epsilon * max(1.0, abs(1 - f.kink)) + apart, 2))


def activated(f: Activation, x: Array) -> Array:
    """f of a constant."""
    error = 0.0 if (dtype := _RUNTIME.get()) is None else accuracy(f, dtype)
    return compute(lambda z: f.ball(z) + arb(0, (error * (1 + abs(z))).upper()), balls(x))


def widened(x: Array, times: int = 1, dtype: Any = None, mass: Array | None = None) -> Array:
    """For a runtime, add the effect of so many roundings of numbers up to `mass` to the radii."""
    if (dtype := dtype or _RUNTIME.get()) is None or _RUNTIME.get() is None or x.dtype.kind in "ib":
        return x
    if mass is None and times <= 2 and _fit(x, dtype):
        return x
    unit, underflow = precision(dtype)
    gamma = (1 + arb(unit)) ** times - 1

    def widen(value: arb, size: arb) -> arb:
        if not size * (1 + gamma) < float(np.finfo(dtype).max):
            raise InputError(f"a constant may overflow {dtype}")
        return value + arb(0, (gamma * size + times * underflow * (1 + gamma)).upper())

    x = balls(x)
    return np.asarray(np.frompyfunc(widen, 2, 1)(x, abs(x) if mass is None else mass), dtype=object)


def converted(x: Array, dtype: Any) -> Array:
    """A constant as floats of another type. A runtime may also go on with the number it had."""
    if x.dtype == object or (_RUNTIME.get() is not None and x.dtype.kind == "f"):
        return widened(x, 1, dtype)
    with np.errstate(over="ignore"):
        return x.astype(dtype)


def _fit(x: Array, dtype: Any) -> bool:
    if x.dtype != object:
        return fits(x, dtype)
    return all(value == float(value) for value in x.flat) and fits(x.astype(float), dtype)


def check_size(shape: Any) -> Shape:
    """Refuse a tensor that is too large, before it is made."""
    at_most(math.prod(max(int(n), 1) for n in shape), MAX_TENSOR, "entries in a tensor")
    return tuple(shape)


def balls(constant: Any) -> Array:
    """The same numbers as balls."""
    at_most(np.size(constant), _MAX_BALLS, "computed constants", "export with constant folding on")
    return np.asarray(np.frompyfunc(arb, 1, 1)(constant), dtype=object)


def compute(function: Callable[..., Any], *constants: Array) -> Array:
    """Apply a function to each entry. Integers, which exporters use for shapes, stay integers."""
    shape = check_size(np.broadcast_shapes(*(x.shape for x in constants)))
    if all(x.dtype.kind == "i" for x in constants):
        return np.asarray(function(*constants))
    at_most(math.prod(shape), _MAX_BALLS, "computed constants", "export with constant folding on")
    each = np.frompyfunc(function, len(constants), 1)
    # Two roundings cover a division by way of the reciprocal, and a BatchNormalization's orders.
    return widened(np.asarray(each(*map(balls, constants)), dtype=object), 2)


def split(constant: Array) -> tuple[Floats, Floats]:
    """The nearest floats, and how far from them the numbers can be."""
    if constant.dtype.kind == "i" and np.abs(constant).max(initial=0) > 2**53:
        constant = balls(constant)
    middle = constant.astype(float)
    radius = np.zeros(constant.shape)
    if constant.dtype == object and np.isfinite(middle).all():
        radius.flat[:] = [
            round_up(abs(x - m)) for x, m in zip(constant.flat, middle.flat, strict=True)
        ]
    if not (np.isfinite(middle).all() and np.isfinite(radius).all()):
        raise InputError("a weight is nan or infinite, or a divisor is 0; export finite weights")
    return middle, radius


def integers(constant: Any) -> list[int]:
    """A constant or an attribute that lists axes, lengths or places."""
    if not isinstance(constant, np.ndarray | list | tuple | int):
        raise InputError("its shape or index depends on the input, which no ReLU network can do")
    array = np.asarray(constant)
    if array.size and array.dtype.kind != "i":
        raise ValueError(f"it has {array.dtype} in the place of integers")
    return list(array.ravel().tolist())
