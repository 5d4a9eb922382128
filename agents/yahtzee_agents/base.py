"""What all of our agents share: Stable-Baselines3's `predict`, written once on `act`."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from yahtzee_env.errors import InputError, whole_number
from yahtzee_env.observation import encoder, require_raw
from yahtzee_env.position import Position, Positions
from yahtzee_env.rules import Rules
from yahtzee_env.states import Ints, Mask
from yahtzee_env.states import action_masks as masks_of


class BaseAgent(ABC):
    """An agent bound to its rules. `seed` drives any chance in `predict`."""

    def __init__(self, rules: Rules, seed: int | None = None) -> None:
        self.rules = rules
        self._rng = np.random.default_rng(None if seed is None else whole_number("seed", seed, 0))

    @abstractmethod
    def act(self, positions: Positions, mask: Mask, rng: np.random.Generator) -> Ints:
        """An action for each position, from those that `mask[position, action]` offers."""

    def sample(self, positions: Positions, mask: Mask, rng: np.random.Generator) -> Ints:
        """As `act`, but drawn from the agent's move probabilities, if it has any."""
        return self.act(positions, mask, rng)

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
        action_masks: Any = None,
    ) -> tuple[Ints, None]:
        """The action for a vector observation, or for each of a batch. With no mask, it works one out."""
        coder = encoder(self.rules)
        if isinstance(observation, dict | tuple | Position):
            raise InputError(
                f"predict takes the vector observation, not a {type(observation).__name__}. "
                "Use observation='vector' or position.observation(), and unpack reset()'s pair."
            )
        vectors, size = np.asarray(observation, np.float32), coder.layout.size
        if vectors.ndim not in (1, 2) or vectors.shape[-1] != size:
            raise InputError(
                f"Under {self.rules}, an observation has {size} features, not shape {vectors.shape}. "
                "Load the agent with the environment's rules."
            )
        require_raw(vectors)
        states = coder.decode(vectors.reshape(-1, size))
        mask = masks_of(self.rules, states)
        if action_masks is not None:
            given = np.asarray(action_masks, bool)
            if given.size != mask.size or given.shape[-1] != mask.shape[-1]:
                raise InputError(f"action_masks must have shape {mask.shape}, not {given.shape}.")
            mask = given.reshape(mask.shape)
            if not mask.any(axis=1).all():
                raise InputError("action_masks offers no action. Pass the environment's mask, or none.")
        choose = self.act if deterministic else self.sample
        return choose(Positions(self.rules, states), mask, self._rng).reshape(vectors.shape[:-1]), None
