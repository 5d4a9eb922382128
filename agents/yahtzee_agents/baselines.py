"""The agents that learn nothing."""

import numpy as np

from yahtzee_agents.base import BaseAgent, Mode, pick
from yahtzee_env.dice import N_HOLDS
from yahtzee_env.luck import Draws
from yahtzee_env.position import Positions
from yahtzee_env.solver.solution import Solution, best_actions
from yahtzee_env.states import Ints, Mask


class RandomAgent(BaseAgent):
    """Plays each action on offer with the same chance."""

    mode = Mode(sampled=True)
    can_change_mask = True

    def choose(self, positions: Positions, offer: Mask | None, draws: Draws | None) -> Ints:
        return pick(np.zeros((len(positions), N_HOLDS + len(self.rules.boxes)), np.float32), offer, draws)


class BestMoveAgent(BaseAgent):
    """Plays the best move by a table of values: the whole game's (`optimal`) or one turn's (`greedy`)."""

    def __init__(self, solution: Solution) -> None:
        super().__init__(solution.rules)
        self.solution = solution

    def choose(self, positions: Positions, offer: Mask | None, draws: Draws | None) -> Ints:
        values = self.solution.action_values(positions)
        return best_actions(values, np.isfinite(values) if offer is None else offer)
