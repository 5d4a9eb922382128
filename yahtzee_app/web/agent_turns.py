"""Agents' turns at one table, at a pace that people can follow."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from yahtzee_agents.coach.hints import hints
from yahtzee_agents.tabletop.agent_move import AgentMove
from yahtzee_agents.tabletop.table import Table
from yahtzee_app.web.limits import RefusedError
from yahtzee_app.web.live import Live
from yahtzee_app.web.room import Room
from yahtzee_app.web.roster import Roster
from yahtzee_env.errors import InputError, printable

SLOW_SECONDS = 2  # after which the page says that it is thinking


def has_work(live: Live) -> bool:
    """Whether an agent has something to do. In a watch, a move on show waits for the page to ask for it."""
    shown = live.room.kind == "watch" and live.agent_move is not None
    return bool(live.room.agent_to_move) and not (shown or live.trouble or live.deleted)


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
                await self._step(room, room.agent_to_move or "")
            except Exception as error:
                if self._unchanged(room):
                    self.live.trouble = _reported(room, error)
                    self.live.publish()

    async def _step(self, room: Room, name: str) -> None:
        """Make one roll or one move. If the table moves on during any wait, this comes to nothing."""
        game = room.table.game
        watched = room.kind == "watch"
        if name not in self.roster.offered(game.rules):
            raise RefusedError(409, f"This server was started without {name}.")
        await asyncio.sleep(0 if watched else self.delay)
        if not room.table.rolled:
            await self._make(room, Table.roll)
        elif self._unchanged(room) and (move := await self._ask_agent(room, name)):
            ranked = []
            if watched:
                ranked = await self.roster.on_a_thread(lambda: hints(game.card, game.position, move.action))
            if self._unchanged(room):
                self.live.agent_move = move
                self.live.hints = ranked
                self.live.publish()
            if not watched:
                await asyncio.sleep(self.delay)
                await self._make(room, lambda table: table.play(move.action, move.forfeit))

    async def _ask_agent(self, room: Room, name: str) -> AgentMove | None:
        """The agent's move, or None if the table has stopped waiting for it."""
        task = asyncio.create_task(self.roster.ask_for_move(name, room.table, room.kind == "watch"))
        self.live.thinking = task
        if (await asyncio.wait([task], timeout=SLOW_SECONDS))[1]:
            self.live.slow = self._unchanged(room)
            self.live.publish()
            await asyncio.wait([task])
        return None if task.cancelled() else task.result()

    async def _make(self, room: Room, move: Callable[[Table], Table]) -> None:
        live = self.live
        await self.change(
            live, lambda: live.room.moved(move(live.room.table)) if self._unchanged(room) else live.room
        )

    def _unchanged(self, room: Room) -> bool:
        return self.live.room.step == room.step and not self.live.deleted


def _reported(room: Room, error: Exception) -> str:
    """What to tell the page. An agent's own error may name the server's files, so only the log gets it."""
    if isinstance(error, RefusedError):
        return str(error)
    logging.getLogger(__name__).error(
        "%s failed: %s", room.agent_to_move, printable(str(error)), exc_info=not isinstance(error, InputError)
    )
    return f"{room.agent_to_move} failed to move. The server's console says why."
