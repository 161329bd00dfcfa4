"""Formulas as text, LaTeX and HTML."""

import html
import pickle
import subprocess
import sys

import pytest
from sympy import Abs, And, Eq, Ne, Or, Piecewise, Sum, Symbol, ceiling, log, sqrt, symbols

from foldproof import InputError
from foldproof.display import Table, escapes
from foldproof.display.formulas import formula, latex, prose, text

x, d, k, delta = symbols("x d k delta")


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (Eq(4 * d - 4, 0), "4·d - 4 = 0"),
        (5 * x**3 / 2, "5·x^3/2"),
        (Abs(x) * sqrt(delta), "√δ·|x|"),
        (ceiling(log(x / delta, 2)), "⌈log₂(x/δ)⌉"),
        (log(x, 2) ** 2, "log₂(x)^2"),
        (4 * log(x, 2) * log(x + 1, 2), "4·log₂(x)·log₂(x + 1)"),
        (log(x) * log(x + 1) / log(2), "log(x)·log(x + 1)/log(2)"),
        (x * log(2) + log(x), "x·log(2) + log(x)"),
        (And(x >= 1, Or(d < 1, Ne(d, 3))), "x ≥ 1 and (d < 1 or d ≠ 3)"),
        (Piecewise((x, x > 1), (2, True)), "(x if x > 1, else 2)"),
        (Piecewise((x, x > 1), (2, x < 0)), "(x if x > 1, 2 if x < 0)"),
        (Sum(x**k, (k, 1, x), (x, 0, d)), "Σ(x^k, k = 1 … x, x = 0 … d)"),
    ],
)
def test_text(given, expected):
    assert text(given) == expected


def test_logarithms_to_base_two_are_written_as_such():
    assert latex(log(delta, 2)) == r"\log_{2}{\left(\delta \right)}"


def test_a_product_with_a_word_keeps_its_dot_and_no_exponent_is_stacked():
    product = formula(Symbol("R") * Symbol("slope"))
    assert (escapes.html(product), escapes.latex(product)) == (
        "R·slope",
        r"$R \cdot \mathit{slope}$",
    )
    assert escapes.latex(formula(2 ** (d / 2))) == r"2\textsuperscript{\textit{d}/2}"
    cell = escapes.typeset("|x|", latex=r"$\lvert \operatorname{acos} x \rvert$")
    assert r"$| \mathrm{acos} x |$" in Table([{"a": cell}]).render("latex")
    assert "frac" not in escapes.latex(formula(log(d / 3) / 2))


def test_a_name_stays_text():
    odd = Symbol(r"<b>\input{a}%")
    assert html.unescape(shown := escapes.html(formula(odd))) == odd.name and "<" not in shown
    assert r"\input" not in latex(odd) and r"\%" in latex(odd)


@pytest.mark.parametrize("write", [text, latex])
def test_text_is_never_run_as_a_formula(write):
    with pytest.raises(InputError, match="no formula"):
        write(("1 + 1",))


def test_a_table_typesets_formulas_also_inside_a_note_from_another_process():
    note = pickle.loads(pickle.dumps(escapes.joined(["where <", formula(d >= 2)], " ")))
    table = Table([{"error": x**2 / 4}], notes=[note])
    assert table.cells == (("x^2/4",),) and table.notes == ("where < d ≥ 2",)
    assert r"$\frac{x^{2}}{4}$" in table.render("latex") and r"$d \geq 2$" in table.render("latex")
    assert "x<sup>2</sup>/4" in table.render("html") and "where &lt; d ≥ 2" in table.render("html")


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("ℝ^d, π/2^(n−1) and d^1.5·R", "ℝ<sup>d</sup>, π/2<sup>n−1</sup> and d<sup>1.5</sup>·R"),
        ("2^(2^(k + 1)) < 4^-m.", "2<sup>2<sup>k + 1</sup></sup> &lt; 4<sup>−m</sup>."),
        ("N_n, c_(i+1), my_a, 2^⌊d/2⌋", "N<sub>n</sub>, c<sub>i+1</sub>, my_a, 2<sup>⌊d/2⌋</sup>"),
        ("2δ_i² - non-zero", "2δ<sub>i</sub>² − non-zero"),
        ("the delta at delta = 1, a^^ 2^f(x)", "the delta at δ = 1, a^^ 2^f(x)"),
    ],
)
def test_prose_raises_its_powers_and_keeps_its_text(given, expected):
    assert prose(given) == given and escapes.html(prose(given)) == expected


def test_a_long_formula_is_set_on_the_line_where_it_can_break():
    long = formula(sum(x**i / i for i in range(2, 12)))
    assert escapes.html(long).startswith("x<sup>11</sup>/11 + ") and "$" not in escapes.latex(long)


def test_tables_and_formulas_load_no_matplotlib():
    code = "import sys, foldproof.display.formulas; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
