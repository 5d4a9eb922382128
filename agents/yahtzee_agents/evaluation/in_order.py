"""Playing an agent that may remember, so that it meets each game's positions in order.

Its games are played first, apart from any judging or rival. The batch then plays the same moves again.
"""

import numpy as np

from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.agent.functions import MoveByMoveAgent
from yahtzee_env.encoding.seeding import Draws, move_draws
from yahtzee_env.encoding.states import Ints, Mask, States, action_masks
from yahtzee_env.encoding.tables import tables
from yahtzee_env.position import Positions
from yahtzee_env.simulation.arguments import Start
from yahtzee_env.simulation.batch import Batch
from yahtzee_env.simulation.match import Act
from yahtzee_env.simulation.solo import Solo, lookups


def acting_in_order(agent: BaseAgent, batch: Batch, start: Start | None = None) -> Act:
    """The agent's `act` for the games that have just begun in this batch, whose rivals it ignores."""
    if not agent.may_remember:
        return agent.act
    moves = np.zeros((batch.size, len(batch.rules.boxes), batch.rules.rolls), np.int64)
    if isinstance(agent, MoveByMoveAgent):
        _play_one_at_a_time(agent, batch, start, moves)
    else:
        _play_side_by_side(agent, batch, moves)

    def act(positions: Positions, mask: Mask, draws: Draws) -> Ints:
        states = positions.states
        return np.asarray(moves[positions.slots, tables(batch.rules).turn[states.open], states.rolls_left])

    return act


def _play_one_at_a_time(agent: MoveByMoveAgent, batch: Batch, start: Start | None, moves: Ints) -> None:
    """Fill in `moves[game, turn, rolls left]`, finishing each game before the next begins."""
    look = lookups(batch.rules)
    for slot, (key, seat) in enumerate(zip(batch.games.key.tolist(), batch.games.seat.tolist(), strict=True)):
        game = Solo(look, key, start or look.empty_start, seat)
        while game.open:
            action = agent.move(game.position, game.cards, game.total)
            moves[slot, game.turn, game.rolls_left] = action
            game.play(action)


def _play_side_by_side(agent: BaseAgent, original: Batch, moves: Ints) -> None:
    """Fill in `moves`, with each game in the same row of every batch, as a recurrent model needs.

    A game that has ended keeps its last position, and what the agent answers there is not played.
    """
    rules = original.rules
    batch = Batch(rules, original.size)
    for name, array in batch.arrays().items():
        array[...] = original.arrays()[name]
    states = batch.states
    first = np.ones(batch.size, bool)
    while (playing := batch.playing).any():
        states = States(*np.where(playing, batch.states, states))
        turn = tables(rules).turn[states.open]
        draws = move_draws(rules, batch.games.key, turn, states.rolls_left, batch.games.seat)
        positions = Positions(rules, states, totals=batch.games.total.copy(), first=first)
        actions = agent.act(positions, action_masks(rules, states), draws)
        moves[playing, turn[playing], states.rolls_left[playing]] = actions[playing]
        batch.step(actions)
        first = np.zeros(batch.size, bool)
