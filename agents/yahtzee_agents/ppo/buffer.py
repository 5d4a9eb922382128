"""A rollout buffer that takes the luck of the next roll out of the advantages.

An advantage should say how good a move was. But most of the change in value from one position to the next
comes from how the dice fell. With `average_rolls`, the next position's value in each temporal difference is
replaced by its average over every roll that the kept dice could have led to. That has the same mean and far
less noise. It uses the odds of the dice, which are part of the rules, and never the solver.

Arrays are [step, game], unless they say otherwise.
"""

from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer

from yahtzee_agents.ppo.threads import Threads
from yahtzee_env.dice import KEEP_NONE
from yahtzee_env.encoding.observation import Floats, Layout, rolls_shown
from yahtzee_env.encoding.states import Mask


class YahtzeeBuffer(MaskableRolloutBuffer):
    """Stores a rollout without values, and then values all of it in one pass of the critic."""

    def __init__(
        self, *args: Any, average_rolls: bool = False, threads: Threads | None = None, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self.average_rolls = average_rolls
        self._threads = threads or Threads()

    def policy_inputs(self, policy: Any, observations: Floats) -> Any:
        """What to give the policy for the observations of the step that is about to be added."""
        return self.to_torch(observations, copy=False)

    @torch.no_grad()
    def finish(self, policy: Any, last_observations: Floats, dones: Mask) -> None:
        """Compute the values, advantages and returns of a full buffer.

        `last_observations` follow its last step, and `dones` says which games that step ended.
        """
        inputs = self._all_policy_inputs(policy, last_observations)
        if self.average_rolls:
            values, averages = self._values_and_averages(policy, inputs, self._keeps(policy.layout))
        else:
            values = averages = torch.cat(self._threads.by_piece(policy.predict_values, inputs))
        self.values = values.numpy(force=True).reshape(-1, self.n_envs)[:-1]
        self._next_values = averages.numpy(force=True).reshape(-1, self.n_envs)[1:]
        discounts = self._discounts(dones)
        differences = self.rewards + discounts * self._next_values - self.values
        self.advantages = self._gae_sums(differences, discounts)
        self.returns = self.advantages + self.values

    def _values_and_averages(self, policy: Any, inputs: Any, keeps: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Each position's value, and its average over the rolls that its keep could have led to."""
        odds = self.to_torch(policy.layout.dice.odds.astype(np.float32))
        return self._threads.joined(
            lambda inputs, keeps: policy.values_and_averages(inputs, odds, keeps), inputs, keeps
        )

    def _all_observations(self, last_observations: Floats) -> Floats:
        """Every step's observations and then the last, as [step, game, feature]."""
        return np.concatenate([self.observations, last_observations[None]])

    def _all_policy_inputs(self, policy: Any, last_observations: Floats) -> Any:
        """The policy's inputs for all of those observations, as one batch, step after step."""
        observations = self._all_observations(last_observations)
        return self.to_torch(observations.reshape(-1, observations.shape[2]), copy=False)

    def _discounts(self, dones: Mask) -> Floats:
        """The factor on the value that follows each step: `gamma`, or 0 where the step ended a game."""
        return np.asarray(self.gamma * (1 - np.vstack([self.episode_starts[1:], dones])))

    def _gae_sums(self, differences: Floats, discounts: Floats) -> Floats:
        """Add to each temporal difference, in place, the later ones of its game, as GAE weights them."""
        for step in reversed(range(self.buffer_size - 1)):
            differences[step] += self.gae_lambda * discounts[step] * differences[step + 1]
        return differences

    def _keeps(self, layout: Layout) -> torch.Tensor:
        """The keep that each observation was rolled from. Those of the first step are never used."""
        actions = self.actions.reshape(-1)
        rolls = rolls_shown(layout, self.observations.reshape(len(actions), -1))
        keeps = layout.actions.keep_of(rolls, actions)
        return self.to_torch(np.concatenate([np.full(self.n_envs, KEEP_NONE), keeps]), copy=False)
