"""Enclose a smooth activation f on an interval [lo, hi] by a line and a band around it.

There are two candidates, and the narrower one is taken.

- **The tangent** at the midpoint m. If h = f − kink·relu has h″/2 in [A, B] on the interval, where
  A ≤ 0 ≤ B, then h(z) − h(m) − h′(m)·(z − m) lies in [A, B]·s², for the half-width s.
- **The ramp**, for wide intervals: f = ramp·relu + g, where ramp is 0 or 1 and g is bounded.

Each ReLU gets its chord. All that is known of f is in a table, which Arb fills once: Taylor's
polynomial of h on each cell of 1/32, and between any two of 128 marks the ranges of g, h″/2, f′
and what a threshold changes. So `relax` only looks up and adds, and Numba compiles the same lines.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from flint import arb, ctx

from foldproof.numbers.activations import ACTIVATIONS, REACH, TAIL, Activation
from foldproof.numbers.elementary import TINY
from foldproof.numbers.interval import Floats, Interval, quietly

_PER_UNIT, _TERMS, _MARKS = 32, 8, 128
_SIDE = REACH * _PER_UNIT + 1
"""Cells on each side of 0. The last one reaches to infinity, and holds the asymptote."""
_ROUNDING = 2.0**-47
"""64u. No term below is rounded more than 32 times."""


class Tables(NamedTuple):
    """The tables of some units' activations."""

    activations: Sequence[Activation]
    numbers: Floats
    """Each distinct table in turn. It has a row of eight for each cell, then for each two marks."""
    units: Floats
    """A column for each unit: where its table starts, its error, kink, ramp and period."""

    @classmethod
    def of(cls, activations: Sequence[Activation]) -> Tables:
        places = {f: k for k, f in enumerate(dict.fromkeys(activations))}
        tables, traits = zip(*map(_table, places), strict=True)
        rows = np.column_stack([len(tables[0]) * np.arange(len(tables)), traits])
        numbers = np.concatenate(tables) if len(tables) > 1 else tables[0]
        return cls(activations, numbers, rows[[places[f] for f in activations]].T.copy())

    @quietly
    def relax(self, z: Interval) -> tuple[Floats, ...]:
        """`relax`, for intervals with a row for each unit."""
        return relax(z.lo, z.hi, self.numbers, *self.units[:, :, None])

    def slopes(self, z: Interval) -> Interval:
        """Enclose the slope of every chord, but for a jump."""
        start, *_, period = self.units[:, :, None]
        rows = _between(*_centred(z.lo, z.hi, period), start)
        return Interval(*columns(self.numbers, rows)[4:6])


# `relax` is written in these five, +, −, ×, ÷ and abs, all of which Numba has for `Lanes`.


def larger(a: Any, b: Any) -> Any:
    return np.fmax(a, b)


def smaller(a: Any, b: Any) -> Any:
    return np.fmin(a, b)


def floor(a: Any) -> Any:
    return np.floor(a)


def columns(numbers: Any, rows: Any) -> Any:
    return np.moveaxis(numbers.take(rows.astype(np.intp), axis=0), -1, 0)


def if_below(a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return np.where(a < b, then, otherwise)


def relax(
    lo: Any, hi: Any, numbers: Floats, start: Any, error: Any, kink: Any, ramp: Any, period: Any
) -> tuple[Any, Any, Any, Any, Any, Any]:
    """Return rate, offset, half, doubt, least and most.

    On [lo, hi], f(z) is within half + doubt of rate·z + offset, and lies in [least, most]. `half`
    comes from the bending of f, and `doubt` from rounding or a jump. After an overflow, `doubt` is
    infinite or nan, and so may the others be.
    """
    size, below, above = abs(lo) + abs(hi), larger(0.0 - lo, 0.0), larger(hi, 0.0)
    chord = above / (above + below + TINY)
    gap = larger(chord * below, (1.0 - chord) * above) * 0.5  # relu(z) = chord·z + gap ± gap

    m, s = _centred(lo, hi, period)
    cell = smaller(larger(floor(m * (1.0 * _PER_UNIT)), -1.0 * _SIDE), _SIDE - 1.0)
    step = m - (cell + 0.5) * (1 / _PER_UNIT)
    terms = columns(numbers, start + cell + 1.0 * _SIDE)
    slope, value = terms[-1], terms[-1] * step + terms[-2]
    for n in range(_TERMS - 3, -1, -1):
        slope, value = slope * step + value, value * step + terms[n]
    low, high, down, up, _, _, _, jump = columns(numbers, _between(m, s, start))
    down, up = down * s * s, up * s * s
    rate, half = slope + kink * chord, (up - down) * 0.5 + abs(kink) * gap
    offset = value - slope * ((lo + hi) * 0.5) + (up + down) * 0.5 + kink * gap
    doubt = error * (1.0 + 1024.0 * s) + jump
    doubt = doubt + _ROUNDING * (abs(value) + (abs(slope) + abs(kink)) * size + 2.0 * half)

    wide_half = (high - low) * 0.5 + ramp * gap
    wide_doubt = error + jump + _ROUNDING * (abs(low) + abs(high) + ramp * size)
    near, far = half + 2.0 * doubt, wide_half + 2.0 * wide_doubt
    left, right = rate * lo + offset, rate * hi + offset
    return (
        if_below(near, far, rate, ramp * chord),
        if_below(near, far, offset, (low + high) * 0.5 + ramp * gap),
        if_below(near, far, half, wide_half),
        if_below(near, far, doubt, wide_doubt),
        larger(smaller(left, right) - near, low + ramp * larger(lo, 0.0) - wide_doubt),
        smaller(larger(left, right) + near, high + ramp * above + wide_doubt),
    )


def _centred(lo: Any, hi: Any, period: Any) -> tuple[Any, Any]:
    """A midpoint and a half-width that cover the interval, once it is moved by whole periods."""
    m = (lo + hi) * 0.5
    turns = floor(m / larger(period, 1.0) + 0.5)
    return m - turns * period, (hi - lo) * 0.5 + 2.0**-50 * (abs(lo) + abs(hi)) + TINY


def _between(m: Any, s: Any, start: Any) -> Any:
    """The row for m ± s. The marks crowd near 0, and an end that is nan counts as infinite."""
    first = smaller(larger(m - s, -64.0), 64.0)
    last = larger(smaller(m + s, 64.0), -64.0)
    return start + 2.0 * _SIDE + _mark(first) * (1.0 * _MARKS) + _mark(last)


def _mark(z: Any) -> Any:
    return floor((z / (abs(z) + 4.0) + 1.0) * (_MARKS / 2))


COMPILED = relax, _centred, _between, _mark
"""What `lanes` hands to Numba."""


@cache
def _table(f: Activation) -> tuple[Floats, tuple[float, ...]]:
    """The table, and the traits that `relax` takes with it."""
    row, radius = ACTIVATIONS[f.name], 0.5 / _PER_UNIT
    (left, ramp), centres = row.slopes, (np.arange(-_SIDE, _SIDE) + 0.5) / _PER_UNIT
    series = _series(f, centres, radius)
    if not row.period:
        series[[0, -1], 1:] = 0
        series[[0, -1], 1] = left, ramp
    # The remainder's slope is at most 512 times its value. Horner's rule adds little to either.
    error = series[:, -1].max() * radius**_TERMS + 4 * TAIL * f.steepest

    def minus_relu(factor: float) -> Floats:
        rest = series.copy()
        rest[_SIDE:, 0] -= factor * centres[_SIDE:]
        rest[_SIDE:, 1] -= factor
        return rest

    def ranges(terms: Floats, k: int) -> Floats:
        """For each cell, the least and the most of the k-th derivative over k!."""
        powers = [math.comb(n, k) * radius ** (n - k) for n in range(k + 1, _TERMS + 1)]
        spread = np.abs(terms[:, k + 1 :]) @ powers + 2.0**-45 * f.steepest
        ends = terms[:, k] + np.outer([-1, 1], spread)
        if row.period:
            ends[:, [0, -1]] = [[ends[0].min()], [ends[1].max()]]
        return ends

    h, band = minus_relu(f.kink), ranges(minus_relu(ramp), 0)
    bend = ranges(h, 2) * (series[:, 2:].any())
    if left:
        band = band + np.array([[-np.inf], [np.inf]])
    ends = [*band, np.minimum(bend[0], 0), np.maximum(bend[1], 0), *ranges(series, 1)]
    if row.period:
        h[[0, -1]] = np.nan  # only a huge midpoint is rounded into these
    jumps = f.jump * (centres + radius > min(f.threshold, REACH))
    pairs = _all_pairs(np.array([*ends, -jumps, jumps]).T).reshape(-1, _TERMS)
    traits = error + _ROUNDING * REACH * abs(f.kink), f.kink, ramp, row.period
    return np.vstack([h[:, :_TERMS], pairs]), traits


def _series(f: Activation, centres: Floats, radius: float) -> Floats:
    """A row for each cell: the coefficients at its centre, then a bound on the next one in it."""
    rows, cap = [], ctx.cap
    ctx.cap = _TERMS + 1
    try:
        with ctx.workprec(128):
            for centre in centres.tolist():
                terms = f.series(arb(centre), _TERMS)
                rest = f.series(arb(centre, radius), _TERMS + 1)[-1].abs_upper()
                assert sum(terms, arb(0)).rad() < 2.0**-80 and rest.is_finite()
                rows.append([*map(float, terms), 1.001 * float(rest)])
    finally:
        ctx.cap = cap
    table = np.array(rows)
    return np.where(np.abs(table) < 2.0**-100, 0.0, table)  # underflow would be slow


def _all_pairs(ends: Floats) -> Floats:
    """From least and most values on each cell, as columns in turn, to those between two marks."""
    shares = np.clip(np.arange(_MARKS + 1) * (2 / _MARKS) - 1, -0.99, 0.99)
    edges = 4 * shares / (1 - np.abs(shares)) * _PER_UNIT + _SIDE
    first, last = (np.clip(edges + x, 0, 2 * _SIDE - 1).astype(int) for x in (-1e-6, 1e-6))
    signs = np.resize([-1, 1], ends.shape[1])
    each = np.array(
        [(signs * ends[a : b + 1]).max(axis=0) for a, b in zip(first, last[1:], strict=False)]
    )
    table = np.empty((_MARKS, *each.shape))
    for mark in range(_MARKS):
        # Rounding may swap the marks of two close ends.
        table[mark, mark:] = table[mark:, mark] = np.maximum.accumulate(each[mark:])
    return signs * table
