"""The one method that evaluation and matches ask of an agent."""

from typing import Protocol

from yahtzee_env.encoding.seeding import Draws
from yahtzee_env.encoding.states import Ints, Mask
from yahtzee_env.position import Positions
from yahtzee_env.rules import Rules


class Agent(Protocol):
    """A player of one set of rules, which remembers nothing between moves."""

    rules: Rules

    def act(self, positions: Positions, mask: Mask, draws: Draws) -> Ints:
        """Choose an action for each position.

        `mask[position, action]` is the environment's mask. `draws` has a uniform number for each position.
        An agent that samples uses those, so that a move never depends on what else is in the batch.
        """
