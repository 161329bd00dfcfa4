"""Build networks from networks, exactly, with sizes that follow symbolically.

No operation multiplies two weights, so none rounds: sum units stay where matrices meet. Blocks are
reused, never copied. Where a count or a weight holds a SymPy symbol, the result is an Outline: its
size is a formula, and it keeps the calls that made it, for proofs and for its instances.

>>> tent = compose(affine([[2, -4]]), relu([[1], [1]], [0, -0.5]))
>>> repeat(tent, 3)([[0.0], [0.125], [0.25]])
array([0., 1., 0.])
>>> k = sympy.Symbol("k", positive=True, integer=True)
>>> repeat(tent, k)
<Outline 1 → 1: k layers, 2*k neurons, 4*k weights>
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cached_property, reduce, wraps
from typing import Any, ParamSpec, TypeGuard

import numpy as np
import sympy
from scipy import sparse

from foldproof.arguments import flag, whole
from foldproof.errors import InputError, TooLargeError
from foldproof.network.core import Block, Network
from foldproof.network.outline import (
    JOIN,
    SPLIT,
    Blank,
    Count,
    Indexed,
    Outline,
    Row,
    Totals,
    after,
    at_least,
    carried,
    carried_magnitude,
    depth,
    equal,
    loop,
    outline_of,
    realise,
    relied_on,
    side_by_side,
    tree_of,
    undecidable,
    varying,
    with_rows,
)
from foldproof.network.size import MAX_ENTRIES, MAX_PARTS, at_most
from foldproof.network.stand_ins import Unknown, Whole, hearing
from foldproof.network.weights import are_floats, block_of, rounded, symbolic, weight, written
from foldproof.numbers.symbolic import Scope, as_sympy, check_remainders

__all__ = [
    "Outline", "add", "affine", "branch", "compose", "constant", "hinges", "identity", "pad",
    "parallel", "pick", "relu", "repeat", "rounded", "scale", "series", "total", "tree",
]  # fmt: skip

Net = Network | Outline
Result = Any
"""A Network, or an Outline if anything symbolic went in."""
P = ParamSpec("P")

OPERATIONS: dict[str, Callable[..., Result]] = {}
"""By the names that stand first in an outline's `call`."""
_SKETCHING = ContextVar("sketching", default=False)
_FEW = 8


@contextmanager
def sketching(on: bool = True) -> Iterator[None]:
    """Let an operation return a Sketch if a parameter makes it large."""
    token = _SKETCHING.set(on)
    try:
        yield
    finally:
        _SKETCHING.reset(token)


@dataclass(frozen=True, eq=False)
class Sketch:
    """A call that was put off, so that a huge network can be compared without being built."""

    call: tuple[Any, ...]

    @cached_property
    def built(self) -> Network:
        def build(part: Any) -> Any:
            return part.built if isinstance(part, Sketch) else part

        name, *arguments = self.call
        with sketching(False):
            return OPERATIONS[name](*map(build, arguments))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.built, name)


def _operation(make: Callable[P, Result]) -> Callable[P, Result]:
    signature, name = inspect.signature(make), make.__name__

    @wraps(make)
    def operation(*args: P.args, **kwargs: P.kwargs) -> Result:
        if not _SKETCHING.get():
            return make(*args, **kwargs)
        (given := signature.bind(*args, **kwargs)).apply_defaults()
        if not any(map(_is_large, given.args)):
            with suppress(TooLargeError):
                return make(*args, **kwargs)
        return Sketch((name, *given.args))

    OPERATIONS[name] = operation
    return operation


def _is_large(argument: Any) -> bool:
    if isinstance(argument, Whole | sympy.Integer):
        return int(argument) > _FEW
    if isinstance(argument, int):  # as math.ceil makes of a fraction
        return argument > _FEW**2
    return isinstance(argument, Sketch)


@_operation
def affine(weights: Any, bias: Any = None) -> Result:
    """x ↦ weights·x + bias, in sum units. `weights` has one row for each output."""
    block, *entries = _block(weights, bias)
    return realise(_sums(block), "affine", *entries)


@_operation
def relu(weights: Any = ((1,),), bias: Any = None) -> Result:
    """x ↦ max(weights·x + bias, 0): one ReLU layer. `relu()` is a single unit."""
    block, *entries = _block(weights, bias)
    return realise(_units(block), "relu", *entries)


@_operation
def identity(inputs: Count = 1) -> Result:
    """x ↦ x, in sum units."""
    inputs = _count(inputs, "inputs")
    return realise(Outline(inputs, inputs, (), (Row.wires(inputs),)), "identity", inputs)


@_operation
def constant(inputs: Count, value: Any) -> Result:
    """x ↦ value, with no neuron and no weight."""
    inputs, value = _count(inputs, "inputs"), weight(value)
    block: Block | Blank = Blank(1, inputs, 0)
    if not (symbolic(inputs) or symbolic(value)):
        block, *_ = _block(sparse.csr_array((1, inputs)), np.array([value]))
    return realise(_sums(block), "constant", inputs, value)


@_operation
def total(inputs: Count) -> Result:
    """x ↦ x₁ + … + xₙ, in one sum unit."""
    inputs = _count(inputs, "inputs")
    return realise(_sums(_identities(1, inputs, 1)), "total", inputs)


@_operation
def compose(*networks: Net) -> Result:
    """compose(f, g, h) is x ↦ f(g(h(x))): the last one acts first."""
    return realise(reduce(_then, reversed(_outlines(networks))), "compose", *networks)


@_operation
def repeat(network: Net | Callable[[Count], Net], times: Count) -> Result:
    """f ∘ … ∘ f, `times` times. Zero times is the identity; a symbol must be at least 1.

    For stages that differ, give a function from i to the stage. Stage 0 acts first.
    """
    count = _count(times, "times", least=0)
    if _is_family(network) and not symbolic(count):
        at_most(count, MAX_PARTS, "layers")
        stages = [network(i) for i in _indices(times)]
        return compose(*reversed(stages)) if stages else repeat(network(0), 0)
    stage: Any = _indexed(network) if _is_family(network) else network
    f = _varying(stage, count) if isinstance(stage, Indexed) else outline_of(stage)
    _check_fit(f, f)
    if count == 0:
        return identity(f.inputs)
    if not symbolic(count):
        at_most(count * (len(f.steps) + len(f.tail)), MAX_PARTS, "layers")
    if f.steps:
        f = replace(f, steps=f.steps + loop(after(f.tail, f.steps), count - 1))
    elif symbolic(count):
        raise InputError(f"a network with no ReLU cannot be repeated {count} times; give a number")
    else:
        f = replace(f, tail=f.tail * count)
    return realise(f, "repeat", stage, count)


def parallel(*networks: Net, copies: Count = 1) -> Result:
    """(x, y, …) ↦ (f(x), g(y), …) on separate inputs, the whole `copies` times side by side.

    Shallower networks are padded to the depth of the deepest.
    """
    return _side_by_side(copies, *networks)


@_operation
def _side_by_side(copies: Count, *networks: Net) -> Result:
    copies = _count(copies, "copies")
    f = _copied(_parallel(_outlines(networks)), copies)
    return realise(f, "_side_by_side", copies, *networks)


@_operation
def branch(*networks: Net) -> Result:
    """x ↦ (f(x), g(x), …) on the same input."""
    return realise(_branch(_outlines(networks)), "branch", *networks)


@_operation
def add(*networks: Net) -> Result:
    """x ↦ f(x) + g(x) + …"""
    parts = _outlines(networks)
    outputs = _common([part.outputs for part in parts], "outputs")
    summed = _then(_branch(parts), _sums(_identities(1, len(parts), outputs)))
    return realise(summed, "add", *networks)


@_operation
def series(term: Callable[[Count], Net], count: Count) -> Result:
    """x ↦ term(0)(x) + … + term(count − 1)(x), where `term` is a function from i to a network."""
    n = _count(count, "count")
    if not _is_family(term):
        raise InputError("series takes a function from i to a network, such as lambda i: …")
    if not symbolic(n):
        at_most(n, MAX_PARTS, "uses of blocks")
        return add(*map(term, _indices(count)))
    f = _varying(terms := _indexed(term), n)
    spread, summed = _identities(n, 1, f.inputs), _identities(1, n, f.outputs)
    return realise(reduce(_then, [_sums(spread), _copied(f, n), _sums(summed)]), "series", terms, n)


@_operation
def hinges(
    unit: Callable[[Count], Any], count: Count, height: Any = 0, at_once: bool = False
) -> Result:
    """x ↦ height + Σ α·max(w·x + b, 0), where `unit` is a function from i to (w, b, α).

    It is a `series` in two matrices, with no wires. With `at_once`, a numerical `count` calls
    `unit` only once, with an array of all the indices.
    """
    n, height = _count(count, "count"), weight(height)
    if symbolic(n):
        units = _indexed(lambda i: tuple(map(weight, unit(i))))
        w, _, alpha = units.member
        inner, outer = Blank(n, 1, n * int(w != 0)), Blank(1, n, n * int(alpha != 0))
        return realise(_then(_units(inner), _sums(outer)), "hinges", units, n, height, False)
    at_most(n, MAX_ENTRIES // 8, "neurons")
    if at_once:
        w, b, alpha = np.broadcast_arrays(*unit(np.arange(n)))
        return compose(affine(alpha[None], np.array([height])), relu(w[:, None], b))
    slopes, biases, alphas = zip(*map(unit, _indices(count)), strict=True)
    return compose(affine([alphas], [height]), relu([[w] for w in slopes], biases))


@_operation
def tree(block: Net, leaves: Count, magnitudes: bool = False) -> Result:
    """Join `leaves` inputs into one value, by a `block` with two inputs and one output.

    Each level pairs its values from left to right, and carries an odd one up unchanged. With
    `magnitudes`, an odd input goes up as |x| and any other value as max(x, 0), in half the neurons.
    """
    f, leaves = outline_of(block), _count(leaves, "leaves")
    magnitudes = flag(magnitudes, "magnitudes")
    if (f.inputs, f.outputs) != (2, 1) or not f.steps:
        raise InputError("the block of a tree needs two inputs, one output and a ReLU layer")
    if any(isinstance(step, Totals) for step in f.steps):
        raise InputError("the block of a tree cannot hold a tree with symbolic leaves")
    f = f if f.tail else replace(f, tail=(Row.wires(1),))
    if symbolic(leaves):
        if not at_least(leaves, 2):
            raise InputError(f"leaves={leaves} is not known to be 2 or more; write it as k + 1")
        return realise(tree_of(f, leaves, magnitudes=magnitudes), "tree", block, leaves, magnitudes)
    parts: list[Outline] = []
    left = leaves
    while left > 1:
        pairs, odd = divmod(left, 2)
        level = _copied(f, pairs)
        if odd:
            carry = carried_magnitude(f, leaf=not parts) if magnitudes else carried(f)
            level = side_by_side(level, carry)
        parts.append(level)
        left = pairs + odd
    return realise(reduce(_then, parts), "tree", block, leaves, magnitudes) if parts else identity()


@_operation
def scale(network: Net, factor: Any) -> Result:
    """x ↦ factor·f(x)."""
    f, (block, *_) = outline_of(network), _block([[factor]], None)
    return realise(_then(f, _copied(_sums(block), f.outputs)), "scale", network, weight(factor))


@_operation
def pick(network: Net, output: int) -> Result:
    """One output, counted from 0, of a network that ends in `affine`. The other rows go."""
    f = outline_of(network)
    block, copies = f.tail[-1].blocks[0] if f.tail else (None, 0)
    if not (block and copies == 1 and block.outputs == f.outputs and Blank.of(block).per_row):
        raise InputError("pick takes a network that ends in affine; compose any other with a row")
    k = whole(output, "output", least=0, most=f.outputs - 1)
    row: Block | Blank = Blank(1, block.inputs, Blank.of(block).per_row[k])
    if isinstance(block, Block):
        row = block.part(np.array([k]), np.arange(block.inputs))
    return realise(replace(f, outputs=1, tail=(*f.tail[:-1], Row(((row, 1),)))), "pick", network, k)


@_operation
def pad(network: Net, layers: Count) -> Result:
    """The same function on all inputs, with exactly `layers` ReLU layers.

    An output passes each new layer as y = y₊ − (−y)₊, or in one unit if it comes from a ReLU.
    """
    layers = _count(layers, "layers", least=0)
    return realise(_padded(outline_of(network), layers), "pad", network, layers)


def _is_family(network: Any) -> TypeGuard[Callable[[Count], Any]]:
    return callable(network) and not isinstance(network, Network | sympy.Basic)


def _indices(count: Count) -> list[int]:
    """Where the count is a claim's parameter, dividing an index is exact too."""
    indices = range(_count(count, "count", least=0))
    return list(map(Whole, indices)) if isinstance(count, Whole | sympy.Expr) else list(indices)


def _indexed(family: Callable[[Count], Any]) -> Indexed:
    index, other = (sympy.Dummy("i", integer=True, nonnegative=True) for _ in range(2))
    with hearing():
        return Indexed(index, family(Unknown(index)), family(Unknown(other)))


def _varying(family: Indexed, count: Count) -> Outline:
    f = varying(outline_of(family.member), outline_of(family.again), count)
    sizes = (f.inputs, f.outputs, *vars(f.size).values())
    if any(as_sympy(size).has(family.index) for size in sizes):
        raise InputError("only the weights may depend on the index i, and no size")
    return f


def _branch(parts: list[Outline]) -> Outline:
    inputs = _common([part.inputs for part in parts], "inputs")
    return _then(_sums(_identities(len(parts), 1, inputs)), _parallel(parts))


def _then(first: Outline, second: Outline) -> Outline:
    _check_fit(first, second)
    if not second.steps:
        return replace(first, outputs=second.outputs, tail=first.tail + second.tail)
    steps = first.steps + after(first.tail, second.steps)
    return Outline(first.inputs, second.outputs, steps, second.tail)


def _check_fit(first: Outline, second: Outline) -> None:
    if not equal(first.outputs, second.inputs):
        raise InputError(
            f"a network with {first.outputs} outputs cannot feed one with {second.inputs} inputs; "
            "make them equal, and note that compose(f, g) applies g first"
        )


def _padded(f: Outline, layers: Count) -> Outline:
    has, n = depth(f.steps), f.outputs
    if equal(layers, has):
        return f
    if not symbolic(layers - has):
        if layers - has < 0:
            raise InputError(f"layers={layers} is less than the network has; use {has} or more")
        at_most(int(layers - has), MAX_PARTS, "layers")
    if not f.tail and at_least(layers, has):
        return replace(f, steps=f.steps + loop(((Row.wires(n),),), layers - has))
    if not at_least(layers, has + 1):
        raise undecidable(layers, has)
    steps = ((Row(((SPLIT, n),)),), *loop(((Row.wires(2 * n),),), layers - has - 1))
    return _then(f, Outline(n, n, steps, (Row(((JOIN, n),)),)))


def _parallel(parts: list[Outline]) -> Outline:
    depths = [depth(part.steps) for part in parts]
    deepest = reduce(lambda a, b: a if at_least(a, b) else b, depths)
    return _joined([_padded(part, deepest) for part in parts])


def _joined(parts: list[Outline]) -> Outline:
    half = len(parts) // 2
    return side_by_side(_joined(parts[:half]), _joined(parts[half:])) if half else parts[0]


def _copied(f: Outline, copies: Count) -> Outline:
    def row(one: Row) -> Row:
        # The order of the blocks does not matter to a count.
        if symbolic(copies) or len(one.blocks) == 1:
            return Row(tuple((block, n * copies) for block, n in one.blocks))
        at_most(len(one.blocks) * copies, MAX_PARTS, "uses of blocks")
        return one.beside(*[one] * (copies - 1))

    return with_rows(f, row, copies)


def _sums(block: Block | Blank) -> Outline:
    return Outline(block.inputs, block.outputs, (), (Row(((block, 1),)),))


def _units(block: Block | Blank) -> Outline:
    return Outline(block.inputs, block.outputs, ((Row(((block, 1),)),),), ())


def _identities(down: Count, across: Count, n: Count) -> Block | Blank:
    """A grid of n × n identity matrices."""
    if symbolic(down * across * n):
        return Blank(down * n, across * n, down * across * n)
    at_most(down * across * n, MAX_ENTRIES // 8, "weights")
    return Block(sparse.kron(np.ones((down, across)), sparse.eye_array(n), format="csr"))


def _block(weights: Any, bias: Any) -> tuple[Any, ...]:
    """The block. If it is a Blank, its weights and its bias follow."""
    if are_floats(weights) and are_floats(bias):
        return (Block(weights, bias),)
    rows, offsets = written(weights, bias)
    if not any(map(symbolic, (*offsets, *(w for row in rows for w in row)))):
        return (block_of(rows, offsets),)
    known = block_of(
        tuple(tuple(1.0 if symbolic(w) else w for w in row) for row in rows), (0.0,) * len(rows)
    )
    return Blank.of(known), rows, offsets


def _count(value: Count, name: str, least: int = 1) -> Count:
    if isinstance(value, Unknown | sympy.Expr):
        value = as_sympy(value)
        check_remainders(value, name)
        if value.has(sympy.Float) and symbolic(value):
            raise InputError(f"{name}={value} holds a float; write it as a fraction, such as m/10")
        if not symbolic(value):
            value = Scope({}).whole(value) if value.is_integer else value
    if not symbolic(value):
        return whole(value, name, least)
    if not (value.is_integer and (at_least(value, 1) or relied_on(sympy.expand(value)))):
        raise InputError(
            f"{name}={value} is not known to be a whole number from 1 up; "
            "declare its symbols with positive=True, integer=True"
        )
    return value


def _outlines(networks: Sequence[Net]) -> list[Outline]:
    if not networks:
        raise InputError("no network was given; give at least one")
    return [outline_of(network) for network in networks]


def _common(counts: list[Count], what: str) -> Count:
    if not all(equal(count, counts[0]) for count in counts):
        raise InputError(
            f"the networks have {', '.join(map(str, counts))} {what}; give them equal numbers"
        )
    return counts[0]
