"""The folder of a run or a sweep. A new one must be empty, and one process at a time writes it."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from yahtzee_agents.configuration.run_files import CHECKPOINT, CONFIG, FIRST_PHASE, HOOKS, LOGS
from yahtzee_env.errors import Argument, InputError
from yahtzee_env.support.files import LOCK, unfinished_writes, write_atomically
from yahtzee_env.support.files import locked as lock_on


def default_folder(config: str) -> Path:
    """A new folder under `runs/`, named after a recipe or a config file."""
    return unused(Path("runs", Path(config).stem))


def unused(folder: Path) -> Path:
    """The folder itself if nothing is in it, or else the first such of `folder-2`, `folder-3` and so on."""
    folder = folder.resolve() if folder.name in ("", "..") else folder
    candidates = (folder if n == 1 else folder.parent / f"{folder.name}-{n}" for n in count(1))
    return next(path for path in candidates if is_free(path))


def require_free(folder: Path) -> None:
    """Raise unless a new run may start in this folder."""
    if is_free(folder):
        return
    fix: list[str | Argument] = [Argument("out", str(unused(folder)))]
    if (folder / LOCK).exists() or (folder / CONFIG).exists():
        fix += [", or ", Argument("resume", str(folder))]
    raise InputError(f"{folder} is in use, and is never overwritten. Try ", *fix)


def resumable(folder: Path, marker: str, out: Path | None = None) -> Path:
    """Return the folder if it holds `marker`, a file that shows work was begun. `out` may only repeat it."""
    if out and out.resolve() != folder.resolve():
        raise InputError(Argument("resume"), f" goes on in {folder} itself. Leave out ", Argument("out"), ".")
    if not (folder / marker).is_file():
        inside = sorted(folder.glob(f"*/{marker}"))
        fix = f"Did you mean {inside[-1].parent}?" if inside else "Give the folder that the work began in."
        raise InputError(f"There is nothing to resume in {folder}: it has no {marker}. {fix}")
    return folder


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Make and lock a new folder. Of two processes that race for it, one gets an error."""
    require_free(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot start a run in {folder}: {error.strerror}. Choose another ", Argument("out"), "."
        ) from None
    with locked(folder):
        require_free(folder)
        yield


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other processes out of a folder, and remove the temporary files that a killed one left."""
    with lock_on(folder):
        for path in unfinished_writes(folder):
            path.unlink()
        yield


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write files, by their paths in a folder. The checkpoint goes last, as in any run."""
    for name in sorted(files, key=lambda name: name == CHECKPOINT):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, files[name])


def clear(folder: Path) -> None:
    """Remove what a run wrote before it had learned anything, so that the folder is free for another try."""
    for name in (FIRST_PHASE, HOOKS, LOGS):
        shutil.rmtree(folder / name, ignore_errors=True)
    for name in (CHECKPOINT, CONFIG):
        (folder / name).unlink(missing_ok=True)
    with suppress(InputError, OSError):
        with lock_on(folder):  # it raises if anyone holds the lock, and then the folder stays
            pass
        (folder / LOCK).unlink(missing_ok=True)
        folder.rmdir()


def is_free(folder: Path) -> bool:
    """Whether the folder is missing, or holds nothing but a lock's file and temporary files."""
    if not folder.is_dir():
        return not folder.exists()
    return set(folder.iterdir()) <= {folder / LOCK, *unfinished_writes(folder)}
