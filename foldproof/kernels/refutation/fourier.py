"""Refute a radial kernel by a frequency at which its Fourier transform is negative.

In dimension d the transform of f(‖x‖) is |S^(d−1)|·∫ f(r)·Λ(ωr)·r^(d−1) dr, where
Λ(t) = ₀F₁(; d/2; −t²/4) is the mean of cos(t·v₁) over unit vectors v. By Bochner's theorem, an
integrable kernel's transform is nowhere negative. Floats find the frequency and Arb decides.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise, product
from typing import Any

import numpy as np
import scipy
from flint import acb, arb, ctx, fmpq

from foldproof.kernels.proof import bochner
from foldproof.numbers.budget import Budget
from foldproof.numbers.exact import ball, round_down, round_up
from foldproof.numbers.functions import ELEMENTARY
from foldproof.numbers.interval import Floats, Interval, quietly
from foldproof.numbers.jet import Jet
from foldproof.targets import Formula

_MAX_DIMENSION = 64
"""Past this, a subspace is searched: what fails there fails in the whole space."""
_HIGHEST = 384
"""The scan ends where ω times the kernel's reach is this."""
WINDOW = 1e20
_NO_LIMIT = Budget()


@dataclass(frozen=True)
class Frequency:
    """The transform in dimension `d` lies in [lower, upper] at ‖ω‖ = `omega`, and upper < 0.

    With a `window` s, the function transformed is f(r)·exp(−(r/s)²), which would be a kernel if f
    were. It stands in for a proof that f is integrable, and changes no printed digit.
    """

    omega: float
    d: int
    lower: float
    upper: float
    window: float | None


def negative_frequency(
    f: Formula, d: int, budget: Budget, at: float | None = None
) -> Frequency | None:
    """Search the transform of a radial formula that has compact support or decays quickly.

    With `at`, only that frequency is tried.
    """
    d = min(d, _MAX_DIMENSION)
    parts = bochner.pieces_of(f) or [(0, None)]
    edges, window = [float(start) for start, _ in parts], None
    if parts[-1][1] == 0:
        edges[-1] *= 1 + 2**-40  # safely past the end of the support
    elif (reach := _reach(f, d)) is not None:
        edges, window = [edge for edge in edges if edge < reach] + [reach], WINDOW * reach
    else:
        return None
    if len(edges) < 2 or budget.spent:
        return None
    for omega, depth in islice(_dips(f, d, edges, at), 3):
        value = fourier_transform(f, d, omega, edges, window, depth, budget)
        if value < 0 and round_up(value) < 0:
            return Frequency(omega, d, round_down(value), round_up(value), window)
    return _faint_dip(parts, d, at, budget) if window is None else None


def _faint_dip(
    parts: list[tuple[Any, Any]], d: int, at: float | None, budget: Budget
) -> Frequency | None:
    """Search in balls alone, for a piecewise polynomial whose dips are too faint for floats.

    At high frequencies its kinks add a wave to the transform. If that wave comes to outweigh the
    rest, it is negative for part of each period, so a few periods are enough to look at.
    """
    terms = []  # (c, n, end) stands for c·∫ r^(n−1)·Λ(ωr) dr from 0 to end
    for (start, piece), (end, _) in pairwise(parts):
        poly = bochner.polynomial(piece)
        if poly is None or not all(x.is_Rational for x in (start, end, *poly.coeffs())):
            return None
        for (j,), c in poly.terms():
            terms += [(s * c, j + d, x) for s, x in ((1, end), (-1, start)) if x]
    if len(terms) > 40:
        return None
    reach, half = float(parts[-1][0]), fmpq(d, 2)
    periods = product((128, 512, 2048, 4096), range(8))
    tried = [float(f"{(level + 0.8 * step) / reach:.6g}") for level, step in periods]
    for omega in tried if at is None else [at] * (at * reach < 5000):
        with ctx.workprec(2 * int(omega * reach) + 256):  # the series cancels 1.45·ω·reach bits
            value = arb(0)
            for c, n, x in terms:
                if budget.spent:
                    return None
                a, edge = fmpq(n, 2), arb(fmpq(x.p, x.q))
                series = (-((omega * edge / 2) ** 2)).hypgeom([a], [half, a + 1])
                value += fmpq(c.p, c.q) * edge**n / n * series
            if (upper := round_up(value * _sphere(d))) < 0:
                return Frequency(omega, d, round_down(value * _sphere(d)), upper, None)
    return None


def _sphere(d: int) -> arb:
    """The area of the unit sphere in ℝ^d."""
    return 2 * arb.pi() ** (arb(d) / 2) / (arb(d) / 2).gamma()


@quietly
def _reach(f: Formula, d: int) -> float | None:
    """A radius beyond which f seems to have no weight. `_tail` bounds what it does have."""
    radii = np.exp2(np.arange(-160, 161) / 4)
    weight = np.log(np.abs(f(r=radii))) + d * np.log(radii)
    last = np.flatnonzero(~(weight < weight.max() - 36))[-1]
    return float(radii[last + 2]) if last + 2 < len(radii) else None


@quietly
def _dips(
    f: Formula, d: int, edges: list[float], at: float | None
) -> Iterator[tuple[float, float]]:
    """Frequencies at which the float transform is negative, and its depth for a reach of 1."""
    reach = edges[-1]
    nodes, weights = scipy.special.roots_legendre(24)
    cuts = np.unique([*np.linspace(0, 1, 25), *np.divide(edges, reach), *np.exp2(-np.arange(20))])
    half = np.diff(cuts)[:, None] / 2
    t = (cuts[:-1, None] + half * (1 + nodes)).ravel()
    mass = (half * weights).ravel() * f(r=reach * t) * t ** (d - 1)

    def value(omega: Any) -> Floats:
        return scipy.special.hyp0f1(d / 2, -((np.multiply.outer(omega, t) / 2) ** 2)) @ mass

    noise = 1e-14 * np.abs(mass).sum()
    first = at or 0.0
    if first * reach <= _HIGHEST + 1 and value(first * reach) < -noise:
        yield first, float(-value(first * reach))
    for start in range(0, _HIGHEST if at is None else 0, 32):
        grid = start + np.arange(66) / 2
        values = value(grid)
        # A dip may cross zero in a window far narrower than the grid, so descend into each.
        for i in 1 + np.flatnonzero((values[1:-1] < values[:-2]) & (values[1:-1] <= values[2:])):
            if min(values[i - 1], values[i + 1]) > 4 * abs(
                values[i + 1] + values[i - 1] - 2 * values[i]
            ):
                continue
            low = scipy.optimize.minimize_scalar(value, bounds=(grid[i - 1], grid[i + 1]))
            if low.fun < -noise:
                short = (float(f"{low.x / reach:.{digits}g}") for digits in range(3, 18))
                omega = next(w for w in short if value(w * reach) < min(low.fun / 2, -noise))
                yield omega, float(-value(omega * reach))


def fourier_transform(
    f: Formula,
    d: int,
    omega: float,
    edges: list[float],
    window: float | None,
    size: float,
    budget: Budget = _NO_LIMIT,
) -> arb:
    """Enclose the transform at one frequency, to a small part of `size`·reach^d.

    Without a window, f must be zero beyond the last edge.
    """
    with ctx.workprec(128):

        def integrand(r: acb, analytic: bool) -> acb:
            if budget.spent:  # Arb cannot pass an exception on
                return acb("nan")
            value = f.evaluate(_complex(analytic), {"r": r}) * r ** (d - 1) * _wave(omega * r, d)
            return value if window is None else value * (-((r / window) ** 2)).exp()

        goal = arb(size) * arb(edges[-1]) ** d / 10**8
        total = sum(
            acb.integral(integrand, a, b, abs_tol=goal, rel_tol=0, eval_limit=40_000).real
            for a, b in pairwise(edges)
        )
        if window is not None:
            total += arb(0, _tail(f, d, edges[-1], window).upper())
        return total * _sphere(d)


def _wave(t: acb, d: int) -> acb:
    if t.rad() > 1:  # the series is useless on a wide ball, and |cos z| ≤ exp|Im z|
        bound = arb(0, abs(t.imag).exp().upper())
        return acb(bound, bound)
    # Likewise |Λ′| ≤ exp|Im z|, which is far tighter than the series gives on a ball.
    spread = arb(0, (2 * t.rad() * abs(t.imag).exp()).upper())
    with ctx.workprec(256):
        return (-t.mid() * t.mid() / 4).hypgeom_0f1(arb(d) / 2) + acb(spread, spread)


def _tail(f: Formula, d: int, reach: float, window: float) -> arb:
    """Bound ∫ |f(r)|·exp(−(r/window)²)·r^(d−1) dr from `reach` on, if f is a kernel."""
    edges = reach * np.exp2(np.arange(8 * 76) / 8)
    edges[0] = reach
    heights = f.jet(r=Jet.constant(Interval(edges[:-1], edges[1:]))).value.magnitude
    # Intervals stop at 5e-324, where balls go on.
    shells = (
        arb(height).min(abs(f.ball(r=arb(a).union(arb(b)))).upper())
        if height < 1e-300
        else arb(height)
        for height, (a, b) in zip(heights.tolist(), pairwise(edges.tolist()), strict=True)
    )
    near = sum(shell * arb(b) ** d for shell, b in zip(shells, edges[1:].tolist(), strict=True))
    # A kernel has |f| ≤ f(0), so farther out the window alone is enough.
    s = arb(window)
    return near + abs(f.ball(r=0)) * s**d * ((edges[-1] / s) ** 2).gamma_upper(arb(d) / 2)


def _complex(analytic: bool) -> dict[str, Callable[..., Any]]:
    """Complex balls. When Arb asks for an analytic value, a kink or a cut must give nan."""

    def power(x: acb, y: acb) -> acb:
        if not analytic and x.real.contains(0) and y.real > 0:
            return acb(arb(0, (abs(x).upper() ** y.real).upper()))
        return acb(0) if x.is_zero() and y.real > 0 else x.pow(y, analytic=analytic)

    def cut(name: str) -> Callable[[acb], acb]:
        return lambda x: getattr(x, name)(analytic=analytic)

    uncut = [name for name, row in ELEMENTARY.items() if row.meromorphic]
    return {name: getattr(acb, name) for name in [*uncut, "pi"]} | {
        "number": lambda value: acb(ball(value)),
        "^": power,
        "sqrt": lambda x: power(x, acb(0.5)),
        "log": cut("log"),
        "abs": cut("real_abs"),
        "asin": lambda x: x.asin() if not analytic or abs(x.real) < 1 else acb("nan"),
        "acos": lambda x: x.acos() if not analytic or abs(x.real) < 1 else acb("nan"),
        "atan": lambda x: x.atan() if abs(x.imag) < 1 else acb("nan"),
        "atan2": lambda y, x: (
            (y / x).atan() if x.real > 0 and abs((y / x).imag) < 1 else acb("nan")
        ),
        "max": lambda x, y: x.real_max(y, analytic=analytic),
        "min": lambda x, y: x.real_min(y, analytic=analytic),
        "relu": lambda x: x.real_max(acb(0), analytic=analytic),
        "tri": lambda x: cut("real_abs")(x - cut("real_floor")(x + 0.5)),
    }
