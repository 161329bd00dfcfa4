"""Theorems as people write them. Each is proved, and its twin with a smaller bound is not."""

import logging
from dataclasses import replace

import numpy as np
import pytest
import sympy
from sympy import Rational, ceiling, exp, log, oo, pi

import foldproof as fp
from foldproof.claims.instances.examiner import Examiner
from foldproof.claims.proving.attempt import attempt
from foldproof.proofs import facts

m, n, d = sympy.symbols("m n d", integer=True, positive=True)
L, M, eps = sympy.symbols("L M eps", positive=True)
f = sympy.Function("f")
EVERY, POSITIVE = fp.Integers(1), fp.Reals(0, oo)
UNIT, SIGNED = fp.Box((0, 1)), fp.Box((-1, 1), (-1, 1))
STEEP = {n: EVERY, L: POSITIVE, f: fp.Lipschitz(L)}
BENT = {n: EVERY, M: POSITIVE, f: fp.Smooth(2, M)}


def chain(*parts):
    return fp.compose(*reversed(parts))


SIZE = chain(fp.relu([[1], [-1]]), fp.total(2))


def square(m, k=2):
    """Each stage cuts a cell into k."""
    units = fp.relu([[1, 0]] * k + [[0, 1]], [-Rational(j, k) for j in range(k)] + [0])
    saw = [k] + [2 * k * (-1) ** j for j in range(1, k)]
    stage = chain(units, fp.affine([[*saw, 0], [k - k * k] + [2 * k] * (k - 1) + [k * k]]))
    return chain(fp.affine([[1], [1]]), fp.repeat(stage, m), fp.affine([[0, (k * k) ** -m]]))


def product(m):
    plus, minus = (chain(fp.affine([[0.5, s / 2]]), SIZE, square(m)) for s in (1, -1))
    return fp.add(plus, fp.scale(minus, -1))


def cube(m):
    return chain(fp.branch(fp.identity(1), square(m)), product(m))


def power(m, n):
    clip = chain(fp.relu([[1], [1]], [0, -1]), fp.affine([[1, -1]]))
    stage = fp.branch(fp.affine([[1, 0]]), chain(product(m), clip))
    return chain(fp.affine([[1], [0]], [0, 1]), fp.repeat(stage, n), fp.affine([[0, 1]]))


def hat(n, i):
    return chain(fp.relu([[n], [-n]], [-i, i]), fp.relu([[-1, -1]], [1]))


def hats(n, f):
    return fp.series(lambda i: fp.scale(hat(n, i), f(i / n)), n + 1)


def spread(n, f, reach):
    """Hats on [−reach, reach]."""
    inward = fp.affine([[1 / sympy.S(2 * reach)]], [0.5])
    return chain(inward, hats(n, lambda t: f(reach * (2 * t - 1))))


def ramps(n, f):
    def ramp(i):
        rise = f((i + 1) / n) - f(i / n)
        return chain(fp.relu([[n], [n]], [-i, -i - 1]), fp.affine([[rise, -rise]]))

    return chain(fp.series(ramp, n), fp.affine([[1]], [f(0)]))


def hinges(n, f):
    def bend(i):
        before = sympy.Piecewise((0, sympy.Eq(i, 0)), (f(i / n) - f((i - 1) / n), True))
        return n * (f((i + 1) / n) - f(i / n) - before)

    return fp.hinges(lambda i: (1, -i / n, bend(i)), n, f(0))


def claim(parameters, build, target, error, domain=UNIT, **rest):
    parts = {"build": build, "target": target, "domain": domain, "parameters": parameters}
    return fp.Claim("c", bounds={"error": error}, **parts, **rest)


def searched(claim):
    """With no instance, which would refute a twin before the prover saw it."""
    return attempt(Examiner.of(claim, 60), ())


SQUARE = claim({m: EVERY}, square, "x^2", 4**-m / 4)

# Each with a share of its bound that is too small.
THEOREMS = {
    "base 5": (claim({m: EVERY}, lambda m: square(m, 5), "x^2", 25**-m / 4), 0.99),
    "product": (claim({m: EVERY}, product, "x*y", 4**-m / 4, SIGNED), 0.99),
    "with a lemma": (claim({m: EVERY}, product, "x*y", 4**-m / 4, SIGNED, lemmas=[SQUARE]), 0.99),
    "polynomial": (
        claim(
            {m: EVERY},
            lambda m: fp.add(fp.affine([[3]]), fp.scale(square(m), -2), fp.scale(cube(m), 5)),
            "3*x - 2*x^2 + 5*x^3",
            3 / 4**m,
        ),
        0.2,
    ),
    "power": (claim({m: EVERY, n: EVERY}, power, lambda n: f"x^{n}", n / 4 ** (m + 1)), 0.25),
    "distance": (
        claim(
            {m: EVERY, d: EVERY},
            lambda m, d: chain(
                fp.parallel(chain(fp.affine([[1, -1]]), SIZE, square(m)), copies=d), fp.total(d)
            ),
            fp.over_inputs("sum", "(x - y)^2"),
            d / 4 ** (m + 1),
        ),
        0.99,
    ),
    "accuracy": (
        claim({eps: fp.Reals(0, 0.5)}, lambda eps: square(ceiling(-log(eps, 4))), "x^2", eps / 4),
        0.99,
    ),
    "only reals": (
        claim({M: fp.Reals(1, oo)}, lambda M: fp.relu([[1 + 1 / M]]), "x", 1 / M),
        0.99,
    ),
    "exp": (claim({n: EVERY}, lambda n: hats(n, exp), "exp(x)", sympy.E / (8 * n**2)), 0.99),
    "root": (
        claim({n: EVERY}, lambda n: hats(n, lambda t: sympy.sqrt(1 + t)), "sqrt(1+x)", n**-2 / 32),
        0.99,
    ),
    "odd": (
        claim({n: EVERY}, lambda n: spread(n, sympy.tanh, 2), "tanh(x)", 2 / n**2, fp.Box((-2, 2))),
        0.5,
    ),
    "wave": (
        claim(
            {n: EVERY},
            lambda n: spread(n, sympy.sin, pi),
            "sin(x)",
            pi**2 / (2 * n**2),
            fp.Box((-pi, pi)),
        ),
        0.99,
    ),
    "bell": (
        claim(
            {n: EVERY, m: EVERY},
            lambda n, m: chain(
                fp.parallel(square(m), copies=2),
                fp.affine([[0.5, 0.5]]),
                hats(n, lambda t: exp(-t)),
            ),
            "exp(-r^2/2)",
            1 / (8 * n**2) + 4**-m / 4,
        ),
        0.5,
    ),
    "unity": (claim({n: EVERY}, lambda n: hats(n, lambda t: 1 + 1 / n), "1", 1 / n), 0.99),
    "ramps": (claim(STEEP, ramps, f, L / (2 * n)), 0.99),
    "hinges": (claim(BENT, hinges, f, M / (8 * n**2)), 0.99),
    "hats": (claim(BENT, hats, f, M / (8 * n**2)), 0.99),
}


def names(*slow):
    return [pytest.param(x, marks=pytest.mark.slow) if x in slow else x for x in THEOREMS]


@pytest.mark.parametrize("name", names("power", "wave", "root", "polynomial"))
def test_a_theorem_is_proved(name):
    found = searched(THEOREMS[name][0])
    assert found.verdict == "proved", found.summary


@pytest.mark.parametrize("name", names(*THEOREMS.keys() - {"only reals", "unity", "ramps", "hats"}))
def test_its_twin_is_not(name):
    true, share = THEOREMS[name]
    smaller = true.bounds["error"].formula * Rational(str(share))
    assert searched(replace(true, bounds={"error": smaller})).verdict == "undecided"


@pytest.mark.parametrize(
    ("parameters", "error", "member", "exact"),
    [
        (STEEP, L / (3 * n), lambda x: abs(x - 0.5), 0.5),
        (BENT, M / (9 * n**2), lambda x: (x - 0.5) ** 2 / 2, 0.125),
    ],
)
def test_a_member_refutes_a_claim_on_a_class(parameters, error, member, exact):
    false = claim(parameters, hats, f, error)
    witness = fp.check(false)["c"].witness
    assert witness["comparisons"][0]["found"] == pytest.approx(exact)
    assert np.isclose(abs(member(0.5) - (member(0) + member(1)) / 2), exact)
    grid = {name: [value] for name, value in witness["parameters"].items()}
    assert fp.check(false, grid=grid, at=witness["point"])["c"].verdict == "refuted"


@pytest.mark.parametrize("outsider", ["2*x", "sqrt(x)", "abs(x - 1/2)*3/2"])
def test_a_function_outside_the_class_refutes_nothing(outsider):
    true = claim(STEEP, hats, f, L / (2 * n))
    found = fp.check(true, grid={"n": 1, "L": 1, "f": outsider})["c"]
    assert found.verdict == "proved"
    assert all("not shown to be in the class" in x.skipped for x in found.instances)


@pytest.mark.parametrize(
    ("height", "named"),
    [
        (lambda f, t: f(2 * t), "f(2·i/n), which may lie outside the domain"),
        (lambda f, t: fp.derivative(f, 3)(t), "f'''(i/n), a derivative beyond"),
    ],
)
def test_a_value_that_the_class_does_not_give_is_named(height, named):
    loose = claim(BENT, lambda n, f: hats(n, lambda t: f(t) + height(f, t) / n), f, 9 * M)
    found = searched(loose)
    assert found.verdict == "undecided" and named in found.summary


@pytest.mark.parametrize("values", [EVERY, [1]])
@pytest.mark.parametrize(("place", "target"), [(5, f), (0, "f(5*x)")])
def test_a_value_outside_the_domain_refutes_nothing(values, place, target):
    stated = claim(BENT | {n: values}, lambda f: fp.affine([[0]], [f(place)]), target, 2 * M)
    found = Examiner.of(stated, 1)({"n": 1, "M": 1, "f": "x^2/2"})
    assert "may lie outside the domain" in found.skipped


def test_a_class_takes_floats_and_a_domain_that_shrinks_to_a_point():
    middle = claim({f: fp.Lipschitz(1)}, lambda f: fp.affine([[0]], [f(0.5)]), f, 0.5)
    assert searched(middle).verdict == "proved"
    a = sympy.Symbol("a", real=True)
    shrinking = replace(
        middle,
        parameters={a: fp.Reals(0, 1), f: fp.Lipschitz(1)},
        derived={n: lambda: 1},
        domain=lambda a: fp.Box((0, a)),
    )
    assert "not shown" in Examiner.of(shrinking, 1)({"a": 0, "f": "a*tri(x/a)"}).skipped


def test_no_fact_is_about_a_derivative_of_negative_order():
    with pytest.raises(fp.InputError, match="order"):
        facts.taylor(-1, 2)


def test_a_failure_names_the_inequality_and_no_repeat():
    found = searched(claim(STEEP, ramps, f, L / n**2))
    assert "the errors of the parts add up to more" in found.summary
    assert "repeat" not in found.summary and "L/(2·n) ≤ L/n^2" in found.summary


def test_loops_that_line_up_only_later_get_cases_of_their_own():
    def both(m):
        late = chain(fp.relu(), fp.relu(), fp.repeat(fp.relu(), m))
        return fp.add(fp.relu(), late, chain(fp.repeat(fp.relu(), m), fp.repeat(fp.relu(), m + 3)))

    assert searched(claim({m: EVERY}, both, "3*x", 0)).verdict == "proved"
    first = claim({m: EVERY}, both, "3*x", sympy.Piecewise((-1, m < 2), (0, True)))
    assert searched(first).verdict == "undecided"


def test_a_branch_may_have_a_joined_condition():
    def height(t):
        return sympy.Piecewise((0, (t >= 2) & (t <= 3)), (exp(t), True))

    found = searched(claim({n: EVERY}, lambda n: hats(n, height), "exp(x)", n**-2))
    assert found.verdict == "proved", found.summary


def test_the_search_says_where_it_is(caplog):
    with caplog.at_level(logging.INFO, "foldproof"):
        searched(claim({m: EVERY}, lambda m: square(m, 3), "x^2", 9**-m))
    assert caplog.messages[0] == "looking for a proof of c" and len(caplog.messages) > 2
