"""Read a fitted scaler as the map x ↦ (x − offset)·scale, which a Model can hold.

A step is known by its exact type. Trying it on sample rows would miss one that acts on a few values
only, as an imputer does.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.frozen import FrozenEstimator
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    RobustScaler,
    StandardScaler,
)

from foldproof.drkn.model.kernel_sum import Model
from foldproof.errors import InputError
from foldproof.network.core import Floats


class Stretch(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Multiply each standardised feature by its factor, or by 0 if it was constant in training.

    Nothing was learned of such a feature, yet a new value would put a row far from every centre.
    """

    def __init__(self, factors: Floats | float = 1.0) -> None:
        self.factors = factors

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        # StandardScaler gives a deviation of 1 to every feature that varies by more than rounding.
        self.factors_ = self.factors * (np.std(np.asarray(X), axis=0) > 0.5)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        return np.asarray(X) * self.factors_


_SHIFT_AND_DIVISOR: dict[type, Callable[[Any], tuple[Any, Any]]] = {
    StandardScaler: lambda s: (s.mean_ if s.with_mean else 0, s.scale_ if s.with_std else 1),
    RobustScaler: lambda s: (
        s.center_ if s.with_centering else 0,
        s.scale_ if s.with_scaling else 1,
    ),
    MinMaxScaler: lambda s: (-s.min_ / s.scale_, 1 / s.scale_),
    MaxAbsScaler: lambda s: (0, s.scale_),
    FunctionTransformer: lambda s: (0, 1),
    Stretch: lambda s: (0, 1 / s.factors_),
}


def checked(step: Any) -> Any:
    """The scaler, unfrozen. A step that may do more than shift and scale features is refused."""
    if isinstance(step, FrozenEstimator):
        return checked(step.estimator)
    extras = [name for name in ("clip", "func") if getattr(step, name, None)]
    if type(step) not in _SHIFT_AND_DIVISOR or extras:
        what = " with ".join([type(step).__name__, *extras])
        raise InputError(
            f"the pipeline has a {what}, but a model holds only a StandardScaler, RobustScaler, "
            "MinMaxScaler or MaxAbsScaler; apply that step first, and give the DRKN its output"
        )
    return step


def behind(steps: Iterable[tuple[str, Any]], model: Model) -> Model:
    """The model that takes its input as these steps of a pipeline do."""
    offset, scale = np.zeros(model.features), np.ones(model.features)

    def moved(shift: Any) -> Floats:
        return offset + np.divide(shift, scale, out=np.zeros_like(scale), where=scale != 0)

    for _, step in steps:
        scaler = checked(step)
        with np.errstate(divide="ignore"):
            shift, divisor = _SHIFT_AND_DIVISOR[type(scaler)](scaler)
        offset, scale = moved(shift), scale / divisor
    return replace(model, offset=moved(model.offset), scale=scale * model.scale)
