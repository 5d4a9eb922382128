"""The weights file: a policy, and where it came from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import pydantic

from yahtzee_agents.network import tensor_files
from yahtzee_env.encoding.observation import Floats

FORMAT = 1


class Header(pydantic.BaseModel):
    """The JSON in a weights file's metadata."""

    format: int = FORMAT
    environment: Literal["Yahtzee-v0", "YahtzeeVersus-v0", "YahtzeeTarget-v0"] = "Yahtzee-v0"
    policy: Literal["yahtzee", "mlp", "versus", "target", "own"]  # `own` needs the code that the config names
    rules: str
    steps: int
    version: str  # of the package that wrote it
    commit: str | None = None  # likewise, where it is known
    config: dict[str, Any]  # of the run
    checksum: int | None = None  # of the tensors; older files have none


@dataclass(frozen=True)
class Weights:
    """A trained policy, as plain arrays."""

    header: Header
    tensors: dict[str, Floats]  # the torch policy's state dict, and its heads' combined weights
    path: Path | None = None  # the file that they were loaded from, if any

    def save(self, path: Path) -> None:
        header = self.header.model_copy(update={"checksum": tensor_files.checksum(self.tensors)})
        tensor_files.write(path, header, self.tensors)

    @classmethod
    def load(cls, path: Path) -> "Weights":
        return cls(*tensor_files.read(path, "weights", Header), path)
