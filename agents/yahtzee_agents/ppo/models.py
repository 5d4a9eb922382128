"""A Stable-Baselines3 model or policy, as an agent."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces

from yahtzee_agents.adapters import ModelAgent
from yahtzee_agents.base import pick
from yahtzee_env.dice import N_HOLDS
from yahtzee_env.errors import InputError
from yahtzee_env.luck import Draws
from yahtzee_env.observation import Floats
from yahtzee_env.position import Positions
from yahtzee_env.rules import Rules
from yahtzee_env.states import Ints, Mask

NORMALISED = (
    "This model learned on observations that VecNormalize or a wrapper changed, and would play wrongly on "
    "raw ones. Load it with its VecNormalize in a .py file, and give file.py:model (see docs/your-agent.md)."
)


class StockAgent(ModelAgent):
    """Its own `predict` gives its most likely move. To mask or sample any model, we read its logits."""

    def __init__(self, model: Any, rules: Rules, seed: int | None = None) -> None:
        if not hasattr(model, "predict"):
            raise InputError(f"Expected a model with predict, not a {type(model).__name__}.")
        super().__init__(model, rules, seed)
        if model.action_space != (ours := spaces.Discrete(N_HOLDS + len(rules.boxes))):
            raise InputError(f"This model's actions are {model.action_space}, not {ours}.")
        self.can_sample = self.can_change_mask = True
        self._policy = getattr(model, "policy", model)
        if not all(parameter.isfinite().all() for parameter in self._policy.parameters()):
            raise InputError("This model's weights hold NaN or infinity: its training diverged.")
        self._normalizer = getattr(model, "get_vec_normalize_env", lambda: None)()
        if self._normalizer is None and not _is_raw(getattr(model, "_last_obs", None)):
            raise InputError(NORMALISED)

    def choose(self, positions: Positions, offer: Mask | None, draws: Draws | None) -> Ints:
        if draws is None and (offer is None or self.learned_masked):
            return super().choose(positions, offer, draws)
        return pick(self._logits(positions, offer, exploring=draws is not None), offer, draws)

    def _observations(self, positions: Positions) -> Any:
        seen = super()._observations(positions)
        return seen if self._normalizer is None else self._normalizer.normalize_obs(seen)

    @torch.no_grad()
    def _logits(self, positions: Positions, offer: Mask | None, exploring: bool) -> Floats:
        self._policy.set_training_mode(False)
        seen, _ = self._policy.obs_to_tensor(self._observations(positions))
        if hasattr(self._policy, "q_net"):
            if exploring:
                raise InputError("Cannot sample a DQN: it has no move probabilities. Leave out --sample.")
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


def _is_raw(observations: Any) -> bool:
    """Whether the last observations that a model learned on, if any, could be the environment's own."""
    if isinstance(observations, dict):
        return all(np.asarray(value).dtype.kind != "f" for value in observations.values())
    return observations is None or bool(((observations >= 0) & (observations <= 1)).all())
