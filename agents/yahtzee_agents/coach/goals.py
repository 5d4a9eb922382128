"""What a move is judged by: the points to come, or the chance of winning, or of reaching a target."""

from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np

from yahtzee_agents.players.solver_agents import EQUAL_CHANCES
from yahtzee_agents.tabletop.saved import Saved
from yahtzee_env.card import Card
from yahtzee_env.position import Positions, standings_of
from yahtzee_env.rules import Rules
from yahtzee_env.solver.sizes import has_many_cards
from yahtzee_env.solver.solution import Solution, Values, solve

Measure = Literal["points", "win", "target"]


@lru_cache(maxsize=16)
def solution_for(rules: Rules) -> Solution:
    """The solution for these rules, kept in memory, since a table asks again and again."""
    return solve(rules)


@lru_cache(maxsize=2)
def _target_solution(rules: Rules, target: int) -> Any:
    return solve(rules, target=target)


class Goal(NamedTuple):
    """What a player is after: to beat these rivals, or to reach this target, or with neither, points."""

    rivals: tuple[Card, ...] = ()
    target: int | None = None

    @classmethod
    def at(cls, saved: Saved, rivals: tuple[Card, ...]) -> "Goal":
        """The goal of a player in this game, whose rivals have these cards."""
        return cls(rivals if measure_of(saved) == "win" else (), saved.target)

    def chances(self, card: Card, positions: Positions) -> Values | None:
        """The goal's chance after each action in some positions on one card, as [position, action].

        Chances that differ from the best by rounding alone are made equal to it. For points, it is None.
        """
        if self.target is not None:
            from yahtzee_env.solver.target import is_best_chance

            chances = _target_solution(card.rules, self.target).action_chances(positions, card.total)
            is_best = is_best_chance(chances)
        elif self.rivals:
            from yahtzee_env.solver.chances import win_chances

            standings = standings_of([card, *self.rivals], 0).take(np.zeros(len(positions), np.int64))
            chances = win_chances(card.rules, positions.states, standings)
            is_best = chances >= chances.max(axis=1, keepdims=True) - EQUAL_CHANCES
        else:
            return None
        return np.asarray(np.where(is_best, chances.max(axis=1, keepdims=True), chances))


POINTS = Goal()


def measure_of(saved: Saved) -> Measure | None:
    """What a game's moves are judged by, or None if they cannot be. Very large cards have only points."""
    if saved.scores_only:
        return None
    if saved.target is not None:
        return "target"
    return "win" if len(saved.seats) > 1 and _has_win_chances(saved.rules) else "points"


@lru_cache(maxsize=64)
def _has_win_chances(rules: str) -> bool:
    """Every view of a match asks, and reading the rules' name takes longer than the rest."""
    return not has_many_cards(Rules(rules))
