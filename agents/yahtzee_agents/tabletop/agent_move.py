"""An agent's move in one plain `Game`."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.encoding.actions import FORFEIT, action_layout
from yahtzee_env.encoding.seeding import Draws
from yahtzee_env.encoding.states import Ints, action_masks, after_forfeits
from yahtzee_env.game import Game
from yahtzee_env.position import Positions

DECIMALS = 6  # of a probability, both when it is first shown and in the saved game


class AgentMove(NamedTuple):
    """What an agent has chosen."""

    action: int  # after any forfeit; of holds that keep the same dice, the lowest
    forfeit: bool  # whether it gave no legal move
    probabilities: list[float] | None = None  # of each action, legal or not, if they were asked for
    tried: int | None = None  # the illegal action, if it gave one
    to_win: bool = False  # whether it looked at its rivals' cards, and so may give up points on purpose


def ask_for_move(
    agent: BaseAgent, game: Game, draws: Draws, with_probabilities: bool = False, in_order: bool = False
) -> AgentMove:
    """The agent's move for the seat whose turn it is. One that has no probabilities is certain of it.

    `in_order` says that it is asked for every move of its seat just once, so that it may remember them.
    """
    positions = Positions.in_match(game.position, game.cards, game.seat)
    if in_order:
        positions = replace(
            positions, first=np.array([not game.card.filled and game.rolls_left == game.rules.rerolls])
        )
    mask = action_masks(game.rules, positions.states)
    chosen = int(agent.act(positions, mask, draws)[0])
    meant = _lowest_equal_actions(positions)
    asked = chosen if chosen == FORFEIT else int(meant[chosen])
    played = int(after_forfeits(game.rules, positions.states, [asked])[0])
    move = AgentMove(
        played,
        forfeit=played != asked,
        tried=None if asked in (played, FORFEIT) else asked,
        to_win=agent.watches_rivals and len(game.cards) > 1,
    )
    if not with_probabilities:
        return move
    chances = agent.probabilities(positions, mask)
    weights = np.arange(len(meant)) == chosen if chances is None else chances[0]
    return move._replace(probabilities=np.bincount(meant, weights, len(meant)).round(DECIMALS).tolist())


def warm_up(agent: BaseAgent, players: int) -> None:
    """Ask for an opening move, so that whatever the agent must compile or compute is ready."""
    game = Game(agent.rules, players)
    game.roll((1, 2, 2, 4, 6, 6)[: game.to_roll])
    ask_for_move(agent, game, np.zeros(1))


def _lowest_equal_actions(positions: Positions) -> Ints:
    """For each action in one position: the lowest hold of the same dice, or for a box, the action itself."""
    layout = action_layout(positions.rules)
    actions = np.arange(layout.size)
    actions[layout.holds] = layout.dice.lowest_equal_hold[positions.states.roll[0]]
    return actions
