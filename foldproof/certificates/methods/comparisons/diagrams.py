"""Functions from {0, 1}^n to the rationals, as decision diagrams with equal parts stored once.

A table of max(b₁, …, bₙ) has 2^n entries, and its diagram n nodes.
"""

from __future__ import annotations

from collections.abc import Iterable

from flint import fmpq

from foldproof.numbers.budget import GiveUpError
from foldproof.numbers.spans import ONE, ZERO

MAX_BITS = 300
"""Each bit is a level of recursion."""
_MAX_NODES = 1_000_000
_LEAF = MAX_BITS


class Diagrams:
    """A function is the number of a node, which is a constant or branches on its lowest bit."""

    def __init__(self) -> None:
        self._nodes: list[tuple[int, int, int]] = []
        self._numbers: dict[tuple[int, int, int], int] = {}
        self._values: dict[int, fmpq] = {}
        self._ranges: dict[int, tuple[fmpq, fmpq]] = {}
        self._rectified: dict[int, int] = {}
        self._signs: list[tuple[bool, bool]] = []
        self._opposed: dict[tuple[int, int], bool] = {}

    def constant(self, value: fmpq) -> int:
        return self._node((_LEAF, int(value.p), int(value.q)), value)

    def branch(self, bit: int, off: int, on: int) -> int:
        return off if off == on else self._node((bit, off, on))

    def range(self, f: int) -> tuple[fmpq, fmpq]:
        if f not in self._ranges:
            bit, off, on = self._nodes[f]
            ends = [self._values[f]] if bit == _LEAF else [*self.range(off), *self.range(on)]
            self._ranges[f] = min(ends), max(ends)
        return self._ranges[f]

    def sum(self, terms: Iterable[tuple[fmpq, int]], constant: fmpq = ZERO) -> int:
        parts = [*terms] + [(ONE, self.constant(constant))] * bool(constant)
        weight, total = parts[0] if parts else (ONE, self.constant(ZERO))
        for factor, f in parts[1:] or [(ZERO, total)] * (weight != ONE):
            weight, total = ONE, self._combined(weight, total, factor, f)
        return total

    def relu(self, value: int) -> int:
        below, above = self._signs[value]
        if not (below and above):
            return self.constant(ZERO) if below else value
        if value not in self._rectified:
            bit, off, on = self._nodes[value]
            self._rectified[value] = self.branch(bit, self.relu(off), self.relu(on))
        return self._rectified[value]

    def changes_sign(self, f: int) -> bool:
        """Whether setting some more bits can ever take f from one side of zero to the other."""
        return self._crosses(f, f)

    def where(self, f: int, value: fmpq) -> set[int]:
        """The bits to set for f to take its least or its greatest value, whichever is given."""
        bits = set()
        while self._nodes[f][0] != _LEAF:
            bit, f, on = self._nodes[f]
            if value not in self.range(f):
                bits.add(bit)
                f = on
        return bits

    def _node(self, key: tuple[int, int, int], value: fmpq | None = None) -> int:
        if key not in self._numbers:
            if len(self._nodes) > _MAX_NODES:
                raise GiveUpError
            if value is None:
                (a, b), (c, d) = self._signs[key[1]], self._signs[key[2]]
                self._signs.append((a or c, b or d))
            else:
                self._values[len(self._nodes)] = value
                self._signs.append((key[1] < 0, key[1] > 0))
            self._numbers[key] = len(self._nodes)
            self._nodes.append(key)
        return self._numbers[key]

    def _halves(self, f: int, g: int) -> tuple[int, int, int, int, int]:
        """The lowest bit that either reads, and each function with that bit off and on."""
        (i, f0, f1), (j, g0, g1) = self._nodes[f], self._nodes[g]
        return (i, f0, f1, g, g) if i < j else (j, f, f, g0, g1) if j < i else (i, f0, f1, g0, g1)

    def _combined(self, a: fmpq, f: int, b: fmpq, g: int) -> int:
        """a·f + b·g."""
        done: dict[tuple[int, int], int] = {}

        def walk(f: int, g: int) -> int:
            if (result := done.get((f, g))) is None:
                bit, f0, f1, g0, g1 = self._halves(f, g)
                if bit == _LEAF:
                    result = self.constant(a * self._values[f] + b * self._values[g])
                else:
                    result = self.branch(bit, walk(f0, g0), walk(f1, g1))
                done[f, g] = result
            return result

        return walk(f, g)

    def _crosses(self, f: int, g: int) -> bool:
        """Whether f(S)·g(T) < 0 for some sets of bits S ⊆ T."""
        (f_below, f_above), (g_below, g_above) = self._signs[f], self._signs[g]
        if not ((f_below and g_above) or (f_above and g_below)):
            return False
        if (f, g) not in self._opposed:
            bit, f0, f1, g0, g1 = self._halves(f, g)
            self._opposed[f, g] = (
                bit == _LEAF
                or self._crosses(f0, g0)
                or self._crosses(f1, g1)
                or self._crosses(f0, g1)
            )
        return self._opposed[f, g]
