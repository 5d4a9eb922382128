"""The one reader and writer of versioned files: JSON, or arrays in safetensors under a JSON header.

A checksum covers all that a file holds. Opening one runs no code.
"""

import hashlib
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import ClassVar, Self

import pydantic
import safetensors
import safetensors.numpy

from yahtzee_env.dice import dice_tables
from yahtzee_env.encoding.arrays import Array
from yahtzee_env.errors import InputError, require_known_format
from yahtzee_env.rules import SWITCHES, Rules, points, sheet
from yahtzee_env.support.files import write_atomically

HEADER_KEY = "yahtzee-env"  # in a safetensors file's metadata
Arrays = dict[str, Array]  # of NumPy, by name


class Stored(pydantic.BaseModel):
    """The JSON of one kind of file. A subclass gives `format` a default, which is its newest."""

    kind: ClassVar[str]  # for messages, such as "a weights file from `yahtzee train`"
    format: int = pydantic.Field(ge=1)

    def write(self, path: Path, indent: int | None = None) -> None:
        write_atomically(path, self._sealed({}, indent).encode())

    @classmethod
    def read(cls, path: Path) -> Self:
        with cls._reading(path):
            return cls._opened(path, path.read_bytes(), {})

    def write_with(self, arrays: Arrays, path: Path) -> None:
        write_atomically(path, safetensors.numpy.save(arrays, {HEADER_KEY: self._sealed(arrays)}))

    @classmethod
    def read_with_arrays(cls, path: Path) -> tuple[Self, Arrays]:
        with cls._reading(path), safetensors.safe_open(path, "numpy") as file:
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            return cls._opened(path, (file.metadata() or {})[HEADER_KEY], arrays), arrays

    def _sealed(self, arrays: Arrays, indent: int | None = None) -> str:
        fields = json.loads(self.model_dump_json()) | {"format": type(self).model_fields["format"].default}
        return json.dumps(
            fields | {"checksum": _checksum(fields, arrays)},
            indent=indent,
            separators=None if indent else (",", ":"),
        )

    @classmethod
    def _opened(cls, path: Path, text: str | bytes, arrays: Arrays) -> Self:
        fields = dict(json.loads(text))
        require_known_format(path, fields["format"], cls.model_fields["format"].default)
        checksum = fields.pop("checksum", None)
        # In format 1, the checksum is of the arrays alone, or there is none.
        right = (None, checksum_of(arrays)) if fields["format"] == 1 else (_checksum(fields, arrays),)
        if checksum not in right:
            raise ValueError
        return cls.model_validate(fields)

    @classmethod
    @contextmanager
    def _reading(cls, path: Path) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
        except (safetensors.SafetensorError, KeyError, RecursionError, TypeError, ValueError):
            raise InputError(f"{path} is damaged, or is not {cls.kind}.") from None


def checksum_of(arrays: Arrays) -> int:
    return zlib.crc32(b"".join(name.encode() + arrays[name].tobytes() for name in sorted(arrays)))


def _checksum(fields: dict[str, object], arrays: Arrays) -> int:
    shapes = {name: (array.dtype.name, array.shape) for name, array in arrays.items()}
    return zlib.crc32(json.dumps([fields, shapes], sort_keys=True).encode(), checksum_of(arrays))


@lru_cache(maxsize=16)
def scoring_of(rules: Rules) -> str:
    """A hash of all that these rules score. It is stored beside their name, which can be registered again."""
    rolls = dice_tables(rules.dice).rolls
    jokers = [roll for roll in rolls if len(set(roll)) == 1 and rules.joker != "none"]
    boxes = [
        (box.face, [points(box, roll) for roll in rolls], [points(box, roll, joker=True) for roll in jokers])
        for box in sheet(rules).values()
    ]
    switches = {name: getattr(rules, name) for name in SWITCHES}
    return hashlib.sha256(json.dumps([boxes, switches], sort_keys=True).encode()).hexdigest()[:16]


def require_same_scoring(name: object, rules: Rules, scoring: str | None) -> None:
    """Raise if what is called `name` was stored under other rules of the same name."""
    if scoring not in (None, scoring_of(rules)):
        raise InputError(
            f"{name} was played under {rules} as that was then, and it has been registered with other "
            "scores since. Register it as it was."
        )
