"""A printed proof can be followed, and says what was checked."""

import random
import re
import shutil
import subprocess
from functools import cache

import pytest
import sympy

import foldproof as fp
from foldproof.proofs import INDEX as i
from foldproof.proofs import define, equal, induction, next_turn, show, unfolded, written
from foldproof.proofs.printing import sentence
from foldproof.proofs.trusted.steps import Relu, Statement, letter
from foldproof.teach import square

x, y, s = sympy.symbols("x y s", real=True)
m = sympy.Symbol("m", integer=True, positive=True)


@cache
def squaring():
    return fp.check(square.CLAIM)


def text(*steps):
    return written(*steps).text(999)


def test_the_theorem_comes_first_and_defines_what_it_speaks_of():
    said = squaring()[square.CLAIM.id].proof.text(999)
    order = ["Theorem.", "σ(t) = max(t, 0)", "A_0(u) = u", "g(x) = B_m(x)/4^m", "|g(x) − x^2| ≤"]
    places = [said.index(part) for part in order]
    assert places == sorted(places)


def test_an_induction_has_a_case_for_each_side_of_the_tent():
    said = squaring()[square.CLAIM.id].proof.text(999)
    assert "Start. For i = 0 we have A_0 = u and B_0 = u" in said
    assert "If A_i ≤ 1/2, then A_(i + 1) = 2·A_i and B_(i + 1) = 4·B_i − 2·A_i." in said
    assert "If A_i ≥ 1/2, then A_(i + 1) = 2 − 2·A_i and B_(i + 1) = 2·A_i + 4·B_i − 2." in said
    assert "g(x) − x^2 = A_m(x)·(1 − A_m(x))/4^m" in said


def test_steps_that_say_nothing_are_left_out_and_stay_in_the_record():
    idle = (
        show(sympy.Le(m, m, evaluate=False)),
        show(x >= 0, [x >= 0, x <= 1]),
        show(x >= 0, x >= 1),
    )
    proof = written(last := show(x**2 >= 0 * y + 2 * x - 1, by=idle))
    assert not [line for line in proof.lines if line.kind == "step"]
    assert proof.conclusions[0].step is last


def test_a_step_keeps_a_hypothesis_if_it_is_used_at_other_values():
    cubed = show(x**3 >= x**2, x >= 1)
    assert "(1) x^3 ≥ x^2." in text(show(x**3 + 1 > x**2, x >= 1, [cubed]))
    moved = text(show((x + 1) ** 3 + 1 > (x + 1) ** 2, x >= 1, [cubed.at(x=x + 1)]))
    assert "(1) Let x be arbitrary. If x ≥ 1, then x^3 ≥ x^2." in moved
    assert "(1) [x := x + 1]" in moved


def test_an_argument_is_written_wherever_it_varies():
    (power,) = define("p", {x: x}, [1], [s * x * m], {s: (0, [x])}, (i, i))
    signed = induction(i, power >= 0, x >= 0, base=[unfolded(power)], by=[next_turn(power)])
    own, other = (
        show(power.subs({i: 2, m: k}) >= 0, x >= 0, [signed.at({i: 2, m: k})]) for k in (m, 3)
    )
    assert "p_2(x) ≥ 0" in text(own)
    assert "p_2(x, m) ≥ 0" in text(own, other) and "p_2(x, 3) ≥ 0" in text(own, other)


def test_a_function_that_is_only_called_sum_is_not_written_as_one():
    (total,) = define("sum", {x: x}, [x], [s - 1], {s: (0, [x])}, (i, 0))
    said = text(show(equal(total, x), by=[unfolded(total)]))
    assert "Σ" not in said and "− 1" in said


@pytest.mark.parametrize(
    ("says", "expected"),
    [
        ([x >= 0, x < 1], "0 ≤ x < 1."),
        ([x >= 0, y <= 0], "x ≥ 0 and y ≤ 0."),
        ([x >= y, x >= 1], "x ≥ y and x ≥ 1."),
        ([sympy.Or(x <= y, y <= 1)], "(x ≤ y or y ≤ 1)."),
        ([Relu(x) + Relu(-x) <= 2 ** (2 * y)], "|x| ≤ 4^y."),
        ([Relu(x) - Relu(-x) <= 2 ** (-2 * y)], "σ(x) − σ(−x) ≤ 4^(−y)."),
        ([sympy.Le(abs(x - y), 0, evaluate=False)], "x = y."),
        ([equal(Relu(x) + Relu(-x), abs(x))], "σ(−x) + σ(x) = |x|."),
        ([letter("x") <= x], "x′ ≤ x."),
        ([sympy.Symbol("x1") <= sympy.Symbol("x_1")], "x₁ ≤ x₁′."),
    ],
)
def test_a_shorter_form_says_the_same(says, expected):
    assert sentence(Statement((), tuple(says))) == expected


def random_formula(rng, depth):
    if not depth:
        return rng.choice([x, y, s, x + 1, sympy.Rational(rng.randint(1, 5), rng.randint(1, 3))])
    a, b = random_formula(rng, depth - 1), random_formula(rng, depth - 1)
    size = a**2 + 1
    forms = [a + b, a - 2 * b, a * b, b / size, sympy.cos(a) * b, Relu(a) - b]
    return rng.choice([*forms, 2 ** (2 * sympy.sin(a)) + b, (size / (s**2 + 3)) ** y - b])


@pytest.mark.parametrize("seed", range(12))
def test_a_formula_that_is_read_back_has_its_value(seed):
    e = random_formula(random.Random(seed), 4)
    said = sentence(Statement((), (equal(e, 0),))).removesuffix(" = 0.")
    python = re.sub(r"\d+", r"\g<0>.0", said).translate(
        str.maketrans({"·": "*", "−": "-", "^": "**"})
    )
    at = {x: 0.3, y: 0.7, s: -1.1}
    read = sympy.parse_expr(python, {"σ": Relu, "x": x, "y": y, "s": s})
    found, expected = (f.replace(Relu, lambda t: (t + abs(t)) / 2).subs(at) for f in (read, e))
    assert float(found) == pytest.approx(float(expected))


def test_no_letter_is_taken_for_a_constant():
    says = sympy.Symbol("pi") * sympy.Symbol("E") <= sympy.pi * sympy.E
    assert "E·π′ ≤ exp(1)·π" in sentence(Statement((), (says,))).replace("π·exp(1)", "exp(1)·π")


def test_a_name_stays_text():
    proof = written(show(x**2 + 1 >= 2 * x, name="<b> 5% \\it: a & b"), title="$x <i>")
    assert "<b> 5" not in proof.html() and "$x &lt;i&gt;" in proof.html()
    assert r"5\% \textbackslash{}it" in proof.latex() and r"\$x" in proof.latex()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_within_its_margins(tmp_path):
    (tmp_path / "proof.tex").write_text(squaring().latex())
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "proof.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "Overfull" not in done.stdout
