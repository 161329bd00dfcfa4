"""The two distances of an SVM's kernel: Σ|difference|^power, with power 1 or 2."""

import numpy as np
from scipy.spatial.distance import cdist

from foldproof.drkn.model.sector_tables import compiled
from foldproof.network.core import Floats

POWERS = {"laplacian": 1, "gaussian": 2}
"""The kernel of each name is exp(−Σ|difference|^power)."""
_TILE = 256


def distances(a: Floats, b: Floats, power: int) -> Floats:
    """One for each row of a and each row of b."""
    return (
        cdist(a, b, "sqeuclidean") if power == 2 else _cityblock(np.array(a, order="C"), b.copy())
    )


def gram(a: Floats, b: Floats, power: int) -> Floats:
    """The kernel at those pairs."""
    values = distances(a, b, power)
    return np.exp(np.negative(values, out=values), out=values)


@compiled
def _cityblock(a: Floats, b: Floats) -> Floats:
    """SciPy's goes pair by pair. This goes a tile of pairs at a time, in vector instructions."""
    result = np.empty((len(a), len(b)))
    for start in range(0, len(b), _TILE):
        columns = b[start : start + _TILE].T.copy()
        sums = np.empty(columns.shape[1])
        for row in range(len(a)):
            sums[:] = 0
            for axis in range(len(columns)):
                here = a[row, axis]
                for i in range(len(sums)):
                    sums[i] += abs(here - columns[axis, i])
            for i in range(len(sums)):
                result[row, start + i] = sums[i]
    return result


@compiled
def weighted_terms(x: Floats, weights: Floats, power: int) -> Floats:
    """For each feature k, Σ weights[i, j]·|x[i, k] − x[j, k]|^power over the pairs with j < i."""
    sums = np.zeros(x.shape[1])
    for i in range(len(x)):
        for j in range(i):
            weight = weights[i, j]
            for k in range(len(sums)):
                gap = abs(x[i, k] - x[j, k])
                sums[k] += weight * (gap if power == 1 else gap * gap)
    return sums
