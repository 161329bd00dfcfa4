"""Look beyond the first instances of a claim, for values that break it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy

from foldproof.claims.family.agreement import STEPS, spread, suspects
from foldproof.claims.family.case import Case
from foldproof.claims.family.source_code import SourceCode
from foldproof.claims.instances.examiner import Examiner
from foldproof.claims.instances.quantities import beside_bound
from foldproof.claims.instances.records import Instance
from foldproof.claims.proving.goals import Goals
from foldproof.claims.stating.coverage import covered
from foldproof.claims.stating.parameters import described
from foldproof.claims.stating.values import Values
from foldproof.display.escapes import joined
from foldproof.display.formulas import formula, text
from foldproof.errors import InputError
from foldproof.network.outline import Carries
from foldproof.network.weights import symbolic
from foldproof.numbers.symbolic import as_sympy, ends, value
from foldproof.proofs.inequalities import settle, tightest
from foldproof.proofs.trusted.orders import beyond_order
from foldproof.proofs.trusted.statements import related
from foldproof.proofs.trusted.steps import Step
from foldproof.verdict import Verdict

UNBUILT = "The network is too large to build here, so its size is that of the symbolic network."
_LAYERS = 5000
"""The most layers of a network that is built to show its size."""


def broken_formula(examine: Examiner, goals: Goals, name: str) -> Instance | None:
    """An instance at which a quantity with a formula breaks its bound. It is built if it can be."""
    case, claim, amount = goals.case, examine.claim, goals.counted(name)
    bound = claim.bounds[name]

    def breaks(given: Values) -> bool:
        with suppress(InputError):
            if case.covers(given) and (values := covered(claim, given)):
                found = _written_out(amount, values)
                return bound.verdict(found, found, values) == "refuted"
        return False

    steps = set(STEPS)
    if len(case.growing) == 1:
        ((m, low),), room = case.growing.items(), case.at(bound.formula) - amount
        steps.add(tightest(-room if bound.relation == "≥" else room, m, low) - low)
    given = next(filter(breaks, spread(case, sorted(steps))), None)
    if given is None:
        return None
    for m, low in case.growing.items():
        while low < given[m.name]:
            middle = {**given, m.name: (low + given[m.name]) // 2}
            given, low = (middle, low) if breaks(middle) else (given, middle[m.name] + 1)
    values = covered(claim, given) or given
    if not case.build or _is_small(case, values):
        with suppress(InputError):
            if not (built := examine(given)).skipped:
                return built if built.verdict == "refuted" else None
    if goals.may_be_fewer(name):
        return None
    found = _written_out(amount, values)
    comparison = beside_bound(claim, values, name, found, found)
    return Instance(values, Verdict.REFUTED, (comparison,), notes=(UNBUILT,))


def broken_order(goals: Goals, name: str) -> tuple[str, Step] | None:
    """Where a size or a measure outgrows its order, in words, and the step that shows it."""
    case, claim = goals.case, goals.case.claim
    # An order speaks of large values, so a case with a count of zero cannot refute it.
    endless = [axis for axis in claim.axes if axis.least is not None]
    if not (endless and len(case.growing) == len(endless)):
        return None
    if not all(map(_is_plain, (axis.symbol for axis in endless))):
        return None
    zeros = (sympy.Ne(w, 0) for w in goals.may_be_fewer(name))
    parts = [goals.counted(name), case.at(claim.bounds[name].formula)]
    parts += [*case.given[len(case.growing) :], *zeros]
    for symbol, rule in reversed([*claim.derived.items()]):
        inner = case.at(rule).rewrite(sympy.floor)  # a remainder must not land in another
        if not (_is_plain(symbol) and case.at(rule).is_integer):
            return None
        parts = [e.xreplace({symbol: inner}) for e in (*parts, related(symbol, "≥", 1))]
    amount, order, *given = parts
    if not (found := beyond_order(settle, amount, order, given, case.growing)):
        return None
    step, curve = found
    fixed = {n: x for n, x in case.chosen.items() if not symbolic(x)}
    along = described(fixed | {m.name: text(x) for m, x in curve.items() if x != m})
    summary = [f"{name} = ", formula(amount), " is not O(", formula(order), ")"]
    return joined([*summary, f", along {along}"] if along else summary), step


def larger_instance(examine: Examiner, instances: Sequence[Instance]) -> Instance | None:
    """Try a few larger values, and those in the builder's code, as long as each is certified."""
    checked = [x.parameters for x in instances if not x.skipped]
    claim, brief = examine.claim, replace(examine, time_limit=min(examine.time_limit, 5))
    code = [SourceCode.of(build) for build in claim.builders.values()]
    marks = [int(x) for x in suspects([c for c in code if c.has_tests]) if x.denominator == 1]
    for axis in claim.axes if checked else ():
        if axis.least is None:
            continue
        steps = [axis.least + step for step in (8, 10, 12, 16, 24, 40)]
        for x in sorted({*steps, *[x for x in marks if axis.ladder()[-1] < x <= 100][:8]}):
            try:
                found = brief({**checked[0], axis.name: x})
            except InputError:
                break
            if found.verdict == "refuted":
                return found
            large = any(c.quantity != "error" and c.upper > 1000 for c in found.comparisons)
            if found.verdict != "certified" or large:
                break
    return None


def _written_out(amount: Any, values: Values) -> Any:
    """The formula, with what only the calculus can evaluate written out."""
    return amount.replace(Carries, lambda leaves: Carries(as_sympy(value(leaves, values))))


def _is_small(case: Case, values: Values) -> bool:
    """Whether the network at these values is quick to build: few layers, and none of them wide."""
    if any(values[m.name] > _LAYERS for m in case.growing):
        return False
    sizes = case.network.size.layers, case.network.size.neurons // 20
    return all(ends(value(_written_out(as_sympy(x), values), values))[1] <= _LAYERS for x in sizes)


def _is_plain(symbol: sympy.Symbol) -> bool:
    """Whether it takes every count. One that is declared even, say, does not."""
    count = sympy.Dummy(integer=True, positive=True).assumptions0
    return symbol.assumptions0.items() <= count.items()
