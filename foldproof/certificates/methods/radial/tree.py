"""Certify h(s(x)) against f(‖x‖) for a tree s, whose band is a·r ≤ s ≤ b·r.

Biases inside the tree widen the band by the most that they can change s.
"""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from foldproof.certificates.enclosure import Enclosure
from foldproof.certificates.geometry.polyline import Polyline
from foldproof.certificates.methods.radial.band import Band, Edge, band_error, point_between
from foldproof.certificates.methods.radial.biases import bias_effect
from foldproof.certificates.methods.radial.ratio import Ratio, tree_ratio
from foldproof.certificates.methods.radial.structure import BlockTree, find_tree
from foldproof.certificates.problem import Problem
from foldproof.network import Layer, Network
from foldproof.numbers.budget import Budget
from foldproof.numbers.exact import round_up, to_fraction
from foldproof.numbers.interval import Floats, Interval
from foldproof.targets import Profile


def by_tree(problem: Problem, budget: Budget) -> Enclosure | None:
    """Tight for norm networks and Theorem 1's, in any dimension."""
    f = problem.target.radial
    if (tree := find_tree(problem.circuit)) is None:
        return None
    head = Polyline.of(tree.head, budget)
    drift = bias_effect(tree, budget) if tree.biased else 0.0
    ratio = tree_ratio(tree, budget)
    if not math.isfinite(ratio.upper - ratio.lower + drift):
        return None
    settles = problem.reach if problem.domain.bounded else _settles(head, ratio, drift, f)
    windows = Interval(np.zeros(1), np.array([problem.reach if math.isinf(settles) else settles]))
    low = Edge(np.array([ratio.lower]), np.array([-drift]))
    high = Edge(np.array([ratio.upper]), np.array([drift]))
    upper, (spot,) = band_error(Band(windows, 1, low, high), head, f, budget, spots=1)

    points: list[Floats] = [spot.r * ratio.lowest, spot.r * ratio.highest]
    if spot.side:
        points = [points[spot.side > 0]]
    else:
        points.append(point_between(_body(problem, tree), ratio.lowest, ratio.highest, spot))
    if math.isinf(settles):
        rim = problem.reach * ratio.lowest, problem.reach * ratio.highest
        return Enclosure(math.inf, [*points, *rim])
    # Every network of two inputs is a tree, if a biased one, and its pieces are sharper.
    evidence = {"ratio": [ratio.lower, ratio.upper], "drift": drift}
    return Enclosure(float(upper[0]), points, evidence, 1.05 if problem.d > 2 else 1)


def _settles(head: Polyline, ratio: Ratio, drift: float, f: Profile) -> float:
    """A radius past which no new pair of values h(s), f(r) appears, or infinity."""
    grows = (ratio.upper > 0 and head.slopes[-1]) or (ratio.lower < 0 and head.slopes[0])
    if f.radius is None or grows:
        return math.inf
    farthest = to_fraction(np.abs(head.knots).max(initial=0)) + Fraction(drift)
    radii = [farthest / abs(Fraction(gain)) for gain in (ratio.lower, ratio.upper) if gain]
    return round_up(max([f.radius, *radii]))


def _body(problem: Problem, tree: BlockTree) -> Network:
    circuit = problem.circuit
    depth = len(circuit.relu) - len(tree.head.layers)
    if depth:
        return Network(circuit.between(0, depth))
    return Network([Layer.of(np.eye(1, tree.dimension, tree.root), relu=False)])
