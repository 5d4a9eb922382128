"""One turn's backup: from the worth of stopping on each roll, the worth of every keep.

Keeps form a lattice in which each step adds one die, so rolling is a mean over six neighbours and
choosing is a maximum along the same edges: 1,260 operations each, where a matrix of odds takes 116,424.
`LANES` cards go through it side by side.

Shapes: `values[open boxes, bonus, upper total]` is the points to come between turns, and
`worth[keep, lane]` is the lattice, whose last 252 rows are the rolls.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yahtzee_env import tables
from yahtzee_env.dice import FIRST_ROLL, KEEP_NONE, N_HOLDS, N_ROLLS, REROLLS
from yahtzee_env.kernels.jit import helper, kernel
from yahtzee_env.kernels.lanes import LANES, Rows, add, larger, load, sixth, store
from yahtzee_env.states import Ints, States
from yahtzee_env.tables import Tables

Values = NDArray[np.float64]
Indices = NDArray[np.uint16]

score = helper(tables.score)


class Lattice(NamedTuple):
    """The tables of a turn. An ending is a box with a class of rolls that it treats alike."""

    with_die: Indices  # [keep, face - 1]
    keep_of_hold: Indices  # [roll, hold]
    ending_of: Indices  # [box, roll]
    ending_roll: Indices  # [ending]: one roll of its class
    first_ending: Indices  # [box], and one more: a box's endings are consecutive


@helper
def box_worth(t: Tables, values: Values, open_: int, upper: int, bonus: int, roll: int, box: int) -> float:
    legal = t.legal[open_, t.alike[roll]] if t.alike[roll] else open_
    if not legal >> box & 1:
        return -np.inf
    _, gained, open_, upper, bonus = score(t, open_, upper, bonus, roll, box)
    # Unsigned indices spare the checks for negative ones.
    return float(gained + values[np.uint32(open_), np.uint32(bonus), np.uint32(upper)])


@helper
def offer_box(lattice: Lattice, box: int, endings: Rows, worth: Rows) -> None:
    """Raise each roll's row to the worth of its ending in this box."""
    for roll in range(N_ROLLS):
        here = load(endings, lattice.ending_of[box, roll])
        store(worth, FIRST_ROLL + roll, larger(here, load(worth, FIRST_ROLL + roll)))


@helper
def stop(
    t: Tables, lattice: Lattice, values: Values, cards: States, first: int, endings: Rows, worth: Rows
) -> None:
    """Set each roll's row to the worth of its best box, for the cards from `first` on."""
    count = min(LANES, len(cards.open) - first)
    any_open = 0
    for lane in range(count):
        any_open |= cards.open[first + lane]
    worth[FIRST_ROLL:].fill(-np.inf)
    for box in range(np.uint16(len(t.face))):
        if not any_open >> box & 1:
            continue
        for lane in range(count):
            open_, upper, bonus = (
                cards.open[first + lane],
                cards.upper[first + lane],
                cards.bonus[first + lane],
            )
            for ending in range(lattice.first_ending[box], lattice.first_ending[box + 1]):
                roll = lattice.ending_roll[ending]
                endings[ending, lane] = box_worth(t, values, open_, upper, bonus, roll, box)
        offer_box(lattice, box, endings, worth)


@helper
def choose(with_die: Indices, worth: Rows) -> None:
    """A roll is worth as much as the best keep within it."""
    for keep in range(FIRST_ROLL):
        best = load(worth, keep)
        for face in range(6):
            store(worth, with_die[keep, face], larger(best, load(worth, with_die[keep, face])))


@helper
def roll_dice(with_die: Indices, worth: Rows) -> None:
    """A keep is worth the mean of what one more die makes of it."""
    for keep in range(FIRST_ROLL - 1, -1, -1):
        total = load(worth, with_die[keep, 0])
        for face in range(1, 6):
            total = add(total, load(worth, with_die[keep, face]))
        store(worth, keep, sixth(total))


@helper
def back_up(with_die: Indices, worth: Rows, rolls: int) -> None:
    """From the worth of stopping on each roll, make the worth of each keep with `rolls` still to throw."""
    for thrown in range(rolls):
        if thrown:
            choose(with_die, worth)
        roll_dice(with_die, worth)


@kernel
def value_cards(
    t: Tables, lattice: Lattice, values: Values, cards: States, endings: Rows, worth: Rows
) -> None:
    """Fill in `values` for cards whose successors it already has."""
    for first in range(0, len(cards.open), LANES):
        stop(t, lattice, values, cards, first, endings, worth)
        back_up(lattice.with_die, worth, REROLLS + 1)
        for card in range(first, min(first + LANES, len(cards.open))):
            values[cards.open[card], cards.bonus[card], cards.upper[card]] = worth[KEEP_NONE, card - first]


@kernel
def value_holds(
    t: Tables,
    lattice: Lattice,
    values: Values,
    cards: States,
    members: Ints,
    bounds: Ints,
    rolls: Ints,
    moves: Values,
    endings: Rows,
    worth: Rows,
) -> None:
    """Fill in the holds of `moves[position, action]`.

    All `cards` have the same rolls left. Card `c` serves the positions `members[bounds[c]:bounds[c + 1]]`.
    """
    for first in range(0, len(cards.open), LANES):
        stop(t, lattice, values, cards, first, endings, worth)
        back_up(lattice.with_die, worth, cards.rolls_left[first])
        for card in range(first, min(first + LANES, len(cards.open))):
            for member in range(bounds[card], bounds[card + 1]):
                position = members[member]
                for hold in range(N_HOLDS):
                    moves[position, hold] = worth[lattice.keep_of_hold[rolls[position], hold], card - first]


@kernel
def value_boxes(t: Tables, values: Values, states: States, moves: Values) -> None:
    """Fill in the boxes of `moves[position, action]`."""
    for i in range(len(states.open)):
        for box in range(len(t.face)):
            moves[i, N_HOLDS + box] = box_worth(
                t, values, states.open[i], states.upper[i], states.bonus[i], states.roll[i], box
            )
