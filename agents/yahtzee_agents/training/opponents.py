"""Whom a run plays against: the config key `opponent`."""

from collections.abc import Callable
from dataclasses import replace

from yahtzee_agents.configuration.settings import Config
from yahtzee_agents.network.weights import Weights
from yahtzee_agents.players.loading import load
from yahtzee_agents.storage import Arrays
from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.encoding.seeding import Draws
from yahtzee_env.encoding.states import Ints, Mask
from yahtzee_env.errors import InputError
from yahtzee_env.position import Positions
from yahtzee_env.rules import Rules

SELF = "self"
SNAPSHOTS = 20  # taken in a run
KEPT = 8  # the latest snapshots, which take turns

LatestWeights = Callable[[], Weights]  # makes the learner's weights, for an opponent that needs them
MakeAgent = Callable[[Weights], BaseAgent]


class Opponent:
    """An agent that stays the same throughout a run."""

    def __init__(self, agent: BaseAgent) -> None:
        self.agent = agent

    def follow(self, steps: int, latest: LatestWeights) -> None:
        """Keep up with the learner. This is called as a run begins, and after each update."""

    def state(self) -> Arrays:
        """What a checkpoint must hold of the opponent."""
        return {}

    def restore(self, state: Arrays, steps: int, weights: Weights) -> None:
        """Take up a checkpoint's `state`, in place of the first call of `follow`."""

    def reference(self, weights: Weights) -> BaseAgent:
        """The agent that the learner's win share is measured against."""
        return self.agent


class _Snapshots(BaseAgent):
    """Plays as one of the learner's snapshots, and as another in the next rollout."""

    def __init__(self, rules: Rules) -> None:
        super().__init__(rules)
        self.agents: list[BaseAgent] = []
        self.rollout = 0

    def choose(self, positions: Positions, mask: Mask | None, draws: Draws | None) -> Ints:
        return self.agents[self.rollout % len(self.agents)].choose(positions, mask, draws)


class PastSelves(Opponent):
    """The learner's own latest snapshots."""

    agent: _Snapshots

    def __init__(self, config: Config, make_agent: MakeAgent) -> None:
        super().__init__(_Snapshots(Rules(config.rules)))
        self._make_agent = make_agent
        self._config = config
        self._learned: list[Arrays] = []  # each snapshot's tensors that are not frozen

    def follow(self, steps: int, latest: LatestWeights) -> None:
        self.agent.rollout = steps // self._config.rollout_size
        if steps == 0 or self._config.is_due(SNAPSHOTS, steps):
            self._add(latest())

    def state(self) -> Arrays:
        """Only what each snapshot has learned, since the frozen networks are the learner's own."""
        return {
            f"past/{number}/{name}": tensor
            for number, learned in enumerate(self._learned)
            for name, tensor in learned.items()
        }

    def restore(self, state: Arrays, steps: int, weights: Weights) -> None:
        self.agent.rollout = steps // self._config.rollout_size
        for prefix in (f"past/{number}/" for number in range(KEPT)):
            learned = {name.removeprefix(prefix): t for name, t in state.items() if name.startswith(prefix)}
            if learned:
                self._add(replace(weights, tensors=weights.tensors | learned))

    def reference(self, weights: Weights) -> BaseAgent:
        """The frozen solitaire policy, since snapshots keep changing."""
        return self._make_agent(weights.solitaire_part())

    def _add(self, weights: Weights) -> None:
        tensors = weights.tensors.items()
        learned = {name: t for name, t in tensors if "race_policy" in name or "race_action" in name}
        self._learned = [*self._learned, learned][-KEPT:]
        self.agent.agents = [*self.agent.agents, self._make_agent(weights)][-KEPT:]


def load_opponent(config: Config, make_agent: MakeAgent, trust: bool) -> Opponent:
    if config.opponent == SELF:
        return PastSelves(config, make_agent)
    try:
        return Opponent(load(config.opponent, config.rules, trust=trust))
    except InputError as error:
        raise InputError("Config key 'opponent': ", error) from None
