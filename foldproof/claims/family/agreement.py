"""Check that a claim's functions give for numbers what they gave for symbols.

An unknown answers no question, so a function that keeps to its arithmetic cannot differ. But it may
keep state, and a formula that it makes with SymPy can be tested unnoticed. So each is also called
at small values, and where it had such a formula, at the values that its code could single out.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from fractions import Fraction
from itertools import chain, islice, product
from random import Random
from typing import Any

import sympy

from foldproof.claims.family.case import Case, NoProofError
from foldproof.claims.family.members import derivatives, handed
from foldproof.claims.family.source_code import SourceCode
from foldproof.claims.stating.coverage import covered
from foldproof.claims.stating.parameters import Reals, described, exact
from foldproof.claims.stating.values import Values, is_function, resolved_exactly
from foldproof.errors import InputError
from foldproof.network.calculus import sketching
from foldproof.network.instances import agrees
from foldproof.network.outline import inside
from foldproof.network.weights import symbolic
from foldproof.numbers.symbolic import as_sympy, ends, value
from foldproof.proofs.trusted import facts
from foldproof.proofs.trusted.statements import Subject

STEPS = sorted({*range(40), *(3**k // 2**k for k in range(110)), *(2**2**k for k in range(7, 12))})
"""How far from its least value a parameter is moved."""
_TRIES = 3000
_ORDINARY = 8
"""A number up to this is taken for a part of the arithmetic, and not for a value that is sought."""
_SOUGHT = 32
"""A larger number beside an equation could single out a value that no probe would find."""
_RUNGS = sorted(
    {Fraction(x) ** k for x in (*range(1, 33), *(2**j for j in range(17))) for k in (1, -1)}
)
"""Among these, a count such as ⌊m/2⌋ or ⌈log₂(1/ε)⌉ takes each of its small values."""
_MAX_EXPONENT = 50_000
_MAX_SUSPECTS = 400


def check_agreement(case: Case, subject: Subject | None, at: Values | None = None) -> None:
    """Raise NoProofError unless they agree. With a `subject`, target and domain must too.

    With `at`, only those values are compared.
    """
    if case.build:
        _ = case.network
    if subject:
        _ = case.domain, case.target
    first = next(examples(case), None)
    if first is None:
        raise NoProofError("no values were found that meet the hypotheses")
    marks = suspects(case.leaky)
    indices = [int(x) for x in marks if x.denominator == 1]
    rungs = _probes(case, first, _RUNGS) if any(code.has_equations for code in case.leaky) else ()
    short = (values for values in rungs if not case.build or _can_be_written(case, values))
    with ExitStack() as caches:
        for part in (case.build, case.claim.domain, case.claim.target):
            caches.enter_context(SourceCode.of(part).forgetting())
        for values in [at] if at else chain(_probes(case, first, marks), short):
            if case.build and _can_be_written(case, values):
                # Any function will do, but code that could test one must also meet a zero.
                for member in (1, 0) if case.claim.functions and case.leaky else (1,):
                    _compare_networks(case, values, indices, member)
            elif case.build and any(code.has_tests for code in case.leaky):
                raise NoProofError(
                    f"the builder may test a SymPy formula, and at {described(values)} its weights "
                    "are too long to compare; take the tests or the large numbers out of its code"
                )
            if subject:
                _compare_questions(case, values, subject)
    for code in (code for code in case.leaky if code.has_equations):
        if (sought := max(map(abs, code.numbers), default=0)) > _SOUGHT:
            raise NoProofError(
                f"its code makes a SymPy formula, and could test it against {sought} unnoticed; "
                "take ==, !=, `in` and `get` out of it, and write cases as sympy.Piecewise"
            )


def suspects(codes: Iterable[SourceCode]) -> list[Fraction]:
    """The numbers in some code, their neighbours, and what one step of arithmetic makes of them."""
    numbers = {abs(x) for code in codes for x in code.numbers}
    if not codes:
        return []
    large = [int(x) for x in numbers if x > _ORDINARY and x.denominator == 1]
    steps = [int(x) for x in numbers if x > 1 and x.denominator == 1]
    made = {y for x in large for y in (math.isqrt(x), x * x, 2 ** min(x, 64))}
    made |= {y for x, k in product(large, steps) for y in (x * k, x // k, x + k, x - k)}
    near = {*(x + k for x in large for k in (-1, 1)), 33, 100, *sorted(made)[:_MAX_SUSPECTS]}
    return sorted({*numbers, *(-x for x in numbers), *map(Fraction, near)})


def spread(case: Case, steps: Iterable[int], rungs: int = 2) -> Iterator[dict[str, Any]]:
    """Move each growing parameter alone, and all together. Other symbols go along their ranges."""
    lows = {m.name: low for m, low in case.growing.items()}
    axes = [a for a in case.claim.axes if symbolic(case.chosen[a.name]) and a.name not in lows]
    ranges = {a.name: [x for x in a.ladder(rungs) if not a.objection(x)] for a in axes}
    directions = dict.fromkeys([tuple(lows), *((name,) for name in lows)])
    for step, moved, corner in product(
        steps if lows else [0], directions, product(*ranges.values())
    ):
        grown = {name: low + step * (name in moved) for name, low in lows.items()}
        yield {**case.chosen, **grown, **dict(zip(ranges, corner, strict=True))}


def examples(case: Case) -> Iterator[Values]:
    """Values in this case that meet the hypotheses."""
    random, axes = Random(0), [a for a in case.claim.axes if symbolic(case.chosen[a.name])]
    reals = [a for a in axes if isinstance(a.values, Reals)]
    for point in islice(spread(case, STEPS, 3), _TRIES):
        # A hypothesis may rule out every corner of the real ranges, however far the counts grow.
        yield from _covered(case, [point, point | {a.name: a.random(random) for a in reals}])
    drawn = ({**case.chosen, **{a.name: a.random(random) for a in axes}} for _ in range(_TRIES))
    yield from _covered(case, drawn)


def _covered(case: Case, points: Iterable[Values]) -> Iterator[Values]:
    for point in points:
        with suppress(InputError):
            if case.covers(point) and (values := covered(case.claim, point)) is not None:
                yield values


def _probes(case: Case, first: Values, marks: list[Fraction]) -> Iterator[Values]:
    moves: list[dict[str, Any]] = [{}]
    growing = [m.name for m in case.growing]
    for axis in (a for a in case.claim.axes if symbolic(case.chosen[a.name])):
        if not isinstance(axis.values, Reals):
            moves.append({axis.name: first[axis.name] + 2})
        for mark in marks:
            x = mark if isinstance(axis.values, Reals) else exact(mark, axis.name)
            moves.append({axis.name: x})
            if axis.name in growing and case.claim.hypotheses:
                moves.append(dict.fromkeys(growing, x))
    distinct = {tuple(move.items()): move for move in moves}
    return _covered(case, ({**first, **move} for move in distinct.values()))


def _can_be_written(case: Case, values: Values) -> bool:
    """Whether the exact weights are short enough. That of 4**-m has 2m bits."""
    numbers = case.numbers(values)
    largest = int(max(map(abs, numbers.values()), default=0))
    for formula in filter(symbolic, inside(case.network)):
        growths = formula.atoms(sympy.factorial, sympy.binomial, sympy.gamma)
        for e in (*(p.exp for p in formula.atoms(sympy.Pow)), *(g.args[0] for g in growths)):
            at = {s: numbers.get(s, largest) for s in e.free_symbols}
            with suppress(InputError):
                if max(map(abs, ends(value(e, at)))) > _MAX_EXPONENT:
                    return False
    return True


def _compare_networks(case: Case, values: Values, indices: list[int], member: int) -> None:
    numbers, where = case.numbers(values), described(values)
    for function, kind in case.claim.functions.items():
        point = tuple(facts.coordinates("ξ", len(case.class_sides)))
        height = member / (3 + sum(k * t**2 for k, t in enumerate(point, start=1)) + point[0])
        numbers |= (functions := derivatives(point, height, kind.order))
        values = {**values, function.name: handed(functions)}
    try:
        with sketching():
            same = agrees(case.network, numbers, resolved_exactly(case.build, values), indices)
    except OverflowError:  # the builder's own floats end before here
        return
    except Exception as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        raise NoProofError(f"at {where} the builder gives no network ({cause})") from error
    if not same:
        raise NoProofError(f"at {where} the builder returns another network than for symbols")


def _compare_questions(case: Case, values: Values, subject: Subject) -> None:
    claim, plain = case.claim, Case(case.claim, None, values)
    numbers = {symbol: as_sympy(x) for symbol, x in case.numbers(values).items()}

    def differ(mine: Iterable[Any], theirs: Iterable[Any]) -> bool:
        mine, theirs = ([e.xreplace(numbers) for e in side] for side in (mine, theirs))
        pairs = zip(mine, theirs, strict=False)
        return len(mine) != len(theirs) or any(
            a != b and sympy.expand(a - b) != 0 for a, b in pairs
        )

    if is_function(claim.domain) and (
        type(case.domain) is not type(plain.domain)
        or differ(chain(*case.sides(subject)), chain(*plain.sides(subject)))
    ):
        raise NoProofError(f"at {described(values)} the domain is another than for symbols")
    if is_function(claim.target) and differ(case.targets(subject), plain.targets(subject)):
        raise NoProofError(f"at {described(values)} the target is another than for symbols")
