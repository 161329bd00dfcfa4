"""The checker of proofs accepts no false kernel, and no altered chain."""

from dataclasses import replace
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from sympy import Abs, Rational, S

from foldproof.errors import InputError
from foldproof.kernels import kernel, vectors
from foldproof.kernels.domains import read_domain
from foldproof.kernels.evaluation import FormulaKernel
from foldproof.kernels.proof import rules
from foldproof.kernels.proof.bochner import r
from foldproof.kernels.proof.finder import prove
from foldproof.kernels.proof.rules import KERNEL, NEGATIVE, Inference, t
from foldproof.kernels.proof.setting import InvalidError, Setting
from foldproof.kernels.refutation import shapes
from foldproof.targets import Formula

PROVED = [
    ("(1 + x*y)^2 + 0^r", 2, "all"), ("exp(-r^2)*cosh(x*y)", 2, "all"),
    ("matern(0.7, r^1)", 2, "all"),
    ("(1 + log(1 + r^2))^-0.5", 2, "all"), ("exp(-2*sin(r)^2)", 1, "all"), ("sin(r)/r", 3, "all"),
    ("(1 + r)*exp(-r)", 1, "all"), ("x^2 + y^2 - r^2", 2, "all"), ("min(x, y) - x*y", 1, "0,1"),
    ("norm(x)^1.5 + norm(y)^1.5 - r^1.5", 2, "all"), ("min(x1, y1)*x2*y2", 2, "0,inf"),
    ("min(x, y)^2*(3*max(x, y) - min(x, y))", 1, "0,inf"),
    ("asin(x*y/sqrt((1 + x^2)*(1 + y^2)))", 2, "all"),
    ("exp(-sqrt((x1 - y1)^2 + (x2 - y2)^2/4)^2)", 2, "all"),
    ("matern(2, sqrt((x1 - y1)^2 + (x2 - y2)^2/4))", 2, "all"),
]  # fmt: skip
SWAPS = {
    "+": "-",
    "-": "+",
    "min": "max",
    "max": "min",
    "sin": "tanh",
    "cosh": "cos",
    "asin": "sin",
}


def proof_of(formula, d, domain):
    try:
        return prove(vectors.scalar(formula, d), Setting(read_domain(domain, d).sides))
    except (InvalidError, InputError):
        return None


def altered(f):
    """Every formula that differs from f in one number, one sign or one function."""
    if f.op == "number":
        yield from (Formula.number(f.leaf * c) for c in (Fraction(3, 2), Fraction(1, 2), -1))
    if f.op in SWAPS:
        yield Formula(SWAPS[f.op], f.args)
    if f.op == "neg":
        yield f.args[0]
    for i, arg in enumerate(f.args):
        yield from (Formula(f.op, (*f.args[:i], new, *f.args[i + 1 :])) for new in altered(arg))


def fails_in_floats(formula, d, domain):
    k, (low, high) = FormulaKernel("k", formula), read_domain(domain, 1).sides[0]
    cloud = np.random.default_rng(0).normal(size=(24, d))
    shell = shapes.shells(shapes.simplex(d), 1, 2, -2)
    for points in (size * shape for size in (0.3, 1, 3) for shape in (cloud, shell)):
        points = np.clip(points, float(low), float(high))
        gram = k.values(points, points)
        if not np.isfinite(gram).all():
            return bool(np.isnan(gram).any())
        if min(np.linalg.eigvalsh(gram)[0], (gram - gram.T).min()) < -1e-7 * np.abs(gram).max():
            return True
    return False


@pytest.mark.parametrize(("text", "d", "domain"), PROVED)
def test_no_false_variant_stays_proved(text, d, domain):
    formula = vectors.read(text)
    last = proof_of(formula, d, domain)
    assert last and not fails_in_floats(formula, d, domain)
    variants = [(f, d, domain) for f in altered(formula)]
    variants += [(formula, d + 1, domain), (formula, d, "-1,2")]
    false = []
    for variant in variants:
        try:
            false += [variant] * fails_in_floats(*variant)
        except InputError:
            continue
    assert false
    for f, size, place in false:
        assert proof_of(f, size, place) is None, (str(f), size, place)
        # Nor does the true kernel's proof pass for it.
        with pytest.raises(InvalidError):
            rules.verify(last, vectors.scalar(f, size), Setting(read_domain(place, size).sides))


def rebuilt(step, old, new):
    premises = tuple(rebuilt(premise, old, new) for premise in step.premises)
    return new if step is old else replace(step, premises=premises)


@pytest.mark.parametrize(("text", "d", "domain"), PROVED)
def test_every_step_is_checked(text, d, domain):
    formula = vectors.read(text)
    last = proof_of(formula, d, domain)
    for step in rules.chain(last):
        with pytest.raises(InvalidError):
            wrong = rebuilt(last, step, replace(step, formula=-step.formula))
            rules.verify(wrong, vectors.scalar(formula, d), last.setting)


LINE, PLANE, UNIT = Setting.space(1), Setting.space(2), Setting(((0, 1),))
x, y, u = LINE.symbol("x1"), LINE.symbol("y1"), UNIT.symbol("x1")


def given(setting, formula, kind=KERNEL):
    return (Inference(setting, formula, kind, "constant"),)


@pytest.mark.parametrize(
    ("setting", "kind", "rule", "premises", "data"),
    [
        (LINE, KERNEL, "constant", (), (S(-1),)),
        (LINE, KERNEL, "constant", (), (r,)),
        (LINE, KERNEL, "feature", (), (sympy.sqrt(x),)),
        (LINE, KERNEL, "feature", (), (x - y,)),
        (LINE, KERNEL, "integral", (), (S(0), S.Infinity, S(1), S(0))),
        (UNIT, KERNEL, "integral", (), (S(0), S.Half, 1 - 2 * u, -2 * u)),
        (UNIT, KERNEL, "integral", (), (S(0), S(1), sympy.I, S(0))),
        (PLANE, KERNEL, "waves", (), (sympy.cos, S(1))),
        (Setting.space(4), KERNEL, "waves", (), (sympy.sinc, S(1))),
        (PLANE, KERNEL, "transform", (), (sympy.Max(1 - r, 0), "trust me")),
        (LINE, KERNEL, "squared distance", (), ()),
        (LINE, KERNEL, "sum", given(LINE, r, NEGATIVE), ()),
        (LINE, KERNEL, "sum", (), (-r,)),
        (PLANE, KERNEL, "sum", given(LINE, sympy.cos(r)), ()),
        (LINE, KERNEL, "power", given(LINE, 1 + x**2 * y**2), (S.Half,)),
        (LINE, KERNEL, "series", given(LINE, x * y), ("asin",)),
        (LINE, KERNEL, "multiple", given(LINE, x * y), (S(-1),)),
        (LINE, NEGATIVE, "root", given(LINE, r**2, NEGATIVE), (Rational(101, 100),)),
        (LINE, KERNEL, "inverse power", given(LINE, r, NEGATIVE), (S(1), S(-1))),
        (LINE, KERNEL, "matern", given(LINE, r**2, NEGATIVE), (S(2), r**2)),
        (LINE, KERNEL, "pinned", given(UNIT, r, NEGATIVE), ()),
        (LINE, KERNEL, "identity", given(LINE, x * y), (Abs(x * y) * x,)),
        (LINE, KERNEL, "identity", given(LINE, sympy.Min(x, y)), (x,)),
        (LINE, KERNEL, "substitution", given(UNIT, r), (x**2,)),
        (LINE, KERNEL, "rescaling", given(LINE, sympy.cos(r)), ((x + y) ** 2,)),
        (LINE, KERNEL, "rescaling", given(LINE, r), ((x - y) ** 2 + (x**3 - y**3) ** 2,)),
    ],
)
def test_a_rule_checks_its_hypotheses(setting, kind, rule, premises, data):
    with pytest.raises(InvalidError):
        rules.conclusion(setting, kind, rule, premises, data)


@pytest.mark.parametrize("name", rules.SERIES)
def test_the_series_have_no_negative_coefficient(name):
    series = sympy.lambdify(t, rules.SERIES[name][0], "mpmath")
    assert min(mpmath.chop(mpmath.taylor(series, 0, 12))) >= 0


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("max(1-r,0)", 1), ("max(1-r,0)^2", 3), ("max(1-r,0)^3", 5), ("wendland", 3),
        ("max(1-r,0)^6*(35*r^2+18*r+3)", 3), ("spherical", 3), ("cos(r)", 1), ("sin(r)/r", 3),
        ("(1-r^2)*exp(-r^2/2)", 1), ("(3-r^2)*exp(-r^2/2)", 3), ("(3-r)*exp(-r)", 3),
        ("periodic", 1),
        ("max(1-r^2,0)^2", 0), ("(1+1.01*r)*exp(-r)", 0), ("exp(-r^2.001)", 0), ("(1+r^2)^0.5", 0),
        ("1/(1+r^3)", 0), ("exp(r)", 0), ("exp(-x*y)", 0), ("x*y - 0.001", 0), ("sin(x*y)", 0),
        ("exp(-(x+y)^2)", 0), ("max(x1,y1)", 0), ("min(x1,y1)", 0), ("x1*y1^2", 0),
        ("fbm:1.001", 0),
        ("exp(-r*r^1.5)", 0), ("exp(-abs(x1-y1)^3)", 0), ("exp(-(x1-y1)^4)", 0), ("cos(x1+y1)", 0),
        ("max(1-r,0)*(1+2*r)", 0), ("-exp(-r)", 0), ("(r-1)*exp(-r)", 0), ("0.5^(x*y)", 0),
    ],
)  # fmt: skip
def test_proofs_stop_at_the_last_valid_dimension(text, last):
    tried = sorted({1, max(last, 1), last + 1, last + 2})
    proved = [d for d in tried if proof_of(kernel(text).formula, d, "all")]
    assert proved == [d for d in tried if d <= last]
