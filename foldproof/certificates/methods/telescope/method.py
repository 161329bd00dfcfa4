"""Certify networks built from Yarotsky's square, at a cost that is polynomial in their depth."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import fmpq

from foldproof.certificates.enclosure import Enclosure
from foldproof.certificates.geometry.snapping import is_designed
from foldproof.certificates.methods.telescope.climbing import climb
from foldproof.certificates.methods.telescope.polynomials import TaylorModel, Variables
from foldproof.certificates.methods.telescope.slopes import tooth_widths
from foldproof.certificates.methods.telescope.taylor import taylor
from foldproof.certificates.methods.telescope.unfolding import TOLERANCES, Unfolding
from foldproof.certificates.problem import Problem
from foldproof.numbers.budget import WITHIN, Budget, GiveUpError
from foldproof.numbers.exact import BITS, round_down, to_fmpq, to_fraction
from foldproof.numbers.spans import Span

_MAX_WEIGHTS = 200_000
_FEW_LAYERS = 8
_MANY_PIECES = 2**18
"""Pieces times layers."""
_ROUGH = fmpq(1, 2**20)


class Telescoped(NamedTuple):
    """A network's ridges, its target as a polynomial, and the range of network − target."""

    unfolding: Unfolding
    target: TaylorModel
    error: Span


def has_ridges(problem: Problem) -> bool:
    """Whether many layers have units with parallel creases. A trained network has none."""
    network = problem.network
    if not (
        problem.domain.bounded and network.size.layers > 0 and network.size.weights < _MAX_WEIGHTS
    ):
        return False
    rng, parallel = np.random.default_rng(0), 0
    probes = rng.normal(size=(network.inputs, 3))
    for layer in network.layers:
        probes = layer.weights @ probes
        if layer.relu:
            rows = probes[probes[:, 0] != 0]
            with np.errstate(all="ignore"):
                ratios = rows[:, 1:] / rows[:, :1]
                ratios = ratios[np.argsort(ratios[:, 0])]
                parallel += np.isclose(ratios[1:], ratios[:-1], 1e-4, 0).all(axis=1).any()
            probes = rng.normal(size=probes.shape)
    return 4 * parallel >= network.size.layers


def designed(problem: Problem) -> bool:
    """Such a network is likely to attain its bound, which only an exact method can show."""
    return is_designed(problem.network)


def deep(problem: Problem) -> bool:
    return problem.network.size.layers > _FEW_LAYERS and designed(problem)


def shallow(problem: Problem) -> bool:
    return problem.network.size.layers <= _FEW_LAYERS and designed(problem)


def has_many_pieces(problem: Problem) -> bool:
    """Whether the methods that list pieces or follow radii, which are sharper, would be slow."""
    widths = [layer.outputs for layer in problem.network.layers if layer.relu]
    deep = len(widths) * problem.d > _FEW_LAYERS or sum(np.log2(np.add(widths, 1))) > 16
    if problem.d > 1 and problem.target.radial:
        return len(widths) > _FEW_LAYERS
    return bool(problem.d > 2 or deep)


def telescoped(problem: Problem, budget: Budget) -> Iterator[Telescoped]:
    """Read the network, and again with more tolerance as long as that would join more creases."""
    if (formula := problem.target.formula(problem.d)) is None:
        raise GiveUpError
    sides = [Span.of(*side) for side in problem.sides]
    taylor(formula, Variables(sides, BITS), _ROUGH, budget)  # gives up early if there is no series
    nearest_miss = fmpq(0)
    for tolerance in TOLERANCES[problem.network.dtype != "float64" :]:
        if nearest_miss <= tolerance and not budget.spent:
            with suppress(GiveUpError):
                unfolding = Unfolding(problem.network, problem.sides, budget.share(0.8), tolerance)
                model = unfolding.telescope.model(unfolding.output)
                precision = min(_ROUGH, model.error.magnitude / 2**16 or _ROUGH**4)
                target = taylor(formula, unfolding.variables, precision, budget)
                # The plain range of the network is exact at its clips.
                plain = unfolding.telescope.between(unfolding.output) - target.range
                yield Telescoped(unfolding, target, plain.meet((model - target).range))
                nearest_miss = unfolding.nearest_miss


def first_telescoped(problem: Problem, budget: Budget) -> Telescoped:
    """Gives up on a network without ridges."""
    for found in telescoped(problem, budget) if has_ridges(problem) else ():
        return found
    raise GiveUpError


def by_telescoping(problem: Problem, budget: Budget) -> Enclosure | None:
    """Exact for the square, and nearly so for products and polynomials made of it."""
    readings = telescoped(problem, budget.share(0.8))
    if (best := next(readings, None)) is None:
        return None
    for other in readings:
        if other.error.magnitude >= best.error.magnitude:
            break
        best = other
    error, teeth = best.error, tooth_widths(best.unfolding)
    upper = to_fraction(error.magnitude)
    # Seek the very peak, unless a wide ratio is all that is still asked for.
    easy = budget.within > WITHIN and (budget.limit is None or upper <= budget.limit)
    goal = round_down(upper) / (budget.within if easy else 1 + 1e-12)
    evidence = {
        "ridges": sum(bool(ridge.knots) for ridge in best.unfolding.ridges),
        "difference": [str(error.lo), str(error.hi)],
    }
    point = climb(problem, teeth, goal, budget)
    points = [point] if problem.network.is_exact else [point, _on_lattice(problem, point, teeth)]
    return Enclosure(upper, points, evidence, _good_within(problem, teeth))


def _on_lattice(problem: Problem, point: Sequence[Fraction], teeth: list[fmpq]) -> list[Fraction]:
    """The nearest point of a lattice of quarter pieces. The climb meets only binary fractions."""
    steps = (to_fraction(tooth) / 4 for tooth in teeth)
    return [
        lo + round((x - lo) / step) * step if step else x
        for x, (lo, _), step in zip(point, problem.sides, steps, strict=True)
    ]


def _good_within(problem: Problem, teeth: list[fmpq]) -> float:
    """Where the pieces are too many to list or to split apart, no other method comes close."""
    sides = zip(problem.sides, teeth, strict=True)
    pieces = math.prod(to_fmpq(hi - lo) / tooth for (lo, hi), tooth in sides if tooth)
    return 10.0 if pieces * problem.network.size.layers > _MANY_PIECES else 1.0
