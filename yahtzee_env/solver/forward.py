"""A policy's exact results: probability carried turn by turn, from the empty card to the full one.

`kernels/forward.py` explains the method. `judge` is always perfect play, which regret is measured against.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from yahtzee_env.dice import KEEP_NONE, dice_tables
from yahtzee_env.encoding.states import Ints, States
from yahtzee_env.encoding.tables import members, tables, upper_section
from yahtzee_env.errors import Argument, InputError
from yahtzee_env.kernels import forward
from yahtzee_env.kernels.forward import Actions, Flow, Layer, TurnValues
from yahtzee_env.position import Positions
from yahtzee_env.rules import Rules
from yahtzee_env.solver.induction import lattice, scratch
from yahtzee_env.solver.regret import TIE
from yahtzee_env.solver.sizes import table_shape
from yahtzee_env.solver.solution import Solution, Values
from yahtzee_env.support.memory import require_memory

CARDS = 128  # at a time, so that their arrays stay in the cache
MAX_BYTES = 3_200_000_000  # for two turns' distributions
EMPTY_CARD = (-1, 0, 0)  # every box open, no Yahtzee bonus, no upper points

# The best moves by a table of values, or a function that gives each position's action.
Policy = Solution | Callable[[Positions], Ints]


@dataclass
class Totals:
    """A policy's results, as means over all games."""

    regrets: Values  # [turn, rolls left]
    box_points: Values
    box_scored: Values
    box_regret: Values
    distribution: Values  # [score]
    illegal: float = 0.0
    upper_bonus: float = 0.0
    yahtzee_bonus: float = 0.0


def exact_totals(judge: Solution, policy: Policy, progress: Callable[[float], None]) -> Totals:
    """Follow a policy through every game that it can play. `progress` is called with the share done."""
    rules = judge.rules
    turns = len(rules.boxes)
    turn_of = tables(rules).turn
    widths = _widths(rules)
    sizes = np.bincount(turn_of, widths.sum(axis=(1, 2)))
    _require_room(rules, 8 * int((sizes[1:] + sizes[:-1]).max()))
    work = np.bincount(turn_of, (widths > 0).sum(axis=(1, 2)))[:-1]  # the cards of each turn

    def layer(turn: int) -> Layer:
        return _empty_layer(widths * (turn_of == turn)[:, None, None])

    points, scored, regret = np.zeros((3, turns))
    totals = Totals(np.zeros((turns, rules.rolls)), points, scored, regret, np.zeros(widths.max()))
    here = layer(0)
    here.mass[EMPTY_CARD] = here.without_yahtzee_bonus[EMPTY_CARD] = here.points[0] = 1
    here.low[EMPTY_CARD], here.high[EMPTY_CARD] = 0, 1
    for turn in range(turns):
        there = layer(turn + 1)
        open_, bonus, upper = here.mass.nonzero()
        cards = States.stack(np.column_stack([open_, upper, bonus, 0 * upper, 0 * upper]))
        for first in range(0, len(open_), CARDS):
            _carry_cards(judge, policy, cards.take(slice(first, first + CARDS)), here, there, totals)
            progress((work[:turn].sum() + work[turn] * min((first + CARDS) / len(open_), 1)) / work.sum())
        here = there
    for card in zip(*here.mass.nonzero(), strict=True):
        totals.distribution[: here.high[card]] += here.points[here.start[card] :][: here.high[card]]
    totals.distribution = np.trim_zeros(totals.distribution, "b")
    totals.upper_bonus = here.mass[..., -1].sum() if rules.upper_bonus else 0.0
    totals.yahtzee_bonus = (here.mass - here.without_yahtzee_bonus)[:, 1:].sum()
    return totals


class Turn(NamedTuple):
    """How one turn went on a chunk of cards. Each figure is weighted by the cards' probabilities."""

    endings: Flow
    regrets: Values  # [rolls left]
    illegal: float


def play_turn(judge: Solution, policy: Policy, cards: States, mass: Values) -> Turn:
    """Follow a policy through one turn on each card. `mass` is each card's probability."""
    rules = judge.rules
    t = tables(rules)
    edges = lattice(rules)
    count = len(cards.open)
    dice = dice_tables(rules.dice)
    values = policy_values = _turn_values(judge, cards)
    if isinstance(policy, Solution) and policy is not judge:
        policy_values = _turn_values(policy, cards)
    regrets, illegal = np.zeros((2, rules.rolls))
    ended = _flow(count, len(edges.ending_roll))
    rolled = _flow(count, dice.n_keeps)
    rolled.mass[:, dice.first_roll :] = np.outer(mass, dice.odds[KEEP_NONE])
    for rolls_left in reversed(range(rules.rolls)):
        actions = np.zeros((count, dice.n_rolls), np.int8)
        if isinstance(policy, Solution):
            forward.best_actions(t, edges, policy_values, rolls_left, TIE, actions)
        else:
            _ask(policy, rules, cards, rolls_left, rolled.mass[:, dice.first_roll :], actions)
        kept = _flow(count, dice.n_keeps)
        regrets[rolls_left], illegal[rolls_left] = forward.play_moves(
            t, edges, cards, values, rolls_left, TIE, actions, rolled, kept, ended
        )
        rolled = kept
    return Turn(ended, regrets, illegal.sum())


def _carry_cards(
    judge: Solution, policy: Policy, cards: States, here: Layer, there: Layer, totals: Totals
) -> None:
    """Play these cards' turn, add its results to `totals`, and move their mass to the next layer."""
    t = tables(judge.rules)
    edges = lattice(judge.rules)
    ended, regrets, illegal = play_turn(judge, policy, cards, here.mass[cards.open, cards.bonus, cards.upper])
    totals.regrets[t.turn[cards.open[0]]] += regrets
    totals.illegal += illegal
    totals.box_regret += np.add.reduceat(ended.regret.sum(axis=0), edges.first_ending[:-1].astype(np.int64))
    forward.fill_boxes(t, edges, cards, ended.mass, here, there, totals.box_points, totals.box_scored)


def _ask(
    policy: Callable[[Positions], Ints],
    rules: Rules,
    cards: States,
    rolls_left: int,
    mass: Values,
    actions: Actions,
) -> None:
    """Fill in `actions` with the policy's moves. It is asked only about positions that can come up."""
    card, roll = np.divmod(np.flatnonzero(mass > 0), mass.shape[1])
    if len(card):
        states = cards.take(card)._replace(roll=roll, rolls_left=np.full_like(roll, rolls_left))
        actions[card, roll] = policy(Positions(rules, states))


def _turn_values(solution: Solution, cards: States) -> TurnValues:
    rules = solution.rules
    count = len(cards.open)
    dice = dice_tables(rules.dice)
    values = TurnValues(
        ending=np.empty((count, len(lattice(rules).ending_roll))),
        keep=np.empty((count, rules.rolls, dice.n_keeps)),
        best=np.empty((count, rules.rolls, dice.n_rolls)),
    )
    forward.value_turns(tables(rules), lattice(rules), solution._values, cards, values, *scratch(rules))
    return values


def _flow(cards: int, places: int) -> Flow:
    return Flow(np.zeros((cards, places)), np.zeros((cards, places)))


def _widths(rules: Rules) -> Ints:
    """For each card, one more than the most points that it can hold; 0 if no game can reach it."""
    t = tables(rules)
    _, bonus_states, upper_totals = table_shape(rules)
    filled = ~members(len(rules.boxes))  # [open boxes, box]
    upper = np.arange(upper_totals)
    most = t.points.max(axis=(0, 1)).astype(np.int64)  # [box]
    upper_with_bonus = (filled @ (most * (t.face > 0)) + t.upper_bonus)[:, None]
    lower = (filled @ (most * (t.face == 0)))[:, None]
    plain = lower + np.where(upper == upper[-1], upper_with_bonus, upper) + 1
    yahtzee_bonuses = t.yahtzee_bonus * (filled.sum(axis=1, keepdims=True) - 1)
    earning = filled[:, [t.bonus_box]] * (plain + yahtzee_bonuses)
    possible = upper_section(rules).possible[np.arange(len(filled)) & t.upper_boxes]
    return np.asarray(np.stack([plain, earning][:bonus_states], axis=1) * possible[:, None])


def _empty_layer(widths: Ints) -> Layer:
    return Layer(
        mass=np.zeros(widths.shape),
        without_yahtzee_bonus=np.zeros(widths.shape),
        start=widths.cumsum().reshape(widths.shape) - widths,
        low=widths,
        high=np.zeros_like(widths),
        points=np.zeros(widths.sum()),
    )


def _require_room(rules: Rules, size: int) -> None:
    fix = "Leave out ", Argument("exact", True), "."
    if size > MAX_BYTES:
        raise InputError(
            f"Scores under {rules} range too widely for exact evaluation, which stays under 4 GB. ", *fix
        )
    require_memory(size, "Exact evaluation", *fix)
