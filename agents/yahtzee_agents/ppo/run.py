"""A learner and its folder: what is validated, logged and saved between updates."""

import time
from pathlib import Path

import torch
from stable_baselines3.common.logger import Logger

from yahtzee_agents import runs
from yahtzee_agents.checkpoints import CHECKPOINT, Checkpoint, Progress
from yahtzee_agents.config import Config
from yahtzee_agents.learned import LearnedAgent
from yahtzee_agents.playing import play
from yahtzee_agents.ppo.algorithm import YahtzeePPO
from yahtzee_agents.ppo.curves import Curves, validation_curves
from yahtzee_agents.ppo.state import load_weights, restore, state_of, weights_of
from yahtzee_agents.tally import Tally
from yahtzee_agents.weights import BEST, LAST, Weights
from yahtzee_env.luck import Purpose, seed_key
from yahtzee_env.solver import solve

LOG_POINTS = 200  # on each of TensorBoard's training curves


class Run:
    """Goes on from a checkpoint, or begins with the given weights or with new ones.

    The checkpoint is always the last file to be written, so whatever a kill cuts short is done again.
    """

    def __init__(self, config: Config, folder: Path, start: Checkpoint | Weights | None) -> None:
        torch.set_num_threads(config.threads)
        self.config, self.folder, self.model = config, folder, YahtzeePPO(config)
        self.progress = start.progress.model_copy() if isinstance(start, Checkpoint) else Progress()
        if isinstance(start, Checkpoint):
            restore(self.model, start.arrays, self.progress.steps)
        else:
            if start:
                load_weights(self.model.policy, start.tensors)
            self.save()
        self._solution, self._saved_at = solve(config.rules), time.monotonic()
        self.model.set_logger(Logger(None, [Curves(folder / runs.LOGS, config, self.progress.steps)]))

    @property
    def finished(self) -> bool:
        return self.progress.steps >= self.config.total_steps

    def update(self) -> bool:
        """Learn from one rollout, then do whatever is due. Returns whether that included a checkpoint."""
        config, began = self.config, time.monotonic()
        self.model.learn(config.rollout_size, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        self.progress.steps = self.model.num_timesteps
        if self._is_due(LOG_POINTS):
            self.model.dump_logs()
        if validating := self._is_due(config.validations):
            self._validate()
        self.progress.seconds += time.monotonic() - began
        if saving := validating or time.monotonic() - self._saved_at >= config.checkpoint_seconds:
            self.save()
        return saving

    def save(self) -> None:
        if self.progress.steps:
            weights_of(self.model).save(self.folder / LAST)
        Checkpoint(self.config, self.progress, state_of(self.model)).save(self.folder / CHECKPOINT)
        self._saved_at = time.monotonic()

    def _is_due(self, times: int) -> bool:
        config, steps = self.config, self.progress.steps
        return config.times_due(times, steps) > config.times_due(times, steps - config.rollout_size)

    def _validate(self) -> None:
        """This is the solver's only part in a run: it chooses among checkpoints, and nothing flows back."""
        config, solution, weights = self.config, self._solution, weights_of(self.model)
        key = seed_key(config.seed, Purpose.VALIDATION)
        agent = LearnedAgent(weights, solution.rules)
        games = play(agent, solution, config.validation_games, key)
        result = Tally(agent, solution).add_all(games).result(config.seed)
        score = self.progress.latest_score = result["expected_score"]
        if self.progress.best_score is None or score > self.progress.best_score:
            self.progress.best_score = score
            weights.save(self.folder / BEST)
        for name, value in validation_curves(result).items():
            self.model.logger.record(name, value)
        self.model.logger.dump(self.progress.steps)
