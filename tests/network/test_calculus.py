from dataclasses import astuple
from fractions import Fraction
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import sparse

from foldproof.errors import InputError, TooLargeError
from foldproof.network import Network, Size, calculus
from foldproof.network.calculus import (
    Outline,
    add,
    affine,
    branch,
    compose,
    hinges,
    identity,
    pad,
    parallel,
    pick,
    relu,
    repeat,
    rounded,
    scale,
    series,
    total,
    tree,
)
from foldproof.network.instances import instance

M, N = sympy.symbols("m n", positive=True, integer=True)
TENTH, THIRD = Fraction(0.1), Fraction(1 / 3)
TENT = compose(affine([[2, -4]]), relu([[1], [1]], [0, -0.5]))

# Networks of one input and one output, each with its function written out separately.
LEAVES = {
    "tent": (TENT, lambda x: 2 * max(x, 0) - 4 * max(x - Fraction(1, 2), 0)),
    "line": (affine([[-0.1]], [1 / 3]), lambda x: THIRD - TENTH * x),
    "ramp": (relu([[1 / 3]], [0.1]), lambda x: max(THIRD * x + TENTH, 0)),
    "dip": (compose(relu([[-1]], [1]), relu()), lambda x: max(1 - max(x, 0), 0)),
    "same": (identity(), lambda x: x),
}


def expressions(counts):
    def grow(part):
        return st.one_of(
            st.tuples(st.sampled_from(["compose", "add", "difference", "parallel"]), part, part),
            st.tuples(st.sampled_from(["repeat", "pad", "copies", "scale"]), part, counts),
            st.tuples(st.just("repeat"), part, counts),
        )

    return st.recursive(st.sampled_from(sorted(LEAVES)), grow, max_leaves=5)


def built(recipe, values):
    if isinstance(recipe, str):
        return LEAVES[recipe][0]
    name, f, g = recipe[0], built(recipe[1], values), recipe[2]
    if name in ("repeat", "pad", "copies", "scale"):
        n = sympy.S(g).subs(values)
        return {
            "repeat": lambda: repeat(f, n),
            "pad": lambda: pad(f, f.size.layers + n),
            "copies": lambda: compose(total(2), parallel(f, copies=2), affine([[1], [n]])),
            "scale": lambda: scale(f, n),
        }[name]()
    g = built(g, values)
    return {
        "compose": lambda: compose(f, g),
        "add": lambda: add(f, g),
        "difference": lambda: compose(affine([[1, -1]]), branch(f, g)),
        "parallel": lambda: compose(total(2), parallel(f, g), affine([[1], [-2]])),
    }[name]()


def value(recipe, x):
    if isinstance(recipe, str):
        return LEAVES[recipe][1](x)
    name, f, g = recipe
    if name == "repeat":
        return value(("repeat", f, g - 1), value(f, x)) if g else x
    return {
        "pad": lambda: value(f, x),
        "copies": lambda: value(f, x) + value(f, g * x),
        "scale": lambda: g * value(f, x),
        "compose": lambda: value(f, value(g, x)),
        "add": lambda: value(f, x) + value(g, x),
        "difference": lambda: value(f, x) - value(g, x),
        "parallel": lambda: value(f, x) + value(g, -2 * x),
    }[name]()


def assert_formulas_count_the_matrices(make):
    formulas = astuple(make(M, N).size)
    for m, n in product((1, 2, 3), repeat=2):
        predicted = tuple(sympy.S(formula).subs({M: m, N: n}) for formula in formulas)
        assert predicted == astuple(make(m, n).size)
        assert predicted == astuple(instance(make(M, N), {M: m, N: n}).size)


@given(expressions(st.integers(0, 3)), st.fractions(-2, 2))
@settings(max_examples=max(200, settings().max_examples))
def test_every_operation_is_exact(recipe, x):
    assert built(recipe, {}).evaluate_exact([x]) == (value(recipe, x),)


@given(expressions(st.sampled_from([M, M, N, M + 1, M + N, M * N, 2 * M, 2])))
@settings(max_examples=max(60, settings().max_examples))
def test_generated_formulas_count_the_matrices(recipe):
    try:
        outline = built(recipe, {})
    except InputError as error:
        assert "compares with" in str(error) or "no ReLU" in str(error)
        outline = None
    assume(isinstance(outline, Outline))
    assume(outline.size.layers.subs({M: 3, N: 3}) < 500)
    assert_formulas_count_the_matrices(lambda m, n: built(recipe, {M: m, N: n}))


@pytest.mark.parametrize(
    "make",
    [
        lambda m, n: add(repeat(TENT, m), identity()),
        lambda m, n: add(identity(), repeat(repeat(TENT, m), n)),
        lambda m, n: parallel(repeat(TENT, m + n), repeat(TENT, m)),
        lambda m, n: parallel(repeat(repeat(TENT, m), n), repeat(relu(), m * n)),
        lambda m, n: branch(repeat(compose(TENT, relu()), m), repeat(TENT, 2 * m)),
        lambda m, n: branch(repeat(TENT, m + 2), compose(TENT, TENT)),
        lambda m, n: parallel(repeat(relu(), m), relu()),
        lambda m, n: compose(total(2 * n), parallel(repeat(TENT, m), identity(), copies=n)),
        lambda m, n: add(scale(identity(n), 2**-m), pad(identity(n), m)),
        lambda m, n: repeat(lambda i: compose(TENT, relu([[1 + i]]), repeat(relu(), n)), m),
        lambda m, n: series(lambda i: repeat(lambda j: relu([[1]], [i + j]), m), n),
        lambda m, n: tree(compose(repeat(TENT, m), total(2)), 2 * n + m),
        lambda m, n: compose(TENT, tree(relu([[1, 2]]), 3 * n + m - 2), identity(3 * n + m - 2)),
        lambda m, n: parallel(tree(compose(TENT, relu([[1, 2]])), 2**n), copies=m),
        lambda m, n: tree(compose(repeat(TENT, m), total(2)), 2 * n + m, magnitudes=True),
        lambda m, n: tree(compose(repeat(relu(), m + 1), relu([[1, 2]])), n + 1, magnitudes=True),
        lambda m, n: tree(compose(repeat(TENT, m + 1), total(2)), 7, magnitudes=True),
        lambda m, n: hinges(lambda i: (1, -i, m + i), n, 5),
        lambda m, n: pick(repeat(compose(affine([[1, 2], [0, 3]]), relu([[1, 0], [0, n]])), m), 1),
        lambda m, n: repeat(lambda i: compose(relu(), series(lambda j: scale(TENT, m), n)), m),
    ],
)
def test_usual_constructions_have_formulas(make):
    assert_formulas_count_the_matrices(make)


def test_families_and_trees_keep_their_order():
    assert repeat(lambda i: affine([[2]], [i]), 3)([1]) == ((1 * 2 + 0) * 2 + 1) * 2 + 2
    assert series(lambda i: relu([[1]], [-i]), 4)([2.5]) == 2.5 + 1.5 + 0.5
    block = compose(affine([[1, -1]]), relu([[1, -2], [-1, 2]]))  # a − 2b
    assert tree(block, 5)([1, 2, 3, 5, -7]) == ((1 - 4) - 2 * (3 - 10)) + 14
    assert tree(block, 5, magnitudes=True)([1, 2, 3, 5, -7]) == ((1 - 4) - 2 * (3 - 10)) - 14
    assert tree(block, 6, magnitudes=True)([1, 2, 3, 5, 0, 7]) == (1 - 4) - 2 * (3 - 10)
    assert hinges(lambda i: (2, -i, i + 1), 3, 10)([0.75]) == 10 + 1.5 + 2 * 0.5
    assert pick(affine([[1, 2], [3, 4]], [5, 6]), 1)([1, 1]) == 13


def test_an_outline_can_be_given_numbers():
    def make(m):
        stages = repeat(lambda i: relu(rounded([[1 / sympy.S(i + 3)]])), m)
        terms = compose(add(series(lambda i: scale(TENT, i + m), m), TENT), pad(stages, m + 1))
        return compose(terms, tree(relu([[1, 2]]), m + 1))

    found = instance(make(M), {M: 2})
    assert found([0.1, 0.2, -0.1]) == make(2)([0.1, 0.2, -0.1])
    assert found.size == make(2).size


def test_sizes_counted_on_paper():
    assert repeat(TENT, M).size == Size(M, 2, 2 * M, 4 * M, 4)
    # Two neurons a layer for each value, or one if it is never negative.
    assert pad(affine([[3], [5]]), 4).size == Size(4, 4, 16, 2 + 4 + 3 * 4 + 4, 2 + 2 + 1 + 2)
    assert pad(relu([[3], [5]]), 4).size == Size(4, 2, 8, 2 + 3 * 2, 2 + 1)


def test_several_inputs_and_outputs_keep_their_order():
    f, g = relu([[1, -1], [0, 2], [1, 1]]), affine([[0, 1], [1, 0], [-1, -1]], [0, 0, 1])
    assert branch(f, g)([3, 5]).tolist() == [0, 10, 8, 5, 3, -7]
    assert add(f, g, g)([3, 5]).tolist() == [10, 16, -6]
    both = parallel(g, TENT, copies=2)
    assert both([3, 5, 0.25, 1, 0, 0.5]).tolist() == [5, 3, -7, 0.5, 0, 1, 0, 1]


def test_storage_stays_shared():
    wide = parallel(repeat(TENT, 50), copies=10**6)
    assert wide.blocks == TENT.blocks
    assert wide.size.neurons == 10**8
    assert parallel(*[TENT] * 1000).layers[0].blocks == ((TENT.blocks[0], 1000),)


@pytest.mark.parametrize(
    ("weight", "true"),
    [(Fraction(1, 3), Fraction(1, 3)), (sympy.Rational(1, 10), Fraction(1, 10)),
     (np.int64(2**53 + 1), 2**53 + 1), (sympy.S(4) ** -600, Fraction(1, 4**600)),
     (sympy.cos(sympy.pi / 3), Fraction(1, 2))],
)  # fmt: skip
def test_a_rational_weight_is_kept_exactly(weight, true):
    assert scale(TENT, weight).evaluate_exact([Fraction(1, 2)]) == (true,)
    both = parallel(relu([[1]], [weight]), relu([[weight]]))
    assert both.unshared().output(1).evaluate_exact([0, 3]) == (3 * true,)
    assert both.size.weights == 2


def test_an_irrational_weight_is_enclosed():
    root = relu([[sympy.sqrt(2)]])
    stored, radius = Fraction(root([1]).item()), Fraction(root.deviation(1)[0])
    assert (stored - radius) ** 2 < 2 < (stored + radius) ** 2 and radius < 2**-52
    assert affine([[sympy.log(4) - 2 * sympy.log(2), 1]]).size.weights == 1


def test_weights_come_in_any_exact_form():
    row = [Fraction(3, 4), sympy.Rational(1, 8), sympy.Float(0.1), np.float32(0.5), np.int64(7)]
    assert affine([row]).layers[0].weights.data.tolist() == [0.75, 0.125, 0.1, 0.5, 7]
    assert affine(sparse.eye_array(2, dtype=int))([3, 4]).tolist() == [3, 4]
    assert affine(sympy.Matrix([[1, 2]]))([3, 4]) == 11
    assert isinstance(repeat(TENT, sympy.Integer(2)), Network)
    assert affine(sparse.csr_array([[2**53 + 1]])).evaluate_exact([1]) == (2**53 + 1,)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: compose(TENT, identity(2)), "2 outputs cannot feed one with 1 inputs"),
        (lambda: repeat(total(2), 1), "cannot feed"),
        (lambda: add(TENT, affine([[1], [1]])), "1, 2 outputs"),
        (lambda: branch(TENT, total(2)), "1, 2 inputs"),
        (lambda: compose([TENT, TENT]), "a list is not a network"),
        (lambda: parallel(), "at least one"),
        (lambda: pad(repeat(TENT, 3), 2), "use 3 or more"),
        (lambda: repeat(TENT, 1.5), "whole number"),
        (lambda: repeat(TENT, sympy.Symbol("k")), "positive=True"),
        (lambda: repeat(identity(), M), "no ReLU"),
        (lambda: add(repeat(TENT, M), repeat(TENT, N)), "compares with"),
        (lambda: tree(relu([[1, 1]]), M), "2 or more"),
        (lambda: tree(TENT, 4), "two inputs"),
        (lambda: repeat(lambda i: repeat(TENT, i + 1), M), "no size"),
        (lambda: series(TENT, 3), "function from i"),
        (lambda: affine([[1, 2], [3]]), "differ in length"),
        (lambda: affine([[float("nan")]]), "finite"),
        (lambda: affine([1, 2]), "do not fit"),
        (lambda: affine(2), "weights"),
        (lambda: affine([[1j]]), "no real number"),
        (lambda: affine([[None]]), "no formula"),
        (lambda: affine([[10**400]]), "past the range"),
        (lambda: pick(relu([[1], [2]]), 0), "ends in affine"),
        (lambda: repeat(lambda i: relu([[2 if i == 3 else 1]]), M), "whether _i equals 3"),
    ],
)
def test_mistakes_are_named(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


def test_huge_counts_are_refused_before_building():
    for make in (repeat, pad, lambda f, n: total(n), lambda f, n: parallel(f, relu(), copies=n)):
        with pytest.raises(TooLargeError):
            make(TENT, 10**12)


def test_the_manual_lists_every_operation():
    page = Path(__file__).parents[2] / "docs" / "claims.md"
    assert all(f"`{name}" in page.read_text("utf-8") for name in calculus.__all__)
