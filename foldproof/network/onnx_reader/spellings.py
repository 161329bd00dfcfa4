"""Find the activations that exporters spell with several nodes, and make one node of each.

GELU and SiLU are z times a *gate*, which is the Erf, Tanh or Sigmoid of a polynomial in z.
Exporters order the factors in many ways, so no list of patterns is kept. The nodes are multiplied
out exactly, as a polynomial in z and the gate s, which must be c·z·(1 + s) or c·z·s.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq, fmpq_mpoly_ctx

from foldproof.errors import InputError
from foldproof.numbers.activations import Activation
from foldproof.numbers.exact import to_fmpq

PARTS = ("Pow", "Greater")
"""Operators that are read only as parts of an activation."""
SPELLED = "activation"
"""The operator of the new nodes: outer·f(inner·z)."""

_GATES = ("Erf", "Tanh", "Sigmoid", "Softplus")
_ARITHMETIC = ("Add", "Sub", "Mul", "Div", "Neg", "Pow", "Identity")
_MAX_NODES = 16
_RING = fmpq_mpoly_ctx.get(("z", "s"))
_Z, _S = _RING.gens()


class Node(NamedTuple):
    label: str
    operator: str
    inputs: list[str]
    outputs: list[str]
    attributes: dict[str, Any]


class _OtherError(Exception):
    """The nodes spell something else."""


def with_activations(
    nodes: list[Node], stored: Mapping[str, Any], outputs: list[str]
) -> list[Node]:
    """The same graph with a node for each activation, and without the nodes that only served it."""
    if not any(node.operator in _GATES for node in nodes):
        return nodes
    graph, needed, kept = _Spellings(nodes, stored), set(outputs), []
    for node in reversed(nodes):
        if needed.intersection(node.outputs):
            kept.append(graph.activation(node) or node)
            needed.update(kept[-1].inputs)
    return kept[::-1]


class _Spellings:
    def __init__(self, nodes: list[Node], stored: Mapping[str, Any]) -> None:
        self.makers = {name: node for node in nodes for name in node.outputs}
        self.order = {name: number for number, name in enumerate(self.makers)}
        constants = dict(stored)
        for node in nodes:
            if node.operator == "Constant":
                constants[node.outputs[0]] = np.asarray(*node.attributes.values())
            elif node.operator == "Identity" and node.inputs[0] in constants:
                constants[node.outputs[0]] = constants[node.inputs[0]]
        self.numbers = {
            name: to_fmpq(x.item())
            for name, x in constants.items()
            if x.shape in ((), (1,)) and x.dtype.kind in "fi" and np.isfinite(x)
        }

    def activation(self, node: Node) -> Node | None:
        """The activation that ends in this node, of the latest tensor that it is a function of."""
        if node.operator in ("Mul", "Div", "Where"):
            for root in islice(self._ancestors(node), _MAX_NODES):
                with suppress(_OtherError, InputError):
                    f, inner, outer = self._read(node, root)
                    attributes = {"f": f, "inner": inner, "outer": outer}
                    return Node(node.label, SPELLED, [root], node.outputs, attributes)
        return None

    def _ancestors(self, node: Node) -> Iterator[str]:
        waiting = set(node.inputs)
        for _ in range(4 * _MAX_NODES):
            if not (waiting := waiting - self.numbers.keys()):
                return
            yield (name := max(sorted(waiting), key=lambda name: self.order.get(name, -1)))
            waiting.remove(name)
            maker = self.makers.get(name)
            if maker and maker.operator in (*_GATES, *_ARITHMETIC, *PARTS):
                waiting.update(maker.inputs)

    def _read(self, last: Node, root: str) -> tuple[Activation, fmpq, fmpq]:
        gates: list[tuple[str, Any]] = []
        visited: list[str] = []

        @cache
        def value(name: str) -> Any:
            if name == root or name in self.numbers:
                return _Z if name == root else _RING.constant(self.numbers[name])
            visited.append(name)
            _require(name in self.makers and len(visited) <= _MAX_NODES)
            node = self.makers[name]
            _require(node.operator in (*_GATES, *_ARITHMETIC))
            operands = [*map(value, node.inputs)]
            if node.operator in _ARITHMETIC:
                return _computed(node.operator, *operands)
            # 1 − erf(−u) stands for erfc(−u), and is 1 + erf(u).
            sign = -1 if node.operator in ("Erf", "Tanh") and operands[0][1, 0] < 0 else 1
            gates.append((node.operator, sign * operands[0]))
            return sign * _S

        if last.operator == "Where":
            test = self.makers.get(last.inputs[0], last)
            _require(test.operator == "Greater")
            u, threshold, above, below = map(value, test.inputs + last.inputs[1:])
            _require(gates == [("Softplus", u)] and u == u[1, 0] * _Z and threshold.is_constant())
            _require(below == below[0, 1] * _S and above == below[0, 1] * u)
            return Activation("softplus", _floats(threshold[0, 0])), u[1, 0], below[0, 1]
        result = value(last.outputs[0])
        _require(len(gates) == 1)
        return _gated(result, *gates[0])


def _gated(result: Any, gate: str, u: Any) -> tuple[Activation, fmpq, fmpq]:
    c, scale, cubic = result[1, 1], u[1, 0], u[3, 0]
    _require(scale and u == scale * _Z + cubic * _Z**3 and gate != "Softplus")
    _require((gate == "Tanh") == bool(cubic))
    if gate == "Sigmoid":
        _require(c and result == c * _Z * _S)
        return Activation("silu"), scale, c / scale
    _require(c and result == c * _Z * (1 + _S))
    if gate == "Tanh":
        return Activation("gelu_tanh", _floats(scale, cubic / scale)), fmpq(1), 2 * c
    constants = _floats(scale, fmpq(1)) if _is_float(scale) else _floats(fmpq(1), 1 / scale)
    return Activation("gelu", constants), fmpq(1), 2 * c


def _computed(operator: str, a: Any, b: Any = None) -> Any:
    match operator:
        case "Add" | "Sub":
            result = a + b if operator == "Add" else a - b
        case "Mul":
            result = a * b
        case "Div":
            _require(b.is_constant() and b[0, 0])
            result = a / b[0, 0]
        case "Pow":
            _require(b.is_constant() and b[0, 0] in (1, 2, 3))
            result = a ** int(b[0, 0])
        case _:
            result = -a if operator == "Neg" else a
    # Arithmetic on constants alone may be that of integers, and could grow without end.
    _require(0 < result.total_degree() <= 3)
    return result


def _is_float(x: fmpq) -> bool:
    return bool(abs(x) < 2**1000 and to_fmpq(float(x)) == x)


def _floats(*numbers: fmpq) -> tuple[float, ...]:
    _require(all(map(_is_float, numbers)))
    return tuple(map(float, numbers))


def _require(condition: Any) -> None:
    if not condition:
        raise _OtherError
