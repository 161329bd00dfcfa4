"""Measures other than the worst error: known values, and each way against the others."""

import math
import random
import shlex
from fractions import Fraction

import numpy as np
import pytest
import sympy

import foldproof as fp
from foldproof.certificates import norm_ratio
from foldproof.certificates.counting import count_bends
from foldproof.certificates.geometry.polyline import Polyline
from foldproof.network import Block, Layer, Network
from foldproof.numbers.budget import Budget
from foldproof.numbers.exact import to_fraction

from . import deep_networks as nets

UNIT = fp.Box((0, 1))
HALF = Fraction(1, 2)


def measure(name, network, target="0", domain=UNIT, **options):
    return fp.certify(network, target, domain=domain, measure=name, time_limit="inf", **options)


@pytest.mark.parametrize(("square", "m"), [(nets.square_of_hats, 2), (nets.square, 30)])
def test_the_measures_of_the_square(square, m):
    network = nets.disguised(square(m))
    l2 = measure("l2_error", network, "x^2")
    assert Fraction(l2.lower) ** 2 <= Fraction(1, 30 * 16**m) <= Fraction(l2.upper) ** 2
    assert l2.upper < l2.lower * (1 + 1e-12)
    assert measure("slope_error", network, "x^2").exact == HALF**m
    assert measure("lipschitz", network).exact == 2 - HALF**m
    assert measure("min_output", network).exact == 0
    assert measure("max_output", network).exact == 1
    # Between a and b the chord's relative error peaks at (b − a)²/4ab.
    relative = measure("relative_error", network, "x^2", fp.Box((0.5, 1)))
    peak = HALF ** (2 * m) / (2 * (HALF + HALF**m))
    assert relative.lower <= peak <= relative.upper <= 1.001 * relative.lower


def test_the_l2_error_survives_rounded_weights():
    found = measure("l2_error", nets.disguised(nets.square(16), rounded=True), "x^2")
    assert (
        found.lower / 1.001 < 4.0**-16 / math.sqrt(30) < found.upper * 1.001 < found.lower * 1.002
    )


def test_slopes_at_depth():
    box = fp.Box((-1, 1), (-1, 1))
    assert measure("slope_error", nets.disguised(nets.product(20)), "x*y", box).exact == HALF**20
    assert measure("lipschitz", nets.disguised(nets.sawtooth(40))).exact == 2**40


def test_a_relative_error_with_no_bound_is_refuted():
    found = measure("relative_error", nets.square(3), "x^2", max_error=1e12)
    assert (found.upper, found.verdict(1e12)) == (math.inf, "refuted")


@pytest.mark.parametrize("domain", ["all", fp.Ball(0.001), fp.Box((-5, 7), (-3, 3))])
def test_the_relative_error_of_a_norm(domain):
    taxicab = nets.chain(fp.relu([[1, 0], [-1, 0], [0, 1], [0, -1]]), fp.total(4))
    found = measure("relative_error", taxicab, "norm", domain)
    assert found.lower <= math.sqrt(2) - 1 + 1e-15 <= found.upper + 2e-15 < 1.001 * found.lower
    steepest = measure("lipschitz", taxicab, domain=domain)
    assert Fraction(steepest.lower) ** 2 <= 2 <= Fraction(steepest.upper) ** 2 < 2.005


def test_the_range_of_several_outputs():
    network, box = fp.affine([[1, 1], [2, -1], [0, 1]], [0, -3, 10]), fp.Box((0, 1), (0, 2))
    least, most = (measure(name, network, domain=box) for name in ("min_output", "max_output"))
    assert (least.exact, least.output, least.witness) == (-5, 2, (0, 2))
    assert (most.exact, most.output) == (12, 3)
    assert [part.exact for part in most.outputs] == [3, -1, 12]
    assert (least.verdict(-5), least.verdict(-5.01)) == ("certified", "refuted")
    assert measure("max_output", network, domain=box, output=2, max_error=-1).exact == -1
    everywhere = measure("min_output", network, domain="all", output=1)
    assert everywhere.lower == -math.inf
    assert "between −∞" in str(everywhere)


@pytest.mark.parametrize("name", ["lipschitz", "l2_error"])
def test_the_worst_output_does_not_stand_for_a_map(name):
    # Each output has slope 1 and norm 1/√3, and the four together have twice that.
    network = fp.affine([[1]] * 4)
    with pytest.raises(fp.InputError, match="pick one output"):
        measure(name, network, ["0"] * 4, max_error=1.5)
    assert measure(name, network, output=2).verdict(1.5) == "certified"


def test_a_relative_error_against_a_network_is_refused():
    with pytest.raises(fp.InputError, match="needs a formula"):
        measure("relative_error", fp.affine([[1]], [1]), fp.affine([[1]], [2]))


def test_a_relative_error_closes_on_sides_of_unlike_lengths():
    # g = 1 + v and f = 1 + v², for v = x3, so |g − f|/f peaks at v = √2 − 1.
    network, box = fp.affine([[0, 0, 1]], [1]), fp.Box((8e4, 1e9), (250, 320), (0, 1))
    found = measure("relative_error", network, "1 + x3^2", box)
    assert found.lower - 1e-15 <= (math.sqrt(2) - 1) / 2 <= found.upper <= 1.001 * found.lower


@pytest.mark.parametrize(
    ("name", "target", "value"),
    [
        ("error", "0", "pi/2"),
        ("error", "sin(x)", "pi/2 - 1"),
        ("max_output", "0", "pi/2"),
        ("l2_error", "0", "sqrt(pi**3/12)"),
        ("slope_error", "x^2", "pi + 1"),
    ],
)
def test_the_ends_of_a_box_may_be_irrational(name, target, value):
    found = measure(name, fp.affine([[1]]), target, fp.Box(("-pi/2", "pi/2")))
    true = sympy.sympify(value)
    assert sympy.Rational(found.lower) <= true <= sympy.Rational(found.upper)
    assert found.upper <= 1.001 * found.lower
    assert found.exact is None
    assert all(abs(sympy.Rational(x)) < sympy.pi / 2 for x in found.witness)
    assert str(found.domain) == "[-pi/2, pi/2]"


def test_nothing_beyond_an_irrational_end_refutes():
    box, above = fp.Box((0, "pi")), Fraction(str(sympy.pi.evalf(90))) + Fraction(1, 10**80)
    assert measure("error", fp.affine([[1]]), "0", box, max_error=above).verdict(above) != "refuted"
    assert measure("error", fp.affine([[0]]), "sqrt(sin(x))", box).lower > 0.999
    with pytest.raises(fp.InputError, match="fixed at an irrational"):
        fp.Box(("pi", "pi"))


def test_the_largest_weight_is_of_the_multiplied_out_form():
    network = nets.chain(fp.affine([[3]]), fp.relu([[2]]), fp.affine([[-5]], [1]))
    assert measure("max_weight", network).exact == 6


def test_an_integral_over_a_disc_and_over_a_face():
    # ∫ x² over the unit disc is π/4, and ∫ (x + 2)² from 0 to 1 is 19/3.
    disc = measure("l2_error", fp.affine([[1, 0]]), domain=fp.Ball(1), within=1.02)
    assert disc.lower < math.sqrt(math.pi / 4) < disc.upper <= 1.02 * disc.lower
    face = measure("l2_error", fp.affine([[1, 1]]), domain=fp.Box((0, 1), (2, 2)))
    assert face.lower < math.sqrt(19 / 3) < face.upper
    assert measure("lipschitz", fp.affine([[1, 9]]), domain=fp.Box((0, 1), (2, 2))).lower == 1
    with pytest.raises(fp.InputError, match="bounded domain"):
        measure("l2_error", fp.affine([[1]]), domain="all")


@pytest.mark.parametrize("name", ["l2_error", "slope_error", "lipschitz", "max_output"])
def test_weights_that_are_known_roughly_widen_the_enclosure(name):
    rough = Network([Layer(((Block([[1.0]], radius=Block([[0.01]])), 1),))])
    box, unit = fp.Box((1, 2)), {"l2_error": math.sqrt(7 / 3), "max_output": 2}.get(name, 1)
    found = measure(name, rough, domain=box, within=1.2)
    assert found.lower <= 0.99 * unit < 1.01 * unit <= found.upper < 1.2 * unit


def test_weights_that_are_known_roughly_have_no_count_or_ratio():
    rough = Network([Layer(((Block([[1.0, 1.0]], radius=Block([[0.01, 0]])), 1),))])
    with pytest.raises(fp.InputError, match="only up to rounding"):
        fp.count_pieces(fp.compose(rough, fp.affine([[1], [1]])))
    with pytest.raises(fp.InputError, match="only up to rounding"):
        norm_ratio(rough)


def damaged(seed):
    rng = random.Random(seed)
    network, target = rng.choice(
        [
            (nets.square(3), "x^2"),
            (nets.square_of_folds(3), "x^2 + x^3/8"),
            (nets.wide_square(2), "x^2"),
            (nets.clipped_product(1), "x*y"),
            (nets.product(1), "x*y"),
            (nets.random_network(seed, 1, [3, 3]), "x^3"),
            (nets.random_network(seed, 2, [4, 3]), "x^2 - y"),
        ]
    )
    network = nets.disguised(network, seed, rounded=rng.random() < 0.5)
    if rng.random() < 0.7:
        network = nets.changed(network, seed, 10.0 ** -rng.choice([0, 1, 2, 8]))
    sides = [rng.choice([(0, 1), (0, 1), (-0.3, 1.1)]) for _ in range(network.inputs)]
    return network, target, fp.Box(*sides)


@pytest.mark.parametrize("seeds", [range(4), pytest.param(range(4, 100), marks=pytest.mark.slow)])
def test_the_ways_agree_with_each_other_and_with_a_grid(seeds, monkeypatch):
    monkeypatch.setattr("foldproof.certificates.measures.slope._MAX_BOXES", 500)
    for network, target, box in map(damaged, seeds):
        count = 20_000 if network.inputs == 1 else 300
        axes = [
            float(lo) + float(hi - lo) * (np.arange(count) + 0.5) / count for lo, hi in box.sides
        ]
        grid = np.stack(np.meshgrid(*axes), axis=-1)
        errors = network(grid) - fp.Function(target).at_points(grid.reshape(-1, len(axes))).reshape(
            grid.shape[:-1]
        )
        volume = math.prod(float(hi - lo) for lo, hi in box.sides)
        steps = np.abs(np.diff(errors, axis=-1)).max() / (axes[0][1] - axes[0][0])
        for name in ("l2_error", "slope_error", "lipschitz"):
            exact = measure(name, network, target, box, method="pieces")
            assert exact.upper <= exact.lower * 1.01 + 1e-12 or "^3" in target
            for method in ("telescope", "boxes"):
                other = measure(name, network, target, box, method=method, within=2)
                assert max(exact.lower, other.lower) <= min(exact.upper, other.upper)
            if name == "l2_error":
                assert exact.upper == pytest.approx(math.sqrt((errors**2).mean() * volume), 0.01)
            elif name == "slope_error":
                assert steps <= exact.upper + 1e-9
        values = network(grid)
        assert measure("min_output", network, domain=box).lower <= values.min() + 1e-12
        assert measure("max_output", network, domain=box).upper >= values.max() - 1e-12


@pytest.mark.parametrize(
    ("domain", "pieces"), [(UNIT, 2**40), (None, 2**40 + 2), ("ball", 2**40 + 1)]
)
def test_the_pieces_of_a_deep_sawtooth(domain, pieces):
    assert fp.count_pieces(nets.disguised(nets.sawtooth(40)), domain) == pieces


@pytest.mark.parametrize("seed", range(12))
def test_counting_pieces_agrees_with_listing_them(seed):
    for network in (
        nets.random_network(seed, 1, [4, 3, 3]),
        nets.disguised(nets.sawtooth(6), seed, rounded=True),
        nets.changed(nets.square_of_hats(4), seed, 0.1),
    ):
        knots = [*map(to_fraction, Polyline.of(network, Budget()).knots)]
        for lo, hi in [(-math.inf, math.inf), (Fraction(1, 4), math.inf), (Fraction(0), HALF)]:
            assert count_bends(network, lo, hi, Budget()) == sum(lo < x < hi for x in knots)


@pytest.mark.parametrize(
    ("name", "limit"),
    [("slope_error", 0.12), ("lipschitz", 1.8), ("max_output", -1), ("relative_error", 5)],
)
def test_a_refutation_can_be_replayed(name, limit, tmp_path, cli):
    fp.save(nets.square(3), path := tmp_path / "square.npz")
    words = ["certify", str(path), "--target", "x^2", "--box", "0,1", "--measure", name]
    first = cli(*words, "--max-error", str(limit), "--json")
    assert (first.status, first.json["verdict"]) == (1, "refuted")
    assert cli(*shlex.split(first.json["replay"])[1:]).status == 1


def test_a_point_is_judged_against_the_same_profile_as_the_domain(tmp_path, cli):
    fp.save(fp.affine([[0, 0]]), path := tmp_path / "zero.npz")
    words = ["certify", path, "--target", "wendland", "--centre", "0,0", "--radius", 2, "--json"]
    alone, judged = (cli(*words, "--at", "1,0", *more).json for more in ([], ["--max-error", 9]))
    assert alone["lower"] == judged["lower"] > 0


def test_a_claim_can_bound_any_measure():
    m = sympy.Symbol("m", integer=True, positive=True)
    bounds = {
        "l2_error": 4**-m / 5,
        "slope_error": fp.exactly(2**-m),
        "min_output": fp.at_least(0),
        "max_output": 1,
        "max_weight": 1,
    }
    parts = {"parameters": {m: [3]}, "build": nets.square, "target": "x^2", "domain": UNIT}
    assert fp.check(fp.Claim("square", "All hold", bounds=bounds, **parts)).verdict == "certified"
    wrong = fp.Claim("square", "Too good", bounds={"l2_error": 4**-m / 6}, **parts)
    assert fp.check(wrong).verdict == "refuted"
