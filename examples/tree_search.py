"""Expectimax on `Position`, to the end of the turn, with a rough guess at what filling each box gives up.

python examples/tree_search.py [GAMES]
yahtzee watch examples/tree_search.py:agent
"""

import sys
from functools import lru_cache

import numpy as np

from yahtzee_agents import evaluate
from yahtzee_env import Position

N_HOLDS = 32
PAR = (2, 5, 8, 11, 14, 17, 19, 11, 18, 24, 25, 14, 22)  # a middling entry in each box, in card order

rng = np.random.default_rng(0)
worth_of_keep: dict[tuple[str, int], float] = {}  # rolls that share a keep share its outcomes


def action_value(position: Position, action: int) -> float:
    if action >= N_HOLDS:
        points, _ = position.sample(action, rng)  # a box's points are certain; only the next roll is not
        return points - PAR[action - N_HOLDS]
    key = position.format_move(action), position.rolls_left
    if key not in worth_of_keep:
        worth_of_keep[key] = sum(odds * value(after) for odds, _, after in position.outcomes(action) if after)
    return worth_of_keep[key]


@lru_cache(maxsize=1000)
def value(position: Position) -> float:
    return max(action_value(position, action) for action in position.legal_actions())


def agent(position: Position) -> int:
    worth_of_keep.clear()  # the card may have changed
    return max(position.legal_actions(), key=lambda action: action_value(position, action))


if __name__ == "__main__":
    result = evaluate(agent, games=int(sys.argv[1]) if sys.argv[1:] else 100)
    print(f"{result['expected_score']:.2f} +/- {result['expected_score_error']:.2f}", end=" ")
    print(f"of {result['optimal_score']:.2f}, with {result['illegal_moves']} illegal moves")
