"""Who is at a table, and who is away.

A person is away only after a whole wait with no sign of life. The wait begins when the table needs something
of them, and their page warns them of it. Waits are not stored, so only a running server counts them.

No table may depend on one person, so every wait ends. A wait is in seconds, and 0 means that it is over.
"""

import asyncio
from collections.abc import Iterator
from time import monotonic
from typing import Literal, NamedTuple

from yahtzee_app.web.tables.room import Room

IDLE_SECONDS = 60  # a whole wait
DROPPED_SECONDS = 10  # for which a person whose line has dropped still counts as having a page open


class Viewer(NamedTuple):
    browser: str
    behind: asyncio.Event  # set while there is news for it; a slow viewer skips to the latest


class Need(NamedTuple):
    """Something that a table waits for one player to do."""

    browser: str | None  # None for an agent
    to: Literal["move", "start", "come", "answer"]
    which: str | int | None = None  # the code of the claim to answer, or the step that an agent is at


class Presence:
    """The pages that are open at one table, and the waits that are running there."""

    def __init__(self, room: Room) -> None:
        self.viewers: list[Viewer] = []
        self._not_come = set(room.members)  # those who have given no sign yet, as at a rematch
        self._dropped: dict[str, float] = {}  # when each browser last lost a page
        self._began: dict[Need, float] = {}  # when each wait began
        self.follow(room)

    def follow(self, room: Room) -> None:
        """Begin a wait for each new thing that the room needs, and end those for what it no longer does."""
        self._began = {need: self._began.get(need, monotonic()) for need in self._needs(room)}

    def saw(self, browser: str) -> None:
        """Note a sign of life at this table, such as a tap or a command."""
        self._not_come.discard(browser)
        self._began.pop(Need(browser, "come"), None)
        self.wait_again_for(browser)

    def wait_again_for(self, browser: str) -> None:
        self._began |= {need: monotonic() for need in self._began if need.browser == browser}

    def open(self, viewer: Viewer) -> None:
        """Count a page as open. Whoever was without one could not be warned, so their waits begin again."""
        if not (self.viewers or self._just_dropped()):  # nobody could reach the table, or wanted to
            self._began = dict.fromkeys(self._began, monotonic())
        if not self.has_page(viewer.browser):
            self.saw(viewer.browser)
        self.viewers.append(viewer)

    def close(self, viewer: Viewer) -> None:
        self.viewers.remove(viewer)
        self._dropped = self._just_dropped() | {viewer.browser: monotonic()}

    def has_page(self, browser: str | None) -> bool:
        return browser in self._just_dropped() or any(viewer.browser == browser for viewer in self.viewers)

    def waits(self) -> dict[Need, float]:
        """What is left of each wait."""
        return {need: max(began + IDLE_SECONDS - monotonic(), 0) for need, began in self._began.items()}

    def wait_for(self, to: str) -> float | None:
        """The seconds until all those who are needed for this are away, or None if nobody is needed."""
        return max((left for need, left in self.waits().items() if need.to == to), default=None)

    def wait_to_lead(self, room: Room, browser: str) -> float | None:
        """The seconds until a browser may start the game and change seats, or None if it never may."""
        if browser == room.host:
            return 0
        return self.wait_for("start") if browser in room.owners else None

    def wait_to_answer(self, room: Room, browser: str, claimant: str) -> float | None:
        """The seconds until a browser may answer a claim, or None if it never may."""
        owner, code = room.claims[claimant]
        if browser == owner:
            return 0
        return self.waits()[Need(owner, "answer", code)] if browser in room.owners else None

    def next_change(self) -> float:
        """The seconds until time alone changes what a page is told."""
        lines = (then + DROPPED_SECONDS - monotonic() for then in self._dropped.values())
        return min((left for left in (*self.waits().values(), *lines) if left > 0), default=float("inf"))

    def _just_dropped(self) -> dict[str, float]:
        return {one: then for one, then in self._dropped.items() if monotonic() - then < DROPPED_SECONDS}

    def _needs(self, room: Room) -> Iterator[Need]:
        if room.agent_to_move:
            yield Need(None, "move", room.step)
        if len(room.members) == 1:  # nobody else is kept waiting, or could answer for them
            return
        yield from (Need(owner, "answer", code) for owner, code in room.claims.values())
        if room.waiting:
            yield Need(room.host, "start")
            yield from (Need(browser, "come") for browser in self._not_come & room.members)
        elif not (room.table.game.over or room.agent_to_move):
            yield Need(room.owners[room.table.game.seat], "move")
