"""Where dice come from: a pure function of the seed, slot, game, seat, turn and roll.

A key is a 64-bit number. Keys form a tree: a seed has a key for each slot of a batch, a slot has one for
each of its games, and a game has one for each roll. `branch` takes one step down the tree. The same source
runs on Python ints, on uint64 arrays and, compiled, in the batch.
"""

from enum import IntEnum
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from yahtzee_env.dice import drawn_faces
from yahtzee_env.errors import whole_number
from yahtzee_env.rules import Rules

Key = TypeVar("Key", int, np.uint64, NDArray[np.uint64])
Draws = NDArray[np.float64]  # uniform in [0, 1)
Counts = int | NDArray[np.integer]  # one for all games, or one for each

DRAWS_A_SEAT = 256  # room for every roll of the largest card
FIRST_MOVE_DRAW = 2**32  # where agents' random numbers begin, far past any seat's dice


class Purpose(IntEnum):
    """Each purpose has dice of its own, so no agent is measured on games that trained or chose it."""

    ENVIRONMENT = 0
    EVALUATION = 1
    VALIDATION = 2
    DATASET = 3  # gives each recorded game a seed for the environment
    PROBLEMS = 4  # for training language models


def seed_key(seed: int | None, purpose: Purpose = Purpose.ENVIRONMENT) -> int:
    """The root of a seed's tree. With no seed, it comes from the system's randomness."""
    entropy = None if seed is None else whole_number("seed", seed, 0)
    return int(np.random.SeedSequence(entropy, spawn_key=[purpose]).generate_state(1, np.uint64)[0])


def branch(key: Key, index: Key) -> Key:
    """A key's child: output `index` of SplitMix64 (Steele, Lea and Flood, 2014) started at the key."""
    x = (key + 0x9E3779B97F4A7C15 + index * 0x9E3779B97F4A7C15) & 0xFFFFFFFFFFFFFFFF
    x = ((x ^ (x >> 30)) * 0xBF58476D1CE4E5B9) & 0xFFFFFFFFFFFFFFFF
    x = ((x ^ (x >> 27)) * 0x94D049BB133111EB) & 0xFFFFFFFFFFFFFFFF
    return x ^ (x >> 31)  # type: ignore[return-value]  # NumPy's stubs take these shifts for signed


def branches(key: int, start: int, stop: int) -> NDArray[np.uint64]:
    """A key's children from `start` up to `stop`."""
    return branch(np.array([key], np.uint64), np.arange(start, stop, dtype=np.uint64))


def first_game_key(seed: int, purpose: Purpose = Purpose.ENVIRONMENT) -> int:
    """The key of the first game that a seed gives: game 0 of slot 0."""
    return branch(branch(seed_key(seed, purpose), 0), 0)


def faces(rules: Rules, game_key: int, turn: int, roll: int, seat: int = 0) -> tuple[int, ...]:
    """A face for every die, in one roll of a turn. Both count from 0. Rolling k dice takes the first k."""
    return drawn_faces(branch(game_key, seat * DRAWS_A_SEAT + turn * rules.rolls + roll), rules.dice)


def move_draws(
    rules: Rules, game_keys: NDArray[np.uint64], turn: Counts, rolls_left: Counts, seat: Counts = 0
) -> Draws:
    """A uniform number for each game's next move, for agents that sample. It is independent of the dice."""
    number = FIRST_MOVE_DRAW + seat * DRAWS_A_SEAT + np.asarray(turn, np.int64) * rules.rolls + rolls_left
    return (branch(game_keys, np.atleast_1d(number).astype(np.uint64)) >> 11) / 2**53  # a float's 53 bits
