"""Honest splits. A row tests nothing if its copy was trained on, or its id gives it away."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from foldproof.errors import InputError
from foldproof.network.core import Floats

Places = NDArray[np.intp]

BY_CHANCE = 5
"""Equal rows are no copies if independent columns would give more than so many of them.

Then the features are coarse, as a few yes-or-no answers are, and new rows will repeat these too.
"""


def grouped(X: Floats, named: ArrayLike | None = None) -> Places:
    """Each row's group, numbered in order. Copies share one, and so do rows with one name."""
    copies = _copies(X)
    if named is None:
        return copies
    names, _ = pd.factorize(np.asarray(named))
    if (names < 0).any():
        raise InputError("groups has missing values; give every row a group")
    links = coo_array((np.ones(len(X)), (copies, len(X) + names)), shape=(2 * len(X),) * 2)
    groups, _ = pd.factorize(connected_components(links, directed=False)[1][copies])
    if not groups.any():
        raise InputError(
            "the groups, with the copies that link them, put all the rows together, so none "
            "could be left out to judge a fit; give two groups or more"
        )
    return groups


def _copies(X: Floats) -> Places:
    equal, expected = np.zeros(len(X), np.intp), np.full(len(X), float(len(X)))
    for column in X.T:
        if (gaps := np.isnan(column)).any():  # they will be filled, which can make rows equal
            column = np.where(gaps, np.median(column[~gaps]), column)
        _, values, counts = np.unique(column, return_inverse=True, return_counts=True)
        equal, distinct = pd.factorize(equal * len(counts) + values)
        if len(distinct) == len(X):
            return equal
        expected *= counts[values] / len(X)
    apart = (expected > BY_CHANCE) | (len(distinct) == 1)
    return pd.factorize(np.where(apart, len(X) + np.arange(len(X)), equal))[0]


def is_leaking_id(values: Floats, targets: NDArray[Any]) -> bool | None:
    """Whether a column just numbers rows that were sorted by their classes, or by float targets.

    It would give away the target of every test row, and say nothing of a new one. None is for a
    column that rises with the classes but has ties or fractions, and so may be a measurement.
    """
    steps, distinct = np.diff(values), len(np.unique(values))
    rising, whole = (steps >= 0).all() or (steps <= 0).all(), (values % 1 == 0).all()
    is_id = whole and distinct == len(values) and (rising or np.ptp(values) == distinct - 1)
    if distinct < 10 or not (rising or is_id):
        return False
    ordered = targets if rising else targets[np.argsort(values)]
    if targets.dtype == float:
        return bool(is_id and ((np.diff(ordered) >= 0).all() or (np.diff(ordered) <= 0).all()))
    changes, counts = np.sum(ordered[1:] != ordered[:-1]), np.unique_counts(targets).counts
    by_chance = len(targets) - np.sum(counts**2) / len(targets)
    if is_id:
        return bool(changes < max(len(counts), by_chance / 4))
    return None if changes < len(counts) < distinct / 2 else False


def held_out(
    strata: NDArray[Any], groups: Places, count: int, rng: np.random.RandomState
) -> NDArray[np.bool_]:
    """Random groups of about `count` rows in all, spread evenly over the strata.

    No stratum loses its last group.
    """
    _, first_rows, groups, sizes = np.unique_all(groups)
    order = rng.permutation(len(sizes))
    turn, depth = np.argsort(order), np.empty(len(sizes))
    for name in np.unique(strata):
        own = order[strata[first_rows[order]] == name]
        depth[own] = np.arange(len(own)) / (len(own) - 0.5)
    for name in np.unique(strata):
        depth[order[turn[groups[strata == name]].min()]] = -1
    queue = order[np.argsort(-depth[order], kind="stable")]
    queue = queue[depth[queue] >= 0]
    fits = np.cumsum(sizes[queue]) - sizes[queue] / 2 <= count
    fits[:1] = count > 0
    return np.isin(groups, queue[fits])
