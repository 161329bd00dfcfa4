"""Save and load models: a zip of plain NumPy arrays, described in docs/drkn.md."""

import json
from dataclasses import asdict, fields, replace
from typing import Any

import numpy as np

from foldproof.drkn.data.columns import Columns
from foldproof.drkn.model.kernel_sum import Model
from foldproof.drkn.model.radial_kernels import FoldKernel, GaussianKernel, LaplacianKernel
from foldproof.drkn.svm import extraction, scalers
from foldproof.errors import InputError, require_extra
from foldproof.files import AnyPath, replacing
from foldproof.files.archive import Archive, ArchiveFormat, require

FORMAT = ArchiveFormat(
    "foldproof_drkn", 3, 2**31, "DRKN model", "give a file from 'foldproof drkn train'"
)
"""Version 2 added a kernel and some keys of the header, and version 3 models with no classes."""
_ARRAYS = ("offset", "scale", "centres", "coefficients", "intercept")
_KERNELS: dict[str, Any] = {k.name: k for k in (FoldKernel, GaussianKernel, LaplacianKernel)}


def save(model: Any, path: AnyPath) -> None:
    """Write a Model, or a fitted estimator's, whole or not at all. No pickle is involved.

    The estimator may stand inside a search, or in a pipeline after scalers.
    """
    model = _model(model)
    if str(path).lower().endswith(".onnx"):
        raise InputError(f"{path} names an ONNX file; use export_onnx, or another suffix")
    header = {
        "kernel": model.kernel.name,
        "classes": plain_classes(model),
        "squash": model.squash,
        "columns": model.columns and asdict(model.columns),
        "sharpness": model.sharpness,
    }
    arrays = {name: getattr(model, name) for name in _ARRAYS} | asdict(model.kernel)
    arrays = {name: np.asarray(array, "<f8") for name, array in arrays.items()}
    FORMAT.write(path, arrays | {"header": np.array(json.dumps(header).encode())}, FORMAT.newest)


def load(path: AnyPath) -> Model:
    """Read a model that `save` wrote, in this release or an earlier one."""
    with FORMAT.open(path) as archive:
        return _read(archive)


def export_onnx(model: Any, path: AnyPath) -> None:
    """Write a Model, or a fitted estimator's, as ONNX with each shared weight stored once."""
    require_extra("onnx", "an ONNX file")
    from foldproof.drkn.model import onnx_graph

    model = _model(model)
    content = onnx_graph.encode(model, plain_classes(model))
    with replacing(path) as file:
        file.write(content)


def plain_classes(model: Model) -> list[Any] | None:
    """The classes as values that JSON and ONNX can hold."""
    if model.classes is None:
        return None
    classes = model.classes.tolist()
    if model.classes.dtype.kind in "mM" or not all(
        isinstance(c, str | int | float) for c in classes
    ):
        raise InputError(f"labels like {classes[0]!r} cannot be stored; train on text or numbers")
    return classes


def _model(given: Any) -> Model:
    steps, inner = extraction.unwrapped(given)
    model = getattr(inner, "model_", inner)
    if not isinstance(model, Model):
        name = type(inner).__name__
        raise InputError(f"a {name} is no model; give a fitted DRKNClassifier or DRKNRegressor")
    if not steps:
        return model
    names = getattr(given, "feature_names_in_", None)
    columns = Columns.of_array(model.features, names)
    return replace(scalers.behind(steps, model), columns=columns)


def _read(archive: Archive) -> Model:
    def numbers(name: str) -> Any:
        array = archive.array(name, "f").astype(float)
        require(np.isfinite(array).all(), f"'{name}' is not finite")
        return array[()]

    header = dict(json.loads(archive.array("header", "S", ()).item()))
    kind, sharpness = _KERNELS[header["kernel"]], header.get("sharpness")
    require(sharpness is None or 0 < sharpness < np.inf, "its sharpness is not above 0")
    parts = {name: numbers(name) for name in _ARRAYS}
    return Model(
        classes=None if header["classes"] is None else np.array(header["classes"]),
        kernel=kind(*(numbers(field.name) for field in fields(kind))),
        squash=bool(header["squash"]),
        columns=header["columns"] and _columns(dict(header["columns"]), len(parts["offset"])),
        sharpness=sharpness,
        **parts,
    )


def _columns(stored: dict[str, Any], d: int) -> Columns:
    stored |= {name: tuple(value) for name, value in stored.items() if isinstance(value, list)}
    columns = Columns(**stored)
    places = [*columns.features, *[columns.label] * (columns.label is not None)]
    require(
        len(columns.features) == d
        and all(isinstance(text, str | None) for _, text in columns.sources)
        and all(type(place) is int and place in range(columns.width) for place in places)
        and (columns.names is None or len(columns.names) == columns.width)
        and (columns.fill is None or np.isfinite(columns.fill).tolist() == [True] * d),
        "its columns do not fit",
    )
    return columns
