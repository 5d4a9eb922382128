"""Users' paths, locks, and atomic writes."""

import errno
import os
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from yahtzee_env.errors import InputError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)  # a full disk, a quota, a limit on a file's size
LOCK = ".lock"
REPLACE_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.6)  # seconds between tries


def expanded(path: str | os.PathLike[str]) -> Path:
    """The path with `~` expanded. cmd.exe never does that, and bash does not after a flag's `=`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises on an unknown user)


def writable(name: str | os.PathLike[str], what: str, *suffixes: str) -> Path:
    """Check that a result can be saved at this path, before the work of making it.

    `what` names the result in a message. Requiring a suffix keeps a slip from replacing some other file.
    """
    path = expanded(name)
    if path.suffix.lower() not in suffixes or path.is_dir() or not path.parent.is_dir():
        raise InputError(
            f"For {what}, name a {' or '.join(suffixes)} file in a folder that exists, not {path}."
        )
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"Cannot write in {path.parent}. Choose another folder for {what}.")
    return path


def locked(path: Path) -> AbstractContextManager[object]:
    """Lock a folder that exists, or a file, until the end of a `with` block. Raise if it is locked already.

    The system frees the lock however this process ends. The lock's hidden file, in the folder or beside
    the file, may stay behind. Never remove it while it is held, since a second writer could then get in.
    """
    from filelock import FileLock, Timeout  # not at the top, which the environment imports

    lock_file = path / LOCK if path.is_dir() else path.with_name(f".{path.name}{LOCK}")
    try:
        return FileLock(lock_file).acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another process is writing {path}. Stop it, or wait until it ends.") from None


@contextmanager
def naming(file: str | os.PathLike[str]) -> Iterator[None]:
    """Make an `OSError` in this block name the file. A failed `write`, as on a full disk, names none."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(file)) from error


def write_atomically(path: Path, *parts: bytes | memoryview) -> None:
    """Replace a file so that, whenever the process dies, it holds the old bytes or all of the new ones.

    A failure is an `OSError` whose `filename` is `path`.
    """
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    with naming(path):
        try:
            with temporary.open("xb") as file:
                file.writelines(parts)
                sync(file)
            replace_patiently(temporary, path)
        finally:
            with suppress(OSError):  # which would hide the first error
                temporary.unlink()


def sync(file: BinaryIO) -> None:
    """Wait until what was written to the file would outlast a power cut."""
    file.flush()
    os.fsync(file.fileno())
    if sys.platform == "darwin":  # there, `fsync` leaves the bytes in the drive's own cache
        import fcntl

        with suppress(OSError):  # some network disks lack it
            fcntl.fcntl(file.fileno(), fcntl.F_FULLFSYNC)


def replace_patiently(source: Path, target: Path) -> None:
    """Rename a file or folder, trying for two seconds, since Windows refuses while one is open."""
    for pause in REPLACE_PAUSES:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)


def unfinished_writes(folder: Path) -> list[Path]:
    """The temporary files that a killed `write_atomically` leaves."""
    return list(folder.glob(f".*.{'[0-9a-f]' * 8}.tmp"))
