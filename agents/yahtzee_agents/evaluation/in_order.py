"""Playing an agent that may remember, so that it meets each game's positions in order.

Its games are played first, apart from any judging. The batch then plays the same moves again.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.agent.functions import MoveByMoveAgent
from yahtzee_env.card import Card
from yahtzee_env.encoding.seeding import Draws, move_draws
from yahtzee_env.encoding.states import Ints, Mask, States, action_masks
from yahtzee_env.encoding.tables import tables
from yahtzee_env.position import Positions
from yahtzee_env.simulation.arguments import Start
from yahtzee_env.simulation.batch import Batch
from yahtzee_env.simulation.match import Act
from yahtzee_env.simulation.solo import Solo, lookups


def acting_in_order(
    agents: Sequence[BaseAgent], players: Sequence[Batch], start: Start | None = None
) -> list[Act]:
    """Each agent's `act` for the games that have just begun in its batch. They must be `playable_at_once`."""
    moves = np.zeros(
        (len(agents), players[0].size, len(agents[0].rules.boxes), agents[0].rules.rolls), np.int64
    )
    watched = any(agent.may_remember and agent.watches_rivals for agent in agents)
    early = [agent.may_remember or watched for agent in agents]
    for agent, batch, own, is_early in zip(agents, players, moves, early, strict=True):
        if is_early and not isinstance(agent, MoveByMoveAgent):
            _play_side_by_side(agent, batch, own)
    together = [range(len(agents))] if watched else [[number] for number in range(len(agents))]
    for group in together:
        if any(isinstance(agents[number], MoveByMoveAgent) for number in group):
            _play_one_at_a_time([(agents[n], players[n], moves[n]) for n in group], start)
    return [
        partial(_replay, own) if is_early else agent.act
        for agent, own, is_early in zip(agents, moves, early, strict=True)
    ]


def playable_at_once(agents: Sequence[BaseAgent]) -> bool:
    """Whether these agents' matches can be played in a batch, rather than one after another.

    If one both remembers and watches its rival, each must be a function, or else ignore its rival.
    """
    watchers = [agent for agent in agents if agent.watches_rivals]
    return not any(one.may_remember for one in watchers) or all(
        isinstance(one, MoveByMoveAgent) for one in watchers
    )


def _replay(moves: Ints, positions: Positions, mask: Mask, draws: Draws) -> Ints:
    states = positions.states
    return np.asarray(moves[positions.slots, tables(positions.rules).turn[states.open], states.rolls_left])


def _play_one_at_a_time(sides: list[tuple[BaseAgent, Batch, Ints]], start: Start | None) -> None:
    """Fill in each function's `moves[game, turn, rolls left]`, finishing each game before the next begins.

    Any other agent among the sides has its moves already.
    """
    look = lookups(sides[0][0].rules)
    for slot in range(sides[0][1].size):
        seated = sorted(sides, key=lambda side: side[1].games.seat[slot])
        games = [
            Solo(look, int(batch.games.key[slot]), start or look.empty_start, int(batch.games.seat[slot]))
            for _, batch, _ in seated
        ]
        while games[-1].open:
            for number, ((agent, _, moves), game) in enumerate(zip(seated, games, strict=True)):
                cards = partial(_cards_of, games[number:] + games[:number])
                turn = game.turn
                while game.turn == turn:
                    if isinstance(agent, MoveByMoveAgent):
                        moves[slot, turn, game.rolls_left] = agent.move(game.position, cards, game.total)
                    game.play(int(moves[slot, turn, game.rolls_left]))


def _cards_of(games: list[Solo]) -> list[Card]:
    return [game.card for game in games]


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
