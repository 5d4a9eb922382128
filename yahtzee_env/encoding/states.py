"""Positions as the numbers that index the tables, and their legal moves, in any library of arrays."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from yahtzee_env.encoding.actions import hold_masks
from yahtzee_env.encoding.arrays import Array, lookup, namespace, whole
from yahtzee_env.encoding.tables import members, tables
from yahtzee_env.rules import Rules

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

NEVER_FEWEST = 2**15  # more points than a box can hold


class States(NamedTuple):
    """Many positions. Each field is an array with an item for each position."""

    open: Ints  # the set of open boxes
    upper: Ints  # the upper total, capped at the threshold
    bonus: Ints  # 1 while five alike earns a Yahtzee bonus
    roll: Ints  # an index into `DiceTables.rolls`
    rolls_left: Ints

    @classmethod
    def stack(cls, rows: ArrayLike) -> "States":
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


def legal_boxes(rules: Rules, states: States) -> tuple[Array, Array]:
    """The set of boxes that each position's dice may fill, and 1 where they score as a joker."""
    t = tables(rules)
    alike = lookup(t.alike, states.roll)
    return lookup(t.legal, states.open, alike), lookup(t.joker, states.open, alike)


def action_masks(rules: Rules, states: States, distinct_holds: bool = True) -> Array:
    """The environment's mask for each position, as [..., action].

    A finished game allows action 0, since learners cannot use an empty mask.
    """
    legal, _ = legal_boxes(rules, states)
    holds = lookup(hold_masks(rules, distinct_holds), states.rolls_left, states.roll)
    first = holds[..., :1] | (states.open == 0)[..., None]
    boxes = lookup(members(len(rules.boxes)), legal)
    return namespace(legal).concat([first, holds[..., 1:], boxes], axis=-1)


def after_forfeits(rules: Rules, states: States, actions: Array) -> Array:
    """What is played for an action in each position: itself if it is legal, or else the forfeit's box.

    That is the legal box with the fewest points, and the first of equals, as in `tables.forfeit_box`.
    """
    t = tables(rules)
    xp = namespace(states.open)
    actions = whole(xp.asarray(actions))
    legal, joker = legal_boxes(rules, states)
    box = t.actions.box_of(actions).clip(0, t.actions.n_boxes)  # no set has the box after the last
    hold_is_legal = (actions >= 0) & (states.rolls_left > 0)
    is_legal = xp.where(t.actions.is_hold(actions), hold_is_legal, legal >> box & 1 == 1)
    points = lookup(t.points, joker, states.roll)
    worst = xp.argmin(xp.where(lookup(members(t.actions.n_boxes), legal), points, NEVER_FEWEST), axis=-1)
    return xp.where(is_legal, actions, t.actions.action_of(worst))
