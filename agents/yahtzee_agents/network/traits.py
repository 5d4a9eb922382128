"""Features of keeps and rolls, such as a pair or a run. Outputs that have the same trait share weights."""

from functools import cache

import numpy as np

from yahtzee_env.boxes import FACES, Dice
from yahtzee_env.dice import dice_tables
from yahtzee_env.encoding.observation import Floats

STEP_SIZE = 0.4  # of the output layers' weights, which learn best more slowly than the hidden layers


def _shape(dice: Dice) -> Dice:
    """How many dice show each face that appears: (2, 3) for any full house."""
    return tuple(sorted(map(dice.count, set(dice))))


@cache
def keep_traits(n_dice: int) -> Floats:
    """Each keep's traits, as [keep, trait]: each face's count, the shape, runs, and the sum."""
    keeps = dice_tables(n_dice).keeps
    shapes = sorted(set(map(_shape, keeps)))
    rows = [set(range(low, low + length)) for length in range(2, n_dice + 1) for low in FACES[: 7 - length]]

    def of(dice: Dice) -> list[float]:
        counts = [dice.count(face) > count for face in FACES for count in range(n_dice)]
        own_shape = _shape(dice)
        alike = [shape == own_shape for shape in shapes]
        return [*counts, *alike, *(row <= set(dice) for row in rows), sum(dice) / 15]

    return np.array([of(dice) for dice in keeps], np.float32)


def roll_traits(n_dice: int) -> Floats:
    """Each roll's traits, as [roll, trait]. The rolls are the last keeps."""
    return keep_traits(n_dice)[dice_tables(n_dice).first_roll :]
