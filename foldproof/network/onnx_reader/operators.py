"""The table of the ONNX operators that can be read, and why the others cannot.

Each takes its inputs in order and its attributes by name, as in the ONNX specification.
"""

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import onnx
from flint import fmpq

from foldproof.errors import InputError
from foldproof.network.onnx_reader import arithmetic as do
from foldproof.network.onnx_reader import shapes, signals, windows
from foldproof.network.onnx_reader.constants import Array, check_size, compute, integers
from foldproof.network.onnx_reader.signals import Value, constant
from foldproof.numbers.activations import Activation
from foldproof.numbers.exact import to_fmpq

_SMOOTH = {
    "Softmax", "LogSoftmax", "Softsign", "Mish", "HardSwish", "Exp", "Log", "Atan",
    "LayerNormalization", "InstanceNormalization", "GroupNormalization", "RMSNormalization",
}  # fmt: skip
_JUMPS = {
    "ArgMax", "ArgMin", "Sign", "Floor", "Ceil", "Round", "Hardmax", "ThresholdedRelu", "Shrink",
    "QuantizeLinear", "DynamicQuantizeLinear", "ai.onnx.ml.Binarizer",
}  # fmt: skip


def _constant(**attributes: Any) -> Value:
    ((name, value),) = attributes.items()
    if name not in ("value", "value_float", "value_floats", "value_int", "value_ints"):
        raise InputError(f"it holds a {name}; export dense numbers")
    return np.asarray(value, None if name == "value" else "f4" if "float" in name else "i8")


def _filled(shape: Value, /, *, value: Array | None = None) -> Value:
    filler = np.float32(0) if value is None else value.reshape(())
    return np.full(check_size(integers(shape)), filler)


def _equal(a: Value, b: Value, /) -> Value:
    if a.dtype.kind != "i" or b.dtype.kind != "i":
        raise InputError("it compares values that are not lengths; export the model without it")
    return compute(operator.eq, constant(a), constant(b))


def _globally(along_last: Callable[[Value], Value]) -> Callable[[Value], Value]:
    return lambda x, /: do.reduction(along_last)(x, axes=list(range(2, x.ndim)))


def _smooth(name: str) -> Callable[[Value], Value]:
    return lambda x, /: signals.smooth(x, Activation(name.lower()))


def _stretched(x: Value, name: str, factor: fmpq) -> Value:
    if not factor > 0:
        raise InputError("its alpha is not positive; export the model without it")
    return do.rescaled(x, f=Activation(name), inner=factor, outer=1 / factor)


# The model gives both casts `to` as a NumPy type. Any further attributes concern 8-bit floats.
OPERATORS: dict[str, Callable[..., Value | list[Value]]] = {
    "Gemm": do.gemm,
    "MatMul": do.matmul,
    "Conv": windows.convolve,
    "ConvTranspose": windows.convolve_transposed,
    "BatchNormalization": do.normalise,
    "Add": signals.add,
    "Sub": do.subtract,
    "Mul": signals.multiply,
    "Div": do.divide,
    "Neg": do.negate,
    "Sum": do.total,
    "Mean": lambda *terms: do.divide(do.total(*terms), np.array(len(terms))),
    "CumSum": do.running_sum,
    "ReduceSum": do.reduction(do.summed),
    "ReduceMean": do.reduction(do.averaged),
    "AveragePool": windows.average_pool,
    "GlobalAveragePool": _globally(do.averaged),
    "Relu": signals.relu,
    "LeakyRelu": lambda x, /, *, alpha=0.01: do.leaky(x, np.array(alpha, np.float32)),
    "PRelu": do.leaky,
    "Clip": do.clip,
    "HardSigmoid": do.hard_sigmoid,
    **{name: _smooth(name) for name in ("Tanh", "Sigmoid", "Softplus", "Sin", "Cos", "Erf")},
    "Elu": do.elu,
    "Selu": do.selu,
    "Celu": lambda x, /, *, alpha=1.0: _stretched(x, "elu", 1 / to_fmpq(alpha)),
    "Swish": lambda x, /, *, alpha=1.0: _stretched(x, "silu", to_fmpq(alpha)),
    "Gelu": do.gelu,
    "DequantizeLinear": do.dequantise,
    "Abs": do.absolute,
    "Max": do.maximum,
    "Min": do.minimum,
    "ReduceMax": do.reduction(do.largest),
    "ReduceMin": do.reduction(lambda x: do.negate(do.largest(do.negate(x)))),
    "ReduceL1": do.reduction(lambda x: do.summed(do.absolute(x))),
    "MaxPool": windows.max_pool,
    "GlobalMaxPool": _globally(do.largest),
    "Identity": lambda x, /: x,
    "Dropout": do.dropout,
    "Cast": lambda x, /, *, to, **_: do.cast(x, to),
    "CastLike": lambda x, _y, /, *, to, **_: do.cast(x, to),
    "Reshape": shapes.reshape,
    "Flatten": shapes.flatten,
    "Squeeze": shapes.squeeze,
    "Unsqueeze": shapes.unsqueeze,
    "Transpose": shapes.transpose,
    "Gather": shapes.gather,
    "Slice": shapes.cut,
    "Split": shapes.parts,
    "Concat": lambda *parts, axis: signals.joined(parts, axis),
    "Pad": shapes.pad,
    "Expand": shapes.expand,
    "Tile": shapes.tile,
    "Where": shapes.where,
    "Constant": _constant,
    "ConstantOfShape": _filled,
    "Shape": lambda x, /, *, start=0, end=None: np.array(x.shape[start:end], np.int64),
    "Size": lambda x, /: np.array(math.prod(x.shape), np.int64),
    "Equal": _equal,
    "Sqrt": do.square_root,
    "Reciprocal": lambda x, /: do.divide(np.array(1.0), x),
    "ReduceProd": do.reduction(do.product),
    "ai.onnx.ml.Scaler": do.scaler,
    "ai.onnx.ml.LinearRegressor": do.regress,
    "ai.onnx.ml.ArrayFeatureExtractor": shapes.pick_features,
}


def name_of(node: onnx.NodeProto) -> str:
    """The name of a node's operator, with its domain unless that is the standard one."""
    return str(node.op_type if node.domain in ("", "ai.onnx") else f"{node.domain}.{node.op_type}")


def check_operators(used: Iterable[str]) -> None:
    """Refuse the operators that are not in the table, by name."""
    unknown = [name for name in dict.fromkeys(used) if name not in OPERATORS]
    way_out = "use one that docs/inputs.md lists, or export the layers before it"
    for names, why in [
        (
            [x for x in unknown if x in _SMOOTH],
            f"is smooth, and no activation that foldproof knows; {way_out}",
        ),
        (
            [x for x in unknown if x in _JUMPS],
            "jumps, as no network of foldproof does; export without it",
        ),
        (unknown, "foldproof does not read; docs/inputs.md lists the operators that it does"),
    ]:
        if names:
            raise InputError(f"it uses {', '.join(map(ascii, names[:5]))}, which {why}")
