"""A table on the server, with who may do what at it."""

import base64
import hashlib
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Self

from yahtzee_agents.tabletop.names import distinct
from yahtzee_agents.tabletop.saved import Saved, Seat
from yahtzee_agents.tabletop.table import Table
from yahtzee_app.web.limits import RefusedError
from yahtzee_env.winners import MAX_PLAYERS

Kind = Literal["local", "online", "watch"]

STALE = "The table has moved on since that request was made."
MOST_NOTES = 20


def table_id(*sources: str) -> str:
    """Hash these strings into a table's id, so that a repeated request makes no second table."""
    digest = hashlib.sha256(":".join(sources).encode(errors="replace")).digest()
    return base64.b32encode(digest[:10]).decode().lower()


class Claim(NamedTuple):
    """An onlooker's request for a seat that they had in another browser."""

    owner: str  # the browser that has the seat, whose number may change
    code: str  # shown to both sides, so that the right person gets the seat


@dataclass(frozen=True)
class Room:
    """A `Table` with its host and its seats' owners. Browsers are known by the digests of their tokens."""

    id: str
    kind: Kind
    host: str
    owners: tuple[str | None, ...]  # each seat's browser, or None for an agent's seat
    waiting: bool  # for players, and for the host to start
    step: int  # counts the changes that make a request stale
    table: Table
    rematch_by: str | None = None  # the name of the player who has offered one
    claims: dict[str, Claim] = field(default_factory=dict)  # by the browser that asks
    notes: dict[str, str] = field(default_factory=dict)  # why a browser has no seat, until it has read that

    @property
    def members(self) -> set[str]:
        return {self.host, *filter(None, self.owners)}

    @property
    def coach(self) -> bool:
        alone = not self.waiting and sum(seat.person for seat in self.table.seats) < 2
        return (self.table.saved.coach or alone) and not self.table.saved.scores_only

    @property
    def agent_to_move(self) -> str | None:
        return None if self.waiting or self.table.game.over else self.table.mover.agent

    @property
    def rematch_id(self) -> str:
        return table_id("rematch", self.id)

    def moved(self, table: Table) -> Self:
        """The room after a change that makes every earlier request stale."""
        return replace(self, table=table, step=self.step + 1)

    def with_seat_added(self, seat: Seat, owner: str | None) -> Self:
        seats = self.table.seats
        if len(seats) == MAX_PLAYERS:
            raise RefusedError(409, f"The table is full: it has {MAX_PLAYERS} seats. You can still watch.")
        seat = seat.but(name=distinct(seat.name, (other.name for other in seats)))
        return self._reseated((*seats, seat), (*self.owners, owner))

    def with_seat_removed(self, number: int) -> Self:
        seats = self.table.seats
        owners = self.owners
        return self._reseated(seats[:number] + seats[number + 1 :], owners[:number] + owners[number + 1 :])

    def with_seat_played_by(self, number: int, agent: str | None, handed_by: str | None = None) -> Self:
        """Give a seat to an agent, or with None, back to its person. Another seat's pending move stands."""
        table = self.table.with_seat(number, agent=agent, handed_by=handed_by)
        seat = self.table.seats[number]
        if agent and not seat.person and agent != seat.agent:
            table = table.with_seat_renamed(number, distinct(agent, (other.name for other in table.seats)))
        return self.moved(table) if number == table.game.seat else replace(self, table=table)

    def with_seat_owned_by(self, number: int, browser: str) -> Self:
        """Move a person's seat to another browser. If it was the host's, that browser is the host."""
        host = browser if self.owners[number] == self.host else self.host
        return self._with_owners((*self.owners[:number], browser, *self.owners[number + 1 :]), host)

    def told(self, browser: str, note: str | None) -> Self:
        """The room with no claim by this browser, and with this note for it in place of any other."""
        claims = {one: claim for one, claim in self.claims.items() if one != browser}
        notes = [(one, text) for one, text in self.notes.items() if one != browser]
        if note:
            notes.append((browser, note))
        return replace(self, claims=claims, notes=dict(notes[-MOST_NOTES:]))

    def rematch(self, browser: str) -> "Room":
        """A new table with the same people, agents and rules, which waits for this player to start it."""
        self.require_player(browser)
        if self.kind != "online" or not self.table.game.over:
            raise RefusedError(409, "A rematch follows a finished online game.")
        seats = tuple(
            Seat(name=seat.name, person=seat.person, agent=None if seat.person else seat.agent)
            for seat in self.table.seats
        )
        table = Table(Saved(rules=self.table.saved.rules, coach=self.table.saved.coach, seats=seats))
        return Room(self.rematch_id, "online", browser, self.owners, waiting=True, step=0, table=table)

    def name_of(self, browser: str) -> str | None:
        """The name of a browser's first seat, if it has one."""
        return self.table.seats[self.owners.index(browser)].name if browser in self.owners else None

    def require_host(self, browser: str) -> None:
        if browser != self.host:
            raise RefusedError(403, "Only the host can do that.")

    def require_scorekeeper(self, browser: str, step: int) -> None:
        self.require_host(browser)
        self.require_step(step)
        if self.kind == "watch":
            raise RefusedError(409, "A watched game cannot be changed.")

    def require_player(self, browser: str) -> None:
        if browser not in self.members:
            raise RefusedError(403, "You have no seat at this table.")

    def require_seat(self, number: int) -> Seat:
        if not 0 <= number < len(self.owners):
            raise RefusedError(404, "There is no such seat.")
        return self.table.seats[number]

    def require_waiting(self, waiting: bool) -> None:
        if self.waiting != waiting:
            raise RefusedError(409, "The game has begun." if waiting else "The game has not begun.")

    def require_step(self, step: int) -> None:
        if step != self.step:
            raise RefusedError(409, STALE)

    def require_turn(self, browser: str, step: int) -> None:
        if browser not in self.owners:
            raise RefusedError(403, "You have no seat at this table.")
        self.require_step(step)
        self.require_waiting(False)
        if self.table.game.over:
            raise RefusedError(409, "The game is over.")
        if self.owners[self.table.game.seat] != browser or self.table.mover.agent:
            raise RefusedError(403, "It is not your turn.")

    def _reseated(self, seats: tuple[Seat, ...], owners: tuple[str | None, ...]) -> Self:
        host = self.host if self.host in owners else next(filter(None, owners))
        return self.moved(Table(self.table.saved.but(seats=seats)))._with_owners(owners, host)

    def _with_owners(self, owners: tuple[str | None, ...], host: str) -> Self:
        """The room with other owners. A claim ends only when its browser has a seat, or its seat has gone."""
        room = replace(self, owners=owners, host=host)
        for browser, claim in self.claims.items():
            if claim.owner not in owners:
                room = room.told(browser, "The seat that you asked for has been removed or given away.")
        for browser in room.members:
            room = room.told(browser, None)
        return room
