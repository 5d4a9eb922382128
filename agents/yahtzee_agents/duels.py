"""Two agents against each other, in pairs of games that keep each seat's dice and swap the agents."""

import math
from collections.abc import Callable
from typing import TypedDict

import numpy as np

from yahtzee_agents.playing import CHUNK, MAX_GAMES
from yahtzee_env.base_agent import BaseAgent
from yahtzee_env.batch import Batch
from yahtzee_env.errors import whole_number
from yahtzee_env.luck import Purpose, branches, seed_key
from yahtzee_env.match import play_turn, seat_two


class Duel(TypedDict):
    """Shares are the first agent's, and lists have an item for each. Errors are over the pairs."""

    rules: str
    seed: int
    games: int
    modes: list[str]
    win_share: float  # ties count half
    win_share_error: float | None
    tie_rate: float
    tie_rate_error: float | None
    mean_scores: list[float]
    mean_score_errors: list[float | None]
    illegal_moves: list[int]


def duel(
    first: BaseAgent,
    second: BaseAgent,
    games: int,
    seed: int,
    purpose: Purpose = Purpose.EVALUATION,
    progress: Callable[[float], None] = lambda share: None,
) -> Duel:
    """An odd number of games is rounded up, to whole pairs."""
    pairs, key = (whole_number("games", games, 1, MAX_GAMES) + 1) // 2, seed_key(seed, purpose)
    sums, squares, illegal_moves = np.zeros(4), np.zeros(4), [0, 0]
    for start in range(0, pairs, CHUNK):
        keys = branches(key, start, min(start + CHUNK, pairs))
        players, seats = [Batch(first.rules, 2 * len(keys)) for _ in range(2)], np.repeat([0, 1], len(keys))
        for batch in players:
            batch.seed(np.tile(keys, 2))
        seat_two(players, np.arange(len(seats)), seats)
        for seat in (0, 1) * len(first.rules.boxes):
            for player, agent in enumerate((first, second)):
                seated = np.flatnonzero(players[player].games.seat == seat)
                illegal_moves[player] += play_turn(players, player, agent, seated)
        ours, theirs = (batch.games.total.reshape(2, -1) for batch in players)
        by_pair = np.mean([(1 + np.sign(ours - theirs)) / 2, ours == theirs, ours, theirs], axis=1)
        sums, squares = sums + by_pair.sum(axis=1), squares + (by_pair**2).sum(axis=1)
        progress((start + len(keys)) / pairs)
    means = (sums / pairs).tolist()
    variances = np.maximum(squares / pairs - np.square(means), 0)
    errors = [math.sqrt(variance / (pairs - 1)) if pairs > 1 else None for variance in variances]
    return {
        "rules": str(first.rules),
        "seed": seed,
        "games": 2 * pairs,
        "modes": [first.mode_name, second.mode_name],
        "win_share": means[0],
        "win_share_error": errors[0],
        "tie_rate": means[1],
        "tie_rate_error": errors[1],
        "mean_scores": means[2:],
        "mean_score_errors": errors[2:],
        "illegal_moves": illegal_moves,
    }
