"""The first step of training: a profile with a longer tail, and least-squares coefficients.

An SVM's kernel exp(−D) has one width. A mean of several, exp(−rate·D), is still a kernel, and heeds
both a row's nearest neighbours and its wider surroundings. Descent on the training loss cannot find
it, since that loss is lowest where each row sees only itself. The leave-one-out loss can.
"""

import math
from dataclasses import dataclass, replace
from functools import cache, reduce

import numpy as np

from foldproof.drkn.data.target_rows import TargetRows
from foldproof.drkn.model.distances import distances
from foldproof.drkn.model.kernel_sum import Model, merged, scaled
from foldproof.drkn.model.radial_kernels import FoldKernel
from foldproof.drkn.svm import leave_one_out
from foldproof.network.core import Floats

MIXTURES = ((1.0,), (1 / 3, 1.0, 3.0), (2 / 3, 2.0, 6.0), (1 / 6, 1.0, 6.0))
RIDGE_FACTORS = (1, 0.2, 5, 25)
TAIL = 1e-5
"""The profile ends where it has fallen to this."""
KNOTS = {1: 2**14, 2: 2**12}
"""For each power. A Laplacian profile bends most at 0, and reaches much farther."""


@dataclass(frozen=True)
class Refit:
    """The profile that is the mean of exp(−rate·r^power), and the ridge that goes with it."""

    power: int
    rates: tuple[float, ...]
    ridge: float

    @classmethod
    def best(cls, start: Model, power: int, rows: TargetRows, near: float) -> "Refit":
        """By the leave-one-out loss: first the mixture, and then a ridge that is `near` this."""
        x = scaled(start, rows.X)
        apart = distances(x, x, power)

        @cache
        def loss(refit: Refit) -> float:
            return leave_one_out.left_out_loss(refit.kernel(apart), rows, refit.ridge)

        mixed = min((cls(power, rates, near) for rates in MIXTURES), key=loss)
        return min((replace(mixed, ridge=near * each) for each in RIDGE_FACTORS), key=loss)

    def kernel(self, apart: Floats) -> Floats:
        """The profile, where r^power is `apart`."""
        return reduce(np.add, (np.exp(-rate * apart) for rate in self.rates)) / len(self.rates)

    def of(self, start: Model, rows: TargetRows) -> Model:
        """The start's folds and scales, with this profile and with every row as a centre."""
        assert isinstance(start.kernel, FoldKernel)
        x = scaled(start, rows.X)
        gram = self.kernel(distances(x, x, self.power))
        alphas = leave_one_out.solve(gram, rows, self.ridge)
        support = (-math.log(TAIL) / min(self.rates)) ** (1 / self.power)
        profile = self.kernel(np.linspace(0, support, KNOTS[self.power] + 1) ** self.power)
        kernel = replace(start.kernel, profile=profile, support=support)
        intercept = alphas.sum(axis=0) + rows.base
        return replace(start, kernel=kernel, intercept=intercept, **merged(x, alphas))
