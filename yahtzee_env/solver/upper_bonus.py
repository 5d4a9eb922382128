"""The chance that perfect play earns the upper bonus.

It is the slope of the expected score in the bonus's size: make the bonus a little larger, and the score
grows by that much times the chance. So a second solve gives it for every card.
"""

from yahtzee_env.solver import disk_cache
from yahtzee_env.solver.induction import card_values
from yahtzee_env.solver.sizes import table_shape
from yahtzee_env.solver.solution import Solution, Values, value_table

NUDGE = 1e-6  # too small to change a move, but for ties; large enough to leave six digits
KIND = disk_cache.Kind("bonus", "<f8")


def upper_bonus_chances(solution: Solution) -> Values:
    """The chance on every card between turns, in the shape of the value table. It is cached on disk."""
    rules = solution.rules
    chances = disk_cache.read(rules, table_shape(rules), KIND)
    if chances is None:
        nudged = card_values(rules, table_shape(rules), NUDGE)
        chances = ((nudged - value_table(solution)) / NUDGE).clip(0, 1).round(6)
        disk_cache.write(rules, chances, KIND)
    return chances
