"""`optimal` and `greedy`."""

import numpy as np

from yahtzee_env.base_agent import BaseAgent
from yahtzee_env.luck import Draws
from yahtzee_env.position import Positions
from yahtzee_env.solver.solution import Solution, best_actions
from yahtzee_env.states import Ints, Mask


class BestMoveAgent(BaseAgent):
    """Plays the best move by a table of values: the whole game's (`optimal`) or one turn's (`greedy`)."""

    def __init__(self, solution: Solution) -> None:
        super().__init__(solution.rules)
        self.solution = solution

    def choose(self, positions: Positions, offer: Mask | None, draws: Draws | None) -> Ints:
        values = self.solution.action_values(positions)
        return best_actions(values, np.isfinite(values) if offer is None else offer)
