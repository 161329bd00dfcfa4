"""What a builder is handed for a parameter: a whole number that stays exact, or an unknown.

A proof is about the network that a builder returns for unknowns. That is the network for every
number only if the builder never learns anything about them. SymPy's symbols would tell it that
m == 12 is false, so an `Unknown` does arithmetic and refuses every question that has no one answer.
"""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NoReturn

import numpy as np
import sympy

from foldproof.errors import InputError
from foldproof.network.outline import at_least, equal
from foldproof.numbers.symbolic import as_sympy

_LIBRARIES = {"foldproof", "sympy", "numpy", "scipy", "mpmath", "flint", *sys.stdlib_module_names}
_BUILDERS = ("foldproof.constructions", "foldproof.sources")


class QuestionError(InputError):
    """A function asked an unknown something that depends on its value."""


@dataclass
class Hearing:
    """What a function did with its unknowns."""

    cached: bool = False
    """Whether it uses `functools.cache`, which must be allowed to hash them."""
    questions: list[str] = field(default_factory=list)
    leaked: bool = False
    """Whether it got hold of something that may answer questions: a formula, a text or a hash."""


_HEARING: ContextVar[Hearing] = ContextVar("hearing")


@contextmanager
def hearing(*, cached: bool = False) -> Iterator[Hearing]:
    """Raise QuestionError if the block puts a question to an unknown, even one that it catches."""
    heard = _HEARING.get(Hearing(cached))
    token = _HEARING.set(heard)
    try:
        yield heard
    finally:
        _HEARING.reset(token)
        if heard.questions:
            raise QuestionError(heard.questions[0])


def is_library(module: str | None) -> bool:
    """Whether a module's code is no part of a builder."""
    return bool(
        module and module.partition(".")[0] in _LIBRARIES and not module.startswith(_BUILDERS)
    )


def _refuse(question: str) -> NoReturn:
    message = f"it asks {question}, which a symbol cannot answer"
    _HEARING.get(Hearing()).questions.append(message)
    raise QuestionError(message)


def _leak() -> None:
    _HEARING.get(Hearing()).leaked = True


def _asker() -> str:
    """The module that called a method of an unknown. `isinstance` may pass through `abc`."""
    frame = sys._getframe(2)
    while frame.f_back and frame.f_globals.get("__name__") == "abc":
        frame = frame.f_back
    return frame.f_globals.get("__name__") or ""


def _lifted(operation: Callable[..., Any], *, reflected: bool = False) -> Callable[..., Any]:
    def method(self: Unknown, *others: Any) -> Any:
        if any(isinstance(other, np.ndarray | list | tuple | str) for other in others):
            return NotImplemented
        operands = [self._formula, *map(as_sympy, others)]
        result = operation(*(reversed(operands) if reflected else operands))
        if isinstance(result, sympy.Expr) and result.is_scalar:
            return Unknown(result)
        _leak()
        return result

    return method


def _quotient(a: sympy.Expr, b: sympy.Expr) -> sympy.Expr:
    return sympy.floor(a / b)


def _remainder(a: sympy.Expr, b: sympy.Expr) -> sympy.Expr:
    return a - b * _quotient(a, b)  # SymPy's own Mod rewrites some products wrongly


class Unknown:
    """A formula in the parameters. SymPy's functions and the calculus take it for that formula."""

    def __init__(self, formula: sympy.Expr) -> None:
        self._formula = formula

    def _sympy_(self) -> sympy.Expr:
        if _asker() != as_sympy.__module__:
            _leak()
        return self._formula

    __add__, __radd__ = _lifted(operator.add), _lifted(operator.add, reflected=True)
    __sub__, __rsub__ = _lifted(operator.sub), _lifted(operator.sub, reflected=True)
    __mul__, __rmul__ = _lifted(operator.mul), _lifted(operator.mul, reflected=True)
    __truediv__, __rtruediv__ = _lifted(operator.truediv), _lifted(operator.truediv, reflected=True)
    __floordiv__, __rfloordiv__ = _lifted(_quotient), _lifted(_quotient, reflected=True)
    __mod__, __rmod__ = _lifted(_remainder), _lifted(_remainder, reflected=True)
    __pow__, __rpow__ = _lifted(operator.pow), _lifted(operator.pow, reflected=True)
    __neg__, __pos__, __abs__ = _lifted(operator.neg), _lifted(operator.pos), _lifted(abs)
    __floor__, __ceil__ = _lifted(sympy.floor), _lifted(sympy.ceiling)
    # These give SymPy's conditions, which suit a Piecewise, and which refuse an `if` themselves.
    __lt__, __le__ = _lifted(operator.lt), _lifted(operator.le)
    __gt__, __ge__ = _lifted(operator.gt), _lifted(operator.ge)

    def __eq__(self, other: object) -> bool:
        if other is None or isinstance(other, str):
            return False
        if _asker().startswith("sympy."):  # its cache
            return isinstance(other, Unknown) and self._formula == other._formula
        return self._equals(as_sympy(other))

    def __bool__(self) -> bool:
        return not self._equals(sympy.S.Zero)

    def _equals(self, other: sympy.Expr) -> bool:
        mine = self._formula
        if equal(mine, other):
            return True
        if (mine - other).is_nonzero or at_least(mine, other + 1) or at_least(other, mine + 1):
            return False
        _refuse(f"whether {mine} equals {other}")

    def __hash__(self) -> int:
        if not (_HEARING.get(Hearing()).cached or _asker().startswith("sympy.")):
            _refuse(f"for {self._formula} in a set, a dict or a cache")
        _leak()
        return hash(self._formula)

    def __index__(self) -> int:
        _refuse(f"for {self._formula} as a Python integer")

    def __float__(self) -> float:
        _refuse(f"for {self._formula} as a float")

    def __repr__(self) -> str:
        _leak()
        # Brackets keep the meaning of a target such as f"x/{m * n}".
        return str(self._formula) if self._formula.is_Atom else f"({self._formula})"

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        if not is_library(_asker()):
            _refuse(f"for the type of {self._formula}")
        return Unknown

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and not is_library(_asker()):
            _refuse(f"for the attribute {name} of {self._formula}")
        if name != "free_symbols":
            raise AttributeError(name)
        return self._formula.free_symbols


def _exact(operation: Callable[..., Any], *, reflected: bool = False) -> Callable[..., Any]:
    def method(self: Whole, *others: Any) -> Any:
        if not all(isinstance(other, int) for other in others):
            return NotImplemented
        operands = [int(self), *map(int, others)]
        result = operation(*(reversed(operands) if reflected else operands))
        return Whole(result) if result.denominator == 1 else result

    return method


def _power(base: int, exponent: int, *modulus: int) -> int | Fraction:
    return pow(base, exponent, *modulus) if modulus or exponent >= 0 else Fraction(base) ** exponent


class Whole(int):
    """An int whose quotients and negative powers are exact.

    >>> n = Whole(3)
    >>> 1 / n, 5 ** -(n - 1), n / 10 * 20
    (Fraction(1, 3), Fraction(1, 25), Fraction(6, 1))
    """

    __add__, __radd__ = _exact(operator.add), _exact(operator.add, reflected=True)
    __sub__, __rsub__ = _exact(operator.sub), _exact(operator.sub, reflected=True)
    __mul__, __rmul__ = _exact(operator.mul), _exact(operator.mul, reflected=True)
    __truediv__, __rtruediv__ = _exact(Fraction), _exact(Fraction, reflected=True)
    __floordiv__ = _exact(operator.floordiv)
    __rfloordiv__ = _exact(operator.floordiv, reflected=True)
    __mod__, __rmod__ = _exact(operator.mod), _exact(operator.mod, reflected=True)
    __pow__, __rpow__ = _exact(_power), _exact(_power, reflected=True)
    __neg__, __pos__, __abs__ = _exact(operator.neg), _exact(operator.pos), _exact(abs)
