"""The gradient of a network: exactly beside one point, and enclosed on boxes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from foldproof.certificates.methods.boxes.stages import Stage, Stages
from foldproof.network import Network
from foldproof.network.precise import IntegerLayer
from foldproof.numbers.affine import radius_about
from foldproof.numbers.elementary import TINY
from foldproof.numbers.exact import to_fraction
from foldproof.numbers.interval import Flags, Indices, Interval, quietly


def gradients_beside(
    network: Network, points: Sequence[Sequence[Any]], towards: Sequence[Fraction], axes: Indices
) -> list[list[Fraction]]:
    """For each point x, the slopes along `axes` on an open piece that has x on its edge or inside.

    It is the piece of x + ε·(towards − x) + ε²·e₁ + ε³·e₂ + …, for small ε. A unit is on there if
    the first of its value and its slopes in those directions that is not zero is positive.
    """
    exact = [[to_fraction(x) for x in point] for point in points]
    unit = math.lcm(*(x.denominator for point in [*exact, towards] for x in point))
    values = np.zeros((network.inputs, len(points), 2 + len(axes)), dtype=object)
    values[:, :, 0] = np.array([[int(x * unit) for x in point] for point in exact], object).T
    values[:, :, 1] = np.array([[int(x * unit)] for x in towards], object) - values[:, :, 0]
    values[axes, :, 2 + np.arange(len(axes))] = 1
    scale = 1
    for layer in map(IntegerLayer.of, network.layers):
        values = layer.times(values)
        values[:, :, 0] += layer.bias[:, None] * (unit * scale)
        scale *= layer.unit
        if layer.relu:
            first = np.take_along_axis(values, (values != 0).argmax(axis=2)[:, :, None], axis=2)
            values = np.where(first > 0, values, 0)
    return [[Fraction(slope, scale) for slope in row[2:]] for row in values[0]]


class Gradients:
    """Enclosures of the slopes along the `free` inputs, for the true weights."""

    def __init__(self, network: Network, free: Indices) -> None:
        self.stages = Stages.of(network.layers, free)
        radii = (layer.radius for layer in network.layers)
        self.radii = [(r.weights, r.bias[:, None]) if r else None for r in radii]
        self.radii += [None] * (len(self.stages.layers) - len(self.radii))
        self.cases = min(len(free) + 1, 4)
        # Of z and −z, exactly one is on. Rounded weights may hide a sliver where both are, or none.
        self.mirrored = [
            stage.twins[network.is_exact & _opposite(stage), :2] for stage in self.stages.layers
        ]

    @quietly
    def on(self, boxes: Interval) -> Interval:
        """For boxes as rows, an array of shape (cases, boxes, free inputs).

        Almost everywhere in a box, the gradient is in one of the cases. They take each way for the
        first few units that may change sign in it to be on or off, so a small box is enclosed
        sharply even where creases meet. Each product is off by less than κ times its size.
        """
        kappa, n = self.stages.rounding, len(boxes.lo)
        case = np.arange(2**self.cases)[:, None]
        middle, radius = np.ones((1, len(case), n)), np.zeros((1, len(case), n))
        seen = np.zeros(n, int)
        layers = zip(self.stages.layers, self.radii, self.mirrored, self._signs(boxes), strict=True)
        for stage, radii, mirrored, (on, unsure) in reversed([*layers]):
            if stage.relu:
                first, second = mirrored.T
                follows = unsure[first] & unsure[second]
                unsure[second] &= ~follows
                place = seen + unsure.cumsum(axis=0) - 1
                seen, open_ = seen + unsure.sum(axis=0), (unsure & (place >= self.cases))[:, None]
                bit = case >> np.clip(place, 0, self.cases)[:, None] & 1
                rate = np.where(open_, 0.5, np.where(unsure[:, None], bit, on[:, None]))
                rate[second] = np.where(follows[:, None], 1 - rate[first], rate[second])
                doubt = 0.5 * (rate == 0.5)
                middle, radius = middle * rate, radius * (rate + doubt) + np.abs(middle) * doubt
            size = np.abs(middle) + radius + TINY
            radius = _times(stage.sizes.T, radius + kappa * size + TINY) + TINY
            radius += _times(radii[0].T, size * (1 + kappa)) if radii else 0.0
            middle = _times(stage.weights.T, middle)
        middle, radius = (np.moveaxis(x[self.stages.free], 0, 2) for x in (middle, radius))
        return Interval.outward(middle - radius * (1 + kappa), middle + radius * (1 + kappa))

    def _signs(self, boxes: Interval) -> list[tuple[Flags, Flags]]:
        """For each layer, the units that are on all over each box, and those that may not be."""
        kappa, free = self.stages.rounding, self.stages.free
        centre = boxes.mid.T
        slack = radius_about(Interval(boxes.lo.T, boxes.hi.T), centre)
        # Each unit is within its slack of centre + Σ slope·ε, with each ε in [−1, 1].
        forms = np.zeros((len(centre), 1 + len(free), len(boxes.lo)))
        forms[:, 0], forms[free, 1 + np.arange(len(free))] = centre, slack[free]
        slack[free], signs = 0.0, []
        for stage, radii in zip(self.stages.layers, self.radii, strict=True):
            size, bias = np.abs(forms).sum(axis=1) + slack + TINY, stage.bias[:, None]
            slack = stage.sizes @ (slack + kappa * size + TINY) + kappa * np.abs(bias) + TINY
            slack += (radii[0] @ size + radii[1]) * (1 + 2 * kappa) if radii else 0.0
            forms = _times(stage.weights, forms)
            forms[:, 0] += bias
            spread = np.abs(forms[:, 1:]).sum(axis=1) + slack
            margin = kappa * (np.abs(forms[:, 0]) + spread)
            lo, hi = forms[:, 0] - spread - margin, forms[:, 0] + spread + margin
            signs.append((lo > 0, ~((lo > 0) | (hi < 0))))
            if stage.relu:
                rate = np.where(lo > 0, 1.0, np.where(hi < 0, 0.0, hi / (hi - lo)))
                half = np.maximum(np.maximum(-rate * lo, (1 - rate) * hi), 0.0) / 2
                forms *= rate[:, None]
                forms[:, 0] += half
                slack = rate * slack + half + 2 * margin * ~(hi < 0)
        return signs


def _times(matrix: Any, values: Any) -> Any:
    return (matrix @ values.reshape(len(values), -1)).reshape(-1, *values.shape[1:])


@quietly
def _opposite(stage: Stage) -> Flags:
    """Which pairs of twins are exactly z and −z."""
    i, j, _ = stage.twins.T
    apart = abs(stage.weights[i] + stage.weights[j]).sum(axis=1)
    return (stage.bias[i] == -stage.bias[j]) & (apart == 0)
