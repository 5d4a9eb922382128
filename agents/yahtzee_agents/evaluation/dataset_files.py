"""Getting a dataset onto the disk whole, or leaving nothing of it."""

import errno
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from yahtzee_env.support.files import replace_patiently, sync
from yahtzee_env.support.processes import ProcessPool

SCRATCH = ".recording-"
LOCK = "lock"
PROBE_BYTES = 30_000_000  # more than one batch of episodes takes


@contextmanager
def scratch_folder(root: Path) -> Iterator[Path]:
    """A hidden path in `root` to build a dataset at. It is locked for the block, and removed after it."""
    with (
        tempfile.TemporaryDirectory(prefix=SCRATCH, dir=root, ignore_cleanup_errors=True) as scratch,
        FileLock(Path(scratch, LOCK)),
    ):
        yield Path(scratch, "dataset")


def remove_abandoned(root: Path) -> None:
    """Remove the scratch folders of recordings that were killed. The system has freed their locks."""
    for scratch in root.glob(f"{SCRATCH}*"):
        with suppress(OSError):  # a lock that is held raises one too
            with FileLock(scratch / LOCK, timeout=0):
                shutil.rmtree(scratch, ignore_errors=True)
            scratch.rmdir()  # Windows removes the lock's file only on release


def publish(folder: Path, target: Path) -> None:
    """Move a finished dataset to its place, once all of it is on the disk."""
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("r+b") as file:
            sync(file)
    replace_patiently(folder, target)


class EpisodeWriter(ProcessPool):
    """Writes episodes in another process, since HDF5 crashes the process in which a write fails."""

    def __init__(self) -> None:
        super().__init__(_end_quietly_on_errors)
        # Starting it with a large call would take long enough for a signal to leave it out of the pool.
        self._started = self.submit(os.getpid)

    def write(self, storage: Any, episodes: Sequence[Any]) -> None:
        """Add episodes to a `MinariStorage`. A failure to write them is an `OSError`."""
        try:
            self._started.result()
            self.submit(storage.update_episodes, episodes).result()
        except (OSError, RuntimeError) as error:
            self.close()
            _write_more(storage.data_path)
            raise OSError(errno.EIO, "the process that writes it failed") from error
        except KeyboardInterrupt:
            self.close()  # or it would go on writing in a folder that is being removed
            raise


def _end_quietly_on_errors() -> None:
    """h5py meets most failed writes in destructors, where it would print the error and go on."""
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    sys.unraisablehook = lambda unraisable: os._exit(1)


def _write_more(folder: Path) -> None:
    """Lengthen a spoilt dataset's files, to have the system raise the reason that a crash does not give."""
    for path in folder.iterdir():
        with path.open("ab") as file:
            file.write(bytes(PROBE_BYTES))
