"""Step 7's data: an SVM in the plane, the DRKN made from it, and Mercer's verdict on each."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from foldproof import kernels
from foldproof.network.core import Floats
from foldproof.numbers.exact import decimal_up
from foldproof.teach.anatomy import signed
from foldproof.teach.steps import Data
from foldproof.verdict import Verdict

if TYPE_CHECKING:
    from foldproof.drkn import DRKNClassifier, Model

TRAINING, FRESH = 200, 4000
FOLDS, KNOTS, EPOCHS = 4, 16, 60
"""Few folds and knots, so that the kernel's corners can be seen."""
REACH, KERNEL_REACH, CELLS = 2.2, 2.2, 64


def moons(count: int, seed: int) -> tuple[Floats, Floats]:
    """Two noisy half-moons around the origin."""
    from sklearn.datasets import make_moons

    x, labels = make_moons(count, noise=0.2, random_state=seed)
    return (x - [0.5, 0.25]) * [1, 1.4], labels


def fitted() -> DRKNClassifier:
    """The example. Its SVM is too smooth on purpose, which leaves training something to do."""
    from sklearn.svm import SVC

    from foldproof.drkn import DRKNClassifier

    shape: Data = {"folds": FOLDS, "knots": KNOTS, "epochs": EPOCHS}
    example = DRKNClassifier(SVC(gamma=0.25), **shape, learning_rate=3, holdout=0, random_state=0)
    return example.fit(*moons(TRAINING, seed=0))


def drkn() -> Data:
    """The three models, with what the certifier and Mercer's condition say of their kernels."""
    example = fitted()
    models = {"svm": example.svm_model_, "start": example.start_, "trained": example.model_}
    x, labels = moons(TRAINING, seed=0)
    stages = {name: _stage(model, exact=name == "svm") for name, model in models.items()}
    return {
        "stages": stages,
        "points": x.round(3).tolist(),
        "labels": labels.tolist(),
        "reach": REACH,
        "fresh": FRESH,
        "epochs": example.n_iter_,
        "kernel_error": decimal_up(example.start_guarantee().kernel_error, 2),
        "peak": max(np.abs(stage["kernel"]).max() for stage in stages.values()),
        "evidence": {"model": "start"},
        "right": {Verdict.PROVED: 0, Verdict.REFUTED: 1}.get(stages["start"]["verdict"], 2),
    }


def _stage(model: Model, *, exact: bool) -> Data:
    """One model's pictures and readings. `exact` says that its kernel is the Gaussian itself."""
    kernel = kernels.kernel("exp(-r^2)" if exact else model.kernel_network())
    finding = kernels.check(kernel, 2)
    marks, reason = _marks(kernel, finding)
    reach = max(KERNEL_REACH, 1.2 * np.abs([mark["at"] for mark in marks]).max(initial=0))
    x, labels = moons(FRESH, seed=1)
    return {
        "scores": _square(model.decision_function(_grid(REACH))),
        "centres": (model.centres / model.scale + model.offset).round(3).tolist(),
        "error": f"{np.mean(model.predict(x) != labels):.1%}",
        "kernel": _square(kernel(_grid(reach), np.zeros((1, 2)))),
        "kernel_reach": reach,
        "verdict": finding.verdict,
        "reason": reason,
        "marks": marks,
    }


def _marks(kernel: kernels.Kernel, finding: kernels.Admissibility) -> tuple[list[Data], str]:
    """A refutation's witness as marks on the picture of k over x − y, and a sentence on them."""
    points, c = finding.points, finding.coefficients
    if points is None:
        proved = finding.verdict == Verdict.PROVED
        return [], "No points can break the condition." if proved else finding.reason
    matrix = kernel(points)
    if c is not None:
        centred = points - points.mean(axis=0)  # only their differences matter
        marks = [
            {"at": at.tolist(), "c": weight, "label": signed(f"{weight:+.2g}")}
            for at, weight in zip(centred, c.tolist(), strict=True)
        ]
        return marks, signed(f"On the marked points, cᵀKc = {c @ matrix @ c:.3g}: below zero.")
    marks = [
        {"at": (points[i] - points[j]).tolist(), "label": signed(f"{name} = {matrix[i, j]:.2f}")}
        for name, i, j in (("k(x, y)", 0, 1), ("k(y, x)", 1, 0))
    ]
    return marks, "It is not even symmetric: the two marked values differ."


def _grid(reach: float) -> Floats:
    side = np.linspace(-reach, reach, CELLS + 1)
    return np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2)


def _square(values: Floats) -> list[list[float]]:
    return values.reshape(CELLS + 1, CELLS + 1).round(3).tolist()
