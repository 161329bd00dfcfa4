"""Deep radial kernel networks: turn an SVM into a fold network, and train it.

Everything but `PAPER_SETS` needs the extra `drkn`, and is imported when it is first asked for.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from foldproof.drkn.datasets import PAPER_SETS
from foldproof.errors import require_extra

if TYPE_CHECKING:
    from foldproof.drkn.classifier import DRKNClassifier, RBFNetworkClassifier
    from foldproof.drkn.downloads import count_files
    from foldproof.drkn.guarantee import Guarantee
    from foldproof.drkn.model import Model
    from foldproof.drkn.prediction import predict_chunks, predict_file
    from foldproof.drkn.regressor import DRKNRegressor
    from foldproof.drkn.reproduction import reproduce
    from foldproof.drkn.storage import export_onnx, load, save
    from foldproof.drkn.workflow import train_file
    from foldproof.files.sniffing import Format

__all__ = [
    "PAPER_SETS", "DRKNClassifier", "DRKNRegressor", "Format", "Guarantee", "Model",
    "RBFNetworkClassifier", "count_files", "export_onnx", "load", "predict_chunks", "predict_file",
    "reproduce", "save", "train_file",
]  # fmt: skip

_HOMES = {
    "DRKNClassifier": "classifier",
    "RBFNetworkClassifier": "classifier",
    "DRKNRegressor": "regressor",
    "Guarantee": "guarantee",
    "Model": "model",
    "reproduce": "reproduction",
    "export_onnx": "storage",
    "load": "storage",
    "save": "storage",
    "count_files": "downloads",
    "Format": "data.examples",
    "predict_chunks": "prediction",
    "predict_file": "prediction",
    "train_file": "workflow",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require_extra("drkn", "a DRKN")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
