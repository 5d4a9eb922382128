"""The batch's inner loops, compiled: start games, play a step of each, and write masks and observations.

Each game has a slot, and `i` is a slot's number: the first axis of every array in `States` and `Games`.
`which` lists the slots to work on, and `t` is the rules' lookup tables.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yahtzee_env.dice import KEEP_NONE
from yahtzee_env.encoding.actions import HOLD_NONE
from yahtzee_env.encoding.observation import Floats
from yahtzee_env.encoding.seeding import DRAWS_A_SEAT
from yahtzee_env.encoding.states import Ints, Mask, States
from yahtzee_env.encoding.tables import Tables
from yahtzee_env.kernels.jit import helper, kernel
from yahtzee_env.kernels.shared import action_of, box_of, branch, forfeit_box, is_hold, score
from yahtzee_env.kernels.simd import TAIL, copy_into, copy_tail, write_bits
from yahtzee_env.rules import MAX_DICE
from yahtzee_env.simulation.arguments import FRESH_ROLL, Start

NO_FAULT = -1
MOST_DRAWS = 6**MAX_DICE  # a multiple of any number of dice's draws


class Games(NamedTuple):
    """What each game has besides its position. `seeding.py` explains the keys."""

    slot_key: NDArray[np.uint64]
    number: NDArray[np.uint64]  # of the slot's next game
    key: NDArray[np.uint64]  # of the game in progress
    total: Ints
    entries: NDArray[np.int16]  # [game, box]; meaningless where the box is open
    yahtzee_bonuses: Ints
    seat: Ints  # each seat has dice of its own


class RollTables(NamedTuple):
    """The lookup tables in `dice.py` that turn a hold and a draw into the next roll."""

    keep_of_hold: NDArray[np.uint16]
    outcome: NDArray[np.uint16]
    first_outcome: NDArray[np.uint32]
    unused_draws: NDArray[np.uint32]
    n_draws: np.uint32


@helper
def roll_dice(
    t: Tables, rolling: RollTables, states: States, games: Games, i: int, keep: int, rolls_left: int
) -> None:
    """Roll the dice that a keep leaves free, which leaves `rolls_left` rolls."""
    number = games.seat[i] * DRAWS_A_SEAT + t.turn[states.open[i]] * (t.rerolls + 1) + t.rerolls - rolls_left
    # Two steps, since the remainder of a long number is quick only by a constant.
    short = np.uint32(branch(games.key[i], np.uint64(number)) % np.uint64(MOST_DRAWS))
    draw = np.uint32(short % rolling.n_draws)
    states.roll[i] = rolling.outcome[rolling.first_outcome[keep] + draw // rolling.unused_draws[keep]]
    states.rolls_left[i] = rolls_left


@helper
def legal_boxes(t: Tables, states: States, i: int) -> tuple[int, int]:
    """The set of boxes that the dice may fill, and 1 if they score as a joker."""
    open_ = states.open[i]
    alike = t.alike[states.roll[i]]
    if alike:  # other rolls skip these large tables, which would crowd the processor's cache
        return t.legal[open_, alike], t.joker[open_, alike]
    return open_, 0


@helper
def is_legal(t: Tables, states: States, i: int, action: int) -> bool:
    # No `if`, since a branch on the kind of action would be mispredicted half of the time.
    holds = is_hold(t.actions, action)
    boxes, _ = legal_boxes(t, states, i)
    box_is_legal = boxes >> max(box_of(t.actions, action), 0) & 1 == 1
    return bool((holds & (states.rolls_left[i] > 0)) | ((not holds) & box_is_legal))


@kernel
def begin(t: Tables, rolling: RollTables, states: States, games: Games, which: Ints, start: Start) -> None:
    """Start the next game in each of these slots."""
    for i in which:
        games.key[i] = branch(games.slot_key[i], games.number[i])
        games.number[i] += 1
        games.total[i] = start.total
        games.yahtzee_bonuses[i] = start.yahtzee_bonuses
        copy_into(games.entries[i], 0, start.entries)
        states.open[i], states.upper[i], states.bonus[i] = start.open, start.upper, start.bonus
        roll_dice(t, rolling, states, games, i, KEEP_NONE, t.rerolls)
        states.rolls_left[i] = start.rolls_left
        if start.roll != FRESH_ROLL:
            states.roll[i] = start.roll


@helper
def fill_box(t: Tables, states: States, games: Games, i: int, box: int) -> int:
    """Put the dice in a legal box, and return the points gained."""
    roll = states.roll[i]
    if states.bonus[i] and t.alike[roll]:
        games.yahtzee_bonuses[i] += 1
    games.entries[i, box], gained, states.open[i], states.upper[i], states.bonus[i] = score(
        t, states.open[i], states.upper[i], states.bonus[i], roll, box
    )
    games.total[i] += gained
    return gained


@kernel
def step(
    t: Tables,
    rolling: RollTables,
    states: States,
    games: Games,
    which: Ints,
    actions: Ints,
    forfeit: bool,
    illegal: Mask,
    rewards: NDArray[np.float64],
) -> int:
    """Play an action in each of these games that is unfinished, and fill in `illegal` and `rewards`.

    Returns `NO_FAULT`. If an action is out of range, or is illegal without `forfeit`, it returns that
    game's slot instead, and changes no game.
    """
    for i in which:
        if states.open[i]:
            if not 0 <= actions[i] < t.actions.n_holds + t.actions.n_boxes:
                return int(i)
            illegal[i] = not is_legal(t, states, i, actions[i])
            if illegal[i] and not forfeit:
                return int(i)
    for i in which:
        if not states.open[i]:
            continue
        if is_hold(t.actions, actions[i]) and not illegal[i]:
            keep = rolling.keep_of_hold[states.roll[i], actions[i]]
            roll_dice(t, rolling, states, games, i, keep, states.rolls_left[i] - 1)
            continue
        box = forfeit_box(t, states.open[i], states.roll[i]) if illegal[i] else box_of(t.actions, actions[i])
        rewards[i] = fill_box(t, states, games, i, box)
        if states.open[i]:
            roll_dice(t, rolling, states, games, i, KEEP_NONE, t.rerolls)
        else:
            states.rolls_left[i] = 0
    return NO_FAULT


@kernel
def write_masks(t: Tables, holds: Mask, members: Mask, states: States, masks: Mask) -> None:
    """Fill in `masks` with what `states.action_masks` gives, by copying rows.

    `holds` is [rolls left, roll, hold], and `members` is [set of boxes, box].
    """
    for i in range(len(masks)):
        legal, _ = legal_boxes(t, states, i)
        copy_into(masks[i], 0, holds[states.rolls_left[i], states.roll[i]])
        copy_into(masks[i], action_of(t.actions, 0), members[legal])
        if not states.open[i]:
            masks[i, HOLD_NONE] = True


@kernel
def write_vectors(
    t: Tables, turns_left: Floats, upper_rows: Floats, roll_rows: Floats, states: States, vectors: Floats
) -> None:
    """Fill in `vectors` with what `Encoder.encode` gives, by copying the encoder's rows.

    The boxes at each end are written `TAIL` at a time, which spills over, so their neighbours come after.
    """
    n_boxes = len(t.face)
    card_size = n_boxes + 1 + upper_rows.shape[3]
    for i in range(len(vectors)):
        open_ = states.open[i]
        vector = vectors[i]
        legal, joker = legal_boxes(t, states, i)
        roll_row = roll_rows[joker, states.rolls_left[i], states.roll[i]]
        write_bits(vector, np.uint32(open_))
        copy_into(vector, card_size, roll_row[card_size:])
        # The boxes' points end the row, and show only where the box is legal.
        copy_tail(vector, roll_row, np.uint32(~legal << (TAIL - n_boxes)))
        vector[n_boxes] = turns_left[t.turn[open_]]
        copy_into(vector, n_boxes + 1, upper_rows[states.bonus[i], open_ & t.upper_boxes, states.upper[i]])
