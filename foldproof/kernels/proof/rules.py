"""The checker of kernel proofs: the rules, and `verify`, which replays a chain of them.

A step says one of two things of a formula, in a setting:

- k is a KERNEL: it is symmetric, and all its Gram matrices are positive semidefinite;
- ψ is of NEGATIVE type: ψ ≥ 0, and exp(−t·ψ) is a kernel for every t > 0.

A rule checks its hypotheses and computes its conclusion from its premises and its data. What it
takes from the literature is its `theorem`.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import sympy
from sympy import Abs, Add, Max, Min, Mul, S, asin, pi, sqrt

from foldproof.kernels import vectors
from foldproof.kernels.proof import bochner
from foldproof.kernels.proof.bochner import r
from foldproof.kernels.proof.setting import InvalidError, Setting, matern, side_of
from foldproof.targets import Formula

KERNEL, NEGATIVE = "a kernel", "of negative type"

SCHUR = "the Schur product theorem"
BOCHNER = "Bochner's theorem"
SCHOENBERG = "Schoenberg's theorem on negative type"
BERNSTEIN = "the integral form of the Bernstein functions t^α and log(1 + t)"
MIXTURE = "the Matérn function as a mixture of Gaussians"

t = sympy.Symbol("t", real=True)
SERIES = {
    "exp": (sympy.exp(t), math.inf),
    "sinh": (sympy.sinh(t), math.inf),
    "cosh": (sympy.cosh(t), math.inf),
    "asin": (asin(t), 1),
    "arc-cosine 1": (sqrt(1 - t**2) + t * (pi / 2 + asin(t)), 1),  # its slope is π/2 + asin t
    "arc-cosine 2": (3 * t * sqrt(1 - t**2) + (1 + 2 * t**2) * (pi / 2 + asin(t)), 1),
}
"""Power series with no negative coefficient, and the |t| up to which they converge."""


@dataclass(frozen=True, eq=False)
class Inference:
    """In `setting`, `formula` is of this `kind`, by `rule` from the `premises` and the `data`."""

    setting: Setting
    formula: Any
    kind: str
    rule: str
    premises: tuple[Inference, ...] = ()
    data: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Rule:
    """`conclude(setting, *premises, *data)` gives a formula, or raises InvalidError."""

    conclude: Callable[..., Any]
    why: str
    takes: str | None
    gives: str | None
    """With None for both, the rule holds for either kind."""
    premises: int | None
    """How many it takes; None is any number."""
    theorem: str | None
    moves: bool
    """Its premise is from another setting, and is passed as a Inference and not as a formula."""


RULES: dict[str, Rule] = {}


def verify(last: Inference, formula: Formula, setting: Setting) -> None:
    """Raise InvalidError unless each step follows, and the last says `formula` is a kernel."""
    _require((last.setting, last.kind) == (setting, KERNEL))
    _require(last.formula == setting.meaning(formula))
    for step in chain(last):
        _require(
            step.formula == conclusion(step.setting, step.kind, step.rule, step.premises, step.data)
        )


def chain(last: Inference) -> list[Inference]:
    """The steps of a proof, each once and after its premises."""
    seen: dict[Inference, None] = {}

    def visit(step: Inference) -> None:
        if step not in seen:
            for premise in step.premises:
                visit(premise)
            seen[step] = None

    visit(last)
    return list(seen)


def conclusion(
    s: Setting, kind: str, name: str, premises: tuple[Inference, ...], data: tuple[Any, ...]
) -> Any:
    """The formula that a rule shows to be of this kind."""
    rule = RULES[name]
    _require(rule.gives in (kind, None) and rule.premises in (len(premises), None))
    _require(rule.premises is not None or not data)
    _require(all(p.kind == (rule.takes or kind) for p in premises))
    _require(rule.moves or all(p.setting == s for p in premises))
    result = rule.conclude(s, *(p if rule.moves else p.formula for p in premises), *data)
    _require(s.is_real(result))
    return result


def _require(condition: Any) -> None:
    if not condition:
        raise InvalidError("a step of the proof does not follow")


def _rule(
    why: str,
    gives: str | None = KERNEL,
    takes: str | None = None,
    *,
    premises: int | None = 1,
    theorem: str | None = None,
    moves: bool = False,
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(conclude: Callable[..., Any]) -> Callable[..., Any]:
        name = conclude.__name__.strip("_").replace("_", " ")
        RULES[name] = Rule(conclude, why, takes, gives, premises, theorem, moves)
        return conclude

    return register


def _is_positive(c: Any) -> bool:
    return bool(c.is_number and c.is_positive)


# Kernels with explicit features.


@_rule("it is a constant ≥ 0", None, premises=0)
def _constant(s: Setting, c: Any) -> Any:
    _require(c.is_number and c.is_nonnegative)
    return c


@_rule("its features are the coordinates", premises=0)
def _inner_product(s: Setting) -> Any:
    return s.symbol(vectors.XY)


@_rule("its Gram matrix on distinct points is the identity", premises=0)
def _white_noise(s: Setting) -> Any:
    return 0**r


@_rule("its one feature is {0}", premises=0)
def _feature(s: Setting, f: Any) -> Any:
    _require(side_of(f) == "x" and s.is_real(f))
    return f * s.swap(f)


@_rule("it is ∫ φ(x)·φ(y) dt from {0} to {1}, with φ(x1) = {2} for t < x1, else {3}", premises=0)
def _integral(s: Setting, low: Any, high: Any, before: Any, after: Any) -> Any:
    """On the line, for polynomials `before` and `after` in t and x1, such as 1 and 0."""
    x, y = s.symbol("x1"), s.symbol("y1")
    _require(
        s.d == 1 and low.is_Rational and (high.is_Rational or (high, after) == (S.Infinity, 0))
    )
    _require(low <= S(s.sides[0][0]) and S(s.sides[0][1]) <= high)
    _require(all(sympy.Poly(p, t, x).domain in (sympy.ZZ, sympy.QQ) for p in (before, after)))
    total = S.Zero  # for x ≤ y
    for at_x, at_y, a, b in (
        (before, before, low, x),
        (after, before, x, y),
        (after, after, y, high),
    ):
        primitive = sympy.Poly(at_x * at_y.subs(x, y), t).integrate().as_expr()
        total += primitive.subs(t, b) - primitive.subs(t, a)
    return total.expand().xreplace({x: Min(x, y), y: Max(x, y)})


@_rule("it is the mean of cos(a·v·(x − y)) over the unit vectors v of ℝ or ℝ³", premises=0)
def _waves(s: Setting, function: Any, a: Any) -> Any:
    _require(a.is_number and s.d <= {sympy.cos: 1, sympy.sinc: 3}.get(function, 0))
    _require(s.is_real(a))
    return function(a * r)


@_rule("{1}", premises=0, theorem=BOCHNER)
def _transform(s: Setting, f: Any, reason: str) -> Any:
    _require(f.free_symbols == {r} and reason and reason == bochner.nonnegative_transform(f, s.d))
    return f


# Kernels from kernels.


@_rule("it is a sum of kernels", premises=None)
def _sum(s: Setting, *kernels: Any) -> Any:
    return Add(*kernels)


@_rule("it is a product of kernels", premises=None, theorem=SCHUR)
def _product(s: Setting, *kernels: Any) -> Any:
    return Mul(*kernels)


@_rule("it is a whole power of a kernel", theorem=SCHUR)
def _power(s: Setting, k: Any, n: Any) -> Any:
    _require(n.is_Integer and n > 0)
    return k**n


@_rule("the power series of {0} has no negative coefficient", theorem=SCHUR)
def _series(s: Setting, k: Any, name: str) -> Any:
    series, reach = SERIES[name]
    _require(reach == math.inf or s.is_nonnegative(reach**2 - k**2))
    return series.xreplace({t: k})


# Functions of negative type.


@_rule("exp(−t·r²) is f(x)·f(y)·exp(2t·x·y)", NEGATIVE, premises=0, theorem=SCHUR)
def _squared_distance(s: Setting) -> Any:
    return r**2


@_rule("it is a sum of such functions", NEGATIVE, premises=None, theorem=SCHUR)
def _negative_sum(s: Setting, *psis: Any) -> Any:
    return Add(*psis)


@_rule("it is such a function to the power {0} ≤ 1", NEGATIVE, theorem=BERNSTEIN)
def _root(s: Setting, psi: Any, alpha: Any) -> Any:
    _require(_is_positive(alpha) and (1 - alpha).is_nonnegative)
    return psi**alpha


@_rule("it is log(1 + ψ) for such a function ψ", NEGATIVE, theorem=BERNSTEIN)
def _logarithm(s: Setting, psi: Any) -> Any:
    return sympy.log(1 + psi)


# Kernels from functions ψ of negative type.


@_rule("it is exp(−ψ)", KERNEL, NEGATIVE)
def _decay(s: Setting, psi: Any) -> Any:
    return sympy.exp(-psi)


@_rule("(c + ψ)^(−β) is ∫ t^(β−1)·exp(−ct)·exp(−tψ) dt/Γ(β)", KERNEL, NEGATIVE)
def _inverse_power(s: Setting, psi: Any, c: Any, beta: Any) -> Any:
    _require(_is_positive(c) and _is_positive(beta))
    return (c + psi) ** -beta


@_rule("matern(ν, √ψ) is a mean of kernels exp(−tψ)", KERNEL, NEGATIVE, theorem=MIXTURE)
def _matern(s: Setting, psi: Any, nu: Any, root: Any) -> Any:
    _require(s.is_real(root) and s.is_nonnegative(root) and s.same(root**2, psi))
    return matern(nu, root)


@_rule(
    "it is ψ(x, 0) + ψ(0, y) − ψ(x, y) − ψ(0, 0)", KERNEL, NEGATIVE, theorem=SCHOENBERG, moves=True
)
def _pinned(s: Setting, psi: Inference) -> Any:
    _require(psi.setting == Setting.space(s.d))  # so that it holds at the origin too
    names = [symbol.name for symbol in psi.formula.free_symbols]
    y_is_0 = {name: 0 for name in names if "y" in name} | {vectors.R: sqrt(s.symbol(vectors.XX))}
    at_x, at_0 = s.put(psi.formula, y_is_0), s.put(psi.formula, dict.fromkeys(names, 0))
    return at_x + s.swap(at_x) - s.put(psi.formula, {}) - at_0


# Rules for either kind.


@_rule("it is a positive multiple", None)
def _multiple(s: Setting, e: Any, c: Any) -> Any:
    _require(_is_positive(c))
    return c * e


@_rule("it is the same function", None)
def _identity(s: Setting, e: Any, other: Any) -> Any:
    _require(s.is_real(other) and s.same(e, other))
    return other


@_rule("it is the same function of u(x) and u(y), for u(x) = {0}", None, moves=True)
def _substitution(s: Setting, line: Inference, u: Any) -> Any:
    _require(line.setting.d == 1 and not line.setting.punctured)
    _require(side_of(u) == "x" and s.is_real(u))
    (low, high), v = line.setting.sides[0], s.swap(u)
    _require(low == -math.inf or s.is_nonnegative(u - S(low)))
    _require(high == math.inf or s.is_nonnegative(S(high) - u))
    products = {vectors.XX: u * u, vectors.XY: u * v, vectors.YY: v * v}
    return s.put(line.formula, products | {"x1": u, "y1": v, vectors.R: Abs(u - v)})


@_rule("√({0}) is the distance between images of x and y", None, moves=True)
def _rescaling(s: Setting, radial: Inference, squares: Any) -> Any:
    """For `squares` = Σ c·(u(x) − u(y))², a point x has the image with coordinates √c·u(x)."""
    parts = Add.make_args(squares)
    _require(radial.setting == Setting.space(len(parts)) and radial.formula.free_symbols == {r})
    for part in parts:
        c, square = part.as_independent(*part.free_symbols, as_Add=False)
        base, power = square.as_base_exp()
        _require(_is_positive(c) and power == 2 and s.is_real(base) and difference(s, base))
    return radial.formula.xreplace({r: sqrt(squares)})


def difference(s: Setting, e: Any) -> Any:
    """The u for which e is u(x) − u(y), or None."""
    u = Add(*(part for part in Add.make_args(e) if side_of(part) == "x"))
    return u if u != 0 and e == u - s.swap(u) else None
