"""What boxes alone cannot settle: bounds that are attained, and narrow walls."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.spatial import ConvexHull

from foldproof import Ball, Box, Layer, Network, build, certify
from foldproof.certificates.geometry.polytope import linear_pieces
from foldproof.network.calculus import add
from foldproof.numbers.budget import Budget


def cube(d, low=-1):
    return Box(*[(low, 1)] * d)


def ridge(normal, offset, steepness, height=5):
    """A wall of this height along normal·x = offset, and zero elsewhere."""
    knots = [-steepness * offset + step for step in (height, 0, -height)]
    units = Layer.of([steepness * np.array(normal)] * 3, knots)
    return Network([units, Layer.of([[1, -2, 1]], relu=False)])


def tight(found, worst):
    return worst / 1.001 <= found.lower <= found.upper <= worst * 1.001


@pytest.mark.parametrize("d", [3, 4])
@pytest.mark.parametrize("seed", range(3))
def test_the_pieces_fill_the_box_and_hold_the_network(d, seed):
    # Small whole weights send many creases through the same vertices.
    rng = np.random.default_rng(seed)
    shapes = [(4, d), (2, 4), (1, 2)]
    network = Network(
        [Layer.of(rng.integers(-1, 2, s), rng.integers(-1, 2, s[0]) / 2) for s in shapes]
    )
    volume = 0
    for piece in linear_pieces(network, cube(d).sides, Budget()):
        table = np.array([[Fraction(x, w) for x in rest] for *rest, w in piece.corners])
        hull = ConvexHull(table[:, :d].astype(float))
        assert len(hull.vertices) == len(table)
        *point, value = table.sum(axis=0) / len(table)
        assert network.evaluate_exact(point) == (value,)
        volume += hull.volume
    assert volume == pytest.approx(2**d)


@pytest.mark.parametrize(
    ("network", "target", "domain", "worst"),
    [
        (Network([Layer.of([[1, 1, 1]])]), "0", cube(3, 0), 3),
        (Network([Layer.of([[0, 0, 0]])]), "relu(x1 + x2 + x3)", cube(3, 0), 3),
        (Network([Layer.of([[1, 1, -1]])]), "max(x1 + x2, x3) - x3", cube(3), 0),
        (Network([Layer.of([[1] * 4])]), "x4/3", Box((0, 1), (0, "1/7"), (2, 2), (-1, 0)), "22/7"),
        (ridge([1, 2, -1, 1, 3], 0.25, 2**30, height=1), "0", cube(5), 1),
    ],
)
def test_a_bound_that_is_attained_is_certified(network, target, domain, worst):
    found = certify(network, target, domain=domain, max_error=worst, time_limit=600)
    assert found.verdict(worst) == "certified"
    assert found.exact == Fraction(worst)


def test_a_bound_that_is_missed_by_less_than_rounding_is_not():
    limit = 3 - Fraction(1, 10**30)
    found = certify(Network([Layer.of([[1, 1, 1]])]), "0", domain=cube(3, 0), max_error=limit)
    assert found.verdict(limit) == "refuted"


@pytest.mark.parametrize("d", [2, 3])
def test_a_wall_across_a_norm_network(d):
    # The network is exact on the first axis and too low elsewhere. The wall crosses that axis.
    wall = ridge([0.6, 0.8, 0.3][:d], 0.37, 5e7)
    assert tight(certify(add(build("norm", d=d, folds=3), wall), "norm", time_limit=600), 5)


@pytest.mark.parametrize(
    ("target", "domain", "worst"),
    [
        # On the wall x1 + x2 + x3 = 1, and so x1·x2·x3 is at most 1/27 where none is negative.
        ("-x1*x2*x3", cube(3, 0), 5 + 1 / 27),
        # The wall meets the sphere in a circle of radius √(2/3), about a point on the diagonal.
        ("x1 - x2", Ball(1), 5 + math.sqrt(4 / 3)),
    ],
)
def test_a_wall_against_a_formula(target, domain, worst):
    found = certify(ridge([1, 1, 1], 1, 5e7), target, domain=domain, method="polytopes")
    assert tight(found, worst) and found.lower <= worst <= found.upper


def test_a_needle_in_five_inputs():
    at = np.array([0.31, -0.22, 0.13, 0.4, -0.07])
    distances = Layer.of(np.vstack([np.eye(5), -np.eye(5)]), [*-at, *at])
    needle = Network([distances, Layer.of(np.full((1, 10), -5e5), [1])])
    assert tight(certify(needle, "0*r", time_limit=600), 1)
