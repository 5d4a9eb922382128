"""One player's card: which boxes the dice may fill, and for what."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Self

from yahtzee_env.boxes import FACES
from yahtzee_env.dice import N_DICE, ROLLS
from yahtzee_env.errors import InputError, quoted, whole_number
from yahtzee_env.reading import BONUSES, read_box, read_dice, read_entries
from yahtzee_env.rules import Rules, RulesLike, as_rules, joker_needs_filled, joker_order, points, sheet


@dataclass(frozen=True)
class Card:
    """The points in each box, in card order and None where it is open, and the Yahtzee bonuses earned.

    Make one with `Card.of`, which checks what it is given.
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
        return tuple(
            name for name, entry in zip(self.rules.boxes, self.entries, strict=True) if entry is None
        )

    @cached_property
    def upper_total(self) -> int:
        boxes = sheet(self.rules)
        return sum(entry for name, entry in self.filled.items() if boxes[name].face)

    @property
    def upper_bonus(self) -> int:
        return self.rules.upper_bonus if self.upper_total >= self.rules.upper_threshold else 0

    @property
    def bonus_active(self) -> bool:
        """Whether another five alike would earn a Yahtzee bonus."""
        return self.rules.yahtzee_bonus > 0 and self.filled.get("yahtzee", 0) > 0

    @cached_property
    def total(self) -> int:
        return sum(self.filled.values()) + self.upper_bonus + self.yahtzee_bonuses * self.rules.yahtzee_bonus

    def choices(self, dice: str | Iterable[int]) -> dict[str, int]:
        """The boxes that these dice may fill, in card order, each with the points that it would get."""
        dice = read_dice(dice)
        legal, filled, joker = set(self.open_boxes), set(self.filled), False
        if legal and len(set(dice)) == 1 and "yahtzee" in filled:
            legal &= next(group for group in joker_order(self.rules, dice[0]) if group & legal)
            needs = joker_needs_filled(self.rules, dice[0])
            joker = needs is not None and needs <= filled
        return {name: points(box, dice, joker) for name, box in sheet(self.rules).items() if name in legal}

    def fill(self, box: str, dice: str | Iterable[int]) -> Self:
        """The card after these dice go in a box."""
        box, dice = read_box(box, self.rules.boxes), read_dice(dice)
        choices = self.choices(dice)
        if box not in choices:
            raise InputError(f"These dice cannot go in {quoted(box)}. Choose from: {', '.join(choices)}.")
        entries = self.filled | {box: choices[box]}
        bonuses = self.yahtzee_bonuses + (self.bonus_active and len(set(dice)) == 1)
        return replace(self, entries=tuple(map(entries.get, self.rules.boxes)), yahtzee_bonuses=bonuses)


@cache
def possible_entries(rules: Rules, name: str) -> list[int]:
    """What some roll scores in a box. A joker adds nothing to these."""
    return sorted({points(sheet(rules)[name], roll) for roll in ROLLS})


def _five_alike_entries(rules: Rules, name: str) -> set[int]:
    jokers = (False, rules.joker != "none")
    return {points(sheet(rules)[name], (face,) * N_DICE, joker) for face in FACES for joker in jokers}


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
    number, possible = whole_number(name, entry, 0), possible_entries(rules, name)
    if number not in possible:
        nearest = min(possible, key=lambda other: abs(other - number))
        raise InputError(f"No roll scores {number} in {name}. The nearest possible entry is {nearest}.")
    return number
