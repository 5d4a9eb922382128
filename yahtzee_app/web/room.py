"""A table on the server, with who may do what at it."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from yahtzee_agents.tabletop.names import distinct
from yahtzee_agents.tabletop.saved import Seat
from yahtzee_agents.tabletop.table import Table
from yahtzee_app.web.limits import RefusedError
from yahtzee_env.game import MAX_PLAYERS

Kind = Literal["local", "online", "watch"]

STALE = "The table has moved on, so nothing was changed."


@dataclass(frozen=True)
class Room:
    """A `Table` with its host and its seats' owners. Browsers are known by the digests of their tokens."""

    id: str
    kind: Kind
    host: str
    owners: tuple[str | None, ...]  # each seat's browser, or None for an agent's seat
    coach_allowed: bool  # by the host, at the start
    waiting: bool  # for players, and for the host to start
    step: int  # counts the changes that make a request stale
    table: Table

    @property
    def members(self) -> set[str]:
        return {self.host, *filter(None, self.owners)}

    @property
    def coach(self) -> bool:
        return self.coach_allowed or (not self.waiting and sum(seat.person for seat in self.table.seats) < 2)

    @property
    def agent_to_move(self) -> str | None:
        return None if self.waiting or self.table.game.over else self.table.mover.agent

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

    def with_seat_played_by(self, number: int, agent: str | None) -> Self:
        """Give a seat to an agent, or with None, back to its person. Another seat's pending move stands."""
        table = self.table.with_seat(number, agent=agent)
        seat = self.table.seats[number]
        if agent and not seat.person and agent != seat.agent:
            table = table.with_seat(number, name=distinct(agent, (other.name for other in table.seats)))
        return self.moved(table) if number == table.game.seat else replace(self, table=table)

    def require_host(self, browser: str) -> None:
        if browser != self.host:
            raise RefusedError(403, "Only the host can do that.")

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
        return replace(self.moved(Table(self.table.saved.but(seats=seats))), owners=owners)
