"""A claim at symbols in the place of numbers: its network, target and domain as formulas.

Python code can tell a symbol from a number, so each part is compared with its own instances.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import product
from threading import RLock
from typing import Any
from unittest.mock import patch

import numpy as np
import sympy

from foldproof.claims.instances.quantities import Trial
from foldproof.claims.stating.claim import Builder, Claim
from foldproof.claims.stating.over_inputs import Joined, over_inputs
from foldproof.claims.stating.parameters import Parameter, Reals, described, identity, is_number
from foldproof.claims.stating.values import Values, is_function
from foldproof.network import Network, calculus
from foldproof.network.outline import Outline, assuming, symbolic
from foldproof.numbers.symbolic import Point, as_sympy
from foldproof.proofs.joins import WHOLES
from foldproof.proofs.samples import NoValueError, Sample
from foldproof.proofs.trusted.meaning import combined
from foldproof.proofs.trusted.statements import Subject, defined, related
from foldproof.targets import NORM, Ball, Box, Formula, Function, parse
from foldproof.targets.target import input_names

MAX_CASES = 64
_LENDING = RLock()
_LISTED = 16
"""A longer range is left as a symbol."""
_LIBRARIES = ("sympy", "numpy", "scipy", "mpmath", "foldproof.network", "foldproof.targets")
_PARTIAL: dict[str, Callable[..., Any]] = {
    "/": lambda _, b, evaluate: sympy.Pow(b, -1, evaluate=evaluate),
    "^": sympy.Pow,
    **{name: getattr(sympy, name) for name in ("sqrt", "log", "tan", "asin", "acos")},
}
"""The operations of a target that lack a value somewhere."""


class NoProofError(Exception):
    """Why a claim is not proved."""


@dataclass(frozen=True, eq=False)
class General:
    """One case of a claim: each parameter is a symbol, or has one of its listed values."""

    claim: Claim
    build: Builder | None
    chosen: Mapping[str, Any]
    numbers: set[int] = field(default_factory=set)
    """The whole numbers that stand in the claim's code, at which it may behave differently."""

    @classmethod
    def cases(cls, claim: Claim, build: Builder | None) -> list[General]:
        choices = [_choices(axis) for axis in claim.axes]
        if math.prod(map(len, choices)) > MAX_CASES:
            raise NoProofError(f"the listed values make more than {MAX_CASES} cases")
        names = [axis.name for axis in claim.axes]
        return [cls(claim, build, dict(zip(names, x, strict=True))) for x in product(*choices)]

    @cached_property
    def values(self) -> dict[str, Any]:
        """The parameters and the derived symbols, by name."""
        values = dict(self.chosen)
        for symbol, rule in self.claim.derived.items():
            if is_function(rule):
                raise NoProofError(f"{symbol} is derived by a function; give its formula")
            amount = self._at(rule, values)
            values[symbol.name] = int(amount) if amount.is_Integer else symbol
        return values

    def at(self, formula: Any) -> Any:
        """One of the claim's formulas in this case."""
        return self._at(formula, self.values)

    def _at(self, formula: Any, values: Point) -> Any:
        used = {s: values[s.name] for s in formula.free_symbols}
        if not all(is_number(x) or symbolic(x) for x in used.values()):
            raise NoProofError(f"{formula} holds a parameter that is no number")
        return formula.xreplace({s: as_sympy(x) for s, x in used.items()})

    @cached_property
    def growing(self) -> dict[Any, int]:
        """The symbols that have no largest value, each with its least."""
        endless = (
            (self.chosen[axis.name], axis.least)
            for axis in self.claim.axes
            if axis.least is not None
        )
        return {m: max(low, 1) for m, low in endless if symbolic(m)}

    @cached_property
    def given(self) -> tuple[Any, ...]:
        given = [related(m, "≥", low) for m, low in self.growing.items()]
        for axis in self.claim.axes:
            if symbolic(x := self.chosen[axis.name]) and axis.least is None:
                span: Any = axis.values
                ends = (span.low, span.high) if isinstance(span, Reals) else (span[0], span[-1])
                given += [related(x, "≥", sympy.S(ends[0])), related(x, "≤", sympy.S(ends[1]))]
        for symbol, rule in self.claim.derived.items():
            if symbolic(self.values[symbol.name]):
                given.append(related(symbol, "=", self.at(rule)))
        return (*given, *map(self.at, self.claim.hypotheses))

    def resolve(self, part: Any, name: str) -> Any:
        """A part of the claim, called with the symbols if it is a function."""
        bounds = (
            c
            for c in self.given
            if isinstance(c, sympy.Ge) and c.lhs.is_Symbol and c.lhs.is_integer
        )
        least = dict(
            sorted(((c.lhs, int(c.rhs)) for c in bounds if c.rhs.is_Integer), key=lambda x: x[1])
        )
        compared: list[Any] = []

        def watch(frame: Any, event: str, _: Any) -> None:
            code = frame.f_code
            if event == "call" and not _is_library(frame):
                held = (*code.co_consts, *map(frame.f_globals.get, code.co_names))
                self.numbers.update(x for x in (*held, *frame.f_locals.values()) if type(x) is int)
            elif event == "call" and code.co_name in ("__eq__", "__ne__"):
                sides = [frame.f_locals.get(side) for side in ("self", "other")]
                asked = any(map(symbolic, sides)) and not _is_library(frame.f_back)
                compared.extend([sides] * (asked and sides[1] not in (None, sides[0])))

        values, before = Values(self.values), sys.getprofile()
        try:
            with assuming(least), _truth_tests() as tested:
                sys.setprofile(watch)
                found = values.resolve(part)
        except Exception as error:
            cause = " ".join(str(error).split()) or type(error).__name__
            raise NoProofError(f"{name} does not take symbols ({cause})") from error
        finally:
            sys.setprofile(before)
        for left, right in compared:
            raise NoProofError(f"{name} asks whether {left} equals {right}, which a symbol denies")
        for test in (x for x in tested if symbolic(x) and not x.is_nonzero):
            raise NoProofError(f"{name} asks whether {test} is zero, which a symbol denies")
        return found

    @cached_property
    def network(self) -> Network | Outline:
        network = self.resolve(self.build, "the builder")
        if not isinstance(network, Network | Outline):
            raise NoProofError(f"for symbols the builder returns {type(network).__name__}")
        free = (s for s in calculus.symbols_of(network) if not s.is_Dummy)
        for stray in sorted(set(free) - {x for x in self.values.values() if symbolic(x)}, key=str):
            raise NoProofError(f"the network holds {stray}, which was not passed to the builder")
        return network

    @cached_property
    def domain(self) -> Any:
        domain = self.resolve(self.claim.domain, "the domain")
        if not isinstance(domain, Box | Ball) and getattr(domain, "bounded", True):
            raise NoProofError("a proof needs the domain as a Box, a Ball or Space()")
        return domain

    def sides(self, subject: Subject) -> list[tuple[Any, Any]]:
        """A box around the domain, with a side for each input or one for all."""
        domain, count = self.domain, max(len(subject.point), 1)
        if isinstance(domain, Box):
            sides = [*domain.sides] * (count if len(domain.sides) == 1 else 1)
        elif isinstance(domain, Ball):
            sides = [(c - domain.radius, c + domain.radius) for c in domain.centre or (0,) * count]
        else:
            sides = [(-math.inf, math.inf)] * count
        return [(sympy.S(low), sympy.S(high)) for low, high in sides]

    def region(self, subject: Subject) -> tuple[Any, ...]:
        """The conditions that put the input in the domain."""
        sides = self.sides(subject)
        if isinstance(self.domain, Ball):
            if not subject.point and any(self.domain.centre):
                raise NoProofError("a ball with any number of inputs must lie about the origin")
            moved = zip(subject.point, sides, strict=False)
            square = sympy.Add(*((x - (a + b) / 2) ** 2 for x, (a, b) in moved)) or subject.norm**2
            box = subject.in_box(sides) if subject.point else ()
            return (*box, related(square, "≤", sympy.S(self.domain.radius) ** 2))
        return tuple(c for c in subject.in_box(sides) if not c.has(sympy.oo, -sympy.oo))

    def outputs(self, subject: Subject) -> tuple[Any, ...]:
        """The outputs that the claim is about."""
        k = self.claim.output
        return subject.outputs if k is None else subject.outputs[k - 1 : k]

    def targets(self, subject: Subject, read: Callable[..., Any] = Formula.sympy) -> list[Any]:
        given = self.resolve(self.claim.target, "the target")
        targets = [
            self._target(x, subject, read)
            for x in (given if isinstance(given, list | tuple) else [given])
        ]
        if len(targets) != len(self.outputs(subject)):
            raise NoProofError("a proof needs one formula for each output")
        return targets

    def target_needs(self, subject: Subject) -> list[Any]:
        """The conditions for the targets to have a value as written: SymPy takes √x·√x for x."""
        needs = []

        def read(rule: Formula, /, **values: Any) -> Any:
            for part in (part for part in rule.parts() if part.op in _PARTIAL):
                operands = (arg.sympy(**values) for arg in part.args)
                needs.extend(defined(_PARTIAL[part.op](*operands, evaluate=False)))
            return rule.sympy(**values)

        self.targets(subject, read)
        return list(dict.fromkeys(needs))

    def _target(self, given: Any, subject: Subject, read: Callable[..., Any]) -> Any:
        text = given.strip() if isinstance(given, str) else None
        if text == "norm" or given is NORM:
            return subject.norm
        given = over_inputs(text) if text in ("max", "min") else given
        if isinstance(given, Joined):
            x, k = subject.inputs, given.arity
            name, count = given.operation, sympy.S(subject.network.inputs) / k
            if not count.is_integer:
                raise NoProofError(
                    "the target takes its inputs in pairs, and their number may be odd"
                )
            return combined(
                name,
                WHOLES[name],
                lambda j: read(given.term, x=x(k * j), y=x(k * j + k - 1)),
                count,
            )
        inputs = dict(zip(input_names(len(subject.point)), subject.point, strict=True))
        inputs |= dict(zip("xy", subject.point, strict=False))
        letters = {name: x for name, x in self.values.items() if symbolic(x)}
        letters = letters if is_function(self.claim.target) else {}
        if letters.keys() & {*inputs, "e", "pi"}:
            raise NoProofError("a parameter has the name of an input or a constant; rename it")
        try:
            rule = (
                given.formula(len(subject.point))
                if isinstance(given, Function)
                else parse(text or "", [*inputs, *letters])
            )
            return read(rule, **inputs, **letters)
        except (ValueError, AttributeError) as error:
            raise NoProofError(
                "a proof needs the target as a formula in the inputs, 'norm' or over_inputs"
            ) from error

    def covers(self, point: Point) -> bool:
        for axis in self.claim.axes:
            x, mine = point[axis.name], self.chosen[axis.name]
            if x < self.growing.get(mine, x) if symbolic(mine) else identity(x) != identity(mine):
                return False
        return True

    def compare(self, point: Point, subject: Subject | None) -> bool:
        """Require the parts at these numbers to be those at symbols. True if nothing is rounded."""
        numbers = {x: as_sympy(point[name]) for name, x in self.values.items() if symbolic(x)}
        built, exact = Values(dict(point)).resolve(self.build), [True]

        def weight(number: Any) -> float:
            stored = calculus.rounded(number)
            exact.append(math.isfinite(stored) and sympy.Rational(stored) == number)
            return stored

        ideal = calculus.instance(self.network, numbers, weight)
        stray = _distance(built, ideal) if built.is_exact else math.inf
        size = self.network.size
        spare = sympy.S(size.shared_weights).subs(numbers) - built.size.shared_weights
        # Only a weight that is zero at these numbers may make them fewer.
        zeros = sympy.S(size.weights).subs(numbers) - built.size.weights
        unshared = not 0 <= spare <= zeros
        if stray > 1e-13 or (unshared and "shared_weights" in self.claim.bounds):
            raise NoProofError(
                f"at {described(point)} the builder returns another network than for symbols"
            )
        if subject and self.claim.domain is not None:
            self._compare_question(
                Trial(self.claim, Values(dict(point)), built, 0, None), numbers, subject
            )
        return all(exact) and not stray

    def _compare_question(self, trial: Trial, numbers: dict[Any, Any], subject: Subject) -> None:
        d, domain, where = (
            trial.network.inputs,
            trial.problems[0].domain,
            described(trial.values.point),
        )
        sides = [tuple(end.xreplace(numbers) for end in side) for side in self.sides(subject)]
        theirs = [tuple(map(sympy.S, side)) for side in domain.sides_in(d)]
        if type(domain) is not type(self.domain) or theirs != sides * (d // len(sides)):
            raise NoProofError(f"at {where} the domain is another than for symbols")
        if self.claim.target is None:
            return
        lows, highs = np.clip(np.array(theirs, float), -1e6, 1e6).T
        points = np.random.default_rng(0).uniform(lows, highs, (4, d))
        for problem, target in zip(trial.problems, self.targets(subject), strict=True):
            for x, expected in zip(points, problem.target.at_points(points), strict=True):
                values = {s: Fraction(n.p, n.q) for s, n in numbers.items()}
                sample = Sample(values | dict(zip(subject.point, x, strict=False)), x.tolist())
                try:
                    agrees = math.isclose(sample(target), expected, rel_tol=1e-11, abs_tol=1e-12)
                except NoValueError:
                    agrees = math.isnan(expected)
                if not agrees:
                    raise NoProofError(f"at {where} the target is another than for symbols")


def _choices(axis: Parameter) -> list[Any]:
    """A symbol for all the values, or the values one by one."""
    symbol, values = axis.symbol, axis.values
    if axis.least is not None:  # a count is a symbol from 1 on
        below = (x for x in range(axis.least, 1) if not axis.objection(x))
        return [*below, sympy.Symbol(axis.name, integer=True, positive=True)]
    if isinstance(values, Reals) or (isinstance(values, range) and values[_LISTED:]):
        return [symbol]
    return [x for x in values if not axis.objection(x)]


@contextmanager
def _truth_tests() -> Iterator[list[Any]]:
    """The formulas whose truth a claim's code asks for, as `if m % 1000:` does.

    SymPy leaves the answer, True, to Python. So only a method that is lent to it sees the question.
    """
    tested: list[Any] = []

    def truth(formula: Any) -> bool:
        tested.extend([formula] * (not _is_library(sys._getframe(1))))
        return True

    with _LENDING, patch.object(sympy.Expr, "__bool__", truth, create=True):
        yield tested


def _is_library(frame: Any) -> bool:
    module = frame.f_globals.get("__name__") or ""
    return module.startswith(_LIBRARIES) or module.partition(".")[0] in sys.stdlib_module_names


def _distance(a: Network, b: Network) -> float:
    """The largest difference of two numbers in one place, against the largest in their layer."""

    def gaps() -> Iterator[float]:
        for x, y in zip(a.layers, b.layers, strict=True):
            for mine, theirs in ((x.weights, y.weights), (x.bias, y.bias)):
                yield abs(mine - theirs).max() / (abs(theirs).max() or 1)

    shapes = ([(x.inputs, x.outputs, x.relu) for x in network.layers] for network in (a, b))
    return max(gaps()) if next(shapes) == next(shapes) else math.inf
