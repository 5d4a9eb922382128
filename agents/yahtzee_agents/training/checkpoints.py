"""The checkpoint file: all that a run needs to go on as if it had never stopped."""

import zlib
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import pydantic

from yahtzee_agents import tensor_files
from yahtzee_agents.config import Config
from yahtzee_agents.tensor_files import Arrays

FORMAT = 1
CHECKPOINT = "checkpoint.safetensors"


class Progress(pydantic.BaseModel):
    steps: int = 0
    seconds: float = 0.0  # of training and validation, over all the run's sittings
    latest_score: float | None = None  # the validations' expected scores, or win shares against an opponent
    best_score: float | None = None


class _Header(pydantic.BaseModel):
    format: int = FORMAT
    version: str
    config: Config
    progress: Progress
    checksum: int  # the games go to compiled code, which trusts its indices


@dataclass(frozen=True)
class Checkpoint:
    config: Config
    progress: Progress
    arrays: Arrays

    def save(self, path: Path) -> None:
        header = _Header(
            version=version("yahtzee-env"),
            config=self.config,
            progress=self.progress,
            checksum=_checksum(self.arrays),
        )
        tensor_files.write(path, header, self.arrays)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        header, arrays = tensor_files.read(path, "checkpoint", _Header)
        if header.checksum != _checksum(arrays):
            raise tensor_files.damaged(path, "checkpoint")
        return cls(header.config, header.progress, arrays)


def _checksum(arrays: Arrays) -> int:
    return zlib.crc32(b"".join(name.encode() + arrays[name].tobytes() for name in sorted(arrays)))
