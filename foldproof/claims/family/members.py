"""Members of a class of functions. Each is a formula in x and in the claim's parameters."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, cycle
from typing import Any

import sympy
from sympy.core.function import AppliedUndef

from foldproof.claims.family.case import Case
from foldproof.claims.stating.classes import GivenFunction, Smooth
from foldproof.claims.stating.parameters import is_number
from foldproof.display.formulas import text
from foldproof.errors import InputError
from foldproof.network.outline import inside
from foldproof.network.weights import exactly, symbolic
from foldproof.numbers.symbolic import as_sympy, holds
from foldproof.proofs.functions import is_member
from foldproof.proofs.trusted import facts
from foldproof.proofs.writing import accepted, show
from foldproof.targets import Formula, parse
from foldproof.targets.target import input_names

Function = Callable[..., Any]


class NotAMemberError(InputError):
    """A formula is not shown to be in the class, or is asked for more than the class gives."""


def extremes(case: Case) -> list[str]:
    """Members that bend as much as they may between the points where the network reads them."""
    (kind,), (low, high) = case.claim.functions.values(), case.class_sides[0]
    knot, step = _grid(case) or (low, high - low)
    size, x = case.at(kind.formulas[0]), sympy.Symbol("x")
    if isinstance(kind, Smooth):
        k, angle = kind.order, sympy.pi * (x - knot) / step
        radius = (high - low) / 2
        power = (x - low - radius) ** k / sympy.factorial(k)
        waves = [wave(angle) * (step / sympy.pi) ** k for wave in (sympy.sin, sympy.cos)]
        shapes = [power / max(radius, 1) ** k if radius.is_number else power, *waves, sympy.sin(x)]
    else:
        tri = sympy.Function("tri")
        zigzags = [tri((x - knot) / width) * width for width in (step, 2 * step)]
        shapes = [sympy.Function("abs")(x - knot - step / 2), *zigzags, x]
        y = sympy.Symbol("y")
        shapes += [y, (shapes[0] + shapes[0].subs(x, y)) / 2] if case.class_sides[1:] else []
    names = ["x", "y", *case.values]
    return [member for e in (*shapes, 1) if (member := _written(size * e, names))]


def _written(formula: Any, names: Sequence[str]) -> str | None:
    """As `--set` reads it, or None if it holds what a target cannot, such as a ceiling."""
    written = re.sub(r"\b(Abs|Max|Min)\(", lambda call: call[0].lower(), str(formula))
    written = re.sub(r"\bE\b", "exp(1)", written) if "E" not in names else written
    try:
        parse(written, names)
    except InputError:
        return None
    return written.replace("**", "^").replace(" ", "")


def _grid(case: Case) -> tuple[Any, Any] | None:
    """A point at which the network reads f, and the step to the next."""
    formulas = filter(symbolic, inside(case.network))
    places = sorted({call.args[0] for e in formulas for call in e.atoms(AppliedUndef)}, key=str)
    for place in places:
        if indices := [s for s in place.free_symbols if s.is_Dummy]:
            first, second = (place.xreplace(dict.fromkeys(indices, i)) for i in (0, 1))
            return first, sympy.expand(second - first)
    numbers = sorted(place for place in places if place.is_number)
    return (numbers[0], numbers[1] - numbers[0]) if numbers[1:] else None


@dataclass(frozen=True)
class Member:
    """One function of the class, at one value of the other parameters."""

    text: str
    case: Case
    """With numbers for all of those."""

    @cached_property
    def names(self) -> list[str]:
        d = len(self.case.class_sides)
        return list("xy"[:d] if d <= 2 else input_names(d))

    @cached_property
    def _inside(self) -> Formula:
        numbers = {n: parse(str(x)) for n, x in self.case.values.items() if is_number(x)}
        return parse(self.text, [*self.names, *numbers]).substitute(**numbers)

    @cached_property
    def formula(self) -> Formula:
        if not self._kind.flat_outside:
            return self._inside
        low, high = self.case.class_sides[0]
        return self._inside.substitute(x=parse(f"min(max(x, {low}), {high})", "x"))

    def checked(self) -> Member:
        point = facts.coordinates("ξ", len(self.names))
        (condition,) = self.case.classes
        at = dict(zip(self.names, point, strict=True))
        # A zigzag of width 0 divides by 0, which SymPy may cancel.
        poles = (x.args[1].sympy(**at) == 0 for x in self._inside.parts() if x.op == "/")
        if any(poles) or not is_member(self._inside.sympy(**at), condition):
            raise NotAMemberError(f"{self.text} is not shown to be in the class")
        return self

    @property
    def derivatives(self) -> dict[Any, Function]:
        """For f and each derivative that it has. They can be read only inside the domain."""
        point = tuple(facts.coordinates("ξ", len(self.names)))
        each = derivatives(point, self._at(point), self._kind.order)
        return {name: partial(self._value, function) for name, function in each.items()}

    def _value(self, function: Function, *point: Any) -> Any:
        self._require_inside(point)
        return function(*point)

    def _require_inside(self, point: Sequence[Any], given: Sequence[Any] = ()) -> None:
        """Outside the domain the formula still has values, but the class says nothing of them."""
        sides = self.case.class_sides
        if len(point) != len(sides):
            raise NotAMemberError(
                f"f gets {len(point)} numbers, but the box has {len(sides)} sides"
            )
        inside = [c for side, t in zip(sides, point, strict=True) for c in facts.between(*side, t)]
        if self._kind.flat_outside or (
            accepted(show(inside, given)) if given else all(holds(exactly(c), {}) for c in inside)
        ):
            return
        raise NotAMemberError(f"f({', '.join(map(text, point))}) may lie outside the domain")

    def put_into(self, target: Any) -> Any:
        """A claim's target, with this member in the place of f."""
        if isinstance(target, list | tuple):
            return [self.put_into(entry) for entry in target]
        if any(target is f for f in self.case.claim.functions):
            target = self.case.plain_target(target)

        sides, variables = self.case.class_sides, ["r", "x", "y", *input_names(9)]
        inputs = {name: sympy.Symbol(name, real=True) for name in variables}
        places = chain(zip("xy", cycle(sides)), zip(input_names(9), cycle(sides)))
        box = [c for name, side in places for c in facts.between(*side, inputs[name])]

        def put(rule: Formula) -> Formula:
            args = tuple(map(put, rule.args))
            if rule.op in self.case.arities:
                self._require_inside([arg.sympy(**inputs) for arg in args], box)
                return self.formula.substitute(**dict(zip(self.names, args, strict=True)))
            return Formula(rule.op, args, rule.leaf)

        if not isinstance(target, str) or not any(f"{f}(" in target for f in self.case.arities):
            return target
        return str(put(parse(target, variables, self.case.arities)))

    def _at(self, point: Any) -> Any:
        return self.formula.sympy(**dict(zip(self.names, point, strict=True)))

    @property
    def _kind(self) -> Any:
        return next(iter(self.case.claim.functions.values()))


def derivatives(point: tuple[Any, ...], formula: Any, order: int) -> dict[Any, Function]:
    """What stands for f, f′, … in an instance."""
    each = (formula.diff(point[0], n) if n else formula for n in range(order + 1))
    return {facts.derivative(n): sympy.Lambda(point, e) for n, e in enumerate(each)}


def handed(functions: dict[Any, Function]) -> GivenFunction:
    """The same, for a builder."""

    def of_order(n: int) -> Any:
        if (found := functions.get(facts.derivative(n))) is None:
            raise NotAMemberError(f"the class gives no derivative of order {n}")
        return lambda *point: found(*map(as_sympy, point))

    return GivenFunction(of_order)
