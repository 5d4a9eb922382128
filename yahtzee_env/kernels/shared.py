"""The plain Python functions that kernels call too, compiled as they stand."""

from yahtzee_env.encoding import seeding, tables
from yahtzee_env.encoding.actions import ActionLayout
from yahtzee_env.kernels.jit import helper

score = helper(tables.score)
forfeit_box = helper(tables.forfeit_box)
branch = helper(seeding.branch)

# Numba has no methods on a named tuple, so `layout.is_hold(action)` becomes `is_hold(layout, action)`.
is_hold = helper(ActionLayout.is_hold)
box_of = helper(ActionLayout.box_of)
action_of = helper(ActionLayout.action_of)
