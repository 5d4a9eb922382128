"""Rolls, holds and keeps, numbered, with the odds that link them. Nothing here depends on the rules.

A roll is five sorted dice (252 of them). A hold is an action: a bit for each die. A keep is the sorted
dice that a hold leaves on the table (462, from none to all five). Keeps are numbered by size, so the
last 252 are the rolls.
"""

from itertools import combinations_with_replacement, compress, product

import numpy as np
from numpy.typing import NDArray

from yahtzee_env.boxes import FACES, Dice

N_DICE = 5
N_HOLDS: int = 2**N_DICE
HOLD_ALL = N_HOLDS - 1
REROLLS = 2
N_DRAWS = 6**N_DICE

KEEPS: list[Dice] = [
    keep for size in range(N_DICE + 1) for keep in combinations_with_replacement(FACES, size)
]
ROLLS = [keep for keep in KEEPS if len(keep) == N_DICE]
KEEP_INDEX = {keep: index for index, keep in enumerate(KEEPS)}
ROLL_INDEX = {roll: index for index, roll in enumerate(ROLLS)}
N_KEEPS = len(KEEPS)
N_ROLLS = len(ROLLS)
FIRST_ROLL = N_KEEPS - N_ROLLS
KEEP_NONE = KEEP_INDEX[()]

HELD = [[bool(hold >> die & 1) for die in range(N_DICE)] for hold in range(N_HOLDS)]


def kept(dice: Dice, hold: int) -> Dice:
    """The dice that a hold keeps."""
    return tuple(compress(dice, HELD[hold]))


def drawn_faces(draw: int) -> Dice:
    """The five faces of a draw from 0 to 7,775: its digits in base six, highest first."""
    return tuple(draw // 6**place % 6 + 1 for place in reversed(range(N_DICE)))


ROLL_DICE = np.array(ROLLS, np.int64)
ROLL_COUNTS = (ROLL_DICE[:, :, None] == np.array(FACES)).sum(axis=1)  # [roll, face - 1]
FIVE_ALIKE = np.array([roll[0] if len(set(roll)) == 1 else 0 for roll in ROLLS], np.uint8)  # the face, or 0

# A keep's code is its count of each face, as digits in base six. Adding dice adds their codes.
FACE_CODES = 6 ** np.arange(6)
_CODES = np.array([sum(6 ** (face - 1) for face in keep) for keep in KEEPS])
_KEEP_OF_CODE = np.zeros(6**6, np.int64)
_KEEP_OF_CODE[_CODES] = range(N_KEEPS)
ROLL_OF_CODE = np.maximum(_KEEP_OF_CODE - FIRST_ROLL, 0)

KEEP_OF_HOLD = _KEEP_OF_CODE[FACE_CODES[ROLL_DICE - 1] @ np.array(HELD).T]  # [roll, hold]
WITH_DIE = _KEEP_OF_CODE[_CODES[:FIRST_ROLL, None] + FACE_CODES]  # [keep of four or fewer, face - 1]


def _outcomes() -> list[NDArray[np.int64]]:
    """For each keep, the roll that results from each sequence of new faces, in the order of the draws."""
    new = [np.array([sum(faces) for faces in product(FACE_CODES.tolist(), repeat=n)]) for n in range(6)]
    return [ROLL_OF_CODE[code + new[N_DICE - len(keep)]] for keep, code in zip(KEEPS, _CODES, strict=True)]


_OUTCOMES = _outcomes()
ODDS = np.array([np.bincount(rolls, minlength=N_ROLLS) / len(rolls) for rolls in _OUTCOMES])  # [keep, roll]

# A draw turns a keep into OUTCOME[FIRST_OUTCOME[keep] + draw // UNUSED_DRAWS[keep]]: the division
# drops the faces that are not rolled.
OUTCOME = np.concatenate(_OUTCOMES).astype(np.uint8)
FIRST_OUTCOME = np.cumsum([0, *map(len, _OUTCOMES[:-1])])
UNUSED_DRAWS = np.array([6 ** len(keep) for keep in KEEPS])


def hold_masks(distinct: bool) -> NDArray[np.bool_]:
    """The holds on offer, as [rolls left, roll, hold]. Distinct ones: each keep once, never all five."""
    masks = np.ones((REROLLS + 1, N_ROLLS, N_HOLDS), bool)
    masks[0] = False
    if distinct:
        first_alike = (KEEP_OF_HOLD[:, :, None] == KEEP_OF_HOLD[:, None, :]).argmax(axis=2)
        masks &= first_alike == np.arange(N_HOLDS)
        masks[:, :, HOLD_ALL] = False
    return masks
