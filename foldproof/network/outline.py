"""The layout of a network whose depth or width may be symbolic, and how two layouts line up.

The calculus works on outlines alone, with numbers or with symbols. So a formula for a size and
the matrices that it counts come from the same steps.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import groupby
from typing import Any

import numpy as np
import sympy

from foldproof.errors import InputError
from foldproof.network.core import Block, Layer, Network
from foldproof.network.size import Size
from foldproof.network.weights import symbolic

Count = Any
"""An int, or a SymPy expression that stands for one."""

WIRE, SPLIT = Block([[1]]), Block([[1], [-1]])
JOIN, ADD = Block([[1, -1]]), Block([[1, 1]])
"""After SPLIT and a ReLU, they give x and |x|."""

_LEAST: ContextVar[dict[Any, int]] = ContextVar("least")


@dataclass(frozen=True, eq=False)
class Blank:
    """A block of which only the size is known."""

    outputs: Count
    inputs: Count
    weights: Count
    versions: Count = 1
    """How many different blocks it stands for, one for each value of an index."""
    per_row: tuple[int, ...] = ()
    """The weights in each row, where they are known."""

    @classmethod
    def of(cls, block: Block | Blank) -> Blank:
        if isinstance(block, Blank):
            return block
        per_row = tuple(np.diff(block.weights.indptr).tolist())
        return cls(block.outputs, block.inputs, block.weights.nnz, 1, per_row)


@dataclass(frozen=True)
class Row:
    """Blocks side by side, as in a Layer, but blocks may be blank and copies symbolic."""

    blocks: tuple[tuple[Block | Blank, Count], ...]

    @classmethod
    def wires(cls, count: Count) -> Row:
        return cls(((WIRE, count),))

    @property
    def inputs(self) -> Count:
        return sum(block.inputs * copies for block, copies in self.blocks)

    @property
    def outputs(self) -> Count:
        return sum(block.outputs * copies for block, copies in self.blocks)

    def beside(self, *others: Row) -> Row:
        entries = (entry for row in (self, *others) for entry in row.blocks)
        runs = groupby(entries, key=lambda entry: entry[0])
        return Row(tuple((block, sum(copies for _, copies in run)) for block, run in runs))


Stage = tuple[Row, ...]
"""Any number of rows of sum units, then one row of ReLU units."""


@dataclass(frozen=True)
class Loop:
    """Steps that run `times` ≥ 0 times. The count is symbolic: a number is written out instead."""

    steps: tuple[Step, ...]
    times: Count


@dataclass(frozen=True)
class Totals:
    """The levels of a tree. They differ in width, so only their totals are kept."""

    layers: Count
    widths: tuple[Count, ...]
    rows: tuple[tuple[Row, bool, Count], ...]
    """Each row, whether it has a ReLU, and how many times it stands in the tree."""


Step = Stage | Loop | Totals


class Carries(sympy.Function):
    """On how many levels of a tree with so many leaves one value is left over."""

    is_integer = True

    @classmethod
    def eval(cls, leaves: Count) -> Count:
        if leaves.is_Integer and leaves > 0:
            return sympy.Integer((int(leaves) - 1).bit_length() - (int(leaves) - 1).bit_count())
        base, power = leaves.as_base_exp()
        return sympy.S.Zero if base == 2 and power.is_integer and power.is_nonnegative else None

    def _sympystr(self, printer: Any) -> str:
        return f"carries({printer._print(self.args[0])})"


def levels(leaves: Count) -> Count:
    """The number of levels of a tree."""
    if not symbolic(leaves):
        return (int(leaves) - 1).bit_length()
    return sympy.ceiling(sympy.expand(sympy.expand_log(sympy.log(leaves)) / sympy.log(2)))


@dataclass(frozen=True, eq=False, repr=False)
class Outline:
    """What the calculus returns in place of a Network when a count or a weight is symbolic.

    Its `inputs`, `outputs` and `size` are public, the rest is not. It cannot be evaluated.
    """

    inputs: Count
    outputs: Count
    steps: tuple[Step, ...]
    """The first is never a loop, so that sum units can always be put in front."""
    tail: tuple[Row, ...]
    """The sum units after the last ReLU."""
    call: tuple[Any, ...] = ()
    """The operation of the calculus that made it, then its arguments, with exact weights."""

    @cached_property
    def size(self) -> Size[sympy.Expr]:
        """Equal to the count of the matrices, at every value of the symbols."""
        neurons = weights = 0
        widths: dict[Count, set[Count]] = {}
        for units, times in _widths(self.steps, 1):
            widths.setdefault(sympy.expand(units), set()).add(times)
        stored: dict[Block | Blank, set[Count]] = {}
        for row, relu, times in rows_of(self):
            neurons += row.outputs * times if relu else 0
            for block, copies in row.blocks:
                weights += _weights(block) * copies * times
                stored.setdefault(block, set()).add(times)
        width = sympy.Max(0, *(units * _occurs(times) for units, times in widths.items()))
        shared = sum(
            _weights(block) * getattr(block, "versions", 1) * _occurs(times)
            for block, times in stored.items()
        )
        totals = (depth(self.steps), width, neurons, weights, shared)
        return Size(*map(sympy.expand, totals))

    def __repr__(self) -> str:
        size = self.size
        return (
            f"<Outline {self.inputs} → {self.outputs}: {size.layers} layers, "
            f"{size.neurons} neurons, {size.weights} weights>"
        )


@dataclass(frozen=True, eq=False)
class Indexed:
    """What a function from i gives at a symbol: a network, or some weights."""

    index: sympy.Dummy
    member: Any
    again: Any
    """What a second call gave. The parts that it has in common are shared by all values of i."""


def outline_of(network: Network | Outline) -> Outline:
    if isinstance(network, Outline):
        return network
    if not isinstance(network, Network):
        raise InputError(
            f"a {type(network).__name__} is not a network; give each network as its own argument, "
            "and make one from a matrix with affine or relu"
        )
    stages: list[Step] = []
    rows: list[Row] = []
    for layer in network.layers:
        rows.append(Row(layer.blocks))
        if layer.relu:
            stages.append(tuple(rows))
            rows = []
    return Outline(network.inputs, network.outputs, tuple(stages), tuple(rows))


def realise(outline: Outline, *call: Any) -> Network | Outline:
    """The Network if nothing is symbolic, and otherwise the outline with its call."""
    layers = []
    for row, relu, times in rows_of(outline):
        known = tuple((b, n) for b, n in row.blocks if isinstance(b, Block) and not symbolic(n))
        if symbolic(times) or len(known) < len(row.blocks):
            return replace(outline, call=call)
        layers.append(Layer(known, relu))
    return Network(layers)


def inside(part: Any) -> Iterator[Any]:
    """A network and all that the calculus made it from: networks, families, counts and weights."""
    yield part
    if isinstance(part, Indexed):
        yield from inside(part.member)
    elif isinstance(part, Outline | tuple):
        for entry in part.call[1:] if isinstance(part, Outline) else part:
            yield from inside(entry)


@contextmanager
def assuming(least: dict[Any, int]) -> Iterator[None]:
    """Let the calculus rely on each of these whole symbols being at least its value."""
    token = _LEAST.set(least)
    try:
        yield
    finally:
        _LEAST.reset(token)


def relied_on(count: Count) -> bool:
    """Inside `assuming`, take a count such as ⌈log(1/ε)⌉ to be at least 1, and add that there."""
    shift, rest = count.as_coeff_Add()
    least = _LEAST.get(None)
    if least is None or not (isinstance(rest, sympy.ceiling | sympy.floor) and shift.is_Integer):
        return False
    least[rest] = max(low := 1 - int(shift), least.get(rest, low))
    return True


def at_least(a: Count, b: Count) -> bool:
    """Whether a ≥ b is known to hold at every value of the symbols."""
    if not symbolic(a - b):
        return bool(a - b >= 0)
    return _is_not_negative(a - b, frozenset(_LEAST.get({}).items()))


@lru_cache(1024)
def _is_not_negative(gap: sympy.Expr, assumed: frozenset[tuple[Any, int]]) -> bool:
    # With n = 1 + k for k ≥ 0, SymPy sees the sign of a polynomial such as m·n − n.
    least = {n: 1 for n in gap.free_symbols if n.is_integer and n.is_positive}
    least |= dict(assumed)
    shifted = {n: low + sympy.Dummy(integer=True, nonnegative=True) for n, low in least.items()}
    gap = sympy.expand(sympy.expand(gap).xreplace(shifted))
    # Nor does it see that 2^k ≥ 1.
    powers = (p for p in gap.atoms(sympy.Pow) if p.base.is_Integer and p.base > 0)
    ones = {p: 1 + sympy.Dummy(nonnegative=True) for p in powers if p.exp.is_nonnegative}
    return bool(sympy.expand(gap.xreplace(ones)).is_nonnegative)


def equal(a: Count, b: Count) -> bool:
    return bool((sympy.expand(a - b) if symbolic(a - b) else a - b) == 0)


def depth(steps: Iterable[Step]) -> Count:
    """The number of ReLU layers."""
    return sum(
        depth(step.steps) * step.times if isinstance(step, Loop) else getattr(step, "layers", 1)
        for step in steps
    )


def with_rows(outline: Outline, change: Callable[[Row], Row], wider: Count = 1) -> Outline:
    """The outline with each row changed, and `wider` times as wide."""

    def step(one: Step) -> Step:
        if isinstance(one, Loop):
            return Loop(tuple(map(step, one.steps)), one.times)
        if isinstance(one, Totals):
            rows = tuple((change(row), relu, times) for row, relu, times in one.rows)
            return Totals(one.layers, tuple(width * wider for width in one.widths), rows)
        return tuple(map(change, one))

    steps, tail = tuple(map(step, outline.steps)), tuple(map(change, outline.tail))
    return Outline(outline.inputs * wider, outline.outputs * wider, steps, tail)


def varying(outline: Outline, again: Outline, versions: Count) -> Outline:
    """An outline that is made anew for each value of an index. `again` shows what is reused."""
    reused = {block for row, _, _ in rows_of(again) for block, _ in row.blocks}
    blanks = {
        b: replace(Blank.of(b), versions=Blank.of(b).versions * versions)
        for row, _, _ in rows_of(outline)
        for b, _ in row.blocks
        if b not in reused
    }
    return with_rows(outline, lambda row: Row(tuple((blanks.get(b, b), n) for b, n in row.blocks)))


def tree_of(block: Outline, leaves: Count, *, magnitudes: bool) -> Outline:
    """A tree with a symbolic number of leaves. A carried value has a row for each of the block."""
    inner = list(rows_of(replace(block, tail=())))
    rows = [(row, relu, times * (leaves - 1)) for row, relu, times in inner]
    rows += [(row, False, leaves - 2) for row in block.tail]  # the root's are the tree's tail
    pairs, carries = sympy.floor(leaves / 2), Carries(leaves)
    odd = leaves - 2 * pairs
    if magnitudes:
        sums = sum(times for _, relu, times in rows_of(block) if not relu)
        rows += [(Row(((SPLIT, 1),)), True, odd), (Row(((ADD, 1),)), False, odd)]
        rows += [(Row.wires(1), True, depth(block.steps) * carries - odd)]
        rows += [(Row.wires(1), False, sums * carries - odd)]
    else:
        rows += [(row, relu, times * carries) for row, relu, times in rows_of(carried(block))]
    # No level is wider than the first.
    first, *later = (pairs * units * _occurs({times}) for units, times in _widths(block.steps, 1))
    widths = (first + 2 * odd, *(width + (odd if magnitudes else 2 * odd) for width in later))
    return Outline(
        leaves, 1, (Totals(levels(leaves) * depth(block.steps), widths, tuple(rows)),), block.tail
    )


def carried(f: Outline) -> Outline:
    """x ↦ x₊ − (−x)₊, with a row for each row of f, so that f needs no wires beside it."""
    wires = with_rows(f, lambda _: Row.wires(2))
    return Outline(1, 1, (_splitting(f), *wires.steps[1:]), (*wires.tail[:-1], Row(((JOIN, 1),))))


def carried_magnitude(f: Outline, *, leaf: bool) -> Outline:
    """Likewise x ↦ x₊ in one unit a layer, or for a leaf x ↦ |x| with one unit more."""
    wires = replace(with_rows(f, lambda _: Row.wires(1)), inputs=1, outputs=1)
    if not leaf:
        return wires
    added = Row(((ADD, 1),))
    if len(f.steps) == 1:
        return Outline(1, 1, (_splitting(f),), (added, *wires.tail[1:]))
    later = deque(wires.steps[1:])
    while not isinstance(second := later.popleft(), tuple):
        if not _unroll(second, later, second, deque()):
            raise undecidable(depth(f.steps), 2)
    return Outline(1, 1, (_splitting(f), (added, *second[1:]), *later), wires.tail)


def _splitting(f: Outline) -> Stage:
    """x ↦ (x₊, (−x)₊), beside the first stage of f."""
    assert isinstance(f.steps[0], tuple)
    return (*[Row.wires(1)] * (len(f.steps[0]) - 1), Row(((SPLIT, 1),)))


def loop(steps: tuple[Step, ...], times: Count) -> tuple[Step, ...]:
    times = sympy.expand(times)
    return (Loop(steps, times),) if symbolic(times) else steps * int(times)


def after(sums: tuple[Row, ...], steps: tuple[Any, ...]) -> tuple[Step, ...]:
    """The steps, with rows of sum units in front."""
    first, *rest = steps
    if isinstance(first, Totals):
        return (replace(first, rows=(*((row, False, 1) for row in sums), *first.rows)), *rest)
    return (sums + first, *rest)


def side_by_side(a: Outline, b: Outline) -> Outline:
    """Two outlines of one depth, on separate inputs. Wires make up for missing sum units."""
    steps = tuple(_line_up(deque(a.steps), deque(b.steps)))
    tail = _pair_sums(a.tail, a.outputs, b.tail, b.outputs)
    return Outline(a.inputs + b.inputs, a.outputs + b.outputs, steps, tail)


class UndecidableError(InputError):
    """Two layouts line up in one way for some values of the symbols, and in another for others."""


def undecidable(a: Count, b: Count) -> UndecidableError:
    return UndecidableError(
        f"the sizes depend on how {a} compares with {b}; declare each symbol positive and integer, "
        "and write the larger depth as the smaller plus a symbol"
    )


def _line_up(left: deque[Step], right: deque[Step]) -> Iterator[Step]:
    # The depths are equal, so loops that are left over on one side make no turn.
    while left and right:
        a, b = left.popleft(), right.popleft()
        if isinstance(a, Totals) or isinstance(b, Totals):
            raise InputError("a tree with symbolic leaves can stand only beside its own `copies`")
        if not isinstance(a, Loop) and not isinstance(b, Loop):
            yield _pair(a, b)
        elif isinstance(a, Loop) and _covers(a, b):
            yield from _share(a, b, left, _line_up)
        elif isinstance(b, Loop) and _covers(b, a):
            yield from _share(b, a, right, lambda mine, other: _line_up(other, mine))
        elif not (_unroll(a, left, b, right) or _unroll(b, right, a, left)):
            raise undecidable(depth([a]), depth([b]))


def _covers(long: Loop, other: Stage | Loop) -> bool:
    """Whether whole turns of `long` run beside all of `other`."""
    period = depth(long.steps)
    turn = depth(other.steps) if isinstance(other, Loop) else 1
    return bool(sympy.cancel(sympy.S(turn) / period).is_integer) and at_least(
        depth([long]), depth([other])
    )


def _share(long: Loop, other: Stage | Loop, rest: deque[Step], line_up: Any) -> Iterator[Step]:
    steps, times = (other.steps, other.times) if isinstance(other, Loop) else ((other,), 1)
    turns = sympy.cancel(sympy.S(depth(steps)) / depth(long.steps))
    rest.extendleft(reversed(loop(long.steps, long.times - turns * times)))
    yield from loop(tuple(line_up(deque(loop(long.steps, turns)), deque(steps))), times)


def _unroll(step: Step, rest: deque[Step], other: Step, others: deque[Step]) -> bool:
    """Write out the first turn of a loop that is known to have one."""
    if not (isinstance(step, Loop) and at_least(step.times, 1)):
        return False
    rest.extendleft(reversed(step.steps + loop(step.steps, step.times - 1)))
    others.appendleft(other)
    return True


def _pair(a: Stage, b: Stage) -> Stage:
    return (*_pair_sums(a[:-1], a[-1].inputs, b[:-1], b[-1].inputs), a[-1].beside(b[-1]))


def _pair_sums(a: Stage, a_outputs: Count, b: Stage, b_outputs: Count) -> Stage:
    a += (Row.wires(a_outputs),) * (len(b) - len(a))
    b += (Row.wires(b_outputs),) * (len(a) - len(b))
    return tuple(map(Row.beside, a, b))


def rows_of(outline: Outline) -> Iterator[tuple[Row, bool, Count]]:
    """Each row, whether it has a ReLU, and how many times it stands in the network."""

    def walk(steps: tuple[Step, ...], times: Count) -> Iterator[tuple[Row, bool, Count]]:
        for step in steps:
            if isinstance(step, Loop):
                yield from walk(step.steps, times * step.times)
            elif isinstance(step, Totals):
                yield from ((row, relu, times * n) for row, relu, n in step.rows)
            else:
                yield from ((row, n == len(step), times) for n, row in enumerate(step, start=1))

    yield from walk(outline.steps, 1)
    yield from ((row, False, 1) for row in outline.tail)


def _widths(steps: tuple[Step, ...], times: Count) -> Iterator[tuple[Count, Count]]:
    """The widths of the ReLU layers, and how many times each occurs."""
    for step in steps:
        if isinstance(step, Loop):
            yield from _widths(step.steps, times * step.times)
        else:
            widths = step.widths if isinstance(step, Totals) else (step[-1].outputs,)
            yield from ((width, times) for width in widths)


def _weights(block: Block | Blank) -> Count:
    return block.weights.nnz if isinstance(block, Block) else block.weights


def _at_most_one(count: Count) -> Count:
    # SymPy takes long to find that it cannot compare them.
    return sympy.Min(1, count, evaluate=False) if symbolic(count) else count


def _occurs(counts: set[Count]) -> Count:
    """1 where one of the counts is positive, and 0 elsewhere."""
    return 1 if at_least(sum(counts), 1) else _at_most_one(sum(counts))
