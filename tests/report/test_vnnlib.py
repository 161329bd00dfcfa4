import csv
import re
import runpy
from fractions import Fraction
from itertools import product
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from vnnlib import parse_query_file

from foldproof import verify_instances
from foldproof.network import load
from foldproof.report import vnnlib
from foldproof.report.vnnlib import write_benchmark

Program = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "big_m.py"))["Program"]
SMALL = ("--d", "2,3", "--folds", "4", "--margin", "0.1")


@pytest.fixture(scope="module")
def benchmark(tmp_path_factory):
    root = tmp_path_factory.mktemp("benchmark")
    return root, write_benchmark(root, d=[2, 3, 4, 64], folds=[3, 8], margins=[0.1, 1e-4])


def question(path):
    """The sides and the threshold. Each line must have a form that every parser reads."""
    declared, bounds = [], {}
    for line in path.read_text().splitlines():
        if match := re.fullmatch(r"\(assert \(([<>])= ([XY]_\d+) (-?\d+\.\d+)\)\)", line):
            bounds[match[2], match[1]] = Fraction(match[3])
        elif line and not line.startswith(";"):
            declared.append(re.fullmatch(r"\(declare-const (\w+) Real\)", line)[1])
    assert declared == [*(f"X_{i}" for i in range(len(declared) - 1)), "Y_0"]
    assert len(bounds) == 2 * len(declared) - 1
    return [(bounds[x, ">"], bounds[x, "<"]) for x in declared[:-1]], bounds["Y_0", ">"]


def test_the_layout_is_vnn_comp_s(benchmark):
    root, instances = benchmark
    rows = list(csv.reader((root / "instances.csv").read_text().splitlines()))
    assert rows == [[x.onnx, x.vnnlib, "60"] for x in instances]
    assert len({x.vnnlib for x in instances}) == 32
    assert sum(x.answer == "sat" for x in instances) == 16
    answers = csv.DictReader((root / "answers.csv").read_text().splitlines())
    assert [(x["vnnlib"], x["answer"]) for x in answers] == [
        (x.vnnlib, x.answer) for x in instances
    ]


def test_each_counterexample_holds_exactly_and_in_onnxruntime(benchmark):
    root, instances = benchmark
    for instance in instances:
        assert (instance.counterexample is not None) == (instance.answer == "sat")
        if instance.counterexample:
            sides, threshold = question(root / instance.vnnlib)
            text = (root / instance.counterexample).read_text()
            *point, output = map(Fraction, re.findall(r"\([XY]_\d+ (\S+?)\)", text))
            assert all(low <= x <= high for x, (low, high) in zip(point, sides, strict=True))
            assert load(root / instance.onnx).evaluate_exact(point)[0] >= output >= threshold
            session = onnxruntime.InferenceSession(root / instance.onnx)
            assert session.get_inputs()[0].shape == [1, instance.d]
            found = session.run(None, {"input": np.array([point], np.float32)})[0].item()
            assert found >= threshold and found == pytest.approx(float(output), rel=1e-5)


def test_the_answers_and_margins_agree_with_highs(benchmark):
    root, instances = benchmark
    maxima = {}
    for instance in (x for x in instances if x.neurons <= 40):
        sides, threshold = question(root / instance.vnnlib)
        if instance.onnx not in maxima:
            program = Program()
            inputs = [program.variable(float(low), float(high)) for low, high in sides]
            (output,) = program.add_network(load(root / instance.onnx), inputs)
            maxima[instance.onnx] = program.maximum({output: 1})
        maximum = maxima[instance.onnx]
        assert instance.lower - 1e-5 <= maximum <= instance.upper + 1e-5
        gap = (threshold - maximum) / maximum * (1 if instance.answer == "unsat" else -1)
        assert gap >= instance.margin - 1e-5
    assert len(maxima) == 4


def test_no_corner_reaches_an_unsat_threshold(benchmark):
    root, instances = benchmark
    for instance in (x for x in instances if x.d <= 4 and x.answer == "unsat"):
        sides, threshold = question(root / instance.vnnlib)
        network = load(root / instance.onnx)
        assert max(network.evaluate_exact(corner)[0] for corner in product(*sides)) < threshold


def test_version_2_asks_the_same_and_the_vnnlib_package_accepts_it(benchmark):
    root, instances = benchmark
    rows = csv.reader((root / "instances2.csv").read_text().splitlines())
    for (onnx, path, _), instance in zip(rows, instances, strict=True):
        (network,) = parse_query_file(str(root / path)).networks
        assert onnx == instance.onnx and list(network.inputs[0].shape) == [1, instance.d]
        first, second = ((root / x).read_text() for x in (instance.vnnlib, path))
        renamed = re.sub(r"_(\d+)", r"[0,\1]", first)
        assert re.findall(r"\(assert.*", renamed) == re.findall(r"\(assert.*", second)


@pytest.mark.parametrize("name", ["instances.csv", "instances2.csv"])
def test_verify_finds_the_certified_answers(tmp_path, name):
    instances = write_benchmark(tmp_path, d=[2, 4], folds=[5], margins=[1e-3])
    assert [x.answer for x in verify_instances(tmp_path / name)] == [x.answer for x in instances]


def test_the_answers_follow_the_weights(tmp_path, monkeypatch):
    from foldproof.network.calculus import scale

    build = vnnlib.build
    monkeypatch.setattr(vnnlib, "build", lambda *a, **k: scale(build(*a, **k), 3))
    for instance in write_benchmark(tmp_path, d=[4], folds=[5], margins=[0.01]):
        assert instance.threshold == pytest.approx(
            6.06 if instance.answer == "unsat" else 5.94, 1e-5
        )


def test_the_seed_fixes_every_file(cli, tmp_path):
    def written(name, seed):
        assert cli("vnnlib", "-o", tmp_path / name, *SMALL, "--seed", seed).status == 0
        return [path.read_bytes() for path in sorted((tmp_path / name).rglob("*.*"))]

    first = written("a", 1)
    assert first == written("a", 1) == written("deep/b", 1) != written("c", 2)


def test_json_lists_the_instances(cli, tmp_path):
    listed = cli("vnnlib", "-o", tmp_path, *SMALL, "--time-limit", 5, "--json").json["instances"]
    assert [(x["d"], x["answer"]) for x in listed] == list(product([2, 3], ["sat", "unsat"]))
    assert (tmp_path / "instances.csv").read_text().endswith(",5\n")


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [
        ("--d", "1", "use 2 or more"),
        ("--d", "2,100000", "too large for dense"),
        ("--folds", "2", "use 3 or more"),
        ("--folds", "99", "finer than float32"),
        ("--margin", "1e-6", "between 0.0001 and 0.5"),
        ("--margin", "wide", "not a number"),
        ("--seed", "-1", "use 0 or more"),
    ],
)
def test_bad_options_write_nothing(cli, tmp_path, option, value, cause):
    assert cli("vnnlib", "-o", tmp_path / "new", option, value).refused(cause)
    assert not (tmp_path / "new").exists()


def test_other_people_s_files_are_kept(cli, tmp_path):
    (tmp_path / "instances.csv").write_text("mine")
    assert cli("vnnlib", "-o", tmp_path, *SMALL).refused("another benchmark")
    assert cli("vnnlib", "-o", tmp_path / "instances.csv", *SMALL).refused("cannot make")
    assert (tmp_path / "instances.csv").read_text() == "mine"
