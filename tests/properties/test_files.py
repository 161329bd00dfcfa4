"""Properties, lists of instances and result files, as the command reads and writes them."""

import csv
import gzip
import re
from fractions import Fraction

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

from foldproof import InputError, Layer, Network, TooLargeError, save, verify

NETWORK = Network([Layer.of([[1, 0], [0, 1]]), Layer.of([[1, -2]], relu=False)]).astype("float32")
"""relu(x0) − 2·relu(x1)"""
INPUTS = '(declare-input A float32 [1,2,3] "a") (declare-input B float32 [1,2] "b")'
OUTPUTS = '(declare-output U float32 [1,3,2] "u") (declare-output V float32 [1,2] "v")'
POINT = [1, 2, 3, 4, 5, 6, 7, 8]


@pytest.fixture
def onnx(tmp_path):
    save(NETWORK, tmp_path / "net.onnx")
    return tmp_path / "net.onnx"


@pytest.fixture
def tensors(tmp_path):
    """Verify version 2 on a graph in which u is a transposed and v is 10·b, with A and B fixed."""
    nodes = [
        helper.make_node("Transpose", ["a"], ["u"], perm=[0, 2, 1]),
        helper.make_node("Mul", ["b", "ten"], ["v"]),
    ]
    shapes = {"a": ["N", 2, 3], "b": ["N", 2], "u": ["N", 3, 2], "v": ["N", 2]}
    values = [helper.make_tensor_value_info(x, TensorProto.FLOAT, n) for x, n in shapes.items()]
    ten = numpy_helper.from_array(np.array(10, np.float32), "ten")
    graph = helper.make_graph(nodes, "g", values[:2], values[2:], [ten])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    (tmp_path / "g.onnx").write_bytes(model.SerializeToString())
    entries = [f"A[0, {i}, {j}]" for i in range(2) for j in range(3)] + ["B[0,0]", "B[0,1]"]
    fixed = "".join(f"(assert (== {x} {n}.0))" for x, n in zip(entries, POINT, strict=True))

    def asked(declarations, assertion="(< 0.0 1.0)"):
        text = f"(vnnlib-version <2.0>)\n(declare-network f {declarations})\n(assert {assertion})"
        (tmp_path / "p.vnnlib").write_text(text + fixed)
        return verify(tmp_path / "g.onnx", tmp_path / "p.vnnlib")

    return asked


@pytest.mark.parametrize(
    "declarations",
    [
        INPUTS + OUTPUTS,
        re.sub(' "."', "", INPUTS + OUTPUTS),
        '(declare-input B real [1,2] "b") (declare-input A real [1,2,3] "a")'
        '(declare-output V real [1,2] "v") (declare-output U real [1,3,2] "u")',
    ],
    ids=["by name", "by order", "by name in another order"],
)  # fmt: skip
def test_tensors_are_matched_with_the_graph(tensors, declarations):
    found = tensors(declarations, "(and (== U[0,2,0] 3.0) (== U[0,0,1] 4.0) (== V[0,1] 80.0))")
    assert (found.witness, found.holds_in_floats) == (tuple(POINT), True)
    assert tensors(declarations, "(!= U[0,1,0] 2.0)").answer == "unsat"
    blocks = found.as_result().replace("real", "float32")
    assert blocks.startswith("sat\n") and "\nB float32 [1,2]\n7.0\n8.0\n" in blocks
    assert "\nU float32 [1,3,2]\n1.0\n4.0\n2.0\n5.0\n3.0\n6.0\n" in blocks


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[1,3,2]", "[1,2,3]", r"line 2: U has shape \[1, 2, 3\], but the network's 'u' has"),
        ("[1,2,3]", "[1,2,4]", "line 2: the network has 8 inputs, but 10 declared"),
        ('"b"', '"c"', "line 2: the network's inputs are"),
        (' "b"', "", "with all names or none"),
        ("B float32", "B int32", "the type int32 is not supported"),
        ("V float32", "A float32", "A is declared twice"),
        ('"b")', '"b") (declare-hidden H real [1] "h")', "declare-hidden .* is not supported"),
        ('"v")', '"v")) (declare-network g (equal-to f)', "several networks"),
        ("A float32 [1,2,3]", "A float32 [6]", r"line 3: 'A\[0, 0, 0\]' is no entry of A"),
    ],
)
def test_declarations_that_do_not_fit(tensors, old, new, cause):
    with pytest.raises(InputError, match=cause):
        tensors((INPUTS + OUTPUTS).replace(old, new))


@pytest.mark.parametrize(
    ("assertion", "cause"),
    [
        ("(<= (* X_0 Y_0) 1)", "'(* ...)' is nonlinear"),
        ("(<= (/ 1 X_0) 1)", "'(/ ...)' is nonlinear"),
        ("(<= (/ X_0 0) 1)", "'(/ ...)' divides by zero"),
        ("(<= (abs X_0) 1)", "'(abs ...)' is no linear term"),
        ("(<= Y_1 1)", "'Y_1' is neither a number nor a declared variable"),
        ("(<= Y_0 0,5)", "'0,5' is neither"),
        ("(<= Y_0 nan)", "'nan' is neither"),
        ("(<= Y_0 1e999999999)", "a constant=1e999999999 is out of range"),
        ("(<= (* 1e-200 Y_0) 1e200)", "its constant is over 1e300"),
        ("(<= Y_0)", "'(<= ...)' is no condition"),
        ("(or)", "'(or ...)' is no condition"),
        ("(<= Y_0 1) (<= Y_0 2)", "'(assert ...)' is no declaration"),
        ("(<= Y_0 1", "this '(' is never closed"),
        ("(<= Y_0 1))", "')' is outside all brackets"),
        ("true) (declare-const X_2 Real", "X_2 does not fit the network, which has 2 inputs"),
        ("true) (declare-const X_1 Real", "X_1 is declared twice"),
        ("true) (declare-const Z Int", "declare X_0, X_1, ..."),
        ("true) (push 1", "'(push ...)' is no declaration"),
        pytest.param("(not " * 300, "over 200 brackets", id="deep"),
    ],
)
def test_a_bad_assertion_is_refused_with_its_line(cli, onnx, written, assertion, cause):
    assert cli("verify", onnx, written(NETWORK, "true", assertion)).refused(f"line 3: {cause}")


def test_a_property_for_another_network_or_with_a_free_input(cli, onnx, written):
    smaller = written(Network([Layer.of([[1]])]))
    assert cli("verify", onnx, smaller).refused("line 1: the network has 2 inputs, but 1 declared")
    free = written(NETWORK, "(<= 0 X_0 1)", "(<= 0 X_1)", "(<= X_0 X_1)", box=None)
    assert cli("verify", onnx, free).refused("line 1: X_1 has no upper bound")
    assert cli("verify", onnx, onnx).refused("not UTF-8 text")
    assert cli("verify", onnx).refused("NETWORK and a PROPERTY")


def test_too_many_cases_are_refused_before_they_are_made(ask):
    with pytest.raises(TooLargeError, match=r"line 15: .* limit of 10,000 cases"):
        ask(NETWORK, *(f"(or (< Y_0 {n}) (> Y_0 {n + 1}))" for n in range(60)), "(never read)")


def test_a_file_as_people_save_it(onnx, written, tmp_path):
    text = written(NETWORK, "(>= Y_0 ; (a note\n +1.)", "(= (- X_1) (- .25E0 1e-0 -1))").read_text()
    text = f"(set-logic QF_LRA)\n{text}\n(check-sat)".replace("\n", "\r\n").replace(" ", "\t")
    saved = text.encode("utf-8-sig") + "; café".encode("cp1252")
    (tmp_path / "p.vnnlib.gz").write_bytes(gzip.compress(saved))
    assert verify(onnx, tmp_path / "p.vnnlib.gz").witness == (1, Fraction(-1, 4))
    (tmp_path / "p.vnnlib.gz").write_bytes(gzip.compress(saved)[:-12])
    with pytest.raises(InputError, match="damaged"):
        verify(onnx, tmp_path / "p.vnnlib.gz")


def test_the_result_file_replays_in_onnxruntime(cli, onnx, written, tmp_path):
    path = written(NETWORK, "(<= X_1 0.7)", "(<= Y_0 -1.39)")
    outcome = cli("verify", onnx, path, "-o", tmp_path / "out", "--json")
    assert (outcome.status, outcome.json["holds_in_floats"]) == (1, True)
    answer, pairs = (tmp_path / "out").read_text().split("\n", 1)
    assert (answer, pairs[:2], pairs[-3:]) == ("sat", "((", "))\n")
    words = pairs.replace("(", " ").replace(")", " ").split()
    x0, x1, y = map(Fraction, words[1::2])
    assert words[::2] == ["X_0", "X_1", "Y_0"] and outcome.json["witness"] == [x0, x1]
    assert x1 <= Fraction(7, 10) and float(np.float32(x1)) == x1
    run = onnxruntime.InferenceSession(onnx).run(None, {"input": np.array([[x0, x1]], "f4")})
    assert run[0].item() == pytest.approx(y) and run[0].item() <= -1.39


def test_a_witness_that_floats_lose(cli, onnx, written):
    # In float32, 1 − 2·1e-9 is 1.
    outcome = cli("verify", onnx, written(NETWORK, "(= X_0 1)", "(<= X_1 1e-9)", "(< Y_0 1)"))
    assert outcome.status == 1 and "does not hold when the file is run" in outcome.out


def test_a_batch_normalisation_runs_with_its_stored_statistics(written, tmp_path):
    stored = {"scale": 3, "bias": 1, "mean": -10, "variance": 4}
    arrays = [numpy_helper.from_array(np.array([x], "f4"), name) for name, x in stored.items()]
    node = helper.make_node("BatchNormalization", ["x", *stored], ["y"], epsilon=0.0)
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, 1]) for name in "xy")
    graph = helper.make_graph([node], "g", [x], [y], arrays)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    (tmp_path / "g.onnx").write_bytes(model.SerializeToString())
    path = written(Network([Layer.of([[1]])]), "(= X_0 0)", "(< 15.99 Y_0 16.01)")
    assert verify(tmp_path / "g.onnx", path).holds_in_floats


def test_a_list_of_instances(cli, onnx, written, tmp_path):
    written(NETWORK, "(> Y_0 1)", name="no.vnnlib")
    written(NETWORK, "(>= Y_0 1)", name="yes.vnnlib")
    save(NETWORK, tmp_path / "packed.onnx.gz")
    rows = "net.onnx,no.vnnlib,30\n\npacked.onnx, yes.vnnlib,30.0\nnet.onnx,lost.vnnlib,30\n"
    (tmp_path / "instances.csv").write_text(f"{rows}\"[('f', 'net.onnx')]\",yes.vnnlib,30")
    outcome = cli("verify", tmp_path / "instances.csv", "-o", tmp_path / "out", "--json")
    answers = ["unsat", "sat", "error", "sat"]
    assert [x["answer"] for x in outcome.json["instances"]] == answers
    assert outcome.json["summary"] == {"unsat": 1, "sat": 2, "unknown": 0, "error": 1}
    assert outcome.status == 2 and "lost.vnnlib" in outcome.err
    assert [(tmp_path / f"out/{n}.result").read_text().split()[0] for n in (1, 2, 3, 4)] == answers
    table = csv.DictReader((tmp_path / "out/results.csv").read_text().splitlines())
    assert [row["answer"] for row in table] == answers

    (tmp_path / "instances.csv").write_text("onnx,vnnlib,timeout\nnet.onnx,no.vnnlib,30")
    outcome = cli("verify", tmp_path / "instances.csv")
    assert outcome.status == 0 and "1 unsat, 0 sat, 0 unknown, 0 error" in outcome.out
    (tmp_path / "instances.csv").write_text("net.onnx,no.vnnlib,30\nnet.onnx,no.vnnlib,soon")
    assert cli("verify", tmp_path / "instances.csv").refused("line 2: ")
