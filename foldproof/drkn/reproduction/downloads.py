"""Find or download a data set's files, and read them."""

import os
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from sklearn.datasets import fetch_file, load_digits

from foldproof.arguments import one_of
from foldproof.drkn.data import examples, labels
from foldproof.drkn.reproduction.datasets import DATASETS, PAPER_SETS, Shape
from foldproof.errors import InputError
from foldproof.files import AnyPath, make_folder
from foldproof.network.core import Floats


@dataclass(frozen=True, eq=False)
class Data:
    """A set's files end to end, with nan for missing cells, and how many rows each gave."""

    X: Floats
    y: NDArray[Any]
    rows: tuple[int, ...]


def locate(name: str, data_dir: AnyPath | None) -> list[Path]:
    """The set's files, from `data_dir` or else from the cache, which downloads what it lacks."""
    urls = DATASETS[name].urls
    if data_dir is not None:
        return [_find(Path(data_dir), name, url) for url in urls]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "foldproof", name)
    try:
        return [fetch_file(url, make_folder(cache), Path(url).name, n_retries=0) for url in urls]
    except (OSError, HTTPException) as error:
        raise InputError(
            f"cannot download {' or '.join(urls)}: {error}; try again, give --data-dir, "
            "or run the set 'digits', which needs no network"
        ) from None


def read(name: str, paths: list[Path]) -> Data:
    """Read a set, and check it against the publisher's counts. Only covtype may be a sample."""
    dataset = DATASETS[name]
    if not paths:
        X, y = load_digits(return_X_y=True)
        return Data(X, y, (len(y),))
    parts = _parts(name, paths)
    for path, part, rows in zip(paths, parts, dataset.rows, strict=True):
        if part.X.shape[1] != dataset.features or (len(part.X) != rows and name != "covtype"):
            raise InputError(
                f"{path} has {len(part.X):,} rows of {part.X.shape[1]} features, but the "
                f"publisher's has {rows:,} of {dataset.features}; delete it and fetch it again"
            )
    whole = examples.joined(parts)
    return Data(whole.X, labels.typed(whole.labels), tuple(len(part.X) for part in parts))


def count_files(name: str, data_dir: AnyPath) -> Shape:
    """A row of the paper's Table 1, counted from the set's files and split by the paper's rule."""
    parts = _parts(one_of("data set", name, PAPER_SETS), locate(name, data_dir))
    return DATASETS[name].shape(parts[0].X.shape[1], tuple(len(part.X) for part in parts))


def _parts(name: str, paths: list[Path]) -> list[examples.Examples]:
    first = examples.for_training(paths[0], None, DATASETS[name].label, DATASETS[name].drop)
    others = (examples.for_model(path, first.columns, labelled=True) for path in paths[1:])
    return [first, *map(examples.joined, others)]


def _find(folder: Path, name: str, url: str) -> Path:
    file = url.rpartition("/")[2].removesuffix(".gz")
    pattern = "covtype*.data" if name == "covtype" else file
    for place in (folder / name, folder):
        for suffix in ("", ".gz", ".xz", ".bz2", ".zip"):
            if found := [path for path in sorted(place.glob(pattern + suffix)) if path.is_file()]:
                return found[-1]  # the whole of covtype sorts after a sample, covtype-50k
    raise InputError(f"there is no {file} in {folder} or {folder / name}; get it from {url}")
