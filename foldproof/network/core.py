"""A network is a chain of sparse affine layers, each with a ReLU, a smooth activation or none."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, cached_property
from itertools import pairwise
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from foldproof.arguments import one_of
from foldproof.errors import InputError
from foldproof.network import notebook, precise
from foldproof.network.layers import Block, Layer, names_of
from foldproof.network.size import Size, measure
from foldproof.network.source import SourceFile
from foldproof.numbers.activations import Activation
from foldproof.numbers.exact import round_up
from foldproof.numbers.interval import Floats

Dtype = Literal["float64", "float32", "float16"]

_BATCH = 2**18
"""Activations held at once, unless one point alone needs more. 2 MB stay in the cache."""


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Network:
    """A network: its weights, biases and activations, and nothing else.

    `dtype` is the format that the weights fit and that a saved file computes in. `source` is the
    file that it was loaded from. A network made from it has none, unless it is one `output` of it.

    >>> absolute = Network([Layer.of([[1], [-1]]), Layer.of([[1, 1]], relu=False)])
    >>> absolute([[-3.0], [2.0]])
    array([3., 2.])
    """

    layers: tuple[Layer, ...]
    dtype: Dtype
    source: SourceFile | None

    def __init__(
        self, layers: Sequence[Layer], dtype: Dtype = "float64", source: SourceFile | None = None
    ) -> None:
        object.__setattr__(self, "source", source)
        object.__setattr__(self, "layers", tuple(layers))
        object.__setattr__(self, "dtype", one_of("dtype", dtype, get_args(Dtype)))
        if not self.layers or not (self.inputs and self.outputs):
            raise InputError("a network needs at least one layer, one input and one output")
        for number, (before, after) in enumerate(pairwise(self.layers), start=1):
            if before.outputs != after.inputs:
                raise InputError(
                    f"layer {number} gives {before.outputs} values but layer {number + 1} takes "
                    f"{after.inputs}; each matrix must have shape (outputs, inputs)"
                )
        if dtype != "float64" and not all(fits(block.numbers, dtype) for block in self.blocks):
            raise InputError(f"some weights are not {dtype} numbers; round them with astype")

    @property
    def inputs(self) -> int:
        return self.layers[0].inputs

    @property
    def outputs(self) -> int:
        return self.layers[-1].outputs

    @property
    def blocks(self) -> tuple[Block, ...]:
        """Each stored block once, in order of first use."""
        return tuple(dict.fromkeys(block for layer in self.layers for block, _ in layer.blocks))

    @cached_property
    def is_exact(self) -> bool:
        """Whether the stored weights are the true ones. If not, see `deviation`.

        They are not where a weight is no float, such as 1/3.
        """
        return not any(block.radius for block in self.blocks)

    @cached_property
    def is_rational(self) -> bool:
        """Whether every true weight is a known rational number. See `Block.true_numbers`."""
        return all(block.is_rational for block in self.blocks)

    @cached_property
    def smooth(self) -> tuple[Activation, ...]:
        """The distinct activations of its smooth layers. A ReLU network has none."""
        return tuple(dict.fromkeys(f for layer in self.layers for f in layer.activations))

    @cached_property
    def size(self) -> Size[int]:
        """A count of the matrices."""
        return measure(self)

    def __call__(self, points: ArrayLike) -> Floats:
        """Evaluate in float64: (..., inputs) gives (..., outputs); one output gives (...)."""
        x = self._points(points)
        rows = x.reshape(-1, self.inputs)
        result = np.empty((len(rows), self.outputs))
        step = max(1, _BATCH // max(self.inputs, *(layer.outputs for layer in self.layers)))
        for start in range(0, len(rows), step):
            columns = rows[start : start + step].T
            for layer in self.layers:
                columns = layer.apply(columns)
            result[start : start + step] = columns.T
        return result.reshape(x.shape[:-1] + ((self.outputs,) if self.outputs > 1 else ()))

    def activations(self, points: ArrayLike) -> Iterator[Floats]:
        """The output of each layer in turn, of shape (..., its units)."""
        x = self._points(points)
        columns = x.reshape(-1, self.inputs).T
        for layer in self.layers:
            columns = layer.apply(columns)
            yield columns.T.reshape(*x.shape[:-1], layer.outputs)

    def evaluate_exact(self, point: Sequence[Any] | Floats) -> tuple[Fraction, ...]:
        """The outputs at one point with no rounding. Floats are read as exact binary numbers."""
        return precise.exact(self, self._point(point))

    def deviation(self, magnitudes: ArrayLike) -> Floats:
        """For each output, a bound on |true − stored function| where all |xᵢ| ≤ magnitudes[i].

        One magnitude may stand for all inputs. The bound is zero if the network `is_exact`.
        """
        given = np.asarray(magnitudes, dtype=object)
        if given.shape not in ((), (self.inputs,)) or not all(m >= 0 for m in given.flat):
            raise InputError(f"give {self.inputs} magnitudes, none of them negative")
        if self.is_exact:
            return np.zeros(self.outputs)
        ends = [m if isinstance(m, float) else round_up(m) for m in given.flat]
        # `size` bounds the values of the true network. With the true weights V and the stored W,
        # V·true − W·stored = (V − W)·true + W·(true − stored), and a ReLU widens no gap.
        size, gap = np.broadcast_to(ends, self.inputs), np.zeros(self.inputs)
        for layer in self.layers:
            added = _reach(radius, size) if (radius := layer.radius) else 0.0
            size, gap = _reach(layer, size, added), _reach(layer, gap, added, biased=False)
            if smooth := set(layer.activations):
                # At 0, no activation is above 1 in size. The spare 1 is for a jump.
                slope, jump = max(f.steepest for f in smooth), max(f.jump for f in smooth)
                size, gap = slope * size + 2, (slope * gap + jump) * (1 + 2.0**-50) + 5e-324
        return gap

    def output(self, k: int) -> Network:
        """The network of output `k` alone, counted from 0, with only the units that feed it."""
        if k not in range(self.outputs):
            raise InputError(f"there is no output {k}; count from 0 to {self.outputs - 1}")
        if self.outputs == 1:
            return self
        layers, rows = [], np.array([int(k)])
        for number, layer in reversed(list(enumerate(self.layers))):
            whole, columns = layer.as_block(), np.arange(layer.inputs)
            read = [part.weights[rows].indices for part in (whole, whole.radius) if part]
            if number:
                columns = np.unique(np.concatenate(read)) if any(map(len, read)) else columns[:1]
            if (len(rows), len(columns)) != whole.weights.shape:
                layer = layer.like(((whole.part(rows, columns), 1),), rows)
            layers.append(layer)
            rows = columns
        return Network(
            layers[::-1], self.dtype, self.source and replace(self.source, output=int(k))
        )

    def astype(self, dtype: Dtype) -> Network:
        """The network with its weights rounded to `dtype`. It needs a certificate of its own.

        The rounded weights are its true ones, so it `is_exact`.
        """
        one_of("dtype", dtype, get_args(Dtype))

        @cache
        def rounded(block: Block) -> Block:
            if np.abs(block.numbers).max(initial=0) > np.finfo(dtype).max:
                raise InputError(f"a weight is too large for {dtype}; keep {self.dtype}")
            old = block.weights
            parts = old.data.astype(dtype).astype(float), old.indices, old.indptr
            return Block(sparse.csr_array(parts, shape=old.shape), block.bias.astype(dtype))

        return Network([layer.with_blocks(rounded) for layer in self.layers], dtype)

    def unshared(self) -> Network:
        """The same function, with a weight of its own stored for every connection."""
        return Network([x.like(((x.as_block(), 1),)) for x in self.layers], self.dtype)

    def __repr__(self) -> str:
        counts = {
            "layer": self.size.layers,
            "neuron": self.size.neurons,
            "weight": self.size.weights,
        }
        sizes = ", ".join(f"{n:,} {name}{'s' * (n != 1)}" for name, n in counts.items())
        kind = f"{names_of(self.smooth)}, {self.dtype}" if self.smooth else self.dtype
        return f"<Network {self.inputs} → {self.outputs}: {sizes}, {kind}>"

    def _repr_html_(self) -> str:
        return notebook.as_html(repr(self)[1:-1], self.layers)

    def _points(self, points: ArrayLike) -> Floats:
        try:
            x = np.asarray(points, dtype=float)
        except (TypeError, ValueError) as error:
            raise InputError(f"points must be an array of real numbers: {error}") from None
        if x.shape[-1:] != (self.inputs,):
            raise InputError(
                f"points have shape {x.shape}, but the network has {self.inputs} inputs; "
                f"give shape (n, {self.inputs})"
            )
        return x

    def _point(self, point: Sequence[Any] | Floats) -> list[Any]:
        if np.shape(point) != (self.inputs,):
            raise InputError(f"the point has shape {np.shape(point)}; give shape ({self.inputs},)")
        return np.asarray(point, dtype=object).tolist()


def fits(numbers: Floats, dtype: Any) -> bool:
    """Whether a floating-point type holds all these numbers exactly."""
    with np.errstate(over="ignore"):
        return np.array_equal(numbers, numbers.astype(dtype))


def _reach(layer: Layer, x: Floats, added: Any = 0.0, *, biased: bool = True) -> Floats:
    """An upper bound on |weights|·x + |bias| + added, for x ≥ 0."""
    absolute = layer.with_blocks(lambda block: Block(abs(block.weights), abs(block.bias) * biased))
    # Each term is rounded fewer than `terms` times, by 2⁻⁵³ of itself or by 2⁻¹⁰⁷⁵ in underflow.
    terms = max(block.inputs for block, _ in layer.blocks) + 4
    with np.errstate(over="ignore"):
        total = absolute.sums(x[:, None])[:, 0] + added
        return total * (1 + terms * 2.0**-52) + terms * 2.0**-1074
