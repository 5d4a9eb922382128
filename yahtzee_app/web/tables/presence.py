"""Who is at a table, and what the others may do about someone who is not.

No table may depend on one absent person, so every wait here ends. A wait is in seconds: 0 means now, and
None means that time alone will not allow it.
"""

import asyncio
from time import monotonic
from typing import NamedTuple

from yahtzee_app.web.tables.room import Room

IDLE_SECONDS = 60  # without a sign of life, after which a person counts as absent


class Viewer(NamedTuple):
    browser: str
    behind: asyncio.Event  # set while there is news for it; a slow viewer skips to the latest


class Claim(NamedTuple):
    """An onlooker's request for a seat that they had in another browser."""

    seat: int
    code: str  # shown to both sides, so that the right person gets the seat


class Presence:
    def __init__(self) -> None:
        self.viewers: list[Viewer] = []
        self.claims: dict[str, Claim] = {}  # by the browser that asks
        self._began = self._moved = monotonic()
        self._seen: dict[str | None, float] = {}

    def saw(self, browser: str) -> None:
        """Note a sign of life: a tap or a command."""
        self._seen[browser] = monotonic()

    def saw_a_move(self) -> None:
        self._moved = monotonic()

    def has_page(self, browser: str | None) -> bool:
        return any(viewer.browser == browser for viewer in self.viewers)

    def wait_to_lead(self, room: Room, browser: str) -> float | None:
        """The seconds until a browser may start the game and change seats. A guest waits for the host."""
        if browser == room.host:
            return 0
        return _wait_from(self._last_seen(room.host)) if browser in room.owners else None

    def wait_for_the_mover(self, room: Room) -> float | None:
        """The seconds until the player to move counts as absent.

        They must be idle for all of `IDLE_SECONDS` in their own turn, during which their page warns them.
        """
        if room.waiting or room.table.game.over:
            return None
        if room.table.mover.agent:
            return _wait_from(self._moved)
        owner = room.owners[room.table.game.seat]
        return _wait_from(max(self._last_seen(owner), self._moved))

    def may_give_seat(self, room: Room, browser: str, number: int) -> bool:
        """Whether a browser may give a seat to another: its own seat, or that of someone who is not there."""
        owner = room.owners[number]
        is_away = not self.has_page(owner) or _wait_from(self._last_seen(owner)) == 0
        return browser == owner or (browser in room.owners and is_away)

    def _last_seen(self, browser: str | None) -> float:
        return self._seen.get(browser, self._began)


def _wait_from(then: float) -> float:
    return max(then + IDLE_SECONDS - monotonic(), 0)
