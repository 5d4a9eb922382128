"""Saved games on disk, a file each."""

import os
import secrets
from pathlib import Path

import platformdirs

from yahtzee_agents.tabletop.saved import MAX_BYTES, Saved
from yahtzee_agents.tabletop.table import Table
from yahtzee_env.errors import InputError
from yahtzee_env.files import expanded, write_atomically

GAMES = "games"


def data_folder(given: Path | None) -> Path:
    """The folder for a user's games, which is made if need be."""
    folder = expanded(given or platformdirs.user_data_dir("yahtzee-env", appauthor=False))
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot keep games in {folder}: {error.strerror}. Choose another --data.") from None
    return folder


class GameFile:
    """A table and its file. It never replaces bytes that it has not itself read or written."""

    def __init__(self, path: Path, table: Table, data: bytes | None = None) -> None:
        self.path, self.table, self._data = path, table, data

    @classmethod
    def new(cls, folder: Path, saved: Saved) -> "GameFile":
        """Nothing is written until the first move."""
        name = f"{saved.started.astimezone():%Y-%m-%d-%H%M%S}-{secrets.token_hex(2)}.json"
        return cls(folder / GAMES / name, Table(saved))

    @classmethod
    def open(cls, name: str | os.PathLike[str]) -> "GameFile":
        path = expanded(name)
        try:
            with path.open("rb") as file:
                data = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise InputError(f"Cannot read the saved game {path}: {error.strerror}.") from None
        try:
            return cls(path, _table_in(data), data)
        except InputError as error:
            raise InputError(f"{path} {str(error).rstrip('.')}. It was left as it is.") from None

    @property
    def written(self) -> bool:
        return self._data is not None

    def save(self, table: Table) -> None:
        """If this raises, the move did not happen."""
        data = table.saved.as_bytes()
        try:
            if self.path.exists() and self.path.read_bytes() != self._data:
                raise InputError(f"{self.path} has changed, perhaps in another window. Continue it afresh.")
            self.path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self.path.resolve(), data)
        except OSError as error:
            raise InputError(f"Cannot save {self.path}: {error.strerror}. That move was not made.") from None
        self.table, self._data = table, data


def saved_games(folder: Path) -> tuple[list[GameFile], list[str]]:
    """The folder's games, the latest played first, and what is wrong with each file that would not open."""
    games, problems = [], []
    for path in (folder / GAMES).glob("[!.]*.json"):
        try:
            games.append(GameFile.open(path))
        except InputError as error:
            problems.append(str(error))
    return sorted(games, key=lambda game: game.path.stat().st_mtime_ns, reverse=True), sorted(problems)


def _table_in(data: bytes) -> Table:
    saved = Saved.from_bytes(data)
    try:
        return Table(saved)
    except InputError as error:
        raise InputError(f"is damaged. {error}") from None
