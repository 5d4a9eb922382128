"""A position as JSON text, and the checks on one that is read back."""

import json
from typing import Any

from yahtzee_env.dice import dice_tables
from yahtzee_env.encoding.tables import box_set, tables, upper_section
from yahtzee_env.errors import InputError, one_of, quoted, require_known_format, true_or_false, whole_number
from yahtzee_env.rules import Rules
from yahtzee_env.support.parsing import read_dice

FORMAT = 1
FIELDS = ("rolls_left", "dice", "open_boxes", "upper_total", "yahtzee_bonus")  # attributes of a `Position`
KEYS = ("format", "rules", *FIELDS)


def as_json(rules: Rules, fields: dict[str, object]) -> str:
    return json.dumps({"format": FORMAT, "rules": str(rules)} | fields)


def read_json(text: str | bytes) -> tuple[Rules, tuple[int, int, int, int, int]]:
    """The rules, and the numbers of a `State`. It raises unless some game could reach that position."""
    given = _object_in(text)
    rules = Rules(given["rules"])
    open_boxes = given["open_boxes"]
    if not isinstance(open_boxes, list):
        raise InputError(f"open_boxes must be a list of boxes' names, not {quoted(open_boxes)}.")
    open_ = box_set(rules, {one_of("box", name, rules.boxes) for name in open_boxes})
    upper = whole_number("upper_total", given["upper_total"], 0, rules.upper_threshold)
    if not upper_section(rules).possible[open_ & tables(rules).upper_boxes, upper]:
        raise InputError(f"The upper boxes that are filled cannot make an upper_total of {upper}.")
    bonus = true_or_false("yahtzee_bonus", given["yahtzee_bonus"])
    if bonus and (not rules.yahtzee_bonus or "yahtzee" in open_boxes):
        raise InputError("yahtzee_bonus needs rules that have that bonus, and a filled yahtzee box.")
    roll = dice_tables(rules.dice).roll_index[read_dice(given["dice"], rules.dice)]
    rolls_left = whole_number("rolls_left", given["rolls_left"], 0, rules.rerolls)
    return rules, (open_, upper, int(bonus), roll, rolls_left)


def _object_in(text: str | bytes) -> dict[str, Any]:
    """The JSON object in a text, once it is seen to have a known format and just our keys."""
    try:
        given = {**json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)}
    except (RecursionError, TypeError, ValueError) as error:
        raise InputError(f"Expected a position's JSON text, not {quoted(text)}: {error}.") from None
    require_known_format(
        "This position", whole_number("format", given.setdefault("format", FORMAT), 1), FORMAT
    )
    for key in given:
        one_of("key of a position", key, KEYS)
    if missing := [key for key in KEYS if key not in given]:
        raise InputError(f"This position's JSON lacks {', '.join(missing)}.")
    return given
