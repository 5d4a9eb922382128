"""The rules and agents on offer, and where they think.

Our networks and tables take under a millisecond a move, which is less than handing it to a thread costs.
A user's code may take any time and hold the interpreter all the while, and `to-win` builds a table on first
use, so each has processes of its own. The coach, and loading, use threads.
"""

import asyncio
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache
from typing import NamedTuple, Self, TypeVar

from yahtzee_agents.baselines import BestMoveAgent
from yahtzee_agents.coach.hints import hints
from yahtzee_agents.learned import LearnedAgent
from yahtzee_agents.loading import BUILT_IN, PRETRAINED, load, located, pretrained_file
from yahtzee_agents.tabletop.names import agent_name, distinct
from yahtzee_agents.tabletop.table import Table
from yahtzee_agents.thinking import Thought, rehearse, think
from yahtzee_app.agents import load_agents
from yahtzee_env import Card, Game, Position
from yahtzee_env.base_agent import BaseAgent, RandomAgent
from yahtzee_env.errors import InputError, unknown
from yahtzee_env.luck import Draws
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
THREADS = PROCESSES_AN_AGENT = 4
THINKING_SECONDS = 300


class Entry(NamedTuple):
    source: str  # what `load` takes. It never leaves the server.
    about: str
    quick: bool


class Roster:
    def __init__(self, sources: Sequence[str], rules: str, trust: bool) -> None:
        self.rules, self._trust = Rules(rules), trust
        self.all_rules = list(dict.fromkeys([self.rules, *map(Rules, PRESETS)]))
        self._entries: dict[str, Entry] = {}
        self._loaded: dict[tuple[str, Rules], BaseAgent] = {}
        self._threads, self._pools = ThreadPoolExecutor(THREADS), dict[str, Executor]()
        own = list(dict.fromkeys(located(source) for source in sources if source not in ABOUT))
        for source, agent in zip(own, load_agents(own, rules, trust, False, None), strict=True):
            name = distinct(agent_name(source), [*self._entries, *ABOUT])
            self._entries[name] = Entry(source, "the host's own", type(agent) in QUICK)
            self._loaded[name, self.rules] = agent
        self._entries |= {name: Entry(name, about, name != "to-win") for name, about in ABOUT.items()}
        # Compiling would stall every table, so it comes first.
        rehearse(load("optimal", self.rules), 1)
        hints(card := Card.of(rules=self.rules), Position.of(card, "12246"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for process in multiprocessing.active_children():
            process.kill()
        for pool in (self._threads, *self._pools.values()):
            pool.shutdown(cancel_futures=True)

    def rules_named(self, name: str | None) -> Rules:
        """Only those on offer, since each new set costs a solve."""
        by_name = {str(rules): rules for rules in self.all_rules}
        if name is not None and name not in by_name:
            raise unknown("rules", name, by_name)
        return by_name[name or str(self.rules)]

    def offered(self, rules: Rules) -> dict[str, str]:
        """The names of the agents that can play these rules, each with a few words."""

        def plays(name: str) -> bool:
            if name in PRETRAINED:
                return pretrained_file(name, rules) is not None
            return name in BUILT_IN or rules == self.rules

        return {name: entry.about for name, entry in self._entries.items() if plays(name)}

    def checked(self, name: str, rules: Rules) -> str:
        if name not in self.offered(rules):
            raise unknown("agent", name, self.offered(rules))
        return name

    async def on_a_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    async def think(self, name: str, table: Table, with_probabilities: bool) -> Thought:
        entry, game, draws = self._entries[name], table.game, table.draws()
        if entry.quick:
            if (name, game.rules) not in self._loaded:
                self._loaded[name, game.rules] = await self.on_a_thread(lambda: load(name, game.rules))
            return think(self._loaded[name, game.rules], game, draws, with_probabilities)
        if name not in self._pools:
            spawn = multiprocessing.get_context("spawn")
            self._pools[name] = ProcessPoolExecutor(PROCESSES_AN_AGENT, spawn, _begin_worker)
        pool, arguments = self._pools[name], (entry.source, self._trust, game, draws, with_probabilities)
        try:
            # Submitting may start a process, which takes a while.
            future = await self.on_a_thread(lambda: pool.submit(_think_in_worker, *arguments))
            return await asyncio.wait_for(asyncio.wrap_future(future), THINKING_SECONDS)
        except BrokenExecutor:
            if self._pools.get(name) is pool:
                del self._pools[name]
            raise InputError("Its process died.") from None
        except TimeoutError:
            raise InputError(f"It made no move in {THINKING_SECONDS} seconds.") from None


def _begin_worker() -> None:
    """It gives way to the server, and ends when the server does, however that ends."""

    def outlive_nothing() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr
    if sys.platform != "win32":
        os.nice(10)
    threading.Thread(target=outlive_nothing, daemon=True).start()


_load_once = cache(load)


def _think_in_worker(source: str, trust: bool, game: Game, draws: Draws, with_probabilities: bool) -> Thought:
    return think(_load_once(source, game.rules, trust=trust), game, draws, with_probabilities)
