"""A masked categorical distribution that does its arithmetic once."""

from typing import Any, Self

import torch
from sb3_contrib.common.maskable.distributions import MaskableCategoricalDistribution
from torch import Tensor

RULED_OUT = -1e8  # finite, so that zero times its logarithm is zero


class LeanDistribution(MaskableCategoricalDistribution):
    """The stock one builds and validates a `Categorical` three times a call."""

    def proba_distribution(self, action_logits: Tensor) -> Self:
        self._logits = action_logits
        self._log_probs: Tensor | None = None
        return self

    def apply_masking(self, masks: Any) -> None:
        logits = self._logits
        if masks is not None:
            offered = torch.as_tensor(masks, dtype=logits.dtype, device=logits.device).reshape(logits.shape)
            logits = logits + (1 - offered) * RULED_OUT
        self._log_probs = logits.log_softmax(dim=1)

    @property
    def log_probs(self) -> Tensor:
        """[observation, action]."""
        if self._log_probs is None:
            self._log_probs = self._logits.log_softmax(dim=1)
        return self._log_probs

    def log_prob(self, actions: Tensor) -> Tensor:
        return self.log_probs.gather(1, actions.reshape(-1, 1)).squeeze(1)

    def entropy(self) -> Tensor:
        return -(self.log_probs.exp() * self.log_probs).sum(dim=1)

    def sample(self) -> Tensor:
        totals = self.log_probs.exp().cumsum(dim=1)
        draws = torch.rand_like(totals[:, -1:]) * totals[:, -1:]
        return torch.searchsorted(totals, draws, right=True).squeeze(1)

    def mode(self) -> Tensor:
        return self.log_probs.argmax(dim=1)
