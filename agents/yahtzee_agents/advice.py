"""Every move in a position, ranked by perfect play."""

from typing import NamedTuple

from yahtzee_env.card import Card
from yahtzee_env.position import Position
from yahtzee_env.solver.solution import solve


class Advice(NamedTuple):
    action: int
    expected_score: float  # the final total, with perfect play after this move


def advise(card: Card, position: Position) -> list[Advice]:
    """Each different legal move once, best first; among equals, the lowest action first."""
    values = solve(card.rules).action_values(position)
    moves = [Advice(action, card.total + float(values[action])) for action in position.legal_actions()]
    return sorted(moves, key=lambda move: -round(move.expected_score, 9))
