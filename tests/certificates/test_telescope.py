"""Networks built from the square. Expected errors are those that the constructions' proofs give."""

import math
import random
from fractions import Fraction

import mpmath
import pytest
from flint import fmpq

import foldproof as fp
from foldproof.certificates.methods.pieces.quadratic import by_quadratics
from foldproof.certificates.methods.telescope.method import has_ridges, telescoped
from foldproof.certificates.methods.telescope.polynomials import Variables
from foldproof.certificates.methods.telescope.taylor import taylor
from foldproof.certificates.posing import problems
from foldproof.numbers.budget import Budget, GiveUpError
from foldproof.numbers.exact import to_fraction
from foldproof.numbers.spans import Span
from foldproof.targets import parse

from . import deep_networks as nets

UNIT, SIGNED = (0, 1), (-1, 1)
QUARTER = Fraction(1, 4)


def certify(network, target, side, **options):
    domain = fp.Box(*[side] * network.inputs)
    return fp.certify(network, target, domain=domain, time_limit="inf", **options)


@pytest.mark.parametrize(
    ("network", "target", "side", "error"),
    [
        (nets.square(30), "x^2", UNIT, QUARTER**31),
        (nets.square(60), "x^2", (0.5, 1), QUARTER**61),
        (nets.square_of_hats(20), "x^2", UNIT, QUARTER**21),
        (nets.square_of_folds(20), "x^2", UNIT, QUARTER**21),
        (nets.wide_square(10, 4), "x^2", UNIT, QUARTER**21),
        (nets.product(20), "x*y", SIGNED, QUARTER**21),
        (nets.narrow_product(20), "x*y", SIGNED, QUARTER**21),
        (nets.clipped_product(20), "x*y", UNIT, QUARTER**21),
        (nets.product_of_three_squares(20), "x*y", SIGNED, QUARTER**20),
        (nets.inner_product(3, nets.product(20)), "x1*x2 + x3*x4 + x5*x6", SIGNED, 3 * QUARTER**21),
    ],
)
def test_the_error_is_exact_however_the_network_is_written(network, target, side, error):
    certificate = certify(nets.disguised(network), target, side)
    assert (certificate.exact, certificate.method) == (error, "telescope")
    assert certificate.verdict(error) == "certified"
    assert certificate.verdict(error * Fraction(999_999, 10**6)) == "refuted"


@pytest.mark.parametrize(
    ("network", "target", "side", "error"),
    [
        (nets.wide_square(8, 3), "x^2", UNIT, 9**-8 / 4),
        (nets.inner_product(3, nets.square(12)), "r^2", UNIT, 3 * 4**-13),
        (nets.product(20), "x*y", SIGNED, 4**-21),
    ],
)
def test_rounded_weights_cost_less_than_a_hundredth(network, target, side, error):
    certificate = certify(nets.disguised(network, rounded=True), target, side, within=1.009)
    assert 0.99 * error < certificate.lower <= certificate.upper < 1.01 * certificate.lower


COSINE = [(-1) ** (k // 2) / math.factorial(k) * (k % 2 == 0) for k in range(11)]


DOUBLES = "a partial product may seem to leave the range of its square, so the bound doubles a step"


@pytest.mark.parametrize(
    ("network", "target", "side", "ceiling"),
    [
        (nets.product_tree(3, nets.clipped_product(20)), "x1*x2*x3", UNIT, 4 * 4**-21),
        (nets.horner([0.25, -0.5, 0.25, 0.5], nets.product(12)), "1/4 - x/2 + x^2/4 + x^3/2",
         SIGNED, 2 * 4**-13),
        # Here a partial sum leaves the range of the square, and a square sees part of its range.
        (nets.horner([0] * 4 + [1], nets.product_of_three_squares(8, nets.square)), "x^4", SIGNED,
         6 * 4**-8),
        pytest.param(nets.horner(COSINE, nets.product(12)), "cos(x)", SIGNED, 10 * 4**-13,
                     marks=pytest.mark.slow),
        pytest.param(nets.product_chain(8, nets.product_of_three_squares(20)),
                     "x1*x2*x3*x4*x5*x6*x7*x8", SIGNED, 7 * 4**-20,
                     marks=[pytest.mark.slow, pytest.mark.xfail(reason=DOUBLES, strict=True)]),
    ],
)  # fmt: skip
def test_nested_products_are_enclosed_within_a_small_factor(network, target, side, ceiling):
    certificate = certify(nets.disguised(network), target, side, method="telescope", within=4)
    assert certificate.upper <= min(1.001 * ceiling, 5 * certificate.lower)


def test_float32_weights_are_followed():
    network = nets.disguised(nets.product(8), rounded=True).astype("float32")
    certificate = certify(network, "x*y", SIGNED, within=1.2)
    assert 0.9 * 4**-9 < certificate.lower <= certificate.upper < 1.2 * 4**-9


@pytest.mark.parametrize(("layer", "factor"), [(10, 1.01), (14, 1 + 1e-7)])
def test_a_changed_weight_in_a_late_stage_is_found(layer, factor):
    layers = nets.dense(nets.disguised(nets.square(30)))
    layers[layer][1][:] *= factor
    certificate = certify(nets.assembled(layers), "x^2", UNIT, within=9)
    assert 10 * 4**-31 < certificate.lower <= certificate.upper < 10 * certificate.lower


def generated(seed):
    """A network with few pieces, which may be disguised, rounded and damaged, and its problem."""
    rng = random.Random(seed)
    m, square = rng.randint(1, 2), rng.choice([nets.square, nets.square_of_hats, nets.wide_square])
    network, target = rng.choice(
        [
            (square(m + 1), "x^2"),
            (nets.square_of_folds(m + 2), "x^2"),
            (nets.product(m, square), "x*y"),
            (nets.narrow_product(m), "x*y"),
            (nets.clipped_product(m), "x*y"),
            (nets.horner([0, 0.25, 0.5], nets.product(m, square)), "x/4 + x^2/2"),
            (nets.random_network(seed, m, [3, 2, 3]), "x^2"),
        ]
    )
    network = nets.disguised(network, seed, rounded=rng.random() < 0.5)
    if rng.random() < 0.7:
        network = nets.changed(network, seed, 10.0 ** -rng.choice([0, 1, 2, 6, 12]))
    sides = [rng.choice([UNIT, UNIT, SIGNED, (-0.05, 0.7)]) for _ in range(network.inputs)]
    return problems(network, target, None, fp.Box(*sides))[0]


@pytest.mark.parametrize("seeds", [range(14), pytest.param(range(14, 500), marks=pytest.mark.slow)])
def test_the_bound_is_never_below_the_exact_error(seeds):
    sharp = 0
    for problem in map(generated, seeds):
        exact = by_quadratics(problem, Budget()).upper
        bounds = [to_fraction(found.error.magnitude) for found in telescoped(problem, Budget())]
        assert min(bounds) >= exact
        sharp += min(bounds) <= 2 * exact
    assert sharp > len(seeds) / 3


def test_a_trained_network_is_left_to_other_methods():
    network = nets.disguised(nets.changed(nets.random_network(0, 30, [30, 30]), 0, 1), rounded=True)
    assert not has_ridges(problems(network, "x1^2", None, "ball")[0])


@pytest.mark.parametrize(
    ("text", "function"),
    [
        ("cos(3*x1) + sin(pi*x1)", lambda x: mpmath.cos(3 * x) + mpmath.sin(mpmath.pi * x)),
        ("exp(-x1^2)/x1", lambda x: mpmath.exp(-x * x) / x),
        ("log(x1)*sqrt(x1) - x1^(-1.5)", lambda x: mpmath.log(x) * mpmath.sqrt(x) - x**-1.5),
        ("tanh(x1/4) + abs(1 - x1)", lambda x: mpmath.tanh(x / 4) + x - 1),
    ],
)
def test_a_series_encloses_its_function(text, function):
    variables = Variables([Span(fmpq(1), fmpq(3, 2))], 128)
    series = taylor(parse(text, ["x1"]), variables, fmpq(1, 2**30), Budget())
    assert float(series.rest.width) < 1e-7
    with mpmath.workdps(60):
        for x in (fmpq(1), fmpq(9, 8), fmpq(3, 2)):
            value = sum(c * x ** len(monomial) for monomial, c in series.terms.items())
            lo, hi, x = (
                mpmath.mpf(int(q.p)) / int(q.q)
                for q in (value + series.rest.lo, value + series.rest.hi, x)
            )
            assert lo <= function(x) <= hi


@pytest.mark.parametrize("text", ["abs(x1)", "sqrt(x1 + 1)", "1/(x1 + 1.0001)", "exp(exp(9*x1))"])
def test_a_function_with_no_good_series_is_refused(text):
    with pytest.raises(GiveUpError):
        taylor(
            parse(text, ["x1"]), Variables([Span(fmpq(-1), fmpq(1))], 128), fmpq(1, 2**30), Budget()
        )


@pytest.mark.filterwarnings("error")
def test_a_climb_from_outside_a_ball_raises_no_warning():
    ball = fp.Ball("1/2", ["1/2", "1/2"])
    assert fp.certify(nets.product(2), "0", domain=ball, method="telescope").lower > 0.7
