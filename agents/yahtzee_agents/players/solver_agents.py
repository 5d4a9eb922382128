"""The agents that the solver plays for: `optimal`, `greedy`, `to-win` and `to-target`."""

from typing import Any

import numpy as np

from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.encoding.seeding import Draws
from yahtzee_env.encoding.states import Ints, Mask, action_masks
from yahtzee_env.encoding.tables import highest_score
from yahtzee_env.position import Positions
from yahtzee_env.rules import DEFAULT_TARGET, Rules
from yahtzee_env.solver.regret import best_actions
from yahtzee_env.solver.sizes import require_few_cards
from yahtzee_env.solver.solution import Solution, solve

EQUAL_CHANCES = 1e-13  # they differ by rounding alone: a turn's fifteen dice make no chance under 2e-12


class BestMoveAgent(BaseAgent):
    """Plays the best move by a solution: the whole game's for `optimal`, or one turn's for `greedy`."""

    def __init__(self, solution: Solution) -> None:
        super().__init__(solution.rules)
        self.solution = solution

    def choose(self, positions: Positions, mask: Mask | None, draws: Draws | None) -> Ints:
        values = self.solution.action_values(positions)
        return best_actions(values, np.isfinite(values) if mask is None else mask)


class ToWinAgent(BestMoveAgent):
    """Plays for the best chance of winning, and among equal chances, for points. Alone, it is `optimal`."""

    @classmethod
    def under_rules(cls, rules: Rules) -> "ToWinAgent":
        require_few_cards(rules, "to-win")  # before the solve, which would be long
        return cls(solve(rules))

    def choose(self, positions: Positions, mask: Mask | None, draws: Draws | None) -> Ints:
        if positions.standings is not None and positions.standings.players > 1:
            from yahtzee_env.solver.chances import win_chances

            chances = win_chances(self.rules, positions.states, positions.standings)
            allowed = np.ones(chances.shape, bool) if mask is None else mask
            best = np.where(allowed, chances, -np.inf).max(axis=1, keepdims=True)
            mask = allowed & (chances >= best - EQUAL_CHANCES)
        return super().choose(positions, mask, draws)


class ToTargetAgent(BaseAgent):
    """Plays for the best chance of reaching its target, and among equal chances, for points."""

    target: int = DEFAULT_TARGET
    _solution: Any = None

    def choose(self, positions: Positions, mask: Mask | None, draws: Draws | None) -> Ints:
        needed = positions.points_needed(self.name)
        target = max(self.target, int(needed.max(initial=0)))  # an environment's may be higher than its own
        if self._solution is None or not target <= self._solution.target <= highest_score(self.rules):
            self._solution = solve(self.rules, target=target)
        legal = action_masks(self.rules, positions.states) if mask is None else mask
        actions: Ints = self._solution.best_actions(positions, self._solution.target - needed, legal)
        return actions
