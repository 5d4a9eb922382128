"""A finished game, split into luck and skill, and a player's form: how well they have played lately."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from yahtzee_agents.coach.advice import ranked_for
from yahtzee_agents.coach.goals import POINTS, Goal, solution_for
from yahtzee_agents.coach.hints import Hint, hints
from yahtzee_agents.evaluation.judging import JudgedMove, is_mistake
from yahtzee_agents.tabletop.judged_game import judge_table
from yahtzee_agents.tabletop.saved import Saved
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
    moves: list[JudgedMove]
    saved: Saved

    @property
    def given_up(self) -> float:
        """The sum of the moves' regrets."""
        return sum(move.regret for move in self.moves)

    @property
    def mistakes(self) -> list[JudgedMove]:
        """The costliest come first."""
        return sorted(
            (move for move in self.moves if is_mistake(move.loss)), key=lambda move: -round(move.loss, 9)
        )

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
        return [_explained(move, self.saved) for move in self.mistakes[:count]]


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


def judged_moves(table: Table, by_chance: bool = False) -> list[JudgedMove]:
    """The moves made so far, judged by points, and if asked, by the chance of a win or a target too."""
    moves = judge_table(solution_for(table.game.rules), table)
    return [_judged_for(Goal.at(table.saved, move.rivals), move) for move in moves] if by_chance else moves


def reviews(table: Table, by_chance: bool = False) -> list[Review]:
    """The review of each seat's moves. A game that kept only its scores has none."""
    if table.saved.scores_only:
        return []
    optimum = solution_for(table.game.rules).expected_score
    moves = judged_moves(table, by_chance)
    return [
        Review(card.total, optimum, [move for move in moves if move.seat == seat], table.saved)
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


def _judged_for(goal: Goal, move: JudgedMove) -> JudgedMove:
    ranked = ranked_for(goal, move.card, move.position, move.action)
    best, best_chance = ranked[0]
    chance = next(chance for one, chance in ranked if one.action == move.action)
    if chance is None or best_chance is None:
        return move
    better = best.action if chance < best_chance else move.action
    return replace(move, best_action=better, chance_regret=best_chance - chance)


def _explained(move: JudgedMove, saved: Saved) -> ExplainedMove:
    goal = POINTS if move.chance_regret is None else Goal.at(saved, move.rivals)
    ranked = hints(move.card, move.position, move.action, goal=goal)
    return ExplainedMove(move, next(hint for hint in ranked if hint.action == move.action), ranked[0])
