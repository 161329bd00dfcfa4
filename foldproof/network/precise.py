"""Evaluate a network beyond float64: exactly, or within a tiny radius.

If all its true weights are rational, exact evaluation reads those, and otherwise the stored floats.
A smooth network has no rational values, and is evaluated in balls.
"""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from flint import arb, ctx
from numpy.typing import NDArray
from scipy import sparse

from foldproof.errors import InputError
from foldproof.network.layers import Block, Layer, Layered
from foldproof.numbers.exact import ball, to_fraction

Objects = NDArray[np.object_]


def integers(values: NDArray[np.float64]) -> tuple[Objects, int]:
    """Python integers m and one shift s ≥ 0 such that values = m / 2**s exactly."""
    fraction, exponent = np.frexp(values)
    mantissa = np.ldexp(fraction, 53).astype(np.int64)
    # Trailing zeros would lengthen every later product.
    zeros = np.where(mantissa == 0, 0, np.frexp(mantissa & -mantissa)[1] - 1)
    exponent = np.where(mantissa == 0, 0, exponent - 53 + zeros)
    shift = -int(exponent.min(initial=0))
    return (mantissa >> zeros).astype(object) << (exponent + shift).astype(object), shift


class IntegerLayer(NamedTuple):
    """A layer whose weights and bias are these integers over `unit`, which is odd·2**shift."""

    pattern: sparse.csr_array
    data: Objects
    bias: Objects
    shift: int
    relu: bool
    odd: int = 1

    @property
    def unit(self) -> int:
        return self.odd << self.shift

    def times(self, values: Objects) -> Objects:
        """The integer weights, without the bias, times a vector or an array of objects."""
        starts = self.pattern.indptr
        result = np.zeros((len(self.bias), *values.shape[1:]), dtype=object)
        if len(filled := np.flatnonzero(np.diff(starts))):
            terms = (values[self.pattern.indices].T * self.data).T
            result[filled] = np.add.reduceat(terms, starts[filled])
        return result

    @classmethod
    def of(cls, layer: Layer | Block, *, stored: bool = False) -> IntegerLayer:
        """With the true weights if they are rational, unless the `stored` ones are asked for."""
        relu = isinstance(layer, Layer) and layer.relu
        blocks = [block for block, _ in layer.blocks] if isinstance(layer, Layer) else [layer]
        if any(b.radius for b in blocks) and all(b.is_rational for b in blocks) and not stored:
            return cls._true(layer.as_block() if isinstance(layer, Layer) else layer, relu)
        weights, floats = layer.weights, layer.bias
        biased = np.flatnonzero(floats)
        numbers, shift = integers(np.concatenate([weights.data, floats[biased]]))
        bias = np.zeros(len(floats), dtype=object)
        bias[biased] = numbers[weights.nnz :]
        return cls(weights, numbers[: weights.nnz], bias, shift, relu)

    @classmethod
    def _true(cls, block: Block, relu: bool) -> IntegerLayer:
        ratios = [x.as_integer_ratio() for x in block.true_numbers]
        unit = math.lcm(*{bottom for _, bottom in ratios})
        numbers = np.array([top * (unit // bottom) for top, bottom in ratios], dtype=object)
        shift, count = (unit & -unit).bit_length() - 1, block.weights.nnz
        return cls(block.weights, numbers[:count], numbers[count:], shift, relu, unit >> shift)


def exact(network: Layered, point: list[Any]) -> tuple[Fraction, ...]:
    """The outputs as rationals."""
    return _fixed_point(network, point, math.inf)[0]


def enclose(network: Layered, point: list[Any]) -> tuple[tuple[Fraction, ...], Fraction]:
    """The outputs, and a radius of about 2⁻⁴⁰⁰ around them; it is zero for a shallow network.

    Exact values grow by 53 bits a layer. These grow only as fast as an error can.
    """
    growth = sum(math.log2(max(1.0, _row_sum(layer))) for layer in network.layers)
    if any(layer.activations for layer in network.layers):
        return _in_balls(network, rationals(point), math.ceil(growth) + 400)
    return _fixed_point(network, point, math.ceil(growth) + 400)


def _in_balls(
    network: Layered, point: list[Fraction], bits: int
) -> tuple[tuple[Fraction, ...], Fraction]:
    """The values can grow as fast as an error, and a sine needs all their digits."""
    stored = not all(block.is_rational for block in network.blocks)
    size = int(max(map(abs, point))).bit_length()
    with ctx.workprec(2 * bits + size + 1100 + 8 * len(network.layers)):
        values = np.array([*map(ball, point)], dtype=object)
        for layer in network.layers:
            sums = IntegerLayer.of(Layer(layer.blocks, relu=False), stored=stored)
            values = (sums.times(values) + sums.bias) / arb(sums.unit)
            if layer.activations:
                values[:] = [f.ball(z) for f, z in zip(layer.activations, values, strict=True)]
            elif layer.relu:
                values[:] = [z.max(0) for z in values]
        # A value such as exp(−10⁹) is too long to write as a fraction, so whole steps are counted.
        steps = [value * 2**bits for value in values]
        middles = [x.mid().floor() for x in steps]
        slack = max(abs(x - m).upper().ceil() for x, m in zip(steps, middles, strict=True))
        return tuple(to_fraction(m) / 2**bits for m in middles), to_fraction(slack) / 2**bits


def rationals(point: list[Any]) -> list[Fraction]:
    try:
        return [to_fraction(x) for x in point]
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"the point must hold finite real numbers: {error}") from None


def _fixed_point(
    network: Layered, point: list[Any], bits: float
) -> tuple[tuple[Fraction, ...], Fraction]:
    """Activations are integers over unit·2**shift, each within `slack` of the true one."""
    given = rationals(point)
    unit = math.lcm(*(x.denominator for x in given))
    values = np.array([x.numerator * (unit // x.denominator) for x in given], dtype=object)
    shift = slack = 0
    stored = not all(block.is_rational for block in network.blocks)
    blocks = {block: IntegerLayer.of(block, stored=stored) for block in network.blocks}
    for layer in network.layers:
        step = max(blocks[block].shift for block, _ in layer.blocks)
        odd = math.lcm(*(blocks[block].odd for block, _ in layer.blocks))
        parts, first = [], 0
        for block, copies in layer.blocks:
            inputs = values[first : first + block.inputs * copies].reshape(copies, block.inputs)
            parts.append(_copies(blocks[block], inputs, unit << shift, odd << step, layer.relu))
            first += inputs.size
        values, shift, unit = np.concatenate(parts), shift + step, unit * odd
        if slack:
            slack = math.ceil(Fraction(_row_sum(layer)) * (slack * odd << step))
        if shift > bits:
            excess = shift - int(bits)
            values, slack, shift = values >> excess, (slack >> excess) + 2, int(bits)
    return tuple(Fraction(value, unit << shift) for value in values), Fraction(slack, unit << shift)


def _copies(block: IntegerLayer, inputs: Objects, one: int, unit: int, relu: bool) -> Objects:
    """Apply a block to each row of inputs. Witnesses repeat themselves, so equal rows go once."""
    distinct: dict[tuple[int, ...], int] = {}
    which = [distinct.setdefault(tuple(row), len(distinct)) for row in inputs.tolist()]
    columns = np.array([*distinct], dtype=object).T
    values = block.times(columns) + (block.bias * one)[:, None]
    values *= unit // block.unit
    return (np.maximum(values, 0) if relu else values).T[which].ravel()


def _row_sum(layer: Layer) -> Any:
    """A bound on the largest sum of |weights| in a row, with room for all rounding."""
    with np.errstate(over="ignore"):
        sums = (
            np.add.reduceat(np.abs(np.append(b.weights.data, 0)), b.weights.indptr[:-1])
            for b, _ in layer.blocks
        )
        largest = max(float(row.max(initial=0)) for row in sums) * (1 + 1e-6) + 1e-300
    return largest if math.isfinite(largest) else 2**1100
