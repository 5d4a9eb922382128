"""The error for an extra that is not installed."""

from importlib.util import find_spec

MODULES = {"train": ("torch", "stable_baselines3", "sb3_contrib", "tensorboard")}


class MissingExtraError(ImportError):
    """Its message names the line that installs the extra."""


def require_extra(extra: str) -> None:
    for module in MODULES[extra]:
        if find_spec(module) is None:
            raise MissingExtraError(
                f"This needs the {extra} extra ({module} is missing). "
                f'In a checkout of yahtzee-env, run: pip install -c constraints.txt ".[{extra}]"'
            )
