"""Point sets on which kernels that are not positive definite tend to fail.

A failure is a frequency of the wrong sign. A grid picks one frequency out in few dimensions, and
nested shells of a simplex or a cross-polytope do so in many, with O(d) points.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from foldproof.numbers.interval import Floats

WIDEST = 128
"""The most dimensions that a regular shape spans."""
_LADDER = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, WIDEST)


def grid(side: int, k: int) -> Floats:
    """side^k points at spacing 1, one of them the origin."""
    return np.array(list(product(range(side), repeat=k)), dtype=float) - side // 2


def hexagonal(radius: float) -> Floats:
    points = grid(4 * int(radius) + 3, 2) @ np.array([[1, 0], [0.5, np.sqrt(0.75)]])
    return points[np.hypot(*points.T) <= radius]


def cross_polytope(k: int) -> Floats:
    return np.concatenate([np.eye(k), -np.eye(k)]) + 0.0


def simplex(k: int) -> Floats:
    """k + 1 unit vectors of ℝ^k at equal angles."""
    corners = np.concatenate([np.eye(k), np.full((1, k), (1 - np.sqrt(k + 1)) / k)])
    corners -= corners.mean(axis=0)
    return corners / np.linalg.norm(corners[0])


def shells(shape: Floats, *radii: float) -> Floats:
    """The origin, and a copy of the shape at each radius."""
    return np.concatenate([np.zeros_like(shape[:1]), *(radius * shape for radius in radii)])


def shapes(d: int, random: np.random.Generator) -> list[Floats]:
    """Sets of at most d columns, whose neighbours are about 1 apart, the smallest first."""
    return sorted(_shapes(d, random), key=len)


def _shapes(d: int, random: np.random.Generator) -> Iterator[Floats]:
    yield from (grid(side, 1) for side in (1, 2, 3, 5, 9, 24, 96))
    yield from (random.normal(size=(n, d)) * np.sqrt(n ** (2 / d) / d) / 2 for n in (6, 20, 64))
    if d >= 2:
        yield from (grid(side, 2) for side in (2, 3, 5, 8, 14))
        yield from (hexagonal(radius) for radius in (2.1, 3.7, 7.1))
        direction = random.normal(size=(1, d))
        yield from (grid(side, 1) @ direction / np.linalg.norm(direction) for side in (3, 12))
    if d >= 3:
        yield from (grid(side, 3) for side in (2, 3, 4, 6))
    yield from (grid(side, k) for side, k in ((3, 4), (4, 4), (3, 5), (2, 4), (2, 6)) if k <= d)
    for k in sorted({min(k, d) for k in _LADDER} - {1}):
        yield from (cross_polytope(k), shells(cross_polytope(k), 1), shells(simplex(k), 1))
        yield from (shells(simplex(k), 1, 2, -2), shells(cross_polytope(k), 1, 2))
