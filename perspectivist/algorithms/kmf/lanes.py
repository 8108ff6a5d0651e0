"""A numba type for eight float32 numbers that every operation handles at once.

numba does not vectorise loops as short as eight, so the vectors are spelt out for LLVM, which
maps them to whatever the processor has. No operation is fused or reordered: each lane computes
exactly what scalar float32 code would.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 8

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _LanesType(types.Type):
    pass


_LANES = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _broadcast(context: Any, builder: Any, value: Any, numba_type: Any) -> Any:
    if numba_type == _LANES:
        return value
    number = context.cast(builder, value, numba_type, types.float32)
    first = builder.insert_element(_VECTOR(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array_type = signature.args[0]
    array = context.make_array(array_type)(context, builder, arguments[0])
    indices = [*cgutils.unpack_tuple(builder, arguments[1]), context.get_constant(types.intp, 0)]
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, indices)
    return builder.bitcast(pointer, _VECTOR.as_pointer())


def _index_type(array: Any) -> Any:
    if array.dtype != types.float32 or array.layout != "C":
        raise TypeError("Lanes live in C-ordered float32 arrays.")
    return types.UniTuple(types.intp, array.ndim - 1)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """`array[index]`, where the index is a tuple and the last axis holds the lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), typ=_VECTOR, align=4)

    return _LANES(array, _index_type(array)), emit


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """`array[index] = value`, indexed like `load`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, _index_type(array), _LANES), emit


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start moving `array[index]` into the cache, without waiting for it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        pointer = builder.bitcast(address, cgutils.voidptr_t)
        for_reading, keep_close, is_data = (cgutils.int32_t(flag) for flag in (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *3 * [cgutils.int32_t]])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [pointer, for_reading, keep_close, is_data])

    return types.void(array, _index_type(array)), emit


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """The same number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _broadcast(context, builder, arguments[0], number)

    return _LANES(number), emit


def _define(function: Callable[..., Any], instruction: Callable[[Any, Any, Any], Any]) -> None:
    """Teach numba a function of two operands, of which one may be a plain number."""

    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            first = _broadcast(context, builder, arguments[0], left)
            return instruction(builder, first, _broadcast(context, builder, arguments[1], right))

        return _LANES(left, right), emit

    # numba wants the same unannotated signature on an overload and its implementation.
    overload(function)(
        lambda left, right: (
            (lambda left, right: apply(left, right)) if _LANES in (left, right) else None
        )
    )


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(min, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_define(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
