"""What the torch policy and its NumPy twin share: which output is each action's logit, and the table's rows.

Outputs go by meaning, not by place: one for each keep, and one for each box and grade of score. So
"keep three sixes" is learned once, whatever the other dice are.
"""

from functools import cache

import numpy as np

from yahtzee_env.dice import FIRST_ROLL, FIVE_ALIKE, HOLD_ALL, KEEP_OF_HOLD, N_DICE, N_HOLDS
from yahtzee_env.observation import Floats, Layout, rolls_shown
from yahtzee_env.states import Ints

# A grade is a box's points in fifths of its most, rounded up. In an upper box, that is the count of its face.
GRADES = N_DICE + 1
POINTS_SCALE = 100.0  # lets the learned weights on the points grow as fast as the rest
POINTS_A_TURN = 15.0  # the critic's first guess

# Two outputs follow the keeps'. Breaking up five alike has its own, or it would inherit the high worth
# of keeping four alike to try for the fifth.
KEEP_ALL, BREAK_FIVE_ALIKE, FIRST_BOX_OUTPUT = range(FIRST_ROLL, FIRST_ROLL + 3)
_HOLD_OUTPUTS = np.where(FIVE_ALIKE[:, None], BREAK_FIVE_ALIKE, KEEP_OF_HOLD)
_HOLD_OUTPUTS[:, HOLD_ALL] = KEEP_ALL

UPPER_BOXES, NEEDS = 6, 64  # the table tells apart every set of open upper boxes, and 0 to 63 points needed
TABLE_ROWS = 2**UPPER_BOXES * NEEDS
TABLE_SCALE = 3.0  # a row is seldom seen, so it must learn fast


def table_rows(layout: Layout, vectors: Floats) -> Ints:
    """Each observation's row of the learned table. It is row 0 once the upper bonus is decided."""
    is_open = vectors[:, layout.open_boxes][:, :UPPER_BOXES].astype(np.int64)
    needed = np.rint(vectors[:, layout.upper_needed.start] * (NEEDS - 1)).astype(np.int64)
    rows = is_open @ (NEEDS << np.arange(is_open.shape[1])) + needed
    return np.where(vectors[:, layout.upper_contested.start] > 0.5, rows, 0)


def output_count(n_boxes: int) -> int:
    return FIRST_BOX_OUTPUT + GRADES * n_boxes


def output_of_action(layout: Layout, vectors: Floats) -> Ints:
    """[observation, action]: an index into the outputs."""
    points = vectors[:, layout.points]
    grades = (points * N_DICE + 0.999).astype(np.int64)  # rounds up, but for float32's error
    outputs: Ints = _outputs_at_grade_zero(points.shape[1]).take(rolls_shown(layout, vectors), axis=0)
    outputs[:, N_HOLDS:] += grades
    return outputs


@cache
def _outputs_at_grade_zero(n_boxes: int) -> Ints:
    """[roll, action]."""
    boxes = FIRST_BOX_OUTPUT + GRADES * np.arange(n_boxes)
    return np.hstack([_HOLD_OUTPUTS, np.tile(boxes, (len(_HOLD_OUTPUTS), 1))])
