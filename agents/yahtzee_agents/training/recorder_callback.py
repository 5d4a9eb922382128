"""The recorder as a callback, for any Stable-Baselines3 model."""

import os
from collections.abc import Mapping

from stable_baselines3.common.callbacks import BaseCallback

from yahtzee_agents.evaluation.evaluate import DEFAULT_GAMES, evaluate
from yahtzee_agents.evaluation.results import Evaluation
from yahtzee_agents.training.recorder import VALIDATION_GAMES, Recorder
from yahtzee_env.agent.learned_under import label_of, rules_of, settings_of
from yahtzee_env.errors import whole_number
from yahtzee_env.rules import RulesLike


class RecorderCallback(BaseCallback):
    """Records one call of a model's `learn` with a `Recorder`, and evaluates the model when that ends.

    Args:
        folder: A new or empty folder for the run.
        every: The steps between validations, each at the end of a rollout. There is also one at the end.
        rules: The rules. The default is those of the model's environment.
        seed: The seed of the run. The default is the model's.
        config: Any settings, to be stored with the run beside the model's own.
        validation_games: The games in each validation.
        evaluation_games: The games in the final evaluation.
        mask: As in `evaluate`. True scores a model that learns without masks on legal moves alone.

    Attributes:
        result: The final evaluation, once `learn` has ended.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        every: int = 100_000,
        rules: RulesLike | None = None,
        seed: int | None = None,
        config: Mapping[str, object] | None = None,
        validation_games: int = VALIDATION_GAMES,
        evaluation_games: int = DEFAULT_GAMES,
        mask: bool | None = None,
    ) -> None:
        super().__init__()
        self._folder = folder
        self._every = whole_number("every", every, 1)
        self._rules = rules
        self._seed = seed
        self._config = config or {}
        self._validation_games = whole_number("validation_games", validation_games, 1)
        self._evaluation_games = whole_number("evaluation_games", evaluation_games, 2)
        self._mask = mask
        self.result: Evaluation | None = None

    def _on_training_start(self) -> None:
        rules = self._rules or rules_of(self.training_env.action_space)
        evaluate(self.model, 1, rules=rules, mask=self._mask)  # a model that cannot be scored is refused now
        seed = self.model.seed if self._seed is None else self._seed
        config = {"algorithm": type(self.model).__name__, "steps": self.locals["total_timesteps"]}
        config |= settings_of(vars(self.model)) | dict(self._config)
        self._recorder = Recorder(self._folder, rules, seed, config, label_of(self.model).get("target"))
        self._validated_at = self.model.num_timesteps
        self.result = None

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        """The model has just learned from every step so far, which it has not in the middle of a rollout."""
        if self.model.num_timesteps // self._every > self._validated_at // self._every:
            self._validate()

    def _on_training_end(self) -> None:
        if self.result:  # RL Baselines3 Zoo calls this once more
            return
        with self._recorder:
            self._validate()
            self.result = self._recorder.finish(self.model, self._evaluation_games, mask=self._mask)

    def _validate(self) -> None:
        self._validated_at = self.model.num_timesteps
        self._recorder.validate(self.model, self._validated_at, self._validation_games, mask=self._mask)
