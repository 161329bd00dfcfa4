"""The measurements in the report. Each is a table, and takes no argument."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from foldproof.certificates import certify, sampled_error
from foldproof.claims import all_sources, check
from foldproof.constructions import build
from foldproof.display import Table
from foldproof.numbers.exact import json_down, json_up
from foldproof.report.claims import claim_table
from foldproof.report.designs.layout import laid_out
from foldproof.report.designs.table import size_table

PROFILE = "wendland"
STRETCHED = "R*(1 - r/R)^4*(4*r/R + 1)"
"""Wendland's function at R = 1. It grows with R, so that L stays put, as in the paper's bounds."""
RIVALS = ("shallow", "radial")
SAMPLES = (100, 10_000)
FOLDS = 6
"""In the sampling study."""
CIRCLE_FOLDS = 4
ERRORS_D = 16

_counted = partial(size_table, max_neurons=0, profile=PROFILE)


def norm_sizes() -> Table:
    rows = [
        *size_table(kind="norm", d=(2, 16, 64, 1024), error="1e-3").rows,
        *size_table(kind="norm", d=1024, error="1e-6").rows,
    ]
    return Table(rows, **laid_out(rows, "neurons"))


def deep_and_shallow() -> Table:
    """The limit lets every tight and lean network be built, since the summary quotes them."""
    return size_table(
        kind=RIVALS, d=(2, 16, 64), error="0.01", profile=PROFILE, max_neurons=200_000
    )


def slack() -> Table:
    grid = {"d": (2, 3, 8), "radius": 1, "delta": ("0.1", "0.01")}
    return claim_table(check(*all_sources()["paper"].main, grid=grid))


def against_d() -> Table:
    return _counted(d=[2**k for k in (1, 2, 3, 4, 6, 8, 10)], error="0.01")


def against_radius() -> Table:
    return _counted(d=16, radius=(1, 3, 10, 30, 100), error="0.01", profile=STRETCHED)


def against_error() -> Table:
    return _counted(d=16, error=[f"1e-{k}" for k in range(1, 6)])


def plane() -> Table:
    return _counted(
        kind=RIVALS,
        design=("formula", "tight", "lean"),
        d=(2, 4, 16, 64, 256),
        error=("0.3", "0.1", "0.01", "0.001"),
        quantity="neurons",
    )


def errors() -> Table:
    rows = [
        {"design": design, "d": ERRORS_D, "claimed": claimed}
        | _errors(SAMPLES[-1:], d=ERRORS_D, error=claimed, design=design)
        for design in ("paper", "tight", "lean")
        for claimed in (0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4)
    ]
    return Table(rows, "The norm's error on the unit ball: claimed, certified and sampled")


def sampling() -> Table:
    rows = [
        {"d": 2**k, "folds": FOLDS} | _errors(SAMPLES, d=2**k, folds=FOLDS, design="tight")
        for k in range(1, 11)
    ]
    return Table(rows, "The worst error, and the worst among random points of the unit ball")


def _errors(samples: tuple[int, ...], **options: Any) -> dict[str, Any]:
    network = build("norm", **options)
    certificate = certify(network)
    return {"lower": json_down(certificate.lower), "upper": json_up(certificate.upper)} | {
        f"sampled_{n}": sampled_error(network, samples=n) for n in samples
    }


def circle() -> Table:
    """The paper's network, and the lean one that is asked for the same error."""
    folded = build("norm", d=2, folds=CIRCLE_FOLDS)
    networks = {
        "paper": folded,
        "lean": build("norm", d=2, error=certify(folded).upper, design="lean"),
    }
    degrees = np.arange(721) / 2
    points = np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    rows = [
        {"design": design, "neurons": neurons, "upper": upper, "degrees": angle, "error": error}
        for design, network in networks.items()
        for neurons, upper in [(network.size.neurons, json_up(certify(network).upper))]
        for angle, error in zip(degrees.tolist(), (network(points) - 1).tolist(), strict=True)
    ]
    return Table(rows, "g(x) − ‖x‖ around the unit circle")


QUOTED: dict[str, Callable[[], Table]] = {"norm": norm_sizes, "deep-shallow": deep_and_shallow}
"""The tables that the page shows, and from which its sentences take their numbers."""
PLOTTED: dict[str, Callable[[], Table]] = {
    "slack": slack,
    "against-d": against_d,
    "against-radius": against_radius,
    "against-error": against_error,
    "plane": plane,
    "errors": errors,
    "circle": circle,
    "sampling": sampling,
}
"""The data behind the figures."""
