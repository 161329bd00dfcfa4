"""Read where a kernel is asked about: on a box, or on the user's points."""

from __future__ import annotations

import math
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from foldproof.arguments import Real
from foldproof.errors import InputError, TooLargeError
from foldproof.files import reading
from foldproof.files.delimited import read_numbers
from foldproof.numbers.exact import round_down, round_up
from foldproof.numbers.interval import Floats
from foldproof.targets import Box, Domain, Space

DomainLike = str | Sequence[Real] | Domain
"""A Box or Space, "all", or the range of every coordinate: a pair, or text such as "0,inf"."""

LINE = (-math.inf, math.inf)
MAX_POINTS = 4000
MAX_BYTES = 32 * 2**20


def read_domain(given: DomainLike, d: int, name: str = "domain") -> Box:
    """The domain as a box in ℝ^d. A box with one side gives that side to every coordinate."""
    ends: Any = given.split(",") if isinstance(given, str) else given
    if isinstance(given, str) and given.strip() == "all":
        ends = Space()
    if hasattr(ends, "__len__"):
        if len(ends) != 2:
            raise InputError(f"{name}={given!r} is no range; give its two ends, as in 0,1")
        ends = Box(ends)
    if getattr(ends, "sphere", True):
        raise InputError(f"{name}={given} is no range or box; give its two ends, as in 0,1")
    sides = getattr(ends, "sides", (LINE,))
    if len(sides) not in (1, d):
        raise InputError(f"the box has {len(sides)} sides, but d={d}; match them")
    if any(1e100 < abs(end) < math.inf for side in sides for end in side):
        raise InputError(f"an end of the {name} is out of range; keep it within ±1e100")
    if any(round_up(low) >= round_down(high) for low, high in sides if math.isfinite(high - low)):
        raise InputError(f"the {name} is empty or a point; give its low end first")
    return Box(*sides * (d // len(sides)))


def inner_ends(box: Box) -> tuple[Floats, Floats]:
    """For each coordinate, the outermost floats that lie in the box."""
    ends = {
        (low, high): (
            round_up(low) if math.isfinite(low) else low,
            round_down(high) if math.isfinite(high) else high,
        )
        for low, high in set(box.sides)
    }
    low, high = np.array([ends[side] for side in box.sides]).T
    return low, high


def read_points(points: Any) -> Floats:
    """The points as an (n, d) array. A flat list is points on the line."""
    if not isinstance(points, str | PathLike):
        return _rows(points)
    is_text = Path(points).suffix.lower() != ".npy"
    with reading(points):
        if Path(points).stat().st_size > MAX_BYTES:
            raise TooLargeError(f"it is larger than {MAX_BYTES >> 20} MB; give a sample of it")
    table = read_numbers(points, MAX_POINTS) if is_text else None
    with reading(points):
        return _rows(table if is_text else _array(points))


def as_points(points: Any) -> Floats:
    """Points as the rows of a matrix of finite floats."""
    try:
        given = np.asarray(points.toarray() if scipy.sparse.issparse(points) else points)
        if np.iscomplexobj(given):
            raise TypeError("some are complex")
        matrix = given.astype(float)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"points must be an array of real numbers: {error}") from None
    if matrix.ndim != 2 or not matrix.shape[1]:
        raise InputError(f"points have shape {matrix.shape}; give shape (n, d), one point a row")
    if not np.isfinite(matrix).all():
        row = np.argwhere(~np.isfinite(matrix))[0, 0] + 1
        raise InputError(f"point {row} holds nan or infinity; every coordinate must be finite")
    return matrix


def _array(path: Any) -> Floats:
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        raise InputError(f"it is no array of numbers ({error}); save one with numpy.save") from None


def _rows(points: Any) -> Floats:
    try:
        flat = np.ndim(points) == 1
    except ValueError:
        raise InputError("the points differ in length; give shape (n, d), one a row") from None
    matrix = as_points(np.reshape(points, (-1, 1)) if flat else points)
    if not len(matrix):
        raise InputError("there are no points; give at least one")
    if len(matrix) > MAX_POINTS:
        raise TooLargeError(f"{len(matrix):,} points are too many; give at most {MAX_POINTS:,}")
    return matrix
