"""Indices that the torch policy and its NumPy copy share: each action's output, and the embedding's rows.

An action's number says which places to hold, so "keep three sixes" has different numbers on different
rolls. The actor's outputs go by meaning instead: one for each keep, and one for each box and grade of
score. A move is then learned once, whatever the other dice are.
"""

from functools import cache

import numpy as np

from yahtzee_env.encoding.actions import ActionLayout
from yahtzee_env.encoding.arrays import Array, beside, lookup, namespace, whole
from yahtzee_env.encoding.observation import Layout
from yahtzee_env.encoding.states import Ints

POINTS_SCALE = 100.0  # lets the learned weights on the points grow as fast as the rest
POINTS_A_TURN = 15.0  # the critic's estimate before it has learned anything
POINTS_A_UNIT = 50.0  # the critic's outputs are in this unit, which keeps them near one

# Two outputs follow the keeps'. Breaking up five alike has its own, or it would inherit the high value
# of keeping four alike to try for the fifth.
KEEP_ALL, BREAK_ALL_ALIKE, FIRST_BOX_OUTPUT = range(3)  # counted from the last keep that is no roll

UPPER_BOXES = 6
_UPPER_BITS = 2 ** np.arange(UPPER_BOXES, dtype=np.float32)
EMBEDDING_SCALE = 3.0  # a row is seldom seen, so it must learn fast


def embedding_size(layout: Layout) -> int:
    """The embedding has a row for every set of open upper boxes, with each number of upper points needed."""
    return int(2**UPPER_BOXES * _needs(layout))


def _needs(layout: Layout) -> int:
    """How many values of the upper points needed have rows: 0 to the usual threshold, 63 or 75."""
    return 76 if layout.dice.count == 6 else 64


def embedding_rows(layout: Layout, vectors: Array) -> Array:
    """Each observation's row of the embedding. It is row 0 once the upper bonus is made or out of reach."""
    xp = namespace(vectors)
    needs = _needs(layout)
    is_open = vectors[:, layout.open_boxes][:, :UPPER_BOXES]
    open_set = xp.sum(is_open * beside(_UPPER_BITS, vectors)[: is_open.shape[1]], axis=1)
    needed = xp.round(vectors[:, layout.upper_needed.start] * (needs - 1))
    return whole(xp.where(vectors[:, layout.upper_contested.start] > 0.5, open_set * needs + needed, 0))


def output_count(actions: ActionLayout) -> int:
    """How many outputs the actor has."""
    return actions.dice.first_roll + FIRST_BOX_OUTPUT + (actions.dice.count + 1) * actions.n_boxes


def output_of_action(layout: Layout, vectors: Array, rolls: Array) -> Array:
    """Which of the actor's outputs is each action's logit, as [observation, action].

    `rolls` are those that the vectors show. With five dice, a box's grade is its points in fifths of its
    most, rounded up. In an upper box, that is the count of its face.
    """
    actions = layout.actions
    grades = whole(vectors[:, layout.points] * layout.dice.count + 0.999)  # not 1, for float32's error
    outputs = lookup(_outputs_at_grade_zero(actions), rolls)
    outputs[:, actions.boxes] += grades
    return outputs


@cache
def _outputs_at_grade_zero(actions: ActionLayout) -> Ints:
    """Each action's output if every box would score nothing, as [roll, action]."""
    dice = actions.dice
    outputs = np.empty((dice.n_rolls, actions.size), np.int64)
    breaking_up = dice.first_roll + BREAK_ALL_ALIKE
    outputs[:, actions.holds] = np.where(dice.all_alike[:, None], breaking_up, dice.keep_of_hold)
    outputs[:, actions.hold_all] = dice.first_roll + KEEP_ALL
    outputs[:, actions.boxes] = (
        dice.first_roll + FIRST_BOX_OUTPUT + (dice.count + 1) * np.arange(actions.n_boxes)
    )
    return outputs
