"""Vectors of eight reals. LLVM lowers them to whatever the processor has."""

import math
import operator
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing import templates
from numba.extending import intrinsic, lower_builtin, models, register_model

from agdsl.engine.runtime.kernel import inlined
from agdsl.engine.runtime.structs import WORD, element_pointer

LANES = 8
Vector = Any

_REALS = ir.VectorType(ir.DoubleType(), LANES)
_WORDS = ir.VectorType(WORD, LANES)


class VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__("Vector")


_VECTOR = VectorType()


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, _REALS)


def _vector_pointer(context: Any, builder: Any, kind: Any, buffer: Any, index: Any) -> Any:
    if numba.config.BOUNDSCHECK:
        element_pointer(context, builder, kind, buffer, builder.add(index, WORD(LANES - 1)))
    pointer = element_pointer(context, builder, kind, buffer, index)
    return builder.bitcast(pointer, _REALS.as_pointer())


@intrinsic
def load(typing: Any, buffer: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_vector_pointer(context, builder, buffer, *args), align=8)

    return _VECTOR(buffer, types.int64), generate


@intrinsic
def store(typing: Any, buffer: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _vector_pointer(context, builder, buffer, *args[:2]), align=8)

    return types.none(buffer, types.int64, _VECTOR), generate


@intrinsic
def gather(typing: Any, integers: Any, indexes: Any, shift: Any) -> Any:
    """integers[indexes[lane] + shift] in each lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(context.get_data_type(integers.dtype), LANES)(ir.Undefined)
        for lane in map(WORD, range(LANES)):
            index = builder.load(element_pointer(context, builder, indexes, args[1], lane))
            index = builder.add(builder.sext(index, WORD), args[2])
            value = builder.load(element_pointer(context, builder, integers, args[0], index))
            vector = builder.insert_element(vector, value, lane)
        return builder.sitofp(vector, _REALS)

    return _VECTOR(integers, indexes, types.int64), generate


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """The value in every lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(_REALS(ir.Undefined), args[0], WORD(0))
        lane_zero = ir.VectorType(ir.IntType(32), LANES)([0] * LANES)
        return builder.shuffle_vector(first, first, lane_zero)

    return _VECTOR(types.float64), generate


def _call(builder: Any, name: str, args: Any) -> Any:
    kind = ir.FunctionType(_REALS, [_REALS] * len(args))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f64")
    return builder.call(function, args)


@intrinsic
def multiply_add(typing: Any, left: Any, right: Any, added: Any) -> Any:
    return _VECTOR(left, right, added), lambda c, builder, s, args: _call(builder, "fmuladd", args)


@intrinsic
def logarithm(typing: Any, vector: Any) -> Any:
    return _VECTOR(vector), lambda c, builder, s, args: _call(builder, "log", args)


@intrinsic
def maximum(typing: Any, left: Any, right: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *args), *args)

    return _VECTOR(left, right), generate


@intrinsic
def any_above(typing: Any, vector: Any, level: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        above = builder.bitcast(builder.fcmp_ordered(">", *args), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", above, above.type(0))

    return types.boolean(vector, level), generate


@intrinsic
def where_positive(typing: Any, test: Any, vector: Any) -> Any:
    """The vector in the lanes where `test` is above 0, and 0 elsewhere, even in place of NaN."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        zeros = _REALS([0.0] * LANES)
        return builder.select(builder.fcmp_ordered(">", args[0], zeros), args[1], zeros)

    return _VECTOR(test, vector), generate


@intrinsic
def _low_bits_as_exponent(typing: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        shifted = builder.shl(builder.bitcast(args[0], _WORDS), _WORDS([52] * LANES))
        return builder.bitcast(shifted, _REALS)

    return _VECTOR(vector), generate


@intrinsic
def load_integers(typing: Any, buffer: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.VectorType(context.get_data_type(buffer.dtype), LANES).as_pointer()
        pointer = builder.bitcast(_vector_pointer(context, builder, buffer, *args), kind)
        return builder.sitofp(builder.load(pointer, align=4), _REALS)

    return _VECTOR(buffer, types.int64), generate


@intrinsic
def running_sum(typing: Any, vector: Any) -> Any:
    """In each lane, the sum of the lanes up to it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums, zeros = args[0], _REALS([-0.0] * LANES)
        for half in (1, 2, 4):  # Each upper half adds the last sum of its lower half.
            ends = [(n & -half) - 1 if n & half else LANES for n in range(LANES)]
            lanes = ir.VectorType(ir.IntType(32), LANES)(ends)
            sums = builder.fadd(sums, builder.shuffle_vector(sums, zeros, lanes))
        return sums

    return _VECTOR(vector), generate


@intrinsic
def count_up_to(typing: Any, vector: Any, level: Any) -> Any:
    """How many lanes are no higher than the level."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<=", *args), ir.IntType(LANES))
        return builder.ctpop(builder.zext(bits, WORD))

    return types.int64(vector, level), generate


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    """The place of the lowest bit that is set."""
    return types.int64(types.int64), lambda c, builder, s, a: builder.cttz(a[0], ir.IntType(1)(0))


@intrinsic
def last_lane(typing: Any, vector: Any) -> Any:
    """Its value in every lane."""
    lanes = ir.VectorType(ir.IntType(32), LANES)([LANES - 1] * LANES)
    return _VECTOR(vector), lambda c, builder, s, a: builder.shuffle_vector(a[0], a[0], lanes)


def _define(operation: Any, instruction: str) -> None:
    @templates.infer_global(operation)
    class Template(templates.ConcreteTemplate):
        cases = [_VECTOR(_VECTOR, _VECTOR)]

    @lower_builtin(operation, VectorType, VectorType)
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*args)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")

_LOG_TWO = math.log(2)
_ROUNDER = 1.5 * 2**52 + 1023  # Adding it leaves a biased exponent in the lowest bits.
_TAYLOR = tuple(1 / math.factorial(power) for power in range(12, -1, -1))


@inlined
def exponential(power: Vector) -> Vector:
    """exp of powers that are at most 700, as 2^n exp(r). LLVM's own goes lane by lane."""
    power = maximum(power, splat(-700.0))
    rounded = power * splat(1 / _LOG_TWO) + splat(_ROUNDER)
    rest = power - (rounded - splat(_ROUNDER)) * splat(_LOG_TWO)
    series = splat(0.0)
    for coefficient in _TAYLOR:
        series = multiply_add(series, rest, splat(coefficient))
    return series * _low_bits_as_exponent(rounded)
