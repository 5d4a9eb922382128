"""A finished game, split into luck and skill, and a player's form over past games."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from yahtzee_agents.coach.hints import SLIGHT, Hint, hints, solution_for
from yahtzee_agents.tabletop.table import Table
from yahtzee_agents.watching import JudgedMove, judged_moves

FORM_GAMES = 20
RECENT_GAMES = 5


class Mistake(NamedTuple):
    move: JudgedMove
    played: Hint
    best: Hint


class Review(NamedTuple):
    """score = optimum + luck - given_up"""

    score: int
    optimum: float  # the mean of perfect play
    given_up: float
    mistakes: list[JudgedMove]  # costliest first

    @property
    def luck(self) -> float:
        """The sum, over the rolls, of how far each beat what was to be expected of it."""
        return self.score - self.optimum + self.given_up

    def explained(self, count: int) -> list[Mistake]:
        return [_explained(move) for move in self.mistakes[:count]]


class Form(NamedTuple):
    """The points given up in a player's latest games without help."""

    games: list[float]  # oldest first
    recent: float | None  # the mean of the last few
    earlier: float | None  # and of those before them

    @classmethod
    def of(cls, games: Sequence[float]) -> "Form":
        games = list(games[-FORM_GAMES:])
        recent, earlier = games[-RECENT_GAMES:], games[:-RECENT_GAMES]
        return cls(games, fmean(recent) if recent else None, fmean(earlier) if earlier else None)


def reviews(table: Table) -> list[Review]:
    """One a seat."""
    solution = solution_for(table.game.rules)
    moves = sorted(judged_moves(solution, table), key=lambda move: -move.regret)
    return [
        Review(
            card.total,
            solution.expected_score,
            sum(move.regret for move in moves if move.seat == seat),
            [move for move in moves if move.seat == seat and move.regret >= SLIGHT],
        )
        for seat, card in enumerate(table.game.cards)
    ]


def form(name: str, latest: Table, tables: Iterable[Table]) -> Form:
    """Over that person's finished games under the same rules."""
    played = [
        (table, number)
        for table in sorted(tables, key=lambda table: table.saved.started)
        if table.game.over and table.game.rules == latest.game.rules
        for number, seat in enumerate(table.seats)
        if seat.unaided and seat.name.casefold() == name.casefold()
    ]
    return Form.of([reviews(table)[number].given_up for table, number in played[-FORM_GAMES:]])


def _explained(move: JudgedMove) -> Mistake:
    ranked = hints(move.card, move.position, move.action)
    return Mistake(move, next(hint for hint in ranked if hint.action == move.action), ranked[0])
