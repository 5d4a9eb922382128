"""Every move in a position, with where it leads if the rest of the game is played perfectly."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from yahtzee_agents.evaluation.judging import rank_moves
from yahtzee_env.card import Card
from yahtzee_env.encoding.actions import action_layout
from yahtzee_env.encoding.states import Ints, States, action_masks
from yahtzee_env.encoding.tables import tables
from yahtzee_env.position import Position, Positions
from yahtzee_env.rules import Rules
from yahtzee_env.solver.regret import best_actions
from yahtzee_env.solver.sizes import is_slow_to_solve
from yahtzee_env.solver.solution import Solution, Values, solve
from yahtzee_env.solver.upper_bonus import UpperBonusChances


class Ending(NamedTuple):
    """A way for the turn to end. A zero in a box is an ending apart from a score there."""

    box: str
    chance: float
    points: float  # the mean entry


class Hint(NamedTuple):
    """A `RankedMove`, with where it leads."""

    action: int
    expected_score: float
    regret: float
    endings: list[Ending]  # likeliest first
    upper_bonus_chance: (
        float | None
    )  # by the game's end; None without that bonus, or if it takes long to solve


@lru_cache(maxsize=8)
def solution_for(rules: Rules) -> Solution:
    """The solution for these rules, kept in memory, since a table asks again and again."""
    return solve(rules)


@lru_cache(maxsize=8)
def _upper_bonus_chances(rules: Rules) -> UpperBonusChances:
    return UpperBonusChances(solution_for(rules))


def hints(card: Card, position: Position, *also: int) -> list[Hint]:
    """Each different legal move once, and the actions in `also`. Best first; among equals, the lowest."""
    rules = card.rules
    ranked = rank_moves(solution_for(rules), card, position, *also)
    chances = None
    if rules.upper_bonus and not is_slow_to_solve(rules):  # it takes a second solve
        chances = _upper_bonus_chances(rules).after_each_action(position)
    state = Positions.of(rules, [position]).states
    ends = _turn_ends(rules, state, np.array([move.action for move in ranked]))
    return [
        Hint(
            *move,
            endings=_endings(rules, state, ended),
            upper_bonus_chance=None if chances is None else float(chances[move.action]),
        )
        for move, ended in zip(ranked, ends, strict=True)
    ]


def _turn_ends(rules: Rules, state: States, actions: Ints) -> Values:
    """After each action, the chance that the turn ends with each roll in each box: [action, roll, box]."""
    layout = action_layout(rules)
    dice = layout.dice
    rolls = np.arange(dice.n_rolls)
    roll = state.roll[0]
    ended = np.zeros((len(actions), dice.n_rolls, layout.n_boxes))
    scoring = np.flatnonzero(layout.is_box(actions))
    ended[scoring, roll, layout.box_of(actions[scoring])] = 1
    rolled = dice.odds[layout.keep_of(roll, actions)] * layout.is_hold(actions)[:, None]  # [action, roll]
    for left in reversed(range(state.rolls_left[0])):
        every_roll = state.take(0 * rolls)._replace(roll=rolls, rolls_left=np.full(dice.n_rolls, left))
        values = solution_for(rules).action_values(Positions(rules, every_roll))
        best = best_actions(values, action_masks(rules, every_roll))
        stops = np.flatnonzero(layout.is_box(best))
        goes = np.flatnonzero(layout.is_hold(best))
        ended[:, stops, layout.box_of(best[stops])] += rolled[:, stops]
        # Not `@`: waking the threads of the matrix library costs more than this product.
        rolled = np.einsum("ar,rs->as", rolled[:, goes], dice.odds[layout.keep_of(goes, best[goes])])
    return ended


def _endings(rules: Rules, state: States, ended: Values) -> list[Ending]:
    """Sum `ended[roll, box]` over the rolls, apart for scores and for zeros."""
    t = tables(rules)
    entries = t.points[t.joker[state.open[0], t.alike], np.arange(len(t.alike))]
    scored = (ended * (entries > 0)).sum(axis=0)
    zero = (ended * (entries == 0)).sum(axis=0)
    sums = (ended * entries).sum(axis=0)
    endings = [
        Ending(rules.boxes[b], float(scored[b]), float(sums[b] / scored[b])) for b in scored.nonzero()[0]
    ]
    endings += [Ending(rules.boxes[b], float(zero[b]), 0.0) for b in zero.nonzero()[0]]
    return sorted(endings, key=lambda ending: -ending.chance)
