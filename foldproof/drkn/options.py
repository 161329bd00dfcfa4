"""Check an estimator's options. scikit-learn wants that left out of the constructor."""

import math
from numbers import Real
from typing import Any

from foldproof.arguments import flag, one_of, read_jobs, whole
from foldproof.drkn.model.distances import POWERS
from foldproof.drkn.model.radial_kernels import MAX_FOLDS, MAX_KNOTS
from foldproof.errors import InputError

_COUNTS = {"epochs": 0, "batch_size": 1, "trials": 1}
_OPTIONAL_COUNTS = {
    "max_centres": (1, math.inf),
    "epoch_rows": (1, math.inf),
    "folds": (2, MAX_FOLDS),
    "knots": (1, MAX_KNOTS),
}


def check_options(options: dict[str, Any]) -> None:
    """Refuse the first bad value in what `get_params` returned."""
    for name, least in _COUNTS.items():
        whole(options[name], name, least, strict=True)
    for name, limits in _OPTIONAL_COUNTS.items():
        if options.get(name) is not None:
            whole(options[name], name, *limits, strict=True)
    for name in "fallback", "learn_scales":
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
