"""Explicit float32 vectors for Numba kernels.

Loops with a recurrence or an exponential defeat the auto-vectoriser, so kernels name their vectors.
A vector fills one AVX-512 or AVX2 register, or two of NEON. Any wider, and the kernels would run out of registers.

A value is one vector or a stack of them. Arithmetic broadcasts scalars and single vectors over a stack.
Functions made with `@intrinsic` or `@inlined` can only be called from a kernel.
"""

import operator
import os
from collections.abc import Callable
from typing import Any

import numba
import torch
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

# Untyped, because an intrinsic is called without the first parameter that it is defined with.
intrinsic: Any = numba.extending.intrinsic

MOST_LANES = 16
_NATIVE_LANES = MOST_LANES if torch.backends.cpu.get_cpu_capability() == "AVX512" else 8
# The variable lets one processor test both widths.
LANES = {"8": 8, "16": 16}.get(os.environ.get("DERAINBENCH_LANES", ""), _NATIVE_LANES)
STACK = 4

# What kernels see. Numba ignores annotations; these are for the reader.
Vector = Any
Pointer = Any

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(_FLOAT, LANES), ir.VectorType(_INT, LANES)
_MAY_FUSE = ("contract",)
# Adding this rounds a float32 to an integer and leaves that integer's biased exponent in the low bits.
_ROUNDER = 1.5 * 2**23 + 127
_Emit = Callable[..., Any]


class _VectorType(types.Type):
    def __init__(self, rows: int) -> None:
        self.rows = rows
        super().__init__(name=f"Vectors{rows}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector_type: _VectorType) -> None:
        super().__init__(manager, vector_type, ir.ArrayType(_FLOATS, vector_type.rows))


_ONE, _STACKED = _VectorType(1), _VectorType(STACK)


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT, len(lanes)), lanes))


def _splat(builder: Any, scalar: Any) -> Any:
    vector = builder.insert_element(ir.Constant(ir.VectorType(scalar.type, LANES), None), scalar, _INT(0))
    return _shuffle(builder, vector, vector, [0] * LANES)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _rowwise(emit: _Emit) -> _Emit:
    """Code generator that applies `emit` to each row of its broadcast operands."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def row_of(value: Any, kind: Any, row: int) -> Any:
            if isinstance(kind, _VectorType):
                return builder.extract_value(value, row % kind.rows)
            return _splat(builder, context.cast(builder, value, kind, types.float32))

        operands = list(zip(values, signature.args, strict=True))
        rows = range(signature.return_type.rows)
        return cgutils.pack_array(
            builder, [emit(builder, *(row_of(value, kind, row) for value, kind in operands)) for row in rows]
        )

    return generate


def _widest(*kinds: Any) -> _VectorType | None:
    vectors = [kind for kind in kinds if isinstance(kind, _VectorType)]
    return max(vectors, key=lambda kind: kind.rows, default=None)


def _define_operator(instruction: str, *functions: Any) -> None:
    generate = _rowwise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_MAY_FUSE))
    for function in functions:
        type_callable(function)(lambda _: lambda a, b: _widest(a, b))
        for kinds in [(_VectorType, _VectorType), (_VectorType, types.Number), (types.Number, _VectorType)]:
            lower_builtin(function, *kinds)(generate)


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fsub", operator.sub, operator.isub)
_define_operator("fmul", operator.mul, operator.imul)
_define_operator("fdiv", operator.truediv)


@intrinsic
def where_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where a < b, `otherwise` elsewhere, including where either is NaN."""
    generate = _rowwise(lambda builder, a, b, x, y: builder.select(builder.fcmp_ordered("<", a, b), x, y))
    result: Any = _widest(a, b, then, otherwise)
    return result(a, b, then, otherwise), generate


@intrinsic
def sqrt(_: Any, x: Any) -> Any:
    return x(x), _rowwise(lambda builder, x: _call(builder, f"llvm.sqrt.v{LANES}f32", _FLOATS, x))


@intrinsic
def absolute(_: Any, x: Any) -> Any:
    return x(x), _rowwise(lambda builder, x: _call(builder, f"llvm.fabs.v{LANES}f32", _FLOATS, x))


@intrinsic
def split_exponent(_: Any, x: Any) -> Any:
    """x's distance from the nearest integer, and that integer in the form that `times_power_of_two` takes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def split(x: Any) -> tuple[Any, Any]:
            if _has_avx512(context):
                fraction = _avx512(builder, "reduce", x, _INT(8))
                return fraction, builder.fsub(x, fraction)
            low, high, rounder = (ir.Constant(_FLOATS, value) for value in (-127.0, 128.0, _ROUNDER))
            x = builder.select(builder.fcmp_ordered("<", x, low), low, x)
            x = builder.select(builder.fcmp_ordered("<", high, x), high, x)
            rounded = builder.fadd(x, rounder)
            power = builder.shl(builder.bitcast(rounded, _INTS), ir.Constant(_INTS, 23))
            return builder.fsub(x, builder.fsub(rounded, rounder)), builder.bitcast(power, _FLOATS)

        halves = zip(*map(split, cgutils.unpack_tuple(builder, values[0], x.rows)), strict=True)
        return cgutils.pack_array(builder, [cgutils.pack_array(builder, half) for half in halves])

    return types.UniTuple(x, 2)(x), generate


@intrinsic
def times_power_of_two(_: Any, x: Any, exponent: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def scale(builder: Any, x: Any, by: Any) -> Any:
            return _avx512(builder, "scalef", x, by) if _has_avx512(context) else builder.fmul(x, by)

        return _rowwise(scale)(context, builder, signature, values)

    return x(x, exponent), generate


def _has_avx512(context: Any) -> bool:
    return LANES == 16 and "+avx512dq" in context.codegen().magic_tuple()[2]


def _avx512(builder: Any, name: str, x: Any, operand: Any) -> Any:
    every_lane, usual_rounding = ir.IntType(16)(-1), _INT(4)
    return _call(builder, f"llvm.x86.avx512.mask.{name}.ps.512", _FLOATS, x, operand, x, every_lane, usual_rounding)


@intrinsic
def broadcast(_: Any, scalar: Any) -> Any:
    return _ONE(scalar), _rowwise(lambda builder, vector: vector)


@intrinsic
def zero_stack(_: Any) -> Any:
    return _STACKED(), _rowwise(lambda builder: ir.Constant(_FLOATS, None))


@intrinsic
def address(_: Any, array: Any) -> Any:
    """Pointer to an array's first element. The caller keeps the array alive."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_array(array)(context, builder, values[0]).data

    return types.CPointer(array.dtype)(array), generate


@intrinsic
def floats_at(_: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(signature.return_type))

    return types.CPointer(types.float32)(number), generate


def _caster(element: Any) -> Any:
    @intrinsic
    def cast(_: Any, pointer: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.bitcast(values[0], context.get_value_type(signature.return_type))

        return types.CPointer(element)(pointer), generate

    return cast


# The same memory, indexed otherwise. Vectors must be aligned to 64 bytes, as PyTorch allocates.
as_scalars, as_vectors = _caster(types.float32), _caster(_ONE)


@intrinsic(prefer_literal=True)
def scratch(_: Any, like: Any, count: Any) -> Any:
    """Room on the stack for a constant number of values like the given one."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_data_type(like), size=count.literal_value)

    return types.CPointer(like)(like, count), generate


def _element_at(builder: Any, values: Any, row: int) -> Any:
    pointer, offset, stride = values[:3]
    return builder.gep(pointer, [builder.add(offset, builder.mul(offset.type(row), stride))])


def _as_vector(builder: Any, element: Any) -> Any:
    return builder.bitcast(element, _FLOATS.as_pointer())


def _loader(kind: _VectorType) -> Any:
    @intrinsic
    def load_rows(_: Any, pointer: Any, offset: Any, stride: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            sources = [_as_vector(builder, _element_at(builder, values, row)) for row in range(kind.rows)]
            return cgutils.pack_array(builder, [builder.load(at, typ=_FLOATS, align=4) for at in sources])

        return kind(pointer, types.intp, types.intp), generate

    return load_rows


_load_one, load_apart = _loader(_ONE), _loader(_STACKED)


@intrinsic
def store_apart(_: Any, pointer: Any, offset: Any, stride: Any, value: Any) -> Any:
    """Stores the rows of a stack `stride` values apart."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        for row in range(value.rows):
            target = _as_vector(builder, _element_at(builder, values, row))
            builder.store(builder.extract_value(values[3], row), target, align=4)

    return types.none(pointer, types.intp, types.intp, value), generate


@intrinsic
def transpose_square(_: Any, source: Any, at: Any, stride: Any, target: Any, to: Any, new_stride: Any) -> Any:
    """Copies LANES rows of LANES values, as columns."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        places = [_as_vector(builder, _element_at(builder, values, row)) for row in range(LANES)]
        rows, half = [builder.load(place, typ=_FLOATS, align=4) for place in places], LANES // 2
        zips = [[start + lane // 2 + lane % 2 * LANES for lane in range(LANES)] for start in (0, half)]
        for _ in range(half.bit_length()):
            rows = [_shuffle(builder, rows[i], rows[i + half], lanes) for i in range(half) for lanes in zips]
        for index, row in enumerate(rows):
            builder.store(row, _as_vector(builder, _element_at(builder, values[3:], index)), align=4)

    return types.none(source, types.intp, types.intp, target, types.intp, types.intp), generate


def _first_lanes(builder: Any, count: Any) -> Any:
    lanes = ir.Constant(_INTS, list(range(LANES)))
    return builder.icmp_signed("<", lanes, _splat(builder, builder.trunc(count, _INT)))


@intrinsic
def _load_masked(_: Any, pointer: Any, offset: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source, mask = _as_vector(builder, builder.gep(values[0], [values[1]])), _first_lanes(builder, values[2])
        zeros = ir.Constant(_FLOATS, None)
        loaded = _call(builder, f"llvm.masked.load.v{LANES}f32.p0", _FLOATS, source, _INT(4), mask, zeros)
        return cgutils.pack_array(builder, [loaded])

    return _ONE(pointer, types.intp, types.intp), generate


@intrinsic
def _store_masked(_: Any, pointer: Any, offset: Any, count: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        target, mask = _as_vector(builder, builder.gep(values[0], [values[1]])), _first_lanes(builder, values[2])
        vector = builder.extract_value(values[3], 0)
        _call(builder, f"llvm.masked.store.v{LANES}f32.p0", ir.VoidType(), vector, target, _INT(4), mask)

    return types.none(pointer, types.intp, types.intp, _ONE), generate


@intrinsic
def prefetch(_: Any, pointer: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        element = builder.gep(values[0], [values[1]])
        for_reading, into_second_level, as_data = _INT(0), _INT(2), _INT(1)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), element, for_reading, into_second_level, as_data)

    return types.none(pointer, types.intp), generate


@intrinsic
def spread(_: Any, pointer: Any, offset: Any, stride: Any) -> Any:
    """A stack whose rows each repeat one scalar. The scalars lie `stride` apart."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        scalars = [builder.load(_element_at(builder, values, row)) for row in range(STACK)]
        return cgutils.pack_array(builder, [_splat(builder, scalar) for scalar in scalars])

    return _STACKED(pointer, types.intp, types.intp), generate


@intrinsic
def add_rows(_: Any, total: Any, stack: Any) -> Any:
    """`total` plus every row of the stack."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = builder.extract_value(values[0], 0)
        for row in cgutils.unpack_tuple(builder, values[1], stack.rows):
            result = builder.fadd(result, row, flags=_MAY_FUSE)
        return cgutils.pack_array(builder, [result])

    return _ONE(_ONE, stack), generate


@intrinsic
def add_lane_sums(_: Any, pointer: Any, offset: Any, value: Any) -> Any:
    """Adds the sum of each row's lanes to consecutive scalars in memory."""

    def fold(builder: Any, first: Any, second: Any, run: int, length: int) -> Any:
        # Halves each run of lanes that belongs to one row, so two vectors become one.
        lower = [lane for lane in range(length) if lane % run < run // 2]
        upper = [lane + run // 2 for lane in lower]
        return builder.fadd(_shuffle(builder, first, second, lower), _shuffle(builder, first, second, upper))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        rows, run = cgutils.unpack_tuple(builder, values[2], value.rows), LANES
        while run > 1:
            if len(rows) > 1:
                rows = [fold(builder, rows[i], rows[i + 1], run, 2 * LANES) for i in range(0, len(rows), 2)]
            else:
                rows = [fold(builder, rows[0], rows[0], run, rows[0].type.count)]
            run //= 2
        target = builder.bitcast(builder.gep(values[0], [values[1]]), rows[0].type.as_pointer())
        builder.store(builder.fadd(builder.load(target, typ=rows[0].type, align=4), rows[0]), target, align=4)

    return types.none(pointer, types.intp, value), generate


njit: Any = numba.njit
inlined = njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy")


@inlined
def load(pointer: Pointer, offset: int) -> Vector:
    return _load_one(pointer, offset, 0)


@inlined
def load_stack(pointer: Pointer, offset: int) -> Vector:
    return load_apart(pointer, offset, LANES)


@inlined
def store(pointer: Pointer, offset: int, value: Vector) -> None:
    store_apart(pointer, offset, LANES, value)


@inlined
def prefetch_run(pointer: Pointer, offset: int, count: int) -> None:
    """The processor's own guesses stop at the end of each page."""
    for at in range(offset, offset + count, MOST_LANES):
        prefetch(pointer, at)


@inlined
def load_some(pointer: Pointer, offset: int, count: int) -> Vector:
    """Up to LANES values; lanes past `count` are zero and their memory is not touched."""
    return load(pointer, offset) if count >= LANES else _load_masked(pointer, offset, count)


@inlined
def store_some(pointer: Pointer, offset: int, count: int, value: Vector) -> None:
    if count >= LANES:
        store(pointer, offset, value)
    else:
        _store_masked(pointer, offset, count, value)
