"""A masked categorical distribution that does its arithmetic once."""

from functools import cached_property
from typing import Self

import torch
from sb3_contrib.common.maskable.distributions import MaskableCategoricalDistribution, MaybeMasks
from torch import Tensor

PENALTY = 1e8  # on a masked action's logit; finite, so that its term of the entropy is zero
RESOLUTION = 2**23  # of sampling: float32 holds every whole number up to twice this


class LeanDistribution(MaskableCategoricalDistribution):
    """Replaces sb3-contrib's distribution, which builds and validates a `Categorical` three times a call."""

    def proba_distribution(self, action_logits: Tensor, masks: MaybeMasks = None) -> Self:
        self._logits = action_logits
        self.apply_masking(masks)
        return self

    def apply_masking(self, masks: MaybeMasks) -> None:
        logits = self._logits
        if masks is not None:
            allowed = torch.as_tensor(masks, dtype=torch.bool, device=logits.device).reshape(logits.shape)
            logits = logits.sub((~allowed).view(torch.uint8), alpha=PENALTY)  # quicker than `where`
        self._masked_logits = logits
        for stale in ("log_probs", "probs"):
            vars(self).pop(stale, None)

    @cached_property
    def log_probs(self) -> Tensor:
        return self._masked_logits.log_softmax(dim=1)

    @cached_property
    def probs(self) -> Tensor:
        """The probabilities, by a second softmax: `exp` is several times slower where it underflows."""
        return self._masked_logits.softmax(dim=1)

    def log_prob(self, actions: Tensor) -> Tensor:
        return self.log_probs.gather(1, actions.reshape(-1, 1)).squeeze(1)

    def entropy(self) -> Tensor:
        return -(self.probs * self.log_probs).sum(dim=1)

    def sample(self) -> Tensor:
        # Whole numbers, since on CUDA, running sums of floats differ from run to run.
        totals = (self.probs * RESOLUTION).int().cumsum(dim=1, dtype=torch.int32)
        draws = (torch.rand_like(self.probs[:, :1]) * totals[:, -1:]).int()
        actions = torch.searchsorted(totals, draws, right=True).squeeze(1)
        return actions.clamp(max=self.action_dim - 1)  # even from NaN, which is reported later

    def mode(self) -> Tensor:
        return self._masked_logits.argmax(dim=1)  # the log-probabilities round tiny differences away
