"""Configs from YAML: a shipped recipe or a user's file, with overrides."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import pydantic
import yaml

from yahtzee_agents.config import FORMAT, Config
from yahtzee_agents.settings_files import explained, find, read_settings
from yahtzee_env.errors import InputError, unknown

# What other libraries call our settings, where the spelling gives no clue.
USUAL_NAMES = {"lr": "learning_rate", "total_timesteps": "steps", "net_arch": "actor_layers"}


def read_config(name: str = "default", overrides: Iterable[tuple[str, Any]] = ()) -> Config:
    """The config in a YAML file, or else the recipe of that name. Later overrides win."""
    return validated(read_settings(find(name, "recipe"), FORMAT) | dict(overrides))


def validated(settings: Mapping[str, Any]) -> Config:
    values = {key: read_value(key, value) for key, value in settings.items()}
    try:
        return Config(**values)
    except pydantic.ValidationError as error:  # the values do not fit together
        raise InputError(explained(error.errors()[0], "The config")) from None


def require_key(key: str) -> None:
    if key not in Config.model_fields:
        raise unknown("config key", key, Config.model_fields, USUAL_NAMES.get(key))


def read_value(key: str, value: Any) -> Any:
    """One setting, checked without regard to the others."""
    require_key(key)
    field = Config.model_fields[key]
    kind: Any = Annotated[field.annotation, *field.metadata, None]  # `Annotated` needs a second item
    try:
        return pydantic.TypeAdapter(kind).validate_python(value)
    except pydantic.ValidationError as error:
        raise InputError(explained(error.errors()[0], f"Config key {key!r}")) from None


def as_yaml(config: Config) -> str:
    return yaml.safe_dump(config.model_dump(), sort_keys=False, default_flow_style=None)
