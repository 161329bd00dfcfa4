"""Units that may read any earlier units, and their layout in a chain of layers.

Units are numbered. Unit 0 is the constant 1, which carries the biases, and the inputs follow.
A smooth unit is laid out as a sum unit is, since its layer too can pass any value on unchanged.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from foldproof.network.core import fits
from foldproof.network.layers import Layer, Uses, smooth_layer
from foldproof.network.matrices import Matrix
from foldproof.network.size import MAX_UNITS, at_most
from foldproof.numbers.activations import IDENTITY, Activation
from foldproof.numbers.interval import Indices

_Maker = Callable[[Uses], Layer]
"""Gives some blocks their activation."""

_LONGEST_SUM = 8
"""A sum that skips ahead is carried term by term, until its terms come from more layers than this.

Without that limit, a deep residual network would grow with the square of its depth.
"""


@dataclass(frozen=True, eq=False)
class Sums:
    """Values that are each a weighted sum of units."""

    units: Indices
    """The unit that each column stands for. They ascend from unit 0."""
    matrix: Matrix
    plain: bool = False
    """Whether the values are just units or zeros, with no arithmetic done to them."""

    @classmethod
    def of(cls, units: Indices) -> Sums:
        """These units, which must ascend."""
        same = sparse.eye_array(len(units), len(units) + 1, k=1, format="csr")
        return cls(np.append(0, units), Matrix(same), plain=True)

    @classmethod
    def stack(cls, parts: Sequence[Sums]) -> Sums:
        """The values of the parts, one after another."""
        if len(parts) == 1:
            return parts[0]
        units = np.unique(np.concatenate([part.units for part in parts]))
        matrix = Matrix.stack([part.over(units) for part in parts])
        return cls(units, matrix, all(part.plain for part in parts))

    def __len__(self) -> int:
        return int(self.matrix.middle.shape[0])

    def over(self, units: Indices) -> Matrix:
        """The matrix with a column for each of these units, which include all that it uses."""
        return self.matrix.with_columns(np.searchsorted(units, self.units), len(units))

    def take(self, rows: Indices) -> Sums:
        """Some of the values, without the units that only the others use."""
        if np.array_equal(rows, np.arange(len(self))):
            return self
        taken = Sums(self.units, self.matrix[rows])
        units = self.units[np.union1d(taken.matrix.columns(), [0])]
        return Sums(units, taken.over(units), self.plain)

    def picks(self) -> Indices | None:
        """The column of each value, if they are plain units and none occurs twice."""
        columns = self.matrix.middle.indices
        return columns if self.plain and len(np.unique(columns)) == len(self) else None


@dataclass(frozen=True)
class _Group:
    """Units that were made together."""

    sums: Sums
    """Their values before the ReLU, if they have one."""
    depth: int
    """ReLU layers up to and including these units."""
    level: int = 0
    """For sum units, the layers of sum units since the last ReLU, these included."""
    earliest: int = 0
    """The least depth of a unit that reaches them through sum units alone."""
    activation: Activation = IDENTITY
    """For units that have no ReLU."""


class Units:
    """The units of a graph, made as its nodes are read."""

    def __init__(self, inputs: int, allowance: int) -> None:
        at_most(inputs, MAX_UNITS, "units in a layer")
        self.inputs = Sums.of(np.arange(1, inputs + 1))
        self.dtypes: set[np.dtype[Any]] = set()
        """The types to which the graph rounds."""
        self.activations: set[tuple[Activation, np.dtype[Any]]] = set()
        """The smooth ones, each with the type that it is computed in."""
        self._groups, self._firsts = [_Group(self.inputs, 0)], [1, inputs + 1]
        self._made: dict[tuple[Sums, bool, Activation], Sums] = {}
        self._allowance, self._spent = allowance, 0

    def spend(self, weights: int) -> None:
        """Count work before it is done. A small file could otherwise ask for any amount."""
        self._spent += weights
        at_most(self._spent, self._allowance, "weights in use")

    def relu(self, values: Sums) -> Sums:
        """max(values, 0), which needs no new units if the values come straight from a ReLU."""
        if values.plain and all(g.depth and not g.level for g in self._groups_of(values)):
            return values
        return self.hold(values, relu=True)

    def smooth(self, values: Sums, f: Activation, dtype: np.dtype[Any]) -> Sums:
        """f(values)."""
        self.dtypes.add(dtype)
        self.activations.add((f, dtype))
        return self.hold(values, f)

    def settled(self, values: Sums) -> Sums:
        """The values as plain units, so that no later matrix is multiplied into theirs."""
        return values if values.plain else self.hold(values)

    def rounded(self, values: Sums, dtype: np.dtype[Any], times: int) -> Sums:
        """Real arithmetic does not round, so only the type is noted."""
        if times:
            self.dtypes.add(dtype)
        return values

    def hold(self, values: Sums, f: Activation = IDENTITY, *, relu: bool = False) -> Sums:
        """Units that compute these values. Asking twice gives the same units."""
        if (values, relu, f) not in self._made:
            at_most(len(values), MAX_UNITS, "units in a layer")
            depth, level, earliest = self._place(values)
            place = (depth + 1, 0, depth + 1) if relu else (depth, level + 1, earliest)
            self._groups.append(_Group(values, *place, f))
            self._firsts.append(self._firsts[-1] + len(values))
            self._made[values, relu, f] = Sums.of(np.arange(*self._firsts[-2:]))
        return self._made[values, relu, f]

    def combine(self, matrix: Matrix, parts: Sequence[Sums], dtype: np.dtype[Any]) -> Sums:
        """The matrix times the stacked parts. If that would round, sum units hold the parts."""
        self.dtypes.add(dtype)
        deepest = max(self._place(part)[0] for part in parts)
        parts = [self._carried(part, deepest, dtype) for part in parts]
        if result := self._product(matrix, Sums.stack(parts), dtype):
            return result
        held = Sums.stack([x if x.plain or len(x.units) == 1 else self.hold(x) for x in parts])
        result = self._product(matrix, held, dtype) or self._product(matrix, self.hold(held), dtype)
        assert result
        return result

    def layers(self, outputs: Sums) -> list[Layer]:
        """A chain of layers that computes the outputs, made from the last layer to the first.

        A ReLU unit passes later layers in one unit, which adds no crease since it is not negative.
        Sum units are computed anew wherever they are needed. An input x passes as x₊ and (−x)₊.
        """
        opposite = Sums(self.inputs.units, Matrix(-self.inputs.matrix.middle))
        pairs = self.hold(Sums.stack([self.inputs, opposite]), relu=True).units[1:]
        layers, values = [], outputs
        make: _Maker = partial(Layer, relu=False)
        while True:
            depth, level, _ = self._place(values)
            if not (depth or level):
                layers.append(make(((values.over(self.inputs.units).as_block(), 1),)))
                return layers[::-1]
            if not level:
                values = self._without_inputs(values, pairs)
            needed = values.units[1:]
            picks = values.picks() if values is outputs else None
            if picks is None or not np.array_equal(picks, range(1, len(needed) + 1)):
                layers.append(make(((values.matrix.as_block(), 1),)))
            values, make = self._layer(needed, depth, level)
            self.spend(values.matrix.middle.nnz + len(values))

    def _layer(self, needed: Indices, depth: int, level: int) -> tuple[Sums, _Maker]:
        """Compute those of the needed units that come last, and pass the others on."""
        owners = np.searchsorted(self._firsts, needed, side="right") - 1
        due, parts, activations = np.zeros(len(needed), bool), [], [IDENTITY] * len(needed)
        for owner, start, count in zip(*np.unique(owners, True, False, True), strict=True):
            group = self._groups[owner]
            if group.level == level and (level or group.depth == depth):
                due[start : start + count] = True
                activations[start : start + count] = [group.activation] * count
                parts.append(group.sums.take(needed[start : start + count] - self._firsts[owner]))
        make: _Maker = partial(smooth_layer, activations=activations) if level else Layer
        if due.all():
            return Sums.stack(parts), make
        layer = Sums.stack([*parts, Sums.of(needed[~due])])
        return Sums(layer.units, layer.matrix[np.argsort(np.argsort(~due, kind="stable"))]), make

    def _without_inputs(self, values: Sums, pairs: Indices) -> Sums:
        """Write each input x as x₊ − (−x)₊."""
        n = len(self.inputs)
        inputs = values.units[(values.units > 0) & (values.units <= n)]
        if not len(inputs):
            return values
        later = values.units[len(inputs) + 1 :]
        same, keep = sparse.eye_array(len(inputs)), sparse.eye_array(len(later))
        rows = [[[[1.0]], None, None, None], [None, None, same, -same], [None, keep, None, None]]
        units = np.concatenate([[0], later, pairs[inputs - 1], pairs[inputs - 1 + n]])
        # Later units may be halves of pairs already, so the columns are sorted again.
        units, columns = np.unique(units, return_inverse=True)
        change = Matrix(sparse.block_array(rows, format="csr")).with_columns(columns, len(units))
        return Sums(units, values.matrix @ change)

    def _carried(self, values: Sums, to: int, dtype: np.dtype[Any]) -> Sums:
        """The values, as v₊ − (−v)₊ if they have too many terms to carry to a later depth."""
        depth, _, earliest = self._place(values)
        if depth == to or depth - earliest <= _LONGEST_SUM:
            return values
        same = sparse.eye_array(len(values), format="csr")
        both = self.combine(Matrix(sparse.vstack([same, -same], format="csr")), [values], dtype)
        difference = Matrix(sparse.hstack([same, -same], format="csr"))
        return self.combine(difference, [self.relu(both)], dtype)

    def _product(self, matrix: Matrix, values: Sums, dtype: np.dtype[Any]) -> Sums | None:
        """The product, unless it loses exactness or does not fit the type of the graph."""
        if (columns := values.picks()) is not None:
            return Sums(values.units, matrix.with_columns(columns, len(values.units)))
        self.spend(int(np.diff(values.matrix.middle.indptr)[matrix.middle.indices].sum()))
        product = matrix @ values.matrix
        exact = product.radius is None and fits(product.middle.data, dtype)
        was_exact = matrix.radius is None and values.matrix.radius is None
        return Sums(values.units, product) if exact or not was_exact else None

    def _groups_of(self, values: Sums) -> list[_Group]:
        owners = np.searchsorted(self._firsts, values.units[1:], side="right") - 1
        return [self._groups[owner] for owner in np.unique(owners)]

    def _place(self, values: Sums) -> tuple[int, int, int]:
        """The depth, level and earliest depth of the units that the values use."""
        places = [(g.depth, g.level, g.earliest) for g in self._groups_of(values)] or [(0, 0, 0)]
        depths, levels, earliest = zip(*places, strict=True)
        return max(depths), max(levels), min(earliest)
