"""The public way to state a claim. The ramp a·x misses the target 0 on [0, 1] by exactly a."""

import json
from fractions import Fraction

import pytest
import sympy

import foldproof as fp
from foldproof.network.calculus import affine, compose, relu, repeat

a, b = sympy.symbols("a b")


def ramp(a):
    return relu([[float(a)]])


def claim(**changes):
    parts = {
        "parameters": {a: range(1, 4)},
        "build": ramp,
        "target": "0*x",
        "domain": fp.Box((0, 1)),
        "bounds": {"error": a},
    }
    return fp.Claim("ramp", **parts | changes)


def checked(**changes):
    return fp.check(claim(**changes))["ramp"]


def counting(rule, bound, **parts):
    """A claim on a formula alone, so that a long search is quick."""
    stated = fp.Claim("count", measures={"it": rule}, bounds={"it": bound}, **parts)
    return fp.check(stated)["count"]


@pytest.mark.parametrize(
    ("bound", "verdict"),
    [
        (a, "certified"),
        (fp.exactly(a), "certified"),
        (fp.at_least(a), "certified"),
        (fp.below(a), "refuted"),
        (fp.exactly(a + 1), "refuted"),
        (a - sympy.Rational(1, 10**6), "refuted"),
        (fp.below(a * sympy.sqrt(2)), "certified"),
        (-1, "refuted"),
        (0, "refuted"),
    ],
)
def test_relations_on_the_error(bound, verdict):
    assert checked(bounds={"error": bound}).verdict == verdict


def test_slack_rows_and_json():
    result = checked(bounds={"error": 4 * a, "neurons": a})
    assert result.slack == {"error": (0.25, 0.25), "neurons": (1 / 3, 1)}
    row = result.rows()[2]
    assert (row["parameters"], row["quantity"]) == ({"a": 2}, "error")
    assert (row["claimed"], row["found"], row["ratio"], row["verdict"]) == (8, 2, 0.25, "certified")
    assert len(json.loads(json.dumps(result.as_dict(), allow_nan=False))["instances"]) == 3


def test_a_miss_by_the_rounding_of_weights_refutes_nothing():
    assert Fraction(0.1) > Fraction(1, 10)
    result = checked(parameters={a: [0.1]})
    assert result.verdict == "undecided"
    assert "rounding" in result.instances[0].notes[0]
    assert fp.check(claim(parameters={a: [0.1]}), at=[1]).verdict == "undecided"


@pytest.mark.parametrize(
    ("network", "target", "domain", "verdict"),
    [
        (ramp(0.1), "x/10", fp.Box((0, 1e12)), "undecided"),
        (ramp(1e12 / 3), "1e12*x/3", fp.Box((0, 1)), "undecided"),
        (ramp(0.1).astype("float32"), "x/10", fp.Box((0, 1)), "undecided"),
        (
            compose(affine([[0.1, 0.2, -0.3]]), relu([[1]] * 3)),
            fp.profile("0"),
            fp.Space(),
            "undecided",
        ),
        (ramp(2), "x", fp.Box((0, 1e-20)), "refuted"),
        (ramp(0.1 + 1e-12), "x/10", fp.Box((0, 1e12)), "refuted"),
        (ramp(0.1001).astype("float32"), "x/10", fp.Box((0, 1)), "refuted"),
    ],
)
def test_what_rounding_explains_follows_the_scale(network, target, domain, verdict):
    parts = {"build": lambda: network, "target": target, "domain": domain}
    assert checked(parameters={}, bounds={"error": 0}, **parts).verdict == verdict


@pytest.mark.parametrize(
    ("weight", "bound", "verdict"),
    [(0.1, a, "undecided"), (0.1, a - 1e-9, "refuted"), (0.5, fp.below(a), "refuted")],
)
def test_a_measure_in_floats_is_not_refuted_by_its_last_bit(weight, bound, verdict):
    measures = {"it": fp.exact_measure(lambda network: network.layers[0].weights.max())}
    result = checked(parameters={a: [weight]}, measures=measures, bounds={"it": bound})
    assert result.verdict == verdict


@pytest.mark.parametrize(
    ("pieces", "verdict"), [(25, "undecided"), (24, "refuted"), (99, "refuted")]
)
def test_slivers_between_rounded_knots_refute_no_count_of_pieces(pieces, verdict):
    knots = relu([[1]] * 5, [-j / 5 for j in range(5)])
    saw = compose(affine([[5, -10, 10, -10, 10]]), knots)  # five laps, so 25 when applied twice
    result = checked(build=lambda: compose(saw, saw), bounds={"pieces": fp.exactly(pieces)})
    assert result.verdict == verdict


def test_a_derived_value_must_not_be_a_rounded_float():
    with pytest.raises(fp.InputError, match="rounded float"):
        counting(a, 1 / b, parameters={a: [11]}, derived={b: lambda a: 1.0 / a})
    assert counting(b, 1 / a, parameters={a: [11]}, derived={b: 1 / a}).verdict == "certified"


@pytest.mark.parametrize("level", [-1, 0, 1])
@pytest.mark.parametrize("side", [-1, 1])
def test_a_narrow_window_is_found_whatever_the_sign_of_the_bound(level, side):
    bump = level + side * (sympy.Rational(1, 10**5) - (a - sympy.Rational(373, 1000)) ** 2)
    bound = level if side == 1 else fp.at_least(level)
    result = counting(bump, bound, parameters={a: fp.Reals(0, 1)})
    assert result.verdict == "refuted"
    assert abs(result.witness["parameters"]["a"] - 0.373) < 1e-5**0.5


def test_the_search_follows_the_edge_of_a_hypothesis():
    square = {a: fp.Reals(0, 1), b: fp.Reals(0, 1)}
    # The product reaches 1/4, at a = b = 1/2.
    assert counting(a * b, 0.245, parameters=square, hypotheses=[a + b <= 1]).verdict == "refuted"


def test_a_callable_target_is_never_certified_but_can_be_refuted():
    trusted = fp.profile(lambda r: 0.0, lipschitz=1)
    assert checked(target=trusted, bounds={"error": 10}).verdict == "undecided"
    assert checked(target=trusted, bounds={"error": 0.5}).verdict == "refuted"


def test_a_failing_network_does_not_refute_existence():
    half = {"bounds": {"error": a / 2}, "about": "statement"}
    result = checked(**half)
    assert (result.verdict, result.replay) == ("undecided", None)
    assert {row["verdict"] for row in result.rows()} == {"undecided"}
    result = checked(**half, build={"steep": ramp, "flat": lambda a: ramp(a / 2)})
    assert result.verdict == "certified"
    assert {instance.design for instance in result.instances} == {"flat"}


def test_hypotheses_guard_derived_values_and_bounds():
    result = checked(
        parameters={b: range(4)}, derived={a: sympy.ceiling(6 / b)}, hypotheses=[b > 0]
    )
    assert result.verdict == "certified"
    assert [x.parameters.get("a") for x in result.instances] == [None, 6, 3, 2]
    assert "1 skipped" in result.summary


@pytest.mark.parametrize(
    "changes",
    [
        {"hypotheses": [a > 5]},
        {"hypotheses": [sympy.false]},
        {"bounds": {"neurons": fp.order(a)}},
        {"bounds": {"error": a, "neurons": fp.order(a)}, "parameters": {a: [1]}},
        {"build": lambda: fp.build("shallow", d=256, delta=1e-4)},
    ],
)
def test_a_claim_of_which_nothing_was_shown_is_undecided(changes):
    assert checked(**changes).verdict == "undecided"


def test_values_that_break_a_symbols_assumptions_are_skipped():
    p = sympy.Symbol("a", positive=True)  # SymPy has already turned |p| into p
    result = counting(abs(p), p, parameters={p: [-1, 1]})
    assert [x.skipped for x in result.instances] == ["the symbol a is declared positive", None]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"parameters": {a: range(3, 3)}}, "no values"),
        ({"parameters": {a: []}}, "no values"),
        ({"parameters": {a: 3}}, "give a range"),
        ({"parameters": {a: [float("nan")]}}, "not a finite number"),
        ({"parameters": {"a": [1]}}, "no symbol"),
        ({"bounds": {}}, "bounds nothing"),
        ({"bounds": {"error": float("nan")}}, "finite"),
        ({"bounds": {"error": a * sympy.oo}}, "finite"),
        ({"bounds": {"error": sympy.log(a - 1)}}, "not a finite real"),
        ({"bounds": {"error": a + b}}, "b in a . b is not a parameter"),
        ({"bounds": {"error": sympy.Symbol("a", positive=True)}}, "other assumptions"),
        ({"bounds": {"error": "__import__('os')"}}, "SymPy expression"),
        ({"bounds": {"error": True}}, "SymPy expression"),
        ({"bounds": {"error": a > 1}}, "is a condition"),
        ({"bounds": {"error": sympy.Function("f")(a)}}, "cannot evaluate"),
        ({"bounds": {"neuron": 1}}, "unknown quantity"),
        ({"hypotheses": [a == 1]}, "sympy.Eq"),
        ({"hypotheses": [b > 1]}, "not a parameter"),
        ({"derived": {b: sympy.pi * a}}, "not a rational"),
        ({"build": None}, "needs a build"),
        ({"build": ramp(1)}, "must be a function"),
        ({"build": lambda a: None}, "returned NoneType"),
        ({"build": lambda: relu([[a]])}, "returned Outline"),
        ({"build": lambda depth: ramp(1)}, "takes depth"),
        ({"build": lambda: relu([[1], [2]])}, "2 output"),
        ({"build": {"one": ramp, "two": ramp}}, "several builders"),
        ({"target": None}, "needs a target"),
        ({"target": lambda: 3}, "3 is no profile"),
        ({"target": lambda: None}, "None is no profile"),
        ({"domain": lambda: None}, "give a Ball"),
        ({"target": "x*y"}, "does not fit"),
        ({"parameters": {a: [1], fp.d: [3]}, "target": "norm"}, "1 inputs, not d"),
        ({"domain": (0, 1)}, "give a Ball"),
        ({"measures": {"error": lambda: 0}}, "another name"),
        ({"measures": {"m": lambda: float("nan")}, "bounds": {"m": 1}}, "finite"),
        ({"measures": {"m": lambda: None}, "bounds": {"m": 1}}, "give a number"),
        ({"about": "lemma"}, "unknown about"),
    ],
)
def test_a_bad_claim_is_refused(changes, cause):
    with pytest.raises(fp.InputError, match=cause):
        checked(**changes)


def test_a_failure_shrinks_to_the_first_whole_number():
    result = counting(a**2, 777 * a, parameters={a: range(1, 10**9)})
    assert result.witness["parameters"] == {"a": 778}


def test_a_failure_shrinks_in_every_parameter():
    parameters = {a: range(1, 1000), b: fp.Reals("1e-6", 1)}
    result = counting(sympy.Min(a / 37, 1 / (40 * b)), 1, parameters=parameters)
    assert result.witness["parameters"] == {"a": 38, "b": 0.02}


def test_the_search_climbs_to_a_narrow_failure():
    peak = sympy.Rational(1001, 1000) - abs(a - sympy.Rational(637, 1000))
    result = counting(peak, 1, parameters={a: fp.Reals(0, 1)})
    assert result.witness["parameters"] == {"a": 0.637}


def test_the_search_finds_instances_under_narrow_hypotheses():
    parameters = {a: range(30), b: range(30)}
    result = counting(a, 0, parameters=parameters, hypotheses=[sympy.Eq(a, b + 11)])
    assert result.verdict == "refuted"


def test_short_ranges_are_checked_in_full_and_long_ones_are_proved():
    assert len(counting(a, a, parameters={a: range(40)}).instances) == 40
    result = counting(a, a, parameters={a: range(10**30)})
    assert (result.verdict, result.sampled) == ("proved", True)
    assert {0, 10**30 - 1} <= {x.parameters["a"] for x in result.instances}


@pytest.mark.parametrize(("power", "said"), [(1, "faster than"), (2, "only measured")])
def test_growth_against_the_claimed_order(power, said):
    result = checked(
        parameters={a: range(1, 9)},
        build=lambda a: compose(affine([[0.5]]), repeat(relu(), a * a)),
        bounds={"error": 1, "neurons": fp.order(a**power + 1000)},
    )
    (growth,) = (g for g in result.growth if g.quantity == "neurons")
    assert (growth.found, growth.claimed, result.verdict) == (2, power, "undecided")
    assert said in result.summary


def test_growth_is_taken_towards_small_tolerances():
    parts = {"parameters": {a: fp.Reals("1e-6", 0.5)}, "measures": {"size": 1 / a, "one": 1}}
    stated = fp.Claim("c", bounds={"one": 1, "size": fp.order(sympy.log(1 / a))}, **parts)
    result = fp.check(stated)["c"]
    assert result.verdict == "undecided"
    assert result.summary.startswith("faster than its order: size like a^-1 ")


def test_a_grid_replaces_values_inside_the_range_only():
    result = fp.check(claim(), grid={"a": [2, 9]})["ramp"]
    assert [x.skipped for x in result.instances] == [None, "outside the range of a, range(1, 4)"]
    with pytest.raises(fp.InputError, match="choose from a"):
        fp.check(claim(), grid={"A": 2})


def test_one_input_refutes_but_never_certifies():
    assert fp.check(claim(bounds={"error": a / 2}), at=[1]).verdict == "refuted"
    assert fp.check(claim(bounds={"error": 2 * a}), at=[1]).verdict == "undecided"
    with pytest.raises(fp.InputError, match="outside"):
        fp.check(claim(), at=[2])


test_a_true_claim_as_a_test = fp.as_test(claim())


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"bounds": {"error": 2}}, "refuted: error 3 .* at a = 3"),
        ({"hypotheses": [a < 0]}, "undec"),
    ],
)
def test_the_helper_fails_unless_certified(changes, said):
    with pytest.raises(AssertionError, match=said):
        fp.as_test(claim(**changes))()


def test_a_title_stays_text_in_jupyter():
    assert "&lt;b&gt;" in fp.check(claim(title="<b>"))._repr_html_()
