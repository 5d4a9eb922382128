"""The solver's core: work back through one turn, from how it can end to the value of every keep.

A value is the expected points still to come under perfect play. For one card:

1. The value of stopping on a roll is its best box's points, plus the value of the card that results.
2. The value of a keep is the mean over the rolls that it can become.
3. With a roll left, the value of a roll is that of the best keep within it.

Steps 2 and 3 repeat for each roll of the turn. Keeps form a lattice in which each edge adds one die, so
step 2 is a mean over six neighbours, and step 3 a maximum along the same edges. With five dice each
takes 1,260 operations, where a matrix of odds would take 116,424. `LANES` cards go through this side by side.

Shapes:
    values[open boxes, Yahtzee bonus, upper total]: the value table, which has each card between turns.
    ending_values[ending, lane]: scratch space for step 1.
    keep_values[keep, lane]: scratch space for the lattice. Its last rows are the rolls.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yahtzee_env.dice import KEEP_NONE
from yahtzee_env.encoding.states import Ints, States
from yahtzee_env.encoding.tables import Tables
from yahtzee_env.kernels.jit import helper, kernel
from yahtzee_env.kernels.shared import action_of, score
from yahtzee_env.kernels.simd import LANES, Rows, add, larger, load, sixth, store

Values = NDArray[np.float64]
Indices = NDArray[np.uint16]


class Lattice(NamedTuple):
    """The lookup tables of a turn.

    An ending is one way for a turn to end: a box, with all the rolls that have the same effect there. Fours
    has an ending for each count of fours, for instance. There are far fewer endings than boxes times rolls.
    """

    with_die: Indices  # [keep, face - 1], for the keeps that come before the rolls
    keep_of_hold: Indices  # [roll, hold]
    ending_of: Indices  # [box, roll]
    ending_roll: Indices  # [ending]: any one of its rolls
    first_ending: Indices  # [box], and one more: a box's endings are consecutive


@helper
def box_value(t: Tables, values: Values, open_: int, upper: int, bonus: int, roll: int, box: int) -> float:
    """The points that a roll gains in a box, plus the value of the card after. It is -inf if illegal."""
    legal = t.legal[open_, t.alike[roll]] if t.alike[roll] else open_
    if not legal >> box & 1:
        return -np.inf
    _, gained, open_, upper, bonus = score(t, open_, upper, bonus, roll, box)
    # Unsigned indices spare the checks for negative ones.
    return float(gained + values[np.uint32(open_), np.uint32(bonus), np.uint32(upper)])


@helper
def consider_box(lattice: Lattice, box: int, ending_values: Rows, keep_values: Rows) -> None:
    """Raise each roll's value to that of stopping in this box, where that is higher."""
    first_roll = len(lattice.with_die)
    for roll in range(len(lattice.keep_of_hold)):
        here = load(ending_values, lattice.ending_of[box, roll])
        store(keep_values, first_roll + roll, larger(here, load(keep_values, first_roll + roll)))


@helper
def value_stopping(
    t: Tables,
    lattice: Lattice,
    values: Values,
    cards: States,
    first: int,
    ending_values: Rows,
    keep_values: Rows,
) -> None:
    """Step 1: give each roll the value of its best box. The lanes are the cards from `first` on."""
    count = min(LANES, len(cards.open) - first)
    any_open = 0
    for lane in range(count):
        any_open |= cards.open[first + lane]
    keep_values[len(lattice.with_die) :].fill(-np.inf)
    for box in range(np.uint16(len(t.face))):
        if not any_open >> box & 1:
            continue
        for lane in range(count):
            card = first + lane
            open_, upper, bonus = cards.open[card], cards.upper[card], cards.bonus[card]
            for ending in range(lattice.first_ending[box], lattice.first_ending[box + 1]):
                roll = lattice.ending_roll[ending]
                ending_values[ending, lane] = box_value(t, values, open_, upper, bonus, roll, box)
        consider_box(lattice, box, ending_values, keep_values)


@helper
def choose_keeps(with_die: Indices, keep_values: Rows) -> None:
    """Step 3: give each roll the value of the best keep within it, which may be the roll itself."""
    for keep in range(len(with_die)):
        best = load(keep_values, keep)
        for face in range(6):
            store(keep_values, with_die[keep, face], larger(best, load(keep_values, with_die[keep, face])))


@helper
def roll_dice(with_die: Indices, keep_values: Rows) -> None:
    """Step 2: give each keep the mean value of the six keeps that one more die can make of it."""
    for keep in range(len(with_die) - 1, -1, -1):
        total = load(keep_values, with_die[keep, 0])
        for face in range(1, 6):
            total = add(total, load(keep_values, with_die[keep, face]))
        store(keep_values, keep, sixth(total))


@helper
def back_up(with_die: Indices, keep_values: Rows, rolls: int) -> None:
    """Turn the values of stopping on each roll into those of each keep, with `rolls` rolls left."""
    for thrown in range(rolls):
        if thrown:
            choose_keeps(with_die, keep_values)
        roll_dice(with_die, keep_values)


@helper
def value_holds_by_lane(
    t: Tables,
    lattice: Lattice,
    states: States,
    first: int,
    moves: Values,
    ending_values: Rows,
    keep_values: Rows,
) -> None:
    """Fill in the holds of the positions from `first` on, a lane each, whose `ending_values` are set."""
    keep_values[len(lattice.with_die) :].fill(-np.inf)
    for box in range(len(t.face)):
        consider_box(lattice, box, ending_values, keep_values)
    back_up(lattice.with_die, keep_values, states.rolls_left[first])
    for lane in range(min(LANES, len(moves) - first)):
        keeps = lattice.keep_of_hold[states.roll[first + lane]]
        for hold in range(t.actions.n_holds):
            moves[first + lane, hold] = keep_values[keeps[hold], lane]


@kernel
def value_cards(
    t: Tables, lattice: Lattice, values: Values, cards: States, ending_values: Rows, keep_values: Rows
) -> None:
    """Fill in the value table for these cards. It must already have every card with one more box filled."""
    for first in range(0, len(cards.open), LANES):
        value_stopping(t, lattice, values, cards, first, ending_values, keep_values)
        back_up(lattice.with_die, keep_values, t.rerolls + 1)
        for card in range(first, min(first + LANES, len(cards.open))):
            values[cards.open[card], cards.bonus[card], cards.upper[card]] = keep_values[
                KEEP_NONE, card - first
            ]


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
    ending_values: Rows,
    keep_values: Rows,
) -> None:
    """Fill in the value of each hold in `moves[position, action]`. Positions on one card share the work.

    All `cards` have the same rolls left. Card `c` serves the positions `members[bounds[c]:bounds[c + 1]]`.
    """
    for first in range(0, len(cards.open), LANES):
        value_stopping(t, lattice, values, cards, first, ending_values, keep_values)
        back_up(lattice.with_die, keep_values, cards.rolls_left[first])
        for card in range(first, min(first + LANES, len(cards.open))):
            for member in range(bounds[card], bounds[card + 1]):
                position = members[member]
                for hold in range(t.actions.n_holds):
                    moves[position, hold] = keep_values[
                        lattice.keep_of_hold[rolls[position], hold], card - first
                    ]


@kernel
def value_boxes(t: Tables, values: Values, states: States, moves: Values) -> None:
    """Fill in the value of each box in `moves[position, action]`."""
    for i in range(len(states.open)):
        for box in range(len(t.face)):
            moves[i, action_of(t.actions, box)] = box_value(
                t, values, states.open[i], states.upper[i], states.bonus[i], states.roll[i], box
            )
