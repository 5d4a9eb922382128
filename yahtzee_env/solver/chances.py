"""Each move's chance of winning a match, and the tables behind it."""

from functools import lru_cache

import numpy as np

from yahtzee_env.encoding.actions import HOLD_NONE
from yahtzee_env.encoding.states import Ints, Standings, States
from yahtzee_env.encoding.tables import highest_score, tables
from yahtzee_env.kernels import winning
from yahtzee_env.kernels.winning import FIRST_BIN, STEP, UNITS, Outlook
from yahtzee_env.rules import Rules
from yahtzee_env.solver import disk_cache
from yahtzee_env.solver.forward import CARDS, play_turn
from yahtzee_env.solver.induction import (
    lattice,
    numbered_cards,
    scratch,
    split_among_threads,
    values_in_parts,
)
from yahtzee_env.solver.sizes import require_few_cards
from yahtzee_env.solver.solution import Values, solve_for_points

MOST_BINS = 96
MAX_BYTES = 180_000_000  # a card has fewer bins under rules that have more cards
TAIL = 2e-4  # of the highest scores, which share the last bin
WHOLE_TURNS = 2  # the last ones keep their tails, since wins can be sure by then


def win_chances(rules: Rules, states: States, standings: Standings) -> Values:
    """The share of the win after each action, as [position, action]; `-inf` where the rules forbid it."""
    turns = tables(rules).turn[np.append(states.open, standings.rival_open)]
    in_last_turn = (turns >= len(rules.boxes) - 1).all()
    return _chances(rules, _last_outlook(rules) if in_last_turn else outlook(rules), states, standings)


@lru_cache(maxsize=4)
def outlook(rules: Rules) -> Outlook:
    """Every card's distribution of points to come, from the cache on disk or computed."""
    last = _last_outlook(rules)
    rows, by_turn = numbered_cards(rules)
    count = int(rows.max()) + 1
    shape = count, FIRST_BIN + min(MOST_BINS, MAX_BYTES // (2 * count) - FIRST_BIN)
    stored = disk_cache.read(rules, shape, disk_cache.OUTLOOK)
    bins = np.zeros(shape, np.uint16) if stored is None else stored
    ahead = last._replace(bins=bins)
    if stored is None:
        _fill_bins(rules, ahead, by_turn)
        disk_cache.write(rules, bins, disk_cache.OUTLOOK)
    steps = [bins[rows[cards.open, cards.bonus, cards.upper], STEP].max() for cards in by_turn[1:]]
    return ahead._replace(span=last.span + (shape[1] - FIRST_BIN) * np.array([*steps, 0, 0], np.int64))


@lru_cache(maxsize=4)
def _last_outlook(rules: Rules) -> Outlook:
    """All of the outlook that the last turn needs: everything but the bins, which are slow to fill."""
    require_few_cards(rules, "Playing to win")
    rows, by_turn = numbered_cards(rules)
    span = int(tables(rules).points.max()) + rules.upper_bonus + rules.yahtzee_bonus + 1
    no_bins = np.zeros((0, FIRST_BIN), np.uint16)
    ahead = Outlook(rows, no_bins, np.zeros((1, 1)), np.full(len(by_turn) + 1, span, np.int64))
    return ahead._replace(last_turn=_last_turn(rules, ahead, by_turn[-1], span))


def _fill_bins(rules: Rules, ahead: Outlook, by_turn: list[States]) -> None:
    solution = solve_for_points(rules)
    ahead.bins[0, [STEP, FIRST_BIN]] = 1, UNITS

    def fill(cards: States, tail: float) -> None:
        widest = int(ahead.bins[:, STEP].max())

        def work(start: int, stop: int) -> None:
            points = np.zeros(highest_score(rules) + MOST_BINS * widest)
            for first in range(start, stop, CARDS):
                some = cards.take(slice(first, min(first + CARDS, stop)))
                ended = play_turn(solution, solution, some, np.ones(len(some.open))).endings
                winning.fill_outlook(tables(rules), lattice(rules), some, ended.mass, ahead, tail, points)

        split_among_threads(work, len(cards.open))

    for turns_after, cards in enumerate(reversed(by_turn)):
        fill(cards, TAIL if turns_after >= WHOLE_TURNS else 0.0)


def _last_turn(rules: Rules, ahead: Outlook, cards: States, deficits: int) -> Values:
    """The share of the win on each card with one box open, against a finished rival at every distance."""
    card, behind = np.divmod(np.arange(len(cards.open) * deficits), deficits)
    zeros = np.zeros((len(card), 1), np.int64)
    states = cards.take(card)._replace(rolls_left=np.full(len(card), rules.rolls))
    standings = Standings(zeros[:, 0].copy(), zeros[:, 0].copy(), zeros, zeros, zeros, behind[:, None])
    shares = _chances(rules, ahead, states, standings)[:, HOLD_NONE].reshape(-1, deficits)
    return np.vstack([np.zeros(deficits), shares])


def _chances(rules: Rules, ahead: Outlook, states: States, standings: Standings) -> Values:
    def value(part: Ints, moves: Values) -> None:
        shares = np.zeros(ahead.span.max())
        mine = states.take(part), standings.take(part)
        winning.value_moves(tables(rules), lattice(rules), ahead, *mine, moves, shares, *scratch(rules))

    return values_in_parts(rules, states, value)
