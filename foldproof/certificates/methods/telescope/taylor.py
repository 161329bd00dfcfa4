"""A smooth formula on a box as a polynomial, with a proved bound on what its series leave out."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, islice
from typing import Any

from flint import arb, ctx, fmpq

from foldproof.certificates.methods.telescope.polynomials import TaylorModel, Variables
from foldproof.numbers.budget import Budget, GiveUpError, give_up
from foldproof.numbers.exact import to_fmpq
from foldproof.numbers.spans import ONE, ZERO, Span
from foldproof.targets import Formula
from foldproof.targets.formula import FLOATS

Series = Callable[[arb, arb], Iterator[tuple[arb, arb]]]
"""Takes a centre and a radius. Yields each Taylor coefficient, with a bound within that radius on
the sum of its term and all later ones."""

_MAX_ORDER = 160
_MAX_REMAINDER = 2**-20
_MAX_LOST = fmpq(1, 2**10)
"""The most that the terms dropped from one product may amount to."""


def taylor(formula: Formula, variables: Variables, tolerance: fmpq, budget: Budget) -> TaylorModel:
    """Exact for a short polynomial. Gives up on a kink, and on a series that converges slowly.

    With a tolerance of 0, it gives up as soon as a series is needed or a term is left out.
    """
    constant = variables.constant

    def number(value: arb) -> TaylorModel:
        span = Span.of_ball(value)
        return constant(span.mid) + constant(span - span.mid)

    def expand(series: Series, u: TaylorModel) -> TaylorModel:
        if not tolerance:
            give_up()
        span = u.range
        radius, coefficients, rest = arb(span.width / 2), [], arb(0)
        for order, (c, tail) in enumerate(islice(series(arb(span.mid), radius), _MAX_ORDER + 1)):
            if not c.is_finite():
                give_up()
            if tail <= arb(tolerance) or order == _MAX_ORDER:
                break
            coefficients.append(Span.of_ball(c).mid)
            rest += c.rad() * radius**order
        if not tail <= max(_MAX_REMAINDER, float(tolerance)):
            give_up()
        # In a variable within ±1, a term that is dropped early cannot grow.
        unit = span.width / 2 or ONE
        scaled = [c * unit**k for k, c in enumerate(coefficients)]
        head = series_in((u - constant(span.mid)).times(1 / unit), scaled, tolerance / 2**20)
        return head + constant(Span.within(Span.of_ball(rest + tail).hi))

    def product(p: TaylorModel, q: TaylorModel, negligible: fmpq = ZERO) -> TaylorModel:
        budget.check()
        full = p * q
        result = full.pruned(negligible)
        lost = result.rest.magnitude - full.rest.magnitude
        return result if lost <= (_MAX_LOST if tolerance else 0) else give_up()

    def series_in(p: TaylorModel, coefficients: list[fmpq], negligible: fmpq) -> TaylorModel:
        total = constant(ZERO)
        for c in reversed(coefficients):
            total = product(total, p, negligible) + constant(c)
        return total

    def whole_power(p: TaylorModel, power: int) -> TaylorModel:
        if power < 0:
            return whole_power(quotient(constant(ONE), p), -power)
        return series_in(p, [ZERO] * power + [ONE], ZERO) if power <= _MAX_ORDER else give_up()

    def quotient(p: TaylorModel, q: TaylorModel) -> TaylorModel:
        span = q.range
        if span.hi < 0:
            return quotient(-p, -q)
        if span.lo > 0 and not span.width:
            return p.times(1 / span.lo)
        return product(p, expand(partial(_binomial, arb(-1)), q))

    def absolute(p: TaylorModel) -> TaylorModel:
        span = p.range
        return p if span.lo >= 0 else -p if span.hi <= 0 else give_up()

    def real_power(p: TaylorModel, q: TaylorModel) -> TaylorModel:
        span = q.range
        if span.width:
            return functions["exp"](product(q, functions["log"](p)))
        return expand(partial(_binomial, arb(span.lo)), p)

    functions = {name: partial(expand, series) for name, series in _SERIES.items()}
    arithmetic: dict[str, Callable[..., Any]] = {
        **dict.fromkeys(FLOATS, give_up),
        **functions,
        "number": lambda value: constant(to_fmpq(value)),
        "pi": lambda: number(arb.pi()),
        "*": product,
        "/": quotient,
        "^": real_power,
        "whole_power": whole_power,
        "tan": lambda p: quotient(functions["sin"](p), functions["cos"](p)),
        "tanh": lambda p: quotient(functions["sinh"](p), functions["cosh"](p)),
        "abs": absolute,
        "relu": lambda p: (p + absolute(p)).times(ONE / 2),
        "max": lambda p, q: (p + q + absolute(p - q)).times(ONE / 2),
        "min": lambda p, q: (p + q - absolute(p - q)).times(ONE / 2),
    }
    inputs = {f"x{axis + 1}": variables.input(axis) for axis in range(variables.inputs)}
    with ctx.workprec(variables.bits):
        return _without_roots(formula).evaluate(arithmetic, inputs)


def _without_roots(formula: Formula) -> Formula:
    """An even power of a root, such as r² for r = ‖x‖, is smooth where the root is not."""
    args = tuple(map(_without_roots, formula.args))
    if (
        formula.op == "^"
        and args[0].op == "sqrt"
        and args[1].op == "number"
        and args[1].leaf % 2 == 0
    ):
        args = args[0].args[0], Formula.number(args[1].leaf / 2)
    return Formula(formula.op, args, formula.leaf)


def _cyclic(*derivatives: Callable[[arb], arb]) -> Series:
    """The series of a function whose derivatives repeat, with Lagrange's remainder."""

    def series(centre: arb, radius: arb) -> Iterator[tuple[arb, arb]]:
        if not abs(centre) + radius < 1000:
            raise GiveUpError
        around = (centre - radius).union(centre + radius)
        for k in count():
            f, factorial = derivatives[k % len(derivatives)], arb.fac_ui(k)
            yield f(centre) / factorial, f(around).abs_upper() * radius**k / factorial

    return series


def _binomial(power: arb, centre: arb, radius: arb) -> Iterator[tuple[arb, arb]]:
    """The series of u^power. From term k on, each is at most `ratio` times the one before."""
    if not radius < centre:
        raise GiveUpError
    c = centre**power
    for k in count():
        ratio = radius / centre * (abs(power - k) / (k + 1)).max(arb(1))
        yield c, abs(c) * radius**k / (1 - ratio) if ratio < 1 else arb.pos_inf()
        c *= (power - k) / (k + 1) / centre


def _logarithm(centre: arb, radius: arb) -> Iterator[tuple[arb, arb]]:
    """The integral of the series of 1/u."""
    yield centre.log(), arb.pos_inf()
    for k, (c, tail) in enumerate(_binomial(arb(-1), centre, radius), start=1):
        yield c / k, tail * radius / k


_SERIES: dict[str, Series] = {
    "exp": _cyclic(arb.exp),
    "sinh": _cyclic(arb.sinh, arb.cosh),
    "cosh": _cyclic(arb.cosh, arb.sinh),
    "sin": _cyclic(arb.sin, arb.cos, lambda x: -x.sin(), lambda x: -x.cos()),
    "cos": _cyclic(arb.cos, lambda x: -x.sin(), lambda x: -x.cos(), arb.sin),
    "log": _logarithm,
    "sqrt": partial(_binomial, arb(0.5)),
}
