"""Weights as people write them: floats, fractions, irrational numbers, or formulas in symbols."""

from __future__ import annotations

import math
import sys
from fractions import Fraction
from functools import lru_cache
from numbers import Rational
from typing import Any, TypeAlias

import numpy as np
import sympy
from flint import arb, ctx
from scipy import sparse
from sympy.core.function import AppliedUndef

from foldproof.errors import InputError, TooLargeError
from foldproof.network.layers import BIAS, Block, Place
from foldproof.numbers.exact import BITS, ball, nearest, round_up, to_fmpq, to_fraction
from foldproof.numbers.symbolic import Number, as_sympy, check_remainders, sign, value

Weight: TypeAlias = float | Fraction | sympy.Expr
"""A float is the binary number that it is, though it may stand for one that was rounded."""
Rows = tuple[tuple[Weight, ...], ...]

_SMALL = 2**26
"""Below this, a whole number that is stored as a float is never taken for a rounded one."""


def symbolic(number: object) -> bool:
    """Whether it holds a symbol, or a value of an unknown function."""
    return isinstance(number, sympy.Expr) and bool(number.free_symbols or number.has(AppliedUndef))


def weight(given: Any) -> Weight:
    """One weight in its plainest form."""
    if isinstance(given, float | np.float32 | np.float16):
        return float(given)
    if isinstance(given, Rational):
        return to_fraction(given)
    if isinstance(given, list | tuple | np.ndarray):
        raise InputError("the rows of the weights differ in length; give a full matrix")
    number = as_sympy(given)
    if not isinstance(number, sympy.Expr) or number.has(sympy.I):
        raise InputError(f"the weight {given} is no real number")
    check_remainders(number, "a weight")
    if isinstance(number, sympy.Float) and number == sympy.Float(float(number)):
        return float(number)
    return to_fraction(number) if isinstance(number, sympy.Rational) else number


def exactly(number: Weight) -> sympy.Expr:
    """A weight as a formula in which each float is the binary number that it is."""
    formula = as_sympy(number)
    return formula.xreplace({x: sympy.Rational(x) for x in formula.atoms(sympy.Float)})


def looks_rounded(floats: Any, dtype: str = "float64") -> Any:
    """Whether each float uses more than half of its digits, as 0.1 does and 0.375 does not."""
    long = np.ldexp(np.frexp(floats)[0], np.finfo(dtype).nmant // 2) % 1 != 0
    return long & ((np.mod(floats, 1) != 0) | (np.abs(floats) >= _SMALL))


def rounded(weights: Any) -> Any:
    """The nearest floats to exact numbers, or to lists of them. What is symbolic stays as it is.

    >>> rounded([sympy.Rational(1, 3), sympy.cos(sympy.Symbol("t"))])
    [0.3333333333333333, cos(t)]
    """
    if isinstance(weights, list | tuple | np.ndarray | sympy.MatrixBase):
        return [rounded(part) for part in getattr(weights, "tolist", lambda: weights)()]
    number = weight(weights)
    if symbolic(number):
        return weights
    return number if isinstance(number, float) else _nearest(_value(number))


def direction(half_turns: Any) -> list[Any]:
    """The `rounded` cosine and sine of π·half_turns. Zeros and ones are exact."""
    turns = weight(half_turns)
    if isinstance(turns, sympy.Expr):
        return rounded([sympy.cos(sympy.pi * turns), sympy.sin(sympy.pi * turns)])
    with ctx.workprec(BITS):  # far quicker than SymPy
        sine, cosine = arb.sin_cos_pi_fmpq(to_fmpq(turns))
        return [nearest(cosine), nearest(sine)]


def written(weights: Any, bias: Any) -> tuple[Rows, tuple[Weight, ...]]:
    """A matrix and its bias, entry by entry."""
    rows = np.array(weights.toarray() if sparse.issparse(weights) else weights, dtype=object)
    offsets = np.zeros(rows.shape[:1]) if bias is None else np.array(bias, dtype=object)
    if rows.ndim == 1 and all(isinstance(row, list | tuple | np.ndarray) for row in rows):
        raise InputError("the rows of the weights differ in length; give a full matrix")
    if rows.ndim != 2 or offsets.shape != rows.shape[:1]:
        raise InputError(
            f"weights of shape {rows.shape} and a bias of shape {offsets.shape} do not fit; "
            "give (outputs, inputs) and (outputs,)"
        )
    return tuple(tuple(map(weight, row)) for row in rows), tuple(map(weight, offsets))


def are_floats(numbers: Any) -> bool:
    """Whether an array can be stored as it stands, with no look at each entry."""
    if not (isinstance(numbers, np.ndarray) or sparse.issparse(numbers)):
        return numbers is None
    if numbers.dtype.kind in "iub":
        entries = numbers.tocoo().data if sparse.issparse(numbers) else numbers
        return bool((np.abs(entries.astype(float)) < _SMALL).all())
    return numbers.dtype.kind == "f" and numbers.dtype.itemsize <= 8


def block_of(rows: Rows, bias: tuple[Weight, ...]) -> Block:
    """The block that stores the nearest floats, and remembers the numbers that they stand for."""
    stored, radii = np.zeros((2, len(rows), len(rows[0]) + 1))
    exact: dict[Place, Any] = {}
    for i, row in enumerate(rows):
        for j, number in (*enumerate(row), (BIAS, bias[i])):
            if isinstance(number, float) or _is_small_whole(number):
                stored[i, j] = number
                continue
            true = _value(number)
            stored[i, j], radii[i, j] = _stored(true)
            exact[i, j] = exactly(number) if isinstance(true, arb) else true
    radius = Block(radii[:, :BIAS], radii[:, BIAS]) if radii.any() else None
    return Block(stored[:, :BIAS], stored[:, BIAS], radius, exact)


def _is_small_whole(number: Weight) -> bool:
    return isinstance(number, Fraction) and number.denominator == 1 and abs(number) < _SMALL


@lru_cache(4096)
def _value(number: Weight) -> Number:
    if isinstance(number, Fraction):
        return number
    found = value(exactly(number), {})
    if isinstance(found, Fraction) or not found.contains(0):
        return found
    if sign(exactly(number), 0, {}) != 0:
        raise InputError(f"it is not known whether the weight {number} is zero; simplify it")
    return Fraction(0)


def _nearest(true: Number) -> float:
    if not abs(true) < int(sys.float_info.max):
        raise TooLargeError("a weight is past the range of float64; scale the layers")
    if isinstance(true, arb) and abs(true) < math.ulp(0.0):
        return 0.0
    return nearest(true) if isinstance(true, arb) else float(true)


def _stored(true: Number) -> tuple[float, float]:
    """A float and its distance. Only zero is stored as zero, so that no connection is lost."""
    near = _nearest(true)
    if not near and true != 0:
        near = math.ulp(0.0) if true > 0 else -math.ulp(0.0)
    if isinstance(true, Fraction):
        return near, round_up(abs(true - Fraction(near)))
    with ctx.workprec(BITS):
        return near, round_up(abs(true - ball(near)))
