"""What lets one function run on NumPy, torch and JAX arrays: their shared namespace, and table lookups.

The lookup tables are NumPy arrays. One is copied to another library or device when it is first used there.
Code on top of this changes no array in place, and never branches on an array's values.
So it can be traced by JAX, and captured in a CUDA graph.
"""

import weakref
from collections.abc import Hashable
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np
from array_api_compat import array_namespace, is_jax_array, is_torch_array
from numpy.typing import NDArray

Array: TypeAlias = Any  # of NumPy, torch or JAX, which share no type

_OF_NUMPY = (int, np.ndarray, np.generic)
_copies: dict[int, dict[Hashable, Array]] = {}  # by a table's id, and then by where the copy lies


def namespace(array: Array) -> ModuleType:
    """The array API's functions for this array's library. NumPy has them all, and needs no wrapper."""
    return np if isinstance(array, _OF_NUMPY) else array_namespace(array)


def whole(array: Array) -> Array:
    """The array in its library's usual integers, which have 64 bits, or 32 in JAX. Fractions are dropped."""
    return namespace(array).astype(array, int, copy=False)


def lookup(table: NDArray[np.generic], *indices: Array) -> Array:
    """`table[indices]`, in the library of the indices and on their device. Integers come out as `whole`."""
    row = indices[0]
    if type(row) is int and table.dtype.kind in "bf":  # the single environment's case, which must be quick
        return table[indices]
    # Taking whole rows by one index is several times faster than indexing by several.
    for size, index in zip(table.shape[1:], indices[1:], strict=False):
        row = row * size + index
    row_shape = table.shape[len(indices) :]
    rows = beside(table, row).reshape(-1, *row_shape)
    if isinstance(row, _OF_NUMPY):
        found = rows.take(row, axis=0)
        return whole(found) if table.dtype.kind in "iu" else found
    if is_torch_array(row):  # the array API's `take` would add operations for negative indices
        return rows.index_select(0, row.reshape(-1)).reshape((*row.shape, *row_shape))
    return rows[row]


def beside(table: NDArray[np.generic], array: Array) -> Array:
    """A table that never changes, in the library of `array` and on its device."""
    if isinstance(array, _OF_NUMPY):
        return table
    if id(table) not in _copies:
        _copies[id(table)] = {}
        weakref.finalize(table, _copies.pop, id(table))
    copies = _copies[id(table)]
    place = "jax" if is_jax_array(array) else array.device  # JAX moves a table to where it is used
    if place not in copies:
        copies[place] = _copy(table, array)
    return copies[place]


def _copy(table: NDArray[np.generic], array: Array) -> Array:
    widened = table.astype({"u": np.int64, "i": np.int64, "f": np.float32, "b": bool}[table.dtype.kind])
    if not is_jax_array(array):
        return namespace(array).asarray(widened, device=array.device)
    import jax

    with jax.ensure_compile_time_eval():  # or under `jit`, the copy would be valid in that trace alone
        return jax.numpy.asarray(widened)
