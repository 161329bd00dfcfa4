"""Sixteen floats that Numba keeps in vector registers. Importing this module imports Numba.

Numba vectorises a simple loop by itself, but then stores every partial sum of a matrix product.
`Lanes` have +, −, ×, ÷, abs, max and min, lane by lane, and a float stands for sixteen copies.
Each is rounded as IEEE 754 says, and a·b + c may be rounded only once. max and min skip a nan.
They also have what `relaxation.relax` is written in, so that compiled code can call it.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    register_jitable,
    register_model,
    type_callable,
)

from foldproof.numbers import relaxation

_intrinsic: Callable[[Any], Any] = intrinsic  # it supplies the first argument itself

LANES = 16
_VECTOR, _INT = ir.VectorType(ir.DoubleType(), LANES), ir.IntType(32)


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = Lanes()
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, arguments[0])
    pointer = cgutils.get_item_pointer(context, builder, kind, array, arguments[1:3])
    return builder.bitcast(pointer, _VECTOR.as_pointer())


@_intrinsic
def load(_: Any, array: Any, row: Any, column: Any) -> Any:
    """array[row, column : column + LANES], with no check of the bounds."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _LANES(array, types.intp, types.intp), code


@_intrinsic
def store(_: Any, array: Any, row: Any, column: Any, value: Any) -> Any:
    """array[row, column : column + LANES] = value, with no check of the bounds."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=8)

    return types.void(array, types.intp, types.intp, _LANES), code


@_intrinsic
def copies(_: Any, value: Any) -> Any:
    """One float in every lane."""
    return _LANES(types.float64), lambda _, builder, __, values: _widened(builder, values[0])


@_intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of the lanes, added in any order."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType(), _VECTOR])
        name = f"llvm.vector.reduce.fadd.v{LANES}f64"
        function = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(function, [ir.DoubleType()(0), *arguments], fastmath=["reassoc"])

    return types.float64(_LANES), code


def _widened(builder: Any, value: Any) -> Any:
    if value.type == _VECTOR:
        return value
    first = builder.insert_element(_VECTOR(None), value, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, LANES)(None))


def _lower(
    function: Callable[..., Any], code: Any, result: Any, *signatures: tuple[Any, ...]
) -> None:
    def typer(a: Any, b: Any = None, c: Any = None, d: Any = None) -> Any:
        return result if tuple(x for x in (a, b, c, d) if x is not None) in signatures else None

    type_callable(function)(lambda _: typer)
    for signature in signatures:
        lower_builtin(function, *signature)(code)


def _columns(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The eight columns of numbers[rows], with no check of the bounds."""
    numbers = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    numbers = builder.bitcast(numbers, ir.VectorType(ir.DoubleType(), 8).as_pointer())
    rows = builder.fptosi(arguments[1], ir.VectorType(_INT, LANES))
    places = (builder.extract_element(rows, _INT(lane)) for lane in range(LANES))
    parts = [builder.load(builder.gep(numbers, [place]), align=8) for place in places]

    def shuffled(a: Any, b: Any, picks: range) -> Any:
        return builder.shuffle_vector(a, b, ir.VectorType(_INT, len(picks))([*picks]))

    for _ in range(3):  # three perfect shuffles transpose each half
        halves = (zip(parts[k : k + 8 : 2], parts[k + 1 : k + 8 : 2], strict=True) for k in (0, 8))
        pairs = [*map(list, halves)]
        parts = [shuffled(a, b, range(k, 16, 2)) for half in pairs for k in (0, 1) for a, b in half]
    columns = [shuffled(a, b, range(LANES)) for a, b in zip(parts[:8], parts[8:], strict=True)]
    return context.make_tuple(builder, signature.return_type, columns)


def _if_below(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", *arguments[:2]), *arguments[2:])


def _define(function: Callable[..., Any], instruction: str, *signatures: tuple[Any, ...]) -> None:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = [_widened(builder, value) for value in arguments]
        if not instruction.startswith("llvm"):
            return getattr(builder, instruction)(*values, flags=["contract"])
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(values))
        name = f"{instruction}.v{LANES}f64"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)

    _lower(function, code, _LANES, *signatures)


_PAIRS = (_LANES, _LANES), (_LANES, types.float64), (types.float64, _LANES)
_define(operator.add, "fadd", *_PAIRS)
_define(operator.sub, "fsub", *_PAIRS)
_define(operator.mul, "fmul", *_PAIRS)
_define(operator.truediv, "fdiv", *_PAIRS)
_define(max, "llvm.maxnum", *_PAIRS)
_define(min, "llvm.minnum", *_PAIRS)
_define(abs, "llvm.fabs", (_LANES,))
_define(relaxation.larger, "llvm.maxnum", *_PAIRS)
_define(relaxation.smaller, "llvm.minnum", *_PAIRS)
_define(relaxation.floor, "llvm.floor", (_LANES,))
_lower(relaxation.columns, _columns, types.UniTuple(_LANES, 8), (types.float64[:, ::1], _LANES))
_lower(relaxation.if_below, _if_below, _LANES, (_LANES,) * 4)
for _function in relaxation.COMPILED:
    register_jitable(_nrt=False, error_model="numpy")(_function)
