"""Put numbers into an outline, and compare the result with what a builder gives for them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
import sympy
from sympy.core.function import AppliedUndef

from foldproof.network.calculus import OPERATIONS, Net, Sketch
from foldproof.network.core import Block, Layer, Network
from foldproof.network.outline import Indexed, Outline, inside
from foldproof.network.stand_ins import Whole
from foldproof.network.weights import exactly, looks_rounded, rounded, symbolic, weight, written
from foldproof.numbers.exact import nearest
from foldproof.numbers.symbolic import Scope, as_sympy

Values = Mapping[Any, Any]
"""An int or a Fraction for each symbol, and a callable for each function."""

_CLOSE = 1e-13
"""How far a builder's own floats may be from the exact weights, as a share of the largest."""


def instance(network: Net, values: Values) -> Network:
    """The member of a family at these values. Its weights are exact."""
    return _Filling(values).put(network)


def symbols_of(network: Net) -> set[sympy.Symbol]:
    """The symbols in the calls that made an outline, without its indices."""
    formulas = filter(symbolic, inside(network))
    return {symbol for e in formulas for symbol in e.free_symbols if not symbol.is_Dummy}


@dataclass
class _Filling:
    """Values for the symbols, and the parts made with them. A part that is used twice is shared."""

    values: Values
    outer: _Filling | None = None
    """Inside a family, what holds for all values of its index."""
    shared: frozenset[Any] = frozenset()
    """The outlines and blocks that all values of the index share."""
    made: dict[Any, Any] = field(default_factory=dict)
    roughly: bool = False
    """Whether to round irrational weights, which SymPy is slow to write out."""

    def put(self, part: Any) -> Any:
        if isinstance(part, Outline | Block):
            if self.outer and part in self.shared:
                return self.outer.put(part)
            if part not in self.made:
                self.made[part] = self._make(part)
            return self.made[part]
        if isinstance(part, Network) and self.outer:
            return Network([layer.with_blocks(self.put) for layer in part.layers], part.dtype)
        if isinstance(part, Indexed):
            shared = _stored(part.member) & _stored(part.again)
            return lambda i: self.at(part.index, i, shared).put(part.member)
        if isinstance(part, tuple):
            return tuple(map(self.put, part))
        return self._number(part) if isinstance(part, sympy.Expr) else part

    def at(self, index: sympy.Dummy, i: int, shared: frozenset[Any] = frozenset()) -> _Filling:
        return _Filling({**self.values, index: int(i)}, self, shared, roughly=self.roughly)

    def _make(self, part: Outline | Block) -> Any:
        if isinstance(part, Block):
            return copy(part) if self.outer else part
        name, *arguments = part.call
        return OPERATIONS[name](*map(self.put, arguments))

    def _number(self, formula: sympy.Expr) -> Any:
        used = (*formula.free_symbols, *(call.func for call in formula.atoms(AppliedUndef)))
        return _filled(formula, frozenset((x, self.values[x]) for x in used), self.roughly)


@lru_cache(4096)
def _filled(formula: sympy.Expr, values: frozenset[tuple[Any, Any]], roughly: bool) -> Any:
    found = exactly(formula)
    scope = Scope({symbol: x for symbol, x in values if isinstance(symbol, sympy.Symbol)})
    if members := {name: x for name, x in values if not isinstance(name, sympy.Symbol)}:
        found = scope.expand(found).replace(
            lambda e: e.func in members, lambda call: members[call.func](*call.args)
        )
    number = scope.value(found)
    if roughly and not isinstance(number, Fraction) and 1e-300 < abs(number) < 1e300:
        return nearest(number)
    found = as_sympy(number) if isinstance(number, Fraction) else scope.expand(found)
    # What was made from a rounded float must not pass for exact.
    floats = [float(x) for x in formula.atoms(sympy.Float)]
    return rounded(found) if looks_rounded(floats).any() else found


def _stored(member: Any) -> frozenset[Any]:
    parts = list(inside(member))
    blocks = (block for part in parts if isinstance(part, Network) for block in part.blocks)
    return frozenset((*blocks, *(part for part in parts if isinstance(part, Outline))))


def agrees(network: Net, values: Values, built: Any, indices: Sequence[int]) -> bool:
    """Whether a builder's result for numbers is the instance, but for its own floats' rounding.

    Where the result is a Sketch, a function from i is compared at its ends and at `indices`.
    """

    def same(mine: Any, theirs: Any, filling: _Filling) -> bool:
        if isinstance(theirs, Sketch) and _alike(getattr(mine, "call", ()), theirs.call):
            name, *arguments = theirs.call
            if name in ("affine", "relu"):
                return same(mine.call[1:], written(*arguments), filling)
            if not isinstance(mine.call[1], Indexed):
                return same(mine.call[1:], arguments, filling)
            function, count = arguments[0], int(arguments[1])
            places = {i for i in (0, 1, count - 1, *indices) if 0 <= i < count}
            return same(mine.call[2:], arguments[1:], filling) and all(
                same_member(mine.call[1], function, i, filling) for i in places
            )
        if isinstance(mine, Network | Outline):
            ours, theirs = filling.put(mine), getattr(theirs, "built", theirs)
            return isinstance(theirs, Network) and _same_networks(
                getattr(ours, "built", ours), theirs
            )
        if isinstance(mine, tuple):
            pairs = zip(mine, theirs, strict=False)
            return len(mine) == len(theirs) and all(same(a, b, filling) for a, b in pairs)
        return _same_numbers(weight(filling.put(mine)), weight(theirs))

    def same_member(family: Indexed, function: Any, i: int, filling: _Filling) -> bool:
        try:
            theirs = function(Whole(i))
        except OverflowError:  # the builder's own floats end here, as 0.5 / 4**i does at 512
            return True
        return same(family.member, theirs, filling.at(family.index, i))

    return same(
        network, built, _Filling(values, roughly=isinstance(built, Network) and built.is_rational)
    )


def _alike(mine: tuple[Any, ...], theirs: tuple[Any, ...]) -> bool:
    if len(mine) != len(theirs) or mine[0] != theirs[0]:
        return False
    varies = callable(theirs[1]) and not isinstance(theirs[1], Network | sympy.Basic)
    return varies == isinstance(mine[1], Indexed)


def _same_numbers(a: Any, b: Any) -> bool:
    """Only the builder's own number, the second, may be a rounding of the first."""
    if isinstance(b, float):
        return bool(np.isclose(rounded(a), b, rtol=_CLOSE, atol=1e-300))
    return bool(a == b or Scope({}).sign(exactly(a), exactly(b)) == 0)


def _same_networks(a: Network, b: Network) -> bool:
    return a is b or (len(a.layers) == len(b.layers) and all(map(_same_layers, a.layers, b.layers)))


def _same_layers(a: Layer, b: Layer) -> bool:
    if (a.relu, a.inputs, a.outputs) != (b.relu, b.inputs, b.outputs):
        return False
    if a.blocks == b.blocks:
        return True
    mine, theirs = a.as_block(), b.as_block()
    for x, y in ((mine.weights, theirs.weights), (mine.bias, theirs.bias)):
        if abs(x - y).max() > _CLOSE * abs(x).max() + 1e-300:
            return False
    if mine.exact is None or theirs.exact is None:
        return mine.exact is theirs.exact
    known = dict(zip(mine.places, mine.true_numbers, strict=True)) if theirs.exact else {}
    return all(_same_numbers(known.get(place, 0.0), x) for place, x in theirs.exact.items())
