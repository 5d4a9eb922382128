"""Rolls, holds and keeps, numbered, with the odds that link them. Only the number of dice matters here.

A roll is all the dice, sorted: five dice have 252. A hold is an action: a bit for each die. A keep is the
sorted dice that a hold leaves on the table: 462, from none to all five. Keeps are numbered by size, so the
last of them are the rolls.
"""

from collections.abc import Iterable
from functools import cache
from itertools import combinations_with_replacement, compress, product

import numpy as np
from numpy.typing import NDArray

from yahtzee_env.boxes import FACES, Dice

KEEP_NONE = 0  # the first keep


def spaced(dice: Iterable[int]) -> str:
    """Dice as they are written: `1 1 6 6 6`."""
    return " ".join(map(str, dice))


def held(hold: int, count: int) -> list[bool]:
    """Whether a hold keeps each of `count` dice."""
    return [bool(hold >> die & 1) for die in range(count)]


def kept(dice: Dice, hold: int) -> Dice:
    """The dice that a hold keeps."""
    return tuple(compress(dice, held(hold, len(dice))))


def drawn_faces(draw: int, count: int) -> Dice:
    """The faces that a random number gives `count` dice: its last digits in base six, highest first."""
    return tuple(draw // 6**place % 6 + 1 for place in reversed(range(count)))


class DiceTables:
    """The lookup tables for one number of dice. `dice_tables` makes each once."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.n_draws = 6**count  # a draw is one number that stands for a face of every die
        self.keeps = [
            keep for size in range(count + 1) for keep in combinations_with_replacement(FACES, size)
        ]
        self.rolls = [keep for keep in self.keeps if len(keep) == count]
        self.roll_index = {roll: index for index, roll in enumerate(self.rolls)}
        self.n_keeps = len(self.keeps)
        self.n_rolls = len(self.rolls)
        self.first_roll = self.n_keeps - self.n_rolls  # among the keeps
        # [keep, die], with 0 for each die that is not kept.
        self.keep_dice = np.array([keep + (0,) * (count - len(keep)) for keep in self.keeps], np.int64)
        self.roll_dice = self.keep_dice[self.first_roll :]  # [roll, die]
        self.roll_counts = (self.roll_dice[:, :, None] == np.array(FACES)).sum(axis=1)  # [roll, face - 1]
        # [roll]: the face that every die shows, or 0.
        self.all_alike = np.array([roll[0] if len(set(roll)) == 1 else 0 for roll in self.rolls], np.uint8)

        # A keep's code has its count of each face as a digit. Adding dice adds their codes.
        self.face_codes = (count + 1) ** np.arange(6)
        self.die_codes = self.face_codes.repeat(count).astype(np.float32)  # for a vector's `faces`
        codes = np.array([sum((count + 1) ** (face - 1) for face in keep) for keep in self.keeps])
        keep_of_code = np.zeros((count + 1) ** 6, np.int64)
        keep_of_code[codes] = range(self.n_keeps)
        self.roll_of_code = np.maximum(keep_of_code - self.first_roll, 0)

        holds = np.array([held(hold, count) for hold in range(2**count)])
        self.keep_of_hold = keep_of_code[self.face_codes[self.roll_dice - 1] @ holds.T]  # [roll, hold]
        # [keep that is no roll, face - 1]: the keep with one more die.
        self.with_die = keep_of_code[codes[: self.first_roll, None] + self.face_codes]
        # [roll, hold]: the lowest of the holds that keep the same dice as this one.
        self.lowest_equal_hold = (self.keep_of_hold[:, :, None] == self.keep_of_hold[:, None, :]).argmax(
            axis=2
        )

        outcomes = self._outcomes(codes)
        # [keep, roll]
        self.odds = np.array([np.bincount(rolls, minlength=self.n_rolls) / len(rolls) for rolls in outcomes])
        # A draw turns a keep into outcome[first_outcome[keep] + draw // unused_draws[keep]]: the division
        # drops the faces that are not rolled.
        self.outcome = np.concatenate(outcomes).astype(np.uint16)
        self.first_outcome = np.cumsum([0, *map(len, outcomes[:-1])])
        self.unused_draws = np.array([6 ** len(keep) for keep in self.keeps])

    def _outcomes(self, codes: NDArray[np.int64]) -> list[NDArray[np.int64]]:
        """For each keep, the roll that results from each sequence of new faces, in the order of the draws."""
        new = [
            np.array([sum(faces) for faces in product(self.face_codes.tolist(), repeat=rolled)])
            for rolled in range(self.count + 1)
        ]
        pairs = zip(self.keeps, codes, strict=True)
        return [self.roll_of_code[code + new[self.count - len(keep)]] for keep, code in pairs]


@cache
def dice_tables(count: int) -> DiceTables:
    return DiceTables(count)
