"""A rollout buffer that takes the luck of the next roll out of the advantages."""

from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

from yahtzee_agents.ppo.policy import YahtzeePolicy
from yahtzee_env.dice import KEEP_NONE, KEEP_OF_HOLD, N_HOLDS, ODDS
from yahtzee_env.observation import Floats, rolls_shown
from yahtzee_env.states import Mask


class YahtzeeBuffer(MaskableRolloutBuffer):
    """Values a whole rollout in one pass of the critic.

    With `average_rolls`, the next position's value in each temporal difference is replaced by its mean over
    the roll that made it. That uses the odds of the dice, which are part of the rules, and no solver.
    """

    def __init__(self, *args: Any, average_rolls: bool = False, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.average_rolls = average_rolls
        self._odds = self.to_torch(ODDS.astype(np.float32))

    def reset_for(self, policy: Any) -> None:
        self.reset()

    def prepared(self, policy: Any, observations: Floats) -> Floats:
        """The observations as this buffer stores them, and as the policy then gets them."""
        return observations

    @torch.no_grad()
    def finish(self, policy: MaskableActorCriticPolicy, last_observations: Floats, dones: Mask) -> None:
        """Compute the values, advantages and returns of a full buffer."""
        seen = np.concatenate([self.observations, last_observations[None]])  # [step, game, feature]
        flat = self.to_torch(seen.reshape(-1, seen.shape[2]), copy=False)
        if self.average_rolls and isinstance(policy, YahtzeePolicy):
            values, averages = policy.values_and_averages(flat, self._odds, self._keeps(policy))
        else:
            values = averages = policy.predict_values(flat)
        self.values = values.numpy(force=True).reshape(seen.shape[:2])[:-1]
        self._following = averages.numpy(force=True).reshape(seen.shape[:2])[1:]
        discounts = self._discounts(dones)
        self.advantages = self._summed(self.rewards + discounts * self._following - self.values, discounts)
        self.returns = self.advantages + self.values

    def _discounts(self, dones: Mask) -> Floats:
        return np.asarray(self.gamma * (1 - np.vstack([self.episode_starts[1:], dones])))

    def _summed(self, differences: Floats, discounts: Floats) -> Floats:
        """GAE's sums, in place."""
        for step in reversed(range(self.buffer_size - 1)):
            differences[step] += self.gae_lambda * discounts[step] * differences[step + 1]
        return differences

    def _keeps(self, policy: YahtzeePolicy) -> torch.Tensor:
        """The keep that each observation was rolled from. Those of the first step are never used."""
        actions = self.actions.reshape(-1)
        rolls = rolls_shown(policy.layout, self.observations.reshape(len(actions), -1))
        keeps = np.where(actions < N_HOLDS, KEEP_OF_HOLD[rolls, actions % N_HOLDS], KEEP_NONE)
        return self.to_torch(np.concatenate([np.full(self.n_envs, KEEP_NONE), keeps]), copy=False)
