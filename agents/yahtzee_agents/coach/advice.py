"""Every move in a position, ranked by perfect play, or against rivals by its chance of winning."""

from collections.abc import Sequence
from typing import NamedTuple

from yahtzee_agents.evaluation.judging import rank_moves
from yahtzee_env.card import Card
from yahtzee_env.errors import Argument, InputError
from yahtzee_env.game import MAX_PLAYERS
from yahtzee_env.position import Position, Positions, standings_of
from yahtzee_env.solver.sizes import require_few_cards
from yahtzee_env.solver.solution import solve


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
    if target is not None:
        if rivals:
            raise InputError(Argument("target"), " is for playing alone. Leave out ", Argument("rival"), ".")
        return _for_target(card, position, target)
    if rivals:
        require_few_cards(card.rules, "Playing to win")
    ranked = rank_moves(solve(card.rules), card, position)
    if not rivals:
        return [Advice(*move, win_chance=None) for move in ranked]
    from yahtzee_env.solver.chances import win_chances

    states = Positions.of(card.rules, [position]).states
    chances = win_chances(card.rules, states, standings_of([card, *rivals], 0))[0].clip(0, 1).tolist()
    ranked.sort(key=lambda move: -round(chances[move.action], 13))
    return [Advice(*move, win_chance=chances[move.action]) for move in ranked]


def _for_target(card: Card, position: Position, target: int) -> list[Advice]:
    from yahtzee_env.solver.target import is_best_chance

    solution = solve(card.rules, target=target)
    chances = solution.action_chances(position, card.total)
    chances[is_best_chance(chances[None])[0]] = chances.max()  # they differ by rounding alone
    ranked = sorted(rank_moves(solution, card, position), key=lambda move: -chances[move.action])
    return [Advice(*move, win_chance=None, chance=float(chances[move.action])) for move in ranked]
