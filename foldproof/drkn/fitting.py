"""What the scikit-learn estimators share: the way from an SVM to a trained network."""

import math
import sys
import warnings
from collections.abc import Callable
from copy import copy
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, is_regressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from foldproof.arguments import flag, one_of, read_jobs, whole
from foldproof.drkn.data.columns import Columns
from foldproof.drkn.data.splits import is_leaking_id
from foldproof.drkn.data.target_rows import TargetRows
from foldproof.drkn.model.distances import POWERS
from foldproof.drkn.model.kernel_sum import Model, scaled
from foldproof.drkn.model.radial_kernels import MAX_FOLDS, MAX_KNOTS, LaplacianKernel
from foldproof.drkn.svm import extraction, tuning
from foldproof.drkn.svm.extraction import SVMPlan
from foldproof.drkn.svm.tuning import Progress
from foldproof.drkn.training import conversion
from foldproof.drkn.training.descent import REFIT, START, SVM, TRAINED, Trainer, TrainingRun
from foldproof.drkn.training.guarantee import Guarantee, guarantee
from foldproof.drkn.training.holdout import Holdout, calibration_rows, held_rows
from foldproof.drkn.training.refit import Refit
from foldproof.errors import InputError
from foldproof.network.core import Floats

EPOCH_WORK = 5e7
"""After our own search, an epoch takes only so many rows × centres × features: about a second."""
LAPLACIAN_RATE = 0.3
"""A factor on the rates. A Laplacian start has its cusp already, and has less far to go."""

_COUNTS = {"epochs": 0, "batch_size": 1, "trials": 1}
_OPTIONAL_COUNTS = {
    "max_centres": (1, math.inf),
    "epoch_rows": (1, math.inf),
    "folds": (2, MAX_FOLDS),
    "knots": (1, MAX_KNOTS),
}

Watcher = Callable[[int, Model], None]


@dataclass(eq=False, repr=False)
class FromSVM(BaseEstimator):
    """Fit or take an SVM, convert it, try training on part of the rows, and train on all."""

    svm: Any = None
    _: KW_ONLY
    epochs: int = 20
    batch_size: int = 64
    learning_rate: float = 1.0
    max_centres: int | None = None
    holdout: float = 0.25
    fallback: bool = False
    keep_ids: bool = False
    trials: int = 20
    random_state: int | np.random.RandomState | None = None
    n_jobs: int | None = None
    verbose: bool = False
    _mutes = True

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        progress: Progress | None = None,
        on_epoch: Watcher | None = None,
    ) -> Self:
        """Fit. A fit that fails changes nothing. `progress(done, total)` counts in per cent.

        Rows with one value in `groups`, such as a patient or a week, stay on one side of every
        split, as copies do. `on_epoch(epoch, model)` sees the start, as epoch 0, and the model
        after every epoch on all the rows.
        """
        check_options(self.get_params(deep=False))
        draft = copy(self)
        x, targets = validate_data(draft, X, y, dtype=np.float64, ensure_min_samples=2)
        rows = draft._rows(*_with_weight(x, targets, sample_weight, groups))
        if not self.keep_ids:
            _refuse_ids(rows)
        draft._fit(rows, progress, on_epoch)
        self.__dict__ = draft.__dict__
        if self.status_ in ("interrupted", "diverged"):
            warnings.warn(outcome(self), ConvergenceWarning, stacklevel=2)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Each row's class, or its number."""
        x = self._checked(X)
        return self.model_.predict(x, n_jobs=self.n_jobs)

    def _checked(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "model_")
        return validate_data(self, X, dtype=np.float64, reset=False)

    def _fit(self, rows: TargetRows, progress: Progress | None, on_epoch: Watcher | None) -> None:
        seeds = check_random_state(self.random_state).randint(2**31, size=3)
        search_rng, trial_rng, rng = map(np.random.RandomState, seeds)  # no stage disturbs another
        held = held_rows(rows, self.holdout, trial_rng)
        if self.fallback and not held.any():
            raise InputError("fallback needs held-out rows; give more rows, or a larger holdout")
        searched = 30 if self.svm is None else 0
        tried = searched + 35 * bool(held.any())

        ridge = fitted = None
        if self.svm is None:
            stage = _stage(progress, 0, searched)
            plan, ridge = self._search(rows[~held].for_tuning(), len(rows), search_rng, stage)
        else:
            plan, fitted = self._settled(rows)
        self.svm_ = self._aside(plan.fit, rows) if fitted is None else fitted
        unmuted = self._read_svm()
        self.svm_model_ = exact = self._muted(unmuted, rows)
        self._held = tuple(np.flatnonzero(exact.scale != unmuted.scale).tolist())
        self.capped_ = len(exact.centres) > (self.max_centres or math.inf)
        first = self._start(exact, rows, rng)
        weighted = rows.times(plan.class_weights(self._y(rows)))
        judges = weighted.tempered()
        calibration = calibration_rows(judges, held, trial_rng) if self.holdout else None
        trial = Holdout(judges[held], calibration, self.fallback, self.n_jobs)

        # From here on there is a model, and Ctrl-C keeps the best so far.
        refit, status = None, TRAINED
        try:
            if ridge:
                sample = weighted[~held].for_tuning().sample(tuning.SEARCH_ROWS, search_rng)
                refit = Refit.best(first, POWERS[exact.kernel.name], sample, ridge)
            if held.any():
                rival = extraction.as_model(self._aside(plan.fit, rows[~held]))
                stage = _stage(progress, searched, tried)
                status = self._try(
                    trial, self._muted(rival, rows), refit, weighted[~held], trial_rng, stage
                )
        except KeyboardInterrupt:
            status = "interrupted"

        self.svm_model_, self.start_ = trial.calibrated(SVM, exact), trial.calibrated(START, first)
        self.model_ = begin = self.start_
        if self.fallback:
            self.model_ = self.svm_model_
        self.n_iter_, self.loss_curve_, self.holdout_errors_ = 0, np.empty(0), trial.errors
        try:
            if on_epoch:
                on_epoch(0, self.start_)
            better = trial.choice(REFIT) == REFIT or not held.any()
            if refit and (better or status == TRAINED):
                begin = trial.calibrated(REFIT, refit.of(first, weighted))
                self.model_ = begin if better else self.model_
        except KeyboardInterrupt:
            status = "interrupted"
        if status == TRAINED:
            run = self._train(begin, weighted, rng, _stage(progress, tried, 100), on_epoch)
            self.n_iter_, self.loss_curve_, status = run.epochs, np.array(run.losses), run.status
            if run.epochs:
                self.model_ = trial.calibrated(TRAINED, run.model)
        self.status_ = status
        if status != "interrupted":
            _stage(progress, 100, 100)(1, 1)

    def _try(
        self,
        trial: Holdout,
        exact: Model,
        refit: Refit | None,
        seen: TargetRows,
        rng: np.random.RandomState,
        progress: Progress,
    ) -> str:
        """Make every model from the `seen` rows alone, and return the status that follows."""
        trial.judge(SVM, exact)
        first = trial.judge(START, self._start(exact, seen, rng))
        if refit:
            first = trial.judge(REFIT, refit.of(first, seen))
        run = self._train(first, seen, rng, progress, None, "trial ")
        if run.status == "interrupted" or (run.status == "diverged" and not run.epochs):
            return run.status
        trial.judge(TRAINED, run.model)
        return trial.choice(TRAINED, REFIT)

    def _train(
        self,
        first: Model,
        rows: TargetRows,
        rng: np.random.RandomState,
        progress: Progress,
        on_epoch: Watcher | None,
        which: str = "",
    ) -> TrainingRun:
        def after(epoch: int, model: Model, loss: float) -> None:
            if self.verbose:
                print(f"{which}epoch {epoch} of {self.epochs}: loss {loss:.4g}", file=sys.stderr)
            if on_epoch and epoch:
                on_epoch(epoch, model)

        count, rate = self._pace(first, rows)
        options = self.epochs, count, self.batch_size, rate, self._paper, self.n_jobs
        return Trainer(first, rows, *options).run(rng, progress, after)

    def _aside(self, job: Callable[..., Any], rows: TargetRows) -> Any:
        """job(X, y, weights), run so that Ctrl-C is heard."""
        names = getattr(self, "feature_names_in_", None)
        X = rows.X if names is None else pd.DataFrame(rows.X, columns=names)
        (result,) = tuning.interruptible(lambda X: job(X, self._y(rows), rows.weights), [X], 1)
        return result

    def _settled(self, rows: TargetRows) -> tuple[SVMPlan, Any]:
        if extraction.is_regression(self.svm) != is_regressor(self):
            kind = "an SVR" if is_regressor(self) else "an SVC"
            raise InputError(f"a {type(self).__name__} starts from {kind}; pass one, or None")
        return self._aside(partial(extraction.settled, self.svm, rows.groups), rows)

    def _read_svm(self) -> Model:
        model = extraction.as_model(self.svm_)
        if model.features != self.n_features_in_:
            raise InputError(
                f"the SVM takes {model.features} features and X has {self.n_features_in_}; "
                "give the columns that it was fitted on"
            )
        ours, its = (getattr(each, "feature_names_in_", None) for each in (self, self.svm_))
        if ours is not None and its is not None and list(ours) != list(its):
            raise InputError(f"the SVM was fitted on the columns {list(its)}; give X in that order")
        return replace(model, columns=Columns.of_array(model.features, ours))

    def _muted(self, svm: Model, rows: TargetRows) -> Model:
        """The SVM with each feature held at its value, if all rows and centres have the same.

        Nothing was learned of it, yet a new value would put a row far from every centre.
        """
        first = rows.X[0]
        constant = np.isclose(rows.X, first, rtol=1e-12, atol=0).all(axis=0)
        constant &= svm.scale != 0
        constant &= np.isclose(svm.centres, scaled(svm, [first]), 1e-12, 1e-12).all(axis=0)
        if not (self._mutes and constant.any()):
            return svm
        offset, scale = np.where(constant, first, svm.offset), svm.scale * ~constant
        return replace(svm, offset=offset, scale=scale, centres=svm.centres * ~constant)

    def _start(self, exact: Model, rows: TargetRows, rng: np.random.RandomState) -> Model:
        if self.max_centres is not None and self.max_centres < len(exact.centres):
            exact = conversion.fewer_centres(exact, self.max_centres, rows.X, rng)
        return self._convert(exact, rows)

    # What the estimators do in their own ways.

    @property
    def _paper(self) -> bool:
        return False

    def _rows(
        self, x: Floats, y: NDArray[Any], weights: Floats, groups: NDArray[Any] | None
    ) -> TargetRows:
        raise NotImplementedError

    def _y(self, rows: TargetRows) -> NDArray[Any]:
        """The targets as the user gave them."""
        return rows.targets

    def _search(
        self, rows: TargetRows, total: int, rng: np.random.RandomState, progress: Progress
    ) -> tuple[SVMPlan, float | None]:
        """An SVM, and if a refit is to follow, a ridge for it. This is the paper's SVM."""
        best = tuning.plain(rows, POWERS["gaussian"], self.trials, rng, self.n_jobs, progress)
        return replace(best, shares=np.ones(rows.X.shape[1])).plan, None

    def _convert(self, model: Model, rows: TargetRows) -> Model:
        raise NotImplementedError

    def _pace(self, first: Model, rows: TargetRows) -> tuple[int, float]:
        """The rows in an epoch, and the factor on the rates."""
        return len(rows), self.learning_rate


@dataclass(eq=False, repr=False, kw_only=True)
class DRKN(FromSVM):
    """The SVM's kernel becomes a fold network."""

    kernel: str = "auto"
    learn_scales: bool = True
    folds: int | None = None
    knots: int | None = None
    epoch_rows: int | None = None

    def start_guarantee(self) -> Guarantee:
        """Certify how far the scores of `start_` can be from the SVM's, at any input."""
        check_is_fitted(self, "model_")
        if self.capped_:
            raise InputError("max_centres changed the SVM's centres, so no bound ties the two")
        return replace(guarantee(self.svm_model_, self.start_), held=self._held)

    def _search(
        self, rows: TargetRows, total: int, rng: np.random.RandomState, progress: Progress
    ) -> tuple[SVMPlan, float | None]:
        if self._paper:
            return super()._search(rows, total, rng, progress)
        powers = [power for name, power in POWERS.items() if self.kernel in ("auto", name)]
        large = total > tuning.SVM_ROWS
        plan, ridge = tuning.learned(
            rows, powers, self.trials, rng, apart=self.learn_scales, large=large,
            centres=self.max_centres, n_jobs=self.n_jobs, progress=progress,
        )  # fmt: skip
        # A refit would overrule a profile's size or a cap that the user has chosen.
        free = all(each is None for each in (self.folds, self.knots, self.max_centres))
        return plan, ridge if free and self.epochs and not large else None

    def _convert(self, model: Model, rows: TargetRows) -> Model:
        shift = rows.score_shift * rows.spread
        network = conversion.fold_network(model, self.folds, self.knots, shift, paper=self._paper)
        # Copies for each class would undo a cap.
        apart = self._paper and self.max_centres is None
        return conversion.centres_by_class(network) if apart else network

    def _pace(self, first: Model, rows: TargetRows) -> tuple[int, float]:
        count = len(rows)
        if self.svm is None and not self._paper:
            count = min(count, math.ceil(EPOCH_WORK / first.centres.size))
        laplacian = isinstance(self.svm_model_.kernel, LaplacianKernel)
        return self.epoch_rows or count, self.learning_rate * (LAPLACIAN_RATE if laplacian else 1)


def outcome(fitted: FromSVM) -> str:
    """In words, how a fit ended."""
    if fitted.status_ == TRAINED:
        return f"trained for {fitted.n_iter_} epochs"
    if fitted.status_ == REFIT:
        return "refitted the profile and the coefficients, and left out the epochs"
    if fitted.status_ in (SVM, START):
        return fitted.status_
    if fitted.n_iter_:
        which = f"from epoch {fitted.n_iter_} of {fitted.epochs}"
    elif fitted.model_ in (fitted.start_, fitted.svm_model_):
        which = "the untrained one"
    else:
        which = "the refit"
    if fitted.status_ == "interrupted":
        return f"training was interrupted; kept the last good model, {which}"
    return f"training diverged; kept the last good model, {which}; try a lower learning rate"


def _with_weight(
    x: Floats, y: NDArray[Any], sample_weight: ArrayLike | None, groups: ArrayLike | None
) -> tuple[Floats, NDArray[Any], Floats, NDArray[Any] | None]:
    """The rows that have any weight."""
    weights = np.ones(len(x)) if sample_weight is None else np.asarray(sample_weight, float)
    names = None if groups is None else np.asarray(groups)
    for argument, values in ("sample_weight", weights), ("groups", names):
        if values is not None and values.shape != (len(x),):
            raise InputError(f"{argument} has shape {values.shape}; give shape ({len(x)},)")
    kept = positive(weights)
    return x[kept], y[kept], weights[kept], None if names is None else names[kept]


def _refuse_ids(rows: TargetRows) -> None:
    for place, column in enumerate(rows.X.T):
        if rows.X.shape[1] > 1 and is_leaking_id(column, rows.targets):
            raise InputError(
                f"column {place} of X, counted from 0, numbers rows that are sorted by y, and says "
                "nothing of new rows; remove it, or give keep_ids=True if it is a measurement"
            )


def positive(weights: Floats) -> NDArray[np.bool_] | slice:
    """An index of the rows whose weight is above 0. If all are, it copies nothing."""
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise InputError("weights must be finite and not negative, and not all zero")
    return slice(None) if weights.all() else weights > 0


def _stage(progress: Progress | None, first: int, last: int) -> Progress:
    """A callback for the part of the work from `first` to `last` per cent."""

    def update(done: int, total: int) -> None:
        if progress:
            progress(first + (last - first) * done // total, 100)

    return update


def check_options(options: dict[str, Any]) -> None:
    """Refuse the first bad value of `get_params`. scikit-learn wants no checks in a constructor."""
    for name, least in _COUNTS.items():
        whole(options[name], name, least, strict=True)
    for name, limits in _OPTIONAL_COUNTS.items():
        if options.get(name) is not None:
            whole(options[name], name, *limits, strict=True)
    for name in "fallback", "keep_ids", "learn_scales":
        flag(options.get(name, False), name)
    if isinstance(options["verbose"], str):
        flag(options["verbose"], "verbose")
    rate, share = options["learning_rate"], options["holdout"]
    if not (isinstance(rate, Real) and 0 < float(rate) < math.inf):
        raise InputError(f"learning_rate={rate!r} must be a number above 0")
    if not (isinstance(share, Real) and 0 <= float(share) <= 0.5):
        raise InputError(f"holdout={share!r} must be a share of the rows, from 0 to 0.5")
    recipe = one_of("recipe", options.get("recipe", "ours"), ("ours", "paper"))
    kernel = one_of("kernel", options.get("kernel", "auto"), ("auto", *POWERS))
    if (recipe, kernel) == ("paper", "laplacian"):
        raise InputError("recipe='paper' starts from a Gaussian SVM; leave out kernel='laplacian'")
    if kernel != "auto" and options["svm"] is not None:
        raise InputError(f"kernel={kernel!r} is for the search; an svm that you give has its own")
    read_jobs(options["n_jobs"])
