"""Write ONNX in the plain form that verifiers accept: Gemm and Relu, opset 13, IR version 8.

A smooth activation is spelled as the file that it came from spelled it, or as its own operator.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from onnx import NodeProto, helper, numpy_helper

from foldproof import __version__
from foldproof.errors import InputError
from foldproof.network.core import Network, fits
from foldproof.network.layers import units_of
from foldproof.network.size import MAX_BYTES, MAX_PARTS, MAX_UNITS, at_most
from foldproof.numbers.activations import Activation

OPSET, IR_VERSION = 13, 8
_GELU_OPSET, _GELU_IR_VERSION = 20, 9
_NODE_BYTES = 512
"""Room for the names and attributes of one layer."""


def check_size(network: Network) -> None:
    """Refuse a network whose file would be past the limits."""
    itemsize, way_out = np.dtype(network.dtype).itemsize, "save it as .npz, which is sparse"
    dense = sum(x.outputs * (x.inputs + 1) * itemsize + _NODE_BYTES for x in network.layers)
    at_most(dense, MAX_BYTES, "bytes of dense ONNX layers", way_out)
    nodes = sum(2 + 12 * len(set(layer.activations)) for layer in network.layers)
    at_most(nodes, MAX_PARTS, "ONNX nodes", way_out)
    widest = max(network.inputs, *(layer.outputs for layer in network.layers))
    at_most(widest, MAX_UNITS, "units in a layer", way_out)


def encode(network: Network, *, batch: int | str = "batch") -> bytes:
    """A model from "input" of shape (batch, inputs) to "output" of shape (batch, outputs).

    A weight that is known exactly and is no float, such as 1/3, is written as its nearest float.
    """
    if any(block.radius and block.exact is None for block in network.blocks):
        raise InputError(
            "some weights of this network are only near the true ones, which ONNX cannot record; "
            "save it as .npz, or round it on purpose with astype"
        )
    check_size(network)
    dtype = np.dtype(network.dtype)
    nodes: list[NodeProto] = []
    arrays, value = [], "input"

    def node(operator: str, *operands: Any, **attributes: Any) -> str:
        """Add a node, whose operands are names, floats or lists of places. Return its result."""
        name = f"{operator}_{n}_{len(nodes)}"
        names = [x if isinstance(x, str) else f"{name}_{k}" for k, x in enumerate(operands)]
        for x, given in zip(names, operands, strict=True):
            if not isinstance(given, str):
                array = np.array(given, np.int64 if isinstance(given, list) else dtype)
                arrays.append(numpy_helper.from_array(array, x))
        nodes.append(helper.make_node(operator, names, [name.lower()], name, **attributes))
        return name.lower()

    for n, layer in enumerate(network.layers, start=1):
        weights = numpy_helper.from_array(layer.weights.toarray().astype(dtype), f"weights_{n}")
        bias = numpy_helper.from_array(layer.bias.astype(dtype), f"bias_{n}")
        arrays += [weights, bias]
        operands, value = [value, weights.name, bias.name], f"sum_{n}"
        nodes.append(
            helper.make_node("Gemm", operands, [value], f"Gemm_{n}", alpha=1.0, beta=1.0, transB=1)
        )
        groups = units_of(layer.activations)
        spell = partial(_spelled, node, dtype)
        if len(groups) > 1:
            parts = [spell(f, node("Gather", value, units, axis=1)) for f, units in groups.items()]
            back = np.argsort(np.concatenate([*groups.values()])).tolist()
            value = node("Gather", node("Concat", *parts, axis=1), back, axis=1)
        elif groups:
            value = spell(layer.activations[0], value)
        elif layer.relu:
            operands, value = [value], f"relu_{n}"
            nodes.append(helper.make_node("Relu", operands, [value], f"Relu_{n}"))
    nodes[-1].output[0] = "output"

    has_gelu = any(node.op_type == "Gelu" for node in nodes)
    element = helper.np_dtype_to_tensor_dtype(dtype)
    model = helper.make_model(
        helper.make_graph(
            nodes,
            "network",
            [helper.make_tensor_value_info("input", element, [batch, network.inputs])],
            [helper.make_tensor_value_info("output", element, [batch, network.outputs])],
        ),
        opset_imports=[helper.make_opsetid("", _GELU_OPSET if has_gelu else OPSET)],
        ir_version=_GELU_IR_VERSION if has_gelu else IR_VERSION,
        producer_name="foldproof",
        producer_version=__version__,
    )
    model.graph.initializer.extend(arrays)
    return bytes(model.SerializeToString())


def _spelled(node: Callable[..., str], dtype: np.dtype[Any], f: Activation, z: str) -> str:
    if not fits(np.array(f.constants), np.float32 if f.name == "elu" else dtype):
        raise InputError(f"ONNX would round the constants of {f}; save the network as .npz")
    match f.name, *f.constants:
        case ("identity",):
            return z
        case ("silu",):
            return node("Mul", z, node("Sigmoid", z))
        case ("gelu" | "gelu_tanh",):
            return node("Gelu", z, approximate="none" if f.name == "gelu" else "tanh")
        case "elu", alpha:
            return node("Elu", z, alpha=alpha)
        case "softplus", threshold:
            return node("Where", node("Greater", z, threshold), z, node("Softplus", z))
        case "gelu", times, over:
            gate = node("Erf", node("Div", z if times == 1 else node("Mul", z, times), over))
        case "gelu_tanh", scale, cubic:
            cube = node("Mul", node("Pow", z, 3.0), cubic)
            gate = node("Tanh", node("Mul", node("Add", z, cube), scale))
        case _:
            return node(f.name.capitalize(), z)
    return node("Mul", node("Mul", z, node("Add", gate, 1.0)), 0.5)
