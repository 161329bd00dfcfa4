"""Smooth networks: `boxes` encloses them, and all that knows only ReLUs refuses them by name."""

from fractions import Fraction
from itertools import pairwise

import mpmath
import numpy as np
import pytest

import foldproof as fp
from foldproof.certificates.measures import MEASURES
from foldproof.certificates.methods import METHODS
from foldproof.certificates.methods.boxes.stages import Stages
from foldproof.network import precise
from foldproof.network.layers import smooth_layer

from ..numbers.test_activations import ALL, reference
from .test_boxes import check, kernel  # noqa: F401  (a fixture)

TANH = fp.Network([fp.Layer.of([[1]], activation="tanh")])
UNIT, SQUARE = fp.Box((0, 1)), fp.Box((-1, 1), (-1, 1))


def mixed(widths, seed, scale=1.0, kinds=ALL):
    """Layers of ReLUs, of one smooth activation and of many."""
    rng, layers = np.random.default_rng(seed), []
    for inputs, outputs in pairwise(widths):
        weights, bias = rng.normal(size=(outputs, inputs)), rng.normal(size=outputs)
        blocks = ((fp.Block(scale * weights / inputs**0.5, bias * (rng.random() < 0.8)), 1),)
        units = np.resize(rng.choice(kinds, rng.choice([1, outputs])), outputs)
        layers.append(
            fp.Layer(blocks) if layers and rng.random() < 0.2 else smooth_layer(blocks, [*units])
        )
    return fp.Network([*layers, fp.Layer.of(rng.normal(size=(1, widths[-1])), relu=False)])


def value(network, point):
    with mpmath.workprec(1400):
        x = [mpmath.mpf(c.numerator) / c.denominator for c in map(Fraction, point)]
        for layer in network.layers:
            rows = zip(layer.weights.toarray().tolist(), layer.bias.tolist(), strict=True)
            x = [mpmath.fdot(row, x) + bias for row, bias in rows]
            if layer.activations:
                x = [*map(reference, layer.activations, x)]
            elif layer.relu:
                x = [max(z, mpmath.mpf(0)) for z in x]
        return Fraction(int(mpmath.ldexp(x[0], 1300)), 2**1300)


@pytest.mark.parametrize(
    ("widths", "scale", "inputs"),
    [((2, 3), 1, 1), ((2, 17, 3), 1, 1), ((2, 3, 3, 3), 30, 1), ((2, 4), 1, 1e18),
     ((2, 3, 2), 1e160, 1), ((2, 3, 2), 1e-160, 1)],
)  # fmt: skip
def test_every_point_of_a_box_is_enclosed(kernel, widths, scale, inputs):  # noqa: F811
    network = mixed(widths, len(widths) + widths[1], scale)
    enclose = kernel(Stages.of(network.layers, np.arange(2), smooth=True))
    slack = check(enclose, lambda x: value(network, x), 2, (0, 1), inputs)
    assert scale > 1e99 or np.isfinite(slack).all()


@pytest.mark.parametrize("scale", [1, 1e5, 1e160])
def test_a_witness_is_evaluated_in_balls(scale):
    network, point = mixed((2, 12, 4), 1, scale), [Fraction(1, 3), -2.5]
    (middle,), radius = precise.enclose(network, point)
    assert radius < 2**-390
    assert abs(middle - value(network, point)) < 2**-150


def test_a_known_error_is_enclosed():
    # x − tanh x rises, so it is greatest at 1.
    found = fp.certify(TANH, "x", domain=UNIT)
    assert found.lower <= 1 - mpmath.tanh(1) <= found.upper < 1.001 * found.lower
    assert (found.method, found.exact, found.rounding) == ("boxes", None, np.inf)
    # z·sigmoid(z) is least where z = −1 − W(1/e), and is z + 1 there.
    silu = fp.Network([fp.Layer.of([[1, 2]], activation="silu")])
    found = fp.certify(silu, domain=SQUARE, measure="min_output")
    assert found.upper - 1e-3 < found.lower <= -mpmath.lambertw(1 / mpmath.e) <= found.upper


def test_an_activation_is_its_own_formula():
    gelu = fp.Network([fp.Layer.of([[1]], activation="gelu")])
    found = fp.certify(gelu, "x*(1 + erf(x/sqrt(2)))/2", domain=fp.Box((-6, 6)), max_error=1e-7)
    assert found.verdict(1e-7) == "certified"


def test_two_networks_of_different_shapes_are_compared():
    g, h = mixed((2, 3), 3), fp.Network([fp.Layer.of([[1, 2], [0, 1]]), fp.Layer.of([[1, -1]])])
    grid = np.stack(np.meshgrid(*[np.linspace(-1, 1, 201)] * 2), axis=-1)
    seen = np.abs(g(grid) - h(grid)).max()
    for found in (fp.certify(g, h, domain=SQUARE), fp.certify(h, g, domain=SQUARE)):
        assert seen <= found.upper < 1.01 * seen


def test_a_weight_that_is_no_float_is_allowed_for():
    block = fp.Block([[1]], None, fp.Block([[0.25]]))
    network = fp.Network([fp.Layer.of([[1]], activation="sin").like(((block, 1),))])
    assert network.deviation([1])[0] >= np.sin(1) - np.sin(0.75)
    assert fp.certify(network, "sin(x)", domain=UNIT, max_error=0.1, time_limit=0.2).upper > 0.16


RELU_ONLY = [
    *(
        lambda g, name=name: fp.certify(g, "x", domain=UNIT, method=name)
        for name in dict.fromkeys(m.name for m in METHODS if m.name not in ("boxes", "search"))
    ),
    *(
        lambda g, name=name: fp.certify(g, "x", domain=UNIT, measure=name)
        for name in MEASURES
        if name not in ("error", "relative_error", "min_output", "max_output")
    ),
    lambda g: fp.error_at(g, "x", [0.5], measure="lipschitz"),
    lambda g: g.evaluate_exact([1]),
    lambda g: Stages.of(g.layers, np.arange(1)),
    lambda g: fp.compose(g, fp.relu()),
    lambda g: fp.repeat(g, 2),
    lambda g: fp.scale(g, 2),
    lambda g: fp.pad(g, 2),
    fp.merged, fp.merged_weights, fp.largest_weight, fp.count_pieces, fp.norm_ratio,
]  # fmt: skip


@pytest.mark.parametrize("use", RELU_ONLY)
def test_what_knows_only_relus_declines_by_name(use):
    with pytest.raises(fp.InputError, match="is for ReLU networks, and this one has tanh units"):
        use(TANH)
