"""Deep radial kernel networks: turn an SVM into a fold network, and train it.

Everything but `PAPER_SETS` needs the extra `drkn`, and is imported when it is first asked for.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from foldproof.drkn.reproduction.datasets import PAPER_SETS
from foldproof.errors import require_extra

if TYPE_CHECKING:
    from foldproof.drkn.estimators import DRKNClassifier, DRKNRegressor, RBFNetworkClassifier
    from foldproof.drkn.file_prediction import predict_chunks, predict_file
    from foldproof.drkn.file_training import train_file
    from foldproof.drkn.model.kernel_sum import Model
    from foldproof.drkn.model_files import export_onnx, load, save
    from foldproof.drkn.reproduction.downloads import count_files
    from foldproof.drkn.reproduction.resuming import reproduce
    from foldproof.drkn.training.guarantee import Guarantee
    from foldproof.files.sniffing import Format

__all__ = [
    "PAPER_SETS", "DRKNClassifier", "DRKNRegressor", "Format", "Guarantee", "Model",
    "RBFNetworkClassifier", "count_files", "export_onnx", "load", "predict_chunks", "predict_file",
    "reproduce", "save", "train_file",
]  # fmt: skip

_HOMES = (
    "model_files", "estimators", "file_prediction", "file_training", "reproduction.downloads",
    "reproduction.resuming",
)  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require_extra("drkn", "a DRKN")
    homes = (import_module(f"{__name__}.{home}") for home in _HOMES)
    return next(getattr(home, name) for home in homes if hasattr(home, name))


def __dir__() -> list[str]:
    return __all__
