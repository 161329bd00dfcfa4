"""The scikit-learn regressor."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin
from sklearn.utils import check_array

from foldproof.drkn.data.target_rows import NumberRows, TargetRows
from foldproof.drkn.fitting import DRKN
from foldproof.drkn.model.kernel_sum import Model
from foldproof.drkn.training import conversion
from foldproof.drkn.training.descent import PROBE_ROWS
from foldproof.network.core import Floats

PACE = 30
"""A step moves a prediction by up to the rate times Σ|α|, and a close fit has large α that cancel.
So the rates are cut once Σ|α| is over so many times the error that is left."""


@dataclass(eq=False, repr=False)
class DRKNRegressor(RegressorMixin, DRKN):
    """A deep radial kernel network that starts from a support vector regression.

    It is trained on the squared error. `svm` is None, which tunes one, or an SVR or NuSVR, perhaps
    inside a search or after scalers. The other parameters and the attributes mean what
    DRKNClassifier's do, and each error is a root mean square.

    >>> from sklearn.datasets import make_friedman1
    >>> X, y = make_friedman1(200, noise=0.5, random_state=0)
    >>> drkn = DRKNRegressor(trials=5, epochs=2, random_state=0).fit(X[:120], y[:120])
    >>> drkn.score(X[120:], y[120:]) > 0.9
    True
    """

    def _rows(
        self, x: Floats, y: NDArray[Any], weights: Floats, groups: NDArray[Any] | None
    ) -> TargetRows:
        numbers = check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")
        rows = NumberRows.of(x, numbers, weights, groups).centred()
        return rows.normalised() if self.svm is None else rows

    def _pace(self, first: Model, rows: TargetRows) -> tuple[int, float]:
        count, rate = super()._pace(first, rows)
        probe = rows[:: math.ceil(len(rows) / PROBE_ROWS)]
        miss = probe.error(first.scores(probe.X, n_jobs=self.n_jobs))
        size = float(conversion.weight(first)[0])
        return count, rate * (PACE * miss / size if PACE * miss < size else 1)
