"""The rollout buffer for `YahtzeeVersus-v0`."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from yahtzee_agents.ppo.buffer import Step, Valued, YahtzeeBuffer
from yahtzee_agents.ppo.versus_policy import VersusPolicy
from yahtzee_env.dice import KEEP_NONE
from yahtzee_env.encoding.match import rival_features


class VersusBuffer(YahtzeeBuffer):
    """The step that fills a box also plays the rival's whole turn, whose luck says nothing of the move.

    With `average_rolls`, that luck is left out of the advantages too. The critic's targets stay as they are.
    """

    def fill(self, policy: Any, steps: Sequence[Step], valued: Sequence[Valued], last: Tensor) -> None:
        super().fill(policy, steps, valued, last)
        if self.average_rolls:
            self.tensors["advantages"] -= self._gae_sums(self._discounts * self._rival_luck(policy, last))

    @torch.no_grad()
    def _rival_luck(self, policy: VersusPolicy, last: Tensor) -> Tensor:
        """How much the rival's turn changed the value after each step, which is 0 where it had none."""
        before = self.tensors["observations"]
        after = torch.cat([before[1:], last[None]])
        rival = rival_features(policy.layout)
        moved = (after[..., rival] != before[..., rival]).any(dim=2) & ~self.tensors["dones"]
        after[..., rival] = before[..., rival]  # as if the rival had waited
        luck = torch.zeros_like(self._next_values)
        for step, games in enumerate(moved):
            keeps = torch.full((int(games.sum()),), KEEP_NONE, device=games.device)
            _, averages = policy.values_and_averages(after[step, games], keeps)
            luck[step, games] = self._next_values[step, games] - averages
        return luck
