"""The presets, their switches, and the joker."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple, TypeAlias

from yahtzee_env.boxes import SHEETS, UPPER, Box, Dice
from yahtzee_env.errors import InputError, number_in, one_of, quoted, unknown, whole_number
from yahtzee_env.support.parsing import read_box

MAX_BOXES = 20
MAX_DICE = 6
MAX_ROLLS = 5
JOKERS = ("forced", "free", "none")
LIMITS = {
    "yahtzee_bonus": (0, 1000),
    "upper_bonus": (0, 1000),
    "upper_threshold": (1, 105),  # what five dice can make; six allow more
    "full_house": (0, 1000),
    "dice": (2, MAX_DICE),
    "rolls": (1, MAX_ROLLS),
}
SWITCHES = ("joker", *LIMITS, "boxes")
ANY_PRESET = ("rolls", "boxes")  # the switches that every preset takes
UPPER_SWITCHES = ("upper_bonus", "upper_threshold")
# What the switches must be on a card without the `yahtzee` box, and on one without upper boxes.
NO_JOKER: dict[str, int | str] = {"joker": "none", "yahtzee_bonus": 0}
NO_UPPER_BONUS: dict[str, int | str] = {"upper_bonus": 0, "upper_threshold": 0}


class Preset(NamedTuple):
    """A preset's settings, and the switches that it takes. The defaults are the official rules."""

    sheet: str = "yahtzee"
    joker: str = "forced"
    yahtzee_bonus: int = 100
    upper_bonus: int = 35
    upper_threshold: int = 63
    full_house: int = 25
    dice: int = 5
    rolls: int = 3
    takes: tuple[str, ...] = ("joker", "yahtzee_bonus", *UPPER_SWITCHES, "full_house")

    @property
    def boxes(self) -> tuple[str, ...]:
        return tuple(_whole_sheet(self.sheet, self.full_house))


WITHOUT_JOKER = Preset(joker="none", yahtzee_bonus=0, takes=UPPER_SWITCHES)
WITHOUT_BONUSES = WITHOUT_JOKER._replace(upper_bonus=0, upper_threshold=0, takes=())
PRESETS = {
    "official": Preset(),
    "free-joker": Preset(joker="free"),
    "no-joker": Preset(joker="none"),
    "mohtzee": Preset("mohtzee", joker="none", full_house=35),
    "yatzy": WITHOUT_JOKER._replace(sheet="yatzy", upper_bonus=50),
    "mini": WITHOUT_BONUSES._replace(sheet="mini", takes=("full_house",)),
    "upper": WITHOUT_JOKER._replace(sheet="upper", takes=(*UPPER_SWITCHES, "dice")),
    "yacht": WITHOUT_BONUSES._replace(sheet="yacht"),
    "yacht-dice": WITHOUT_JOKER._replace(sheet="yacht-dice"),
    "maxi-yatzy": WITHOUT_JOKER._replace(sheet="maxi-yatzy", upper_bonus=50, upper_threshold=75, dice=6),
}
REGISTERED: dict[str, Preset] = {}  # users' own, from `register_rules`


@dataclass(frozen=True, init=False, repr=False)
class Rules:
    """A preset with its switches: `Rules("mohtzee", full_house=25)`, or `Rules("mohtzee,full_house=25")`.

    Rules are equal if they have the same score sheet and the same value for every switch, whichever preset
    they start from. `str(rules)` gives text that `Rules` reads back.

    Args:
        preset: A preset's name, which may be followed by switches, or another `Rules` to start from.
        **switches: `joker`, `yahtzee_bonus`, `upper_bonus`, `upper_threshold`, `full_house`, `dice`, `rolls`
            or `boxes`. Each is also an attribute.

    Attributes:
        dice: How many dice there are.
        rolls: The rolls in a turn, the first included.
        boxes: The boxes' names, in card order.
    """

    preset: str = field(compare=False)
    sheet: str = field(init=False)
    joker: str
    yahtzee_bonus: int
    upper_bonus: int
    upper_threshold: int
    full_house: int
    dice: int
    rolls: int
    boxes: tuple[str, ...]

    def __init__(self, preset: "str | Rules" = "official", **switches: int | str | Iterable[str]) -> None:
        name, spelt = _parse(str(preset) if isinstance(preset, Rules) else preset)
        base = _preset(name)
        given = spelt | switches
        boxes = _chosen_boxes(base, given.pop("boxes")) if "boxes" in given else base.boxes
        implied = _implied_by(base, boxes)
        settings = base._asdict() | implied
        del settings["takes"]
        for switch, value in sorted(given.items()):  # `dice` comes before the threshold, whose limit it sets
            # Keywords that change nothing pass, so that `dataclasses.replace` works on every preset.
            if switch in spelt or value != settings.get(switch):
                settings[switch] = _checked(name, switch, value, int(settings["dice"]))
        self.__setstate__(settings | implied | {"preset": name, "boxes": boxes})

    def __setstate__(self, state: dict[str, object]) -> None:
        """Set the fields, for a new object or a pickled one. Those that it lacks are the preset's."""
        base = _preset(str(state["preset"]))
        if state["sheet"] not in SHEETS:
            raise InputError(f"The rules {state['preset']!r} have been registered with other boxes since.")
        vars(self).update({"dice": base.dice, "rolls": base.rolls, "boxes": base.boxes} | state)
        vars(self)["_hash"] = hash(tuple(getattr(self, name) for name in ("sheet", *SWITCHES)))

    def __hash__(self) -> int:
        """Return the hash that was stored at construction, since every cached lookup table asks for it."""
        return self._hash  # type: ignore[attr-defined, no-any-return]

    def __str__(self) -> str:
        base = _preset(self.preset)
        usual = base._asdict() | _implied_by(base, self.boxes)
        changed = [f"{s}={getattr(self, s)}" for s in SWITCHES if s in usual and getattr(self, s) != usual[s]]
        boxes = [f"boxes={'+'.join(self.boxes)}"] if self.boxes != base.boxes else []
        return ",".join([self.preset, *changed, *boxes])

    def __repr__(self) -> str:
        return f"Rules({str(self)!r})"

    @property
    def rerolls(self) -> int:
        """The rolls that are left after a turn's first."""
        return self.rolls - 1

    @property
    def n_actions(self) -> int:
        """The size of the action space: a hold for each set of dice, and then the boxes."""
        return int(2**self.dice + len(self.boxes))


RulesLike: TypeAlias = Rules | str


def as_rules(rules: RulesLike) -> Rules:
    """The `Rules` that a caller's `rules` argument means."""
    if isinstance(rules, dict):  # how Gymnasium's `EnvSpec.to_json` stores a `Rules`
        return Rules(**rules)
    return rules if isinstance(rules, Rules) else Rules(rules)


def same_card(first: Rules, second: Rules) -> bool:
    """Whether two sets of rules have the same boxes, dice and rolls, so that one network can play both."""
    return (first.boxes, first.dice, first.rolls) == (second.boxes, second.dice, second.rolls)


@cache
def sheet(rules: Rules) -> dict[str, Box]:
    """The boxes by name, in card order."""
    return {name: _whole_sheet(rules.sheet, rules.full_house)[name] for name in rules.boxes}


def points(box: Box, dice: Dice, joker: bool = False) -> int:
    """What the dice score in a box. A joker scores as if it had what the box needs."""
    return int(box.scores(dice)) if joker or box.needs(dice) else 0


def joker_order(rules: Rules, face: int) -> list[set[str]]:
    """Where five alike may go once the `yahtzee` box is filled: in the first group with an open box."""
    boxes = set(rules.boxes)
    if rules.joker != "forced":
        return [boxes]
    upper = {box.name for box in UPPER}
    return [boxes & {UPPER[face - 1].name}, boxes - upper, boxes & upper]


def joker_needs_filled(rules: Rules, face: int) -> set[str] | None:
    """The boxes that must be filled for five alike to score as a joker; None if it never does."""
    return None if rules.joker == "none" else {"yahtzee", UPPER[face - 1].name} & set(rules.boxes)


def preset_name(text: str) -> str:
    """A preset's name as it is listed, however it was spaced or cased."""
    return "-".join(text.lower().replace("_", " ").split())


@cache
def _whole_sheet(name: str, full_house: int) -> dict[str, Box]:
    return {box.name: box for box in SHEETS[name](full_house)}


def _preset(name: str) -> Preset:
    if found := PRESETS.get(name) or REGISTERED.get(name):
        return found
    meant = "official" if name in ("yahtzee", "standard", "default") else None
    error = unknown("preset", name, [*PRESETS, *REGISTERED], meant)
    raise InputError(error, " Rules of your own must be registered first, with register_rules.")


def _implied_by(base: Preset, boxes: tuple[str, ...]) -> dict[str, int | str]:
    """The switches that a card forces by lacking the `yahtzee` box, or every upper box."""
    has_upper = any(_whole_sheet(base.sheet, base.full_house)[name].face for name in boxes)
    return ({} if "yahtzee" in boxes else NO_JOKER) | ({} if has_upper else NO_UPPER_BONUS)


def _parse(text: object) -> tuple[str, dict[str, int | str]]:
    if not isinstance(text, str):
        raise InputError(f"rules must be a preset's name or a Rules, not {quoted(text)}.")
    name, *parts = (part.strip() for part in text.lower().split(","))
    if "=" in name:
        raise InputError(f"Switches follow a preset's name. Did you mean {quoted('official,' + text)}?")
    _preset(name := preset_name(name))
    switches: dict[str, int | str] = {}
    for part in filter(None, parts):
        switch, equals, value = part.partition("=")
        switch = "_".join(switch.replace("-", " ").split())
        if not equals:
            like = "boxes=fives+sixes" if "boxes" in switches else "full_house=25"
            raise InputError(f"The switch {quoted(part)} has no value. Write it like {name},{like}.")
        if switch in switches:
            raise InputError(f"The switch {quoted(switch)} is given twice. Give it once.")
        switches[switch] = number_in(value)
    return name, switches


def _checked(preset: str, switch: str, value: object, dice: int) -> int | str:
    takes = (*_preset(preset).takes, *ANY_PRESET)
    if one_of("switch", switch, SWITCHES) not in takes:
        raise InputError(f"{preset} has no switch {switch!r}. It takes: {', '.join(takes)}.")
    if switch == "joker":
        return one_of("joker", value, JOKERS)
    low, high = LIMITS[switch]
    if switch == "upper_threshold":
        high = max(high, dice * sum(box.face for box in UPPER))
    return whole_number(switch, value, low, high)


def _chosen_boxes(base: Preset, given: object) -> tuple[str, ...]:
    """The boxes that the switch `boxes` names, in card order."""
    names = given.split("+") if isinstance(given, str) else given
    if not isinstance(names, list | tuple | set) or not any(names):
        raise InputError(f"boxes must name one box or more, like boxes=fives+sixes, not {quoted(given)}.")
    chosen = [read_box(name, base.boxes) for name in names]
    if twice := [name for name in chosen if chosen.count(name) > 1]:
        raise InputError(f"boxes names {twice[0]} twice. Give it once.")
    return tuple(name for name in base.boxes if name in chosen)
