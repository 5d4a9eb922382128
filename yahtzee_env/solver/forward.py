"""The exact distribution of a way of playing: probability carried from the empty card to the full one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from yahtzee_env.dice import FIRST_ROLL, KEEP_NONE, N_KEEPS, N_ROLLS, ODDS, REROLLS
from yahtzee_env.errors import InputError
from yahtzee_env.kernels import flow
from yahtzee_env.kernels.flow import Actions, Flow, Layer, Worth
from yahtzee_env.luck import ROLLS_A_TURN
from yahtzee_env.memory import require_memory
from yahtzee_env.position import Positions
from yahtzee_env.rules import Rules
from yahtzee_env.solver.induction import lattice, scratch
from yahtzee_env.solver.solution import TIE, Solution, Values, table_shape
from yahtzee_env.states import Ints, States
from yahtzee_env.tables import members, tables, upper_section

CARDS = 128  # at a time, so that their arrays stay in the cache
MAX_BYTES = 3_200_000_000  # for two turns' distributions

# The best moves by a table of values, or a function that gives each position's action.
Policy = Solution | Callable[[Positions], Ints]


@dataclass
class Totals:
    """Means over all games."""

    regrets: Values  # [turn, rolls left]
    box_points: Values
    box_scored: Values
    box_regret: Values
    distribution: Values  # [score]
    illegal: float = 0.0
    upper_bonus: float = 0.0
    yahtzee_bonus: float = 0.0


def carry(judge: Solution, policy: Policy, progress: Callable[[float], None]) -> Totals:
    rules, turns = judge.rules, len(judge.rules.boxes)
    widths, turn_of = _widths(rules), tables(rules).turn[:, None, None]
    sizes = np.bincount(tables(rules).turn, widths.sum(axis=(1, 2)))
    _require_room(rules, 8 * int((sizes[1:] + sizes[:-1]).max()))
    work = np.bincount(tables(rules).turn, (widths > 0).sum(axis=(1, 2)))[:-1]
    points, scored, regret = np.zeros((3, turns))
    totals = Totals(np.zeros((turns, ROLLS_A_TURN)), points, scored, regret, np.zeros(widths.max()))
    here, empty = _layer(widths * (turn_of == 0)), (-1, 0, 0)
    here.mass[empty] = here.unbonused[empty] = here.points[0] = here.high[empty] = 1
    here.low[empty] = 0
    for turn in range(turns):
        there, (open_, bonus, upper) = _layer(widths * (turn_of == turn + 1)), here.mass.nonzero()
        cards = States.stack(np.column_stack([open_, upper, bonus, 0 * upper, 0 * upper]))
        for first in range(0, len(open_), CARDS):
            _carry_cards(judge, policy, cards.take(slice(first, first + CARDS)), here, there, totals)
            progress((work[:turn].sum() + work[turn] * min((first + CARDS) / len(open_), 1)) / work.sum())
        here = there
    for card in zip(*here.mass.nonzero(), strict=True):
        totals.distribution[: here.high[card]] += here.points[here.start[card] :][: here.high[card]]
    totals.distribution = np.trim_zeros(totals.distribution, "b")
    totals.upper_bonus = here.mass[..., -1].sum() if rules.upper_bonus else 0.0
    totals.yahtzee_bonus = (here.mass - here.unbonused)[:, 1:].sum()
    return totals


class Turn(NamedTuple):
    endings: Flow
    regrets: Values  # [rolls left]
    illegal: float


def play_turn(judge: Solution, policy: Policy, cards: States, mass: Values) -> Turn:
    """Where each card's mass is at the end of its turn."""
    t, edges, count = tables(judge.rules), lattice(judge.rules), len(cards.open)
    worth, regrets, illegal = _worth(judge, cards), np.zeros(ROLLS_A_TURN), np.zeros(ROLLS_A_TURN)
    theirs = _worth(policy, cards) if isinstance(policy, Solution) and policy is not judge else worth
    rolled, ended = _flow(count, N_KEEPS), _flow(count, len(edges.ending_roll))
    rolled.mass[:, FIRST_ROLL:] = np.outer(mass, ODDS[KEEP_NONE])
    for left in range(REROLLS, -1, -1):
        actions, kept = np.zeros((count, N_ROLLS), np.int8), _flow(count, N_KEEPS)
        if isinstance(policy, Solution):
            flow.best_actions(edges, theirs, left, TIE, actions)
        else:
            _ask(policy, judge.rules, cards, left, rolled.mass[:, FIRST_ROLL:], actions)
        regrets[left], illegal[left] = flow.move(
            t, edges, cards, worth, left, TIE, actions, rolled, kept, ended
        )
        rolled = kept
    return Turn(ended, regrets, illegal.sum())


def _carry_cards(
    judge: Solution, policy: Policy, cards: States, here: Layer, there: Layer, totals: Totals
) -> None:
    t, edges = tables(judge.rules), lattice(judge.rules)
    ended, regrets, illegal = play_turn(judge, policy, cards, here.mass[cards.open, cards.bonus, cards.upper])
    totals.regrets[t.turn[cards.open[0]]] += regrets
    totals.illegal += illegal
    totals.box_regret += np.add.reduceat(ended.regret.sum(axis=0), edges.first_ending[:-1].astype(np.int64))
    flow.fill(t, edges, cards, ended.mass, here, there, totals.box_points, totals.box_scored)


def _ask(
    policy: Callable[[Positions], Ints],
    rules: Rules,
    cards: States,
    rolls_left: int,
    mass: Values,
    actions: Actions,
) -> None:
    """Only about the positions that can come up."""
    card, roll = np.divmod(np.flatnonzero(mass > 0), N_ROLLS)
    if len(card):
        states = cards.take(card)._replace(roll=roll, rolls_left=np.full_like(roll, rolls_left))
        actions[card, roll] = policy(Positions(rules, states))


def _worth(solution: Solution, cards: States) -> Worth:
    rules, count = solution.rules, len(cards.open)
    worth = Worth(
        np.empty((count, len(lattice(rules).ending_roll))),
        np.empty((count, ROLLS_A_TURN, N_KEEPS)),
        np.empty((count, ROLLS_A_TURN, N_ROLLS)),
    )
    flow.value_turns(tables(rules), lattice(rules), solution._values, cards, worth, *scratch(rules))
    return worth


def _flow(cards: int, places: int) -> Flow:
    return Flow(np.zeros((cards, places)), np.zeros((cards, places)))


def _widths(rules: Rules) -> Ints:
    """For each card, one more than the most points that it can hold; 0 if no game can reach it."""
    t, (_, bonuses, totals) = tables(rules), table_shape(rules)
    filled, upper = ~members(len(rules.boxes)), np.arange(totals)
    most = t.points.max(axis=(0, 1)).astype(np.int64)
    made = (filled @ (most * (t.face > 0)) + t.upper_bonus)[:, None]
    points = (filled @ (most * (t.face == 0)))[:, None] + np.where(upper == upper[-1], made, upper)
    possible = upper_section(rules).possible[np.arange(len(filled)) & t.upper_boxes]
    earning = filled[:, [t.bonus_box]] * (
        points + 1 + t.yahtzee_bonus * (filled.sum(axis=1, keepdims=True) - 1)
    )
    return np.asarray(np.stack([points + 1, earning][:bonuses], axis=1) * possible[:, None])


def _layer(widths: Ints) -> Layer:
    start = widths.cumsum().reshape(widths.shape) - widths
    mass, unbonused = np.zeros(widths.shape), np.zeros(widths.shape)
    return Layer(mass, unbonused, start, widths, np.zeros_like(widths), np.zeros(widths.sum()))


def _require_room(rules: Rules, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"Scores under {rules} range too widely for --exact, which stays under 4 GB. Leave it out."
        )
    require_memory(size, "Exact evaluation", "Leave out --exact.")
