"""One player's card: which boxes the dice may fill, and for what."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Self

from yahtzee_env.boxes import FACES
from yahtzee_env.dice import dice_tables
from yahtzee_env.errors import InputError, quoted, whole_number
from yahtzee_env.rules import Rules, RulesLike, as_rules, joker_needs_filled, joker_order, points, sheet
from yahtzee_env.support.parsing import BONUSES, read_box, read_dice, read_entries


@dataclass(frozen=True)
class Card:
    """One player's score card. It is frozen: `fill` returns a new one.

    Make one with `Card.of`, which checks what it is given.

    Attributes:
        rules: The rules that it is scored under.
        entries: The points in each box, in card order, with None where the box is open.
        yahtzee_bonuses: How many Yahtzee bonuses it has earned.
    """

    rules: Rules
    entries: tuple[int | None, ...]
    yahtzee_bonuses: int = 0

    @classmethod
    def of(cls, filled: "Mapping[str, int] | str | Card" = "", rules: RulesLike = "official") -> Self:
        """The card with these entries: `{"fours": 8, "yahtzee": 50}`, or `"fours=8,yahtzee=50"`."""
        rules = as_rules(rules)
        given = _by_name(filled, rules)
        bonuses = whole_number(BONUSES, given.pop(BONUSES, 0), 0)
        entries = {name: _checked_entry(rules, name, entry) for name, entry in given.items()}
        card = cls(rules, tuple(map(entries.get, rules.boxes)), bonuses)
        if not bonuses:
            return card
        if not card.bonus_active:
            lack = "50 in the yahtzee box" if rules.yahtzee_bonus else f"a Yahtzee bonus, which {rules} lacks"
            raise InputError(f"{BONUSES}={bonuses} needs {lack}.")
        room = sum(entry in _five_alike_entries(rules, name) for name, entry in entries.items()) - 1
        if bonuses > room:
            raise InputError(
                f"{BONUSES}={bonuses} is too many: each takes a box of five alike. This card allows {room}."
            )
        return card

    @property
    def filled(self) -> dict[str, int]:
        """The points in each filled box."""
        pairs = zip(self.rules.boxes, self.entries, strict=True)
        return {name: entry for name, entry in pairs if entry is not None}

    @cached_property
    def open_boxes(self) -> tuple[str, ...]:
        """The names of the boxes still to fill, in card order."""
        return tuple(
            name for name, entry in zip(self.rules.boxes, self.entries, strict=True) if entry is None
        )

    @cached_property
    def upper_total(self) -> int:
        """The points in the boxes from ones to sixes, without the upper bonus."""
        boxes = sheet(self.rules)
        return sum(entry for name, entry in self.filled.items() if boxes[name].face)

    @property
    def upper_bonus(self) -> int:
        """The upper bonus's points if it has been earned, and else 0."""
        return self.rules.upper_bonus if self.upper_total >= self.rules.upper_threshold else 0

    @property
    def bonus_active(self) -> bool:
        """Whether another five alike would earn a Yahtzee bonus."""
        return self.rules.yahtzee_bonus > 0 and self.filled.get("yahtzee", 0) > 0

    @cached_property
    def total(self) -> int:
        """The score so far, with both kinds of bonus."""
        return sum(self.filled.values()) + self.upper_bonus + self.yahtzee_bonuses * self.rules.yahtzee_bonus

    def choices(self, dice: str | Iterable[int]) -> dict[str, int]:
        """The boxes that these dice may fill, in card order, each with the points that it would get."""
        dice = read_dice(dice, self.rules.dice)
        legal = set(self.open_boxes)
        filled = set(self.filled)
        joker = False
        if legal and len(set(dice)) == 1 and "yahtzee" in filled:
            legal &= next(group for group in joker_order(self.rules, dice[0]) if group & legal)
            needs = joker_needs_filled(self.rules, dice[0])
            joker = needs is not None and needs <= filled
        return {name: points(box, dice, joker) for name, box in sheet(self.rules).items() if name in legal}

    def fill(self, box: str, dice: str | Iterable[int]) -> Self:
        """The card after these dice go in a box."""
        box = read_box(box, self.rules.boxes)
        dice = read_dice(dice, self.rules.dice)
        choices = self.choices(dice)
        if box not in choices:
            raise InputError(f"These dice cannot go in {quoted(box)}. Choose from: {', '.join(choices)}.")
        entries = self.filled | {box: choices[box]}
        bonuses = self.yahtzee_bonuses + (self.bonus_active and len(set(dice)) == 1)
        return replace(self, entries=tuple(map(entries.get, self.rules.boxes)), yahtzee_bonuses=bonuses)


@cache
def possible_entries(rules: Rules, name: str) -> list[int]:
    """Every entry that some roll scores in a box, as a joker or not, lowest first."""
    usual = {points(sheet(rules)[name], roll) for roll in dice_tables(rules.dice).rolls}
    return sorted(usual | _five_alike_entries(rules, name))


def _five_alike_entries(rules: Rules, name: str) -> set[int]:
    jokers = (False, rules.joker != "none")
    return {points(sheet(rules)[name], (face,) * rules.dice, joker) for face in FACES for joker in jokers}


def _by_name(filled: object, rules: Rules) -> dict[str, object]:
    if isinstance(filled, Card):
        filled = filled.filled | {BONUSES: filled.yahtzee_bonuses}
    if not isinstance(filled, str | Mapping):
        raise InputError(f"A card must map boxes to points, like {{'fours': 8}}, not {quoted(filled)}.")
    given: dict[str, object] = {}
    for text, entry in read_entries(filled) if isinstance(filled, str) else filled.items():
        name = read_box(text, (*rules.boxes, BONUSES))
        if name in given:
            raise InputError(f"The card gives {name} twice. Give it once.")
        given[name] = entry
    return given


def _checked_entry(rules: Rules, name: str, entry: object) -> int:
    number = whole_number(name, entry, 0)
    possible = possible_entries(rules, name)
    if number not in possible:
        nearest = min(possible, key=lambda other: abs(other - number))
        raise InputError(f"No roll scores {number} in {name}. The nearest possible entry is {nearest}.")
    return number
