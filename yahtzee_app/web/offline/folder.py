"""A site on disk. Writing one replaces an earlier site of ours, and nothing else."""

import shutil
from pathlib import Path

from yahtzee_app.web.offline.bundle import VERSION_FOLDER
from yahtzee_env.errors import InputError
from yahtzee_env.support.files import locked, write_atomically

MARKER = "yahtzee-site.txt"
MARKER_TEXT = (
    b"Written by `yahtzee site`, which may replace index.html, service-worker.js, yahtzee-* and v-*.\n"
)


def require_room(folder: Path) -> None:
    """Raise unless the folder is new, empty or a site of ours. Hidden files, such as `.git`, do not count."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the site.")
    if not (folder / MARKER).is_file() and (others := sorted(folder.glob("[!.]*"))):
        raise InputError(f"{folder} has other files, such as {others[0].name}. Name a new or empty folder.")


def write_site(folder: Path, files: dict[str, bytes]) -> None:
    """Write the files in their order, so that a stop at any point leaves the earlier site working."""
    require_room(folder)  # first, so that a folder that is refused gets no lock's file
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        for name, data in ({MARKER: MARKER_TEXT} | files).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(folder / name, data)
        current = {name.partition("/")[0] for name in files}
        for old in folder.iterdir():
            if VERSION_FOLDER.fullmatch(old.name) and old.name not in current:
                shutil.rmtree(old)
