"""Find what stays true from one stage of a `repeat` to the next, and prove it by induction.

Equations are guessed by linear algebra on exact trajectories: which polynomials of degree 2 in
the state and the input, with coefficients in powers of b^i, vanish on all of them? Bounds are read
off the same trajectories. Guesses that do not pass from i to i + 1 are dropped.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache
from itertools import chain, combinations_with_replacement, permutations, product
from typing import Any

import sympy
from flint import fmpq, fmpq_mat

from foldproof.proofs.letters import Letters
from foldproof.proofs.samples import NoValueError, Number, Sample, samples, trajectory
from foldproof.proofs.trusted.checker import RejectedError, check
from foldproof.proofs.trusted.facts import coordinates
from foldproof.proofs.trusted.statements import related
from foldproof.proofs.trusted.steps import INDEX, Statement, Step, Use, equal, letter
from foldproof.proofs.writing import (
    Prove,
    Reason,
    accepted,
    body,
    checked,
    collected,
    conditions,
    induction,
    inner_calls,
    next_turn,
    show,
    substituted,
    unfolded,
)

Invariant = Callable[..., Any]

_TURNS = 9
_POWERS = 5
_MAX_COLUMNS = 300
_MAX_TERMS = 12


@dataclass(frozen=True)
class Runs:
    """A recursion, started from `arguments`, which are formulas in symbols that meet `given`."""

    made: Any
    arguments: tuple[Any, ...]
    given: tuple[Any, ...]

    def state(self, i: Any = INDEX) -> list[Any]:
        return [f(i, *self.arguments) for f in self.made.functions]

    @property
    def symbols(self) -> list[Any]:
        return sorted(set().union(*(e.free_symbols for e in self.arguments)), key=str)


def generalised(call: Any, points: Sequence[Sample]) -> tuple[Runs, dict[Any, Any]]:
    """The runs from every start like this call's, and the values that give the call itself."""
    made, count = call.definition, len(call.definition.variables)
    start = call.args[1 : 1 + count]
    rows = [[Fraction(1), *(Fraction(point(e)) for e in start)] for point in points]
    dependent = dict(_dependent(rows))
    free = [k for k in range(1, count + 1) if k not in dependent]
    letters = {0: sympy.S.One} | {k: letter(f"u{k}" if free[1:] else "u") for k in free}
    arguments = [
        letters[k] if k in free else sympy.Add(*(c * letters[j] for j, c in dependent[k].items()))
        for k in range(1, count + 1)
    ]
    given = []
    for k in free:
        low, high = _outward([row[k] for row in rows])
        given += [related(letters[k], "≥", low), related(letters[k], "≤", high)]
    runs = Runs(made, (*arguments, *call.args[1 + count :]), tuple(given))
    return runs, {letters[k]: start[k - 1] for k in free}


def supplied(runs: Runs, invariant: Invariant, hints: Sequence[Use]) -> Step:
    """The user's invariant, checked."""
    start = runs.arguments[: len(runs.made.variables)]
    says = conditions(invariant(INDEX, start, tuple(runs.state())))
    step = _induction(runs, says, [next_turn(runs.state()[0]), *hints], hints)
    check(step)
    return step


def found(runs: Runs, compared: bool, prove: Prove, more: Sequence[Any] = ()) -> Step | None:
    """The guesses that are invariant. `compared` adds inequalities between the variables.

    `prove` serves for a stage that holds a recursion itself, such as a series or a product.
    There `more` guesses are tried too.
    """
    if not any(call.definition.following for call in inner_calls(runs.state()[0])):
        return _found(runs, compared, None, ())
    return _found(runs, compared, prove, tuple(more))


@lru_cache(256)
def _found(runs: Runs, compared: bool, prove: Prove | None, more: tuple[Any, ...]) -> Step | None:
    data = _Data(runs)
    if not data.rows:
        return None
    best: tuple[list[Any], Any] = [], 2
    for base in bases(runs.made):
        equations = data.equations(base)
        best = max(best, (equations, base), key=lambda pair: len(pair[0]))
        if any(c.has(base**INDEX, base ** (2 * INDEX)) for c in equations):
            break
    guesses = [*best[0], *data.bounds(best[1], compared), *more]
    return _largest_invariant(runs, guesses + list(data.drifts(best[0]) if compared else ()), prove)


def bases(made: Any) -> list[Any]:
    """Into how many parts a stage may cut a cell: the roots of its weights, and its parameters."""
    numbers = {abs(n) for e in made.following for x in e.atoms(sympy.Rational) for n in (x.p, x.q)}
    roots = {(sympy.perfect_power(n) or (n,))[0] for n in numbers if 1 < n <= 1000}
    counts = [p for p in made.parameters if p.is_integer]
    return [*counts, *map(sympy.Integer, sorted(roots | {2}))]


@cache
def near_the_start(runs: Runs) -> Step | None:
    """The state on the first linear piece, which shrinks by a factor at each stage."""
    if len(runs.symbols) != 1 or len(runs.given) != 2:
        return None
    (u,), low, high = runs.symbols, runs.given[0].rhs, runs.given[1].rhs
    for base in (b for b in bases(runs.made) if b.is_number):
        near = Runs(
            runs.made, runs.arguments, (runs.given[0], u <= low + (high - low) / base**INDEX)
        )
        guesses = _Data(runs, shrink=int(base)).equations(base, degree=1)
        if guesses and (step := _largest_invariant(near, guesses)):
            return step
    return None


def _induction(runs: Runs, says: Sequence[Any], by: Any, base: Sequence[Use] = ()) -> Step:
    first = [unfolded(runs.state()[0]), *base]
    return induction(INDEX, says, runs.given, base=first, by=by, name="an invariant of the stages")


def _largest_invariant(runs: Runs, guesses: list[Any], prove: Prove | None = None) -> Step | None:
    turn = next_turn(runs.state()[0])
    if not prove and accepted(step := _induction(runs, guesses, [turn])):
        return step
    state = dict(zip(runs.state(), coordinates("v", len(runs.state())), strict=True))
    equations = (substituted(c, dict(turn.values)) for c in turn.step.says)
    stage = {c.lhs: c.rhs.xreplace(state) for c in equations}
    new = dict(zip(stage, coordinates("t", len(stage)), strict=True))
    actual = {s: z for z, s in (state | new).items()}

    def at(i: Any, guess: Any) -> Any:
        return substituted(guess, {INDEX: i})

    def passing(says: Sequence[Any]) -> list[Reason] | None:
        """Why these hold at i + 1, where all the guesses do at i."""
        given = (*(at(INDEX + 1, c) for c in runs.given), *guesses)
        later = [at(INDEX + 1, c) for c in says]
        if not prove and accepted(step := show(later, given, [turn])):
            return [step]
        given = tuple(substituted(c, state) for c in given)
        with suppress(RejectedError, NoValueError):
            if prove:
                goal = Statement(given, tuple(substituted(c, stage) for c in later))
                return [turn, prove(goal, "one stage").at(actual)]
            if later[0].is_Equality:
                goal = Statement(given, tuple(substituted(c, new) for c in later))
                return [turn, _by_signs(goal, {new[z]: e for z, e in stage.items()}).at(actual)]
        return None

    def implied(guess: Any, others: Iterable[Any]) -> list[Reason] | None:
        says, *given = (substituted(at(INDEX + 1, c), new) for c in (guess, *runs.given, *others))
        return [step.at(actual)] if accepted(step := show(says, given)) else None

    start = [unfolded(runs.state()[0])]
    given = [at(sympy.S.Zero, c) for c in runs.given]
    guesses = [c for c in guesses if accepted(show(at(sympy.S.Zero, c), given, start))]
    if prove and (by := passing(guesses)) and accepted(step := _induction(runs, guesses, by)):
        return step
    while guesses:
        kept = {c: by for c in guesses if (by := passing([c]))}
        kept |= {c: by for c in guesses if c not in kept and (by := implied(c, kept))}
        if len(kept) == len(guesses):
            attempts = (_induction(runs, guesses, by) for by in ([turn], chain(*kept.values())))
            return next(filter(accepted, attempts), None)
        guesses = [c for c in guesses if c in kept]
    return None


def _by_signs(goal: Statement, values: dict[Any, Any]) -> Step:
    """Prove an equation on letters with these values, which is an identity on each linear piece."""
    twins = dict(zip(values, coordinates("w", len(values)), strict=True))
    same = [*map(equal, twins, twins.values()), *(substituted(c, twins) for c in goal.says)]
    moved = checked(show(goal.says, same, name="equal values"))
    bounds = Letters(tuple(c for c in goal.given if not c.is_Equality))
    pieces = bounds.pieces(sympy.Add(*(t * e for t, e in values.items())))
    by = [moved.at({w: piece.coeff(t) for t, w in twins.items()}) for piece in pieces]
    given = (*goal.given, *map(equal, values, values.values()))
    return collected(goal.says, given, by, "one stage")


class _Data:
    """Rows (i, the values of the symbols and of the state at i)."""

    def __init__(self, runs: Runs, shrink: int = 1) -> None:
        self.symbols, self.state = runs.symbols, runs.state()
        self.rows: list[tuple[int, list[Any]]] = []
        used = set(self.symbols).union(*(c.free_symbols for c in runs.given))
        for point in samples(used, runs.given, 8 if shrink > 1 else 20 + 10 * len(self.state)):
            values = [point(s) for s in self.symbols]
            if shrink == 1:
                states = trajectory(runs.made, [point(e) for e in runs.arguments], _TURNS)
                self.rows += [(i, values + state) for i, state in enumerate(states)]
                continue
            low = point(runs.given[0].rhs)
            for i in range(_TURNS):
                near = Sample({self.symbols[0]: low + (values[0] - low) / shrink**i})
                self.rows.append((i, [near(e) for e in (*self.symbols, *runs.state(i))]))

    def equations(self, base: Any, degree: int = 2) -> list[Any]:
        if not all(isinstance(x, Fraction) for _, row in self.rows for x in row):
            return []
        names = self.names
        factors = [base ** (k * INDEX) for k in range(_POWERS)] + [INDEX]
        weights = [[b ** (k * i) for k in range(_POWERS)] + [i] for i, b, _ in self._rows(base)]
        free, equations = [k for k, name in enumerate(names) if name != base], []
        for most in range(1, degree + 1):
            monomials = [m for k in range(most + 1) for m in combinations_with_replacement(free, k)]
            columns = [f * sympy.Mul(*(names[k] for k in m)) for m in monomials for f in factors]
            if len(columns) > _MAX_COLUMNS:
                break
            products = ([math.prod(row[k] for k in m) for m in monomials] for _, row in self.rows)
            table = [
                [x * w for x in xs for w in ws] for xs, ws in zip(products, weights, strict=True)
            ]
            seen = set()
            for column, combination in _dependent(table):
                monomial = monomials[column // len(factors)]
                if monomial not in seen and any(k >= len(self.symbols) for k in monomial):
                    seen.add(monomial)
                    if len(combination) > _MAX_TERMS:  # it only interpolates the few values of i
                        continue
                    right = sympy.Add(*(c * columns[j] for j, c in combination.items()))
                    equations.append(related(columns[column], "=", right))
            free = [k for k in free if (k,) not in seen]
        return equations

    def _rows(self, base: Any) -> Iterator[tuple[int, Fraction, list[Any]]]:
        """The rows, each with its value of the base."""
        for i, row in self.rows:
            yield (
                i,
                row[self.symbols.index(base)] if base in self.symbols else Fraction(int(base)),
                row,
            )

    def bounds(self, base: Any, compared: bool) -> Iterator[Any]:
        first, rows = len(self.symbols), list(self._rows(base))
        for k, z in enumerate(self.state, start=first):
            top = max(b for _, b, _ in rows)
            sizes = [
                max(abs(row[k]) for i, b, row in rows if (i, b) == (at, top)) for at in (3, _TURNS)
            ]
            rate = (
                round(math.log(sizes[1] / sizes[0], top) / (_TURNS - 3))
                if all(sizes) and top > 1
                else 0
            )
            scaled = [row[k] / b ** (rate * i) for i, b, row in rows]
            unit, (low, high) = base ** (rate * INDEX), _outward(scaled)
            yield from (related(z, "≥", low * unit), related(z, "≤", high * unit))
            for j, u in enumerate(self.symbols if compared else ()):
                gaps = [x - row[j] for x, (_, row) in zip(scaled, self.rows, strict=True)]
                yield from (
                    related(z, r, u * unit)
                    for r, ok in (("≤", max(gaps) <= 0), ("≥", min(gaps) >= 0))
                    if ok
                )
        for (j, a), (k, b) in permutations(
            enumerate(self.state if compared else (), start=first), 2
        ):
            if all(row[j] <= row[k] for _, row in self.rows):
                yield related(a, "≤", b)

    def drifts(self, equations: Sequence[Any]) -> Iterator[Any]:
        """That the share of each value in an equation stays on one side of where it began."""
        points = [
            Sample({INDEX: Fraction(i), **dict(zip(self.names, row, strict=True))})
            for i, row in self.rows
        ]
        starts = {z: body(z) for z in self.state} | {INDEX: sympy.S.Zero}
        for c, z in product(equations, self.state):
            share = sympy.expand(c.lhs - c.rhs).as_independent(z, as_Add=True)[1]
            if share.has(z**2) and not share.has(*(other for other in self.state if other != z)):
                guesses = (related(share, r, share.xreplace(starts)) for r in "≤≥")
                yield from (guess for guess in guesses if all(point(guess) for point in points))

    @property
    def names(self) -> list[Any]:
        return [*self.symbols, *self.state]


def _outward(values: Sequence[Number]) -> tuple[Any, Any]:
    """Simple numbers just below and just above the values."""
    low, high = min(values), max(values)
    step = Fraction(2) ** (math.ceil(math.log2(high - low or 1)) - 2)
    return sympy.S(math.floor(low / step) * step), sympy.S(math.ceil(high / step) * step)


def _dependent(table: Sequence[Sequence[Any]]) -> Iterator[tuple[int, dict[int, Any]]]:
    """Each column that is a combination of earlier ones, with that combination."""
    exact = fmpq_mat([[fmpq(x.numerator, x.denominator) for x in row] for row in table])
    reduced, rank = exact.rref()
    pivots: list[int] = []
    for column in range(exact.ncols()):
        if len(pivots) < rank and reduced[len(pivots), column]:
            pivots.append(column)
        else:
            entries = ((j, reduced[row, column]) for row, j in enumerate(pivots))
            yield column, {j: sympy.Rational(int(c.p), int(c.q)) for j, c in entries if c}
