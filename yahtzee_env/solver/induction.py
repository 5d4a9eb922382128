"""Backward induction: which cards to back up, in what order, on which thread."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from itertools import pairwise

import numba
import numpy as np
from numpy.typing import NDArray

from yahtzee_env.dice import dice_tables
from yahtzee_env.encoding.states import Ints, States
from yahtzee_env.encoding.tables import tables
from yahtzee_env.kernels import turn
from yahtzee_env.kernels.simd import Rows, new_rows
from yahtzee_env.kernels.turn import Lattice, Values
from yahtzee_env.rules import Rules
from yahtzee_env.solver.sizes import announced, distinct_totals, seconds_to_solve, table_shape
from yahtzee_env.support.limits import within_cpu_quota

CARDS_A_THREAD = 256  # fewer do not repay starting one
SETS_AT_A_TIME = 8192  # of open boxes, which keeps the lists of cards small, and lets Ctrl-C in


def card_values(rules: Rules, shape: tuple[int, int, int], prize: float = 0.0) -> Values:
    """The points to come under perfect play, as [open boxes, Yahtzee bonus, upper total].

    `prize` is paid at the end of the game to a card that has made the upper threshold.
    """
    values = np.zeros(shape)
    values[0, :, -1] = prize
    with announced(f"Solving {rules}", seconds_to_solve(rules)) as progress:
        for cards, share in cards_from_the_end(rules):
            _value_cards(rules, values, cards)
            found = values[cards.open, cards.bonus, cards.upper]
            spread(values, cards, found - prize)  # to the totals that cannot make it
            values[cards.open, cards.bonus, cards.upper] = found
            progress(share)
    return values


def cards_from_the_end(rules: Rules) -> Iterator[tuple[States, float]]:
    """Every distinct card, last turn first, in chunks of one turn, each with the share done after it."""
    turn_of = tables(rules).turn
    done = 0
    for turn_number in reversed(range(len(rules.boxes))):
        sets = np.flatnonzero(turn_of == turn_number)
        for first in range(0, len(sets), SETS_AT_A_TIME):
            done += len(some := sets[first : first + SETS_AT_A_TIME])
            yield _distinct_cards(rules, some), done / (len(turn_of) - 1)


def distinct_cards(rules: Rules, turn_number: int) -> States:
    """The cards that a turn can begin on, with one card standing for each group that plays alike.

    Once the upper bonus is made or out of reach the total no longer matters, so one card, at the threshold,
    stands for all such totals, and for those that no card can have.
    """
    return _distinct_cards(rules, np.flatnonzero(tables(rules).turn == turn_number))


def _distinct_cards(rules: Rules, open_: Ints) -> States:
    t = tables(rules)
    distinct = distinct_totals(rules)
    bonus = np.zeros_like(open_)
    if t.bonus_box >= 0:
        earning = open_[open_ >> t.bonus_box & 1 == 0]
        open_ = np.concatenate([open_, earning])
        bonus = np.concatenate([bonus, np.ones_like(earning)])
    row, upper = np.divmod(np.flatnonzero(distinct[open_ & t.upper_boxes]), distinct.shape[1])
    unused = np.zeros_like(upper)
    return States(open_[row], upper, bonus[row], roll=unused, rolls_left=unused)


def numbered_cards(rules: Rules) -> tuple[NDArray[np.int32], list[States]]:
    """Each card's row in a table of the distinct ones, from the full card back, and each turn's cards."""
    rows = np.zeros(table_shape(rules), np.int32)
    count = 1
    by_turn: list[States] = []
    for turn_number in reversed(range(len(rules.boxes))):
        cards = distinct_cards(rules, turn_number)
        spread(rows, cards, count + np.arange(len(cards.open)))
        by_turn.insert(0, cards)
        count += len(cards.open)
    return rows, by_turn


def spread(table: NDArray[np.number], cards: States, entries: NDArray[np.number]) -> None:
    """Write each distinct card's entry in a table of all cards, for every card that it stands for."""
    decided = np.flatnonzero(cards.upper == table.shape[2] - 1)
    table[cards.open[decided], cards.bonus[decided]] = entries[decided, None]
    table[cards.open, cards.bonus, cards.upper] = entries


def move_values(rules: Rules, values: Values, states: States) -> Values:
    """The value of every action, as [position, action], given the value table of cards between turns."""
    t = tables(rules)
    moves = np.full((len(states.open), t.actions.size), -np.inf)
    turn.value_boxes(t, values, states, moves)
    for rolls_left in range(1, rules.rolls):
        if len(which := np.flatnonzero(states.rolls_left == rolls_left)):
            _value_holds(rules, values, states, which, moves)
    return moves


def _value_cards(rules: Rules, values: Values, cards: States) -> None:
    def work(start: int, stop: int) -> None:
        turn.value_cards(
            tables(rules), lattice(rules), values, cards.take(slice(start, stop)), *scratch(rules)
        )

    split_among_threads(work, len(cards.open))


def _value_holds(rules: Rules, values: Values, states: States, which: Ints, moves: Values) -> None:
    """Fill in the holds of the positions `which`, grouped by card, so that each card is backed up once."""
    ids = np.ravel_multi_index((states.open[which], states.bonus[which], states.upper[which]), values.shape)
    order = ids.argsort()
    members = which[order]
    bounds = np.flatnonzero(np.diff(ids[order], prepend=-1, append=-1))

    def work(start: int, stop: int) -> None:
        cards = states.take(members[bounds[start:stop]])
        turn.value_holds(
            tables(rules),
            lattice(rules),
            values,
            cards,
            members,
            bounds[start : stop + 1],
            states.roll,
            moves,
            *scratch(rules),
        )

    split_among_threads(work, len(bounds) - 1)


def values_in_parts(rules: Rules, states: States, value: Callable[[Ints, Values], None]) -> Values:
    """Every action's value, as [position, action], worked out a part of the positions at a time.

    `value(part, moves)` fills in the legal moves of positions that all have the same rolls left.
    """
    moves = np.full((len(states.open), rules.n_actions), -np.inf)

    def work(which: Ints, start: int, stop: int) -> None:
        part = which[start:stop]
        found = moves[part]
        value(part, found)
        moves[part] = found

    for rolls_left in np.unique(states.rolls_left):
        which = np.flatnonzero(states.rolls_left == rolls_left)
        split_among_threads(partial(work, which), len(which))
    return moves


def split_among_threads(work: Callable[[int, int], None], count: int) -> None:
    """Run `work(start, stop)` over `count` cards, a part a thread. The results never depend on the parts."""
    # Numba's setting is NUMBA_NUM_THREADS, or else the number of cores, whatever a container's quota is.
    threads = max(1, min(numba.config.NUMBA_NUM_THREADS, count // CARDS_A_THREAD))
    if threads > 1 and "NUMBA_NUM_THREADS" not in os.environ:
        threads = within_cpu_quota(threads)
    first, *others = pairwise(count * part // threads for part in range(threads + 1))
    with ThreadPoolExecutor(threads) as pool:
        futures = [pool.submit(work, *part) for part in others]
        work(*first)
        for future in futures:
            future.result()


def scratch(rules: Rules) -> tuple[Rows, Rows]:
    """New `ending_values` and `keep_values`, for one thread's calls of the kernels."""
    return new_rows(len(lattice(rules).ending_roll)), new_rows(dice_tables(rules.dice).n_keeps)


@lru_cache(maxsize=16)
def lattice(rules: Rules) -> Lattice:
    """The lookup tables that the kernels walk a turn by."""
    dice = dice_tables(rules.dice)
    alike = tables(rules).alike
    ending_of = np.zeros((len(rules.boxes), dice.n_rolls), np.uint16)
    first_ending = [0]
    ending_roll: list[int] = []
    for box, points in enumerate(tables(rules).points[0].T):
        # A box tells rolls apart by their points alone, except that each five alike is a case of its own.
        classes = np.where(alike, -alike.astype(int), points)
        _, rolls, class_of = np.unique(classes, return_index=True, return_inverse=True)
        ending_of[box] = first_ending[-1] + class_of
        ending_roll.extend(rolls)
        first_ending.append(len(ending_roll))
    return Lattice(
        dice.with_die.astype(np.uint16),
        dice.keep_of_hold.astype(np.uint16),
        ending_of,
        np.array(ending_roll, np.uint16),
        np.array(first_ending, np.uint16),
    )
