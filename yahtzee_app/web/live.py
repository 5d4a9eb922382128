"""A room in memory: who has it open, and what its agent has in mind."""

import asyncio
import time
from typing import NamedTuple

from yahtzee_agents.coach.hints import Hint
from yahtzee_agents.thinking import Thought
from yahtzee_app.web.room import Room

IDLE_SECONDS = 60  # a player who takes longer over one move counts as absent


class Viewer(NamedTuple):
    browser: str
    behind: asyncio.Event  # set while there is news for it; a slow viewer skips to the latest


class Live:
    def __init__(self, room: Room) -> None:
        self.room, self.lock = room, asyncio.Lock()
        self.viewers: list[Viewer] = []
        self.thought: Thought | None = None  # an agent's move, shown before it is made
        self.hints: list[Hint] = []  # beside that move, for those who watch it
        self.trouble: str | None = None  # why the agent to move cannot
        self.agents: asyncio.Task[None] | None = None
        self.serial = 0  # lets a page tell the later of two views
        self.deleted = False
        self._touched = time.monotonic()

    def become(self, room: Room) -> None:
        """Once it is stored."""
        if room.step != self.room.step:
            self.thought, self.hints, self.trouble = None, [], None
        self.room, self._touched = room, time.monotonic()
        self.publish()

    def publish(self) -> None:
        self.serial += 1
        for viewer in self.viewers:
            viewer.behind.set()

    def present(self, number: int) -> bool:
        return any(viewer.browser == self.room.owners[number] for viewer in self.viewers)

    def replaceable(self, number: int) -> bool:
        """Whether the host may hand this seat to an agent."""
        room, to_move = self.room, number == self.room.table.game.seat
        if room.waiting or room.table.game.over:
            return False
        if room.table.seats[number].agent:
            return to_move and self.trouble is not None
        idle = to_move and time.monotonic() - self._touched > IDLE_SECONDS
        return room.owners[number] != room.host and (idle or not self.present(number))
