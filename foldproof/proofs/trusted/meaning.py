"""The function that a network computes, as a formula with exact weights."""

from __future__ import annotations

from collections.abc import Callable, Sequence, Set
from functools import reduce
from typing import Any

import sympy

from foldproof.network import Network
from foldproof.network.layers import BIAS
from foldproof.network.outline import Count, Indexed, Outline, levels
from foldproof.network.weights import exactly, symbolic
from foldproof.proofs.trusted.arithmetic import UnreadableError
from foldproof.proofs.trusted.steps import Defined, Definition, Relu, define

Net = Network | Outline
Vector = Callable[[Any], Any]
"""The coordinate with a given index, counted from 0. The index may be a formula."""

WHOLES = {
    "sum": sympy.Add,
    "squares": sympy.Add,
    "product": sympy.Mul,
    "max": sympy.Max,
    "min": sympy.Min,
}
"""The ways to join any number of inputs, by the names of their functions."""

MAX_NEURONS = 200
"""The most neurons of a part that is written out."""
_OF_NETWORKS: set[Definition] = set()


def vector(terms: Sequence[Any]) -> Vector:
    def at(j: Any) -> Any:
        if not symbolic(j):
            return terms[int(j)]
        cases = ((term, sympy.Eq(j, k)) for k, term in enumerate(terms[:-1]))
        return sympy.Piecewise(*cases, (terms[-1], True))

    return at


def listed(values: Vector, count: Count) -> list[Any]:
    if symbolic(count) or count > MAX_NEURONS:
        raise UnreadableError(f"a part has {count} values, which cannot be written out")
    return [values(sympy.Integer(j)) for j in range(count)]


def combined(name: str, operation: Any, values: Vector, count: Count) -> Any:
    """The sum, product or maximum of `count` ≥ 1 values. name(i, a) takes those from a to a + i."""
    if not symbolic(count):
        return reduce(operation, listed(values, count))
    i, (a, before) = _index(), _fresh(2)
    following = operation(before, values(a + i + 1))
    return define(name, {a: 0}, [values(a)], [following], {before: (0, [a])}, (i, count - 1))[0]


def meaning(network: Net, inputs: Vector, named: Set[Net] = frozenset()) -> Vector:
    """The outputs. Each part in `named` becomes a function g, so that a lemma can speak of it."""
    if network not in named:
        return _unnamed(network, inputs, named)
    if symbolic(network.inputs):
        return vector(_part("g", {}, listed(_unnamed(network, inputs, named), network.outputs)))
    point = _fresh(network.inputs)
    at = dict(zip(point, listed(inputs, network.inputs), strict=True))
    return vector(_part("g", at, listed(_unnamed(network, vector(point), named), network.outputs)))


def _unnamed(network: Net, inputs: Vector, named: Set[Net]) -> Vector:
    def of(part: Net, values: Vector) -> Vector:
        return meaning(part, values, named)

    def outputs(part: Net, terms: Sequence[Any]) -> list[Any]:
        return listed(of(part, vector(terms)), part.outputs)

    if isinstance(network, Network):
        return vector(_written_out(network, listed(inputs, network.inputs)))
    match network.call:
        case ("affine" | "relu" as kind, weights, bias):
            terms = listed(inputs, network.inputs)
            sums = [
                sympy.Add(exactly(b), *map(sympy.Mul, map(exactly, row), terms))
                for row, b in zip(weights, bias, strict=True)
            ]
            return vector([Relu(term) if kind == "relu" else term for term in sums])
        case ("identity", _):
            return inputs
        case ("constant", _, value):
            return vector([exactly(value)])
        case ("total", count):
            return vector([combined("sum", sympy.Add, inputs, count)])
        case ("compose", *parts):
            return reduce(lambda values, part: of(part, values), reversed(parts), inputs)
        case ("pad", part, _):
            return of(part, inputs)
        case ("scale", part, factor):
            return lambda j: exactly(factor) * of(part, inputs)(j)
        case ("pick", part, output):
            return vector([of(part, inputs)(sympy.Integer(output))])
        case ("add", *parts):
            return lambda j: sympy.Add(*(of(part, inputs)(j) for part in parts))
        case ("branch", *parts):
            return _joined([(of(part, inputs), part.outputs) for part in parts])
        case ("_side_by_side", copies, *parts):
            takes, gives = sum(f.inputs for f in parts), sum(f.outputs for f in parts)

            def output(j: Any) -> Any:
                copy = j if gives == 1 else 0 if copies == 1 else sympy.floor(j / gives)
                starts = (
                    copy * takes + sum(f.inputs for f in parts[:k]) for k in range(len(parts))
                )
                sides = [
                    (of(f, _from(inputs, a)), f.outputs) for f, a in zip(parts, starts, strict=True)
                ]
                return _joined(sides)(j - copy * gives)

            return output
        case ("repeat", stage, times):
            terms, index = listed(inputs, network.inputs), _index()
            if isinstance(stage, Indexed):
                stage, index = stage.member, stage.index
            if not symbolic(times):
                return vector(reduce(lambda state, _: outputs(stage, state), range(times), terms))
            start, state = _fresh(len(terms)), _fresh(len(terms))
            earlier = {s: (k, start) for k, s in enumerate(state)}
            at = dict(zip(start, terms, strict=True))
            return vector(_part("z", at, start, outputs(stage, state), earlier, (index, times)))
        case ("series", Indexed(index, term), count):
            terms = listed(inputs, network.inputs)
            return vector(_summed(lambda point: outputs(term, point), terms, index, count))
        case ("hinges", Indexed(index, unit), count, height, _):
            w, b, alpha = map(exactly, unit)
            terms = listed(inputs, 1)
            (total,) = _summed(lambda x: [alpha * Relu(w * x[0] + b)], terms, index, count)
            return vector([exactly(height) + total])
        case ("tree", block, leaves, magnitudes):

            def join(pair: Sequence[Any]) -> Any:
                return meaning(block, vector(pair), {block, *named})(sympy.S.Zero)

            return vector([_tree(join, inputs, leaves, magnitudes)])
    raise UnreadableError("the outline was not made by the calculus")


def _summed(
    term: Callable[[list[Any]], list[Any]], inputs: list[Any], index: Any, count: Count
) -> tuple[Any, ...]:
    """The sum of `count` terms, each a list of formulas in the index and the inputs."""
    point = _fresh(len(inputs))
    added = term(point)
    sums = _fresh(len(added))
    earlier = {s: (k, point) for k, s in enumerate(sums)}
    at, following = dict(zip(point, inputs, strict=True)), list(map(sympy.Add, sums, added))
    return _part("S", at, [0] * len(sums), following, earlier, (index, count))


def _tree(
    join: Callable[[Sequence[Any]], Any], inputs: Vector, leaves: Count, magnitudes: bool
) -> Any:
    def carried(value: Any, level: Any) -> Any:
        if not magnitudes:
            return value
        return sympy.Piecewise((abs(value), sympy.Eq(level, 0)), (Relu(value), True))

    if not symbolic(leaves):
        terms = listed(inputs, leaves)
        for level in range(levels(leaves)):
            pairs = [terms[j : j + 2] for j in range(0, len(terms), 2)]
            terms = [join(pair) if pair[1:] else carried(pair[0], level) for pair in pairs]
        return terms[0]
    # T(i, a) is the value above the leaves from a to a + 2^i − 1, as far as there are any.
    i, (a, left, right) = _index(), _fresh(3)
    joined = sympy.Piecewise((join([left, right]), a + 2**i < leaves), (carried(left, i), True))
    earlier = {left: (0, [a]), right: (0, [a + 2**i])}
    return _part("T", {a: 0}, [inputs(a)], [joined], earlier, (i, levels(leaves)))[0]


def _written_out(network: Network, terms: list[Any]) -> list[Any]:
    if network.size.neurons > MAX_NEURONS:
        raise UnreadableError(f"a part has more than {MAX_NEURONS} neurons; use repeat or copies")
    for layer in network.layers:
        block = layer.as_block()
        if block.exact is None:
            raise UnreadableError("the weights of a part are known only up to rounding")
        sums: list[list[Any]] = [[] for _ in range(block.outputs)]
        for (row, column), weight in zip(block.places, block.true_numbers, strict=True):
            sums[row].append(exactly(weight) * (1 if column == BIAS else terms[column]))
        terms = [Relu(sympy.Add(*parts)) if layer.relu else sympy.Add(*parts) for parts in sums]
    return terms


def _part(*definition: Any) -> tuple[Any, ...]:
    calls = define(*definition)
    _OF_NETWORKS.add(calls[0].definition)
    return calls


def is_about_a_network(formula: Any) -> bool:
    """Whether a formula calls a network or a part of one, outright or through a definition."""
    made = {call.definition for call in formula.atoms(Defined)}
    inner = (e for x in made for e in (*x.first, *x.following))
    return bool(made & _OF_NETWORKS) or any(map(is_about_a_network, inner))


def _from(values: Vector, start: Any) -> Vector:
    return lambda j: values(start + j)


def _joined(parts: Sequence[tuple[Vector, Count]]) -> Vector:
    (first, count), *rest = parts

    def at(j: Any) -> Any:
        if not symbolic(j - count):
            return first(j) if j - count < 0 else _joined(rest)(j - count)
        return sympy.Piecewise((first(j), j < count), (_joined(rest)(j - count), True))

    return at if rest else first


def _index() -> Any:
    return sympy.Dummy("i", integer=True, nonnegative=True)


def _fresh(count: Count) -> list[Any]:
    return listed(lambda _: sympy.Dummy(real=True), count)
