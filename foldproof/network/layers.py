"""Blocks of weights, and the layers that are made of them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NoReturn, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from foldproof.errors import InputError
from foldproof.numbers.activations import IDENTITY, Activation
from foldproof.numbers.interval import Floats, Indices

Place = tuple[int, int]
"""A row and a column of a block. The column BIAS holds the biases."""
BIAS = -1


@dataclass(frozen=True, eq=False, init=False)
class Block:
    """The affine map x ↦ weights·x + bias. It keeps read-only float64 copies of both."""

    weights: sparse.csr_array
    bias: Floats
    radius: Block | None
    """How far each true weight and bias can be from the stored one, as when it is 1/3.

    It is None if the stored numbers are the true ones.
    """
    exact: Mapping[Place, Any] | None
    """The true numbers that were not given as floats: Fractions, or SymPy's if irrational.

    At every other place the stored float is the true number. It is None if only a radius is known.
    """

    def __init__(
        self,
        weights: Any,
        bias: ArrayLike | None = None,
        radius: Block | None = None,
        exact: Mapping[Place, Any] | None = None,
    ) -> None:
        try:
            given = weights if sparse.issparse(weights) else np.asarray(weights, dtype=float)
            matrix = sparse.csr_array(given, dtype=float, copy=True)
            offset = np.zeros(matrix.shape[0]) if bias is None else np.array(bias, dtype=float)
        except (TypeError, ValueError) as error:
            raise InputError(f"weights and bias must be arrays of real numbers: {error}") from None
        if matrix.ndim != 2 or offset.shape != matrix.shape[:1]:
            raise InputError(
                f"weights of shape {matrix.shape} and a bias of shape {offset.shape} do not fit; "
                "give (outputs, inputs) and (outputs,)"
            )
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        if not (np.isfinite(matrix.data).all() and np.isfinite(offset).all()):
            raise InputError("a weight or bias is nan or infinite; every one must be finite")
        for array in (matrix.data, matrix.indices, matrix.indptr, offset):
            array.flags.writeable = False
        object.__setattr__(self, "weights", matrix)
        object.__setattr__(self, "bias", offset)
        if radius and (
            radius.weights.shape != matrix.shape or radius.radius or (radius.numbers < 0).any()
        ):
            raise InputError("a radius must be an exact block of the same shape, and not negative")
        object.__setattr__(self, "radius", radius if radius and radius.numbers.any() else None)
        object.__setattr__(self, "exact", exact or (None if self.radius else {}))

    @property
    def numbers(self) -> Floats:
        """The stored weights, then the biases."""
        return np.concatenate([self.weights.data, self.bias])

    @property
    def places(self) -> list[Place]:
        """Where each of `numbers` stands."""
        rows = np.repeat(np.arange(self.outputs), np.diff(self.weights.indptr))
        weights = zip(rows.tolist(), self.weights.indices.tolist(), strict=True)
        return [*weights, *((row, BIAS) for row in range(self.outputs))]

    @property
    def true_numbers(self) -> list[Any]:
        """`numbers`, with the `exact` ones in their places."""
        if self.exact is None:
            raise InputError("the true weights are known only up to rounding; use astype")
        pairs = zip(self.places, self.numbers.tolist(), strict=True)
        return [self.exact.get(place, stored) for place, stored in pairs]

    @property
    def is_rational(self) -> bool:
        """Whether every true number is known, as a float or a Fraction."""
        return self.exact is not None and all(isinstance(x, Fraction) for x in self.exact.values())

    def part(self, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> Block:
        """The block of these rows and columns alone."""
        radius = self.radius and self.radius.part(rows, columns)
        exact = None
        if self.exact:
            down = {row: k for k, row in enumerate(rows.tolist())}
            across = {column: k for k, column in enumerate(columns.tolist())} | {BIAS: BIAS}
            kept = (place for place in self.exact if place[0] in down and place[1] in across)
            exact = {(down[row], across[column]): self.exact[row, column] for row, column in kept}
        return Block(self.weights[rows][:, columns], self.bias[rows], radius, exact)

    @property
    def inputs(self) -> int:
        return int(self.weights.shape[1])

    @property
    def outputs(self) -> int:
        return int(self.weights.shape[0])


Uses = tuple[tuple[Block, int], ...]


@dataclass(frozen=True, eq=False)
class Layer:
    """Blocks side by side on the diagonal, then a ReLU. Without the ReLU, its units are sum units.

    Each entry of `blocks` is a block and how many copies of it stand there. Copies, and all uses
    of one Block object anywhere in a network, share their storage.
    """

    blocks: Uses
    relu: bool = True

    def __post_init__(self) -> None:
        if any(copies < 0 for _, copies in self.blocks):
            raise InputError("a block cannot have a negative number of copies")
        object.__setattr__(self, "blocks", tuple((b, int(n)) for b, n in self.blocks if n))
        if not self.blocks:
            raise InputError("a layer needs at least one block")

    @staticmethod
    def of(
        weights: Any,
        bias: ArrayLike | None = None,
        *,
        relu: bool = True,
        activation: str | Activation | None = None,
    ) -> Layer:
        """A layer from one matrix, dense or sparse, of shape (outputs, inputs).

        An `activation`, such as "tanh", takes the place of the ReLU.
        """
        block = Block(weights, bias)
        if activation is None:
            return Layer(((block, 1),), relu)
        f = activation if isinstance(activation, Activation) else Activation(activation)
        return smooth_layer(((block, 1),), (f,) * block.outputs)

    @property
    def activations(self) -> tuple[Activation, ...]:
        """For a smooth layer, that of each unit. Other layers have none."""
        return ()

    @property
    def neurons(self) -> int:
        """The units that are no sum units."""
        return self.outputs if self.relu else 0

    @property
    def inputs(self) -> int:
        return sum(block.inputs * copies for block, copies in self.blocks)

    @property
    def outputs(self) -> int:
        return sum(block.outputs * copies for block, copies in self.blocks)

    @property
    def weights(self) -> sparse.csr_array:
        """The whole matrix with every copy written out, made anew at each call."""
        data, columns, lengths, first = [], [], [np.zeros(1, np.int64)], 0
        for block, copies in self.blocks:
            starts = first + block.inputs * np.arange(copies)
            data.append(np.tile(block.weights.data, copies))
            columns.append(np.add.outer(starts, block.weights.indices).ravel())
            lengths.append(np.tile(np.diff(block.weights.indptr), copies))
            first += block.inputs * copies
        parts = np.concatenate(data), np.concatenate(columns), np.concatenate(lengths).cumsum()
        return sparse.csr_array(parts, shape=(self.outputs, self.inputs))

    @property
    def bias(self) -> Floats:
        return np.concatenate([np.tile(block.bias, copies) for block, copies in self.blocks])

    @property
    def radius(self) -> Layer | None:
        """The radii of the blocks as a layer, or None if every block is exact."""
        if not any(block.radius for block, _ in self.blocks):
            return None
        return self.with_blocks(lambda b: b.radius or Block(sparse.csr_array(b.weights.shape)))

    def with_blocks(self, change: Callable[[Block], Block]) -> Layer:
        """The layer with `change(block)` in the place of each block."""
        return self.like(tuple((change(block), copies) for block, copies in self.blocks))

    def like(self, blocks: Uses, units: Indices | None = None) -> Layer:
        """A layer of other blocks, with the activations of these `units`, or of all."""
        return Layer(blocks, self.relu)

    def as_block(self) -> Block:
        """The affine map of the whole layer, with every copy written out."""
        radius = self.radius
        return Block(self.weights, self.bias, radius.as_block() if radius else None, self._exact())

    def _exact(self) -> dict[Place, Any] | None:
        exact, top, left = {}, 0, 0
        for block, copies in self.blocks:
            if block.exact is None:
                return None
            for (row, column), number in block.exact.items():
                for copy in range(copies):
                    across = BIAS if column == BIAS else left + copy * block.inputs + column
                    exact[top + copy * block.outputs + row, across] = number
            top, left = top + copies * block.outputs, left + copies * block.inputs
        return exact

    def apply(self, columns: Floats) -> Floats:
        """The layer's output, for points given as the columns of an (inputs, n) array."""
        result = self.sums(columns)
        return np.maximum(result, 0.0, out=result) if self.relu else result

    def sums(self, columns: Floats) -> Floats:
        """The same before the activation."""
        n, first, parts = columns.shape[1], 0, []
        for block, copies in self.blocks:
            mine = columns[first : first + block.inputs * copies].reshape(copies, block.inputs, n)
            # Treat the copies as more points, so that one product serves them all.
            out = block.weights @ mine.swapaxes(0, 1).reshape(block.inputs, copies * n)
            out += block.bias[:, None]
            out = out.reshape(block.outputs, copies, n).swapaxes(0, 1)
            parts.append(out.reshape(copies * block.outputs, n))
            first += block.inputs * copies
        return parts[0] if len(parts) == 1 else np.concatenate(parts)


class _SmoothLayer(Layer):
    """Blocks, then a smooth activation of each unit.

    To ask it for `relu` is an error that names its activations. So code that knows only ReLUs and
    sum units refuses it, and cannot take it for either.
    """

    _activations: tuple[Activation, ...]

    def __init__(self, blocks: Uses, activations: tuple[Activation, ...]) -> None:
        vars(self).update(blocks=blocks, _activations=activations)
        self.__post_init__()

    @property
    def relu(self) -> NoReturn:  # type: ignore[override]
        raise relu_only("this operation", self.activations)

    @property
    def activations(self) -> tuple[Activation, ...]:
        return self._activations

    @property
    def neurons(self) -> int:
        return sum(len(units) for f, units in self._groups.items() if f != IDENTITY)

    @cached_property
    def _groups(self) -> dict[Activation, list[int]]:
        return units_of(self.activations)

    def like(self, blocks: Uses, units: Indices | None = None) -> Layer:
        kept = self.activations if units is None else [self.activations[k] for k in units]
        return smooth_layer(blocks, kept)

    def apply(self, columns: Floats) -> Floats:
        result = self.sums(columns)
        for f, units in self._groups.items():
            result[units] = f(result[units])
        return result

    def __repr__(self) -> str:
        return f"Layer(blocks={self.blocks}, activation={names_of(self.activations)!r})"


def smooth_layer(blocks: Uses, activations: Sequence[Activation]) -> Layer:
    """A layer with an activation for each unit. If all are the identity, it is of sum units."""
    sums = Layer(blocks, relu=False)
    if len(activations) != sums.outputs:
        raise InputError(f"{len(activations)} activations do not fit {sums.outputs} units")
    plain = all(f == IDENTITY for f in activations)
    return sums if plain else _SmoothLayer(blocks, tuple(activations))


def units_of(activations: Sequence[Activation]) -> dict[Activation, list[int]]:
    """The places of each activation."""
    groups: dict[Activation, list[int]] = {}
    for unit, f in enumerate(activations):
        groups.setdefault(f, []).append(unit)
    return groups


def names_of(activations: Sequence[Activation]) -> str:
    return " and ".join(dict.fromkeys(f.name for f in activations if f != IDENTITY))


def relu_only(what: str, activations: Sequence[Activation]) -> InputError:
    """The refusal of a smooth network."""
    return InputError(
        f"{what} is for ReLU networks, and this one has {names_of(activations)} units; verify "
        "takes it, and so does certify with the method boxes, for its error or an extreme output"
    )


class Layered(Protocol):
    """A Network, as the modules that it is built on see it."""

    @property
    def layers(self) -> tuple[Layer, ...]: ...

    @property
    def blocks(self) -> tuple[Block, ...]: ...
