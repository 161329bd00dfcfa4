"""Plans in the paper's architecture: the designs `paper` and `tight`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, partial
from typing import Any

import numpy as np
from flint import ctx
from sympy import sqrt

from foldproof.constructions import folds, formulas, splines, symbols
from foldproof.constructions.plans import (
    MAX_FOLDS,
    MAX_NEURONS,
    QUICK_KNOTS,
    Plan,
    from_formulas,
    too_fine,
)
from foldproof.constructions.request import Request
from foldproof.constructions.splines import Spline
from foldproof.errors import TooLargeError
from foldproof.network.calculus import constant
from foldproof.network.core import Layer
from foldproof.network.size import Size
from foldproof.network.weights import direction
from foldproof.numbers.exact import BITS, ball, decimal_up, nearest, round_down, round_up
from foldproof.numbers.interval import Interval
from foldproof.numbers.symbolic import Scope
from foldproof.targets import NORM, Ball, Profile, Space

_ROOT_CELL = Fraction(52816, 10**5)  # just above (10 + 7√7)/54, which leaves room under 0.53


def scope(request: Request, lipschitz: Fraction | None) -> Scope:
    """The values that a request gives to the letters of its formulas."""
    delta, error = request.delta, request.error
    if request.kind in ("norm", "profile"):
        delta, error = delta or error, None
    values = symbols.parameters(request.d, request.radius, lipschitz, delta, error)
    chosen = {formulas.n: request.folds if request.d != 1 else None, formulas.m: request.units}
    values |= {letter: value for letter, value in chosen.items() if value}
    return Scope({s: Fraction(v) for s, v in values.items()}, formulas.model(request).where)


def total_error(request: Request, lipschitz: Fraction) -> Fraction | None:
    """The error that was asked for. An irrational δ + L√δ is rounded down."""
    if request.delta and request.kind in ("radial", "shallow"):
        given = Scope({symbols.delta: request.delta, symbols.L: lipschitz})
        total = given.value(symbols.delta + symbols.L * sqrt(symbols.delta))
        return total if isinstance(total, Fraction) else Fraction(round_down(total))
    return request.error or request.delta


def plan(request: Request) -> Plan:
    """The plan for a completed request."""
    if request.kind == "fold":
        return _fold(request)
    return _norm(request) if request.kind == "norm" else _with_profile(request)


def constant_plan(request: Request, f: Profile, height: float, error: Fraction) -> Plan:
    """The network with no neuron."""
    assert request.d
    return Plan(
        request.kind, request.design, request.d, Size(0, 0, 0, 0, 0), 0, 0, error, f, Space(),
        shape={"units": 0}, _layers=lambda: constant(request.d, height).layers,
    )  # fmt: skip


def _constant(request: Request, f: Profile, error: Fraction) -> Plan:
    """f(R), or for Lemma 5 f(0), which is within RL of f everywhere."""
    with ctx.workprec(BITS):
        value = f.ball(0 if f.signed else f.span[1])
        height = nearest(value)
        missed = f.lipschitz * f.span[1] + Fraction(round_up(abs(value - height)))
    plan = constant_plan(request, f, height, error)
    return replace(plan, _refusal=too_fine(error)) if missed > error else plan


def _counted(request: Request, values: Scope, **rest: Any) -> Plan:
    return from_formulas(request, formulas.model(request), values, **rest)


def _fold(request: Request) -> Plan:
    assert request.radius
    line = direction(request.angle / 180)
    if request.line:
        with ctx.workprec(BITS):
            length = ball(sum(x * x for x in request.line)).sqrt()
            line = [nearest(ball(x) / length) for x in request.line]
    # Rounding scales the fold by at most 1 + 2⁻⁵², and turns its reflection by at most 2⁻⁵².
    error = request.radius * Fraction(0 if 0 in line else 2.0**-50)
    asked = request.error or request.delta or error
    return _counted(
        request,
        Scope({}),
        error=error,
        target=None,
        domain=Ball(request.radius),
        shape={"line": line},
        _layers=lambda: folds.fold(*line).layers,
        _refusal=too_fine(asked) if asked < error else None,
    )


def _tree_error(d: int, radius: Fraction, count: int) -> Fraction:
    return radius * folds.tree_error(d, min(count, MAX_FOLDS))


def _norm(request: Request) -> Plan:
    d, radius = request.d, request.radius
    assert d and radius
    values = scope(request, None)
    asked = request.delta or request.error
    if asked and values.holds(formulas.model(request).constant):
        middle = Fraction(float(radius / 2))
        plan = replace(constant_plan(request, NORM, float(middle), asked), domain=Ball(radius))
        missed = max(middle, radius - middle)
        return replace(plan, _refusal=too_fine(asked)) if missed > asked else plan
    block: Callable[[int], Any]
    if request.turning:
        name, block, count = "turns", folds.turning_block, values.whole(formulas.nu)
        missed = radius * folds.turning_error(d, min(count, MAX_FOLDS))
    else:
        name, block, count = "folds", folds.block, values.whole(formulas.n)
        missed = _tree_error(d, radius, count)
    error = asked or _rounded_up(missed)
    return _counted(
        request,
        values,
        error=error,
        target=NORM,
        domain=Ball(radius),
        shape={name: count, "levels": values.whole(formulas.k)},
        _layers=lambda: folds.tree(d, count, block).layers,
        _refusal=too_fine(error) if missed > error else None,
    )


@dataclass(frozen=True)
class _Head:
    """The last layer, which interpolates f at `units` evenly spaced radii."""

    f: Profile
    units: int
    squared: bool
    """Its input is ‖x‖², not ‖x‖."""
    literal: bool

    @property
    def cells(self) -> int:
        return self.units - self.f.signed

    @property
    def error(self) -> Fraction:
        """With exact weights. The first of the literal cells is R/√m wide, not R/m."""
        low, high = self.f.span
        share = _root(Fraction(1, self.cells)) if self.literal else Fraction(1, self.cells)
        return self._chord * self.f.lipschitz * (high - low) * share

    @property
    def scale(self) -> Fraction:
        """The size of the numbers whose rounding moves the head."""
        return abs(Fraction(float(self.f(0.0)))) + self.f.lipschitz * self.f.span[1]

    @property
    def rounding(self) -> Fraction:
        """Ample room for it."""
        return self.scale / 2**42

    @property
    def _chord(self) -> Fraction:
        return _ROOT_CELL if self.squared else Fraction(1, 2)

    def fit(self, budget: Fraction) -> Spline | None:
        """The stored head, or None if rounding takes it further than `budget` from f."""
        f, radius = self.f, self.f.span[1]
        # At a tie, draw the end knots in a hair. Every cell narrows, and the ends can spare it.
        room, reach = min(self.rounding, budget / (2 * self.units + 2)), radius
        if 0 < budget - room < self.error:
            reach *= (budget - room) / self.error
        shares = np.arange(self.cells + 1) / self.cells
        if f.signed:
            knots = np.arange(-self.cells, self.cells + 1, 2) / self.cells * float(reach)
        elif self.squared:
            knots = (shares if self.literal else shares**2) * round_down(reach**2)
        else:
            knots = shares * float(reach)
        radii = Interval.point(knots).sqrt() if self.squared else Interval.point(knots)
        widest = Fraction((radii[1:] - radii[:-1]).hi.max())
        error = f.lipschitz * max(self._chord * widest, radius - Fraction(radii.lo[-1]))
        spline, moved = splines.interpolate(f, knots, squared=self.squared, allowed=budget - error)
        return spline if error + moved <= budget else None


def _with_profile(request: Request) -> Plan:
    f = request.target()
    values = scope(request, f.lipschitz)
    asked = total_error(request, f.lipschitz)
    if asked and values.holds(formulas.model(request).constant):
        return _constant(request, f, asked)
    head = _Head(f, values.whole(formulas.m), request.kind == "shallow", request.literal)
    values.values[formulas.z] = Fraction(0)
    shape, stage, missed = _norm_stage(request, values)
    missed *= f.lipschitz
    if asked is None or request.folds or request.units or request.literal:
        asked = _rounded_up(missed + head.error + head.rounding)
    error = asked
    fitted = cache(partial(head.fit, error - missed))

    def layers() -> list[Layer]:
        if (spline := fitted()) is None:
            raise TooLargeError(too_fine(error))
        return [*stage(), *spline.network().layers]

    hopeless = error - missed < head.scale / 2**50
    seen = head.units <= QUICK_KNOTS and not hopeless
    spline = fitted() if seen else None
    values.values[formulas.z] = Fraction(spline.straight if spline else 0)
    return _counted(
        request,
        values,
        error=error,
        target=f,
        domain=Space(),
        shape=shape | {"units": head.units},
        _layers=layers,
        exact=spline is not None,
        _refusal=too_fine(error) if hopeless or (seen and not spline) else None,
    )


def _norm_stage(
    request: Request, values: Scope
) -> tuple[dict[str, int], Callable[[], Sequence[Layer]], Fraction]:
    """The layers before the head, and how far the radius that they hand it can be from ‖x‖."""
    d, radius = request.d, request.radius
    assert d and radius
    if request.kind == "profile":
        return {}, list, Fraction(0)
    if request.kind == "radial":
        count = values.whole(formulas.n)
        shape = {"folds": count, "levels": values.whole(formulas.k)}
        return shape, lambda: folds.tree(d, count).layers, _tree_error(d, radius, count)
    units, clipped = values.whole(formulas.w), request.design == "paper"
    squares = splines.clipped_squares if clipped else splines.open_squares
    # A network that is too large to store has no rounding to allow for.
    excess = splines.square_excess(radius, units, clipped=clipped, stored=d * units <= MAX_NEURONS)
    return {"square_units": units}, lambda: squares(d, radius, units).layers, _root(d * excess)


def _root(value: Fraction) -> Fraction:
    return Fraction(round_up(ball(value).sqrt()))


def _rounded_up(error: Fraction) -> Fraction:
    return Fraction(decimal_up(error, 6))
