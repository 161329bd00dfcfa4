"""Targets for a network with any number of inputs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from foldproof.arguments import one_of
from foldproof.errors import InputError
from foldproof.targets import Formula, Function, parse
from foldproof.targets.parser import balanced

_OPERATORS = {"sum": "+", "product": "*", "max": "max", "min": "min"}


@dataclass(frozen=True)
class Joined:
    """The sum, product, max or min of one term for each input, or for each pair of inputs."""

    operation: str
    term: Formula

    @property
    def arity(self) -> int:
        return 2 if "y" in self.term.variables else 1

    def on(self, d: int) -> Function:
        """The target for d inputs."""
        if d % self.arity:
            raise InputError(f"the target takes its inputs in pairs, and the network has {d}")
        inputs: list[Any] = [Formula.variable(f"x{j + 1}") for j in range(d)]
        starts = range(0, d, self.arity)
        terms = (self.term.substitute(x=inputs[j], y=inputs[j + self.arity - 1]) for j in starts)
        return Function(balanced(_OPERATORS[self.operation], list(terms)))

    def __str__(self) -> str:
        each = "input x" if self.arity == 1 else "pair (x, y) of inputs"
        return f"the {self.operation}, over each {each}, of {self.term}"


def over_inputs(operation: str, term: str = "x") -> Joined:
    """A claim's target for any number of inputs: the "sum", "product", "max" or "min" of terms.

    The term is a formula in x, for each input, or in x and y, for each pair. So
    `over_inputs("sum", "x*y")` is x1·x2 + x3·x4 + …
    """
    return Joined(one_of("operation", operation, _OPERATORS), parse(term, ("x", "y")))
