"""Positions as the numbers that index the tables."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from yahtzee_env.dice import N_HOLDS, hold_masks
from yahtzee_env.rules import Rules
from yahtzee_env.tables import members, tables

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

HOLD_MASKS = {distinct: hold_masks(distinct) for distinct in (False, True)}


class States(NamedTuple):
    """n positions, an array a field."""

    open: Ints  # the set of open boxes
    upper: Ints  # the upper total, capped at the threshold
    bonus: Ints  # 1 while five alike earns a Yahtzee bonus
    roll: Ints
    rolls_left: Ints

    @classmethod
    def stack(cls, rows: Any) -> "States":
        """From the five numbers of each position."""
        return cls(*np.array(rows, np.int64).reshape(-1, len(cls._fields)).T.copy())

    def take(self, which: Ints | slice) -> "States":
        return States(*(field[which] for field in self))


class Standings(NamedTuple):
    """What n positions' players know of their matches. Rivals are in playing order, from the next to move."""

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
    """[position, action]. A finished game offers action 0, since learners cannot use an empty mask."""
    t = tables(rules)
    masks = np.empty((len(states.open), N_HOLDS + len(t.face)), bool)
    masks[:, :N_HOLDS] = HOLD_MASKS[distinct_holds][states.rolls_left, states.roll]
    masks[:, N_HOLDS:] = members(len(t.face))[t.legal[states.open, t.alike[states.roll]]]
    masks[:, 0] |= states.open == 0
    return masks
