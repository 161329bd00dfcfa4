"""The Lipschitz constant of a profile: find it, or refuse a given one that is too small."""

from __future__ import annotations

from fractions import Fraction
from typing import Any, NamedTuple, Protocol

import numpy as np
from flint import arb, ctx

from foldproof.errors import InputError
from foldproof.numbers.budget import Budget
from foldproof.numbers.exact import BITS, ball, decimal, decimal_down, decimal_up, round_down
from foldproof.numbers.interval import Floats, Indices, Interval, quietly
from foldproof.numbers.jet import Jet
from foldproof.numbers.maximise import BoxEstimate, maximise
from foldproof.targets.formula import Formula

_MAX_CELLS = 2**15

_ROUNDING = 1e-12
"""Enclosing a slope of exactly 1 gives 1 + 2⁻⁵². So much is dropped before L is rounded up."""


class Curve(Protocol):
    """What is needed here of a Profile."""

    @property
    def rule(self) -> Any: ...
    @property
    def span(self) -> tuple[Fraction, Fraction]: ...
    def __call__(self, r: Floats) -> Floats: ...
    def ball(self, r: Any) -> arb: ...
    def jet(self, r: Jet) -> Jet: ...


class _Steepest(NamedTuple):
    upper: float
    cell: tuple[float, float]
    """Where that bound is needed."""
    at: float
    """The point with the largest slope seen."""


def largest_slope(f: Curve) -> Fraction:
    """The largest slope of a formula, by branch and bound, rounded up to six digits."""
    steepest = _steepest(f)
    if not steepest.upper < 1e300:
        raise InputError(
            f"the profile {f} is not Lipschitz, or its slope cannot be bounded, near "
            f"r = {_near(f, steepest.at)}; use a formula of bounded slope, or give its L"
        )
    return Fraction(
        decimal_up(steepest.upper * (1 - _ROUNDING), 6) if steepest.upper > 1e-300 else 0
    )


@quietly
def check_lipschitz(f: Curve, claimed: Fraction) -> None:
    """Refuse a constant that two points prove too small."""
    edges = _edges(f, 4096)
    i = int(np.nan_to_num(np.abs(np.diff(f(edges)))).argmax())
    pairs = [(Fraction(edges[i]), Fraction(edges[i + 1]))]
    slack = Fraction(0)
    if isinstance(f.rule, Formula):
        steepest = _steepest(f)
        steps = [sign * f.span[1] / 10**k for k in (3, 6, 9, 15, 30) for sign in (1, -1)]
        pairs += [
            (Fraction(r), Fraction(r) + h) for h in steps for r in (steepest.at, *steepest.cell)
        ]
    else:
        slack = Fraction(np.abs(f(edges)).max()) / 2**48  # a callable's own rounding
    with ctx.workprec(BITS):
        for a, b in map(sorted, pairs):
            a, b = max(a, f.span[0]), min(b, f.span[1])
            slope = (abs(f.ball(b) - f.ball(a)) - ball(slack)) / ball(b - a)
            if a < b and slope > ball(claimed):
                raise InputError(
                    f"L = {decimal(claimed)} is too small for the profile {f}: from "
                    f"r = {decimal(a, 7)} over a step of {decimal(b - a, 3)} its slope is at least "
                    f"{decimal_down(round_down(slope), 10)}; give a larger L"
                    + (", or leave it out" if isinstance(f.rule, Formula) else "")
                )


def _steepest(f: Curve) -> _Steepest:
    def estimate(boxes: Interval, _: Indices) -> BoxEstimate:
        cells, n = boxes[:, 0], len(boxes.lo)
        both = Interval.join([cells, Interval.point(cells.mid)])
        slopes = abs(f.jet(*Jet.variables([both])).slope())
        return BoxEstimate(slopes.hi[:n], boxes.mid, Interval.point(slopes.lo[n:]))

    def enough(reached: float) -> float:
        """Refining below this cannot change the six digits of L."""
        return float(decimal_up(reached * (1 - _ROUNDING), 6)) * (1 + _ROUNDING)

    edges = _edges(f, 256)
    cells = Interval(edges[:-1], edges[1:])
    # Small batches reach a narrow peak before flat cells, open only by rounding, use up the limit.
    found = maximise(
        estimate, cells[:, None], Budget(), enough=enough, batch=2**10, max_boxes=_MAX_CELLS
    )
    worst = found.upper.argmax()
    return _Steepest(
        float(found.upper[worst]),
        (float(cells.lo[worst]), float(cells.hi[worst])),
        float(found.points[found.best(1)[0], 0]),
    )


def _edges(f: Curve, cells: int) -> Floats:
    lo, hi = map(Interval.around, f.span)
    return np.linspace(lo.lo, hi.hi, cells + 1)


def _near(f: Curve, r: float) -> str:
    return decimal(r if abs(r) > 1e-12 * f.span[1] else 0, 6)
