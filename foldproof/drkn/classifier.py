"""The scikit-learn estimators."""

import math
import sys
import warnings
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from foldproof.drkn import search, start, svm
from foldproof.drkn.data.columns import Columns
from foldproof.drkn.distances import POWERS
from foldproof.drkn.guarantee import Guarantee, guarantee
from foldproof.drkn.kernels import GaussianKernel, LaplacianKernel
from foldproof.drkn.model import Model
from foldproof.drkn.options import check_options
from foldproof.drkn.refit import Refit
from foldproof.drkn.rows import Rows, held_out
from foldproof.drkn.search import Progress
from foldproof.drkn.training import REFIT, START, SVM, Run, Trainer, outcome
from foldproof.errors import InputError
from foldproof.network.core import Floats

LEAST_HELD, MOST_HELD = 5, 3000
"""Fewer held-out rows would show nothing, and more are not needed."""
EPOCH_WORK = 5e7
"""After our own search, an epoch takes only so many rows × centres × features: about a second."""
LAPLACIAN_RATE = 0.3
"""A factor on the rates. A Laplacian start has its cusp already, and has less far to go."""

Watcher = Callable[[int, Model], None]


class _FromSVM(ClassifierMixin, BaseEstimator):
    """Fit or take an SVM, convert it, try training on part of the rows, and train on all."""

    _paper = False

    def __init__(
        self,
        svm: Any = None,
        *,
        epochs: int = 20,
        batch_size: int = 64,
        learning_rate: float = 1.0,
        max_centres: int | None = None,
        holdout: float = 0.25,
        fallback: bool = False,
        class_weight: Any = None,
        trials: int = 20,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.svm = svm
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.max_centres = max_centres
        self.holdout = holdout
        self.fallback = fallback
        self.class_weight = class_weight
        self.trials = trials
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        progress: Progress | None = None,
        on_epoch: Watcher | None = None,
    ) -> Self:
        """Fit. A fit that fails changes nothing. `progress(done, total)` counts in per cent.

        `on_epoch(epoch, model)` sees the start, as epoch 0, and the model after every epoch on
        all the rows.
        """
        check_options(self.get_params(deep=False))
        draft = copy(self)
        draft._fit(draft._weighted(X, y, sample_weight), progress, on_epoch)
        self.__dict__ = draft.__dict__
        if self.status_ in ("interrupted", "diverged"):
            message = outcome(self.status_, self.n_iter_, self.epochs)
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """One score a class; for two classes, one number that is positive for the second."""
        x = self._rows(X)
        return self.model_.decision_function(x, n_jobs=self.n_jobs)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class with the highest score."""
        x = self._rows(X)
        return self.model_.predict(x, n_jobs=self.n_jobs)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each class's probability, calibrated on the held-out rows."""
        x = self._rows(X)
        return self.model_.predict_proba(x, n_jobs=self.n_jobs)

    def _rows(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "model_")
        return validate_data(self, X, dtype=np.float64, reset=False)

    def _weighted(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None) -> Rows:
        """The rows that have any weight."""
        x, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        weights = np.ones(len(x)) if sample_weight is None else np.asarray(sample_weight, float)
        if weights.shape != (len(x),):
            raise InputError(f"sample_weight has shape {weights.shape}; give shape ({len(x)},)")
        if self.svm is None and (weights > 0).any():
            # Our own search sets C, so these are only relative. Class weights multiply it.
            weights = weights / weights[weights > 0].mean()
        weights = weights * svm.row_weights(self.class_weight, labels)
        if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
            raise InputError("weights must be finite and not negative, and not all zero")
        if not weights.all():
            x, labels, weights = (each[weights > 0] for each in (x, labels, weights))
        self.classes_, targets = np.unique_inverse(labels)
        if len(self.classes_) < 2:
            raise InputError("the rows hold one class; a classifier needs two or more")
        return Rows(x, targets, weights)

    def _fit(self, rows: Rows, progress: Progress | None, on_epoch: Watcher | None) -> None:
        seeds = check_random_state(self.random_state).randint(2**31, size=3)
        search_rng, trial_rng, rng = map(np.random.RandomState, seeds)  # no stage disturbs another
        held = held_out(rows.targets, min(int(self.holdout * len(rows)), MOST_HELD), trial_rng)
        held &= held.sum() >= LEAST_HELD
        if self.fallback and not held.any():
            raise InputError("fallback needs held-out rows; give more rows, or a larger holdout")
        searched = 30 if self.svm is None else 0
        tried = searched + 35 * bool(held.any())

        if self.svm is None:
            stage = _stage(progress, 0, searched)
            plan, fitted = self._search(rows[~held], len(rows), search_rng, stage), None
        else:
            plan, fitted = self._aside(lambda *data: svm.settled(self.svm, *data), rows)
        self.svm_ = self._aside(plan.fit, rows) if fitted is None else fitted
        self.svm_model_ = exact = self._read_svm()
        self.capped_ = len(exact.centres) > (self.max_centres or math.inf)
        first = self._start(exact, rows, rng)
        factors = plan.class_weights(self.classes_[rows.targets])
        weighted = replace(rows, weights=rows.weights * factors)

        refit = self._refit(first, weighted[~held], len(rows), search_rng)

        self.holdout_errors_, status = None, "trained"
        sharpness: dict[str, float] = {}
        if held.any():
            # Everything again, without the held-out rows. They then judge and calibrate.
            rival = svm.as_model(self._aside(plan.fit, rows[~held]))
            judge, stage = weighted[held], _stage(progress, searched, tried)
            parts = rival, refit, weighted[~held], judge, trial_rng, stage
            sharpness, self.holdout_errors_, status = self._trial(*parts)
        self.svm_model_ = replace(exact, sharpness=sharpness.get(SVM))
        self.model_ = self.start_ = replace(first, sharpness=sharpness.get(START))
        self.n_iter_, self.loss_curve_ = 0, np.empty(0)
        try:
            if on_epoch:
                on_epoch(0, self.start_)
            if refit and status in (REFIT, "trained"):
                self.model_ = replace(refit.of(first, weighted), sharpness=sharpness.get(REFIT))
        except KeyboardInterrupt:
            status = "interrupted"
        if status == "trained":
            run = self._train(self.model_, weighted, rng, _stage(progress, tried, 100), on_epoch)
            self.n_iter_, self.loss_curve_, status = run.epochs, np.array(run.losses), run.status
            trained = replace(run.model, sharpness=sharpness.get("trained"))
            self.model_ = trained if run.epochs else self.start_
        elif self.fallback and status != REFIT:
            self.model_ = self.svm_model_
        self.status_ = status
        if status != "interrupted":
            _stage(progress, 100, 100)(1, 1)

    def _search(
        self, rows: Rows, total: int, rng: np.random.RandomState, progress: Progress
    ) -> svm.Plan:
        """The paper's SVM: a Gaussian one on standardised features."""
        return search.plain(rows, POWERS["gaussian"], self.trials, rng, self.n_jobs, progress).plan

    def _refit(
        self, first: Model, rows: Rows, total: int, rng: np.random.RandomState
    ) -> Refit | None:
        """The step before the epochs, if there is one."""
        return None

    def _aside(self, job: Callable[..., Any], rows: Rows) -> Any:
        """job(X, y, weights), run so that Ctrl-C is heard."""
        names = getattr(self, "feature_names_in_", None)
        X = rows.X if names is None else pd.DataFrame(rows.X, columns=names)
        labels = self.classes_[rows.targets]
        (result,) = search.interruptible(lambda X: job(X, labels, rows.weights), [X], 1)
        return result

    def _read_svm(self) -> Model:
        model = svm.as_model(self.svm_)
        if model.features != self.n_features_in_:
            raise InputError(
                f"the SVM takes {model.features} features and X has {self.n_features_in_}; "
                "give the columns that it was fitted on"
            )
        ours, its = (getattr(each, "feature_names_in_", None) for each in (self, self.svm_))
        if ours is not None and its is not None and list(ours) != list(its):
            raise InputError(f"the SVM was fitted on the columns {list(its)}; give X in that order")
        if model.classes.tolist() != self.classes_.tolist():
            raise InputError(
                f"the SVM knows the classes {model.classes.tolist()} and y has "
                f"{self.classes_.tolist()}; give rows of the same classes"
            )
        return replace(model, classes=self.classes_, columns=Columns.of_array(model.features, ours))

    def _start(self, exact: Model, rows: Rows, rng: np.random.RandomState) -> Model:
        if self.max_centres is not None and self.max_centres < len(exact.centres):
            exact = start.fewer_centres(exact, self.max_centres, rows.X, rng)
        return self._convert(exact)

    def _convert(self, model: Model) -> Model:
        if not isinstance(model.kernel, GaussianKernel):
            raise InputError("an RBF network starts from a Gaussian SVM; use kernel='rbf'")
        return model

    def _trial(
        self,
        exact: Model,
        refit: Refit | None,
        seen: Rows,
        held: Rows,
        rng: np.random.RandomState,
        progress: Progress,
    ) -> tuple[dict[str, float], tuple[float, float], str]:
        """Train on `seen`, and judge on `held`.

        The result is each model's sharpness, the errors before training and at its best, and the
        status that follows.
        """
        sharpness: dict[str, float] = {}
        marks: dict[str, tuple[float, float]] = {}

        def judge(name: str, model: Model) -> Model:
            scores = model.scores(held.X, n_jobs=self.n_jobs)
            sharpness[name] = held.sharpness(scores)
            marks[name] = held.error(scores), held.loss(sharpness[name] * scores)
            return replace(model, sharpness=sharpness[name])

        judge(SVM, exact)
        first = judge(START, self._start(exact, seen, rng))
        if refit:
            first = judge(REFIT, refit.of(first, seen))
        run = self._train(first, seen, rng, progress, None, "trial ")
        if run.status == "interrupted" or (run.status == "diverged" and not run.epochs):
            return (
                sharpness,
                (marks[SVM if self.fallback else START][0], marks[START][0]),
                run.status,
            )
        judge("trained", run.model)
        best = min((name for name in ("trained", REFIT) if name in marks), key=marks.__getitem__)
        before, after = marks[SVM if self.fallback else START], marks[best]
        if self.fallback:
            status = best if after[0] < before[0] else SVM
        else:
            status = best if after <= before else START
        return sharpness, (before[0], after[0]), status

    def _train(
        self,
        first: Model,
        rows: Rows,
        rng: np.random.RandomState,
        progress: Progress,
        on_epoch: Watcher | None,
        which: str = "",
    ) -> Run:
        def after(epoch: int, model: Model, loss: float) -> None:
            if self.verbose:
                print(f"{which}epoch {epoch} of {self.epochs}: loss {loss:.4g}", file=sys.stderr)
            if on_epoch and epoch:
                on_epoch(epoch, model)

        count, rate = self._pace(first, len(rows))
        options = self.epochs, count, self.batch_size, rate, self._paper, self.n_jobs
        return Trainer(first, rows, *options).run(rng, progress, after)

    def _pace(self, first: Model, rows: int) -> tuple[int, float]:
        """The rows in an epoch, and the factor on the rates."""
        return rows, self.learning_rate


class DRKNClassifier(_FromSVM):
    """A deep radial kernel network (McCane and Szymanski, Section 4).

    A one-vs-rest SVM has its Gaussian or Laplacian kernel replaced by a fold network. After our
    own tuning, its profile and coefficients are refitted by least squares. Fold weights, profile,
    centres and coefficients are then trained on the cross-entropy.

    Parameters
    ----------
    svm : None tunes one. Or an SVC, NuSVC or OneVsRestClassifier, perhaps inside a search or after
        scalers: a fitted one is used as it is, unless `fit` has weights to fit it with, and an
        unfitted one is fitted. `clone` forgets a fit unless the SVM is in a FrozenEstimator.
    kernel : "auto", "gaussian" or "laplacian": which kernels the tuning tries.
    learn_scales : whether the tuning learns a scale for each feature.
    recipe : "ours" starts from the SVM's kernel with the intercept, and uses Adam. "paper" starts
        from Wendland's kernel with no intercept, squashes with tanh, and uses SGD.
    folds, knots : folds in a block and pieces of the profile. None chooses them from Σ|α|.
    epochs, batch_size : the length of training. With epochs=0 the SVM is only converted.
    epoch_rows : the rows in an epoch. None is all, but fewer on large sets with a tuned SVM.
    learning_rate : a factor on every one of the recipe's own rates.
    max_centres : keep at most this many support vectors, refitted to the SVM's scores.
    holdout : the share of rows that a first trial leaves out. They calibrate the probabilities,
        and the start is kept if they show that training does harm. 0 skips the trial.
    fallback : keep the SVM itself, unless the trained network makes fewer errors on those rows.
    class_weight : None, "balanced", or a dict of a weight for each class.
    trials : how many SVMs the tuning tries.
    n_jobs : threads. They change the time, never the result.

    Attributes
    ----------
    svm_ : the SVM, as a scikit-learn estimator.
    svm_model_, start_, model_ : the SVM, the untrained network and the result, each as a Model.
    status_ : "trained", "kept the refit", "kept the start", "kept the SVM", "interrupted" or
        "diverged".
    n_iter_ : the epochs behind `model_`.
    loss_curve_ : the loss on up to 512 training rows, before the epochs and after each.
    holdout_errors_ : the trial's errors of (start, or SVM with `fallback`; best trained network).
    capped_ : whether `max_centres` removed any centre.

    >>> from sklearn.datasets import make_moons
    >>> X, y = make_moons(200, noise=0.2, random_state=0)
    >>> drkn = DRKNClassifier(trials=5, random_state=0).fit(X, y)
    >>> drkn.score(X, y) > 0.9, drkn.model_.kernel_network().inputs
    (True, 2)
    """

    def __init__(
        self,
        svm: Any = None,
        *,
        kernel: str = "auto",
        learn_scales: bool = True,
        recipe: str = "ours",
        folds: int | None = None,
        knots: int | None = None,
        epochs: int = 20,
        epoch_rows: int | None = None,
        batch_size: int = 64,
        learning_rate: float = 1.0,
        max_centres: int | None = None,
        holdout: float = 0.25,
        fallback: bool = False,
        class_weight: Any = None,
        trials: int = 20,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            svm, epochs=epochs, batch_size=batch_size, learning_rate=learning_rate,
            max_centres=max_centres, holdout=holdout, fallback=fallback, class_weight=class_weight,
            trials=trials, random_state=random_state, n_jobs=n_jobs, verbose=verbose,
        )  # fmt: skip
        self.recipe, self.folds, self.knots = recipe, folds, knots
        self.kernel, self.learn_scales, self.epoch_rows = kernel, learn_scales, epoch_rows

    def start_guarantee(self) -> Guarantee:
        """Certify how far the scores of `start_` can be from the SVM's, at any input."""
        check_is_fitted(self, "model_")
        if self.capped_:
            raise InputError("max_centres changed the SVM's centres, so no bound ties the two")
        return guarantee(self.svm_model_, self.start_)

    @property
    def _paper(self) -> bool:  # type: ignore[override]
        return self.recipe == "paper"

    def _search(
        self, rows: Rows, total: int, rng: np.random.RandomState, progress: Progress
    ) -> svm.Plan:
        if self._paper:
            return super()._search(rows, total, rng, progress)
        powers = [power for name, power in POWERS.items() if self.kernel in ("auto", name)]
        return search.learned(
            rows, powers, self.trials, rng, apart=self.learn_scales, large=total > search.SVM_ROWS,
            centres=self.max_centres, n_jobs=self.n_jobs, progress=progress,
        )  # fmt: skip

    def _refit(
        self, first: Model, rows: Rows, total: int, rng: np.random.RandomState
    ) -> Refit | None:
        # It would overrule an SVM, a profile's size or a cap that the user has chosen.
        chosen = self.svm, self.folds, self.knots, self.max_centres
        free = all(each is None for each in chosen) and not self._paper
        if not (free and self.epochs and total <= search.SVM_ROWS):
            return None
        power = POWERS[self.svm_model_.kernel.name]
        return Refit.best(first, power, rows.sample(search.SEARCH_ROWS, rng))

    def _pace(self, first: Model, rows: int) -> tuple[int, float]:
        if self.svm is None and not self._paper:
            rows = min(rows, math.ceil(EPOCH_WORK / first.centres.size))
        laplacian = isinstance(self.svm_model_.kernel, LaplacianKernel)
        return self.epoch_rows or rows, self.learning_rate * (LAPLACIAN_RATE if laplacian else 1)

    def _convert(self, model: Model) -> Model:
        network = start.fold_network(model, self.folds, self.knots, paper=self._paper)
        # Copies for each class would undo a cap.
        apart = self._paper and self.max_centres is None
        return start.centres_by_class(network) if apart else network


class RBFNetworkClassifier(_FromSVM):
    """The paper's baseline: the SVM with its Gaussian kept, and γ, centres and weights trained.

    Its parameters and attributes mean what DRKNClassifier's do.
    """


def _stage(progress: Progress | None, first: int, last: int) -> Progress:
    """A callback for the part of the work from `first` to `last` per cent."""

    def update(done: int, total: int) -> None:
        if progress:
            progress(first + (last - first) * done // total, 100)

    return update
