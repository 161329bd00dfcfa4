"""The network with simple rational weights that a rescaled and rounded one is close to."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from flint import fmpq

from foldproof.certificates.geometry.creases import RationalLayer, RationalUnit
from foldproof.network import Network
from foldproof.numbers.exact import to_fmpq, to_fraction
from foldproof.numbers.spans import ONE, ZERO, Span, shortened

_TOLERANCE = fmpq(1, 2**18)
_LARGEST_DENOMINATOR = 256


def is_designed(network: Network) -> bool:
    """Whether the weights of each unit of the first layer are in simple proportions.

    Layers that only scale each input, as those before a trained network do, are passed over.
    """
    mixing = (x for x in network.layers if x.relu or x.weights.nnz > x.outputs)
    weights = next(mixing, network.layers[0]).weights
    sizes, counts = abs(weights.data), np.diff(weights.indptr)
    largest = np.maximum.reduceat(sizes, weights.indptr[:-1][counts > 0])
    multiples = 60 * (sizes / largest.repeat(counts[counts > 0]))
    return np.allclose(multiples, multiples.round(), rtol=0, atol=1e-4)


def snapped(
    layers: list[RationalLayer], sides: Sequence[tuple[Fraction, Fraction]]
) -> tuple[list[RationalLayer], list[fmpq]]:
    """Simpler layers, and for each output how far they can be from the given ones on the box.

    Each unit is a positive scale times its simple counterpart, give or take a slack.
    """
    spans = [Span.of(*side) for side in sides]
    scales, slacks, result = [ONE] * len(spans), [ZERO] * len(spans), []
    for number, (rows, relu) in enumerate(layers, start=1):
        units = []
        for weights, bias in rows:
            scaled = [(w * scales[i], i) for w, i in weights]
            scale = max((abs(w) for w, _ in scaled), default=ONE)
            # The outputs must keep their scale.
            scale = ONE if number == len(layers) else scale
            row = RationalUnit(
                [(simplest(w / scale), i) for w, i in scaled], simplest(bias / scale)
            )
            slack = abs(bias - scale * row.bias) + sum(abs(w) * slacks[i] for w, i in weights)
            for (w, i), (simple, _) in zip(scaled, row.weights, strict=True):
                slack += abs(w - scale * simple) * spans[i].magnitude
            span = sum((spans[i] * w for w, i in row.weights), Span(row.bias, row.bias))
            span = span.relu() if relu else span
            units.append((row, scale, -shortened(-slack, 64), span.shortened(64)))
        simple_rows, scales, slacks, spans = map(list, zip(*units, strict=True))
        result.append(RationalLayer(simple_rows, relu))
    return result, slacks


def simplest(value: fmpq) -> fmpq:
    """A simple fraction that is within rounding of the value, or else the value itself."""
    if value.q <= _LARGEST_DENOMINATOR:
        return value
    near = to_fmpq(to_fraction(value).limit_denominator(_LARGEST_DENOMINATOR))
    return near if abs(near - value) <= _TOLERANCE else value
