"""The solver as its users see it. Numba is imported only once something is computed."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from yahtzee_env.dice import N_HOLDS
from yahtzee_env.position import Position, Positions
from yahtzee_env.rules import Rules, RulesLike, as_rules
from yahtzee_env.solver import disk_cache
from yahtzee_env.states import Ints, Mask
from yahtzee_env.tables import forfeit_box, tables

Values = NDArray[np.float64]

TIE = 1e-9  # moves this close differ by rounding alone


class Solution:
    """Perfect play under one set of rules. `solve` makes it."""

    def __init__(self, rules: Rules, values: Values) -> None:
        self.rules = rules
        self._values = values  # [open boxes, bonus, upper total]: the points to come between turns

    @property
    def expected_score(self) -> float:
        """The mean score of perfect play from an empty card."""
        return float(self._values[-1, 0, 0])

    def action_values(self, position: Position | Iterable[Position]) -> Values:
        """The points still to come after each action, its own included; `-inf` where the rules forbid it.

        One position gives `[action]`, and several give `[position, action]`.
        """
        from yahtzee_env.solver.induction import move_values

        several = isinstance(position, Iterable)
        positions = Positions.of(self.rules, position if isinstance(position, Iterable) else [position])
        values = move_values(self.rules, self._values, positions.states)
        return values if several else values[0]

    def __repr__(self) -> str:
        return f"Solution({self.rules!r}, expected_score={self.expected_score:.4f})"


def solve(rules: RulesLike = "official", cache: bool = True) -> Solution:
    """Perfect play under these rules. With `cache`, the table is kept in the user's cache folder."""
    rules = as_rules(rules)
    values = disk_cache.read(rules, table_shape(rules)) if cache else None
    if values is None:
        from yahtzee_env.solver.induction import card_values

        values = card_values(rules, table_shape(rules))
        if cache:
            disk_cache.write(rules, values)
    return Solution(rules, values)


def this_turn_only(rules: Rules) -> Solution:
    """Values that count this turn's points and nothing after it."""
    return Solution(rules, np.zeros(table_shape(rules)))


def table_shape(rules: Rules) -> tuple[int, int, int]:
    return 2 ** len(rules.boxes), 2 if rules.yahtzee_bonus else 1, rules.upper_threshold + 1


def best_actions(values: Values, mask: Mask) -> Ints:
    """The best action that the mask offers in each row; among equals, the lowest."""
    offered = np.where(mask, values, -np.inf)
    best: Ints = (mask & (offered >= offered.max(axis=-1, keepdims=True) - TIE)).argmax(axis=-1)
    return best


def judged(positions: Positions, values: Values, actions: Ints) -> tuple[Ints, Values]:
    """What each action plays after any forfeit, and the expected points that this gives up."""
    rows, played, states = np.arange(len(values)), np.array(actions, np.int64), positions.states
    for row in np.flatnonzero(values[rows, played] == -np.inf):
        played[row] = N_HOLDS + forfeit_box(tables(positions.rules), states.open[row], states.roll[row])
    lost = values.max(axis=1) - values[rows, played]
    return played, np.where(lost > TIE, lost, 0.0)
