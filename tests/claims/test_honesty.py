"""No verdict says more than was shown."""

import math
import runpy
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import sympy

import foldproof as fp
from foldproof.certificates.measures import MEASURES

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples/yarotsky.py"))
square, m = EXAMPLE["square_network"], EXAMPLE["m"]
n, e = sympy.symbols("n e")
KNOTS = np.linspace(0, 1, 5)[:, None]  # the square is exact at these from m = 2 on


def measured(rule, bound, **parts):
    parts = {"parameters": {m: [2, 3]}, "build": square} | parts
    return fp.check(fp.Claim("c", measures={"L2": rule}, bounds={"L2": bound}, **parts))["c"]


def by_hand(network):
    x = KNOTS.T
    for layer in network.layers:
        x = np.dot(layer.weights.toarray(), x) + layer.bias[:, None]
        x = x * (x > 0) if layer.relu else x
    return math.sqrt(np.mean((x - KNOTS.T**2) ** 2))


def test_a_bare_function_decides_nothing():
    for bound in (1e-12, fp.at_least(1e-12)):  # the true value is 4^−m/√30, and the samples give 0
        result = measured(by_hand, bound)
        assert {row["verdict"] for row in result.rows()} == {result.verdict} == {"undecided"}
        assert "sampled" in result.label and "exact_measure" in str(result)


def test_samples_that_the_builder_took_certify_nothing():
    seen = {}

    def build(m):
        seen[m] = by_hand(square(m))
        return square(m)

    assert measured(lambda m: seen[m], 1e-12, build=build).verdict == "undecided"


def test_a_formula_is_no_better_than_the_function_that_derives_its_symbol():
    def sampled(m):
        return Fraction(by_hand(square(m)))

    assert measured(2 * e, 1e-12, derived={e: sampled}).verdict == "undecided"
    vouched = measured(2 * e, 1, derived={e: fp.exact_measure(lambda m: 1 / m)})
    assert (vouched.verdict, vouched.trusted) == ("certified", ("L2",))


def test_only_a_sampled_maximum_refutes():
    def error(network):  # at the middle of a piece, where it is 4^−m/4
        return abs(network([[1 / 8]])[0] - 1 / 64)

    # As a root mean square, one point overshoots the true 4^−m/√30 = 0.0114.
    assert measured(error, 0.012).verdict == "undecided"
    verdicts = [measured(fp.sampled_max(error), x).verdict for x in (0.012, 1, fp.exactly(1))]
    assert verdicts == ["refuted", "undecided", "undecided"]


@pytest.mark.parametrize(
    "rule",
    [
        lambda network: max(abs(layer.weights).max() for layer in network.layers),
        lambda network: fp.certify(network, "x^2", domain=fp.Box((0, 1))).upper,
    ],
)
@pytest.mark.parametrize(("bound", "verdict"), [(1, "certified"), (0.001, "refuted")])
def test_a_measure_that_reads_the_weights_says_what_it_rests_on(rule, bound, verdict):
    result = measured(fp.exact_measure(rule), bound)
    assert (result.verdict, result.as_dict()["trusted"]) == (verdict, ["L2"])
    for output in (result.summary, result.label, str(result).splitlines()[0], repr(result)):
        assert "rests on the claim's own function for L2" in output
    assert {row["label"] for row in result.rows()} == {f"{verdict}, on trust"}


def test_a_formula_rests_on_nothing():
    assert measured(m, m).caveats == ()


@pytest.mark.parametrize(("last", "verdict"), [(-0.3, "undecided"), (-0.31, "refuted")])
def test_weights_that_cancel_only_in_exact_numbers_refute_no_zero(last, verdict):
    parts = {"build": lambda: fp.relu([[0.1, 0.2, last]])}
    result = measured(
        fp.exact_measure(lambda network: network.layers[0].weights.sum()), fp.exactly(0), **parts
    )
    assert result.verdict == verdict


def test_an_order_that_is_only_measured_leaves_the_claim_open():
    claim = fp.Claim(
        "c",
        parameters={n: [2**k for k in range(6, 12)]},
        build=lambda n: fp.relu(np.ones((n * n.bit_length(), 1))),
        bounds={"layers": 1, "neurons": fp.order(n)},
    )
    (result,) = fp.check(claim)
    assert (result.verdict, result.as_dict()["measured"]) == ("undecided", ["neurons"])
    assert "the order of neurons is only measured" in result.summary


def ramp(bound, **parts):
    parts = {"build": lambda: fp.relu(), "target": "0*x", "domain": fp.Box((0, 1))} | parts
    return fp.Claim("ramp", bounds={"error": bound}, **parts)


@pytest.mark.parametrize("bound", [1.5, fp.at_least(1.5), fp.exactly(2)])
def test_an_exact_value_that_no_witness_reaches_decides_nothing(monkeypatch, bound):
    right = fp.certify
    monkeypatch.setattr(
        "foldproof.certificates.certify",
        lambda *given, **more: replace(right(*given, **more), upper=2.0, exact=Fraction(2)),
    )
    assert fp.check(ramp(bound)).verdict == "undecided"


def test_values_that_print_alike_are_all_checked():
    networks = [fp.relu([[1]]), fp.relu([[5]])]
    assert repr(networks[0]) == repr(networks[1])
    assert fp.check(ramp(2, parameters={n: networks}, build=lambda n: n)).verdict == "refuted"


def test_two_claims_may_not_share_an_id():
    good, bad = ramp(1), ramp(0.5)
    assert len(fp.check(good, good)) == 1
    for pair in ((good, bad), (replace(good, id="eq-24"), "eq-24")):
        with pytest.raises(fp.InputError, match="two claims called"):
            fp.check(*pair)


def test_a_hint_is_tried_and_never_believed():
    for hint in ([0.0], [1.0], [7.0]):
        found = [fp.check(ramp(x, hint=lambda hint=hint: hint)).verdict for x in (0.5, 1)]
        assert found == ["refuted", "certified"]


def test_a_users_argument_rests_on_its_function():
    argument = fp.Argument("mine", run=lambda: fp.Evidence(fp.Verdict.CERTIFIED, "trust me"))
    assert "own function" in fp.check(argument)["mine"].label
    forged = fp.Evidence(fp.Verdict.PROVED, "trust me", proof=fp.proofs.Proof(()))
    with pytest.raises(fp.InputError, match="Theorem"):
        fp.check(fp.Argument("mine", run=lambda: forged))


def test_a_target_by_name():
    tent = fp.compose(fp.relu([[-1, -1]], [2]), fp.relu([[1], [-1]]))  # (2 − |x|)₊
    parts = {"build": lambda: tent, "target": "tent"}
    assert fp.check(ramp(1e-9, domain=fp.Ball(2), **parts)).verdict == "certified"
    assert fp.check(ramp(0.9, domain=fp.Ball(1), **parts)).verdict == "refuted"


def test_a_count_as_a_bound():
    size = fp.count("norm", design="tight").sizes["neurons"]
    claim = fp.Claim(
        "count",
        parameters={fp.d: [2, 3, 7], fp.R: [1], fp.delta: [0.01]},
        build=lambda d, R, delta: fp.build("norm", d=d, radius=R, delta=delta, design="tight"),
        bounds={"neurons": fp.exactly(size)},
    )
    assert fp.check(claim).verdict == "certified"


def clipped():
    return fp.compose(fp.affine([[1, -1]]), fp.relu([[1], [1]], [0, -1]))  # min(x, 1) for x ≥ 0


def test_a_formula_in_r_is_not_frozen_at_a_default_radius():
    parts = {"target": "r", "domain": fp.Box((0, 3))}
    assert fp.check(ramp(0.01, build=clipped, **parts))["ramp"].point == (3,)
    assert fp.check(ramp(0.01, **parts)).verdict == "certified"
    (result,) = fp.check(ramp(0.01, build=clipped, target=fp.profile("r"), domain=parts["domain"]))
    assert "reaches past the profile" in str(result)


@pytest.mark.parametrize("target", ["tent", "R - r"])
def test_text_takes_its_radius_from_the_parameter(target):
    def tent(R):
        return fp.compose(fp.relu([[-1, -1]], [R]), fp.relu([[1], [-1]]))

    parts = {"parameters": {fp.R: [1, 2]}, "build": tent, "target": target}
    for domain in (fp.Ball(5), "ball", "all"):
        assert fp.check(ramp(1e-9, domain=domain, **parts)).verdict == "certified"


@pytest.mark.parametrize(
    ("parts", "error"),
    [
        ({"target": ["x1", "x2 + x3/2"]}, 0.5),
        ({"target": "x1/4", "output": 1}, 0.75),
        ({"target": fp.relu([[1, 0, 0], [0, 3, 1]])}, 2),
    ],
)
def test_several_outputs_and_inputs(parts, error):
    parts |= {"build": lambda: fp.relu([[1, 0, 0], [0, 1, 1]]), "domain": fp.Box(*[(0, 1)] * 3)}
    found = [fp.check(ramp(round(error * x, 3), **parts)).verdict for x in (0.98, 1.02)]
    assert found == ["refuted", "certified"]


@pytest.mark.parametrize(("angle", "verdict"), [(math.pi / 2, "undecided"), (1.57, "refuted")])
def test_a_zero_that_was_rounded_refutes_no_count_of_weights(angle, verdict):
    network = fp.relu([[math.cos(angle), math.sin(angle)]])
    assert fp.check(fp.Claim("c", build=lambda: network, bounds={"weights": 1})).verdict == verdict


def test_a_refutation_at_a_value_that_the_claim_does_not_list_says_so():
    claim = ramp(n, parameters={n: [0.5, 2]})
    listed, other = (fp.check(claim, grid={"n": x})["ramp"] for x in (0.5, 0.25))
    assert (listed.label, other.label) == (
        "refuted",
        "refuted (the claim does not list this value of n)",
    )


@pytest.mark.parametrize(
    ("bound", "verdict"),
    [(0.2, "certified"), (0.1, "undecided"), (0.09, "refuted"), (fp.at_least(0.2), "refuted")],
)
def test_a_new_measure_of_certify_is_one_row(monkeypatch, bound, verdict):
    monkeypatch.setitem(MEASURES, "twin", MEASURES["error"])
    # The stored 0.1 is a little more than a tenth.
    claim = replace(ramp(1, build=lambda: fp.relu([[0.1]])), bounds={"twin": bound})
    assert fp.check(claim).verdict == verdict
