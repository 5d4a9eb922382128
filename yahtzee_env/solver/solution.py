"""Perfect play for points. Numba is imported only once something is computed."""

import math
from collections.abc import Iterable

import numpy as np

from yahtzee_env.card import Card
from yahtzee_env.encoding.arrays import Array
from yahtzee_env.encoding.states import action_masks
from yahtzee_env.errors import InputError
from yahtzee_env.position import Position, Positions, card_numbers
from yahtzee_env.rules import Rules
from yahtzee_env.solver import disk_cache
from yahtzee_env.solver.regret import Values as Values
from yahtzee_env.solver.regret import best_actions
from yahtzee_env.solver.sizes import table_shape
from yahtzee_env.support.memory import require_memory


class Solution:
    """Perfect solitaire play under one set of rules, which gives the value of any move. `solve` makes it."""

    def __init__(self, rules: Rules, values: Values) -> None:
        self.rules = rules
        values.flags.writeable = False  # as a cached table is, so that Numba compiles each kernel once
        self._values = values  # the value table: the points to come on each card, between turns

    @property
    def expected_score(self) -> float:
        """The mean score of perfect play from an empty card."""
        return float(self._values[-1, 0, 0])

    def action_values(self, position: Position | Iterable[Position]) -> Values:
        """The expected points still to come after each action, its own included, under perfect play.

        Args:
            position: One position, a list of them, or a batch's `positions`.

        Returns:
            An array of shape `[action]` for one position, or `[position, action]` for several. An action
                that the rules forbid has `-inf`.
        """
        from yahtzee_env.solver.induction import move_values

        values = move_values(self.rules, self._values, Positions.one_or_many(self.rules, position).states)
        return values[0] if isinstance(position, Position) else values

    def best_action(self, position: Position | Iterable[Position]) -> Array:
        """The action with the highest value among those in the default mask. Of equals, it is the lowest.

        Args:
            position: One position, a list of them, or a batch's `positions`.

        Returns:
            An action, or an array of them for several positions. A finished game gets 0, as in its mask.
        """
        positions = Positions.one_or_many(self.rules, position)
        actions = best_actions(self.action_values(positions), action_masks(self.rules, positions.states))
        return int(actions[0]) if isinstance(position, Position) else actions

    def value(self, x: Position | Iterable[Position] | Card) -> Array:
        """The expected points still to come under perfect play. That is 0 once the card is full.

        Args:
            x: One position, a list of them, a batch's `positions`, or a card before its next first roll.

        Returns:
            A number, or an array for several positions.
        """
        if isinstance(x, Card):
            if x.rules != self.rules:
                raise InputError(f"This card is under {x.rules}, not {self.rules}. Use the same rules.")
            open_, upper, bonus = card_numbers(x)
            return float(self._values[open_, bonus, upper])
        values = self.action_values(x).max(axis=-1, initial=0.0)
        return float(values) if isinstance(x, Position) else values

    def __repr__(self) -> str:
        return f"Solution({self.rules!r}, expected_score={self.expected_score:.4f})"


def solve_for_points(rules: Rules, cache: bool = True) -> Solution:
    """The solution with the highest expected score. With `cache`, its table is kept on disk."""
    values = disk_cache.read(rules, table_shape(rules)) if cache else None
    if values is None:
        from yahtzee_env.solver.induction import card_values

        require_memory(8 * math.prod(table_shape(rules)), f"Solving {rules}", "Choose a smaller card.")
        values = card_values(rules, table_shape(rules))
        if cache:
            disk_cache.write(rules, values)
    return Solution(rules, values)


def value_table(solution: Solution) -> Values:
    """The points to come on every card, between turns, as [open boxes, Yahtzee bonus, upper total]."""
    return solution._values


def this_turn_only(rules: Rules) -> Solution:
    """A solution whose values count this turn's points and nothing after it, as `greedy` does."""
    return Solution(rules, np.zeros(table_shape(rules)))
