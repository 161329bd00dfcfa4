"""Rebuild the paper's Table 1 and Figure 5. Results are stored as they come, so a run resumes."""

import hashlib
import json
import math
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

from foldproof.arguments import one_of, read_jobs, whole
from foldproof.drkn.reproduction import downloads
from foldproof.drkn.reproduction.datasets import DATASETS, PAPER_SETS
from foldproof.drkn.reproduction.experiment import Split, divide
from foldproof.drkn.reproduction.findings import METHODS, WHOLE, Reproduction
from foldproof.drkn.svm.tuning import Progress
from foldproof.errors import InputError
from foldproof.files import AnyPath, check_folder, make_folder, write_text

VERSION = 3
"""Version 2 changed our method. Version 3 keeps copies together, and mutes constant columns."""
_WITH_COPIES = {"svmguide1", "whitewine", "redwine", "breastcancer", "segmentation"}
_WITH_CONSTANTS = {"covtype", "digits"}


def reproduce(
    names: Sequence[str] = (),
    *,
    output: AnyPath,
    data_dir: AnyPath | None = None,
    splits: int = 5,
    max_rows: int = 3000,
    epochs: int = 20,
    trials: int = 20,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Reproduction:
    """Run the methods on the named sets, or on the paper's eight, and write the report.

    Sensorless and covtype get one split each. Every method runs on `max_rows` of their training
    rows, and our DRKN and extra trees also on all of them. The folder `output` receives
    results.json, README.md and figure5.png; results already there are kept. Those of an earlier
    release that would now come out differently move to the key "earlier", and are run again.
    """
    chosen = list(dict.fromkeys(one_of("data set", n, DATASETS) for n in names or PAPER_SETS))
    settings = {
        "max_rows": whole(max_rows, "max_rows", 100),
        "epochs": whole(epochs, "epochs"),
        "trials": whole(trials, "trials"),
        "seed": whole(seed, "seed", 0),
    }
    read_jobs(n_jobs)
    splits, folder = whole(splits, "splits"), Path(output)
    check_folder(folder)
    stored = _stored(folder, settings)
    paths = {name: downloads.locate(name, data_dir) for name in chosen}
    data = {name: downloads.read(name, paths[name]) for name in chosen}

    jobs = []
    for name in chosen:
        _enter(stored, name, data[name], folder)
        large = DATASETS[name].large
        methods = [*METHODS, *(WHOLE if large else ())]
        jobs += [(i, name, method) for i in range(1 if large else splits) for method in methods]
    jobs.sort(key=lambda job: job[0])  # every set's first split comes before any second
    make_folder(folder)

    for done, (index, name, method) in enumerate(jobs, start=1):
        known = stored["sets"][name]["splits"].setdefault(str(index), {})
        if method not in known:
            cap = math.inf if method in WHOLE else max_rows
            parts = divide(DATASETS[name], data[name], seed + index, cap)
            curves = index == 0 and method not in WHOLE
            split = Split(*parts, seed + index, trials, epochs, n_jobs, curves)
            known[method] = split.run(WHOLE.get(method, method), known)
            write_text(folder / "results.json", json.dumps(stored, separators=(",", ":")) + "\n")
        if progress:
            progress(done, len(jobs))
    result = Reproduction(stored)
    result.write(folder)
    return result


def _stored(folder: Path, settings: dict[str, int]) -> dict[str, Any]:
    path = folder / "results.json"
    if not path.exists():
        if (folder / "README.md").exists():
            raise InputError(f"{folder} has a README.md that would be lost; give another folder")
        return {"version": VERSION, "settings": settings, "sets": {}}
    try:
        stored = json.loads(path.read_bytes())
        version, before, _ = stored["version"], dict(stored["settings"]), stored["sets"]
        if version in (1, 2):
            stored = _migrated(stored)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path} is not a file of results; give another folder") from None
    if stored["version"] != VERSION:
        raise InputError(f"{path} has version {version}; upgrade foldproof, or give another folder")
    if before != settings:
        used = ", ".join(f"{name}={value}" for name, value in before.items())
        raise InputError(f"{path} was made with {used}; use the same, or give another folder")
    return stored


def _migrated(stored: dict[str, Any]) -> dict[str, Any]:
    """Only the runs that still hold count. The whole of the old file is kept beside them."""
    sets = deepcopy(stored["sets"])
    for name, entry in sets.items():
        for run in entry["splits"].values():
            if name in _WITH_COPIES:
                run.clear()
            elif name in _WITH_CONSTANTS or stored["version"] == 1:
                run.pop("ours", None)
                run.pop("ours_whole", None)
    return {"version": VERSION, "settings": stored["settings"], "sets": sets, "earlier": stored}


def _enter(stored: dict[str, Any], name: str, data: downloads.Data, folder: Path) -> None:
    """Make a place for the set's results. A digest keeps other data from being mixed in."""
    digest = hashlib.sha256(data.X.tobytes() + str(data.y.tolist()).encode()).hexdigest()[:16]
    fresh = {"digest": digest, "features": data.X.shape[1], "rows": data.rows, "splits": {}}
    entry = stored["sets"].setdefault(name, fresh)
    if entry["digest"] != digest:
        raise InputError(f"{folder} holds results from other {name} data; give another folder")
