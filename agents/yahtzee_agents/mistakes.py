"""The moves that gave up points: by kind, the costliest, and the most frequent."""

from typing import NamedTuple

import numpy as np

from yahtzee_agents.playing import Played
from yahtzee_env.card import Card
from yahtzee_env.dice import FIVE_ALIKE, HOLD_ALL, KEEP_OF_HOLD, N_HOLDS, N_KEEPS, N_ROLLS, REROLLS
from yahtzee_env.position import Position, card_from
from yahtzee_env.solver.solution import Solution, best_actions
from yahtzee_env.states import Ints, action_masks

KINDS = (
    "Kept the wrong dice",
    "Rolled on, when a box was better",
    "Scored, when rolling on was better",
    "Chose the wrong box",
    "Made an illegal move",
)
NOTICEABLE = 0.1  # points; a smaller loss counts in the totals, but is no example
MEANINGS = N_KEEPS + 16  # a move is a keep or a box


class Mistake(NamedTuple):
    card: Card
    position: Position
    action: int  # after any forfeit
    best_action: int
    regret: float
    illegal: bool


class Habit(NamedTuple):
    """The same move in place of the same better one, with the same dice and rolls left, on any card."""

    times: int
    regret: float  # in all
    worst: Mistake


class Mistakes:
    def __init__(self, solution: Solution) -> None:
        self._solution = solution
        self.regret_by_kind = np.zeros(len(KINDS))
        self._habits: dict[int, Habit] = {}

    def add(self, chunk: Played) -> None:
        at = game, turn, rolls_left = chunk.regrets.nonzero()
        if not len(game):
            return
        positions = chunk.positions(*at)
        states, regret, illegal = positions.states, chunk.regrets[at], chunk.illegal[at]
        actions = chunk.actions[at].astype(np.int64)
        best = best_actions(self._solution.action_values(positions), action_masks(chunk.rules, states))
        kinds = np.where(illegal, len(KINDS) - 1, 2 * (actions >= N_HOLDS) + (best >= N_HOLDS))
        self.regret_by_kind += np.bincount(kinds, regret, len(KINDS))

        parts = (
            states.roll,
            rolls_left,
            _meaning(states.roll, actions),
            _meaning(states.roll, best),
            illegal,
        )
        ids = np.ravel_multi_index(parts, (N_ROLLS, REROLLS + 1, MEANINGS, MEANINGS, 2))
        worst_first = np.argsort(-regret, kind="stable")[: (regret >= NOTICEABLE).sum()]
        found, firsts, which = np.unique(ids[worst_first], return_index=True, return_inverse=True)
        counts, sums = np.bincount(which).tolist(), np.bincount(which, regret[worst_first]).tolist()
        for id_, row, count, lost in zip(
            found.tolist(), worst_first[firsts].tolist(), counts, sums, strict=True
        ):
            known = self._habits.get(id_)
            if known and known.worst.regret >= regret[row]:
                worst = known.worst
            else:
                card = _card(chunk, game[row], turn[row])
                moves = int(actions[row]), int(best[row])
                worst = Mistake(card, positions[row], *moves, float(regret[row]), bool(illegal[row]))
            count, lost = (count + known.times, lost + known.regret) if known else (count, lost)
            self._habits[id_] = Habit(count, lost, worst)

    def costliest(self, count: int) -> list[Habit]:
        return sorted(self._habits.values(), key=lambda habit: -habit.worst.regret)[:count]

    def most_frequent(self, count: int) -> list[Habit]:
        return sorted(self._habits.values(), key=lambda habit: (-habit.times, -habit.regret))[:count]


def _meaning(rolls: Ints, actions: Ints) -> Ints:
    keeps: Ints = KEEP_OF_HOLD[rolls, actions & HOLD_ALL]
    return np.where(actions < N_HOLDS, keeps, N_KEEPS + actions - N_HOLDS)


def _card(chunk: Played, game: int, turn: int) -> Card:
    scored = chunk.rolls[game, :turn][chunk.actions[game, :turn] >= N_HOLDS]
    bonuses = np.count_nonzero(FIVE_ALIKE[scored] * chunk.cards[game, :turn, 2])
    return card_from(chunk.rules, chunk.cards[game, turn, 0], chunk.entries[game], int(bonuses))
