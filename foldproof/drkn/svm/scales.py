"""Learn a scale for each feature, by descent on the leave-one-out loss of ridge regression.

That loss scores every row as an unseen one, so a scale gains nothing by helping to memorise.
"""

from dataclasses import dataclass

import numpy as np

from foldproof.drkn.data.target_rows import NumberRows, TargetRows
from foldproof.drkn.model.distances import gram, weighted_terms
from foldproof.drkn.svm.ridge import loss_and_slopes
from foldproof.network.core import Floats

STEPS, BATCH, RATE = 30, 700, 0.2
PRIOR = 3.0
"""The scales' logarithms are drawn together as by a normal prior with 1/PRIOR for its variance."""


@dataclass(frozen=True, eq=False)
class Metric:
    """The kernel exp(−Σ_k gammas[k]·|difference in feature k|^power), and how well it did."""

    power: int
    gammas: Floats
    ridge: float
    loss: float


def learn(rows: TargetRows, power: int, seed: int, *, apart: bool = True) -> Metric:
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
    """`ridge.left_out_loss`, and its slopes by the logarithms of the gammas and of the ridge."""
    x = np.ascontiguousarray(rows.X * gammas ** (1 / power))
    kernel = gram(x, x, power)
    loss, d_kernel, by_ridge = loss_and_slopes(kernel, rows, ridge)
    by_gamma = weighted_terms(x, np.ascontiguousarray(-(d_kernel + d_kernel.T) * kernel), power)
    return loss, by_gamma, by_ridge
