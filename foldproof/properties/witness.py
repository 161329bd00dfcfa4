"""Check a point without rounding, and then in the floats of the network's file."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from foldproof.errors import InputError
from foldproof.network import Network, precise
from foldproof.numbers.exact import to_fraction
from foldproof.numbers.interval import Floats, quietly
from foldproof.properties.conditions import Property, Region, Side


class Witness(NamedTuple):
    inputs: tuple[Fraction, ...]
    outputs: tuple[Fraction, ...]
    in_floats: bool | None
    """None if there is no ONNX file to run."""


def witness_near(
    network: Network, wanted: Property, region: Region, point: Sequence[Fraction] | Floats
) -> Witness | None:
    """A witness at the point, or if possible at one next to it that the network's floats hold."""
    for inputs in dict.fromkeys(_candidates(network, region, point)):
        if network.smooth:
            outputs, radius = precise.enclose(network, [*inputs])
        else:
            outputs, radius = network.evaluate_exact(inputs), Fraction(0)
        gaps = np.zeros(len(outputs))
        if not network.is_rational:
            gaps = network.deviation(np.abs(np.array(inputs)))
        if not np.isfinite(gaps).all():
            continue
        doubts = [Fraction(0)] * len(inputs) + [radius + Fraction(gap) for gap in gaps]
        if wanted.holds([*inputs, *outputs], doubts):
            return Witness(inputs, outputs, _in_floats(network, wanted, inputs))
    return None


def _candidates(
    network: Network, region: Region, point: Sequence[Fraction] | Floats
) -> Iterator[tuple[Fraction, ...]]:
    for sides in (region.inner, region.sides):
        inside = [min(max(Fraction(x), lo), hi) for x, (lo, hi) in zip(point, sides, strict=True)]
        for dtype in (network.dtype, "float64"):
            yield tuple(_rounded(x, side, dtype) for x, side in zip(inside, sides, strict=True))
        yield tuple(map(to_fraction, inside))


@quietly
def _rounded(x: Fraction | float, side: Side, dtype: str) -> Fraction:
    """A float of this type next to x, or x itself if there is none within the side."""
    near = np.array(float(x), dtype)[()]
    for y in (near, np.nextafter(near, -math.inf), np.nextafter(near, math.inf)):
        if np.isfinite(y) and side[0] <= to_fraction(y) <= side[1]:
            return to_fraction(y)
    return Fraction(x)


@quietly
def _in_floats(network: Network, wanted: Property, inputs: Sequence[Fraction]) -> bool | None:
    source = network.source
    if source is None or source.run is None:
        return None
    point = np.array(inputs, float).astype(network.dtype).astype(float)
    try:
        outputs = source.run(point)[source.output or 0 :][: network.outputs]
    except InputError:  # the reference runtime lacks some forms of old operators
        return None
    if not np.isfinite([*point, *outputs]).all():
        return False
    values = [*map(Fraction, [*point, *outputs])]
    return wanted.holds(values, [Fraction(0)] * len(values))
