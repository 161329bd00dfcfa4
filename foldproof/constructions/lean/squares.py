"""The first layer of a lean shallow network: x² on knots that spread out with |x|.

It makes ‖x‖² ≤ Σ q(xᵢ) ≤ ‖x‖² + D(‖x‖) on the ball, for D(r) = A + B·r + C·r². For that it is
enough that 0 ≤ q(x) − x² ≤ E(x²), with E concave and d·E(r²/d) = D(r): by Jensen's inequality the
worst point has equal coordinates. Few coordinates can exceed R/√d, so there E follows its tangent.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from foldproof.constructions.lean.last_layer import Fitter, Window
from foldproof.constructions.splines import chords_of_squares, on_grid
from foldproof.errors import TooLargeError
from foldproof.network.core import Layer
from foldproof.numbers.exact import round_down, round_up
from foldproof.numbers.interval import Floats, Interval
from foldproof.numbers.jet import Jet

_MAX_KNOTS = 10**6
_SPARE = 1 - 2.0**-16  # leaves room for moving the knots onto a grid


@dataclass(frozen=True)
class Squares:
    """q for the excess D(r) = scale·(a·R² + b·R·r + (1 − a − b)·r²) + (scale·b·R/2)²."""

    d: int
    radius: Fraction
    a: float
    b: float
    scale: float

    @property
    def excess(self) -> tuple[float, float, float]:
        """A, B and C, for R = 1."""
        linear = self.scale * self.b
        square = self.scale * max(1 - self.a - self.b, 0.0)
        return self.scale * self.a + linear**2 / 4, linear, square

    @cached_property
    def shares(self) -> Floats:
        """The knots as shares of R. Each cell is as wide as E allows; the last ends at R."""
        inner, outer = self._envelopes(math.sqrt(self.d), *(x * _SPARE for x in self.excess))
        knots = [min(math.sqrt(inner[0]), 0.5)]
        while (x := knots[-1]) < 1:
            e0, e1, e2 = outer if x * x * self.d * _SPARE >= 1 else inner
            half = e1 + 2 * e2 * x
            knots.append(x + half + 2 * math.sqrt((1 + e2) * (e0 + e1 * x + e2 * x * x)))
            if len(knots) > _MAX_KNOTS:
                raise TooLargeError(
                    f"lean would need over {_MAX_KNOTS:,} knots for each square; "
                    "ask for a larger error, or use radial"
                )
        return np.minimum(knots, 1.0)

    @property
    def units(self) -> int:
        """For one coordinate."""
        return 2 * (len(self.shares) - 1)

    def tightened(self) -> Squares:
        """The smallest scale that takes no more units."""
        low, high = replace(self, scale=self.scale / 2), self
        for _ in range(12):
            middle = replace(self, scale=(low.scale + high.scale) / 2)
            low, high = (low, middle) if middle.units <= self.units else (middle, high)
        return high

    def window(self) -> Window:
        """r² ≤ s ≤ r² + D(r), solved for r."""
        big_a, big_b, big_c = map(Interval.point, self.excess)
        radius = Interval.around(self.radius)
        area, zero = radius * radius, Jet.constant(0.0)
        factor, shift, scale = (big_c + 1) * 4, big_b * big_b, radius / ((big_c + 1) * 2)

        def near(s: Jet) -> Jet:
            above = (s / area - big_a).max(zero)
            return ((above * factor + shift).sqrt() - big_b) * scale

        start = round_down(self.d * Fraction(self._knots[0]) ** 2)
        end = round_up(self.radius**2 * (1 + sum(map(Fraction, self.excess))))
        return Window(near, Jet.sqrt, start, end)

    def is_proved(self) -> bool:
        """Whether the stored q stays under E. On a cell, q − x² is (x − left)(right − x)."""
        knots, radius = Interval.point(self._knots), Interval.around(self.radius)
        root = Interval.around(self.d).sqrt()
        inner, outer = self._envelopes(root, *map(Interval.point, self.excess))
        floor = Fraction(round_up(Fraction(self._knots[0]) ** 2))
        lift = floor - Fraction(self._knots[0]) ** 2
        left, right = knots[:-1] / radius, knots[1:] / radius
        width = (knots[1:] - knots[:-1]) / radius

        def fits(e0: Interval, e1: Interval, e2: Interval) -> Any:
            # E(x²) − (x − left)(right − x) is a quadratic in x. This is its discriminant.
            e0 = e0 - Interval.around(lift / self.radius**2)
            room = e1 * (left + right) * 2 + (e0 + e2 * (left * right + e0)) * 4
            return (width * width + e1 * e1).hi <= room.lo

        middle = floor * self.d <= Fraction(self.excess[0]) * self.radius**2
        return middle and bool((fits(*inner) | fits(*outer) & ((left * root).lo >= 1)).all())

    def layers(self) -> list[Layer]:
        return [*chords_of_squares(self.d, self._knots).layers]

    @cached_property
    def _knots(self) -> Floats:
        return on_grid(self.shares, self.radius)

    def _envelopes(self, root: Any, big_a: Any, big_b: Any, big_c: Any) -> tuple[Any, Any]:
        """E(x²) as a quadratic in x, up to 1/√d and beyond. The first is never above E."""
        d = root * root
        return (big_a / d, big_b / root, big_c), (
            (big_a + big_b / 2) / d,
            big_b * 0,
            big_c + big_b / 2,
        )


def best_shape(d: int, fitter: Fitter) -> Squares:
    """The form of D that needs the fewest knots, at about the largest scale that f allows.

    An excess D moves the root by D/2r, and the head can centre it, so f allows D = 4εr/|f′|.
    """
    radius = fitter.f.span[1]
    r = (fitter.nodes[1:] + fitter.nodes[:-1]) / 2 / float(radius)
    slopes = np.abs(np.diff(fitter.values) / np.diff(fitter.nodes)) * float(radius)
    x = np.geomspace(1e-9 / math.sqrt(d), 1, 400)

    def scaled(a: float, b: float) -> Squares:
        demand = (slopes * (a / r + b + (1 - a - b) * r)).max()
        return Squares(d, radius, a, b, 4 * fitter.tolerance / max(demand, 4 * fitter.tolerance))

    def knots(q: Squares) -> float:
        inner, outer = (np.polyval(e[::-1], x) for e in q._envelopes(math.sqrt(d), *q.excess))
        return float(np.trapezoid(np.where(x * x * d < 1, inner, outer) ** -0.5, x))

    steps = (0, 0.001, 0.003, 0.01, 0.03, 0.06, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1)
    return min((scaled(a, b) for a in steps for b in steps if 0 < a + b <= 1), key=knots)
