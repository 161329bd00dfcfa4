"""A network of one input and one output as an exact piecewise linear function."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
from flint import fmpq

from foldproof.certificates.geometry.cells import LINE, Cone, integer_layers, linear_cells
from foldproof.network import Layer, Network
from foldproof.network.precise import IntegerLayer, Objects
from foldproof.numbers.budget import Budget
from foldproof.numbers.exact import round_down, round_up, to_fmpq
from foldproof.numbers.interval import Floats, Interval, quietly

_ratio = np.frompyfunc(fmpq, 2, 1)


@dataclass(frozen=True, eq=False)
class Polyline:
    """slopes[i]·x + intercepts[i] between knots[i − 1] and knots[i], on the whole line.

    Entries are rationals. Knots increase, and the slope changes at each.
    """

    knots: Objects
    slopes: Objects
    intercepts: Objects

    @classmethod
    def of(cls, network: Network, budget: Budget) -> Polyline:
        """Cut the network wherever it is one unit wide, and compose the stretches."""
        stretches = (_stretch(integer_layers(run), budget) for run in _runs(network))
        return reduce(lambda inner, outer: outer.after(inner, budget), stretches)

    @classmethod
    def through(cls, knots: Any, slopes: Any, intercepts: Any) -> Polyline:
        """From pieces in order, of which some may be empty or continue their neighbour."""
        knots, slopes, intercepts = (np.asarray(x, object) for x in (knots, slopes, intercepts))
        filled = np.ones(len(slopes), bool)
        filled[1:-1] = knots[1:] != knots[:-1]
        knots, slopes, intercepts = knots[filled[1:]], slopes[filled], intercepts[filled]
        bends = np.append(True, slopes[1:] != slopes[:-1])
        return cls(knots[bends[1:]], slopes[bends], intercepts[bends])

    def at(self, x: fmpq) -> fmpq:
        i = np.searchsorted(self.knots, x)
        return self.slopes[i] * x + self.intercepts[i]

    def range(self, lo: float, hi: float) -> Interval:
        """Enclose the values between two floats, either of which may be infinite."""
        start, stop = (
            np.searchsorted(self.knots, to_fmpq(x)) if math.isfinite(x) else None for x in (lo, hi)
        )
        ends = [
            self.at(to_fmpq(x if math.isfinite(x) else min(max(0.0, lo), hi))) for x in (lo, hi)
        ]
        values = [*ends, *self.knot_values[start:stop]]
        tails = [-self.slopes[0]] * (start is None) + [self.slopes[-1]] * (stop is None)
        return Interval(
            np.array(-np.inf if any(m < 0 for m in tails) else round_down(min(values))),
            np.array(np.inf if any(m > 0 for m in tails) else round_up(max(values))),
        )

    def after(self, inner: Polyline, budget: Budget) -> Polyline:
        """The composition x ↦ self(inner(x))."""
        if not len(self.knots):
            m, c = self.slopes[0], self.intercepts[0]
            return Polyline.through(inner.knots, inner.slopes * m, inner.intercepts * m + c)
        if not len(inner.knots) and (inner.slopes[0], inner.intercepts[0]) == (1, 0):
            return self
        places = np.searchsorted(self.knots, inner.knot_values).tolist()
        knots: list[fmpq] = []
        slopes, intercepts, last = [], [], len(self.knots)
        for i, (m, c) in enumerate(zip(inner.slopes, inner.intercepts, strict=True)):
            budget.check()
            # The pieces of `self` in which this piece starts and ends.
            if m == 0:
                start = stop = int(np.searchsorted(self.knots, c))
            else:
                start = places[i - 1] if i else (0 if m > 0 else last)
                stop = places[i] if i < len(places) else (last if m > 0 else 0)
            step = 1 if start <= stop else -1
            for j in range(start, stop + step, step):
                slopes.append(self.slopes[j] * m)
                intercepts.append(self.slopes[j] * c + self.intercepts[j])
                if j != stop:
                    knots.append((self.knots[min(j, j + step)] - c) / m)
            knots += list(inner.knots[i : i + 1])
        return Polyline.through(knots, slopes, intercepts)

    @cached_property
    def knot_values(self) -> Objects:
        return self.slopes[1:] * self.knots + self.intercepts[1:]

    @cached_property
    def pieces(self) -> tuple[Interval, Interval, Interval]:
        """For each piece, floats that enclose its extent, its slope and its intercept."""
        knots = enclosed(self.knots)
        extent = Interval(np.append(-np.inf, knots.lo), np.append(knots.hi, np.inf))
        return extent, enclosed(self.slopes), enclosed(self.intercepts)

    @quietly
    def __call__(self, x: Floats) -> Floats:
        """Approximate values, for searching."""
        extent, slopes, intercepts = self.pieces
        i = np.searchsorted(extent.lo[1:], x)
        return slopes.lo[i] * x + intercepts.lo[i]


def enclosed(numbers: Any) -> Interval:
    """Float intervals around rationals."""
    floats = np.array([_nearest(int(q.p), int(q.q)) for q in numbers], dtype=float)
    return Interval.outward(floats, floats)


def _nearest(p: int, q: int) -> float:
    try:
        return p / q  # correctly rounded
    except OverflowError:
        return math.inf if p > 0 else -math.inf


def _runs(network: Network) -> Iterator[list[Layer]]:
    run = []
    for layer in network.layers:
        run.append(layer)
        if layer.outputs == 1:
            yield run
            run = []


def _stretch(layers: list[IntegerLayer], budget: Budget) -> Polyline:
    if len(layers) == 2 and layers[0].relu and not layers[1].relu:
        return _sum_of_relus(*layers)
    cells = [c for half in LINE for c in linear_cells(layers, Cone.start(half, 1), budget)]
    # Corners stay in order from left to right, so the one leftmost cell starts at infinity.
    cells.sort(key=lambda c: (1, fmpq(*c.corners[0])) if c.corners[0][1] else (0, 0))
    slopes, intercepts = ([fmpq(c.matrix[0, i], c.unit) for c in cells] for i in (0, 1))
    return Polyline.through([fmpq(*c.corners[0]) for c in cells[1:]], slopes, intercepts)


def _sum_of_relus(hidden: IntegerLayer, out: IntegerLayer) -> Polyline:
    """a + Σ α·relu(w·x + b): sort the knots and add up the bends, in time n log n."""
    b = hidden.bias
    w = hidden.times(np.ones(1, dtype=object))
    alpha = np.zeros(len(b), dtype=object)
    alpha[out.pattern.indices] = out.data
    on_far_left = (w < 0) | ((w == 0) & (b > 0))
    slope = (alpha * w)[on_far_left].sum()
    intercept = (alpha * b)[on_far_left].sum() + out.bias[0] * hidden.unit

    bent = (w != 0) & (alpha != 0)
    w, b, jump = w[bent], b[bent], np.where(w > 0, alpha, -alpha)[bent]
    knots = _ratio(-b, w)
    order = np.argsort(knots, kind="stable")
    unit = hidden.unit * out.unit
    slopes = _ratio(np.append(np.array([slope], object), (jump * w)[order]).cumsum(), unit)
    intercepts = _ratio(np.append(np.array([intercept], object), (jump * b)[order]).cumsum(), unit)
    return Polyline.through(knots[order], slopes, intercepts)
