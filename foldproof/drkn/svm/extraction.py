"""Take a scikit-learn SVM apart, fit it one class against the rest, and read it as a Model."""

import warnings
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from sklearn import config_context
from sklearn.base import clone, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC, SVR, NuSVC, NuSVR
from sklearn.utils.validation import check_is_fitted

from foldproof.drkn.data.splits import Places
from foldproof.drkn.model.kernel_sum import Model, merged
from foldproof.drkn.model.radial_kernels import EXACT
from foldproof.drkn.svm import scalers
from foldproof.drkn.svm.least_squares import LeastSquares
from foldproof.errors import InputError
from foldproof.network.core import Floats

Steps = list[tuple[str, Any]]
_MACHINES = SVC, NuSVC, SVR, NuSVR


@dataclass(frozen=True)
class SVMPlan:
    """An SVM's settings, without its searches: the scalers in front of it, and the machine."""

    steps: Steps
    machine: Any
    binary: bool = False
    """Whether it stood inside a OneVsRestClassifier, where its classes are 0 and 1."""
    name: str = ""
    """The machine's name in a pipeline."""

    @classmethod
    def of(cls, svm: Any) -> "SVMPlan":
        """The plan of an SVM whose searches have run. Any other model is refused."""
        steps, inner = unwrapped(svm)
        for _, step in steps:
            scalers.checked(step)
        name = svm.steps[-1][0] if isinstance(svm, Pipeline) else ""
        if isinstance(inner, OneVsRestClassifier):
            each = cls.of(getattr(inner, "estimators_", [inner.estimator])[0])
            return cls(steps + each.steps, each.machine, True, name)
        if not isinstance(inner, LeastSquares):
            _power(inner)
        return cls(steps, inner, False, name)

    def class_weights(self, y: NDArray[Any]) -> Floats:
        """The weight that the machine's `class_weight` gives each row, as SVC reckons it."""
        given = getattr(self.machine, "class_weight", None)
        if self.binary and isinstance(given, dict):
            classes, y = np.unique_inverse(y)
            given = given if len(classes) == 2 else None  # else it weighs every class alike
        return row_weights(given, y, np.ones(len(y)))

    def fit(self, X: Any, y: NDArray[Any], weights: Floats) -> Any:
        """A fitted copy, in which each class stands against the rest."""
        names = [name for name, _ in self.steps]  # nested pipelines may repeat one
        steps = [
            (f"{name}-{place}" if name in names[:place] else name, clone(step))
            for place, (name, step) in enumerate(self.steps)
        ]
        x, machine = Pipeline(steps).fit_transform(X, y) if steps else X, clone(self.machine)
        if isinstance(machine, LeastSquares) or is_regressor(machine):
            machine.fit(x, y, weights)
        else:
            if not self.binary:  # inside OneVsRestClassifier it would weigh the labels 0 and 1
                weights, machine.class_weight = weights * self.class_weights(y), None
            with config_context(enable_metadata_routing=True):
                machine = OneVsRestClassifier(machine.set_fit_request(sample_weight=True))
                machine.fit(x, y, sample_weight=weights)
        last = self.name or type(machine).__name__.lower(), machine
        return Pipeline([*steps, last]) if steps or self.name else machine


def row_weights(class_weight: Any, y: NDArray[Any], weights: Floats) -> Floats:
    """Each row's factor under a `class_weight`. "balanced" evens out the classes' `weights`."""
    if class_weight is None:
        return np.ones(len(y))
    classes, places = np.unique_inverse(y)
    if isinstance(class_weight, dict):
        known = classes.tolist()
        if (strangers := class_weight.keys() - known) and known - class_weight.keys():
            raise InputError(f"class_weight names {strangers}, but the classes are {known}")
        return np.array([class_weight.get(name, 1) for name in known], float)[places]
    if class_weight != "balanced":
        raise InputError(f"class_weight={class_weight!r} must be None, 'balanced' or a dict")
    return (weights.sum() / (len(classes) * np.bincount(places, weights)))[places]


def settled(
    svm: Any, groups: Places, X: Any, y: NDArray[Any], weights: Floats
) -> tuple[SVMPlan, Any]:
    """The plan of a user's SVM, and the SVM itself if it can be used as it is, or else None.

    A search is run if it has not been. Its SVCs are one-vs-one inside, so with more than two
    classes only the settings that it found are kept. So it is with a fitted SVM and uneven weights,
    which it may never have seen.
    """
    even, layers = bool((weights == 1).all()), _layers(svm)
    if (fitted := _is_fitted(svm)) and not even:
        return SVMPlan.of(svm), None
    if fitted and _had_weights(svm):
        warnings.warn(
            "the SVM was fitted with sample weights, which it does not keep; give them to fit "
            "too, or training will undo them",
            stacklevel=2,
        )
    searches = any(map(_is_search, layers))
    apart = any(isinstance(layer, OneVsRestClassifier) for layer in layers)
    if searches and not fitted:
        path = "".join(f"{each.steps[-1][0]}__" for each in layers if isinstance(each, Pipeline))
        svm = _with_group_folds(clone(svm), y, groups)
        svm.fit(X, y, **{} if even or apart else {f"{path}sample_weight": weights})
        fitted = even or not apart
    usable = fitted and (apart or not searches or is_regressor(svm) or len(np.unique(y)) == 2)
    return SVMPlan.of(svm), svm if usable and _is_fitted(unwrapped(svm)[1]) else None


def as_model(svm: Any) -> Model:
    """The same scores as a fitted SVM, with one set of centres for all the classes."""
    steps, inner = unwrapped(svm)
    if isinstance(inner, LeastSquares):
        return scalers.behind(steps, inner.model_)
    if isinstance(inner, SVR | NuSVR):
        return _single(svm)
    machines = inner.estimators_ if isinstance(inner, OneVsRestClassifier) else [inner]
    first, *others = models = [_single(machine) for machine in machines]
    for other in others:
        if not all(map(np.array_equal, (first.offset, first.scale), (other.offset, other.scale))):
            raise InputError("the SVM's classes have different gammas or scalers; a DRKN has one")
    if others:
        alphas = linalg.block_diag(*(model.coefficients[:, 1:] for model in models))
        intercept = np.array([model.intercept[1] for model in models])
    else:
        alphas, intercept = first.coefficients, first.intercept
    sums = merged(np.vstack([model.centres for model in models]), alphas)
    return scalers.behind(
        steps, replace(first, classes=inner.classes_, intercept=intercept, **sums)
    )


def unwrapped(estimator: Any) -> tuple[Steps, Any]:
    """The steps in front of an estimator, and itself without searches and pipelines around it."""
    if isinstance(estimator, FrozenEstimator):
        return unwrapped(estimator.estimator)
    if hasattr(estimator, "best_estimator_"):
        return unwrapped(estimator.best_estimator_)
    if hasattr(estimator, "best_params_"):  # a search with refit=False
        return unwrapped(clone(estimator.estimator).set_params(**estimator.best_params_))
    if not isinstance(estimator, Pipeline):
        return [], estimator
    steps, inner = unwrapped(estimator[-1])
    return _flat(estimator.steps[:-1]) + steps, inner


def _flat(steps: Steps) -> Steps:
    """The steps that do anything, with those of nested pipelines in their place."""
    flat: Steps = []
    for name, step in steps:
        if isinstance(step, Pipeline):
            flat += _flat(step.steps)
        elif step not in (None, "passthrough"):
            flat.append((name, step))
    return flat


def _with_group_folds(svm: Any, y: NDArray[Any], groups: Places) -> Any:
    """Make each search that only counts its folds keep the groups whole. A splitter stays."""
    count = len(np.unique(groups))
    for search in filter(_is_search, _layers(svm)):
        if count < len(y) and isinstance(search.cv, int | None):
            splitter = GroupKFold if is_regressor(svm) else StratifiedGroupKFold
            search.cv = list(splitter(min(search.cv or 5, count)).split(y, y, groups))
    return svm


def is_regression(svm: Any) -> bool:
    """Whether the machine inside is for numbers. One that is no SVM is refused."""
    _is_fitted(svm)
    _power(machine := _layers(svm)[-1])
    return is_regressor(machine)


def _layers(svm: Any) -> list[Any]:
    """The estimator and all those inside it, from the outside in."""
    inner = svm[-1] if isinstance(svm, Pipeline) else getattr(svm, "estimator", None)
    return [svm] if inner is None else [svm, *_layers(inner)]


def _is_search(estimator: Any) -> bool:
    return hasattr(estimator, "cv") and hasattr(estimator, "refit")


def _is_fitted(estimator: Any) -> bool:
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    except TypeError:
        raise InputError(
            f"svm={estimator!r} is no estimator; pass an SVC, an SVR or None"
        ) from None
    return True


def _had_weights(svm: Any) -> bool:
    """Whether a coefficient is larger than C allows a row of weight 1."""
    inner = unwrapped(svm)[1]
    machines = [unwrapped(each)[1] for each in getattr(inner, "estimators_", [inner])]
    return any(
        np.abs(_dense(machine.dual_coef_)).max(initial=0)
        > 1.001 * machine.C * (1 if is_regressor(machine) else machine.class_weight_.max())
        for machine in machines
        if isinstance(machine, SVC | SVR | NuSVR) and _is_fitted(machine)
    )


def _power(machine: Any) -> int:
    """1 for a Laplacian SVM and 2 for a Gaussian one."""
    name = type(machine).__name__
    if type(machine) not in _MACHINES:  # a subclass may predict anything
        raise InputError(f"a {name} is no kernel SVM; pass scikit-learn's own SVC or SVR")
    kernel = machine.kernel
    if (kernel.func if isinstance(kernel, partial) else kernel) is laplacian_kernel:
        return 1
    if kernel != "rbf":
        raise InputError(
            f"the {name} has kernel={kernel!r}; fit it with kernel='rbf', or with "
            "kernel=functools.partial(sklearn.metrics.pairwise.laplacian_kernel, gamma=...)"
        )
    return 2


def _single(svm: Any) -> Model:
    """One fitted machine, for two classes or for numbers, with the scalers in front of it."""
    steps, machine = unwrapped(svm)
    power, name = _power(machine), type(machine).__name__
    classes = getattr(machine, "classes_", None)
    if classes is not None and len(classes) > 2:
        raise InputError(
            f"a fitted {name} with {len(classes)} classes is one-vs-one inside, and a "
            f"DRKN is one-vs-rest; pass OneVsRestClassifier({name}()), or a bare unfitted one"
        )
    # scikit-learn keeps these under private names only: the number that gamma="scale" came to,
    # and the rows of a machine whose kernel is a function.
    if power == 2:
        vectors, factor = _dense(machine.support_vectors_), np.sqrt(float(machine._gamma))
    else:
        vectors = _dense(machine._BaseLibSVM__Xfit)[machine.support_]
        factor = getattr(machine.kernel, "keywords", {}).get("gamma") or 1 / vectors.shape[1]
    d, signs = vectors.shape[1], np.array([1] if classes is None else [-1, 1])
    alphas = _dense(machine.dual_coef_).T
    if not len(vectors):  # an SVR whose tube holds every row
        vectors, alphas = np.zeros((1, d)), np.zeros((1, 1))
    model = Model(
        classes, np.zeros(d), np.full(d, factor, float), EXACT[power](np.zeros(())),
        vectors * factor, alphas * signs, machine.intercept_ * signs,
    )  # fmt: skip
    return scalers.behind(steps, model)


def _dense(array: Any) -> Floats:
    return array.toarray() if sparse.issparse(array) else np.asarray(array, float)
