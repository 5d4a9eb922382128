"""Tabular Q-learning on `mini`, whose three boxes leave few enough positions for a table.

python examples/q_learning.py [GAMES] [--seed N] [--out FOLDER]
"""

import argparse
from collections import defaultdict
from typing import Any

import gymnasium
import numpy as np

from yahtzee_agents import Recorder, evaluate
from yahtzee_env import Position

parser = argparse.ArgumentParser(
    description="Learn a table of action values, and record its curves and score."
)
parser.add_argument("games", nargs="?", type=int, default=300_000, help="The games to learn from.")
parser.add_argument("--seed", type=int, default=0, help="The seed of the learner and the dice.")
parser.add_argument("--out", help="The run's folder. The default is runs/q-learning-SEED.")
args = parser.parse_args()
folder = args.out or f"runs/q-learning-{args.seed}"

env: Any = gymnasium.make("yahtzee_env:Yahtzee-v0", rules="mini")
rng = np.random.default_rng(args.seed)


def new_row() -> Any:
    return np.zeros(env.action_space.n)


q: dict[Position, Any] = defaultdict(new_row)
visits: dict[Position, Any] = defaultdict(new_row)


def agent(position: Position) -> int:
    return max(position.legal_actions(), key=lambda action: q[position][action])


env.reset(seed=args.seed)
validate_after = {args.games * tenth // 10 for tenth in range(1, 11)}
steps = 0

with Recorder(folder, rules="mini", seed=args.seed, config={"games": args.games}) as run:
    for game in range(args.games):
        epsilon = 1 - game / args.games
        over = False
        _, info = env.reset()
        position, legal = env.position, info["action_mask"].nonzero()[0]
        while not over:
            row = q[position]
            action = legal[rng.integers(len(legal)) if rng.random() < epsilon else row[legal].argmax()]
            visits[position][action] += 1
            rate = visits[position][action] ** -0.7
            _, reward, over, _, info = env.step(action)
            position, legal = env.position, info["action_mask"].nonzero()[0]
            row[action] += rate * (reward + (0 if over else q[position][legal].max()) - row[action])
            steps += 1
        if game + 1 in validate_after:
            run.validate(agent, steps=steps)
    run.finish(agent)

result = evaluate(agent, rules="mini", exact=True)
print(f"{result['expected_score']:.2f} +/- 0 of {result['optimal_score']:.2f}", end=", ")
print(f"with {result['illegal_moves']:g} illegal moves")
