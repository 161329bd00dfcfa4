"""A claim as data: parameters, hypotheses, a builder, a target, and bounds."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from copy import copy
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Literal, get_args

import sympy
from sympy.core.function import UndefinedFunction

from foldproof.arguments import one_of
from foldproof.certificates.measures import MEASURES
from foldproof.claims.stating.bounds import Bound
from foldproof.claims.stating.classes import FunctionClass
from foldproof.claims.stating.origin import Origin
from foldproof.claims.stating.over_inputs import Joined
from foldproof.claims.stating.parameters import FEW, Parameter, combinations
from foldproof.claims.stating.values import is_function
from foldproof.errors import InputError
from foldproof.network import Network, Size
from foldproof.numbers.symbolic import expression
from foldproof.proofs.trusted.steps import Step, Use

About = Literal["statement", "construction", "proof step"]
ABOUT: tuple[str, ...] = get_args(About)

Builder = Callable[..., Network]

SIZES = tuple(size.name for size in fields(Size))

MADE: ContextVar[list[Claim]] = ContextVar("made")
"""While a user's file runs, this collects the claims that it makes."""


@dataclass(frozen=True, eq=False)
class Statement:
    """What every kind of claim tells its reader."""

    id: str
    title: str = ""
    _: KW_ONLY
    about: About = "construction"
    """A "statement" says only that some network exists, so one that fails does not refute it."""
    source: str = ""
    """Where in its source the claim stands."""
    printed: str = ""
    """What the source prints."""
    truth: str = ""
    """What is true, where that differs."""
    reading: str = ""
    """How we filled a gap in the source's text. It stands beside the verdict."""
    figures: Callable[[], str] | None = None
    """Gives a note with examples in numbers. It has no part in the verdict."""

    def __post_init__(self) -> None:
        if not isinstance(self.id, str) or not self.id or any(map(str.isspace, self.id)):
            raise InputError(f"the claim's id is {self.id!r}; give one word, such as 'my-lemma'")
        one_of("about", self.about, ABOUT)

    @property
    def axes(self) -> tuple[Parameter, ...]:
        """The parameters, but for a function."""
        return ()

    @property
    def settable(self) -> tuple[Parameter, ...]:
        """The parameters that a caller may set."""
        return self.axes


@dataclass(frozen=True, eq=False)
class Where:
    """One of a claim's `cases`: the network that it takes where these further hypotheses hold.

    Where several cases fit, the first is taken. The other fields add to the claim's own. Claims
    that bound different quantities may share it.
    """

    hypotheses: Sequence[Any]
    build: Builder
    _: KW_ONLY
    derived: Mapping[Any, Any] = field(default_factory=dict)
    lemmas: Sequence[Any] = ()
    proof: Mapping[str, Callable[[], Iterable[Step | Use]]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "hypotheses", _hypotheses(self.hypotheses))


@dataclass(frozen=True, eq=False, repr=False)
class Claim(Statement):
    """For all `parameters` that meet the `hypotheses`, the network from `build` meets `bounds`.

    Every function in a claim is called with the parameters that it names.

    >>> from foldproof.network import Layer
    >>> from foldproof.targets import Box
    >>> a = sympy.Symbol("a")
    >>> Claim(
    ...     "ramp",
    ...     parameters={a: range(1, 4)},
    ...     build=lambda a: Network([Layer.of([[a]])]),
    ...     target="x",
    ...     domain=Box((0, 1)),
    ...     bounds={"error": a - 1, "neurons": 1},
    ... )
    <Claim ramp: error ≤ a - 1, neurons ≤ 1>
    """

    _: KW_ONLY
    bounds: Mapping[str, Any]
    """For each quantity a formula that it is at most, or below, exactly, at_least or order."""
    parameters: Mapping[Any, Any] = field(default_factory=dict)
    """For each SymPy symbol, a `range` or Reals to search, a list to go through, or Integers.

    A `sympy.Function` may be a parameter too, with the class Lipschitz or Smooth.
    """
    hypotheses: Sequence[Any] = ()
    """SymPy conditions. Parameters that break one are not checked."""
    derived: Mapping[Any, Any] = field(default_factory=dict)
    """Further symbols, each a formula in those before it or a function of them."""
    build: Builder | Mapping[str, Builder] | None = None
    """Makes the network. A statement may name several builders, of which one must succeed."""
    target: Any = None
    """Any target that `certify` takes, or a function that returns one."""
    domain: Any = None
    """Any domain that `certify` takes, or a function that returns one."""
    output: int | None = None
    """The one output that the target is for, counted from 1. By default there is one for each."""
    measures: Mapping[str, Any] = field(default_factory=dict)
    """Further quantities: a formula, or an `exact_measure` of `network` and the parameters."""
    hint: Callable[..., Sequence[float]] | None = None
    """Gives an input at which to try the error first. If it refutes, no search is needed."""
    invariant: Callable[..., Any] | None = None
    """For a proof: the conditions that a repeat keeps, or a tree, if the program finds none."""
    lemmas: Sequence[Any] = ()
    """For a proof: claims on parts of the network, or steps from `foldproof.proofs`."""
    proof: Mapping[str, Callable[[], Iterable[Step | Use]]] = field(default_factory=dict)
    """A proof by hand: for some bounds, a function that gives the steps from which each follows."""
    cases: Sequence[Where] = ()
    """In the place of `build`: networks for ranges of the parameters, which must cover them all."""
    stored: Claim | None = None
    """The same claim on stored networks. It is checked where a caller sets values."""
    origin: Origin = field(default_factory=Origin.of_caller, init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("bounds", "parameters", "derived", "measures", "proof"):
            if not isinstance(getattr(self, name), Mapping):
                raise InputError(f"{name} is {getattr(self, name)!r}; give a dict")
        if not self.bounds:
            raise InputError("the claim bounds nothing; give bounds such as {'error': 1 / n}")
        normal = {
            "title": str(self.title),
            "parameters": {s: copy(x) for s, x in self.parameters.items()},
            "hypotheses": _hypotheses(self.hypotheses),
            "derived": {s: _rule(rule, str(s)) for s, rule in self.derived.items()},
            "measures": {name: _rule(rule, name) for name, rule in self.measures.items()},
            "bounds": {
                name: bound if isinstance(bound, Bound) else Bound("≤", bound)
                for name, bound in self.bounds.items()
            },
        }
        for name, value in normal.items():
            object.__setattr__(self, name, value)
        if not self.parts:  # which check themselves
            self._check_names()
            self._check_parts()
        MADE.get([]).append(self)

    @cached_property
    def axes(self) -> tuple[Parameter, ...]:
        numbers = ((s, x) for s, x in self.parameters.items() if s not in self.functions)
        return tuple(Parameter.of(symbol, values) for symbol, values in numbers)

    @cached_property
    def functions(self) -> Mapping[Any, FunctionClass]:
        """The parameters that range over a class of functions."""
        return {f: kind for f, kind in self.parameters.items() if isinstance(kind, FunctionClass)}

    @property
    def settable(self) -> tuple[Parameter, ...]:
        """A function's values are formulas."""
        return (*self.axes, *(Parameter(sympy.Symbol(f.name), ("0",)) for f in self.functions))

    @cached_property
    def parts(self) -> tuple[Claim, ...]:
        """Each of the `cases` as a claim of its own."""
        token = MADE.set([])
        try:
            return tuple(map(self._part, self.cases))
        finally:
            MADE.reset(token)

    def _part(self, case: Where) -> Claim:
        if not isinstance(case, Where) or self.build or case.derived.keys() & self.derived.keys():
            raise InputError("each case is a Where, with a builder and derived symbols of its own")
        if any(h.has(*case.derived) for h in (*self.hypotheses, *case.hypotheses)):
            raise InputError("a hypothesis holds a symbol that a case derives; write its formula")
        return replace(
            self,
            cases=(),
            build=case.build,
            hypotheses=(*self.hypotheses, *case.hypotheses),
            derived={**self.derived, **case.derived},
            lemmas=(*self.lemmas, *case.lemmas),
            proof={**self.proof, **{q: x for q, x in case.proof.items() if q in self.bounds}},
        )

    @property
    def is_proved_by_hand(self) -> bool:
        return any(claim.proof for claim in (self, *self.parts))

    @property
    def orders(self) -> tuple[str, ...]:
        """The quantities whose bound is an order."""
        return tuple(name for name, bound in self.bounds.items() if bound.relation == "O")

    @property
    def needs_proof(self) -> bool:
        """Whether it is about every whole number or function, which no instances can cover."""
        return bool(self.functions) or any(axis.least is not None for axis in self.axes)

    @property
    def is_listable(self) -> bool:
        """Whether its ranges have so few combinations that all are checked from the start."""
        return not self.needs_proof and combinations(self.axes) <= FEW

    @property
    def builders(self) -> Mapping[Any, Builder]:
        """The builders by name. A single one has the name None."""
        if isinstance(self.build, Mapping):
            return self.build
        return {} if self.build is None else {None: self.build}

    def _check_names(self) -> None:
        for symbol in (*self.parameters, *self.derived):
            if symbol in self.functions and not isinstance(symbol, UndefinedFunction):
                raise InputError(f"{symbol!r} ranges over functions; use sympy.Function(name)")
            if symbol not in self.functions and not isinstance(symbol, sympy.Symbol):
                raise InputError(f"the parameter {symbol!r} is no symbol; use sympy.Symbol(name)")
        if len(self.functions) > 1:
            raise InputError("a claim can range over one class of functions; give only one")
        if self.domain is None and not all(kind.flat_outside for kind in self.functions.values()):
            raise InputError("a class of functions needs a domain; pass domain=Box(...)")
        known = [*(axis.symbol for axis in self.axes), *self.functions]
        for symbol, rule in self.derived.items():
            _check_uses(rule, known)
            known.append(symbol)
        if len({"network", *(symbol.name for symbol in known)}) <= len(known):
            raise InputError("two parameters share a name, or one is called network; rename it")
        formulas = [bound.formula for bound in self.bounds.values()]
        formulas += [x for kind in self.functions.values() for x in kind.formulas]
        for part in (*formulas, *self.hypotheses, *self.builders.values(), self.domain, self.hint):
            _check_uses(part, known)
        _check_uses(self.target, known)
        for name in sorted(_letters(self.target) & {symbol.name for symbol in known}):
            raise InputError(
                f"in the target's text, {name} is an input or a constant; rename the parameter "
                f"{name}, and let a function write its value into the text if the target needs it"
            )
        takes = inspect.signature(self.target).parameters if is_function(self.target) else ()
        for f in (f for f in self.functions if f.name in takes):
            raise InputError(f"the target takes {f}; give target={f}, or a text such as '{f}(x)'")
        for rule in self.measures.values():
            _check_uses(rule, known, *(["network"] if self.builders else []))

    def _check_parts(self) -> None:
        if not all(map(is_function, self.builders.values())):
            raise InputError("build must be a function that returns the network, not its result")
        if not isinstance(self.lemmas, list | tuple) or not all(
            isinstance(lemma, Claim | Step | Use) for lemma in self.lemmas
        ):
            raise InputError("lemmas must be a list of claims, or of steps from foldproof.proofs")
        if not (self.invariant is None or is_function(self.invariant)):
            raise InputError("invariant must be a function, such as lambda i, start, state: …")
        if len(self.builders) > 1 and self.about != "statement":
            raise InputError("only a claim with about='statement' can have several builders")
        # A claim's own measure may have the name of any quantity but these.
        for name in self.measures.keys() & {"error", "pieces", *SIZES}:
            raise InputError(f"{name} is measured on the network; give your measure another name")
        for name in self.bounds:
            one_of("quantity", name, (*SIZES, "pieces", *MEASURES, *self.measures))
            for part in () if name in self.measures else _needs(name):
                if getattr(self, part) is None or (part == "build" and not self.builders):
                    raise InputError(f"a bound on {name} needs a {part}; pass {part}=...")
        for name, steps in self.proof.items():
            if name not in self.bounds or not callable(steps):
                raise InputError(f"proof[{name!r}] must be a function, for one of the bounds")

    def __repr__(self) -> str:
        return f"<Claim {self.id}: {', '.join(f'{q} {b}' for q, b in self.bounds.items())}>"


def _needs(quantity: str) -> tuple[str, ...]:
    if quantity in SIZES:
        return ("build",)
    aimed = quantity in MEASURES and MEASURES[quantity].needs_target
    return ("build", "target", "domain") if aimed else ("build", "domain")


def _letters(target: Any) -> set[str]:
    """The inputs and constants that a target names in its text, where no parameter is read."""
    if isinstance(target, list | tuple):
        return set().union(*map(_letters, target))
    text = str(target.term).replace("exp(1)", "e") if isinstance(target, Joined) else target
    return {*re.findall(r"\b(?:e|pi|r|y|x\d*)\b", text)} if isinstance(text, str) else set()


def _rule(rule: Any, name: str) -> Any:
    return rule if is_function(rule) else expression(rule, name)


def _hypotheses(given: Any) -> tuple[Any, ...]:
    return tuple(map(_hypothesis, given if isinstance(given, list | tuple) else [given]))


def _hypothesis(given: Any) -> Any:
    if not isinstance(given, sympy.Basic) or isinstance(given, sympy.Expr):
        raise InputError(
            f"the hypothesis {given!r} is no SymPy condition; "
            "write m >= 2, and sympy.Eq(a, b) or sympy.Ne(a, b) for == and !="
        )
    return expression(given, "a hypothesis")


def _check_uses(part: Any, symbols: Sequence[Any], *more: str) -> None:
    """Refuse a formula or a function that needs something which is not a parameter."""
    names = [*(symbol.name for symbol in symbols), *more]
    known = ", ".join(names) or "none"
    if isinstance(part, sympy.Basic):
        for stray in sorted(part.free_symbols - set(symbols), key=str):
            twin = " (one of that name has other assumptions)" if stray.name in names else ""
            raise InputError(
                f"{stray} in {part} is not a parameter{twin}; the parameters are {known}"
            )
    elif is_function(part):
        for p in inspect.signature(part).parameters.values():
            loose = p.kind in (p.VAR_KEYWORD, p.VAR_POSITIONAL) or p.default is not p.empty
            if not loose and p.name not in names:
                raise InputError(
                    f"{getattr(part, '__name__', part)} takes {p.name}, which is not a parameter; "
                    f"the parameters are {known}"
                )
