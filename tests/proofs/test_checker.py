"""The trusted part: its rules accept what they should, and nothing that is false."""

import pickle
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
import sympy
from sympy import Abs, Max, Min, Rational, ceiling, cos, exp, floor, log, pi, sqrt

import foldproof as fp
from foldproof.proofs import INDEX as i
from foldproof.proofs import (
    Subject,
    assuming,
    body,
    define,
    equal,
    facts,
    induction,
    next_turn,
    show,
    unfolded,
    written,
)
from foldproof.proofs.record import in_order
from foldproof.proofs.trusted import solver
from foldproof.proofs.trusted.checker import sweeps
from foldproof.proofs.trusted.steps import Equation, Fact, Step
from foldproof.proofs.writing import accepted

x, y = sympy.symbols("x y", real=True)
p = sympy.Symbol("p", positive=True)
m, d = sympy.symbols("m d", integer=True, positive=True)
k = sympy.Symbol("k", integer=True)


@pytest.mark.parametrize("fact", facts.FACTS, ids=lambda fact: fact.name)
def test_each_cited_fact_holds_on_samples(fact, worlds):
    found = worlds(fact, 12)
    assert len(found) >= 5 and all(world(c) for world in found for c in fact.says)


@pytest.mark.parametrize(
    ("says", "given"),
    [
        (x**2 + y**2 >= 2 * x * y, ()),
        (equal(2 ** (2 * m + 2), 4 * 4**m), ()),
        (equal(log(8 * p**2), 3 * log(2) + 2 * log(p)), ()),
        (k >= 1, k > 0),
        (equal(floor(k / 2) + ceiling(k / 2), k), ()),
        (p * pi**2 < Rational(79, 8) * p, ()),
    ],
)
def test_arithmetic_accepts(says, given):
    assert accepted(show(says, given))


@pytest.mark.parametrize(
    ("says", "given"),
    [
        (x >= 1, x > 0),
        (equal(y * x, 1), equal(y, 1 / x)),  # not at x = 0
        (x >= 0, equal(y, sqrt(x))),
        (x > 0, equal(y, log(x))),
        (equal(log(x * y), log(x) + log(y)), x * y > 0),
        (equal(x ** (k + 1), x * y), equal(y, x**k)),  # not at x = 0, k = −1
        (2**k >= 1, ()),
        (equal(floor(2 ** (m - 2)), 2 ** (m - 2)), ()),
        (equal(floor(2 ** (1 / log(3))), 2 ** (1 / log(3))), ()),
        (equal(floor(sqrt(m)), sqrt(m)), ()),
        (x <= y + 0.1, x <= y),  # a float is refused, not guessed at
        (sympy.Sum(x, (k, 1, m)) <= sympy.Sum(y, (k, 1, m)), x >= y),
    ],
)
def test_arithmetic_rejects(says, given):
    assert not accepted(show(says, given))


def random_formula(random, depth):
    if not depth:
        return random.choice([x, p, m, k, Rational(3, 2), -2, sympy.S(6), pi]) * sympy.S.One
    a, b = random_formula(random, depth - 1), random_formula(random, random.randrange(depth))
    return random.choice([
        lambda: a + b, lambda: a - b, lambda: a * b, lambda: a / b, lambda: a**b, lambda: 2**a,
        lambda: sqrt(a), lambda: log(a), lambda: exp(a), lambda: floor(a), lambda: ceiling(a),
        lambda: Abs(a), lambda: cos(a), lambda: Max(a, b, evaluate=False),
        lambda: a**Rational(-2, 3),
        lambda: Min(a, b, evaluate=False), lambda: sympy.Mod(a, b, evaluate=False),
    ])()  # fmt: skip


def test_no_formula_is_shown_to_differ_from_its_value(World):
    random, tried = Random(1), 0
    while tried < 40:
        at = {x: Rational(random.randint(-6, 6), 4), p: Rational(random.randint(1, 9), 4)}
        at |= {m: sympy.S(random.randint(1, 3)), k: sympy.S(random.randint(-2, 2))}
        try:
            e = random_formula(random, 2)
            value = Rational(World({s: float(v) for s, v in at.items()})(e))
        except (ValueError, TypeError, ArithmeticError, AttributeError):
            continue
        tried += 1
        wrong = sympy.Gt(Abs(e - y, evaluate=False), (1 + abs(value)) / 10**6, evaluate=False)
        given = [equal(y, value), *(equal(s, v) for s, v in at.items())]
        assert not accepted(show(wrong, given), 60_000), e


def test_a_step_is_used_only_at_values_that_its_symbols_can_have():
    whole, positive = (
        show(equal(sympy.Mod(k, 1, evaluate=False), 0)),
        show(sympy.Gt(p, 0, evaluate=False)),
    )
    assert accepted(whole) and accepted(positive)
    assert not accepted(show(sympy.false, by=[whole.at(k=Rational(1, 2)), positive.at(p=-1)]))
    # SymPy would turn x·(1/x) into 1, which is false at 0.
    vanishes = show(equal(x / y, 0), equal(x, 0))
    assert accepted(vanishes) and not accepted(show(sympy.Ne(y, 0), by=[vanishes.at(x=y)]))


def test_induction():
    assert accepted(induction(i, 2**i >= i + 1))
    assert not accepted(induction(i, 2**i >= i + 2))  # the step holds, the start does not
    assert not accepted(induction(m, m <= 5))
    assert not accepted(induction(m, m**2 <= 2**m, start=4))  # false at m = 3
    assert not accepted(induction(m, m <= 5, hypothesis=[{m: m + 1}]))
    assert not accepted(induction(k, k >= 0)) and not accepted(induction(p, p >= 1))


def test_only_true_reasons_count():
    (z,) = define("z", {}, [1], [2 * y], {y: (0, [])}, (i, i))
    assert accepted(induction(i, equal(z, 2**i), base=[unfolded(z)], by=[next_turn(z)]))
    forged = (
        Fact((), (x > y,), "mine"),
        Equation((), (equal(z, 0),)),
        Step((), (x > y,)),
        show(x > y),
    )
    assert not any(accepted(show(step.says, by=[step])) for step in forged)
    with pytest.raises(ValueError, match="earlier"):
        define("z", {}, [y + 1], [y], {y: (0, [])}, (i, i))


def test_pieces_are_counted_only_for_full_sweeps():
    def counted(weights, *corners):
        stage = fp.compose(fp.affine([weights]), fp.relu([[1], [1]], [0, -0.5]))
        z = body(Subject.of(fp.repeat(stage, m)).outputs[0])
        return sweeps(type(z), tuple(map(Rational, corners)))

    right = counted([2, -4], 0, 0.5, 1)
    assert accepted(right) and written(right).assumptions
    assert not accepted(replace(right, says=(equal(right.says[0].lhs, 3**i),)))
    for wrong in ([2, -4], 0, 0.25, 0.5, 1), ([2, -4], 0, 1), ([1.5, -3], 0, 0.5, 1):
        assert not accepted(counted(*wrong))


TENT = fp.compose(fp.affine([[2, -4]]), fp.relu([[1], [1]], [0, -0.5]))
MIX = fp.compose(fp.affine([[1, -3]], [0.25]), fp.relu([[1, -2], [0.5, 1]]))


@pytest.mark.parametrize(
    "make",
    [
        lambda m, d: fp.add(fp.scale(fp.repeat(TENT, m), d), fp.pad(fp.identity(), m)),
        lambda m, d: fp.repeat(lambda a: fp.series(lambda b: fp.relu([[a - b + 1]], [b]), d), m),
        lambda m, d: fp.branch(fp.parallel(fp.scale(TENT, m), MIX, copies=2), fp.total(6)),
        lambda m, d: fp.tree(fp.compose(fp.repeat(TENT, m), MIX), d),
        lambda m, d: fp.tree(fp.scale(MIX, m), 5),
        lambda m, d: fp.compose(
            fp.tree(MIX, 3 * d), fp.parallel(MIX, fp.relu([[1], [m]]), copies=d)
        ),
        lambda m, d: fp.compose(MIX, fp.parallel(fp.total(d), fp.total(m + 1))),
    ],
)
def test_the_meaning_of_a_network_is_its_function(make, World):
    with assuming({d: 2}):
        subject = Subject.of(make(m, d))
    for values in ({m: 1, d: 2}, {m: 2, d: 5}, {m: 3, d: 6}):
        network, world = make(*values.values()), World(values, seed=2)
        point = [world.x(j) for j in range(network.inputs)]
        values |= dict(zip(subject.point, point, strict=False))
        assert [world(g) for g in subject.outputs] == pytest.approx(network(point).ravel().tolist())


def test_a_solver_that_dies_answers_nothing_and_is_replaced():
    false = "(assert false)"
    assert solver.solve(false, "real", 1000) == "unsat"
    for worker in solver._WORKERS.values():
        worker.kill()
        worker.wait()
    assert solver.solve(false, "real", 1001) == "unknown"  # a question that it has not answered yet
    assert solver.solve(false, "real", 1001) == "unsat"


def test_the_trusted_part_uses_no_prover_and_no_simplifier():
    code = "".join(path.read_text("utf-8") for path in Path(solver.__file__).parent.glob("*.py"))
    assert "simplify" not in code and "is_nonnegative" not in code
    assert code.count("foldproof.proofs.") == code.count("foldproof.proofs.trusted")


def test_a_step_that_one_solver_cannot_read_goes_on_to_the_next():
    # Without its denominator, the sum has the degree 80, which is past the limit.
    t = sympy.Symbol("t", positive=True)
    assert accepted(show(t**40 + t**-40 >= 2, t**40 + t**-40 >= 3))


def test_the_record_holds_the_steps_with_their_substitutions():
    square = show(x**2 + 1 >= 2 * x)
    last = show(y**2 + 2 >= 2 * y, by=[square.at(x=y - 1)])
    proof = written(last)
    assert in_order(x.step for x in proof.conclusions) == [square, last]
    assert [use.values for use in last.cited] == [((x, y - 1),)]
    assert pickle.loads(pickle.dumps(proof)).lines == proof.lines
