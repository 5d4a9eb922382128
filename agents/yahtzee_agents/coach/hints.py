"""Every move in a position, with where it leads if the rest of the game is played perfectly."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from yahtzee_agents.evaluation.judging import RankedMove, assess_on, rank_moves
from yahtzee_env.card import Card
from yahtzee_env.encoding.actions import action_layout, box_filled_by
from yahtzee_env.encoding.states import Ints, States, action_masks
from yahtzee_env.encoding.tables import score, tables
from yahtzee_env.goals import POINTS, Goal
from yahtzee_env.position import Position, Positions, card_numbers
from yahtzee_env.rules import Rules
from yahtzee_env.solver.judges import solution_for
from yahtzee_env.solver.regret import TIE
from yahtzee_env.solver.sizes import is_slow_to_solve
from yahtzee_env.solver.solution import Values


class Ending(NamedTuple):
    """A way for the turn to end. A zero in a box is an ending apart from a score there."""

    box: str
    chance: float
    points: float  # the mean entry


class Trade(NamedTuple):
    """What filling a box gains and gives up. The best for points has the most `now + bonuses - later`."""

    now: int  # the entry
    bonuses: float  # what that entry adds to the bonuses, earned or expected, beyond what a zero would
    later: float  # the expected points that the box would bring if it were left open


@dataclass(frozen=True, kw_only=True)
class Hint(RankedMove):
    """A `RankedMove`, with where it leads."""

    is_best: bool
    endings: list[Ending]  # likeliest first
    upper_bonus_chance: float | None  # None without that bonus, or if it takes long to solve
    trade: Trade | None  # for a box


@lru_cache(maxsize=8)
def _upper_bonus_chances(rules: Rules) -> Values:
    from yahtzee_env.solver.upper_bonus import upper_bonus_chances

    return upper_bonus_chances(solution_for(rules))


def hints(
    card: Card, position: Position, *also: int, goal: Goal = POINTS, rivals: Sequence[Card] = ()
) -> list[Hint]:
    """Each different legal move once, and the actions in `also`. Best first; among equals, the lowest."""
    ranked = rank_moves(goal, [card, *rivals], position, *also)
    state = Positions.of(card.rules, [position]).states
    ends = _turn_ends(goal, [card, *rivals], state, np.array([move.action for move in ranked]))
    return [
        Hint(
            **vars(move),
            is_best=not move.goal_regret and move.regret <= ranked[0].regret + TIE,
            endings=_endings(card.rules, state, ended),
            upper_bonus_chance=bonus_chance,
            trade=_trade(card, position, move),
        )
        for move, ended, bonus_chance in zip(ranked, ends, _bonus_chances(card, ends), strict=True)
    ]


def _bonus_chances(card: Card, ends: Values) -> list[float | None]:
    """The chance of the upper bonus after each action, given `ends[action, roll, box]`."""
    rules = card.rules
    if not rules.upper_bonus or is_slow_to_solve(rules):  # it takes a second solve
        return [None] * len(ends)
    before = card_numbers(card)
    after = np.zeros(ends.shape[1:])
    for roll, box in np.argwhere(ends.any(axis=0)).tolist():
        *_, open_, upper, bonus = score(tables(rules), *before, roll, box)
        after[roll, box] = _upper_bonus_chances(rules)[open_, bonus, upper]
    return list(map(float, (ends * after).sum(axis=(1, 2)).clip(max=1)))


def _trade(card: Card, position: Position, move: RankedMove) -> Trade | None:
    if not (box := box_filled_by(card.rules, move.action)):
        return None
    value = solution_for(card.rules).value
    entry = card.choices(position.dice)[box]
    with_a_zero = card.filled | {box: 0}
    without_the_box = value(replace(card, entries=tuple(map(with_a_zero.get, card.rules.boxes))))
    bonuses = move.expected_score - card.total - entry - without_the_box
    return Trade(entry, bonuses, value(card) - without_the_box)


def _turn_ends(goal: Goal, cards: Sequence[Card], state: States, actions: Ints) -> Values:
    """After each action, the chance that the turn ends with each roll in each box: [action, roll, box]."""
    rules = cards[0].rules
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
        best = assess_on(goal, cards, every_roll).best_actions(action_masks(rules, every_roll))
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
    return sorted(endings, key=lambda ending: -round(ending.chance, 12))
