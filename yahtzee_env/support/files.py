"""Users' paths, and atomic writes."""

import os
import uuid
from pathlib import Path

from yahtzee_env.errors import InputError


def expanded(path: str | os.PathLike[str]) -> Path:
    """The path with `~` expanded, which cmd.exe never does, and bash does not in `--out=~/run`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises on an unknown user)


def writable(name: str | os.PathLike[str], what: str, *suffixes: str) -> Path:
    """The path of a result, checked before the work. Its ending guards other files from being replaced."""
    path = expanded(name)
    if path.suffix.lower() not in suffixes or path.is_dir() or not path.parent.is_dir():
        raise InputError(
            f"For {what}, name a {' or '.join(suffixes)} file in a folder that exists, not {path}."
        )
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"Cannot write in {path.parent}. Choose another folder for {what}.")
    return path


def write_atomically(path: Path, data: bytes) -> None:
    """Replace a file so that, whenever the process dies, it holds the old bytes or all of the new ones."""
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        with temporary.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def unfinished_writes(folder: Path) -> list[Path]:
    """The temporary files that a killed `write_atomically` leaves."""
    return list(folder.glob(f".*.{'[0-9a-f]' * 8}.tmp"))
