"""The one generator of played games, with every move judged by the solver."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yahtzee_env.agent import Agent
from yahtzee_env.batch import Batch
from yahtzee_env.dice import N_HOLDS
from yahtzee_env.luck import ROLLS_A_TURN, branches
from yahtzee_env.solver.solution import Solution, regrets
from yahtzee_env.states import Ints
from yahtzee_env.tables import forfeit_box, tables

CHUNK = 4096  # games at a time, so that memory does not grow with their number


class Played(NamedTuple):
    """Finished games. A turn has up to three moves; `[game, turn, rolls left]` names each."""

    scores: Ints  # [game]
    entries: NDArray[np.int16]  # [game, box]
    yahtzee_bonuses: Ints  # [game]
    actions: NDArray[np.int8]  # [game, turn, rolls left], after any forfeit; -1 where no move was made
    regrets: NDArray[np.float64]  # [game, turn, rolls left]
    illegal_moves: int


def play(agent: Agent, solution: Solution, games: int, key: int) -> Iterator[Played]:
    """Games 0 to `games - 1` of a seed's key, in chunks. Game n is the first game of slot n."""
    for first in range(0, games, CHUNK):
        keys = branches(key, first, min(first + CHUNK, games))
        yield _play_chunk(agent, solution, keys, np.random.default_rng([key, first]))


def _play_chunk(
    agent: Agent, solution: Solution, keys: NDArray[np.uint64], rng: np.random.Generator
) -> Played:
    batch, t = Batch(solution.rules, len(keys)), tables(solution.rules)
    batch.seed(keys)
    batch.reset(np.arange(batch.size))
    shape = (batch.size, len(solution.rules.boxes), ROLLS_A_TURN)
    moves, lost, illegal_moves = np.full(shape, -1, np.int8), np.zeros(shape), 0
    actions = np.zeros(batch.size, np.int64)
    while len(which := np.flatnonzero(batch.playing)):
        positions = batch.positions(which)
        states = positions.states
        actions[which] = agent.act(positions, batch.masks(which=which), rng)
        _, illegal = batch.step(actions)
        played = actions[which]
        for row in np.flatnonzero(illegal[which]):
            played[row] = N_HOLDS + forfeit_box(t, states.open[row], states.roll[row])
            illegal_moves += 1
        where = (which, t.turn[states.open], states.rolls_left)
        moves[where], lost[where] = played, regrets(solution.action_values(positions), played)
    return Played(
        batch.games.total, batch.games.entries, batch.games.yahtzee_bonuses, moves, lost, illegal_moves
    )
