"""`certify`: enclose a measure of each output, and report the worst."""

from __future__ import annotations

import math
from dataclasses import replace

from foldproof.arguments import Real, rational, read_seconds
from foldproof.certificates.certificate import SIGNED, Certificate, exact_limit
from foldproof.certificates.deployed import enclose
from foldproof.certificates.driver import Progress
from foldproof.certificates.posing import Targets, problems
from foldproof.errors import InputError
from foldproof.network import Network
from foldproof.numbers.budget import WITHIN, Budget
from foldproof.targets import Domain


def certify(
    network: Network,
    target: Targets = "norm",
    radius: Real | None = None,
    *,
    domain: str | Domain = "ball",
    max_error: Real | None = None,
    time_limit: Real = 60.0,
    output: int | None = None,
    signed: bool = False,
    within: Real | None = None,
    measure: str = "error",
    method: str | None = None,
    progress: Progress = None,
    exact_arithmetic: bool = False,
) -> Certificate:
    """Enclose sup |network(x) − target(x)|, or another `measure`, from the weights alone.

    `target` is a formula in x1, x2, ... or in r = ‖x‖, "norm", a profile, or another network.
    Give a list with one for each output, or pick an `output`, counted from 1. `domain` is "ball",
    "all", or a Ball, Box or Space. `radius` is that of the ball, and a profile keeps its value
    beyond it.

    The work stops when upper/lower is at most `within` (1.001), or after about `time_limit`
    seconds. Given `max_error` and no `within`, it stops as soon as `verdict(max_error)` is decided.
    `method` forces one method, and `progress` is called with each narrower certificate.

    `lower` and `upper` take the weights as exact numbers. If the network or the target was loaded
    from an ONNX file, the verdict is on the file as it runs, by `deployed_upper` and
    `deployed_lower`, unless `exact_arithmetic` is set.

    >>> from foldproof.network import Layer
    >>> halves = Layer.of([[1, 0], [-1, 0], [0, 1], [0, -1]])
    >>> taxicab = Network([halves, Layer.of([[1, 1, 1, 1]], relu=False)])
    >>> certificate = certify(taxicab, "norm")
    >>> round(certificate.lower, 9), round(certificate.upper, 9)  # √2 − 1, on a diagonal
    (0.414213562, 0.414213562)
    >>> print(certificate.verdict(0.42), certificate.verdict(0.41))
    certified refuted
    """
    limit = None if max_error is None else exact_limit(max_error, measure)
    budget = Budget.of(read_seconds(time_limit), limit, _ratio(within, limit is not None))
    asked = problems(network, target, radius, domain, output, signed, measure, budget.share(0.5))
    found: list[Certificate] = []

    def worst(outputs: list[Certificate]) -> Certificate:
        spare = max(budget.seconds, 0) / len(outputs)
        return Certificate.worst([replace(c, _seconds=spare) for c in outputs])

    def so_far(current: Certificate) -> None:
        assert progress is not None
        least = -math.inf if measure in SIGNED else 0.0
        unknown = [replace(current, lower=least, upper=math.inf, _upper=None, exact=None,
                           method="none", _problem=p) for p in asked[len(found) + 1 :]]  # fmt: skip
        progress(worst([*found, current, *unknown]))

    for problem in asked:
        # Most outputs finish early, so each may take more than an equal part of the time.
        # The first also does the work that they share.
        mine = budget.share(max(2 / (len(asked) - len(found) + 1), 0 if found else 0.3))
        settled = "certified" if measure == "min_output" else "refuted"
        if budget.within == math.inf and any(c.verdict(limit or 0) == settled for c in found):
            mine = replace(budget.share(0), limit=None)
        found.append(enclose(problem, mine, method, progress and so_far, exact_arithmetic))
    return worst(found)


def _ratio(within: Real | None, has_limit: bool) -> float:
    if within is None:
        return math.inf if has_limit else WITHIN
    if not 1 < (ratio := rational(within, "within")) < 1e300:
        raise InputError(f"within={within} is a ratio of upper to lower; give one above 1, as 1.01")
    return float(ratio)
