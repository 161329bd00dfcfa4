"""The hot loops: every (centre, row) pair through the sector tables, forward and backward.

One centre and a tile of rows go through the tree together, so their values stay in the cache.
Forward notes each block's sector for as many centres as `memo` has room for, and backward looks up
the others again. Indices are unsigned because Numba then leaves out its test for negative ones.
"""

import numpy as np
from numpy.typing import NDArray

from foldproof.drkn.sectors import Sectors, compiled
from foldproof.network.core import Floats

Indices = NDArray[np.uint32]

TILE = 64
_NOWHERE = 4.001
"""The turn given to the origin. It falls in the table's last row."""


Tables = tuple[Floats, Floats, Floats, Indices, float]
"""(ends, a, b, guides, steps). The first three are the columns of every level's table, end to end.
A unit of the turn has `steps` equal steps, and a level's guide has the first row to reach each.
It is no class of ours, since Numba's cache would keep that class's name from release to release."""


def join(levels: list[Sectors]) -> tuple[Tables, NDArray[np.int64]]:
    """The tables, and the row at which each level's ends."""
    tables = [level.table for level in levels]
    ends = np.cumsum([len(table) for table in tables])
    steps = float(2 ** max(map(len, tables)).bit_length())
    rows = np.concatenate(tables)
    guides = np.empty((len(levels), int(_NOWHERE * steps) + 1), np.uint32)
    _guide(rows, steps, guides)
    turns, a, b = rows.T.copy()
    return (turns, a, b, guides, steps), ends


@compiled
def _guide(rows: Floats, steps: float, guides: Indices) -> None:
    level, done = 0, 0
    for row in range(len(rows)):
        last = rows[row, 0] == np.inf
        reach = guides.shape[1] if last else int(rows[row, 0] * steps) + 1
        for step in range(done, reach):
            guides[level, step] = row
        level, done = (level + 1, 0) if last else (level, reach)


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
def forward(
    blocks: Indices,
    tables: Tables,
    profile: Floats,
    spacing: float,
    columns: Floats,
    centres: Floats,
    memo: Indices,
    places: Floats,
    kernel: Floats,
    reach: float,
) -> None:
    """For each centre and each point (a column), fill in its place among the knots, and h there.

    A point that is farther than `reach` from the centre is known to lie past the last knot.
    """
    d, knots = len(columns), len(profile) - 1
    values, turns = np.empty((2 * d - 1, TILE)), np.empty(TILE)
    unkept, near = np.empty((d, TILE), np.uint32), np.empty(TILE, np.uint32)
    squares = np.empty(TILE)
    for tile, start in enumerate(range(0, columns.shape[1], TILE)):
        width = min(TILE, columns.shape[1] - start)
        for centre in range(len(centres)):
            squares[:] = 0
            for axis in range(d):
                here = centres[centre, axis]
                for i in range(width):
                    values[axis, i] = gap = here - columns[axis, np.uint64(start + i)]
                    squares[i] += gap * gap
            count = 0
            for i in range(width):
                places[centre, start + i], kernel[centre, start + i] = knots, profile[knots]
                near[count] = i
                count += not squares[i] > reach * reach
            if count < width:
                for axis in range(d):
                    for i in range(count):
                        values[axis, i] = values[axis, near[i]]
            notes = memo[centre, tile] if centre < len(memo) else unkept
            _climb(blocks, tables, values, notes, turns, count)
            for i in range(count):
                notes[d - 1, near[i]] = i  # the column in which this point's sectors are noted
                place = values[2 * d - 2, i] / spacing
                place = max(place, 0.0) if place < knots else knots
                knot = min(int(place), knots - 1)
                rise = profile[knot + 1] - profile[knot]
                places[centre, start + near[i]] = place
                kernel[centre, start + near[i]] = profile[knot] + (place - knot) * rise


@compiled
def backward(
    blocks: Indices,
    tables: Tables,
    profile: Floats,
    spacing: float,
    columns: Floats,
    centres: Floats,
    memo: Indices,
    places: Floats,
    d_kernel: Floats,
    d_centres: Floats,
    d_rows: Floats,
    d_profile: Floats,
) -> None:
    """Add to the gradients of the centres, of each sector's (a, b) and of the profile's values."""
    d, knots, (_, a, b, _, _) = len(columns), len(profile) - 1, tables
    values, d_values = np.empty((2 * d - 1, TILE)), np.empty((2 * d - 1, TILE))
    found, turns = np.empty((d - 1, TILE), np.uint32), np.empty(TILE)
    live = np.empty(TILE, np.uint32)
    for tile, start in enumerate(range(0, columns.shape[1], TILE)):
        for centre in range(len(centres)):
            count = 0
            for point in range(start, min(start + TILE, columns.shape[1])):
                place, gradient = places[centre, point], d_kernel[centre, point]
                knot = min(int(place), knots - 1)
                d_profile[knot] += gradient * (knot + 1 - place)
                d_profile[knot + 1] += gradient * (place - knot)
                # Where h is flat nothing flows further. The learned norm decides that, not ‖·‖.
                if 0 < place < knots and gradient != 0:
                    live[count] = point - start
                    slope = (profile[knot + 1] - profile[knot]) / spacing
                    d_values[2 * d - 2, count] = gradient * slope
                    count += 1
            for axis in range(d):
                here = centres[centre, axis]
                for i in range(count):
                    values[axis, i] = here - columns[axis, np.uint64(start + live[i])]
            if centre < len(memo):
                for i in range(count):
                    live[i] = memo[centre, tile, d - 1, live[i]]
                _retrace(blocks, tables, values, found, memo[centre, tile], live[:count])
            else:
                _climb(blocks, tables, values, found, turns, count)
            for block in range(d - 2, -1, -1):
                left, right, above = blocks[block, 1], blocks[block, 2], np.uint64(d + block)
                to_left = to_right = 0.0
                for i in range(count):
                    row, gradient = found[block, i], d_values[above, i]
                    d_left, d_right = gradient * a[row], gradient * b[row]
                    d_a = d_rows[row, 0] + gradient * values[left, i]
                    d_b = d_rows[row, 1] + gradient * values[right, i]
                    d_rows[row, 0], d_rows[row, 1] = d_a, d_b
                    d_values[left, i], d_values[right, i] = d_left, d_right
                    to_left, to_right = to_left + d_left, to_right + d_right
                if left < d:
                    d_centres[centre, left] += to_left
                if right < d:
                    d_centres[centre, right] += to_right
