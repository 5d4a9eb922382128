"""The presets, their switches, and the joker."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple, TypeAlias

from yahtzee_env.boxes import SHEETS, UPPER, Box, Dice
from yahtzee_env.errors import InputError, number_in, one_of, quoted, unknown, whole_number

JOKERS = ("forced", "free", "none")
LIMITS = {
    "yahtzee_bonus": (0, 1000),
    "upper_bonus": (0, 1000),
    "upper_threshold": (1, 105),
    "full_house": (0, 1000),
}
SWITCHES = ("joker", *LIMITS)


class Preset(NamedTuple):
    """A preset's settings, and the switches that it takes. The defaults are the official rules."""

    sheet: str = "yahtzee"
    joker: str = "forced"
    yahtzee_bonus: int = 100
    upper_bonus: int = 35
    upper_threshold: int = 63
    full_house: int = 25
    takes: tuple[str, ...] = SWITCHES


PRESETS = {
    "official": Preset(),
    "free-joker": Preset(joker="free"),
    "no-joker": Preset(joker="none"),
    "mohtzee": Preset("mohtzee", joker="none", full_house=35),
    "yatzy": Preset(
        "yatzy", joker="none", yahtzee_bonus=0, upper_bonus=50, takes=("upper_bonus", "upper_threshold")
    ),
    "mini": Preset(
        "mini", joker="none", yahtzee_bonus=0, upper_bonus=0, upper_threshold=0, takes=("full_house",)
    ),
}


@dataclass(frozen=True, init=False, repr=False)
class Rules:
    """A preset with its switches: `Rules("mohtzee", full_house=25)`, or `Rules("mohtzee,full_house=25")`.

    Rules that play alike are equal, however they are spelt. `str(rules)` gives a spelling.
    """

    preset: str = field(compare=False)
    sheet: str = field(init=False)
    joker: str
    yahtzee_bonus: int
    upper_bonus: int
    upper_threshold: int
    full_house: int

    def __init__(self, preset: str = "official", **switches: int | str) -> None:
        name, spelt = _parse(preset)
        base = PRESETS[name]
        # Keywords that change nothing pass, so that `dataclasses.replace` works on every preset.
        changed = spelt | {k: v for k, v in switches.items() if k in spelt or v != getattr(base, k, None)}
        checked = {switch: _checked(name, switch, value) for switch, value in changed.items()}
        object.__setattr__(self, "preset", name)
        for setting in ("sheet", *SWITCHES):
            object.__setattr__(self, setting, checked.get(setting, getattr(base, setting)))

    def __str__(self) -> str:
        base = PRESETS[self.preset]
        changed = [f"{s}={getattr(self, s)}" for s in SWITCHES if getattr(self, s) != getattr(base, s)]
        return ",".join([self.preset, *changed])

    def __repr__(self) -> str:
        return f"Rules({str(self)!r})"

    @property
    def boxes(self) -> tuple[str, ...]:
        """The boxes' names, in card order."""
        return tuple(sheet(self))


RulesLike: TypeAlias = Rules | str


def as_rules(rules: RulesLike) -> Rules:
    if isinstance(rules, dict):  # how Gymnasium's `EnvSpec.to_json` stores a `Rules`
        return Rules(**rules)
    return rules if isinstance(rules, Rules) else Rules(rules)


@cache
def sheet(rules: Rules) -> dict[str, Box]:
    """The boxes by name, in card order."""
    return {box.name: box for box in SHEETS[rules.sheet](rules.full_house)}


def points(box: Box, dice: Dice, joker: bool = False) -> int:
    """What the dice score in a box. A joker has what every box needs."""
    return box.scores(dice) if joker or box.needs(dice) else 0


def joker_order(rules: Rules, face: int) -> list[set[str]]:
    """Where five alike may go once the `yahtzee` box is filled: in the first group with an open box."""
    if rules.joker != "forced":
        return [set(rules.boxes)]
    upper = {box.name for box in UPPER}
    return [{UPPER[face - 1].name}, set(rules.boxes) - upper, upper]


def joker_needs_filled(rules: Rules, face: int) -> set[str] | None:
    """The boxes that must be filled for five alike to score as a joker; None if it never does."""
    return None if rules.joker == "none" else {"yahtzee", UPPER[face - 1].name}


def _parse(text: object) -> tuple[str, dict[str, Any]]:
    if not isinstance(text, str):
        raise InputError(f"rules must be a preset's name or a Rules, not {quoted(text)}.")
    name, *parts = (part.strip() for part in text.lower().split(","))
    if "=" in name:
        raise InputError(f"Switches follow a preset's name. Did you mean {quoted('official,' + text)}?")
    if (name := "-".join(name.replace("_", " ").split())) not in PRESETS:
        raise unknown(
            "preset", name, PRESETS, "official" if name in ("yahtzee", "standard", "default") else None
        )
    switches = {}
    for part in filter(None, parts):
        switch, equals, value = part.partition("=")
        switch = "_".join(switch.replace("-", " ").split())
        if not equals:
            raise InputError(f"The switch {quoted(part)} has no value. Write it like {name},full_house=25.")
        if switch in switches:
            raise InputError(f"The switch {quoted(switch)} is given twice. Give it once.")
        switches[switch] = number_in(value)
    return name, switches


def _checked(preset: str, switch: str, value: object) -> int | str:
    takes = PRESETS[preset].takes
    if one_of("switch", switch, SWITCHES) not in takes:
        raise InputError(f"{preset} has no switch {switch!r}. It takes: {', '.join(takes)}.")
    if switch == "joker":
        return one_of("joker", value, JOKERS)
    return whole_number(switch, value, *LIMITS[switch])
