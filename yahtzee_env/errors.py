"""The error for a user's mistake, and the checks that raise it."""

import difflib
from collections.abc import Callable, Iterable
from numbers import Integral
from typing import NamedTuple


class Argument(NamedTuple):
    """An argument that an error's message names, with or without a value.

    It reads as Python, like `sample=True`. The command line shows it as its flag instead.
    """

    name: str
    value: object = None

    def __str__(self) -> str:
        return f"`{self.name}`" if self.value is None else f"{self.name}={self.value!r}"


class InputError(ValueError):
    """A mistake in what a user gave. Its message is one line that names the cause and the fix.

    The message may come in parts: text, an `Argument`, or the error that led to this one. For example:
    `InputError("Leave out ", Argument("sample", True), ".")`.
    """

    def __str__(self) -> str:
        return self.worded(str)

    def worded(self, spell: Callable[[Argument], str]) -> str:
        """The message, with each argument as `spell` writes it."""

        def text(part: object) -> str:
            if isinstance(part, InputError):
                return part.worded(spell)
            return spell(part) if isinstance(part, Argument) else str(part)

        return "".join(map(text, self.args))


def unknown(kind: str, name: object, choices: Iterable[str], meant: str | None = None) -> InputError:
    """The error for a name that is none of the choices. It suggests `meant`, or else the nearest."""
    choices = list(choices)
    nearest = [meant] if meant else difflib.get_close_matches(str(name).lower()[:100], choices, 1, cutoff=0.5)
    guess = f" Did you mean {nearest[0]!r}?" if nearest else ""
    listing = "" if nearest and len(choices) > 8 else f" Choose from: {', '.join(choices)}."
    return InputError(f"Unknown {kind} {quoted(name)}.{guess}{listing}")


def quoted(value: object) -> str:
    """A user's value as it goes in a message: on one line, and short."""
    text = " ".join(repr(value).split())
    return text if len(text) <= 200 else text[:197] + "..."


def printable(text: str) -> str:
    """Text with its control characters spelt out, so that a name cannot drive a terminal or break a line."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def one_of(kind: str, name: object, choices: Iterable[str]) -> str:
    """Return `name` if it is one of the choices. If not, raise an error that calls it a `kind`."""
    if not isinstance(name, str) or name not in choices:
        raise unknown(kind, name, choices)
    return name


def whole_number(name: str, value: object, low: int, high: int | None = None) -> int:
    """Return `value` as an int if it is a whole number from `low` to `high`. If not, raise."""
    plain = value.tolist() if hasattr(value, "tolist") else value  # `predict` gives one action as an array
    if isinstance(plain, int | Integral) and not isinstance(plain, bool):  # `int` is the quicker test
        number = int(plain)
        if low <= number and (high is None or number <= high):
            return number
    bounds = f"of {low:,} or more" if high is None else f"from {low:,} to {high:,}"
    raise InputError(f"{name} must be a whole number {bounds}, not {quoted(value)}.")


def true_or_false(name: str, value: object) -> bool:
    """Return `value` as a bool if it is one, 0, 1 or None. The text "false" would count as true."""
    if isinstance(value, str) or value not in (True, False, None):
        raise InputError(f"{name} must be True or False, not {quoted(value)}.")
    return bool(value)


def require_known_format(name: object, found: int, newest: int) -> None:
    """Raise if something that was stored, which is called `name`, has a format above `newest`."""
    if found > newest:
        raise InputError(f"{name} is from a newer version (format {found}). Upgrade yahtzee-env.".lstrip())


def number_in(text: str) -> int | str:
    """The whole number that `text` spells, or else the text, for a later check to refuse by name."""
    try:
        return int(text)
    except ValueError:
        return text.strip()
