"""Play an agent's solitaire games in a batch, and judge every move."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from yahtzee_agents.evaluation.in_order import acting_in_order
from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.encoding.actions import FORFEIT
from yahtzee_env.encoding.seeding import branches
from yahtzee_env.encoding.states import Ints, States, after_forfeits
from yahtzee_env.encoding.tables import tables
from yahtzee_env.goals import POINTS, Goal
from yahtzee_env.position import Positions
from yahtzee_env.rules import Rules
from yahtzee_env.simulation.arguments import Start
from yahtzee_env.simulation.batch import Batch
from yahtzee_env.simulation.match import seen_by
from yahtzee_env.solver.judges import Judge

CHUNK = 4096  # games at a time, so that memory does not grow with their number
MAX_GAMES = 10**9
NO_MOVE = -2  # it differs from FORFEIT

Small = NDArray[np.int16]


@dataclass(frozen=True)
class Played:
    """A chunk of finished games. `[game, turn, rolls left]` names each move."""

    rules: Rules
    scores: Ints  # [game]
    entries: Small  # [game, box]
    yahtzee_bonuses: Ints  # [game]
    cards: NDArray[np.int32]  # [game, turn]: a position's `open`, `upper` and `bonus`
    rolls: Small  # [game, turn, rolls left], as are the rest
    chosen: Small  # what the agent asked for, FORFEIT, or NO_MOVE
    actions: Small  # what was played, after any forfeit
    regrets: NDArray[np.float64]
    unreadable_replies: int | None  # None unless the agent answers in words
    goal_regrets: NDArray[np.float64]  # [game]: what its moves gave up of the goal's figure

    @property
    def regret_by_game(self) -> NDArray[np.float64]:
        return np.asarray(self.regrets.sum(axis=(1, 2)))

    @property
    def actions_asked(self) -> Small:
        """What to give an environment to replay these games: illegal moves as they were asked for."""
        return np.where(self.chosen == FORFEIT, self.actions, self.chosen)

    @property
    def illegal(self) -> NDArray[np.bool_]:
        """Whether each move was forfeited."""
        return np.asarray(self.chosen != self.actions)

    def positions(self, game: Ints, turn: Ints, rolls_left: Ints) -> Positions:
        """The positions in which these moves were made."""
        fields = np.column_stack([self.cards[game, turn], self.rolls[game, turn, rolls_left], rolls_left])
        return Positions(self.rules, States.stack(fields))


def play(
    agent: BaseAgent, judge: Judge[Goal], games: int, key: int, at_once: int = 0, start: Start | None = None
) -> Iterator[Played]:
    """Play games 0 to `games - 1` of a seed's key, in chunks of `at_once` or else of `CHUNK`.

    Game n is the first game of slot n, so its dice do not depend on the size of the chunks.
    """
    size = at_once or CHUNK
    for first in range(0, games, size):
        yield play_slots(agent, judge, branches(key, first, min(first + size, games)), start)


def play_slots(
    agent: BaseAgent, judge: Judge[Goal], keys: NDArray[np.uint64], start: Start | None = None
) -> Played:
    """Play the first game of each of these slots' keys."""
    rules = judge.rules
    batch = Batch(rules, len(keys))
    batch.seed(keys)
    batch.reset(np.arange(batch.size), start)
    games = batch.games
    shape = (batch.size, len(rules.boxes), rules.rolls)
    rolls = np.zeros(shape, np.int16)
    chosen = np.full(shape, NO_MOVE, np.int16)
    played = np.full(shape, NO_MOVE, np.int16)
    regrets = np.zeros(shape)
    goal_regrets = np.zeros(batch.size)
    cards = np.zeros((*shape[:2], 3), np.int32)
    actions = np.zeros(batch.size, np.int64)
    unreadable_before = agent.unreadable_replies or 0
    (act,) = acting_in_order([agent], [batch], start)
    while len(which := np.flatnonzero(batch.playing)):
        positions, mask, draws = seen_by([batch], 0, which)
        states = positions.states
        asked = act(positions, mask, draws)
        actions[which] = legal = after_forfeits(rules, states, asked)
        assessed = judge.assess(positions)
        batch.step(actions)
        turn = tables(rules).turn[states.open]
        move = (which, turn, states.rolls_left)
        cards[which, turn] = np.column_stack([states.open, states.upper, states.bonus])
        rolls[move] = states.roll
        chosen[move] = asked
        played[move] = legal
        regrets[move] = lost = assessed.regrets(legal)
        goal_regrets[which] += lost if judge.goal == POINTS else assessed.goal_regrets(legal)
    unreadable = None if agent.unreadable_replies is None else agent.unreadable_replies - unreadable_before
    cards_at_end = games.total, games.entries, games.yahtzee_bonuses
    return Played(rules, *cards_at_end, cards, rolls, chosen, played, regrets, unreadable, goal_regrets)
