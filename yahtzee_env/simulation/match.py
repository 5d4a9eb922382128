"""Many games of several players. Cards never interact, so a match is one `Batch` for each player."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from yahtzee_env.encoding.actions import FORFEIT
from yahtzee_env.encoding.seeding import Draws, move_draws
from yahtzee_env.encoding.states import Ints, Mask, Standings, after_forfeits
from yahtzee_env.encoding.tables import tables
from yahtzee_env.position import Positions
from yahtzee_env.simulation.batch import Batch

Act = Callable[[Positions, Mask, Draws], Ints]  # an agent's `act`


def standings(players: list[Batch], player: int, which: Ints) -> Standings:
    """What a player sees of these games. The batches must be in playing order, from any one on."""
    own = players[player].games
    rivals = players[player + 1 :] + players[:player]
    return Standings(
        total=own.total[which],
        seat=own.seat[which],
        rival_open=np.column_stack([rival.states.open[which] for rival in rivals]),
        rival_upper=np.column_stack([rival.states.upper[which] for rival in rivals]),
        rival_bonus=np.column_stack([rival.states.bonus[which] for rival in rivals]),
        rival_total=np.column_stack([rival.games.total[which] for rival in rivals]),
    )


def seen_by(players: list[Batch], player: int, which: Ints) -> tuple[Positions, Mask, Draws]:
    """What a player's `act` is given in these games. The whole cards in it hold until their next step."""
    batch = players[player]
    games = batch.games
    states = batch.states.take(which)
    turn = tables(batch.rules).turn[states.open]
    from_this_seat = players[player:] + players[:player]
    positions = Positions(
        batch.rules,
        states,
        standings(players, player, which) if len(players) > 1 else None,
        cards=lambda index: [one.card(which[index]) for one in from_this_seat],
        totals=games.total[which],
        slots=which,
        first=(turn == 0) & (states.rolls_left == batch.rules.rerolls) if batch.size == 1 else None,
    )
    draws = move_draws(batch.rules, games.key[which], turn, states.rolls_left, games.seat[which])
    return positions, batch.masks(which=which), draws


def totals(players: list[Batch]) -> Ints:
    """Every score so far, as [game, player]."""
    return np.column_stack([batch.games.total for batch in players])


def play_turn(players: list[Batch], player: int, act: Act, which: Ints) -> int:
    """Play one player's whole turn in each of these games. Returns how many moves were illegal."""
    batch = players[player]
    actions = np.zeros(batch.size, np.int64)
    illegal_moves = 0
    which = which[batch.playing[which]]
    while len(which):
        positions, mask, draws = seen_by(players, player, which)
        states = positions.states
        chosen = act(positions, mask, draws)
        given_up = chosen == FORFEIT
        actions[which] = after_forfeits(batch.rules, states, chosen) if given_up.any() else chosen
        _, illegal = batch.step(actions, which=which)
        illegal_moves += int(illegal.sum() + given_up.sum())
        which = which[batch.states.open[which] == states.open]  # those that have not filled a box yet
    return illegal_moves


def start_two_player_games(players: list[Batch], which: Ints, seats: Ints | NDArray[np.uint64]) -> None:
    """Start these games, with the first player in `seats` and the second in the other seat."""
    for batch, theirs in zip(players, (seats, 1 - seats), strict=True):
        batch.games.seat[which] = theirs
        batch.reset(which)
