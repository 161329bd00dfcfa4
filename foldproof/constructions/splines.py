"""Functions of one variable as one layer of ReLU units: Lemma 5, and the square of Lemma 1."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from foldproof.network.calculus import Count, Result, compose, hinges, parallel, total
from foldproof.network.core import Network
from foldproof.numbers.exact import round_down, round_up
from foldproof.numbers.interval import Floats, Interval
from foldproof.numbers.jet import Jet
from foldproof.targets import Profile

__all__ = ["interpolant", "root_interpolant", "squares"]

_CHUNK = 2**15


def broken_line(
    knot: Callable[[Any], Any],
    slope: Callable[[Any], Any],
    height: Any,
    cells: Count,
    *,
    mirrored: bool,
    at_once: bool = False,
) -> Result:
    """The function with `slope(j)` from `knot(j)` to the next knot, and the slope 0 outside.

    Lemma 5's form a + Σ α σ(x − β) has a unit at every knot, and starts from the `height` a.
    The `mirrored` form a + Σ α σ(β − s) ends at that height. It is for an s that is never below
    the first knot, which then needs no unit. Past the last knot all its units are off, in floating
    point too.
    """

    def unit(i: Any) -> tuple[Any, Any, Any]:
        j, sign = (cells - i, -1) if mirrored else (i, 1)
        return sign, -sign * knot(j), slope(j) - slope(j - 1)

    return hinges(unit, cells if mirrored else cells + 1, height, at_once)


def interpolant(
    f: Callable[[Any], Any], low: Any, width: Any, cells: Count, *, mirrored: bool = False
) -> Result:
    """The `broken_line` through f at equal cells from `low` on, for an f that is flat outside.

    The paper's proofs are about this network. `interpolate` gives its weights as floats.
    """

    def knot(j: Any) -> Any:
        return low + j * width

    def slope(j: Any) -> Any:
        return (f(knot(j + 1)) - f(knot(j))) / width

    return broken_line(knot, slope, f(knot(cells if mirrored else 0)), cells, mirrored=mirrored)


def root_interpolant(f: Callable[[Any], Any], width: Any, cells: Count) -> Result:
    """Likewise through f(√s), mirrored, on cells from 0 on that are equal in √s."""

    def slope(j: Any) -> Any:
        return (f((j + 1) * width) - f(j * width)) / (2 * j + 1) / width**2

    return broken_line(lambda j: (j * width) ** 2, slope, f(cells * width), cells, mirrored=True)


@dataclass(frozen=True, eq=False)
class Spline:
    """A `broken_line` as it will be stored: one height, and a slope between each two knots."""

    knots: Floats
    slopes: Floats
    constant: float
    mirrored: bool

    @classmethod
    def through(
        cls,
        knots: Floats,
        heights: Floats,
        *,
        mirrored: bool,
        steepest: Fraction | None = None,
        noise: float = 0.0,
    ) -> Spline:
        """Join the points. A bend that `noise` in the heights could explain is left straight."""
        gaps = np.diff(knots)
        bends = np.abs(np.diff(np.diff(heights) / gaps)) * np.minimum(gaps[1:], gaps[:-1])
        corners = np.flatnonzero(np.concatenate([[True], bends >= 4 * noise, [True]]))
        slopes = np.diff(heights[corners]) / np.diff(knots[corners])
        # On a common grid every α = slope − slope is exact, so the α sum to exactly zero.
        # The mirrored form needs no such sum, and its slopes in ‖x‖² differ too much for a grid.
        step = _grid(np.abs(slopes).max(), 52)
        if steepest is not None or not mirrored:
            slopes = np.rint(slopes / step) * step
        if steepest is not None and np.abs(slopes).max() > steepest:
            limit = steepest // Fraction(step) * step
            slopes = np.clip(slopes, -limit, limit)
        constant = float(heights[-1 if mirrored else 0])
        return cls(knots, np.repeat(slopes, np.diff(corners)), constant, mirrored)

    @property
    def alphas(self) -> Floats:
        return np.diff(self.slopes, prepend=0.0, append=0.0)[self.mirrored :]

    @property
    def straight(self) -> int:
        """How many units have α = 0, and so no connection to the output."""
        return int((self.alphas == 0).sum())

    def stored_slopes(self) -> Interval:
        """Enclose the slopes that the stored α give."""
        if not self.mirrored:
            return Interval.point(self.slopes)
        return -_running_sums(Interval.point(self.alphas[::-1]))[::-1]

    def heights(self) -> Interval:
        """Enclose the stored function at its knots."""
        rises = (Interval.point(self.knots[1:]) - self.knots[:-1]) * self.stored_slopes()
        rises = -rises[::-1] if self.mirrored else rises
        total = _running_sums(Interval.join([Interval.point([self.constant]), rises]))
        return total[::-1] if self.mirrored else total

    def network(self) -> Network:
        slopes = np.concatenate([[0.0], self.slopes, [0.0]])
        parts = self.knots.take, lambda j: slopes[j + 1], self.constant, len(self.slopes)
        return broken_line(*parts, mirrored=self.mirrored, at_once=True)


def enclose(f: Profile, radii: Interval) -> Interval:
    """f over an array of intervals, in bounded memory."""
    starts = range(0, len(radii.lo), _CHUNK)
    return Interval.join(f.jet(Jet.constant(radii[i : i + _CHUNK])).value for i in starts)


def interpolate(
    f: Profile, knots: Floats, *, squared: bool, allowed: Fraction
) -> tuple[Spline, Fraction]:
    """Interpolate f, or f(√s) if `squared`. Also bound how far rounding moved it from f at a knot.

    Knots at which f is straight get α = 0, unless that moves the spline by more than `allowed`.
    """
    radii = Interval.point(knots).sqrt() if squared else Interval.point(knots)
    values = enclose(f, radii)
    heights = np.clip(f(radii.mid), values.lo, values.hi)
    noise = float((values.hi - values.lo).max() + np.spacing(np.abs(heights).max()))
    for level in (noise, 0.0):
        spline = Spline.through(
            knots,
            heights,
            mirrored=not f.signed,
            steepest=None if squared else f.lipschitz,
            noise=level,
        )
        moved = Fraction(min((spline.heights() - values).magnitude.max(), 1e308))
        if moved <= allowed:
            break
    return spline, moved


def clipped_squares(d: int, radius: Fraction, units: int) -> Network:
    """Σ min(xᵢ², R²) as in Eq. 6 to 10, from above, on units − 1 equal cells."""
    knots = on_grid(np.arange(1 - units, units, 2) / (units - 1), radius)
    alphas = np.diff(knots[1:] + knots[:-1], prepend=0.0, append=0.0)
    top = round_up(Fraction(knots[-1]) ** 2)
    return _summed(d, hinges(lambda i: (1, -knots, alphas), units, top, at_once=True))


def squares(d: Count, half: Any, pairs: Count) -> Result:
    """Σ xᵢ² from above, by the chords of x² between the odd multiples of `half`.

    The middle cell is flat and the outer ones go on without end, so they need no unit.
    """
    return _even(d, lambda j: (2 * j + 1) * half, lambda j: 4 * half, half**2, pairs)


def open_squares(d: int, radius: Fraction, units: int) -> Network:
    """Those `squares` as floats, with an even number of units and one cell more in [−R, R]."""
    return chords_of_squares(d, on_grid(np.arange(1, units + 2, 2) / (units + 1), radius))


def square_excess(radius: Fraction, units: int, *, clipped: bool, stored: bool) -> Fraction:
    """How far one of those squares lies above x²: a quarter of the square of a cell's width.

    A stored knot is within R/2⁴⁸ of its place, and the constant is rounded up.
    """
    width = 2 * radius / (units - 1 if clipped else units + 1)
    if not stored:
        return width**2 / 4
    return (width + radius / 2**47) ** 2 / 4 + (radius if clipped else width) ** 2 / 2**47


def chords_of_squares(d: int, knots: Floats) -> Network:
    """Σ q(xᵢ), where q joins the values of x² at ± these knots. The middle cell is rounded up."""
    gaps, floor = np.diff(knots, prepend=-knots[0]), round_up(Fraction(knots[0]) ** 2)
    return _even(d, knots.take, (gaps[1:] + gaps[:-1]).take, floor, len(knots) - 1, at_once=True)


def _even(
    d: Count, knot: Any, alpha: Any, floor: Any, pairs: Count, at_once: bool = False
) -> Result:
    """Σ q(xᵢ) for q(x) = floor + Σ α (σ(x − β) + σ(−x − β))."""

    def unit(i: Any) -> tuple[Any, Any, Any]:
        return 1 - 2 * (i % 2), -knot(i // 2), alpha(i // 2)

    return _summed(d, hinges(unit, 2 * pairs, floor, at_once))


def on_grid(shares: Floats, radius: Fraction) -> Floats:
    """Shares of R as knots whose sums and differences are exact. A share of 1 is not below R.

    The chord of x² between two knots has their sum for its slope, so it is stored with no error.
    """
    step = _grid(round_down(radius), 50)
    return np.rint(shares * math.ceil(radius / Fraction(step))) * step


def _running_sums(terms: Interval) -> Interval:
    """By doubling, so that rounding grows with the logarithm of the number of terms."""
    span = 1
    while span < len(terms.lo):
        terms, span = Interval.join([terms[:span], terms[span:] + terms[:-span]]), 2 * span
    return terms


def _summed(d: Count, each: Result) -> Result:
    return compose(total(d), parallel(each, copies=d))


def _grid(largest: float, bits: int) -> float:
    return math.ldexp(1.0, max(math.frexp(largest)[1] - bits, -1074))
