"""Write out a series on one cell of its knots.

Once the cell of the input is fixed, all but a few terms lie wholly before it or wholly after it.
There each unit has a known sign, so the term vanishes or is linear, and its sum has a closed form.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import sympy
from sympy.concrete.gosper import gosper_term

from foldproof.proofs import functions
from foldproof.proofs.letters import KINKS, UNIT, Letters, at_point, is_variable, kernels, tidy
from foldproof.proofs.parts import Estimate, Parts
from foldproof.proofs.samples import NoValueError
from foldproof.proofs.trusted.checker import RejectedError
from foldproof.proofs.trusted.facts import between
from foldproof.proofs.trusted.statements import related
from foldproof.proofs.trusted.steps import INDEX, Defined, Relu, Statement, Step, Use, equal, letter
from foldproof.proofs.writing import (
    body,
    calls,
    checked,
    collected,
    induction,
    inner_calls,
    next_turn,
    show,
    stated,
    substituted,
    unfolded,
)

_MAX_SHIFT = 6
_MAX_SPLITS = 10
_NO_CELLS = "no short formula e was found for this series, whose knots are not those of the cells"
_NO_SUM = "the terms of a series must vanish away from the input, or have a closed sum"


@dataclass(frozen=True)
class Cell:
    """The input x where position(x) = j + θ, for a whole j in `span` and θ in [0, 1]."""

    x: Any
    position: Any
    interval: tuple[Any, Any]
    j: Any
    theta: Any
    span: tuple[Any, Any]

    def at(self, place: Any) -> Any:
        """The input at a position."""
        offset, rate = tidy(self.position.xreplace({self.x: 0})), tidy(self.position.diff(self.x))
        return tidy(-offset / rate) + place / sympy.factor(rate)

    @property
    def point(self) -> Any:
        return self.at(self.j + self.theta)

    @property
    def hats(self) -> list[tuple[Any, Any]]:
        """Each end, with its weight in the mean that gives the input."""
        return [(self.at(self.j), 1 - self.theta), (self.at(self.j + 1), self.theta)]


OnCells = Callable[[Statement, Sequence[Cell]], Step]


class _UndecidedError(Exception):
    """Whether a term exists depends on the cell, or on the parameters."""


def is_series(call: Any) -> bool:
    return bool(call.definition.following) and call.func.__name__ == "S"


def opened(says: Sequence[Any]) -> tuple[list[Any], list[Use]]:
    """The conditions with the parts unfolded that hold a series, and the definitions used."""
    used = []
    while holders := [
        c
        for c in calls(says)
        if not c.definition.following and any(map(is_series, inner_calls(c, False)))
    ]:
        used.append(unfolded(holders[-1]))
        says = [substituted(c, {holders[-1]: body(holders[-1])}) for c in says]
    return list(says), used


def by_cells(goal: Statement, name: str, parts: Parts, prove: OnCells) -> Step:
    """Prove a goal on each cell, where `prove` gets it with no series left."""
    says, definitions = opened(goal.says)
    cells = list(_cells(says, goal))
    letters = Letters(goal.given)

    def cases(now: Sequence[Cell], more: tuple[Any, ...], splits: int) -> Iterator[Use]:
        moved = {cell.x: cell.point for cell in now}
        given = [substituted(c, moved) for c in goal.given if not _is_implied(c, cells)]
        given += [c for cell in now for c in between(*UNIT, cell.theta)]
        given += [c for cell in now for c in between(*cell.span, cell.j) if c.lhs != c.rhs]
        here = Letters((*given, *more))
        try:
            here.points(*(c for c in here.given if c.is_Relational and not c.has(Defined)))
            step = _on_cell([substituted(c, moved) for c in says], here.given, now, parts, prove)
        except NoValueError:  # no cell is left in this case, as the last step will see
            return
        except _UndecidedError as error:
            if splits == _MAX_SPLITS:
                raise RejectedError(show(error.args, given), "too many cells are special") from None
            for cut, condition in _split(now, error.args[0], here):
                yield from cases(cut, (*more, *condition), splits + 1)
            return
        yield step.at({cell.theta: cell.position - cell.j for cell in now})

    inside = [
        c for x in cells for c in (*between(*x.span, x.j), *between(x.j, x.j + 1, x.position))
    ]
    by = [*definitions, *cases(cells, (), 0), *functions.symmetries(stated(goal))]
    every = collected(goal.says, (*goal.given, *inside), by, "the bound on each cell")
    chosen = {x.j: sympy.Min(sympy.floor(x.position), x.span[1], evaluate=False) for x in cells}
    placed = [
        letters.step(
            [substituted(c, chosen) for c in inside if c.has(x.j)], "the input lies in a cell"
        )
        for x in cells
    ]
    return collected(goal.says, goal.given, [*placed, every.at(chosen)], name)


def interpolated(call: Any, letters: Letters) -> Iterator[tuple[Any, Any]]:
    """The function whose values a series of hats may take at its knots, and its error."""
    k, (x,) = _index(0), letters.ranges
    for place in _kinks(call):
        exact = at_point(_terms(call, k)[call.part], {k: place})
        if exact != 0 and not exact.has(Defined, *KINKS):
            width = abs(1 / place.diff(x))
            for order, share in ((2, 8), (1, 2)):
                for size in functions.steepness(exact, order, x, letters):
                    yield exact, size * width**order / share


def _is_implied(c: Any, cells: Sequence[Cell]) -> bool:
    """Whether it says that an input is inside an end of its range at which a cell ends."""
    ends = (x.position.xreplace({x.x: c.rhs}) for x in cells if c.is_Relational and c.lhs == x.x)
    return any(
        tidy(end).is_integer and c.rhs in (y for x in cells for y in x.interval) for end in ends
    )


def _cells(says: Sequence[Any], goal: Statement) -> Iterator[Cell]:
    letters = Letters(goal.given)
    grids: dict[Any, list[Any]] = {}
    for call in _nested([call for call in calls(says) if is_series(call)]):
        places = [p for p in _kinks(call) if len(p.free_symbols & letters.ranges.keys()) == 1]
        if not places:
            reason = "the kinks of a series must lie at even steps along one input of a Box"
            raise RejectedError(show(goal.says, goal.given), reason)
        (x,) = places[0].free_symbols & letters.ranges.keys()
        grids.setdefault(x, []).append(places[0])
    for k, (x, places) in enumerate(grids.items(), start=1):
        point, (low, high) = letters.points(*places)[-1], letters.ranges[x]
        place = min(places, key=lambda p: abs(point(p.diff(x))))
        place = place if point(place.diff(x)) > 0 else -place
        start = tidy(place.xreplace({x: low}))
        place = tidy(place - (start if start.is_integer else start.as_coeff_Add()[0]))
        first, last = (tidy(place.xreplace({x: end})) for end in (low, high))
        span, mark = (sympy.floor(first), sympy.ceiling(last) - 1), k if len(grids) > 1 else ""
        j = letter(f"j{mark}", integer=True, **{"nonnegative": True} if first == 0 else {})
        yield Cell(x, place, (low, high), j, letter(f"θ{mark}"), span)


def _nested(series: Sequence[Any], depth: int = 0) -> Iterator[Any]:
    for call in series:
        yield call
        inner = calls(_terms(call, _index(depth)))
        yield from _nested([c for c in inner if is_series(c)], depth + 1)


def _index(depth: int) -> Any:
    return letter("kl"[depth] if depth < 2 else f"l{depth}", integer=True, nonnegative=True)


def _terms(call: Any, index: Any) -> list[Any]:
    made = call.definition
    values = made.at(call) | {INDEX: index} | {s: 0 for s, _, _ in made.earlier}
    return [e.xreplace(values) for e in made.following]


def _kinks(call: Any) -> list[Any]:
    """For each unit that moves evenly with the index, the index at which it switches."""
    k = sympy.Dummy(integer=True, nonnegative=True)

    def units(terms: Sequence[Any]) -> Iterator[Any]:
        yield from (unit.args[0] for e in terms for unit in sorted(e.atoms(Relu), key=str))
        for inner in filter(is_series, calls(terms)):
            yield from units(_terms(inner, sympy.S.Zero))

    found = []
    for u in (tidy(u) for u in units(_terms(call, k)) if u.has(k) and not u.has(Relu, Defined)):
        varying = [v for v in u.free_symbols if is_variable(v)]
        if not any(x.has(*varying) for x in kernels(u)) and not u.diff(k).has(*varying):
            found.append(tidy(sympy.cancel(k - u / u.diff(k))))
    return list(dict.fromkeys(found))


def _split(
    cells: Sequence[Cell], c: Any, letters: Letters
) -> Iterator[tuple[list[Cell], list[Any]]]:
    """Set apart the cell at the end where the condition fails, or else try it both ways."""
    cell = next((x for x in cells if x.j.is_Dummy and c.has(x.j)), None)
    if cell is None:
        yield from ((list(cells), [way]) for way in (c, _negated(c)))
        return
    (low, high), some = cell.span, related(cell.span[1], "≥", cell.span[0])
    fails_low = not letters.seems(substituted(c, {cell.j: low}))
    end, rest = (low, (low + 1, high)) if fails_low else (high, (low, high - 1))
    for part, more in (
        (replace(cell, j=end, span=(end, end)), [some]),
        (replace(cell, span=rest), []),
    ):
        yield [part if x is cell else x for x in cells], more


def _negated(c: Any) -> Any:
    """For whole numbers, a ≥ b fails where b − 1 ≥ a."""
    return related(c.rhs - 1, "≥", c.lhs)


def _on_cell(
    says: Sequence[Any], given: tuple[Any, ...], cells: Sequence[Cell], parts: Parts, prove: OnCells
) -> Step:
    says_here, sums = _Summer(parts, cells).written(says, given, 0)
    flat = prove(Statement(given, tuple(says_here)), cells)
    return collected(says, given, [flat, *sums], "the bound at one place in a cell")


@dataclass(frozen=True)
class _Summer:
    parts: Parts
    cells: Sequence[Cell]

    def written(
        self, formulas: Sequence[Any], given: tuple[Any, ...], depth: int
    ) -> tuple[list[Any], list[Step]]:
        """The formulas with each series written out, and the steps that say so."""
        firsts = (c.definition.functions[0](*c.args) for c in calls(formulas) if is_series(c))
        steps = [self._sum(call, given, depth) for call in dict.fromkeys(firsts)]
        values = {c.lhs: c.rhs for step in steps for c in step.says}
        return [substituted(e, values) for e in formulas], steps

    def _sum(self, call: Any, given: tuple[Any, ...], depth: int) -> Step:
        places = [
            tidy(place.xreplace({cell.theta: end}))
            for place in _kinks(call)
            for cell in self.cells
            for end in UNIT
            if {v for v in place.free_symbols if is_variable(v)} - {cell.j} == {cell.theta}
        ]
        offsets = [x for x in (place - places[0] for place in places) if x.is_number]
        unmatched = RejectedError(show(equal(call, letter("e")), given), _NO_CELLS)
        if not places:
            raise unmatched
        first = sympy.floor(places[0] + min(offsets)) + 1
        last = sympy.ceiling(places[0] + max(offsets)) - 1
        failures = []
        # A unit in a later layer may switch further out.
        for margin in range(3) if (last - first).is_Integer else ():
            try:
                return self._around(call, first - margin, last + margin, given, depth)
            except RejectedError as failure:
                if failure.reason != _NO_SUM:
                    raise
                failures.append(failure)
        raise failures[0] if failures else unmatched

    def _around(self, call: Any, first: Any, last: Any, given: tuple[Any, ...], depth: int) -> Step:
        """The sum, where only the terms from `first` to `last` may have a kink in the cell."""
        letters, count, k = Letters(given), call.args[0], _index(depth)

        def holds(a: Any, b: Any) -> bool:
            a = sympy.S(a)
            c = related(a, "≥", b)
            if (a - b).is_number:
                return bool(a - b >= 0)
            if letters.shown(c) is None and letters.shown(_negated(c)) is None:
                raise _UndecidedError(c)
            return letters.seems(c)

        def sums(i: Any) -> list[Any]:
            return [f(i, *call.args[1:]) for f in call.definition.functions]

        near = [
            a for n in range(last - first + 1) if holds(a := first + n, 0) and holds(count - 1, a)
        ]
        start = (
            near[0]
            if near
            else 0
            if not holds(first, 0)
            else first
            if holds(count, first)
            else count
        )
        stop = start + len(near)
        totals: list[Any] = [0] * len(sums(0))
        by: list[Any] = [unfolded(call)]
        # The first term may have a formula of its own, so it too is written out.
        is_special = any(e.has(sympy.Piecewise) for e in _terms(call, k))
        skipped = int(is_special and holds(start, 1))
        near = [sympy.S.Zero] * skipped + near
        for low, high in ((skipped, start), (stop, count)):
            if tidy(high - low) != 0:
                stretch = (*given, related(k, "≥", low), related(k, "≤", high - 1))
                partial, lemma = self._closed(call, stretch, depth)
                gains = [tidy(e.xreplace({k: low + k}) - e.xreplace({k: low})) for e in partial]
                says = [
                    equal(a, b + c) for a, b, c in zip(sums(low + k), sums(low), gains, strict=True)
                ]
                reasons = [next_turn(sums(low + k)[0]), *(x.at({k: low + k}) for x in lemma)]
                even = functions.symmetries([*gains, *_terms(call, low + k)])
                title = (
                    f"the terms {'after' if high is count and low is stop else 'before'} the cell"
                )
                within = (*given, related(k, "≤", high - low))
                by.append(
                    checked(
                        induction(k, says, within, base=even, by=[*reasons, *even], name=title)
                    ).at({k: high - low})
                )
                totals = [
                    a + b.xreplace({k: high - low}) for a, b in zip(totals, gains, strict=True)
                ]
                by += functions.symmetries([x.xreplace({k: low}) for x in _terms(call, k)])
        for a in near:
            terms, inner = self.written(_terms(call, a), given, depth + 1)
            totals = list(map(sympy.Add, totals, terms))
            by += [next_turn(sums(a)[0]), *inner, *functions.symmetries(terms)]
        return collected(list(map(equal, sums(count), totals)), given, by, "the sum on a cell")

    def _closed(
        self, call: Any, given: tuple[Any, ...], depth: int
    ) -> tuple[list[Any], list[Step]]:
        """Formulas whose differences are the terms on a stretch, and the step that gives those."""
        k = _index(depth)
        terms = _terms(call, k)
        try:
            Letters(given).points(k, *given[-2:])
        except NoValueError:  # the stretch is empty, as the induction will see
            return [sympy.S.Zero] * len(terms), []
        written, inner = self.written(terms, given, depth + 1)
        estimate = Estimate.under(self.parts, given)
        plain = [
            estimate.letters.written(e) for e in [estimate.plain(estimate.read(e)) for e in written]
        ]
        says = list(map(equal, terms, plain))
        partial = [_antidifference(tidy(e), k) for e in plain]
        if None in partial:
            raise RejectedError(show(says, given), _NO_SUM)
        return partial, [
            collected(says, given, [*inner, *estimate.reasons], "a term away from the cell")
        ]


def _antidifference(term: Any, k: Any) -> Any:
    """A formula F with F(k + 1) − F(k) = term, or None."""

    def shifted(e: Any, by: int) -> Any:
        return tidy(e.xreplace({k: k + by}))

    def kernel(product: Any) -> Any:
        return sympy.Mul(
            *(x for x in sympy.Mul.make_args(product) if x.has(k) and not x.is_polynomial(k))
        )

    if any(node.has(k) for node in term.atoms(Defined, *KINKS)):
        return None
    total = sympy.S.Zero
    # Telescope: move each value of a function down, to the value before it.
    while True:
        present = {kernel(x) for x in sympy.Add.make_args(term)}
        lower = {x: {kernel(shifted(x, -n)) for n in range(1, _MAX_SHIFT)} - {x} for x in present}
        movable = sympy.Add(*(x for x in sympy.Add.make_args(term) if lower[kernel(x)] & present))
        if movable == 0:
            break
        total, term = total + shifted(movable, -1), tidy(term - movable + shifted(movable, -1))
    for product in sympy.Add.make_args(term) if term != 0 else ():
        constant, varying = product.as_independent(k, as_Add=False)
        ratio = None
        with suppress(sympy.PolynomialError):
            ratio = gosper_term(varying, k) if varying.has(k) else k
        if ratio is None:
            return None
        total += constant * sympy.cancel(ratio * varying)
    return tidy(total)
