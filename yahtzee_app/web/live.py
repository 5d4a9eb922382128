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
        self.thinking: asyncio.Task[Thought] | None = None
        self.slow = False  # whether that is taking long
        self.trouble: str | None = None  # why the agent to move cannot
        self.agents: asyncio.Task[None] | None = None
        self.serial = 0  # lets a page tell the later of two views
        self.deleted = False
        self._touched = time.monotonic()

    def become(self, room: Room) -> None:
        """Once it is stored."""
        if room.step != self.room.step:
            self._drop_thought()
        self.room, self._touched = room, time.monotonic()
        self.publish()

    def delete(self) -> None:
        self.deleted = True
        self._drop_thought()
        self.publish()

    def publish(self) -> None:
        self.serial += 1
        for viewer in self.viewers:
            viewer.behind.set()

    def present(self, browser: str | None) -> bool:
        return any(viewer.browser == browser for viewer in self.viewers)

    def may_hand_over(self, browser: str, number: int) -> bool:
        """The host may, for an absent player or a stuck agent.

        So that no game is stranded, any player may once the table has stalled on the host, or without them.
        """
        room, to_move = self.room, number == self.room.table.game.seat
        owner, stalled = room.owners[number], to_move and time.monotonic() - self._touched > IDLE_SECONDS
        if room.waiting or room.table.game.over or owner == browser:
            return False
        if browser != room.host:
            return browser in room.owners and stalled and (owner == room.host or not self.present(room.host))
        if room.table.seats[number].agent:
            return to_move and (self.trouble is not None or (stalled and self.thought is None))
        return stalled or not self.present(owner)

    def _drop_thought(self) -> None:
        self.thought, self.hints, self.slow, self.trouble = None, [], False, None
        if self.thinking:
            self.thinking.cancel()
