"""`to-win`: the best chance of winning, and among equal chances, the most points."""

import numpy as np

from yahtzee_agents.baselines import BestMoveAgent
from yahtzee_env.luck import Draws
from yahtzee_env.position import Positions
from yahtzee_env.states import Ints, Mask

EQUAL_CHANCES = 1e-13  # they differ by rounding alone: a turn's fifteen dice make no chance under 2e-12


class ToWinAgent(BestMoveAgent):
    """Alone, it is `optimal`."""

    def choose(self, positions: Positions, offer: Mask | None, draws: Draws | None) -> Ints:
        if positions.standings is not None and positions.standings.players > 1:
            from yahtzee_env.solver.chances import win_chances

            chances = win_chances(self.rules, positions.states, positions.standings)
            offered = np.ones(chances.shape, bool) if offer is None else offer
            best = np.where(offered, chances, -np.inf).max(axis=1, keepdims=True)
            offer = offered & (chances >= best - EQUAL_CHANCES)
        return super().choose(positions, offer, draws)
