"""Every move in a position, ranked by perfect play, or against rivals by its chance of winning."""

from collections.abc import Sequence
from typing import NamedTuple

from yahtzee_env.card import Card
from yahtzee_env.errors import InputError
from yahtzee_env.game import MAX_PLAYERS
from yahtzee_env.position import Position, Positions, standings_of
from yahtzee_env.solver.solution import solve


class Advice(NamedTuple):
    action: int
    expected_score: float  # the final total, with perfect play for points after this move
    win_chance: float | None  # ties count as shares


def advise(card: Card, position: Position, rivals: Sequence[Card] = ()) -> list[Advice]:
    """Each different legal move once, best first; among equals, the lowest action first."""
    if len(rivals) >= MAX_PLAYERS:
        raise InputError(f"A game has up to {MAX_PLAYERS - 1} rivals, not {len(rivals)}.")
    values = solve(card.rules).action_values(position)
    chances = [None] * len(values)
    if rivals:
        from yahtzee_env.solver.chances import win_chances

        states = Positions.of(card.rules, [position]).states
        chances = win_chances(card.rules, states, standings_of([card, *rivals], 0))[0].clip(0, 1).tolist()
    moves = [Advice(a, card.total + float(values[a]), chances[a]) for a in position.legal_actions()]
    return sorted(moves, key=lambda move: (-round(move.win_chance or 0, 13), -round(move.expected_score, 9)))
