"""A model as an ONNX graph in float64.

A Scan takes one row at a time past all the centres, so memory does not grow with the batch. Each
fold is two small matrices that serve every centre and every block of their level. The profile is a
table of its values, which is the same function as its layer of ReLU units.
"""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from foldproof.drkn.model.kernel_sum import Model
from foldproof.drkn.model.radial_kernels import FoldKernel

OPSET, IR_VERSION = 17, 8


class _Graph:
    """Collects nodes. An operand is a value's name, or an array that becomes a constant."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def __call__(self, operator: str, *operands: Any, output: str = "", **attributes: Any) -> str:
        inputs = [each if isinstance(each, str) else self._constant(each) for each in operands]
        output = output or f"{self.name}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def finish(self, inputs: list[tuple[Any, ...]], outputs: list[tuple[Any, ...]]) -> Any:
        takes = [helper.make_tensor_value_info(*value) for value in inputs]
        gives = [helper.make_tensor_value_info(*value) for value in outputs]
        return helper.make_graph(self.nodes, self.name, takes, gives, self.constants)

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        name = f"{self.name}_constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array, name))
        return name


def encode(model: Model, classes: list[Any] | None) -> bytes:
    """From "input" (batch, features) to "label", "scores" and "probabilities", or "prediction"."""
    double, count = TensorProto.DOUBLE, model.outputs
    row = _Graph("row")
    differences = row("Sub", model.centres, "x")
    if isinstance(model.kernel, FoldKernel):
        kernel = _profile(row, model.kernel, _tree(row, model.kernel, differences, model.features))
    else:
        norm = "ReduceL1" if model.kernel.power == 1 else "ReduceSumSquare"
        sizes = row(norm, differences, axes=[1], keepdims=0)
        kernel = row("Exp", row("Mul", sizes, -np.exp(model.kernel.log_gamma)))
    row("MatMul", kernel, model.coefficients, output="sums")
    body = row.finish([("x", double, [model.features])], [("sums", double, [count])])

    top = _Graph("drkn")
    scaled = top("Mul", top("Sub", "input", model.offset), model.scale)
    sums = top("Scan", scaled, body=body, num_scan_inputs=1)
    top("Add", sums, model.intercept, output="scores")
    if classes is None:
        top("Gather", "scores", 0, axis=1, output="prediction")
        outputs = [("prediction", double, ["batch"])]
    else:
        outputs = _classify(top, model, classes)
    graph = top.finish([("input", double, ["batch", model.features])], outputs)
    made = helper.make_model(
        graph,
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="foldproof",
    )
    return bytes(made.SerializeToString())


def _classify(node: _Graph, model: Model, classes: list[Any]) -> list[Any]:
    """The outputs of a classifier, from "scores"."""
    logits = "scores"
    if model.sharpness:
        logits = node("Mul", logits, float(model.sharpness))
    elif model.squash:
        logits = node("Mul", node("Tanh", logits), 0.5)  # softmax ignores Eq. 4's added ½
    node("Softmax", logits, axis=1, output="probabilities")
    labels = np.array(classes, dtype=object if isinstance(classes[0], str) else None)
    node("Gather", labels, node("ArgMax", "scores", axis=1, keepdims=0), output="label")
    return [
        ("label", helper.np_dtype_to_tensor_dtype(labels.dtype), ["batch"]),
        ("scores", TensorProto.DOUBLE, ["batch", len(classes)]),
        ("probabilities", TensorProto.DOUBLE, ["batch", len(classes)]),
    ]


def _tree(node: _Graph, kernel: FoldKernel, values: str, d: int) -> str:
    """From (centres, d) differences to (centres,) norms."""
    if d == 1:
        values, d = node("MatMul", values, [[1.0, 0.0]]), 2
    for ups, downs in zip(kernel.up, kernel.down, strict=True):
        pairs, odd = divmod(d, 2)
        points = node("Reshape", node("Slice", values, [0], [2 * pairs], [1]), [-1, 2])
        for up, down in zip(ups, [*downs[:-1], downs[-1, :1]], strict=True):
            points = node("MatMul", node("Relu", node("MatMul", points, up.T)), down.T)
        norms = node("Reshape", points, [-1, pairs])
        if odd:
            norms = node("Concat", norms, node("Slice", values, [d - 1], [d], [1]), axis=1)
        values, d = norms, pairs + odd
    return node("Reshape", values, [-1])


def _profile(node: _Graph, kernel: FoldKernel, norms: str) -> str:
    knots = len(kernel.profile) - 1
    place = node("Clip", node("Div", norms, kernel.spacing), 0.0, float(knots))
    knot = node("Cast", place, to=TensorProto.INT64)
    share = node("Sub", place, node("Cast", knot, to=TensorProto.DOUBLE))
    rise = node("Gather", np.diff(kernel.profile, append=kernel.profile[-1]), knot)
    return node("Add", node("Gather", kernel.profile, knot), node("Mul", share, rise))
