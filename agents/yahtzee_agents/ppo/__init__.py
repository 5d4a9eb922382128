"""PPO training on Stable-Baselines3. It needs the `train` extra."""

from yahtzee_env.extras import require_extra

require_extra("train")

from yahtzee_agents.ppo.policy import YahtzeePolicy  # noqa: E402
from yahtzee_agents.ppo.training import train  # noqa: E402
from yahtzee_agents.ppo.vec_env import make_vec_env  # noqa: E402

__all__ = ["YahtzeePolicy", "make_vec_env", "train"]
