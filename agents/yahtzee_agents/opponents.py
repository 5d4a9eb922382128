"""Whom a run plays against: the config key `opponent`."""

from dataclasses import replace

from yahtzee_agents.config import Config
from yahtzee_agents.learned import LearnedAgent
from yahtzee_agents.loading import load
from yahtzee_agents.tensor_files import Arrays
from yahtzee_agents.weights import Weights
from yahtzee_env.base_agent import BaseAgent
from yahtzee_env.errors import InputError
from yahtzee_env.luck import Draws
from yahtzee_env.position import Positions
from yahtzee_env.rules import Rules
from yahtzee_env.states import Ints, Mask

SELF = "self"
SNAPSHOTS, KEPT = 20, 8  # taken in a run, and played at any one time
_PREFIX = "past/"


class PastSelves(BaseAgent):
    """The learner's latest snapshots, which take turns by the rollout."""

    def __init__(self, rules: Rules) -> None:
        super().__init__(rules)
        self.rollout = 0
        self._selves: list[tuple[Arrays, LearnedAgent]] = []

    def choose(self, positions: Positions, offer: Mask | None, draws: Draws | None) -> Ints:
        return self._selves[self.rollout % len(self._selves)][1].choose(positions, offer, draws)

    def add(self, weights: Weights) -> None:
        learned = {
            name: t for name, t in weights.tensors.items() if "race_policy" in name or "race_action" in name
        }
        self._selves = [*self._selves, (learned, LearnedAgent(weights, self.rules))][-KEPT:]

    def state(self) -> Arrays:
        """The rest of each snapshot is frozen, and so is the learner's own."""
        return {
            f"{_PREFIX}{n}/{name}": t
            for n, (learned, _) in enumerate(self._selves)
            for name, t in learned.items()
        }

    def restore(self, state: Arrays, latest: Weights) -> None:
        for prefix in (f"{_PREFIX}{n}/" for n in range(KEPT)):
            if learned := {
                name.removeprefix(prefix): t for name, t in state.items() if name.startswith(prefix)
            }:
                self.add(replace(latest, tensors=latest.tensors | learned))


def opponent_of(config: Config) -> BaseAgent | None:
    if config.opponent == SELF:
        return PastSelves(Rules(config.rules))
    try:
        return load(config.opponent, config.rules) if config.opponent else None
    except InputError as error:
        raise InputError(f"Config key 'opponent': {error}") from None


def yardstick(opponent: BaseAgent, weights: Weights) -> BaseAgent:
    """Whom the win share is against. Past selves keep moving, so for them it is the frozen policy."""
    if not isinstance(opponent, PastSelves):
        return opponent
    header = weights.header.model_copy(update={"policy": "yahtzee"})
    return LearnedAgent(replace(weights, header=header), opponent.rules)
