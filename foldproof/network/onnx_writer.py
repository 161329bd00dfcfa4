"""Write ONNX in the plain form that verifiers accept: Gemm and Relu, opset 13, IR version 8."""

import numpy as np
from onnx import helper, numpy_helper

from foldproof import __version__
from foldproof.errors import InputError
from foldproof.network.core import Network
from foldproof.network.size import MAX_BYTES, MAX_PARTS, MAX_UNITS, at_most

OPSET, IR_VERSION = 13, 8
_NODE_BYTES = 512
"""Room for the names and attributes of one layer."""


def check_size(network: Network) -> None:
    """Refuse a network whose file would be past the limits."""
    itemsize, way_out = np.dtype(network.dtype).itemsize, "save it as .npz, which is sparse"
    dense = sum(x.outputs * (x.inputs + 1) * itemsize + _NODE_BYTES for x in network.layers)
    at_most(dense, MAX_BYTES, "bytes of dense ONNX layers", way_out)
    at_most(2 * len(network.layers), MAX_PARTS, "ONNX nodes", way_out)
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
    nodes, arrays, value = [], [], "input"
    for n, layer in enumerate(network.layers, start=1):
        weights = numpy_helper.from_array(layer.weights.toarray().astype(dtype), f"weights_{n}")
        bias = numpy_helper.from_array(layer.bias.astype(dtype), f"bias_{n}")
        arrays += [weights, bias]
        operands, value = [value, weights.name, bias.name], f"sum_{n}"
        nodes.append(
            helper.make_node("Gemm", operands, [value], f"Gemm_{n}", alpha=1.0, beta=1.0, transB=1)
        )
        if layer.relu:
            operands, value = [value], f"relu_{n}"
            nodes.append(helper.make_node("Relu", operands, [value], f"Relu_{n}"))
    nodes[-1].output[0] = "output"

    element = helper.np_dtype_to_tensor_dtype(dtype)
    model = helper.make_model(
        helper.make_graph(
            nodes,
            "network",
            [helper.make_tensor_value_info("input", element, [batch, network.inputs])],
            [helper.make_tensor_value_info("output", element, [batch, network.outputs])],
        ),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="foldproof",
        producer_version=__version__,
    )
    model.graph.initializer.extend(arrays)
    return bytes(model.SerializeToString())
