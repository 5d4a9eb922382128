"""The single environment and the batch, beside pyhtzee. All play random legal moves.

The interpreter limits the single environment, which compiles nothing so that it starts quickly.
Making its three new arrays takes the most, then choosing the move, and hashing the dice.
Copying limits the batch: writing the observations and masks, 1.5 MB, takes about half of a step.
Each call also has a fixed cost in Python, of which a small batch pays more.
"""

import random
import time
from collections.abc import Iterator
from functools import partial

import gymnasium
import numpy as np
from pyhtzee import Pyhtzee

from benchmarks.measuring import Row, interleaved, require, speed_row
from yahtzee_agents import load

ID = "yahtzee_env:Yahtzee-v0"


def pyhtzee_speed(games: int) -> float:
    steps, began = 0, time.perf_counter()
    for seed in range(1, games + 1):
        game = Pyhtzee(seed)
        while not game.is_finished():
            game.take_action(game.sample_action())
            steps += 1
    return steps / (time.perf_counter() - began)


def single_speed(games: int) -> float:
    """Resets and the choice of moves count, as they do for the peer."""
    env, choose = gymnasium.make(ID), random.Random(0).choice
    env.reset(seed=0)
    steps, rewards, scores, began = 0, 0.0, 0, time.perf_counter()
    for _ in range(games):
        info, over = env.reset()[1], False
        while not over:
            _, reward, over, _, info = env.step(choose(info["action_mask"].nonzero()[0]))
            rewards += reward  # type: ignore[operator]
            steps += 1
        scores += info["score"]
    elapsed = time.perf_counter() - began
    require(rewards == scores > 0, "the rewards do not sum to the scores")
    return steps / elapsed


def batch_speed(size: int, steps: int) -> float:
    """The time in `step` alone, with its observations, masks and autoresets."""
    env, agent, rng = gymnasium.make_vec(ID, size), load("random"), np.random.default_rng(0)
    _, info = env.reset(seed=0)
    elapsed, totals = 0.0, np.zeros(size)
    for _ in range(steps):
        actions = agent.act(env.positions, info["action_mask"], rng.random(size))  # type: ignore[attr-defined]
        began = time.perf_counter()
        _, rewards, ended, _, info = env.step(actions)
        elapsed += time.perf_counter() - began
        totals += rewards
        require((totals == info["score"]).all() and not info["illegal_action"].any(), "a game went astray")
        totals[ended] = 0
    return size * steps / elapsed


def rows(tiny: bool) -> Iterator[Row]:
    games, steps, repeats = (5, 40, 1) if tiny else (1000, 200, 9)
    batch_speed(8, 2)  # compiles
    measures = [
        partial(pyhtzee_speed, games),
        partial(single_speed, games),
        partial(batch_speed, 4096, steps),
    ]
    peer, single, batch = interleaved(measures, repeats)
    yield speed_row("Single environment, steps/s (pyhtzee)", single, peer)
    yield speed_row("Batch of 4,096, steps/s (pyhtzee)", batch, peer)

    sizes = (10, 100) if tiny else (1000, 10_000, 100_000)
    speeds = interleaved([partial(batch_speed, size, steps // 2) for size in sizes], min(repeats, 5))
    for size, speed in zip(sizes, speeds, strict=True):
        yield Row(f"Batch of {size:,}, ns a step", f"{1e9 / speed:.0f}")
