"""What stands in the code of a user's function, and of all that it can reach."""

from __future__ import annotations

import dis
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import chain, islice
from numbers import Rational
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from foldproof.network.stand_ins import is_library

_MOST = 5000
"""The most entries of one container that are looked at."""


@dataclass(frozen=True)
class SourceCode:
    """The numbers, names and caches in a function's constants, closure and globals."""

    numbers: frozenset[Fraction]
    names: frozenset[str]
    has_tests: bool
    """Whether it compares anything, or branches."""
    has_equations: bool
    """Whether it uses ==, !=, `in` or `get`, which a SymPy formula may answer wrongly."""
    caches: tuple[Any, ...]

    @classmethod
    def of(cls, function: Any) -> SourceCode:
        found, waiting = {}, [function]
        while waiting:
            if id(part := waiting.pop()) not in found:
                found[id(part)] = part
                waiting += _held_by(part)
        codes = [part for part in found.values() if isinstance(part, CodeType)]
        steps = [f"{x.opname} {x.argrepr}" for code in codes for x in dis.get_instructions(code)]
        return cls(
            frozenset(x for part in found.values() for x in _numbers(part)),
            frozenset(name for code in codes for name in code.co_names),
            any(re.match(r"\w*(COMPARE|CONTAINS|IS_OP|JUMP\w*IF|NOT)", step) for step in steps),
            any(re.match(r"CONTAINS|COMPARE.*[=!]=|LOAD_\w+ .*\b(get|eq|ne)$", x) for x in steps),
            tuple(part for part in found.values() if hasattr(type(part), "cache_clear")),
        )

    @property
    def is_cached(self) -> bool:
        return bool(self.caches)

    @contextmanager
    def forgetting(self) -> Iterator[None]:
        """Let no cached answer hide a call, and leave none behind that is not for plain numbers."""
        self._forget()
        try:
            yield
        finally:
            self._forget()

    def _forget(self) -> None:
        for cache in self.caches:
            cache.cache_clear()


def _held_by(part: Any) -> list[Any]:
    if isinstance(part, CodeType):
        return [x for x in part.co_consts if not (isinstance(x, str) and " " in x)]
    if isinstance(part, dict):
        return [*islice(chain.from_iterable(part.items()), _MOST)]
    if isinstance(part, list | tuple | set | frozenset):
        return [*islice(part, _MOST)]
    if isinstance(part, range):
        return [part.start, part.stop, part.step]
    if isinstance(part, partial):
        return [part.func, part.args, part.keywords]
    if isinstance(part, MethodType):
        return [part.__func__, part.__self__]
    if isinstance(part, FunctionType):
        return [] if is_library(part.__globals__.get("__name__")) else _held_by_function(part)
    if hasattr(type(part), "cache_clear"):
        return [part.__wrapped__]
    kind = part if isinstance(part, type) else type(part)
    if is_library(kind.__module__):
        return []
    return [kind, *getattr(part, "__dict__", {}).values()]


def _held_by_function(function: FunctionType) -> list[Any]:
    steps = list(_steps(function.__code__))
    loaded = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    names = {step.argval for step in steps if step.opname in ("LOAD_ATTR", "LOAD_METHOD")}
    held = [function.__code__, function.__defaults__, function.__kwdefaults__]
    held += [function.__globals__[name] for name in loaded & function.__globals__.keys()]
    for cell in function.__closure__ or ():
        try:
            held.append(cell.cell_contents)
        except ValueError:  # it is not assigned yet
            continue
    modules = [x for x in held if isinstance(x, ModuleType) and not is_library(x.__name__)]
    return held + [vars(module)[name] for module in modules for name in names & vars(module).keys()]


def _steps(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _steps(inner)


def _numbers(part: Any) -> list[Fraction]:
    if isinstance(part, Rational):
        return [Fraction(int(part.numerator), int(part.denominator))]
    if isinstance(part, float) and math.isfinite(part):
        return [Fraction(str(part))]
    return [Fraction(part)] if isinstance(part, str) and re.fullmatch(r"[0-9]{1,30}", part) else []
