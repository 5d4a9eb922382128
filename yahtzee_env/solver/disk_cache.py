"""The solver's tables on disk. Any trouble with one means solving again.

A file is the SHA-256 of its name and its table, then the table.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import platformdirs
from numpy.typing import NDArray

from yahtzee_env.files import write_atomically
from yahtzee_env.rules import Rules
from yahtzee_env.tables import tables

FORMAT = 1
DIGEST_SIZE = hashlib.sha256().digest_size


class Kind(NamedTuple):
    name: str
    dtype: str


VALUES, OUTLOOK = Kind("values", "<f8"), Kind("outlook", "<u2")


def path_of(rules: Rules, kind: Kind = VALUES) -> Path:
    """The name comes from the lookup tables themselves, so a corrected rule never meets an old solution."""
    key = hashlib.sha256(b"".join(np.asarray(table).tobytes() for table in tables(rules))).hexdigest()
    folder = os.environ.get("YAHTZEE_CACHE_DIR") or platformdirs.user_cache_dir(
        "yahtzee-env", appauthor=False
    )
    return Path(folder) / f"{kind.name}-{FORMAT}-{key[:24]}.bin"


def read(rules: Rules, shape: tuple[int, ...], kind: Kind = VALUES) -> NDArray[Any] | None:
    with suppress(OSError, ValueError):
        path = path_of(rules, kind)
        data = memoryview(path.read_bytes())
        if data[:DIGEST_SIZE] == _digest(path, data[DIGEST_SIZE:]):
            return np.frombuffer(data[DIGEST_SIZE:], kind.dtype).reshape(shape).astype(kind.dtype[1:])
    return None


def write(rules: Rules, values: NDArray[Any], kind: Kind = VALUES) -> None:
    with suppress(OSError):
        path, table = path_of(rules, kind), values.astype(kind.dtype, copy=False).tobytes()
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, _digest(path, table) + table)


def _digest(path: Path, table: bytes | memoryview) -> bytes:
    digest = hashlib.sha256(path.name.encode())
    digest.update(table)
    return digest.digest()
