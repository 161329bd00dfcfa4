"""Small ONNX models for tests, written step by step or at random."""

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from foldproof.network import load

HALF, FLOAT, DOUBLE = TensorProto.FLOAT16, TensorProto.FLOAT, TensorProto.DOUBLE
onnxruntime.set_default_logger_severity(4)


def chain(steps, shape=("N", 2), element=DOUBLE, opset=13):
    """A model from (operator, operands, attributes).

    In operands, ... is the previous result, "x0" the input and "x3" the result of the third step.
    """
    nodes, arrays = [], []
    for number, (operator, operands, *attributes) in enumerate(steps):
        names = []
        for operand in operands:
            if operand is not ... and not isinstance(operand, str):
                arrays.append(numpy_helper.from_array(np.asarray(operand), f"c{len(arrays)}"))
                operand = arrays[-1].name
            names.append(f"x{number}" if operand is ... else operand)
        nodes.append(helper.make_node(operator, names, [f"x{number + 1}"], **dict(*attributes)))
    inputs = [helper.make_tensor_value_info("x0", element, shape)]
    outputs = [helper.make_tensor_value_info(f"x{len(steps)}", element, None)]
    graph = helper.make_graph(nodes, "test", inputs, outputs, arrays)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=8)


def loaded(model, folder):
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    return load(folder / "model.onnx")


def run(model, batch, seed=0):
    """Random inputs of a file or a serialised model, and the outputs that onnxruntime gives."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session, rng, feed = (
        onnxruntime.InferenceSession(model, options),
        np.random.default_rng(seed),
        {},
    )
    for given in session.get_inputs():
        shape = [n if isinstance(n, int) else batch for n in given.shape]
        dtype = {"tensor(float16)": "f2", "tensor(float)": "f4", "tensor(double)": "f8"}[given.type]
        feed[given.name] = rng.normal(size=shape).astype(dtype)
    return list(feed.values()), session.run(None, feed)


def random_step(rng, operator, shape, alike, dtype="f4"):
    """Valid operands and attributes for a tensor of shape (N, channels, height, width).

    `alike` names an earlier tensor of the same shape.
    """

    def numbers(*shape):
        return rng.normal(size=shape).astype(dtype)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    c, axis, lengths = shape[1], pick(1, 2, 3, -1, -3), np.array(shape[2:])
    n, spread = shape[axis], numbers(*[pick(1, n) for n in shape[pick(1, 2, 3, 4) :]])
    kernel = rng.integers(1, lengths + 1)
    window = {"kernel_shape": kernel.tolist(), "strides": rng.integers(1, 3, 2).tolist()}
    explicit = window | {"pads": rng.integers(0, np.tile(kernel, 2)).tolist()}
    dilated = window | {"dilations": np.where(2 * kernel - 1 <= lengths, 2, 1).tolist()}
    same = {"auto_pad": pick("SAME_UPPER", "SAME_LOWER", "VALID")}
    pool = pick(
        explicit | {"ceil_mode": pick(0, 1)},
        dilated,
        window | same | {"strides": np.minimum(kernel, 2).tolist()},
    )
    group = pick(1, c)
    match operator:
        case "Add" | "Sub" | "Max" | "Min":
            return pick([..., alike], [alike, ...], [..., spread], [spread, ...]), {}
        case "Sum" | "Mean":
            return [..., alike, numbers(*shape[1:])], {}
        case "Mul" | "PRelu":
            return [..., spread], {}
        case "Div":
            return [..., abs(spread) + 1], {}
        case "MatMul":
            return pick([..., numbers(shape[3], 3)], [numbers(3, shape[2]), ...]), {}
        case "Conv":
            filters = numbers(group * pick(1, 2), c // group, *kernel)
            return [..., filters, numbers(len(filters))], pick(explicit, dilated, window | same) | {
                "group": group
            }
        case "ConvTranspose":
            options = {
                "group": group,
                "pads": [0, int(kernel[1] > 1), 0, 0],
                "output_padding": [window["strides"][0] - 1, 0],
            }
            return [..., numbers(c, 1, *kernel), numbers(group)], pick(window, dilated) | options
        case "MaxPool":
            return [...], pool
        case "AveragePool":
            return [...], pool | {"count_include_pad": pick(0, 1)}
        case "BatchNormalization":
            return [..., *numbers(3, c), abs(numbers(c)) + 0.1], pick({}, {"epsilon": 0.5})
        case "Clip":
            return [..., *np.sort(numbers(2))], {}
        case "LeakyRelu" | "HardSigmoid":
            return [...], pick({}, {"alpha": 0.3}, {"alpha": -2.0})
        case "ReduceSum" | "ReduceMean" | "ReduceMax" | "ReduceMin" | "ReduceL1":
            return [..., pick([axis], [3, 1])], {}
        case "CumSum":
            return [..., axis], {"exclusive": pick(0, 1), "reverse": pick(0, 1)}
        case "Gather":
            return [..., rng.integers(-n, n, 3)], {"axis": axis}
        case "Slice":
            return [
                ...,
                *np.c_[pick([n // 2, 99, axis, 1], [-1, -99, axis, -2], [0, n, axis, 2]),],
            ], {}
        case "Concat":
            return [..., alike], {"axis": axis}
        case "Pad":
            widths = np.r_[0, 0, rng.integers(0, lengths), 0, 0, rng.integers(0, lengths)]
            mode = pick("constant", "reflect", "edge", "wrap")
            return pick([..., widths], [..., widths, numbers()]), {"mode": mode}
        case "Tile":
            return [..., [1, 1, 2, 1]], {}
        case "Transpose":
            return [...], {"perm": [0, *rng.permutation([1, 2, 3]).tolist()]}
        case "Reshape":
            return [..., [0, shape[3], -1, 1]], {}
    return [...], {}


GENERATED = """Add Sub Max Min Sum Mean Mul PRelu Div MatMul Conv ConvTranspose MaxPool AveragePool
    BatchNormalization Clip LeakyRelu HardSigmoid ReduceSum ReduceMean ReduceMax ReduceMin ReduceL1
    CumSum Gather Slice Concat Pad Tile Transpose Reshape Relu Abs Neg Dropout GlobalMaxPool
    GlobalAveragePool""".split()  # noqa: SIM905
