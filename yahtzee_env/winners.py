"""Who won: the highest total wins, and equal totals tie.

`totals` has each seat's final score in its last axis, so one call can settle one game or many.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_PLAYERS = 8


def is_winner(totals: ArrayLike) -> NDArray[np.bool_]:
    """Whether each seat won or tied for the win."""
    return np.asarray(np.equal(totals, np.max(totals, axis=-1, keepdims=True)))


def winning_seats(totals: ArrayLike) -> list[int]:
    """The seats that won one game: one, or several that tied."""
    return np.flatnonzero(is_winner(totals)).tolist()


def win_shares(totals: ArrayLike) -> NDArray[np.float64]:
    """Each seat's share of the win: 1 for a lone winner, and equal parts for those who tie."""
    won = is_winner(totals)
    return np.asarray(won / won.sum(axis=-1, keepdims=True))


def zero_sum_outcomes(totals: ArrayLike) -> NDArray[np.float64]:
    """Win shares scaled so that a lone winner has 1 and a game's seats sum to 0. A lone player has 0."""
    won = is_winner(totals)
    players = won.shape[-1]
    winners = won.sum(axis=-1, keepdims=True)
    return np.asarray((players * won - winners) / (winners * max(players - 1, 1)))
