"""The bound on the rounding of an ONNX file, against what runtimes really compute."""

from fractions import Fraction

import numpy as np
import onnxruntime
import pytest
from hypothesis import settings
from onnx import helper
from onnx.reference import ReferenceEvaluator

import foldproof as fp
from foldproof.certificates.sensitivity import Sensitivity
from foldproof.numbers.budget import Budget
from foldproof.numbers.interval import Interval

from ..network.onnx_graphs import (
    DOUBLE,
    FLOAT,
    GENERATED,
    HALF,
    chain,
    loaded,
    random_step,
    run,
)  # fmt: skip

LEVELS = onnxruntime.GraphOptimizationLevel
DENSE = """Gemm Gemm MatMul MatMul Add Add Sub Mul Scale Div BatchNormalization Sum Relu Relu
    LeakyRelu Clip Max Min Abs Cast Weight Offset""".split()  # noqa: SIM905


def runtimes(model, reference=True):
    for level in (LEVELS.ORT_DISABLE_ALL, LEVELS.ORT_ENABLE_ALL):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.graph_optimization_level = 1, level
        yield onnxruntime.InferenceSession(model.SerializeToString(), options)
    if reference:
        yield ReferenceEvaluator(model)


def shares_of_the_bound(model, folder, points, reference=True):
    """The largest error of any runtime at batch 1 and 2, over the bound at its point.

    The points are float64, so each runtime is handed a rounded one.
    """
    network = loaded(model, folder)
    dtype = helper.tensor_dtype_to_np_dtype(model.graph.input[0].type.tensor_type.elem_type)
    rows = points.reshape(len(points), -1)
    program, free = network.source.program(Budget()), np.arange(network.inputs)
    exact = [network.evaluate_exact(row) for row in rows]
    slack = network.deviation(np.abs(rows).max())
    runs = [
        np.vstack([runtime.run(None, {"x0": x})[0].reshape(len(x), -1) for x in batches])
        for runtime in runtimes(model, reference)
        for batches in (np.split(points.astype(dtype), len(rows) // n) for n in (1, 2))
    ]
    shares = [0]
    for k in range(min(network.outputs, 3)):
        bound = Sensitivity(program, k, free)
        at_points = bound.on(Interval.point(rows))
        (on_box,) = bound.on(Interval(rows.min(axis=0), rows.max(axis=0))[None])
        for i in np.flatnonzero(np.isfinite(at_points)):
            error = max(abs(Fraction(float(y[i, k])) - exact[i][k]) for y in runs) - slack[k]
            shares.append(error / min(at_points[i], on_box))
    return max(shares)


def dense_graph(rng, element):
    """Layers, branches, casts, computed weights and large offsets on tensors of shape (N, 4)."""
    steps, alike, first = [], ["x0"], element

    def numbers(*shape, size=1):
        return (size * rng.normal(size=shape)).astype(helper.tensor_dtype_to_np_dtype(element))

    for name in rng.choice(DENSE, rng.integers(1, 9)).tolist():
        last, other = f"x{len(steps)}", str(rng.choice(alike))
        match name:
            case "Gemm":
                factors = {"alpha": 0.3, "beta": 1.7} if rng.integers(2) else {}
                steps += [(name, [..., numbers(4, 4), numbers(4)], factors)]
            case "MatMul":
                steps += [(name, [..., numbers(4, 4)])]
            case "Add" | "Sub" | "Max" | "Min":
                steps += [(name, [..., other if rng.integers(2) else numbers(4)])]
            case "Sum":
                steps += [(name, [..., other, numbers(4)])]
            case "Mul" | "Scale":
                steps += [("Mul", [..., numbers(4) if name == "Mul" else numbers()])]
            case "Div":
                steps += [(name, [..., abs(numbers()) + 1])]
            case "BatchNormalization":
                given = [numbers(4), numbers(4), numbers(4, size=30), abs(numbers(4))]
                steps += [(name, [..., *given], {"epsilon": 0.01})]
            case "Clip" if element != DOUBLE:  # onnxruntime fails to fuse it with a Relu there
                steps += [(name, [..., *np.sort(numbers(2))])]
            case "Cast":
                element = int(rng.choice([HALF, FLOAT, DOUBLE]))
                steps, alike = [*steps, (name, [...], {"to": element})], []
            case "Weight":
                operator = str(rng.choice(["Mul", "Div", "Add"]))
                steps += [(operator, [numbers(4, 4), numbers()]), ("MatMul", [last, ...])]
            case "Offset":
                offset = numbers(4, size=100)
                steps += [("Add", [..., offset]), ("Sub", [..., offset])]
            case "Clip" | "LeakyRelu" if element == DOUBLE:  # and it lacks the second
                steps += [("Relu", [...])]
            case _:
                steps += [(name, [...])]
        alike.append(f"x{len(steps)}")
    model = chain(steps, ("N", 4), first, opset=19)
    model.graph.output[0].type.tensor_type.elem_type = element
    return model


@pytest.mark.parametrize("element", [HALF, FLOAT, DOUBLE])
def test_no_runtime_leaves_the_bound_on_dense_graphs(tmp_path, element):
    shares = []
    for seed in range(settings().max_examples):
        rng = np.random.default_rng([seed, element])
        model = dense_graph(rng, element)
        points = rng.normal(size=(8, 4)) * rng.choice([1, 1, 30, 1e-6, 1e-42])
        shares.append(shares_of_the_bound(model, tmp_path, points))
        assert shares[-1] <= 1, seed
    assert max(shares) > 0.3


def test_no_runtime_leaves_the_bound_on_images(tmp_path):
    """ONNX's reference evaluator fails on some windows, so onnxruntime alone takes those."""
    for seed in range(settings().max_examples):
        rng, steps, shapes = np.random.default_rng(seed), [], [(2, 2, 4, 3)]
        fused = ["Conv", str(rng.choice(["Add", "Mul", "BatchNormalization"]))]
        names = [*fused[: 2 * (seed % 2)], *rng.choice(GENERATED, 3)]
        for name in names:
            alike = rng.choice([f"x{k}" for k, shape in enumerate(shapes) if shape == shapes[-1]])
            steps.append((name, *random_step(rng, name, shapes[-1], str(alike))))
            model = chain(steps, ("N", 2, 4, 3), FLOAT, opset=19)
            shapes.append(run(model.SerializeToString(), 2)[1][0].shape)
        reference = not {"ConvTranspose", "MaxPool", "AveragePool"} & {*names}
        points = rng.normal(size=(4, 2, 4, 3))
        assert shares_of_the_bound(model, tmp_path, points, reference) <= 1, seed


def test_a_bias_that_is_fused_into_a_product_is_covered(tmp_path):
    """Added one by one to 2²⁴, each of 64 ones is lost. As written, their sum is exact."""
    steps = [("MatMul", [..., np.ones((64, 1), "f4")]), ("Add", [..., np.float32([2**24])])]
    network = loaded(chain(steps, ("N", 64), FLOAT), tmp_path)
    assert 64 <= fp.certify(network, "0", domain=fp.Box(*[(1, 1)] * 64)).rounding < 70


def test_a_scaling_that_is_moved_behind_a_product_may_overflow(tmp_path):
    steps = [("Mul", [..., np.float32(1e-30)]), ("MatMul", [..., np.float32([[1e30]])])]
    network = loaded(chain(steps, ("N", 1), FLOAT), tmp_path)
    assert fp.certify(network, "x", domain=fp.Box((0, 1e10))).rounding == np.inf
    assert fp.certify(network, "x", domain=fp.Box((0, 1))).rounding < 1e-6


@pytest.mark.parametrize("first", [1e-30, 1e30])
def test_a_product_of_constants_may_leave_the_floats_on_its_way(tmp_path, first):
    factors = np.float32([first, first, 1 / first, 1 / first])
    steps = [("ReduceProd", [factors]), ("Mul", ["x0", ...])]
    found = fp.certify(loaded(chain(steps, ("N", 1), FLOAT), tmp_path), "x", domain=fp.Box((0, 1)))
    assert found.upper < 1e-6 and found.verdict(0.5) == "undecided"


def test_a_subnormal_weight_may_be_read_as_zero(tmp_path):
    steps = [("Gemm", [..., np.float32([[1e-39]])]), ("Gemm", [..., np.float32([[1]])])]
    network = loaded(chain(steps, ("N", 1), FLOAT), tmp_path)
    assert 0.99e-9 < fp.certify(network, "0", domain=fp.Box((0, 1e30))).rounding < 1e-6


@pytest.mark.parametrize("least", [2, 10])
def test_a_graph_that_changes_only_at_a_larger_batch_is_refused(tmp_path, least):
    size = [("Shape", [...]), ("Gather", [..., 0]), ("Cast", [...], {"to": FLOAT})]
    steps = [*size, ("Max", [..., np.float32(least)]), ("Div", ["x0", ...])]
    with pytest.raises(fp.InputError, match="changes with the size of the batch"):
        loaded(chain(steps, ("N", 1), FLOAT), tmp_path)


def test_a_maximum_adds_no_rounding(tmp_path):
    """Only the input is rounded, by 2⁻²⁴ of itself at most, however far off the other operand."""
    for step in [("Max", [..., np.float32(-1e6)]), ("Clip", [..., *np.float32([-1e30, 1e30])])]:
        network = loaded(chain([step], ("N", 1), FLOAT), tmp_path)
        assert 2**-25 < fp.certify(network, "x", domain=fp.Box((0, 1))).rounding < 1.01 * 2**-24


def test_folds_keep_their_small_bound_in_a_file(tmp_path):
    fp.save(fp.build("norm", d=4, folds=20).astype("float32"), tmp_path / "norm.onnx")
    assert fp.certify(fp.load(tmp_path / "norm.onnx")).rounding < 1e-4


def test_a_standardised_network_has_a_bound_worth_quoting(tmp_path):
    """The inputs are near 10⁵ and the outputs near 1."""
    rng = np.random.default_rng(0)
    scaler = {"offset": [9e4, 285.0], "scale": [1 / 7000, 1 / 20], "domain": "ai.onnx.ml"}
    steps = [("Scaler", [...], scaler)]
    for shape in [(2, 32), (32, 32), (32, 1)]:
        weights = rng.normal(size=shape) / np.sqrt(shape[0])
        steps += [("MatMul", [..., weights.astype("f4")]), ("Relu", [...])]
    model = chain(steps[:-1], ("N", 2), FLOAT)
    model.opset_import.append(helper.make_opsetid("ai.onnx.ml", 1))
    points = rng.uniform([8e4, 250], [1e5, 320], (8, 2))
    assert shares_of_the_bound(model, tmp_path, points) <= 1
    box = fp.Box((8e4, 1e5), (250, 320))
    assert fp.certify(loaded(model, tmp_path), "0", domain=box).rounding < 1e-4
