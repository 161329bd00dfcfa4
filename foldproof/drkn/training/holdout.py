"""A first run without some of the rows, which then choose among its models and calibrate them."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from foldproof.drkn.data.splits import held_out
from foldproof.drkn.data.target_rows import ClassRows, TargetRows
from foldproof.drkn.model.kernel_sum import Model
from foldproof.drkn.training.descent import REFIT, START, SVM, TRAINED

LEAST_HELD, MOST_HELD = 5, 3000
"""Fewer held-out rows would show nothing, and more are not needed."""
STRAY = 2 / 3
"""A guess at how far a new row is from the last like it, as a share of the way to a neighbour."""


def held_rows(rows: TargetRows, share: float, rng: np.random.RandomState) -> NDArray[np.bool_]:
    """About this share of the rows, or none if they could not speak for the rest."""
    held = held_out(rows.strata, rows.groups, min(int(share * len(rows)), MOST_HELD), rng)
    tunable = np.ptp(rows.groups[~held]) > 0  # tuning leaves groups out too, so it needs two
    return held & (held.sum() >= LEAST_HELD and tunable and rows.alone.mean() <= 0.5)


def calibration_rows(
    rows: TargetRows, held: NDArray[np.bool_], rng: np.random.RandomState
) -> TargetRows:
    """The held-out rows, and stand-ins for the classes that could spare none.

    A stand-in is a training row moved in a random direction. The row itself has a far wider lead
    than a new one will, so new rows would get probabilities that are much too even.
    """
    missing = np.flatnonzero(rows.alone | ~held.any())
    if not len(missing):
        return rows[held]
    share = held.mean() or 1
    missing = rng.permutation(missing)[:MOST_HELD]
    units = np.where(np.ptp(rows.X, axis=0) > 0, rows.X.std(axis=0), np.inf)
    x = rows.X / units
    gaps = NearestNeighbors(n_neighbors=2).fit(x).kneighbors(x[missing])[0][:, 1:]
    ways = normalize(rng.normal(size=x[missing].shape) * np.isfinite(units))
    X = rows.X.copy()
    X[missing] += STRAY * gaps * ways * rows.X.std(axis=0)
    mixed = replace(rows, X=X).times(np.where(held, 1, share))
    return mixed[np.append(np.flatnonzero(held), missing)]


@dataclass(eq=False)
class Holdout:
    """What the `held` rows say of each model, under the status that would keep it."""

    held: TargetRows
    calibration: TargetRows | None
    fallback: bool
    n_jobs: int | None
    sharpness: dict[str, float | None] = field(default_factory=dict)
    marks: dict[str, tuple[float, float]] = field(default_factory=dict)
    """The error, and the loss for ties."""

    def judge(self, name: str, model: Model) -> Model:
        """Mark the model, and return it calibrated."""
        scores = model.scores(self.held.X, n_jobs=self.n_jobs)
        model = replace(model, sharpness=self._sharpness(model))
        self.sharpness[name] = model.sharpness
        self.marks[name] = self.held.error(scores), self.held.loss((model.sharpness or 1) * scores)
        return model

    def calibrated(self, name: str, model: Model) -> Model:
        """A model of all the rows, with the sharpness of its namesake if there was a trial."""
        sharpness = self.sharpness.get(name) if len(self.held) else self._sharpness(model)
        return replace(model, sharpness=sharpness)

    def _sharpness(self, model: Model) -> float | None:
        if not isinstance(self.calibration, ClassRows):
            return None
        return self.calibration.sharpness(model.scores(self.calibration.X, n_jobs=self.n_jobs))

    @property
    def untrained(self) -> str:
        """The model that training has to beat."""
        return SVM if self.fallback else START

    def choice(self, *names: str) -> str:
        """The best of those that have been judged, unless the untrained model holds its own."""
        judged = [name for name in names if name in self.marks]
        if not judged:
            return self.untrained
        best = min(judged, key=self.marks.__getitem__)
        before, after = self.marks[self.untrained], self.marks[best]
        gains = after[0] < before[0] if self.fallback else after <= before
        return best if gains else self.untrained

    @property
    def errors(self) -> tuple[float, float] | None:
        """Before training, and at its best."""
        if START not in self.marks:
            return None
        after = [self.marks[name] for name in (TRAINED, REFIT) if name in self.marks]
        return self.marks[self.untrained][0], min(after, default=self.marks[START])[0]
