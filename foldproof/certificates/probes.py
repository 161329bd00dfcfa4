"""Quicker questions than a certificate: the error at a point, searched or sampled; ratios."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from foldproof.arguments import Real, one_of, whole
from foldproof.certificates.certificate import SIGNED
from foldproof.certificates.geometry.polyline import Polyline
from foldproof.certificates.margins import SLOPES, is_run, margin_at, moved
from foldproof.certificates.measures import MEASURES
from foldproof.certificates.methods.bad_points import search
from foldproof.certificates.methods.radial.ratio import Ratio, tree_ratio
from foldproof.certificates.methods.radial.structure import find_tree
from foldproof.certificates.posing import Targets, problems
from foldproof.certificates.problem import Problem
from foldproof.errors import InputError, TooLargeError
from foldproof.network import Network
from foldproof.network.precise import rationals
from foldproof.numbers.budget import Budget, GiveUpError
from foldproof.numbers.exact import round_down, round_up, to_fmpq, to_fraction
from foldproof.numbers.interval import Floats
from foldproof.targets import Box, Domain
from foldproof.targets.domain import Point


def error_at(
    network: Network,
    target: Targets,
    point: Sequence[Any] | Floats,
    radius: Real | None = None,
    *,
    domain: str | Domain | None = None,
    output: int | None = None,
    signed: bool = False,
    measure: str = "error",
) -> tuple[float, float]:
    """Enclose |network − target| at one point, with no use of the network's structure.

    A float in `point` is read as the exact binary number that it is. If a `domain` is given, the
    point must lie in it. Of several outputs, the worst counts. Another `measure` that is a
    supremum gives its own value there; a slope is that of a piece next to the point.
    "min_output" gives the least output there.
    """
    # A point bounds the least output from above, so that measure has no `at` to refute with.
    least = one_of("measure", measure, MEASURES) == "min_output"
    if (at := MEASURES["max_output" if least else measure].at) is None:
        raise InputError(f"{measure} has no value at one point; leave the point out")
    question = {"radius": radius, "output": output, "signed": signed}
    asked, exact = _at_point(network, target, point, measure, domain, **question)
    lowers, uppers = zip(*(at(problem, exact) for problem in asked), strict=True)
    return (min(lowers), min(uppers)) if least else (max(lowers), max(uppers))


def deployed_lower_at(
    network: Network, target: Targets, point: Sequence[Any], measure: str, **question: Any
) -> float | None:
    """The least that `error_at` can be when a file runs, or None if there is no file."""
    asked, exact = _at_point(network, target, point, measure, **question)
    if not any(map(is_run, asked)) or (at := MEASURES[measure].at) is None:
        return None
    if measure in SLOPES:
        return 0.0
    margins = (margin_at(x, exact, Budget()) if is_run(x) else 0.0 for x in asked)
    lower = max(moved(at(x, exact)[0], -m) for x, m in zip(asked, margins, strict=True))
    return round_down(lower if measure in SIGNED else max(lower, 0))


def _at_point(
    network: Network,
    target: Targets,
    point: Sequence[Any] | Floats,
    measure: str,
    domain: str | Domain | None,
    **question: Any,
) -> tuple[list[Problem], list[Fraction]]:
    """The problem of each output, and the point in exact numbers."""
    if isinstance(network, Network) and np.shape(point) != (network.inputs,):
        raise InputError(
            f"the point has shape {np.shape(point)}; give {network.inputs} coordinates"
        )
    exact = rationals(np.asarray(point, dtype=object).tolist())
    domain = domain or ("all" if measure in SLOPES else Box.at(exact))
    asked = problems(network, target, domain=domain, measure=measure, **question)
    where = asked[0].domain
    # No float lies on a side that is fixed at 0.1, so there the nearest one stands for it.
    exact = [
        lo if lo == hi and float(lo) == x else x
        for x, (lo, hi) in zip(exact, where.sides_in(len(exact)), strict=True)
    ]
    if not where.contains(exact):
        raise InputError(f"the point is outside {where}; give the domain that it is from")
    return asked, exact


def search_error(
    network: Network,
    target: Targets = "norm",
    radius: Real | None = None,
    *,
    domain: str | Domain = "ball",
    seed: int = 0,
    output: int | None = None,
) -> tuple[float, Point]:
    """A rigorous lower bound on the worst error from a quick search, and its witness."""
    found = []
    for problem in problems(network, target, radius, domain, output):
        problem.check_size()
        point = problem.domain.inside(search(problem, Budget(), seed))
        found.append((problem.error_at(point)[0], point))
    return max(found)


def sampled_error(
    network: Network,
    target: Targets = "norm",
    radius: Real | None = None,
    *,
    samples: int = 10_000,
    seed: int = 0,
) -> float:
    """The largest float64 error at uniform random points of the ball. It bounds nothing."""
    asked = problems(network, target, radius)
    rng, total, d = np.random.default_rng(seed), whole(samples, "samples"), network.inputs
    step = max(1, 2**20 // d)
    sizes = (min(step, total - done) for done in range(0, total, step))
    batches = (asked[0].domain.uniform(d, size, rng) for size in sizes)
    return max(float(problem.errors(points).max()) for points in batches for problem in asked)


def norm_ratio(network: Network, *, time_limit: float = 60.0) -> Ratio:
    """Enclose network(x)/‖x‖ over all x ≠ 0, for a tree of two-input blocks without biases."""
    (problem,) = problems(network, "norm")
    problem.check_size()
    if not network.is_exact:
        raise InputError(
            "the network's true weights are known only up to rounding; use certify, or astype"
        )
    tree = find_tree(problem.circuit)
    if tree is None or any(block.bias.any() for block in network.blocks):
        raise InputError("the network is no tree of two-input blocks without biases; use certify")
    budget = Budget.of(time_limit)
    try:
        head, body = Polyline.of(tree.head, budget), tree_ratio(tree, budget)
    except GiveUpError:
        raise TooLargeError(
            "the network's sectors cannot be listed in time; raise time_limit"
        ) from None
    if not math.isfinite(body.upper - body.lower):
        raise InputError("the network's ratio is past the range of float64; scale its weights down")
    # The head is homogeneous too, so it bends only at zero.
    ends = [(body.lower, body.lowest), (body.upper, body.highest)]
    ends += [(0.0, body.lowest)] * (body.lower < 0 < body.upper and network.inputs > 1)
    values = [(to_fraction(head.at(to_fmpq(Fraction(s)))), x) for s, x in ends]
    (lower, lowest), (upper, highest) = (f(values, key=lambda end: end[0]) for f in (min, max))
    return Ratio(round_down(lower), round_up(upper), lowest, highest)
