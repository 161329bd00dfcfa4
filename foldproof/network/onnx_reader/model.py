"""Open an ONNX file, and run its graph with signals in the place of its inputs."""

import gzip
import hashlib
import io
import math
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from flint import ctx
from google.protobuf.message import DecodeError
from onnx import TensorProto, checker, external_data_helper, helper, numpy_helper

from foldproof.errors import InputError, TooLargeError
from foldproof.network.core import Network, fits
from foldproof.network.onnx_reader.arithmetic import FLOATS, check_not_training, rescaled
from foldproof.network.onnx_reader.constants import (
    Array,
    Shape,
    accuracy,
    check_size,
    computing_in,
    may_flush,
)
from foldproof.network.onnx_reader.operators import OPERATORS, check_operators, name_of
from foldproof.network.onnx_reader.runtime import Trace
from foldproof.network.onnx_reader.shapes import reshaped
from foldproof.network.onnx_reader.signals import BatchError, Signal, Value, rounded
from foldproof.network.onnx_reader.spellings import PARTS, SPELLED, Node, with_activations
from foldproof.network.onnx_reader.units import Sums, Units
from foldproof.network.size import MAX_BYTES, MAX_PARTS, at_most
from foldproof.network.source import Program, Shapes, SourceFile
from foldproof.numbers.budget import Budget
from foldproof.numbers.exact import BITS
from foldproof.numbers.interval import Floats

_FIRST_OPSET = 6
_STANDARD = ("", "ai.onnx")
_EXTERNAL_KEYS = ("location", "offset", "length", "checksum")
_FLOAT_TYPES = (TensorProto.FLOAT16, TensorProto.FLOAT, TensorProto.DOUBLE)
_QUANTISED: dict[int, Any] = {
    TensorProto.INT4: np.int8, TensorProto.UINT4: np.uint8, TensorProto.INT8: np.int8,
    TensorProto.UINT8: np.uint8, TensorProto.INT16: np.int16, TensorProto.UINT16: np.uint16,
}  # fmt: skip
_NUMBERS = (*_FLOAT_TYPES, *_QUANTISED, TensorProto.INT32, TensorProto.INT64, TensorProto.BOOL)
_DAMAGE = (
    DecodeError, checker.ValidationError, gzip.BadGzipFile, zlib.error, EOFError,
    ValueError, TypeError, LookupError, RuntimeError, ArithmeticError, AttributeError,
)  # fmt: skip
_LARGEST_SINGLE = float(np.finfo(np.float32).max)
_PLAIN = {"alpha": 1, "beta": 1, "transA": 0}


class _InvalidError(InputError):
    """A node breaks the rules of ONNX, so no runtime can run it."""


def read(path: Path) -> Network:
    """The network in a file, with any external data taken from the file's folder."""
    at_most(path.stat().st_size, MAX_BYTES, "bytes")
    try:
        stored = content = path.read_bytes()
        if path.suffix.lower() == ".gz":
            content = gzip.GzipFile(fileobj=io.BytesIO(stored)).read(MAX_BYTES + 1)
            at_most(len(content), MAX_BYTES, "or more unpacked bytes")
        model = _Model(onnx.load_model_from_string(content), path.parent)
        network, batch = model.network()
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"it is truncated, damaged or not an ONNX model ({_brief(error)}); export it again"
        ) from None
    program = partial(model.program, batch)
    digest, shapes = hashlib.sha256(stored).hexdigest(), model.shapes[batch]
    run = partial(model.run, batch)
    source = SourceFile(str(path), digest, model.data_sha256, program, None, *shapes, run)
    source = replace(source, assumes=tuple(model.assumptions()))
    return Network(network.layers, network.dtype, source)


class _Model:
    """A graph whose operators are known, with its constants read."""

    def __init__(self, model: onnx.ModelProto, folder: Path) -> None:
        graph, self.folder, self.stored = model.graph, folder, 0
        self._proto = model
        self._program: Program | None = None
        self.shapes: dict[int, tuple[Shapes, Shapes]] = {}
        """Of the inputs and the outputs, for each size of the batch that was read."""
        versions = {entry.version for entry in model.opset_import if entry.domain in _STANDARD}
        if len(versions) > 1 or not model.opset_import or not graph.output:
            raise ValueError("it lacks a graph or a single opset")
        version = min(versions, default=_FIRST_OPSET)
        if version < _FIRST_OPSET:
            raise InputError(f"opset {version} is too old; export with opset 13 or later")
        if any(function.domain in (*_STANDARD, "ai.onnx.ml") for function in model.functions):
            raise InputError("it redefines a standard operator; export it without functions")
        if graph.sparse_initializer:
            raise InputError("it has sparse initializers; export dense weights")
        at_most(max(len(graph.node), len(graph.initializer)), MAX_PARTS, "nodes")
        check_operators(name for name in map(name_of, graph.node) if name not in PARTS)
        opsets = {entry.domain: entry.version for entry in model.opset_import}
        context = checker.C.CheckerContext()
        context.ir_version = onnx.IR_VERSION
        context.opset_imports = opsets | dict.fromkeys(_STANDARD, version)
        self.data_sha256: dict[str, str] = {}
        self.constants: dict[str, Value] = {}
        for tensor in graph.initializer:
            _define(self.constants, tensor.name, self._array(tensor, context))
        # Older exporters list the weights among the inputs.
        self.inputs = [_input(value) for value in graph.input if value.name not in self.constants]
        self.outputs = [value.name for value in graph.output]
        nodes = [self._node(node, n, context) for n, node in enumerate(graph.node, start=1)]
        self.nodes = with_activations(nodes, self.constants, self.outputs)
        check_operators(node.operator for node in self.nodes if node.operator != SPELLED)
        self.quantised = _quantised_products(self.nodes)
        self.accuracies: dict[str, float] = {}

    def network(self) -> tuple[Network, int]:
        """The network of one point, and the size of the batch at which it was read.

        A first axis is the batch if the graph treats it as one.
        """
        shapes = [shape for _, _, shape in self.inputs]
        firsts = {shape[0] if len(shape) > 1 or shape == (0,) else 1 for shape in shapes}
        if firsts == {0}:
            return self._for_any_batch()
        if len(firsts) == 1 and (batch := min(firsts)) > 1:
            with suppress(BatchError):
                return self._network(batch), batch
        return self._network(1), 1

    def program(self, batch: int, budget: Budget) -> Program:
        """The steps that a runtime takes for one point of the batch."""
        if self._program is None:
            trace = Trace(sum(self._sizes(batch)), budget)
            values = Sums.stack([x.at_each(batch) for x in self._run(trace, batch)])
            dtypes = tuple(dtype.name for dtype in sorted(trace.dtypes))
            self._program = Program(
                trace.steps, trace.closed(values).units[1:], dtypes, self._is_layered()
            )
        return self._program

    def run(self, batch: int, point: Floats) -> Floats:
        """Evaluate the file in its own types, with the point in each place of the batch."""
        from foldproof.network.onnx_reader.reference import outputs_of

        parts = np.split(point, np.cumsum(self._sizes(batch))[:-1])
        with _naming("its graph"), np.errstate(all="ignore"):
            feeds = {
                name: np.resize(part, [n or batch for n in shape]).astype(dtype)
                for (name, dtype, shape), part in zip(self.inputs, parts, strict=True)
            }
            outputs = outputs_of(self._proto, feeds)
        return np.concatenate([np.reshape(y, (batch, -1))[0] for y in outputs], dtype=float)

    def assumptions(self) -> Iterator[str]:
        """What the program takes a runtime to do, once the network has been read."""
        for name, bound in sorted(self.accuracies.items()):
            yield f"the runtime computes {name}(z) within {bound:.1e}·(1 + |z|)"
        if self.quantised:
            yield "the runtime keeps at least 8 bits of what it multiplies by quantised weights"

    def _for_any_batch(self) -> tuple[Network, int]:
        """A batch of two shows whether points are mixed, and other batches whether size counts."""
        try:
            network = self._network(2)
        except BatchError:
            raise
        except InputError:  # some graphs run only on a batch of one, and some only on more
            return self._network(1), 1
        others = [] if self._is_layered() else [1]
        if any(node.operator in ("Shape", "Size", "Slice") for node in self.nodes):
            others += [3, 17]  # only these can tell larger batches apart
        for batch in others:
            with suppress(_InvalidError, TooLargeError):
                if _numbers(network) != _numbers(self._network(batch)):
                    raise BatchError(
                        "its function changes with the size of the batch, as it can through a "
                        "Shape or a Squeeze without axes; export a fixed shape"
                    )
        return network, 2

    def _is_layered(self) -> bool:
        """Whether it is a chain of plain Gemm and Relu, in which every unit feeds another.

        No weight may be so small that a runtime can take it for zero.
        """
        last = self.inputs[0][0]
        for node in self.nodes:
            given = {name: node.attributes.get(name, plain) for name, plain in _PLAIN.items()}
            weights: list[Any] = [self.constants.get(name) for name in node.inputs[1:]]
            if node.operator not in ("Gemm", "Relu") or node.inputs[0] != last or given != _PLAIN:
                return False
            if any(x is None or x.dtype != self.inputs[0][1] for x in weights):
                return False
            if any(map(may_flush, weights)):
                return False
            if weights and not np.any(weights[0], axis=1 - node.attributes.get("transB", 0)).all():
                return False
            if len(weights) > 1 and np.ndim(weights[1]) > 1:
                return False
            last = node.outputs[0]
        return self.outputs == [last]

    def _sizes(self, batch: int) -> list[int]:
        """How many numbers of each input belong to one point."""
        return [math.prod(check_size([n or batch for n in x[2]])) // batch for x in self.inputs]

    def _network(self, batch: int) -> Network:
        units = Units(sum(self._sizes(batch)), 2**26 + 16 * self.stored)
        outputs = self._run(units, batch)
        for f, dtype in units.activations:
            self.accuracies[f.name] = max(self.accuracies.get(f.name, 0), accuracy(f, dtype))
        layers = units.layers(Sums.stack([output.at_each(batch) for output in outputs]))
        self.shapes[batch] = (
            {name: _of_one([n or batch for n in shape], batch) for name, _, shape in self.inputs},
            {name: _of_one(x.shape, batch) for name, x in zip(self.outputs, outputs, strict=True)},
        )
        # The narrowest type to which the file rounds, or a wider one if the weights need it.
        least = min(dtype.itemsize for dtype in units.dtypes or [outputs[0].dtype])
        numbers = np.concatenate([block.numbers for x in layers for block, _ in x.blocks])
        name: Any = next(
            t for t in map(np.dtype, FLOATS) if t.itemsize >= least and fits(numbers, t)
        )
        return Network(layers, name.name)

    def _run(self, graph: Units | Trace, batch: int) -> list[Signal]:
        """The outputs, with the work that leads to them added to `graph`."""
        values, first = dict(self.constants), 0
        for (name, dtype, shape), size in zip(self.inputs, self._sizes(batch), strict=True):
            points, rows = np.indices((batch, size)).reshape(2, *(n or batch for n in shape))
            signal = Signal(graph, dtype, graph.inputs.take(first + np.arange(size)), rows, points)
            # A runtime is handed the nearest float to each input.
            _define(values, name, rounded(signal, int(isinstance(graph, Trace))))
            first += size
        types = {name: value.dtype for name, value in values.items()}
        for node in self.nodes:
            with _naming(node.label), ctx.workprec(BITS):
                _run_node(node, values, types, graph, node.outputs[0] in self.quantised)
        outputs: list[Any] = [_value(values, name) for name in self.outputs]
        if not all(isinstance(output, Signal) for output in outputs):
            raise InputError("an output does not depend on its input; export the whole model")
        return outputs

    def _node(self, node: onnx.NodeProto, number: int, context: Any) -> Node:
        label = f"{node.op_type} node {node.name or number!r}"
        attributes = {entry.name: self._attribute(entry, context) for entry in node.attribute}
        with _naming(label):
            check_not_training(node.op_type == "BatchNormalization" and any(node.output[1:]))
            checker.check_node(node, context)
            if context.opset_imports[""] == 6:
                attributes = _from_opset_6(node.op_type, attributes)
            if node.op_type == "Split":
                attributes = {"num_outputs": len(node.output)} | attributes
            if node.op_type == "Clip" and context.opset_imports[""] < 11:
                attributes = {"min": -_LARGEST_SINGLE, "max": _LARGEST_SINGLE} | attributes
            if node.op_type == "Cast":
                attributes["to"] = helper.tensor_dtype_to_np_dtype(attributes["to"])
        return Node(label, name_of(node), [*node.input], [*node.output], attributes)

    def _attribute(self, attribute: onnx.AttributeProto, context: Any) -> Any:
        value = helper.get_attribute_value(attribute)
        if isinstance(value, TensorProto):
            return self._array(value, context)
        return value.decode() if isinstance(value, bytes) else value

    def _array(self, tensor: TensorProto, context: Any) -> Array:
        if tensor.data_type not in _NUMBERS:
            raise InputError(
                f"tensor {tensor.name!r} has type {TensorProto.DataType.Name(tensor.data_type)}; "
                "export float16, float32 or float64 weights"
            )
        if min(tensor.dims, default=0) < 0:
            raise ValueError(f"tensor {tensor.name!r} has an impossible shape")
        self.stored += math.prod(tensor.dims)
        at_most(self.stored, MAX_BYTES // 4, "stored numbers")
        if external_data_helper.uses_external_data(tensor):
            self._fetch(tensor)
        checker.check_tensor(tensor, context)
        array = numpy_helper.to_array(tensor)
        if np.isnan(array).any():
            raise InputError(f"tensor {tensor.name!r} holds nan; export finite weights")
        return array.astype(_QUANTISED.get(tensor.data_type, array.dtype), copy=False)

    def _fetch(self, tensor: TensorProto) -> None:
        if any(entry.key not in _EXTERNAL_KEYS for entry in tensor.external_data):
            raise ValueError(f"tensor {tensor.name!r} has an unknown key for its external data")
        location = external_data_helper.ExternalDataInfo(tensor).location
        file = self.folder / location
        if self.folder.resolve() not in file.resolve().parents or not file.is_file():
            raise InputError(
                f"its weights are in the file {location!r}, which is not in the model's folder; "
                "keep the two together"
            )
        at_most(file.stat().st_size, MAX_BYTES, "bytes of external data")
        if location not in self.data_sha256:
            self.data_sha256[location] = hashlib.sha256(file.read_bytes()).hexdigest()
        external_data_helper.load_external_data_for_tensor(tensor, str(self.folder))
        tensor.data_location = TensorProto.DEFAULT
        del tensor.external_data[:]


def _quantised_products(nodes: list[Node]) -> set[str]:
    """The results of the products whose weights come from DequantizeLinear."""
    weights, products = set[str](), set[str]()
    for node in nodes:
        if node.operator in ("MatMul", "Gemm"):
            products.update(node.outputs if node.inputs[1] in weights else [])
        elif node.operator == "DequantizeLinear" or weights.intersection(node.inputs):
            weights.update(node.outputs)
    return products


def _from_opset_6(operator: str, attributes: dict[str, Any]) -> dict[str, Any]:
    """There, a second operand may line up with the first from some axis, which becomes `lined`."""
    if operator in ("BatchNormalization", "Dropout"):
        check_not_training(not attributes.pop("is_test", 0))
    if attributes.pop("broadcast", 0) and "axis" in attributes:
        attributes["lined"] = attributes.pop("axis")
    return attributes | {"lined": 1} if operator == "PRelu" else attributes


def _run_node(
    node: Node,
    values: dict[str, Value],
    types: dict[str, np.dtype[Any]],
    graph: Units | Trace,
    quantised: bool,
) -> None:
    """Add its results to `values`, and their types in the file, which balls lack, to `types`."""
    operands: list[Any] = [_value(values, name) if name else None for name in node.inputs]
    attributes = dict(node.attributes)
    if (axis := attributes.pop("lined", None)) is not None:
        a, b = operands
        operands[1] = reshaped(b, b.shape + (1,) * (a.ndim - axis % a.ndim - b.ndim))
    if quantised and isinstance(graph, Trace):
        if not isinstance(x := operands[0], Signal):
            raise InputError("a runtime may quantise a constant")
        operands[0] = replace(x, values=graph.quantised(x.values))
    narrow = any(x is not None and x.dtype in _QUANTISED.values() for x in operands)
    if narrow and node.operator not in ("DequantizeLinear", "Cast", "Reshape", "Transpose"):
        raise InputError("it computes with quantised integers; put DequantizeLinear before it")
    if node.operator == "CastLike":
        attributes["to"] = types[node.inputs[1]]
    floats = [types[name] for name in node.inputs if name and types[name].kind == "f"]
    dtype = attributes.get("to") or min(floats, default=np.dtype(float))
    with computing_in(dtype if isinstance(graph, Trace) else None):
        operate = rescaled if node.operator == SPELLED else OPERATORS[node.operator]
        result = operate(*operands, **attributes)
    results = result if isinstance(result, list) else [result]
    for name, value in zip(node.outputs, results, strict=False):
        graph.spend(math.prod(value.shape) * (16 if value.dtype == object else 1))
        _define(values, name, value)
        types[name] = dtype if value.dtype == object else value.dtype


@contextmanager
def _naming(label: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"{label}: {error}") from None
    except _DAMAGE as error:
        raise _InvalidError(f"{label} is invalid ({_brief(error)}); export it again") from None


def _value(values: dict[str, Value], name: str) -> Value:
    if name not in values:
        raise InputError(
            f"{name!r} is used before it is computed, or is a mask or an index; "
            "export the model without it"
        )
    return values[name]


def _define(values: dict[str, Value], name: str, value: Value) -> None:
    if name in values:
        raise ValueError(f"{name!r} is defined twice")
    values[name] = value


def _input(value: onnx.ValueInfoProto) -> tuple[str, np.dtype[Any], Shape]:
    """The name, type and shape of an input, with 0 for a first axis of any length."""
    tensor = value.type.tensor_type
    if tensor.elem_type not in _FLOAT_TYPES:
        raise InputError(
            f"its input has type {TensorProto.DataType.Name(tensor.elem_type)}; "
            "export it in float16, float32 or float64"
        )
    shape = tuple(max(axis.dim_value, 0) for axis in tensor.shape.dim)
    if not tensor.HasField("shape") or 0 in shape[1:]:
        raise InputError("its input has no fixed size; export with only the batch axis dynamic")
    return value.name, helper.tensor_dtype_to_np_dtype(tensor.elem_type), shape


def _of_one(shape: Sequence[int], batch: int) -> Shape:
    """The shape of one point's share of a tensor."""
    if shape and shape[0] % batch == 0:
        return (shape[0] // batch, *shape[1:])
    return (math.prod(shape) // batch,)


def _numbers(network: Network) -> list[bytes]:
    parts = (x for b in network.blocks for x in (b.numbers, b.weights.indices, b.weights.indptr))
    return [part.astype(float).tobytes() for part in parts]


def _brief(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200]
