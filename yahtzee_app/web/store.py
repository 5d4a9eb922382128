"""The database: a row a table, replaced whole at every move.

All of its work is on one thread, so the event loop never waits for the disk.
"""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import chain, repeat
from pathlib import Path
from typing import Self, TypeVar

from filelock import FileLock, Timeout

from yahtzee_agents.tabletop.saved import Frozen, Saved
from yahtzee_agents.tabletop.table import Table
from yahtzee_app.web import limits
from yahtzee_app.web.limits import RefusedError
from yahtzee_app.web.room import Kind, Room
from yahtzee_env.errors import InputError

T = TypeVar("T")

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"Yhtz")
NAME = "tables.sqlite"
PAST_GAMES = 200  # listed for a browser; older ones still open by their links
SCHEMA = f"""
BEGIN;
CREATE TABLE tables (
    id TEXT PRIMARY KEY, kind TEXT NOT NULL, finished INTEGER NOT NULL, updated REAL NOT NULL,
    summary TEXT NOT NULL, state TEXT NOT NULL
);
CREATE TABLE members (
    browser TEXT NOT NULL, id TEXT NOT NULL REFERENCES tables ON DELETE CASCADE, PRIMARY KEY (browser, id)
);
CREATE INDEX members_of_table ON members (id);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_THEIRS = "FROM members JOIN tables USING (id) WHERE browser = ?"


class State(Frozen):
    host: str
    owners: tuple[str | None, ...]
    coach_allowed: bool
    waiting: bool
    step: int
    game: Saved


class Standing(Frozen):
    name: str
    owner: str | None
    score: int
    unaided: bool
    given_up: float | None  # once the game is over


class Summary(Frozen):
    """What the start page lists, without playing each game again."""

    id: str
    kind: Kind
    updated: float
    rules: str
    waiting: bool
    over: bool
    turn: int
    to_move: int
    seats: list[Standing]

    @classmethod
    def of(cls, room: Room, given_up: Sequence[float]) -> Self:
        table, game = room.table, room.table.game
        seats = zip(table.seats, room.owners, game.cards, chain(given_up, repeat(None)), strict=False)
        return cls(
            id=room.id,
            kind=room.kind,
            updated=time.time(),
            rules=table.saved.rules,
            waiting=room.waiting,
            over=game.over,
            turn=game.turn,
            to_move=game.seat,
            seats=[
                Standing(name=seat.name, owner=owner, score=card.total, unaided=seat.unaided, given_up=lost)
                for seat, owner, card, lost in seats
            ],
        )


class Store:
    def __init__(self, folder: Path) -> None:
        self.path = folder / NAME
        with ExitStack() as stack:
            try:
                stack.enter_context(FileLock(folder / f"{NAME}.lock", timeout=0))
                self._db = sqlite3.connect(self.path, check_same_thread=False)
                stack.callback(self._db.close)
                self._prepare()
            except Timeout:
                raise InputError(
                    f"Another server is using {folder}. Stop it, or give another --data."
                ) from None
            except sqlite3.Error as error:
                raise self._unusable(f"cannot be opened ({error})") from None
            self._thread = stack.enter_context(ThreadPoolExecutor(1))
            self._closing = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._closing.close()

    async def load(self, table: str) -> Room | None:
        return await self._run(lambda: self._load(table))

    async def save(self, room: Room, before: Room | None, given_up: Sequence[float] = ()) -> None:
        """It is on the disk when this returns."""
        game, summary = room.table.saved, Summary.of(room, given_up)
        fields = {name: getattr(room, name) for name in State.model_fields.keys() - {"game"}}
        state = State(**fields, game=game).model_dump_json()
        row = room.id, room.kind, summary.over, summary.updated, summary.model_dump_json(), state
        await self._run(lambda: self._save(row, room, before))

    async def listed(self, browser: str) -> list[Summary]:
        """A browser's unfinished tables and latest results, the last played first."""

        def read() -> list[Summary]:
            query, found = f"SELECT summary {_THEIRS} AND finished = ? ORDER BY updated DESC LIMIT ?", []
            for finished, most in ((False, -1), (True, PAST_GAMES)):
                for (text,) in self._db.execute(query, (browser, finished, most)):
                    with suppress(ValueError):  # its own link says that it is damaged
                        found.append(Summary.model_validate_json(text))
            return found

        return await self._run(read)

    async def forget(self, browser: str, table: str) -> bool:
        """Take a table off a browser's list. Returns whether it was on no other, and so is deleted."""

        def delete() -> bool:
            if not self._db.execute(
                "DELETE FROM members WHERE browser = ? AND id = ?", (browser, table)
            ).rowcount:
                return False
            unlisted = (
                "DELETE FROM tables WHERE id = :id AND NOT EXISTS (SELECT * FROM members WHERE id = :id)"
            )
            return self._db.execute(unlisted, {"id": table}).rowcount > 0

        return await self._run(delete)

    async def _run(self, work: Callable[[], T]) -> T:
        def transaction() -> T:
            with self._db:
                return work()

        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, transaction)
        except sqlite3.Error as error:
            logging.getLogger(__name__).error("%s: %s", self.path, error)
            raise RefusedError(503, f"The server's database failed ({error}). Nothing was changed.") from None

    def _prepare(self) -> None:
        """Nothing is written until the file is known to be ours, sound, and no newer than this code."""
        ours, version = self._one("PRAGMA application_id"), self._one("PRAGMA user_version")
        empty = not (ours or version or self._one("SELECT count(*) FROM sqlite_master"))
        if not empty and ours != APPLICATION_ID:
            raise self._unusable("is another program's database")
        if version > FORMAT:
            raise InputError(f"{self.path} is from a newer version (format {version}). Upgrade yahtzee-env.")
        if self._db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise self._unusable("is damaged")
        self._db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON"
        )
        if empty:
            self._db.executescript(SCHEMA)

    def _unusable(self, why: str) -> InputError:
        return InputError(f"{self.path} {why}, and was left as it is. Move it away, or give another --data.")

    def _one(self, query: str, *values: object) -> int:
        return int(self._db.execute(query, values).fetchone()[0])

    def _load(self, table: str) -> Room | None:
        if not (row := self._db.execute("SELECT kind, state FROM tables WHERE id = ?", (table,)).fetchone()):
            return None
        with suppress(ValueError):
            fields = dict(State.model_validate_json(row[1]))
            if len(fields["owners"]) == len(fields["game"].seats):
                return Room(id=table, kind=row[0], table=Table(fields.pop("game")), **fields)
        raise RefusedError(500, "This game's record is damaged. It was left as it is.")

    def _save(self, row: tuple[object, ...], room: Room, before: Room | None) -> None:
        were = before.members if before else set()
        if before is None and self._one("SELECT count(*) FROM tables") >= limits.TABLES:
            raise RefusedError(503, f"This server is full: it keeps up to {limits.TABLES:,} tables.")
        for browser in room.members - were:
            if (
                self._one(f"SELECT count(*) {_THEIRS} AND NOT finished", browser)
                >= limits.UNFINISHED_A_BROWSER
            ):
                most = limits.UNFINISHED_A_BROWSER
                raise RefusedError(429, f"You have {most} unfinished games. Finish or remove one first.")
        self._db.execute(
            "INSERT INTO tables VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET "
            "(finished, updated, summary, state) = "
            "(excluded.finished, excluded.updated, excluded.summary, excluded.state)",
            row,
        )
        joined, left = (
            [(one, room.id) for one in some] for some in (room.members - were, were - room.members)
        )
        self._db.executemany("INSERT OR IGNORE INTO members VALUES (?, ?)", joined)
        self._db.executemany("DELETE FROM members WHERE browser = ? AND id = ?", left)
