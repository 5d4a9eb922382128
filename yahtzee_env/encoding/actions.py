"""What an action's number means. All code that tells a hold from a box does so through this module.

The holds come first: action `a` holds die `i` of the sorted dice where bit `i` of `a` is set, and rolls the
others. The boxes follow, in card order.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yahtzee_env.boxes import Dice
from yahtzee_env.dice import KEEP_NONE, DiceTables, dice_tables, kept
from yahtzee_env.encoding.arrays import Array, lookup, namespace
from yahtzee_env.rules import Rules

HOLD_NONE = 0  # the action that rolls every die
FORFEIT = -1  # what an agent gives if it has no move; it is in no action space, and counts as illegal


class ActionLayout(NamedTuple):
    """Where the holds and the boxes lie among the actions.

    Its methods take one action or an array of them, and the kernels compile these same methods.
    """

    n_holds: int
    n_boxes: int

    @property
    def dice(self) -> DiceTables:
        """The tables of the dice that these holds are for."""
        return dice_tables(self.n_holds.bit_length() - 1)

    @property
    def size(self) -> int:
        return self.n_holds + self.n_boxes

    @property
    def holds(self) -> slice:
        """The holds' columns in an array with a column for each action."""
        return slice(0, self.n_holds)

    @property
    def boxes(self) -> slice:
        """The boxes' columns in an array with a column for each action."""
        return slice(self.n_holds, self.size)

    @property
    def hold_all(self) -> int:
        """The action that holds every die, and so wastes a roll."""
        return self.n_holds - 1

    def is_hold(self, action: Array) -> Array:
        return action < self.n_holds

    def is_box(self, action: Array) -> Array:
        return action >= self.n_holds

    def box_of(self, action: Array) -> Array:
        """The place on the card, from 0, of the box that an action fills."""
        return action - self.n_holds

    def action_of(self, box: Array) -> Array:
        """The action that fills the box at this place on the card."""
        return self.n_holds + box

    def keep_of(self, roll: Array, action: Array) -> Array:
        """The keep that the next roll starts from. After a box, that is no dice."""
        kept_by_hold = lookup(self.dice.keep_of_hold, roll, action % self.n_holds)
        return namespace(roll).where(self.is_hold(action), kept_by_hold, KEEP_NONE)


@cache
def action_layout(rules: Rules) -> ActionLayout:
    return ActionLayout(2**rules.dice, len(rules.boxes))


def box_action(rules: Rules, box: str) -> int:
    """The action that fills the box of this name."""
    return int(action_layout(rules).action_of(rules.boxes.index(box)))


def box_filled_by(rules: Rules, action: int) -> str | None:
    """The name of the box that an action fills, or None if the action is a hold."""
    layout = action_layout(rules)
    return rules.boxes[layout.box_of(action)] if layout.is_box(action) else None


def dice_kept_by(rules: Rules, action: int, dice: Dice) -> Dice | None:
    """Which of these dice an action keeps, sorted, or None if the action fills a box."""
    return kept(tuple(sorted(dice)), action) if action_layout(rules).is_hold(action) else None


@cache
def hold_masks(rules: Rules, distinct_holds: bool) -> NDArray[np.bool_]:
    """The holds in the mask, as [rolls left, roll, hold].

    With `distinct_holds`, each keep appears once, as its lowest hold, and holding every die is left out.
    """
    layout = action_layout(rules)
    masks = np.ones((rules.rolls, layout.dice.n_rolls, layout.n_holds), bool)
    masks[0] = False  # no rolls left
    if distinct_holds:
        masks &= np.arange(layout.n_holds) == layout.dice.lowest_equal_hold
        masks[:, :, layout.hold_all] = False
    return masks
