"""The rules and agents on offer, and where they think.

Our networks and tables take under a millisecond a move, which is less than handing it to a thread costs.
A user's code may take any time and hold the interpreter all the while, and `to-win` builds a table on first
use, so each has processes of its own. The coach, and loading, use threads.
"""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self, TypeVar

from yahtzee_agents.baselines import BestMoveAgent
from yahtzee_agents.coach.hints import hints
from yahtzee_agents.learned import LearnedAgent
from yahtzee_agents.loading import BUILT_IN, load, located, pretrained_file
from yahtzee_agents.tabletop.names import agent_name, distinct
from yahtzee_agents.tabletop.table import Table
from yahtzee_agents.thinking import Thought, rehearse, think
from yahtzee_app.agents import load_agents
from yahtzee_app.web.workers import Workers
from yahtzee_env import Card, Position
from yahtzee_env.base_agent import BaseAgent, RandomAgent
from yahtzee_env.errors import unknown
from yahtzee_env.rules import PRESETS, Rules

T = TypeVar("T")

ABOUT = {
    "ppo": "learned, near perfect",
    "optimal": "perfect for points",
    "greedy": "easier: thinks one turn ahead",
    "random": "easiest",
    "to-win": "hardest: plays to beat you",
    "ppo-to-win": "learned to win",
}
QUICK = (LearnedAgent, BestMoveAgent, RandomAgent)
THREADS = 4


class Roster:
    """A page knows an agent by its name alone. The path or module that it came from stays here."""

    def __init__(self, sources: Sequence[str], rules: str, trust: bool) -> None:
        self.rules = Rules(rules)
        self.all_rules = list(dict.fromkeys([self.rules, *map(Rules, PRESETS)]))
        self._own: list[str] = []
        self._loaded: dict[tuple[str, Rules], BaseAgent] = {}
        self._threads, self._workers = ThreadPoolExecutor(THREADS), {"to-win": Workers("to-win", False)}
        own = list(dict.fromkeys(located(source) for source in sources if source not in ABOUT))
        for source, agent in zip(own, load_agents(own, rules, trust, False, None), strict=True):
            self._own.append(name := distinct(agent_name(source), [*self._own, *ABOUT]))
            if type(agent) in QUICK:
                self._loaded[name, self.rules] = agent
            else:
                self._workers[name] = Workers(source, trust)
        # Compiling would stall every table, so it comes first.
        rehearse(load("optimal", self.rules), 1)
        hints(card := Card.of(rules=self.rules), Position.of(card, "12246"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for workers in self._workers.values():
            workers.close()
        self._threads.shutdown(cancel_futures=True)

    def rules_named(self, name: str | None) -> Rules:
        """Only those on offer, since each new set costs a solve."""
        by_name = {str(rules): rules for rules in self.all_rules}
        if name is not None and name not in by_name:
            raise unknown("rules", name, by_name)
        return by_name[name or str(self.rules)]

    def offered(self, rules: Rules) -> dict[str, str]:
        """The names of the agents that can play these rules, each with a few words."""
        own = dict.fromkeys(self._own if rules == self.rules else [], "the host's own")
        return own | {n: about for n, about in ABOUT.items() if n in BUILT_IN or pretrained_file(n, rules)}

    def checked(self, name: str, rules: Rules) -> str:
        if name not in self.offered(rules):
            raise unknown("agent", name, self.offered(rules))
        return name

    async def on_a_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    async def think(self, name: str, table: Table, with_probabilities: bool) -> Thought:
        game, draws = table.game, table.draws()
        if name in self._workers:
            return await self._workers[name].think(game, draws, with_probabilities)
        if (name, game.rules) not in self._loaded:
            self._loaded[name, game.rules] = await self.on_a_thread(lambda: load(name, game.rules))
        return think(self._loaded[name, game.rules], game, draws, with_probabilities)
