"""The answers of `verify`, against arithmetic by hand and a mixed-integer program."""

import math
import runpy
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from foldproof import Block, Layer, Network
from foldproof.certificates.methods.boxes.kernel import Kernel
from foldproof.certificates.methods.boxes.stages import Stages
from foldproof.numbers.interval import Interval
from foldproof.properties import ties
from foldproof.properties.excess import Excess
from foldproof.properties.readout import read_out
from foldproof.properties.vnnlib import read_property

Program = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "big_m.py"))["Program"]

SAME = Network([Layer.of([[1]], relu=False)])
RELU = Network([Layer.of([[1]])])
TAXICAB = Network([Layer.of([[1, 0], [-1, 0], [0, 1], [0, -1]]), Layer.of([[1] * 4], relu=False)])


def dense(*widths, seed=0):
    rng, shapes = np.random.default_rng(seed), [*zip(widths[1:], widths, strict=False)]
    return Network(
        [
            Layer.of(rng.normal(size=s) / s[1] ** 0.5, rng.normal(size=s[0]) / 3, relu=n > 0)
            for s, n in zip(shapes, reversed(range(len(shapes))), strict=True)
        ]
    )


@pytest.fixture
def floats_only(monkeypatch):
    monkeypatch.setattr(ties, "can_decide", lambda *_: False)


@pytest.mark.parametrize(
    ("network", "assertions", "witness"),
    [
        (SAME, ["(>= Y_0 1)"], [1]),
        (SAME, ["(> Y_0 1)"], None),
        (SAME, ["(not (< Y_0 1))"], [1]),
        (SAME, ["(not (<= Y_0 1))"], None),
        (SAME, ["(< X_0 1)", "(>= Y_0 1)"], None),
        (SAME, ["(<= X_0 0.1)", "(>= Y_0 1e-1)"], ["1/10"]),
        (SAME, ["(<= X_0 0.1)", "(> Y_0 0.1)"], None),
        (SAME, ["(<= X_0 0.3)", "(>= Y_0 (+ 0.1 0.2))"], ["3/10"]),
        (SAME, ["(<= X_0 0.1)", "(>= Y_0 0.1000000000000000000000001)"], None),
        (SAME, ["(= X_0 0.7)", "(<= Y_0 0.7)"], ["7/10"]),
        (SAME, ["(= X_0 0.7)", "(!= Y_0 0.7)"], None),
        (SAME, ["(= (* 3 Y_0) 1)"], ["1/3"]),
        (SAME, ["(> Y_0 X_0)"], None),
        (SAME, ["(> X_0 0.5)", "(< X_0 0.5)"], None),
        (SAME, ["(> X_0 2)"], None),
        (SAME, ["(< 2 1)"], None),
        (RELU, ["(< Y_0 0)"], None),
        (RELU, ["(<= Y_0 0)", "(>= X_0 0)"], [0]),
        (TAXICAB, ["(<= Y_0 0)"], [0, 0]),
        (TAXICAB, ["(< Y_0 (+ X_0 X_1))"], None),
        (TAXICAB, ["(>= (+ X_0 X_1) 0.6)", "(< Y_0 0.6)"], None),
        (TAXICAB, ["(= (+ X_0 X_1) 0.6)", "(= X_0 (* 2 X_1))", "(<= Y_0 0.6)"], ["2/5", "1/5"]),
    ],
)
def test_ties_are_broken_exactly(ask, network, assertions, witness):
    found = ask(network, *assertions)
    assert found.answer == ("sat" if witness else "unsat")
    assert found.witness == (witness and tuple(map(Fraction, witness)))


def test_floats_alone_leave_a_tie_open(ask, floats_only):
    found = ask(SAME, "(> Y_0 1)")
    assert found.answer == "unknown" and found.margin[0] <= 0 < found.margin[1] < 1e-12
    assert ask(SAME, "(<= X_0 0.7)", "(>= Y_0 0.7)").witness == (Fraction(7, 10),)
    assert ask(SAME, "(>= X_0 0.1)", "(<= Y_0 0.1)").witness == (Fraction(1, 10),)


def test_floats_alone_find_a_witness_beside_an_end_that_is_left_out(ask, floats_only):
    assert 0.5 <= ask(SAME, "(< X_0 1)", "(>= Y_0 0.5)").witness[0] < 1
    assert -0.1 < ask(SAME, "(> X_0 -0.1)", "(<= Y_0 0)").witness[0] <= 0
    assert ask(SAME, "(>= X_0 0.1)", "(< X_0 0.1)").answer == "unsat"


def test_a_smooth_network(ask):
    # tanh x + tanh y is greatest on x + y = 0.7 where x = y, and 2·tanh(0.35) = 0.672751...
    pair = Network([Layer.of(np.eye(2), activation="tanh"), Layer.of([[1, 1]], relu=False)])
    assert ask(pair, "(= (+ X_0 X_1) 0.7)", "(>= Y_0 0.6728)").answer == "unsat"
    x, y = ask(pair, "(= (+ X_0 X_1) 0.7)", "(>= Y_0 0.672)").witness
    assert x + y == Fraction(7, 10) and math.tanh(x) + math.tanh(y) >= 0.672
    # As a ReLU it would reach 1, and in floats tanh(50) is 1.
    last = Network([Layer.of([[1], [1]], activation="tanh")])
    assert ask(last, "(>= Y_1 0.77)").answer == "unsat"
    assert ask(last, "(= X_0 50)", "(>= Y_0 1)", box=None).answer == "unknown"


def test_an_equation_on_a_network_with_many_units(ask):
    network = dense(3, 40, 40, 1)
    level = f"{network([0.3, 0.2, 0.1]):.3f}"
    found = ask(network, f"(= Y_0 {level})")
    assert network.evaluate_exact(found.witness) == (Fraction(level),)


def test_a_tie_at_one_corner_of_a_network_with_many_units(ask):
    # Σ relu(x0 + x1 − j/32) for j < 64 is greatest at (1, 1), where it is 128 − 63.
    stairs = Layer.of(np.ones((64, 2)), -np.arange(64) / 32)
    network = Network([stairs, Layer.of(np.ones((1, 64)), relu=False)])
    assert ask(network, "(> Y_0 65)").answer == "unsat"
    assert ask(network, "(>= Y_0 65)").witness == (1, 1)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("wall", [False, True])
def test_thresholds_beside_the_maximum_of_a_mixed_integer_program(ask, floats_only, seed, wall):
    network, program = dense(3, 10, 8, 2, seed=seed), Program()
    x = [program.variable(-1, 1) for _ in range(3)]
    y = program.add_network(network, x)
    if wall:
        program.require({x[0]: 1, x[1]: 0.3, x[2]: -1}, -np.inf, -0.7)
    top = program.maximum({y[0]: 1, y[1]: -0.1, x[0]: 0.2})
    inside = "(<= (+ X_0 (* 0.3 X_1) (- X_2)) -0.7)" if wall else "true"
    for shift, answer in [(1e-3, "unsat"), (-1e-3, "sat")]:
        high = f"(>= (+ Y_0 (/ Y_1 -10) (* X_0 0.2)) {top + shift})"
        assert ask(network, inside, high).answer == answer


@pytest.mark.parametrize("seed", range(3))
def test_the_bound_on_a_box_is_above_the_exact_excess(written, seed):
    network, rng = dense(3, 6, 6, 2, seed=seed), np.random.default_rng(seed)
    first = "(and (>= (+ Y_0 (* 0.1 X_0)) 0.3) (<= (+ X_0 X_1 X_2) 0.7) (>= Y_1 (* 0.7 Y_0)))"
    path = written(network, f"(or {first} (<= Y_1 -0.9))", "(= X_2 0.1)")
    (region,) = read_property(path, network).regions()

    def readouts(sums, free):
        summed = read_out(network, sums)
        return summed, Kernel(Stages.of(summed.layers, np.array(free)))

    excess = Excess(region.cases, Interval.between(region.sides), readouts)
    centre, radius = rng.uniform(-0.5, 0.5, (3, 60)), np.resize([0, 1e-9, 0.05, 0.5], 60)
    boxes = Interval(centre - radius, centre + radius)
    boxes.lo[2], boxes.hi[2] = excess.whole.lo[2], excess.whole.hi[2]
    for lo, hi, upper in zip(boxes.lo.T, boxes.hi.T, excess.on(boxes).upper, strict=True):
        for x0, x1 in [(a, b) for a in (lo[0], hi[0]) for b in (lo[1], hi[1])]:
            x0, x1, x2 = Fraction(x0), Fraction(x1), Fraction(1, 10)
            y0, y1 = network.evaluate_exact([x0, x1, x2])
            tenths = 10 * y0 + x0 - 3, 7 - 10 * (x0 + x1 + x2), 10 * y1 - 7 * y0
            value = max(min(tenths) / 10, -y1 - Fraction(9, 10))
            # A sum of conditions bounds the excess only where they all hold.
            assert value < upper or value < 0
            assert lo[0] < hi[0] or value < 0 or upper < value + 1e-12


def test_a_slanted_wall_needs_few_boxes(ask, floats_only):
    total = "(+ X_0 X_1 X_2 X_3 X_4 X_5)"
    network = Network([Layer.of(np.ones((1, 6)), [7]), Layer.of([[1]], relu=False)])
    found = ask(network, f"(<= {total} 1)", "(>= Y_0 8.000001)")
    assert (found.answer, found.boxes) == ("unsat", 1)


def test_each_box_of_a_union_keeps_its_own_conditions(ask):
    left, right = "(<= X_0 -0.5)", "(>= X_0 0.5)"
    assert ask(SAME, f"(or {left} {right})", "(< -0.5 Y_0 0.5)").answer == "unsat"
    assert ask(SAME, f"(or (and {left} (>= Y_0 0)) (and {right} (<= Y_0 0)))").answer == "unsat"
    assert ask(SAME, f"(or (and {left} (>= Y_0 0)) (and {right} (<= Y_0 0.5)))").witness == (0.5,)


def test_conditions_between_inputs_can_bound_them(ask):
    diamond = ["(<= -5 (+ X_0 X_1) 5)", "(<= -5 (- X_0 X_1) 5)"]
    assert ask(TAXICAB, *diamond, "(> Y_0 5)", box=None).answer == "unsat"
    assert ask(TAXICAB, *diamond, "(> X_0 4.5)", "(>= Y_0 5)", box=None).answer == "sat"


def test_a_weight_that_is_known_only_roughly_decides_nothing(ask):
    network = Network([Layer(((Block([[1]], radius=Block([[0.1]])), 1),), relu=False)])
    answers = [ask(network, f"(>= Y_0 {y})", time_limit=0.3).answer for y in (0.8, 0.95, 1.05, 1.2)]
    assert answers == ["sat", "unknown", "unknown", "unsat"]


def test_a_narrow_spike_is_found(ask):
    offsets = Layer.of([[1, 0], [-1, 0], [0, 1], [0, -1]], [-0.3, 0.3, 0.7, -0.7])
    spike = Network([offsets, Layer.of([[-1e7] * 4], [1])])
    assert ask(spike, "(>= Y_0 0.5)").witness == pytest.approx((0.3, -0.7), abs=1e-7)


def test_a_witness_among_many_inputs(ask):
    network, x = dense(100, 30, 30, 1), np.zeros(100)
    for _ in range(20):  # ascent by differences
        x = np.clip(x + 0.2 * np.sign(network(x + 1e-6 * np.eye(100)) - network(x)), -1, 1)
    assert ask(network, f"(>= Y_0 {0.8 * network(x)})").answer == "sat"


def test_equal_units_are_kept_once():
    first = Layer.of([[1, 2], [3, 4], [1, 2], [1, 2]], [1, 1, 1, 0])
    network = Network([first, Layer.of([[1, 2, 4, 8], [0, 1, 0, 0]], relu=False)])
    summed = read_out(network, [((0, Fraction(1)), (1, Fraction(-1, 2)))])
    assert summed.layers[1].weights.toarray().tolist() == [[5, 1.5, 8]]
    assert summed([1, 1]) == 5 * 4 + 1.5 * 8 + 8 * 3


def test_time_that_runs_out_gives_unknown(ask):
    found = ask(dense(8, 40, 40, 1), "(or (<= X_0 0) (>= X_0 0.5))", "(> Y_0 3)", time_limit=1e-6)
    assert (found.answer, found.witness, found.margin[1]) == ("unknown", None, np.inf)
    assert found.as_dict()["margin"]["bound"] is None
