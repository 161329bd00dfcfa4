"""Box splitting: each enclosure against exact arithmetic, and the search against known maxima."""

import math
import subprocess
import sys
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from scipy import sparse

from foldproof import Ball, Box, Layer, Network, certify
from foldproof.certificates.methods.boxes import compiled, method, splitting, stages, zonotope
from foldproof.certificates.methods.boxes import kernel as kernels
from foldproof.certificates.methods.boxes.stages import Stages

KERNELS = {"NumPy": lambda s: partial(zonotope.enclose, s), "compiled": compiled.prepare}


@pytest.fixture(params=KERNELS)
def kernel(request):
    return KERNELS[request.param]


@pytest.fixture(params=KERNELS)
def path(request, monkeypatch):
    """`certify` with the one kernel, whatever the size of the problem."""
    if request.param == "NumPy":
        monkeypatch.setitem(sys.modules, compiled.__name__, None)  # so that importing it fails


def dense(widths, seed=0, scales=(1,), relu=lambda depth: True):
    rng, layers = np.random.default_rng(seed), []
    for depth, (m, n) in enumerate(zip(widths, [*widths[1:], 1], strict=True)):
        weights = rng.normal(size=(n, m)) / m**0.5 * rng.choice(scales, (n, 1))
        bias = rng.normal(size=n) * rng.choice(scales, n) / 3
        layers.append(Layer.of(weights, bias, relu=depth < len(widths) - 1 and relu(depth)))
    return Network(layers)


def changed(network, change):
    layers = [(change(x.weights.toarray(), i), x) for i, x in enumerate(network.layers)]
    return Network([Layer.of(weights, x.bias, relu=x.relu) for weights, x in layers])


def cube(d):
    return Box(*[(-1, 1)] * d)


def check(enclose, value, d, free, scale=1.0):
    """Assert the enclosure at corners and inner points of random boxes. Return the slacks."""
    rng, n = np.random.default_rng(1), 24
    centre = scale * rng.uniform(-1, 1, (d, n))
    radius = scale * np.resize([0, 1e-16, 1e-9, 1e-3, 0.1, 1], n) * rng.random((d, n))
    rows = enclose(centre, radius)
    for c, r, (middle, slack, *slopes, top) in zip(centre.T, radius.T, rows.T, strict=True):
        for at in [*rng.choice([-1, 1], (3, d)), rng.uniform(-1, 1, d)] * bool(slack < np.inf):
            at = [Fraction(e) for e in at.tolist()]
            x = [Fraction(a) + Fraction(b) * e for a, b, e in zip(c, r, at, strict=True)]
            line = sum(Fraction(s) * at[i] for s, i in zip(slopes, free, strict=False))
            assert abs(value(x) - Fraction(middle) - line) <= Fraction(slack)
            assert value(x) <= top
    return rows[1]


def check_network(kernel, network, free=(0, 1, 2), scale=1.0):
    enclose = kernel(Stages.of(network.layers, np.array(free, np.intp)))
    return check(enclose, lambda x: network.evaluate_exact(x)[0], network.inputs, free, scale)


class TestEnclosures:
    @pytest.mark.parametrize("widths", [(3,), (3, 1), (3, 17, 5, 16), (20, 4, 33)])
    def test_networks_of_many_shapes(self, kernel, widths):
        slack = check_network(kernel, dense(widths))
        assert slack[::6].max() < 1e-11  # a box that is a point leaves only rounding

    @pytest.mark.parametrize(
        ("scales", "inputs"),
        [((1e100,), 1), ((1e-110,), 1), ((1e-160, 1e150), 1), ((1e-322, 1, 1e300), 1),
         ((1e300, 1e-300), 1e-310), ((1e-8, 1, 1e8), 1e290), ((1e154,), 1)],
    )  # fmt: skip
    def test_huge_and_tiny_numbers(self, kernel, scales, inputs):
        slacks = [
            check_network(kernel, dense((3, 4, 3), s, scales), scale=inputs) for s in range(3)
        ]
        assert np.isfinite(slacks).any() or scales == (1e154,)

    def test_a_sum_that_overflows_on_the_way_is_not_taken_for_negative(self, kernel):
        first = Layer.of(np.zeros((5, 3)), np.ones(5))
        big = Layer.of(1e308 * np.array([[-1, -1, 1, 1, 0.5]]))
        check_network(kernel, Network([first, big, Layer.of([[1e-308]], relu=False)]))

    def test_a_product_that_underflows_is_not_lost(self, kernel):
        layers = [Layer.of([[1e-200] * 3]), Layer.of([[1e-200]]), *[Layer.of([[1e200]])] * 2]
        assert np.isfinite(check_network(kernel, Network(layers))).all()

    def test_sum_units_fixed_inputs_and_a_last_relu(self, kernel):
        layers = dense((4, 6, 6, 6), relu=lambda depth: depth != 1).layers
        network = Network([*layers[:-1], Layer(layers[-1].blocks, relu=True)])
        for free in [(), (1, 3)]:
            check_network(kernel, network, free)

    @pytest.mark.parametrize("relu", [False, True])
    def test_several_outputs_are_enclosed_together(self, kernel, relu):
        *hidden, last, _ = dense((3, 9, 7, 19)).layers
        network = Network([*hidden, Layer(last.blocks, relu)])
        enclose = kernel(Stages.of(network.layers, np.arange(3)))
        for k in (0, 7, 18):
            slack = check(
                lambda *box, k=k: enclose(*box)[9 * k : 9 * k + 9],
                lambda x, k=k: network.evaluate_exact(x)[k],
                3,
                range(3),
            )
            assert slack[::6].max() < 1e-11

    def test_running_out_of_symbols(self, kernel, monkeypatch):
        plenty = check_network(kernel, dense((3, 12, 12)))
        monkeypatch.setattr(stages, "_MAX_SYMBOLS", 3)
        assert check_network(kernel, dense((3, 12, 12))).sum() > plenty.sum()

    def test_sparse_weights(self, monkeypatch):
        network = dense((3, 8, 8))
        wanted = check_network(KERNELS["NumPy"], network)
        monkeypatch.setattr(stages, "MAX_FLOATS", 10)
        assert not Stages.of(network.layers, np.arange(3)).dense
        assert check_network(KERNELS["NumPy"], network) == pytest.approx(wanted)

    def test_a_value_that_is_passed_on_as_two_relus_loses_nothing(self, kernel):
        both = Layer.of([[1, 2, 3], [-1, -2, -3]], [0.1, -0.1])
        passed = Network([both, Layer.of([[1, -1], [-1, 1]]), Layer.of([[1, -1]], relu=False)])
        assert check_network(kernel, passed).max() < 1e-11
        check_network(kernel, Network([both, *dense((2, 5)).layers]))

    def test_sparse_layers_have_twins_too(self, monkeypatch):
        monkeypatch.setattr(stages, "MAX_FLOATS", 1)
        passed = Network([Layer.of([[1, 2, 3], [-1, -2, -3]]), Layer.of([[1, -1]], relu=False)])
        assert check_network(KERNELS["NumPy"], passed).max() < 1e-11

    @pytest.mark.parametrize("step", [1e-15, 1e-6, 1e-2, 1])
    @pytest.mark.parametrize("symbols", [512, 7])
    def test_the_difference_of_two_networks(self, kernel, step, symbols, monkeypatch):
        monkeypatch.setattr(stages, "_MAX_SYMBOLS", symbols)
        g, rng = dense((3, 7, 6)), np.random.default_rng(2)
        h = changed(g, lambda w, _: w + step * rng.normal(size=w.shape))
        enclose = kernel(Stages.of_difference(g, h, np.arange(3), rng.normal(size=(32, 3))))
        slack = check(
            enclose, lambda x: g.evaluate_exact(x)[0] - h.evaluate_exact(x)[0], 3, range(3)
        )
        assert symbols == 7 or slack.max() < 100 * step + 1e-10

    def test_the_two_kernels_agree(self):
        g, rng = dense((4, 20, 20, 20)), np.random.default_rng(0)
        pair = Stages.of_difference(g, g.astype("float32"), np.arange(4), rng.normal(size=(32, 4)))
        boxes = rng.normal(size=(4, 50)), rng.random((4, 50)) / 4
        for layout in (Stages.of(g.layers, np.arange(4)), pair):
            slow, fast = (prepare(layout)(*boxes) for prepare in KERNELS.values())
            assert fast == pytest.approx(slow, rel=1e-6, abs=1e-12)


def tight(found, worst=None):
    """Within the default ratio, and around the true value if that is known."""
    around = worst is None or found.lower * (1 - 1e-12) <= worst <= found.upper * (1 + 1e-12)
    return around and found.upper <= 1.001 * found.lower


boxes = partial(certify, method="boxes", time_limit=600)
NOTHING = Network([Layer.of(np.zeros((1, 3)), relu=False)])


class TestTheSearch:
    def test_against_the_exact_maximum_over_all_pieces(self, path):
        network = dense((3, 6, 5))
        exact = certify(network, "x1 - abs(x2)/3", domain=cube(3), method="cases").exact
        assert tight(boxes(network, "x1 - abs(x2)/3", domain=cube(3)), exact)

    @pytest.mark.parametrize(
        ("formula", "domain", "worst"),
        [
            ("sin(3*x1)*x2*(1 - x2)*x3", Box((0, 1), (0, 1), ("1/3", "1/3")), 1 / 12),
            ("x1*x2*x3", Ball(1), 3**-1.5),
            ("x1 - 2*x2 + 2*x3", Ball("1/3", (1, 0, 0)), 2),
            ("sqrt(abs(x1 - x2))*(1 - x3^2)", cube(3), 2**0.5),
            ("sin(x1)/x1 - x2^2/9 - x3^2/9", cube(3), 1),
            ("1 - sqrt(x1^2 + x2^2 + x3^2)", cube(3), 1),
            ("exp(-1e8*((x1 - 0.3)^2 + (x2 + 0.1)^2 + (x3 - 0.7)^2))", cube(3), 1),
            ("x1 + x2 + x3", Box((0.1, 0.1), (2, 2), (3, 3)), 5.1),
        ],
    )  # fmt: skip
    def test_maxima_from_calculus(self, formula, domain, worst):
        assert tight(boxes(NOTHING, formula, domain=domain), worst)

    def test_a_full_memory_changes_only_the_order(self, monkeypatch):
        ask = partial(boxes, dense((3, 12, 12)), "sin(3*x1*x2) + x3^2", domain=cube(3))
        roomy, held, narrow = ask(), [], splitting.Frontier.narrow
        monkeypatch.setattr(splitting, "MAX_FLOATS", 8 * 8)
        monkeypatch.setattr(kernels, "_BATCH_WORK", 2**21)
        monkeypatch.setattr(
            splitting.Frontier,
            "narrow",
            lambda f: held.append(f.open.size) or narrow(f),
        )
        cramped = ask()
        assert tight(cramped)
        assert roomy.lower <= cramped.upper and cramped.lower <= roomy.upper
        assert 8 * 8 < max(held) <= 2 * 8 * 8

    def test_the_result_does_not_depend_on_the_cores(self, monkeypatch):
        monkeypatch.setattr(kernels, "_BATCH_WORK", 2**22)
        found = set()
        for cores in (1, 3):
            monkeypatch.setattr(splitting, "read_jobs", lambda _, cores=cores: cores)
            one = boxes(dense((3, 12, 12)), "x1*x2*x3", domain=Ball(1))
            found.add((one.lower, one.upper, one.evidence["boxes"]))
        assert len(found) == 1

    def test_a_limit_takes_fewer_boxes_than_a_ratio(self):
        ask = partial(boxes, dense((4, 16, 16)), "sin(x1*x2) - x3*x4", domain=cube(4))
        full = ask()
        loose, low = ask(max_error=2 * full.upper), ask(max_error=full.lower / 2)
        assert loose.verdict(2 * full.upper) == "certified"
        assert low.verdict(full.lower / 2) == "refuted"
        assert loose.evidence["boxes"] < full.evidence["boxes"] / 4

    @pytest.mark.parametrize("scale", [1e-140, 1e140])
    def test_the_scale_of_the_weights_does_not_matter(self, scale, path):
        network = dense((3, 6, 5))
        first, *middle, last = network.layers
        scaled = [
            Layer.of(first.weights * scale, first.bias * scale),
            *(Layer.of(x.weights, x.bias * scale) for x in middle),
            Layer.of(last.weights / scale, last.bias, relu=False),
        ]
        plain = boxes(network, "x1*x2", domain=cube(3), within=1 + 1e-13)
        assert tight(boxes(Network(scaled), "x1*x2", domain=cube(3)), plain.lower)

    def test_a_network_past_the_limit_is_declined(self, monkeypatch):
        monkeypatch.setattr(stages, "MAX_FLOATS", 10)
        assert boxes(dense((3, 6, 5)), "x1", domain=cube(3)).upper == math.inf

    def test_many_inputs_get_a_sound_bound_and_stop(self, monkeypatch):
        monkeypatch.setattr(method, "_TRIAL_WORK", 1e7)
        # Σ |x[i] − x[i + 1]| is greatest where the signs alternate.
        steps = sparse.eye_array(39, 40) - sparse.eye_array(39, 40, k=1)
        ones = Layer.of(np.ones((1, 78)), relu=False)
        found = boxes(
            Network([Layer.of(sparse.vstack([steps, -steps])), ones]), "0", domain=cube(40)
        )
        assert found.lower <= 78 <= found.upper < 79

    def test_a_small_problem_does_not_import_numba(self):
        code = """if True:
            import sys, foldproof as f
            network = f.Network([f.Layer.of([[1, 2, 3], [3, -1, 1]]), f.Layer.of([[1, -1]])])
            assert f.certify(network, "x1*sin(x2)", method="boxes").upper < 4
            assert "numba" not in sys.modules"""
        subprocess.run([sys.executable, "-c", code], check=True)


class TestTwoNetworks:
    G = dense((3, 16, 16, 16))

    @pytest.mark.parametrize("layer", range(4))
    def test_one_weight_off_by_a_millionth(self, layer):
        def nudge(weights, i):
            weights[0, 0] += 1e-6 * (i == layer)
            return weights

        found = boxes(self.G, changed(self.G, nudge), domain=cube(3))
        assert tight(found) and 0 < found.upper < 1e-5

    @pytest.mark.parametrize(
        "change", [lambda w, _: w.astype(np.float16), lambda w, _: w * (abs(w) > 0.03)]
    )
    def test_rounded_and_pruned_weights(self, change, path):
        h = changed(self.G, change)
        found = boxes(self.G, h, domain=cube(3))
        points = np.random.default_rng(0).uniform(-1, 1, (20_000, 3))
        assert tight(found) and abs(self.G(points) - h(points)).max() <= found.upper

    def test_units_that_are_removed_and_shuffled(self):
        first, second, *rest = self.G.layers
        kept = np.random.default_rng(0).permutation(16)[:15]
        small = second.weights.toarray() * np.where(np.isin(np.arange(16), kept), 1, 1e-7)
        g = Network([first, Layer.of(small, second.bias), *rest])
        fewer = (
            Layer.of(first.weights[kept], first.bias[kept]),
            Layer.of(small[:, kept], second.bias),
        )
        found = boxes(g, Network([*fewer, *rest]), domain=cube(3))
        assert tight(found) and 0 < found.upper < 1e-6

    def test_networks_of_different_depths(self):
        g, h = dense((3, 5, 4)), dense((3, 6), seed=1)
        exact = certify(g, h, domain=cube(3), method="cases").exact
        assert tight(boxes(g, h, domain=cube(3)), exact)
