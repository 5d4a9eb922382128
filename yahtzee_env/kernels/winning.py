"""The chance of winning after each move: `turn.py`'s backup, with that chance as the worth of stopping.

After this turn, everyone is taken to play for points, by a table of each card's points to come. A rival with
only the last word left plays it to win, so the last turn of a two-player game is exact. Ties count as shares.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yahtzee_env.dice import FIRST_ROLL, N_HOLDS
from yahtzee_env.kernels.jit import helper, kernel
from yahtzee_env.kernels.lanes import LANES, Rows
from yahtzee_env.kernels.turn import Lattice, Values, back_up, offer_box, score
from yahtzee_env.states import Ints, Standings, States
from yahtzee_env.tables import Tables

UNITS = 65_000  # of probability; a little under uint16's limit, since some are rounded up
STEP, FIRST_BIN = range(2)  # the columns of `Outlook.bins`


class Outlook(NamedTuple):
    """What each card has still to come."""

    row: NDArray[np.int32]  # [open boxes, bonus, upper total]; 0 for a full card, and last turns come next
    bins: NDArray[np.uint16]  # [row]: a step, then the weights of 0, step, 2 * step ... points
    last_word: Values  # [row of a last turn, points behind]: its share of the win, if it plays for that
    span: Ints  # [turn]: more points to come than any bin reaches


@kernel
def look_ahead(
    t: Tables, lattice: Lattice, cards: States, ended: Values, outlook: Outlook, tail: float, points: Values
) -> None:
    """Fill in the bins of cards whose successors have theirs. `ended[card, ending]` is how its turn ends."""
    count = outlook.bins.shape[1] - FIRST_BIN
    for card in range(len(ended)):
        open_, upper, bonus, top = cards.open[card], cards.upper[card], cards.bonus[card], 0
        for box in range(len(t.face)):
            for ending in range(lattice.first_ending[box], lattice.first_ending[box + 1]):
                if not ended[card, ending]:
                    continue
                _, gained, new_open, new_upper, new_bonus = score(
                    t, open_, upper, bonus, lattice.ending_roll[ending], box
                )
                after = outlook.bins[outlook.row[new_open, new_bonus, new_upper]]
                share = ended[card, ending] / after[FIRST_BIN:].sum()
                for n in range(count):
                    points[gained + n * after[STEP]] += share * after[FIRST_BIN + n]
                top = max(top, gained + (count - 1) * after[STEP])
        _into_bins(points[: top + 1], tail, outlook.bins[outlook.row[open_, bonus, upper]])
        points[: top + 1].fill(0)


@helper
def _into_bins(points: Values, tail: float, bins: NDArray[np.uint16]) -> None:
    """Each score is split between its two nearest bins, which keeps the mean. The last bin takes the tail."""
    count, top, above = len(bins) - FIRST_BIN, len(points) - 1, 0.0
    while top and above + points[top] <= tail:
        above += points[top]
        top -= 1
    step = bins[STEP] = max((top + count - 2) // (count - 1), 1)
    for n in range(count):
        weight, middle = 0.0, n * step
        for x in range(
            max(middle - step + 1, 0), len(points) if n == count - 1 else min(middle + step, len(points))
        ):
            weight += points[x] * (1 if n == count - 1 and x > middle else 1 - abs(x - middle) / step)
        # Where the tail is kept, so is every small risk.
        bins[FIRST_BIN + n] = np.rint(weight * UNITS) if tail else np.ceil(weight * UNITS)


@helper
def _against_bins(bins: NDArray[np.uint16], behind: int, shares: Values) -> None:
    """Scale `shares[points]` by the chance that they beat a rival with these bins, `behind` points ahead."""
    count, step, total, below = len(bins) - FIRST_BIN, int(bins[STEP]), bins[FIRST_BIN:].sum(), 0.0
    for n in range(count):
        weight = bins[FIRST_BIN + n] / total
        start = below + weight / 2
        below += weight
        end = below + bins[FIRST_BIN + n + 1] / total / 2 if n + 1 < count else 1.0
        first = behind + n * step
        for x in range(max(first, 0), min(first + step, len(shares))):
            shares[x] *= start + (end - start) * (x - first) / step


@helper
def _fill_shares(t: Tables, outlook: Outlook, open_: int, at: Standings, i: int, shares: Values) -> None:
    """`shares[points]` becomes the player's share of the win if it ends with that many more points."""
    shares.fill(1)
    last, to_beat, tied = len(t.face) - 1, -1, 0
    for rival in range(at.rival_open.shape[1]):
        theirs, behind = at.rival_open[i, rival], at.rival_total[i, rival] - at.total[i]
        row = outlook.row[theirs, at.rival_bonus[i, rival], at.rival_upper[i, rival]]
        shares[: max(behind, 0)].fill(0)
        if not theirs:
            tied = 1 if behind > to_beat else tied + (behind == to_beat)
            to_beat = max(to_beat, behind)
        elif t.turn[open_] == last and t.turn[theirs] == last:
            for x in range(max(behind, 0), min(behind + outlook.last_word.shape[1], len(shares))):
                shares[x] *= 1 - outlook.last_word[row, x - behind]
        else:
            _against_bins(outlook.bins[row], behind, shares)
    if 0 <= to_beat < len(shares):
        shares[to_beat] /= tied + 1


@helper
def _box_chance(
    t: Tables, outlook: Outlook, shares: Values, states: States, i: int, roll: int, box: int
) -> float:
    open_ = states.open[i]
    if not t.legal[open_, t.alike[roll]] >> box & 1:
        return -np.inf
    _, gained, open_, upper, bonus = score(t, open_, states.upper[i], states.bonus[i], roll, box)
    if not open_:
        return float(shares[gained])
    bins = outlook.bins[outlook.row[open_, bonus, upper]]
    won, total, x = 0.0, 0.0, np.uint64(gained)
    for weight in bins[FIRST_BIN:]:
        won += weight * shares[x]
        total += weight
        x += bins[STEP]
    return won / total


@kernel
def value_moves(
    t: Tables,
    lattice: Lattice,
    outlook: Outlook,
    states: States,
    at: Standings,
    moves: Values,
    shares: Values,
    endings: Rows,
    worth: Rows,
) -> None:
    """Fill in `moves[position, action]`. All positions have the same rolls left, which may be three."""
    for first in range(0, len(moves), LANES):
        count, rolls = min(LANES, len(moves) - first), states.rolls_left[first]
        for lane in range(count):
            i = first + lane
            ours = shares[: outlook.span[t.turn[states.open[i]]]]
            _fill_shares(t, outlook, states.open[i], at, i, ours)
            for box in range(len(t.face)):
                moves[i, N_HOLDS + box] = _box_chance(t, outlook, ours, states, i, states.roll[i], box)
                for ending in range(lattice.first_ending[box], lattice.first_ending[box + 1] * (rolls > 0)):
                    roll = lattice.ending_roll[ending]
                    endings[ending, lane] = _box_chance(t, outlook, ours, states, i, roll, box)
        if not rolls:
            continue
        worth[FIRST_ROLL:].fill(-np.inf)
        for box in range(len(t.face)):
            offer_box(lattice, box, endings, worth)
        back_up(lattice.with_die, worth, rolls)
        for lane in range(count):
            for hold in range(N_HOLDS):
                moves[first + lane, hold] = worth[lattice.keep_of_hold[states.roll[first + lane], hold], lane]
