"""Arithmetic on `LANES` float64s at once, as LLVM vectors, which every processor maps to its own.

Numba's automatic vectorizer gives up on rows picked from a table, which is all that the solver does.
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
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _LANES(rows, types.intp), generate


@intrinsic
def store(typing: Any, rows: Any, row: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(rows, types.intp, _LANES), generate


@intrinsic
def add(typing: Any, a: Any, b: Any) -> Any:
    return _LANES(_LANES, _LANES), lambda context, builder, signature, both: builder.fadd(*both)


@intrinsic
def larger(typing: Any, a: Any, b: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, both: Any) -> Any:
        # A compare and a select would become a masked store, which is very slow on AMD processors.
        kind = ir.FunctionType(_VECTOR, [_VECTOR, _VECTOR])
        maximum = cgutils.get_or_insert_function(builder.module, kind, f"llvm.maxnum.v{LANES}f64")
        return builder.call(maximum, both, fastmath=["nnan", "nsz"])

    return _LANES(_LANES, _LANES), generate


@intrinsic
def sixth(typing: Any, a: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fmul(arguments[0], ir.Constant(_VECTOR, [1 / 6] * LANES))

    return _LANES(_LANES), generate
