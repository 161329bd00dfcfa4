"""Everything that a proof may cite without proving it. A printed proof names those that it used."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import sympy
from sympy import acos, cos, exp, log, pi, sin

from foldproof.arguments import whole
from foldproof.network.outline import Carries, levels
from foldproof.proofs.trusted.steps import Condition, Fact, equal, letter

__all__ = [
    "ANGLE_SUM", "ARCCOSINE", "CARRIES", "COORDINATE", "COSINE_FALLS", "EXP_CONVEX", "EXP_RISES",
    "FACTS", "FLAT", "HALF_TURN", "LOG_CONCAVE", "LOG_PRODUCT", "LOG_RISES", "PYTHAGORAS",
    "RIGHT_ANGLE", "SINE", "SLOPE", "TANH", "Lipschitz", "LipschitzOn", "Smooth", "Within",
    "derivative", "f", "lipschitz", "taylor", "x",
]  # fmt: skip

a, b, s, t, L, M = map(letter, "abstLM")
_d, _k = (letter(name, integer=True) for name in "dk")

f = sympy.Function("f", real=True)
"""An arbitrary function, of which a condition below may say more."""
x = sympy.Function("x", real=True)
"""An arbitrary input with any number of coordinates: x(0), x(1), …"""


class Lipschitz(Condition):
    """Lipschitz(L, a, b): f is L-Lipschitz, and constant on each side of [a, b]."""

    words = "f is {0}-Lipschitz and constant on each side of [{1}, {2}]"


class LipschitzOn(Condition):
    """LipschitzOn(L, a, b, …): f is L-Lipschitz, in Euclid's norm, on the box with these sides."""

    @property
    def words(self) -> str:  # type: ignore[override]
        sides = (f"[{{{k}}}, {{{k + 1}}}]" for k in range(1, len(self.args), 2))
        return f"f is {{0}}-Lipschitz on {' × '.join(sides)}"


class Smooth(Condition):
    """Smooth(k, M, a, b): on [a, b], f has k derivatives, and they and f are at most M in size."""

    words = "f and its derivatives up to order {0} are at most {1} in size on [{2}, {3}]"


@cache
def derivative(order: int) -> Any:
    """The functions f, f', f'', …"""
    return sympy.Function("f" + "'" * whole(order, "order", least=0), real=True)


def order_of(call: Any) -> int | None:
    """Which derivative of f a formula is a value of, if of any."""
    order = str(call.func).count("'") if isinstance(call, sympy.Function) else 0
    return order if call.func == derivative(order) else None


class Within(Condition):
    """Within(a, b): every coordinate of x lies in [a, b]."""

    words = "every x(j) lies in [{0}, {1}]"


FACTS: list[Fact] = []


def _fact(name: str, *says: Any, given: Any = ()) -> Fact:
    FACTS.append(Fact(tuple(given), says, name))
    return FACTS[-1]


EXP_RISES = _fact("exp is increasing", exp(s) <= exp(t), given=[s <= t])
EXP_CONVEX = _fact("exp lies above its tangents", exp(t) >= exp(s) * (1 + t - s))
LOG_RISES = _fact("log is increasing", log(s) <= log(t), given=[s > 0, s <= t])
LOG_CONCAVE = _fact(
    "log lies below its tangents", s * (log(t) - log(s)) <= t - s, given=[s > 0, t > 0]
)
LOG_PRODUCT = _fact(
    "the logarithm of a product", equal(log(s * t), log(s) + log(t)), given=[s > 0, t > 0]
)

PYTHAGORAS = _fact("Pythagoras' theorem", equal(cos(t) ** 2 + sin(t) ** 2, 1))
ANGLE_SUM = _fact(
    "the addition theorems",
    equal(cos(s + t), cos(s) * cos(t) - sin(s) * sin(t)),
    equal(sin(s + t), sin(s) * cos(t) + cos(s) * sin(t)),
)
RIGHT_ANGLE = _fact("the right angle", equal(cos(t), 0), equal(sin(t), 1), given=[equal(t, pi / 2)])
HALF_TURN = _fact("the half turn", equal(cos(t), -1), equal(sin(t), 0), given=[equal(t, pi)])
SINE = _fact("the sine on a half turn", sin(t) >= 0, sin(t) <= t, given=[t >= 0, t <= pi])
COSINE_FALLS = _fact("cos falls on a half turn", cos(t) <= cos(s), given=[s >= 0, s <= t, t <= pi])
ARCCOSINE = _fact(
    "the arccosine", equal(t, cos(s)), s >= 0, s <= pi, given=[equal(s, acos(t)), t >= -1, t <= 1]
)
TANH = _fact("the range of tanh", sympy.tanh(t) > -1, sympy.tanh(t) < 1)
ODD = {
    g: _fact(f"{g} is odd", equal(g(-t, evaluate=False), -g(t)))
    for g in (sympy.tanh, sympy.atan, sympy.sinh, sympy.erf)
}
"""SymPy moves a sign out of these as it writes them, and the checker must be told so."""

SLOPE = _fact("the slope of f", abs(f(s) - f(t)) <= L * abs(s - t), given=[Lipschitz(L, a, b)])
FLAT = _fact(
    "the ends of f",
    sympy.Implies(t <= a, equal(f(t), f(a))),
    sympy.Implies(t >= b, equal(f(t), f(b))),
    given=[Lipschitz(L, a, b)],
)
COORDINATE = _fact("the range of x", x(t) >= a, x(t) <= b, given=[Within(a, b)])
CARRIES = _fact(
    "a tree carries a value on some of its levels, but not the last",
    Carries(_d) >= 0,
    Carries(_d) <= levels(_d) - 1,
    given=[_d >= 2],
)


def between(low: Any, high: Any, *values: Any) -> list[Any]:
    ends = ((sympy.Ge, low), (sympy.Le, high))
    return [relation(v, end, evaluate=False) for v in values for relation, end in ends]


def remainder(derivatives: Callable[[int, Any], Any], order: int, centre: Any, point: Any) -> Any:
    """A function at a point, less the first `order` terms of its Taylor series about the centre."""
    terms = (
        derivatives(n, centre) * (point - centre) ** n / math.factorial(n) for n in range(order)
    )
    return derivatives(0, point) - sympy.Add(*terms)


def taylor_bound(derivatives: Callable[[int, Any], Any], order: int, size: Any) -> Any:
    """It holds for s and t in an interval where the derivative of this order is at most `size`."""
    limit = size * abs(t - s) ** order / math.factorial(order)
    return sympy.Le(
        sympy.Abs(remainder(derivatives, order, s, t), evaluate=False), limit, evaluate=False
    )


@cache
def taylor(start: int, order: int) -> Fact:
    """Taylor's bound for the derivative `start` of a smooth f. Order 0 gives the size of that."""
    says = taylor_bound(lambda n, at: derivative(start + n)(at), order, M)
    inside = between(a, b, s, t) if order else between(a, b, t)
    name = "Taylor's theorem" if order else f"the size of {derivative(start)}"
    return _fact(name, says, given=[Smooth(_k, M, a, b), _k >= start + order, *inside])


def coordinates(stem: str, d: int) -> Sequence[Any]:
    return [letter(f"{stem}{j + 1}" if d > 1 else stem) for j in range(d)]


@cache
def lipschitz(d: int) -> Fact:
    """What it means that f is Lipschitz on a box in d dimensions."""
    lows, highs, first, second = (coordinates(stem, d) for stem in "abst")
    sides = list(zip(lows, highs, first, second, strict=True))
    given = [LipschitzOn(L, *(end for side in sides for end in side[:2]))]
    given += [c for side in sides for c in between(*side)]
    distance = sympy.sqrt(sympy.Add(*((u - v) ** 2 for *_, u, v in sides)))
    return _fact("the slope of f", abs(f(*first) - f(*second)) <= L * distance, given=given)
