"""Backward induction: which cards to back up, in what order, on which thread."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from yahtzee_env.dice import FIVE_ALIKE, KEEP_OF_HOLD, N_HOLDS, N_KEEPS, N_ROLLS, REROLLS, WITH_DIE
from yahtzee_env.kernels import turn
from yahtzee_env.kernels.lanes import Rows, new_rows
from yahtzee_env.kernels.turn import Lattice, Values
from yahtzee_env.rules import Rules
from yahtzee_env.states import Ints, States
from yahtzee_env.tables import tables, upper_section

CARDS_A_THREAD = 256  # fewer do not repay starting one


def card_values(rules: Rules, shape: tuple[int, int, int], prize: float = 0.0) -> Values:
    """The points to come under perfect play, as [open boxes, bonus, upper total].

    `prize` is paid at the end of the game to a card that has made the upper threshold.
    """
    values = np.zeros(shape)
    values[0, :, -1] = prize
    for turn_number in reversed(range(len(rules.boxes))):
        cards = distinct_cards(rules, turn_number)
        _value_cards(rules, values, cards)
        found = values[cards.open, cards.bonus, cards.upper]
        spread(values, cards, found - prize)  # to the totals that cannot make it
        values[cards.open, cards.bonus, cards.upper] = found
    return values


def distinct_cards(rules: Rules, turn_number: int) -> States:
    """The cards that a turn can begin on, but for those that play alike.

    Once the upper bonus is made or out of reach the total no longer matters, so one card, at the threshold,
    stands for all such totals, and for those that no card can have.
    """
    t, section = tables(rules), upper_section(rules)
    distinct = section.possible & section.contested
    distinct[:, -1] = True
    open_ = np.flatnonzero(t.turn == turn_number)
    bonus = np.zeros_like(open_)
    if t.bonus_box >= 0:
        earning = open_[open_ >> t.bonus_box & 1 == 0]
        open_, bonus = np.concatenate([open_, earning]), np.concatenate([bonus, np.ones_like(earning)])
    row, upper = np.divmod(np.flatnonzero(distinct[open_ & t.upper_boxes]), distinct.shape[1])
    unused = np.zeros_like(upper)
    return States(open_[row], upper, bonus[row], roll=unused, rolls_left=unused)


def spread(table: NDArray[Any], cards: States, entries: NDArray[Any]) -> None:
    """Write each distinct card's entry in `table[open boxes, bonus, upper total]`, for all it stands for."""
    decided = np.flatnonzero(cards.upper == table.shape[2] - 1)
    table[cards.open[decided], cards.bonus[decided]] = entries[decided, None]
    table[cards.open, cards.bonus, cards.upper] = entries


def move_values(rules: Rules, values: Values, states: States) -> Values:
    """The worth of every action, as [position, action], given the points to come between turns."""
    t = tables(rules)
    moves = np.full((len(states.open), N_HOLDS + len(t.face)), -np.inf)
    turn.value_boxes(t, values, states, moves)
    for rolls_left in range(1, REROLLS + 1):
        if len(which := np.flatnonzero(states.rolls_left == rolls_left)):
            _value_holds(rules, values, states, which, moves)
    return moves


def _value_cards(rules: Rules, values: Values, cards: States) -> None:
    def work(start: int, stop: int) -> None:
        turn.value_cards(
            tables(rules), lattice(rules), values, cards.take(slice(start, stop)), *scratch(rules)
        )

    share_out(work, len(cards.open))


def _value_holds(rules: Rules, values: Values, states: States, which: Ints, moves: Values) -> None:
    """Positions on one card share a backup."""
    ids = np.ravel_multi_index((states.open[which], states.bonus[which], states.upper[which]), values.shape)
    order = ids.argsort()
    members, bounds = which[order], np.flatnonzero(np.diff(ids[order], prepend=-1, append=-1))

    def work(start: int, stop: int) -> None:
        cards, theirs = states.take(members[bounds[start:stop]]), bounds[start : stop + 1]
        turn.value_holds(
            tables(rules),
            lattice(rules),
            values,
            cards,
            members,
            theirs,
            states.roll,
            moves,
            *scratch(rules),
        )

    share_out(work, len(bounds) - 1)


def share_out(work: Callable[[int, int], None], count: int) -> None:
    """Run `work(start, stop)` over `count` cards, a part a thread. The results never depend on the parts."""
    # Numba's setting is the number of usable cores, unless NUMBA_NUM_THREADS says otherwise.
    threads = max(1, min(numba.config.NUMBA_NUM_THREADS, count // CARDS_A_THREAD))
    first, *others = pairwise(count * part // threads for part in range(threads + 1))
    with ThreadPoolExecutor(threads) as pool:
        futures = [pool.submit(work, *part) for part in others]
        work(*first)
        for future in futures:
            future.result()


def scratch(rules: Rules) -> tuple[Rows, Rows]:
    return new_rows(len(lattice(rules).ending_roll)), new_rows(N_KEEPS)


@lru_cache(maxsize=16)
def lattice(rules: Rules) -> Lattice:
    ending_of, first_ending = np.zeros((len(rules.boxes), N_ROLLS), np.uint16), [0]
    ending_roll: list[int] = []
    for box, points in enumerate(tables(rules).points[0].T):
        # A box tells rolls apart by their points alone, except that each five alike is a case of its own.
        classes = np.where(FIVE_ALIKE, -FIVE_ALIKE.astype(int), points)
        _, rolls, class_of = np.unique(classes, return_index=True, return_inverse=True)
        ending_of[box] = first_ending[-1] + class_of
        ending_roll.extend(rolls)
        first_ending.append(len(ending_roll))
    return Lattice(
        WITH_DIE.astype(np.uint16),
        KEEP_OF_HOLD.astype(np.uint16),
        ending_of,
        np.array(ending_roll, np.uint16),
        np.array(first_ending, np.uint16),
    )
