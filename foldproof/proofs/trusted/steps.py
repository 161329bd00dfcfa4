"""What a proof is made of: statements, steps, and functions that are defined by recursion.

A statement holds for all values of its symbols. A symbol is a real number, and of SymPy's
assumptions only `integer` and those on its sign are read. Every function is total: where a formula
has no value, as 1/0 has none, it stands for some number of which nothing is known.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache, cached_property
from typing import Any, ClassVar

import sympy
from sympy.core.function import FunctionClass
from sympy.logic.boolalg import Boolean

from foldproof.errors import InputError
from foldproof.numbers.symbolic import as_sympy

Substitution = tuple[tuple[Any, Any], ...]


@dataclass(frozen=True, eq=False)
class Statement:
    """Wherever every condition in `given` holds, so does every one in `says`."""

    given: tuple[Any, ...]
    says: tuple[Any, ...]

    @cached_property
    def symbols(self) -> frozenset[Any]:
        return frozenset().union(*(part.free_symbols for part in (*self.given, *self.says)))


@dataclass(frozen=True, eq=False)
class Step(Statement):
    """A statement with its reason. Each subclass is one row of the checker's `RULES`."""

    @property
    def cited(self) -> tuple[Use, ...]:
        """The uses of earlier steps, in whichever fields the rule keeps them."""
        held = (getattr(self, field.name) for field in fields(self))
        return tuple(x for part in held if type(part) is tuple for x in part if isinstance(x, Use))

    def at(self, *values: Any, **named: Any) -> Use:
        """The step with formulas in place of symbols: give a dict, or name the symbols."""
        symbols = {symbol.name: symbol for symbol in sorted(self.symbols, key=str)}
        if strangers := named.keys() - symbols.keys():
            raise InputError(f"the step has no symbol {min(strangers)}; it has {list(symbols)}")
        pairs = dict(*values) | {symbols[name]: value for name, value in named.items()}
        return Use(self, substitution(pairs))


@dataclass(frozen=True)
class Use:
    """An earlier step, at particular values of its symbols."""

    step: Step
    values: Substitution = ()


@dataclass(frozen=True, eq=False)
class Arithmetic(Step):
    """It follows from the steps in `by`, by algebra, order and distinguishing cases."""

    by: tuple[Use, ...] = ()
    name: str = ""
    linear: bool = False
    """Whether it is expected to need no more than adding up what they say."""


@dataclass(frozen=True, eq=False)
class Induction(Step):
    """It holds at each value of `index` up to `start` by `base`, and passes to the next by `by`.

    The hypothesis may be used at each substitution in `hypothesis`, which must leave `index` alone.
    """

    index: Any
    base: tuple[Use, ...]
    by: tuple[Use, ...]
    hypothesis: tuple[Substitution, ...] = ((),)
    start: int = 0
    name: str = ""


@dataclass(frozen=True, eq=False)
class Fact(Step):
    """A textbook fact. The checker accepts only those in `facts`."""

    name: str


@dataclass(frozen=True, eq=False)
class Equation(Step):
    """An equation that defines functions. The checker accepts only those that `define` made."""


def substitution(values: Mapping[Any, Any]) -> Substitution:
    return tuple((symbol, as_sympy(x)) for symbol, x in values.items())


def equal(left: Any, right: Any) -> Any:
    """left = right, which SymPy is not asked to decide."""
    return sympy.Eq(as_sympy(left), as_sympy(right), evaluate=False)


@cache
def letter(name: str, **assumptions: bool) -> Any:
    """A real variable that is always the same, and that no symbol of a user's can be taken for."""
    return sympy.Dummy(name, real=True, **assumptions)


INDEX = letter("i", integer=True, nonnegative=True)


class Relu(sympy.Function):
    """max(x, 0)."""

    is_real = True

    def _sympystr(self, printer: Any) -> str:
        return f"σ({printer._print(self.args[0])})"

    def _latex(self, printer: Any, exp: str = "") -> str:
        power = f"^{{{exp}}}" if exp else ""
        return rf"\sigma\left({printer._print(self.args[0])}\right){power}"


class Condition(Boolean):
    """A condition on an arbitrary function. All that is known of it stands in `facts`."""

    words: ClassVar[str]

    def __new__(cls, *args: Any) -> Any:
        return super().__new__(cls, *(as_sympy(x) for x in args))


class Defined(sympy.Function):
    """A function that `define` made."""

    is_real = True
    definition: ClassVar[Definition]
    part: ClassVar[int]


class Definition:
    """Functions f_k(i, variables, parameters) with a value for i = 0, and a step from i to i + 1.

    In `following`, each symbol of `earlier` stands for one of the functions at i. So the equations
    always have a solution. Without `following` there is no i, and `first` is all.
    """

    def __init__(
        self, name: str, variables: Any, parameters: Any, first: Any, following: Any, earlier: Any
    ) -> None:
        self.variables, self.parameters = variables, parameters
        self.first, self.following, self.earlier = first, following, earlier
        self.functions: tuple[Any, ...] = tuple(
            FunctionClass(name, (Defined,), {"definition": self, "part": k})
            for k in range(len(first))
        )
        self.start = self._equation(first, *[0] * bool(following))
        before = {s: self.functions[k](INDEX, *at, *parameters) for s, k, at in earlier}
        self.step = self._equation([e.xreplace(before) for e in following], INDEX + 1)

    def _equation(self, values: Sequence[Any], *index: Any) -> Equation:
        arguments = (*index, *self.variables, *self.parameters)
        pairs = zip(self.functions, values, strict=False)
        return Equation((), tuple(equal(f(*arguments), value) for f, value in pairs))

    def at(self, call: Any) -> dict[Any, Any]:
        """The values that a call of one of the functions gives to the symbols of the equations."""
        symbols = (*[INDEX] * bool(self.following), *self.variables, *self.parameters)
        return dict(zip(symbols, call.args, strict=True))


_definition = cache(Definition)


def define(
    name: str,
    arguments: Mapping[Any, Any],
    first: Sequence[Any],
    following: Sequence[Any] = (),
    earlier: Mapping[Any, tuple[int, Sequence[Any]]] | None = None,
    turns: tuple[Any, Any] | None = None,
) -> tuple[Any, ...]:
    """Define functions of the keys of `arguments`, and return their values at its values.

    For a recursion, `turns` is the symbol for i and its value. Any other symbol becomes a further
    argument. Definitions that differ only in their letters give the same functions.
    """
    earlier, index = earlier or {}, {turns[0]: INDEX} if turns and following else {}
    first, following = ([as_sympy(e) for e in part] for part in (first, following))
    outside = [*first, *(as_sympy(e) for _, at in earlier.values() for e in at)]
    if any(e.has(*earlier) for e in outside) or any(e.has(*index) for e in first):
        raise ValueError("a recursion may use its earlier values in its step alone")
    free = set().union(*(e.free_symbols for e in (*outside, *following)))
    order = sorted(free - {*arguments, *earlier, *index}, key=sympy.default_sort_key)
    names = index | _lettered("u", arguments) | _lettered("s", earlier)
    names |= _lettered("p", [s for s in order if s.is_Dummy])

    def renamed(formulas: Any) -> tuple[Any, ...]:
        return tuple(as_sympy(e).xreplace(names) for e in formulas)

    made = _definition(
        name,
        *map(renamed, (arguments, order, first, following)),
        tuple((names[s], k, renamed(at)) for s, (k, at) in earlier.items()),
    )
    count = [turns[1]] if turns and following else []
    return tuple(f(*count, *arguments.values(), *order) for f in made.functions)


def _lettered(stem: str, symbols: Any) -> dict[Any, Any]:
    return {
        s: letter(f"{stem}{k}" if len(symbols) > 1 else stem)
        for k, s in enumerate(symbols, start=1)
    }


@cache
def pieces(function: type[Defined]) -> Any:
    """pieces(f)(i, a, b, parameters) is the number of linear pieces of f(i, ·) on [a, b]."""
    return FunctionClass("pieces", (sympy.Function,), {"is_real": True, "counted": function})
