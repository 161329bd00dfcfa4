"""What the proofs of Lemma 1 and Theorem 1 share: a head that is fed an estimate of ‖x‖."""

from functools import cache
from typing import Any

from sympy import Min, sqrt

from foldproof.constructions import L, R, d, delta
from foldproof.network.calculus import constant, total
from foldproof.proofs import Reason, Step, Subject, show, unfolded
from foldproof.sources.paper.algebra import SCALED
from foldproof.sources.paper.profiles import RADIAL, f, flat, r, rising, t, v

NORM = Subject.of(total(d)).norm


@cache
def moved() -> Step:
    """An estimate v of r may fall far short only where f is constant."""
    given = [RADIAL, t >= 0, v >= Min(r, R) - t, v <= r + t]
    by = [flat(r, RADIAL), flat(v, RADIAL), *(rising(*e, RADIAL) for e in ((v, r), (r, v), (v, R)))]
    scaled = [SCALED.at(a=L, p=e, q=t) for e in (r - v, v - r, R - v)]
    name = "the estimate moves f little: beyond R, compare v with R instead of r"
    return show(abs(f(v) - f(r)) <= L * t, given, [*by, *scaled], name)


def last_value(f: Any, d: Any, R: Any) -> Any:
    """The constant f(R)."""
    return constant(d, f(R))


@cache
def spread() -> list[Reason]:
    (g,) = Subject.of(last_value(f, d, R)).outputs
    by = [flat(r, RADIAL), flat(0, RADIAL), rising(r, R, RADIAL), rising(0, R, RADIAL)]
    near = show(abs(f(R) - f(r)) <= L * R, RADIAL, by, "f(R) is within RL of f")
    small = show(L * sqrt(delta) >= L * R, delta > R**2, name="a small ball")
    return [unfolded(g), near.at(r=NORM), small]
