"""The best chance of reaching a target score.

It is the backup of `turn.py`, with that chance in place of points as the value of stopping. The state is a
card and the points still needed. In the solve, the lanes are eight consecutive needs on one card, so a box's
values are one load from the row of the card that follows, shifted by the points gained.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yahtzee_env.dice import KEEP_NONE
from yahtzee_env.encoding.states import Ints, States
from yahtzee_env.encoding.tables import Tables
from yahtzee_env.kernels.jit import helper, kernel
from yahtzee_env.kernels.shared import action_of, score
from yahtzee_env.kernels.simd import LANES, Rows, load, load_float32s, store, store_float32s
from yahtzee_env.kernels.turn import Lattice, Values, back_up, consider_box, value_holds_by_lane

NO_NEED = LANES - 1  # the column for a need of 0. Those before it are for needs below 0, and all hold 1.
ILLEGAL = -1


class Chances(NamedTuple):
    """For every card between turns, the best chance of scoring at least so many more points."""

    row: NDArray[np.int32]  # [open boxes, Yahtzee bonus, upper total]; the full card is 0
    table: NDArray[np.float32]  # [row * width + NO_NEED + need]
    width: int


@helper
def _after(t: Tables, chances: Chances, cards: States, i: int, roll: int, box: int) -> tuple[int, int]:
    """Where the row begins of the card that a roll in a box leads to, or `ILLEGAL`, and the points gained."""
    if not t.legal[cards.open[i], t.alike[roll]] >> box & 1:
        return ILLEGAL, 0
    _, gained, open_, upper, bonus = score(t, cards.open[i], cards.upper[i], cards.bonus[i], roll, box)
    return np.int64(chances.row[open_, bonus, upper]) * chances.width, gained  # type: ignore[return-value]


@kernel
def fill_chances(
    t: Tables,
    lattice: Lattice,
    chances: Chances,
    cards: States,
    following: Ints,
    gains: Ints,
    ending_values: Rows,
    keep_values: Rows,
) -> None:
    """Fill in these cards' rows. Every card with one more box filled must have its own already.

    `following` and `gains` are scratch space, with an item for each ending.
    """
    for card in range(len(cards.open)):
        open_ = cards.open[card]
        for box in range(len(t.face)):
            for ending in range(lattice.first_ending[box], lattice.first_ending[box + 1]):
                following[ending], gains[ending] = _after(
                    t, chances, cards, card, lattice.ending_roll[ending], box
                )
                if following[ending] == ILLEGAL and open_ >> box & 1:
                    ending_values[ending].fill(0)
        row = np.int64(chances.row[open_, cards.bonus[card], cards.upper[card]]) * chances.width
        for column in range(NO_NEED + 1, chances.width, LANES):
            keep_values[len(lattice.with_die) :].fill(0)
            for box in range(len(t.face)):
                if not open_ >> box & 1:
                    continue
                for ending in range(lattice.first_ending[box], lattice.first_ending[box + 1]):
                    if following[ending] != ILLEGAL:
                        start = following[ending] + max(column - gains[ending], 0)
                        store(ending_values, ending, load_float32s(chances.table, start))
                consider_box(lattice, box, ending_values, keep_values)
            back_up(lattice.with_die, keep_values, t.rerolls + 1)
            store_float32s(chances.table, row + column, load(keep_values, KEEP_NONE))
            if keep_values[KEEP_NONE, LANES - 1] == 0:  # and so it is for every higher need
                break


@helper
def _box_chance(
    t: Tables, chances: Chances, states: States, needed: Ints, i: int, roll: int, box: int
) -> float:
    """Position `i`'s chance if it puts this roll in this box. It is -inf if that is illegal."""
    row, gained = _after(t, chances, states, i, roll, box)
    if row == ILLEGAL:
        return -np.inf
    return float(chances.table[row + NO_NEED + max(needed[i] - gained, 0)])


@kernel
def value_moves(
    t: Tables,
    lattice: Lattice,
    chances: Chances,
    states: States,
    needed: Ints,
    moves: Values,
    ending_values: Rows,
    keep_values: Rows,
) -> None:
    """Fill in `moves[position, action]` with each move's chance. The lanes are positions.

    All positions have the same rolls left, and needs that the table has columns for.
    """
    for first in range(0, len(moves), LANES):
        count = min(LANES, len(moves) - first)
        rolls = states.rolls_left[first]
        for lane in range(count):
            i = first + lane
            for box in range(len(t.face)):
                moves[i, action_of(t.actions, box)] = _box_chance(
                    t, chances, states, needed, i, states.roll[i], box
                )
                if not rolls:
                    continue
                for ending in range(lattice.first_ending[box], lattice.first_ending[box + 1]):
                    roll = lattice.ending_roll[ending]
                    ending_values[ending, lane] = _box_chance(t, chances, states, needed, i, roll, box)
        if rolls:
            value_holds_by_lane(t, lattice, states, first, moves, ending_values, keep_values)
