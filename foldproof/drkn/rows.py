"""Labelled and weighted rows, and what held-out ones say of a model's scores."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from foldproof.network.core import Floats


@dataclass(frozen=True, eq=False)
class Rows:
    """Features, each row's class as a place among the classes, and its weight, which is above 0."""

    X: Floats
    targets: NDArray[np.intp]
    weights: Floats

    def __len__(self) -> int:
        return len(self.X)

    def __getitem__(self, which: Any) -> Self:
        return type(self)(self.X[which], self.targets[which], self.weights[which])

    def sample(self, count: int, rng: np.random.RandomState) -> Self:
        """At most so many of the rows, in random order."""
        return self[rng.permutation(len(self))[:count]]

    @property
    def shares(self) -> Floats:
        return self.weights / self.weights.sum()

    def error(self, scores: Floats) -> float:
        """The share of the weight that is on rows whose highest score is another class's."""
        return float(self.weights[scores.argmax(axis=1) != self.targets].sum() / self.weights.sum())

    def loss(self, logits: Floats) -> float:
        """The weighted mean of the cross-entropy."""
        return -float(self.shares @ log_softmax(logits, axis=1)[np.arange(len(self)), self.targets])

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


def held_out(labels: NDArray[Any], count: int, rng: np.random.RandomState) -> NDArray[np.bool_]:
    """So many random rows, spread evenly over the classes. No class loses its last row."""
    order, depth = rng.permutation(len(labels)), np.empty(len(labels))
    for name in np.unique(labels):
        rows = order[labels[order] == name]
        depth[rows] = np.arange(len(rows)) / (len(rows) - 0.5)
    held = np.zeros(len(labels), bool)
    held[order[np.argsort(-depth[order], kind="stable")[:count]]] = True
    return held & (depth > 0)
