"""Saved games on disk, a file each."""

import os
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import platformdirs

from yahtzee_agents.tabletop.saved import MAX_BYTES, Saved
from yahtzee_agents.tabletop.table import Table
from yahtzee_env.errors import Argument, InputError
from yahtzee_env.rules import Rules
from yahtzee_env.support.files import expanded, locked, write_atomically

GAMES = "games"


def data_folder(data: Path | None) -> Path:
    """The folder for a user's games, which is made if need be: `data`, or else the system's usual one."""
    folder = expanded(data or platformdirs.user_data_dir("yahtzee-env", appauthor=False))
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot keep games in {folder}: {error.strerror}. Change ", Argument("data"), "."
        ) from None
    return folder


class GameFile:
    """A table and its file. It never replaces bytes that it has not itself read or written."""

    def __init__(self, path: Path, table: Table, data: bytes | None = None) -> None:
        self.path = path
        self.table = table
        self._data = data  # the file's bytes, as last read or written

    @classmethod
    def new(cls, folder: Path, saved: Saved) -> "GameFile":
        """A new game in a data folder. Nothing is written until the first move."""
        name = f"{saved.started.astimezone():%Y-%m-%d-%H%M%S}-{secrets.token_hex(2)}.json"
        return cls(folder / GAMES / name, Table(saved))

    @classmethod
    def open(cls, name: str | os.PathLike[str]) -> "GameFile":
        path = expanded(name)
        data, saved, _ = _read(path)
        with _blaming(path, "is damaged. "):
            return cls(path, Table(saved), data)

    @property
    def written(self) -> bool:
        return self._data is not None

    def save(self, table: Table) -> None:
        """Store the table that a move has led to. If this raises, the move did not happen."""
        data = table.saved.as_bytes()
        path = self.path.resolve()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with locked(path):
                if path.exists() and path.read_bytes() != self._data:
                    raise InputError(
                        f"{self.path} has changed, perhaps in another window. Continue it afresh."
                    )
                write_atomically(path, data)
        except OSError as error:
            raise InputError(f"Cannot save {self.path}: {error.strerror}. That move was not made.") from None
        self.table = table
        self._data = data


def saved_games(
    folder: Path, fits: Callable[[Saved], bool] | None = None, most: int | None = None
) -> tuple[list[GameFile], list[str]]:
    """The folder's games, the latest played first, and what is wrong with each file that would not open.

    With `fits`, it gives only the unfinished games that this accepts, by how they began: without throws.
    Playing a game again is slow, so that is done only until `most` have been found.
    """
    problems: list[str] = []
    listed = [one for one in _listed(folder, problems) if fits is None or (not one.over and fits(one.start))]
    listed.sort(key=lambda one: one.modified, reverse=True)
    games = list(islice(_opened(listed, problems), most))
    return games, sorted(problems)


def past_games(folder: Path, latest: GameFile, most: int) -> list[Table]:
    """The other finished games under the rules of `latest` that its people played unaided, oldest first.

    For each person, it has the `most` that were begun last. Damaged files are left out.
    """
    table = latest.table
    own_path = latest.path.resolve()
    alike = [
        one
        for one in _listed(folder, [])
        if one.over and Rules(one.start.rules) == table.game.rules and one.path.resolve() != own_path
    ]
    alike.sort(key=lambda one: (one.start.started, one.modified), reverse=True)
    found: dict[Path, Table] = {}
    for name in {seat.name.casefold() for seat in table.seats if seat.person}:
        theirs = (one for one in alike if name in _unaided(one.start))
        found |= {game.path: game.table for game in islice(_opened(theirs, []), most)}
    return [found[one.path] for one in reversed(alike) if one.path in found]


class _Listed(NamedTuple):
    """What a file shows without its game being played again."""

    path: Path
    modified: int
    over: bool
    start: Saved  # without the throws, which would be slow to keep for a thousand games


def _listed(folder: Path, problems: list[str]) -> Iterator[_Listed]:
    for path in (folder / GAMES).glob("[!.]*.json"):
        try:
            _, saved, modified = _read(path)
            with _blaming(path, "is damaged. "):
                over = saved.over
        except InputError as error:
            problems.append(str(error))
        else:
            yield _Listed(path, modified, over, saved.but(throws=()))


def _opened(listed: Iterable[_Listed], problems: list[str]) -> Iterator[GameFile]:
    for one in listed:
        try:
            yield GameFile.open(one.path)
        except InputError as error:
            problems.append(str(error))


def _read(path: Path) -> tuple[bytes, Saved, int]:
    """A file's bytes, the game in them, and when it was last written."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
            modified = os.fstat(file.fileno()).st_mtime_ns
    except OSError as error:
        raise InputError(f"Cannot read the saved game {path}: {error.strerror}.") from None
    with _blaming(path):
        return data, Saved.from_bytes(data), modified


def _unaided(saved: Saved) -> set[str]:
    return {seat.name.casefold() for seat in saved.seats if seat.unaided and not saved.scores_only}


@contextmanager
def _blaming(path: Path, opening: str = "") -> Iterator[None]:
    """Put the file's path, and then `opening`, before the message of an `InputError` in the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path} {opening}{str(error).rstrip('.')}. It was left as it is.") from None
