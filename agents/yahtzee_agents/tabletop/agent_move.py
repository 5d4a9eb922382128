"""An agent's move in one plain `Game`."""

from typing import NamedTuple

import numpy as np

from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.encoding.actions import FORFEIT, action_layout
from yahtzee_env.encoding.seeding import Draws
from yahtzee_env.encoding.states import Ints, action_masks, after_forfeits
from yahtzee_env.game import Game
from yahtzee_env.position import Positions


class AgentMove(NamedTuple):
    """What an agent has chosen."""

    action: int  # after any forfeit; of holds that keep the same dice, the lowest
    forfeit: bool  # whether it chose an illegal move
    probabilities: list[float] | None = None  # of each such action, if they were asked for


def ask_for_move(agent: BaseAgent, game: Game, draws: Draws, with_probabilities: bool = False) -> AgentMove:
    """The agent's move for the seat whose turn it is. One that has no probabilities is certain of it."""
    positions = Positions.in_match(game.position, game.cards, game.seat)
    mask = action_masks(game.rules, positions.states)
    chosen = int(agent.act(positions, mask, draws)[0])
    legal = action_masks(game.rules, positions.states, distinct_holds=False)[0]
    forfeit = chosen == FORFEIT or not legal[chosen]
    move = AgentMove(int(_as_played(positions, np.array([chosen]))[0]), forfeit)
    if not with_probabilities:
        return move
    played = _as_played(positions, np.arange(len(legal)))
    chances = agent.probabilities(positions, mask)
    weights = np.arange(len(played)) == move.action if chances is None else chances[0]
    return move._replace(probabilities=np.bincount(played, weights, len(played)).tolist())


def warm_up(agent: BaseAgent, players: int) -> None:
    """Ask for an opening move, so that whatever the agent must compile or compute is ready."""
    game = Game(agent.rules, players)
    game.roll((1, 2, 2, 4, 6, 6)[: game.to_roll])
    ask_for_move(agent, game, np.zeros(1))


def _as_played(positions: Positions, actions: Ints) -> Ints:
    """What each action comes to in one position: a forfeit, the lowest hold of the same dice, or itself."""
    layout = action_layout(positions.rules)
    holds = layout.is_hold(actions) & (actions != FORFEIT)
    actions = actions.copy()
    actions[holds] = layout.dice.lowest_equal_hold[positions.states.roll[0], actions[holds]]
    return after_forfeits(positions.rules, positions.states.take(np.zeros_like(actions)), actions)
