"""How kernels are compiled and cached."""

import hashlib
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

from yahtzee_env.support.files import write_atomically

F = TypeVar("F", bound=Callable[..., object])

# `_nrt=False` drops reference counting, which would cost more than the arithmetic in the helpers.
_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
# The files whose code or constants end up inside kernels, besides those in this folder.
_ALSO_COMPILED = (
    "boxes.py",
    "dice.py",
    "rules.py",
    "encoding/actions.py",
    "encoding/seeding.py",
    "encoding/states.py",
    "encoding/tables.py",
    "simulation/arguments.py",
    "simulation/kernel.py",
)
_CHECKSUM_SIZE = hashlib.sha256().digest_size


def source_stamp(package: Path) -> str:
    """A hash of all the source that is compiled. A missing file raises, or its changes would go unseen."""
    files = [*sorted(package.glob("kernels/*.py")), *(package / name for name in _ALSO_COMPILED)]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


_STAMP = source_stamp(Path(__file__).parents[1])


def helper(function: F) -> F:
    """Compile a function for kernels to call."""
    return cast(F, numba.njit(function, forceinline=True, no_cpython_wrapper=True, **_OPTIONS))


def kernel(function: F) -> F:
    """Compile a function for Python to call, and cache it on disk where a folder is writable."""
    # Numba's cache watches only the kernel's own file. The stamp in its name covers all that it inlines.
    function.__qualname__ += f"_{_STAMP}"
    compiled = numba.njit(function, **_OPTIONS)
    with suppress(RuntimeError):  # no folder is writable
        compiled._cache = _Cache(function)  # in place of the one that `cache=True` sets
    return cast(F, compiled)


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's cache of one kernel, except that trouble with the disk only means compiling again."""

    def __init__(self, function: Callable[..., object]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def save_overload(self, signature: object, result: object) -> None:
        with suppress(OSError):
            super().save_overload(signature, result)


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """Numba's index and data files, each with a checksum at its end, where `pickle` does not look.

    Catching errors would not do: damaged machine code unpickles well, and then crashes the process.
    """

    def save(self, key: object, data: object) -> None:
        # The index is written first, so after a failed write it can point to another signature's code.
        super().save(key, (key, data))

    def load(self, key: object) -> object:
        stored_key, data = super().load(key) or (None, None)
        return data if stored_key == key else None

    def _load_index(self) -> object:
        return super()._load_index() if _is_whole(self._index_path) else {}

    def _load_data(self, name: str) -> object:
        return super()._load_data(name) if _is_whole(self._data_path(name)) else None

    @contextmanager
    def _open_for_write(self, path: str) -> Iterator[io.BytesIO]:
        yield (file := io.BytesIO())
        write_atomically(Path(path), file.getvalue() + _checksum(path, file.getvalue()))


def _is_whole(path: str) -> bool:
    try:
        data = Path(path).read_bytes()
    except OSError:
        return False
    return data[-_CHECKSUM_SIZE:] == _checksum(path, data[:-_CHECKSUM_SIZE])


def _checksum(path: str, data: bytes) -> bytes:
    """A hash that another kernel's file, or another Numba's, does not match."""
    return hashlib.sha256(f"{numba.__version__} {Path(path).name}".encode() + data).digest()
