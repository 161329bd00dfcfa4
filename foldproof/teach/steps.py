"""The weights and numbers of steps 1 to 6. The page works out no bound of its own.

Each function gives the data for the template and the script of its name, in assets/steps. Two
entries are common to all. `right` is the place of the right prediction among the template's
choices, and is computed like everything else. `evidence` holds the settings of the controls at
which the pictures show that answer; the page goes to them when it reveals it.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from foldproof.certificates import Certificate, certify, norm_ratio
from foldproof.constructions import build, plan
from foldproof.network import Network
from foldproof.numbers.exact import decimal_down, decimal_up
from foldproof.targets import profile
from foldproof.teach import anatomy
from foldproof.teach.anatomy import matrices

Data = dict[str, Any]

MOST_FOLDS = 8
TREE_FOLDS, TREE_SIZES, SAMPLES, BINS = 5, (2, 3, 4, 8, 16, 64, 1024), 2000, 40
PROFILES = {"bell": "gaussian", "ring": "sin(pi*r)^2"}
RADIAL_FOLDS, RADIAL_KNOTS = (3, 4, 5, 6), (4, 8, 16)
STRAIGHT = 0.05
"""A change of slope under this share of the largest cannot be seen, so it gets no dot."""
RACE_SIZES, RACE_ERRORS = (2, 4, 16, 64), ("0.1", "0.01")
RACERS = (
    ("shallow", "paper"), ("radial", "paper"), ("radial", "tight"),
    ("shallow", "lean"), ("radial", "lean"),
)  # fmt: skip


def relu() -> Data:
    """One ReLU, and the two that make |x|."""
    both = build("norm", d=1, error=1e-3)
    right = nearest(float(both([-2.0])), (-2, 0, 2))
    return {"network": matrices(both), "evidence": {}, "right": right}


def fold() -> Data:
    """Lemma 2's network at every whole degree."""
    networks = [anatomy.fold(degrees) for degrees in range(360)]
    angle, x, y = 30, 0.2, 0.8
    lit = np.count_nonzero(next(networks[angle].activations([x, y])))
    return {
        "networks": list(map(matrices, networks)),
        "evidence": {"angle": angle, "px": x, "py": y},
        "right": nearest(int(lit), (1, 2, 4)),
    }


def wedge() -> Data:
    """Lemma 3: each number of folds, with its certified error and the two formulas for it."""
    rows, worst = {}, {}
    for n, one in enumerate(anatomy.fold_sequence(MOST_FOLDS), start=1):
        network = build("norm", d=2, folds=n)
        certificate = certify(network)
        worst[n] = certificate.upper
        rows[n] = {
            "fold": matrices(one),
            "mirror": anatomy.mirror(one).tolist(),
            "network": matrices(network),
            "angle": math.pi / 2 ** (n - 1),
            "certified": enclosure(certificate),
            "gain": f"{worst[n - 1] / worst[n]:.2f}" if n > 1 else "–",
            "true": _loss(math.pi / 2 ** (n - 1)),
            "printed": _loss(math.pi / 2**n),
        }
    right = nearest(worst[4] / worst[5], (2, 4, 8))
    return {"folds": rows, "evidence": {"folds": 5}, "right": right}


def _loss(angle: float) -> str:
    """1 − cos(angle), to four digits."""
    return np.format_float_positional(1 - math.cos(angle), 4, fractional=False, trim="-")


def tree() -> Data:
    """Lemma 4: the worst direction of each tree, and what random directions see of its error."""
    trees = {d: _tree(d) for d in TREE_SIZES}
    largest = trees[max(trees)]
    return {
        "trees": trees,
        "folds": TREE_FOLDS,
        "samples": SAMPLES,
        "block_loss": 1 - norm_ratio(build("norm", d=2, folds=TREE_FOLDS)).lower,
        "evidence": {"d": max(trees), "direction": "worst"},
        "right": nearest(largest["sampled"] / largest["upper"], (0.9, 0.6, 0.3)),
    }


def _tree(d: int) -> Data:
    network = build("norm", d=d, folds=TREE_FOLDS)
    certificate = certify(network)
    directions = np.random.default_rng(0).normal(size=(SAMPLES, d))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    errors = np.abs(1 - network(directions))
    return {
        "network": matrices(network),
        "levels": [level._asdict() for level in anatomy.levels(network)],
        "neurons": network.size.neurons,
        "inputs": {"random": directions[0].tolist(), "worst": list(certificate.witness)},
        "upper": certificate.upper,
        "certified": enclosure(certificate),
        "counts": np.histogram(errors, BINS, (0, certificate.upper))[0].tolist(),
        "sampled": float(errors.max()),
        "share": f"{errors.max() / certificate.upper:.0%}",
    }


def radial() -> Data:
    """Theorem 1 in the plane, for each profile, number of folds and number of knots."""
    # Unlike a bare formula, a profile keeps its last value outside the disc, as the network does.
    profiles = {name: profile(rule) for name, rule in PROFILES.items()}
    cases, worst = {}, {}
    for name, n, m in product(PROFILES, RADIAL_FOLDS, RADIAL_KNOTS):
        network = build("radial", d=2, folds=n, units=m, profile=profiles[name])
        certificate = certify(network, profiles[name], domain="all")
        worst[name, n, m] = certificate.upper
        places = np.abs(network.layers[-2].bias)
        turns = np.abs(network.layers[-1].weights.toarray()[0])
        cases[f"{name} {n} {m}"] = {
            "norm": matrices(Network(network.layers[:-2])),
            "line": matrices(Network(network.layers[-2:])),
            "knots": [0.0, *sorted(places.tolist())],
            "bends": places[turns > STRAIGHT * turns.max()].tolist(),
            "neurons": network.size.neurons,
            "upper": certificate.upper,
            "certified": enclosure(certificate),
            "worst": f"{certificate.upper:.2g}",
            "witness": list(map(float, certificate.witness)),
        }
    r = np.linspace(0, 1, 501)
    coarse, fine = worst["bell", 3, 4], worst["bell", 3, 16]
    return {
        "cases": cases,
        "profiles": {name: f(r).round(6).tolist() for name, f in profiles.items()},
        "folds": RADIAL_FOLDS,
        "knots": RADIAL_KNOTS,
        "evidence": {"profile": "bell", "creases": 3, "knots": 16},
        "right": nearest(coarse / fine, (16, 4, 1)),
    }


def race() -> Data:
    """The neurons that each design needs for one error, and what one budget buys in the plane."""
    cases, gains = {}, {}
    for d, error in product(RACE_SIZES, RACE_ERRORS):
        racers = [_racer(kind, design, d, error) for kind, design in RACERS]
        *_, shallow, deep = racers
        gains[d, error] = shallow["neurons"] / deep["neurons"]
        cases[f"{d} {error}"] = {"racers": racers, "ratio": f"{gains[d, error]:.1f}"}
    d, error = RACE_SIZES[-1], RACE_ERRORS[-1]
    folded = build("norm", d=2, folds=3)
    plans = (plan("norm", d=2, error=2.0**-k, design="lean") for k in range(10, 0, -1))
    lean = next(p for p in plans if p.size.neurons <= folded.size.neurons).build()
    return {
        "cases": cases,
        "sizes": RACE_SIZES,
        "errors": RACE_ERRORS,
        "planar": {"paper": _planar(folded), "lean": _planar(lean)},
        "evidence": {"inputs": d, "error": error},
        "right": 0 if gains[d, error] > 1.25 else 1 if gains[d, error] > 0.8 else 2,
    }


def _racer(kind: str, design: str, d: int, error: str) -> Data:
    """The size of one design for the bell, and the verdict on its error if it is built."""
    planned = plan(kind, d=d, error=error, profile=PROFILES["bell"], design=design)
    row = {"kind": kind, "design": design, "verdict": "counted"}
    if design != "paper":  # the paper's sizes run to billions of neurons
        certificate = certify(planned.build(), PROFILES["bell"], max_error=error)
        row["verdict"] = str(certificate.verdict(error))
    return row | {"neurons": planned.size.neurons, "layers": planned.size.layers}


def _planar(network: Network) -> Data:
    upper = decimal_up(certify(network).upper, 2)
    return {"network": matrices(network), "neurons": network.size.neurons, "error": upper}


def enclosure(certificate: Certificate) -> str:
    """The worst error, rounded outward."""
    return f"{decimal_down(certificate.lower, 4)} to {decimal_up(certificate.upper, 4)}"


def nearest(value: float, choices: Sequence[float]) -> int:
    """The place of the choice that comes closest."""
    return int(np.abs(np.subtract(choices, value)).argmin())
