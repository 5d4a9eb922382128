"""The chance that perfect play earns the upper bonus.

It is the slope of the expected score in the bonus's size: make the bonus a little larger, and the score
grows by that much times the chance. So a second solve gives it for every position.
"""

import numpy as np

from yahtzee_env.position import Position
from yahtzee_env.solver.sizes import table_shape
from yahtzee_env.solver.solution import Solution, Values, value_table

NUDGE = 1e-6  # too small to change a move, but for ties; large enough to leave seven digits


class UpperBonusChances:
    """Making one takes a solve."""

    def __init__(self, solution: Solution) -> None:
        from yahtzee_env.solver.induction import card_values

        rules = solution.rules
        self._plain = solution
        self._nudged = Solution(rules, card_values(rules, table_shape(rules), NUDGE))

    def of_each_card(self) -> Values:
        """The chance of the upper bonus on every card between turns, in the shape of the value table."""
        return np.asarray(((value_table(self._nudged) - value_table(self._plain)) / NUDGE).clip(0, 1))

    def after_each_action(self, position: Position) -> Values:
        """The chance of the upper bonus after each action. It is 0 where the rules forbid the action."""
        plain, nudged = (s.action_values(position).clip(min=0) for s in (self._plain, self._nudged))
        return np.asarray(((nudged - plain) / NUDGE).clip(0, 1).round(6))
