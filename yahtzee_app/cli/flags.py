"""A library's error names Python arguments. The command shows each as the flag that sets it."""

from yahtzee_agents.configuration.settings import Config
from yahtzee_env.errors import Argument

# The config keys that have a flag of their own. The others are set with --set.
OWN_FLAGS = ("rules", "seed", "steps", "target")


def as_flag(argument: Argument) -> str:
    """`--sample` for `sample=True`, `--no-mask` for `mask=False`, `--rules yatzy` for `rules="yatzy"`."""
    name, value = argument
    if name in Config.model_fields and name not in OWN_FLAGS:
        return f"--set {name}={value}"
    flag = name.replace("_", "-")
    if value is False:
        return f"--no-{flag}"
    return f"--{flag}" if value is None or value is True else f"--{flag} {value}"
