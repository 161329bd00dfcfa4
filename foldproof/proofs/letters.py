"""Put plain letters for the hard parts of a formula, and guess its range and its pieces.

A step on a few letters is quick to check and easy to read. It is then used at the formulas.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import count, product
from typing import Any

import sympy

from foldproof.proofs.samples import NoValueError, Sample, samples
from foldproof.proofs.trusted.facts import between
from foldproof.proofs.trusted.steps import Condition, Defined, Relu, Step, Use, letter
from foldproof.proofs.writing import Reasons, accepted, conditions, show

Range = tuple[Any, Any]
KINKS = (Relu, sympy.Abs, sympy.Max, sympy.Min)
UNIT, SIGNED = (sympy.S.Zero, sympy.S.One), (-sympy.S.One, sympy.S.One)

_MAX_CORNERS = 3**5


@dataclass(frozen=True)
class Letters:
    """Conditions on inputs, parameters and letters, and the formulas that the letters stand for."""

    given: tuple[Any, ...]
    actual: dict[Any, Any] = field(default_factory=dict)

    @property
    def ranges(self) -> dict[Any, Range]:
        """Of the inputs and letters. A parameter has none, so that bounds are formulas in it."""
        lows, highs = (
            {c.lhs: c.rhs for c in self.given if type(c) is kind and is_variable(c.lhs)}
            for kind in (sympy.Ge, sympy.Le)
        )
        return {v: (low, highs[v]) for v, low in lows.items() if v in highs}

    def where(self, *more: Any) -> Letters:
        return replace(self, given=(*self.given, *more))

    def with_letter(self, formula: Any, span: Range | None, stem: str = "v") -> tuple[Letters, Any]:
        taken = self.actual.keys() | {s for c in self.given for s in c.free_symbols}
        new = next(v for k in count(1) if (v := letter(f"{stem}{k}")) not in taken)
        inside = between(*span, new) if span else ()
        return Letters((*self.given, *inside), self.actual | {new: formula}), new

    def with_range(self, v: Any, span: Range) -> Letters:
        others = (c for c in self.given if not (c.is_Relational and c.lhs == v))
        return replace(self, given=(*others, *between(*span, v)))

    def about(self, formulas: Iterable[Any]) -> tuple[Any, ...]:
        """The conditions that bear on the formulas, and no others."""
        plain = [c for c in self.given if not isinstance(c, Condition) and not c.has(Defined)]
        used = set().union(*(e.free_symbols for e in formulas))
        for _ in range(3):
            mine = (c for c in plain if c.is_Relational and c.lhs.is_Dummy and c.lhs in used)
            used = used.union(*(c.free_symbols for c in mine))
        return tuple(c for c in plain if c.free_symbols <= used)

    def points(self, *formulas: Any) -> list[Sample]:
        given = self.about(formulas)
        found = _samples(frozenset().union(*(e.free_symbols for e in (*formulas, *given))), given)
        if not found:
            raise NoValueError(*formulas)
        return found

    def seems(self, *says: Any) -> bool:
        """Whether conditions hold at the samples, where floats may miss by their rounding."""
        return all(point.nearly(c) for c in says for point in self.points(c))

    def step(self, says: Any, name: str = "", by: Reasons = ()) -> Step:
        says = conditions(says)
        return show(says, self.about(says), by, name)

    def use(self, step: Step) -> Use:
        """A step on letters, at the formulas that they stand for."""
        return step.at({v: e for v, e in self.actual.items() if v in step.symbols})

    def written(self, e: Any) -> Any:
        return e.xreplace(self.actual)

    def shown(self, says: Any, name: str = "") -> list[Use] | None:
        """The use of a step that says so, if it is accepted. A plain truth needs none."""
        says = [c for c in conditions(says) if not _is_plain(c)]
        with suppress(NoValueError):
            if not self.seems(*says):
                return None
        step = self.step(says, name)
        return [] if not says else [self.use(step)] if accepted(step) else None

    def extremes(self, values: Iterable[Any]) -> Range:
        """The least and the largest of some formulas in the parameters."""
        found = list(dict.fromkeys(map(tidy, values)))
        rows = [[point(e) for e in found] for point in self.points(*found)]
        lows, highs = ([found[k] for k in _winners(rows, choose)] for choose in (min, max))
        return sympy.Min(*lows, evaluate=False), sympy.Max(*highs, evaluate=False)

    def span(self, e: Any) -> Range:
        """The range of a formula, from the corners and middles of the box, or term by term."""
        e, ranges = tidy(e), self.ranges
        free = sorted(e.free_symbols & ranges.keys(), key=str)
        if not free:
            return e, e
        if 3 ** len(free) <= _MAX_CORNERS:
            sides = ((a, (a + b) / 2, b) for a, b in (ranges[v] for v in free))
            corners = [dict(zip(free, x, strict=True)) for x in product(*sides)]
            rows = [[point.moved(x)(e) for x in corners] for point in self.points(e)[::6]]
            best = (corners[k] for choose in (min, max) for k in _winners(rows, choose))
            low, high = self.extremes(end for x in best for end in self.span(at_point(e, x)))
            if self.seems(*between(low, high, e)):
                return low, high
        if not e.is_Add:
            raise NoValueError(e)
        lows, highs = zip(*map(self.span, e.args), strict=True)
        return tidy(sympy.Add(*lows)), tidy(sympy.Add(*highs))

    def boxes(self, formulas: Sequence[Any]) -> Iterator[tuple[Range, ...]]:
        """Boxes that seem to hold some formulas. A usual one is first, as its lemma is reused."""

        def usual(e: Any) -> Range:
            fitting = (side for side in (UNIT, SIGNED) if self.seems(*between(*side, e)))
            return next(fitting, None) or self.span(e)

        with suppress(NoValueError):
            yield (first := tuple(map(usual, formulas)))
            if (tight := tuple(map(self.span, formulas))) != first:
                yield tight

    def pieces(self, e: Any, along: Any = None) -> list[Any]:
        """The formulas with no kink, or none along one letter, that agree with it somewhere."""
        kinks = sorted((k for k in e.atoms(*KINKS) if along is None or k.has(along)), key=str)
        if not kinks:
            return [tidy(e)]
        points = self.points(e)
        # A point on a kink belongs to both sides, so it tells nothing.
        clear = [k for k in kinks if not all(_is_tie(k, point) for point in points)]
        points = [p for p in points if not any(_is_tie(k, p) for k in clear)] or points
        patterns = {tuple(_branch(k, point) for k in kinks) for point in points}
        return sorted(
            {tidy(_along(e, dict(zip(kinks, x, strict=True)))) for x in patterns}, key=str
        )

    def simplified(self, e: Any) -> Any:
        """The formula without the kinks that it seems not to meet."""
        if not e.has(*KINKS):
            return e
        with suppress(NoValueError):
            only, *others = self.pieces(e)
            if not others:
                return only
        return e.func(*map(self.simplified, e.args))


def _is_plain(c: Any) -> bool:
    return c is sympy.true or (c.is_Relational and c.lhs == c.rhs)


def is_variable(e: Any) -> bool:
    """Whether it is an input or a letter. A user's parameter is no Dummy."""
    return bool(e.is_Dummy)


@lru_cache(4096)
def tidy(e: Any) -> Any:
    """Multiplied out, with powers on the least base, and inside each function too."""
    e = sympy.S(e).replace(lambda p: p.is_Pow and p.base.is_Integer and p.base > 3, _least_base)
    inner = (x for x in kernels(e) if not isinstance(x, (*KINKS, Defined, sympy.Piecewise)))
    e = e.xreplace({x: x.func(*map(tidy, x.args)) for x in inner})
    kept = {node: sympy.Dummy() for node in kernels(e) if not _is_quotient(node)}
    masked = e.xreplace(kept)
    masked = sympy.cancel(masked) if any(map(_is_quotient, kernels(masked))) else masked
    return sympy.expand(masked).xreplace({d: node for node, d in kept.items()})


def _is_quotient(e: Any) -> bool:
    """Whether it is 1/(b − a), or the like in the parameters."""
    fixed = e.free_symbols and not any(map(is_variable, e.free_symbols))
    return bool(fixed and e.is_Pow and e.exp.is_Integer and e.base.is_polynomial())


def _least_base(power: Any) -> Any:
    base, times = sympy.perfect_power(int(power.base)) or (power.base, 1)
    return sympy.Pow(base, times * power.exp)


def kernels(e: Any) -> Iterator[Any]:
    """The largest parts that are no polynomials in the symbols and in their powers."""
    if e.is_Add or e.is_Mul or (e.is_Pow and (e.base.is_Atom or is_natural(e.exp))):
        for arg in e.args:
            yield from kernels(arg)
    elif not e.is_Atom:
        yield e


def is_natural(e: Any) -> bool:
    return bool(e.is_Integer and e >= 0)


def _winners(rows: Sequence[Sequence[Any]], choose: Any) -> list[int]:
    """A column that is extreme in every row, or else one for each row."""
    each = [{k for k, x in enumerate(row) if x == best} for row in rows for best in [choose(row)]]
    always = set.intersection(*each)
    return [min(always)] if always else sorted({*map(min, each)})


def at_point(e: Any, corner: dict[Any, Any]) -> Any:
    """A formula at some values, with the units worked out whose sign that fixes."""
    return tidy(e.xreplace(corner).replace(Relu, lambda u: sympy.Max(tidy(u), 0)))


def _options(kink: Any) -> Sequence[Any]:
    (u, *rest) = kink.args
    return kink.args if rest else (u, sympy.S.Zero if isinstance(kink, Relu) else -u)


def _is_tie(kink: Any, point: Sample) -> bool:
    return [point(u) for u in _options(kink)].count(point(kink)) > 1


def _branch(kink: Any, point: Sample) -> int:
    return [point(u) for u in _options(kink)].index(point(kink))


def _along(e: Any, branches: dict[Any, int]) -> Any:
    if e in branches:
        return _along(_options(e)[branches[e]], branches)
    return e.func(*(_along(arg, branches) for arg in e.args)) if e.has(*branches) else e


@lru_cache(256)
def _samples(symbols: frozenset[Any], given: tuple[Any, ...]) -> list[Sample]:
    return samples(symbols, given, 48)
