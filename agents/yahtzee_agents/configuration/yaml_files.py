"""YAML files of settings, as people really save them: configs and sweeps, shipped or a user's own."""

import codecs
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from yahtzee_env.errors import InputError, quoted, unknown
from yahtzee_env.files import expanded

MAX_BYTES = 100_000


class _Loader(yaml.BaseLoader):
    """Leaves every value as text for `Config` to read, and refuses a repeated key, which PyYAML allows."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"{quoted(key.value)} is set twice", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def shipped(folder: str = "configs") -> dict[str, Path]:
    """The files in that folder by name: inside the package or, in an editable install, in the checkout."""
    package = Path(__file__).parent
    root = package if (package / folder).is_dir() else package.parents[1]
    return {path.stem: path for path in sorted((root / folder).glob("*.yaml"))}


def find(name: str, kind: str, folder: str = "configs") -> Path:
    """The file at that path, or else the shipped one of that name."""
    if os.path.isfile(path := expanded(name)):  # noqa: PTH113 (Path.is_file raises on a very long name)
        return path
    # `configs/yatzy.yaml`, as the docs write it, works outside a checkout too.
    stem = name.replace("\\", "/").removeprefix(f"{folder}/").removesuffix(".yaml")
    if stem not in shipped(folder):
        raise InputError(f"{unknown(kind, name, shipped(folder))} The path of a YAML file works too.")
    return shipped(folder)[stem]


def read_settings(path: Path, newest_format: int) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES:,} bytes, so it is no config.")
    try:
        settings = yaml.load(_decoded(data), _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{path}{line}: {error.problem}. Write each setting once, like `steps: 6M`."
        ) from None
    except (yaml.YAMLError, RecursionError):
        raise InputError(f"{path} is not YAML text.") from None
    if not isinstance(settings, dict):
        raise InputError(f"{path} must have a setting on each line, like `steps: 6M`.")
    if settings.get("format", str(newest_format)) != str(newest_format):
        raise InputError(
            f"{path} has format {quoted(settings['format'])}, not {newest_format}. Upgrade if it is newer."
        )
    return settings


def _decoded(data: bytes) -> str:
    """A wrong guess at the encoding can touch only comments, and a path, which is then not found."""
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if wide else "utf-8-sig", errors="replace")
    return text.translate(str.maketrans("\t\xa0\u2018\u2019\u201c\u201d", "  ''\"\""))


def explained(error: Mapping[str, Any], key: str) -> str:
    """One of pydantic's errors, as a line that starts with `key`."""
    if error["type"] == "value_error":
        return str(error["ctx"]["error"])
    return f"{key}: {error['msg'].replace('Input', 'it', 1)}, not {quoted(error['input'])}."
