"""Read a property in VNN-LIB 1 or 2, with every constant as the exact number that is written."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain, pairwise, product
from pathlib import Path

from foldproof.arguments import MAX_EXPONENT, rational
from foldproof.errors import InputError, TooLargeError
from foldproof.files import AnyPath, reading
from foldproof.network import Network
from foldproof.properties.conditions import Case, Condition, Property
from foldproof.properties.declarations import Declarations
from foldproof.properties.expressions import Expression, expressions

MAX_CASES = 10_000
MAX_CONDITIONS = 1_000_000
"""In all cases together, but for the bounds on inputs that all of them share."""

_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_IDLE = ("set-logic", "set-info", "set-option", "check-sat", "get-model", "exit")
_SIGNS = {"<": "-", "<=": "-0", ">": "+", ">=": "+0", "=": "0", "==": "0", "!=": "+-"}
"""The signs of left − right that each comparison allows."""
_ONE = -1

_Sum = dict[int, Fraction]
"""The weight of each variable, and the constant as that of _ONE."""


def read_property(path: AnyPath, network: Network) -> Property:
    """The property in a file, as a question about this network."""
    names, version = Declarations(network), 1
    common: list[Condition] = []

    def assertions(file: Path) -> Iterator[tuple[Expression, list[Case]]]:
        """One at a time, so that the reading stops where they pass a limit."""
        nonlocal version
        for command in expressions(file):
            if command.head == "assert" and len(command.parts) == 2:
                cases = _cases(command.parts[1], names)
                if len(cases) == 1 and all(c.is_bound(network.inputs) for c in cases[0]):
                    common.extend(cases[0])
                else:
                    yield command, cases
            elif command.head == "vnnlib-version" and not names.tensors:
                if not re.fullmatch(r"<2\.\d+>", command.parts[-1].word):
                    raise command.refusal("this version is unknown; write (vnnlib-version <2.0>)")
                version = 2
            elif command.head in ("declare-const", "declare-fun") and version == 1:
                names.add_constant(command)
            elif command.head == "declare-network":
                names.add_network(command)
                version = 2
            elif command.head not in _IDLE:
                raise command.refusal(
                    f"{command} is no declaration of VNN-LIB {version}, and no (assert CONDITION)"
                )

    with reading(path) as file:
        cases = tuple(_all_of(assertions(file)))
        names.check_complete()
    return Property(version, network.inputs, tuple(names.tensors.values()), tuple(common), cases)


def _cases(formula: Expression, names: Declarations, wanted: bool = True) -> list[Case]:
    """The ways in which a formula can be true, or else false."""
    head, operands = formula.head, formula.parts[1:]
    if formula.word in ("true", "false"):
        return [()] if (formula.word == "true") == wanted else []
    if head == "not" and len(operands) == 1:
        return _cases(operands[0], names, not wanted)
    if head in ("and", "or") and operands:
        parts = ((x, _cases(x, names, wanted)) for x in operands)
        return _all_of(parts) if (head == "and") == wanted else _any_of(parts)
    if head in _SIGNS and (len(operands) == 2 or (len(operands) > 2 and head != "!=")):
        signs = set(_SIGNS[head]) if wanted else set("+-0") - set(_SIGNS[head])
        sums = pairwise(_sum(x, names) for x in operands)
        parts = ((formula, _signed(formula, _added([a, _scaled(b, -1)]), signs)) for a, b in sums)
        return _all_of(parts) if wanted else _any_of(parts)
    raise formula.refusal(f"{formula} is no condition; use and, or, not, or compare two terms")


def _signed(where: Expression, total: _Sum, signs: set[str]) -> list[Case]:
    """The ways in which a sum has one of these signs."""
    constant = total.pop(_ONE, Fraction(0))
    if not total:
        return [()] if ("+" if constant > 0 else "-" if constant else "0") in signs else []
    largest = max(map(abs, total.values()))
    if abs(constant) > largest * 10**MAX_EXPONENT:
        raise where.refusal(f"its constant is over 1e{MAX_EXPONENT} times its weights; rescale it")

    def condition(way: int) -> Condition:
        terms = tuple((i, way * weight / largest) for i, weight in sorted(total.items()))
        return Condition(terms, way * constant / largest, strict="0" not in signs)

    if signs == {"0"}:
        return [(condition(1), condition(-1))]
    return [(condition(way),) for sign, way in (("+", 1), ("-", -1)) if sign in signs]


def _all_of(parts: Iterable[tuple[Expression, list[Case]]]) -> list[Case]:
    factors, count, conditions = [], 1, 0
    for where, cases in parts:
        conditions = conditions * len(cases) + count * sum(map(len, cases))
        count *= len(cases)
        _check_size(where, count, conditions)
        factors.append(cases)
    return [tuple(chain(*choice)) for choice in product(*factors)]


def _any_of(parts: Iterable[tuple[Expression, list[Case]]]) -> list[Case]:
    union, conditions = [], 0
    for where, cases in parts:
        union += cases
        conditions += sum(map(len, cases))
        _check_size(where, len(union), conditions)
    return union


def _check_size(where: Expression, cases: int, conditions: int) -> None:
    if cases > MAX_CASES or conditions > MAX_CONDITIONS:
        past = f"{MAX_CASES:,} cases" if cases > MAX_CASES else f"{MAX_CONDITIONS:,} conditions"
        why = f"multiplied out, the property passes the limit of {past}; split it"
        raise where.refusal(why, TooLargeError)


def _sum(term: Expression, names: Declarations) -> _Sum:
    if _NUMBER.fullmatch(term.word):
        try:
            return _added([{_ONE: rational(term.word, "a constant")}])
        except InputError as error:
            raise term.refusal(str(error)) from None
    if term.word:
        return {names.variable(term): Fraction(1)}
    if term.head not in ("+", "-", "*", "/") or len(term.parts) < 2 + (term.head == "/"):
        raise term.refusal(f"{term} is no linear term; use +, -, and * or / by a constant")
    first, *others = sums = [_sum(x, names) for x in term.parts[1:]]
    if term.head == "+":
        return _added(sums)
    if term.head == "-":
        return _added([first, _scaled(_added(others), -1)]) if others else _scaled(first, -1)
    if term.head == "*":
        first, *others = sorted(sums, key=lambda x: x.keys() <= {_ONE})
    if any(x.keys() - {_ONE} for x in others):
        raise term.refusal(f"{term} is nonlinear; multiply and divide only by constants")
    factor = Fraction(math.prod(x.get(_ONE, 0) for x in others))
    if term.head == "/" and not factor:
        raise term.refusal(f"{term} divides by zero")
    return _scaled(first, factor if term.head == "*" else 1 / factor)


def _scaled(total: _Sum, factor: Fraction | int) -> _Sum:
    return {i: weight * factor for i, weight in total.items() if factor}


def _added(sums: Iterable[_Sum]) -> _Sum:
    total: _Sum = {}
    for i, weight in chain.from_iterable(x.items() for x in sums):
        total[i] = total[i] + weight if i in total else weight
    return {i: weight for i, weight in total.items() if weight}
