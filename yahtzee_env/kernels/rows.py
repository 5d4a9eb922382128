"""Whole-row operations. Numba's own loops over rows this short go an element at a time."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

TAIL = 16  # the bits in a set of boxes


@intrinsic
def copy_into(typing: Any, target: Any, start: Any, source: Any) -> Any:
    """`target[start:start + len(source)] = source`, for contiguous rows of one type."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        to, from_ = (context.make_array(signature.args[i])(context, builder, arguments[i]) for i in (0, 2))
        cgutils.raw_memcpy(
            builder, builder.gep(to.data, [arguments[1]]), from_.data, from_.nitems, from_.itemsize
        )

    return types.void(target, types.intp, source), generate


@intrinsic
def copy_tail(typing: Any, target: Any, source: Any, zeroed: Any) -> Any:
    """Copy the last `TAIL` float32s of a row, with 0 in place of each whose bit is set in `zeroed`."""
    vector = ir.VectorType(ir.FloatType(), TAIL)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def tail(index: int) -> Any:
            row = context.make_array(signature.args[index])(context, builder, arguments[index])
            first = builder.gep(row.data, [builder.sub(row.nitems, row.nitems.type(TAIL))])
            return builder.bitcast(first, vector.as_pointer())

        bits = builder.bitcast(arguments[2], ir.VectorType(ir.IntType(1), TAIL))
        builder.store(builder.select(bits, vector(None), builder.load(tail(1), align=4)), tail(0), align=4)

    return types.void(target, source, types.uint16), generate
