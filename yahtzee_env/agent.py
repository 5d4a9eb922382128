"""What everything that plays must offer."""

from typing import Protocol

import numpy as np

from yahtzee_env.position import Positions
from yahtzee_env.rules import Rules
from yahtzee_env.states import Ints, Mask


class Agent(Protocol):
    """A stateless player, bound to its rules."""

    rules: Rules

    def act(self, positions: Positions, mask: Mask, rng: np.random.Generator) -> Ints:
        """An action for each position, from those that `mask[position, action]` offers."""
