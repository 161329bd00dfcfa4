"""`zonotope.enclose`, compiled by Numba. That module has the mathematics and the rounding bounds.

Taking one box at a time keeps its forms in the cache, and skips the units that are off on it.
"""

from __future__ import annotations

import inspect
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numba import njit, uintp

from foldproof.certificates.methods.boxes.stages import Stages
from foldproof.numbers import lanes, relaxation
from foldproof.numbers.elementary import TINY
from foldproof.numbers.interval import Floats, Indices
from foldproof.numbers.lanes import LANES, copies, load, store, total
from foldproof.numbers.relaxation import Tables, relax

# Nothing here allocates, so the arrays need no reference counts (_nrt).
_OPTIONS: Any = {"cache": True, "nogil": True, "error_model": "numpy", "_nrt": False}
_CALLED = zlib.crc32("".join(map(inspect.getsource, (lanes, relaxation))).encode())


def _compiled(function: Any) -> Any:
    """Numba's cache sees changes to this file alone, so its names stand for what it calls too."""
    function.__qualname__ += f"_{_CALLED}"
    return njit(**_OPTIONS)(function)


# A layer is an array with a column for each unit. Its rows are these, and then the symbols.
_SLACK, _MID, _REACH, _SPREAD, _BELOW, _ABOVE, _RATE, _HALF, _NEXT_SLACK, _CENTRE = range(10)
_OFFSET = _BELOW
"""A smooth layer has no other use for that row."""
_BLOCK = 4
"""Rows multiplied at once."""


def prepare(stages: Stages) -> Callable[[Floats, Floats], Floats]:
    """`zonotope.enclose` for these dense stages. Any number of threads may call it at once."""
    panels, shapes, first = [], [], 0
    followers = np.full((len(stages.layers), stages.width, 2), -1)
    for stage, mine in zip(stages.layers, followers, strict=True):
        # A panel serves LANES outputs. It has a row of weights for each input, and then the bias.
        # Units that fill it up hold 1, since near 0 they would slow it down with underflow.
        fill = (0, -len(stage.bias) % LANES)
        bias = np.pad(stage.bias, fill, constant_values=1)
        matrix = np.column_stack([np.pad(stage.weights, [fill, (0, 0)]), bias])
        panels.append(matrix.reshape(-1, LANES, matrix.shape[1]).swapaxes(1, 2).reshape(-1, LANES))
        shapes.append(
            (first, *stage.weights.shape, stage.relu, len(stage.twins), bool(stage.smooth))
        )
        mine[stage.twins[:, 0]] = stage.twins[:, 1:]
        first += len(panels[-1])
    # The weights of a single output come once more, side by side.
    last = stages.layers[-1].weights[0]
    panels.append(np.pad(last, (0, -len(last) % LANES)).reshape(-1, LANES))
    weights = _aligned(first + len(panels[-1]), LANES)
    np.concatenate(panels, out=weights)
    return partial(
        _enclose, stages, weights, np.array(shapes, np.intp), followers, *_tables(stages)
    )


def _tables(stages: Stages) -> tuple[Floats, Floats]:
    """The smooth layers' tables in one array, and five rows of traits for each layer."""
    units = [f for stage in stages.layers if stage.smooth for f in stage.smooth.activations]
    tables, first = Tables.of(units) if units else None, 0
    traits = np.zeros((len(stages.layers), 5, stages.width + LANES))
    for stage, mine in zip(stages.layers, traits, strict=True):
        if tables and stage.smooth:
            mine[:, : len(stage.bias)] = tables.units[:, first : first + len(stage.bias)]
            first += len(stage.bias)
    return tables.numbers if tables else np.zeros((0, 8)), traits.reshape(5 * len(traits), -1)


def _enclose(
    stages: Stages,
    weights: Floats,
    shapes: Indices,
    followers: Indices,
    tables: Floats,
    traits: Floats,
    centre: Floats,
    radius: Floats,
) -> Floats:
    k, rows = len(stages.free), _CENTRE + stages.rows
    y, z = (_aligned(rows + _BLOCK, stages.width + -stages.width % LANES) for _ in range(2))
    result = np.empty((len(stages.layers[-1].bias) * (3 + 2 * k), centre.shape[1]))
    _boxes(
        weights, shapes, followers, tables, traits, stages.free, stages.rounding,
        np.ascontiguousarray(centre), np.ascontiguousarray(radius), result,
        y, z, np.zeros(stages.width, np.uintp), np.zeros((rows, 3), np.intp),
        np.zeros((stages.rows - k, rows)),
    )  # fmt: skip
    return result


def _aligned(rows: int, columns: int) -> Floats:
    """Zeros that start on a cache line."""
    flat = np.zeros(rows * columns + 8)
    return flat[-flat.ctypes.data % 64 // 8 :][: rows * columns].reshape(rows, columns)


@_compiled
def _boxes(
    weights: Floats, shapes: Indices, followers: Indices, tables: Floats, traits: Floats,
    free: Indices, kappa: float, centre: Floats, radius: Floats, result: Floats,
    y: Floats, z: Floats, live: Any, holders: Indices, shares: Floats,
) -> None:  # fmt: skip
    """The last five are scratch space. For each symbol, `holders` has the one or two units that it
    is born in and the number of older rows, and `shares` how its blame is divided among those."""
    k = len(free)
    born = _CENTRE + 1 + k
    for box in range(centre.shape[1]):
        old = rows = born
        count, crowded = len(centre), False
        for i in range(count):
            c, r = centre[i, box], radius[i, box]
            live[i], y[_CENTRE, i], y[_MID, i] = i, c, c
            y[_NEXT_SLACK, i] = y[_REACH, i] = r + kappa * (abs(c) + r) + TINY
        for axis in range(k):
            i, row = free[axis], _CENTRE + 1 + axis
            for column in range(0, count, LANES):
                store(y, row, column, copies(0.0))
            y[row, i] = radius[i, box]
            y[_NEXT_SLACK, i] = kappa * (abs(centre[i, box]) + radius[i, box]) + TINY

        for layer in range(len(shapes)):
            first, outputs, inputs = shapes[layer, 0], shapes[layer, 1], shapes[layer, 2]
            relu, twins, smooth = shapes[layer, 3] > 0, shapes[layer, 4] > 0, shapes[layer, 5] > 0
            for column in range(0, outputs, LANES):
                panel = first + column // LANES * (inputs + 1)
                if 0 < layer == len(shapes) - 1 and outputs == 1:
                    _output(weights, panel + inputs + 1, y, z, old)
                else:
                    _products(weights, panel, y, z, column, live, count, old)
                _sums(weights, panel, inputs, y, z, column, live, count, holders, old, rows, kappa)
                _ranges(z, column, rows, relu, kappa)
            if relu and twins:
                _share_rates(z, outputs, followers[layer])
            for column in range(0, outputs, LANES):
                if smooth:
                    _bends(z, column, tables, traits, 5 * layer, kappa)
                else:
                    _gaps(z, column, kappa)
            old = rows
            rows, short = _new_symbols(z, outputs, holders, shares, born, old, smooth)
            crowded |= short
            if twins:
                _tie(z, followers[layer], holders, old, rows, kappa)
            if relu or smooth:
                _scale(z, outputs, old, _OFFSET if smooth else _HALF)
            count = 0
            for j in range(outputs):
                live[count] = j
                count += smooth or z[_RATE, j] != 0 or z[_HALF, j] != 0
            y, z = z, y

        for unit in range(shapes[-1, 1]):
            slack, owed, at = y[_NEXT_SLACK, unit], shares[-1], unit * (3 + 2 * k)
            for row in range(rows):
                owed[row] = abs(y[row, unit]) if row >= born else 0.0
                slack += owed[row]
            for symbol in range(rows - 1, born - 1, -1):
                part = owed[symbol]
                for row in range(uintp(_CENTRE + 1), uintp(holders[symbol, 2])):
                    owed[row] += part * shares[uintp(symbol - born), row]
            result[at, box], result[at + 1, box] = y[_CENTRE, unit], slack * (1 + kappa)
            for axis in range(k):
                result[at + 2 + axis, box] = y[_CENTRE + 1 + axis, unit]
                result[at + 2 + k + axis, box] = np.nan if crowded else owed[_CENTRE + 1 + axis]
            result[at + 2 + 2 * k, box] = y[_ABOVE, unit]


@_compiled
def _products(
    weights: Floats, panel: int, y: Floats, z: Floats, column: int, live: Any, count: int, old: int
) -> None:
    """z = W·y in the older rows, for the LANES units from `column` on."""
    for row in range(_CENTRE, old - 2, _BLOCK):
        a = b = c = d = copies(0.0)
        for number in range(count):
            i = live[number]
            w = load(weights, panel + i, 0)
            a, b = a + w * y[uintp(row), i], b + w * y[uintp(row + 1), i]
            c, d = c + w * y[uintp(row + 2), i], d + w * y[uintp(row + 3), i]
        store(z, row, column, a)
        store(z, row + 1, column, b)
        store(z, row + 2, column, c)
        store(z, row + 3, column, d)
    left = (old - _CENTRE) % _BLOCK
    if left in (1, 2):
        a = b = copies(0.0)
        row = old - left
        for number in range(count):
            i = live[number]
            w = load(weights, panel + i, 0)
            a, b = a + w * y[uintp(row), i], b + w * y[uintp(row + 1), i]
        store(z, row, column, a)
        store(z, row + 1, column, b)


@_compiled
def _output(weights: Floats, first: int, y: Floats, z: Floats, old: int) -> None:
    """The same for the one unit of the last layer, with the lanes running along its inputs."""
    for row in range(_CENTRE, old):
        part = copies(0.0)
        for line in range(first, len(weights)):
            part = part + load(weights, line, 0) * load(y, row, (line - first) * LANES)
        store(z, row, 0, copies(total(part)))


@_compiled
def _sums(
    weights: Floats, panel: int, inputs: int, y: Floats, z: Floats, column: int,
    live: Any, count: int, holders: Indices, old: int, rows: int, kappa: float,
) -> None:  # fmt: skip
    """The rest of z = W·y + b: the rows of the new symbols, the bias, interval and slack."""
    for row in range(old, rows):
        unit, twin = holders[row, 0], holders[row, 1]
        a = load(weights, panel + unit, 0) * y[_HALF, unit]
        if twin >= 0:
            a = a + load(weights, panel + twin, 0) * y[_HALF, unit]
        store(z, row, column, a)
    # The row past the last symbol may fill up a block, and must not slow it down with underflow.
    store(z, rows, column, copies(0.0))

    mid = bias = load(weights, panel + inputs, 0)
    slack = reach = kappa * abs(bias) + TINY
    for number in range(count):
        i = live[number]
        w = load(weights, panel + i, 0)
        mid, reach = mid + w * y[_MID, i], reach + abs(w) * y[_REACH, i]
        slack = slack + abs(w) * y[_NEXT_SLACK, i]
    store(z, _CENTRE, column, load(z, _CENTRE, column) + bias)
    store(z, _MID, column, mid)
    store(z, _REACH, column, reach)
    store(z, _SLACK, column, slack)


@_compiled
def _ranges(z: Floats, column: int, rows: int, relu: bool, kappa: float) -> None:
    """Each unit's range and rate, and the interval that it passes on."""
    centre, mid, reach = load(z, _CENTRE, column), load(z, _MID, column), load(z, _REACH, column)
    spread = load(z, _SLACK, column)
    for row in range(_CENTRE + 1, rows):
        spread = spread + abs(load(z, row, column))
    size = abs(centre) + spread
    spread, reach = spread + kappa * size, reach + kappa * (abs(mid) + reach)
    lo = max(max(centre - spread, mid - reach), -np.inf)
    hi = min(min(centre + spread, mid + reach), np.inf)
    rate, below = copies(1.0), copies(0.0)
    if relu:
        below, lo, hi = max(0.0 - lo, 0.0), max(lo, 0.0), max(hi, 0.0)
        rate = hi / (hi + below + TINY)
    store(z, _SPREAD, column, spread)
    store(z, _BELOW, column, below)
    store(z, _ABOVE, column, hi)
    store(z, _RATE, column, rate)
    store(z, _MID, column, (lo + hi) * 0.5)
    store(z, _REACH, column, (hi - lo) * 0.5 + kappa * (abs(lo) + abs(hi)) + TINY)


@_compiled
def _share_rates(z: Floats, outputs: int, followers: Indices) -> None:
    for first in range(outputs):
        second = followers[first, 0]
        if second >= 0:
            bends = z[_BELOW, first] > 0 and z[_ABOVE, first] > 0
            if bends != (z[_BELOW, second] > 0 and z[_ABOVE, second] > 0):
                z[_RATE, first] = z[_RATE, second] = z[_RATE, second if bends else first]


@_compiled
def _gaps(z: Floats, column: int, kappa: float) -> None:
    """Each unit's h, and the slack that it passes on."""
    rate = load(z, _RATE, column)
    half = max(rate * load(z, _BELOW, column), (1.0 - rate) * load(z, _ABOVE, column)) * 0.5
    size = rate * (abs(load(z, _CENTRE, column)) + load(z, _SPREAD, column)) + 2.0 * half
    store(z, _HALF, column, half)
    store(z, _NEXT_SLACK, column, rate * load(z, _SLACK, column) + kappa * size + TINY)


@_compiled
def _bends(
    z: Floats, column: int, tables: Floats, traits: Floats, first: int, kappa: float
) -> None:
    """The same for a smooth layer, with each unit's line and the interval that it passes on."""
    mid, reach = load(z, _MID, column), load(z, _REACH, column)
    rate, offset, half, doubt, lo, hi = relax(
        mid - reach, mid + reach, tables, load(traits, first, column),
        load(traits, first + 1, column), load(traits, first + 2, column),
        load(traits, first + 3, column), load(traits, first + 4, column),
    )  # fmt: skip
    size = abs(rate) * (abs(load(z, _CENTRE, column)) + load(z, _SPREAD, column)) + abs(offset)
    slack = abs(rate) * load(z, _SLACK, column) + doubt + kappa * (size + half + doubt) + TINY
    store(z, _RATE, column, rate)
    store(z, _OFFSET, column, offset)
    store(z, _HALF, column, half)
    store(z, _NEXT_SLACK, column, slack)
    store(z, _MID, column, (lo + hi) * 0.5)
    store(z, _REACH, column, (hi - lo) * 0.5 + kappa * (abs(lo) + abs(hi)) + TINY)


@_compiled
def _new_symbols(
    z: Floats, outputs: int, holders: Indices, shares: Floats, born: int, old: int, smooth: bool
) -> tuple[int, bool]:
    """Give a row to each unit that bends on the box. Return the rows, and whether they ran out."""
    rows, short = old, False
    for j in range(outputs):
        if rows < len(holders):
            holders[uintp(rows), 0] = j
            rows += z[_HALF, j] > 0
        elif z[_HALF, j] > 0:
            z[_NEXT_SLACK, j] += z[_HALF, j]
            short = True
    for symbol in range(old, rows):
        unit, blamed, direct = uintp(holders[symbol, 0]), old, 0.0
        scale = 1 / z[_SPREAD, unit]
        # Every smooth unit has a symbol. It saves much work to blame the box's sides at once.
        for row in range(uintp(_CENTRE + 1), uintp(born if smooth else 0)):
            direct += abs(z[row, unit])
        if direct * scale > 0.25:
            blamed, scale = born, 1 / direct
        holders[symbol, 1], holders[symbol, 2] = -1, blamed
        for row in range(uintp(_CENTRE + 1), uintp(blamed)):
            shares[uintp(symbol - born), row] = abs(z[row, unit]) * scale
    return rows, short


@_compiled
def _tie(
    z: Floats, followers: Indices, holders: Indices, old: int, rows: int, kappa: float
) -> None:
    """Write the later of two twins in terms of the earlier, where both may change sign."""
    for symbol in range(old, rows):
        first = holders[symbol, 0]
        second, sign = followers[first, 0], followers[first, 1]
        if second < 0 or second > holders[rows - 1, 0] or not z[_HALF, second] > 0:
            continue
        apart = doubt = (z[_SLACK, first] + z[_SLACK, second]) / 2
        if sign < 0:
            doubt += z[_SLACK, second] + kappa * (abs(z[_CENTRE, second]) + z[_SPREAD, second])
        for row in range(_CENTRE, old):
            step = (sign * z[row, second] - z[row, first]) / 2
            apart += abs(step)
            z[row, second] = z[_RATE, first] * z[row, first] + step + (sign < 0) * z[row, second]
        apart *= 1 + kappa
        z[_CENTRE, second] += z[_HALF, first] - apart  # `_scale` adds `apart` again
        z[_NEXT_SLACK, second] = z[_NEXT_SLACK, first] + doubt + 2 * kappa * apart
        z[_RATE, second], z[_HALF, second], holders[symbol, 1] = 1.0, apart, second


@_compiled
def _scale(z: Floats, outputs: int, rows: int, offsets: int) -> None:
    """Turn each form z into rate·z + offset."""
    for column in range(0, outputs, LANES):
        rate = load(z, _RATE, column)
        store(z, _CENTRE, column, rate * load(z, _CENTRE, column) + load(z, offsets, column))
        for row in range(_CENTRE + 1, rows):
            store(z, row, column, rate * load(z, row, column))
