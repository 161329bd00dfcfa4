"""The search for a plain SVM, against scikit-learn's own cross-validation."""

import numpy as np
import pytest
from sklearn.datasets import make_moons
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.svm import SVC

from foldproof.drkn.data.target_rows import ClassRows
from foldproof.drkn.svm import tuning

GAMMAS = (1e-4, 0.3, 2.0, 8.0, 1e5)


@pytest.mark.parametrize("seed", range(4))
def test_the_race_finds_the_winner_of_all_the_folds_with_fewer_fits(seed, monkeypatch):
    X, y = make_moons(600, noise=0.25, random_state=seed)
    candidates = [tuning.SVMCandidate(C, gamma, 2) for C in (0.5, 20.0) for gamma in GAMMAS]

    def errors(candidate):
        machine, folds = SVC(C=candidate.C, gamma=candidate.gamma), np.arange(600) % 3
        return (cross_val_predict(machine, X, y, cv=PredefinedSplit(folds)) != y).sum()

    expected, fits, fit = min(candidates, key=errors), [], tuning._one_vs_rest
    monkeypatch.setattr(tuning, "_one_vs_rest", lambda *given: fits.append(1) or fit(*given))
    done = []
    found = tuning._best(
        candidates, ClassRows.of(X, y, np.ones(600)), 2, lambda k, n: done.append(k / n)
    )
    assert found is expected
    assert len(fits) < 3 * len(candidates)
    assert done == sorted(done) and done[-1] == 1
