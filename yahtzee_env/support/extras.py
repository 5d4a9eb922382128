"""The error for an extra that is not installed."""

from importlib.util import find_spec

_TRAIN = ("torch", "stable_baselines3", "sb3_contrib", "tensorboard")
MODULES = {
    "train": _TRAIN,
    "sweep": (*_TRAIN, "optuna"),
    "plots": ("jinja2", "matplotlib", "tensorboard"),
    "multiplayer": ("pettingzoo",),
    "web": ("fastapi", "uvicorn", "websockets", "segno"),
    "datasets": ("minari", "h5py"),
}


class MissingExtraError(ImportError):
    """Its message names the line that installs the extra."""


def require_extra(extra: str, *also: str) -> None:
    """`also` names modules of the extra that only some of its uses need."""
    for module in (*MODULES[extra], *also):
        if find_spec(module) is None:
            raise MissingExtraError(
                f"This needs the {extra} extra ({module} is missing). "
                f'In a checkout of yahtzee-env, run: pip install -c constraints.txt ".[{extra}]"'
            )
