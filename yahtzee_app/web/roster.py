"""The rules and agents on offer, and where they think.

Our networks and tables take under a millisecond a move, which is less than handing it to a thread costs.
A user's code may take any time and hold the interpreter all the while, and `to-win` builds a table on first
use, so each has processes of its own. The coach, and loading, use threads.
"""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self, TypeVar

from yahtzee_agents.coach.hints import hints
from yahtzee_agents.players.learned import LearnedAgent
from yahtzee_agents.players.loading import BUILT_IN, absolute_name, load, pretrained_file
from yahtzee_agents.players.solver_agents import BestMoveAgent
from yahtzee_agents.tabletop.agent_move import AgentMove, ask_for_move, warm_up
from yahtzee_agents.tabletop.names import agent_name, distinct
from yahtzee_agents.tabletop.table import Table
from yahtzee_app.cli.agent_arguments import load_agents
from yahtzee_app.web.workers import Source, Workers
from yahtzee_env import Card, Position
from yahtzee_env.agent.base import BaseAgent, RandomAgent
from yahtzee_env.errors import unknown
from yahtzee_env.rules import PRESETS, Rules
from yahtzee_env.solver.sizes import has_many_cards, is_slow_to_solve

T = TypeVar("T")

# What the page says of each built-in agent, in the order that it lists them.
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
    """The agents that a page may choose. It knows them by name, and their paths or modules stay here."""

    def __init__(self, sources: Sequence[str], rules: str | None, trust: bool) -> None:
        own = list(dict.fromkeys(absolute_name(source) for source in sources if source not in ABOUT))
        agents = load_agents(own, rules, trust, sample=False, mask=None)
        self.rules = agents[0].rules if agents else Rules(rules or "official")
        quick = [preset for preset in map(Rules, PRESETS) if not is_slow_to_solve(preset)]
        self.all_rules = list(dict.fromkeys([self.rules, *quick]))
        self._own: list[str] = []
        self._loaded: dict[tuple[str, Rules], BaseAgent] = {}
        self._threads = ThreadPoolExecutor(THREADS)
        self._workers = {"to-win": Workers(Source("to-win"))}
        for source, agent in zip(own, agents, strict=True):
            self._own.append(name := distinct(agent_name(source), [*self._own, *ABOUT]))
            if type(agent) in QUICK:
                self._loaded[name, self.rules] = agent
            else:
                self._workers[name] = Workers(Source.of(source, agent, trust))
        # Compiling would stall every table, so it comes first.
        self._loaded["optimal", self.rules] = load("optimal", self.rules)
        warm_up(self._loaded["optimal", self.rules], 1)
        hints(card := Card.of(rules=self.rules), Position.of(card, "122466"[: self.rules.dice]))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for workers in self._workers.values():
            workers.close()
        self._threads.shutdown(cancel_futures=True)

    def rules_named(self, name: str | None) -> Rules:
        """The rules of this name. Only those that the server lists are allowed, since each costs a solve."""
        by_name = {str(rules): rules for rules in self.all_rules}
        if name is not None and name not in by_name:
            raise unknown("rules", name, by_name)
        return by_name[name or str(self.rules)]

    def offered(self, rules: Rules) -> dict[str, str]:
        """The names of the agents that can play these rules, each with a few words."""
        own = dict.fromkeys(self._own if rules == self.rules else [], "the host's own")
        ours = {
            name: about for name, about in ABOUT.items() if name in BUILT_IN or pretrained_file(name, rules)
        }
        if has_many_cards(rules):
            del ours["to-win"]
        return own | ours

    def checked(self, name: str, rules: Rules) -> str:
        if name not in self.offered(rules):
            raise unknown("agent", name, self.offered(rules))
        return name

    async def on_a_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    async def ask_for_move(self, name: str, table: Table, with_probabilities: bool) -> AgentMove:
        game = table.game
        draws = table.draws()
        if name in self._workers:
            return await self._workers[name].ask_for_move(game, draws, with_probabilities)
        if (name, game.rules) not in self._loaded:
            self._loaded[name, game.rules] = await self.on_a_thread(lambda: load(name, game.rules))
        return ask_for_move(self._loaded[name, game.rules], game, draws, with_probabilities)
