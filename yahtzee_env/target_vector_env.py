"""`YahtzeeTarget-v0` as a Gymnasium vector environment. Unlike `target.py`, it imports Numba."""

from typing import Any

from yahtzee_env.goals import DEFAULT_TARGET, Target
from yahtzee_env.vector_env import YahtzeeVectorEnv


class TargetVectorEnv(YahtzeeVectorEnv):
    """`num_envs` games of `YahtzeeTarget-v0`, stepped together by compiled code."""

    def __init__(self, num_envs: int = 1, target: int = DEFAULT_TARGET, **arguments: Any) -> None:
        super().__init__(num_envs, goal=Target(target), **arguments)
        self.target = target
