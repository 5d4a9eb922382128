"""The one generator of played games, with every move judged by the solver."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from yahtzee_env.agent import Agent
from yahtzee_env.batch import Batch
from yahtzee_env.luck import ROLLS_A_TURN, branches, move_draws
from yahtzee_env.position import Positions
from yahtzee_env.rules import Rules
from yahtzee_env.solver.solution import Solution, judged
from yahtzee_env.states import Ints, States
from yahtzee_env.tables import tables

CHUNK = 4096  # games at a time, so that memory does not grow with their number
MAX_GAMES = 10**9
NO_MOVE = -1

Small = NDArray[np.int16]


@dataclass(frozen=True)
class Played:
    """Finished games. A turn has up to three moves; `[game, turn, rolls left]` names each."""

    rules: Rules
    scores: Ints  # [game]
    entries: Small  # [game, box]
    yahtzee_bonuses: Ints  # [game]
    cards: NDArray[np.int32]  # [game, turn]: a position's `open`, `upper` and `bonus`
    rolls: Small  # [game, turn, rolls left], as are the rest
    chosen: Small  # what the agent asked for, or NO_MOVE
    actions: Small  # what was played, after any forfeit
    regrets: NDArray[np.float64]

    @property
    def illegal(self) -> NDArray[np.bool_]:
        return np.asarray(self.chosen != self.actions)

    def positions(self, game: Ints, turn: Ints, rolls_left: Ints) -> Positions:
        fields = np.column_stack([self.cards[game, turn], self.rolls[game, turn, rolls_left], rolls_left])
        return Positions(self.rules, States.stack(fields))


def play(agent: Agent, solution: Solution, games: int, key: int, at_once: int = 0) -> Iterator[Played]:
    """Games 0 to `games - 1` of a seed's key, in chunks. Game n is the first game of slot n."""
    size = at_once or CHUNK
    for first in range(0, games, size):
        yield play_slots(agent, solution, branches(key, first, min(first + size, games)))


def play_slots(agent: Agent, solution: Solution, keys: NDArray[np.uint64]) -> Played:
    rules, batch, t = solution.rules, Batch(solution.rules, len(keys)), tables(solution.rules)
    batch.seed(keys)
    batch.reset(np.arange(batch.size))
    games, shape = batch.games, (batch.size, len(rules.boxes), ROLLS_A_TURN)
    rolls, chosen, played = (np.full(shape, fill, np.int16) for fill in (0, NO_MOVE, NO_MOVE))
    cards, lost, actions = (
        np.zeros((*shape[:2], 3), np.int32),
        np.zeros(shape),
        np.zeros(batch.size, np.int64),
    )
    while len(which := np.flatnonzero(batch.playing)):
        positions = batch.positions(which)
        states = positions.states
        turn = t.turn[states.open]
        draws = move_draws(games.key[which], turn, states.rolls_left)
        actions[which] = agent.act(positions, batch.masks(which=which), draws)
        batch.step(actions)
        at = (which, turn, states.rolls_left)
        cards[which, turn] = np.column_stack(states[:3])
        rolls[at], chosen[at] = states.roll, actions[which]
        played[at], lost[at] = judged(positions, solution.action_values(positions), actions[which])
    return Played(
        rules, games.total, games.entries, games.yahtzee_bonuses, cards, rolls, chosen, played, lost
    )
