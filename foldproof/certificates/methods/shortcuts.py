"""Two bounds that take one pass over the weights, so that they serve a network of any size."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from foldproof.certificates.enclosure import Enclosure
from foldproof.certificates.problem import Problem
from foldproof.certificates.rounding import output_bound
from foldproof.network import Layer
from foldproof.numbers.budget import Budget
from foldproof.numbers.interval import Interval
from foldproof.numbers.jet import Jet


def by_growth(problem: Problem, budget: Budget) -> Enclosure:
    """The last resort: |g − f| ≤ sup |g| + sup |f|."""
    if f := problem.target.radial:
        edges = np.linspace(-problem.reach * f.signed, problem.reach, 257)
        values = f.jet(Jet.constant(Interval(edges[:-1], edges[1:]))).value
    else:
        box = Interval.between(problem.sides)
        values = problem.target.on_boxes([Jet.constant(box[i]) for i in range(problem.d)]).value
    sizes = {
        "target": float(values.magnitude.max()),
        "network": output_bound(problem.stored, problem.reach, budget),
    }
    return Enclosure(float((Interval.point(sizes["target"]) + sizes["network"]).hi), (), sizes)


def by_identity(problem: Problem, budget: Budget) -> Enclosure | None:
    """Two networks with the same weights differ by exactly 0."""
    assert problem.pair is not None
    mine, theirs = (network.layers for network in problem.pair)
    if len(mine) == len(theirs) and all(map(_same, mine, theirs)):
        return Enclosure(Fraction(0), [np.zeros(problem.d)])
    return None


def _same(a: Layer, b: Layer) -> bool:
    alike = (a.relu, a.inputs) == (b.relu, b.inputs) and np.array_equal(a.bias, b.bias)
    return alike and not (a.weights != b.weights).nnz
