"""A judge for each goal: it knows what every move is worth, with perfect play for that goal after it.

To add one, subclass `Judge`, define `values`, and list the class in `JUDGES`.
"""

from abc import ABC, abstractmethod
from functools import lru_cache
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

import numpy as np

from yahtzee_env.encoding.states import Ints, Mask
from yahtzee_env.goals import Goal, Points, Target, Win
from yahtzee_env.position import Positions
from yahtzee_env.rules import Rules
from yahtzee_env.solver import solve
from yahtzee_env.solver.regret import TIE, Values, best_actions, regrets
from yahtzee_env.solver.sizes import require_few_cards
from yahtzee_env.solver.solution import Solution

if TYPE_CHECKING:
    from yahtzee_env.solver.target import TargetSolution

GoalT = TypeVar("GoalT", bound=Goal, covariant=True)


class Judge(ABC, Generic[GoalT]):
    """Perfect play for one goal, under one set of rules. `solution` is perfect play for points."""

    def __init__(self, rules: Rules, goal: GoalT) -> None:
        self.rules = rules
        self.goal = goal
        self.solution = solution_for(rules)

    @abstractmethod
    def values(self, positions: Positions, points: Values) -> Values:
        """The goal's figure for the whole game after each action, as [position, action].

        It is `-inf` where the rules forbid the action. `positions.totals` has the scores so far, and
        `points` has the expected points to come after each action, with perfect play for points.
        """

    def as_good_as(self, best: Values) -> Values:
        """The lowest value that differs from the best by rounding alone."""
        return best - TIE

    def assess(self, positions: Positions) -> "Assessment":
        points = self.solution.action_values(positions)
        return Assessment(self, points, self.values(positions, points))


class Assessment(NamedTuple):
    """A judge's view of every move in some positions. The arrays are [position, action]."""

    judge: Judge[Goal]
    points: Values  # still to come, with perfect play for points
    values: Values  # the goal's figure

    def best_actions(self, mask: Mask) -> Ints:
        """The best action for the goal in each mask. Among equals, it is the best for points."""
        allowed = np.where(mask, self.values, -np.inf)
        is_best = allowed >= self.judge.as_good_as(allowed.max(axis=1, keepdims=True))
        return best_actions(self.points, mask & is_best)

    def regrets(self, actions: Ints) -> Values:
        """The expected points that one legal action in each position gives up."""
        return regrets(self.points, actions)

    def goal_regrets(self, actions: Ints) -> Values:
        """How much of the goal's figure one legal action in each position gives up."""
        best = self.values.max(axis=1)
        played = self.values[np.arange(len(best)), actions]
        return np.where(played >= self.judge.as_good_as(best), 0.0, best - played)


class PointsJudge(Judge[Points]):
    def values(self, positions: Positions, points: Values) -> Values:
        return points if positions.totals is None else positions.totals[:, None] + points


class TargetJudge(Judge[Target]):
    def __init__(self, rules: Rules, goal: Target) -> None:
        _solution_for_target(rules, goal.score)  # first, since it refuses a table that cannot fit
        super().__init__(rules, goal)

    def values(self, positions: Positions, points: Values) -> Values:
        assert positions.totals is not None
        return _solution_for_target(self.rules, self.goal.score).action_chances(positions, positions.totals)

    def as_good_as(self, best: Values) -> Values:
        return best * (1 - 2e-7)  # the table's float32 can set equal chances this far apart


class WinJudge(Judge[Win]):
    """Its chances are estimates, which take the rivals to play perfectly for points."""

    def __init__(self, rules: Rules, goal: Win) -> None:
        require_few_cards(rules, "Playing to win")  # before the solve, which would be long
        super().__init__(rules, goal)

    def values(self, positions: Positions, points: Values) -> Values:
        from yahtzee_env.solver.chances import win_chances  # it imports Numba

        assert positions.standings is not None
        return win_chances(self.rules, positions.states, positions.standings)

    def as_good_as(self, best: Values) -> Values:
        return best - 1e-13  # a turn's fifteen dice make no chance under 2e-12


JUDGES: dict[type[Goal], type[Judge[Goal]]] = {Points: PointsJudge, Target: TargetJudge, Win: WinJudge}


def judge_for(rules: Rules, goal: Goal) -> Judge[Goal]:
    return JUDGES[type(goal)](rules, goal)


@lru_cache(maxsize=16)
def solution_for(rules: Rules) -> Solution:
    """The solution for points, kept in memory, since judges are made again and again."""
    return solve(rules)


@lru_cache(maxsize=2)
def _solution_for_target(rules: Rules, target: int) -> "TargetSolution":
    return solve(rules, target=target)
