"""One game's moves, each beside the best move: a game that agents play now, or one on a table."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby

from yahtzee_agents.evaluation.judging import JudgedMove, PlayedMove, is_last_turn_of_two, judge_moves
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
    """The moves that have been made on a table so far, all judged by one goal."""
    return judge_moves(goal, _moves_on(table))


def judge_exactly(table: Table) -> list[JudgedMove]:
    """The moves that have been made on a table so far, each judged by its own `exact_goal`."""
    runs = groupby(_moves_on(table), lambda move: exact_goal(table.saved, move.card, move.rivals))
    return [judged for goal, moves in runs for judged in judge_moves(goal, list(moves))]


def exact_goal(saved: Saved, card: Card, rivals: Sequence[Card]) -> Goal:
    """What a move on this card is judged by: a chance where that is exact, and otherwise points."""
    if is_last_turn_of_two(card, rivals) and has_win_chances(saved.rules):
        return Win()
    return goal_of(saved.target)


@lru_cache(maxsize=64)
def has_win_chances(rules: str) -> bool:
    """Whether these rules' cards are few enough for chances to win. It is cached, since many views ask."""
    return not has_many_cards(Rules(rules))


def rivals_in(game: Game) -> tuple[Card, ...]:
    """The other players' cards, from the next to move."""
    return (*game.cards[game.seat + 1 :], *game.cards[: game.seat])


def _moves_on(table: Table) -> list[PlayedMove]:
    game = Game(table.game.rules, len(table.seats))
    moves = []
    for (faces, action), throw in zip(table.game.moves, table.saved.throws, strict=False):
        game.roll(faces)
        by = throw.by or table.seats[game.seat].name
        moves.append(
            replace(_play(game, action, throw.forfeit), by=by, tried=throw.tried, to_win=throw.to_win)
        )
    return moves


def _play(game: Game, action: int, illegal: bool) -> PlayedMove:
    move = PlayedMove(game.card, game.position, action, illegal, game.seat, rivals=rivals_in(game))
    game.play(action)
    return move
