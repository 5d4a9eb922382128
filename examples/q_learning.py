"""Tabular Q-learning on `mini`, whose three boxes leave few enough positions for a table.

python examples/q_learning.py [GAMES]
"""

import sys
from collections import defaultdict
from typing import Any

import gymnasium
import numpy as np

from yahtzee_agents import evaluate
from yahtzee_env import Position

GAMES = int(sys.argv[1]) if sys.argv[1:] else 300_000

env: Any = gymnasium.make("yahtzee_env:Yahtzee-v0", rules="mini")
rng = np.random.default_rng(0)


def new_row() -> Any:
    return np.zeros(env.action_space.n)


q: dict[Position, Any] = defaultdict(new_row)
visits: dict[Position, Any] = defaultdict(new_row)

env.reset(seed=0)
for game in range(GAMES):
    epsilon, over = 1 - game / GAMES, False
    _, info = env.reset()
    position, offer = env.position, info["action_mask"].nonzero()[0]
    while not over:
        row = q[position]
        action = offer[rng.integers(len(offer)) if rng.random() < epsilon else row[offer].argmax()]
        visits[position][action] += 1
        rate = visits[position][action] ** -0.7
        _, reward, over, _, info = env.step(action)
        position, offer = env.position, info["action_mask"].nonzero()[0]
        row[action] += rate * (reward + (0 if over else q[position][offer].max()) - row[action])


def agent(position: Position) -> int:
    return max(position.legal_actions(), key=lambda action: q[position][action])


result = evaluate(agent, rules="mini", exact=True)
print(f"{result['expected_score']:.2f} +/- 0 of {result['optimal_score']:.2f}", end=", ")
print(f"with {result['illegal_moves']:g} illegal moves")
