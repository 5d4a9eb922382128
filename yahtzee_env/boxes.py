"""The boxes of each score sheet: what the dice need, and what they then score."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import permutations

Dice = tuple[int, ...]
FACES = range(1, 7)
NUMBERS = ("no", "one", "two", "three", "four", "five", "six")


def anything(dice: Dice) -> bool:
    return True


@dataclass(frozen=True)
class Box:
    """One line of a score sheet, for `register_rules`.

    Args:
        name: Its name in code and commands, such as `two_pairs`.
        scores: A function from the sorted dice to the points.
        needs: A function that says whether the dice fit. Those that do not score nothing, unless as a joker.
        label: What players see. The default is made from the name.
        description: What it needs and what it scores, in plain English, for language models and players.
        face: The face that an upper box counts towards the upper bonus. It is 0 in the lower section.
    """

    name: str
    scores: Callable[[Dice], int]
    needs: Callable[[Dice], bool] = anything
    label: str = ""
    description: str = ""
    face: int = 0
    _has_own_label: bool = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_has_own_label", bool(self.label))
        object.__setattr__(self, "label", self.label or str(self.name).replace("_", " ").capitalize())

    def in_place_of(self, old: "Box") -> "Box":
        """This box with the old one's label and face, unless it was given its own."""
        return replace(
            self, label=self.label if self._has_own_label else old.label, face=self.face or old.face
        )


def in_groups(dice: Dice, *sizes: int) -> int:
    """The highest sum of groups of these sizes, each of a different face, or 0 if the dice have none."""
    fitting = (
        faces
        for faces in permutations(set(dice), len(sizes))
        if all(dice.count(face) >= size for face, size in zip(faces, sizes, strict=True))
    )
    return max(
        (sum(face * size for face, size in zip(faces, sizes, strict=True)) for faces in fitting), default=0
    )


def groups(*sizes: int) -> Callable[[Dice], bool]:
    """A test of whether the dice have groups of at least these sizes: `groups(3, 2)` is a full house."""
    return lambda dice: in_groups(dice, *sizes) > 0


def in_a_row(count: int) -> Callable[[Dice], bool]:
    return lambda dice: any(set(range(low, low + count)) <= set(dice) for low in FACES)


def fixed(points: int) -> Callable[[Dice], int]:
    return lambda dice: points


def upper(name: str, face: int) -> Box:
    description = f"Any dice. Scores the sum of the {face}s."
    return Box(name, lambda dice: face * dice.count(face), description=description, face=face)


def all_dice_for_alike(count: int) -> Box:
    """A box like Yahtzee's three of a kind."""
    description = f"At least {NUMBERS[count]} alike. Scores the sum of all the dice."
    return Box(f"{NUMBERS[count]}_of_a_kind", sum, groups(count), description=description)


def dice_used(name: str, description: str, *sizes: int) -> Box:
    """A box that needs groups of these sizes, and scores the dice in them."""
    return Box(name, lambda dice: in_groups(dice, *sizes), groups(*sizes), description=description)


def dice_used_for_alike(count: int) -> Box:
    """A box like Yatzy's three of a kind."""
    word = NUMBERS[count]
    return dice_used(f"{word}_of_a_kind", f"At least {word} alike. Scores the sum of {word} of them.", count)


def any_straight(name: str, length: int, points: int) -> Box:
    description = f"{NUMBERS[length].title()} faces in a row. Scores {points}."
    return Box(name, fixed(points), in_a_row(length), description=description)


def straight(name: str, low: int, high: int, points: int) -> Box:
    """A box that needs every face from `low` to `high`."""
    faces = range(low, high + 1)
    description = f"{' '.join(map(str, faces))}. Scores {points}."
    return Box(name, fixed(points), lambda dice: set(faces) <= set(dice), description=description)


def full_house_box(worded: str, scores: Callable[[Dice], int]) -> Box:
    description = f"Three alike and two of another face. Scores {worded}."
    return Box("full_house", scores, groups(3, 2), description=description)


def all_alike(label: str, count: int = 5, points: int = 50) -> Box:
    description = f"{NUMBERS[count].title()} alike. Scores {points}."
    return Box("yahtzee", fixed(points), groups(count), label, description)


UPPER = tuple(map(upper, ("ones", "twos", "threes", "fours", "fives", "sixes"), FACES))
CHANCE = Box("chance", sum, description="Any dice. Scores the sum of all the dice.")
CHOICE = replace(CHANCE, label="Choice")
ONE_PAIR = dice_used("one_pair", "At least two alike. Scores the sum of the highest pair.", 2)
TWO_PAIRS = dice_used("two_pairs", "Two pairs of different faces. Scores the sum of those four dice.", 2, 2)


def yahtzee_sheet(full_house: int, five_alike: str = "Yahtzee") -> tuple[Box, ...]:
    return (
        *UPPER,
        all_dice_for_alike(3),
        all_dice_for_alike(4),
        full_house_box(str(full_house), fixed(full_house)),
        any_straight("small_straight", 4, 30),
        any_straight("large_straight", 5, 40),
        all_alike(five_alike),
        CHANCE,
    )


def mohtzee_sheet(full_house: int) -> tuple[Box, ...]:
    return yahtzee_sheet(full_house, "MohtZee")


def mini_sheet(full_house: int) -> tuple[Box, ...]:
    names = ("sixes", "full_house", "large_straight")
    return tuple(box for box in yahtzee_sheet(full_house) if box.name in names)


YATZY_SHEET = (
    *UPPER,
    ONE_PAIR,
    TWO_PAIRS,
    dice_used_for_alike(3),
    dice_used_for_alike(4),
    straight("small_straight", 1, 5, 15),
    straight("large_straight", 2, 6, 20),
    full_house_box("the sum of all the dice", sum),
    CHANCE,
    all_alike("Yatzy"),
)

YACHT_SHEET = (
    *UPPER,
    full_house_box("the sum of all the dice", sum),
    dice_used_for_alike(4),
    straight("small_straight", 1, 5, 30),
    straight("large_straight", 2, 6, 30),
    CHOICE,
    all_alike("Yacht"),
)

YACHT_DICE_SHEET = (
    *UPPER,
    CHOICE,
    all_dice_for_alike(4),
    Box(
        "full_house",
        sum,
        lambda dice: groups(3, 2)(dice) or groups(5)(dice),
        description="Three alike and two of another face, or five alike. Scores the sum of all the dice.",
    ),
    any_straight("small_straight", 4, 15),
    any_straight("large_straight", 5, 30),
    all_alike("Yacht"),
)

MAXI_YATZY_SHEET = (
    *UPPER,
    ONE_PAIR,
    replace(TWO_PAIRS, description="Two pairs of different faces. Scores the sum of the highest two."),
    dice_used("three_pairs", "Three pairs of different faces. Scores the sum of all the dice.", 2, 2, 2),
    dice_used_for_alike(3),
    dice_used_for_alike(4),
    dice_used_for_alike(5),
    straight("small_straight", 1, 5, 15),
    straight("large_straight", 2, 6, 20),
    straight("full_straight", 1, 6, 21),
    dice_used(
        "full_house", "Three alike and two of another face. Scores the highest sum of five such.", 3, 2
    ),
    dice_used("villa", "Three alike and three of another face. Scores the sum of all the dice.", 3, 3),
    dice_used("tower", "Four alike and two of another face. Scores the sum of all the dice.", 4, 2),
    CHANCE,
    all_alike("Maxi Yatzy", 6, 100),
)

# Each sheet's boxes in card order, given the points for a full house. `register_rules` adds to it.
SHEETS: dict[str, Callable[[int], tuple[Box, ...]]] = {
    "yahtzee": yahtzee_sheet,
    "mohtzee": mohtzee_sheet,
    "yatzy": lambda full_house: YATZY_SHEET,
    "mini": mini_sheet,
    "upper": lambda full_house: UPPER,
    "yacht": lambda full_house: YACHT_SHEET,
    "yacht-dice": lambda full_house: YACHT_DICE_SHEET,
    "maxi-yatzy": lambda full_house: MAXI_YATZY_SHEET,
}
