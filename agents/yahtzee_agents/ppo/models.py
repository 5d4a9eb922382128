"""A Stable-Baselines3 model or policy, as an agent."""

from contextlib import suppress
from typing import Any

import numpy as np
import torch
from gymnasium import spaces

from yahtzee_env.adapters import ModelAgent
from yahtzee_env.base_agent import pick
from yahtzee_env.dice import N_HOLDS
from yahtzee_env.errors import InputError
from yahtzee_env.luck import Draws
from yahtzee_env.observation import Floats
from yahtzee_env.position import Positions
from yahtzee_env.rules import Rules
from yahtzee_env.states import Ints, Mask


class StockAgent(ModelAgent):
    """Its own `predict` gives its most likely move. To mask or sample any model, we read its logits."""

    def __init__(self, model: Any, rules: Rules, seed: int | None = None) -> None:
        if not hasattr(model, "predict"):
            raise InputError(f"Expected a model with predict, not a {type(model).__name__}.")
        super().__init__(model, rules, seed)
        if model.action_space != (ours := spaces.Discrete(N_HOLDS + len(rules.boxes))):
            raise InputError(f"This model's actions are {model.action_space}, not {ours}.")
        self._policy = getattr(model, "policy", model)
        self.can_sample, self.can_change_mask = not hasattr(self._policy, "q_net"), True
        if not all(parameter.isfinite().all() for parameter in self._policy.parameters()):
            raise InputError("This model's weights hold NaN or infinity: its training diverged.")

    def choose(self, positions: Positions, offer: Mask | None, draws: Draws | None) -> Ints:
        if draws is None and (offer is None or self.learned_masked):
            return super().choose(positions, offer, draws)
        return pick(self._logits(positions, offer), offer, draws)

    def logits(self, positions: Positions, offer: Mask | None) -> Floats | None:
        with suppress(InputError):
            return self._logits(positions, offer) if self.can_sample else None
        return None

    @torch.no_grad()
    def _logits(self, positions: Positions, offer: Mask | None) -> Floats:
        self._policy.set_training_mode(False)
        seen, _ = self._policy.obs_to_tensor(self._observations(positions))
        if hasattr(self._policy, "q_net"):
            return np.asarray(self._policy.q_net(seen).numpy(force=True))
        try:
            masks = {"action_masks": offer} if self.learned_masked else {}
            distribution = self._policy.get_distribution(seen, **masks)
        except (AttributeError, TypeError):
            raise InputError("Cannot read this model's logits. Leave out --sample and --mask.") from None
        logits = (
            distribution.log_probs if hasattr(distribution, "log_probs") else distribution.distribution.logits
        )
        return np.asarray(logits.numpy(force=True))
