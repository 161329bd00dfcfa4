"""Kernel ridge regression on the rows' aims Y, and its exact leave-one-out loss.

With A = (K + 1 + ridge/weights)⁻¹ and α = A·Y, the scores are (K + 1)·α, and the scores of a group
g of rows, from all the other rows, are Y_g − (A_gg)⁻¹·α_g. So one inverse judges every group as an
unseen one. That loss is smooth, and far less noisy than a count of cross-validated errors.
So a scale for each feature is learned by descent on it, and gains nothing by helping to memorise.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve, lapack
from scipy.sparse import csr_array

from foldproof.drkn.data.target_rows import NumberRows, TargetRows
from foldproof.drkn.model.distances import gram, weighted_terms
from foldproof.network.core import Floats

STEPS, BATCH, RATE = 30, 700, 0.2
PRIOR = 3.0
"""The scales' logarithms are drawn together as by a normal prior with 1/PRIOR for its variance."""


def solve(kernel: Floats, rows: TargetRows, ridge: float) -> Floats:
    """The α for which the scores are (K + 1)·α + rows.base."""
    return cho_solve((_cholesky(kernel, rows, ridge), True), rows.aims - rows.base)


def left_out_loss(kernel: Floats, rows: TargetRows, ridge: float) -> float:
    """The weighted mean of the squared errors, each from a fit without its row's group."""
    root = _root(kernel, rows, ridge)
    misses = _inverse_blocks(root, rows) @ (root.T @ (root @ _unit_aims(rows)))
    return float(rows.shares @ (misses**2).sum(axis=1))


def loss_and_slopes(kernel: Floats, rows: TargetRows, ridge: float) -> tuple[float, Floats, float]:
    """`left_out_loss`, and its slopes by the kernel's entries and by the ridge's logarithm."""
    root = _root(kernel, rows, ridge)
    A, blocks = root.T @ root, _inverse_blocks(root, rows)
    alphas = A @ _unit_aims(rows)
    misses = blocks @ alphas
    d_alphas = blocks @ (2 * rows.shares[:, None] * misses)
    d_blocks = (blocks != 0) * (d_alphas @ misses.T)
    d_kernel = A @ (d_blocks @ A) - (A @ d_alphas) @ alphas.T
    loss = float(rows.shares @ (misses**2).sum(axis=1))
    return loss, d_kernel, float(d_kernel.diagonal() @ _ridges(rows, ridge))


def _unit_aims(rows: TargetRows) -> Floats:
    """0 and 1 for classes. Numbers get the same variance as two even classes have."""
    return (rows.aims - rows.base) / (2 * rows.spread)


def _ridges(rows: TargetRows, ridge: float) -> Floats:
    """Each row's own: a heavy row is fitted more closely. The floor keeps its square finite."""
    return ridge / np.maximum(rows.weights, 1e-30)


def _cholesky(kernel: Floats, rows: TargetRows, ridge: float) -> Floats:
    """The lower triangle L for which L·Lᵀ = A⁻¹."""
    system = kernel.T + 1  # in Fortran's order, for LAPACK to overwrite
    system[np.diag_indices(len(rows))] += _ridges(rows, ridge) + 1e-6
    return lapack.dpotrf(system, lower=1, overwrite_a=1)[0]


def _root(kernel: Floats, rows: TargetRows, ridge: float) -> Floats:
    """The R for which Rᵀ·R = A."""
    return lapack.dtrtri(_cholesky(kernel, rows, ridge), lower=1, overwrite_c=1)[0]


def _inverse_blocks(root: Floats, rows: TargetRows) -> csr_array:
    """(A_gg)⁻¹ for each group, in its place in one matrix. Groups of one size go together."""
    order = np.argsort(rows.groups, kind="stable")
    sizes = np.bincount(rows.groups)[rows.groups[order]]
    total = csr_array(root.shape)
    for size in np.unique(sizes):
        members = order[sizes == size].reshape(-1, size)
        columns = root.T[members]
        blocks = np.linalg.inv(columns @ columns.mT)
        places = np.repeat(members, size), np.tile(members, size).ravel()
        total += csr_array((blocks.ravel(), places), shape=root.shape)
    return total


@dataclass(frozen=True, eq=False)
class Metric:
    """The kernel exp(−Σ_k gammas[k]·|difference in feature k|^power), and how well it did."""

    power: int
    gammas: Floats
    ridge: float
    loss: float


def learn_scales(rows: TargetRows, power: int, seed: int, *, apart: bool = True) -> Metric:
    """Descend on random batches of standardised rows. Without `apart`, all share one scale."""
    rng, d = np.random.RandomState(seed), rows.X.shape[1]
    # The logarithms of: each feature's share, the common γ, and the ridge.
    logs = np.concatenate([np.zeros(d), np.log([1.5 / d, 0.1])])
    mean, square, losses = np.zeros(d + 2), np.zeros(d + 2), []
    for step in range(1, STEPS + 1):
        batch = rows.sample(BATCH, rng)
        gammas, ridge = np.exp(logs[:d] + logs[d]), np.exp(logs[-1])
        loss, by_gamma, by_ridge = loss_and_gradient(batch, power, gammas, ridge)
        if isinstance(rows, NumberRows):
            # Noise can have any size, so this is the slope of log(loss)/2, a normal likelihood's.
            by_gamma, by_ridge = by_gamma / (2 * loss + 1e-12), by_ridge / (2 * loss + 1e-12)
        shares = apart * (by_gamma - by_gamma.mean() + PRIOR * logs[:d] / len(rows))
        gradient = np.concatenate([shares, [by_gamma.sum(), by_ridge]])
        # Adam, with one size for all the shares: a feature that the loss ignores must not drift.
        sizes = np.concatenate([np.full(d, np.mean(shares**2)), gradient[d:] ** 2])
        mean, square = 0.8 * mean + 0.2 * gradient, 0.95 * square + 0.05 * sizes
        way = mean / (1 - 0.8**step) / (np.sqrt(square / (1 - 0.95**step)) + 1e-12)
        logs -= RATE * min(1, 2 - 2 * (step - 1) / STEPS) * np.clip(way, -3, 3)
        losses.append(loss)
    gammas, ridge = np.exp(logs[:d] + logs[d]), float(np.exp(logs[-1]))
    return Metric(power, gammas, ridge, float(np.mean(losses[-STEPS // 3 :])))


def loss_and_gradient(
    rows: TargetRows, power: int, gammas: Floats, ridge: float
) -> tuple[float, Floats, float]:
    """`left_out_loss`, and its slopes by the logarithms of the gammas and of the ridge."""
    x = np.ascontiguousarray(rows.X * gammas ** (1 / power))
    kernel = gram(x, x, power)
    loss, d_kernel, by_ridge = loss_and_slopes(kernel, rows, ridge)
    by_gamma = weighted_terms(x, np.ascontiguousarray(-(d_kernel + d_kernel.T) * kernel), power)
    return loss, by_gamma, by_ridge
