"""A claim that takes different networks in different ranges of its parameters."""

from dataclasses import replace

import pytest
import sympy

import foldproof as fp
from foldproof.network.calculus import constant

e = sympy.Symbol("e", positive=True)
m = sympy.Symbol("m", integer=True, positive=True)
HALF = sympy.S.Half


def magnitude(*cases, neurons=1 / e):
    """|x| within e on [−1, 1]: ½ does for e ≥ ½, and two neurons do for any e."""
    return fp.Claim(
        "magnitude",
        about="statement",
        parameters={e: fp.Reals(0, sympy.oo), m: fp.Integers(1, tried=1)},
        cases=cases,
        target="abs(x)",
        domain=fp.Box((-1, 1)),
        bounds={"error": e, "neurons": neurons},
    )


def coarse(condition):
    return fp.Where(condition, lambda: constant(1, HALF))


def fine(condition):
    return fp.Where(condition, lambda: fp.compose(fp.total(2), fp.relu([[1], [-1]])))


def test_cases_that_cover_the_parameters_prove_the_claim():
    (result,) = fp.check(magnitude(coarse(e >= HALF), fine(e < HALF)))
    assert result.verdict == "proved" and "the cases cover all parameters" in str(result)
    (result,) = fp.check(magnitude(coarse(e >= HALF), fine(e < HALF)), grid={"e": [0.25, 1]})
    sizes = {x["parameters"]["e"] < 0.5: x["found"] for x in result.rows()[1::2]}
    assert sizes == {False: 0, True: 2}


def test_cases_with_symbols_of_their_own_share_a_table():
    cases = coarse(e >= HALF), replace(fine(e < HALF), derived={sympy.Symbol("twice"): 2 * e})
    for order in ([0.25, 1], [1, 0.25]):
        (result,) = fp.check(magnitude(*cases), grid={"e": order, "m": 1})
        assert ["e", "m", "twice"] in [line.split()[:3] for line in str(result).splitlines()]


def test_one_value_that_no_case_covers_loses_the_proof():
    (result,) = fp.check(magnitude(coarse(e > HALF), fine(e < HALF)))
    assert result.verdict == "undecided" and "cover all parameters" in result.summary


@pytest.mark.parametrize("edge", [HALF - sympy.S(10) ** -9, HALF + sympy.S(10) ** -9])
def test_each_case_must_meet_every_bound(edge):
    assert fp.check(magnitude(coarse(e >= edge), fine(e < edge))).verdict != "proved"


def test_a_case_cannot_redefine_a_symbol_of_the_bounds():
    w = sympy.Symbol("w")
    with pytest.raises(fp.InputError, match="of its own"):
        replace(magnitude(replace(fine(e > 0), derived={w: 2})), derived={w: 0})


def test_values_that_are_set_go_to_the_stored_twin():
    proved = magnitude(coarse(e >= HALF), fine(e < HALF))
    claim = replace(proved, stored=replace(proved, parameters={e: [1]}))
    assert fp.check(claim).verdict == "proved"
    assert fp.check(claim, grid={"e": 0.25}).verdict == "certified"
    assert fp.check(claim, grid={"e": 0.25, "m": 2}).verdict == "proved"


def deep(depth):
    return lambda m: fp.repeat(fp.relu(), depth(m))


def layered(*cases, layers, **rest):
    every = {m: fp.Integers(1, tried=1)}
    return fp.check(fp.Claim("c", parameters=every, cases=cases, bounds={"layers": layers}, **rest))


def test_a_declaration_hides_no_values_from_the_cases():
    k = sympy.Symbol("k", integer=True, positive=True)
    short = fp.Where(m < 500, deep(lambda m: m))
    assert layered(short, layers=499, derived={k: 500 - m}).verdict == "undecided"
    assert layered(short, layers=499, derived={k: 500 - m}, hypotheses=m < 500).verdict == "proved"
    with pytest.raises(fp.InputError, match="write its formula"):
        layered(replace(short, hypotheses=k > 2, derived={k: m + 1}), layers=m)


def test_a_later_case_refutes_nothing_where_an_earlier_one_is_taken():
    first, rest = fp.Where(m <= 2, deep(lambda m: 1)), fp.Where([], deep(lambda m: m + 2))
    assert layered(first, rest, layers=2 * m - 1).verdict == "proved"
    assert layered(first, rest, layers=2 * m - 1 - m // 3)["c"].witness["parameters"] == {"m": 3}
    large, small = fp.Where(m >= 3, deep(lambda m: m)), fp.Where([], deep(lambda m: m * m))
    assert layered(large, small, layers=fp.order(m)).verdict == "proved"


def test_a_file_may_hold_a_claim_with_its_stored_twin(tmp_path):
    (path := tmp_path / "twins.py").write_text(
        "import sympy, foldproof as fp\n"
        "m = sympy.Symbol('m')\n"
        "parts = {'measures': {'q': m}, 'bounds': {'q': m + 1}}\n"
        "twin = fp.Claim('c', parameters={m: [1]}, **parts)\n"
        "fp.Claim('c', parameters={m: fp.Integers(1)}, stored=twin, **parts)\n"
    )
    assert [fp.check(path, grid=x).verdict for x in ({}, {"m": 1})] == ["proved", "certified"]
