"""Every move in a position, ranked by perfect play: for points, for a target, or against rivals."""

from collections.abc import Sequence

from yahtzee_agents.evaluation.judging import RankedMove, rank_moves
from yahtzee_env.card import Card
from yahtzee_env.errors import Argument, InputError
from yahtzee_env.goals import TargetLike, Win, goal_of
from yahtzee_env.position import Position
from yahtzee_env.winners import MAX_PLAYERS


def advise(
    card: Card, position: Position, rivals: Sequence[Card] = (), target: TargetLike = None
) -> list[RankedMove]:
    """Each different legal move once, best first. Among equal chances, points decide."""
    if len(rivals) >= MAX_PLAYERS:
        raise InputError(f"A game has up to {MAX_PLAYERS - 1} rivals, not {len(rivals)}.")
    if target is not None and rivals:
        raise InputError(Argument("target"), " is for playing alone. Leave out ", Argument("rival"), ".")
    return rank_moves(Win(1 + len(rivals)) if rivals else goal_of(target), [card, *rivals], position)
