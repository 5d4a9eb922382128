"""The weights file: a policy, and where it came from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import pydantic

from yahtzee_agents import tensor_files
from yahtzee_env.observation import Floats

FORMAT = 1
BEST, LAST = "best.safetensors", "last.safetensors"


class Header(pydantic.BaseModel):
    format: int = FORMAT
    environment: Literal["Yahtzee-v0", "YahtzeeVersus-v0"] = "Yahtzee-v0"
    policy: Literal["yahtzee", "mlp", "versus"]
    rules: str
    steps: int
    version: str  # of the package that wrote it
    commit: str | None = None  # likewise, where it is known
    config: dict[str, Any]  # playing needs none of it


@dataclass(frozen=True)
class Weights:
    header: Header
    tensors: dict[str, Floats]  # the torch policy's state dict, and its heads' combined weights

    def save(self, path: Path) -> None:
        tensor_files.write(path, self.header, self.tensors)

    @classmethod
    def load(cls, path: Path) -> "Weights":
        return cls(*tensor_files.read(path, "weights", Header))
