"""Copies and groups stay on one side of every split."""

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from foldproof.drkn import DRKNClassifier, RBFNetworkClassifier
from foldproof.drkn.data.splits import grouped, held_out
from foldproof.errors import InputError


def test_copies_and_names_join_rows_through_each_other():
    X = np.array([[1, 2], [3, 4], [1, 2], [5, 6], [0.0, 8], [-0.0, 8], [9, 9]])
    assert grouped(X).tolist() == [0, 1, 0, 2, 3, 3, 4]
    assert grouped(X, list("abcccde")).tolist() == [0, 1, 0, 0, 0, 0, 2]


def test_a_gap_that_will_be_filled_hides_no_copy():
    assert grouped(np.array([[1, 5], [np.nan, 7], [2, 7], [3, 6]])).tolist() == [0, 1, 1, 2]


def test_coarse_features_repeat_by_chance_and_are_still_learned(few_steps):
    X = np.random.default_rng(0).integers(2, size=(120, 3))
    parity = X.sum(axis=1) % 2  # no corner of the cube can be told from the others
    assert grouped(X.astype(float)).tolist() == list(range(120))
    drkn = DRKNClassifier(trials=4, epochs=1, random_state=0).fit(X, parity)
    assert drkn.holdout_errors_ == (0, 0)


@pytest.mark.parametrize("seed", range(5))
def test_a_split_divides_no_group_and_takes_no_class_away(seed):
    rng = np.random.RandomState(seed)
    groups, classes = rng.randint(30, size=200), np.append(rng.randint(3, size=198), [3, 4])
    held = held_out(classes, groups, 60, rng)
    assert not set(groups[held]) & set(groups[~held])
    assert set(classes[~held]) == set(range(5))
    assert abs(held.sum() - 60) <= np.bincount(groups).max() / 2


def noisy_twice(jitter):
    """200 rows twice, and new rows. Three labels in ten are random."""
    X, y = make_classification(1200, 8, flip_y=0.6, random_state=0)
    twice = np.tile(X[:200], (2, 1)) + jitter * np.random.default_rng(0).normal(size=(400, 8))
    return twice, np.tile(y[:200], 2), X[200:], y[200:]


@pytest.mark.parametrize("estimator", [DRKNClassifier, RBFNetworkClassifier])
@pytest.mark.parametrize(("jitter", "groups"), [(0, None), (1e-3, np.arange(400) % 200)])
def test_held_out_errors_are_those_of_new_rows(estimator, jitter, groups, few_steps):
    X, y, X_new, y_new = noisy_twice(jitter)
    fitted = estimator(trials=6, epochs=1, random_state=0).fit(X, y, groups=groups)
    assert fitted.holdout_errors_[0] == pytest.approx(1 - fitted.score(X_new, y_new), abs=0.15)
    assert fitted.holdout_errors_[0] > 0.25


def test_two_groups_both_go_to_the_tuning(three_classes):
    drkn = RBFNetworkClassifier(trials=2, epochs=1, random_state=0)
    assert drkn.fit(*three_classes[:2], groups=np.arange(200) // 100).holdout_errors_ is None


def test_a_users_search_is_not_won_by_remembering():
    X, y, *_ = noisy_twice(0)
    search = GridSearchCV(SVC(C=10), {"gamma": [0.003, 100]}, cv=2)
    drkn = DRKNClassifier(search, epochs=0, holdout=0).fit(X, y)
    assert drkn.svm_.best_params_ == {"gamma": 0.003}
    assert search.fit(X, y).best_params_ == {"gamma": 100}


@pytest.mark.parametrize(
    ("groups", "cause"),
    [([1] * 200, "two groups or more"), ([1, 2], "shape"), (["a", "b", "c", None] * 50, "missing")],
)
def test_bad_groups_are_refused(groups, cause, three_classes):
    with pytest.raises(InputError, match=cause):
        DRKNClassifier().fit(*three_classes[:2], groups=groups)
