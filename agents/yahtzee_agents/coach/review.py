"""A finished game, split into luck and skill, and a player's form: how well they have played lately."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from yahtzee_agents.coach.hints import Hint, hints, solution_for
from yahtzee_agents.evaluation.judging import JudgedMove, is_mistake
from yahtzee_agents.tabletop.judged_game import judge_table
from yahtzee_agents.tabletop.table import Table

FORM_GAMES = 20
RECENT_GAMES = 5


class ExplainedMove(NamedTuple):
    """A move, with the coach's hints for it and for the best move."""

    move: JudgedMove
    played: Hint
    best: Hint


class Review(NamedTuple):
    """One player's game, split so that score = optimum + luck - given_up."""

    score: int
    optimum: float  # the mean of perfect play
    given_up: float  # the sum of the moves' regrets
    mistakes: list[JudgedMove]  # costliest first

    @property
    def luck(self) -> float:
        """The sum, over the rolls, of how far each beat what was to be expected of it."""
        return self.score - self.optimum + self.given_up

    def explained(self, count: int) -> list[ExplainedMove]:
        """The costliest mistakes, up to `count`, each beside the best move."""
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
    """The review of each seat's moves."""
    solution = solution_for(table.game.rules)
    moves = sorted(judge_table(solution, table), key=lambda move: -move.regret)
    return [
        Review(
            card.total,
            solution.expected_score,
            sum(move.regret for move in moves if move.seat == seat),
            [move for move in moves if move.seat == seat and is_mistake(move.regret)],
        )
        for seat, card in enumerate(table.game.cards)
    ]


def form(name: str, latest: Table, tables: Iterable[Table]) -> Form:
    """A person's form over their finished games among `tables` that have the rules of `latest`."""
    played = [
        (table, number)
        for table in sorted(tables, key=lambda table: table.saved.started)
        if table.game.over and table.game.rules == latest.game.rules
        for number, seat in enumerate(table.seats)
        if seat.unaided and seat.name.casefold() == name.casefold()
    ]
    return Form.of([reviews(table)[number].given_up for table, number in played[-FORM_GAMES:]])


def _explained(move: JudgedMove) -> ExplainedMove:
    ranked = hints(move.card, move.position, move.action)
    return ExplainedMove(move, next(hint for hint in ranked if hint.action == move.action), ranked[0])
