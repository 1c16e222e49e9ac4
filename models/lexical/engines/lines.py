"""Cache lines of float32 as values in Numba, so that a kernel can work on a whole one at a time.

Left to itself, the compiler checks each short loop for overlap and ends it with single numbers,
which takes longer than the loop.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from cuebank.models.lexical.engines.base import LINE

_FLOAT, _INDEX = ir.FloatType(), ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, LINE)


class _LineType(types.Type):
    pass


Line = _LineType("line")


@register_model(_LineType)
class _LineModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _call(builder: Any, name: str, result: Any, *arguments: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(builder.module.declare_intrinsic(name, (), kind), arguments, **options)


@intrinsic
def load(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.load(builder.inttoptr(given[0], _VECTOR.as_pointer()), align=4)

    return Line(types.intp), generate


@intrinsic
def store(_: Any, address: Any, line: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        builder.store(given[1], builder.inttoptr(given[0], _VECTOR.as_pointer()), align=4)

    return types.void(types.intp, Line), generate


@intrinsic
def prefetch(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        pointer = builder.inttoptr(given[0], ir.IntType(8).as_pointer())
        reading, second_level, data = _INDEX(0), _INDEX(2), _INDEX(1)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, reading, second_level, data)

    return types.void(types.intp), generate


@intrinsic
def filled(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), given[0], _INDEX(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LINE)(None))

    return Line(types.float32), generate


@intrinsic
def multiply_add(_: Any, one: Any, other: Any, addend: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return _call(builder, f"llvm.fmuladd.v{LINE}f32", _VECTOR, *given)

    return Line(Line, Line, Line), generate


@intrinsic
def total(_: Any, line: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        name = f"llvm.vector.reduce.fadd.v{LINE}f32"
        return _call(builder, name, _FLOAT, _FLOAT(0), given[0], fastmath=("reassoc", "nsz"))

    return types.float32(Line), generate
