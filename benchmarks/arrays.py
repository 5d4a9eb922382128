"""`ArrayGame` in NumPy beside `Position.sample`, and in JAX. All play random legal moves.

NumPy is limited by a pass over memory for each operation. Finding every game's forfeit, which cannot be
skipped without a branch, takes about a fifth of a step. On a GPU, JAX gets a million games.
"""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import jax
import numpy as np

from benchmarks.measuring import Row, interleaved, require, seconds, speed_row
from yahtzee_env import ArrayGame, Card, Position

RANDOM_SCORES = (40, 53)  # random legal moves average 46.6


def position_speed(steps: int) -> float:
    """The time in `sample` alone, which makes no observation."""
    rng = np.random.default_rng(0)
    position = first = Position.of(Card.of(), "12346")
    elapsed = 0.0
    for _ in range(steps):
        action = int(rng.choice(position.legal_actions()))
        began = time.perf_counter()
        position = position.sample(action, rng)[1] or first
        elapsed += time.perf_counter() - began
    return steps / elapsed


def numpy_speed(games: int, steps: int) -> float:
    """The time in the draws, `step` and `observe` alone."""
    game = ArrayGame(autoreset=True)
    rng = np.random.default_rng(0)
    state = game.init(rng.integers(game.n_draws, size=games))
    _, masks = game.observe(state)
    elapsed = 0.0
    scores = []
    for _ in range(steps):
        actions = (rng.random(masks.shape) * masks).argmax(axis=1)
        totals = state.total
        began = time.perf_counter()
        state, rewards, done = game.step(state, actions, rng.integers(game.n_draws, size=games))
        _, masks = game.observe(state)
        elapsed += time.perf_counter() - began
        scores += (totals + rewards)[done].tolist()
    require_random_score(float(np.mean(scores)))
    return games * steps / elapsed


def jax_speed(games: int, steps: int) -> float:
    """One compiled call, with the choice of moves. The features are summed, or they would not be computed."""
    game = ArrayGame(backend="jax", autoreset=True)

    def move(state: Any, key: Any) -> Any:
        for_moves, for_dice = jax.random.split(key)
        observations, masks = game.observe(state)
        counts = masks.cumsum(axis=1)
        actions = (counts <= jax.random.uniform(for_moves, (games, 1)) * counts[:, -1:]).sum(axis=1)
        draws = jax.random.randint(for_dice, (games,), 0, game.n_draws)
        following, rewards, done = game.step(state, actions, draws)
        return following, (((state.total + rewards) * done).sum(), done.sum(), observations.sum())

    first = game.init(jax.random.randint(jax.random.key(0), (games,), 0, game.n_draws))
    play = jax.jit(lambda state: jax.lax.scan(move, state, jax.random.split(jax.random.key(1), steps))[1])
    points, ended, _ = play(first)  # compiles
    require_random_score(float(points.sum() / ended.sum()))
    return games * steps / seconds(lambda: jax.block_until_ready(play(first)))


def require_random_score(mean: float) -> None:
    require(RANDOM_SCORES[0] < mean < RANDOM_SCORES[1], f"random moves averaged {mean} points")


def rows(tiny: bool) -> Iterator[Row]:
    games, steps, repeats = (256, 50, 1) if tiny else (4096, 200, 9)
    measures = [partial(position_speed, 20 * steps), partial(numpy_speed, games, steps)]
    peer, ours = interleaved(measures, repeats)
    yield speed_row(f"ArrayGame in NumPy, {games:,} games, steps/s (Position.sample)", ours, peer)
    device = jax.default_backend()
    games = games if tiny or device == "cpu" else 2**20
    yield Row(
        f"ArrayGame in JAX on the {device}, {games:,} games, steps/s", f"{jax_speed(games, steps):,.0f}"
    )
