"""Exact evaluation: carry probability forward through a turn, along the lattice of `turn.py`.

In place of playing games, it follows every roll at once. "Mass" is the probability that a game passes
through a place. Each move sends a roll's mass to a keep or to an ending of the turn, and each keep spreads
its mass over the rolls that it can become. The endings then carry it to the next turn's cards.

A turn's arrays are for a chunk of cards, which is their first axis.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yahtzee_env.encoding.states import Ints, States
from yahtzee_env.encoding.tables import Tables
from yahtzee_env.kernels.jit import helper, kernel
from yahtzee_env.kernels.shared import action_of, box_of, forfeit_box, is_hold, score
from yahtzee_env.kernels.simd import LANES, Rows
from yahtzee_env.kernels.turn import Lattice, Values, choose_keeps, roll_dice, value_stopping

Actions = NDArray[np.int8]  # [card, roll]


class TurnValues(NamedTuple):
    """The expected points to come under perfect play, at each place in a turn."""

    ending: Values  # [card, ending]; -inf where the rules forbid it
    keep: Values  # [card, rolls left, keep]
    best: Values  # [card, rolls left, roll]: after the best move


class Flow(NamedTuple):
    """What arrives at each keep, or at each ending. Both arrays are [card, keep or ending]."""

    mass: Values
    regret: Values  # the regret so far in this turn, times the mass that had it


class Layer(NamedTuple):
    """Every card that one turn can begin on, with the distribution of the points scored so far.

    All arrays but `points` are [open boxes, Yahtzee bonus, upper total].
    """

    mass: Values
    without_yahtzee_bonus: Values  # the part of the mass that has earned none
    start: Ints  # `points[start + n]` is the probability of being on this card with n points
    low: Ints  # and that is zero outside `low <= n < high`
    high: Ints
    points: Values


@kernel
def value_turns(
    t: Tables,
    lattice: Lattice,
    values: Values,
    cards: States,
    out: TurnValues,
    ending_values: Rows,
    keep_values: Rows,
) -> None:
    """Back up each card's turn, and keep the values of every stage in `out`."""
    first_roll = len(lattice.with_die)
    for first in range(0, len(cards.open), LANES):
        count = min(LANES, len(cards.open) - first)
        value_stopping(t, lattice, values, cards, first, ending_values, keep_values)
        for lane in range(count):
            for box in range(len(t.face)):
                is_open = cards.open[first + lane] >> box & 1
                for ending in range(lattice.first_ending[box], lattice.first_ending[box + 1]):
                    out.ending[first + lane, ending] = ending_values[ending, lane] if is_open else -np.inf
        for rolls_left in range(t.rerolls + 1):
            if rolls_left:
                roll_dice(lattice.with_die, keep_values)
                for lane in range(count):
                    for keep in range(len(keep_values)):
                        out.keep[first + lane, rolls_left, keep] = keep_values[keep, lane]
                choose_keeps(lattice.with_die, keep_values)
            for lane in range(count):
                for roll in range(len(lattice.keep_of_hold)):
                    out.best[first + lane, rolls_left, roll] = keep_values[first_roll + roll, lane]


@helper
def action_value(
    t: Tables, lattice: Lattice, values: TurnValues, card: int, rolls_left: int, roll: int, action: int
) -> float:
    """The points to come after an action. It is -inf if the action is illegal."""
    if not is_hold(t.actions, action):
        return float(values.ending[card, lattice.ending_of[np.uint8(box_of(t.actions, action)), roll]])
    if rolls_left:
        return float(values.keep[card, rolls_left, lattice.keep_of_hold[roll, np.uint8(action)]])
    return -np.inf


@kernel
def best_actions(
    t: Tables, lattice: Lattice, values: TurnValues, rolls_left: int, tie: float, actions: Actions
) -> None:
    """Fill in `actions` with the lowest action within `tie` of the best, as `regret.best_actions` picks."""
    hold_all = t.actions.n_holds - 1
    first_legal = 0 if rolls_left else action_of(t.actions, 0)
    for card in range(len(actions)):
        for roll in range(len(lattice.keep_of_hold)):
            enough = values.best[card, rolls_left, roll] - tie
            action = first_legal
            while (
                action == hold_all
                or action_value(t, lattice, values, card, rolls_left, roll, action) < enough
            ):
                action += 1
            actions[card, roll] = action


@helper
def roll_keeps(lattice: Lattice, kept: Flow, card: int) -> None:
    """Spread what each keep holds over the rolls that it can become, a die at a time."""
    for keep in range(len(lattice.with_die)):
        sixth = kept.mass[card, keep] / 6
        if sixth:
            for face in range(6):
                kept.mass[card, lattice.with_die[keep, face]] += sixth
                kept.regret[card, lattice.with_die[keep, face]] += kept.regret[card, keep] / 6


@kernel
def play_moves(
    t: Tables,
    lattice: Lattice,
    cards: States,
    values: TurnValues,
    rolls_left: int,
    tie: float,
    actions: Actions,
    rolled: Flow,
    kept: Flow,
    ended: Flow,
) -> tuple[float, float]:
    """Send each roll's flow where its action leads, and roll the keeps.

    Returns the regret of these moves, weighted by mass, and the mass of the illegal ones.
    """
    first_roll = len(lattice.with_die)
    regret = illegal = 0.0
    for card in range(len(actions)):
        for roll in range(len(lattice.keep_of_hold)):
            mass = rolled.mass[card, first_roll + roll]
            if not mass:
                continue
            action = actions[card, roll]
            if action_value(t, lattice, values, card, rolls_left, roll, action) == -np.inf:
                illegal += mass
                action = action_of(t.actions, forfeit_box(t, cards.open[card], roll))
            value = action_value(t, lattice, values, card, rolls_left, roll, action)
            lost = values.best[card, rolls_left, roll] - value
            lost = mass * lost if lost > tie else 0.0
            regret += lost
            if is_hold(t.actions, action):
                to, place = kept, lattice.keep_of_hold[roll, action]
            else:
                to, place = ended, lattice.ending_of[box_of(t.actions, action), roll]
            to.mass[card, place] += mass
            to.regret[card, place] += lost + rolled.regret[card, first_roll + roll]
        roll_keeps(lattice, kept, card)
    return regret, illegal


@kernel
def fill_boxes(
    t: Tables,
    lattice: Lattice,
    cards: States,
    ended: Values,
    here: Layer,
    there: Layer,
    box_points: Values,
    box_scored: Values,
) -> None:
    """Carry the endings' mass, with each card's distribution of points, from `here` to the next turn.

    Each box's mean points, and its chance of scoring above zero, add up in `box_points` and `box_scored`.
    """
    for card in range(len(ended)):
        open_, upper, bonus = cards.open[card], cards.upper[card], cards.bonus[card]
        old = (open_, bonus, upper)
        low, high = here.low[old], here.high[old]
        source = here.points[here.start[old] + low : here.start[old] + high]
        for box in range(len(t.face)):
            for ending in range(lattice.first_ending[box], lattice.first_ending[box + 1]):
                mass = ended[card, ending]
                if not mass:
                    continue
                roll = lattice.ending_roll[ending]
                share = mass / here.mass[old]
                entry, gained, new_open, new_upper, new_bonus = score(t, open_, upper, bonus, roll, box)
                box_points[box] += mass * entry
                box_scored[box] += mass * (entry > 0)
                new = (new_open, new_bonus, new_upper)
                there.mass[new] += mass
                if not (bonus and t.alike[roll]):
                    there.without_yahtzee_bonus[new] += share * here.without_yahtzee_bonus[old]
                there.low[new] = min(there.low[new], low + gained)
                there.high[new] = max(there.high[new], high + gained)
                target = there.points[there.start[new] + low + gained :]
                for n in range(len(source)):
                    target[n] += share * source[n]
