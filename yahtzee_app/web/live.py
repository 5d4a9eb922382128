"""A room in memory: who has it open, and what its agent has in mind."""

import asyncio
import time
from typing import NamedTuple

from yahtzee_agents.coach.hints import Hint
from yahtzee_agents.tabletop.agent_move import AgentMove
from yahtzee_app.web.room import Room

IDLE_SECONDS = 60  # a player who takes longer over one move counts as absent


class Viewer(NamedTuple):
    browser: str
    behind: asyncio.Event  # set while there is news for it; a slow viewer skips to the latest


class Live:
    """A stored `Room`, with all that is true of it only while the server runs."""

    def __init__(self, room: Room) -> None:
        self.room = room
        self.lock = asyncio.Lock()
        self.viewers: list[Viewer] = []
        self.agent_move: AgentMove | None = None  # an agent's move, shown before it is made
        self.hints: list[Hint] = []  # beside that move, for those who watch it
        self.thinking: asyncio.Task[AgentMove] | None = None
        self.slow = False  # whether that is taking long
        self.trouble: str | None = None  # why the agent to move cannot
        self.agents: asyncio.Task[None] | None = None
        self.serial = 0  # lets a page tell the later of two views
        self.deleted = False
        self._touched = time.monotonic()

    def become(self, room: Room) -> None:
        """Show a new room to everyone. It must have been stored already."""
        if room.step != self.room.step:
            self._drop_agent_move()
        self.room = room
        self._touched = time.monotonic()
        self.publish()

    def delete(self) -> None:
        self.deleted = True
        self._drop_agent_move()
        self.publish()

    def publish(self) -> None:
        """Tell every open page that there is a new view to fetch."""
        self.serial += 1
        for viewer in self.viewers:
            viewer.behind.set()

    def present(self, browser: str | None) -> bool:
        return any(viewer.browser == browser for viewer in self.viewers)

    def may_hand_over(self, browser: str, number: int) -> bool:
        """Whether a browser may give a seat to an agent. The host may, for an absent player or a stuck agent.

        So that no game is stranded, any player may once the table has stalled on the host, or without them.
        """
        room = self.room
        to_move = number == self.room.table.game.seat
        owner = room.owners[number]
        stalled = to_move and time.monotonic() - self._touched > IDLE_SECONDS
        if room.waiting or room.table.game.over or owner == browser:
            return False
        if browser != room.host:
            return browser in room.owners and stalled and (owner == room.host or not self.present(room.host))
        if room.table.seats[number].agent:
            return to_move and (self.trouble is not None or (stalled and self.agent_move is None))
        return stalled or not self.present(owner)

    def _drop_agent_move(self) -> None:
        self.agent_move = None
        self.hints = []
        self.slow = False
        self.trouble = None
        if self.thinking:
            self.thinking.cancel()
