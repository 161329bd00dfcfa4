"""Match the variables that a VNN-LIB file declares with a network's inputs and outputs."""

from __future__ import annotations

import math
import re
from itertools import accumulate

from foldproof.errors import InputError
from foldproof.network import Network
from foldproof.network.source import Shapes
from foldproof.properties.conditions import Tensor
from foldproof.properties.expressions import Expression

_REAL = ("real", "float16", "float32", "float64")
_INDICES = re.compile(r"\[\s*([0-9]{1,9}(\s*,\s*[0-9]{1,9})*)?\s*\]")


class Declarations:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.tensors: dict[str, Tensor] = {}

    def add_constant(self, command: Expression) -> None:
        """In version 1, X_i and Y_i are the entries of the flattened inputs and outputs."""
        words = [part.word for part in command.parts if part.word or part.parts]
        match = re.fullmatch(r"([XY])_(0|[1-9][0-9]{0,8})", words[1]) if words[1:] else None
        if not match or words[2:] != ["Real"]:
            raise command.refusal("declare X_0, X_1, ... and Y_0, ... as (declare-const X_0 Real)")
        role, first, count = self._role("input" if match[1] == "X" else "output")
        if int(match[2]) >= count:
            raise command.refusal(f"{words[1]} does not fit the network, which has {role}")
        self._add(command, Tensor(words[1], "real", (), first + int(match[2]), command.line))

    def add_network(self, command: Expression) -> None:
        """In version 2, tensors stand for those of the ONNX graph, by name or else in order."""
        if self.tensors:
            raise command.refusal("a property of several networks is not supported; declare one")
        for part in command.parts[2:]:
            if part.head not in ("declare-input", "declare-output"):
                raise part.refusal(f"{part} is not supported; declare only inputs and outputs")
        source = self.network.source
        inputs, outputs = (source.inputs, source.outputs) if source else ({}, {})
        self._add_tensors(command, "input", inputs)
        self._add_tensors(command, "output", outputs)

    def check_complete(self) -> None:
        """A property with fewer variables than the network was written for another one."""
        if not self.tensors:
            raise InputError("it declares no variable; give a VNN-LIB property")
        for role, first, count in map(self._role, ("input", "output")):
            mine = [t for t in self.tensors.values() if first <= t.first < first + count]
            if (declared := sum(len(t.variables) for t in mine)) != count:
                line = max(t.line for t in mine or self.tensors.values())
                raise InputError(f"line {line}: the network has {role}, but {declared} declared")

    def variable(self, word: Expression) -> int:
        """The number of a variable such as X_3 or X[0, 3]."""
        name, bracket, rest = word.word.partition("[")
        if (tensor := self.tensors.get(name)) is None:
            raise word.refusal(f"{word} is neither a number nor a declared variable")
        index, shape, place = _indices(word, bracket + rest or "[]"), tensor.shape, 0
        if len(index) != len(shape) or any(i >= n for i, n in zip(index, shape, strict=True)):
            raise word.refusal(f"{word} is no entry of {name}, whose shape is {[*shape]}")
        for i, n in zip(index, shape, strict=True):
            place = place * n + i
        return tensor.first + place

    def _role(self, kind: str) -> tuple[str, int, int]:
        """The inputs or the outputs: in words, their first variable, and their number."""
        inputs = self.network.inputs
        first, count = (0, inputs) if kind == "input" else (inputs, self.network.outputs)
        return f"{count} {kind}{'' if count == 1 else 's'}", first, count

    def _add_tensors(self, command: Expression, kind: str, graph: Shapes) -> None:
        role, first, count = self._role(kind)
        parts = [part for part in command.parts if part.head == f"declare-{kind}"]
        declared = [*map(_declared, parts)]
        sizes = [math.prod(shape) for _, _, shape, _ in declared]
        if sum(sizes) != count:
            where = parts[0] if parts else command
            raise where.refusal(f"the network has {role}, but {sum(sizes)} declared")
        if sum(map(math.prod, graph.values())) != count:  # there is no graph to go by
            graph = {str(n): shape for n, (_, _, shape, _) in enumerate(declared)}
        given = [node for *_, node in declared if node is not None]
        nodes = given or [*graph]
        if len(nodes) != len(parts) or sorted(nodes) != sorted(graph):
            raise parts[0].refusal(
                f"the network's {kind}s are {dict(graph)}; declare each, with all names or none"
            )
        starts = accumulate(map(math.prod, graph.values()), initial=first)
        firsts = dict(zip(graph, starts, strict=False))
        for part, (name, dtype, shape, _), node in zip(parts, declared, nodes, strict=True):
            if not _same_order(shape, graph[node]):
                raise part.refusal(
                    f"{name} has shape {[*shape]}, but the network's {node!r} has {[*graph[node]]}"
                )
            self._add(part, Tensor(name, dtype, shape, firsts[node], part.line))

    def _add(self, command: Expression, tensor: Tensor) -> None:
        if self.tensors.setdefault(tensor.name, tensor) is not tensor:
            raise command.refusal(f"{tensor.name} is declared twice")


def _declared(command: Expression) -> tuple[str, str, tuple[int, ...], str | None]:
    """A tensor's name, type and shape, and its name in the graph if that is given."""
    text = " ".join(part.word or "()" for part in command.parts[1:])
    match = re.fullmatch(r'([A-Za-z]\w*) (\w+) ?(\[.*?\])(?: "(.*)")?', text)
    if not match:
        raise command.refusal(f"write it as ({command.head} X float32 [1,5])")
    if match[2].lower() not in _REAL:
        raise command.refusal(f"the type {match[2]} is not supported; use {', '.join(_REAL)}")
    return match[1], match[2], _indices(command, match[3]), match[4]


def _indices(where: Expression, text: str) -> tuple[int, ...]:
    if not _INDICES.fullmatch(text):
        raise where.refusal(f"{where} needs whole numbers in its square brackets, as [0,1]")
    return tuple(map(int, re.findall("[0-9]+", text)))


def _same_order(a: tuple[int, ...], b: tuple[int, ...]) -> bool:
    """Whether two shapes differ only by axes of length 1, or one is the other flattened."""
    long_a, long_b = ([n for n in shape if n != 1] for shape in (a, b))
    flat = min(len(long_a), len(long_b)) <= 1
    return long_a == long_b or (flat and math.prod(a) == math.prod(b))
