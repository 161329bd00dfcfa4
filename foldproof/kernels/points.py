"""Read a user's points, one a row: from an array, a text table or a .npy file."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from foldproof.errors import InputError, TooLargeError
from foldproof.files import reading
from foldproof.files.delimited import read_numbers
from foldproof.kernels.evaluation import as_points
from foldproof.numbers.interval import Floats

MAX_POINTS = 4000
MAX_BYTES = 32 * 2**20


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
