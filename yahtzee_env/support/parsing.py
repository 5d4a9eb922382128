"""Dice, boxes and cards, read as people type them."""

import re
import unicodedata
from collections.abc import Iterable

from yahtzee_env.errors import InputError, number_in, quoted, unknown, whole_number

BONUSES = "yahtzee_bonuses"  # a typed card gives its count of Yahtzee bonuses under this name

_OTHER_NAMES = {
    "ones": ["1s", "one", "aces", "ace"],
    "twos": ["2s", "two"],
    "threes": ["3s", "three"],
    "fours": ["4s", "four"],
    "fives": ["5s", "five"],
    "sixes": ["6s", "six"],
    "one_pair": ["1 pair", "pair"],
    "two_pairs": ["2 pairs", "2 pair", "two pair"],
    "three_of_a_kind": ["3 of a kind", "3 of kind", "3 kind", "three kind", "3k", "3oak"],
    "four_of_a_kind": ["4 of a kind", "4 of kind", "4 kind", "four kind", "4k", "4oak"],
    "full_house": ["fh", "house"],
    "small_straight": ["sm straight", "little straight", "short straight", "ss"],
    "large_straight": ["lg straight", "big straight", "long straight", "ls"],
    "three_pairs": ["3 pairs", "3 pair", "three pair"],
    "five_of_a_kind": ["5 of a kind", "5k", "5oak"],
    "full_straight": ["fs"],
    "chance": ["choice"],
    "yahtzee": ["yatzy", "mohtzee", "yacht", "maxi yatzy", "5 of a kind", "five of a kind", "six of a kind"],
    BONUSES: ["yahtzee bonus"],
}
PIPS = str.maketrans("\u2680\u2681\u2682\u2683\u2684\u2685", "123456")


def normalized(text: str) -> str:
    """Text in lower case, with wide digits and odd spaces made ordinary and no byte-order mark."""
    return unicodedata.normalize("NFKC", text).replace("\ufeff", "").lower().strip()


def read_faces(dice: str | Iterable[int]) -> tuple[int, ...]:
    """Read dice, however many, in the order given: `11666`, `1,1,6,6,6`, `6 1 6 1 6`, or numbers."""
    if isinstance(dice, str):
        marks = re.sub(r"[\s,;\[\]()]|(?<=\d)[-/](?=\d)", "", normalized(dice).translate(PIPS))
        faces: Iterable[object] = map(number_in, marks)
    elif isinstance(dice, Iterable):
        faces = dice
    else:
        raise InputError(f"Dice must be text or a list, like [1, 1, 6, 6, 6], not {quoted(dice)}.")
    return tuple(whole_number("Each die", face, 1, 6) for face in faces)


def read_dice(dice: str | Iterable[int], count: int) -> tuple[int, ...]:
    """A whole roll of `count` dice, sorted."""
    faces = read_faces(dice)
    if len(faces) != count:
        like = "116666"[:count]
        raise InputError(f"A roll has {count} dice, like {like}, but {quoted(dice)} has {len(faces)}.")
    return tuple(sorted(faces))


def read_box(text: object, names: Iterable[str]) -> str:
    """Which of `names` is meant by `Full House`, `full-house`, `aces` or `3 of a kind`."""
    names = tuple(names)
    if type(text) is str and text in names:
        return text
    wanted = _letters(str(text))
    for name in names:  # a box's own name wins over another's alias
        if wanted == _letters(name):
            return name
    for name in (*names, *_OTHER_NAMES):
        if wanted in map(_letters, [name, *_OTHER_NAMES.get(name, [])]):
            if name not in names:
                raise InputError(f"These rules have no box {quoted(text)}. Choose from: {', '.join(names)}.")
            return name
    raise unknown("box", text, names)


def read_entries(text: str) -> list[tuple[str, int | str]]:
    """The boxes and points in `fours=8, Full House: 25; aces 3`."""
    entries = []
    # An entry ends at a separator, or at the space after its points.
    for part in re.split(
        r"[,;\n]", re.sub(r"((?:[=:]|[a-z] )\s*\d+)\s+", r"\1,", normalized(text).strip("{}"))
    ):
        if part := part.strip():
            if not (entry := re.fullmatch(r"([^=:]*)[=:](.+)", part) or re.fullmatch(r"(.*)\s(\d+)", part)):
                raise InputError(f"The entry {quoted(part)} has no points. Write it like fours=8,yahtzee=50.")
            entries.append((entry[1].strip(), number_in(entry[2])))
    return entries


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", normalized(text))
