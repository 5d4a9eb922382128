"""Rooms in the database: a row each, replaced whole at every move, and who has each on their list."""

import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, repeat
from sqlite3 import Connection
from typing import Self

from pydantic import Field

from yahtzee_agents.tabletop.saved import Frozen, Saved
from yahtzee_agents.tabletop.table import Table
from yahtzee_app.web import limits
from yahtzee_app.web.limits import RefusedError
from yahtzee_app.web.storage.database import Database, Row, number, write_rows
from yahtzee_app.web.tables.room import Claim, Kind, Room

PAST_GAMES = 200  # listed for a browser; older ones still open by their links
_THEIRS = "FROM members JOIN tables USING (id) WHERE browser = ?"
_UNLIST = "DELETE FROM members WHERE browser = ? AND id = ?"


class State(Frozen):
    host: str
    owners: tuple[str | None, ...]
    coach_allowed: bool  # the game's `coach`, which its formats 1 and 2 lack
    waiting: bool
    step: int
    game: Saved
    rematch_by: str | None = None
    claims: dict[str, Claim] = Field(default_factory=dict)
    notes: dict[str, str] = Field(default_factory=dict)


class Standing(Frozen):
    name: str
    owner: str | None
    score: int
    unaided: bool
    covered: bool = False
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
        table = room.table
        game = room.table.game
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
                Standing(
                    name=seat.name,
                    owner=owner,
                    score=card.total,
                    unaided=seat.unaided,
                    covered=seat.covered,
                    given_up=lost,
                )
                for seat, owner, card, lost in seats
            ],
        )


class Store:
    """Reads and writes rooms, and each browser's list of them."""

    def __init__(self, database: Database) -> None:
        self.database = database

    async def load(self, table: str) -> Room | None:
        def read(db: Connection) -> Room | None:
            row = db.execute("SELECT kind, state FROM tables WHERE id = ?", (table,)).fetchone()
            return _room(table, *row) if row else None

        return await self.database.run(read)

    async def save(self, room: Room, before: Room | None, given_up: Sequence[float] = ()) -> None:
        """Store a room in place of `before`. It is on the disk when this returns."""
        summary = Summary.of(room, given_up)
        fields = {name: getattr(room, name) for name in State.model_fields.keys() - {"game", "coach_allowed"}}
        state = State(**fields, game=room.table.saved, coach_allowed=room.table.saved.coach).model_dump_json()
        row = Row(room.id, room.kind, summary.over, summary.updated, summary.model_dump_json(), state)
        were = before.members if before else set()
        if room.members == were:
            await self.database.put(row)
        else:
            await self.database.run(lambda db: _write_with_members(db, row, room.members, were))

    async def listed(self, browser: str) -> list[Summary]:
        """A browser's unfinished tables and latest results, the last played first."""

        def read(db: Connection) -> list[Summary]:
            query = f"SELECT summary {_THEIRS} AND finished = ? ORDER BY updated DESC LIMIT ?"
            found = []
            for finished, most in ((False, -1), (True, PAST_GAMES)):
                for (text,) in db.execute(query, (browser, finished, most)):
                    with suppress(ValueError):  # one damaged row should not hide the rest
                        found.append(Summary.model_validate_json(text))
            return found

        return await self.database.run(read)

    async def listed_as(self, room: Room) -> str | None:
        """The id of a table on the host's list that has all of this room's game, and is a watch if it is."""
        saved = room.table.saved
        started = saved.model_dump_json(include={"started"}).strip("{}")

        def read(db: Connection) -> str | None:
            query = f"SELECT id, state {_THEIRS} AND (kind = 'watch') = ? AND instr(state, ?)"
            for table, state in db.execute(query, (room.host, room.kind == "watch", started)).fetchall():
                with suppress(ValueError):  # a file may stand in for a damaged row
                    if State.model_validate_json(state).game.includes(saved):
                        return str(table)
            return None

        return await self.database.run(read)

    async def relist(self, browser: str, table: str) -> None:
        query = "INSERT OR IGNORE INTO members SELECT ?, id FROM tables WHERE id = ?"
        await self.database.run(lambda db: db.execute(query, (browser, table)).rowcount)

    async def forget(self, browser: str, table: str) -> bool:
        """Take a table off a browser's list. Returns whether it was on no other, and so is deleted."""

        def delete(db: Connection) -> bool:
            was_listed = db.execute(_UNLIST, (browser, table)).rowcount
            if not was_listed or number(db, "SELECT count(*) FROM members WHERE id = ?", table):
                return False
            db.execute("DELETE FROM tables WHERE id = ?", (table,))
            return True

        return await self.database.run(delete)


def _room(table: str, kind: Kind, state: str) -> Room:
    with suppress(ValueError):
        fields = dict(State.model_validate_json(state))
        if len(fields["owners"]) == len(fields["game"].seats):
            saved = fields.pop("game").but(coach=fields.pop("coach_allowed"))
            return Room(id=table, kind=kind, table=Table(saved), **fields)
    raise RefusedError(500, "This game's record is damaged. It was left as it is.")


def _write_with_members(db: Connection, row: Row, members: set[str], were: set[str]) -> None:
    if not were and number(db, "SELECT count(*) FROM tables") >= limits.TABLES:
        raise RefusedError(503, f"This server is full: it keeps up to {limits.TABLES:,} tables.")
    write_rows(db, [row])
    for browser in members - were:
        unfinished = number(db, f"SELECT count(*) {_THEIRS} AND NOT finished", browser)
        if unfinished >= limits.UNFINISHED_A_BROWSER:
            raise RefusedError(429, f"You have {unfinished} unfinished games. Finish or remove one first.")
        db.execute("INSERT INTO members VALUES (?, ?)", (browser, row.id))
    for browser in were - members:
        db.execute(_UNLIST, (browser, row.id))
