"""Weights and checkpoints are safetensors files with one versioned JSON header. Opening one runs no code."""

import json
import zlib
from pathlib import Path
from typing import Any, TypeVar

import pydantic
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from yahtzee_env.errors import InputError
from yahtzee_env.support.files import write_atomically

HEADER_KEY = "yahtzee-env"
Arrays = dict[str, NDArray[Any]]
HeaderT = TypeVar("HeaderT", bound=pydantic.BaseModel)


def write(path: Path, header: pydantic.BaseModel, arrays: Arrays) -> None:
    write_atomically(path, safetensors.numpy.save(arrays, {HEADER_KEY: header.model_dump_json()}))


def read(path: Path, kind: str, header_type: type[HeaderT]) -> tuple[HeaderT, Arrays]:
    """Read a file's header and arrays. A format above the default in `header_type` is refused as too new."""
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {})[HEADER_KEY])
            newer = header["format"] > header_type.model_fields["format"].default
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if not newer and header.get("checksum") in (None, checksum(arrays)):
            return header_type(**header), arrays
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error}.") from None
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError):
        raise damaged(path, kind) from None
    if newer:
        raise InputError(
            f"{path} has {kind} format {header['format']}, from a newer yahtzee-env. Upgrade it."
        )
    raise damaged(path, kind)


def checksum(arrays: Arrays) -> int:
    return zlib.crc32(b"".join(name.encode() + arrays[name].tobytes() for name in sorted(arrays)))


def damaged(path: Path, kind: str) -> InputError:
    return InputError(f"{path} is damaged, or is not a {kind} file from `yahtzee train`.")
