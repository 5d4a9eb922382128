"""Agents' turns at one table, at a pace that people can follow."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http import HTTPStatus

from yahtzee_app.web.agents.roster import NEED_CHANCES, Roster
from yahtzee_app.web.agents.workers import FailedError
from yahtzee_app.web.limits import RefusedError
from yahtzee_app.web.tables.live import Live, Slow, Work
from yahtzee_app.web.tables.room import Room
from yahtzee_app.web.views.game_views import analysis
from yahtzee_env.errors import printable

SLOW_SECONDS = 1  # after which the page shows a clock
RETRY_SECONDS = 2  # after the database has refused a move
RESTART = "To try an edited file, restart the server."  # which plays each agent as it was at the start


def has_work(live: Live) -> bool:
    """Whether an agent should take a step. In a watch, a shown move waits for the page's `next`."""
    shown = live.room.kind == "watch" and live.agent_move is not None
    return bool(live.room.agent_to_move) and not (shown or live.trouble or live.deleted)


@dataclass
class AgentStep:
    """One roll or one move of a table's agent, made through the same `change` as people's moves.

    It runs as the task `live.agent_step`, which is cancelled when the table moves on.
    """

    live: Live
    roster: Roster
    delay: float
    change: Callable[[Live, Callable[[], Room]], Awaitable[object]]

    async def take(self) -> None:
        """Take the step, or show why the agent cannot. If the database refuses it, try again."""
        while True:
            try:
                await self._attempt(self.live.room)
                return
            except Exception as error:
                self._show_trouble(_reported(self.live.room, error))
                if not isinstance(error, RefusedError) or error.status != HTTPStatus.SERVICE_UNAVAILABLE:
                    return
            await asyncio.sleep(RETRY_SECONDS)
            self._show_trouble(None)
            if not self.live.presence.viewers:  # the next look at the table starts this again
                return

    async def _attempt(self, room: Room) -> None:
        live = self.live
        table = room.table
        watched = room.kind == "watch"
        name = self.roster.still_offered(room.agent_to_move or "", table.game.rules)
        await self._pause(0 if watched else self.delay)
        if not table.rolled:
            await self.change(live, lambda: live.room.moved(live.room.table.roll()))
            return
        if name in NEED_CHANCES:
            with self._clock("chances"):
                await self.roster.prepare_chances(table, to_win=True)
        with self._clock("move"):
            move = await self.roster.ask_for_move(name, table, watched)
        if watched:
            with self._clock("chances"):
                live.analysis = await self.roster.judging(table, lambda: analysis(table, move), move.to_win)
        live.agent_move = move
        live.publish()
        if not watched:
            await self._pause(self.delay)
            await self.change(live, lambda: live.room.moved(live.room.table.play(*move)))

    async def _pause(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.live.hurry.wait()

    @contextmanager
    def _clock(self, work: Work) -> Iterator[None]:
        """Show a clock on the page if the block is slow."""
        slow = Slow(work, time.monotonic())

        def show() -> None:
            self.live.slow = slow
            self.live.publish()

        timer = asyncio.get_running_loop().call_later(SLOW_SECONDS, show)
        try:
            yield
        finally:
            timer.cancel()
            self.live.slow = None

    def _show_trouble(self, trouble: str | None) -> None:
        self.live.trouble = trouble
        self.live.publish()


def _reported(room: Room, error: Exception) -> str:
    """What to tell the page. An agent's own error may name the server's files, so only the log gets it."""
    if isinstance(error, RefusedError):
        return str(error)
    failure = FailedError.of(error)
    logging.getLogger(__name__).error(
        "%s failed: %s", room.agent_to_move, printable(failure.details), exc_info=failure is not error
    )
    return f"{room.agent_to_move} {failure.kind}. The server's console has more. {RESTART}"
