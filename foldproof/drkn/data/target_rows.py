"""Rows with their targets and weights. Here classes and numbers differ, and in little else."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from foldproof.drkn.data.splits import Places, grouped
from foldproof.network.core import Floats

FEW = 10
"""Fewer heavy rows than this are no sample, so their votes are cut to FEW times the next weight."""
MOST_APART = 1000
"""One class's typical weight is at most so many times another's. LIBSVM crawls at a huge C."""


@dataclass(frozen=True, eq=False)
class TargetRows(ABC):
    """Features and targets. A row's weight, which is above 0, says how closely to fit it."""

    X: Floats
    targets: NDArray[Any]
    weights: Floats
    votes: Floats
    """Its say when fits are compared: the weight, except that no handful of rows decides alone."""
    groups: Places
    """Rows of one group are left out together."""
    base: float = -1.0
    """The score that a fit falls back to, far from every row."""
    spread: float = 1.0
    """The unit of the scores."""

    score_shift: ClassVar[float]
    """How far the conversion of an SVM to folds may move a score, in that unit."""

    @classmethod
    def of(
        cls,
        X: Floats,
        targets: NDArray[Any],
        weights: Floats | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        weights = np.ones(len(X)) if weights is None else weights
        rows = cls(X, targets, weights, weights.copy(), grouped(X, groups))
        for name in np.unique(rows.strata):
            own = weights[rows.strata == name]
            rank = min(FEW, 2 + len(own) // 5, len(own))
            rows.votes[rows.strata == name] = np.minimum(own, FEW * np.sort(own)[-rank])
        return rows

    def __len__(self) -> int:
        return len(self.X)

    def __getitem__(self, which: Any) -> Self:
        names = "X", "targets", "weights", "votes", "groups"
        return replace(self, **{name: getattr(self, name)[which] for name in names})

    def sample(self, count: int, rng: np.random.RandomState) -> Self:
        """At most so many of the rows, in random order."""
        return self[rng.permutation(len(self))[:count]]

    def times(self, factors: Floats) -> Self:
        """The rows with their weights multiplied."""
        return replace(self, weights=self.weights * factors, votes=self.votes * factors)

    def normalised(self) -> Self:
        """With weights whose scale is gone: a typical row of the lightest class has 1.

        Dividing by the mean would let one heavy row or class leave the others with next to none.
        """
        typical = np.bincount(self.strata, self.votes) / np.bincount(self.strata)
        return self.times(1 / np.maximum(typical.min(), typical / MOST_APART)[self.strata])

    def tempered(self) -> Self:
        """For comparing fits: weights may even out the classes, and favour one FEW times more.

        Past that, the few rows that there are to judge by would choose a fit that names one class.
        """
        _, classes, counts = np.unique(self.strata, return_inverse=True, return_counts=True)
        typical = np.bincount(classes, self.votes) / counts
        most = FEW * typical.min() * counts.max() / counts
        return self.times(np.minimum(1, most / typical)[classes])

    def for_tuning(self) -> Self:
        """With no vote for the rows that are `alone`, since a fit without them cannot be right.

        They would favour the fit that says the least.
        """
        rows = self.tempered()
        return replace(rows, votes=rows.votes * ~self.alone)

    @property
    def alone(self) -> NDArray[np.bool_]:
        """Which rows are in their class's only group."""
        kinds = np.unique(np.column_stack([self.strata, self.groups]), axis=0)[:, 0]
        return np.bincount(kinds)[self.strata] == 1

    @property
    def shares(self) -> Floats:
        return self.votes / (self.votes.sum() or 1)

    @property
    @abstractmethod
    def strata(self) -> Places:
        """The kinds of row that each side of a split should have."""

    @property
    @abstractmethod
    def aims(self) -> Floats:
        """The ideal scores, a column for each."""

    @abstractmethod
    def error(self, scores: Floats) -> float:
        """What the user is told."""

    @abstractmethod
    def loss(self, logits: Floats) -> float:
        """What training lowers."""

    @abstractmethod
    def slopes(self, logits: Floats) -> Floats:
        """The gradient of each row's loss by its logits."""


class ClassRows(TargetRows):
    """Each target is a place among the classes. The loss is the cross-entropy."""

    score_shift = 0.05

    @property
    def strata(self) -> Places:
        return self.targets

    @property
    def aims(self) -> Floats:
        return 2 * np.eye(self.targets.max() + 1)[self.targets] - 1

    def error(self, scores: Floats) -> float:
        """The share of the votes that is on rows whose highest score is another class's."""
        return float(self.votes[scores.argmax(axis=1) != self.targets].sum() / self.votes.sum())

    def loss(self, logits: Floats) -> float:
        return -float(self.shares @ log_softmax(logits, axis=1)[np.arange(len(self)), self.targets])

    def slopes(self, logits: Floats) -> Floats:
        slopes = softmax(logits, axis=1)
        slopes[np.arange(len(self)), self.targets] -= 1
        return slopes

    def sharpness(self, scores: Floats) -> float:
        """The factor on the scores whose softmax fits these rows best: temperature scaling.

        One row's worth of weight is spread over all the classes, as in Platt's method. Otherwise
        rows without an error would ask for certainty.
        """
        doubt = 1 / (len(self) + 2)

        def loss(log_factor: float) -> float:
            logits = np.exp(log_factor) * scores
            return (1 - doubt) * self.loss(logits) - doubt * log_softmax(logits, axis=1).mean()

        return float(np.exp(minimize_scalar(loss, bounds=(-8, 8), method="bounded").x))


class NumberRows(TargetRows):
    """Each target is a number. The loss is the squared error, as a share of their variance."""

    score_shift = 0.005

    def centred(self) -> Self:
        """With the targets' mean and standard deviation for `base` and `spread`."""
        if not np.ptp(self.targets):
            return replace(self, base=float(self.targets[0]))
        mean = float(self.shares @ self.targets)
        return replace(self, base=mean, spread=self.error(np.full((len(self), 1), mean)))

    @property
    def strata(self) -> Places:
        return np.zeros(len(self), np.intp)

    @property
    def aims(self) -> Floats:
        return self.targets[:, None]

    def error(self, scores: Floats) -> float:
        """The root mean square."""
        return float(np.sqrt(self.shares @ (scores[:, 0] - self.targets) ** 2))

    def loss(self, logits: Floats) -> float:
        return (self.error(logits) / self.spread) ** 2

    def slopes(self, logits: Floats) -> Floats:
        return 2 * (logits - self.aims) / self.spread**2
