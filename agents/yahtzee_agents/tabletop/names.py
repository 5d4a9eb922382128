"""What a seat is called."""

import unicodedata
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import PurePath

from yahtzee_env.errors import InputError, printable, quoted

MAX_NAME = 20
NO_NAME = "Player"
JOINERS = "\u200c\u200d"  # invisible, but Persian, Hindi and emoji are spelt with them
_UNSAFE = ("Cc", "Cf", "Cs")  # controls, marks that turn text around, and halves of characters


def person_name(text: str) -> str:
    """The name as it will be shown. One that could drive a terminal or pose as another is refused."""
    name = " ".join(unicodedata.normalize("NFC", text).replace("\ufeff", "").split())
    if len(name) > MAX_NAME:
        raise InputError(f"A name has up to {MAX_NAME} characters, and this one has {len(name)}. Shorten it.")
    if any(unicodedata.category(c) in _UNSAFE and c not in JOINERS for c in name):
        raise InputError(f"The name {quoted(name)} has a control character. Leave it out.")
    return name if name.strip(JOINERS + " ") else NO_NAME


def agent_name(source: str, others: Sequence[str] = ()) -> str:
    """An agent's name at a table: as few of its path's last parts as tell it from the other sources.

    That is short, and says little of the machine.
    """
    parts = PurePath(source).parts
    rivals = [PurePath(other).parts for other in others if PurePath(other).parts != parts]
    length = next(n for n in count(1) if all(other[-n:] != parts[-n:] for other in rivals))
    name = "/".join(parts[-length:]) or source or "agent"
    return printable(name)[-2 * MAX_NAME * length :][:200]


def distinct(name: str, taken: Iterable[str]) -> str:
    """The name, with a number if someone has it."""
    folded = {other.casefold() for other in taken}
    candidates = (name if n == 1 else f"{name} {n}" for n in count(1))
    return next(candidate for candidate in candidates if candidate.casefold() not in folded)
