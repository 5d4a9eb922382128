"""The moves that gave up points: by kind, the costliest, and the most frequent."""

from typing import NamedTuple

import numpy as np

from yahtzee_agents.evaluation.judging import JudgedMove, better_actions, is_mistake
from yahtzee_agents.evaluation.rollouts import Played
from yahtzee_env.card import Card
from yahtzee_env.encoding.actions import FORFEIT, action_layout
from yahtzee_env.encoding.states import Ints, Mask, States
from yahtzee_env.encoding.tables import tables
from yahtzee_env.goals import POINTS
from yahtzee_env.position import card_from
from yahtzee_env.rules import Rules
from yahtzee_env.solver.judges import judge_for

# The first four are numbered 2 * (the move filled a box) + (the best move did).
KINDS = (
    "Kept the wrong dice",
    "Rolled on, when a box was better",
    "Scored, when rolling on was better",
    "Chose the wrong box",
    "Made an illegal move",
)


class Habit(NamedTuple):
    """The same mistake in place of the same better move, with the same dice and rolls left, on any card."""

    times: int
    regret: float  # over all those times
    worst: JudgedMove


class Mistakes:
    """Collects an agent's habits from its games, a chunk at a time."""

    def __init__(self) -> None:
        self.regret_by_kind = np.zeros(len(KINDS))
        self._habits: dict[int, Habit] = {}

    def add(self, chunk: Played) -> None:
        moves = game, turn, _ = chunk.regrets.nonzero()
        if not len(game):
            return
        layout = action_layout(chunk.rules)
        positions = chunk.positions(*moves)
        regret = chunk.regrets[moves]
        illegal = chunk.illegal[moves]
        chosen = chunk.chosen[moves]
        actions = chunk.actions[moves].astype(np.int64)
        best = better_actions(judge_for(chunk.rules, POINTS).assess(positions), positions, actions)
        kinds = np.where(illegal, len(KINDS) - 1, 2 * layout.is_box(actions) + layout.is_box(best))
        self.regret_by_kind += np.bincount(kinds, regret, len(KINDS))

        def judged(row: int) -> JudgedMove:
            return JudgedMove(
                card=_card_at(chunk, game[row], turn[row]),
                position=positions[row],
                action=int(actions[row]),
                illegal=bool(illegal[row]),
                seat=0,
                tried=int(chosen[row]) if illegal[row] and chosen[row] != FORFEIT else None,
                best_action=int(best[row]),
                goal=POINTS,
                regret=float(regret[row]),
                goal_regret=float(regret[row]),
            )

        worst_first = np.argsort(-regret, kind="stable")[: is_mistake(regret).sum()]
        ids = _habit_ids(chunk.rules, positions.states, actions, best, illegal)[worst_first]
        distinct, firsts, which = np.unique(ids, return_index=True, return_inverse=True)
        columns = distinct, worst_first[firsts], np.bincount(which), np.bincount(which, regret[worst_first])
        for id_, row, times, lost in zip(*(column.tolist() for column in columns), strict=True):
            known = self._habits.get(id_)
            if known is None:
                self._habits[id_] = Habit(times, lost, judged(row))
            else:
                worst = known.worst if known.worst.regret >= regret[row] else judged(row)
                self._habits[id_] = Habit(known.times + times, known.regret + lost, worst)

    def costliest(self, count: int) -> list[Habit]:
        """The habits whose worst case gave up the most points."""
        return sorted(self._habits.values(), key=lambda habit: -habit.worst.regret)[:count]

    def most_frequent(self, count: int) -> list[Habit]:
        return sorted(self._habits.values(), key=lambda habit: (-habit.times, -habit.regret))[:count]


def _habit_ids(rules: Rules, states: States, actions: Ints, best: Ints, illegal: Mask) -> Ints:
    """A number for each mistake, which is the same for all those of one habit."""
    layout = action_layout(rules)

    def meaning(action: Ints) -> Ints:
        """The keep or the box, so that holds of the same dice count as one move."""
        box = layout.dice.n_keeps + layout.box_of(action)
        return np.where(layout.is_box(action), box, np.asarray(layout.keep_of(states.roll, action)))

    meanings = layout.dice.n_keeps + layout.n_boxes
    parts = states.roll, states.rolls_left, meaning(actions), meaning(best), illegal
    return np.asarray(np.ravel_multi_index(parts, (layout.dice.n_rolls, rules.rolls, meanings, meanings, 2)))


def _card_at(chunk: Played, game: int, turn: int) -> Card:
    """A game's card as it was at the start of a turn."""
    open_, _, bonus_active = chunk.cards[game].T
    scored_rolls = chunk.rolls[game, :turn][action_layout(chunk.rules).is_box(chunk.actions[game, :turn])]
    yahtzee_bonuses = np.count_nonzero(tables(chunk.rules).alike[scored_rolls] * bonus_active[:turn])
    return card_from(chunk.rules, open_[turn], chunk.entries[game], int(yahtzee_bonuses))
