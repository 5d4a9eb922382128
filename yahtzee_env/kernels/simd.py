"""Operations on a whole row of numbers at once (SIMD), as LLVM vectors, which suit every processor.

Numba's automatic vectorizer gives up on rows picked from a table, which is all that the solver does, and
copies rows this short an element at a time. The solver's rows hold `LANES` float64s: one lane for each of
the cards that it works on side by side.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

LANES = 8
Rows = NDArray[np.float64]  # [row, lane], contiguous
TAIL = 24  # at least the bits in a set of boxes


class Lanes(types.Type):
    """Numba's type for one row, held in registers."""


_LANES = Lanes("lanes")
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
register_model(Lanes)(lambda manager, type_: models.PrimitiveModel(manager, type_, _VECTOR))


def new_rows(count: int) -> Rows:
    """Zeroed rows that each start on a cache line."""
    memory = np.zeros((count + 1) * LANES)
    start = -memory.ctypes.data % 64 // memory.itemsize
    return memory[start : start + count * LANES].reshape(count, LANES)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [arguments[1]])


@intrinsic
def load(typing: Any, rows: Any, row: Any) -> Any:
    """`rows[row]`, into registers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _LANES(rows, types.intp), generate


@intrinsic
def store(typing: Any, rows: Any, row: Any, value: Any) -> Any:
    """`rows[row] = value`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(rows, types.intp, _LANES), generate


_SHORT_VECTOR = ir.VectorType(ir.FloatType(), LANES)


def _short_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _SHORT_VECTOR.as_pointer())


@intrinsic
def load_float32s(typing: Any, numbers: Any, start: Any) -> Any:
    """`numbers[start:start + LANES]`, from a flat array of float32s."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fpext(
            builder.load(_short_address(context, builder, signature, arguments), align=4), _VECTOR
        )

    return _LANES(numbers, types.intp), generate


@intrinsic
def store_float32s(typing: Any, numbers: Any, start: Any, value: Any) -> Any:
    """`numbers[start:start + LANES] = value`, into a flat array of float32s."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _short_address(context, builder, signature, arguments)
        builder.store(builder.fptrunc(arguments[2], _SHORT_VECTOR), address, align=4)

    return types.void(numbers, types.intp, _LANES), generate


@intrinsic
def add(typing: Any, a: Any, b: Any) -> Any:
    """`a + b`, lane by lane."""
    return _LANES(_LANES, _LANES), lambda context, builder, signature, both: builder.fadd(*both)


@intrinsic
def larger(typing: Any, a: Any, b: Any) -> Any:
    """`max(a, b)`, lane by lane."""

    def generate(context: Any, builder: Any, signature: Any, both: Any) -> Any:
        # A compare and a select would become a masked store, which is very slow on AMD processors.
        kind = ir.FunctionType(_VECTOR, [_VECTOR, _VECTOR])
        maximum = cgutils.get_or_insert_function(builder.module, kind, f"llvm.maxnum.v{LANES}f64")
        return builder.call(maximum, both, fastmath=["nnan", "nsz"])

    return _LANES(_LANES, _LANES), generate


@intrinsic
def sixth(typing: Any, a: Any) -> Any:
    """`a / 6`, lane by lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fmul(arguments[0], ir.Constant(_VECTOR, [1 / 6] * LANES))

    return _LANES(_LANES), generate


@intrinsic
def copy_into(typing: Any, target: Any, start: Any, source: Any) -> Any:
    """`target[start:start + len(source)] = source`, for contiguous rows of one type."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        to, from_ = (context.make_array(signature.args[i])(context, builder, arguments[i]) for i in (0, 2))
        cgutils.raw_memcpy(
            builder, builder.gep(to.data, [arguments[1]]), from_.data, from_.nitems, from_.itemsize
        )

    return types.void(target, types.intp, source), generate


_FEATURES = ir.VectorType(ir.FloatType(), TAIL)


def _is_set(builder: Any, bits: Any) -> Any:
    """Whether each of the lowest `TAIL` bits of a 32-bit number is set, as a vector."""
    numbers = ir.VectorType(ir.IntType(32), TAIL)
    first = builder.insert_element(numbers(None), bits, ir.IntType(32)(0))
    everywhere = builder.shuffle_vector(first, first, numbers(None))
    each = builder.and_(everywhere, ir.Constant(numbers, [1 << bit for bit in range(TAIL)]))
    return builder.icmp_unsigned("!=", each, numbers(None))


@intrinsic
def write_bits(typing: Any, target: Any, bits: Any) -> Any:
    """Write a number's lowest `TAIL` bits as the first float32s of a row."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        row = context.make_array(signature.args[0])(context, builder, arguments[0])
        ones = ir.Constant(_FEATURES, [1.0] * TAIL)
        features = builder.select(_is_set(builder, arguments[1]), ones, _FEATURES(None))
        builder.store(features, builder.bitcast(row.data, _FEATURES.as_pointer()), align=4)

    return types.void(target, types.uint32), generate


@intrinsic
def copy_tail(typing: Any, target: Any, source: Any, zeroed: Any) -> Any:
    """Copy the last `TAIL` float32s of a row, with 0 in place of each whose bit is set in `zeroed`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def tail(index: int) -> Any:
            row = context.make_array(signature.args[index])(context, builder, arguments[index])
            first = builder.gep(row.data, [builder.sub(row.nitems, row.nitems.type(TAIL))])
            return builder.bitcast(first, _FEATURES.as_pointer())

        features = builder.select(
            _is_set(builder, arguments[2]), _FEATURES(None), builder.load(tail(1), align=4)
        )
        builder.store(features, tail(0), align=4)

    return types.void(target, source, types.uint32), generate
