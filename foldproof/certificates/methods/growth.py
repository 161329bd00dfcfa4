"""The last resort, for a network of any size: |g − f| ≤ sup |g| + sup |f|."""

from __future__ import annotations

import numpy as np

from foldproof.certificates.enclosure import Enclosure
from foldproof.certificates.problem import Problem
from foldproof.certificates.rounding import output_bound
from foldproof.numbers.budget import Budget
from foldproof.numbers.interval import Interval
from foldproof.numbers.jet import Jet


def by_growth(problem: Problem, budget: Budget) -> Enclosure:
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
