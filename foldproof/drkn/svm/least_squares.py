"""A least-squares SVM on a few thousand centres, for sets too large for an SVM on every row."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from foldproof.drkn.model.distances import gram
from foldproof.drkn.model.kernel_sum import Model
from foldproof.drkn.model.radial_kernels import EXACT
from foldproof.network.core import Floats

CENTRES, ROUNDS = 4000, 3
_CHUNK = 2000


class LeastSquares(BaseEstimator):
    """Minimise Σ weight·(score − aim)² + ridge·‖score‖², with the norm of the kernel's space.

    The kernel is exp(−Σ|difference|^power). Every row is in the sum, but only some are centres.
    The first are random. Each later round draws rows that the fit so far gets most wrong, which
    puts centres where an SVM has its support vectors. Time is linear in the number of rows.
    """

    def __init__(
        self, power: int = 1, ridge: float = 0.01, centres: int = CENTRES, random_state: int = 0
    ) -> None:
        self.power = power
        self.ridge = ridge
        self.centres = centres
        self.random_state = random_state

    def _fit(
        self, X: Floats, Y: Floats, sample_weight: Floats | None, classes: NDArray[Any] | None
    ) -> Self:
        self.n_features_in_, rng = X.shape[1], np.random.RandomState(self.random_state)
        weights = np.ones(len(X)) if sample_weight is None else sample_weight
        intercept, chosen, need = np.average(Y, 0, weights), np.empty(0, int), weights
        for done in range(1, ROUNDS + 1):
            more = -(-min(self.centres, len(X)) * done // ROUNDS) - len(chosen)
            odds = need + 1e-12
            odds[chosen] = 0
            if more:
                chosen = np.append(chosen, rng.choice(len(X), more, False, odds / odds.sum()))
            centres = np.unique(X[chosen], axis=0)
            alphas = self._solve(X, Y - intercept, weights, centres)
            if done < ROUNDS:
                scores = np.vstack([kernel @ alphas for _, kernel in self._kernels(X, centres)])
                misses = (scores + intercept - Y) / (np.ptp(Y) / 2 or 1)
                need = weights * (misses**2).sum(axis=1) ** 2
        plain = np.zeros(X.shape[1]), np.ones(X.shape[1]), EXACT[self.power](np.zeros(()))
        self.model_ = Model(classes, *plain, centres, alphas, intercept)
        return self

    def predict(self, X: Floats) -> NDArray[Any]:
        return self.model_.predict(X)

    def _kernels(self, X: Floats, centres: Floats) -> Iterator[tuple[slice, Floats]]:
        for start in range(0, len(X), _CHUNK):
            rows = slice(start, start + _CHUNK)
            yield rows, gram(X[rows], centres, self.power)

    def _solve(self, X: Floats, Y: Floats, weights: Floats, centres: Floats) -> Floats:
        normal = gram(centres, centres, self.power).T  # in Fortran's order, for BLAS to add to
        normal *= self.ridge
        pull = np.zeros((len(centres), Y.shape[1]))
        for rows, kernel in self._kernels(X, centres):
            roots = np.sqrt(weights[rows, None])
            kernel *= roots
            normal = linalg.blas.dsyrk(1.0, kernel.T, 1.0, normal, overwrite_c=True)
            pull += kernel.T @ (roots * Y[rows])
        normal[np.diag_indices(len(centres))] *= 1 + 1e-10  # for centres that nearly coincide
        return linalg.cho_solve(linalg.cho_factor(normal, overwrite_a=True), pull)


class LeastSquaresSVM(ClassifierMixin, LeastSquares):
    """Each class's score aims at 1 on its own rows, and at −1 on the rest."""

    def fit(self, X: Floats, y: NDArray[Any], sample_weight: Floats | None = None) -> Self:
        self.classes_, targets = np.unique_inverse(y)
        aims = 2 * np.eye(len(self.classes_))[targets] - 1
        return self._fit(X, aims, sample_weight, self.classes_)

    def decision_function(self, X: Floats) -> Floats:
        return self.model_.decision_function(X)


class LeastSquaresSVR(RegressorMixin, LeastSquares):
    """The one score aims at the target."""

    def fit(self, X: Floats, y: Floats, sample_weight: Floats | None = None) -> Self:
        return self._fit(X, y[:, None], sample_weight, None)
