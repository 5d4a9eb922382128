"""An environment's spec, in a form that `to_json` can write."""

from enum import Enum
from typing import Any

from gymnasium.envs.registration import EnvSpec

from yahtzee_env.rules import Rules


class PlainSpec:
    """A mixin that stores the rules and the autoreset mode in an environment's spec as text."""

    @property
    def spec(self) -> EnvSpec | None:
        return vars(self).get("spec")

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        if spec is not None:
            spec.kwargs = {name: _plain(value) for name, value in spec.kwargs.items()}
        vars(self)["spec"] = spec


def _plain(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.value
    return str(value) if isinstance(value, Rules) else value
