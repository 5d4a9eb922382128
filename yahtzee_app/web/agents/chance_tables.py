"""The solver's large tables, of the chance to win or to reach a target, made when a game first needs one.

Each takes up to a minute, so a process of low priority computes it into the solver's cache on disk. The
server then only reads it.
"""

import asyncio
from typing import NamedTuple

from yahtzee_agents.evaluation.judging import rank_moves
from yahtzee_app.web.agents.workers import give_way_to_the_server
from yahtzee_app.web.limits import RefusedError
from yahtzee_env import Card, Position, Rules
from yahtzee_env.goals import Goal
from yahtzee_env.support.processes import ProcessPool, WorkerDiedError


class Needed(NamedTuple):
    """What decides the table that a move needs."""

    rules: Rules
    goal: Goal
    last_turn: bool = False  # the last turn of a match needs only a small part of its table


class ChanceTables:
    def __init__(self) -> None:
        self._tasks: dict[Needed, asyncio.Task[None]] = {}
        self._one_at_a_time = asyncio.Lock()
        self._pool = ProcessPool(give_way_to_the_server)

    async def prepare(self, needed: Needed) -> None:
        """Wait until this table is ready."""
        if needed not in self._tasks:
            self._tasks[needed] = asyncio.create_task(self._compute(needed))
        await asyncio.shield(self._tasks[needed])  # it goes on even if nobody is waiting

    def close(self) -> None:
        self._pool.close()

    async def _compute(self, needed: Needed) -> None:
        try:
            async with self._one_at_a_time:
                with self._pool:  # which ends the process, and frees its memory
                    await asyncio.wrap_future(self._pool.submit(_judge_a_move, *needed))
                await asyncio.to_thread(_judge_a_move, *needed)
        except (WorkerDiedError, ValueError) as error:
            del self._tasks[needed]
            raise RefusedError(500, f"The table of chances could not be computed. {error}") from None


def _judge_a_move(rules: Rules, goal: Goal, last_turn: bool) -> None:
    """Judge a move of the first turn or the last, which loads or computes all that judging needs."""
    card = Card(rules, (None, *[0] * (len(rules.boxes) - 1))) if last_turn else Card.of(rules=rules)
    rank_moves(goal, [card, card], Position.of(card, "122466"[: rules.dice]))
