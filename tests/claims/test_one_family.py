"""A claim's proof, instances and witnesses are about one family of networks with exact weights."""

import functools
import math
import operator
from dataclasses import replace
from fractions import Fraction
from random import Random

import numpy as np
import pytest
import sympy
from sympy import Rational, S, ceiling, cos, floor, pi

import foldproof as fp
from foldproof.claims.instances.examiner import Examiner
from foldproof.claims.proving import proof_search
from foldproof.claims.proving.attempt import attempt
from foldproof.claims.stating.values import resolved
from foldproof.proofs import show

m, k, N = sympy.symbols("m k N", integer=True, positive=True)
a = sympy.Symbol("a", real=True)
UNIT, EVERY = fp.Box((0, 1)), {m: fp.Integers(1, tried=2)}


def claim(build, bounds=None, parameters=EVERY, target="x", **rest):
    parts = {"build": build, "target": target, "domain": UNIT, "parameters": parameters} | rest
    return fp.Claim("c", bounds=bounds or {"error": 0}, **parts)


def checked(*args, grid=None, **parts):
    return fp.check(claim(*args, **parts), grid=grid)["c"]


def square(m):
    units = fp.relu([[1, 0], [1, 0], [0, 1]], [0, -0.5, 0])
    stage = fp.compose(fp.affine([[2, -4, 0], [-2, 4, 4]]), units)
    return fp.compose(fp.affine([[0, 4**-m]]), fp.repeat(stage, m), fp.affine([[1], [1]]))


def hats(N, h=None):
    """The interpolant of x² on N cells. A loop keeps it from taking a symbol."""
    h = h or 1 / N
    terms = []
    for i in range(N + 1):
        units = fp.relu([[1], [1], [1]], [-(i * h - h), -i * h, -(i * h + h)])
        terms.append(fp.compose(fp.affine([[c * i * i * h for c in (1, -2, 1)]]), units))
    return fp.add(*terms)


def hinged(N):
    terms = fp.series(lambda i: fp.scale(fp.relu([[1]], [-i / N]), 2 / N), N)
    return fp.add(terms, fp.scale(fp.relu(), -1 / N))


@pytest.mark.parametrize("build", [hats, hinged])
def test_sharp_bounds_with_rational_weights_are_settled(build):
    bounds = {"error": fp.exactly(1 / (4 * N**2)), "lipschitz": fp.exactly(2 - 1 / N)}
    parts = {"parameters": {N: [3, 7]}, "target": "x^2"}
    assert checked(build, bounds | {"pieces": fp.exactly(N)}, **parts).verdict == "certified"
    for name, bound in bounds.items():
        found = checked(build, {name: bound.formula - Rational(1, 10**14)}, **parts)
        assert found.verdict == "refuted" and found.point, found.summary


def test_a_sharp_bound_in_two_inputs_is_settled():
    def build(N):
        return fp.compose(fp.total(2), fp.parallel(hinged(N), copies=2))

    bounds = {"error": fp.exactly(1 / (2 * N**2))}
    assert checked(build, bounds, {N: [3]}, "x^2 + y^2").verdict == "certified"


@pytest.mark.parametrize(
    ("weight", "target"),
    [
        (lambda m: 1 / m, lambda m: f"x/{m}"),
        (lambda m: Rational(17, 10), "1.7*x"),
        (lambda m: 25**-m, lambda m: f"x/25^{m}"),
    ],
)
def test_weights_need_no_rounding(weight, target):
    for values, verdict in ((fp.Integers(1), "proved"), (range(1, 5), "certified")):
        found = checked(lambda m: fp.relu([[weight(m)]]), None, {m: values}, target)
        assert found.verdict == verdict
        assert {x.verdict for x in found.instances} == {"certified"}


def test_an_irrational_weight_is_that_very_number():
    parts = {"build": lambda m: fp.relu([[cos(pi / 8)]]), "target": "cos(pi/8)*x"}
    assert checked(bounds={"error": 1e-14}, parameters={m: [1]}, **parts).verdict == "certified"
    assert checked(**parts).verdict == "proved"


def test_a_builder_that_takes_no_fractions_gets_plain_numbers():
    found = checked(lambda m: fp.relu([[np.sin(1 / m)]]), {"error": 1}, {m: [2, 3]})
    assert found.verdict == "certified"


def caught(m):
    try:
        return 2 if m == 10**9 else 1
    except Exception:
        return 1


SPECIAL = {700}


@pytest.mark.parametrize(
    "weight",
    [
        lambda m: 2 if m in {8, 16} else 1,
        lambda m: 2 if m in SPECIAL else 1,
        lambda m: 0 if isinstance(m, int) and m > 20 else 1,
        lambda m: 0 if isinstance(m, int) and m > 10**12 else 1,
        lambda m: 0 if type(m) is int and m > 10**12 else 1,
        lambda m: 0 if not hasattr(m, "free_symbols") and m > 10**12 else 1,
        lambda m: 2 if m == 5000 else 1,
        lambda m: 2 if m**3 - 7 * m == 10**12 - 7 * 10**4 else 1,
        lambda m: 1 + operator.eq(m, 10**9),
        lambda m: 1 if m % 10**7 else 2,
        lambda m: 2 if S(m) == 10**9 else 1,
        lambda m: 2 if floor(m / 2) == 2500 else 1,
        lambda m: 2 if floor(m / 2) == 5 else 1,
        lambda m: 2 if ceiling(sympy.log(m, 2)) == 4 else 1,
        lambda m: 2 if floor(m / 2) ** 3 == 1860867 else 1,
        lambda m: 2 if floor(m / 7) ** 3 - 343 in [0] else 1,
        lambda m: {343: 2}.get(floor(m / 2) ** 3, 1),
        lambda m: 2 if sympy.log(m, 2) == 40 else 1,
        lambda m: 1 + Fraction(1, 10**30) if S(m) in SPECIAL else 1,
        lambda m: 2 if f"{m}" == "123456" else 1,
        lambda m: 2 if fp.repeat(fp.relu(), m).size.layers == 900 else 1,
        functools.cache(lambda m: 2 if m in {800, 1600} else 1),
        caught,
    ],
)
def test_a_builder_that_is_wrong_at_one_value_is_not_proved(weight):
    assert checked(lambda m: fp.relu([[weight(m)]])).verdict in ("undecided", "refuted")


@pytest.mark.parametrize(
    "build",
    [
        lambda m: fp.repeat(fp.relu(), {8: 9, 16: 20}.get(m, m)),
        lambda m: fp.repeat(fp.relu(), {10**6: 10**7}.get(S(m), m)),
        lambda m: fp.repeat(lambda i: fp.relu([[2 if i == 10**5 else 1]]), m),
        lambda m: fp.repeat(lambda i: fp.relu([[2 if S(i) == 10**5 else 1]]), m),
        lambda m: fp.scale(fp.repeat(fp.relu([[2]]), m), 2**-m if S(m) != 10**9 else 1),
        lambda m: fp.scale(fp.repeat(fp.relu(), m), 2**m / 2**m if S(m) != 5000 else 2**m),
    ],
)
def test_counts_and_stages_are_guarded_too(build):
    assert checked(build, {"layers": m, "max_output": 1}).verdict in ("undecided", "refuted")


def test_a_test_of_a_count_that_follows_from_an_accuracy_is_noticed():
    def build(a):
        return fp.relu([[2 if ceiling(-sympy.log(a, 2)) == 8 else 1]])

    stated = claim(build, parameters={a: fp.Reals(0.001, 0.5)})
    assert "another network" in attempt(Examiner.of(stated, 1), ()).summary


@pytest.mark.parametrize(
    ("weights", "bound", "parts"),
    [
        ([[1], [2]], 0, {"output": 0}),
        ([[1], [2]], 0, {"output": 3}),
        ([[1, 1]], fp.at_least(4), {"domain": fp.Ball(1, [1]), "hint": lambda: [2, 2]}),
    ],
)
def test_a_proof_needs_no_instance_to_see_that_the_parts_do_not_fit(weights, bound, parts):
    found = checked(lambda: fp.affine(weights), {"max_output": bound}, hypotheses=m > 999, **parts)
    assert found.verdict == "undecided" and "the network" in found.summary


@pytest.mark.parametrize("target", ["norm", "2*r - r"])
def test_a_proof_for_every_dimension_is_not_about_one(target):
    d = sympy.Symbol("d", integer=True, positive=True)
    parts = (fp.relu().unshared, None, {d: fp.Integers(1, tried=1)}, target)
    verdicts = [checked(*parts, hypotheses=h).verdict for h in ([], [d <= 1])]
    assert verdicts == ["undecided", "proved"]


def test_a_formula_for_positive_counts_refutes_nothing_at_zero():
    def build(m, N):
        return fp.repeat(fp.parallel(fp.relu(), copies=N), m)

    m = sympy.Symbol("m")
    bounds = {"width": m * sympy.factorial(m) * N + 10**6}
    stated = claim(build, bounds, {m: range(99), N: fp.Integers(1)})
    assert attempt(Examiner.of(stated, 1), ()).verdict != "refuted"


def test_a_value_that_stands_in_the_builder_is_tried():
    found = checked(lambda m: fp.relu([[2 if m in {8, 16} else 1]]))
    assert (found.verdict, found.witness["parameters"]) == ("refuted", {"m": 8})


def test_a_builder_with_a_memory_is_not_proved():
    weights = iter([1] * 5 + [2] * 1000)
    found = attempt(
        Examiner.of(claim(lambda m: fp.repeat(lambda i: fp.relu([[next(weights)]]), m)), 1), ()
    )
    assert found.verdict != "proved"


def test_a_builder_that_differs_only_after_the_proof_loses_it(monkeypatch):
    weight = [1]

    def then_changed(*args):
        found = attempt(*args)
        weight[0] = Fraction(1, 2)
        return found

    monkeypatch.setattr("foldproof.claims.judging.attempt", then_changed)
    monkeypatch.setattr("foldproof.claims.judging._GLANCE", -1)
    found = checked(lambda m: fp.relu([[weight[0] if S(m) != 0 else 1]]), {"error": 1})
    assert found.verdict == "undecided" and "another network" in found.summary


def test_a_cache_hides_no_test_and_loses_no_proof():
    sly = functools.cache(lambda m: fp.relu([[2 if m == 12 else 1]]))
    assert "proved" not in [checked(sly).verdict for _ in range(2)]
    honest = functools.cache(square)
    verdicts = [checked(honest, {"error": 4**-m / 4}, target="x^2").verdict for _ in range(2)]
    assert verdicts == ["proved"] * 2 and honest(33).size.layers == 33


def looped(m):
    return fp.relu([[2 if m == 77 else 1]])


def test_a_finite_range_is_checked_in_full():
    found = checked(looped, parameters={m: range(1, 101)})
    assert (found.verdict, found.witness["parameters"]) == ("refuted", {"m": 77})
    found = checked(looped, parameters={m: range(1, 77)})
    assert (found.verdict, found.summary) == ("certified", "holds on 76 instances")


def test_a_range_that_is_too_long_for_that_is_proved_or_left_open():
    found = checked(looped, parameters={m: range(1, 10**9)})
    assert found.verdict != "certified"
    found = checked(looped, parameters={m: range(100, 10**9)})
    assert found.verdict == "proved", found.summary
    found = checked(lambda m: fp.relu([[float(m) / m]]), parameters={m: range(1, 10**9)})
    assert found.verdict == "undecided" and "instances are not checked" in found.summary


def test_samples_of_real_numbers_certify_nothing():
    reals = {a: fp.Reals(0, 1)}
    assert (
        checked(lambda a: fp.relu([[2 if a == 0.7731 else 1]]), None, reals).verdict == "undecided"
    )
    found = checked(lambda a: fp.relu([[a]]), {"error": 1 - a}, reals)
    assert (found.verdict, found.summary) == ("proved", "holds for all 0 ≤ a ≤ 1")


def test_an_instance_that_cannot_be_built_leaves_the_claim_open():
    found = checked(lambda m: fp.repeat(fp.relu(), m), {"layers": 5}, {m: [1, 10**9]})
    assert found.verdict == "undecided" and "cannot be checked" in found.summary


def test_an_order_needs_a_proof():
    def build(m):
        return fp.repeat(fp.relu(), int(10 * m**1.2))

    for values in (range(1, 9), range(1, 200)):
        found = checked(build, {"layers": fp.order(m), "width": 1}, {m: values})
        assert found.verdict == "undecided"
    squared = checked(
        lambda m: fp.repeat(fp.relu(), m * m), {"layers": fp.order(m)}, {m: range(1, 60)}
    )
    assert squared.verdict == "undecided"


@pytest.mark.parametrize("typed", [lambda: 2 * (m % 3) % 5, lambda: 2 * (m % 5) % 5])
def test_a_remainder_that_sympy_may_have_rewritten_is_refused(typed):
    with pytest.raises(fp.InputError, match="floor"):
        fp.Claim("c", parameters=EVERY, measures={"q": typed()}, bounds={"q": 4})


def test_a_remainder_in_a_builder_is_the_one_that_was_typed():
    def build(m):
        return fp.repeat(fp.relu(), 1 + abs(2 * (m % 3) % 5))

    found = checked(build, {"layers": 5}, grid={"m": [1, 2, 3]})
    assert [x.comparisons[0].exact for x in found.instances] == [3, 5, 1]


@pytest.mark.parametrize("values", [fp.Integers(1), range(495, 505)])
def test_a_declaration_of_a_derived_symbol_restricts_nothing(values):
    parts = lambda m: fp.repeat(fp.relu(), m), {"layers": 499}, {m: values}
    assert checked(*parts, derived={k: 500 - m}).verdict == "undecided"
    found = checked(*parts, derived={k: 500 - m}, hypotheses=[m < 500])
    assert found.verdict in ("proved", "certified") and "m < 500" in found.summary


@pytest.mark.parametrize(
    ("build", "bounds", "target", "value"),
    [
        (square, {"error": 4**-m / 4}, "x^2", 538),
        (
            lambda m: fp.compose(fp.affine([[2**m, -(2**m)]]), fp.relu([[1 + 2**-m], [1]])),
            {"error": 0},
            "x",
            53,
        ),
        (
            lambda m: fp.repeat(fp.relu(), ceiling(m / 10 * 25)),
            {"layers": ceiling(5 * m / 2)},
            "x",
            22,
        ),
    ],
)
def test_an_instance_does_not_pass_through_floats(build, bounds, target, value):
    stated = claim(build, bounds, target=target)
    (found,) = fp.check(stated, grid={"m": value}, time_limit=2)
    assert found.verdict == "proved" and found.instances[0].verdict != "refuted"


def test_the_target_of_an_instance_is_that_of_the_proof():
    found = checked(lambda a: fp.relu([[1 / a]]), None, {a: fp.Reals(1, 2)}, lambda a: f"x/{a}")
    assert found.verdict != "proved" or {x.verdict for x in found.instances} == {"certified"}


def test_a_sliver_between_rounded_knots_refutes_no_slope():
    def slope(bound):
        return checked(lambda: hats(6, 1 / 6), {"lipschitz": bound}, {})

    found = slope(2)
    assert found.verdict == "undecided" and "write each number exactly" in str(found)
    found = slope(1.8)  # the last cell has the slope 11/6
    assert found.verdict == "refuted" and 5 / 6 < found.point[0] <= 1
    replayed = fp.check(claim(lambda: hats(6, 1 / 6), {"lipschitz": 1.8}, {}), at=found.point)
    assert replayed.verdict == "refuted"


@pytest.mark.parametrize(
    ("name", "bound"),
    [
        ("max_output", Rational(2, 10)),
        ("min_output", fp.exactly(Rational(1, 10))),
        ("relative_error", 0),
        ("l2_error", 0),
        ("slope_error", 0),
        ("lipschitz", Rational(1, 10)),
        ("max_weight", Rational(1, 10)),
    ],
)
def test_the_rounding_of_a_float_refutes_no_quantity(name, bound):
    def verdict(weight):
        parts = {"target": "x/10", "domain": fp.Box((1, 2))}
        return checked(lambda: fp.affine([[weight]]), {name: bound}, {}, **parts).verdict

    assert [verdict(0.1), verdict(0.11)] == ["undecided", "refuted"]


def test_a_rounded_float_in_the_target_refutes_nothing():
    found = checked(lambda N: fp.relu([[1 / N]]), None, {N: [3]}, lambda N: f"{1 / N}*x")
    assert found.verdict == "undecided"


@pytest.mark.parametrize(
    ("name", "bound"), [("max_output", 0.5), ("min_output", fp.at_least(0.5)), ("lipschitz", 0.5)]
)
def test_a_refutation_has_an_input_that_replays_it(name, bound):
    stated = claim(fp.relu().unshared, {name: bound}, {})
    (found,) = fp.check(stated)
    assert found.verdict == fp.check(stated, at=found.point).verdict == "refuted"


@pytest.mark.parametrize("bounds", [{"layers": 5}, {"error": 4**-m / 5}, {"layers": fp.order(1)}])
@pytest.mark.parametrize(
    "answer",
    [
        lambda goal: show(a < a + 1),
        lambda goal: show(goal.says, [*goal.given, a < 0, a > 0]),
        lambda goal: show(goal.says, goal.given),
    ],
)
def test_the_search_is_not_believed(monkeypatch, bounds, answer):
    monkeypatch.setattr(proof_search.ProofSearch, "step", lambda _, goal, *__: answer(goal))
    assert attempt(Examiner.of(claim(square, bounds, target="x^2"), 1), ()).verdict != "proved"


def test_a_witness_that_the_search_offers_is_not_believed(monkeypatch):
    def attaining(self, goal, subject, *_):
        return [S.Zero], show(a < a + 1)

    monkeypatch.setattr(proof_search.ProofSearch, "attaining", attaining)
    stated = claim(square, {"error": fp.at_least(1)}, target="x^2")
    assert attempt(Examiner.of(stated, 1), ()).verdict != "proved"


@pytest.mark.parametrize("seed", range(4))
def test_no_instance_contradicts_a_proof(seed):
    random = Random(seed)
    c, d = random.randint(1, 4), random.randint(2, 7)
    weights = [lambda m: c / (m + d), lambda m: d**-m, lambda m: 1 + 2**-m, lambda m: m % d / d]
    weight = weights[seed % 4]

    def build(m):
        bend = fp.relu([[weight(m)], [1]], [0, -1])
        return fp.compose(fp.repeat(fp.relu(), math.ceil(m / d * c)), fp.affine([[1, -1]]), bend)

    sharp = {"max_output": weight(m), "layers": ceiling(m * c / d) + 1}
    stated = claim(build, {name: fp.exactly(x) for name, x in sharp.items()})
    assert fp.check(stated).verdict == "proved"
    values = [22, 53, 538, *(random.randint(1, 200) for _ in range(4))]
    examine = Examiner.of(stated, 1)
    for value in values:
        found = examine({"m": value})
        assert found.verdict != "refuted"
        assert found.comparisons[1].exact == -(-value * c // d) + 1


def far_off(build, name):
    """Ways to spoil a builder at one far value: by a test, by one on a formula, and by a weight."""

    def spoilt(wrong):
        def changed(**values):
            network = resolved(build, values)
            return fp.compose(
                fp.affine([[1]], [wrong(values[name])]), fp.scale(network, 1 - wrong(values[name]))
            )

        return changed

    return [
        spoilt(lambda x: 1 if x == 5000 else 0),
        spoilt(lambda x: 1 if S(x) == 777 else 0),
        spoilt(lambda x: sympy.Max(0, 1 - abs(x - 5000))),
    ]


ATLAS = [c for s in fp.all_sources().values() if s.after for c in s.claims if c.needs_proof]


@pytest.mark.parametrize("way", range(3))
@pytest.mark.parametrize(
    "true",
    [c if c.id.startswith("telg") else pytest.param(c, marks=pytest.mark.slow) for c in ATLAS],
    ids=lambda c: c.id,
)
def test_no_construction_that_is_wrong_at_one_far_value_stays_proved(true, way):
    name = next((axis.name for axis in true.axes if axis.least is not None), "N")  # derived from ε
    false = replace(true, build=far_off(true.build, name)[way])
    assert attempt(Examiner.of(false, 1), ()).verdict != "proved"
