"""`YahtzeeTarget-v0` as a Gymnasium vector environment."""

from typing import Any

import numpy as np
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from yahtzee_env.encoding.states import Ints, Mask
from yahtzee_env.goals import Target
from yahtzee_env.rules import DEFAULT_TARGET, checked_target
from yahtzee_env.simulation.arguments import LABEL
from yahtzee_env.simulation.match_observation import WITH_TARGET, match_space
from yahtzee_env.vector_env import YahtzeeVectorEnv


class TargetVectorEnv(YahtzeeVectorEnv):
    """`num_envs` games of `YahtzeeTarget-v0`, stepped together by compiled code."""

    def __init__(self, num_envs: int = 1, target: int = DEFAULT_TARGET, **arguments: Any) -> None:
        self.target = checked_target(target)
        super().__init__(num_envs, **arguments)
        self.single_observation_space = match_space(self.rules, self._arguments.observation, WITH_TARGET)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        getattr(self.single_action_space, LABEL)["target"] = self.target

    def _move(self, actions: Any, which: Ints | None) -> tuple[NDArray[np.float64], Mask]:
        batch = self._batch
        was_playing = batch.playing
        points, illegal = super()._move(actions, which)
        rewards = Target(self.target).reward(points, was_playing & ~batch.playing, batch.games.total)
        return rewards.astype(np.float64), illegal

    def _observe(self, which: Ints | None = None) -> Any:
        totals = self._batch.games.total if which is None else self._batch.games.total[which]
        return Target(self.target).observe(self.rules, super()._observe(which), totals)
