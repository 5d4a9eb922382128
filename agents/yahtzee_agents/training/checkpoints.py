"""The checkpoint file: all that a run needs to go on as if it had never stopped."""

from dataclasses import dataclass
from pathlib import Path

import pydantic

from yahtzee_agents.configuration.settings import Config
from yahtzee_agents.network import tensor_files
from yahtzee_agents.network.tensor_files import Arrays
from yahtzee_env import __version__

FORMAT = 2  # games on a device store no cards; format 1 has more arrays, and opens as it is


class Progress(pydantic.BaseModel):
    """How far a run has come."""

    steps: int = 0
    seconds: float = 0.0  # of training and validation, before and after any resuming
    latest_score: float | None = None  # the task's validation score: points, or a win share
    best_score: float | None = None
    stopped_early: bool = False  # by the run's callback
    warnings: list[str] = []

    def is_finished(self, config: Config) -> bool:
        return self.stopped_early or self.steps >= config.total_steps


class _Header(pydantic.BaseModel):
    format: int = FORMAT
    version: str
    config: Config
    progress: Progress
    checksum: int  # the games go to compiled code, which trusts its indices


@dataclass(frozen=True)
class Checkpoint:
    """A run between two updates. `learner_state.py` says what the arrays are."""

    config: Config
    progress: Progress
    arrays: Arrays

    def save(self, path: Path) -> None:
        header = _Header(
            version=__version__,
            config=self.config,
            progress=self.progress,
            checksum=tensor_files.checksum(self.arrays),
        )
        tensor_files.write(path, header, self.arrays)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        header, arrays = tensor_files.read(path, "checkpoint", _Header)
        return cls(header.config, header.progress, arrays)
