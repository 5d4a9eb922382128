"""Operations on a whole row of numbers at once (SIMD), as LLVM vectors, which suit every processor.

Numba's automatic vectorizer gives up on rows picked from a table, which is all that the solver does, and
copies rows this short an element at a time. The solver's rows hold `LANES` float64s: one lane for each of
the cards that it works on side by side.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from llvmlite import ir
from llvmlite.ir import IRBuilder as Builder
from llvmlite.ir import Value
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext as Context
from numba.core.cgutils import Structure
from numba.core.typing import Context as Typing
from numba.core.typing import Signature
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

LANES = 8
Rows = NDArray[np.float64]  # [row, lane], contiguous
TAIL = 24  # at least the bits in a set of boxes

Values: TypeAlias = Sequence[Value]  # an intrinsic's arguments, in the code that is being generated
# What an intrinsic gives Numba: its signature, and the function that generates its code.
Definition: TypeAlias = tuple[Signature, Callable[[Context, Builder, Signature, Values], Value | None]]


class Lanes(types.Type):
    """Numba's type for one row, held in registers."""


_LANES = Lanes("lanes")
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_FLOAT32S = ir.VectorType(ir.FloatType(), LANES)
_FEATURES = ir.VectorType(ir.FloatType(), TAIL)
register_model(Lanes)(lambda manager, type_: models.PrimitiveModel(manager, type_, _VECTOR))


def new_rows(count: int) -> Rows:
    """Zeroed rows that each start on a cache line."""
    memory = np.zeros((count + 1) * LANES)
    start = -memory.ctypes.data % 64 // memory.itemsize
    return memory[start : start + count * LANES].reshape(count, LANES)


def _array(context: Context, builder: Builder, signature: Signature, values: Values, index: int) -> Structure:
    """An intrinsic's array argument, with the fields `data`, `nitems` and `itemsize`."""
    return context.make_array(signature.args[index])(context, builder, values[index])


def _pointer(builder: Builder, array: Structure, start: Value, vector: ir.VectorType) -> Value:
    """A pointer to the vector that begins at item `start` of a contiguous array."""
    return builder.bitcast(builder.gep(array.data, [start]), vector.as_pointer())


def _row(context: Context, builder: Builder, signature: Signature, values: Values) -> Value:
    """A pointer to `rows[row]`, for an intrinsic whose first two arguments are those."""
    rows = _array(context, builder, signature, values, 0)
    return builder.gep(builder.bitcast(rows.data, _VECTOR.as_pointer()), [values[1]])


@intrinsic
def load(typing: Typing, rows: types.Type, row: types.Type) -> Definition:
    """`rows[row]`, into registers."""

    def generate(context: Context, builder: Builder, signature: Signature, values: Values) -> Value:
        return builder.load(_row(context, builder, signature, values), align=8)

    return _LANES(rows, types.intp), generate


@intrinsic
def store(typing: Typing, rows: types.Type, row: types.Type, value: types.Type) -> Definition:
    """`rows[row] = value`."""

    def generate(context: Context, builder: Builder, signature: Signature, values: Values) -> None:
        builder.store(values[2], _row(context, builder, signature, values), align=8)

    return types.void(rows, types.intp, _LANES), generate


@intrinsic
def load_float32s(typing: Typing, numbers: types.Type, start: types.Type) -> Definition:
    """`numbers[start:start + LANES]`, from a flat array of float32s."""

    def generate(context: Context, builder: Builder, signature: Signature, values: Values) -> Value:
        address = _pointer(builder, _array(context, builder, signature, values, 0), values[1], _FLOAT32S)
        return builder.fpext(builder.load(address, align=4), _VECTOR)

    return _LANES(numbers, types.intp), generate


@intrinsic
def store_float32s(typing: Typing, numbers: types.Type, start: types.Type, value: types.Type) -> Definition:
    """`numbers[start:start + LANES] = value`, into a flat array of float32s."""

    def generate(context: Context, builder: Builder, signature: Signature, values: Values) -> None:
        address = _pointer(builder, _array(context, builder, signature, values, 0), values[1], _FLOAT32S)
        builder.store(builder.fptrunc(values[2], _FLOAT32S), address, align=4)

    return types.void(numbers, types.intp, _LANES), generate


@intrinsic
def add(typing: Typing, a: types.Type, b: types.Type) -> Definition:
    """`a + b`, lane by lane."""
    return _LANES(_LANES, _LANES), lambda context, builder, signature, both: builder.fadd(*both)


@intrinsic
def larger(typing: Typing, a: types.Type, b: types.Type) -> Definition:
    """`max(a, b)`, lane by lane."""

    def generate(context: Context, builder: Builder, signature: Signature, both: Values) -> Value:
        # A compare and a select would become a masked store, which is very slow on AMD processors.
        kind = ir.FunctionType(_VECTOR, [_VECTOR, _VECTOR])
        maximum = cgutils.get_or_insert_function(builder.module, kind, f"llvm.maxnum.v{LANES}f64")
        return builder.call(maximum, both, fastmath=["nnan", "nsz"])

    return _LANES(_LANES, _LANES), generate


@intrinsic
def sixth(typing: Typing, a: types.Type) -> Definition:
    """`a / 6`, lane by lane."""

    def generate(context: Context, builder: Builder, signature: Signature, values: Values) -> Value:
        return builder.fmul(values[0], ir.Constant(_VECTOR, [1 / 6] * LANES))

    return _LANES(_LANES), generate


@intrinsic
def copy_into(typing: Typing, target: types.Type, start: types.Type, source: types.Type) -> Definition:
    """`target[start:start + len(source)] = source`, for contiguous rows of one type."""

    def generate(context: Context, builder: Builder, signature: Signature, values: Values) -> None:
        to, from_ = (_array(context, builder, signature, values, i) for i in (0, 2))
        cgutils.raw_memcpy(
            builder, builder.gep(to.data, [values[1]]), from_.data, from_.nitems, from_.itemsize
        )

    return types.void(target, types.intp, source), generate


def _is_set(builder: Builder, bits: Value) -> Value:
    """Whether each of the lowest `TAIL` bits of a 32-bit number is set, as a vector."""
    numbers = ir.VectorType(ir.IntType(32), TAIL)
    first = builder.insert_element(numbers(None), bits, ir.IntType(32)(0))
    everywhere = builder.shuffle_vector(first, first, numbers(None))
    each = builder.and_(everywhere, ir.Constant(numbers, [1 << bit for bit in range(TAIL)]))
    return builder.icmp_unsigned("!=", each, numbers(None))


@intrinsic
def write_bits(typing: Typing, target: types.Type, bits: types.Type) -> Definition:
    """Write a number's lowest `TAIL` bits as the first float32s of a row."""

    def generate(context: Context, builder: Builder, signature: Signature, values: Values) -> None:
        row = _array(context, builder, signature, values, 0)
        ones = ir.Constant(_FEATURES, [1.0] * TAIL)
        features = builder.select(_is_set(builder, values[1]), ones, _FEATURES(None))
        builder.store(features, builder.bitcast(row.data, _FEATURES.as_pointer()), align=4)

    return types.void(target, types.uint32), generate


@intrinsic
def copy_tail(typing: Typing, target: types.Type, source: types.Type, zeroed: types.Type) -> Definition:
    """Copy the last `TAIL` float32s of a row, with 0 in place of each whose bit is set in `zeroed`."""

    def generate(context: Context, builder: Builder, signature: Signature, values: Values) -> None:
        def tail(index: int) -> Value:
            row = _array(context, builder, signature, values, index)
            return _pointer(builder, row, builder.sub(row.nitems, row.nitems.type(TAIL)), _FEATURES)

        features = builder.select(
            _is_set(builder, values[2]), _FEATURES(None), builder.load(tail(1), align=4)
        )
        builder.store(features, tail(0), align=4)

    return types.void(target, source, types.uint32), generate
