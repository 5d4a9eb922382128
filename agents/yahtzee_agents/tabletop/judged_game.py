"""One game's moves, each beside the best move: a game that agents play now, or one on a table."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from yahtzee_agents.evaluation.judging import JudgedMove, PlayedMove, judge_moves
from yahtzee_agents.tabletop.agent_move import ask_for_move
from yahtzee_agents.tabletop.saved import Saved
from yahtzee_agents.tabletop.table import Table
from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.card import Card
from yahtzee_env.encoding.seeding import Purpose, first_game_key
from yahtzee_env.game import Game, seeded_draws, seeded_faces
from yahtzee_env.goals import POINTS, Goal, Win, goal_of
from yahtzee_env.rules import Rules
from yahtzee_env.solver.sizes import has_many_cards


def play_judged_game(agents: Sequence[BaseAgent], seed: int, goal: Goal = POINTS) -> list[JudgedMove]:
    """Play one game, with an agent in each seat. The first seat has the dice of evaluation's game 0."""
    game = Game(agents[0].rules, len(agents))
    key = first_game_key(seed, Purpose.EVALUATION)
    moves = []
    while not game.over:
        game.roll(seeded_faces(game, key, game.to_roll))
        move = ask_for_move(agents[game.seat], game, seeded_draws(game, key), in_order=True)
        moves.append(_play(game, move.action, move.forfeit))
    return judge_moves(goal, moves)


def judge_table(table: Table, goal: Goal = POINTS) -> list[JudgedMove]:
    """The moves that have been made on a table so far."""
    game = Game(table.game.rules, len(table.seats))
    moves = []
    for (faces, action), throw in zip(table.game.moves, table.saved.throws, strict=False):
        game.roll(faces)
        by = throw.by or table.seats[game.seat].name
        moves.append(replace(_play(game, action, throw.forfeit), by=by, tried=throw.tried))
    return judge_moves(goal, moves)


def goal_at(saved: Saved) -> Goal:
    """What a game's moves are judged by. On very large cards, a match has only points."""
    return Win() if len(saved.seats) > 1 and _has_win_chances(saved.rules) else goal_of(saved.target)


@lru_cache(maxsize=64)
def _has_win_chances(rules: str) -> bool:
    """Every view of a match asks, and reading the rules' name takes longer than the rest."""
    return not has_many_cards(Rules(rules))


def rivals_in(game: Game) -> tuple[Card, ...]:
    """The other players' cards, from the next to move."""
    return (*game.cards[game.seat + 1 :], *game.cards[: game.seat])


def _play(game: Game, action: int, illegal: bool) -> PlayedMove:
    move = PlayedMove(game.card, game.position, action, illegal, game.seat, rivals=rivals_in(game))
    game.play(action)
    return move
