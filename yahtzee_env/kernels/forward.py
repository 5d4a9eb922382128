"""Probability carried forward through a turn, for exact evaluation: `turn.py`'s lattice, walked upwards.

A turn's arrays are for a chunk of cards. A `Layer` holds every card that a turn can begin on, by the index
`[open boxes, bonus, upper total]`, each with the distribution of the points scored so far.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yahtzee_env import tables
from yahtzee_env.dice import FIRST_ROLL, HOLD_ALL, N_HOLDS, N_KEEPS, N_ROLLS, REROLLS
from yahtzee_env.kernels.jit import helper, kernel
from yahtzee_env.kernels.lanes import LANES, Rows
from yahtzee_env.kernels.turn import Lattice, Values, choose, roll_dice, score, stop
from yahtzee_env.states import Ints, States
from yahtzee_env.tables import Tables

Actions = NDArray[np.int8]  # [card, roll]

forfeit_box = helper(tables.forfeit_box)


class Worth(NamedTuple):
    """Points to come."""

    ending: Values  # [card, ending]; -inf where the rules forbid it
    keep: Values  # [card, rolls left, keep]
    best: Values  # [card, rolls left, roll]


class Flow(NamedTuple):
    """Probability, and the regret so far in this turn, times probability. Both are [card, place]."""

    mass: Values
    regret: Values


class Layer(NamedTuple):
    mass: Values
    unbonused: Values  # the part of the mass that has had no Yahtzee bonus
    start: Ints  # `points[start + n]` is the probability of being on this card with n points
    low: Ints  # and that is zero outside `low <= n < high`
    high: Ints
    points: Values


@kernel
def value_turns(
    t: Tables, lattice: Lattice, values: Values, cards: States, out: Worth, endings: Rows, worth: Rows
) -> None:
    for first in range(0, len(cards.open), LANES):
        count = min(LANES, len(cards.open) - first)
        stop(t, lattice, values, cards, first, endings, worth)
        for lane in range(count):
            for box in range(len(t.face)):
                is_open = cards.open[first + lane] >> box & 1
                for ending in range(lattice.first_ending[box], lattice.first_ending[box + 1]):
                    out.ending[first + lane, ending] = endings[ending, lane] if is_open else -np.inf
        for rolls_left in range(REROLLS + 1):
            if rolls_left:
                roll_dice(lattice.with_die, worth)
                for lane in range(count):
                    for keep in range(N_KEEPS):
                        out.keep[first + lane, rolls_left, keep] = worth[keep, lane]
                choose(lattice.with_die, worth)
            for lane in range(count):
                for roll in range(N_ROLLS):
                    out.best[first + lane, rolls_left, roll] = worth[FIRST_ROLL + roll, lane]


@helper
def action_worth(lattice: Lattice, worth: Worth, card: int, rolls_left: int, roll: int, action: int) -> float:
    if action >= N_HOLDS:
        return float(worth.ending[card, lattice.ending_of[np.uint8(action - N_HOLDS), roll]])
    if rolls_left:
        return float(worth.keep[card, rolls_left, lattice.keep_of_hold[roll, np.uint8(action)]])
    return -np.inf


@kernel
def best_actions(lattice: Lattice, worth: Worth, rolls_left: int, tie: float, actions: Actions) -> None:
    """As `solution.best_actions`. The lowest of equal holds is the one that the mask offers."""
    for card in range(len(actions)):
        for roll in range(N_ROLLS):
            enough, action = worth.best[card, rolls_left, roll] - tie, 0 if rolls_left else N_HOLDS
            while action == HOLD_ALL or action_worth(lattice, worth, card, rolls_left, roll, action) < enough:
                action += 1
            actions[card, roll] = action


@kernel
def move(
    t: Tables,
    lattice: Lattice,
    cards: States,
    worth: Worth,
    rolls_left: int,
    tie: float,
    actions: Actions,
    rolled: Flow,
    kept: Flow,
    ended: Flow,
) -> tuple[float, float]:
    """Carry the rolls' flow to keeps and endings, and roll the keeps. Returns the regret and illegal mass."""
    regret = illegal = 0.0
    for card in range(len(actions)):
        for roll in range(N_ROLLS):
            mass, action = rolled.mass[card, FIRST_ROLL + roll], actions[card, roll]
            if not mass:
                continue
            if action_worth(lattice, worth, card, rolls_left, roll, action) == -np.inf:
                illegal += mass
                action = N_HOLDS + forfeit_box(t, cards.open[card], roll)
            lost = worth.best[card, rolls_left, roll] - action_worth(
                lattice, worth, card, rolls_left, roll, action
            )
            lost = mass * lost if lost > tie else 0.0
            regret += lost
            if action < N_HOLDS:
                to, place = kept, lattice.keep_of_hold[roll, action]
            else:
                to, place = ended, lattice.ending_of[action - N_HOLDS, roll]
            to.mass[card, place] += mass
            to.regret[card, place] += lost + rolled.regret[card, FIRST_ROLL + roll]
        for keep in range(FIRST_ROLL):
            sixth = kept.mass[card, keep] / 6
            if sixth:
                for face in range(6):
                    kept.mass[card, lattice.with_die[keep, face]] += sixth
                    kept.regret[card, lattice.with_die[keep, face]] += kept.regret[card, keep] / 6
    return regret, illegal


@kernel
def fill(
    t: Tables,
    lattice: Lattice,
    cards: States,
    ended: Values,
    here: Layer,
    there: Layer,
    box_points: Values,
    box_scored: Values,
) -> None:
    """Carry the endings' mass, with each card's distribution of points, to the next turn's cards."""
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
                roll, share = lattice.ending_roll[ending], mass / here.mass[old]
                entry, gained, new_open, new_upper, new_bonus = score(t, open_, upper, bonus, roll, box)
                box_points[box] += mass * entry
                box_scored[box] += mass * (entry > 0)
                new = (new_open, new_bonus, new_upper)
                there.mass[new] += mass
                if not (bonus and t.alike[roll]):
                    there.unbonused[new] += share * here.unbonused[old]
                there.low[new] = min(there.low[new], low + gained)
                there.high[new] = max(there.high[new], high + gained)
                target = there.points[there.start[new] + low + gained :]
                for n in range(len(source)):
                    target[n] += share * source[n]
