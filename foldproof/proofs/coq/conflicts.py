"""Show that polynomial inequalities have no common solution, in a way that Coq can check.

A linear program looks for products of the inequalities and of squares that add up to an absurdity.
It works in floats, so the products that it picks are checked again in exact arithmetic.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import combinations, combinations_with_replacement, product

import numpy as np
from flint import fmpq, fmpq_mpoly_ctx
from scipy.optimize import linprog
from scipy.sparse import coo_array

from foldproof.proofs.coq.rows import (
    NOTHING,
    Known,
    Product,
    Ring,
    Row,
    degree,
    denominator,
    inverse,
    power_of,
    single,
    unknowns,
)
from foldproof.proofs.trusted.polynomials import ONE, Monomial, Polynomial
from foldproof.proofs.trusted.solver import solve

_COLUMNS = 30_000
"""The most products in one linear program."""
_EFFORT = 200_000
_BITS = 12
"""A monomial is packed into one whole number, with so many bits for each exponent."""


def conflict(
    ring: Ring, rows: Sequence[Row], named: Sequence[Polynomial], splits: list[Polynomial]
) -> list[Product] | None:
    """Products of the rows that contradict each other. The squares of `named` may help.

    If the rows conflict and none are found, `splits` gets polynomials whose sign might help.
    """
    ring, rows = _eliminated(ring, rows)
    rows += [rule.equation for rule in ring.rules if rule.power > 1]
    hints = [ring.normal(p) for p in named]

    def attempt(rows: Sequence[Row], *sizes: tuple[int, int]) -> list[Product] | None:
        roots, lowered, left = _roots(ring, rows, hints), replace(ring), []
        for row in rows:
            if (
                row.sign != "="
                or len(row.unknowns) == 1
                or ((row := lowered.reduced(row)).p.terms and not lowered.lower(row))
            ):
                left.append(row)
        squares = [lowered.square(p) for p in roots]
        return next(filter(None, (combined(lowered, left, squares, *size) for size in sizes)), None)

    if found := combined(ring, rows, [], 1, 1):
        return found
    answer = _real(ring, rows)
    if answer == "sat":
        return None
    if answer == "unsat":
        core = _shrunk(rows, lambda fewer: _real(ring, fewer) == "unsat")
        if pinched := _pinched(ring, core):
            return conflict(ring, pinched, named, splits)
        present = set().union(*(row.unknowns for row in core))
        near = [row for row in rows if row.unknowns <= present]
        sizes = (2, 1), (2, 2), (3, 1), (3, 2), (4, 1), (4, 2)
        found = attempt(core, *sizes) or (attempt(near, *sizes) if near != core else None)
        splits += [] if found else _splits(ring, core)
        return found
    return attempt(rows, (2, 0), (2, 1), (2, 2), (3, 0), (3, 1))


def _eliminated(ring: Ring, rows: Sequence[Row]) -> tuple[Ring, list[Row]]:
    """The rows that are left when the equations among them are solved, the simplest first."""
    ring, left = replace(ring), list(rows)
    while True:
        left = sorted(map(ring.reduced, left), key=lambda row: (degree(row.p), len(row.p.terms)))
        if not any(row.sign == "=" and ring.eliminate(row) for row in left):
            distinct = {(row.p, row.sign): row for row in reversed(left)}
            return ring, [row for row in reversed(distinct.values()) if not _is_plain(ring, row)]


def _content_free(ring: Ring, p: Polynomial) -> Polynomial:
    """The same for all multiples of p by a number and by positive unknowns."""
    present = unknowns(p) & ring.positive.keys()
    p *= single((v, -min(power_of(v, m) for m, _ in p.terms)) for v in present)
    return p * single((), 1 / Fraction(p.terms[0][1]))


def _pinched(ring: Ring, rows: Sequence[Row]) -> list[Row] | None:
    """The rows with 0 = p in the place of 0 <= p, where that and others add up to nothing."""
    weak = (row for row in rows if row.sign == "<=")
    strict = {replace(row, sign="<"): row for row in weak}
    found = combined(ring, [*strict], [], 1, 1) or []
    parts = [
        Product(x.factor, (strict[x.rows[0]],)) for x in found if x.rows and x.rows[0] in strict
    ]
    if not parts:
        return None
    formula, script = ring.vanishing(*parts)
    equation = Known(formula, f"(ltac:({script.text[:-1]}) : {formula})", script.needs)
    return [ring.row(equation), *(row for row in rows if row is not parts[0].rows[0])]


def _splits(ring: Ring, rows: Sequence[Row]) -> list[Polynomial]:
    """The factors of the rows, their unknowns, and the factors of x² − y² for two squares."""
    present = set().union(*(row.unknowns for row in rows)) - ring.positive.keys()
    found = [q for row in rows for q in _factors(_content_free(ring, row.p))]
    found += map(Polynomial.unknown, sorted(present))
    for row in rows:
        squared = [single(((v, k // 2) for v, k in m)) for m, _ in row.p.terms if _is_square(m)]
        found += [q for x, y in combinations(squared, 2) for q in (x - y, x + y)]
    return sorted(dict.fromkeys(_content_free(ring, p) for p in found), key=degree)


def _is_square(monomial: Monomial) -> bool:
    return all(k % 2 == 0 for _, k in monomial)


def _factors(p: Polynomial) -> list[Polynomial]:
    present = sorted(unknowns(p))
    terms = {
        tuple(power_of(v, m) for v in present): fmpq(*c.as_integer_ratio()) for m, c in p.terms
    }
    _, factors = fmpq_mpoly_ctx.get(("v", len(present))).from_dict(terms).factor()
    return [
        Polynomial.of((zip(present, map(int, m), strict=True), int(c)) for m, c in q.terms())
        for q, _ in factors
    ]


def _is_plain(ring: Ring, row: Row) -> bool:
    if not row.p.terms:
        return row.sign != "<"
    return row.sign != "=" and all(ring.is_positive_term(Polynomial((t,))) for t in row.p.terms)


def _shrunk(rows: Sequence[Row], conflicts: Callable[[Sequence[Row]], bool]) -> list[Row]:
    """Some of the rows that still conflict. Later ones are dropped first."""
    kept, stride = list(rows), len(rows)
    while stride := stride // 2:
        for end in range(len(kept), 0, -stride):
            if conflicts(fewer := kept[: max(end - stride, 0)] + kept[end:]):
                kept = fewer
    return kept


def _roots(ring: Ring, rows: Sequence[Row], named: Sequence[Polynomial]) -> list[Polynomial]:
    """The polynomials whose squares are tried."""
    present = set().union(*(row.unknowns for row in rows))
    found = [p for p in named if unknowns(p) <= present]
    found += [Polynomial.unknown(v) for v in sorted(present - ring.positive.keys())]
    for row in rows:  # to complete a square
        for v in sorted(row.unknowns):
            powers = [power_of(v, monomial) for monomial, _ in row.p.terms]
            if max(powers) - (low := min(powers)) == 2:
                terms = zip(row.p.terms, powers, strict=True)
                found.append(
                    Polynomial.of(((*m, (v, -1 - low)), c * (k - low)) for (m, c), k in terms)
                )
    bounds = [row.p for row in rows if row.sign != "=" and len(rows) < 12]
    for p, q in combinations(bounds, 2):  # two bounds on one amount, and the middle between them
        for (m, c), (n, d) in ((s, t) for s in p.terms for t in q.terms):
            scale = single(m, -c) * inverse(single(n, d))
            if m and ring.is_positive_term(scale) and not ring.is_positive_term(single(m)):
                found.append(p - scale * q)
    return list(dict.fromkeys(_content_free(ring, p) for p in found if not p.is_number))


def combined(
    ring: Ring, rows: Sequence[Row], squares: Sequence[Row], factors: int, rounds: int
) -> list[Product] | None:
    """Try the products of so many rows, each also moved onto monomials that others have.

    An inequality is moved by positive unknowns, and an equation by any.
    """
    lowering = [rule for rule in ring.rules if rule.power > 1 and rule.v not in ring.positive]
    everything = (*rows, *squares, *(rule.equation for rule in lowering))
    places = sorted(set().union(*(row.unknowns for row in everything)))
    digit = {v: 1 << _BITS * k for k, v in enumerate(places)}
    half = 1 << _BITS - 1
    middle = half * sum(digit.values())
    free = sum(((1 << _BITS) - 1) * digit[v] for v in places if v not in ring.positive)
    tops = middle & free

    def unpacked(key: int) -> Polynomial:
        return single((v, (key + middle) // digit[v] % (2 * half) - half) for v in places)

    def pack(p: Polynomial, size: Fraction | int = 1) -> dict[int, float]:
        return {sum(int(k) * digit[v] for v, k in m): float(c / size) for m, c in p.terms}

    @cache
    def normal(key: int) -> dict[int, float]:
        return pack(ring.normal(unpacked(key)))

    def multiplied(p: dict[int, float], q: dict[int, float]) -> dict[int, float]:
        terms: dict[int, float] = defaultdict(float)
        for (a, c), (b, d) in product(p.items(), q.items()):
            for key, e in normal(a + b).items() if lowering else ((a + b, 1),):
                terms[key] += c * d * e
        return {key: c for key, c in terms.items() if abs(c) > 1e-14}

    packed: dict[tuple[Row, ...], dict[int, float]] = {(): {0: 1.0}}
    for row in (*rows, *squares):
        size = max((max(c, -c) for _, c in row.p.terms), default=1)
        packed[row,] = multiplied(pack(row.p, size), packed[()])
    equations = [(row,) for row in rows if row.sign == "="]
    for parts in _products([row for row in rows if row.sign != "="], squares, factors):
        packed[parts] = multiplied(packed[parts[:-1]], packed[parts[-1:]])
        if len(packed) > _COLUMNS:
            return None

    columns = {(parts, 0): None for parts in packed}
    seen = {key for parts in packed if len(parts) < 2 for key in packed[parts]}
    for _ in range(rounds):
        alike = defaultdict(list)
        for key in seen:
            alike[(key + middle) & free].append(key)
        for parts, terms in packed.items():
            moves = (to - key for key in terms for to in alike.get((key + middle) & free, ()))
            columns |= dict.fromkeys((parts, move) for move in moves)
            if len(columns) > _COLUMNS:
                return None
        seen |= {key + move for parts, move in columns if len(parts) < 2 for key in packed[parts]}
    for _ in range(max(rounds, 1) if equations else 0):
        seen = {key + move for parts, move in columns for key in packed[parts]}
        for parts in equations:
            moves = (to - key for key in packed[parts] for to in seen)
            columns |= dict.fromkeys((parts, x) for x in moves if (x + middle) & tops == tops)
        if len(columns) > 2 * _COLUMNS:
            return None

    candidates = [(Product(ONE, parts), move) for parts, move in columns]
    vectors = [multiplied(packed[parts], {move: 1}) for parts, move in columns]
    chosen = _support(vectors, [part for part, _ in candidates])
    found = [Product(unpacked(candidates[j][1]), candidates[j][0].rows) for j in chosen]
    reduced = (ring.reduced(replace(NOTHING, p=part.p)) for part in found if lowering)
    found += [
        Product(ONE, (replace(row, p=row.p - part.p),))
        for row, part in zip([*reduced], found, strict=False)
        if row.multiples
    ]
    return found if found and _is_absurd(found) else None


def _products(rows: Sequence[Row], squares: Sequence[Row], most: int) -> Iterator[tuple[Row, ...]]:
    """Each product of two or more factors with at most one square, after its first factors."""
    for count in range(2, most + 1):
        yield from combinations_with_replacement(rows, count)
        if count < most:
            for parts in combinations_with_replacement(rows, count - 1):
                yield from ((*parts, square) for square in squares)


def _support(vectors: Sequence[dict[int, float]], products: Sequence[Product]) -> list[int]:
    """Which of the vectors have a sum of 0, with some weight on a strict inequality."""
    lines: dict[int | None, int] = {None: 0}
    owners: list[int] = []
    entries, costs = [], []
    for j, (vector, part) in enumerate(zip(vectors, products, strict=True)):
        for sign in (1, -1) if part.sign == "=" else (1,):
            terms = [*vector.items(), *([(None, 1.0)] if part.sign == "<" else [])]
            entries += [
                (sign * c, lines.setdefault(key, len(lines)), len(owners)) for key, c in terms
            ]
            costs.append(1 + len(part.rows) ** 2)
            owners.append(j)
    values, *places = zip(*entries, strict=True)
    matrix = coo_array((values, places), shape=(len(lines), len(owners)))
    result = linprog(costs, A_eq=matrix, b_eq=np.eye(1, len(lines))[0], options={"time_limit": 20})
    return [owners[k] for k in np.flatnonzero(result.x > 0)] if result.success else []


def _is_absurd(products: Sequence[Product]) -> bool:
    """Whether they conflict if each monomial is an unknown of its own."""
    names: dict[Monomial, str] = {}

    def name(monomial: Monomial) -> str:
        return names.setdefault(monomial, f"v{len(names)}") if monomial else "1"

    conditions = [compared(part.p, part.sign, name) for part in products]
    return solve(_problem(names.values(), conditions), "linear", 100 * _EFFORT) == "unsat"


def _real(ring: Ring, rows: Sequence[Row]) -> str:
    """Whether the rows have a real solution, as Z3 answers."""

    def name(monomial: Monomial) -> str:
        return " ".join(f"v{v}" for v, k in monomial for _ in range(int(k))) or "1"

    present = sorted(set().union(*(row.unknowns for row in rows)))
    conditions = [compared(row.p * denominator([row.p]), row.sign, name) for row in rows]
    conditions += [f"(< 0 v{v})" for v in present if v in ring.positive]
    return solve(_problem((f"v{v}" for v in present), conditions), "real", _EFFORT)


def compared(p: Polynomial, sign: str, name: Callable[[Monomial], str]) -> str:
    """0 < p, 0 <= p or 0 = p, in SMT-LIB."""
    scale = math.lcm(*(c.denominator for _, c in p.terms))
    terms = (f"(* {c * scale if c > 0 else f'(- {-c * scale})'} {name(m)})" for m, c in p.terms)
    return f"({sign} 0 (+ 0 0 {' '.join(terms)}))"


def _problem(names: Iterable[str], conditions: Iterable[str]) -> str:
    declared = "".join(f"(declare-const {name} Real)" for name in names)
    return f"{declared}(assert (and true {' '.join(conditions)}))"
