"""Read a formula against a whitelist of syntax. The text is parsed and never run."""

import ast
import math
import re
import warnings
from collections.abc import Collection, Mapping
from fractions import Fraction
from unicodedata import normalize

from foldproof.arguments import rational
from foldproof.errors import InputError
from foldproof.numbers.functions import ELEMENTARY
from foldproof.targets.formula import Formula

MAX_LENGTH = 2000
MAX_DEPTH = 60
MAX_POWER = 1000
"""The limit on a constant exponent, and on the product of nested ones."""

FUNCTIONS = {"min": 2, "max": 2, "largest": 2, "atan2": 2} | dict.fromkeys(
    ["abs", "relu", "tri", *ELEMENTARY], 1
)
"""Each function and how many arguments it takes; the first three take more too.

tri(t) is the distance to the nearest integer, and largest(k, ...) the k-th largest of the rest.
"""

_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"}
_TYPESET = str.maketrans({"^": "**", "−": "-", "×": "*", "·": "*", "π": " pi "})
_RAISED = re.compile("⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")


def parse(
    text: str, variables: Collection[str] = ("r",), functions: Mapping[str, int] | None = None
) -> Formula:
    """Read a formula in the given variables. `functions` admits more names, with their arities.

    >>> str(parse("(1-r)^2 * cos(9*r)"))
    '(1 - r)^2*cos(9*r)'
    """
    shown = repr(text if len(text) <= 60 else text[:57] + "...")
    try:
        if len(text) > MAX_LENGTH:
            raise InputError(f"it is longer than {MAX_LENGTH} characters; shorten it")
        text = _RAISED.sub(lambda power: f"^({normalize('NFKC', power[0])})", text)
        source = " ".join(text.translate(_TYPESET).split())
        formula = _Reader(source, variables, {**FUNCTIONS, **(functions or {})}).read(_tree(source))
        _check_powers(formula)
    except InputError as error:
        raise InputError(f"cannot read the formula {shown}: {error}") from None
    return formula


def _tree(source: str) -> ast.expr:
    if "#" in source:  # Python would drop the rest of the line
        raise InputError("'#' is not allowed; remove it")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        if "nested" in str(error) or not isinstance(error, SyntaxError | ValueError):
            raise InputError(f"it is nested more than {MAX_DEPTH} deep; flatten it") from None
        raise InputError(
            "bad syntax; match the brackets, and write 2*r for 2r, abs(r) for |r|"
        ) from None


class _Reader:
    def __init__(self, source: str, variables: Collection[str], arities: Mapping[str, int]) -> None:
        self.source, self.variables, self.arities = source, variables, arities

    def read(self, node: ast.expr, depth: int = 0) -> Formula:
        if depth > MAX_DEPTH:
            raise InputError(f"it is nested more than {MAX_DEPTH} deep; flatten it")
        text = ast.get_source_segment(self.source, node) or ""
        match node:
            case ast.Constant(value=value) if type(value) in (int, float):
                return Formula.number(rational(text, "the number"))
            case ast.Name(id=name) if name in self.variables:
                return Formula.variable(name)
            case ast.Name(id="pi"):
                return Formula("pi")
            case ast.Name(id="e"):
                return Formula("exp", (Formula.number(Fraction(1)),))
            case ast.Name(id=name):
                raise InputError(f"unknown name {name!r}; use {', '.join([*self.variables, 'pi'])}")
            case ast.UnaryOp(op=ast.UAdd()):
                return self.read(node.operand, depth + 1)
            case ast.UnaryOp(op=ast.USub()):
                return _apply("neg", self.read(node.operand, depth + 1))
            case ast.BinOp() if len(links := _chain(node)) > max(2, MAX_DEPTH // 2 - depth):
                return self._regrouped(links, depth + len(links).bit_length())
            case ast.BinOp(op=op) if type(op) in _OPERATORS:
                sides = (self.read(side, depth + 1) for side in (node.left, node.right))
                return _apply(_OPERATORS[type(op)], *sides)
            case ast.Call(func=ast.Name(id=name), args=args, keywords=[]):
                return self._call(
                    name, [self.read(arg, depth + len(args).bit_length()) for arg in args]
                )
        raise InputError(f"{text[:40]!r} is not allowed; use numbers, + - * / ^ and functions")

    def _regrouped(self, links: list[tuple[str, ast.expr]], depth: int) -> Formula:
        """A long a − b + c − d as (a + c) − (b + d), which is shallow; and a product likewise."""
        join, undo = ("+", "-") if links[0][0] == "+" else ("*", "/")
        kept = [self.read(node, depth) for op, node in links if op == join]
        taken = [self.read(node, depth) for op, node in links if op == undo]
        total = balanced(join, kept)
        return _apply(undo, total, balanced(join, taken)) if taken else total

    def _call(self, name: str, args: list[Formula]) -> Formula:
        if name not in self.arities:
            raise InputError(f"unknown function {name!r}; use {', '.join(self.arities)}")
        if name in ("min", "max") and args:
            return balanced(name, args)
        if name == "largest":
            if not args or args[0].op != "number" or args[0].leaf not in range(1, len(args)):
                raise InputError("largest(k, ...) takes a whole number k, then k or more values")
            return Formula(name, tuple(args))
        if len(args) != self.arities[name]:
            raise InputError(f"{name} takes {self.arities[name]} argument(s), not {len(args)}")
        return _apply(name, *args) if name in FUNCTIONS else Formula(name, tuple(args))


def _chain(node: ast.BinOp) -> list[tuple[str, ast.expr]]:
    """The terms of a flat sum, or the factors of a flat product, each with its operator."""
    kinds = (ast.Add, ast.Sub) if isinstance(node.op, ast.Add | ast.Sub) else (ast.Mult, ast.Div)
    first: ast.expr = node
    links = []
    while isinstance(first, ast.BinOp) and isinstance(first.op, kinds):
        links.append((_OPERATORS[type(first.op)], first.right))
        first = first.left
    return [(_OPERATORS[kinds[0]], first), *reversed(links)]


def balanced(op: str, args: list[Formula]) -> Formula:
    """Join many arguments two at a time, in a tree that is as shallow as it can be."""
    half = (len(args) + 1) // 2
    if len(args) == 1:
        return args[0]
    return _apply(op, balanced(op, args[:half]), balanced(op, args[half:]))


def _apply(op: str, *args: Formula) -> Formula:
    """One node. Constant parts are checked from the leaves up, before anything can grow."""
    formula = Formula(op, args)
    if op == "^" and args[1].is_constant and abs(float(args[1]())) > MAX_POWER:
        raise InputError(f"the exponent {args[1]} is above {MAX_POWER}; use a smaller one")
    if formula.is_constant and not math.isfinite(formula()):
        raise InputError(f"{formula} is not a finite number; correct it")
    exact = op in ("neg", "+", "-", "*", "/") or (op == "^" and args[1].leaf in range(-9, 10))
    if exact and all(arg.op == "number" and len(str(arg.leaf)) < 400 for arg in args):
        return Formula.number(formula.evaluate({"number": Fraction}, {}))
    return formula


def _check_powers(formula: Formula, outer: float = 1) -> None:
    if formula.op == "^" and formula.args[1].is_constant:
        outer *= max(1.0, abs(float(formula.args[1]())))
    if outer > MAX_POWER:
        raise InputError(f"nested exponents multiply to more than {MAX_POWER}; use smaller ones")
    for arg in formula.args:
        _check_powers(arg, outer)
