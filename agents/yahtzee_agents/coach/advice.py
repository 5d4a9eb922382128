"""Every move in a position, ranked by perfect play, or against rivals by its chance of winning."""

from collections.abc import Sequence
from typing import NamedTuple

from yahtzee_agents.coach.goals import Goal, solution_for
from yahtzee_agents.evaluation.judging import RankedMove, rank_moves
from yahtzee_env.card import Card
from yahtzee_env.errors import Argument, InputError
from yahtzee_env.game import MAX_PLAYERS
from yahtzee_env.position import Position, Positions
from yahtzee_env.solver.sizes import require_few_cards


class Advice(NamedTuple):
    """A `RankedMove`, with its chance of winning if there are rivals."""

    action: int
    expected_score: float
    regret: float
    win_chance: float | None  # a tie counts as a share of the win
    chance: float | None = None  # of reaching a target


def advise(
    card: Card, position: Position, rivals: Sequence[Card] = (), target: int | None = None
) -> list[Advice]:
    """Each different legal move once, best first. Among equal chances, points decide."""
    if len(rivals) >= MAX_PLAYERS:
        raise InputError(f"A game has up to {MAX_PLAYERS - 1} rivals, not {len(rivals)}.")
    if target is not None and rivals:
        raise InputError(Argument("target"), " is for playing alone. Leave out ", Argument("rival"), ".")
    if rivals:
        require_few_cards(card.rules, "Playing to win")
    return [
        Advice(*move, win_chance=chance if rivals else None, chance=None if rivals else chance)
        for move, chance in ranked_for(Goal(tuple(rivals), target), card, position)
    ]


def ranked_for(
    goal: Goal, card: Card, position: Position, *also: int
) -> list[tuple[RankedMove, float | None]]:
    """What `rank_moves` gives, in the order that the goal puts it, each move with its chance of the goal."""
    chances = goal.chances(card, Positions.of(card.rules, [position]))
    ranked = rank_moves(solution_for(card.rules), card, position, *also)
    if chances is None:
        return [(move, None) for move in ranked]
    of_action = chances[0].clip(0, 1).tolist()
    ranked.sort(key=lambda move: -round(of_action[move.action], 13))
    return [(move, of_action[move.action]) for move in ranked]
