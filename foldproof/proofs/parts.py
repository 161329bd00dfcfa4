"""State and prove lemmas on the parts of a network, and follow their errors to its output.

Each part is within a range of an exact formula, such as u² or u·w. The outermost part is replaced
by its formula first. That moves the output by its error times a slope, and so on inwards.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, product
from typing import Any

import sympy

from foldproof.network import Network
from foldproof.network.outline import Indexed, Outline, inside
from foldproof.network.weights import symbolic
from foldproof.proofs import functions, invariants
from foldproof.proofs.inequalities import settle
from foldproof.proofs.invariants import Runs
from foldproof.proofs.letters import Letters, Range, is_variable, kernels, tidy
from foldproof.proofs.samples import NoValueError
from foldproof.proofs.trusted.checker import RejectedError
from foldproof.proofs.trusted.facts import between, coordinates
from foldproof.proofs.trusted.meaning import Net
from foldproof.proofs.trusted.statements import branches, related
from foldproof.proofs.trusted.steps import INDEX, Condition, Defined, Statement, Step, Use, equal
from foldproof.proofs.writing import Prove, accepted, body, collected, inner_calls, show, unfolded

_MAX_INPUTS = 4


@dataclass(frozen=True)
class Contract:
    """On a box, call − exact lies in `error`, and the call itself in `span`."""

    call: Any
    box: dict[Any, Range]
    exact: Any
    error: Range
    span: Range | None
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Near:
    """A letter whose distance from an exact formula in other letters lies in a range."""

    letter: Any
    exact: Any
    error: Range


def products(network: Net) -> frozenset[Net]:
    """The parts that deserve a lemma: each joins a few inputs by more repeats than any inside."""
    parts = [part for part in inside(network) if isinstance(part, Outline)]
    indices = {part.index for part in inside(network) if isinstance(part, Indexed)}

    def is_closed(part: Outline) -> bool:
        own = {x.index for x in inside(part) if isinstance(x, Indexed)}
        return not any(x.has(*indices - own) for x in inside(part) if symbolic(x))

    return frozenset(
        part
        for part in parts
        if part.outputs == 1
        and part.inputs in range(2, _MAX_INPUTS + 1)
        and is_closed(part)
        and _repeats(part)
        > max((_repeats(x) for x in inside(part) if _is_scalar(x) and x is not part), default=0)
    )


def _is_scalar(part: Any) -> bool:
    return isinstance(part, Network | Outline) and part.outputs == 1


def _repeats(part: Any) -> int:
    match getattr(part, "call", ()):
        case ("repeat", stage, times):
            return 1 if symbolic(times) else times * _repeats(stage)
        case ("_side_by_side", copies, *sides) if not symbolic(copies):
            return copies * sum(map(_repeats, sides))
        case ("series" | "tree", *_):
            return 0
    return sum(map(_repeats, getattr(part, "call", ())[1:]))


def approximation(c: Any, value: Any) -> tuple[Any, Range] | None:
    """The formula f and the range ±b, if the condition is |value − f| ≤ b."""
    if isinstance(c, sympy.Le) and isinstance(c.lhs, sympy.Abs):
        for exact in (value - c.lhs.args[0], value + c.lhs.args[0]):
            if not exact.has(value, Defined):
                return exact, (-c.rhs, c.rhs)
    return None


@dataclass
class Parts:
    """What has been found out about the parts of one network."""

    direct: Prove
    """Proves a goal from the definitions and invariants alone."""
    invariant: Callable[[Runs, bool], Step | None]
    interpolation: Callable[[Any, Letters], Step | None]
    """Shows that a series is near a formula."""
    stated: Sequence[Contract] = ()
    """The user's lemmas."""
    _found: dict[Any, Any] = field(default_factory=dict)

    def contracts(self, call: Any, letters: Letters) -> Iterator[tuple[Contract, dict[Any, Any]]]:
        """Lemmas that seem to fit a call on letters, each with the values for its symbols."""
        made, name = call.definition, call.func.__name__
        for known in (x for x in self.stated if x.call.func is call.func):
            yield known, dict(zip(known.call.args, call.args, strict=True))
        with suppress(NoValueError):
            pattern, values = _pattern(call, letters)
            for sides in letters.boxes([*values.values()]):
                box = dict(zip(values, sides, strict=True))
                fixed = letters.about([*pattern.args, *(end for side in sides for end in side)])
                fixed = tuple(c for c in fixed if not c.has(*box, INDEX))
                fixed += tuple(c for c in letters.given if name == "S" and isinstance(c, Condition))
                if (key := (pattern, sides, fixed)) not in self._found:
                    given = (*fixed, *(c for u, side in box.items() for c in between(*side, u)))
                    find = (
                        {"z": self._of_repeat, "S": self._of_series}[name]
                        if made.following
                        else self._of_part
                    )
                    self._found[key] = find(pattern, box, Letters(given))
                if self._found[key]:
                    turns = {INDEX: call.args[0]} if pattern.has(INDEX) else {}
                    yield self._found[key], values | turns

    def zero(self, call: Any, k: int, sides: Sequence[Range], letters: Letters) -> Step | None:
        """That a part is exactly 0 where its input k is, and the others lie in a box."""
        point = coordinates("u", len(sides))
        pattern = call.func(*point, *call.args[len(point) :])
        fixed = letters.about([*pattern.args[len(point) :], *(e for side in sides for e in side)])
        if (key := (pattern, k, tuple(sides), fixed)) not in self._found:
            self._found[key] = None
            others = (
                between(*side, u) for u, side in zip(point, sides, strict=True) if u != point[k]
            )
            given = (*fixed, *(c for pair in others for c in pair))
            with suppress(RejectedError):
                at_zero = Statement(given, (equal(pattern.xreplace({point[k]: 0}), 0),))
                by = [self.direct(at_zero, "the repeats cancel")]
                step = show(
                    equal(pattern, 0), (*given, equal(point[k], 0)), by, "a zero of the part"
                )
                self._found[key] = step if accepted(step) else None
        return self._found[key]

    def _of_series(self, call: Any, box: dict[Any, Range], letters: Letters) -> Contract | None:
        step = self.interpolation(call, letters) if len(box) == 1 else None
        found = step and approximation(step.says[0], call)
        return Contract(call, box, *found, None, (step,)) if step and found else None

    def _of_repeat(self, call: Any, box: dict[Any, Range], letters: Letters) -> Contract | None:
        runs = Runs(call.definition, call.args[1:], letters.given)
        proved = filter(None, (self.invariant(runs, compared) for compared in (False, True)))
        return next(filter(None, (self._solved(call, box, runs, step) for step in proved)), None)

    def _solved(
        self, call: Any, box: dict[Any, Range], runs: Runs, invariant: Step
    ) -> Contract | None:
        """Solve the invariant for one value of the state. The other values make up its error."""
        letters = Letters(runs.given)
        state = dict(zip(runs.state(), coordinates("s", len(runs.state())), strict=True))
        says = [
            c.func(*(e.xreplace(state) for e in c.args), evaluate=False) for c in invariant.says
        ]
        limits = (c for c in says if not (c.is_Equality or c.rhs.has(*state.values(), *box)))
        letters, mine = letters.where(*limits), state[call]
        for gap in (tidy(c.lhs - c.rhs) for c in says if c.is_Equality):
            factor = gap.diff(mine)
            if factor != 0 and not factor.has(*state.values(), *box):
                exact, rest = tidy(mine - gap / factor).as_independent(*state.values(), as_Add=True)
                if exact.has(*box) or exact != 0:
                    error, span = letters.span(rest), letters.ranges.get(mine)
                    bounds = [
                        *between(*error, call - exact),
                        *(between(*span, call) if span else ()),
                    ]
                    step = show(bounds, runs.given, [invariant], "the error of the stages")
                    if accepted(step):
                        return Contract(call, box, exact, error, span, (step,))
        return None

    def _of_part(self, call: Any, box: dict[Any, Range], letters: Letters) -> Contract | None:
        with suppress(NoValueError, RejectedError):
            estimate = Estimate(self, letters.given, letters)
            value = estimate.read(body(call))
            exact, error = estimate.idealised(value)
            bounds, span = between(*error, call - exact), None
            for (side,) in estimate.letters.boxes([value]):
                if (used := estimate.letters.shown(between(*side, value), "the range")) is not None:
                    estimate.reasons += used
                    bounds, span = [*bounds, *between(*side, call)], side
                    break
            by = [unfolded(call), *estimate.reasons]
            if not exact.has(*estimate.letters.actual):
                step = collected(bounds, letters.given, by, "the error of a part")
                return Contract(call, box, exact, error, span, (step,))
        return None


def _pattern(call: Any, letters: Letters) -> tuple[Any, dict[Any, Any]]:
    """The call at free letters, and their values. A repeat keeps the ties between its starts."""
    count = len(call.definition.variables)
    if call.func.__name__ == "S":
        point, (turns, *rest) = coordinates("u", count), call.args
        return call.func(turns, *point, *rest[count:]), dict(zip(point, rest, strict=False))
    if call.definition.following:
        runs, values = invariants.generalised(call, letters.points(*call.args[1 : 1 + count]))
        return call.func(INDEX, *runs.arguments), values
    point = coordinates("u", count)
    return call.func(*point, *call.args[count:]), dict(zip(point, call.args, strict=False))


@dataclass
class Estimate:
    """Formulas that are read under the same conditions, and the steps that this has taken."""

    parts: Parts
    given: tuple[Any, ...]
    letters: Letters
    reasons: list[Use] = field(default_factory=list)
    near: list[Near] = field(default_factory=list)
    _read: dict[Any, Any] = field(default_factory=dict)
    _aliases: dict[Any, Any] = field(default_factory=dict)

    @classmethod
    def under(cls, parts: Parts, given: Sequence[Any]) -> Estimate:
        """A condition |v − e| ≤ b, such as a tree's invariant, makes v a part like any other."""
        letters = Letters(tuple(given))
        pairs = ((v, approximation(c, v)) for c in given for v in letters.ranges if c.has(v))
        near = {v: Near(v, *pair) for v, pair in pairs if pair and v.name.startswith("v")}
        plain = (c for c in given if not (c.has(sympy.Abs) and c.has(*near)))
        return cls(parts, tuple(given), Letters(tuple(plain)), near=list(near.values()))

    def read(self, e: Any) -> Any:
        """The formula with a letter for each part, and for each value of a function."""
        if e not in self._read:
            if isinstance(e, Defined):
                self._read[e] = self._part(e)
            elif isinstance(e, sympy.Piecewise):
                self._read[e] = self._branch(e)
            elif functions.is_value(e):
                self._read[e] = self._value(e)
            else:
                self._read[e] = e.func(*map(self.read, e.args)) if e.args else e
        return self._read[e]

    def plain(self, e: Any) -> Any:
        """A formula on letters, without the kinks that it is shown not to meet."""
        simple = self.letters.simplified(e.xreplace(self._aliases))
        if (
            simple == e
            or (used := self.letters.shown(equal(e, simple), "the signs of the units")) is None
        ):
            return e
        self.reasons += used
        return simple

    def idealised(self, e: Any) -> tuple[Any, Range]:
        """What a formula on letters would be if each part were exact, and the range of the gap."""
        e, low, high = self.plain(e), sympy.S.Zero, sympy.S.Zero
        for near in reversed(self.near):
            if e.has(near.letter):
                rest, mine = tidy(e).as_independent(near.letter, as_Add=True)
                moved = self._moved(mine, near)
                low, high = low + moved[0], high + moved[1]
                e = self.plain(rest + mine.xreplace({near.letter: near.exact}))
        return tidy(e), (tidy(low), tidy(high))

    def _moved(self, e: Any, near: Near) -> Range:
        """By how much a formula moves when one letter is replaced by its exact value."""
        v, letters, exact = near.letter, self.letters, self.letters.written(near.exact)
        if not e.diff(v).has(v, sympy.Derivative, sympy.Subs):  # it is linear, so v needs no range
            letters, w = letters.with_letter(exact, None, "w")
        else:
            reach = letters.span(near.exact)
            self.reasons += self._needed(between(*reach, near.exact), "the exact value")
            hull = letters.extremes([*reach, *letters.span(v)])
            letters, w = letters.with_range(v, hull).with_letter(exact, hull, "w")
        if bound := functions.slope_bound(e, v, letters):
            slopes, by = (-bound.size, bound.size), [bound.at(s=w, t=v)]
        else:
            pieces = letters.pieces(e, along=v)
            ends = [end for piece in pieces for end in letters.span(piece.diff(v))]
            slopes, by = letters.extremes([*ends, *([0] if pieces[1:] else [])]), []
        moved = letters.extremes(a * b for a, b in product(slopes, near.error))
        letters = letters.where(*between(*near.error, v - w))
        step = letters.step(between(*moved, e - e.xreplace({v: w})), "how an error passes on", by)
        if not accepted(step):
            raise RejectedError(step, "the error of a part could not be followed")
        self.reasons.append(letters.use(step))
        return moved

    def _needed(self, says: Any, name: str) -> list[Use]:
        if (used := self.letters.shown(says, name)) is None:
            raise RejectedError(self.letters.step(says), f"the range of {name} is not shown")
        return used

    def _value(self, e: Any) -> Any:
        values = (x for x in self.letters.actual.values() if x in functions.values_in(x))
        anchor = next((v for v in values if not any(map(is_variable, v.free_symbols))), None)
        span, reasons = functions.size(e, self.given, anchor)
        span = span and (self.read(span[0]), self.read(span[1]))
        self.letters, v = self.letters.with_letter(e, span, "c")
        self.reasons += reasons
        if tidy(e).args != tuple(map(tidy, e.args)):  # SymPy has moved a sign or a π out of it
            self._alias(v, tidy(e), functions.symmetries([e]))
        return v

    def _branch(self, e: Any) -> Any:
        v = self._unknown(e)
        for formula, taken in branches(e):
            if (used := self.letters.shown(taken, "the branch that is taken")) is not None:
                self._alias(v, formula, used)
                break
        return v

    def _alias(self, v: Any, formula: Any, reasons: Sequence[Use]) -> None:
        self._aliases[v] = self.read(formula).xreplace(self._aliases)
        self.letters = self.letters.where(equal(v, self._aliases[v]))
        self.reasons += reasons

    def _part(self, call: Any) -> Any:
        made = call.definition
        if made.following and call.func.__name__ not in ("z", "S"):
            return self._unknown(call)
        first = int(bool(made.following))
        inputs = [self.read(e) for e in call.args[first : first + len(made.variables)]]
        on_letters = call.func(*call.args[:first], *inputs, *call.args[first + len(inputs) :])
        if not made.following and not any(x.definition.following for x in inner_calls(call)):
            return self._unfolded(call)
        if not made.following and self._vanishes(call, inputs):
            return sympy.S.Zero
        for contract, values in self.parts.contracts(on_letters, self.letters):
            if (v := self._by_contract(call, contract, values)) is not None:
                return v
        return self._unknown(call) if made.following else self._unfolded(call)

    def _unfolded(self, call: Any) -> Any:
        self.reasons.append(unfolded(call))
        return self.read(body(call))

    def _unknown(self, call: Any) -> Any:
        self.letters, v = self.letters.with_letter(call, None)
        return v

    def _named(self, e: Any, span: Range) -> Any:
        """One letter for the input of a smooth function, so that its error has one slope."""
        if not e.has(*(near.letter for near in self.near)):
            return e
        exact, error = self.idealised(e)
        self.letters, t = self.letters.with_letter(self.letters.written(e), span)
        self.near.append(Near(t, exact, error))
        return t

    def _vanishes(self, call: Any, inputs: Sequence[Any]) -> bool:
        letters = self.letters
        for k in (k for k, e in enumerate(inputs) if letters.simplified(e) == 0):
            for sides in islice(letters.boxes(inputs), 1):
                inside = [
                    c for e, side in zip(inputs, sides, strict=True) for c in between(*side, e)
                ]
                if step := self.parts.zero(call, k, sides, letters):
                    says = [equal(inputs[k], 0), *inside[: 2 * k], *inside[2 * k + 2 :]]
                    if (used := letters.shown(says, "the inputs of the part")) is not None:
                        at = dict(zip(coordinates("u", len(inputs)), call.args, strict=False))
                        self.reasons += [*used, step.at(at)]
                        return True
        return False

    def _by_contract(self, call: Any, contract: Contract, values: dict[Any, Any]) -> Any:
        """The letter for a call, if its inputs are shown to lie in the contract's box."""

        def at(e: Any) -> Any:
            return e.xreplace(values)

        inside = [c for u, side in contract.box.items() for c in between(*map(at, side), at(u))]
        starts = zip(contract.call.args, call.args, strict=True)
        ties = [equal(at(a), self.read(b)) for a, b in starts if tidy(at(a) - self.read(b)) != 0]
        if (used := self.letters.shown([*inside, *ties], "the inputs of the part")) is None:
            return None
        if INDEX in values and not values[INDEX].is_nonnegative:
            counted = Statement(
                self.letters.about([values[INDEX]]), (related(values[INDEX], "≥", 0),)
            )
            used.append(Use(settle(counted, name="the number of stages")))
        written = {u: self.letters.written(e) for u, e in values.items()}
        if any(map(functions.is_value, kernels(contract.exact))):
            values |= {u: self._named(at(u), side) for u, side in contract.box.items()}
        near = Near(
            None, at(contract.exact), (tidy(at(contract.error[0])), tidy(at(contract.error[1])))
        )
        span = contract.span and (tidy(at(contract.span[0])), tidy(at(contract.span[1])))
        self.reasons += [*used, *(step.at(written) for step in contract.steps)]
        if span is None:  # a user's lemma may give the error alone
            with suppress(NoValueError):
                reach = self.letters.span(near.exact)
                if (used := self.letters.shown(between(*reach, near.exact))) is not None:
                    self.reasons += used
                    span = tidy(reach[0] + near.error[0]), tidy(reach[1] + near.error[1])
        self.letters, v = self.letters.with_letter(call, span)
        self.near.append(replace(near, letter=v))
        return v
