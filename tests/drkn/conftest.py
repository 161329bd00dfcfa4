import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.svm import SVC

from foldproof.drkn import DRKNClassifier
from foldproof.drkn.model.fold_tree import padded, tree
from foldproof.drkn.svm import leave_one_out


@pytest.fixture(scope="session")
def three_classes():
    """(X, y, X_test, y_test), with five features on different scales and text labels."""
    X, y = make_classification(
        400, 5, n_informative=4, n_redundant=0, n_classes=3, flip_y=0.05, random_state=0
    )
    X, y = X * [1, 2, 0.5, 1, 1] + [0, 3, 0, -2, 0], np.array(["ash", "elm", "oak"])[y]
    return X[:200], y[:200], X[200:], y[200:]


@pytest.fixture(scope="session")
def trained(three_classes):
    X, y, *_ = three_classes
    options = {"folds": 7, "knots": 64, "epochs": 5, "holdout": 0, "random_state": 0}
    return DRKNClassifier(SVC(C=3), **options).fit(X, y)


@pytest.fixture
def few_steps(monkeypatch):
    """For tests of what surrounds the learning of scales, which is most of a small fit's time."""
    monkeypatch.setattr(leave_one_out, "STEPS", 3)


def _fold_by_fold(up, down, points):
    """The tree at each point, and the map from a gradient there to those of (up, down, points)."""
    d = points.shape[1]
    values, tape = list(padded(points).T), []
    for level, left, right in tree(d):
        p, steps = np.stack([values[left], values[right]]), []
        for fold in range(up.shape[1]):
            units = np.maximum(up[level, fold] @ p, 0)
            steps.append((fold, p, units))
            p = down[level, fold] @ units
        tape.append((level, left, right, len(values), steps))
        values.append(p[0])

    def backward(gradient):
        d_up, d_down = np.zeros_like(up), np.zeros_like(down)
        d_values = np.zeros((len(values), len(points)))
        d_values[-1] = gradient
        for level, left, right, place, steps in reversed(tape):
            d_p = np.outer([1, 0], d_values[place])
            for fold, p, units in reversed(steps):
                d_down[level, fold] += d_p @ units.T
                d_units = (down[level, fold].T @ d_p) * (units > 0)
                d_up[level, fold] += d_units @ p.T
                d_p = up[level, fold].T @ d_units
            d_values[[left, right]] = d_p
        return d_up, d_down, d_values[:d].T

    return values[-1], backward


@pytest.fixture(scope="session")
def fold_by_fold():
    """The fold tree in plain NumPy, to hold the sector tables against."""
    return _fold_by_fold
