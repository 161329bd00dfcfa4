"""The hot loops: every (centre, row) pair through the sector tables, forward and backward.

Only pairs within reach of each other count. They go through the tree a tile at a time, so their
values stay in the cache. Forward notes each block's sector for as many tiles as `memo` has room
for, and backward looks up the others again. Indices are unsigned because Numba then leaves out its
test for negative ones.
"""

import numpy as np
from numpy.typing import NDArray

from foldproof.drkn.model.sector_tables import SectorTable, compiled
from foldproof.network.core import Floats

Indices = NDArray[np.uint32]

TILE = 136
"""Not a power of two, or a column's values would compete for the same lines of the cache."""
_NOWHERE = 4.001
"""The turn given to the origin. It falls in the table's last row."""


Tables = tuple[Floats, Floats, Floats, Indices, float]
"""(ends, a, b, guides, steps). The first three are the columns of every level's table, end to end.
A unit of the turn has `steps` equal steps, and a level's guide has the first row to reach each.
It is no class of ours, since Numba's cache would keep that class's name from release to release."""


def join(levels: list[SectorTable]) -> tuple[Tables, NDArray[np.int64]]:
    """The tables, and the row at which each level's ends."""
    tables = [level.table for level in levels]
    ends = np.cumsum([len(table) for table in tables])
    steps = float(2 ** max(map(len, tables)).bit_length())
    turns, a, b = np.concatenate(tables).T.copy()
    size = int(_NOWHERE * steps) + 1
    reaches = (np.minimum(np.floor(table[:, 0] * steps) + 1, size) for table in tables)
    counts = np.concatenate([np.diff(reach, prepend=0) for reach in reaches]).astype(np.intp)
    guides = np.repeat(np.arange(len(turns), dtype=np.uint32), counts).reshape(-1, size)
    return (turns, a, b, guides, steps), ends


@compiled
def _climb(
    blocks: Indices, tables: Tables, values: Floats, found: Indices, turns: Floats, count: int
) -> None:
    """Fill in each block's value and sector, for the first `count` columns of `values`."""
    ends, a, b, guides, steps = tables
    for block in range(len(blocks)):
        level, left, right = blocks[block, 0], blocks[block, 1], blocks[block, 2]
        place = np.uint64(len(blocks) + 1 + block)
        for i in range(count):
            x, y = values[left, i], values[right, i]
            height = y / (abs(x) + abs(y))
            turn = 1 + height if x >= 0 else 3 - height
            turns[i] = turn if turn <= 4 else _NOWHERE  # 0/0 lands here, as does any overflow
        for i in range(count):
            found[block, i] = np.int32(turns[i] * steps)
        for i in range(count):
            row = guides[level, found[block, i]]
            found[block, i] = row + (turns[i] >= ends[row])  # the common step, with no branch
        for i in range(count):
            row = np.uint64(found[block, i])
            while turns[i] >= ends[row]:
                found[block, i] = row = row + np.uint64(1)
            values[place, i] = a[row] * values[left, i] + b[row] * values[right, i]


@compiled
def _retrace(
    blocks: Indices, tables: Tables, values: Floats, found: Indices, notes: Indices, live: Indices
) -> None:
    """`_climb` with the sectors known: column i takes those in column live[i] of `notes`."""
    _, a, b, _, _ = tables
    for block in range(len(blocks)):
        left, right, place = blocks[block, 1], blocks[block, 2], np.uint64(len(blocks) + 1 + block)
        for i in range(len(live)):
            found[block, i] = row = notes[block, live[i]]
            values[place, i] = a[row] * values[left, i] + b[row] * values[right, i]


@compiled
def near(points: Floats, centres: Floats, reach: float) -> Indices:
    """The rows (centre, point) of the pairs that are no farther apart than `reach`."""
    columns, squares = points.T.copy(), np.empty(len(points))
    pairs, count = np.empty((len(centres) * len(points), 2), np.uint32), np.uint64(0)
    for centre in range(len(centres)):
        squares[:] = 0
        for axis in range(len(columns)):
            here = centres[centre, axis]
            for i in range(len(squares)):
                squares[i] += (here - columns[axis, i]) ** 2
        for i in range(len(squares)):
            pairs[count, 0], pairs[count, 1] = centre, i
            count += np.uint64(not squares[i] > reach * reach)
    return pairs[:count]


@compiled
def _leaves(points: Floats, centres: Floats, pairs: Indices, values: Floats) -> None:
    for i in range(len(pairs)):
        centre, point = pairs[i, 0], pairs[i, 1]
        for axis in range(points.shape[1]):
            values[axis, i] = centres[centre, axis] - points[point, axis]


@compiled
def forward(
    blocks: Indices,
    tables: Tables,
    profile: Floats,
    spacing: float,
    points: Floats,
    centres: Floats,
    pairs: Indices,
    memo: Indices,
    places: Floats,
    kernel: Floats,
) -> None:
    """For each of the pairs, fill in its place among the knots, and h there."""
    d, knots = points.shape[1], len(profile) - 1
    values, turns = np.empty((2 * d - 1, TILE)), np.empty(TILE)
    unkept = np.empty((d - 1, TILE), np.uint32)
    for number, start in enumerate(range(0, len(pairs), TILE)):
        tile = pairs[start : start + TILE]
        _leaves(points, centres, tile, values)
        notes = memo[number] if number < len(memo) else unkept
        _climb(blocks, tables, values, notes, turns, len(tile))
        for i in range(len(tile)):
            place = values[2 * d - 2, i] / spacing
            places[start + i] = place = max(place, 0.0) if place < knots else knots
            knot = min(int(place), knots - 1)
            rise = profile[knot + 1] - profile[knot]
            kernel[tile[i, 0], tile[i, 1]] = profile[knot] + (place - knot) * rise


@compiled
def backward(
    blocks: Indices,
    tables: Tables,
    profile: Floats,
    spacing: float,
    points: Floats,
    centres: Floats,
    pairs: Indices,
    memo: Indices,
    places: Floats,
    d_kernel: Floats,
    d_centres: Floats,
    d_rows: Floats,
    d_profile: Floats,
) -> None:
    """Add to the gradients of the centres, of each sector's (a, b) and of the profile's values."""
    d, knots, (_, a, b, _, _) = points.shape[1], len(profile) - 1, tables
    values, d_values = np.empty((2 * d - 1, TILE)), np.empty((2 * d - 1, TILE))
    found, turns = np.empty((d - 1, TILE), np.uint32), np.empty(TILE)
    tile, live = np.empty((TILE, 2), np.uint32), np.empty(TILE, np.uint32)
    for number, start in enumerate(range(0, len(pairs), TILE)):
        count = 0
        for pair in range(start, min(start + TILE, len(pairs))):
            centre, point = pairs[pair, 0], pairs[pair, 1]
            place, gradient = places[pair], d_kernel[centre, point]
            knot = min(int(place), knots - 1)
            d_profile[knot] += gradient * (knot + 1 - place)
            d_profile[knot + 1] += gradient * (place - knot)
            tile[count, 0], tile[count, 1], live[count] = centre, point, pair - start
            d_values[2 * d - 2, count] = gradient * (profile[knot + 1] - profile[knot]) / spacing
            # Where h is flat nothing flows further. The learned norm decides that, not ‖·‖.
            count += (place > 0) & (place < knots) & (gradient != 0)
        _leaves(points, centres, tile[:count], values)
        if number < len(memo):
            _retrace(blocks, tables, values, found, memo[number], live[:count])
        else:
            _climb(blocks, tables, values, found, turns, count)
        for block in range(d - 2, -1, -1):
            left, right, above = blocks[block, 1], blocks[block, 2], np.uint64(d + block)
            for i in range(count):
                row, gradient = found[block, i], d_values[above, i]
                d_left, d_right = gradient * a[row], gradient * b[row]
                d_a = d_rows[row, 0] + gradient * values[left, i]
                d_b = d_rows[row, 1] + gradient * values[right, i]
                d_rows[row, 0], d_rows[row, 1] = d_a, d_b
                d_values[left, i], d_values[right, i] = d_left, d_right
        for i in range(count):
            centre = tile[i, 0]
            for axis in range(d):
                d_centres[centre, axis] += d_values[axis, i]
