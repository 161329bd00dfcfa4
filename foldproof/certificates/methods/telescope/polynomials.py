"""Polynomials in the inputs and in error symbols, each plus an interval for what was left out.

An error symbol stands for a function of the inputs of which only the range is known. Using one
symbol for one function lets its contributions cancel, as they do in (x + y)² − (x − y)².
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import mul

from flint import fmpq, fmpq_poly

from foldproof.numbers.budget import GiveUpError
from foldproof.numbers.spans import ONE, ZERO, Span, polynomial_range, shortened

Monomial = tuple[int, ...]
"""The numbers of its variables in rising order, each repeated as often as its power."""
Terms = dict[Monomial, fmpq]

_NO_REST = Span()
_MAX_PRODUCTS = 200_000
_MAX_TERMS = 400
_MAX_DEGREE = 100
_CASES = 6
"""Variables that a range may follow to both of their ends, one inside the other."""


class Variables:
    """The range of each variable: first the inputs, then the error symbols made so far."""

    def __init__(self, sides: Sequence[Span], bits: int) -> None:
        self.spans, self.inputs, self.bits = list(sides), len(sides), bits
        self._ranges: dict[Monomial, Span] = {}

    def constant(self, value: fmpq | Span) -> TaylorModel:
        if isinstance(value, Span):
            return TaylorModel(self, {}, value)
        return TaylorModel(self, {(): value} if value else {})

    def input(self, axis: int) -> TaylorModel:
        return TaylorModel(self, {(axis,): ONE})

    def symbol(self, span: Span) -> TaylorModel:
        """A new error symbol."""
        self.spans.append(span.shortened(self.bits))
        return TaylorModel(self, {(len(self.spans) - 1,): ONE})

    def range(self, monomial: Monomial) -> Span:
        if monomial not in self._ranges:
            powers = (self.spans[variable] ** n for variable, n in Counter(monomial).items())
            self._ranges[monomial] = reduce(mul, powers, Span(ONE, ONE))
        return self._ranges[monomial]


@dataclass(frozen=True, eq=False)
class TaylorModel:
    """A function that differs from the sum of `terms` by a number in `rest`, at every input."""

    variables: Variables
    terms: Terms
    rest: Span = _NO_REST

    def __add__(self, other: TaylorModel) -> TaylorModel:
        terms = dict(self.terms)
        for monomial, c in other.terms.items():
            terms[monomial] = terms.get(monomial, ZERO) + c
        return TaylorModel(self.variables, _nonzero(terms), self.rest + other.rest)

    def __neg__(self) -> TaylorModel:
        return self.times(-ONE)

    def __sub__(self, other: TaylorModel) -> TaylorModel:
        return self + -other

    def __mul__(self, other: TaylorModel) -> TaylorModel:
        if len(self.terms) * len(other.terms) > _MAX_PRODUCTS:
            raise GiveUpError
        terms: Terms = {}
        for first, a in self.terms.items():
            for second, b in other.terms.items():
                monomial = tuple(sorted(first + second))
                terms[monomial] = terms.get(monomial, ZERO) + a * b
        rest = self.rest * other.rest
        for one, another in ((self, other), (other, self)):
            if one.rest.magnitude:
                rest += one.rest * another._without_rest.range
        return TaylorModel(self.variables, _nonzero(terms), rest)

    def times(self, factor: fmpq) -> TaylorModel:
        terms = {monomial: c * factor for monomial, c in self.terms.items()}
        return TaylorModel(self.variables, _nonzero(terms), self.rest * factor)

    def put_into(self, coefficients: Sequence[fmpq]) -> TaylorModel:
        """Σ coefficients[k]·self^k, pruned as it grows."""
        total = self.variables.constant(ZERO)
        for c in reversed(coefficients):
            total = (total * self).pruned(ZERO) + self.variables.constant(c)
        return total

    def range_on(self, side: Span) -> Span:
        """The values of `ideal` on an interval, if there is one input."""
        return polynomial_range(univariate(self.ideal.terms), side.lo, side.hi)

    def pruned(self, negligible: fmpq) -> TaylorModel:
        """With small terms moved to `rest`, and long coefficients rounded."""
        spans, bits = self._spans, self.variables.bits
        if len(spans) > _MAX_TERMS:
            negligible = max(negligible, sorted(s.magnitude for s in spans.values())[-_MAX_TERMS])
        terms, rest = {}, self.rest
        for monomial, c in self.terms.items():
            kept = shortened(c, bits) if spans[monomial].magnitude > negligible else ZERO
            if kept != c:
                rest += spans[monomial] * (1 - kept / c)
            terms[monomial] = kept
        return TaylorModel(self.variables, _nonzero(terms), rest.shortened(bits))

    def named(self) -> TaylorModel:
        """The same function, with an error symbol in the place of `rest`."""
        if not self.rest.magnitude:
            return self
        return self._without_rest + self.variables.symbol(self.rest)

    @cached_property
    def ideal(self) -> TaylorModel:
        """The terms in the inputs alone."""
        return TaylorModel(self.variables, self._by_symbols.get((), {}))

    @cached_property
    def error(self) -> Span:
        """Enclose the difference from `ideal`."""
        plain, centred, centre = self.rest, self.rest, self.variables.constant(ZERO)
        for symbols, factor in self._by_symbols.items():
            if symbols:
                size, span = _range(self.variables, factor), self.variables.range(symbols)
                plain += size * span
                # Two errors of one sign that are subtracted have no more effect than one.
                centred += size * Span.within(span.width / 2)
                centre += TaylorModel(self.variables, factor).times(span.mid)
        return plain.meet(centred + centre.ideal_range)

    @cached_property
    def ideal_range(self) -> Span:
        return _range(self.variables, self.ideal.terms)

    @property
    def range(self) -> Span:
        return self.ideal_range + self.error

    def derivative(self, axis: int) -> TaylorModel:
        """The derivative of `ideal`."""
        terms = {
            _without(monomial, axis): c * monomial.count(axis)
            for monomial, c in self.ideal.terms.items()
            if axis in monomial
        }
        return TaylorModel(self.variables, terms)

    @cached_property
    def _without_rest(self) -> TaylorModel:
        return TaylorModel(self.variables, self.terms)

    @cached_property
    def _spans(self) -> dict[Monomial, Span]:
        return {monomial: self.variables.range(monomial) * c for monomial, c in self.terms.items()}

    @cached_property
    def _by_symbols(self) -> dict[Monomial, Terms]:
        """For each product of error symbols, the polynomial in the inputs that multiplies it."""
        groups: dict[Monomial, Terms] = defaultdict(dict)
        for monomial, c in self.terms.items():
            cut = sum(variable < self.variables.inputs for variable in monomial)
            groups[monomial[cut:]][monomial[:cut]] = c
        return groups


def univariate(terms: Terms) -> fmpq_poly:
    """Terms that have only one variable, as a polynomial of FLINT."""
    powers = {len(monomial): c for monomial, c in terms.items()}
    return fmpq_poly([powers.get(k, ZERO) for k in range(max(powers, default=0) + 1)])


def _range(variables: Variables, terms: Terms, cases: int = _CASES) -> Span:
    """Term by term, but sharply for one variable and for variables that enter linearly."""
    uses = Counter(variable for monomial in terms for variable in set(monomial))
    if len(uses) == 1 and max(map(len, terms)) <= _MAX_DEGREE:
        side = variables.spans[next(iter(uses))]
        return polynomial_range(univariate(terms), side.lo, side.hi)
    for variable, count in uses.most_common() if cases else ():
        if count > 1 and all(monomial.count(variable) < 2 for monomial in terms):
            side = variables.spans[variable]
            low, high = (
                _range(variables, _fixed(terms, variable, end), cases - 1)
                for end in (side.lo, side.hi)
            )
            return low.hull(high)
    return sum((variables.range(monomial) * c for monomial, c in terms.items()), Span())


def _fixed(terms: Terms, variable: int, value: fmpq) -> Terms:
    """The terms with a value put in for a variable that enters them linearly."""
    result: Terms = {}
    for monomial, c in terms.items():
        if variable in monomial:
            monomial, c = _without(monomial, variable), c * value
        result[monomial] = result.get(monomial, ZERO) + c
    return _nonzero(result)


def _without(monomial: Monomial, variable: int) -> Monomial:
    place = monomial.index(variable)
    return monomial[:place] + monomial[place + 1 :]


def _nonzero(terms: Terms) -> Terms:
    return {monomial: c for monomial, c in terms.items() if c}
