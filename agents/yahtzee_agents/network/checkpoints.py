"""The checkpoint file: all that a run needs to go on as if it had never stopped."""

from pathlib import Path
from typing import Self

import pydantic

from yahtzee_agents.configuration.settings import Config
from yahtzee_agents.storage import Stored, require_same_scoring
from yahtzee_env.encoding.arrays import Array
from yahtzee_env.rules import Rules


class Progress(pydantic.BaseModel):
    """How far a run has come."""

    steps: int = 0
    seconds: float = 0.0  # of training and validation, before and after any resuming
    latest_score: float | None = None  # the goal's figure at the latest validation
    best_score: float | None = None
    stopped_early: bool = False  # by the run's callback
    warnings: list[str] = []

    def is_finished(self, config: Config) -> bool:
        return self.stopped_early or self.steps >= config.total_steps


class Checkpoint(Stored):
    """A run between two updates. `training/learner_state.py` says what the arrays are."""

    kind = "a checkpoint from `yahtzee train`"
    format: int = 2  # games on a device store no cards; format 1 has more arrays, and opens as it is
    version: str  # of the package that wrote it
    config: Config
    progress: Progress
    scoring: str | None = None  # a hash of what the rules score
    hooks: dict[str, str] = pydantic.Field(default={})  # a hash of the run's copy of each
    arrays: dict[str, Array] = pydantic.Field(default={}, exclude=True)

    def save(self, path: Path) -> None:
        self.write_with(self.arrays, path)

    @classmethod
    def load(cls, path: Path) -> Self:
        checkpoint, arrays = cls.read_with_arrays(path)
        require_same_scoring(path.parent, Rules(checkpoint.config.rules), checkpoint.scoring)
        checkpoint.arrays = arrays
        return checkpoint
