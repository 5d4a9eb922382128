"""The agents that the solver plays for: `optimal`, `greedy`, `to-win` and `to-target`."""

import numpy as np

from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.encoding.seeding import Draws
from yahtzee_env.encoding.states import Ints, Mask, action_masks
from yahtzee_env.goals import DEFAULT_TARGET, Goal, Target, Win
from yahtzee_env.position import Positions
from yahtzee_env.solver.judges import judge_for
from yahtzee_env.solver.regret import best_actions
from yahtzee_env.solver.solution import Solution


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

    watches_rivals = True

    def choose(self, positions: Positions, mask: Mask | None, draws: Draws | None) -> Ints:
        return (
            _best_for(Win(), positions, mask) if positions.rivals else super().choose(positions, mask, draws)
        )


class ToTargetAgent(BaseAgent):
    """Plays perfectly for its goal, and among equal moves, for points."""

    goal: Goal = Target(DEFAULT_TARGET)

    def choose(self, positions: Positions, mask: Mask | None, draws: Draws | None) -> Ints:
        self.known_totals(positions.totals)
        return _best_for(self.goal, positions, mask)


def _best_for(goal: Goal, positions: Positions, mask: Mask | None) -> Ints:
    allowed = action_masks(positions.rules, positions.states) if mask is None else mask
    return judge_for(positions.rules, goal).assess(positions).best_actions(allowed)
