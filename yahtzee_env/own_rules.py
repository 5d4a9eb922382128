"""A card of one's own: checking it, and giving it a name that works as a preset's does."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral

from yahtzee_env.boxes import FACES, SHEETS, UPPER, Box, anything
from yahtzee_env.dice import dice_tables
from yahtzee_env.errors import InputError, quoted, whole_number
from yahtzee_env.rules import (
    LIMITS,
    MAX_BOXES,
    NO_JOKER,
    PRESETS,
    REGISTERED,
    UPPER_SWITCHES,
    WITHOUT_BONUSES,
    Preset,
    Rules,
    RulesLike,
    as_rules,
    preset_name,
    sheet,
)
from yahtzee_env.support.parsing import BONUSES, read_box
from yahtzee_env.support.users_code import describe_exception

MAX_POINTS = 1000  # in one box
MAX_LABEL = 15  # characters, which is what a card's column has room for
_USUAL_FACES = {box.name: box.face for box in UPPER}


def register_rules(
    name: str,
    boxes: Iterable[Box] = (),
    *,
    like: RulesLike | None = None,
    dice: int | None = None,
    rolls: int | None = None,
    upper_bonus: int | None = None,
    upper_threshold: int | None = None,
) -> Rules:
    """Give a card of your own a name, which then works wherever a preset's does, in this process.

    Registering a name again replaces it.

    Args:
        name: Letters, digits and hyphens, such as `house-yatzy`.
        boxes: Up to 20 `Box`es, in card order, with any upper boxes first.
        like: Rules to start from. Each of `boxes` then replaces the box of its name, or joins the card's end.
            A replacement keeps the old box's `face` and `label`, unless it has its own.
        dice: From 2 to 6. This and the rest default to those of `like`, or else to five dice, three rolls
            and no bonus.
        rolls: The rolls in a turn, from 1 to 5.
        upper_bonus: The points for reaching the threshold in the upper boxes.
        upper_threshold: That threshold.

    Returns:
        The rules.
    """
    name = _checked_name(name)
    base = None if like is None else as_rules(like)
    settings = {key: getattr(base or WITHOUT_BONUSES, key) for key in Preset._fields[1:-1]}
    given = {"dice": dice, "rolls": rolls, "upper_bonus": upper_bonus, "upper_threshold": upper_threshold}
    limits = LIMITS | {"upper_threshold": (1, 126)}
    settings |= {
        key: whole_number(key, value, *limits[key]) for key, value in given.items() if value is not None
    }
    preset = Preset(**settings)
    old = sheet(base) if base else {}
    new = {name: _completed(box, old.get(name), preset) for name, box in _by_name(boxes).items()}
    card = tuple(_by_name((old | new).values()).values())
    _check_card(card, preset)
    scores = [_scores_of(box, preset) for box in card]
    # The sheet's key hashes its scores, so a card that is registered again never gets the old card's tables.
    facts = repr([(box.name, box.label, box.description, box.face) for box in card] + scores)
    key = f"{name}-{hashlib.sha256(facts.encode()).hexdigest()[:16]}"
    SHEETS[key] = lambda full_house: card
    takes = (*(UPPER_SWITCHES if preset.upper_threshold else ()), *(NO_JOKER if _has_joker(preset) else ()))
    REGISTERED[name] = preset._replace(sheet=key, takes=takes)
    return Rules(name)


def _checked_name(name: object) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"[a-z][a-z0-9-]{0,39}", preset_name(name)):
        raise InputError(f"The name of rules is up to 40 letters, digits and hyphens, not {quoted(name)}.")
    if preset_name(name) in PRESETS:
        raise InputError(f"{name} is a preset, and cannot be replaced. Choose another name.")
    return preset_name(name)


def _by_name(boxes: Iterable[Box]) -> dict[str, Box]:
    if not isinstance(boxes, Iterable):
        raise InputError(f"boxes must be a list of Box, not {quoted(boxes)}.")
    found: dict[str, Box] = {}
    for box in boxes:
        if not isinstance(box, Box):
            raise InputError(f"Each box must be a Box, like Box('chance', sum), not {quoted(box)}.")
        if (
            not isinstance(box.name, str)
            or not re.fullmatch(r"[a-z][a-z0-9_]*", box.name)
            or box.name == BONUSES
        ):
            raise InputError(
                f"A box's name is lower-case letters, digits and underscores, not {quoted(box.name)}."
            )
        if not (isinstance(box.label, str) and box.label.isprintable() and len(box.label) <= MAX_LABEL):
            raise InputError(f"The box {box.name} needs a label of up to {MAX_LABEL} characters.")
        if found and box.name.replace("_", "") in (other.replace("_", "") for other in found):
            raise InputError(f"The card has {read_box(box.name, found)} twice. Give each box its own name.")
        found[box.name] = box
    return found


def _completed(box: Box, old: Box | None, preset: Preset) -> Box:
    """Give a user's box what it leaves out, from the box that it replaces or from its name."""
    faces_matter = preset.upper_threshold > 0 or _has_joker(preset)
    if old is None:
        return replace(box, face=box.face or _USUAL_FACES.get(box.name, 0)) if faces_matter else box
    scores, old_scores = _scores_of(box, preset), _scores_of(old, preset)
    if scores == old_scores:
        return replace(box.in_place_of(old), description=box.description or old.description)
    pairs = zip(scores, old_scores, strict=True)
    loses_joker = any(joker == old_usual == 0 < old_joker for (_, joker), (old_usual, old_joker) in pairs)
    if loses_joker and box.needs is anything and preset.joker != "none":
        raise InputError(
            f"The box {box.name} has no `needs`, so a joker would score 0 there. "
            "Put the test of the dice in `needs`, and only the points in `scores`."
        )
    # Without a bonus or a joker, an upper box that scores otherwise can simply become a lower box.
    return box.in_place_of(old if faces_matter else replace(old, face=0))


def _check_card(card: tuple[Box, ...], preset: Preset) -> None:
    if not 1 <= len(card) <= MAX_BOXES:
        raise InputError(f"A card has 1 to {MAX_BOXES} boxes, not {len(card)}.")
    faces = [whole_number(f"The face of {box.name}", box.face, 0, len(FACES)) for box in card]
    upper = [face for face in faces if face]
    if faces[: len(upper)] != upper or len(set(upper)) < len(upper):
        raise InputError("The upper boxes must come first on the card, each with a face of its own.")
    if preset.upper_bonus and not (upper and preset.upper_threshold):
        raise InputError("An upper bonus needs an upper_threshold, and boxes with a face.")
    has_usual_faces = all(box.face == _USUAL_FACES.get(box.name, 0) for box in card)
    if _has_joker(preset) and not (preset.dice == 5 and has_usual_faces):
        raise InputError(
            "A joker or a Yahtzee bonus needs five dice and the usual upper boxes. Start from other rules."
        )


def _has_joker(preset: Preset) -> bool:
    return preset.joker != "none" or preset.yahtzee_bonus > 0


def _scores_of(box: Box, preset: Preset) -> list[tuple[int, int]]:
    """What each roll scores in a box, as usual and as a joker. Raise if the box cannot be on a card."""
    scores = []
    for roll in dice_tables(preset.dice).rolls:
        try:
            usual = box.scores(roll) if box.needs(roll) else 0
            as_joker = box.scores(roll) if _has_joker(preset) and len(set(roll)) == 1 else usual
        except Exception as error:
            raise InputError(f"On {roll}, the box {box.name} raised {describe_exception(error)}.") from error
        for score in (usual, as_joker):
            if not (isinstance(score, Integral) and 0 <= int(score) <= MAX_POINTS):
                raise InputError(
                    f"On {roll}, the box {box.name} scores {quoted(score)}, "
                    f"and not a whole number from 0 to {MAX_POINTS:,}."
                )
        if box.face and not usual == as_joker == box.face * roll.count(box.face):
            raise InputError(f"{box.name} is an upper box, so it must score the sum of the {box.face}s.")
        scores.append((int(usual), int(as_joker)))
    return scores
