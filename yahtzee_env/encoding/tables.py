"""The rules as lookup tables, for everything that must be fast. Code calls a `Tables` `t`.

The tables are derived from `boxes.py` and `rules.py`. The two bonuses are not tables: `score` adds them,
as `Card` does in the plain game, and property tests hold the two to the same results.

A set of boxes is an int with bit `b` set for box `b`. `alike` is the face of five alike, or 0 for any
other roll, and for every roll under rules that have no joker and no Yahtzee bonus. `joker` is 1 where five
alike scores as a joker.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yahtzee_env.boxes import FACES
from yahtzee_env.dice import dice_tables
from yahtzee_env.encoding.actions import ActionLayout, action_layout
from yahtzee_env.rules import PRESETS, Rules, joker_needs_filled, joker_order, points, sheet


class Tables(NamedTuple):
    alike: NDArray[np.uint8]  # [roll]
    points: NDArray[np.int16]  # [joker, roll, box]
    legal: NDArray[np.uint32]  # [open boxes, alike]: the set of boxes that the dice may fill
    joker: NDArray[np.uint8]  # [open boxes, alike]
    turn: NDArray[np.uint8]  # [open boxes]: how many are filled
    face: NDArray[np.int64]  # [box]: the face of an upper box, else 0
    upper_boxes: int  # the set of upper boxes; they come first, so `open & upper_boxes` is a small index
    bonus_box: int  # the box whose points switch Yahtzee bonuses on, or -1
    yahtzee_bonus: int
    upper_bonus: int
    upper_threshold: int
    rerolls: int
    actions: ActionLayout


def box_set(rules: Rules, names: Iterable[str]) -> int:
    """The boxes of these names, as a set of bits."""
    return sum(1 << rules.boxes.index(name) for name in names)


def box_names(rules: Rules, boxes: int) -> tuple[str, ...]:
    """The names of the boxes in a set, in card order."""
    return tuple(name for index, name in enumerate(rules.boxes) if boxes >> index & 1)


@lru_cache
def members(n_boxes: int) -> NDArray[np.bool_]:
    """[set of boxes, box]: whether the box is in the set."""
    sets = np.arange(2**n_boxes, dtype="<u4").view(np.uint8).reshape(-1, 4)
    return np.unpackbits(sets, axis=1, count=n_boxes, bitorder="little").view(bool)


@lru_cache(maxsize=16)
def tables(rules: Rules) -> Tables:
    boxes = sheet(rules).values()
    dice = dice_tables(rules.dice)
    alike_matters = rules.joker != "none" or rules.yahtzee_bonus > 0
    alike = dice.all_alike * np.uint8(alike_matters)
    scored = np.array([[[points(box, roll) for box in boxes] for roll in dice.rolls]] * 2, np.int16)
    # The highest entries scale the observation, and a preset's scale counts jokers even if it has none.
    # A user's own box need not be able to score dice that do not fit it.
    for roll in np.flatnonzero(dice.all_alike if rules.preset in PRESETS else alike):
        scored[1, roll] = [points(box, dice.rolls[roll], joker=True) for box in boxes]
    legal, joker = _five_alike(rules, FACES if alike_matters else range(0))
    return Tables(
        alike=alike,
        points=scored,
        legal=legal,
        joker=joker,
        turn=(len(boxes) - np.bitwise_count(np.arange(2 ** len(boxes)))).astype(np.uint8),
        face=np.array([box.face for box in boxes], np.int64),
        upper_boxes=box_set(rules, [box.name for box in boxes if box.face]),
        bonus_box=rules.boxes.index("yahtzee") if rules.yahtzee_bonus else -1,
        yahtzee_bonus=rules.yahtzee_bonus,
        upper_bonus=rules.upper_bonus,
        upper_threshold=rules.upper_threshold,
        rerolls=rules.rerolls,
        actions=action_layout(rules),
    )


@lru_cache(maxsize=16)
def highest_score(rules: Rules) -> int:
    """The total of a card with the most points in every box, and every bonus."""
    bonuses = rules.upper_bonus + rules.yahtzee_bonus * (len(rules.boxes) - 1)
    return int(tables(rules).points.max(axis=(0, 1)).sum()) + bonuses


def _five_alike(rules: Rules, faces: range) -> tuple[NDArray[np.uint32], NDArray[np.uint8]]:
    """The tables `legal` and `joker`, which say where five alike of these faces may go and how it scores."""
    open_ = np.arange(2 ** len(rules.boxes), dtype=np.uint32)
    legal = np.repeat(open_[:, None], len(faces) + 1, axis=1)
    joker = np.zeros(legal.shape, np.uint8)
    for face in faces:
        if (needs := joker_needs_filled(rules, face)) is None:
            continue
        joker[:, face] = open_ & box_set(rules, needs) == 0
        limited = open_ & box_set(rules, ["yahtzee"]) == 0
        for group in reversed(joker_order(rules, face)):
            open_in_group = open_ & box_set(rules, group)
            np.copyto(legal[:, face], open_in_group, where=limited & (open_in_group != 0))
    return legal, joker


class UpperSection(NamedTuple):
    """Facts about the upper section, each as [open upper boxes, upper total]."""

    possible: NDArray[np.bool_]  # the filled boxes can make this total (or more, at the threshold)
    contested: NDArray[np.bool_]  # the threshold is neither made nor out of reach
    lead: NDArray[np.float64]  # points ahead of the pace that just makes it: three of each face, at 63


@lru_cache(maxsize=16)
def upper_section(rules: Rules) -> UpperSection:
    faces = np.array([box.face for box in sheet(rules).values() if box.face], np.int64)
    threshold = rules.upper_threshold
    is_open = members(len(faces))
    possible = np.zeros((len(is_open), threshold + 1), bool)
    for row, boxes in zip(possible, is_open, strict=True):
        totals = {0}
        for face in faces[~boxes].tolist():
            totals = {
                min(total + count * face, threshold) for total in totals for count in range(rules.dice + 1)
            }
        row[list(totals)] = True
    needed = threshold - np.arange(threshold + 1)
    open_faces = (is_open @ faces)[:, None]
    contested = (needed > 0) & (needed <= rules.dice * open_faces)
    return UpperSection(possible, contested, threshold * open_faces / max(faces.sum(), 1) - needed)


def score(
    t: Tables, open_: int, upper: int, bonus: int, roll: int, box: int
) -> tuple[int, int, int, int, int]:
    """Put a roll in a legal box: the entry, the points gained, and the new `open_`, `upper` and `bonus`.

    The three numbers of a card are those of `States`. The kernels compile this same function.
    """
    alike = t.alike[roll]
    joker = t.joker[open_, alike] if alike else 0
    entry = gained = int(t.points[joker, roll, box])
    if alike and bonus:
        gained += t.yahtzee_bonus
    if t.face[box] and upper < t.upper_threshold:
        upper = min(upper + entry, t.upper_threshold)
        if upper == t.upper_threshold:
            gained += t.upper_bonus
    if box == t.bonus_box and entry:
        bonus = 1
    return entry, gained, open_ & ~(1 << box), upper, bonus


def forfeit_box(t: Tables, open_: int, roll: int) -> int:
    """Where an illegal move puts the dice: the legal box with the fewest points, the first of equals."""
    alike = t.alike[roll]
    legal = int(t.legal[open_, alike])
    joker = t.joker[open_, alike]
    worst = -1
    for box in range(len(t.face)):
        if legal >> box & 1 and (worst < 0 or t.points[joker, roll, box] < t.points[joker, roll, worst]):
            worst = box
    return worst
