"""Smooth activations as exporters spell them, quantised weights and opset 6."""

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper

import foldproof as fp
from foldproof.network.layers import smooth_layer
from foldproof.numbers.activations import ACTIVATIONS, Activation

from .onnx_graphs import FLOAT, chain, loaded, run

F = np.float32
Z = "x1"
"""What an activation is applied to, after a first Gemm."""
CUBIC = [("Mul", [..., F(0.044715)]), ("Add", [Z, ...]), ("Mul", [..., F(0.7978845608)])]
GATE = [("Add", [..., F(1)]), ("Mul", [Z, ...]), ("Mul", [..., F(0.5)])]
SPELLINGS = {
    **{op.lower(): [(op, [Z])] for op in ("Tanh", "Sigmoid", "Softplus", "Elu", "Sin", "Cos")},
    "elu with a kink": [("Elu", [Z], {"alpha": 0.3})],
    "elu in Selu": [("Selu", [Z])],
    "elu in Celu": [("Celu", [Z], {"alpha": 2.0})],
    "silu": [("Sigmoid", [Z]), ("Mul", [Z, ...])],
    "silu as QuickGELU": [("Mul", [Z, F(1.702)]), ("Sigmoid", [...]), ("Mul", [..., Z])],
    "gelu": [("Gelu", [Z])],
    "gelu of PyTorch": [("Div", [Z, F(2**0.5)]), ("Erf", [...]), *GATE],
    "gelu with a rough root": [("Div", [Z, F(1.41)]), ("Erf", [...]), *GATE],
    "gelu by erfc": [
        ("Mul", [F(0.5), Z]), ("Neg", [Z]), ("Mul", [..., F(0.5**0.5)]), ("Erf", [...]),
        ("Sub", [F(1), ...]), ("Mul", ["x2", ...]),
    ],
    "gelu_tanh": [("Gelu", [Z], {"approximate": "tanh"})],
    "gelu_tanh by Pow": [("Pow", [Z, F(3)]), *CUBIC, ("Tanh", [...]), *GATE],
    "gelu_tanh by Mul": [("Mul", [Z, Z]), ("Mul", [Z, ...]), *CUBIC, ("Tanh", [...]), *GATE],
    "softplus with a threshold": [
        ("Mul", [Z, F(5)]), ("Softplus", [...]), ("Div", [..., F(5)]), ("Greater", ["x2", F(2)]),
        ("Where", [..., Z, "x4"]),
    ],
    "tanh beside a ReLU and a skip": [
        ("Tanh", [Z]), ("Relu", [Z]), ("Sin", [Z]), ("Sum", ["x2", "x3", "x4", Z]), ("Relu", [...]),
        ("Add", [..., "x2"]),
    ],
    "silu whose gate is used again": [("Sigmoid", [Z]), ("Mul", [Z, ...]), ("Add", [..., "x2"])],
}  # fmt: skip


def between_gemms(steps, seed=0):
    rng = np.random.default_rng(seed)
    first, last = ([..., F(rng.normal(size=s)), F(rng.normal(size=s[1]))] for s in ((2, 4), (4, 1)))
    return chain([("Gemm", first), *steps, ("Gemm", last)], ("N", 2), FLOAT, 20)


def check_against_onnxruntime(model, folder):
    """The network is the file's function, and no run strays further than the bound on rounding."""
    network = loaded(model, folder)
    (x,), (y,) = run(model.SerializeToString(), 200)
    assert network(x) == pytest.approx(y[:, 0], rel=1e-5, abs=1e-5)
    box = fp.Box(*[(-4, 4)] * network.inputs)
    found = fp.certify(network, "0", domain=box, max_error=1e6, method="boxes")
    (fused,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x0": x})
    seen = np.abs(np.hstack([y, fused]) - network(x)[:, None]).max()
    return network, found, seen


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_spelling_is_read_and_its_rounding_is_bounded(tmp_path, name):
    network, found, seen = check_against_onnxruntime(between_gemms(SPELLINGS[name]), tmp_path)
    assert name.split()[0] in [f.name for f in network.smooth]
    # A runtime may take the other side of a threshold, or put the true root for a rough one.
    assert seen <= found.rounding < (0.5 if "threshold" in name or "rough" in name else 1e-3)
    assert f"computes {name.split()[0]}(z) within" in str(found)
    assert found.as_dict()["deployed_assumes"]


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ([("Tanh", [Z]), ("Mul", [Z, ...])], "Mul node 3.* nor part of a GELU"),
        ([("Sigmoid", [Z]), ("Add", [..., F(1)]), ("Mul", [Z, ...])], "nor part of a GELU"),
        ([("Add", [Z, F(1)]), ("Sigmoid", [...]), ("Mul", [Z, ...])], "nor part of a GELU"),
        ([("Div", [Z, F(3)]), ("Erf", [...]), *GATE], "nor part of a GELU"),
        ([("Div", [Z, F([1.4, 1.4, 1.4, 1.3])]), ("Erf", [...]), *GATE], "nor part of a GELU"),
        ([("Tanh", [Z]), ("Pow", [..., F(3)])], "'Pow'"),
        ([("Softplus", [Z]), ("Greater", [Z, F(20)]), ("Where", [..., "x2", Z])], "'Greater'"),
        ([("Elu", [Z], {"alpha": 99.0})], "unusual constants"),
    ],
)
def test_what_is_nearly_an_activation_is_refused(tmp_path, steps, cause):
    with pytest.raises(fp.InputError, match=cause):
        loaded(between_gemms(steps), tmp_path)


@pytest.mark.parametrize("suffix", [".npz", ".onnx"])
def test_every_activation_is_saved_and_loaded(tmp_path, suffix):
    spelled = {"elu": [0.5], "softplus": [3], "gelu": [0.75, 1], "gelu_tanh": [51 / 64, 91 / 2048]}
    units = [*map(Activation, ACTIVATIONS), *map(Activation, spelled, spelled.values())] * 2
    block = fp.Block(np.linspace(-2, 2, len(units), dtype=F)[:, None])
    network = fp.Network([smooth_layer(((block, 1),), units)], "float32")
    fp.save(network, path := tmp_path / f"all{suffix}")
    x = np.linspace(-5, 5, 9)[:, None]
    assert np.array_equal(fp.load(path)(x), network(x))
    if suffix == ".onnx":
        (x,), (y,) = run(path, 50)
        assert y == pytest.approx(network(x), abs=1e-5)


@pytest.mark.parametrize(
    ("kind", "shape", "options"),
    [
        (TensorProto.INT8, (), {}),
        (TensorProto.UINT8, (32,), {"axis": 0}),
        (TensorProto.INT4, (2, 1), {"axis": 0, "block_size": 16}),
    ],
)
def test_quantised_weights_and_what_a_runtime_does_with_them(tmp_path, kind, shape, options):
    rng = np.random.default_rng(0)
    steps = [
        ("MatMul", [..., F(rng.normal(size=(2, 32)))]),
        ("Tanh", [...]),
        ("DequantizeLinear", [0, F(rng.uniform(0.01, 0.1, shape)), 0], options),
        ("MatMul", ["x2", ...]),
    ]
    model = chain(steps, ("N", 2), FLOAT, 21)
    for k, size in ((1, (32, 1)), (3, shape)):
        numbers = rng.integers(0, 8, size).ravel().tolist()
        model.graph.initializer[k].CopyFrom(helper.make_tensor(f"c{k}", kind, size, numbers))
    network, found, seen = check_against_onnxruntime(model, tmp_path)
    assert network.is_exact
    assert seen <= found.rounding < 0.05
    assert "8 bits" in str(found)


def test_quantised_integers_are_not_computed_with(tmp_path):
    steps = [("Add", [np.int8([100]), np.int8([100])]), ("Cast", [...], {"to": FLOAT})]
    with pytest.raises(fp.InputError, match="quantised integers"):
        loaded(chain([*steps, ("Add", ["x0", ...])], ("N", 1), FLOAT, 14), tmp_path)


def test_opset_6_lines_an_operand_up_from_an_axis(tmp_path):
    steps = [
        ("Sub", [..., F([1, 10])], {"broadcast": 1, "axis": 1}),
        ("PRelu", [..., F([2, 3])]),
        ("Mul", [..., F([1, -1])], {"broadcast": 1}),
        ("Dropout", [...], {"is_test": 1}),
    ]
    assert loaded(chain(steps, (1, 2, 2), FLOAT, 6), tmp_path)([0, 2, 4, 6]).tolist() == [
        -2, -1, -18, 12,
    ]  # fmt: skip
    with pytest.raises(fp.InputError, match="training mode"):
        loaded(chain([("Dropout", [...])], (1, 2), FLOAT, 6), tmp_path)
