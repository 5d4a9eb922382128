"""Many games of several players. Cards never interact, so a match is one `Batch` a player."""

import numpy as np
from numpy.typing import NDArray

from yahtzee_env.agent import Agent
from yahtzee_env.batch import Batch
from yahtzee_env.luck import move_draws
from yahtzee_env.position import Positions
from yahtzee_env.states import Ints, Standings
from yahtzee_env.tables import tables


def standings(players: list[Batch], player: int, which: Ints) -> Standings:
    """What a player sees of these games. The batches must be in playing order, from any one on."""
    own, rivals = players[player].games, players[player + 1 :] + players[:player]
    fields = [(*rival.states[:3], rival.games.total) for rival in rivals]
    by_rival = (np.column_stack([array[which] for array in field]) for field in zip(*fields, strict=True))
    return Standings(own.total[which], own.seat[which], *by_rival)


def play_turn(players: list[Batch], player: int, agent: Agent, which: Ints) -> int:
    """The agent plays a whole turn in each of these games. Returns how many of its moves were illegal."""
    batch, actions, illegal_moves = players[player], np.zeros(players[player].size, np.int64), 0
    which = which[batch.playing[which]]
    while len(which):
        states, games = batch.states.take(which), batch.games
        positions = Positions(batch.rules, states, standings(players, player, which))
        turn = tables(batch.rules).turn[states.open]
        draws = move_draws(games.key[which], turn, states.rolls_left, games.seat[which])
        actions[which] = agent.act(positions, batch.masks(which=which), draws)
        illegal_moves += int(batch.step(actions, which=which)[1].sum())
        which = which[batch.states.open[which] == states.open]
    return illegal_moves


def seat_two(players: list[Batch], which: Ints, seats: Ints | NDArray[np.uint64]) -> None:
    """Start these games, with the first player in `seats` and the second in the other."""
    for batch, theirs in zip(players, (seats, 1 - seats), strict=True):
        batch.games.seat[which] = theirs
        batch.reset(which)
