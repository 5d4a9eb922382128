"""The agents that learn nothing."""

import numpy as np

from yahtzee_agents.base import BaseAgent
from yahtzee_env.position import Positions
from yahtzee_env.solver.solution import Solution, best_actions
from yahtzee_env.states import Ints, Mask


class RandomAgent(BaseAgent):
    """Plays each action on offer with the same chance."""

    def act(self, positions: Positions, mask: Mask, rng: np.random.Generator) -> Ints:
        picks = rng.integers(mask.sum(axis=1))
        actions: Ints = (mask.cumsum(axis=1) > picks[:, None]).argmax(axis=1)
        return actions


class BestMoveAgent(BaseAgent):
    """Plays the best move by a table of values: the whole game's (`optimal`) or one turn's (`greedy`)."""

    def __init__(self, solution: Solution) -> None:
        super().__init__(solution.rules)
        self._solution = solution

    def act(self, positions: Positions, mask: Mask, rng: np.random.Generator) -> Ints:
        return best_actions(self._solution.action_values(positions), mask)
