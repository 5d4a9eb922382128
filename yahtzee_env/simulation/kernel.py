"""Many solitaire games, a step at a time. Every array's first axis is the game."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yahtzee_env import luck, tables
from yahtzee_env.arguments import FRESH_ROLL, Start
from yahtzee_env.dice import KEEP_NONE, N_DRAWS, N_HOLDS, REROLLS
from yahtzee_env.kernels.jit import helper, kernel
from yahtzee_env.kernels.rows import TAIL, copy_into, copy_tail
from yahtzee_env.luck import DRAWS_A_SEAT, ROLLS_A_TURN
from yahtzee_env.observation import Floats
from yahtzee_env.states import Ints, Mask, States
from yahtzee_env.tables import Tables

score = helper(tables.score)
forfeit_box = helper(tables.forfeit_box)
branch = helper(luck.branch)


class Games(NamedTuple):
    """What a game has besides its position."""

    slot_key: NDArray[np.uint64]
    number: NDArray[np.uint64]  # of the slot's next game
    key: NDArray[np.uint64]
    total: Ints
    entries: NDArray[np.int16]  # [game, box]; meaningless where the box is open
    yahtzee_bonuses: Ints
    seat: Ints  # each has dice of its own


class Throws(NamedTuple):
    """The tables in `dice` that turn a hold and a draw into a roll."""

    keep_of_hold: NDArray[np.uint16]
    outcome: NDArray[np.uint8]
    first_outcome: NDArray[np.uint32]
    unused_draws: NDArray[np.uint32]


@helper
def throw(
    t: Tables, throws: Throws, states: States, games: Games, i: int, keep: int, rolls_left: int
) -> None:
    number = games.seat[i] * DRAWS_A_SEAT + t.turn[states.open[i]] * ROLLS_A_TURN + REROLLS - rolls_left
    draw = np.uint32(branch(games.key[i], np.uint64(number)) % np.uint64(N_DRAWS))
    states.roll[i] = throws.outcome[throws.first_outcome[keep] + draw // throws.unused_draws[keep]]
    states.rolls_left[i] = rolls_left


@helper
def offer(t: Tables, states: States, i: int) -> tuple[int, int]:
    """The legal boxes, and the joker. Only five alike needs their tables, which would crowd the cache."""
    open_, alike = states.open[i], t.alike[states.roll[i]]
    if alike:
        return t.legal[open_, alike], t.joker[open_, alike]
    return open_, 0


@helper
def is_legal(t: Tables, states: States, i: int, action: int) -> bool:
    # One set of actions, since a branch on the kind of action would be mispredicted half of the time.
    holds = (2**N_HOLDS - 1) * (states.rolls_left[i] > 0)
    boxes, _ = offer(t, states, i)
    return bool((holds | boxes << N_HOLDS) >> action & 1)


@kernel
def begin(t: Tables, throws: Throws, states: States, games: Games, which: Ints, start: Start) -> None:
    """Start the next game in each of these slots."""
    for i in which:
        games.key[i] = branch(games.slot_key[i], games.number[i])
        games.number[i] += 1
        games.total[i], games.yahtzee_bonuses[i] = start.total, start.yahtzee_bonuses
        copy_into(games.entries[i], 0, start.entries)
        states.open[i], states.upper[i], states.bonus[i] = start.open, start.upper, start.bonus
        throw(t, throws, states, games, i, KEEP_NONE, REROLLS)
        states.rolls_left[i] = start.rolls_left
        if start.roll != FRESH_ROLL:
            states.roll[i] = start.roll


@kernel
def step(
    t: Tables,
    throws: Throws,
    states: States,
    games: Games,
    which: Ints,
    actions: Ints,
    forfeit: bool,
    illegal: Mask,
    rewards: NDArray[np.float64],
) -> int:
    """Play these games' actions, if unfinished, and return -1; or change none and return a game at fault."""
    for i in which:
        if states.open[i]:
            if not 0 <= actions[i] < N_HOLDS + len(t.face):
                return int(i)
            illegal[i] = not is_legal(t, states, i, actions[i])
            if illegal[i] and not forfeit:
                return int(i)
    for i in which:
        if not states.open[i]:
            continue
        roll = states.roll[i]
        if actions[i] < N_HOLDS and not illegal[i]:
            throw(
                t, throws, states, games, i, throws.keep_of_hold[roll, actions[i]], states.rolls_left[i] - 1
            )
            continue
        box = forfeit_box(t, states.open[i], roll) if illegal[i] else actions[i] - N_HOLDS
        if states.bonus[i] and t.alike[roll]:
            games.yahtzee_bonuses[i] += 1
        games.entries[i, box], gained, states.open[i], states.upper[i], states.bonus[i] = score(
            t, states.open[i], states.upper[i], states.bonus[i], roll, box
        )
        games.total[i] += gained
        rewards[i] = gained
        if states.open[i]:
            throw(t, throws, states, games, i, KEEP_NONE, REROLLS)
        else:
            states.rolls_left[i] = 0
    return -1


@kernel
def write_masks(t: Tables, holds: Mask, members: Mask, states: States, masks: Mask) -> None:
    """As `states.action_masks`. `holds` is [rolls left, roll, hold]; `members` is [set of boxes, box]."""
    for i in range(len(masks)):
        copy_into(masks[i], 0, holds[states.rolls_left[i], states.roll[i]])
        copy_into(masks[i], N_HOLDS, members[offer(t, states, i)[0]])
        if not states.open[i]:
            masks[i, 0] = True


@kernel
def write_vectors(
    t: Tables, open_rows: Floats, upper_rows: Floats, roll_rows: Floats, states: States, vectors: Floats
) -> None:
    """As `Encoder.encode`, from the same rows."""
    card_size = open_rows.shape[1] + upper_rows.shape[3]
    for i in range(len(vectors)):
        open_, vector, (legal, joker) = states.open[i], vectors[i], offer(t, states, i)
        roll_row = roll_rows[joker, states.rolls_left[i], states.roll[i]]
        copy_into(vector, card_size, roll_row[card_size:])
        copy_into(vector, 0, open_rows[open_])
        copy_into(
            vector, open_rows.shape[1], upper_rows[states.bonus[i], open_ & t.upper_boxes, states.upper[i]]
        )
        # The boxes' points end the row, and show only where the box is legal.
        copy_tail(vector, roll_row, np.uint16(~legal << (TAIL - len(t.face))))
