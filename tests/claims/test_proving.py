"""Claims with Integers: what is proved, what is refuted, and what must stay open."""

import json
from dataclasses import replace
from itertools import islice

import pytest
import sympy
from sympy import Rational, ceiling, log, sqrt

import foldproof as fp

m, n, d = sympy.symbols("m n d", integer=True, positive=True)
UNIT, SQUARE = fp.Box((0, 1)), fp.Box((0, 1), (0, 1))
EVERY = {m: fp.Integers(1, tried=2)}
TENT = fp.compose(fp.affine([[2, -4]]), fp.relu([[1], [1]], [0, -0.5]))
LARGER = fp.compose(fp.affine([[1, 1, -1]]), fp.relu([[1, -1], [0, 1], [0, -1]]))


def square(m):
    units = fp.relu([[1, 0], [1, 0], [0, 1]], [0, -0.5, 0])
    stage = fp.compose(fp.affine([[2, -4, 0], [-2, 4, 4]]), units)
    return fp.compose(fp.affine([[0, 4**-m]]), fp.repeat(stage, m), fp.affine([[1], [1]]))


def product(m):
    spread = fp.affine([[0.5, 0.5], [1, 0], [0, 1]])
    return fp.compose(fp.affine([[2, -0.5, -0.5]]), fp.parallel(square(m), copies=3), spread)


def clipped(m):
    return fp.compose(fp.affine([[1, -1]]), fp.relu([[1], [1]], [0, -1]), product(m))


def claim(bounds, build=square, target="x^2", domain=UNIT, parameters=EVERY, **rest):
    parts = {"build": build, "target": target, "domain": domain, "parameters": parameters}
    return fp.Claim("c", bounds=bounds, **parts, **rest)


def result(*args, **options):
    # A proof does not wait for the certificates of its instances.
    limit = 0.1 if "lemmas" in options else 60
    return fp.check(claim(*args, **options), time_limit=limit)["c"]


SHARP = Rational(1, 4) / 4**m


@pytest.mark.parametrize(
    "bounds",
    [
        {"neurons": fp.exactly(3 * m), "layers": m, "width": 3, "weights": fp.below(8 * m + 4)},
        {"neurons": 2**m + 2, "layers": fp.at_least(log(m, 2))},
        {"neurons": fp.order(m), "weights": fp.order(m * log(m)), "width": fp.order(1)},
        {"error": fp.exactly(SHARP)},
        {"error": fp.below(4**-m)},
        {"error": fp.order(3**-m)},
    ],
)
def test_true_bounds_on_the_square_are_proved(bounds):
    found = result(bounds)
    assert found.verdict == "proved", found.summary
    assert len(found.instances) == 2 and not found.caveats
    assert json.loads(json.dumps(found.as_dict()))["proof"]["steps"]


def test_the_proof_states_the_claimed_formula():
    proof = result({"error": SHARP}).proof
    assert "If 0 ≤ x ≤ 1, then |g(x) − x^2| ≤ 1/(4·4^m)." in proof.text(999)


@pytest.mark.parametrize(
    ("bound", "first"),
    [
        (900 * log(m + 1), 2326),  # 3·2325 = 6975 < 6976.7, and 3·2326 = 6978 > 6977.1
        (3 * m + (m - 300) ** 2 - Rational(1, 2), 300),
        (10**30, 10**30 // 3 + 1),
    ],
)
def test_a_size_that_fails_far_out_is_refuted_at_its_first_failure(bound, first):
    found = result({"neurons": bound, "error": SHARP})
    assert (found.verdict, found.witness["parameters"]) == ("refuted", {"m": first})


@pytest.mark.parametrize("order", [sqrt(m), 1])
def test_a_false_order_is_refuted_by_a_proof(order):
    found = result({"neurons": fp.order(order)})
    assert found.verdict == "refuted" and "is not O(" in found.summary and found.proof


def test_a_logarithmic_factor_is_noticed():
    def wide(m, n):
        return fp.parallel(fp.repeat(TENT, m), copies=n)

    given = {"parameters": {n: fp.Integers(2, tried=2)}, "derived": {m: ceiling(log(n, 2))}}
    assert result({"neurons": fp.order(n)}, wide, **given).verdict == "refuted"
    assert result({"neurons": fp.order(n * log(n))}, wide, **given).verdict == "proved"


def test_a_bound_must_have_a_value_everywhere():
    assert result({"neurons": 3 * m + abs(sqrt(70 - m))}).verdict == "undecided"


def test_stages_that_differ_do_not_share_their_weights():
    bounds = {"shared_weights": fp.exactly(m + 4)}
    found = result(bounds, lambda m: fp.repeat(lambda i: fp.compose(fp.relu(), TENT), m))
    assert found.verdict == "proved", found.summary


def test_orders_in_two_parameters():
    def wide(m, n):
        return fp.parallel(square(m), copies=n)

    both = {m: fp.Integers(1, tried=2), n: fp.Integers(1, tried=2)}
    assert result({"neurons": fp.order(m * n)}, wide, parameters=both).verdict == "proved"
    assert result({"neurons": fp.order(m + n)}, wide, parameters=both).verdict == "refuted"
    # The hypothesis excludes all large n, which must not make the order hold for want of cases.
    narrow = result({"neurons": fp.order(n)}, wide, parameters=both, hypotheses=[n <= 3])
    assert narrow.verdict != "proved"


def test_an_error_that_fails_after_the_first_instances_is_refuted():
    found = result({"error": 2 * Rational(1, 5) ** m})  # from (5/4)^m > 8 on
    assert (found.verdict, found.witness["parameters"]) == ("refuted", {"m": 11})


def test_an_open_claim_names_the_step_and_lists_its_instances():
    found = result({"error": 10**9 * Rational(1, 5) ** m})
    assert found.verdict == "undecided" and "this step failed" in found.summary
    assert "1000000000/5^m" in found.summary and "holds on 2 instances" in found.summary


def test_the_product_and_the_sawtooth_need_no_hint():
    assert result({"error": SHARP * 2}, product, "x*y", SQUARE).verdict == "proved"
    sawtooth = {"build": lambda m: fp.repeat(TENT, m), "target": None}
    assert result({"pieces": fp.exactly(2**m)}, **sawtooth).verdict == "proved"
    assert result({"pieces": 2**m - sympy.floor(m / 50)}, **sawtooth).verdict == "undecided"
    half = result({"pieces": fp.exactly(2 ** (m - 1))}, domain=fp.Box((0, 0.5)), **sawtooth)
    assert half.verdict == "undecided"


def test_stages_that_differ_and_a_count_of_zero():
    def stage(i):
        units = fp.relu([[1, 0], [1, 0], [0, 1]], [0, -0.5 / 4**i, 0])
        return fp.compose(fp.affine([[0.5, -1, 0], [-0.5, 1, 1]]), units)

    def build(m):
        return fp.compose(fp.affine([[0, 1]]), fp.repeat(stage, m), fp.affine([[1], [1]]))

    k = sympy.Symbol("m")
    from_zero = {k: fp.Integers(0, tried=3)}
    assert (
        result({"error": fp.exactly(4 ** (-k - 1))}, build, parameters=from_zero).verdict
        == "proved"
    )


def test_a_derived_count_and_a_real_parameter():
    size = sympy.Symbol("size", positive=True)
    found = result(
        {"error": 1 / n, "layers": log(n, 4) + 1},
        parameters={n: fp.Integers(2, tried=3)},
        derived={m: ceiling(log(n, 4))},
    )
    assert found.verdict == "proved", found.summary
    found = result(
        {"error": size**2 * SHARP},
        lambda m, size: fp.compose(
            fp.affine(fp.rounded([[size**2]])), square(m), fp.affine(fp.rounded([[1 / size]]))
        ),
        domain=lambda size: fp.Box((0, size)),
        parameters={m: fp.Integers(1, tried=1), size: fp.Reals(1, 3)},
    )
    assert found.verdict == "proved", found.summary
    assert found.summary == "holds for all m ≥ 1, 1 ≤ size ≤ 3"


def test_an_invariant_that_the_user_supplies_is_checked():
    def invariant(i, start, state, rate=4):
        (x, _), (t, s) = start, state
        return [sympy.Eq(s, rate**i * x**2 + t - t**2), t >= 0, t <= 1]

    assert result({"error": SHARP}, invariant=invariant).verdict == "proved"
    wrong = result({"error": SHARP}, invariant=lambda *args: invariant(*args, rate=3))
    assert wrong.verdict == "proved" and "3^i" not in str(wrong.proof)  # by the right one


LEMMA = claim({"error": 2 * SHARP}, product, "x*y", SQUARE)


def test_a_lemma_serves_through_composition_and_copies():
    def four(m):
        return fp.compose(clipped(m + 1), fp.parallel(clipped(m), copies=2))

    parts = four, "x1*x2*x3*x4", UNIT, {m: fp.Integers(1, tried=1)}
    found = result({"error": 4 * SHARP + SHARP / 2}, *parts, lemmas=[LEMMA])
    assert found.verdict == "proved", found.summary


def test_a_lemma_serves_over_the_levels_of_a_tree():
    both = {m: fp.Integers(1, tried=1), d: fp.Integers(2, tried=2)}
    parts = lambda m, d: fp.tree(clipped(m), d), fp.over_inputs("product"), UNIT, both
    bounds = {"error": (d - 1) * 2 * SHARP, "layers": (m + 1) * ceiling(log(d, 2))}
    found = result(bounds, *parts, lemmas=[LEMMA])
    assert found.verdict == "proved", found.summary


def test_a_lemma_serves_in_a_sum_of_any_length():
    def inner(m, n):
        return fp.compose(fp.total(n), fp.parallel(product(m), copies=n))

    both = {m: fp.Integers(1, tried=1), n: fp.Integers(1, tried=2)}
    parts = inner, fp.over_inputs("sum", "x*y"), UNIT, both
    assert result({"error": 2 * n * SHARP}, *parts, lemmas=[LEMMA]).verdict == "proved"
    false = claim({"error": SHARP / 9}, product, "x*y", SQUARE)
    assert result({"error": n * SHARP / 9}, *parts, lemmas=[false]).verdict == "refuted"


def test_the_largest_of_any_number_of_inputs():
    bounds = {"error": 0, "layers": fp.exactly(ceiling(log(d, 2))), "neurons": fp.order(d)}
    parts = lambda d: fp.tree(LARGER, d), "max", fp.Space(), {d: fp.Integers(2, tried=4)}
    found = result(bounds, *parts)
    assert found.verdict == "proved", found.summary


@pytest.mark.parametrize(
    "build",
    [
        lambda m: square(1 if m == 1000 else m),
        lambda m: square(1 if m + 1 in (500, 600) else m),
        lambda m: square(m - 1 if isinstance(m, int) and m > 30 else m),
        lambda m: square(m - 1 if isinstance(m, int) and m > 3000 else m),
        lambda m: square({700: 1}.get(m, m)),
        lambda m: square(m + 1 if isinstance(m, int) else m),
        lambda m: square(m if m * m - 53361 else 1),
        lambda m: square(m if m % 10**4 else 1),
        lambda m: square(min(m, 100)),
        lambda m: square(m if len(str(m)) < 3 else 1),
        lambda m: fp.compose(*[fp.identity() for _ in range(m)], square(m)),
    ],
)
def test_a_builder_that_tells_symbols_from_numbers_proves_nothing(build):
    found = fp.check(claim({"layers": fp.exactly(m)}, build, parameters={m: fp.Integers(2, 1)}))
    assert found.verdict in ("undecided", "refuted")


def test_a_target_or_domain_that_tells_them_apart_proves_nothing():
    def target(m):
        return "x^2" if sympy.S(m).is_Symbol else "x^2 + 1e-9*x"

    def domain(m):
        return fp.Box((0, 1 if sympy.S(m).is_Integer else 0.5))

    assert "target is another" in result({"error": 1}, target=target).summary
    assert "domain is another" in result({"error": 1}, domain=domain).summary


def test_a_weight_that_may_be_zero_is_not_counted_on():
    def build(m):
        return fp.relu([[m - 50]])

    assert result({"weights": 1}, build).verdict == "proved"
    assert result({"weights": fp.exactly(1)}, build).verdict != "proved"


def test_contradictory_hypotheses_prove_nothing():
    assert result({"neurons": 0}, hypotheses=[m > 5, m < 6]).verdict == "undecided"
    assert result({"neurons": fp.at_least(60)}, hypotheses=[m >= 20]).verdict == "proved"


PROVED = [
    pytest.param(c, marks=pytest.mark.slow)
    for source in fp.all_sources().values()
    for c in source.claims
    if any(axis.least is not None for axis in c.axes)
]


@pytest.mark.parametrize(
    "true", [claim({"error": SHARP, "neurons": 3 * m}), *PROVED], ids=lambda c: c.id
)
def test_no_bound_that_fails_only_far_out_is_proved(true):
    far = sympy.floor(next(a.symbol for a in true.axes if a.least is not None) / 60)
    for name, bound in islice(true.bounds.items(), 2):
        # From 60 on, an upper bound is then below zero, and a lower one out of reach.
        away = (1 + abs(bound.formula)) * far * (2**60 if bound.relation == "≥" else -2)
        proof = {name: true.proof[name]} if name in true.proof else {}
        bounds = {name: replace(bound, formula=bound.formula + away)}
        assert fp.check(replace(true, bounds=bounds, proof=proof), time_limit=1).verdict != "proved"


def test_the_summary_gives_every_restriction_in_figures():
    parts = {"parameters": {m: fp.Integers(0)}, "derived": {n: m / 2}}
    assert "n is declared integer, but is 0.5" in result({"neurons": 3 * m}, **parts).summary
    even = result({"neurons": 3 * m}, hypotheses=[sympy.Eq(m % 2, 0)], **parts)
    assert even.summary == "holds for all m ≥ 1, where n = m/2 and mod(m, 2) = 0"
    odd = sympy.Symbol("m", odd=True)
    found = result({"neurons": 3 * odd}, parameters={odd: fp.Integers(1)})
    assert found.summary == "holds for all m ≥ 1 (odd)"


def test_the_command_prints_the_steps_and_writes_them_as_latex(cli, tmp_path):
    outcome = cli("check", "eq-4-loss", "--latex", tmp_path / "loss.tex", "--json")
    steps = outcome.json["claims"][0]["proof"]["steps"]
    assert all(max(step["uses"], default=0) <= k for k, step in enumerate(steps))
    text = (tmp_path / "loss.tex").read_text("ascii")
    numbers = [step["label"] for step in steps if step["kind"] == "step"]
    assert len(numbers) > 3 and all(rf"{{{number}\enspace}}" in text for number in numbers)
    assert text.endswith("\\end{document}\n")


def test_such_a_claim_is_never_certified():
    unprovable = claim({"half": 10 * m}, measures={"half": lambda network: network.size.width / 2})
    for options in ({}, {"grid": {"m": 40}}):
        assert fp.check(unprovable, **options).verdict == "undecided"
    assert fp.check(claim({"error": SHARP}), grid={"m": 2}, at=[0.3]).verdict == "undecided"
    assert fp.check(claim({"error": SHARP}, parameters={m: range(1, 3)})).verdict == "certified"
