"""Kernel ridge regression on the class indicators Y, and its exact leave-one-out loss.

With A = (K + 1 + ridge/weights)⁻¹ and α = A·Y, the scores are (K + 1)·α, and row i's scores from
all the other rows are Y_i − α_i / A_ii. So one inverse judges every row as an unseen one. That loss
is smooth, and far less noisy than a count of cross-validated errors.
"""

import numpy as np
from scipy.linalg import cho_solve, lapack

from foldproof.drkn.rows import Rows
from foldproof.network.core import Floats


def solve(kernel: Floats, rows: Rows, ridge: float) -> Floats:
    """2α, so that (K + 1)·2α − 1 aims at ±1, as an SVM's scores do."""
    return 2 * cho_solve((cholesky(kernel, rows, ridge), True), indicators(rows))


def left_out_loss(kernel: Floats, rows: Rows, ridge: float) -> float:
    """The weighted mean of the squared errors, each from a fit without its row."""
    root, _ = lapack.dtrtri(cholesky(kernel, rows, ridge), lower=1, overwrite_c=1)
    alphas, own = root.T @ (root @ indicators(rows)), np.einsum("ij,ij->j", root, root)
    return float(rows.shares @ ((alphas**2).sum(axis=1) / own**2))


def indicators(rows: Rows) -> Floats:
    return np.eye(rows.targets.max() + 1)[rows.targets]


def ridges(rows: Rows, ridge: float) -> Floats:
    """Each row's own: a heavy row is fitted more closely. The floor keeps its square finite."""
    return ridge / np.maximum(rows.weights, 1e-30)


def cholesky(kernel: Floats, rows: Rows, ridge: float) -> Floats:
    """The lower triangle L for which L·Lᵀ = A⁻¹."""
    system = kernel.T + 1  # in Fortran's order, for LAPACK to overwrite
    system[np.diag_indices(len(rows))] += ridges(rows, ridge) + 1e-6
    return lapack.dpotrf(system, lower=1, overwrite_a=1)[0]
