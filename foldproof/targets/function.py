"""Targets that are given by a formula in the inputs."""

from __future__ import annotations

import copy
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

from flint import arb

from foldproof.errors import InputError
from foldproof.numbers.budget import Budget
from foldproof.numbers.exact import to_fraction
from foldproof.numbers.interval import Floats
from foldproof.numbers.jet import Jet
from foldproof.targets.definedness import Examined, examine
from foldproof.targets.domain import Domain
from foldproof.targets.formula import Formula
from foldproof.targets.parser import balanced, parse

INPUT = re.compile(r"\b(?:x[1-9]\d{0,8}|x|y)\b", re.ASCII)


@dataclass(frozen=True, init=False)
class Function:
    """The target given by a formula in the inputs x1, x2, ... The first two are also x and y."""

    rule: Formula
    _examined: Examined = field(repr=False, compare=False)

    radial = None

    def __init__(self, formula: str | Formula) -> None:
        if isinstance(formula, str):
            formula = parse(formula, dict.fromkeys(["x", "y", "x1", "x2", *INPUT.findall(formula)]))
        object.__setattr__(self, "rule", formula)
        object.__setattr__(self, "_examined", Examined(formula))

    @classmethod
    def ordered(cls, word: str, names: Sequence[str]) -> list[Function]:
        """The "max" or the "min" of some inputs, or for "sort" each of them in rising order."""
        inputs = [*map(Formula.variable, names)]
        if word != "sort":
            return [cls(balanced(word, inputs))]
        ranks = (Formula.number(Fraction(k)) for k in range(len(inputs), 0, -1))
        return [cls(Formula("largest", (k, *inputs))) for k in ranks]

    @property
    def assumption(self) -> str | None:
        return self._examined.assumption

    def on(self, domain: Domain, d: int, budget: Budget | None = None) -> Function:
        for name in (name for name, i in self._inputs.items() if i >= d):
            raise InputError(
                f"the formula {self} does not fit {d} input(s), since it uses {name}; "
                "the inputs are x1, x2, ..., or x and y"
            )
        if d > 2 and {"x", "y"} & self._inputs.keys():
            raise InputError(
                f"the formula {self} does not fit {d} input(s); write x1, x2, ... for x and y"
            )
        sides = domain.sides_in(d)
        if len({*self._inputs.values()}) < len(self._inputs):
            raise InputError(f"the formula {self} has two names for one input; use x1, x2, ...")
        box = {name: sides[i] for name, i in self._inputs.items()}
        inner = {name: (domain.inner or sides)[i] for name, i in self._inputs.items()}
        result, is_ball = copy.copy(self), domain.sphere is not None
        examined = examine(self.rule, box, f"the formula {self}", budget, is_ball, inner)
        object.__setattr__(result, "_examined", examined)
        return result

    def formula(self, d: int) -> Formula:
        return self.rule.substitute(x=Formula.variable("x1"), y=Formula.variable("x2"))

    def at_points(self, points: Floats) -> Floats:
        return self._examined.formula(**self._named(points.T))

    def at_exact(self, point: Sequence[Any]) -> arb:
        return self._examined.formula.ball(**self._named([*map(to_fraction, point)]))

    def on_boxes(self, coordinates: Sequence[Jet]) -> Jet:
        return self._examined.formula.jet(**self._named(coordinates))

    def describe(self, d: int) -> str:
        return f"{self}{self._examined.remark}"

    def __str__(self) -> str:
        return str(self.rule)

    @cached_property
    def _inputs(self) -> dict[str, int]:
        """Each variable's place among the inputs."""
        places = {
            name: "xy".index(name) if name in "xy" else int(name[1:]) - 1
            for name in self.rule.variables
        }
        return dict(sorted(places.items(), key=lambda pair: pair[::-1]))

    def _named(self, coordinates: Any) -> dict[str, Any]:
        # A constant takes its shape from the first input.
        return {name: coordinates[i] for name, i in (self._inputs or {"x": 0}).items()}
