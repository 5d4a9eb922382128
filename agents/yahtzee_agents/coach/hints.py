"""Every move in a position, with where it leads if the rest of the game is played perfectly."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from yahtzee_env.card import Card
from yahtzee_env.dice import HOLD_ALL, KEEP_OF_HOLD, N_HOLDS, N_ROLLS, ODDS
from yahtzee_env.position import Position, Positions
from yahtzee_env.rules import Rules
from yahtzee_env.solver.bonus import BonusChances
from yahtzee_env.solver.solution import TIE, Solution, Values, best_actions, solve
from yahtzee_env.states import States, action_masks
from yahtzee_env.tables import tables

SLIGHT = 0.1  # a smaller loss, in points, is no mistake
_ROLLS = np.arange(N_ROLLS)


class Ending(NamedTuple):
    """A way for the turn to end. A zero in a box is an ending apart from a score there."""

    box: str
    chance: float
    points: float  # the mean entry


class Hint(NamedTuple):
    action: int
    expected_score: float  # the final total
    loss: float  # against the best move
    endings: list[Ending]  # likeliest first
    bonus_chance: float | None  # of the upper bonus, by the end of the game; None under rules without one


@lru_cache(maxsize=8)
def solution_for(rules: Rules) -> Solution:
    """Kept in memory, since a table asks again and again."""
    return solve(rules)


@lru_cache(maxsize=8)
def _bonus_chances(rules: Rules) -> BonusChances:
    return BonusChances(solution_for(rules))


def hints(card: Card, position: Position, *also: int) -> list[Hint]:
    """Each different legal move once, and the actions in `also`. Best first; among equals, the lowest."""
    rules = card.rules
    values = solution_for(rules).action_values(position)
    actions = sorted({*position.legal_actions(), *also}, key=lambda a: (-round(float(values[a]), 9), a))
    bonus = _bonus_chances(rules).after_each_action(position) if rules.upper_bonus else None
    state = Positions.of(rules, [position]).states
    return [
        Hint(
            action,
            card.total + float(values[action]),
            loss if (loss := float(values.max() - values[action])) > TIE else 0.0,
            _endings(rules, state, ended),
            None if bonus is None else float(bonus[action]),
        )
        for action, ended in zip(actions, _turn_ends(rules, state, actions), strict=True)
    ]


def _turn_ends(rules: Rules, state: States, actions: list[int]) -> Values:
    """[action, roll, box]: the chance that the turn ends with that roll in that box."""
    roll, rows, first = state.roll[0], np.arange(len(actions)), np.array(actions)
    ended, holds = np.zeros((len(rows), N_ROLLS, len(rules.boxes))), first < N_HOLDS
    ended[rows[~holds], roll, first[~holds] - N_HOLDS] = 1
    rolled = ODDS[KEEP_OF_HOLD[roll, first.clip(max=HOLD_ALL)]] * holds[:, None]
    for left in reversed(range(state.rolls_left[0])):
        every = state.take(0 * _ROLLS)._replace(roll=_ROLLS, rolls_left=np.full(N_ROLLS, left))
        values = solution_for(rules).action_values(Positions(rules, every))
        best = best_actions(values, action_masks(rules, every))
        stops, goes = np.flatnonzero(best >= N_HOLDS), np.flatnonzero(best < N_HOLDS)
        ended[:, stops, best[stops] - N_HOLDS] += rolled[:, stops]
        # Not `@`: waking the threads of the matrix library costs more than this product.
        rolled = np.einsum("ar,rs->as", rolled[:, goes], ODDS[KEEP_OF_HOLD[goes, best[goes]]])
    return ended


def _endings(rules: Rules, state: States, ended: Values) -> list[Ending]:
    t = tables(rules)
    entries = t.points[t.joker[state.open[0], t.alike], _ROLLS]
    scored, zero = (ended * (entries > 0)).sum(axis=0), (ended * (entries == 0)).sum(axis=0)
    sums = (ended * entries).sum(axis=0)
    endings = [
        Ending(rules.boxes[b], float(scored[b]), float(sums[b] / scored[b])) for b in scored.nonzero()[0]
    ]
    endings += [Ending(rules.boxes[b], float(zero[b]), 0.0) for b in zero.nonzero()[0]]
    return sorted(endings, key=lambda ending: -ending.chance)
