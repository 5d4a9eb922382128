"""The solver's large tables, of the chance to win or to reach a target, made when a game first needs one.

Each takes up to a minute, so a process of low priority computes it into the solver's cache on disk. The
server then only reads it.
"""

import asyncio

from yahtzee_agents.evaluation.judging import rank_moves
from yahtzee_app.web.agents.workers import give_way_to_the_server
from yahtzee_app.web.limits import RefusedError
from yahtzee_env import Card, Position, Rules
from yahtzee_env.goals import Goal
from yahtzee_env.support.processes import ProcessPool, WorkerDiedError


class ChanceTables:
    def __init__(self) -> None:
        self._tasks: dict[tuple[Rules, Goal], asyncio.Task[None]] = {}
        self._one_at_a_time = asyncio.Lock()
        self._pool = ProcessPool(give_way_to_the_server)

    async def prepare(self, rules: Rules, goal: Goal) -> None:
        """Wait until the table that this goal is judged by is ready."""
        if (rules, goal) not in self._tasks:
            self._tasks[rules, goal] = asyncio.create_task(self._compute(rules, goal))
        await asyncio.shield(self._tasks[rules, goal])  # it goes on even if nobody is waiting

    def close(self) -> None:
        self._pool.close()

    async def _compute(self, rules: Rules, goal: Goal) -> None:
        try:
            async with self._one_at_a_time:
                with self._pool:  # which ends the process, and frees its memory
                    await asyncio.wrap_future(self._pool.submit(_judge_a_move, rules, goal))
                await asyncio.to_thread(_judge_a_move, rules, goal)
        except (WorkerDiedError, ValueError) as error:
            del self._tasks[rules, goal]
            raise RefusedError(500, f"The table of chances could not be computed. {error}") from None


def _judge_a_move(rules: Rules, goal: Goal) -> None:
    """Judge an opening move, which loads or computes all that judging needs."""
    card = Card.of(rules=rules)
    rank_moves(goal, [card, card], Position.of(card, "122466"[: rules.dice]))
