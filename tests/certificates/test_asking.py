"""What a certificate is about: its function, outputs and domain; and that its witness replays."""

import io
import math
import shlex
import sys
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest

import foldproof as fp
from foldproof import Ball, Box, InputError, Layer, Network, certify
from foldproof.certificates.methods import METHODS
from foldproof.certificates.rounding import rounding_error
from foldproof.certificates.turns import Runner
from foldproof.report.error_plot import error_figure

RAMP = Network([Layer.of([[1], [1]], [0, -1]), Layer.of([[1, -1]], relu=False)])
LINE = fp.identity(1)
PAIR = fp.affine([[1, 2, 0], [0, 0, -3]], [0, 1])  # x1 + 2·x2, and 1 − 3·x3
CUBE = Box(*[(0, 1)] * 3)


def dense(widths, seed=0):
    rng = np.random.default_rng(seed)
    shapes = [*zip(widths[1:], widths, strict=False)]
    return Network(
        [
            Layer.of(
                rng.normal(size=s) / np.sqrt(s[1]),
                rng.normal(size=s[0]) / 3,
                relu=s is not shapes[-1],
            )
            for s in shapes
        ]
    )


@pytest.fixture
def saved(tmp_path):
    def save(network, name="a net.npz"):
        fp.save(network, tmp_path / name)
        return tmp_path / name

    return save


class TestTheFunction:
    def test_a_formula_in_r_holds_on_the_whole_box(self, cli, saved):
        question = "--target", "r", "--box", "0,3", "--max-error", 0.01, "--json"
        ramp = cli("certify", saved(RAMP), *question).json
        assert (ramp["verdict"], ramp["lower"], ramp["function"]) == ("refuted", 2, "r at r = |x|")
        assert cli("certify", saved(LINE), *question).json["verdict"] == "certified"

    def test_a_radius_that_is_given_ends_the_formula_and_is_stated(self, cli, saved):
        question = "certify", saved(RAMP), "--target", "r", "--box", "0,3", "--radius", 1
        assert cli(*question, "--max-error", 0).status == 0
        assert "r at r = min(|x|, 1)" in cli(*question).out
        assert cli(*question, "--json").json["function"] == "r at r = min(|x|, 1)"

    def test_no_other_route_cuts_the_formula_off(self):
        assert fp.error_at(RAMP, "r", [3]) == (2, 2)
        assert fp.search_error(RAMP, "r", domain=Box((0, 3)))[0] == pytest.approx(2)
        assert certify(RAMP, "r", domain=Ball(0.5, [2.5])).lower == 2
        assert certify(RAMP, "relu(r)", domain="all", signed=True, max_error=9).lower > 9
        with pytest.raises(InputError, match="uses R"):
            certify(RAMP, "R - r", domain=Box((0, 3)))

    def test_the_radius_of_a_ball_with_a_centre_is_no_profile_radius(self, cli, saved):
        found = cli("certify", saved(LINE), "--target", "r", "--centre", 3, "--radius", 2, "--json")
        assert found.json["upper"] < 1e-12

    def test_a_formula_that_levels_off_by_itself_is_bounded_on_all_of_space(self):
        network = fp.build("radial", d=3, error=0.1, profile="tent")
        assert certify(network, "max(1 - r, 0)", domain="all").upper <= 0.1

    def test_the_rounding_bound_says_where_it_holds(self):
        network = fp.build("profile", delta=0.01, profile="wendland")
        found = certify(network, fp.profile("wendland", signed=True), domain="all")
        assert found.as_dict()["rounding_domain"] == "the ball of radius 1"
        assert dict(found.rows())["float64 rounding"].endswith("on the ball of radius 1")

    def test_a_constant_is_a_formula_like_any_other(self):
        network = dense([2, 4, 1])
        plain, padded = (
            certify(network, f, domain=Box((0, 1), (0, 1))) for f in ("0.5", "0.5+0*x*y")
        )
        assert plain.exact == padded.exact is not None

    def test_inverse_sines(self):
        found = certify(LINE, "asin(x)")
        assert found.lower <= math.pi / 2 - 1 + 1e-15 <= found.upper + 2e-15 <= 0.5714
        assert certify(fp.affine([[-1]]), "acos(x1) - pi/2").upper == pytest.approx(found.upper)


class TestOutputs:
    def test_the_worst_output_is_reported_and_each_is_listed(self):
        found = certify(PAIR, ["x1 + x2", "1"], domain=CUBE)
        assert [c.lower for c in found.outputs] == pytest.approx([1, 3])
        assert [c.upper for c in found.outputs] == pytest.approx([1, 3], rel=1e-3)
        assert (found.output, found.lower, found.witness[2]) == (2, 3, 1)
        assert (found.verdict(2), found.verdict(3.01)) == ("refuted", "certified")
        assert [row["output"] for row in found.as_dict()["outputs"]] == [1, 2]

    def test_one_output_of_many(self, cli, saved):
        question = "--box", "0,1", "--target", "x1 + x2", "--output", 1, "--json"
        assert cli("certify", saved(PAIR), *question).json["upper"] == pytest.approx(1, rel=1e-3)

    @pytest.mark.parametrize(
        ("target", "options", "cause"),
        [
            ("x1", {}, "one target for each output"),
            (["x1"] * 3, {}, "3 target"),
            ("x1", {"output": 3}, "count from 1"),
            ("x1", {"output": 0}, "1 or more"),
            ("x4", {"output": 1}, "uses x4"),
            ("x0", {"output": 1}, "x0"),
            ("x1", {"output": 1, "within": 1}, "above 1"),
            ("x1", {"output": 1, "method": "tree"}, "does not apply"),
            ("x1", {"output": 1, "method": "magic"}, "unknown method"),
            ("x1", {"output": 1, "domain": Ball(1, (0, 0))}, "2 coordinates"),
            ("x1", {"output": 1, "domain": Box(*[(0, "inf")] * 3)}, "unbounded"),
            (LINE, {}, "1 inputs"),
        ],
    )
    def test_what_does_not_fit_is_refused(self, target, options, cause):
        with pytest.raises(InputError, match=cause):
            certify(PAIR, target, **options)


class TestDomains:
    def test_a_ball_with_a_centre(self):
        # x1 + 2·x2 is 5 at the centre, and has slope √5.
        found = certify(PAIR, "0", domain=Ball(0.5, (1, 2, 9)), output=1)
        assert found.lower <= 5 + math.sqrt(5) / 2 <= found.upper <= 1.001 * found.lower
        assert found.domain.contains(found.witness)

    @pytest.mark.parametrize("d", [1, 2, 3])
    def test_a_side_can_be_fixed_where_no_float_is(self, d):
        box = Box(("0.1", "0.1"), *[(0, 1)] * (d - 1))
        found = certify(fp.total(d), "0", domain=box)
        assert found.witness[0] == Fraction(1, 10)
        assert found.lower <= Fraction(1, 10) + d - 1 <= found.upper <= 1.001 * found.lower
        from_json = found.as_dict()["witness"]
        assert fp.error_at(fp.total(d), "0", from_json, domain=box)[0] == found.lower

    def test_a_peak_beside_a_fixed_side_does_not_count(self):
        found = certify(fp.affine([[0, 0]]), "1 - (x-2)^2/9 - y^2", domain=Box((0, 1), (0, 0)))
        assert found.exact == Fraction(8, 9)


class TestAnotherNetwork:
    def test_a_network_against_itself(self, cli, saved):
        network = dense([5, 20, 20, 2])
        assert certify(network, network, domain="all").upper == 0
        twin = saved(network, "twin.npz")
        found = cli("certify", saved(network), "--target", twin, "--max-error", 0, "--json")
        assert (found.json["upper"], found.json["verdict"]) == (0, "certified")

    def test_a_known_difference(self):
        found = certify(RAMP, LINE, domain=Box((-1, 4)))
        assert (found.exact, found.witness, found.target) == (3, (4.0,), LINE)


class TestReplay:
    @staticmethod
    def replayed(cli, *question):
        first = cli("certify", *question, "--json")
        assert first.status == 1
        assert f" {first.json['replay']}\n" in cli("certify", *question).out
        again = cli(*shlex.split(first.json["replay"])[1:], "--json")
        assert again.status == 1
        assert again.json["lower"] >= first.json["lower"]  # another output may be worse there

    @pytest.mark.parametrize("seed", range(8))
    def test_generated_networks(self, cli, saved, seed):
        d = 1 + seed % 3
        where = [
            ["--radius", "0.3"], ["--box", "-0.7,0.1"], ["--domain", "all", "--radius", 2],
            ["--centre", ",".join(["-0.1"] * d), "--radius", "1/3"], ["--box", "0.1,0.1"],
        ][seed % 5]  # fmt: skip
        targets = "--target", "-cos(r) * 2", "--target", "tent"
        self.replayed(cli, saved(dense([d, 5, 2], seed)), *targets, *where, "--max-error", "1/100")

    @pytest.mark.parametrize("height", [1e7, 2.0**70])
    def test_a_narrow_spike(self, cli, saved, height):
        # 1 − height·|3x − 1| peaks at 1/3, and at 2⁷⁰ is zero at every float.
        spike = Network([Layer.of([[3], [-3]], [-1, 1]), Layer.of([[-height] * 2], [1])])
        self.replayed(cli, saved(spike), "--target", "0", "--box", "0,1", "--max-error", 0.999)

    def test_a_point_too_long_for_a_command_is_piped_in(self, cli, saved, monkeypatch):
        monkeypatch.setattr("foldproof.cli.certify._LONGEST_ARGUMENT", 100)
        file = saved(fp.build("norm", d=32, folds=3))
        pipe = cli("certify", file, "--target", "norm", "--max-error", 0.5, "--json").json["replay"]
        _, point, _, _, *command = shlex.split(pipe)
        monkeypatch.setattr(sys, "stdin", io.StringIO(point + "\n"))
        assert cli(*command).status == 1


class TestStopping:
    def test_a_limit_stops_the_work_unless_a_ratio_is_asked_for(self):
        network = dense([3, 12, 12, 1])
        quick = certify(network, "x1*x2", domain=CUBE, max_error=0.01)
        tight = certify(network, "x1*x2", domain=CUBE, max_error=0.01, within=1.001)
        assert quick.verdict(0.01) == "refuted"
        assert tight.upper <= 1.001 * tight.lower < quick.upper < math.inf

    def test_every_enclosure_on_the_way_is_sound(self):
        seen = []
        final = certify(dense([3, 6, 2]), ["x1*x2", "x3"], domain=CUBE, progress=seen.append)
        assert seen[0].upper == math.inf > seen[-1].upper
        assert all(c.lower <= final.upper and final.lower <= c.upper for c in seen)

    def test_ctrl_c_prints_the_best_so_far(self, cli, saved, monkeypatch):
        turn = Runner.turn

        def interrupted(run, seconds, budget):
            if seconds and run.method.name == "boxes":
                raise KeyboardInterrupt
            return turn(run, seconds, budget)

        monkeypatch.setattr(Runner, "turn", interrupted)
        outcome = cli("certify", saved(dense([3, 6, 1])), "--target", "x1*x2", "--json")
        assert outcome.status == 130
        assert outcome.json["lower"] > 0
        assert "Interrupted" in outcome.json["notes"][0]

    def test_a_network_too_large_to_write_out_is_refused_before_the_memory_is_taken(self):
        block = fp.Block(np.ones((100, 100)))
        network = fp.compose(fp.total(200_000), Network([Layer(((block, 2000),))]))
        tracemalloc.start()
        with pytest.raises(fp.TooLargeError, match="past the limit"):
            certify(network, "norm")
        assert rounding_error(network, 1.0) == math.inf
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 50e6


@pytest.mark.parametrize("seed", range(4))
def test_the_methods_agree_with_each_other(seed):
    network, target = [
        (dense([1, 6, 4, 1]), "x^2"), (dense([2, 5, 3, 1]), "x*y"),
        (fp.build("norm", d=2, folds=3), "tent"), (dense([2, 4, 1]), dense([2, 3, 3, 1], 1)),
    ][seed]  # fmt: skip
    found = []
    for name in dict.fromkeys(method.name for method in METHODS):
        try:
            box = Box(*[(-0.5, 0.75)] * network.inputs)
            found.append(certify(network, target, domain=box, method=name))
        except InputError as error:
            assert "does not apply" in str(error)
        else:
            assert found[-1].method in (name, "none")
    assert max(c.lower for c in found) <= min(c.upper for c in found)
    assert sum(c.upper <= 1.001 * c.lower for c in found) >= 2


def test_the_picture_passes_through_the_witness(cli, saved, tmp_path):
    found = certify(PAIR, ["x1 + x2", "1"], domain=CUBE)
    along = {plot.get_xlabel(): plot for plot in error_figure(found).axes[:3]}["x3"]
    x, y = along.lines[1].get_data()
    assert y == pytest.approx(-3 * x)
    question = "certify", saved(RAMP), "--target", "x", "--plot"
    assert cli(*question, tmp_path / "error.svg").status == 0
    assert "<svg" in (tmp_path / "error.svg").read_text("utf-8")
    assert cli(*question, tmp_path / "error.doc").refused(".svg")


@pytest.mark.parametrize("method", [None, "cases", "exact pieces"])
def test_an_error_past_the_floats_is_refuted(method):
    network = Network([Layer.of([[1e300]]), Layer.of([[1e300]], relu=False)])
    found = certify(network, "x", method=method)
    assert (found.verdict(1e300), found.upper) == ("refuted", math.inf)


def test_a_deviation_past_the_floats_refutes_nothing():
    # The true weight may be 0, and then so is the error.
    rough = Layer(((fp.Block([[1e300]], None, fp.Block([[1e300]])), 1),))
    network = Network([rough, Layer.of([[1e300]], relu=False)])
    assert fp.error_at(network, "0", [1.0]) == (0, math.inf)
