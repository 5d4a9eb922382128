"""The weights file: a policy, and where it came from."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pydantic import Field

from yahtzee_agents.storage import Stored
from yahtzee_env.encoding.observation import Floats
from yahtzee_env.migrations import Fields


class Header(Stored):
    """The JSON in a weights file's metadata."""

    kind = "a weights file from `yahtzee train`"
    format: int = 2
    environment: str = "Yahtzee-v0"
    policy: Literal["yahtzee", "mlp", "versus", "target", "own"]  # `own` needs the code that the config names
    rules: str
    steps: int
    version: str  # of the package that wrote it
    commit: str | None = None  # likewise, where it is known
    config: Fields  # of the run
    hooks: dict[str, str] = Field(default={})  # a hash of the run's copy of each


@dataclass(frozen=True)
class Weights:
    """A trained policy, as plain arrays."""

    header: Header
    tensors: dict[str, Floats]  # the torch policy's state dict, and its heads' combined weights
    path: Path | None = None  # the file that they were loaded from, if any

    def save(self, path: Path) -> None:
        self.header.write_with(self.tensors, path)

    @classmethod
    def load(cls, path: Path) -> "Weights":
        return cls(*Header.read_with_arrays(path), path)

    def solitaire_part(self) -> "Weights":
        """Of weights that learned to win, the frozen policy that they were built on."""
        policy = "own" if self.header.policy == "own" else "yahtzee"
        changes = {"policy": policy, "config": self.header.config | {"opponent": ""}}
        return replace(self, header=self.header.model_copy(update=changes))
