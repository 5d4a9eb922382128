"""What the torch policy for matches and its NumPy twin share: the inputs that say how the race stands.

The points to come in them are the agent's own critic's, never the solver's.
"""

import numpy as np

from yahtzee_env.dice import REROLLS
from yahtzee_env.observation import Floats, Layout

WIN_POINTS = 100.0  # a win's worth; in a level game, one point of score then moves the outcome by about one
SPREAD_A_TURN = 18.0  # tanh(margin / (this * sqrt(turns left to both))) is a first guess at the outcome
CORRECTION_SCALE = 3.0  # of the outputs that are added to the solitaire policy's logits
FIRST_SOFTNESS = -1.9  # the log of the factor on the logits: a finished policy is too sure to explore

# Each input rises from 0 to 1 between two of these.
_ODDS_STEPS = np.linspace(-1.5, 1.5, 13, dtype=np.float32)
_MARGIN_STEPS = np.linspace(-60, 60, 13, dtype=np.float32)
_NEED_STEPS = np.array([*range(0, 60, 3), *range(60, 201, 20)], np.float32)
RACE_INPUTS = len(_ODDS_STEPS) + len(_MARGIN_STEPS) + len(_NEED_STEPS) - 3


def at_turn_start(cards: Floats) -> Floats:
    """Cards' features, as the critic sees them after a turn's first roll."""
    rolls_left = np.broadcast_to(np.eye(REROLLS + 1, dtype=np.float32)[REROLLS], (len(cards), REROLLS + 1))
    return np.hstack([cards, rolls_left])


def spread(layout: Layout, own: Floats, rival: Floats) -> Floats:
    turns = own[:, layout.open_boxes].sum(axis=1) + rival[:, layout.open_boxes].sum(axis=1)
    return np.asarray(SPREAD_A_TURN * np.sqrt(np.maximum(turns, 1)), np.float32)


def race_inputs(layout: Layout, own: Floats, rival: Floats, need: Floats, to_come: Floats) -> Floats:
    """The rival's card, the race, and the player's own vector, whose dice come last.

    `need` is the points that would bring the player level with the rival's likely total.
    """
    margin = to_come - need
    races = (margin / spread(layout, own, rival), _ODDS_STEPS), (margin, _MARGIN_STEPS), (need, _NEED_STEPS)
    ramps = [((x[:, None] - steps[:-1]) / np.diff(steps)).clip(0, 1) for x, steps in races]
    return np.hstack([rival, *ramps, own], dtype=np.float32)
