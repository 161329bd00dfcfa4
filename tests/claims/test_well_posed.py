"""Claims that hold at their first instances, and further out are false or mean nothing."""

from functools import cache

import pytest
import sympy
from sympy import S, sqrt

import foldproof as fp

m, n, k = sympy.symbols("m n k", integer=True, positive=True)
whole = sympy.Symbol("whole", integer=True)
FIRST, UNIT = fp.Integers(1, tried=1), fp.Box((0, 1))


def chain(m):
    return fp.repeat(fp.relu(), m)


def times(factor):
    return fp.affine(fp.rounded([[factor]]))


def result(bounds, build=chain, more=(), **rest):
    claim = fp.Claim("c", bounds=bounds, build=build, parameters={m: FIRST, **dict(more)}, **rest)
    return fp.check(claim, time_limit=0.1)["c"]  # a proof does not wait for its instances


@pytest.mark.parametrize("target", ["sqrt(x)^2", "exp(log(x))", "x + 0*asin(x - 1)"])
def test_a_target_must_have_a_value_as_it_is_written(target):
    def on(low):
        domain = lambda m: fp.Box((low(S(m)), 1))  # noqa: E731
        return result({"error": 0}, fp.identity, target=target, domain=domain)

    assert "well posed" in on(lambda m: 1 - m / 500).summary
    assert on(lambda m: 1 / (m + 1)).verdict == "proved"


def test_a_domain_must_not_be_empty():
    parts = {"target": "x", "domain": lambda m: fp.Box((m / 500, 1))}
    assert "well posed" in result({"error": 1 - m / 500}, fp.identity, **parts).summary


@pytest.mark.parametrize(
    ("build", "verdict"),
    [
        (lambda m: times(sqrt(10**4 - m)), "undecided"),
        (lambda m: times(S.One / (10**4 - m)), "undecided"),
        (lambda m: fp.series(lambda i: times(S.One / (10**4 - i)), m), "undecided"),
        (lambda m: fp.series(lambda i: times(S.One / (m - i)), m), "proved"),
    ],
)
def test_a_weight_must_have_a_value(build, verdict):
    assert result({"neurons": 0}, build).verdict == verdict


def test_a_bound_and_a_derived_symbol_must_have_a_value():
    pole = abs(sympy.tan(sympy.pi * m / 1000))
    assert "well posed" in result({"neurons": m + pole}).summary
    assert "well posed" in result({"neurons": fp.order(m + pole)}).summary
    root = {whole: sympy.floor(sqrt(7000 - m))}
    assert "well posed" in result({"neurons": m + abs(whole)}, derived=root).summary


def test_an_order_bounds_the_absolute_value():
    assert result({"q": fp.order(1)}, measures={"q": -m}).verdict != "proved"
    assert result({"q": fp.order(m)}, measures={"q": -m}).verdict == "proved"
    sinking = result({"max_output": fp.order(1)}, lambda m: fp.affine([[0]], [-m]), domain=UNIT)
    assert sinking.verdict == "undecided"


def test_a_count_of_zero_refutes_no_order():
    parts = {"more": {whole: fp.Integers(0, tried=2)}, "measures": {"q": whole * m + m}}
    assert result({"q": fp.order(whole * m + 1)}, **parts).verdict != "refuted"


def test_stages_that_are_shared_for_numbers_alone_refute_no_order():
    stage = cache(lambda parity: fp.relu([[parity + 1]]))  # two blocks, however many stages
    found = result({"shared_weights": fp.order(1)}, lambda m: fp.repeat(lambda i: stage(i % 2), m))
    assert found.verdict == "undecided" and "a cache" in found.summary


def test_a_target_whose_text_lacks_brackets_is_noticed():
    parts = {"target": lambda m, n: f"x/{m * n}", "domain": UNIT}  # for symbols, "x/m*n"
    found = result({"error": 0}, lambda m, n: times(S(n) / m), {n: FIRST}, **parts)
    assert found.verdict in ("undecided", "refuted")


@pytest.mark.parametrize(
    ("values", "said"), [([0, 1], "k in {1}"), (range(40), "1 ≤ k ≤ 39"), ([1, 2], "k in {1, 2}")]
)
def test_the_summary_names_a_declaration_that_skips_stated_values(values, said):
    found = result({"q": m * k}, None, {k: values}, measures={"q": m})  # false at k = 0
    assert (found.verdict, found.summary) == ("proved", f"holds for all m ≥ 1, {said}")


def test_a_builder_may_ask_whether_a_count_is_zero():
    found = result({"layers": fp.exactly(m)}, lambda m: chain(m) if m else fp.identity())
    assert found.verdict == "proved"
