"""The learner: PPO on Stable-Baselines3, with a policy made for this game. It needs the `train` extra."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from yahtzee_env.support.extras import require_extra

require_extra("train")

from yahtzee_agents.ppo.policy import YahtzeePolicy  # noqa: E402
from yahtzee_agents.ppo.vec_env import make_vec_env  # noqa: E402

if TYPE_CHECKING:
    from yahtzee_agents.training.recorder_callback import RecorderCallback
    from yahtzee_agents.training.train import train

__all__ = ["RecorderCallback", "YahtzeePolicy", "make_vec_env", "train"]
_IN_TRAINING = {"RecorderCallback": "recorder_callback", "train": "train"}


def __getattr__(name: str) -> Any:
    """Import these on first use. They live in `training`, which itself imports this package."""
    if name not in _IN_TRAINING:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"yahtzee_agents.training.{_IN_TRAINING[name]}"), name)
