"""What a formula in the vectors x and y means, as a formula in numbers.

Every vector in a formula is a·x + b·y, so every length and inner product is a combination of x·x,
x·y and y·y. A multiple of x − y is kept as one of r = ‖x − y‖, so that radial kernels stay radial.
"""

from __future__ import annotations

import re
from collections import Counter
from fractions import Fraction
from typing import NamedTuple

from foldproof.errors import InputError
from foldproof.kernels import special_functions
from foldproof.targets import Formula, parse
from foldproof.targets.parser import balanced

R, XX, XY, YY = "r", "dot(x, x)", "dot(x, y)", "dot(y, y)"
"""With the coordinates x1, y1, x2, ..., these are the variables of a scalar formula."""

_COORDINATE = re.compile(r"\b[xy][1-9][0-9]{0,5}\b")
_FUNCTIONS = {"dot": 2, "norm": 1, "sum": 1, "prod": 1}
_MAX_NODES = 100_000
_ZERO, _ONE, _TWO = (Formula.number(Fraction(n)) for n in range(3))


def read(text: str, *more: str) -> Formula:
    """A kernel's formula, as it is written. `more` names further variables."""
    names = ("r", "x", "y", "xy", *sorted(set(_COORDINATE.findall(text))), *more)
    return parse(text, names, _FUNCTIONS | special_functions.ARITIES).substitute(
        xy=parse("x*y", names)
    )


def coordinate(name: str) -> int | None:
    """The index from 0 of a variable such as x3, or None for any other."""
    return int(name[1:]) - 1 if _COORDINATE.fullmatch(name) else None


def least_dimension(formula: Formula) -> int:
    return 1 + max((coordinate(name) or 0 for name in formula.variables), default=0)


def scalar(formula: Formula, d: int) -> Formula:
    """The formula in dimension d, in the variables above.

    >>> print(scalar(read("(1 + x*y)^2 * exp(-(x - y)^2) + abs(x - y)"), 3))
    (1 + dot(x, y))^2*exp(-r^2) + r
    >>> print(scalar(read("prod(min(x, y))"), 2))
    min(x1, y1)*min(x2, y2)
    >>> print(scalar(read("sin(2*r)/r"), 3))
    2*sinc(2*r)
    """
    if (least := least_dimension(formula)) > d:
        raise InputError(f"the formula uses coordinate {least}, but d={d}; use d={least} or more")
    result = _number(_lower(formula, d), formula, d)
    _limit(result)
    for nu in (part.args[0] for part in result.parts() if part.op == "matern"):
        if not (nu.is_constant and 0 < nu() <= special_functions.MAX_ORDER):
            raise InputError(
                f"matern needs a number ν in (0, {special_functions.MAX_ORDER}], not {nu}"
            )
    return _with_sinc(result)


def _with_sinc(node: Formula) -> Formula:
    """Write sin(t)/t as sinc(t), which has a value on the diagonal."""
    node = Formula(node.op, tuple(map(_with_sinc, node.args)), node.leaf)
    if node.op != "/":
        return node
    factors = _factors(node)
    for sine, n in list(factors.items()):
        inside = _factors(sine.args[0]) if sine.op == "sin" and n > 0 else Counter()
        moving = [(f, power) for f, power in inside.items() if not f.is_constant]
        if moving and all(0 < power * n <= -factors[f] for f, power in moving):
            factors.update({f: power * n for f, power in inside.items()})
            factors.update({sine: -n, Formula("sinc", sine.args): n})
            node = _ONE
            for f, power in sorted(factors.items(), key=lambda x: (x[1] < 0, not x[0].is_constant)):
                raised = _do("^", f, Formula.number(Fraction(abs(power)))) if power else _ONE
                node = _do("*" if power >= 0 else "/", node, raised)
    return node


def _factors(node: Formula) -> Counter[Formula]:
    """The factors of a product or quotient, each with its whole power."""
    if (n := node.whole_exponent) is not None:
        return Counter({f: power * n for f, power in _factors(node.args[0]).items()})
    if node.op not in ("*", "/"):
        return Counter([node])
    left, right = map(_factors, node.args)
    left.update(right) if node.op == "*" else left.subtract(right)
    return left


class _Vector(NamedTuple):
    """a·x + b·y."""

    a: Formula
    b: Formula

    @property
    def is_difference(self) -> bool:
        return self.a == _do("neg", self.b) or self.b == _do("neg", self.a)


def _lower(node: Formula, d: int) -> Formula | _Vector:
    if node.op == "variable" and node.leaf in ("x", "y"):
        return _Vector(_ONE, _ZERO) if node.leaf == "x" else _Vector(_ZERO, _ONE)
    if node.op in ("sum", "prod"):
        terms = [_at(node.args[0], i) for i in range(1, d + 1)]
        return balanced("+" if node.op == "sum" else "*", terms)
    op, args = node.op, [_lower(arg, d) for arg in node.args]
    match op, *args:
        case "neg", _Vector(a, b):
            return _Vector(_do(op, a), _do(op, b))
        case "+" | "-", _Vector(a, b), _Vector(c, e):
            return _Vector(_do(op, a, c), _do(op, b, e))
        case ("*" | "/", _Vector(a, b), Formula() as c) | ("*", Formula() as c, _Vector(a, b)):
            return _Vector(_do(op, a, c), _do(op, b, c))
        case "*" | "dot", _Vector() as u, _Vector() as v:
            return _dot(u, v)
        case "abs" | "norm", _Vector() as u:
            if u.is_difference:
                return _do("*", _do("abs", u.a), Formula.variable(R))
            return _do("sqrt", _dot(u, u))
        case "^", _Vector() as u, Formula(op="number", leaf=power) if power % 2 == 0:
            return _do("^", _dot(u, u), Formula.number(power / 2))
        case "/", Formula() as top, Formula(op="number", leaf=1):
            return top
    numbers = tuple(_number(arg, node, d) for arg in args)
    return Formula({"dot": "*", "norm": "abs"}.get(op, op), numbers, node.leaf)


def _number(value: Formula | _Vector, node: Formula, d: int) -> Formula:
    if isinstance(value, Formula):
        return value
    if d > 1:
        raise InputError(
            f"{node} is ambiguous at d={d}, where x and y are vectors; use x*y, norm(x - y), a "
            "coordinate such as x1, or sum(...) or prod(...) over coordinates, as in "
            "prod(min(x, y))"
        )
    x, y = Formula.variable("x1"), Formula.variable("y1")
    if value.is_difference:
        return _do("*", value.a, Formula("-", (x, y)))
    return _do("+", _do("*", value.a, x), _do("*", value.b, y))


def _dot(u: _Vector, v: _Vector) -> Formula:
    xx, xy, yy, r = map(Formula.variable, (XX, XY, YY, R))
    if u.is_difference and v.is_difference:
        result = _do("*", _do("*", u.a, v.a), _do("^", r, _TWO))
    else:
        mixed = _do("+", _do("*", u.a, v.b), _do("*", u.b, v.a))
        squares = _do("+", _do("*", _do("*", u.a, v.a), xx), _do("*", _do("*", u.b, v.b), yy))
        result = _do("+", squares, _do("*", mixed, xy))
    _limit(result)
    return result


def _at(node: Formula, index: int) -> Formula:
    """The inside of a sum or product, at one coordinate."""
    if node.op in _FUNCTIONS:
        raise InputError(f"{node} cannot stand inside sum or prod, where x and y are numbers")
    if node.op == "variable" and node.leaf in ("x", "y"):
        return Formula.variable(f"{node.leaf}{index}")
    return Formula(node.op, tuple(_at(arg, index) for arg in node.args), node.leaf)


def _do(op: str, *args: Formula) -> Formula:
    """One node, without the zeros and ones that coefficients bring."""
    left, right = args[0], args[-1]
    if op in ("neg", "abs", "+", "-", "*") and all(arg.op == "number" for arg in args):
        return Formula.number(Formula(op, args).evaluate({"number": Fraction}, {}))
    if (op in ("*", "/") and left == _ZERO) or (op == "*" and right == _ZERO):
        return _ZERO
    if op == "/" and left.op == right.op == "number" and right.leaf:
        return Formula.number(left.leaf / right.leaf)
    if op in ("*", "/") and left.op == "number" and left.leaf < 0:
        return _do("neg", _do(op, _do("neg", left), right))
    if op in ("*", "/") and left.op == "neg":
        return _do("neg", _do(op, left.args[0], right))
    if op == "neg" and left.op == "neg":
        return left.args[0]
    if (op, right) in (("+", _ZERO), ("-", _ZERO), ("*", _ONE), ("/", _ONE), ("^", _ONE)):
        return left
    if (op, left) in (("+", _ZERO), ("*", _ONE)):
        return right
    return _do("neg", right) if (op, left) == ("-", _ZERO) else Formula(op, args)


def _limit(formula: Formula) -> None:
    """Coefficients are repeated in an inner product, so nested ones grow exponentially."""
    stack = [formula]
    for _ in range(_MAX_NODES):
        stack += stack.pop().args
        if not stack:
            return
    raise InputError(f"written out, the formula has over {_MAX_NODES:,} parts; simplify it")
