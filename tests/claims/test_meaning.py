"""A claim means the same to its instances, to its proof and to its reader."""

import math

import pytest
import sympy

import foldproof as fp
from foldproof.network.stand_ins import Unknown
from foldproof.proofs import show

m, k = sympy.symbols("m k", integer=True, positive=True)
a, r, R = sympy.symbols("a r R", real=True)
f = sympy.Function("f")
EVERY = {m: fp.Integers(1, tried=2)}


def checked(bounds, **parts):
    return fp.check(fp.Claim("c", bounds=bounds, **{"domain": fp.Box((0, 1))} | parts))["c"]


def at_zero(f):
    return fp.affine([[0]], [f(0)])


def test_a_parameter_r_is_not_taken_for_the_norm():
    parts = {"parameters": {r: fp.Reals(0, 1)}, "build": lambda r: fp.affine([[0]], [r * r])}
    assert checked({"error": 0}, target=lambda r: f"{r}*r", **parts).verdict == "refuted"
    assert checked({"error": 0}, target=lambda r: f"({r})^2 + 0*x", **parts).verdict == "proved"


def test_a_function_on_a_cube_is_not_taken_for_one_of_its_first_input():
    # The length of the input is 1-Lipschitz, and errs by √2 at (1, 1).
    parts = {"build": lambda f: fp.affine([[0, 0]], [f(0)]), "target": f}
    result = checked({"error": 1}, parameters={f: fp.Lipschitz(1)}, **parts)
    assert result.verdict == "undecided" and "a side for each input" in result.summary


def test_a_target_is_not_handed_the_text_of_a_member():
    flat = {f: fp.Lipschitz(1, flat_outside=(0, 1))}
    with pytest.raises(fp.InputError, match="give target=f"):
        checked({"error": 1}, parameters=flat, build=at_zero, target=lambda f: f)


@pytest.mark.parametrize("slope", [sympy.E, sympy.Max(m, 2), sympy.ceiling(m / 2)])
def test_the_constant_of_a_class_may_be_any_formula(slope):
    parts = {"parameters": EVERY | {f: fp.Lipschitz(slope)}, "build": at_zero, "target": f}
    assert checked({"error": slope}, **parts).verdict == "proved"
    if not slope.has(sympy.ceiling):
        assert checked({"error": slope / 2}, **parts).verdict == "refuted"


def test_a_hypothesis_may_not_hold_a_symbol_that_a_case_derives():
    cases = [fp.Where([], fp.relu, derived={k: m})]
    with pytest.raises(fp.InputError, match="a symbol that a case derives"):
        checked({"neurons": 1}, parameters=EVERY, hypotheses=[k >= 2], cases=cases)


def test_an_order_is_not_proved_for_want_of_large_values():
    parts = {"parameters": EVERY | {a: fp.Reals(0, 1)}, "measures": {"q": 1 / a}}
    result = checked({"q": fp.order(1)}, hypotheses=[a > 0, m <= 10], **parts)
    assert result.verdict == "undecided" and "large values" in result.summary


def test_one_case_of_an_order_needs_no_large_values():
    cases = [fp.Where([m <= 3], lambda: fp.relu()), fp.Where([], lambda m: fp.repeat(fp.relu(), m))]
    parts = {"parameters": EVERY, "hypotheses": [m >= 2], "cases": cases}
    assert checked({"layers": fp.order(m - 2)}, **parts).verdict == "proved"


def test_an_output_with_no_floor_is_below_every_float():
    parts, far = {"build": fp.identity, "domain": fp.Space()}, -(sympy.S(10) ** 400)
    assert checked({"min_output": fp.at_least(far)}, **parts).verdict != "certified"
    assert checked({"min_output": far}, **parts).verdict != "refuted"


def test_a_radius_of_zero_is_not_replaced_by_that_of_the_domain():
    parts = {"parameters": {R: [0]}, "build": lambda R: fp.affine([[R]]), "target": "R*r"}
    with pytest.raises(fp.InputError, match="radius"):
        checked({"error": 0}, **parts)


def test_pieces_are_those_of_the_network_and_not_of_its_difference_from_the_target():
    bend = fp.relu([[1]], [-0.5])
    result = checked({"pieces": fp.exactly(2)}, build=lambda: bend, target=bend, output=1)
    assert result.verdict == "certified"


def test_a_builder_that_sets_a_count_of_zero_apart_is_asked_there():
    def build(m):
        count = math.ceil(abs(m - 5) / 2)
        stages = fp.repeat(fp.relu(), count)
        return stages if count else fp.relu()

    parts = {"parameters": {m: fp.Integers(1)}, "build": build, "domain": fp.Box((-1, 1))}
    assert checked({"min_output": fp.at_least(0)}, **parts).verdict == "undecided"


def test_a_bound_with_a_sum_is_left_open():
    parts = {"parameters": EVERY, "measures": {"q": sympy.Sum(k, (k, 1, m))}}
    assert checked({"q": m * m}, **parts).verdict == "undecided"


def test_a_proof_for_the_listed_values_does_not_answer_for_one_that_is_set():
    parts = {"parameters": EVERY | {k: [1]}, "measures": {"q": (k - 1) * m}}
    claim = fp.Claim("c", bounds={"q": 10**6}, **parts)
    assert fp.check(claim, grid={"k": 1}).verdict == "proved"
    assert fp.check(claim, grid={"k": 7}).verdict == "undecided"


@pytest.mark.parametrize(
    ("name", "target"),
    [("e", "e*x"), ("pi", ["pi*x"]), ("r", "r"), ("x1", "x1"), ("e", fp.over_inputs("sum", "e*x"))],
)
def test_a_letter_of_a_target_cannot_be_a_parameter_too(name, target):
    parts = {"parameters": {sympy.Symbol(name): [2]}, "build": lambda: fp.affine([[2]])}
    with pytest.raises(fp.InputError, match=f"rename the parameter {name}"):
        checked({"error": 0}, target=target, **parts)
    assert checked({"error": 0}, target="20e-1*x", **parts).verdict == "certified"


def test_an_order_in_two_counts_is_refuted_along_a_curve():
    parts = {"parameters": EVERY | {k: fp.Integers(1, tried=2)}, "measures": {"q": m * k}}
    assert checked({"q": fp.order(m + k)}, **parts).summary.endswith("along m = t, k = t")


def test_a_theorem_on_a_letter_that_is_not_real_is_not_proved():
    u = sympy.Symbol("u", imaginary=True)
    square = show(sympy.Ge(u**2, 0, evaluate=False))
    found = fp.check(fp.Theorem("t", steps=lambda: [square]))["t"]
    assert found.verdict == "undecided" and "not to be real" in found.summary


def test_only_a_side_of_no_width_is_printed_as_a_point():
    assert str(fp.Box((2, 2))) == "{2}"
    assert str(fp.Box((1, "1.0000000000000000000000001"))).startswith("[1, 1")
    a, b = map(Unknown, sympy.symbols("a b", real=True))
    assert str(fp.Box((a, b), (a, a))) == "[a, b] × {a}"
