"""A claim at symbols in the place of numbers: its network, target and domain as formulas."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, product
from typing import Any

import sympy
from sympy.core.function import AppliedUndef

from foldproof.claims.family.source_code import SourceCode
from foldproof.claims.stating.claim import Builder, Claim
from foldproof.claims.stating.classes import GivenFunction
from foldproof.claims.stating.over_inputs import Joined, over_inputs
from foldproof.claims.stating.parameters import Parameter, Reals, described, identity, is_number
from foldproof.claims.stating.values import Values, is_function, resolved, resolved_exactly
from foldproof.errors import InputError
from foldproof.network import Network
from foldproof.network.instances import symbols_of
from foldproof.network.outline import Outline, UndecidableError, assuming, inside
from foldproof.network.stand_ins import Unknown, hearing
from foldproof.network.weights import symbolic
from foldproof.numbers.functions import ELEMENTARY
from foldproof.numbers.symbolic import as_sympy, sign
from foldproof.proofs.trusted import facts
from foldproof.proofs.trusted.meaning import WHOLES, combined
from foldproof.proofs.trusted.statements import Subject, needs, related
from foldproof.targets import NORM, Ball, Box, Formula, Function, formula, parse
from foldproof.targets.target import input_names

MAX_CASES = 64
_LATEST_START = 3
_LISTED = 16
"""A longer range is left as a symbol."""
_PARTIAL: dict[str, Callable[..., Any]] = {
    "/": lambda _, b, evaluate: sympy.Pow(b, -1, evaluate=evaluate),
    "^": sympy.Pow,
    **{name: getattr(sympy, name) for name, row in ELEMENTARY.items() if row.needs},
}
"""The operations of a target that lack a value somewhere."""

Read = Callable[[Formula, Mapping[str, Any]], Any]


class NoProofError(Exception):
    """Why a claim is not proved."""


@dataclass(frozen=True, eq=False)
class Case:
    """One case of a claim: each parameter is a symbol, or has one of its listed values."""

    claim: Claim
    build: Builder | None
    chosen: Values
    start: int = 1
    """A whole symbol stands for the values from this on. Each smaller one is a case."""
    leaky: list[SourceCode] = field(default_factory=list)
    """The functions that got hold of a formula, which they could test unnoticed."""

    @classmethod
    def all(cls, claim: Claim, build: Builder | None) -> list[Case]:
        """Loops of unlike lengths, side by side, may line up only from some length on."""
        for start in range(1, _LATEST_START + 1):
            cases = cls._from(claim, build, start)
            if not (build and any(case._is_too_short for case in cases)):
                return cases
        return cls._from(claim, build, 1)

    @property
    def _is_too_short(self) -> bool:
        try:
            _ = self.network
        except NoProofError as error:
            return isinstance(error.__cause__, UndecidableError)
        return False

    @classmethod
    def _from(cls, claim: Claim, build: Builder | None, start: int) -> list[Case]:
        choices = [_choices(axis, start) for axis in claim.axes]
        if math.prod(map(len, choices)) > MAX_CASES:
            raise NoProofError(f"the listed values make more than {MAX_CASES} cases")
        names = [axis.name for axis in claim.axes]
        chosen = (dict(zip(names, x, strict=True)) for x in product(*choices))
        return [cls(claim, build, values, start) for values in chosen]

    @cached_property
    def values(self) -> dict[str, Any]:
        """The parameters and the derived symbols, by name."""
        values = dict(self.chosen)
        for symbol, rule in self.claim.derived.items():
            if symbol.name in values:  # as for an instance
                continue
            if is_function(rule):
                raise NoProofError(f"{symbol} is derived by a function; give its formula")
            amount = self._at(rule, values)
            values[symbol.name] = int(amount) if amount.is_Integer else symbol
        return values

    def at(self, formula: Any) -> Any:
        """One of the claim's formulas in this case."""
        return self._at(formula, self.values)

    def _at(self, formula: Any, values: Values) -> Any:
        used = {s: values[s.name] for s in formula.free_symbols}
        if not all(is_number(x) or symbolic(x) for x in used.values()):
            raise NoProofError(f"{formula} holds a parameter that is no number")
        for call in formula.atoms(AppliedUndef):
            if call.name.rstrip("'") in (f.name for f in self.claim.functions):
                formula = formula.replace(call.func, facts.derivative(call.name.count("'")))
        # A symbol that stays is left out, or SymPy would try to decide each comparison again.
        return formula.xreplace({s: as_sympy(x) for s, x in used.items() if x is not s})

    def numbers(self, values: Values) -> dict[Any, Any]:
        """The values of an instance, for the symbols of this case."""
        return {x: values[name] for name, x in self.values.items() if symbolic(x)}

    def covers(self, values: Values) -> bool:
        for axis in self.claim.axes:
            x, mine = values[axis.name], self.chosen[axis.name]
            least = self.growing.get(mine, 1) if _is_count(mine) else x
            if x < least if symbolic(mine) else identity(x) != identity(mine):
                return False
        return True

    @cached_property
    def growing(self) -> dict[Any, int]:
        """The whole symbols that have no largest value, each with its least."""
        axes = ((self.chosen[axis.name], axis.least) for axis in self.claim.axes)
        return {m: max(low, self.start) for m, low in axes if low is not None and symbolic(m)}

    @cached_property
    def given(self) -> tuple[Any, ...]:
        return (*self._ranges, *self.classes, *map(self.at, self.claim.hypotheses))

    @cached_property
    def classes(self) -> list[Any]:
        """The condition on the arbitrary function, if there is one."""
        kinds = self.claim.functions.values()
        return [kind.condition(self.at(kind.formulas[0]), self.class_sides) for kind in kinds]

    @cached_property
    def class_sides(self) -> list[tuple[Any, Any]]:
        """The box on which that holds."""
        (kind,) = self.claim.functions.values()
        if kind.flat_outside:
            return [(self.at(kind.formulas[1]), self.at(kind.formulas[2]))]
        if not isinstance(self.domain, Box) or not all(
            as_sympy(x).is_finite for x in chain(*self.domain.sides)
        ):
            raise InputError("a class of functions needs a bounded Box for its domain")
        return [(as_sympy(low), as_sympy(high)) for low, high in self.domain.exact_sides]

    @cached_property
    def _ranges(self) -> list[Any]:
        given = [related(m, "≥", low) for m, low in self.growing.items()]
        for axis in self.claim.axes:
            if symbolic(x := self.chosen[axis.name]) and axis.least is None:
                span: Any = axis.values
                ends = (span.low, span.high) if isinstance(span, Reals) else (span[0], span[-1])
                low, high = map(as_sympy, ends)
                given += (
                    [related(x, "≥", low)] if low.is_finite and (x >= low) != sympy.true else []
                )
                given += [related(x, "≤", high)] if high.is_finite else []
        for symbol, rule in self.claim.derived.items():
            if symbolic(self.values[symbol.name]):
                given.append(related(symbol, "=", self.at(rule)))
        return given

    def traced(self, part: Any, name: str, call: Callable[..., Any] = resolved_exactly) -> Any:
        """A part of the claim, called with unknowns if it is a function."""
        if not is_function(part):
            return part
        code, is_symbolic = SourceCode.of(part), any(map(symbolic, self.values.values()))
        if "type" in code.names and is_symbolic:
            raise NoProofError(f"{name} calls type(), by which it can tell symbols from numbers")
        unknowns = {n: Unknown(x) if symbolic(x) else x for n, x in self.values.items()}
        for function in self.claim.functions:
            unknowns[function.name] = GivenFunction(_arbitrary)
        # A cache shares blocks between equal numbers, which a count in symbols cannot follow.
        cached = code.is_cached and "shared_weights" not in self.claim.bounds
        try:
            with code.forgetting(), assuming(self.least), hearing(cached=cached) as heard:
                found = call(part, unknowns)
        except Exception as error:
            cause = " ".join(str(error).split()) or type(error).__name__
            how = "does not take symbols" if is_symbolic else f"fails at {described(self.values)}"
            raise NoProofError(f"{name} {how} ({cause})") from error
        if heard.leaked or code.names & {"size", "inputs", "outputs"}:
            self.leaky.append(code)
        return found

    @cached_property
    def least(self) -> dict[Any, int]:
        """What the calculus relies on. It adds counts, and `Goals.admissible` proves them all."""
        derived = (m for m in self.claim.derived if m.is_integer and symbolic(self.values[m.name]))
        least = dict.fromkeys(derived if self.start > 1 else (), self.start)
        for c in (*self._ranges, *map(self.at, self.claim.hypotheses)):
            if (
                isinstance(c, sympy.Ge)
                and c.lhs.is_Symbol
                and c.lhs.is_integer
                and c.rhs.is_Integer
            ):
                least[c.lhs] = max(int(c.rhs), least.get(c.lhs, int(c.rhs)))
        return least

    def has_its_counts(self, values: Values) -> bool:
        """Whether `least` holds at these values. The builder's tests were answered from it."""
        counts = self.least.items()
        return all(not x.has(AppliedUndef) and sign(x, low, values) in (0, 1) for x, low in counts)

    @cached_property
    def network(self) -> Network | Outline:
        network = self.traced(self.build, "the builder")
        if not isinstance(network, Network | Outline):
            raise NoProofError(f"for symbols the builder returns {type(network).__name__}")
        for stray in sorted(symbols_of(network) - self.numbers(self.values).keys(), key=str):
            raise NoProofError(f"the network holds {stray}, which was not passed to the builder")
        calls = (x for e in inside(network) if symbolic(e) for x in e.atoms(AppliedUndef))
        for stray in (call for call in calls if facts.order_of(call) is None):
            raise NoProofError(
                f"the network holds {stray}; let the builder take {stray.func} by name"
            )
        return network

    @cached_property
    def domain(self) -> Any:
        domain = self.traced(self.claim.domain, "the domain")
        if not isinstance(domain, Box | Ball) and getattr(domain, "bounded", True):
            raise NoProofError("a proof needs the domain as a Box, a Ball or Space()")
        return domain

    @cached_property
    def target(self) -> Any:
        """As the claim gives it. A text may hold the names of the symbols."""
        return self.traced(self.claim.target, "the target", resolved)

    def sides(self, subject: Subject) -> list[tuple[Any, Any]]:
        """A box around the domain, with a side for each input or one for all."""
        domain, count = self.domain, max(len(subject.point), 1)
        if isinstance(domain, Box):
            sides = [*domain.exact_sides] * (count if len(domain.sides) == 1 else 1)
        elif isinstance(domain, Ball):
            sides = [(c - domain.radius, c + domain.radius) for c in domain.centre or (0,) * count]
        else:
            sides = [(-math.inf, math.inf)] * count
        if len(sides) != count:
            raise NoProofError(
                f"the domain has {len(sides)} coordinates, and the network "
                f"{subject.network.inputs} inputs; match them"
            )
        return [(as_sympy(low), as_sympy(high)) for low, high in sides]

    def region(self, subject: Subject) -> tuple[Any, ...]:
        """The conditions that put the input in the domain."""
        sides = self.sides(subject)
        if isinstance(self.domain, Ball):
            if not subject.point and any(self.domain.centre):
                raise NoProofError("a ball with any number of inputs must lie about the origin")
            moved = zip(subject.point, sides, strict=False)
            square = sympy.Add(*((x - (a + b) / 2) ** 2 for x, (a, b) in moved)) or subject.norm**2
            box = subject.in_box(sides) if subject.point else ()
            return (*box, related(square, "≤", as_sympy(self.domain.radius) ** 2))
        return tuple(c for c in subject.in_box(sides) if not c.has(sympy.oo, -sympy.oo))

    def outputs(self, subject: Subject) -> tuple[Any, ...]:
        """The outputs that the claim is about."""
        k, count = self.claim.output, len(subject.outputs)
        if k not in (None, *range(1, count + 1)):
            raise NoProofError(f"output={k}, but the network has {count}; count from 1")
        return subject.outputs if k is None else subject.outputs[k - 1 : k]

    def targets(self, subject: Subject, read: Read | None = None) -> list[Any]:
        if len(self._entries) != len(self.outputs(subject)):
            raise NoProofError("a proof needs one formula for each output")
        return [self._target(entry, subject, read or self._read) for entry in self._entries]

    @property
    def _entries(self) -> Sequence[Any]:
        return self.target if isinstance(self.target, list | tuple) else [self.target]

    def target_needs(self, subject: Subject) -> list[Any]:
        """The conditions for the targets to have a value as written: SymPy takes √x·√x for x."""
        found = []
        radial = [x is NORM or (isinstance(x, str) and x.strip() == "norm") for x in self._entries]

        def read(rule: Formula, values: Mapping[str, Any]) -> Any:
            radial.append({*rule.variables} - self.values.keys() == {"r"})
            for part in (part for part in rule.parts() if part.op in _PARTIAL):
                operands = (self._read(arg, values) for arg in part.args)
                found.extend(needs(_PARTIAL[part.op](*operands, evaluate=False)))
            return self._read(rule, values)

        self.targets(subject, read)
        if any(radial) and "d" in self.values:  # such a target fits a wrong dimension too
            found.append(sympy.Eq(as_sympy(self.values["d"]), subject.network.inputs))
        return [c for c in dict.fromkeys(found) if c is not sympy.true]

    def plain_target(self, f: Any) -> str:
        """The function itself, as a text."""
        d = len(self.class_sides)
        return f"{f.name}({', '.join('xy'[:d] if d <= 2 else input_names(d))})"

    @property
    def arities(self) -> dict[str, int]:
        return {f.name: len(self.class_sides) for f in self.claim.functions}

    def _read(self, rule: Formula, values: Mapping[str, Any]) -> Any:
        functions = {function.name: facts.f for function in self.claim.functions}
        return rule.evaluate({**formula.symbolic(), **functions}, values)

    def _target(self, given: Any, subject: Subject, read: Read) -> Any:
        if any(given is function for function in self.claim.functions):
            if len(self.class_sides) != len(subject.point):
                raise NoProofError(f"the target {given} needs a box with a side for each input")
            given = self.plain_target(given)
        text = given.strip() if isinstance(given, str) else None
        if text == "norm" or given is NORM:
            return subject.norm
        given = over_inputs(text) if text in ("max", "min") else given
        if isinstance(given, Joined):
            return _over_inputs(given, subject, read)
        inputs = dict(zip(input_names(len(subject.point)), subject.point, strict=True))
        inputs |= dict(zip("xy", subject.point if len(subject.point) <= 2 else (), strict=False))
        letters = {name: x for name, x in self.values.items() if symbolic(x)}
        letters = letters if is_function(self.claim.target) else {}
        if letters.keys() & {*inputs, "e", "pi"}:
            raise NoProofError("a parameter has the name of an input or a constant; rename it")
        # A text that a function writes could hold r both as a parameter and as the norm.
        is_taken = is_function(self.claim.target) and "r" in self.values
        names = {**({} if is_taken else {"r": subject.norm}), **inputs, **letters}
        try:
            if isinstance(given, Function):
                return read(given.formula(len(subject.point)), names)
            return read(parse(text or "", names, self.arities), names)
        except (ValueError, KeyError) as error:
            raise NoProofError(
                "a proof needs the target as a formula in the inputs or in r, or as over_inputs"
                + (f" ({error})" if text else "")
            ) from error


def _is_count(value: Any) -> bool:
    return symbolic(value) and bool(value.is_integer and value.is_positive)


def _arbitrary(order: int) -> Callable[..., Unknown]:
    return lambda *point: Unknown(facts.derivative(order)(*map(as_sympy, point)))


def _over_inputs(target: Joined, subject: Subject, read: Read) -> Any:
    x, k = subject.inputs, target.arity
    count = as_sympy(subject.network.inputs) / k
    if not count.is_integer:
        raise NoProofError("the target takes its inputs in pairs, and their number may be odd")

    def term(j: Any) -> Any:
        return read(target.term, {"x": x(k * j), "y": x(k * j + k - 1)})

    return combined(target.operation, WHOLES[target.operation], term, count)


def _choices(axis: Parameter, start: int) -> list[Any]:
    """A symbol for all the values, or the values one by one."""
    values = axis.values
    if isinstance(values, Reals):
        return [axis.symbol]
    if isinstance(values, tuple) or (axis.least is None and not values[_LISTED:]):
        return [x for x in values if not axis.objection(x)]
    if values[0] < 0:
        return [sympy.Symbol(axis.name, integer=True)]
    small = range(values[0], 1 if axis.least is None else start)
    return [
        *(x for x in small if not axis.objection(x)),
        sympy.Symbol(axis.name, integer=True, positive=True),
    ]
