import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.svm import SVC

from foldproof.drkn import DRKNClassifier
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
