"""What a bound on a network says, as a statement for the checker."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import sympy

from foldproof.errors import InputError
from foldproof.network.outline import Indexed, Outline, inside
from foldproof.network.weights import exactly, symbolic
from foldproof.numbers.symbolic import Scope, as_sympy
from foldproof.proofs.trusted import facts
from foldproof.proofs.trusted.arithmetic import UnreadableError
from foldproof.proofs.trusted.meaning import Net, Vector, combined, listed, meaning, vector
from foldproof.proofs.trusted.steps import Defined, Statement, letter, pieces

RELATIONS = {"≤": sympy.Le, "<": sympy.Lt, "=": sympy.Eq, "≥": sympy.Ge}
_EVERYWHERE = (
    "exp",
    "sin",
    "cos",
    "atan",
    "sinh",
    "cosh",
    "tanh",
    "erf",
    "Abs",
    "floor",
    "ceiling",
    "sign",
)
_TOTAL = (Defined, facts.x, *(getattr(sympy, name) for name in _EVERYWHERE))
"""The functions that have a value at every real number."""


def related(left: Any, relation: str, right: Any) -> Any:
    return RELATIONS[relation](left, right, evaluate=False)


def gap(output: Any, target: Any) -> Any:
    return sympy.Abs(output - target, evaluate=False)


@dataclass(frozen=True)
class Subject:
    """A network as the function g of an arbitrary input."""

    network: Net
    point: tuple[Any, ...]
    """The symbols of the input. With a symbolic number of inputs, x(j) stands for them."""
    outputs: tuple[Any, ...]

    @classmethod
    def of(cls, network: Net, named: Iterable[Net] = ()) -> Subject:
        d = 0 if symbolic(network.inputs) else network.inputs
        point = tuple(map(letter, "xy"[:d] if d <= 2 else (f"x{j + 1}" for j in range(d))))
        outputs = meaning(network, vector(point) if point else facts.x, {network, *named})
        return cls(network, point, tuple(listed(outputs, network.outputs)))

    @property
    def inputs(self) -> Vector:
        return vector(self.point) if self.point else facts.x

    @property
    def norm(self) -> Any:
        squares = combined("squares", sympy.Add, lambda j: self.inputs(j) ** 2, self.network.inputs)
        return sympy.sqrt(squares)

    def in_box(self, sides: Sequence[tuple[Any, Any]]) -> tuple[Any, ...]:
        """One side serves for every input."""
        if len(sides) != len(self.point) and len(set(sides)) != 1:
            raise UnreadableError(
                f"the box has {len(sides)} sides for {self.network.inputs} inputs"
            )
        if not self.point:
            return (facts.Within(*map(sympy.S, sides[0])),)
        ends = ((x, sides[j % len(sides)]) for j, x in enumerate(self.point))
        return tuple(c for x, (a, b) in ends for c in (related(x, "≥", a), related(x, "≤", b)))

    def pieces(self, low: Any, high: Any) -> Any:
        """The number of linear pieces of a repeated map, which a · z + b shares if a ≠ 0."""
        (g,) = self.outputs if len(self.outputs) == len(self.point) == 1 else (None,)
        if g is not None:
            made = g.definition
            z = made.first[0].as_coeff_Add(rational=True)[1].as_coeff_Mul(rational=True)[1]
            if isinstance(z, Defined) and z.definition.following and z.args[1:2] == made.variables:
                others = (z.args[0], *z.args[2:])
                if not any(arg.has(*made.variables) for arg in others):
                    function: Any = type(z)
                    return pieces(function)(others[0], low, high, *others[1:])
        raise UnreadableError("pieces are counted only for repeat(stage, k) with one input")


def attained(given: Sequence[Any], point: Any, witness: Any, says: Sequence[Any]) -> Statement:
    """That some input meets the conditions: the `witness`, a formula in the parameters."""
    witness = [as_sympy(value) for value in witness]
    if not point or len(point) != len(witness) or any(value.has(*point) for value in witness):
        raise UnreadableError("a witness needs one formula in the parameters for each input")
    at = (related(x, "=", value) for x, value in zip(point, witness, strict=True))
    return Statement((*given, *at), tuple(says))


def defined(formula: Any) -> list[Any]:
    """The conditions for a formula to have a real value, but for those that are plain."""
    found = (c for node in sympy.preorder_traversal(formula) for c in needs(node))
    return [c for c in dict.fromkeys(found) if c is not sympy.true]


def needs(node: Any) -> list[Any]:
    """The conditions for one operation to have a real value, where its operands have one."""
    if isinstance(node, sympy.log | sympy.gamma):
        return [node.args[0] > 0]
    if node.is_Pow and not (node.exp.is_Integer and node.exp >= 0):
        base, power = node.args
        whole = sympy.Ne(base, 0) if power.is_integer else base > 0
        return [whole | (sympy.Eq(base, 0) & (power >= 0))]
    if isinstance(node, sympy.acos | sympy.asin):
        return [abs(node.args[0]) <= 1]
    if isinstance(node, sympy.Mod):
        return [sympy.Ne(node.args[1], 0)]
    if isinstance(node, sympy.tan):
        return [sympy.Ne(sympy.cos(node.args[0]), 0)]
    if isinstance(node, sympy.factorial | sympy.binomial):
        return [x >= 0 for x in node.args]
    if isinstance(node, sympy.Piecewise):
        return [sympy.Or(*(when for _, when in node.args))]
    if isinstance(node, sympy.Function) and not _is_total(node):
        raise UnreadableError(f"it is not known where {node} has a value")
    return []


def _is_total(call: Any) -> bool:
    """Where the arbitrary f may be read is a question for its class."""
    return isinstance(call, _TOTAL) or facts.order_of(call) is not None


def branches(cases: sympy.Piecewise) -> Iterator[tuple[Any, tuple[Any, ...]]]:
    """Each formula with when it is taken: its own condition holds, and no earlier one does."""
    for n, (formula, when) in enumerate(cases.args):
        yield formula, (when, *(~earlier for _, earlier in cases.args[:n]))


def values_of_f(part: Any) -> Iterator[tuple[Any, tuple[Any, ...]]]:
    """The values of f and its derivatives among the weights, each with the range of its indices."""
    match part:
        case Outline(call=(_, Indexed(index, member), count, *rest)):
            last = related(index, "≤", count - 1)
            yield from ((value, (last, *where)) for value, where in values_of_f(member))
            yield from values_of_f(tuple(rest))
        case Outline():
            yield from values_of_f(part.call)
        case tuple():
            yield from (found for entry in part for found in values_of_f(entry))
        case sympy.Piecewise():
            for formula, taken in branches(part):
                yield from ((value, (*taken, *where)) for value, where in values_of_f(formula))
                yield from values_of_f(taken[0])
        case sympy.Basic():
            yield from [(part, ())] if facts.order_of(part) is not None else []
            yield from values_of_f(part.args)


def exists(part: Any) -> list[Any]:
    """The conditions for each weight, bias and count of a network to have a real value."""
    match part:
        case Outline(call=(_, Indexed(index, member), count, *rest)):
            inner = (sympy.Implies(index < count, c) if c.has(index) else c for c in exists(member))
            return [*exists((count, *rest)), *inner]
        case Outline():
            return exists(part.call)
        case tuple():
            return [c for entry in part for c in exists(entry)]
    return defined(exactly(part)) if symbolic(part) else []


def counted_weights(network: Net) -> list[Any]:
    """The weights that the sizes count as non-zero, though they may be zero."""
    found = []
    for part in inside(network):
        match getattr(part, "call", ()):
            case ("affine" | "relu", weights, _):
                found += [w for row in weights for w in row]
            case ("scale", _, factor):
                found.append(factor)
            case ("hinges", Indexed(_, (w, _, alpha)), *_):
                found += [w, alpha]
    return [exactly(w) for w in dict.fromkeys(found) if symbolic(w)]


def is_met(given: Sequence[Any], values: Mapping[Any, Any]) -> bool:
    """Whether conditions hold at these values, each a number or a formula in the other symbols.

    The arbitrary function is 0, and the arbitrary input has the value of `facts.x` throughout.
    """
    level = values.get(facts.x, sympy.S.Zero)
    scope = Scope({}, {s: x for s, x in values.items() if s is not facts.x})

    def plain(condition: Any) -> Any:
        condition = condition.replace(facts.f, lambda _: 0).replace(facts.x, lambda _: level)
        condition = condition.replace(facts.Lipschitz, lambda slope, *_: slope >= 0)
        return condition.replace(facts.Within, lambda low, high: (low <= level) & (level <= high))

    declared = [c for s in scope.where for c in declaration(s, s)]
    with suppress(InputError, RecursionError):
        return all(scope.holds(plain(c)) for c in (*declared, *given))
    return False


def declaration(symbol: Any, amount: Any) -> list[Any]:
    """The conditions for an amount to have the sign of a symbol, and to be whole if that is."""
    signs = {"positive": sympy.Gt, "nonnegative": sympy.Ge}
    signs |= {"negative": sympy.Lt, "nonpositive": sympy.Le}
    declared = symbol.assumptions0
    found = [signs[x](amount, 0, evaluate=False) for x in signs if declared.get(x)][:1]
    if declared.get("integer"):
        found.append(related(sympy.floor(amount, evaluate=False), "=", amount))
    return found
