"""How kernels are compiled and cached."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# `_nrt=False` drops reference counting, which would cost more than the arithmetic in the helpers.
_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_INLINED = ("arguments", "dice", "luck", "states", "tables")


def _source_stamp() -> str:
    here = Path(__file__).parent
    files = [*sorted(here.glob("*.py")), *(here.parent / f"{name}.py" for name in _INLINED)]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files if file.is_file())).hexdigest()[:12]


_STAMP = _source_stamp()


def helper(function: F) -> F:
    """Compile a function for kernels to call."""
    return cast(F, numba.njit(function, forceinline=True, no_cpython_wrapper=True, **_OPTIONS))


def kernel(function: F) -> F:
    """Compile a function for Python to call, and cache it on disk where a folder is writable."""
    # Numba's cache watches only the kernel's own file. The stamp in its name covers all that it inlines.
    function.__qualname__ += f"_{_STAMP}"
    try:
        return cast(F, numba.njit(function, cache=True, **_OPTIONS))
    except RuntimeError:
        return cast(F, numba.njit(function, **_OPTIONS))
