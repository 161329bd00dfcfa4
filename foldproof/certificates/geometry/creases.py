"""Piecewise linear functions in an exact normal form, in which equal creases cancel.

Since relu(p) = (p + |p|)/2, every unit of a network is an affine form in the inputs and in
absolute values |p| of earlier such forms. So is a formula made of abs, min and max. Each |p| gets
one number, whatever multiple of p it came from.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from flint import fmpq

from foldproof.network import Network
from foldproof.network.precise import IntegerLayer
from foldproof.numbers.budget import Budget, GiveUpError, give_up
from foldproof.numbers.exact import to_fmpq
from foldproof.numbers.spans import ONE, ZERO, Span
from foldproof.targets import Formula
from foldproof.targets.formula import FLOATS

T = TypeVar("T")

Affine = dict[int, fmpq]
"""Coefficients: the constant at CONSTANT, then the inputs from 0 on, then the absolute values."""
CONSTANT = -1
Key = tuple[tuple[int, int, int], ...]
HALF = ONE / 2


class RationalUnit(NamedTuple):
    """A unit's weights, each with the unit that it reads, and its bias."""

    weights: list[tuple[fmpq, int]]
    bias: fmpq


class RationalLayer(NamedTuple):
    """A layer with rational weights."""

    rows: list[RationalUnit]
    relu: bool


class Algebra(Protocol[T]):
    """Some way to hold piecewise linear functions."""

    def sum(self, terms: Iterable[tuple[fmpq, T]], constant: fmpq = ZERO) -> T: ...

    def relu(self, value: T) -> T: ...


def rational_layers(network: Network) -> list[RationalLayer]:
    """The true weights if they are rational, as `IntegerLayer` reads them."""
    layers = []
    for layer in map(IntegerLayer.of, network.layers):
        weights = [fmpq(w, layer.unit) for w in layer.data]
        terms = list(zip(weights, layer.pattern.indices.tolist(), strict=True))
        spans = zip(pairwise(layer.pattern.indptr), layer.bias, strict=True)
        units = [RationalUnit(terms[a:b], fmpq(c, layer.unit)) for (a, b), c in spans]
        layers.append(RationalLayer(units, layer.relu))
    return layers


def run_layers(
    layers: list[RationalLayer], algebra: Algebra[T], values: list[T], budget: Budget
) -> list[T]:
    for rows, relu in layers:
        before, values = values, []
        for weights, bias in rows:
            budget.check()
            value = algebra.sum([(w, before[i]) for w, i in weights], bias)
            values.append(algebra.relu(value) if relu else value)
    return values


class _Value(NamedTuple, Generic[T]):
    """A part of a formula, with its value as a number if it has no variable."""

    function: T
    number: fmpq | None = None


def run_formula(formula: Formula, algebra: Algebra[T], inputs: Sequence[T]) -> T:
    """Gives up unless the formula is piecewise linear with rational coefficients."""

    def number(value: Any) -> _Value[T]:
        return _Value(algebra.sum([], to_fmpq(value)), to_fmpq(value))

    def combined(*terms: tuple[fmpq, _Value[T]]) -> _Value[T]:
        if all(value.number is not None for _, value in terms):
            return number(sum(c * value.number for c, value in terms))
        return _Value(algebra.sum([(c, value.function) for c, value in terms]))

    def relu(a: _Value[T]) -> _Value[T]:
        return _Value(algebra.relu(a.function)) if a.number is None else number(max(a.number, ZERO))

    def times(a: _Value[T], b: _Value[T]) -> _Value[T]:
        a, b = (b, a) if a.number is None else (a, b)
        return give_up() if a.number is None else combined((a.number, b))

    def excess(a: _Value[T], b: _Value[T]) -> _Value[T]:
        return relu(combined((ONE, a), (-ONE, b)))

    arithmetic: dict[str, Callable[..., Any]] = dict.fromkeys(FLOATS, give_up) | {
        "number": number,
        "+": lambda a, b: combined((ONE, a), (ONE, b)),
        "-": lambda a, b: combined((ONE, a), (-ONE, b)),
        "neg": lambda a: combined((-ONE, a)),
        "*": times,
        "/": lambda a, b: combined((1 / b.number, a)) if b.number else give_up(),
        "whole_power": lambda a, power: a if power == 1 else give_up(),
        "relu": relu,
        "abs": lambda a: combined((2 * ONE, relu(a)), (-ONE, a)),
        "max": lambda a, b: combined((ONE, b), (ONE, excess(a, b))),
        "min": lambda a, b: combined((ONE, a), (-ONE, excess(a, b))),
    }
    values = {f"x{i}": _Value(x) for i, x in enumerate(inputs, start=1)}
    return formula.evaluate(arithmetic, values).function


class _Nothing:
    def sum(self, terms: object, constant: fmpq = ZERO) -> None:
        return None

    def relu(self, value: None) -> None:
        return None


def is_piecewise_linear(formula: Formula | None, inputs: int) -> bool:
    with suppress(GiveUpError):
        if formula is not None:
            run_formula(formula, _Nothing(), [None] * inputs)
            return True
    return False


class Creased(NamedTuple):
    """An affine form in creases, and rough bounds on its values."""

    form: Affine
    span: Span


class Creases:
    """The absolute values met so far. `arguments[k]` is the p of |p| number k."""

    def __init__(self, sides: Sequence[tuple[Any, Any]]) -> None:
        self.inputs = [
            Creased({CONSTANT: to_fmpq(lo)} if lo == hi else {i: ONE}, Span.of(lo, hi))
            for i, (lo, hi) in enumerate(sides)
        ]
        self.arguments: dict[int, Affine] = {}
        self._numbers: dict[Key, int] = {}

    def sum(self, terms: Iterable[tuple[fmpq, Creased]], constant: fmpq = ZERO) -> Creased:
        form: Affine = {CONSTANT: constant}
        span = Span(constant, constant)
        for weight, function in terms:
            for k, c in function.form.items():
                form[k] = form.get(k, ZERO) + weight * c
            span += function.span * weight
        return Creased({k: c for k, c in form.items() if c}, span)

    def relu(self, value: Creased) -> Creased:
        form, span = value
        if span.lo >= 0:
            return value
        if span.hi <= 0:
            return self.sum([])
        if not form.keys() - {CONSTANT}:
            return self.sum([], max(form.get(CONSTANT, ZERO), ZERO))
        crease = {self.number(form): abs(form[max(form)]) * HALF}
        return Creased({k: c * HALF for k, c in form.items()} | crease, span.relu())

    def number(self, form: Affine) -> int:
        """The number of |form|, up to a factor."""
        key = normal_key(form)
        number = self._numbers.setdefault(key, len(self.inputs) + len(self._numbers))
        if number not in self.arguments:
            self.arguments[number] = {k: fmpq(p, q) for k, p, q in key}
        return number

    def needed(self, form: Affine) -> list[int]:
        """The absolute values that a form depends on, in the order in which they were met."""
        found = set(form)
        for number in reversed(self.arguments):
            if number in found:
                found |= self.arguments[number].keys()
        return sorted(found & self.arguments.keys())


def error_form(
    g: Network, formula: Formula | None, sides: Sequence[tuple[Any, Any]], budget: Budget
) -> tuple[Creases, Affine]:
    """g − formula on a box, for a piecewise linear formula."""
    assert formula
    creases = Creases(sides)
    (network,) = run_layers(rational_layers(g), creases, creases.inputs, budget)
    target = run_formula(formula, creases, creases.inputs)
    return creases, creases.sum([(ONE, network), (-ONE, target)]).form


def normal_key(form: Affine) -> Key:
    """The form divided by its last coefficient, in integers. Its multiples have the same key."""
    lead = form[max(form)] if form else ONE
    return tuple((k, int(c.p), int(c.q)) for k in sorted(form) for c in [form[k] / lead])
