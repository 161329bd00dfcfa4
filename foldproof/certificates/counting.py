"""Count the linear pieces of a network of one input."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise
from typing import Any

from foldproof.certificates.geometry.cells import Vector, homogeneous, integer_layers, reduced
from foldproof.certificates.geometry.polyline import Polyline
from foldproof.certificates.posing import problems
from foldproof.errors import InputError, TooLargeError
from foldproof.network import Network
from foldproof.network.precise import IntegerLayer
from foldproof.numbers.budget import Budget, GiveUpError
from foldproof.numbers.exact import to_fraction
from foldproof.targets import Domain

Stretch = tuple[Vector, Vector]
"""Two ends (z, w), each the values z/w of a layer's units or, for w = 0, a direction."""
Bend = tuple[Vector, Vector, Vector]
"""The values of a layer's units at one input, and the directions in which they leave it."""

_DEEP, _NARROW = 8, 200
_MAX_STRETCHES = 500_000


def count_pieces(
    network: Network, domain: str | Domain | None = None, *, time_limit: float = 60.0
) -> int:
    """The exact number of maximal intervals on which a network of one input is linear."""
    if (network.inputs, network.outputs) != (1, 1):
        raise InputError(
            f"the network has {network.inputs} inputs and {network.outputs} outputs; "
            "pieces are counted for one of each"
        )
    if not network.is_rational:
        raise InputError(
            "the network's true weights are known only up to rounding, which can change its "
            "pieces; use astype to count those of the stored weights"
        )
    domain = problems(network, "0", domain=domain or "all")[0].domain
    if domain.inner:
        raise InputError(f"pieces are counted between rational ends, which {domain} lacks")
    ((lo, hi),) = domain.sides_in(1)
    budget = Budget.of(time_limit)
    try:
        if network.size.layers >= _DEEP and max(x.outputs for x in network.layers) <= _NARROW:
            return 1 + count_bends(network, lo, hi, budget)
        return 1 + sum(lo < to_fraction(knot) < hi for knot in Polyline.of(network, budget).knots)
    except GiveUpError:
        raise TooLargeError(
            "the network's pieces cannot be listed in time; raise time_limit"
            if budget.spent
            else "the network has too many different pieces to count; narrow the domain"
        ) from None


def count_bends(network: Network, lo: Any, hi: Any, budget: Budget) -> int:
    """The points between lo and hi at which the slope changes.

    Pieces that a layer maps to the same stretch have the same future, so each stretch is followed
    once, with a count. A sawtooth has only a few in each layer.
    """
    left = (-1, 0) if lo == -math.inf else homogeneous(lo)
    right = (1, 0) if hi == math.inf else homogeneous(hi)
    stretches: Counter[Stretch] = Counter([(left, right)])
    bends: Counter[Bend] = Counter()
    if not (left[1] or right[1]):
        stretches = Counter([(left, (0, 1)), ((0, 1), right)])
        bends = Counter([((0, 1), left, right)])

    for layer in integer_layers(network.layers):
        image, before, bends = _mapping(layer), bends, Counter()
        for bend, count in before.items():
            budget.check()
            point, one, other = map(image, bend)
            bends[_bend(point, one, other) if layer.relu else (point, one, other)] += count
        earlier, stretches = stretches, Counter()
        for stretch, count in earlier.items():
            budget.check()
            a, b = map(image, stretch)
            points = [a, *_crossings(a, b), b] if layer.relu else [a, b]
            way = tuple(y * a[-1] - x * b[-1] for x, y in zip(a, b, strict=True))
            for point in points[1:-1]:
                bends[_bend(point, way, tuple(-x for x in way))] += count
            ends = [reduced(_rectified(point) if layer.relu else point) for point in points]
            for a, b in pairwise(ends):
                stretches[min(a, b), max(a, b)] += count
            if len(stretches) > _MAX_STRETCHES:
                raise GiveUpError
    return sum(count for (_, one, other), count in bends.items() if one[0] + other[0])


def _mapping(layer: IntegerLayer) -> Callable[[Vector], Vector]:
    """The layer before its ReLU, on points and on directions."""
    starts, reads = layer.pattern.indptr, layer.pattern.indices.tolist()
    terms = list(zip(layer.data, reads, strict=True))
    rows = [[*terms[a:b], (c, -1)] for (a, b), c in zip(pairwise(starts), layer.bias, strict=True)]
    rows.append([(layer.unit, -1)])
    return lambda vector: tuple(sum(w * vector[i] for w, i in row) for row in rows)


def _crossings(a: Vector, b: Vector) -> list[Vector]:
    """The points from a to b at which a unit changes sign, in order."""
    ratios = sorted({Fraction(-x, y) for x, y in zip(a, b, strict=True) if x * y < 0})
    return [
        tuple(r.denominator * x + r.numerator * y for x, y in zip(a, b, strict=True))
        for r in ratios
    ]


def _bend(point: Vector, one: Vector, other: Vector) -> Bend:
    """After the ReLU, and scaled and ordered so that bends of one shape are equal."""
    ways = reduced(
        tuple(
            c if x > 0 else 0 if x < 0 else max(c, 0)
            for x, c in zip(point * 2, one + other, strict=True)
        )
    )
    one, other = sorted((ways[: len(one)], ways[len(one) :]))
    return reduced(_rectified(point)), one, other


def _rectified(point: Vector) -> Vector:
    return tuple(max(x, 0) for x in point)
