"""The solver's tables on disk. Any trouble means computing one again.

A file is the SHA-256 of its name and its table, then the table.
Within a process, all who ask for a table share one array, which is read-only.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
import platformdirs
from numpy.typing import NDArray

from yahtzee_env.encoding.tables import tables
from yahtzee_env.rules import Rules
from yahtzee_env.support.files import write_atomically

FORMAT = 1
DIGEST_SIZE = hashlib.sha256().digest_size
# The source that a table's numbers can depend on, within the package.
SOURCES = ("boxes.py", "rules.py", "dice.py", "encoding/*.py", "kernels/*.py", "solver/*.py")

Table = NDArray[Any]  # its dtype is that of its `Kind`


class Kind(NamedTuple):
    name: str
    dtype: str


VALUES = Kind("values", "<f8")
OUTLOOK = Kind("outlook", "<u2")


def chances_up_to(need: int) -> Kind:
    """The kind of table that has the chances of reaching every target up to `need` points."""
    return Kind(f"chances{need}", "<f4")


_in_use: WeakValueDictionary[Path, Table] = WeakValueDictionary()


def source_stamp(package: Path) -> str:
    """A hash of the source that the tables are computed by."""
    files = [file for pattern in SOURCES for file in sorted(package.glob(pattern))]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


_STAMP = source_stamp(Path(__file__).parents[1])


def path_of(rules: Rules, kind: Kind = VALUES) -> Path:
    """A table's file. Its name hashes the rules and the source, so a change in either gets another file."""
    folder = os.environ.get("YAHTZEE_CACHE_DIR") or platformdirs.user_cache_dir(
        "yahtzee-env", appauthor=False
    )
    return Path(folder) / f"{_stem(rules, kind)}-{_STAMP}.bin"


def read(rules: Rules, shape: tuple[int, ...], kind: Kind = VALUES) -> Table | None:
    """The stored table, or None if it is missing or damaged."""
    with suppress(OSError, ValueError):
        path = path_of(rules, kind)
        if (shared := _in_use.get(path)) is not None and shared.shape == shape:
            return shared
        data = memoryview(path.read_bytes())
        if data[:DIGEST_SIZE] == _digest(path, data[DIGEST_SIZE:]):
            stored = np.frombuffer(data[DIGEST_SIZE:], kind.dtype).reshape(shape)
            return _share(path, stored.astype(kind.dtype[1:], copy=False))
    return None


def write(rules: Rules, values: Table, kind: Kind = VALUES) -> None:
    """Store a table, make it read-only, and delete those that other versions stored for these rules."""
    with suppress(OSError):
        path = path_of(rules, kind)
        table = _share(path, values).astype(kind.dtype, copy=False).data.cast("B")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, _digest(path, table), table)
        for outdated in set(path.parent.glob(f"{_stem(rules, kind)}-*.bin")) - {path}:
            outdated.unlink()


def _stem(rules: Rules, kind: Kind) -> str:
    """The part of a file's name that the rules decide."""
    numbers = (*tables(rules), rules.dice, rules.rolls)
    key = hashlib.sha256(b"".join(np.asarray(table).tobytes() for table in numbers)).hexdigest()
    return f"{kind.name}-{FORMAT}-{key[:24]}"


def _share(path: Path, table: Table) -> Table:
    table.flags.writeable = False
    _in_use[path] = table
    return table


def _digest(path: Path, table: bytes | memoryview) -> bytes:
    digest = hashlib.sha256(path.name.encode())
    digest.update(table)
    return digest.digest()
