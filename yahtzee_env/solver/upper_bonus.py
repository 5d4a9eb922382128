"""The chance that perfect play earns the upper bonus.

It is the slope of the expected score in the bonus's size: make the bonus a little larger, and the score
grows by that much times the chance. So a second solve gives it for every card.
"""

import numpy as np

from yahtzee_env.solver.induction import card_values
from yahtzee_env.solver.sizes import table_shape
from yahtzee_env.solver.solution import Solution, Values, value_table

NUDGE = 1e-6  # too small to change a move, but for ties; large enough to leave six digits


def upper_bonus_chances(solution: Solution) -> Values:
    """The chance on every card between turns, in the shape of the value table. It takes a solve."""
    nudged = card_values(solution.rules, table_shape(solution.rules), NUDGE)
    return np.asarray(((nudged - value_table(solution)) / NUDGE).clip(0, 1).round(6))
