"""The weights file: safetensors, with one JSON header. Opening one runs no code."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import pydantic
import safetensors
import safetensors.numpy

from yahtzee_env.errors import InputError
from yahtzee_env.files import write_atomically
from yahtzee_env.observation import Floats

FORMAT = 1
HEADER_KEY = "yahtzee-env"
BEST, LAST = "best.safetensors", "last.safetensors"


class Header(pydantic.BaseModel):
    format: int = FORMAT
    environment: Literal["Yahtzee-v0"] = "Yahtzee-v0"
    policy: Literal["yahtzee", "mlp"]
    rules: str
    steps: int
    version: str  # of the package that wrote it
    config: dict[str, Any]  # a record; nothing reads it to play


@dataclass(frozen=True)
class Weights:
    header: Header
    tensors: dict[str, Floats]  # the torch policy's state dict, and its `action_net.weight`

    def save(self, path: Path) -> None:
        metadata = {HEADER_KEY: self.header.model_dump_json()}
        write_atomically(path, safetensors.numpy.save(self.tensors, metadata))

    @classmethod
    def load(cls, path: Path) -> "Weights":
        try:
            with safetensors.safe_open(path, "numpy") as file:
                header = json.loads((file.metadata() or {})[HEADER_KEY])
                newer = header["format"] > FORMAT
                if not newer:
                    return cls(Header(**header), {name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error}.") from None
        except (safetensors.SafetensorError, KeyError, TypeError, ValueError):
            raise InputError(f"{path} is damaged, or is not a weights file from `yahtzee train`.") from None
        raise InputError(
            f"{path} has weights format {header['format']}, from a newer yahtzee-env. Upgrade it."
        )
