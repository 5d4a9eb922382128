"""The checkpoint file: all that a run needs to go on as if it had never stopped."""

from dataclasses import dataclass, field
from pathlib import Path

import pydantic

from yahtzee_agents.configuration.settings import Config
from yahtzee_agents.storage import Arrays, Stored, require_same_scoring, scoring_of
from yahtzee_env import __version__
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


class _Header(Stored):
    kind = "a checkpoint from `yahtzee train`"
    format: int = 2  # games on a device store no cards; format 1 has more arrays, and opens as it is
    version: str
    config: Config
    progress: Progress
    scoring: str | None = None
    hooks: dict[str, str] = {}


@dataclass(frozen=True)
class Checkpoint:
    """A run between two updates. `training/learner_state.py` says what the arrays are."""

    config: Config
    progress: Progress
    arrays: Arrays
    hooks: dict[str, str] = field(default_factory=dict)  # a hash of the run's copy of each

    def save(self, path: Path) -> None:
        scoring = scoring_of(Rules(self.config.rules))
        header = _Header(
            version=__version__, config=self.config, progress=self.progress, scoring=scoring, hooks=self.hooks
        )
        header.write_with(self.arrays, path)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        header, arrays = _Header.read_with_arrays(path)
        require_same_scoring(path.parent, Rules(header.config.rules), header.scoring)
        return cls(header.config, header.progress, arrays, header.hooks)
