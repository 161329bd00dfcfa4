from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, sparse

from foldproof.errors import InputError
from foldproof.network import (
    Block,
    Layer,
    Network,
    Size,
    calculus,
    core,
    largest_weight,
    load,
    merged,
    merged_weights,
    merging,
    precise,
    runs,
    save,
)

seeds = st.integers(0, 2**32)


def random_network(seed, spread=0):
    """A network with shared blocks and empty rows, and the same as dense (W, b, relu) triples."""
    rng, layers, dense, width = np.random.default_rng(seed), [], [], 5

    def numbers(*shape):
        sizes = 2.0 ** rng.integers(-spread, spread + 1, shape)
        return rng.normal(size=shape) * sizes * (rng.random(shape) < 0.7)

    for _ in range(rng.integers(1, 5)):
        parts = [(numbers(2, 2), numbers(2), width // 2), (numbers(1, 1), numbers(1), width % 2)]
        if rng.random() < 0.5:
            rows = rng.integers(1, 6)
            parts = [(numbers(rows, width), numbers(rows), 1)]
        relu = bool(rng.random() < 0.6)
        layers.append(Layer(tuple((Block(w, b), n) for w, b, n in parts), relu))
        weights = linalg.block_diag(*[w for w, _, n in parts for _ in range(n)])
        dense.append((weights, np.concatenate([b for _, b, n in parts for _ in range(n)]), relu))
        width = len(weights)
    return Network(layers), dense


def by_fractions(dense, point):
    x = [Fraction(value) for value in point]
    for weights, bias, relu in dense:
        x = [
            Fraction(b) + sum(Fraction(w) * value for w, value in zip(row, x, strict=True))
            for row, b in zip(weights, bias, strict=True)
        ]
        x = [max(value, 0) for value in x] if relu else x
    return tuple(x)


@given(seeds)
def test_float_evaluation_follows_the_dense_matrices(seed):
    network, dense = random_network(seed)
    points = x = np.random.default_rng(seed).normal(size=(2, 3, 5))
    for (weights, bias, relu), layer, found in zip(
        dense, network.layers, network.activations(points), strict=True
    ):
        assert np.array_equal(layer.weights.toarray(), weights)
        assert np.array_equal(layer.bias, bias)
        x = np.maximum(x @ weights.T + bias, 0 if relu else -np.inf)
        assert found == pytest.approx(x)
    assert network(points) == pytest.approx(x[..., 0] if network.outputs == 1 else x)
    assert network.unshared()(points) == pytest.approx(network(points))


def test_evaluation_in_batches_changes_nothing(monkeypatch):
    network, points = random_network(1)[0], np.random.default_rng(0).normal(size=(7, 5))
    whole = network(points)
    monkeypatch.setattr(core, "_BATCH", 11)
    assert np.array_equal(network(points), whole)
    assert len(network(np.empty((0, 5)))) == 0


@given(seeds, st.sampled_from([0, 60, 1000]), st.fractions(-5, 5), st.floats(-1e300, 1e300))
def test_exact_evaluation_rounds_nothing(seed, spread, fraction, number):
    network, dense = random_network(seed, spread)
    point = [fraction, number, 5e-324, -3, 0.1]
    assert network.evaluate_exact(point) == by_fractions(dense, point)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False)))
def test_floats_become_integers_over_one_power_of_two(values):
    numbers, shift = precise.integers(np.array(values, dtype=float))
    assert [Fraction(n, 2**shift) for n in numbers] == [Fraction(x) for x in values]


def test_sizes_counted_on_paper():
    fan, join = Block([[1], [-1], [0]], [5, 5, 5]), Block([[1, 1, 0]])
    network = Network([Layer(((fan, 2),)), Layer(((join, 2),), False), Layer.of([[1, 1]]),
                       Layer(((fan, 1),))])  # fmt: skip
    assert network.size == Size(layers=3, width=6, neurons=10, weights=12, shared_weights=6)
    assert network.unshared().size.shared_weights == 12
    assert merged_weights(network) == 4 + 4 + 2
    assert repr(network) == "<Network 2 → 3: 3 layers, 10 neurons, 12 weights, float64>"


@given(seeds)
def test_merged_weights_are_the_pattern_of_the_product(seed):
    network, dense = random_network(seed)
    count, run = 0, None
    for number, (weights, _, relu) in enumerate(dense, start=1):
        run = abs(weights) if run is None else abs(weights) @ run
        if relu or number == len(dense):
            count, run = count + np.count_nonzero(run), None
    assert merged_weights(network) == count


def multiplied_in_fractions(dense):
    """(weights, bias) of each merged layer."""
    exact, run = np.frompyfunc(Fraction, 1, 1), None
    for number, (weights, bias, relu) in enumerate(dense, start=1):
        weights, bias = exact(weights), exact(bias)
        run = (weights, bias) if run is None else (weights @ run[0], weights @ run[1] + bias)
        if relu or number == len(dense):
            yield run
            run = None


@given(seeds, st.sampled_from([0, 60, 240]), st.booleans())
def test_merging_encloses_the_exact_products(seed, spread, cut):
    network, dense = random_network(seed, spread)
    truth = list(multiplied_in_fractions(dense))
    with pytest.MonkeyPatch.context() as patch:
        if cut:
            patch.setattr(runs, "_SMALL", 0)
            patch.setattr(merging, "_AT_ONCE", 3)
        paper, count = merged(network), merged_weights(network)
        bounds = [largest_weight(network, biases=False), largest_weight(network)]
    assert count == paper.size.weights == sum(np.count_nonzero(w) for w, _ in truth)
    for layer, true in zip(paper.layers, truth, strict=True):
        radius = layer.radius or Layer.of(0 * layer.weights)
        stored, radii = (np.column_stack([x.weights.toarray(), x.bias]) for x in (layer, radius))
        for a, b, r in zip(stored.flat, np.column_stack(true).flat, radii.flat, strict=True):
            assert abs(Fraction(a) - b) <= r
    for parts, (lower, upper) in enumerate(bounds, start=1):
        largest = max(abs(part).max() for true in truth for part in true[:parts])
        assert lower <= largest <= upper <= lower * (1 + 1e-9)


def test_products_at_the_ends_of_the_floats():
    def product(a, b):
        return Network([Layer.of([[a]], relu=False), Layer.of([[b]])])

    lower, upper = largest_weight(product(1e-200, 3e-200))
    assert lower == 0 < upper < 1e-320 and not merged(product(1e-200, 3e-200)).is_exact
    assert largest_weight(product(0.1, -4)) == (0.4, 0.4) and merged(product(0.1, -4)).is_exact
    with pytest.raises(InputError, match="too large for float64"):
        merged(product(1e200, 1e200))


def test_huge_products_are_measured_without_building_them():
    fan, join, n = Block([[1], [-3]]), Block([[2, 1]], [0.5]), 10**12
    shared = Network([Layer(((fan, n), (join, 1)), False), Layer(((join, n), (fan, 1)))])
    assert (largest_weight(shared), merged_weights(shared)) == ((6, 6), n + 4)
    assert merged(shared).size.shared_weights == 5
    ramp = np.arange(1.0, 10**5 + 1)
    dense = Network([Layer.of([ramp], relu=False), Layer.of(ramp[:, None])])
    assert (largest_weight(dense), merged_weights(dense)) == ((1e10, 1e10), 10**10)
    with pytest.raises(InputError, match="past the limit"):
        merged(dense)


def blurred(dense, seed):
    """A network with radii, and the dense layers of one whose weights are at their ends."""
    rng, layers, true = np.random.default_rng(seed), [], []
    for weights, bias, relu in dense:
        radii = [2.0**-9 * (rng.random(x.shape) < 0.3) for x in (weights, bias)]
        layers.append(Layer(((Block(weights, bias, Block(*radii)), 1),), relu))
        exact = np.frompyfunc(Fraction, 1, 1)
        moves = [exact(r * rng.choice([-1, 1], r.shape)) for r in radii]
        true.append((exact(weights) + moves[0], exact(bias) + moves[1], relu))
    return Network(layers), true


@given(seeds)
def test_the_deviation_covers_the_true_weights_through_every_change(folder, seed):
    exact, dense = random_network(seed)
    assert exact.is_exact and not exact.deviation(np.inf).any()
    network, true = blurred(dense, seed)
    point = np.random.default_rng(seed).normal(size=5)
    save(network, folder / "near.npz")
    wired = calculus.compose(calculus.identity(network.outputs), network)
    values = by_fractions(true, point)
    forms = [network, network.unshared(), merged(network), wired, load(folder / "near.npz")]
    for form, wanted in [*((x, values) for x in forms), (network.output(0), values[:1])]:
        found = zip(form.evaluate_exact(point), wanted, form.deviation(abs(point)), strict=True)
        assert all(abs(stored - value) <= bound for stored, value, bound in found)
    assert network.astype("float64").is_exact


def test_the_deviation_is_attained_when_all_signs_agree():
    near = Block([[2.0]], [1.0], Block([[0.5]], [0.25]))
    # x = 3 gives 7, then 15; with the largest weights it gives 8.75, then 23.125.
    assert Network([Layer(((near, 1),))] * 2).deviation([3]) == pytest.approx([8.125])


@given(seeds)
def test_one_output_is_that_output(seed):
    network, dense = random_network(seed)
    point = np.random.default_rng(seed).normal(size=5)
    alone = [network.output(k).evaluate_exact(point)[0] for k in range(network.outputs)]
    assert tuple(alone) == by_fractions(dense, point)


def test_one_output_leaves_the_units_of_the_others_behind():
    network = Network([Layer.of([[1], [2], [3]]), Layer.of([[1, 1, 0], [0, 0, 1]], relu=False)])
    assert [network.output(k).size.neurons for k in range(2)] == [2, 1]


def test_weights_cannot_change_under_a_network():
    given = sparse.csr_array([[1.0, 2.0]])
    block = Block(given)
    given.data[:] = 0
    assert block.weights.data.tolist() == [1, 2]
    with pytest.raises(ValueError, match="read-only"):
        block.weights.data[0] = 3
    points = np.array([[-1.0, -1.0]])
    Network([Layer(((Block([[1]]), 2),))])(points)
    assert points.tolist() == [[-1, -1]]


def test_float32_rounds_once_and_keeps_sharing():
    block = Block([[0.1]], [1 / 3])
    single = Network([Layer(((block, 1),))] * 2).astype("float32")
    (stored,) = single.blocks
    assert stored.weights.data[0] == 13421773 / 2**27
    assert stored.bias[0] == 11184811 / 2**25
    assert single.astype("float16").blocks[0].numbers.tolist() == [1638 / 2**14, 1365 / 2**12]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Block([[np.nan]]), "finite"),
        (lambda: Block([[1]], [np.inf]), "finite"),
        (lambda: Block([[1, 2]], [1, 2]), "do not fit"),
        (lambda: Block([["a"]]), "real numbers"),
        (lambda: Layer(((Block([[1]]), -1),)), "negative"),
        (lambda: Block([[1]], None, Block([[-1]])), "not negative"),
        (lambda: Network([Layer.of([[1]])]).output(1), "no output 1"),
        (lambda: Network([Layer.of([[1]])]).deviation([np.nan]), "magnitudes"),
        (lambda: Layer(()), "at least one block"),
        (lambda: Network([]), "at least one layer"),
        (lambda: Network([Layer.of([[1]]), Layer.of([[1, 1]])]), "layer 1 gives 1 values"),
        (lambda: Network([Layer.of([[0.1]])], "float32"), "not float32 numbers"),
        (lambda: Network([Layer.of([[1]])], "int8"), "unknown dtype"),
        (lambda: Network([Layer.of([[1e39]])]).astype("float32"), "too large"),
        (lambda: Network([Layer.of([[1]])])([1, 2]), "has 1 inputs"),
        (lambda: Network([Layer.of([[1]])]).evaluate_exact([1, 2]), "shape"),
        (lambda: Network([Layer.of([[1]])]).evaluate_exact([np.nan]), "finite"),
    ],
)
def test_mistakes_are_named(make, cause):
    with pytest.raises(InputError, match=cause):
        make()
