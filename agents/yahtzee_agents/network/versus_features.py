"""The inputs that tell a policy how the race against its rival stands, for torch and for the NumPy copy.

The points to come in them are estimates by the agent's own critic, never the solver's.
"""

import numpy as np

from yahtzee_env.encoding.arrays import Array, beside, namespace
from yahtzee_env.encoding.observation import Floats, Layout
from yahtzee_env.goals import Win

WIN_POINTS = Win.points_per_reward
SPREAD_A_TURN = 18.0  # tanh(margin / (this * sqrt(turns left to both))) is a first guess at the outcome
REACHED = -100.0  # the need once a target is reached, which makes the outcome look as sure as it is
CORRECTION_SCALE = 3.0  # of the outputs that are added to the solitaire policy's logits
FIRST_LOG_SHARPNESS = -1.9  # the logits start scaled down, since a finished policy is too sure to explore
LARGEST_LOG = 8.0  # of a learned factor; where the outcome is settled, learning would raise it to infinity

# Each input rises from 0 to 1 between two of these.
_ODDS_STEPS = np.linspace(-1.5, 1.5, 13, dtype=np.float32)
_MARGIN_STEPS = np.linspace(-60, 60, 13, dtype=np.float32)
_NEED_STEPS = np.array([*range(0, 60, 3), *range(60, 201, 20)], np.float32)
RAMPS = _ODDS_STEPS, _MARGIN_STEPS, _NEED_STEPS
RACE_INPUTS = sum(len(steps) - 1 for steps in RAMPS)


def turn_start(layout: Layout) -> Floats:
    """The `rolls_left` features after a turn's first roll."""
    return np.eye(layout.rolls, dtype=np.float32)[-1]  # type: ignore[no-any-return]


def spread(layout: Layout, own: Array, rival: Array) -> Array:
    """Roughly how many points the final margin may still move by, given the turns left to both players."""
    xp = namespace(own)
    turns = xp.sum(own[:, layout.open_boxes] + rival[:, layout.open_boxes], axis=1)
    return SPREAD_A_TURN * xp.sqrt(turns.clip(min=1))


def target_as_rival(layout: Layout, needed: Array) -> tuple[Array, Array]:
    """A target is a rival who has finished half a point below it. Returns that rival's card, and `need`."""
    xp = namespace(needed)
    full_card = xp.zeros((len(needed), layout.card.stop), dtype=needed.dtype, device=needed.device)
    return full_card, xp.where(needed > 0, needed - 0.5, REACHED)


def race_inputs(layout: Layout, own: Array, rival: Array, need: Array, to_come: Array) -> Array:
    """Join the rival's card, the state of the race, and the player's own vector, whose dice come last.

    `need` is the points that would bring the player level with the rival's likely total, and `to_come` the
    points that the player can expect.
    """
    margin = to_come - need
    races = (margin / spread(layout, own, rival), margin, need)
    ramps = [_ramp(x, beside(steps, x)) for x, steps in zip(races, RAMPS, strict=True)]
    return namespace(own).concat([rival, *ramps, own], axis=1)


def _ramp(x: Array, steps: Array) -> Array:
    """A feature for each pair of neighbouring steps, which rises from 0 to 1 as `x` passes between them."""
    return ((x[:, None] - steps[:-1]) / (steps[1:] - steps[:-1])).clip(0, 1)
