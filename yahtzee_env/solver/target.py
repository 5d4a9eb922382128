"""The play that is most likely to reach a target score. `kernels/target.py` explains the method."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from yahtzee_env.encoding.states import Ints, States, action_masks
from yahtzee_env.encoding.tables import highest_score, tables
from yahtzee_env.errors import Argument, whole_number
from yahtzee_env.goals import Target
from yahtzee_env.kernels import target as kernels
from yahtzee_env.kernels.simd import LANES
from yahtzee_env.kernels.target import NO_NEED, Chances
from yahtzee_env.position import Position, Positions
from yahtzee_env.rules import Rules
from yahtzee_env.solver import disk_cache
from yahtzee_env.solver.induction import (
    lattice,
    numbered_cards,
    scratch,
    split_among_threads,
    values_in_parts,
)
from yahtzee_env.solver.sizes import announced, card_count, seconds_to_solve
from yahtzee_env.solver.solution import Solution, Values, solve_for_points, value_table
from yahtzee_env.support.memory import require_memory

NEEDS_STEP = 64  # a table's highest need is a multiple of this, so that near targets share one
CARDS_AT_A_TIME = 4096  # which lets Ctrl-C in


class TargetSolution(Solution):
    """Perfect play for points, and also for reaching a target score. `solve` makes it.

    Attributes:
        target: The score to reach.
    """

    def __init__(self, rules: Rules, target: int, cache: bool) -> None:
        self.target = Target(target).score
        needs_table = 0 < self.target <= highest_score(rules)
        self._chances = _chances(rules, self.target, cache) if needs_table else None
        super().__init__(rules, value_table(solve_for_points(rules, cache)))

    @property
    def chance(self) -> float:
        """The best chance of a final score of `target` or more, from an empty card."""
        return float(self.target == 0) if self._chances is None else self.chance_of(self.target)

    def chance_of(self, score: int) -> float:
        """The same for any lower target, which one solve also answers."""
        if self._chances is None:
            return TargetSolution(self.rules, score, cache=True).chance
        row = int(self._chances.row[-1, 0, 0])
        score = whole_number("score", score, 0, self.target)
        return min(float(self._chances.table[row * self._chances.width + NO_NEED + score]), 1.0)

    def action_chances(self, position: Position | Iterable[Position], total: ArrayLike) -> Values:
        """The best chance of reaching the target after each action.

        Args:
            position: One position, a list of them, or a batch's `positions`.
            total: The points on the card so far: one number, or one for each position.

        Returns:
            An array like that of `action_values`, with `-inf` for an action that the rules forbid.
        """
        states = Positions.one_or_many(self.rules, position).states
        needed = (self.target - np.broadcast_to(total, states.open.shape).astype(np.int64)).clip(
            0, self.target
        )
        if self._chances is None:
            chances = np.where(action_masks(self.rules, states, distinct_holds=False), self.chance, -np.inf)
        else:
            chances = _move_chances(self.rules, self._chances, states, needed)
        return chances[0] if isinstance(position, Position) else chances

    def __repr__(self) -> str:
        return f"Solution({self.rules!r}, target={self.target}, chance={self.chance:.7f})"


def _chances(rules: Rules, target: int, cache: bool) -> Chances:
    highest_need = NEEDS_STEP * max(math.ceil(target / NEEDS_STEP), 1)
    width = NO_NEED + 1 + highest_need
    work = f"Solving {rules} for a target of {target}"
    require_memory(
        4 * width * card_count(rules), work, "Lower ", Argument("target"), ", or choose a smaller card."
    )
    rows, by_turn = numbered_cards(rules)
    size = (int(rows.max()) + 1) * width
    kind = disk_cache.chances_up_to(highest_need)
    if cache and (stored := disk_cache.read(rules, (size,), kind)) is not None:
        return Chances(rows, stored, width)
    chances = Chances(rows, np.zeros(size, np.float32), width)
    chances.table.reshape(-1, width)[:, : NO_NEED + 1] = 1
    with announced(work, seconds_to_solve(rules) * highest_need / LANES * 3) as progress:
        done = 0
        for cards in reversed(by_turn):
            for first in range(0, len(cards.open), CARDS_AT_A_TIME):
                _fill(rules, chances, some := cards.take(slice(first, first + CARDS_AT_A_TIME)))
                done += len(some.open)
                progress(done * width / size)
    chances.table.flags.writeable = False  # as a cached one is
    if cache:
        disk_cache.write(rules, chances.table, kind)
    return chances


def _fill(rules: Rules, chances: Chances, cards: States) -> None:
    def work(start: int, stop: int) -> None:
        following, gains = np.zeros((2, len(lattice(rules).ending_roll)), np.int64)
        some = cards.take(slice(start, stop))
        kernels.fill_chances(tables(rules), lattice(rules), chances, some, following, gains, *scratch(rules))

    split_among_threads(work, len(cards.open))


def _move_chances(rules: Rules, chances: Chances, states: States, needed: Ints) -> Values:
    def value(part: Ints, moves: Values) -> None:
        mine = states.take(part), needed[part]
        kernels.value_moves(tables(rules), lattice(rules), chances, *mine, moves, *scratch(rules))

    return values_in_parts(rules, states, value).clip(max=1)
