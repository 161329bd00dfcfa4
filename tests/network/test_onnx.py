import gzip
import shutil
from fractions import Fraction
from pathlib import Path

import mpmath
import numpy as np
import onnx
import pytest
from hypothesis import settings
from onnx import TensorProto, helper

from foldproof.errors import InputError, TooLargeError
from foldproof.network import Block, Layer, Network, load, merged, save

from .onnx_graphs import DOUBLE, FLOAT, GENERATED, HALF, chain, loaded, random_step, run

FILES = Path(__file__).parent / "files"
W = np.array([[1.0, -2.0], [3.0, 0.5]])


def assert_agrees_with_onnxruntime(path, batch=7, tolerance=None):
    network, (inputs, outputs) = load(path), run(path, batch)
    points = sum(x.size for x in inputs) // network.inputs
    x, theirs = (np.hstack([x.reshape(points, -1) for x in side]) for side in (inputs, outputs))
    tolerance = float((tolerance or 200 * np.finfo(x.dtype).eps) * max(1, abs(theirs).max()))
    assert network(x).reshape(points, -1) == pytest.approx(theirs, abs=tolerance)
    return network


def agreeing(model, folder, **options):
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    return assert_agrees_with_onnxruntime(folder / "model.onnx", **options)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_what_we_write_is_plain_valid_and_right(tmp_path, dtype):
    block = Block(W / 3, [0.1, 1])
    layers = [Layer(((block, 2),)), Layer(((block, 2),), False), Layer.of([[1, 0, 2, -1]])]
    save(Network(layers).astype(dtype), tmp_path / "ours.onnx")
    model = onnx.load(tmp_path / "ours.onnx")
    onnx.checker.check_model(model, full_check=True)
    assert (model.ir_version, [entry.version for entry in model.opset_import]) == (8, [13])
    assert [node.op_type for node in model.graph.node] == ["Gemm", "Relu", "Gemm", "Gemm", "Relu"]
    for node in model.graph.node:
        if node.op_type == "Gemm":
            assert len(node.input) == 3 and helper.get_node_attr_value(node, "transB") == 1
    assert_agrees_with_onnxruntime(tmp_path / "ours.onnx")


@pytest.mark.parametrize("path", sorted(FILES.glob("*.onnx")), ids=lambda path: path.stem)
def test_real_exports(path):
    """Untrained models from PyTorch 2.13 and Keras 3.16, with their metadata removed."""
    assert_agrees_with_onnxruntime(path)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("dtype", "outputs"), [("float32", 1), ("float64", 1), ("float32", 2)])
def test_skl2onnx_exports(tmp_path, dtype, outputs):
    from skl2onnx import to_onnx
    from sklearn.neural_network import MLPRegressor

    x = np.random.default_rng(0).normal(size=(20, 2)).astype(dtype)
    trained = MLPRegressor(hidden_layer_sizes=(5, 4), max_iter=3, random_state=0)
    trained.fit(x, x[:, :outputs])
    network = loaded(to_onnx(trained, x[:1]), tmp_path)
    assert network.dtype == dtype
    assert [layer.outputs for layer in network.layers] == [5, 4, outputs]
    assert network(x) == pytest.approx(trained.predict(x), abs=1e-5)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_skl2onnx_pipelines(tmp_path, dtype):
    from skl2onnx import to_onnx
    from sklearn import compose, decomposition, linear_model, pipeline, preprocessing

    x = np.random.default_rng(0).normal(3, 2, size=(20, 3)).astype(dtype)
    columns = [
        ("a", preprocessing.StandardScaler(), [2, 0]),
        ("b", preprocessing.RobustScaler(), [1]),
    ]
    trained = pipeline.make_pipeline(
        compose.ColumnTransformer(columns),
        preprocessing.MinMaxScaler(clip=True),
        decomposition.PCA(2, whiten=True),
        linear_model.Ridge(),
    ).fit(x[:10], x[:10, :2])
    assert loaded(to_onnx(trained, x[:1]), tmp_path)(x) == pytest.approx(
        trained.predict(x), abs=1e-4
    )


def test_constants_that_are_no_floats_are_covered_by_the_deviation(tmp_path):
    steps = [
        ("Gemm", [..., [[0.1]], [0.7]]),
        ("BatchNormalization", [..., [1.5], [0.2], [0.3], [3.0]], {"epsilon": 0.25}),
        ("Relu", [...]),
        ("Sqrt", [2.0]),
        ("Div", ["x3", ...]),
        ("Div", [..., 3.0]),
    ]
    network = loaded(chain(steps, ("N", 1)), tmp_path)
    assert not network.is_exact and [x.relu for x in network.layers] == [True, False]
    with mpmath.workdps(60):
        for x in (0, 7, 1e12):
            true = (
                (mpmath.mpf(0.1) * x + 0.7 - 0.3) / mpmath.sqrt(3.25) * 1.5 + 0.2
            ) / mpmath.sqrt(18)
            gap = abs(mpmath.convert(network.evaluate_exact([x])[0]) - true)
            assert 0 < gap <= network.deviation([x])[0] < 1e-14 * true
    with pytest.raises(InputError, match="only near the true ones"):
        save(network, tmp_path / "near.onnx")
    assert loaded(
        chain([("Div", [..., 4.0]), ("ReduceMean", [...], {"axes": [1]})]), tmp_path
    ).is_exact


def test_nothing_is_rounded_where_constants_meet(tmp_path):
    steps = [
        ("Gemm", [..., [[0.1]], [0.7]], {"alpha": 0.3, "beta": 0.9}),
        ("Add", [..., [1e-30]]),
        ("Add", [1e30, ...]),
        ("Mul", [..., 1 / 3]),
        ("Sub", [0.2, ...]),
    ]
    alpha, beta = (Fraction(float(np.float32(x))) for x in (0.3, 0.9))
    inner = alpha * Fraction(0.1) * 7 + beta * Fraction(0.7) + Fraction(1e-30) + Fraction(1e30)
    expected = Fraction(0.2) - Fraction(1 / 3) * inner
    assert loaded(chain(steps, ("N", 1)), tmp_path).evaluate_exact([7]) == (expected,)


def test_the_type_is_that_of_the_arithmetic(tmp_path):
    widen, single = ("Cast", [...], {"to": DOUBLE}), ("MatMul", [..., W.astype("f4")])
    assert loaded(chain([single, widen], element=FLOAT), tmp_path).dtype == "float32"
    assert loaded(chain([widen, ("MatMul", [..., W])], element=FLOAT), tmp_path).dtype == "float64"
    for last, dtype in [(W, "float32"), (W / 3, "float64")]:
        mixed = chain([single, widen, ("MatMul", [..., last])], element=FLOAT)
        assert loaded(mixed, tmp_path).dtype == dtype


def test_float16(tmp_path):
    half = (W / 3).astype("f2")
    layer = [("MatMul", [..., half]), ("Relu", [...])]
    for steps, element, dtype in [
        (layer, HALF, "float16"),
        ([("Cast", [...], {"to": HALF}), *layer, ("Cast", [...], {"to": FLOAT})], FLOAT, "float16"),
        ([("Cast", [half], {"to": FLOAT}), ("MatMul", ["x0", ...])], FLOAT, "float32"),
        ([("Cast", [W / 3], {"to": HALF}), ("MatMul", ["x0", ...])], HALF, "float16"),
    ]:
        network = agreeing(chain(steps, element=element), tmp_path, tolerance=0.01)
        assert (network.dtype, network.layers[0].weights.toarray().tolist()) == (
            dtype,
            half.T.tolist(),
        )


def test_gzip(tmp_path):
    content = gzip.compress((FILES / "keras_torch.onnx").read_bytes())
    (tmp_path / "model.onnx.gz").write_bytes(content)
    assert load(tmp_path / "model.onnx.gz")([1, 2]) == load(FILES / "keras_torch.onnx")([1, 2])
    (tmp_path / "model.onnx.gz").write_bytes(content[:-9])
    with pytest.raises(InputError, match="truncated"):
        load(tmp_path / "model.onnx.gz")


DENSE, RELU = ("Gemm", [..., np.float32(W / 3), np.float32([-0.1, -0.3])]), ("Relu", [...])


@pytest.mark.parametrize(
    ("steps", "widths", "creases"),
    [
        ([DENSE, RELU, ("Dropout", [...]), DENSE, RELU, RELU, DENSE], [2, 2], 4),
        ([DENSE, ("LeakyRelu", [...]), DENSE, ("Abs", [...])], [4, 4], 4),
        ([DENSE, ("Clip", [..., *np.float32([0, 6])]), DENSE], [4], 4),
        ([DENSE, RELU, DENSE, RELU, DENSE, RELU, ("Add", [..., "x2"])], [2, 4, 4], 6),
        ([DENSE, RELU, DENSE, RELU, DENSE, ("Add", [..., "x3"])], [2, 4], 4),
        ([DENSE, RELU, DENSE, RELU, DENSE, ("Add", [..., "x0"])], [6, 6], 6),
    ],
)
def test_no_needless_unit_or_crease_is_added(tmp_path, steps, widths, creases):
    """A unit has a crease unless it only passes a ReLU unit on. Opposite units share theirs."""
    network, found = agreeing(chain(steps, element=FLOAT), tmp_path), set()
    assert [layer.outputs for layer in network.layers if layer.relu] == widths
    for depth, layer in enumerate(x for x in merged(network).layers if x.relu):
        for row in np.column_stack([layer.weights.toarray(), layer.bias]):
            if not depth or row.min() < 0:
                found.add((depth, max(tuple(row), tuple(-row))))
    assert len(found) == creases


def test_a_deep_residual_network_grows_with_its_depth(tmp_path):
    steps = []
    for k in range(30):
        steps += [DENSE, RELU, ("MatMul", [..., np.float32(W / 30)]), ("Add", [..., f"x{4 * k}"])]
    size = agreeing(chain(steps, element=FLOAT), tmp_path).size
    assert size.layers == 30 and size.width <= 24


@pytest.mark.parametrize(
    ("steps", "shape"),
    [
        ([("Relu", [...]), ("Relu", [...])], ("N", 2)),
        ([("Identity", [...])], (3, 2)),
        ([("MatMul", [W, ...]), ("Sub", [..., W[0]])], (2,)),
        ([("Gemm", [W, ..., W[:, :1]], {"transA": 1, "transB": 1})], (1, 2)),
        ([("Reshape", [..., [2, 1]]), ("Gemm", [..., W], {"transA": 1})], (1, 2)),
        ([("MatMul", [..., W[0]])], ("N", 3, 2)),
        ([("Add", [..., W]), ("Flatten", [...], {"axis": 2}), ("Gemm", [..., W])], ("N", 2, 2)),
        (
            [("Unsqueeze", [..., [-1, 1]]), ("Reshape", [..., [0, -1]]), ("Mul", [..., W[0]])],
            (5, 2),
        ),
        ([("Reshape", [..., [1, -1]]), ("Gemm", [..., W])], (1, 2)),
        ([("Gemm", [..., W], {"transA": 1})], (2, 2)),
        ([("Add", [..., W])], (2, 2)),
        ([("Add", [..., W[0]])], ("N", 1)),
        ([("Mul", [..., 2.0])], ("N",)),
        ([("MatMul", [..., np.stack([W, W / 3, -W])])], ("N", 1, 2, 2)),
        ([("MatMul", [W / 3, W]), ("Neg", [...]), ("MatMul", ["x0", ...])], ("N", 2)),
        ([("Gather", [..., [1, 1]], {"axis": 1}), ("MatMul", [..., W / 3])], ("N", 2)),
        ([("Clip", [..., 1.0, -1.0])], ("N", 2)),
        (
            [("Mul", [..., [2.0, 0.0]]), ("Gather", [..., [1]], {"axis": 1}), ("Relu", [...])],
            (1, 2),
        ),
        ([("Clip", [..., "", 0.5]), ("Clip", [..., -0.5, np.inf])], ("N", 2)),
        ([("Slice", [..., [-9], [-99], [1], [-1]])], ("N", 2)),
        (
            [
                ("Shape", [...]),
                ("ConstantOfShape", [...]),
                ("Cast", [...], {"to": DOUBLE}),
                ("Max", [..., "x0"]),
            ],
            ("N", 2),
        ),
        (
            [("Equal", [[-1, 3], -1]), ("Where", [..., [1, 1], [-1, 3]]), ("Expand", ["x0", ...])],
            ("N", 1),
        ),
    ],
)
def test_unusual_chains_are_read(tmp_path, steps, shape):
    agreeing(chain(steps, shape), tmp_path)


@pytest.mark.parametrize(
    "step",
    [
        ("Clip", [...], {"min": -0.5}),
        ("Slice", [...], {"starts": [1], "ends": [9], "axes": [2]}),
        ("Pad", [...], {"pads": [0, 0, 1, 0, 0, 2], "value": 1.5}),
        ("ReduceSum", [...], {"axes": [-1], "keepdims": 0}),
        ("Unsqueeze", [...], {"axes": [1]}),
        ("Dropout", [...], {"ratio": 0.5}),
        ("BatchNormalization", [..., *[abs(W).astype("f4")] * 4], {"spatial": 0}),
    ],
)
def test_the_attributes_of_old_opsets(tmp_path, step):
    agreeing(chain([step], ("N", 2, 2), FLOAT, opset=8), tmp_path)


def test_a_graph_for_a_batch_of_one_may_call_its_batch_dynamic(tmp_path):
    agreeing(chain([("Reshape", [..., [1, -1]]), ("Gemm", [..., W])]), tmp_path, batch=1)


@pytest.mark.parametrize(
    ("steps", "options", "cause"),
    [
        ([("Softmax", [...]), ("Mish", [...])], {}, "'Softmax', 'Mish', which is smooth"),
        ([("Sign", [...])], {}, "'Sign', which jumps"),
        ([("Relu", [...], {"domain": "com.example"})], {}, "com.example.Relu"),
        ([("Relu", [...], {"alpha": 0.1})], {}, "Relu node 1 is invalid"),
        ([("Cast", [...], {"to": TensorProto.INT64})], {}, "Cast node 1: it rounds to int64"),
        (
            [("Flatten", [...], {"axis": 0}), ("ReduceSum", [...])],
            {},
            "node 2: it mixes the points",
        ),
        ([("ReduceMean", [...], {"axes": [0]}), ("Sub", ["x0", ...])], {}, "mixes the points"),
        ([("Transpose", [...])], {}, "mixes the points"),
        ([("Add", [..., W])], {}, "treats them differently"),
        (
            [("Size", [...]), ("Cast", [...], {"to": DOUBLE}), ("Div", ["x0", ...])],
            {},
            "size of the batch",
        ),
        (
            [RELU, ("Squeeze", [...]), ("ReduceSum", [..., [1]])],
            {"shape": ("N", 2, 2)},
            "size of the batch",
        ),
        ([("Reshape", [..., [2, -1]]), ("ReduceSum", [..., [1]])], {}, "size of the batch"),
        ([("Mul", [..., ...])], {}, "Mul node 1: it is not piecewise linear"),
        ([("Div", [1.0, ...])], {}, "not piecewise linear"),
        ([("Sqrt", [...])], {}, "not piecewise linear"),
        ([("Div", [..., 0.0])], {}, "a divisor is 0"),
        ([("Gather", [W, ...])], {}, "index depends on the input"),
        ([("Dropout", [..., 0.5, True])], {}, "training mode"),
        (
            [("BatchNormalization", [..., *abs(W), *abs(W)], {"training_mode": 1})],
            {"opset": 15},
            "training mode",
        ),
        ([("Expand", [..., [10**6, 10**6, 1, 1]])], {}, "past the limit"),
        ([("Pad", [..., [0, 0, 0, 10**12]])], {}, "past the limit"),
        ([("Identity", [W])], {}, "does not depend on its input"),
        ([("Relu", ["x1"])], {}, "before it is computed"),
        ([("MatMul", [..., np.ones((3, 3))])], {}, "does not fit"),
        ([("MatMul", [..., W * np.nan])], {}, "'c0' holds nan"),
        ([("Gemm", [..., W], {"alpha": np.inf})], {}, "nan or infinit"),
        ([("Relu", [...])], {"element": TensorProto.INT64}, "INT64"),
        ([("Relu", [...])], {"shape": ("N", "M")}, "no fixed size"),
        ([("Relu", [...])], {"shape": (1, 10**6, 10**6)}, "past the limit"),
        ([("Relu", [...])], {"opset": 5}, "opset 5 is too old"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, steps, options, cause):
    with pytest.raises(InputError, match=cause):
        loaded(chain(steps, **options), tmp_path)


def test_several_inputs_and_outputs_stand_in_their_order(tmp_path):
    model = chain([RELU, ("Sub", [..., "other"])])
    model.graph.input.append(helper.make_tensor_value_info("other", DOUBLE, ["N", 1]))
    model.graph.output.append(helper.make_tensor_value_info("x1", DOUBLE, None))
    assert agreeing(model, tmp_path)([-1, 5, 3]).tolist() == [-3, 2, 0, 5]


@pytest.mark.parametrize("dims", [[10**6, 10**6], [2, 3], [-1, 2]])
def test_a_shape_that_lies_is_refused(tmp_path, dims):
    model = chain([("MatMul", [..., W])])
    model.graph.initializer[0].dims[:] = dims
    with pytest.raises(InputError, match=r"limit|damaged"):
        loaded(model, tmp_path)


def test_a_small_file_cannot_ask_for_a_huge_network(tmp_path):
    model = chain([("Identity", [...])] * 1000 + [("Add", [..., 1.0])] * 1000, (1, 10**6))
    with pytest.raises(TooLargeError):
        loaded(model, tmp_path)


def test_external_data_must_be_whole_and_beside_the_model(tmp_path):
    name, inner = "torch_dynamo_external.onnx", tmp_path / "inner"
    inner.mkdir()
    model = onnx.load(shutil.copy(FILES / name, inner), load_external_data=False)
    with pytest.raises(InputError, match="keep the two together"):
        load(inner / name)
    (inner / f"{name}.data").write_bytes((FILES / f"{name}.data").read_bytes()[:-4])
    with pytest.raises(InputError, match="truncated"):
        load(inner / name)
    shutil.copy(FILES / f"{name}.data", tmp_path)
    for entry in (entry for tensor in model.graph.initializer for entry in tensor.external_data):
        entry.value = f"../{entry.value}" if entry.key == "location" else entry.value
    with pytest.raises(InputError, match="not in the model's folder"):
        loaded(model, inner)
    (inner / name).write_bytes((FILES / name).read_bytes().replace(b"offset", b"offsel"))
    with pytest.raises(InputError, match="unknown key"):
        load(inner / name)


@pytest.mark.parametrize("operator", GENERATED)
def test_generated_graphs_are_read_and_agree_with_onnxruntime(tmp_path, operator):
    """Every graph is valid and piecewise linear, so a refusal fails the test."""
    for seed in range(settings().max_examples // 12):
        rng = np.random.default_rng([seed, *operator.encode()])
        first = [("N", 1, 3)[rng.integers(3)], 2, 4, 3]
        steps, shapes = [], [(3, *first[1:]) if first[0] != 1 else tuple(first)]
        for name in [
            *rng.choice(GENERATED, 2),
            operator,
            *rng.choice(["Add", "Max", *GENERATED], 2),
        ]:
            alike = rng.choice([f"x{k}" for k, shape in enumerate(shapes) if shape == shapes[-1]])
            steps.append((name, *random_step(rng, name, shapes[-1], str(alike))))
            model = chain(steps, first, FLOAT, opset=19)
            shapes.append(run(model.SerializeToString(), 3)[1][0].shape)
        model.graph.output.append(helper.make_tensor_value_info("x3", FLOAT, None))
        network = agreeing(model, tmp_path, batch=3)
        assert network.inputs == 24 and network.deviation(1).max() < 1e-9


@pytest.mark.parametrize(("given", "options"), [([[1, 4]], {}), ([], {"num_outputs": 2})])
def test_split(tmp_path, given, options):
    model = chain([("Split", [..., *given], options | {"axis": -1})], ("N", 2, 5), opset=18)
    model.graph.node[0].output.insert(0, "first")
    model.graph.output.append(helper.make_tensor_value_info("first", DOUBLE, None))
    agreeing(model, tmp_path)
