"""The error for an extra that is not installed."""

from importlib.util import find_spec

_TRAIN = ("torch", "stable_baselines3", "sb3_contrib", "tensorboard")
MODULES = {
    "train": _TRAIN,
    "sweep": (*_TRAIN, "optuna"),
    "ray": ("ray",),
    "plots": ("jinja2", "matplotlib", "tensorboard"),
    "multiplayer": ("pettingzoo",),
    "web": ("fastapi", "uvicorn", "websockets", "segno"),
    "datasets": ("minari", "h5py"),
}


class MissingExtraError(ImportError):
    """An optional package is missing. The message gives the line that installs it."""


def require_extra(extra: str) -> None:
    """Raise unless the extra is installed."""
    for module in MODULES[extra]:
        if find_spec(module) is None:
            raise MissingExtraError(
                f"This needs the {extra} extra ({module} is missing). {install_line(extra)}"
            )


def install_line(extra: str) -> str:
    """The sentence that says how to install an extra."""
    return f'In a checkout of yahtzee-env, run: pip install -c constraints.txt ".[{extra}]"'
