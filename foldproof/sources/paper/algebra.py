"""Small inequalities on letters. With them at hand, most other steps only add up what is known."""

import sympy
from sympy import log, sqrt

from foldproof.constructions import R
from foldproof.numbers.symbolic import log2
from foldproof.proofs import equal, facts, show

a, b, c, p, q, r, s, t, v = sympy.symbols("a b c p q r s t v", real=True)

TIMES = show(equal(a * p, a * q), equal(p, q), name="an equation times a factor")
SCALED = show(a * p <= a * q, [a >= 0, p <= q], name="a common factor")
PRODUCT = show(a * p <= b * q, [a >= 0, a <= b, p <= q, q >= 0], name="a product")
SQUARE = show(a**2 * b >= 0, b >= 0, name="a square is not negative")
ROOTS = show(a <= b, [a**2 <= b**2, b >= 0], name="squares keep the order")
INSIDE = show([sqrt(p) >= 0, sqrt(p) <= R], [p <= R**2, p >= 0], name="a length in the ball")

LOG2_RISES = show(
    log2(s) <= log2(t),
    [s > 0, s <= t],
    [facts.LOG_RISES.at(s=s, t=t)],
    "log₂ is increasing",
)
_S = sympy.Symbol("s", positive=True)
POWER = show(
    2**t >= _S,
    t >= log2(_S),
    [facts.EXP_RISES.at(s=log(_S), t=t * log(2))],
    "a power of two",
)

_ESTIMATE = [c * r <= v, v <= r]
RELATIVE = show(abs(v - r) <= (1 - c) * abs(r), [*_ESTIMATE, v >= 0], name="a relative error")
ABSOLUTE = show(
    abs(v - r) <= R * a,
    [*_ESTIMATE, r >= 0, r <= R, 1 - c <= a, a >= 0],
    name="on the ball: r − v ≤ (1 − c)·r ≤ a·R",
)
