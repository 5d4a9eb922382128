"""Telling a user's code from installed code, and saying where in it something went wrong."""

import inspect
import site
import sysconfig
import traceback
from functools import cache
from pathlib import Path

OUR_PACKAGES = ("yahtzee_env", "yahtzee_agents", "yahtzee_app")


def is_users(module: str | None, file: str | None) -> bool:
    """Whether a module is a user's own: not ours, not Python's, and not an installed package's."""
    if (
        not file
        or file.startswith(("<frozen", "<dynamic-code>"))
        or str(module).partition(".")[0] in OUR_PACKAGES
    ):
        return False
    return not any(Path(file).is_relative_to(folder) for folder in _installed_folders())


def describe_exception(error: BaseException) -> str:
    """An exception from a user's code, on one line, with where it was raised."""
    if isinstance(error, SyntaxError):
        return f"SyntaxError: {error.msg} ({error.filename}, line {error.lineno})"
    places = [
        f" ({frame.f_code.co_filename}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if is_users(frame.f_globals.get("__name__"), frame.f_code.co_filename)
    ]
    text = " ".join(str(error).split())[:500].rstrip(".")
    return f"{type(error).__name__}: {text}{places[-1] if places else ''}"


def place_of(thing: object) -> str:
    """Where a user's function is defined, or the first method of their class or object, for a message."""
    thing = getattr(thing, "func", thing)  # of a `partial`
    members = vars(thing if isinstance(thing, type) else type(thing)).values()
    for function in (thing, *members):
        if inspect.isfunction(function) or inspect.ismethod(function):
            code = function.__code__
            if is_users(function.__module__, code.co_filename):
                return f" ({code.co_filename}, line {code.co_firstlineno})"
    return ""


@cache
def _installed_folders() -> set[str]:
    paths = sysconfig.get_paths()
    return {
        paths["stdlib"],
        paths["purelib"],
        paths["platlib"],
        *site.getsitepackages(),
        site.getusersitepackages(),
    }
