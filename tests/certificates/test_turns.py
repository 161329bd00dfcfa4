"""How the driver spends its time. Methods here count their steps, so that nothing is timed."""

import math
import threading
import time
from fractions import Fraction

import pytest
from flint import ctx

import foldproof as fp
from foldproof.certificates import driver, turns
from foldproof.certificates.driver import Measure
from foldproof.certificates.enclosure import Enclosure, Method
from foldproof.certificates.measures import MEASURES
from foldproof.certificates.posing import problems
from foldproof.certificates.problem import Problem
from foldproof.certificates.turns import Runner
from foldproof.numbers.budget import Budget
from foldproof.targets.reading import target_on

from . import deep_networks as nets

(RAMP,) = problems(fp.affine([[1]]), "0", domain=fp.Box((0, 1)))


def test_a_method_that_never_ends_holds_up_no_other_and_no_work_is_lost(monkeypatch):
    monkeypatch.setattr(driver, "_TURN", 1e-3)
    starts, order, threads, bits = [], [], threading.active_count(), ctx.prec

    def endless(problem, budget):
        starts.append("endless")
        with ctx.workprec(777):
            while not budget.spent:
                assert ctx.prec == 777
                order.extend({"endless"} - {*order[-1:]})

    def patient(problem, budget):
        starts.append("patient")
        while len(order) < 8:
            budget.check()
            assert ctx.prec == bits
            order.extend({"patient"} - {*order[-1:]})
        return Enclosure(Fraction(1), [[1.0]])

    methods = [Method("endless", endless), Method("patient", patient)]
    found = Measure(methods, Problem.error_at).enclose(RAMP, Budget())
    assert (found.exact, found.method, starts) == (1, "patient", ["endless", "patient"])
    assert (ctx.prec, threading.active_count()) == (bits, threads)


def test_a_fault_in_a_method_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        Measure([Method("faulty", lambda problem, budget: 1 / 0)]).enclose(RAMP, Budget())


@pytest.mark.parametrize("name", [name for name in MEASURES if name != "max_weight"])
def test_ctrl_c_collects_the_work_under_way(name, monkeypatch, cli, tmp_path):
    turn = Runner.turn

    def interrupted(run, seconds, budget):
        found = turn(run, seconds and 1e-9, budget)
        if seconds and run.method.name == "boxes":
            raise KeyboardInterrupt
        return found

    fp.save(nets.random_network(0, 3, [8, 8]), path := tmp_path / "g.npz")
    words = ["certify", path, "--target", "9 + x1*x2", "--box", "0,1", "--measure", name, "--json"]
    final = cli(*words, "--within", 1.5).json
    monkeypatch.setattr(Runner, "turn", interrupted)
    monkeypatch.setattr(turns, "_LOOKS", 0)
    outcome = cli(*words, "--method", "boxes")
    assert (outcome.status, outcome.json["method"]) == (130, "boxes")
    assert outcome.json["lower"] <= final["upper"]
    assert final["lower"] <= outcome.json["upper"] < math.inf


@pytest.mark.parametrize(
    "text", ["sqrt(1 - ((x1+x2+x3+x4+x5+x6)/3)^40)", "sqrt(r^2 - r + 0.26)", "sin(x1)/x1"]
)
def test_what_is_not_shown_defined_in_time_certifies_nothing(text):
    found = fp.certify(nets.random_network(0, 6, [4]), text, time_limit=1e-9)
    assert "defined everywhere" in found.assumptions[0]
    assert found.verdict(1e300) == "undecided"


def test_a_limit_that_needs_a_huge_derivative_is_not_sought():
    text = f"({'tan(' * 9}x/9{')' * 9} - x/9)/x^3"
    assert "defined everywhere" in target_on(text, fp.Box((-1, 1)), 1).assumption


def test_the_slope_at_a_witness_is_exact_without_multiplying_the_target_out():
    """Along x the slope is 500·((x + y)/2)^999, and along y too."""
    question = {"domain": fp.Box((0, 1), (0, 1)), "measure": "slope_error"}
    assert fp.error_at(fp.affine([[0, 0]]), "((x+y)/2)^1000", [1, 1], **question)[0] == 500


@pytest.mark.parametrize("name", ["slope_error", "l2_error"])
def test_no_long_series_is_begun_without_time(name):
    box, target = fp.Box(*[(-1, 1)] * 6), "((x1+x2+x3+x4+x5+x6)/6)^100"
    found = fp.certify(fp.affine([[0] * 6]), target, domain=box, measure=name, time_limit=1e-9)
    assert found.lower <= 100 / 6 and 0 < found.upper < math.inf


def test_a_first_turn_of_few_steps_is_not_cut_short(monkeypatch):
    now = [0.0]
    for clock in ("monotonic", "process_time"):
        monkeypatch.setattr(time, clock, lambda: now[0])

    def slow_to_load(problem, budget):
        now[0] += 5 * driver._TURN
        budget.check()
        return Enclosure(Fraction(1), [[1.0]])

    methods = [Method("first", slow_to_load), Method("second", lambda *_: Enclosure(1.0, [[1.0]]))]
    assert Measure(methods, Problem.error_at).enclose(RAMP, Budget()).method == "first"


def test_rounding_gets_what_is_left_of_the_time_limit():
    tree = fp.build("norm", d=4, folds=12)
    hurried, patient = (fp.certify(tree, "norm", time_limit=t).rounding for t in (1e-9, 60))
    assert patient < 1e-12 < hurried
