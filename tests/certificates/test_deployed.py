"""The verdict on an ONNX file is about the file as it runs."""

import hashlib
import math
import pickle
import shlex
from fractions import Fraction

import numpy as np
import onnxruntime
import pytest

import foldproof as fp

from ..network.onnx_graphs import DOUBLE, FLOAT, HALF, chain, loaded

UNIT, RELU = fp.Box((0, 1)), ("Relu", [...])


def gemm(weight, bias=0, dtype="f4"):
    return "Gemm", [..., np.array([[weight]], dtype), np.array([bias], dtype)]


SHIFTED = [gemm(1, 1000), RELU, gemm(1, -1000)]


@pytest.fixture
def shifted(tmp_path):
    """relu(x + 1000) − 1000, which is x in exact arithmetic and errs by 2⁻¹⁵ in float32."""
    loaded(chain(SHIFTED, ("N", 1), FLOAT), tmp_path)
    return tmp_path / "model.onnx"


@pytest.mark.parametrize(
    ("steps", "slope", "most"),
    [
        (SHIFTED, 1, 4e-4),
        ([("Add", [..., np.float32(1000)]), ("Sub", [..., np.float32(1000)]), RELU], 1, 4e-4),
        ([gemm(0.9), RELU, ("Cast", [...], {"to": HALF})], 0.9, 5e-4),
        ([("Mul", [np.float32(0.1), np.float32(7.3)]), ("Mul", ["x0", ...])], 0.73, 1e-6),
    ],
)
def test_the_total_covers_what_onnxruntime_does(tmp_path, steps, slope, most):
    model = chain(steps, ("N", 1), FLOAT)
    model.graph.output[0].type.tensor_type.elem_type = HALF if slope == 0.9 else FLOAT
    x = np.linspace(0, 1, 10_007)[:, None]
    (y,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x0": x.astype("f4")})
    seen = np.abs(y - slope * x).max()
    found = fp.certify(loaded(model, tmp_path), f"{slope}*x", domain=UNIT)
    assert found.upper < seen <= found.deployed_upper < most
    assert (found.verdict(0.99 * seen), found.verdict(most)) == ("undecided", "certified")
    assert "float64" not in str(found)


def test_the_command_says_which_arithmetic_it_judges(cli, shifted):
    question = "certify", shifted, "--target", "x", "--box", "0,1", "--max-error"
    for more, status, line in [
        (["1e-6"], 3, "undecided as deployed, with rounding"),
        (["1e-3"], 0, "certified as deployed, with rounding"),
        (["1e-6", "--exact-arithmetic"], 0, "certified in exact arithmetic"),
    ]:
        outcome = cli(*question, *more)
        assert (outcome.status, outcome.out.endswith(f"{line}\n")) == (status, True)
    document = cli(*question, "1e-6", "--json").json
    assert document["upper"] == 0 and 2**-15 < document["deployed_upper"] < 1e-3
    assert document["arithmetic"] == "deployed" and "--exact-arithmetic" in document["notes"][-1]


@pytest.mark.parametrize("name", ["line.npz", "line.onnx", "line.onnx.gz"])
def test_the_json_names_the_file_and_the_release(cli, tmp_path, name):
    fp.save(fp.identity(1), path := tmp_path / name)
    for more in ([], ["--at", "0.5"]):
        document = cli("certify", path, "--target", "x", "--box", "0,1", "--json", *more).json
        assert (document["file"], document["version"]) == (str(path), fp.__version__)
        assert document["sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()


def test_python_gives_the_verdict_of_the_command(shifted):
    network = pickle.loads(pickle.dumps(fp.load(shifted)))

    def verdict(network, target="x", **options):
        return fp.certify(network, target, domain=UNIT, max_error=1e-6, **options).verdict(1e-6)

    assert verdict(network) == "undecided"
    assert verdict(network, exact_arithmetic=True) == "certified"
    assert verdict(fp.Network(network.layers)) == "certified"
    assert verdict(fp.identity(1), shifted) == "undecided"
    assert verdict(network, shifted) == "certified"


def test_a_refutation_holds_however_the_file_rounds(cli, shifted):
    """The exact error is 1e-5, which rounding could hide, or else 1e-2."""
    for gap, more, status in [
        ("1e-5", [], 3),
        ("1e-5", ["--exact-arithmetic"], 1),
        ("1e-2", [], 1),
    ]:
        question = "certify", shifted, "--target", f"x + {gap}", "--box", "0,1", *more
        outcome = cli(*question, "--max-error", "1e-6", "--json")
        assert (
            outcome.status == cli(*question, "--max-error", "1e-6", "--at", "0.5").status == status
        )
        if status == 1:
            assert cli(*shlex.split(outcome.json["replay"])[1:]).status == 1


def test_each_output_has_its_own_rounding(cli, tmp_path):
    """The first errs more in exact arithmetic, at 0, but only the second is sure to, at 1."""
    steps = [("Add", [..., np.float32([1e6, 0])]), RELU, ("Sub", [..., np.float32([1e6, 0])])]
    network = loaded(chain(steps, ("N", 1), FLOAT), tmp_path)
    targets = "--target", "0.02 + 0.98*x", "--target", "0.99*x", "--box", "0,1"
    outcome = cli("certify", tmp_path / "model.onnx", *targets, "--max-error", "0.005", "--json")
    assert outcome.status == cli(*shlex.split(outcome.json["replay"])[1:]).status == 1
    assert fp.certify(network.output(1), "x", domain=UNIT).deployed_upper < 1e-6
    assert fp.certify(network.output(0), "x", domain=UNIT).deployed_upper > 2**-5


def test_overflow_certifies_nothing(tmp_path):
    steps = [gemm(128, dtype="f2"), RELU, gemm(1 / 128, dtype="f2")]
    network = loaded(chain(steps, ("N", 1), HALF), tmp_path)
    found = fp.certify(network, "x", domain=fp.Box((0, 1000)), max_error=100)
    assert (found.verdict(100), found.as_dict()["deployed_upper"]) == ("undecided", None)
    assert "overflow" in found.notes[-1]
    assert fp.certify(network, "x", domain=fp.Box((0, 500))).verdict(100) == "certified"
    assert fp.certify(network, "max(x, 0)", domain="all").verdict(100) == "undecided"


def test_the_input_is_rounded_and_may_underflow(tmp_path):
    network = loaded(chain([gemm(2**14, dtype="f2")], ("N", 1), HALF), tmp_path)
    found = fp.certify(network, "16384*x", domain=fp.Box((0, 2**-25)))  # all of it rounds to 0
    assert found.upper == 0 and found.deployed_upper >= 2**-11


def test_a_clip_at_the_largest_float32_acts_in_float64(tmp_path):
    end = float(np.finfo("f4").max)
    for bounds in (["", end], [0.0, end], [-end, end]):
        network = loaded(chain([("Clip", [..., *bounds])], ("N", 1), DOUBLE), tmp_path)
        assert fp.certify(network, "x", domain=fp.Box((0, 1e39))).lower > 6e38
        assert fp.certify(network, "x", domain=UNIT).deployed_upper < 1e-12


@pytest.mark.parametrize(
    ("measure", "target", "exact", "least"),
    [
        ("max_output", "0", 5, 2**-15),
        ("min_output", "0", 1, 2**-15),
        ("l2_error", "x", 0, 2 * 2**-15 / math.sqrt(3)),
        ("relative_error", "x", 0, 2**-15 / 1.01),
    ],
)
def test_other_measures_take_their_rounding_in(shifted, measure, target, exact, least):
    def verdict(limit):
        box, network = fp.Box((1, 5)), fp.load(shifted)
        options = {"measure": measure, "max_error": limit, "time_limit": 0.5}
        return fp.certify(network, target, domain=box, **options).verdict(limit)

    assert (verdict(exact + least / 2), verdict(exact + 0.01)) == ("undecided", "certified")
    if exact:
        assert (verdict(exact - least / 2), verdict(exact - 0.01)) == ("undecided", "refuted")


def test_a_slope_is_judged_only_in_exact_arithmetic(cli, shifted):
    question = "certify", shifted, "--box", "0,1", "--measure", "lipschitz", "--max-error"
    assert [cli(*question, limit).status for limit in (0.5, 2)] == [3, 3]
    assert [cli(*question, limit, "--exact-arithmetic").status for limit in (0.5, 2)] == [1, 0]


def test_the_work_goes_on_until_the_total_meets_the_limit(tmp_path):
    rng, shapes = np.random.default_rng(0), [(32, 3), (32, 32), (32, 32), (1, 32)]
    layers = [fp.Layer.of(rng.normal(size=s) / 3, rng.normal(size=s[0])) for s in shapes[:-1]]
    last = fp.Layer.of(rng.normal(size=shapes[-1]), relu=False)
    fp.save(fp.Network([*layers, last]).astype("float32"), tmp_path / "dense.onnx")
    network, box = fp.load(tmp_path / "dense.onnx"), fp.Box(*[(-3, 3)] * 3)
    tight = fp.certify(network, "x1*x2", domain=box, within=1 + 1e-7)
    for share in (1.5, 0.9):  # the second needs a sharper bound on the rounding too
        limit = tight.upper + share * tight.rounding
        found = fp.certify(network, "x1*x2", domain=box, max_error=limit)
        assert found.verdict(limit) == "certified" and found.deployed_upper <= limit


def test_an_enclosure_on_the_way_is_judged_as_deployed_too(shifted):
    seen = []
    fp.certify(fp.load(shifted), "x", domain=UNIT, progress=seen.append)
    assert seen and all(found.verdict(1e-6) == "undecided" for found in seen)


def test_a_weight_that_is_no_float_runs_as_the_nearest(tmp_path):
    third = fp.Block([[1 / 3]], radius=fp.Block([[2**-55]]), exact={(0, 0): Fraction(1, 3)})
    network = fp.Network([fp.Layer(((third, 1),), relu=False)])
    found = fp.certify(network, "x/3", domain=UNIT)
    assert Fraction(1, 3) - Fraction(1 / 3) < found.rounding <= found.deployed_upper < 1e-15
    fp.save(network, tmp_path / "third.onnx")
    assert fp.load(tmp_path / "third.onnx").evaluate_exact([1]) == (Fraction(1 / 3),)


def test_out_of_time_no_rounding_is_claimed(shifted):
    found = fp.certify(fp.load(shifted), "x", domain=UNIT, max_error=1, time_limit=1e-9)
    assert (found.verdict(1), found.deployed_upper) == ("undecided", math.inf)
