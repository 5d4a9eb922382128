"""The folder of a run or a sweep. A new one must be empty, and one process at a time writes it."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from yahtzee_env.errors import InputError
from yahtzee_env.files import unfinished_writes

CONFIG, LOGS, LOCK = "config.yaml", "tensorboard", ".lock"
HEADLINE = "validation/expected_score"  # the curve that says how good a run is


def default_folder(config: str) -> Path:
    return unused(Path("runs", Path(config).stem))


def unused(folder: Path) -> Path:
    """The folder itself if nothing is in it, or else the first such of `folder-2`, `folder-3` and so on."""
    folder = folder.resolve() if folder.name in ("", "..") else folder
    candidates = (folder if n == 1 else folder.parent / f"{folder.name}-{n}" for n in count(1))
    return next(path for path in candidates if _is_free(path))


def require_free(folder: Path) -> None:
    if not _is_free(folder):
        resume = f", or --resume {folder}" if (folder / LOCK).exists() or (folder / CONFIG).exists() else ""
        raise InputError(f"{folder} is in use, and is never overwritten. Try --out {unused(folder)}{resume}")


def resumable(folder: Path, marker: str, out: Path | None = None) -> Path:
    """The folder, if it holds the file that shows work was begun there. `out` can only repeat it."""
    if out and out.resolve() != folder.resolve():
        raise InputError(f"--resume goes on in {folder} itself. Leave out --out.")
    if not (folder / marker).is_file():
        inside = sorted(folder.glob(f"*/{marker}"))
        fix = f"Did you mean {inside[-1].parent}?" if inside else "Give the folder that --out named."
        raise InputError(f"There is nothing to resume in {folder}: it has no {marker}. {fix}")
    return folder


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Make and lock a new folder. Of two processes that race for it, one gets an error."""
    require_free(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot start a run in {folder}: {error.strerror}. Choose another --out.") from None
    with locked(folder):
        require_free(folder)
        yield


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system frees the lock when its process ends, however it ends."""
    lock = FileLock(folder / LOCK, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"Another process is writing {folder}. Stop it, or wait until it ends.") from None
    try:
        for path in unfinished_writes(folder):
            path.unlink()
        yield
    finally:
        lock.release()


def _is_free(folder: Path) -> bool:
    if not folder.is_dir():
        return not folder.exists()
    return set(folder.iterdir()) <= {folder / LOCK, *unfinished_writes(folder)}
