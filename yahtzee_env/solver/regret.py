"""The best move and each move's regret, from the values that `Solution.action_values` gives.

A move's regret is the expected points that it gives up against the best move.
"""

import numpy as np
from numpy.typing import NDArray

from yahtzee_env.encoding.states import Ints, Mask

Values = NDArray[np.float64]

TIE = 1e-9  # moves whose values are this close differ by rounding alone


def best_actions(values: Values, mask: Mask) -> Ints:
    """The best action that the mask allows in each row. Among equals, it is the lowest."""
    allowed = np.where(mask, values, -np.inf)
    best: Ints = (mask & (allowed >= allowed.max(axis=-1, keepdims=True) - TIE)).argmax(axis=-1)
    return best


def regrets(values: Values, actions: Ints) -> Values:
    """The regret of one legal action in each row of `values[position, action]`."""
    lost = values.max(axis=1) - values[np.arange(len(values)), actions]
    return np.where(lost > TIE, lost, 0.0)
