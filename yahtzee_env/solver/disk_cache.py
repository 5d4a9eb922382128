"""The solver's table on disk. Any trouble with it means solving again.

A file is the SHA-256 of its name and its table, then the table as little-endian float64.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import numpy as np
import platformdirs
from numpy.typing import NDArray

from yahtzee_env.files import write_atomically
from yahtzee_env.rules import Rules
from yahtzee_env.tables import tables

FORMAT = 1
DIGEST_SIZE = hashlib.sha256().digest_size


def path_of(rules: Rules) -> Path:
    """The name comes from the lookup tables themselves, so a corrected rule never meets an old solution."""
    key = hashlib.sha256(b"".join(np.asarray(table).tobytes() for table in tables(rules))).hexdigest()
    folder = os.environ.get("YAHTZEE_CACHE_DIR") or platformdirs.user_cache_dir(
        "yahtzee-env", appauthor=False
    )
    return Path(folder) / f"values-{FORMAT}-{key[:24]}.bin"


def read(rules: Rules, shape: tuple[int, ...]) -> NDArray[np.float64] | None:
    with suppress(OSError, ValueError):
        path = path_of(rules)
        data = memoryview(path.read_bytes())
        if data[:DIGEST_SIZE] == _digest(path, data[DIGEST_SIZE:]):
            return np.frombuffer(data[DIGEST_SIZE:], "<f8").reshape(shape).astype(np.float64)
    return None


def write(rules: Rules, values: NDArray[np.float64]) -> None:
    with suppress(OSError):
        path, table = path_of(rules), values.astype("<f8").tobytes()
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, _digest(path, table) + table)


def _digest(path: Path, table: bytes | memoryview) -> bytes:
    digest = hashlib.sha256(path.name.encode())
    digest.update(table)
    return digest.digest()
