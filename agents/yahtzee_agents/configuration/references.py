"""The text that names a user's code: `file.py:name` or `module:name`."""

import re

OBJECT = "<object>"  # in place of the file, for a hook that was given as an object in Python
_DOTTED = r"[^\W\d]\w*(?:\.[^\W\d]\w*)*"


def is_reference(text: str) -> bool:
    """Whether text has the form `file.py:name` or `module:name`."""
    return re.fullmatch(rf"(?i)(.+\.py|{_DOTTED}):{_DOTTED}", text) is not None


def is_file(source: str) -> bool:
    """Whether the part of a reference before its colon is a file, rather than a module."""
    return source.lower().endswith(".py")


def reference_to(thing: object) -> str:
    """What a config holds in place of an object."""
    return f"{OBJECT}:{getattr(thing, '__name__', type(thing).__name__)}"
