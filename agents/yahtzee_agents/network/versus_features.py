"""The inputs that tell a policy how the race against its rival stands, for torch and for the NumPy copy.

The points to come in them are estimates by the agent's own critic, never the solver's.
"""

import numpy as np

from yahtzee_env.encoding.observation import Floats, Layout

WIN_POINTS = 100.0  # a win's value; in a level game, one point of score then moves the outcome by about one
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


def spread(layout: Layout, own: Floats, rival: Floats) -> Floats:
    """Roughly how many points the final margin may still move by, given the turns left to both players."""
    turns = own[:, layout.open_boxes].sum(axis=1) + rival[:, layout.open_boxes].sum(axis=1)
    return np.asarray(SPREAD_A_TURN * np.sqrt(np.maximum(turns, 1)), np.float32)


def target_as_rival(layout: Layout, needed: Floats) -> tuple[Floats, Floats]:
    """A target is a rival who has finished half a point below it. Returns that rival's card, and `need`."""
    need = np.where(needed > 0, needed - 0.5, REACHED).astype(np.float32)
    return np.zeros((len(needed), layout.card.stop), np.float32), need


def race_inputs(layout: Layout, own: Floats, rival: Floats, need: Floats, to_come: Floats) -> Floats:
    """Join the rival's card, the state of the race, and the player's own vector, whose dice come last.

    `need` is the points that would bring the player level with the rival's likely total, and `to_come` the
    points that the player can expect.
    """
    margin = to_come - need
    races = zip((margin / spread(layout, own, rival), margin, need), RAMPS, strict=True)
    ramps = [((x[:, None] - steps[:-1]) / np.diff(steps)).clip(0, 1) for x, steps in races]
    return np.hstack([rival, *ramps, own], dtype=np.float32)
