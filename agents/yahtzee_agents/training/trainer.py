"""One step of the training loop: an update, and then whatever is due to be logged, validated and saved."""

import math
import time
from contextlib import ExitStack
from numbers import Real
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from stable_baselines3.common.logger import KVWriter, Logger

from yahtzee_agents.configuration.run_files import BEST, CHECKPOINT, LAST, LOGS
from yahtzee_agents.network.checkpoints import Checkpoint, Progress
from yahtzee_agents.network.weights import Weights
from yahtzee_agents.plugins.hooks import digests_in
from yahtzee_agents.ppo.games import spread_over_the_turns
from yahtzee_agents.ppo.policies import load_weights
from yahtzee_agents.storage import scoring_of
from yahtzee_agents.training.capturing import capture, deterministic
from yahtzee_agents.training.curves import CurveWriter
from yahtzee_agents.training.hook_calls import GuardedCallback, blamed_on_network, make_callback
from yahtzee_agents.training.hook_state import HookState
from yahtzee_agents.training.learner_state import require_saved_copy_agrees, restore, state_of
from yahtzee_agents.training.tasks import Task
from yahtzee_env import __version__
from yahtzee_env.migrations import Fields

LOG_POINTS = 200  # on each of TensorBoard's training curves
NOT_SAVED = "The hooks' state cannot be saved, so this run cannot be resumed exactly"
NOT_RESTORED = "The hooks began afresh when this run was resumed, so it was not resumed exactly"


class Trainer:
    """A learner and its run folder. It goes on from a checkpoint, or begins with given or new weights.

    Use it in a `with` block. The checkpoint is always the last file to be written, so whatever a kill cuts
    short is done again. Without `curves`, it writes nothing for TensorBoard.
    """

    def __init__(
        self, task: Task, folder: Path, start: Checkpoint | Weights | None, curves: bool = True
    ) -> None:
        self.task = task
        self.config = task.config
        self.folder = folder
        self._start = start
        self._has_curves = curves
        self.progress = start.progress.model_copy(deep=True) if isinstance(start, Checkpoint) else Progress()
        with blamed_on_network(task.hooks):
            self.model = task.make_learner()
        self._hook_digests = digests_in(folder, self.config.hooks())
        self._hook_state = HookState(task.hooks, self.model)
        self._callback: Any = GuardedCallback(task.hooks["callback"]) if self.config.callback else None

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(deterministic(self.model.device))
            writers: list[KVWriter] = []
            if self._has_curves:
                curves = CurveWriter(self.folder / LOGS, self.config.model_dump(), self.progress.steps + 1)
                stack.callback(curves.close)
                writers.append(_Numbers(curves))
            self.model.set_logger(Logger(str(self.folder), writers))
            if isinstance(self._start, Checkpoint):
                self._resume(self._start)
            else:
                self._begin(self._start)
            capture(self.model)
            self._undo = stack.pop_all()
        self._saved_at = time.monotonic()
        return self

    def __exit__(self, *error: object) -> None:
        self._undo.close()

    @property
    def finished(self) -> bool:
        return self.progress.is_finished(self.config)

    def update(self) -> bool:
        """Learn from one rollout, then do whatever is due. Returns whether that included a checkpoint."""
        config = self.config
        began = time.monotonic()
        with blamed_on_network(self.task.hooks):
            self.progress.stopped_early = not self.model.update(self._callback)
        self.progress.steps = self.model.num_timesteps
        if (
            self.progress.steps == config.rollout_size
        ):  # a fault in the weights must not wait for a validation
            self._checked_weights()
        if self.progress.stopped_early:
            self.progress.warnings.append(f"The callback ended the run after {self.progress.steps:,} steps.")
        self.task.follow(self.model)
        if config.is_due(LOG_POINTS, self.progress.steps):
            self.model.dump_logs()
        if validating := self.finished or config.is_due(config.validations, self.progress.steps):
            self._validate()
        if self.finished and self._callback:
            self._callback.on_training_end()
        self.progress.seconds += time.monotonic() - began
        if saving := validating or time.monotonic() - self._saved_at >= config.checkpoint_seconds:
            self.save()
        return saving

    def save(self) -> None:
        """Write the latest weights, and then the checkpoint."""
        if self.progress.steps:
            self.task.weights_of(self.model, self._hook_digests).save(self.folder / LAST)
        state = state_of(self.model) | self.task.state()
        try:
            state |= self._hook_state.arrays() if self.task.hooks else {}
        except Exception as error:
            self._warn(NOT_SAVED, error)
        Checkpoint(
            version=__version__,
            config=self.config,
            progress=self.progress,
            scoring=scoring_of(self.task.rules),
            hooks=self._hook_digests,
            arrays=state,
        ).save(self.folder / CHECKPOINT)
        self._saved_at = time.monotonic()

    def _begin(self, weights: Weights | None) -> None:
        if weights:
            load_weights(self.model.policy, weights.tensors)
        self.task.follow(self.model)
        spread_over_the_turns(self.model.games, self.config.seed)
        self._start_callback()
        self.save()

    def _resume(self, checkpoint: Checkpoint) -> None:
        restore(self.model, checkpoint.arrays, self.progress.steps)
        self.task.restore(self.model, checkpoint.arrays)
        try:
            if self.task.hooks:
                self._hook_state.restore(checkpoint.arrays)
        except Exception as error:
            self._warn(NOT_RESTORED, error)
            self._start_callback()
        self.model.continue_from(self.progress.steps)  # the hooks' state has the old clock

    def _start_callback(self) -> None:
        if self._callback:
            make_callback(self.task.hooks["callback"])
            self._callback.init_callback(self.model)
            self._callback.on_training_start(self._hook_state.callback_locals, {})

    def _warn(self, text: str, cause: Exception) -> None:
        if not any(warning.startswith(text) for warning in self.progress.warnings):
            self.progress.warnings.append(f"{text} ({type(cause).__name__}: {cause}).")

    def _checked_weights(self) -> Weights:
        """The learner's weights, once they are seen to play, when loaded, as it does now."""
        weights = self.task.weights_of(self.model, self._hook_digests)
        require_saved_copy_agrees(self.model, weights, self.task.agent_of(weights), self.task.hooks)
        return weights

    def _validate(self) -> None:
        """Score the policy, log the results, and save its weights if they are the best so far."""
        curves = self.task.validate(self.model)
        weights = self._checked_weights()
        score = self.progress.latest_score = curves[self.config.goal.figure.curve]
        if self.progress.best_score is None or score > self.progress.best_score:
            self.progress.best_score = score
            weights.save(self.folder / BEST)
        for name, value in curves.items():
            self.model.logger.record(name, value)
        self.model.logger.dump(self.progress.steps)


class _Numbers(KVWriter):
    """Passes the numbers that Stable-Baselines3 and a callback log on to the run's curves."""

    def __init__(self, curves: CurveWriter) -> None:
        self._curves = curves

    def write(self, key_values: Fields, key_excluded: dict[str, tuple[str, ...]], step: int = 0) -> None:
        shown = {key: value for key, value in key_values.items() if "tensorboard" not in key_excluded[key]}
        arrays = {key: value for key, value in shown.items() if isinstance(value, torch.Tensor | np.ndarray)}
        numbers: Fields = {key: value for key, value in shown.items() if isinstance(value, Real)}
        numbers |= {key: value.item() for key, value in arrays.items() if math.prod(value.shape) == 1}
        self._curves.write({key: float(value) for key, value in numbers.items()}, step)
