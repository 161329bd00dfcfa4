"""The sweep over sectors, and the ratio of trees whose blocks all differ."""

from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg

import foldproof as fp
from foldproof.certificates.geometry.cells import QUADRANTS
from foldproof.certificates.geometry.circuit import Circuit
from foldproof.certificates.geometry.sweep import Sector, steps_of
from foldproof.certificates.methods.radial.biases import bias_effect
from foldproof.certificates.methods.radial.ratio import tree_ratio
from foldproof.certificates.methods.radial.structure import find_tree
from foldproof.certificates.rounding import rounding_error
from foldproof.network import Block, Layer, Network
from foldproof.numbers.budget import Budget

seeds = st.integers(0, 2**32)


@given(seeds, st.booleans())
def test_sectors_tile_each_quadrant_and_are_exact(seed, ties):
    rng = np.random.default_rng(seed)
    draw = (lambda size: rng.choice([-2, -1, 1, 2], size)) if ties else rng.standard_normal
    network = Network([Layer.of(draw((n, m))) for m, n in pairwise([2, 6, 4, 2])])
    circuit = Circuit.of(network)
    (block,), _ = circuit.cut(np.zeros(circuit.weights.nnz, int))
    for quadrant in (*QUADRANTS, QUADRANTS[0][::-1]):
        sectors = Sector(quadrant).through(steps_of(block), Budget())
        assert (sectors[0].corners[0], sectors[-1].corners[1]) == quadrant
        assert all(a.corners[1] == b.corners[0] for a, b in pairwise(sectors))
        for sector in sectors:
            a, b = sector.corners
            for x, y in (a, b, (a[0] + b[0], a[1] + b[1])):
                found = [Fraction(p * x + q * y, 2**sector.shift) for p, q in sector.rows]
                assert tuple(found) == network.evaluate_exact([x, y])


@given(seeds, st.sampled_from(["signed", "positive", "negative"]), st.booleans())
def test_the_ratio_of_a_random_tree_holds_and_is_reached(seed, kind, leaves):
    rng, layers = np.random.default_rng(seed), []

    def add(copies, outputs, inputs, relu, change=np.positive):
        blocks = change(rng.normal(size=(copies, outputs, inputs)))
        layers.append(Layer.of(linalg.block_diag(*blocks), relu=relu))

    last = {"signed": np.positive, "positive": abs, "negative": lambda x: -abs(x)}[kind]
    if leaves:
        add(4, 2, 1, True, lambda x: abs(x) * [[1], [-1]])
        add(4, 1, 2, False, last)
    for copies in (2, 1):
        for outputs in (2, 1):
            add(copies, 5, 2, True)
            add(copies, outputs, 5, False, last if outputs == 1 else np.positive)
    network = Network(layers)
    ratio = tree_ratio(find_tree(Circuit.of(network)), Budget())
    points = rng.normal(size=(2000, 4)) * (rng.random((2000, 4)) < 0.8) + 1e-300
    values = network(points) / np.hypot.reduce(points, axis=1)
    room = 1e-12 * max(-ratio.lower, ratio.upper, 1)
    assert ratio.lower - room <= values.min() and values.max() <= ratio.upper + room
    if kind != "signed":  # an end may need a child to cross zero, and no direction is kept for that
        reached = network([ratio.lowest, ratio.highest])
        assert reached == pytest.approx([ratio.lower, ratio.upper], abs=1e7 * room)


def shaken(network, rng, weights, biases):
    """Each weight changed by a share of itself, and each bias by an amount."""
    layers = []
    for layer in network.layers:
        matrix = layer.weights
        matrix.data *= 1 + weights * rng.normal(size=matrix.nnz)
        layers.append(Layer.of(matrix, biases * rng.normal(size=layer.outputs), relu=layer.relu))
    return Network(layers)


@pytest.mark.parametrize("seed", range(12))
def test_biases_move_a_tree_no_more_than_their_bound(seed):
    d, weights = 2 + seed % 4, (0.01, 0.1, 2)[seed % 3]
    folds = fp.build("norm", d=d, folds=4)
    biased, plain = (shaken(folds, np.random.default_rng(seed), weights, b) for b in (0.1, 0))
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(4000, d)) * 10 ** rng.uniform(-3, 2, (4000, 1))
    bound = bias_effect(find_tree(Circuit.of(biased)), Budget())
    assert 0 < abs(biased(points) - plain(points)).max() <= bound


def test_the_bound_on_biases_is_reached_where_they_all_add_up():
    halves = Layer.of([[1, 0], [-1, 0], [0, 1], [0, -1]], [0.25] * 4)
    sums = Layer.of([[1, 1, 0, 0], [0, 0, 1, 1]], relu=False)
    network = Network([halves, sums, Layer.of([[1, 1]], [0.5], relu=False)])
    assert network([0, 0]) == 1.5
    assert bias_effect(find_tree(Circuit.of(network)), Budget()) == pytest.approx(1.5)


def test_small_biases_in_changed_folds_cost_little():
    network = shaken(fp.build("norm", d=8, folds=7), np.random.default_rng(0), 1e-3, 1e-5)
    found = fp.certify(network, "norm", method="tree", within=2)
    assert found.upper < 2 * found.lower


def test_no_rounding_bound_is_claimed_for_weights_that_are_no_floats():
    third = Block([[1 / 3]], None, Block([[2.0**-54]]))
    network = Network([Layer(((third, 1),))])
    assert (
        rounding_error(network, 1) == np.inf
        and rounding_error(network.astype("float64"), 1) < 1e-15
    )


@given(seeds)
def test_the_rounding_bound_holds_in_float16(seed):
    rng = np.random.default_rng(seed)
    layers = [
        Layer.of(rng.normal(size=(n, m)), rng.normal(size=n), relu=n > 1)
        for m, n in pairwise([2, 5, 3, 1])
    ]
    network = Network(layers).astype("float16")
    points = x = rng.uniform(-0.7, 0.7, (200, 2)).astype("f2")
    for layer in network.layers:
        total = layer.bias.astype("f2")
        for column, weights in zip(x.T, layer.weights.toarray().astype("f2").T, strict=True):
            total = total + column[:, None] * weights
        x = np.maximum(total, 0) if layer.relu else total
    assert abs(x[:, 0] - network(points)).max() <= rounding_error(network, 1) < 2


@pytest.mark.parametrize("seed", range(20))
def test_a_circuit_keeps_the_units_that_can_change_an_output(seed):
    rng, widths = np.random.default_rng(seed), (3, 5, 4, 5, 2)
    # With no bias or negative weight, a unit matters if it is on a path from input to output.
    matrices = [(rng.random((m, n)) < 0.3) * 1.0 for n, m in pairwise(widths)]
    into, out = [np.ones(3)], [np.ones(2)]
    for first, last in zip(matrices, reversed(matrices), strict=True):
        into, out = [*into, first @ into[-1]], [out[0] @ last, *out]
    hidden = [np.count_nonzero(a * b) for a, b in zip(into[1:-1], out[1:-1], strict=True)]
    circuit = Circuit.of(fp.Network([fp.Layer.of(matrix) for matrix in matrices]))
    assert np.diff(circuit.first).tolist() == [3, *hidden, 2]
