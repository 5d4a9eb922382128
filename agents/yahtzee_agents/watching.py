"""One game, a move at a time, each beside the best move."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from yahtzee_env import luck
from yahtzee_env.agent import Agent
from yahtzee_env.card import Card
from yahtzee_env.dice import REROLLS
from yahtzee_env.game import Game
from yahtzee_env.position import Position, Positions, standings_of
from yahtzee_env.solver.solution import Solution, best_actions, judged, solve
from yahtzee_env.states import action_masks


class JudgedMove(NamedTuple):
    seat: int
    card: Card  # before the move
    position: Position
    action: int  # after any forfeit
    best_action: int  # the action itself, if none is better
    regret: float
    card_after: Card
    illegal: bool


def judge(solution: Solution, position: Position, action: int) -> tuple[int, int, float]:
    """What is played after any forfeit, the best action, and the regret."""
    positions = Positions.of(solution.rules, [position])
    values = solution.action_values(positions)
    played, lost = judged(positions, values, np.array([action]))
    best = best_actions(values, action_masks(solution.rules, positions.states)) if lost[0] else played
    return int(played[0]), int(best[0]), float(lost[0])


def watch(agents: Sequence[Agent], seed: int) -> Iterator[JudgedMove]:
    """The moves of one game, with an agent a seat. The first seat has the dice of evaluation's game 0."""
    game = Game(agents[0].rules, len(agents))
    solution, key = solve(game.rules), luck.first_game_key(seed, luck.Purpose.EVALUATION)
    while not game.over:
        seat, card = game.seat, game.card
        game.roll(luck.faces(key, game.turn, REROLLS + 1 - game.rolls_left, seat)[: game.to_roll])
        alone = Positions.of(game.rules, [position := game.position])
        positions = Positions(game.rules, alone.states, standings_of(game.cards, seat))
        draws = luck.move_draws(np.array([key], np.uint64), game.turn, game.rolls_left, seat)
        chosen = int(agents[seat].act(positions, action_masks(game.rules, positions.states), draws)[0])
        action, best, regret = judge(solution, position, chosen)
        game.play(action)
        yield JudgedMove(seat, card, position, action, best, regret, game.cards[seat], action != chosen)
