"""Convolution and pooling: a window slides over the axes after the batch and the channels."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from foldproof.errors import InputError
from foldproof.network.matrices import Matrix
from foldproof.network.onnx_reader.arithmetic import divide, largest, per_channel
from foldproof.network.onnx_reader.constants import Shape, check_size, split
from foldproof.network.onnx_reader.shapes import reshaped
from foldproof.network.onnx_reader.signals import Signal, Value, add, constant, linear, moved
from foldproof.numbers.interval import Indices


def convolve(
    x: Value, filters: Value, bias: Value | None = None, /, *, group: int = 1, **options: Any
) -> Value:
    matrix, lengths = _convolution(x, x.shape[1:], filters, group, options)
    return _apply(x, matrix, lengths, bias)


def convolve_transposed(
    x: Value, filters: Value, bias: Value | None = None, /, *,
    group: int = 1, output_padding: Any = 0, **options: Any,
) -> Value:  # fmt: skip
    """The transpose of the convolution that leads from its output to its input."""
    if options.get("auto_pad", "NOTSET") not in ("NOTSET", "VALID") or "output_shape" in options:
        raise InputError("it works out its own padding; export it with explicit pads")
    reach = (np.array(filters.shape[2:]) - 1) * options.get("dilations", 1) + 1 + output_padding
    padding = np.reshape(options.get("pads", [0, 0]), (2, -1)).sum(axis=0)
    lengths = (np.array(x.shape[2:]) - 1) * options.get("strides", 1) + reach - padding
    shape = (filters.shape[1] * group, *lengths.tolist())
    matrix, _ = _convolution(x, shape, filters, group, options)
    return _apply(x, matrix.each(lambda part: part.T), shape[1:], bias)


def max_pool(x: Value, /, *, storage_order: int = 0, **options: Any) -> Value:
    # `storage_order` concerns only the second output, which is not computed.
    places, inside, _, lengths = _pooling(x, options)
    # In the place of padding, a window takes one of its entries twice.
    places = np.where(inside, places, np.where(inside, places, 0).max(axis=1, keepdims=True))
    check_size((*x.shape[:2], *places.shape))
    windows = moved(x, lambda array: array.reshape(*x.shape[:2], -1)[..., places])
    return reshaped(largest(windows), x.shape[:2] + lengths)


def average_pool(x: Value, /, *, count_include_pad: int = 0, **options: Any) -> Value:
    places, inside, padded, lengths = _pooling(x, options)
    entries = np.ones(inside.sum()), (inside.nonzero()[0], places[inside])
    matrix = Matrix(sparse.csr_array(entries, (len(places), math.prod(x.shape[2:]))))
    sums = linear(_signal(reshaped(x, (*x.shape[:2], -1))), matrix)
    counts = (padded if count_include_pad else inside).sum(axis=1).astype(float)
    return reshaped(divide(sums, counts), x.shape[:2] + lengths)


def _convolution(
    x: Value, shape: Shape, filters: Value, group: int, options: dict[str, Any]
) -> tuple[Matrix, Shape]:
    """The matrix that acts on a flattened (channels, ...) tensor, and the lengths of its result."""
    outputs, channels, *kernel = filters.shape
    if group < 1 or channels * group != shape[0] or outputs % group:
        raise ValueError(f"filters of shape {filters.shape} do not fit {shape[0]} channels")
    if list(options.setdefault("kernel_shape", kernel)) != kernel:
        raise ValueError("its kernel_shape is not that of its filters")
    places, inside, _, lengths = _windows(shape[1:], **options)
    window, tap = inside.nonzero()
    _signal(x).graph.spend(outputs * channels * len(window))
    # The axes are the filter, its channel, and a place in a window.
    output, channel = np.ogrid[:outputs, :channels]
    channel = output // (outputs // group) * channels + channel
    rows, columns = np.broadcast_arrays(
        output[..., None] * len(places) + window,
        channel[..., None] * math.prod(shape[1:]) + places[inside],
    )
    size = outputs * len(places), math.prod(shape)

    def spread(numbers: Any) -> Any:
        data = numbers.reshape(outputs, channels, -1)[..., tap]
        kept = data != 0
        return sparse.csr_array((data[kept], (rows[kept], columns[kept])), size)

    return Matrix.around(*map(spread, split(constant(filters)))), lengths


def _apply(x: Value, matrix: Matrix, lengths: Shape, bias: Value | None) -> Value:
    flat = linear(_signal(reshaped(x, (x.shape[0], -1))), matrix, new_layer=True)
    result = reshaped(flat, (x.shape[0], -1, *lengths))
    return result if bias is None else add(result, per_channel(bias, result))


def _pooling(x: Value, options: dict[str, Any]) -> tuple[Indices, Any, Any, Shape]:
    if options.get("auto_pad", "NOTSET") != "NOTSET":
        gaps = max(options.get("dilations", [1])) > 1
        gaps |= np.less(options["kernel_shape"], options.get("strides", 1)).any()
        if options.get("ceil_mode") or (gaps and options["auto_pad"] != "VALID"):
            raise InputError("runtimes differ on its auto_pad; export it with explicit pads")
    windows = _windows(x.shape[2:], **options)
    if not windows[1].any(axis=1).all():
        raise ValueError("a window holds nothing but padding")
    return windows


def _windows(
    lengths: Shape, *, kernel_shape: Sequence[int], strides: Any = 1, dilations: Any = 1,
    pads: Any = (0, 0), auto_pad: str = "NOTSET", ceil_mode: int = 0,
) -> tuple[Indices, Any, Any, Shape]:  # fmt: skip
    """Three arrays with a row for each window, then the number of windows along each axis.

    They give each entry's place in the flattened tensor, whether it is inside the tensor, and
    whether it is inside the padded tensor.
    """
    if auto_pad not in ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"):
        raise ValueError(f"there is no auto_pad {auto_pad!r}")
    if auto_pad != "NOTSET" and any(pads):
        raise ValueError("it has both pads and auto_pad")
    settings = np.broadcast_arrays(kernel_shape, strides, dilations, *np.reshape(pads, (2, -1)))
    if not lengths or np.min(settings[:3]) < 1 or np.min(settings) < 0:
        raise ValueError("its window has an impossible size")
    places, inside, padded = np.zeros((1, 1), int), np.ones((1, 1), bool), np.ones((1, 1), bool)
    counts = []
    for n, axis in zip(lengths, np.transpose(settings).tolist(), strict=True):
        kernel, stride, dilation, before, after = axis
        reach = (kernel - 1) * dilation + 1
        if auto_pad.startswith("SAME"):
            total = max((n - 1) // stride * stride + reach - n, 0)
            before = (total + (auto_pad == "SAME_LOWER")) // 2
            after = total - before
        if (room := n + before + after - reach) < 0:
            raise ValueError("its window is larger than its input")
        count = room // stride + 1
        if ceil_mode:
            # A last window may stick out, unless it would start in the padding.
            count = min(-(-room // stride), (n + before - 1) // stride) + 1
        check_size((count, kernel, *places.shape))
        at = np.add.outer(np.arange(count) * stride - before, np.arange(kernel) * dilation)
        places = np.kron(places * n, np.ones_like(at)) + np.tile(at, places.shape)
        inside, padded = np.kron(inside, (at >= 0) & (at < n)), np.kron(padded, at < n + after)
        counts.append(count)
    return places, inside, padded, tuple(counts)


def _signal(x: Value) -> Signal:
    if not isinstance(x, Signal):
        raise InputError("it slides a window over a constant; export with constant folding on")
    return x
