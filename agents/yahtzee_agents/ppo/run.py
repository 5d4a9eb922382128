"""A learner and its folder: what is validated, logged and saved between updates."""

import time
from pathlib import Path

import torch
from stable_baselines3.common.logger import Logger

from yahtzee_agents import runs
from yahtzee_agents.checkpoints import CHECKPOINT, Checkpoint, Progress
from yahtzee_agents.config import Config
from yahtzee_agents.duels import duel
from yahtzee_agents.learned import LearnedAgent
from yahtzee_agents.opponents import SNAPSHOTS, PastSelves, opponent_of, yardstick
from yahtzee_agents.playing import play
from yahtzee_agents.ppo.algorithm import YahtzeePPO
from yahtzee_agents.ppo.curves import Curves, duel_curves, validation_curves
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
        self.config, self.folder, self._opponent = config, folder, opponent_of(config)
        self._past = self._opponent if isinstance(self._opponent, PastSelves) else None
        self.model = YahtzeePPO(config, self._opponent)
        self.progress = start.progress.model_copy() if isinstance(start, Checkpoint) else Progress()
        if isinstance(start, Checkpoint):
            restore(self.model, start.arrays, self.progress.steps)
            if self._past:
                self._past.restore(start.arrays, weights_of(self.model))
        else:
            if start:
                load_weights(self.model.policy, start.tensors)
            if self._past:
                self._past.add(weights_of(self.model))
            self.save()
        self._solution, self._saved_at = solve(config.rules), time.monotonic()
        self.model.set_logger(Logger(None, [Curves(folder / runs.LOGS, config, self.progress.steps)]))

    @property
    def finished(self) -> bool:
        return self.progress.steps >= self.config.total_steps

    def update(self) -> bool:
        """Learn from one rollout, then do whatever is due. Returns whether that included a checkpoint."""
        config, began = self.config, time.monotonic()
        if self._past:
            self._past.rollout = self.progress.steps // config.rollout_size
        self.model.learn(config.rollout_size, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        self.progress.steps = self.model.num_timesteps
        if self._past and self._is_due(SNAPSHOTS):
            self._past.add(weights_of(self.model))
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
        state = state_of(self.model) | (self._past.state() if self._past else {})
        Checkpoint(self.config, self.progress, state).save(self.folder / CHECKPOINT)
        self._saved_at = time.monotonic()

    def _is_due(self, times: int) -> bool:
        config, steps = self.config, self.progress.steps
        return config.times_due(times, steps) > config.times_due(times, steps - config.rollout_size)

    def _validate(self) -> None:
        """The solver may choose among checkpoints here, and nothing flows back."""
        config, solution, weights = self.config, self._solution, weights_of(self.model)
        agent, games = LearnedAgent(weights, solution.rules), config.validation_games
        if self._opponent:
            match = duel(agent, yardstick(self._opponent, weights), games, config.seed, Purpose.VALIDATION)
            score, curves = match["win_share"], duel_curves(match)
        else:
            played = play(agent, solution, games, seed_key(config.seed, Purpose.VALIDATION))
            result = Tally(agent, solution).add_all(played).result(config.seed)
            score, curves = result["expected_score"], validation_curves(result)
        self.progress.latest_score = score
        if self.progress.best_score is None or score > self.progress.best_score:
            self.progress.best_score = score
            weights.save(self.folder / BEST)
        for name, value in curves.items():
            self.model.logger.record(name, value)
        self.model.logger.dump(self.progress.steps)
