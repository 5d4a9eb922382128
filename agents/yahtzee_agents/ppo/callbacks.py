"""What happens between updates: progress, validation and saving."""

import math
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback

from yahtzee_agents.config import Config
from yahtzee_agents.evaluation import summarize
from yahtzee_agents.learned import LearnedAgent
from yahtzee_agents.playing import play
from yahtzee_agents.weights import BEST, LAST, Header, Weights
from yahtzee_env.luck import Purpose, seed_key
from yahtzee_env.solver import Solution


class Status(NamedTuple):
    steps: int
    expected_score: float | None  # at the latest validation


def weights_of(model: BaseAlgorithm, config: Config) -> Weights:
    policy: Any = model.policy
    # The head's combined weight goes in too, so that playing needs to know nothing of traits.
    tensors = policy.state_dict() | {"action_net.weight": policy.action_net.weight}
    header = Header(
        policy=config.policy,
        rules=config.rules,
        steps=model.num_timesteps,
        version=version("yahtzee-env"),
        config=config.model_dump(),
    )
    return Weights(header, {name: t.numpy(force=True).copy() for name, t in tensors.items()})


class Judge(BaseCallback):
    """Scores the policy against perfect play now and then, and keeps the best and the latest weights.

    This is the solver's only part in a run: it chooses among checkpoints, and nothing flows back.
    """

    def __init__(
        self, config: Config, solution: Solution, folder: Path, report: Callable[[Status], None]
    ) -> None:
        super().__init__()
        self._config, self._solution, self._folder, self._report = config, solution, folder, report
        self._latest: float | None = None
        self._best = -math.inf

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        self._after_update()

    def _on_training_end(self) -> None:
        self._after_update()

    def _after_update(self) -> None:
        config, steps = self._config, self.model.num_timesteps
        done = steps // config.rollout_size
        # True `validations` times, evenly spread, the last of them at the end.
        if done and done * config.validations % config.rollouts < config.validations:
            self._validate()
        self._report(Status(steps, self._latest))

    def _validate(self) -> None:
        config, solution, weights = self._config, self._solution, weights_of(self.model, self._config)
        key = seed_key(config.seed, Purpose.VALIDATION)
        games = play(LearnedAgent(weights, solution.rules), solution, config.validation_games, key)
        result = summarize(games, solution, config.seed)
        self._latest = result["expected_score"]
        weights.save(self._folder / LAST)
        if self._latest > self._best:
            self._best = self._latest
            weights.save(self._folder / BEST)
        curves = {
            "expected_score": self._latest,
            "gap_to_optimum": solution.expected_score - self._latest,
            "mean_score": result["mean_score"],
            "upper_bonus_rate": result["upper_bonus_rate"],
            "yahtzee_bonus_rate": result["yahtzee_bonus_rate"],
            **{f"regret_{decision}": lost for decision, lost in result["regret_by_decision"].items()},
        }
        for name, value in curves.items():
            self.logger.record(f"validation/{name}", value)
        self.logger.dump(self.model.num_timesteps)
