"""A network's size three ways: the paper's formula, ours, and a count of the matrices."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from typing import Any

import sympy
from flint import arb
from sympy import Expr, Symbol

from foldproof.constructions import formulas, symbols
from foldproof.constructions.formulas import SizeModel
from foldproof.constructions.plans import QUICK_KNOTS, Plan
from foldproof.constructions.printed import PRINTED, SOURCES
from foldproof.constructions.request import Request
from foldproof.display.formulas import latex, text
from foldproof.network.core import Network
from foldproof.network.size import merged_weights
from foldproof.numbers.exact import decimal, to_fraction
from foldproof.numbers.symbolic import Scope


@dataclass(frozen=True)
class Count:
    """The sizes of one construction. Each mapping is keyed by a size's name, such as `neurons`."""

    kind: str
    design: str
    given: Mapping[Symbol, Fraction]
    sizes: Mapping[str, Any]
    """Ours: an int, or a SymPy expression in the parameters that were left out."""
    formulas: Mapping[str, Expr]
    """Ours, with nothing put in, and in the letters that `where` defines."""
    where: Mapping[Symbol, Expr]
    letters: Mapping[Symbol, int]
    """The values of those letters that are known."""
    growth: Mapping[str, Expr]
    """The leading terms of ours, for large d and a small error."""
    paper: Mapping[str, Expr]
    """The formulas that the paper prints. See PRINTED."""
    paper_values: Mapping[str, Fraction]
    """Their values, to 30 digits, where the parameters give them one."""
    notes: tuple[str, ...]
    plan: Plan | None
    """None while a parameter is a symbol."""
    built: Mapping[str, int] | None = None
    """A count of the matrices, from `build_and_count`."""

    @property
    def sources(self) -> tuple[str, ...]:
        return tuple(PRINTED[name].source for name in SOURCES[self.kind])

    @property
    def order_only(self) -> frozenset[str]:
        """The sizes for which the paper prints only O(·)."""
        return frozenset().union(*(PRINTED[name].order_only for name in SOURCES[self.kind]))

    @property
    def exact(self) -> bool:
        """False where our counts of weights are upper bounds."""
        return self.plan is None or self.plan.exact

    def beside(self, network: Network) -> Count:
        """This count, with that of a network's matrices added."""
        return replace(
            self, built=asdict(network.size) | {"merged_weights": merged_weights(network)}
        )

    def as_dict(self) -> dict[str, Any]:
        ours = {name: x if isinstance(x, int) else str(x) for name, x in self.sizes.items()}
        paper = {
            name: _forms(formula)
            | {"value": _float(self.paper_values.get(name)), "order_only": name in self.order_only}
            for name, formula in self.paper.items()
        }
        where = {
            letter.name: {"meaning": formulas.MEANINGS[letter], "value": self.letters.get(letter)}
            | (_forms(self.where[letter]) if letter in self.where else {})
            for letter in self.used_letters()
        }
        return {
            **(self.plan.as_dict() if self.plan else {"kind": self.kind, "design": self.design}),
            **ours,
            **(self.built or {}),
            "exact": self.exact or self.built is not None,
            "parameters": {letter.name: _float(value) for letter, value in self.given.items()},
            "ours": {
                name: _forms(self.formulas[name])
                | {"value": value if isinstance(value, int) else None}
                | {"growth": _forms(self.growth[name]) if name in self.growth else None}
                for name, value in self.sizes.items()
            },
            "where": where,
            "paper": paper,
            "sources": list(self.sources),
            "built": dict(self.built) if self.built else None,
            "notes": list(self.notes),
        }

    def used_letters(self) -> list[Symbol]:
        """The letters of `formulas` that need explaining, each after those that define it."""
        used = set().union(*(formula.free_symbols for formula in self.formulas.values()))
        for letter in reversed(list(self.where)):
            used |= self.where[letter].free_symbols if letter in used else set()
        plain = set() if symbols.delta in self.where else {symbols.delta}
        return [letter for letter in formulas.MEANINGS if letter in used - plain]

    def _repr_latex_(self) -> str:
        rows = []
        for name, formula in self.formulas.items():
            value = self.sizes[name]
            known = isinstance(value, int) and not formula.is_Integer
            sign = "=" if self.exact or "weights" not in name else r"\le"
            ending = f" {sign} {value}" if known else ""
            rows.append(rf"\text{{{name.replace('_', ' ')}}} &= {latex(formula)}{ending}")
        defined = [letter for letter in self.used_letters() if letter in self.where]
        rows += [f"{latex(letter)} &= {latex(self.where[letter])}" for letter in defined]
        return "$$\\begin{aligned}" + r" \\ ".join(rows) + "\\end{aligned}$$"


def tally(request: Request, model: SizeModel, values: Scope, plan: Plan | None) -> Count:
    """Set a model beside the paper's formulas, with whatever is known put in."""
    given = {s: values.values[s] for s in symbols.PARAMETERS if s in values.values}
    chosen = set(values.values) - set(given)
    where = {letter: e for letter, e in model.where.items() if letter not in chosen}
    notes = list(model.notes)
    if plan:
        sizes: dict[str, Any] = plan.sizes
        letters = dict(plan.letters)
        if not plan.exact:
            notes.append(
                f"Our weights are upper bounds (z = 0): a profile is searched for straight "
                f"stretches only up to {QUICK_KNOTS:,} knots that float64 can tell apart."
            )
    else:
        sizes = {name: _reduced(values, model.size(name)) for name in model.sizes}
        known = [s for s in (*chosen, *where) if s.is_integer and not values.unknowns(s)]
        letters = {letter: values.whole(letter) for letter in known}
    if model.constant is not sympy.false and not (plan and plan.size.neurons):
        notes.append(f"Where {text(model.constant)}, a constant is enough, and every size is 0.")
    if request.literal:
        notes.append("With literal knots the error can exceed the δ + L√δ of Lemma 1.")
    paper: dict[str, Expr] = {}
    for source in SOURCES[request.kind]:
        printed = {name: getattr(PRINTED[source], name, None) for name in formulas.SIZES}
        paper |= {name: formula for name, formula in printed.items() if formula is not None}
    theirs = Scope(given, {symbols.delta: formulas.FROM_ERROR} if symbols.epsilon in given else {})
    paper_values = {
        name: _middle(theirs.value(formula))
        for name, formula in paper.items()
        if not theirs.unknowns(formula)
    }
    return Count(
        request.kind, request.design, given, sizes, model.sizes, where, letters, model.growth,
        paper, paper_values, tuple(notes), plan,
    )  # fmt: skip


def _reduced(values: Scope, formula: Expr) -> Any:
    result = values.expand(formula) if values.unknowns(formula) else values.whole(formula)
    return int(result) if isinstance(result, sympy.Integer) else result


def _middle(value: Fraction | arb) -> Fraction:
    return Fraction(decimal(to_fraction(value.mid()), 30)) if isinstance(value, arb) else value


def _forms(formula: Expr) -> dict[str, Any]:
    return {"formula": str(formula), "latex": latex(formula)}


def _float(value: Fraction | None) -> float | None:
    return None if value is None or abs(value) > 1e308 else float(value)
