"""Agents' turns at one table, at a pace that people can follow."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, TypeVar

from yahtzee_agents.tabletop.table import Table
from yahtzee_app.web.agents.roster import NEED_CHANCES, Roster
from yahtzee_app.web.agents.workers import FailedError
from yahtzee_app.web.limits import RefusedError
from yahtzee_app.web.tables.live import Live, Slow, Work
from yahtzee_app.web.tables.room import Room
from yahtzee_app.web.views.game_views import hints_at
from yahtzee_env.errors import printable

T = TypeVar("T")

SLOW_SECONDS = 1  # after which the page shows a clock
RETRY_SECONDS = 2  # after the database has refused a move


def has_work(live: Live) -> bool:
    """Whether an agent has something to do. In a watch, a move on show waits for the page to ask for it."""
    shown = live.room.kind == "watch" and live.agent_move is not None
    return bool(live.room.agent_to_move) and not (shown or live.trouble or live.deleted)


class _MovedOnError(Exception):
    """The table has stopped waiting for the work in hand."""


@dataclass
class AgentTurns:
    """Plays for a table's agents, through the same `change` as people's moves, until a person is to move."""

    live: Live
    roster: Roster
    delay: float
    change: Callable[[Live, Callable[[], Room]], Awaitable[object]]

    async def play(self) -> None:
        while has_work(self.live):
            room = self.live.room
            try:
                await self._step(room)
            except Exception as error:
                if not self._unchanged(room):
                    continue
                self._show_trouble(_reported(room, error))
                if isinstance(error, RefusedError) and error.status == HTTPStatus.SERVICE_UNAVAILABLE:
                    await asyncio.sleep(RETRY_SECONDS)
                    self._show_trouble(None)
                    if not self.live.presence.viewers:  # the next look at the table starts this again
                        return

    async def _step(self, room: Room) -> None:
        """Make one roll or one move. If the table moves on during any wait, this comes to nothing."""
        table = room.table
        watched = room.kind == "watch"
        name = self.roster.still_offered(room.agent_to_move or "", table.game.rules)
        await self._pause(0 if watched else self.delay)
        if not table.rolled:
            await self._make(room, Table.roll)
            return
        if watched or name in NEED_CHANCES:
            await self._timed(room, "chances", lambda: self.roster.prepare_chances(table.saved))
        move = await self._timed(room, "move", lambda: self.roster.ask_for_move(name, table, watched))
        ranked = await self.roster.on_a_thread(lambda: hints_at(table, move.action)) if watched else []
        self._require_unchanged(room)
        self.live.agent_move = move
        self.live.hints = ranked
        self.live.publish()
        if not watched:
            await self._pause(self.delay)
            await self._make(room, lambda table: table.play(*move))

    async def _pause(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.live.hurry.wait()

    async def _timed(self, room: Room, work: Work, start: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """Do some work that a change of the room cancels, with a clock on the page if it is slow."""
        self._require_unchanged(room)
        slow = Slow(work, time.monotonic())
        task = asyncio.create_task(start())
        self.live.thinking = task
        await asyncio.wait([task], timeout=SLOW_SECONDS)
        if not task.done():
            self.live.slow = slow
            self.live.publish()
            await asyncio.wait([task])
            self.live.slow = None
        if task.cancelled():
            raise _MovedOnError
        return task.result()

    async def _make(self, room: Room, move: Callable[[Table], Table]) -> None:
        def moved() -> Room:
            self._require_unchanged(room)
            return self.live.room.moved(move(self.live.room.table))

        await self.change(self.live, moved)

    def _show_trouble(self, trouble: str | None) -> None:
        self.live.trouble = trouble
        self.live.publish()

    def _unchanged(self, room: Room) -> bool:
        return self.live.room.step == room.step and not self.live.deleted

    def _require_unchanged(self, room: Room) -> None:
        if not self._unchanged(room):
            raise _MovedOnError


def _reported(room: Room, error: Exception) -> str:
    """What to tell the page. An agent's own error may name the server's files, so only the log gets it."""
    if isinstance(error, RefusedError):
        return str(error)
    failure = FailedError.of(error)
    logging.getLogger(__name__).error(
        "%s failed: %s", room.agent_to_move, printable(failure.details), exc_info=failure is not error
    )
    return f"{room.agent_to_move} {failure.kind}. The server's console has more."
