"""A finished game, split into luck and skill, and a player's form: how well they have played lately."""

from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from yahtzee_agents.coach.hints import Hint, hints
from yahtzee_agents.evaluation.judging import JudgedMove, is_mistake
from yahtzee_agents.tabletop.judged_game import judge_table
from yahtzee_agents.tabletop.table import Table
from yahtzee_env.solver.judges import solution_for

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
    moves: list[JudgedMove]

    @property
    def given_up(self) -> float:
        """The sum of the moves' regrets."""
        return sum(move.regret for move in self.moves)

    @property
    def mistakes(self) -> list[JudgedMove]:
        """The costliest come first: those that are judged by a chance, and then those judged by points."""
        mistakes = (move for move in self.moves if is_mistake(move.loss))
        return sorted(mistakes, key=lambda move: (move.chance_regret is None, -round(move.loss, 9)))

    def by_player(self) -> dict[str, "Review"]:
        """The seat's moves, divided among the people and agents who made them."""
        names = dict.fromkeys(move.by for move in self.moves)
        return {name: self._replace(moves=[move for move in self.moves if move.by == name]) for name in names}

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


def reviews(table: Table, judge: Callable[[Table], list[JudgedMove]] = judge_table) -> list[Review]:
    """The review of each seat's moves. A game that kept only its scores has none."""
    if table.saved.scores_only:
        return []
    optimum = solution_for(table.game.rules).expected_score
    moves = judge(table)
    return [
        Review(card.total, optimum, [move for move in moves if move.seat == seat])
        for seat, card in enumerate(table.game.cards)
    ]


def form(name: str, latest: Table, tables: Iterable[Table]) -> Form:
    """A person's form over their finished games among `tables` that have the rules of `latest`."""
    played = [
        (table, number)
        for table in sorted(tables, key=lambda table: table.saved.started)
        if table.game.over and table.game.rules == latest.game.rules and not table.saved.scores_only
        for number, seat in enumerate(table.seats)
        if seat.unaided and seat.name.casefold() == name.casefold()
    ]
    return Form.of([reviews(table)[number].given_up for table, number in played[-FORM_GAMES:]])


def _explained(move: JudgedMove) -> ExplainedMove:
    ranked = hints(move.card, move.position, move.action, goal=move.goal, rivals=move.rivals)
    return ExplainedMove(move, next(hint for hint in ranked if hint.action == move.action), ranked[0])
