"""The lean design, against the certifier, brute force and the lower bound."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldproof import constructions as c
from foldproof.certificates import certify
from foldproof.constructions import build_and_count, count, lower_bound, plan
from foldproof.constructions.lean.last_layer import Fitter, scaled
from foldproof.constructions.lean.links import fewest_links
from foldproof.constructions.lean.squares import Squares
from foldproof.constructions.lean.stages import TreeStage
from foldproof.constructions.splines import Spline
from foldproof.network import Layer, Network
from foldproof.targets import profile

objectives = st.sampled_from(["neurons", "weights", "depth"])


def lean(kind, **options):
    return plan(kind, design="lean", **options)


def certified(chosen):
    network = chosen.build()
    assert network.size == chosen.size
    found = certify(network, chosen.target, domain=chosen.domain, max_error=chosen.error)
    assert found.verdict(chosen.error) == "certified"
    return found


@pytest.mark.parametrize(
    ("d", "error", "to_beat"),
    [(2, 1e-3, 13), (16, 1e-3, 186), (64, 1e-3, 792), (1024, 1e-3, 12_970), (1024, 1e-6, 25_683)],
)
def test_smaller_than_folding_from_absolute_values(d, error, to_beat):
    chosen = lean("norm", d=d, error=error)
    assert lower_bound(d, error) < chosen.size.neurons < to_beat
    certified(chosen)


@pytest.mark.parametrize(
    "stage",
    [
        TreeStage("stars", 3),
        TreeStage("stars", 7),
        TreeStage("wedge", 2),
        TreeStage("wedge", 5, before=3),
    ]
    + [TreeStage("corner", n) for n in (6, 9, 12, 33)],
)
def test_a_stage_folds_without_stretching(stage):
    wedge = np.pi / (2 * stage.before * stage.parts)
    angles = np.linspace(0, 2 * np.pi if stage.form == "stars" else wedge * stage.parts, 999)
    units, sums = stage.blocks()
    network = Network([Layer(((units, 1),)), Layer(((sums, 1),), relu=False)])
    assert (network.size.neurons, network.size.weights) == (stage.neurons, stage.weights)
    folded = network(np.column_stack([np.cos(angles), np.sin(angles)])) @ [1, 1j]
    expected = np.abs((angles + wedge) % (2 * wedge) - wedge)
    assert folded == pytest.approx(np.exp(1j * expected), abs=1e-14)


@given(st.integers(1, 20), st.floats(-6, 0.3), objectives)
def test_norm_is_certified_and_counted(d, exponent, objective):
    options = {"d": d, "radius": 3, "error": 3 * 10**exponent, "minimise": objective}
    if objective == "depth":
        options["error"] = max(options["error"], 1e-2)
    result = build_and_count("norm", design="lean", **options)[1]
    assert all(result.sizes[name] == built for name, built in result.built.items())
    assert result.sizes["neurons"] >= lower_bound(d, options["error"], 3)
    certified(result.plan)


def blocks(leaf):
    """(neurons, layers, lowest ratio) of every block of up to four layers."""
    found = {(k, 1, math.cos(math.pi / (2 * k))) for k in range(3, 40, 2) if leaf}
    corners = [(0, 1, 0), (6, 6, 1), (9, 9, 1), (12, 12, 1)]
    for cost, start, layers in [(4, 1, 1), (6, 3, 1), (10, 5, 1)] if leaf else corners:
        for wedges in range(4 - layers):
            for parts in itertools.combinations_with_replacement(range(2, 8), wedges):
                for last in range(1, 40):
                    ratio = math.cos(math.pi / (4 * start * math.prod(parts) * last))
                    found.add((cost + sum(parts) + wedges + last, layers + wedges + 1, ratio))
    return np.array(sorted(found))


@pytest.mark.parametrize("cap", [None, 3, 4])
@pytest.mark.parametrize("error", [0.1, 0.013, 1e-3, 2e-4])
def test_search_matches_brute_force(error, cap):
    leaves, roots = (blocks(leaf)[blocks(leaf)[:, 0] < 40] for leaf in (True, False))
    neurons = np.add.outer(2 * leaves[:, 0], roots[:, 0])
    layers, ratio = np.add.outer(leaves[:, 1], roots[:, 1]), np.outer(leaves[:, 2], roots[:, 2])
    allowed = ((1 - ratio) / (1 + ratio) <= error) & (layers <= (cap or 99))
    size = lean("norm", d=4, error=error, max_depth=cap).size
    assert size.neurons == neurons[allowed].min()
    assert size.layers <= (cap or 99)


def test_each_objective_wins_at_its_own_game():
    sizes = {
        x: lean("norm", d=24, error=1e-4, minimise=x).size for x in ("neurons", "weights", "depth")
    }
    assert sizes["neurons"].neurons < sizes["weights"].neurons < sizes["depth"].neurons
    assert sizes["weights"].weights < sizes["neurons"].weights
    assert sizes["depth"].layers == 5


def test_a_lone_coordinate_costs_a_block_and_a_neuron_a_layer():
    even, odd = lean("norm", d=256, error=1e-3), lean("norm", d=257, error=1e-3)
    assert even.shape["waiting"] == 0
    assert odd.shape["waiting"] < odd.size.layers
    assert odd.size.neurons < 1.025 * even.size.neurons


def test_lean_counts_what_cannot_be_built():
    result = count("norm", d=4096, radius=1, error="1e-30", design="lean")
    leading = float(c.evaluate(result.growth["neurons"], d=4096, radius=1, error="1e-30"))
    assert result.sizes["neurons"] == pytest.approx(leading, rel=0.03)
    assert "finer than float64" in result.plan.obstacle
    assert "stay open" in count("radial", d=4, radius=1, error="1e-30", design="lean").notes[-1]


@given(
    st.data(),
    st.sampled_from(["profile", "radial", "shallow"]),
    st.integers(1, 20),
    st.sampled_from([Fraction(1, 2), Fraction(1, 20), Fraction(1, 500)]),
)
def test_profiles_are_certified_and_no_larger_than_tight(probe, data, kind, d, share):
    radius, rule = data.draw(probe.radii), data.draw(probe.profiles)
    options = {"radius": radius, "error": share * radius, "profile": rule}
    options["d"] = 1 if kind == "profile" else d
    chosen = lean(kind, **options)
    certified(chosen)
    assert probe.error(chosen.build(), chosen.target) <= chosen.error
    assert chosen.size.neurons <= plan(kind, design="tight", **options).size.neurons


def test_a_parabola_gets_the_fewest_knots_possible():
    # A line stays within ε of r² over a width of √(8ε) at most.
    for error in (1e-3, 1e-5):
        fewest = 2 / math.sqrt(8 * error)
        assert (
            fewest <= lean("profile", error=error, profile="r^2").size.neurons <= 1.005 * fewest + 2
        )


@pytest.mark.parametrize("kind", ["radial", "shallow"])
def test_smooth_profiles_cost_the_root_of_the_accuracy(kind):
    coarse, fine = (lean(kind, d=8, error=e, profile="wendland") for e in (1e-3, 1e-5))
    if kind == "shallow":
        assert 7 < fine.shape["units"] / coarse.shape["units"] < 13  # 10 in the limit, not 100
    else:  # A coarse head gives more of its error to the tree, so compare with ∫√|f″|/(4√ε).
        bending = math.sqrt(20) * (3 / 20 + 3 * math.sqrt(3) / 20)  # f″ = 20(1 − r)²(4r − 1)
        assert 1 < fine.shape["units"] / (bending / (4 * math.sqrt(1e-5))) < 1.1
    assert fine.size.neurons < 11 * coarse.size.neurons


def test_the_tent_costs_one_unit_more_than_the_norm():
    assert (
        lean("radial", d=16, error=1e-3).size.neurons
        == lean("norm", d=16, error=1e-3).size.neurons + 1
    )


def test_the_split_beats_fixed_splits():
    f, error = profile("cosine"), Fraction(1, 10**4)
    best, fitter = lean("radial", d=6, error=error, profile=f).size.neurons, Fitter(f, error, 2**-8)
    for tenths in (1, 3, 5, 7, 9):
        share = error * tenths / 10 / f.lipschitz
        assert best <= lean("norm", d=6, error=share).size.neurons + fitter.units(scaled(f, share))


def test_a_spike_between_the_samples_is_found_by_the_proof():
    chosen = lean("radial", d=1, error=0.01, profile="relu(0.1 - 1000*abs(r - 0.3021))")
    assert chosen.build()([0.3021]) >= 0.09


def test_the_proof_refuses_a_head_without_one_of_its_knots():
    f = profile("cosine")
    fitter, window = Fitter(f, Fraction(1, 1000), 2**-8), scaled(f, Fraction(1, 2000))
    head = fitter.proved(window)
    fewer = Spline.through(
        np.delete(head.knots, 3), np.delete(head.heights().mid, 3), mirrored=True
    )
    assert len(fitter._misses(fewer, window))


@given(st.integers(0, 999))
def test_links_stay_in_a_random_corridor(seed):
    rng = np.random.default_rng(seed)
    places, middle = rng.random(60).cumsum(), rng.normal(size=60).cumsum()
    low, high = middle - 2 * rng.random(60), middle + 2 * rng.random(60)
    xs, ys = fewest_links(places, low, high, middle[0])
    heights = np.interp(places, xs, ys)
    assert (np.diff(xs) >= 0).all()
    assert ((low - 1e-9 <= heights) & (heights <= high + 1e-9)).all()


@given(st.integers(3, 60), st.sampled_from([(0, 1), (1, 0), (0.1, 0.3), (0.01, 0)]))
def test_squares_stay_under_their_envelope(d, shape):
    squares = Squares(d, Fraction(1), *shape, 0.01)
    assert squares.is_proved()
    rng = np.random.default_rng(d)
    x = np.vstack([np.tri(d).repeat(20, axis=0), rng.standard_cauchy((200, d))])
    r = rng.random(len(x))
    excess = Network(squares.layers())(x * (r / np.linalg.norm(x, axis=1))[:, None]) - r**2
    share = excess / np.polyval(squares.excess[::-1], r)
    assert -1e-9 < share.min() < 0.8 < share.max() <= 1
