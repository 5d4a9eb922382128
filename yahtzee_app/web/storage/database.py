"""The SQLite file. All of its work is on one thread, so the event loop never waits for the disk."""

import asyncio
import logging
import sqlite3
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

from filelock import FileLock, Timeout

from yahtzee_app.web.limits import RefusedError
from yahtzee_env.errors import InputError, require_known_format

T = TypeVar("T")

FORMAT = 3  # each format only adds fields to the rows of the one before
APPLICATION_ID = int.from_bytes(b"Yhtz")
NAME = "tables.sqlite"
ROWS_A_COMMIT = 100  # older versions of SQLite take up to 999 values in a statement
# Without `fullfsync`, a commit on macOS is only in the drive's own cache. Other systems ignore it.
SETTINGS = """
PRAGMA fullfsync = ON; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON
"""
DISK_ERRORS = ("SQLITE_FULL", "SQLITE_IOERR")  # a full disk gives either, by the file that it stops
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
# Before format 3, only a game's state said that an agent had stood in for a person, and its summary did not.
UPGRADE = f"""
UPDATE tables SET summary = json_set(summary, '$.seats', (
    SELECT json_group_array(
        json_set(value, '$.covered', json_extract(state, '$.game.seats[' || key || '].covered'))
    ) FROM json_each(summary, '$.seats')
)) WHERE instr(state, '"covered":true') AND json_valid(state) AND json_valid(summary);
PRAGMA user_version = {FORMAT};
"""


class Row(NamedTuple):
    id: str
    kind: str
    finished: bool
    updated: float
    summary: str
    state: str


class Database:
    def __init__(self, folder: Path) -> None:
        self.path = folder / NAME
        self._waiting: deque[tuple[Row, Future[None]]] = deque()
        with ExitStack() as stack:
            try:
                stack.enter_context(FileLock(folder / f"{NAME}.lock", timeout=0))
                self._db = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
                stack.callback(self._db.close)
                self._prepare()
            except Timeout:
                raise InputError(f"Another server is using {folder}. Stop it, or change --data.") from None
            except sqlite3.Error as error:
                if getattr(error, "sqlite_errorname", "").startswith(DISK_ERRORS):
                    raise InputError(
                        f"Cannot write {self.path}: {error}. Make room on its disk, or change --data."
                    ) from None
                raise self._unusable(f"cannot be opened ({error})") from None
            self._thread = stack.enter_context(ThreadPoolExecutor(1))
            self._closing = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._closing.close()

    async def run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Do some work in one transaction, which an error undoes."""

        def transaction() -> T:
            with self._db:
                self._db.execute("BEGIN")
                return work(self._db)

        return await self._outcome(self._thread.submit(transaction))

    async def put(self, row: Row) -> None:
        """Write a row, which is on the disk when this returns.

        Rows that wait together share a commit, so a slow disk lengthens the batches and not the queue.
        """
        done: Future[None] = Future()
        self._waiting.append((row, done))
        self._thread.submit(self._put_waiting)
        await self._outcome(done)

    def fold_log(self) -> None:
        """Copy SQLite's write-ahead log into the file, so that the file alone holds every game.

        Closing does that too, but not while another program has the file open, and it reports no failure.
        """
        try:
            folded = self._thread.submit(lambda: self._db.execute("PRAGMA wal_checkpoint(FULL)").fetchone())
            _, logged, copied = folded.result()
            trouble = "another program is reading it" if copied < logged else None
        except sqlite3.Error as error:
            trouble = str(error)
        if trouble:
            raise InputError(
                f"Cannot bring {self.path} up to date: {trouble}. No game is lost, but the latest moves are "
                f"in {NAME}-wal, so keep the two together until the server has run again."
            )

    def _put_waiting(self) -> None:
        taken = [self._waiting.popleft() for _ in range(min(len(self._waiting), ROWS_A_COMMIT))]
        batch = [(row, done) for row, done in taken if done.set_running_or_notify_cancel()]
        try:
            if batch:
                write_rows(self._db, [row for row, _ in batch])
        except Exception as error:
            for _, done in batch:
                done.set_exception(error)
        else:
            for _, done in batch:
                done.set_result(None)

    async def _outcome(self, future: Future[T]) -> T:
        try:
            return await asyncio.wrap_future(future)
        except sqlite3.Error as error:
            logging.getLogger(__name__).error("%s: %s", self.path, error)
            raise RefusedError(503, f"The server's database failed ({error}). Nothing was changed.") from None

    def _prepare(self) -> None:
        """Check that the file is ours, sound, and no newer than this code, and only then write to it."""
        ours = number(self._db, "PRAGMA application_id")
        version = number(self._db, "PRAGMA user_version")
        empty = not (ours or version or number(self._db, "SELECT count(*) FROM sqlite_master"))
        if not empty and ours != APPLICATION_ID:
            raise self._unusable("is another program's database")
        require_known_format(self.path, version, FORMAT)
        if self._db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise self._unusable("is damaged")
        self._db.executescript(SETTINGS)
        if empty:
            self._db.executescript(SCHEMA)
        with suppress(sqlite3.OperationalError):  # on a full disk, the games can still be read
            if version < FORMAT:
                self._db.executescript(UPGRADE)
            self._db.execute("PRAGMA wal_checkpoint").fetchone()  # for a stop that comes before it serves

    def _unusable(self, why: str) -> InputError:
        return InputError(f"{self.path} {why}, and was left as it is. Move it away, or change --data.")


def number(db: sqlite3.Connection, query: str, *values: object) -> int:
    return int(db.execute(query, values).fetchone()[0])


def write_rows(db: sqlite3.Connection, rows: Sequence[Row]) -> None:
    """Write rows in one statement, since the thread must wait for the interpreter's lock after each."""
    marks = ", ".join([f"({', '.join('?' * len(Row._fields))})"] * len(rows))
    changes = ", ".join(f"{name} = excluded.{name}" for name in Row._fields[1:])
    values = [value for row in rows for value in row]
    db.execute(f"INSERT INTO tables VALUES {marks} ON CONFLICT (id) DO UPDATE SET {changes}", values)
