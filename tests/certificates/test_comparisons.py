"""Maxima, sorting and other piecewise linear targets: the 0–1 principle, and cases."""

import itertools
import math
import random
from fractions import Fraction

import numpy as np
import pytest

import foldproof as fp
from foldproof.certificates.methods.comparisons.cases import by_cases
from foldproof.certificates.methods.comparisons.zero_one import by_zero_one
from foldproof.certificates.methods.pieces.quadratic import by_quadratics
from foldproof.certificates.posing import problems
from foldproof.numbers.budget import Budget

from . import deep_networks as nets

TAXICAB = " + ".join(f"abs(x{i})" for i in range(1, 17))
LARGEST = f"max({TAXICAB.replace(' +', ',')})"
ABSOLUTE = nets.chain(fp.relu([[1], [-1]]), fp.total(2))


@pytest.mark.parametrize(
    ("network", "target", "method"),
    [
        (nets.maximum(16), "max", "zero-one"),
        (nets.maximum(37, nets.COMPARATORS["excess"]), "max", "zero-one"),
        (nets.sorter(8, nets.COMPARATORS["excess"]), "sort", "zero-one"),
        pytest.param(nets.sorter(16), "sort", "zero-one", marks=pytest.mark.slow),
        (fp.pad(nets.inner_product(16, ABSOLUTE), 3), TAXICAB, "zero-one"),
        (nets.chain(fp.parallel(ABSOLUTE, copies=16), nets.maximum(16)), LARGEST, "zero-one"),
        (nets.maximum_of_five(), "max", "cases"),
    ],
)
def test_the_error_is_zero_on_all_of_space(network, target, method):
    certificate = fp.certify(nets.disguised(network), target, domain="all", time_limit="inf")
    assert (certificate.upper, certificate.exact, certificate.method) == (0, 0, method)


@pytest.mark.parametrize("skip", range(3))
def test_a_sorter_with_a_round_left_out_is_refuted(skip):
    network = nets.sorter(4, skip=skip)
    corners = np.array([*itertools.product((0.0, 2.0), repeat=4)])
    worst = np.abs(network(corners) - np.sort(corners)).max()
    assert fp.certify(network, "sort", domain=fp.Box(*[(0, 2)] * 4)).exact == worst == 2
    everywhere = fp.certify(network, "sort", domain="all", max_error=1000)
    assert (everywhere.upper, everywhere.verdict(1000)) == (math.inf, "refuted")


def test_rounded_weights_leave_a_tiny_error_on_a_box():
    network = nets.disguised(nets.maximum(16), rounded=True)
    certificate = fp.certify(network, "max", domain=fp.Box(*[(-1, 1)] * 16))
    assert 0 < certificate.lower < certificate.upper < 1e-12


def test_a_tie_in_ten_inputs_is_settled():
    found = fp.certify(fp.relu([[1] * 10]), "0", domain=fp.Box(*[(-1, 1)] * 10), max_error=10)
    assert found.verdict(10) == "certified"


def test_an_error_that_vanishes_at_every_corner_is_not_missed():
    # relu(x1 + x2 − 2·x3) − relu(x1 − x3) − relu(x2 − x3) is −1 at (1, −1, 0).
    dent = nets.chain(fp.relu([[1, 1, -2], [1, 0, -1], [0, 1, -1]]), fp.affine([[1, -1, -1]]))
    (problem,) = problems(fp.add(nets.maximum(3), dent), "max", None, fp.Box(*[(-1, 1)] * 3))
    assert all(problem.exact_error_at(x) == 0 for x in itertools.product((-1, 1), repeat=3))
    assert by_zero_one(problem, Budget()) is None
    assert by_cases(problem, Budget()).upper == 1


@pytest.mark.parametrize("seeds", [range(25), pytest.param(range(25, 800), marks=pytest.mark.slow)])
def test_the_methods_agree_with_each_other_and_with_exact_evaluation(seeds):
    decided = 0
    for seed in seeds:
        rng = random.Random(seed)
        d = rng.randint(2, 4)
        network = nets.maximum(d, rng.choice([*nets.COMPARATORS.values()]))
        unsigned = nets.chain(fp.parallel(ABSOLUTE, copies=d), network)
        network = rng.choice([network, network, unsigned, nets.random_network(seed, d, [3, 2])])
        network = nets.disguised(network, seed, rounded=rng.random() < 0.3)
        if rng.random() < 0.6:
            network = nets.changed(network, seed, 10.0 ** -rng.choice([0, 3, 9]))
        sides = rng.choice(
            [[(0, 1)] * d, [(-1, 2)] * d, [(-2, 2)] * d, [(-3, 1), *[(0.1, 0.7)] * (d - 1)]]
        )
        domain = rng.choice([fp.Box(*sides), fp.Box(*sides), "all"])
        target = rng.choice(["max", "max", "min", "abs(x1) - max(x2, 0)", "max(abs(x1), abs(x2))"])
        (problem,) = problems(network, target, None, domain)

        exact = by_cases(problem, Budget())
        (worst,) = exact.points
        if exact.upper < math.inf:
            assert problem.domain.contains(worst)
            assert problem.exact_error_at(worst) == exact.upper
        else:
            assert problem.exact_error_at([10**40 * x for x in worst]) > 1
        for _ in range(5):
            point = [lo + (hi - lo) * Fraction(rng.randint(0, 8), 8) for lo, hi in problem.sides]
            assert problem.exact_error_at(point) <= exact.upper
        if d == 2 and domain != "all":
            assert by_quadratics(problem, Budget()).upper == exact.upper
        if found := by_zero_one(problem, Budget()):
            decided += 1
            assert found.upper >= exact.upper
    assert decided > len(seeds) / 4
