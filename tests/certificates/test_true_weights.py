"""Certificates of networks whose true weights are no floats."""

from fractions import Fraction

import pytest
import sympy

import foldproof as fp
from foldproof.network import Layer, Network, precise
from foldproof.network.weights import block_of, written

from . import deep_networks as nets

UNIT, THIRD = fp.Box((0, 1)), Fraction(1, 3)


def layer(weights, bias=None, relu=True):
    return Layer(((block_of(*written(weights, bias)), 1),), relu)


def interpolant(n, d=1):
    """Σ of the broken lines through xᵢ² at multiples of 1/n."""
    rows = [[int(i == k) for i in range(d)] for k in range(d) for _ in range(n)]
    hinges = layer(rows, [Fraction(-j, n) for j in range(n)] * d)
    return Network(
        [hinges, layer([[Fraction(1, n), *[Fraction(2, n)] * (n - 1)] * d], None, False)]
    )


def square(k, m):
    """With t the k-fold zigzag of x, x − x² is a broken line plus (t − t²)/k²."""
    layers = [layer([[1], [1]], relu=False)]
    for stage in range(m):
        size = Fraction(1, k ** (2 * stage))
        layers.append(layer([*[[1, 0]] * k, [0, 1]], [*(Fraction(-j, k) for j in range(k)), 0]))
        zigzag = [k, *(2 * k * (-1) ** j for j in range(1, k)), 0]
        chords = [-size * (k - 1) / k, *[size * 2 / k] * (k - 1), 1]
        layers.append(layer([zigzag, chords], relu=False))
    return Network([*layers, layer([[0, 1]], relu=False)])


@pytest.mark.parametrize("n", [3, 7])
@pytest.mark.parametrize("d", [1, 2])
def test_the_measures_of_an_interpolant_are_exact(n, d):
    g, box, target = interpolant(n, d), fp.Box(*[(0, 1)] * d), ["x^2", "x^2 + y^2"][d - 1]

    def found(name, domain=box):
        return fp.certify(g, target, domain=domain, measure=name)

    assert found("error").exact == Fraction(d, 4 * n * n)
    assert found("slope_error").exact == Fraction(1, n)
    assert (found("min_output").exact, found("max_output").exact) == (0, d)
    assert found("max_weight").exact == 1
    assert fp.error_at(g, target, [Fraction(1, n)] * d)[1] < 1e-100
    for domain in (box, "all"):
        steepest = found("lipschitz", domain)
        assert Fraction(steepest.lower) ** 2 <= d * (2 - Fraction(1, n)) ** 2
        assert d * (2 - Fraction(1, n)) ** 2 <= Fraction(steepest.exact_upper) ** 2
        assert d > 1 or steepest.exact == 2 - Fraction(1, n)
    assert d > 1 or fp.count_pieces(g, UNIT) == n


def test_rational_weights_are_read_on_all_of_space():
    # 3·relu(x/3) + 3·relu(−x/3) is |x|, and with the floats it falls short without end.
    g = Network([layer([[THIRD], [-THIRD]]), layer([[3, 3]], relu=False)])
    assert fp.certify(g, "abs(x)", domain="all").exact == 0
    assert fp.certify(g, "norm", domain="all", method="pieces").upper < 1e-15
    assert fp.certify(g, measure="max_weight").exact == 3
    assert fp.certify(Network([layer([[THIRD]])]), measure="max_weight").exact == THIRD


@pytest.mark.parametrize("method", ["cases", "zero-one"])
@pytest.mark.parametrize("domain", ["all", fp.Box(*[(-1, 1)] * 3)])
def test_a_rescaled_maximum_is_exact(method, domain):
    scaled = [[THIRD * (i == j) for i in range(3)] for j in range(3)]
    g = Network([layer(scaled, relu=False), *nets.maximum(3).layers, layer([[3]], relu=False)])
    assert fp.certify(g, "max", domain=domain, method=method).exact == 0


@pytest.mark.parametrize(("k", "m"), [(3, 6), (5, 6), (3, 25)])
def test_a_square_in_an_odd_base(k, m):
    g = square(k, m)
    assert fp.certify(g, "x^2", domain=UNIT).exact == Fraction(1, 4 * k ** (2 * m))
    steepest = fp.certify(g, domain=UNIT, measure="lipschitz")
    assert steepest.exact == 2 - Fraction(1, k**m)
    assert fp.error_at(g, None, steepest.witness, measure="lipschitz")[0] == steepest.lower
    assert (steepest.witness[0] * k**m) % 1


def test_a_weight_that_its_float_loses():
    hidden = layer([[1 + Fraction(1, 2**53)], [1]])
    g = Network([hidden, layer([[2**53, -(2**53)]], relu=False)])
    assert fp.certify(g, "x", domain=UNIT).exact == 0
    for method in ("boxes", "growth", "pieces"):
        assert fp.certify(g, "0", domain=UNIT, method=method).upper >= 1


def test_evaluation_reads_the_true_weights():
    g = Network([layer([[THIRD], [Fraction(1, 10)]], [0, Fraction(1, 7)]), layer([[1, -1]])] * 200)
    x = Fraction(10**130)
    for _ in range(200):
        x = x / 3 - x / 10 - Fraction(1, 7)
    assert g.evaluate_exact([10**130]) == (x,)
    (value,), slack = precise.enclose(g, [10**130])
    assert abs(value - x) <= slack < 1e-100
    mixed = Network([layer([[THIRD]]), layer([[sympy.sqrt(2)]])])
    found = fp.certify(mixed, "sqrt(2)*x/3", domain=UNIT)
    assert found.lower == 0 < found.upper < 1e-14


@pytest.mark.parametrize(("measure", "domain"), [("error", "ball"), ("relative_error", "all")])
def test_exact_cosines_do_not_loosen_a_tower_of_folds(measure, domain):
    # Each fold halves the angle, from a quarter turn down to π/2¹⁴.
    absolute, layers = Layer.of([[1, 0], [-1, 0], [0, 1], [0, -1]]), []
    for k in range(2, 15):
        c, s = sympy.cos(sympy.pi / 2**k), sympy.sin(sympy.pi / 2**k)
        layers += [absolute, layer([[c, c, s, s], [-s, -s, c, c]], relu=False)]
    g = Network([*layers, layer([[1, 0]], relu=False)])
    found = fp.certify(g, "norm", domain=domain, measure=measure)
    true = 1 - sympy.cos(sympy.pi / 2**14)
    assert found.lower <= true.evalf(30) <= found.upper <= 1.0001 * found.lower


def test_a_point_gives_the_least_output_and_refutes_nothing(cli, tmp_path):
    g = fp.affine([[1], [2]], [3, 0])
    assert fp.error_at(g, None, [1], measure="min_output") == (2, 2)
    fp.save(g, path := tmp_path / "g.npz")
    outcome = cli("certify", path, "--measure", "min_output", "--at", 1, "--max-error", 1, "--json")
    assert outcome.json["verdict"] == "undecided"
