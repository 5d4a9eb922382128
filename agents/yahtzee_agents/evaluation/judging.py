"""Judging moves against perfect play, for evaluation, logs, reports, replays and the coach alike.

A move's regret is the expected points that it gives up against the best move. An illegal move is judged as
the forfeit that is played in its place.
"""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from yahtzee_env.card import Card
from yahtzee_env.encoding.actions import box_filled_by
from yahtzee_env.encoding.states import Ints, action_masks, after_forfeits
from yahtzee_env.position import Position, Positions
from yahtzee_env.solver.regret import best_actions, regrets
from yahtzee_env.solver.solution import Solution, Values

MISTAKE = 0.1  # points of regret; less than this counts in the totals, but is not called a mistake


def is_mistake(regret: Any) -> Any:
    """Whether a move, or each of an array of moves, gave up enough points to be called a mistake."""
    return regret >= MISTAKE


def loss_of(regret: float, chance_regret: float | None) -> float:
    """What makes a move a mistake: the chance that it gives up, in percentage points, or else the points."""
    return regret if chance_regret is None else 100 * chance_regret


class Verdicts:
    """Perfect play's judgement of one action in each of many positions."""

    def __init__(self, solution: Solution, positions: Iterable[Position], actions: Any) -> None:
        self._positions = Positions.of(solution.rules, positions)
        self._values = solution.action_values(self._positions)
        self.played: Ints = after_forfeits(solution.rules, self._positions.states, actions)
        self.regrets: Values = regrets(self._values, self.played)

    def best_actions(self) -> Ints:
        """The best action in each position. That is the one played, wherever none is better."""
        mask = action_masks(self._positions.rules, self._positions.states)
        return np.where(self.regrets, best_actions(self._values, mask), self.played)


@dataclass(frozen=True)
class PlayedMove:
    """A move in a game, with the card and the position that it was made in."""

    card: Card
    position: Position
    action: int  # after any forfeit
    illegal: bool  # whether that was a forfeit
    seat: int
    _: KW_ONLY
    rivals: tuple[Card, ...] = ()  # from the next to move
    by: str = ""  # the name of who made it, at a table
    tried: int | None = None  # the illegal action that it is a forfeit for, where that is known

    @property
    def card_after(self) -> Card:
        box = box_filled_by(self.card.rules, self.action)
        return self.card.fill(box, self.position.dice) if box else self.card


@dataclass(frozen=True)
class JudgedMove(PlayedMove):
    """A move in a game, beside the best move."""

    best_action: int  # the action itself, if none is better
    regret: float
    chance_regret: float | None = None  # the chance of a win or a target that it gave up, if judged by that

    @property
    def loss(self) -> float:
        return loss_of(self.regret, self.chance_regret)


def judge_moves(solution: Solution, moves: Sequence[PlayedMove]) -> list[JudgedMove]:
    """Each of these moves, with its regret and the best move."""
    verdicts = Verdicts(solution, [move.position for move in moves], [move.action for move in moves])
    rows = zip(moves, verdicts.best_actions().tolist(), verdicts.regrets.tolist(), strict=True)
    return [JudgedMove(**vars(move), best_action=best, regret=regret) for move, best, regret in rows]


def chances_given_up(solution: Any, positions: Positions, totals: Any, actions: Ints) -> Values:
    """The regret in chance of one legal action in each position, by a solution that has a target."""
    from yahtzee_env.solver.target import chance_regrets

    return chance_regrets(solution.action_chances(positions, totals), actions)


def judge_for_target(solution: Any, moves: Sequence[JudgedMove]) -> list[JudgedMove]:
    """The same moves beside the best for a solution's target, with regret in percentage points of chance."""
    positions = Positions.of(solution.rules, [move.position for move in moves])
    totals = np.array([move.card.total for move in moves])
    lost = chances_given_up(solution, positions, totals, np.array([move.action for move in moves]))
    best = solution.best_actions(positions, totals, action_masks(solution.rules, positions.states))
    return [
        replace(move, best_action=action if regret else move.action, regret=100 * regret)
        for move, action, regret in zip(moves, best.tolist(), lost.tolist(), strict=True)
    ]


class RankedMove(NamedTuple):
    """One of the moves that a position allows."""

    action: int
    expected_score: float  # the final total, with perfect play for points after this move
    regret: float


def rank_moves(solution: Solution, card: Card, position: Position, *also: int) -> list[RankedMove]:
    """Each different legal move once, and the actions in `also`, best first. Equals go by their numbers."""
    values = solution.action_values(position)
    actions = sorted({*position.legal_actions(), *also}, key=lambda a: (-round(float(values[a]), 9), a))
    lost = regrets(np.tile(values, (len(actions), 1)), np.array(actions, np.int64))
    return [
        RankedMove(action, card.total + float(values[action]), regret)
        for action, regret in zip(actions, lost.tolist(), strict=True)
    ]
