"""The ONNX operators that only move entries. They treat constants and signals alike."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from foldproof.errors import InputError
from foldproof.network.onnx_reader.constants import Array, check_size, converted, integers
from foldproof.network.onnx_reader.signals import Value, joined, moved


def reshaped(x: Value, shape: Sequence[int]) -> Value:
    return moved(x, lambda array: array.reshape(shape))


def reshape(x: Value, target: Value, /, *, allowzero: int = 0) -> Value:
    lengths = integers(target)
    if min(lengths, default=0) < -1:
        raise ValueError(f"{lengths} is not a shape")
    return reshaped(x, [n if n or allowzero else x.shape[i] for i, n in enumerate(lengths)])


def flatten(x: Value, /, *, axis: int = 1) -> Value:
    if abs(axis) > x.ndim:
        raise ValueError(f"there is no axis {axis}")
    return reshaped(x, (math.prod(x.shape[:axis]), math.prod(x.shape[axis:])))


def squeeze(x: Value, given: Value | None = None, /, *, axes: Any = ()) -> Value:
    dropped = tuple(integers(axes if given is None else given))
    return moved(x, lambda array: array.squeeze(dropped or None))


def unsqueeze(x: Value, given: Value | None = None, /, *, axes: Any = ()) -> Value:
    added = integers(axes if given is None else given)
    return moved(x, lambda array: np.expand_dims(array, added))


def transpose(x: Value, /, *, perm: Sequence[int] | None = None) -> Value:
    return moved(x, lambda array: array.transpose(perm))


def expand(x: Value, target: Value, /) -> Value:
    shape = check_size(np.broadcast_shapes(x.shape, tuple(integers(target))))
    return moved(x, lambda array: np.broadcast_to(array, shape))


def tile(x: Value, repeats: Value, /) -> Value:
    times = integers(repeats)
    check_size([n * k for n, k in zip(x.shape, times, strict=True)])
    return moved(x, lambda array: np.tile(array, times))


def gather(x: Value, indices: Value, /, *, axis: int = 0) -> Value:
    places, axis = integers(indices), normalize_axis_index(axis, x.ndim)
    shape = check_size(x.shape[:axis] + indices.shape + x.shape[axis + 1 :])
    return moved(x, lambda array: array.take(np.array(places, int), axis).reshape(shape))


def pick_features(x: Value, indices: Value, /) -> Value:
    """scikit-learn's ArrayFeatureExtractor."""
    return gather(x, reshaped(indices, [-1]), axis=-1)


def cut(
    x: Value, /, *given: Value | None, starts: Any = None, ends: Any = None, axes: Any = None
) -> Value:
    """Slice. Its lists are attributes before opset 10."""
    starts, ends, axes, steps = (*(given or (starts, ends, axes)), None, None)[:4]
    starts, key = integers(starts), [slice(None)] * x.ndim
    axes = normalize_axis_tuple(range(len(starts)) if axes is None else integers(axes), x.ndim)
    steps = [1] * len(starts) if steps is None else integers(steps)
    for axis, start, end, step in zip(axes, starts, integers(ends), steps, strict=True):
        # Python clamps as ONNX does, but for a backward slice that starts before the first entry.
        key[axis] = slice(max(start, -x.shape[axis]), end, step)
    return moved(x, lambda array: array[tuple(key)])


def parts(
    x: Value, given: Value | None = None, /, *, num_outputs: int, axis: int = 0, split: Any = ()
) -> list[Value]:
    """Split, into the given lengths or else evenly with a shorter last part."""
    length, lengths = x.shape[axis], integers(split if given is None else given)
    if lengths and (sum(lengths) != length or min(lengths) < 0):
        raise ValueError(f"parts of {lengths} do not make {length}")
    ends = np.cumsum([0, *(lengths or [-(-length // num_outputs)] * num_outputs)]).tolist()
    return [cut(x, starts=a, ends=b, axes=axis) for a, b in pairwise(ends)]


def pad(
    x: Value, given: Value | None = None, filler: Value | None = None, axes: Value | None = None,
    /, *, mode: str = "constant", pads: Any = (), value: float = 0.0,
) -> Value:  # fmt: skip
    """Pad. A negative amount removes entries. The amounts are attributes before opset 11."""
    if mode not in ("constant", "reflect", "edge", "wrap"):
        raise ValueError(f"there is no mode {mode!r}")
    widths = np.zeros((x.ndim, 2), int)
    amounts = np.reshape(integers(pads if given is None else given), (2, -1)).T
    widths[slice(None) if axes is None else integers(axes)] = amounts
    if mode != "constant" and widths.min(initial=0) < 0:
        raise InputError(f"it both removes entries and pads by {mode}; export two nodes")
    added, removed = np.maximum(widths, 0), np.maximum(-widths, 0)
    check_size([n + int(a) + int(b) for n, (a, b) in zip(x.shape, added, strict=True)])
    places: Any = np.arange(math.prod(x.shape)).reshape(x.shape)
    options: Any = {"constant_values": -1} if mode == "constant" else {}
    places = np.pad(places, added, mode, **options)  # type: ignore[call-overload]
    places = places[tuple(slice(a, n - b) for n, (a, b) in zip(places.shape, removed, strict=True))]
    if mode == "constant":
        last = converted(np.array(value), _dtype(x)) if filler is None else filler
        x = joined([reshaped(x, [-1]), reshaped(last, [1])], 0)
    return moved(x, lambda array: array.ravel()[places])


def where(condition: Array, a: Value, b: Value, /) -> Value:
    """A choice by a constant condition, as exporters make in computing a shape."""
    if not isinstance(condition, np.ndarray) or condition.dtype != bool:
        raise ValueError("its condition is not a constant truth value")
    shape = np.array(np.broadcast_shapes(condition.shape, a.shape, b.shape), int)
    both = joined([unsqueeze(expand(x, shape), axes=0) for x in (a, b)], 0)
    return moved(both, lambda array: np.where(condition, array[0], array[1]))


def _dtype(x: Value) -> Any:
    return x.dtype if x.dtype != object else float
