"""A room in memory: who has it open, and the move that its agent is about to make."""

import asyncio
import time
from typing import Literal, NamedTuple

from yahtzee_agents.tabletop.agent_move import AgentMove
from yahtzee_app.web.tables.presence import Presence
from yahtzee_app.web.tables.room import Room

Work = Literal["move", "chances"]  # an agent's move, or the table of chances that judges it


class Slow(NamedTuple):
    """Work that is taking long enough for the page to show a clock."""

    work: Work
    since: float


class Live:
    """A stored `Room`, with the state that is not stored: its open pages and its agent's work."""

    def __init__(self, room: Room) -> None:
        self.room = room
        self.lock = asyncio.Lock()
        self.presence = Presence(room)
        self.agent_move: AgentMove | None = None  # an agent's move, shown before it is made
        self.analysis: list[dict[str, object]] = []  # of that move, for those who watch it
        self.slow: Slow | None = None
        self.trouble: str | None = None  # why the agent to move cannot
        self.agent_step: asyncio.Task[None] | None = None
        self.hurry = asyncio.Event()  # set while agents are to move without pauses
        # A later view has a higher serial. It starts from the clock, so that holds after a restart.
        self.serial = time.time_ns() // 1000
        self.deleted = False
        self.rematch: Live | None = None  # the table of this game's rematch
        self.rematch_of: Live | None = None  # the finished table that this one is the rematch of

    def become(self, room: Room) -> None:
        """Show a new room to everyone. It must have been stored already."""
        if room.step != self.room.step:
            self._drop_agent_step()
        if not room.agent_to_move:
            self.hurry.clear()
        self.room = room
        self.presence.follow(room)
        self.publish()

    def delete(self) -> None:
        self.deleted = True
        self._drop_agent_step()
        self.publish()

    def publish(self) -> None:
        """Tell every open page that there is a new view to fetch, and those still at the game before too."""
        for live in filter(None, (self, self.rematch_of)):
            live.serial += 1
            for viewer in live.presence.viewers:
                viewer.behind.set()

    def saw(self, browser: str) -> None:
        """Note a browser's sign of life, which the others at an online table are told of."""
        self.presence.saw(browser)
        if self.rematch:  # they are still here, reading the results
            self.rematch.presence.wait_again_for(browser)
        if self.room.kind == "online" and browser in self.room.members:
            (self.rematch or self).publish()

    def wait_to_hand_over(self, browser: str, number: int) -> float | None:
        """The seconds until a browser may give a seat to an agent, or None if waiting will not allow it."""
        room = self.room
        if number != room.table.game.seat or room.owners[number] == browser or browser not in room.members:
            return None
        if self.trouble:
            return 0
        return None if self.agent_move else self.presence.wait_for("move")

    def _drop_agent_step(self) -> None:
        self.agent_move = None
        self.analysis = []
        self.slow = None
        self.trouble = None
        if self.agent_step:  # a step that is storing its move holds the lock, so this never cuts that short
            self.agent_step.cancel()
            self.agent_step = None
