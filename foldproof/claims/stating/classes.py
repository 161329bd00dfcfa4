"""Classes of functions, as the range of a `sympy.Function` among a claim's parameters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import sympy
from sympy.core.function import UndefinedFunction

from foldproof.arguments import whole
from foldproof.display.escapes import joined, typeset
from foldproof.display.formulas import formula
from foldproof.errors import InputError
from foldproof.numbers.symbolic import expression
from foldproof.proofs.trusted import facts

MAX_ORDER = 8

Sides = Sequence[tuple[Any, Any]]


@dataclass(frozen=True)
class Lipschitz:
    """Every f with |f(s) − f(t)| ≤ constant·‖s − t‖ on the claim's domain, which is a Box.

    With `flat_outside=(a, b)`, f is a function on the whole line that is constant on each side of
    that interval.
    """

    constant: Any
    flat_outside: tuple[Any, Any] | None = None
    order = 0
    """The highest derivative that has values."""

    @property
    def formulas(self) -> tuple[sympy.Expr, ...]:
        """The constant, and any ends."""
        given = (self.constant, *(self.flat_outside or ()))
        return tuple(expression(x, "a part of Lipschitz") for x in given)

    def condition(self, constant: Any, sides: Sides) -> Any:
        kind = facts.Lipschitz if self.flat_outside else facts.LipschitzOn
        return kind(constant, *(end for side in sides for end in side))

    def statement(self, name: str) -> str:
        constant, *ends = map(formula, self.formulas)
        flat = [" that are constant on each side of [", joined(ends, ", "), "]"] if ends else []
        return joined([constant, typeset("-"), f"Lipschitz {name}", *flat])  # it is no minus


@dataclass(frozen=True)
class Smooth:
    """Every f on the claim's domain, an interval, with |f|, |f′|, …, |f^(order)| ≤ bound there."""

    order: int
    bound: Any
    flat_outside = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "order", whole(self.order, "order", most=MAX_ORDER))

    @property
    def formulas(self) -> tuple[sympy.Expr, ...]:
        return (expression(self.bound, "the bound of Smooth"),)

    def condition(self, bound: Any, sides: Sides) -> Any:
        if len(sides) != 1:
            raise InputError(f"Smooth is for one input, not {len(sides)}; use Lipschitz")
        return facts.Smooth(self.order, bound, *sides[0])

    def statement(self, name: str) -> str:
        sizes = ", ".join(f"|{name}{chr(39) * n}|" for n in range(self.order + 1))
        return joined([f"{name} with {sizes} ≤ ", formula(self.formulas[0])])


FunctionClass = Lipschitz | Smooth


@dataclass(frozen=True)
class GivenFunction:
    """What a builder is handed for a function: the arbitrary one, or a member of its class."""

    derivatives: Callable[[int], Callable[..., Any]]

    def __call__(self, *point: Any) -> Any:
        return self.derivatives(0)(*point)


def derivative(f: Any, order: int = 1) -> Any:
    """A derivative of a claim's function f, whose values are weights: `derivative(f, 2)(t)`."""
    order = whole(order, "order", least=0)
    if isinstance(f, UndefinedFunction):
        return sympy.Function(f.name + "'" * order) if order else f
    if not isinstance(f, GivenFunction):
        raise InputError(f"f is {f!r}; give the function that is a parameter of the claim")
    return GivenFunction(lambda n: f.derivatives(n + order))
