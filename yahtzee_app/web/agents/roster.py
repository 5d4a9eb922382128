"""The rules, targets and agents on offer, and where the agents think.

Our networks and value tables take under a millisecond a move, which is less than a thread would cost.
A user's code may take any time and hold the interpreter all the while, so it has processes of its own. The
coach, loading, and the agents that play by chances use threads.
"""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self, TypeVar

from yahtzee_agents.coach.hints import hints
from yahtzee_agents.players.learned_agent import LearnedAgent
from yahtzee_agents.players.loading import absolute_name, load
from yahtzee_agents.players.solver_agents import BestMoveAgent
from yahtzee_agents.tabletop.agent_move import AgentMove, warm_up
from yahtzee_agents.tabletop.names import agent_name, distinct
from yahtzee_agents.tabletop.table import Table
from yahtzee_app.cli.agent_arguments import load_agents
from yahtzee_app.web.agents.chance_tables import ChanceTables, Needed
from yahtzee_app.web.agents.workers import Question, Source, Workers
from yahtzee_app.web.limits import RefusedError
from yahtzee_app.web.views.catalog import OPPONENTS, Opponent, View, built_in_opponents, offer
from yahtzee_app.web.views.game_views import goal_at, has_estimates
from yahtzee_env import Card, Position
from yahtzee_env.agent.base import BaseAgent, RandomAgent
from yahtzee_env.encoding.tables import highest_score
from yahtzee_env.errors import InputError, unknown
from yahtzee_env.goals import DEFAULT_TARGET, Target, Win, goal_of
from yahtzee_env.rules import PRESETS, Rules
from yahtzee_env.solver.sizes import has_many_cards, is_slow_to_solve

T = TypeVar("T")

QUICK = (LearnedAgent, BestMoveAgent, RandomAgent)
NEED_CHANCES = ("to-win", "to-target")
THREADS = 4


class Roster:
    """The agents that a page may choose. It knows them by name, and their paths or modules stay here."""

    def __init__(
        self, sources: Sequence[str], rules: str | None, trust: bool, target: int | None = None
    ) -> None:
        ours = [one.name for one in OPPONENTS]
        own = list(dict.fromkeys(absolute_name(source) for source in sources if source not in ours))
        agents = load_agents(own, rules, trust, sample=False, mask=None)
        self.rules = agents[0].rules if agents else Rules(rules or "official")
        quick = [preset for preset in map(Rules, PRESETS) if not is_slow_to_solve(preset)]
        self.all_rules = list(dict.fromkeys([self.rules, *quick]))
        self._targets = _targets(self.rules, target, agents)
        self._own: dict[str, Opponent] = {}
        self._short_names: dict[str, str] = {}  # stored games may name an agent by its path's last part
        self._loaded: dict[tuple[str, Rules], BaseAgent] = {}
        self._threads = ThreadPoolExecutor(THREADS)
        self._workers: dict[str, Workers] = {}
        self._chance_tables = ChanceTables()
        for source, agent in zip(own, agents, strict=True):
            name = distinct(agent_name(source, own), [*self._own, *ours])
            self._own[name] = Opponent(name, name, "the host's own", target=agent.goal.target)
            self._short_names[distinct(agent_name(source), [*self._short_names, *ours])] = name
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
        self._chance_tables.close()
        self._threads.shutdown(cancel_futures=True)

    def rules_named(self, name: str | None) -> Rules:
        """The rules of this name. Only those that the server lists are allowed, since each costs a solve."""
        by_name = {str(rules): rules for rules in self.all_rules}
        if name is not None and name not in by_name:
            raise unknown("rules", name, by_name)
        return by_name[name or str(self.rules)]

    def targets_under(self, rules: Rules) -> list[int]:
        """The scores that a lone player may aim at. Each costs a large solve, so only the host adds any."""
        return self._targets if rules == self.rules else []

    def offered(self, rules: Rules) -> dict[str, Opponent]:
        """The agents that can play these rules, by name."""
        ours = [
            one for one in built_in_opponents(rules) if one.name != "to-target" or self.targets_under(rules)
        ]
        return (self._own if rules == self.rules else {}) | {one.name: one for one in ours}

    def offers(self) -> list[View]:
        """Each choice of rules on the start page, with its agents and targets."""
        return [offer(one, self.offered(one).values(), self.targets_under(one)) for one in self.all_rules]

    def checked(self, name: str, rules: Rules, target: int | None = None) -> str:
        """The name under which this agent is offered. It raises if the agent cannot play such a game."""
        if (name := self._short_names.get(name, name)) not in self.offered(rules):
            raise unknown("agent", name, self.offered(rules))
        if name == "to-target" and target is None:
            raise InputError("to-target needs a target, and plays alone.")
        return name

    def still_offered(self, name: str, rules: Rules) -> str:
        """The name under which a stored game's agent is offered. It raises if the server lacks it."""
        if (name := self._short_names.get(name, name)) not in self.offered(rules):
            raise RefusedError(409, f"This server was started without {agent_name(name)}.")
        return name

    async def on_a_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    async def prepare_chances(self, table: Table, to_win: bool = False) -> None:
        """Wait for any table of chances that judges the moves so far, and the next one.

        `to_win` says that the next move is played to win, and so needs estimates of that chance.
        """
        rules = table.game.rules
        if to_win and has_estimates(table):
            await self._chance_tables.prepare(Needed(rules, Win()))
        elif (goal := goal_at(table)).figure.is_chance:
            await self._chance_tables.prepare(Needed(rules, goal, last_turn=goal == Win()))

    async def judging(self, table: Table, work: Callable[[], T], to_win: bool = False) -> T:
        """Run work that judges this table's moves on a thread, once its table of chances is ready."""
        await self.prepare_chances(table, to_win)
        return await self.on_a_thread(work)

    async def ask_for_move(self, name: str, table: Table, with_probabilities: bool) -> AgentMove:
        rules = table.game.rules
        question = Question(table.game, table.draws(), table.saved.target, with_probabilities)
        if name in self._workers:
            return await self._workers[name].ask(question)
        if name in NEED_CHANCES:
            return await self.on_a_thread(lambda: question.put_to(load(name, rules)))
        if (name, rules) not in self._loaded:
            self._loaded[name, rules] = await self.on_a_thread(lambda: load(name, rules))
        return question.put_to(self._loaded[name, rules])


def _targets(rules: Rules, given: int | None, agents: Sequence[BaseAgent]) -> list[int]:
    """The targets to offer: the one given and the agents' own, or else the default if the rules suit it."""
    goals = [goal_of(given), *(agent.goal for agent in agents)]
    targets = {goal.score for goal in goals if isinstance(goal, Target)}
    suits = highest_score(rules) > DEFAULT_TARGET and not has_many_cards(rules)
    return sorted(targets or ([DEFAULT_TARGET] if suits else []))
