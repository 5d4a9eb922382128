"""Judging the moves of one game against perfect play, for logs, reports, replays and the coach alike.

A move's regret is the expected points that it gives up against the best move. Its goal regret is what it
gives up of the goal's own figure, such as the chance of a target. For points, the two are the same.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

from yahtzee_env.card import Card
from yahtzee_env.encoding.actions import box_filled_by
from yahtzee_env.encoding.arrays import Array
from yahtzee_env.encoding.states import Ints, Standings, States, action_masks
from yahtzee_env.goals import Goal
from yahtzee_env.position import Position, Positions, standings_of
from yahtzee_env.solver.judges import Assessment, judge_for

MISTAKE = 0.1  # points or percentage points; less than this counts in the totals, but is not called a mistake


def is_mistake(loss: Array) -> Array:
    """Whether a move, or each of an array of moves, gave up enough to be called a mistake."""
    return loss >= MISTAKE


def is_last_turn_of_two(card: Card, rivals: Sequence[Card]) -> bool:
    """Whether this is either player's last turn in a game of two, where the chance to win is exact."""
    return len(rivals) == 1 and all(len(one.open_boxes) <= 1 for one in (card, *rivals))


@dataclass(frozen=True, kw_only=True)
class Cost:
    """What a move gives up against the best move for a goal."""

    goal: Goal
    regret: float
    goal_regret: float

    @property
    def loss(self) -> float:
        """The goal regret as it is shown: in points, or in percentage points of chance."""
        return self.goal.figure.scale * self.goal_regret

    @property
    def chance_regret(self) -> float | None:
        """The goal regret, if the goal's figure is a chance."""
        return self.goal_regret if self.goal.figure.is_chance else None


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
    to_win: bool = False  # whether an agent that plays to win made it, at a table

    @property
    def card_after(self) -> Card:
        box = box_filled_by(self.card.rules, self.action)
        return self.card.fill(box, self.position.dice) if box else self.card


@dataclass(frozen=True)
class JudgedMove(PlayedMove, Cost):
    """A move in a game, beside the best move."""

    best_action: int  # the action itself, if none is better


@dataclass(frozen=True, kw_only=True)
class RankedMove(Cost):
    """One of the moves that a position allows."""

    action: int
    expected_score: float  # the final total, with perfect play for points after this move
    value: float  # the goal's figure, with perfect play for it after this move


def better_actions(assessed: Assessment, positions: Positions, played: Ints) -> Ints:
    """The best action in each position. That is the one played, wherever none is better."""
    best = assessed.best_actions(action_masks(positions.rules, positions.states))
    return np.where(assessed.goal_regrets(played), best, played)


def judge_moves(goal: Goal, moves: Sequence[PlayedMove]) -> list[JudgedMove]:
    """Each of these moves of one game, with what it gave up and the best move."""
    if not moves:
        return []
    rules = moves[0].card.rules
    each = [standings_of([move.card, *move.rivals], 0) for move in moves]
    standings = Standings(*map(np.concatenate, zip(*each, strict=True)))
    states = Positions.of(rules, [move.position for move in moves]).states
    positions = Positions(rules, states, standings, totals=standings.total)
    played = np.array([move.action for move in moves])
    assessed = judge_for(rules, goal).assess(positions)
    columns = (
        better_actions(assessed, positions, played),
        assessed.regrets(played),
        assessed.goal_regrets(played),
    )
    return [
        JudgedMove(**vars(move), best_action=best, goal=goal, regret=regret, goal_regret=goal_regret)
        for move, best, regret, goal_regret in zip(moves, *(one.tolist() for one in columns), strict=True)
    ]


def assess_on(goal: Goal, cards: Sequence[Card], states: States) -> Assessment:
    """Every move in some positions on the first of these cards. The others are its rivals'."""
    rules = cards[0].rules
    standings = standings_of(cards, 0).take(np.zeros(len(states.open), np.int64))
    return judge_for(rules, goal).assess(Positions(rules, states, standings, totals=standings.total))


def rank_moves(goal: Goal, cards: Sequence[Card], position: Position, *also: int) -> list[RankedMove]:
    """Each different legal move once, and the actions in `also`, for the player with the first of `cards`.

    The best for the goal comes first. Equals go by points, and then by their numbers.
    """
    actions = np.array(sorted({*position.legal_actions(), *also}), np.int64)
    judge, points, values = assess_on(goal, cards, Positions.of(position.rules, [position]).states)
    assessed = Assessment(judge, points[0 * actions], values[0 * actions])  # a row for each action
    columns = actions, assessed.regrets(actions), assessed.goal_regrets(actions)
    ranked = [
        RankedMove(
            goal=goal,
            regret=regret,
            goal_regret=goal_regret,
            action=action,
            expected_score=cards[0].total + float(points[0, action]),
            value=goal.figure.bounded(float(values[0, action] if goal_regret else values.max())),
        )
        for action, regret, goal_regret in zip(*(one.tolist() for one in columns), strict=True)
    ]
    return sorted(ranked, key=lambda move: (move.loss > 0, round(move.loss, 9), round(move.regret, 9)))
