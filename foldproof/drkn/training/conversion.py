"""From an SVM to the network that training starts from."""

import math
from dataclasses import replace

import numpy as np
from scipy import linalg

from foldproof.drkn.model.fold_tree import depth, norm_weights, sum_weights
from foldproof.drkn.model.kernel_sum import Model, scaled
from foldproof.drkn.model.radial_kernels import FoldKernel, LaplacianKernel
from foldproof.errors import InputError
from foldproof.network.core import Floats
from foldproof.targets import profile

MOST_FOLDS, MOST_KNOTS = 12, 4096
LAPLACIAN_FOLDS, MOST_LAPLACIAN_KNOTS = 3, 16384
WENDLAND_SUPPORT = 3.762089 / math.sqrt(2)
"""Where (1 − r)⁴(4r + 1) is closest to the Gaussian: 3.762089σ, and here σ = 1/√2."""


def weight(model: Model) -> Floats:
    """Σ|α| for each class. A kernel that is off by ε moves a score by at most ε times this."""
    return np.abs(model.coefficients).sum(axis=0)


def fold_network(
    svm: Model, folds: int | None, knots: int | None, shift: float, *, paper: bool
) -> Model:
    """Put a fold network in the place of the SVM's kernel, moving no score by more than `shift`.

    The sizes come from estimates that each take a third of the error; `guarantee` certifies the
    outcome. For f = exp(−r²): a norm that is off by a share s moves f by at most 2s/e, and a
    chord of length h is off by at most h²/4.
    """
    # Wendland's kernel is itself 0.018 from the Gaussian, so a finer network would be wasted on it.
    share = (1e-3 if paper else min(shift / max(weight(svm).max(), shift), 1e-3)) / 3
    if isinstance(svm.kernel, LaplacianKernel):
        if paper:
            raise InputError("recipe='paper' starts from a Gaussian SVM; use recipe='ours'")
        return replace(svm, kernel=_laplacian(svm.features, folds, knots, 1.5 * share))
    levels = depth(svm.features)
    if folds is None:
        # With a wedge θ, each level is off by a share θ²/4 once its error is centred.
        wedge = math.sqrt(2 * math.e * share / levels)
        folds = min(1 + math.ceil(math.log2(math.pi / wedge)), MOST_FOLDS)
    support = WENDLAND_SUPPORT if paper else max(3.4, math.sqrt(-math.log(share)))
    if knots is None:
        knots = min(2 ** math.ceil(math.log2(support / math.sqrt(4 * share))), MOST_KNOTS)

    up, down = norm_weights(svm.features, folds)
    r = np.linspace(0, support, knots + 1)
    if paper:
        kernel = FoldKernel(up, down, profile("wendland")(r / support), support)
        return replace(svm, kernel=kernel, intercept=np.zeros_like(svm.intercept), squash=True)
    down[:, -1] *= 2 / (1 + math.cos(math.pi / 2 ** (folds - 1)))  # centre each block's error
    return replace(
        svm, kernel=FoldKernel(up, down, np.exp(-r * r) - np.exp(-(r[-1] ** 2)), support)
    )


def _laplacian(d: int, folds: int | None, knots: int | None, error: float) -> FoldKernel:
    """The tree is exact. The profile loses `error` by ending, and a chord of length h, h²/8."""
    support = -math.log(error)
    if knots is None:
        needed = math.ceil(math.log2(support / math.sqrt(8 * error)))
        knots = min(2**needed, MOST_LAPLACIAN_KNOTS)
    values = np.exp(-np.linspace(0, support, knots + 1))
    return FoldKernel(*sum_weights(d, folds or LAPLACIAN_FOLDS), values - values[-1], support)


def centres_by_class(model: Model) -> Model:
    """The same scores, with each class on copies of its own support vectors, as in Eq. 4."""
    rows, classes = np.nonzero(model.coefficients)
    coefficients = np.zeros((len(rows), model.outputs))
    coefficients[np.arange(len(rows)), classes] = model.coefficients[rows, classes]
    return replace(model, centres=model.centres[rows], coefficients=coefficients)


def fewer_centres(svm: Model, count: int, X: Floats, rng: np.random.RandomState) -> Model:
    """Keep a random `count` of the centres, and refit them to the SVM's scores on X."""
    centres = svm.centres[np.sort(rng.choice(len(svm.centres), count, replace=False))]
    normal, pull = np.zeros((count, count)), np.zeros((count, svm.outputs))
    for rows in np.array_split(X, math.ceil(len(X) / 1024)):
        kernel = svm.kernel.values(scaled(svm, rows), centres)
        normal += kernel @ kernel.T
        pull += kernel @ (svm.scores(rows) - svm.intercept)
    # A small ridge keeps Σ|α| from growing through centres that nearly coincide.
    normal[np.diag_indices(count)] += 1e-7 * normal.diagonal().mean() + 1e-12
    return replace(svm, centres=centres, coefficients=linalg.solve(normal, pull, assume_a="pos"))
