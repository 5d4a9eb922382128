"""An agent's move in a plain game."""

from typing import NamedTuple

import numpy as np

from yahtzee_env.base_agent import BaseAgent
from yahtzee_env.dice import HOLD_ALL, KEEP_OF_HOLD, N_HOLDS
from yahtzee_env.game import Game
from yahtzee_env.luck import Draws
from yahtzee_env.position import Positions, standings_of
from yahtzee_env.states import Ints, Mask, action_masks
from yahtzee_env.tables import forfeit_box, tables


class Thought(NamedTuple):
    action: int  # after any forfeit; of holds that keep the same dice, the lowest
    forfeit: bool
    probabilities: list[float] | None = None  # of each such action


def think(agent: BaseAgent, game: Game, draws: Draws, with_probabilities: bool = False) -> Thought:
    """An agent that has no probabilities is certain of its move."""
    states = Positions.of(game.rules, [game.position]).states
    positions = Positions(game.rules, states, standings_of(game.cards, game.seat))
    mask, allowed = action_masks(game.rules, states), action_masks(game.rules, states, False)[0]
    chosen, played = int(agent.act(positions, mask, draws)[0]), _as_played(positions, allowed)
    thought = Thought(int(played[chosen]), not allowed[chosen])
    if not with_probabilities:
        return thought
    chances = agent.probabilities(positions, mask)
    weights = np.arange(len(played)) == chosen if chances is None else chances[0]
    return thought._replace(probabilities=np.bincount(played, weights, len(played)).tolist())


def rehearse(agent: BaseAgent, players: int) -> None:
    """Ask for an opening move, so that whatever the agent must compile or compute is ready."""
    game = Game(agent.rules, players)
    game.roll((1, 2, 2, 4, 6))
    think(agent, game, np.zeros(1))


def _as_played(positions: Positions, allowed: Mask) -> Ints:
    """What each action comes to, in one position."""
    open_, roll = int(positions.states.open[0]), int(positions.states.roll[0])
    keeps, played = KEEP_OF_HOLD[roll], np.arange(len(allowed))
    played[:HOLD_ALL] = (keeps[:HOLD_ALL, None] == keeps).argmax(axis=1)
    return np.where(allowed, played, N_HOLDS + forfeit_box(tables(positions.rules), open_, roll))
