"""What everything that plays must offer."""

from typing import Protocol

from yahtzee_env.luck import Draws
from yahtzee_env.position import Positions
from yahtzee_env.rules import Rules
from yahtzee_env.states import Ints, Mask


class Agent(Protocol):
    """A stateless player, bound to its rules."""

    rules: Rules

    def act(self, positions: Positions, mask: Mask, draws: Draws) -> Ints:
        """An action for each position. `mask[position, action]` is the environment's offer.

        Any chance comes from `draws[position]`, so a move never depends on what else is in the batch.
        """
