"""What a claim says of one quantity: at most, below, exactly, at least, or of some order."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import sympy

from foldproof.display import formulas
from foldproof.display.escapes import joined
from foldproof.errors import InputError
from foldproof.numbers.symbolic import Point, expression, sign
from foldproof.verdict import Verdict

Relation = Literal["≤", "<", "=", "≥", "O"]


@dataclass(frozen=True)
class Bound:
    """A relation to a formula in the parameters. A bare formula in a claim means "at most"."""

    relation: Relation
    formula: Any

    def __post_init__(self) -> None:
        object.__setattr__(self, "formula", expression(self.formula, "a bound"))
        if not isinstance(self.formula, sympy.Expr):
            raise InputError(f"the bound {self.formula} is a condition; give its right side alone")

    def verdict(self, lower: Any, upper: Any, point: Point) -> Verdict:
        """For a quantity between two SymPy expressions. An end that is None is no bound."""
        low = -1 if lower is None else sign(lower, self.formula, point)
        high = 1 if upper is None else low if upper == lower else sign(upper, self.formula, point)
        met, broken = {
            "≤": (high in (-1, 0), low == 1),
            "<": (high == -1, low in (0, 1)),
            "=": (low == high == 0, low == 1 or high == -1),
            "≥": (low in (0, 1), high == -1),
            "O": (False, False),  # any one instance fits some constant
        }[self.relation]
        return Verdict.REFUTED if broken else Verdict.CERTIFIED if met else Verdict.UNDECIDED

    @property
    def text(self) -> str:
        """The relation and the formula, as a string that tables and pages typeset."""
        return self._around(formulas.formula(self.formula))

    def __str__(self) -> str:
        return str(self._around(formulas.text(self.formula)))

    def _around(self, formula: str) -> str:
        before, after = ("= O(", ")") if self.relation == "O" else (f"{self.relation} ", "")
        return joined([before, formula, after])


def below(formula: Any) -> Bound:
    """Strictly less than `formula`."""
    return Bound("<", formula)


def exactly(formula: Any) -> Bound:
    """Equal to `formula`."""
    return Bound("=", formula)


def at_least(formula: Any) -> Bound:
    """No less than `formula`."""
    return Bound("≥", formula)


def order(formula: Any) -> Bound:
    """O(`formula`). Instances cannot certify or refute it, so its growth is measured instead."""
    return Bound("O", formula)
