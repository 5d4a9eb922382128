"""The boxes of each score sheet: what the dice need, and what they then score."""

from collections.abc import Callable
from typing import NamedTuple

Dice = tuple[int, ...]
FACES = range(1, 7)


class Box(NamedTuple):
    """One line of a score sheet. Dice that lack what it `needs` score nothing."""

    name: str
    label: str
    needs: Callable[[Dice], bool]
    scores: Callable[[Dice], int]
    face: int = 0  # the face that an upper box counts; 0 in the lower section


def faces_with(count: int, dice: Dice) -> list[int]:
    """The faces that at least `count` dice show, lowest first."""
    return [face for face in FACES if dice.count(face) >= count]


def anything(dice: Dice) -> bool:
    return True


def alike(count: int) -> Callable[[Dice], bool]:
    return lambda dice: bool(faces_with(count, dice))


def in_a_row(count: int) -> Callable[[Dice], bool]:
    return lambda dice: any(set(range(low, low + count)) <= set(dice) for low in FACES)


def exactly(*faces: int) -> Callable[[Dice], bool]:
    return lambda dice: set(dice) == set(faces)


def two_pairs(dice: Dice) -> bool:
    return len(faces_with(2, dice)) == 2


def three_and_two(dice: Dice) -> bool:
    return two_pairs(dice) and alike(3)(dice)


def fixed(points: int) -> Callable[[Dice], int]:
    return lambda dice: points


def highest(count: int) -> Callable[[Dice], int]:
    return lambda dice: count * faces_with(count, dice)[-1]


def upper(name: str, face: int) -> Box:
    return Box(name, name.title(), anything, lambda dice: face * dice.count(face), face)


UPPER = tuple(map(upper, ("ones", "twos", "threes", "fours", "fives", "sixes"), FACES))


def yahtzee_sheet(full_house: int, five_alike: str = "Yahtzee") -> tuple[Box, ...]:
    return (
        *UPPER,
        Box("three_of_a_kind", "Three of a kind", alike(3), sum),
        Box("four_of_a_kind", "Four of a kind", alike(4), sum),
        Box("full_house", "Full house", three_and_two, fixed(full_house)),
        Box("small_straight", "Small straight", in_a_row(4), fixed(30)),
        Box("large_straight", "Large straight", in_a_row(5), fixed(40)),
        Box("yahtzee", five_alike, alike(5), fixed(50)),
        Box("chance", "Chance", anything, sum),
    )


def mohtzee_sheet(full_house: int) -> tuple[Box, ...]:
    return yahtzee_sheet(full_house, "MohtZee")


def mini_sheet(full_house: int) -> tuple[Box, ...]:
    names = ("sixes", "full_house", "large_straight")
    return tuple(box for box in yahtzee_sheet(full_house) if box.name in names)


YATZY_SHEET = (
    *UPPER,
    Box("one_pair", "One pair", alike(2), highest(2)),
    Box("two_pairs", "Two pairs", two_pairs, lambda dice: 2 * sum(faces_with(2, dice))),
    Box("three_of_a_kind", "Three of a kind", alike(3), highest(3)),
    Box("four_of_a_kind", "Four of a kind", alike(4), highest(4)),
    Box("small_straight", "Small straight", exactly(1, 2, 3, 4, 5), fixed(15)),
    Box("large_straight", "Large straight", exactly(2, 3, 4, 5, 6), fixed(20)),
    Box("full_house", "Full house", three_and_two, sum),
    Box("chance", "Chance", anything, sum),
    Box("yahtzee", "Yatzy", alike(5), fixed(50)),
)

# Each sheet's boxes in card order, given the points for a full house.
SHEETS: dict[str, Callable[[int], tuple[Box, ...]]] = {
    "yahtzee": yahtzee_sheet,
    "mohtzee": mohtzee_sheet,
    "yatzy": lambda full_house: YATZY_SHEET,
    "mini": mini_sheet,
}
