"""What the browser needs to run one of our networks: the observation as lookup tables, and the constants."""

import numpy as np

from yahtzee_agents.network import logit_layout, versus_features
from yahtzee_app.web.offline.tables import Arrays, without_repeats
from yahtzee_env import Rules
from yahtzee_env.encoding.observation import encoder, rolls_shown

CONSTANTS = {
    "points_a_turn": logit_layout.POINTS_A_TURN,
    "spread_a_turn": versus_features.SPREAD_A_TURN,
    "reached": versus_features.REACHED,
    "correction_scale": versus_features.CORRECTION_SCALE,
    "first_log_sharpness": versus_features.FIRST_LOG_SHARPNESS,
    "largest_log": versus_features.LARGEST_LOG,
    "ramps": [steps.tolist() for steps in versus_features.RAMPS],
}


def observation(rules: Rules) -> Arrays:
    """The rows that make up the vector observation, and the indices that a network takes from it."""
    encoding = encoder(rules)
    layout = encoding.layout
    upper_rows, upper_row = without_repeats(encoding.upper_rows.reshape(-1, encoding.upper_rows.shape[-1]))
    first_sets = 2 ** min(logit_layout.UPPER_BOXES, len(rules.boxes))
    open_, upper = np.indices((first_sets, rules.upper_threshold + 1)).reshape(2, -1)
    cards = encoding.cards(open_, upper, 0 * upper)
    embedding_row = logit_layout.embedding_rows(layout, cards).astype(np.uint16).reshape(first_sets, -1)
    by_roll = encoding.roll_rows[:, 0].reshape(-1, layout.size)
    upper_row = upper_row.reshape(encoding.upper_rows.shape[:3])
    outputs = logit_layout.output_of_action(layout, by_roll, rolls_shown(layout, by_roll)).astype(np.uint16)
    return {
        "turns_left": encoding.turns_left,  # [turn]
        "upper_rows": upper_rows,
        "upper_row": upper_row,  # [Yahtzee bonus, open upper boxes, upper total]
        "embedding_row": embedding_row,  # [open boxes among the first six, upper total]
        "dice_rows": by_roll[:, layout.faces.start :].copy(),  # [joker and roll]: the faces, then the points
        "outputs": outputs,  # [joker and roll, action]
    }
