"""Compile a block to a table, and take gradients back from the table to the block's weights.

A block has no biases, so it is linear on angular sectors: a·x + b·y, with one (a, b) a sector.
Each fold cuts the sectors of the one before it where a unit changes sign, so the sectors form a
tree. A node holds the 2×2 matrix that takes its sector through the folds so far; the leaves are the
table. Both directions visit each node once, about 2·2^folds in all.

Directions are measured along the diamond |x| + |y| = 1, by a turn t in [0, 4] that starts at
(0, −1). On each side the point is linear in t, so no trigonometry is needed.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from foldproof.errors import TooLargeError
from foldproof.network.core import Floats


def compiled(function: Callable[..., Any]) -> Any:
    """Numba's version, kept on disk if there is a folder that Numba can write to."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # there is none, so every run compiles
        return njit(**options)(function)


MAX_NODES = 2**20
_SLIVER = 1e-14
"""A narrower sector joins its neighbour. A block is continuous, so this is a rounding error."""


class SectorTable(NamedTuple):
    """One block's tree. The nodes after k folds are those from first[k] to first[k + 1]."""

    first: NDArray[np.int64]
    turns: Floats
    """Where each node's sector starts and ends."""
    maps: Floats
    parents: NDArray[np.int32]
    masks: NDArray[np.uint8]
    """Which of the fold's four units are on, as bits."""

    @property
    def table(self) -> Floats:
        """Rows (end, a, b), and a last one of zeros for the origin, which has no direction."""
        leaves = slice(*self.first[-2:])
        rows = np.column_stack([self.turns[leaves, 1], self.maps[leaves, 0]])
        rows[-1, 0] = np.nextafter(4, 5)
        return np.vstack([rows, [np.inf, 0, 0]])

    @property
    def least_stretch(self) -> float:
        """The least of block(p)/‖p‖, if that is positive. On a sector it is at one of the ends."""
        leaves = slice(*self.first[-2:])
        turn, (a, b) = self.turns[leaves, 1], self.maps[leaves, 0].T
        y = np.where(turn <= 2, turn - 1, 3 - turn)
        x = np.where(turn <= 2, 1, -1) * (1 - abs(y))
        return float(np.min((a * x + b * y) / np.hypot(x, y)))


_ON = (np.arange(16)[:, None] >> np.arange(4) & 1).astype(float)


def _fold_maps(up: Floats, down: Floats) -> Floats:
    """down·diag(mask)·up, for each fold and each of the 16 masks."""
    return (down[:, None] * _ON[:, None]) @ up[:, None]


def split(up: Floats, down: Floats) -> SectorTable:
    """The sectors of the block with these folds."""
    room = 4 * 2 ** len(up)
    while room <= MAX_NODES:
        sectors = SectorTable(
            np.zeros(len(up) + 2, np.int64),
            np.empty((room, 2)),
            np.empty((room, 2, 2)),
            np.empty(room, np.int32),
            np.empty(room, np.uint8),
        )
        if _split(up, _fold_maps(up, down), *sectors):
            return sectors
        room *= 4
    raise TooLargeError(f"a block has over {MAX_NODES:,} sectors; use fewer folds")


def gradients(
    sectors: SectorTable, up: Floats, down: Floats, d_table: Floats
) -> tuple[Floats, Floats]:
    """The gradients of (up, down), from that of each sector's (a, b)."""
    d_maps = np.zeros((sectors.first[-1], 2, 2))
    d_maps[sectors.first[-2] :, 0] = d_table[:-1]
    d_folds = np.zeros((len(up), 16, 2, 2))
    first, _, maps, parents, masks = sectors
    _pull_back(_fold_maps(up, down), first, maps, parents, masks, d_maps, d_folds)
    by_unit = np.einsum("mu,fmij->fuij", _ON, d_folds)
    return np.einsum("fiu,fuij->fuj", down, by_unit), np.einsum("fuij,fuj->fiu", by_unit, up)


@compiled
def _direction(turn: float) -> tuple[float, float]:
    return (1 - abs(turn - 1), turn - 1) if turn <= 2 else (abs(3 - turn) - 1, 3 - turn)


@compiled
def _split(
    up: Floats,
    folds: Floats,
    first: NDArray[np.int64],
    turns: Floats,
    maps: Floats,
    parents: NDArray[np.int32],
    masks: NDArray[np.uint8],
) -> bool:
    """Fill the tree, or return False if it needs more room."""
    for side in range(4):
        turns[side, 0], turns[side, 1] = side, side + 1
        maps[side, 0, 0], maps[side, 0, 1], maps[side, 1, 0], maps[side, 1, 1] = 1, 0, 0, 1
    count = first[1] = 4
    cuts = np.empty(4)
    for fold in range(len(up)):
        for node in range(first[fold], first[fold + 1]):
            if count + 5 > len(turns):
                return False
            start, end = turns[node, 0], turns[node, 1]
            a, b, c, e = maps[node, 0, 0], maps[node, 0, 1], maps[node, 1, 0], maps[node, 1, 1]
            (x0, y0), (x1, y1) = _direction(start), _direction(end)
            mask = 0
            for unit in range(4):
                u = up[fold, unit, 0] * a + up[fold, unit, 1] * c
                v = up[fold, unit, 0] * b + up[fold, unit, 1] * e
                before, after = u * x0 + v * y0, u * x1 + v * y1
                mask |= (before > 0) << unit
                crosses = (before > 0) != (after > 0)
                cuts[unit] = start + (end - start) * before / (before - after) if crosses else 9.0
            while start < end:
                stop = end
                for unit in range(4):
                    if cuts[unit] <= start + _SLIVER:
                        mask ^= 1 << unit
                        cuts[unit] = 9.0
                    elif cuts[unit] < min(stop, end - _SLIVER):
                        stop = cuts[unit]
                for i in range(2):
                    maps[count, i, 0] = folds[fold, mask, i, 0] * a + folds[fold, mask, i, 1] * c
                    maps[count, i, 1] = folds[fold, mask, i, 0] * b + folds[fold, mask, i, 1] * e
                turns[count, 0], turns[count, 1] = start, stop
                parents[count], masks[count] = node, mask
                count, start = count + 1, stop
        first[fold + 2] = count
    return True


@compiled
def _pull_back(
    folds: Floats,
    first: NDArray[np.int64],
    maps: Floats,
    parents: NDArray[np.int32],
    masks: NDArray[np.uint8],
    d_maps: Floats,
    d_folds: Floats,
) -> None:
    """Reverse maps[node] = folds[fold, mask] @ maps[parent], from the leaves to the roots."""
    for fold in range(len(folds) - 1, -1, -1):
        for node in range(first[fold + 1], first[fold + 2]):
            parent, mask = parents[node], masks[node]
            for i in range(2):
                u, v = d_maps[node, i, 0], d_maps[node, i, 1]
                for j in range(2):
                    d_folds[fold, mask, i, j] += u * maps[parent, j, 0] + v * maps[parent, j, 1]
                    d_maps[parent, j, 0] += folds[fold, mask, i, j] * u
                    d_maps[parent, j, 1] += folds[fold, mask, i, j] * v
