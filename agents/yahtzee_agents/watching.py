"""One game, a move at a time, each beside the best move."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from yahtzee_env import luck
from yahtzee_env.agent import Agent
from yahtzee_env.card import Card
from yahtzee_env.dice import REROLLS
from yahtzee_env.game import Game
from yahtzee_env.position import Position, Positions
from yahtzee_env.solver.solution import best_actions, regrets, solve
from yahtzee_env.states import action_masks


class JudgedMove(NamedTuple):
    seat: int
    card: Card  # before the move
    position: Position
    action: int
    best_action: int  # the action itself, if none is better
    regret: float
    card_after: Card


def watch(agents: Sequence[Agent], seed: int) -> Iterator[JudgedMove]:
    """The moves of one game, with an agent a seat. The first seat has the dice of evaluation's game 0."""
    game = Game(agents[0].rules, len(agents))
    solution, key = solve(game.rules), luck.first_game_key(seed, luck.Purpose.EVALUATION)
    rng = np.random.default_rng(key)
    while not game.over:
        seat, card = game.seat, game.card
        game.roll(luck.faces(key, game.turn, REROLLS + 1 - game.rolls_left, seat)[: game.to_roll])
        positions = Positions.of(game.rules, [game.position])
        mask, values = action_masks(game.rules, positions.states), solution.action_values(positions)
        actions = agents[seat].act(positions, mask, rng)
        action, regret = int(actions[0]), float(regrets(values, actions)[0])
        best = int(best_actions(values, mask)[0]) if regret else action
        game.play(action)
        yield JudgedMove(seat, card, positions[0], action, best, regret, game.cards[seat])
