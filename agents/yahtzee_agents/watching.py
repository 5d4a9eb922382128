"""One game, a move at a time, each beside the best move."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from yahtzee_agents.tabletop.saved import Saved, Seat
from yahtzee_agents.tabletop.table import Table
from yahtzee_agents.thinking import think
from yahtzee_env.base_agent import BaseAgent
from yahtzee_env.card import Card
from yahtzee_env.errors import whole_number
from yahtzee_env.game import MAX_PLAYERS, Game
from yahtzee_env.position import Position, Positions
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


def judge(
    solution: Solution, seen: Sequence[Position], actions: Sequence[int]
) -> list[tuple[int, int, float]]:
    """For each action: what is played after any forfeit, the best action, and the regret."""
    positions = Positions.of(solution.rules, seen)
    values = solution.action_values(positions)
    played, lost = judged(positions, values, np.array(actions, np.int64))
    best = np.where(lost, best_actions(values, action_masks(solution.rules, positions.states)), played)
    return list(zip(played.tolist(), best.tolist(), lost.tolist(), strict=True))


def judged_moves(solution: Solution, table: Table) -> Iterator[JudgedMove]:
    """The moves made so far."""
    game, made = Game(solution.rules, len(table.seats)), []
    for (faces, action), throw in zip(table.game.moves, table.saved.throws, strict=False):
        game.roll(faces)
        seat, card, position = game.seat, game.card, game.position
        game.play(action)
        made.append(JudgedMove(seat, card, position, action, action, 0.0, game.cards[seat], throw.forfeit))
    verdicts = judge(solution, [move.position for move in made], [move.action for move in made])
    for move, (_, best, regret) in zip(made, verdicts, strict=True):
        yield move._replace(best_action=best, regret=regret)


def played_by(agents: Sequence[BaseAgent], table: Table, turns: int | None = None) -> Table:
    """The table once these agents, one a seat, have played to the end, or to the roll after `turns`."""
    while not table.game.over:
        table = table if table.rolled else table.roll()
        if table.game.turn == turns:
            break
        thought = think(agents[table.game.seat], table.game, table.draws())
        table = table.play(thought.action, thought.forfeit)
    return table


def watch(agents: Sequence[BaseAgent], seed: int) -> Iterator[JudgedMove]:
    """The moves of one game, with an agent a seat. The first seat has the dice of evaluation's game 0."""
    rules, players = agents[0].rules, whole_number("players", len(agents), 1, MAX_PLAYERS)
    seats = (Seat(name="agent", person=False, agent="agent"),) * players
    table = Table(Saved(rules=str(rules), seed=whole_number("seed", seed, 0), seats=seats))
    return judged_moves(solve(rules), played_by(agents, table))
