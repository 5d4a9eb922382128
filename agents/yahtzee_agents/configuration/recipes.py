"""Configs from YAML: a shipped recipe or a user's file, with overrides."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import pydantic
import yaml

from yahtzee_agents.configuration.settings import FORMAT, Config
from yahtzee_agents.configuration.yaml_files import explained, find, read_settings
from yahtzee_env.errors import InputError, unknown

# What other libraries call our settings, where the spelling gives no clue.
USUAL_NAMES = {"lr": "learning_rate", "total_timesteps": "steps", "net_arch": "actor_layers"}
_OWN_LEARNER = (
    "yahtzee train is always PPO. For A2C there is the recipe a2c, and for any other, docs/recorder.md."
)
_OWN_FEATURES = "Compute features of your own in `actor` or `critic`: see docs/hooks.md."
_OWN_GAME = "To change the rewards, the features or where games start, see docs/hooks.md."
# What people look for among the keys, and where it is.
ELSEWHERE = {
    "n_timesteps": "Did you mean 'steps'? docs/settings.md lists the keys.",
    **dict.fromkeys(("algorithm", "algo"), _OWN_LEARNER),
    **dict.fromkeys(("observation", "features", "policy_kwargs", "activation_fn", "network"), _OWN_FEATURES),
    **dict.fromkeys(("wrappers", "wrapper", "env_wrapper", "env_kwargs", "curriculum"), _OWN_GAME),
}


def read_config(name: str = "default", overrides: Iterable[tuple[str, object]] = ()) -> Config:
    """The config in a YAML file, or else the recipe of that name. Later overrides win."""
    return validated(read_settings(find(name, "recipe"), FORMAT) | dict(overrides))


def validated(settings: Mapping[str, object]) -> Config:
    """A config from settings that may still be text. A mistake gets one line that names the key."""
    values = {key: read_value(key, value) for key, value in settings.items()}
    try:
        return Config(**values)
    except pydantic.ValidationError as error:  # the values do not fit together
        raise InputError(explained(error.errors()[0], "The config")) from None


def require_key(key: str) -> None:
    if key in ELSEWHERE:
        raise InputError(f"Unknown config key {key!r}. {ELSEWHERE[key]}")
    if key not in Config.model_fields:
        raise unknown("config key", key, Config.model_fields, USUAL_NAMES.get(key))


def read_value(key: str, value: object) -> Any:
    """Read one setting's value, and check it without regard to the other settings."""
    require_key(key)
    field = Config.model_fields[key]
    kind: Any = Annotated[field.annotation, *field.metadata, None]  # `Annotated` needs a second item
    try:
        return pydantic.TypeAdapter(kind).validate_python(value)
    except pydantic.ValidationError as error:
        raise InputError(explained(error.errors()[0], f"Config key {key!r}")) from None


def as_yaml(config: Config) -> str:
    return yaml.safe_dump(config.model_dump(), sort_keys=False, default_flow_style=None)
