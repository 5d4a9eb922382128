"""Configs from YAML: a shipped recipe or a user's file, with overrides."""

import codecs
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pydantic
import yaml

from yahtzee_agents.config import FORMAT, Config
from yahtzee_env.errors import InputError, quoted, unknown
from yahtzee_env.files import expanded

MAX_BYTES = 100_000
# What other libraries call our settings, where the spelling gives no clue.
USUAL_NAMES = {"lr": "learning_rate", "total_timesteps": "steps", "net_arch": "actor_layers"}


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


def recipes() -> dict[str, Path]:
    """The shipped recipes by name: inside the package or, in an editable install, in the checkout."""
    package = Path(__file__).parent
    folder = package / "configs" if (package / "configs").is_dir() else package.parents[1] / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def read_config(name: str = "default", overrides: Iterable[tuple[str, Any]] = ()) -> Config:
    """The config in a YAML file, or else the recipe of that name. Later overrides win."""
    path = _find(name)
    settings = _read_settings(path)
    if settings.get("format", str(FORMAT)) != str(FORMAT):
        raise InputError(
            f"{path} has format {quoted(settings['format'])}, not {FORMAT}. Upgrade if it is newer."
        )
    settings.update(overrides)
    for key in settings:
        if key not in Config.model_fields:
            raise unknown("config key", key, Config.model_fields, USUAL_NAMES.get(key))
    try:
        return Config(**settings)
    except pydantic.ValidationError as error:
        raise InputError(_explained(error.errors()[0])) from None


def as_yaml(config: Config) -> str:
    return yaml.safe_dump(config.model_dump(), sort_keys=False, default_flow_style=None)


def _find(name: str) -> Path:
    if os.path.isfile(path := expanded(name)):  # noqa: PTH113 (Path.is_file raises on a very long name)
        return path
    # `configs/yatzy.yaml`, as the docs write it, works outside a checkout too.
    recipe = name.replace("\\", "/").removeprefix("configs/").removesuffix(".yaml")
    if recipe not in recipes():
        raise InputError(f"{unknown('recipe', name, recipes())} The path of a YAML file works too.")
    return recipes()[recipe]


def _read_settings(path: Path) -> dict[str, Any]:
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
    return settings


def _decoded(data: bytes) -> str:
    """Settings are ASCII, so a wrong guess at the encoding can touch only comments."""
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if wide else "utf-8-sig", errors="replace")
    return text.translate(str.maketrans("\t\xa0\u2018\u2019\u201c\u201d", "  ''\"\""))


def _explained(error: Mapping[str, Any]) -> str:
    if error["type"] == "value_error":
        return str(error["ctx"]["error"])
    key = error["loc"][0]
    return f"Config key {key!r}: {error['msg'].replace('Input', 'it', 1)}, not {quoted(error['input'])}."
