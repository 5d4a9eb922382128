"""The chance of winning a match after each move.

It is the backup of `turn.py`, with a chance of winning in place of points as the value of stopping. To
find that chance, everyone is taken to play for points after this turn, and an `Outlook` has the
distribution of those points for every card. A rival with only the game's last turn left is taken to play
it to win, so the last turn of a two-player game is exact. A tie counts as a share of the win.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yahtzee_env.encoding.states import Ints, Standings, States
from yahtzee_env.encoding.tables import Tables
from yahtzee_env.kernels.jit import helper, kernel
from yahtzee_env.kernels.shared import action_of, score
from yahtzee_env.kernels.simd import LANES, Rows
from yahtzee_env.kernels.turn import Lattice, Values, value_holds_by_lane

UNITS = 65_000  # of probability; a little under uint16's limit, since some are rounded up
STEP, FIRST_BIN = range(2)  # the columns of `Outlook.bins`


class Outlook(NamedTuple):
    """For every card, the distribution of the points that perfect play would still score on it."""

    row: NDArray[np.int32]  # [open boxes, Yahtzee bonus, upper total]; the full card is 0, then last turns
    bins: NDArray[np.uint16]  # [row]: a step, then the weights of 0, step, 2 * step ... points
    last_turn: Values  # [row, points behind]: the share of the win for a last turn that is played to win
    span: Ints  # [turn]: more points to come than any bin reaches


@kernel
def fill_outlook(
    t: Tables, lattice: Lattice, cards: States, ended: Values, outlook: Outlook, tail: float, points: Values
) -> None:
    """Fill in these cards' bins. Every card with one more box filled must have its own already.

    `ended[card, ending]` is the probability that its turn ends that way. `points` is zeroed scratch space.
    """
    count = outlook.bins.shape[1] - FIRST_BIN
    for card in range(len(ended)):
        open_, upper, bonus = cards.open[card], cards.upper[card], cards.bonus[card]
        top = 0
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
    """Squeeze a distribution of points into bins.

    Each score is split between its two nearest bins, which keeps the mean. The highest scores, up to a
    probability of `tail`, share the last bin.
    """
    count = len(bins) - FIRST_BIN
    top = len(points) - 1
    above = 0.0
    while top and above + points[top] <= tail:
        above += points[top]
        top -= 1
    step = bins[STEP] = max((top + count - 2) // (count - 1), 1)
    for n in range(count):
        middle = n * step
        end = len(points) if n == count - 1 else min(middle + step, len(points))
        weight = 0.0
        for x in range(max(middle - step + 1, 0), end):
            weight += points[x] * (1 if n == count - 1 and x > middle else 1 - abs(x - middle) / step)
        # Where the tail is kept, so is every small risk.
        bins[FIRST_BIN + n] = np.rint(weight * UNITS) if tail else np.ceil(weight * UNITS)


@helper
def _against_bins(bins: NDArray[np.uint16], behind: int, shares: Values) -> None:
    """Scale `shares[points]` by the chance that they beat a rival with these bins, `behind` points ahead."""
    count = len(bins) - FIRST_BIN
    step = int(bins[STEP])
    total = bins[FIRST_BIN:].sum()
    below = 0.0
    for n in range(count):
        weight = bins[FIRST_BIN + n] / total
        start = below + weight / 2
        below += weight
        end = below + bins[FIRST_BIN + n + 1] / total / 2 if n + 1 < count else 1.0
        first = behind + n * step
        for x in range(max(first, 0), min(first + step, len(shares))):
            shares[x] *= start + (end - start) * (x - first) / step


@helper
def _fill_shares(
    t: Tables, outlook: Outlook, open_: int, standings: Standings, i: int, shares: Values
) -> None:
    """`shares[points]` becomes the player's share of the win if it ends with that many more points."""
    shares.fill(1)
    last = len(t.face) - 1
    to_beat = -1  # the lead of the best rival who has finished
    tied = 0  # how many finished rivals have that lead
    for rival in range(standings.rival_open.shape[1]):
        theirs = standings.rival_open[i, rival]
        behind = standings.rival_total[i, rival] - standings.total[i]
        row = outlook.row[theirs, standings.rival_bonus[i, rival], standings.rival_upper[i, rival]]
        shares[: max(behind, 0)].fill(0)
        if not theirs:
            tied = 1 if behind > to_beat else tied + (behind == to_beat)
            to_beat = max(to_beat, behind)
        elif t.turn[open_] == last and t.turn[theirs] == last:
            for x in range(max(behind, 0), min(behind + outlook.last_turn.shape[1], len(shares))):
                shares[x] *= 1 - outlook.last_turn[row, x - behind]
        else:
            _against_bins(outlook.bins[row], behind, shares)
    if 0 <= to_beat < len(shares):
        shares[to_beat] /= tied + 1


@helper
def _box_chance(
    t: Tables, outlook: Outlook, shares: Values, states: States, i: int, roll: int, box: int
) -> float:
    """Position `i`'s share of the win if it puts this roll in this box. It is -inf if that is illegal."""
    open_ = states.open[i]
    if not t.legal[open_, t.alike[roll]] >> box & 1:
        return -np.inf
    _, gained, open_, upper, bonus = score(t, open_, states.upper[i], states.bonus[i], roll, box)
    if not open_:
        return float(shares[gained])
    bins = outlook.bins[outlook.row[open_, bonus, upper]]
    won = total = 0.0
    x = np.uint64(gained)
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
    standings: Standings,
    moves: Values,
    shares: Values,
    ending_values: Rows,
    keep_values: Rows,
) -> None:
    """Fill in `moves[position, action]` with each move's share of the win.

    All positions have the same rolls left, which may include a turn's first roll.
    """
    for first in range(0, len(moves), LANES):
        count = min(LANES, len(moves) - first)
        rolls = states.rolls_left[first]
        for lane in range(count):
            i = first + lane
            ours = shares[: outlook.span[t.turn[states.open[i]]]]
            _fill_shares(t, outlook, states.open[i], standings, i, ours)
            for box in range(len(t.face)):
                action = action_of(t.actions, box)
                moves[i, action] = _box_chance(t, outlook, ours, states, i, states.roll[i], box)
                if not rolls:
                    continue
                for ending in range(lattice.first_ending[box], lattice.first_ending[box + 1]):
                    roll = lattice.ending_roll[ending]
                    ending_values[ending, lane] = _box_chance(t, outlook, ours, states, i, roll, box)
        if rolls:
            value_holds_by_lane(t, lattice, states, first, moves, ending_values, keep_values)
