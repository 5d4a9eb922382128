"""Positions as the numbers that index the tables."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from yahtzee_env.encoding.actions import FORFEIT, HOLD_NONE, hold_masks
from yahtzee_env.encoding.tables import forfeit_box, members, tables
from yahtzee_env.rules import Rules

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


class States(NamedTuple):
    """Many positions. Each field is an array with an item for each position."""

    open: Ints  # the set of open boxes
    upper: Ints  # the upper total, capped at the threshold
    bonus: Ints  # 1 while five alike earns a Yahtzee bonus
    roll: Ints  # an index into `DiceTables.rolls`
    rolls_left: Ints

    @classmethod
    def stack(cls, rows: Any) -> "States":
        """Make the arrays from a row of five numbers for each position."""
        return cls(*np.array(rows, np.int64).reshape(-1, len(cls._fields)).T.copy())

    def take(self, which: Ints | slice) -> "States":
        return States(*(field[which] for field in self))


class Standings(NamedTuple):
    """How each position's match stands, as its player sees it.

    Rivals are in playing order, from the next to move. Their cards' numbers are as in `States`.
    """

    total: Ints
    seat: Ints
    rival_open: Ints  # [position, rival], as are the rest
    rival_upper: Ints
    rival_bonus: Ints
    rival_total: Ints

    @property
    def players(self) -> int:
        return int(self.rival_open.shape[1]) + 1

    def take(self, which: Ints | slice) -> "Standings":
        return Standings(*(field[which] for field in self))


def action_masks(rules: Rules, states: States, distinct_holds: bool = True) -> Mask:
    """The environment's mask for each position, as [position, action].

    A finished game allows action 0, since learners cannot use an empty mask.
    """
    t = tables(rules)
    legal_boxes = t.legal[states.open, t.alike[states.roll]]
    masks = np.empty((len(states.open), t.actions.size), bool)
    masks[:, t.actions.holds] = hold_masks(rules, distinct_holds)[states.rolls_left, states.roll]
    masks[:, t.actions.boxes] = members(t.actions.n_boxes)[legal_boxes]
    masks[:, HOLD_NONE] |= states.open == 0
    return masks


def after_forfeits(rules: Rules, states: States, actions: Any) -> Ints:
    """What is played for an action in each position: itself if it is legal, or else the forfeit's box."""
    t = tables(rules)
    played = np.array(actions, np.int64)
    legal_boxes = t.legal[states.open, t.alike[states.roll]]
    box_is_legal = legal_boxes >> t.actions.box_of(played).clip(min=0) & 1 == 1
    legal = np.where(t.actions.is_hold(played), states.rolls_left > 0, box_is_legal)
    for row in np.flatnonzero(~legal | (played == FORFEIT)):
        played[row] = t.actions.action_of(forfeit_box(t, states.open[row], states.roll[row]))
    return played
